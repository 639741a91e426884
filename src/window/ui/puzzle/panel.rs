//! The panel of a puzzle: its task, the parts left to place, help, and the grid of levels.

use egui::{Align2, Button, FontId, Rect, RichText, Sense, Stroke, StrokeKind, Ui, WidgetInfo, WidgetType, vec2};

use crate::files::presets;
use crate::model::{AnyPart, LinkKind, PartKind};
use crate::scenes::PUZZLES;
use crate::scenes::puzzles::Attempt;
use crate::session::{SimulationCommand, find_level_index};
use crate::window::App;
use crate::window::widgets::stars;
use crate::window::widgets::style::{show_heading, to_color32};

const TEXT_HEIGHT: f32 = 245.0;

pub fn show_panel(app: &mut App, ui: &mut Ui) {
    let (snapshot, theme) = (app.session.published().snapshot.clone(), app.ui_state.theme);
    let (Some(attempt), lesson) = (snapshot.now.scene.attempt(), &snapshot.input_history.lesson) else { return };
    let (level_index, top) = (find_level_index(attempt.level_fingerprint), ui.cursor().top());
    show_heading(ui, &level_index.map_or("Puzzle".into(), |index| format!("Level {}", index + 1)), theme);
    ui.label(RichText::new(&lesson.title).size(22.0));
    ui.label(RichText::new(&lesson.about).size(14.5));
    show_inventory(attempt, ui);
    ui.add_space(6.0);
    show_help_buttons(app, attempt, ui);
    // The level grid keeps its position whatever the length of the text.
    ui.add_space((top + TEXT_HEIGHT - ui.cursor().top()).max(4.0));
    show_level_grid(app, level_index, ui);
}

/// The classes of part that the inventory counts separately.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum InventoryClass {
    Part(PartKind),
    Peg,
    Link(LinkKind),
}

impl InventoryClass {
    fn from_part(part: &AnyPart) -> Self {
        match part {
            AnyPart::Ball(listed) if listed.ball.fixed => Self::Peg,
            AnyPart::Link(link) => Self::Link(link.kind),
            part => Self::Part(part.kind()),
        }
    }

    fn get_label(self) -> &'static str {
        match self {
            Self::Part(kind) => kind.name(),
            Self::Peg => "peg",
            Self::Link(kind) => kind.name(),
        }
    }
}

fn show_inventory(attempt: &Attempt, ui: &mut Ui) {
    let mut classes: Vec<_> = attempt.puzzle.iter_inventory().map(InventoryClass::from_part).collect();
    classes.sort_unstable();
    if attempt.puzzle.hold > 0.0 {
        ui.weak(format!("The goal has to stay filled for {} s.", attempt.puzzle.hold));
    }
    for group in classes.chunk_by(|a, b| a == b) {
        let (class, total) = (group[0], group.len());
        let remaining =
            attempt.get_unplaced_parts().into_iter().filter(|part| InventoryClass::from_part(part) == class).count();
        let plural = if total > 1 { "s" } else { "" };
        ui.weak(format!("You have {total} {}{plural}, and {remaining} still to place.", class.get_label()));
    }
}

fn show_help_buttons(app: &mut App, attempt: &Attempt, ui: &mut Ui) {
    let (puzzle, best) = (&attempt.puzzle, app.session.shared.scores.get_score(attempt.level_fingerprint).best);
    let is_hinted = app.view_state().shows_hint || puzzle.hint.is_empty();
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().button_padding = vec2(9.0, 4.0);
        if ui
            .add_enabled(!attempt.parts.is_empty(), Button::new("Clear"))
            .on_hover_text("Take back all that you placed")
            .clicked()
        {
            app.commands.push(SimulationCommand::ReplaceAttempt(Default::default()).into());
        }
        if let Some(best) = best
            && ui
                .button("My best")
                .on_hover_text(format!("Put back your solution with {:.2} m of wall", best.wall_length))
                .clicked()
        {
            app.commands.push(SimulationCommand::ReplaceAttempt(best.parts).into());
        }
        if !is_hinted {
            app.view_state_mut().shows_hint = ui.button("Hint").clicked();
        } else if !puzzle.solution.is_empty()
            && ui.button("Show a solution").on_hover_text("It earns no stars.").clicked()
        {
            app.commands.push(SimulationCommand::ReplaceAttempt(puzzle.solution[..].into()).into());
        }
    });

    let color = to_color32(stars::get_gold_color(app.ui_state.theme).mix(app.ui_state.theme.text, 0.35));
    ui.add_visible(is_hinted, egui::Label::new(RichText::new(&puzzle.hint).color(color)));
}

fn show_level_grid(app: &mut App, current: Option<usize>, ui: &mut Ui) {
    const COLUMNS: usize = 6;
    let (theme, lessons) = (app.ui_state.theme, presets::get_lessons(PUZZLES));
    let earned: Vec<_> = (0..lessons.len()).map(|index| app.session.shared.scores.get_stars(index)).collect();
    let total: usize = earned.iter().map(|&stars| usize::from(stars)).sum();
    show_heading(ui, &format!("{total} of {} stars", 3 * earned.len()), theme);
    let cell = vec2(ui.available_width() / COLUMNS as f32, 48.0);
    let corner = ui.allocate_space(cell * vec2(COLUMNS as f32, earned.len().div_ceil(COLUMNS) as f32)).1.min;
    for (index, (lesson, &earned)) in lessons.iter().zip(&earned).enumerate() {
        let area = Rect::from_min_size(corner + cell * vec2((index % COLUMNS) as f32, (index / COLUMNS) as f32), cell)
            .shrink(2.0);
        let (response, is_current) = (ui.interact(area, ui.id().with(index), Sense::CLICK), current == Some(index));
        response
            .widget_info(|| WidgetInfo::selected(WidgetType::Button, true, is_current, format!("Level {}", index + 1)));
        let edge = Stroke::new(if is_current { 1.5 } else { 0.0 }, to_color32(theme.accent));
        ui.painter().rect(area, 6.0, ui.style().interact(&response).weak_bg_fill, edge, StrokeKind::Inside);
        let font = FontId::proportional(15.0);
        ui.painter().text(
            area.center() - vec2(0.0, 7.0),
            Align2::CENTER_CENTER,
            index + 1,
            font,
            to_color32(theme.text),
        );
        stars::show(ui.painter(), area.center() + vec2(0.0, 11.0), 11.0, [earned, 3], theme);
        if response.on_hover_text(&lesson.title).clicked() {
            app.commands.push(SimulationCommand::LoadPreset(index).into());
        }
    }
}
