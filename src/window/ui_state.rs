//! The state of the panels and overlays that lasts from one frame to the next.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use egui::TextureHandle;

use super::widgets::style;
use crate::canvas::Theme;
use crate::model::Lesson;
use crate::session::{AutosaveEntry, PuzzleDesign};
use crate::timeline::UniqueId;

/// A message over the scene. An informational message expires; an error stays until it is dismissed.
pub struct Notice {
    pub text: String,
    pub is_error: bool,
    /// Whether it reports an invalid typed number, so that a valid one clears it.
    pub is_field_error: bool,
    pub shown_at: Instant,
}

pub struct UiState {
    pub theme: Theme,
    pub is_panel_open: bool,
    pub is_help_open: bool,
    pub is_full_screen: bool,
    /// While presenting: the zoom factor and full-screen state to restore afterwards.
    pub presenting: Option<(f32, bool)>,
    /// The lesson being edited, while its editor is open.
    pub lesson: Option<Lesson>,
    /// The puzzle being designed, while its panel is open.
    pub design: Option<PuzzleDesign>,
    /// The last saved design and the work that it was made from, so that the author can return to revise it.
    pub last_design: Option<(UniqueId, PuzzleDesign)>,
    pub gallery: Option<GallerySearch>,
    pub thumbnails: ThumbnailCache,
    /// Whether to show the hint for a first launch.
    pub shows_welcome: bool,
    pub notice: Option<Notice>,
    /// The list of unsaved work, while it is shown.
    pub unsaved: Option<Vec<AutosaveEntry>>,
    pub timings: FrameTimings,
}

impl UiState {
    pub fn new(theme: Theme) -> Self {
        let (presenting, lesson, design, gallery, thumbnails, shows_welcome, notice, unsaved, timings) =
            Default::default();
        Self {
            theme,
            is_panel_open: true,
            last_design: None,
            is_help_open: false,
            is_full_screen: false,
            presenting,
            lesson,
            design,
            gallery,
            thumbnails,
            shows_welcome,
            notice,
            unsaved,
            timings,
        }
    }

    /// Closes the editors and the gallery. Called when another work is shown.
    pub fn close_editors(&mut self) {
        self.notice.take_if(|notice| notice.is_error && self.design.is_some());
        (self.lesson, self.design, self.gallery, self.shows_welcome) = Default::default();
    }

    pub fn toggle_presenting(&mut self, context: &egui::Context) {
        match self.presenting.take() {
            Some((zoom, full_screen)) => {
                context.set_zoom_factor(zoom);
                self.is_full_screen = full_screen;
            }
            None => self.presenting = Some((context.zoom_factor(), std::mem::replace(&mut self.is_full_screen, true))),
        }
    }

    pub fn show_message(&mut self, text: String) {
        self.notice = Some(Notice { text, is_error: false, is_field_error: false, shown_at: Instant::now() });
    }

    pub fn report_result(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.notice = Some(Notice {
                text: format!("{error:#}").trim_end().into(),
                is_error: true,
                is_field_error: false,
                shown_at: Instant::now(),
            });
        }
    }

    pub fn has_expiring_notice(&self) -> bool {
        self.notice.as_ref().is_some_and(|notice| !notice.is_error)
    }

    pub fn toggle_theme(&mut self, context: &egui::Context) {
        self.theme = if self.theme.dark { Theme::LIGHT } else { Theme::DARK };
        style::apply_theme(context, self.theme);
        context.request_repaint();
    }
}

#[derive(Default)]
pub struct GallerySearch {
    pub text: String,
    pub topic_index: Option<usize>,
    /// Focus is requested after the first frame's input, so that the key that opens the gallery is not typed into the
    /// field.
    pub has_requested_focus: bool,
}

/// Textures by card index and dark theme. Each is loaded when it first becomes visible.
#[derive(Default)]
pub struct ThumbnailCache(pub HashMap<(usize, bool), Option<TextureHandle>>);

/// Running means, in seconds.
#[derive(Default)]
pub struct FrameTimings {
    pub is_visible: bool,
    pub frame_seconds: f64,
    pub ui_seconds: f64,
    pub draw_seconds: f64,
}

fn update_mean(mean: &mut f64, seconds: f64) {
    if seconds > 0.0 {
        *mean += 0.1 * (seconds - *mean);
    }
}

impl FrameTimings {
    pub fn record_frame(&mut self, seconds: f64) {
        update_mean(&mut self.frame_seconds, seconds);
    }

    pub fn record_ui(&mut self, time: Duration) {
        update_mean(&mut self.ui_seconds, time.as_secs_f64());
    }

    pub fn record_draw(&mut self, time: Duration) {
        update_mean(&mut self.draw_seconds, time.as_secs_f64());
    }
}
