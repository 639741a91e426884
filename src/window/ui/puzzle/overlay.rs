//! The overlays of a puzzle: the Try button, the wall meter, the first level's tutorial, and the result card.

use egui::{Align2, Area, Button, Frame, Pos2, Rect, RichText, Sense, Stroke, Ui, pos2, vec2};

use crate::canvas::Theme;
use crate::model::{AnyPart, Document, Zone};
use crate::scenes::balls::trace_part;
use crate::scenes::puzzles::Attempt;
use crate::scenes::{WORKSHOP, get_scene_index};
use crate::session::{SimulationCommand, find_level_index, find_next_level};
use crate::window::tools::{PreviewPainter, TOOLS};
use crate::window::widgets::stars;
use crate::window::widgets::style::to_color32;
use crate::window::{App, AppCommand};

/// Candidate positions of the result card, in order of preference.
const RESULT_CARD_ANCHORS: [Align2; 6] = [
    Align2::CENTER_TOP,
    Align2::CENTER_BOTTOM,
    Align2::RIGHT_TOP,
    Align2::LEFT_BOTTOM,
    Align2::LEFT_TOP,
    Align2::RIGHT_BOTTOM,
];

pub fn show_overlay(app: &mut App, preview: &PreviewPainter, ui: &Ui) {
    let (snapshot, viewport) = (app.session.published().snapshot.clone(), preview.painter.clip_rect());
    let Some(attempt) = snapshot.now.scene.attempt() else { return };
    let is_first =
        find_level_index(attempt.level_fingerprint) == Some(0) && app.session.shared.scores.get_stars(0) == 0;
    if is_first && app.paused && attempt.parts.is_empty() && !app.viewport.is_pressed() {
        draw_tutorial(attempt, preview, ui);
    }
    if attempt.is_lost {
        Area::new("lost".into())
            .pivot(Align2::CENTER_TOP)
            .fixed_pos(viewport.shrink(16.0).center_top())
            .interactable(false)
            .show(ui.ctx(), |ui| {
                let text =
                    egui::Label::new(RichText::new("Not this time. Build some more, or press Space.").size(15.5))
                        .extend();
                Frame::popup(ui.style()).inner_margin(10).corner_radius(12).show(ui, |ui| ui.add(text))
            });
    } else if attempt.solved_step.is_some() {
        let (bounds, size) = (viewport.shrink(16.0), vec2(392.0, 190.0));
        let important_points = sample_important_points(attempt, &snapshot.now.start, preview);
        let count_covered = |pivot: &Align2| {
            let card = pivot.align_size_within_rect(size, bounds);
            important_points.iter().filter(|&&point| card.contains(point)).count()
        };
        let pivot = RESULT_CARD_ANCHORS.into_iter().min_by_key(count_covered).expect("there are places");
        Area::new("verdict".into()).pivot(pivot).fixed_pos(pivot.pos_in_rect(&bounds)).show(ui.ctx(), |ui| {
            Frame::popup(ui.style()).inner_margin(16).corner_radius(12).show(ui, |ui| {
                ui.set_width(360f32.min(viewport.width() - 60.0).max(1.0));
                ui.vertical_centered(|ui| show_result_card(app, attempt, ui));
            })
        });
    }
}

/// Samples screen points that the result card should not cover: the outlines of the goals and of the player's parts.
fn sample_important_points(attempt: &Attempt, level: &Document, preview: &PreviewPainter) -> Vec<Pos2> {
    const SAMPLE_COUNT: usize = 32;
    let goals = level.parts.get::<Zone>().iter().filter(|zone| !zone.drain).map(|zone| zone.clone().into());
    let sample_outline = |part: AnyPart| {
        let line: Vec<_> =
            trace_part(&part, 0.05, |_| None).into_iter().map(|point| preview.to_screen(point)).collect();
        (0..SAMPLE_COUNT).filter_map(move |index| {
            let position = (index * line.len().checked_sub(1)?) as f32 / SAMPLE_COUNT as f32;
            Some(line[position as usize].lerp(*line.get(position as usize + 1)?, position.fract()))
        })
    };
    goals.chain(attempt.parts.iter().cloned()).flat_map(sample_outline).collect()
}

fn build_accent_button<'a>(text: &str, theme: Theme) -> Button<'a> {
    let text = RichText::new(text).size(15.0).color(to_color32(theme.floor));
    Button::new(text).fill(to_color32(theme.accent)).corner_radius(14).min_size(vec2(150.0, 28.0)).sense(Sense::CLICK)
}

/// Shows the Try button and the wall meter.
pub fn show_controls(app: &mut App, ui: &mut Ui) {
    let (snapshot, theme) = (app.session.published().snapshot.clone(), app.ui_state.theme);
    let Some(attempt) = snapshot.now.scene.attempt() else { return };
    let button = build_accent_button(if app.paused { "⏵  Try (Space)" } else { "⟲  Retry (Space)" }, theme);

    app.commands.extend(ui.add(button).clicked().then_some(AppCommand::PlayOrRetry));
    if attempt.puzzle.wall > 0.0 {
        show_wall_meter(attempt, theme, ui);
    }
}

