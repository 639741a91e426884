//! A scene's title and text, and the window that edits them.

use egui::{Align2, Context, FontId, RichText, Sense, TextEdit, Ui, Window, vec2};

use crate::canvas::Theme;
use crate::session::SimulationCommand;
use crate::timeline::InputHistory;
use crate::window::widgets::style::to_color32;
use crate::window::{App, AppCommand};

const STALE_TEXT_NOTICE: &str = "Changed from the preset. To write about your own version, press Text.";

pub fn show(input_history: &InputHistory, theme: Theme, ui: &mut Ui) {
    if !input_history.lesson.title.is_empty() {
        ui.label(RichText::new(&input_history.lesson.title).size(15.0));
    }
    if input_history.lesson.about.is_empty() {
        return;
    }
    let lay_out = |text: &str| {
        ui.painter().layout(text.into(), FontId::proportional(12.5), to_color32(theme.muted), ui.available_width())
    };
    let (original, changed) = (lay_out(&input_history.lesson.about), lay_out(STALE_TEXT_NOTICE));
    // Both texts get the same height, or the slider that caused the change would move from under the pointer.
    let height = original.size().y.max(if input_history.preset().is_some() { changed.size().y } else { 0.0 });
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    ui.painter().galley(
        area.min,
        if input_history.has_stale_text() { changed } else { original },
        to_color32(theme.muted),
    );
    input_history
        .has_stale_text()
        .then(|| response.on_hover_text(format!("The preset said: {}", input_history.lesson.about)));
}

pub fn show_editor(app: &mut App, context: &Context) {
    let (Some(lesson), mut is_open, mut commands) = (&mut app.ui_state.lesson, true, Vec::new()) else { return };
    let before = lesson.clone();
    let window =
        Window::new("Title and text").id("lesson_editor".into()).open(&mut is_open).collapsible(false).resizable(false);
    let is_done =
        window.pivot(Align2::CENTER_CENTER).default_pos(context.content_rect().center()).show(context, |ui| {
            ui.set_width(400f32.min(context.content_rect().width() - 40.0).max(1.0));
            let title = ui.add(TextEdit::singleline(&mut lesson.title).hint_text("Title").desired_width(f32::INFINITY));
            // Until a field has focus, letters would be handled as tool shortcuts.
            if context.memory(|memory| memory.focused().is_none())
                && !context.input(|input| input.pointer.any_down() || input.key_pressed(egui::Key::Escape))
            {
                title.request_focus();
            }
            let about =
                TextEdit::multiline(&mut lesson.about).hint_text("A question, or what to watch").desired_rows(4);
            egui::ScrollArea::vertical().max_height(160.0).show(ui, |ui| ui.add(about.desired_width(f32::INFINITY)));
            ui.checkbox(&mut lesson.paused, "Open paused");
            ui.checkbox(&mut lesson.hide_theory, "Hide the theory until it is revealed");
            ui.horizontal(|ui| {
                let saves = ui
                    .button("Restart and save…")
                    .on_hover_text("Saves the start, so that a class sees it from there.")
                    .clicked();
                commands.extend(saves.then_some(AppCommand::SaveForClass));
                ui.button("Done").clicked() || saves
            })
            .inner
        });
    if *lesson != before {
        app.commands.push(SimulationCommand::SetLesson(lesson.clone()).into());
        app.commands
            .extend((lesson.hide_theory != before.hide_theory).then_some(AppCommand::HideTheory(lesson.hide_theory)));
    }
    app.commands.extend(commands);
    if !is_open
        || is_done.is_some_and(|shown| shown.inner == Some(true))
        || context.input(|input| input.key_pressed(egui::Key::Escape))
    {
        app.ui_state.lesson = None;
    }
}
