//! The overlays on the scene: the scale bar, messages, progress and timings.

use std::sync::Arc;
use std::time::Duration;

use egui::{Align2, Area, FontId, Frame, ProgressBar, Rect, RichText, Stroke, Ui, vec2};

use super::saving;
use crate::canvas::{Theme, View};
use crate::readouts::format_rounded;
use crate::session::JobStatus;
use crate::window::widgets::style::to_color32;
use crate::window::{App, AppCommand};

/// How long an informational notice is shown.
const NOTICE_DURATION: Duration = Duration::from_secs(5);
/// Work that finishes sooner than this shows no progress bar.
const PROGRESS_DISPLAY_DELAY: Duration = Duration::from_millis(250);

pub fn show(app: &mut App, ui: &mut Ui, area: Rect, view: &View) {
    let published = app.session.published();
    // While the whole box is visible, its rulers give the scale.
    if app.view_state().camera != Default::default() {
        draw_scale_bar(app.ui_state.theme, ui, area, view);
    }
    let mut status = Vec::new();
    status.extend(
        published
            .playback
            .achieved_speed
            .filter(|_| !app.paused)
            .map(|speed| format!("Too much to keep up with: time runs at {}×", format_rounded(speed, 2))),
    );
    let stopwatch = app.view_state().stopwatch.get_elapsed_seconds(published.simulation().step);
    status.extend(stopwatch.map(|seconds| format!("stopwatch {seconds:.3} s")));
    let timings = &app.ui_state.timings;
    if timings.is_visible {
        let [step, draw, panel] =
            [published.playback.step_seconds, timings.draw_seconds, timings.ui_seconds].map(|seconds| seconds * 1e3);
        status.push(format!(
            "{:.0} frames/s   step {step:.2} ms   draw {draw:.2} ms   panel {panel:.2} ms",
            1.0 / timings.frame_seconds.max(1e-3)
        ));
        status.push(format!(
            "step {}   rewind memory {} MB",
            published.simulation().step,
            published.snapshots.byte_count() >> 20
        ));
    }
    if !status.is_empty() {
        let theme = app.ui_state.theme;
        let galley = ui.painter().layout(
            status.join("\n"),
            FontId::proportional(12.5),
            to_color32(theme.text),
            area.width() - 20.0,
        );
        let rect = Align2::RIGHT_TOP.align_size_within_rect(galley.size(), area.shrink(8.0));
        ui.painter().rect_filled(rect.expand(4.0), 4.0, to_color32(theme.panel.scale_alpha(0.9)));
        ui.painter().galley(rect.min, galley, to_color32(theme.text));
    }
    if app.is_theory_hidden() {
        let card = Area::new("reveal".into()).pivot(Align2::CENTER_TOP).fixed_pos(area.center_top() + vec2(0.0, 4.0));
        let button = egui::Button::selectable(true, RichText::new("Reveal the theory").size(14.0));
        let reveals = card
            .show(ui.ctx(), |ui| ui.add(button.wrap_mode(egui::TextWrapMode::Extend)).on_hover_text("Enter").clicked());
        app.commands.extend(reveals.inner.then_some(AppCommand::HideTheory(false)));
    }
    show_welcome(app, ui, area);
    show_messages(app, ui, area);
    saving::show_unsaved_work(app, ui.ctx(), area);
}

/// Suggests what to try first, until the user presses a key or a button.
fn show_welcome(app: &mut App, ui: &Ui, area: Rect) {
    app.ui_state.shows_welcome &= !ui.input(|input| input.pointer.any_pressed() || !input.keys_down.is_empty());
    if app.ui_state.shows_welcome && app.ui_state.unsaved.is_none() {
        let (theme, text) = (app.ui_state.theme, "Click to kick the marbles, or press D and draw them a track");
        let galley = ui.painter().layout_no_wrap(text.into(), FontId::proportional(16.0), to_color32(theme.floor));
        let rect = Align2::CENTER_TOP.align_size_within_rect(galley.size(), area.shrink(14.0));
        ui.painter().rect_filled(rect.expand2(vec2(16.0, 7.0)), 20.0, to_color32(theme.accent));
        ui.painter().galley(rect.min, galley, to_color32(theme.floor));
    }
}