/// Shows a bar that fills as wall is used, with marks at the lengths where stars are lost.
fn show_wall_meter(attempt: &Attempt, theme: Theme, ui: &mut Ui) {
    let (area, response) =
        ui.allocate_exact_size(vec2((ui.available_width() - 130.0).clamp(40.0, 240.0), 32.0), Sense::hover());
    let bar = Rect::from_min_max(pos2(area.left() + 6.0, area.bottom() - 13.0), area.max - vec2(0.0, 5.0));
    let [two_star_length, three_star_length] = attempt.star_thresholds;
    // Leave space for the three stars even if their threshold is zero.
    let left_padding =
        (36.0 - bar.width() * (three_star_length / attempt.puzzle.wall) as f32).clamp(0.0, 0.4 * bar.width());
    let to_x = |wall: f64| {
        bar.left() + left_padding + (bar.width() - left_padding) * (wall / attempt.puzzle.wall).min(1.0) as f32
    };
    ui.painter().rect_filled(bar, 4.0, to_color32(theme.panel.mix(theme.text, 0.16)));
    if attempt.wall_length > 0.0 {
        ui.painter().rect_filled(bar.with_max_x(to_x(attempt.wall_length)), 4.0, to_color32(theme.accent));
    }
    let ends = [bar.left(), to_x(three_star_length), to_x(two_star_length), bar.right()];
    for (count, &[from, to]) in [3, 2, 1].into_iter().zip(ends.array_windows()) {
        if to - from >= 11.0 * f32::from(count) {
            let earned = if attempt.count_stars() == count { count } else { 0 };
            stars::show(ui.painter(), pos2(from.midpoint(to), bar.top() - 9.0), 12.0, [earned, count], theme);
        }
        ui.painter().vline(to, bar.y_range(), Stroke::new(if count > 1 { 2.0 } else { 0.0 }, to_color32(theme.panel)));
    }
    response.on_hover_text(format!(
        "Up to {three_star_length:.1} m of wall earns three stars, and up to {two_star_length:.1} m two."
    ));
    ui.label(format!("{:.1} of {} m used", attempt.wall_length, attempt.puzzle.wall));
}

fn show_result_card(app: &mut App, attempt: &Attempt, ui: &mut Ui) {
    let (theme, is_builtin_solution) = (app.ui_state.theme, attempt.is_reference_solution());
    let row = ui.allocate_space(vec2(ui.available_width(), 44.0)).1;
    stars::show(
        ui.painter(),
        row.center(),
        42.0,
        [if is_builtin_solution { 0 } else { attempt.count_stars() }, 3],
        theme,
    );
    ui.label(RichText::new(if attempt.puzzle.idea.is_empty() { "Solved." } else { &attempt.puzzle.idea }).size(15.5));
    let [two_star_length, three_star_length] = attempt.star_thresholds;
    match attempt.count_stars() {
        _ if is_builtin_solution => _ = ui.weak("That was the level's own solution. Find yours for the stars."),
        3 => {}
        stars => {
            let threshold = if stars == 2 { three_star_length } else { two_star_length };
            ui.weak(format!(
                "You used {:.2} m of wall. {threshold:.1} m would earn another star.",
                attempt.wall_length
            ));
        }
    }
    ui.add_space(6.0);
    let (text, command) = match (find_next_level(attempt), find_level_index(attempt.level_fingerprint)) {
        (Some(next), _) => ("Next level (Enter)", SimulationCommand::LoadPreset(next).into()),
        (None, Some(_)) => ("Make your own", AppCommand::SwitchScene(get_scene_index(WORKSHOP))),
        (None, None) => ("Retry (Space)", SimulationCommand::Restart.into()),
    };
    app.commands.extend(ui.add(build_accent_button(text, theme)).clicked().then_some(command));
}

/// Animates a pointer that repeatedly draws the solution, so that the first level needs no instructions.
fn draw_tutorial(attempt: &Attempt, preview: &PreviewPainter, ui: &Ui) {
    const SECONDS: f64 = 2.4;
    let line = attempt.puzzle.solution.first().map_or(Vec::new(), |wall| trace_part(wall, 0.01, |_| None));
    let [from, .., to] = line[..] else { return };
    let phase = (ui.input(|input| input.time) / SECONDS).fract();
    let (fraction, color) =
        ((1.6 * phase - 0.15).clamp(0.0, 1.0), preview.theme.accent.scale_alpha((5.0 * (1.0 - phase)).min(0.7) as f32));
    let tip = from.lerp(to, fraction * fraction * (3.0 - 2.0 * fraction));
    let dashes = egui::Shape::dashed_line(
        &[preview.to_screen(from), preview.to_screen(tip)],
        Stroke::new(3.5, to_color32(color)),
        9.0,
        7.0,
    );
    preview.painter.extend(dashes);
    preview.draw_circle(tip, preview.view.points_to_metres(11.0), color.scale_alpha(0.4), color);
    TOOLS[0].icon.paint(
        &preview.painter,
        Rect::from_min_size(preview.to_screen(tip) - vec2(8.0, 3.0), vec2(32.0, 32.0)),
        to_color32(preview.theme.text),
    );
    ui.ctx().request_repaint();
}
