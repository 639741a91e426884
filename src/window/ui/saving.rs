//! The list of unsaved work, and the prompts about a file that has changed on disk and a save that fails at exit.

use std::path::{Path, PathBuf};

use egui::{
    Align, Align2, Button, Context, Frame, Label, Layout, Modal, ProgressBar, Rect, RichText, ScrollArea, Ui, Window,
    vec2,
};

use crate::session::{AutosaveEntry, ConflictResolution, SaveConflict};
use crate::window::app::App;
use crate::window::closing::CloseState;
use crate::window::command::AppCommand;
use crate::window::file_picker::FileAction;
use crate::window::widgets::style::to_color32;

/// Shows the list in a corner of the viewport. It is not modal, so the user can ignore it.
pub fn show_unsaved_work(app: &mut App, context: &Context, viewport: Rect) {
    let (Some(entries), commands, error_color) =
        (&app.ui_state.unsaved, &mut app.commands, to_color32(app.ui_state.theme.error))
    else {
        return;
    };
    // Discarding cannot be undone, so it takes a second click.
    let show_discard_button = |ui: &mut Ui, text: &str, paths: Vec<PathBuf>, commands: &mut Vec<AppCommand>| {
        let id = egui::Id::new(("discard", &paths));
        let is_confirming = ui.data_mut(|data| data.remove_temp::<bool>(id)).is_some();
        let button = ui.add(
            Button::new(if is_confirming { RichText::new("For good?").color(error_color) } else { text.into() })
                .min_size(vec2(74.0, 0.0)),
        );
        match (is_confirming, button.clicked()) {
            (true, true) => commands.push(AppCommand::DiscardAutosaves(paths)),
            (false, true) => _ = ui.data_mut(|data| data.insert_temp(id, true)),
            (true, false) if button.hovered() || button.has_focus() => {
                _ = ui.data_mut(|data| data.insert_temp(id, true))
            }
            _ => {}
        }
    };
    let window =
        Window::new("Unsaved work").id("unsaved_work".into()).title_bar(false).resizable(false).pivot(Align2::LEFT_TOP);
    window.fixed_pos(viewport.min + vec2(12.0, 12.0)).show(context, |ui| {
        ui.set_width(380f32.min(viewport.width() - 40.0).max(1.0));
        ui.label(
            RichText::new(if entries.is_empty() { "No work was left unsaved." } else { "You left this work unsaved" })
                .size(15.0),
        );
        ScrollArea::vertical().max_height(170.0).show_rows(ui, 22.0, entries.len(), |ui, rows| {
            for AutosaveEntry { path, scene, title, modified } in &entries[rows] {
                ui.allocate_ui_with_layout(
                    vec2(ui.available_width() - 10.0, 22.0),
                    Layout::right_to_left(Align::Center),
                    |ui| {
                        show_discard_button(ui, "Discard", vec![path.clone()], commands);
                        if ui.button("Open").on_hover_text(path.display().to_string()).clicked() {
                            commands.push(AppCommand::Open(path.clone()));
                        }
                        ui.weak(format_age(modified.elapsed().unwrap_or_default().as_secs()));
                        let name = if title.is_empty() { scene.clone() } else { format!("{scene}: {title}") };
                        ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(name).truncate()));
                    },
                );
            }
        });
        ui.horizontal(|ui| {
            if ui.button(if entries.is_empty() { "Close" } else { "Later" }).clicked() {
                commands.push(AppCommand::HideUnsaved);
            }
            if entries.len() > 1 {
                show_discard_button(
                    ui,
                    "Discard all",
                    entries.iter().map(|entry| entry.path.clone()).collect(),
                    commands,
                );
            }
            if !entries.is_empty() {
                ui.label(RichText::new("What you leave is under File, Unsaved work.").small().weak());
            }
        });
    });
}

fn format_age(seconds: u64) -> String {
    match seconds {
        0..60 => "just now".into(),
        60..3600 => format!("{} min ago", seconds / 60),
        3600..172_800 => format!("{} h ago", seconds / 3600),
        _ => format!("{} days ago", seconds / 86_400),
    }
}

/// Shows the modal prompt about saving, if there is one.
pub fn show_prompt(app: &mut App, context: &Context) {
    match (&app.close_state, app.save_conflicts.last()) {
        (CloseState::Closed(_), _) | (CloseState::Open, None) => {}
        (CloseState::Open | CloseState::Failed(_), Some(conflict)) => {
            app.commands.extend(show_conflict_prompt(conflict, context));
        }
        (CloseState::Saving(_), _) | (CloseState::Failed(_), None) => show_close_prompt(app, context),
    }
}

fn set_prompt_width(ui: &mut Ui) {
    ui.set_width(470f32.min(ui.ctx().content_rect().width() - 40.0).max(1.0));
}

/// Returns the user's answer, once there is one.
fn show_conflict_prompt(conflict: &SaveConflict, context: &Context) -> Option<AppCommand> {
    let get_name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
    let keep_both = format!("Save your version as {}.", get_name(&conflict.alternative_path));
    let choices = [
        ("Keep both", keep_both.as_str(), Some(ConflictResolution::KeepBoth)),
        ("Replace", "Save over it. A copy stays under File, Unsaved work.", Some(ConflictResolution::Replace)),
        ("Cancel", "Go back to your work without saving.", None),
    ];
    let modal = Modal::new("save_conflict".into()).frame(Frame::popup(&context.global_style()).inner_margin(16)).show(
        context,
        |ui| {
            set_prompt_width(ui);
            ui.spacing_mut().item_spacing = vec2(10.0, 8.0);
            ui.heading("The file has changed on disk");
            ui.label(format!("Another window or program has written to {}.", get_name(conflict.path())))
                .on_hover_text(conflict.path().display().to_string());
            ui.add_space(2.0);
            let mut answer = None;
            for (text, explanation, resolution) in choices {
                ui.horizontal(|ui| {
                    if ui.add_sized([92.0, 26.0], Button::new(text)).clicked() {
                        answer = Some(resolution);
                    }
                    ui.add(Label::new(explanation).wrap());
                });
            }
            answer
        },
    );
    modal.inner.or(modal.should_close().then_some(None)).map(AppCommand::ResolveConflict)
}

fn show_close_prompt(app: &mut App, context: &Context) {
    let modal = Modal::new("closing".into()).show(context, |ui| {
        set_prompt_width(ui);
        let choices = match &app.close_state {
            CloseState::Failed(reason) => {
                ui.heading("Your work could not be saved");
                ui.label(RichText::new(reason).color(to_color32(app.ui_state.theme.error)));
                vec![
                    ("Keep working", AppCommand::CancelQuit),
                    ("Try again", AppCommand::Quit),
                    ("Save elsewhere…", AppCommand::PickFile(FileAction::SaveAllAndQuit)),
                    ("Quit without saving", AppCommand::QuitWithoutSaving),
                ]
            }
            CloseState::Saving(job) => {
                ui.heading(&job.status.label);
                ui.add(ProgressBar::new(job.status.get_progress()));
                vec![("Keep working", AppCommand::CancelQuit)]
            }
            CloseState::Open | CloseState::Closed(_) => Vec::new(),
        };
        ui.add_space(6.0);
        ui.horizontal_wrapped(|ui| {
            let chosen = choices.into_iter().filter(|(text, _)| ui.button(*text).clicked());
            app.commands.extend(chosen.map(|(_, command)| command));
        });
    });
    if modal.should_close() {
        app.commands.push(AppCommand::CancelQuit);
    }
}