fn draw_scale_bar(theme: Theme, ui: &Ui, area: Rect, view: &View) {
    let metres = view.get_round_length(60.0);
    let (left, length) =
        (area.left_bottom() + vec2(16.0, -14.0), vec2((metres / view.points_to_metres(1.0)) as f32, 0.0));
    let (painter, tick) = (ui.painter(), vec2(0.0, -5.0));
    painter.rect_filled(
        Rect::from_two_pos(left + vec2(-7.0, 7.0), left + length + vec2(7.0, -24.0)),
        4.0,
        to_color32(theme.panel.scale_alpha(0.9)),
    );
    painter
        .line(vec![left + tick, left, left + length, left + length + tick], Stroke::new(1.5, to_color32(theme.text)));
    painter.text(
        left + length / 2.0 + tick,
        Align2::CENTER_BOTTOM,
        format!("{} m", metres as f32),
        FontId::proportional(12.5),
        to_color32(theme.text),
    );
}

/// An operation that is slow enough to get a progress bar.
struct ProgressItem {
    label: String,
    fraction: Option<f32>,
    /// `None` for a step or seek of the simulation thread.
    job: Option<Arc<JobStatus>>,
}

fn collect_progress_items(app: &App) -> Vec<ProgressItem> {
    let published = app.session.published();
    let is_slow = |started_at: std::time::Instant| {
        started_at.elapsed() > PROGRESS_DISPLAY_DELAY || published.playback.last_batch_duration > PROGRESS_DISPLAY_DELAY
    };
    let simulation_progress =
        match (published.seek_progress, app.session.get_worker_status().filter(|status| is_slow(status.started_at))) {
            (Some(fraction), _) => Some((format!("Seeking: {:.1} s", published.simulation().time()), Some(fraction))),
            (None, status) => status.map(|status| ("Working on the next step".into(), status.step_progress)),
        };
    let jobs = app.session.iter_jobs().filter(|job| job.started_at.elapsed() > PROGRESS_DISPLAY_DELAY);
    let jobs = jobs.map(|job| ProgressItem {
        label: job.label.clone(),
        fraction: Some(job.get_progress()),
        job: Some(job.clone()),
    });
    simulation_progress
        .map(|(label, fraction)| ProgressItem { label, fraction, job: None })
        .into_iter()
        .chain(jobs)
        .collect()
}

fn show_messages(app: &mut App, ui: &Ui, area: Rect) {
    app.ui_state.notice.take_if(|notice| !notice.is_error && notice.shown_at.elapsed() > NOTICE_DURATION);
    let items = collect_progress_items(app);
    if app.ui_state.notice.is_none() && items.is_empty() {
        return;
    }
    let card =
        Area::new("messages".into()).pivot(Align2::CENTER_BOTTOM).fixed_pos(area.center_bottom() - vec2(0.0, 34.0));
    card.show(ui.ctx(), |ui| {
        Frame::popup(ui.style()).show(ui, |ui| {
            ui.set_max_width((area.width() - 60.0).clamp(80.0, 640.0));
            if let Some(notice) = &app.ui_state.notice {
                let theme = app.ui_state.theme;
                // Parse errors mark the position with a line of carets, which needs a monospace font.
                let text = if notice.text.contains('^') {
                    RichText::new(&notice.text).monospace()
                } else {
                    RichText::new(&notice.text)
                };
                ui.label(text.color(to_color32(if notice.is_error { theme.error } else { theme.text })));
                if notice.is_error && ui.button("Dismiss").clicked() {
                    app.ui_state.notice = None;
                }
            }
            for ProgressItem { label, fraction, job } in items {
                ui.add(egui::Label::new(label).truncate());
                ui.horizontal(|ui| {
                    ui.add(ProgressBar::new(fraction.unwrap_or_default()).desired_width(220.0).desired_height(10.0));
                    if ui.button("Cancel").clicked() {
                        job.map_or_else(|| app.commands.push(AppCommand::StopStepping), |job| job.cancel());
                    }
                });
            }
        });
    });
}
