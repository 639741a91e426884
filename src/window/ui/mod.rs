//! The bars, panel and overlays around the scene. They change the scene only by pushing commands.

mod bars;
mod design;
pub mod gallery;
mod graph_dock;
mod help;
mod inspector;
mod lesson;
pub mod overlays;
mod panel;
mod presentation;
pub mod puzzle;
mod rows;
mod saving;
mod settings;
mod toolbar;

use super::app::App;
use super::widgets::field;

pub fn show(app: &mut App, ui: &mut egui::Ui) {
    if app.ui_state.gallery.is_some() {
        bars::show_top_bar(app, ui);
    } else if app.ui_state.presenting.is_some() {
        presentation::show(app, ui);
    } else {
        bars::show_top_bar(app, ui);
        bars::show_bottom_bar(app, ui);
        if app.ui_state.is_panel_open {
            panel::show(app, ui);
        }
        toolbar::show(app, ui);
        graph_dock::show(app, ui);
    }
    match field::take_validation_result(ui.ctx()) {
        Some(Ok(())) => drop(app.ui_state.notice.take_if(|notice| notice.is_field_error)),
        Some(error) => {
            app.ui_state.report_result(error);
            if let Some(notice) = &mut app.ui_state.notice {
                notice.is_field_error = true;
            }
        }
        None => {}
    }
    lesson::show_editor(app, ui.ctx());
    help::show(&mut app.ui_state, ui.ctx());
    saving::show_prompt(app, ui.ctx());
}
