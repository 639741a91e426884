//! Read-only accessors that tests and benchmarks use instead of a screen.

use egui::Rect;

use super::App;
use crate::canvas::Canvas;
use crate::window::closing::CloseState;

impl App {
    /// Returns the error that prevented closing, while the prompt about it is shown.
    pub fn get_close_error(&self) -> Option<&str> {
        if let CloseState::Failed(reason) = &self.close_state { Some(reason) } else { None }
    }

    /// Returns the unsaved work that is offered for recovery.
    pub fn get_offered_autosaves(&self) -> &[crate::session::AutosaveEntry] {
        self.ui_state.unsaved.as_deref().unwrap_or_default()
    }

    /// The egui context, which can report where the widgets are.
    pub fn context(&self) -> &egui::Context {
        &self.context
    }

    /// The part of the window that shows the scene.
    pub fn viewport_area(&self) -> Rect {
        self.viewport.area
    }

    /// The most recently built canvas of the scene.
    pub fn canvas(&self) -> &Canvas {
        &self.draw_list_worker.canvas
    }

    /// The number of active visual effects.
    pub fn effect_count(&self) -> usize {
        self.effects.count()
    }

    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// A running mean of the seconds per frame taken by the panel, its plots and the bars.
    pub fn panel_seconds(&self) -> f64 {
        self.ui_state.timings.ui_seconds
    }

    /// Returns the text of the current notice, if there is one.
    pub fn get_notice_text(&self) -> Option<&str> {
        self.ui_state.notice.as_ref().map(|notice| notice.text.as_str())
    }
}
