//! The state of the app, and the commands that change it. `ui` shows this state, and `frame` drives both.

mod accessors;
mod dispatch;
mod file_actions;
mod keys;
mod polling;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::{Event, Rect, Ui};
use macroquad::miniquad::RenderingBackend;

use super::annotations::Annotations;
use super::clipboard::CopiedParts;
use super::closing::CloseState;
use super::command::AppCommand;
use super::desktop::NextFrame;
use super::draw_list::DrawListWorker;
use super::effects::Effects;
use super::exports;
use super::file_picker::FilePicker;
use super::offscreen::OffscreenRenderer;
use super::preferences::Preferences;
use super::progressive::ProgressiveRenderer;
use super::renderer::{Frame, Renderer};
use super::text::FontLoader;
use super::ui_state::UiState;
use super::view_state::ViewState;
use super::viewport::{Viewport, ViewportContext};
use super::widgets::style;
use crate::canvas::Theme;
use crate::scenes::events::SceneEvents;
use crate::scenes::puzzles::Attempt;
use crate::scenes::{PUZZLES, SCENES};
use crate::session::{SaveConflict, Session};
use crate::sound::AudioOutput;
use crate::timeline::UniqueId;
use file_actions::PendingFile;

const SLOW_STEP_THRESHOLD: Duration = Duration::from_millis(100);

pub struct App {
    pub session: Session,
    /// The minimum time for which a frame waits for other threads. Tests set it high to be deterministic.
    pub sync_timeout: Duration,
    pub(super) paused: bool,
    /// The playback speed is two to this power.
    pub(super) speed_exponent: i32,
    /// In the order of [`SCENES`].
    view_states: Vec<ViewState>,
    pub(super) viewport: Viewport,
    pub(super) ui_state: UiState,
    pub(super) commands: Vec<AppCommand>,
    pub(super) context: egui::Context,
    pub(super) file_picker: FilePicker,
    pub(super) export_settings: exports::ExportSettings,
    pending_files: Vec<PendingFile>,
    /// The saves that wait for the user's decision. The last one is shown.
    pub(super) save_conflicts: Vec<SaveConflict>,
    /// The file that each work was last saved to by this window.
    pub(super) save_targets: HashMap<UniqueId, PathBuf>,
    pub(super) copied_parts: Option<CopiedParts>,
    /// The current preferences, and those that were last written to disk.
    pub(super) preferences: Preferences,
    stored_preferences: Preferences,
    /// The `BallLog::generation` of each log whose backfill has been requested.
    backfill_requests: Vec<UniqueId>,
    pub(super) offscreen_renderer: OffscreenRenderer,
    pub(super) close_state: CloseState,
    pub(super) draw_list_worker: DrawListWorker,
    pub audio_output: AudioOutput,
    pub(super) effects: Effects,
    progressive_renderer: ProgressiveRenderer,
    pub(super) fonts: FontLoader,
    pub(super) minimised: bool,
    /// The `WorkVersion::work` of the last published view.
    shown_work: Option<UniqueId>,
    was_in_puzzles: bool,
    /// Events that have been deferred to the next frame.
    deferred_events: Vec<Event>,
    /// The times, latest first, at which to scan for unsaved work. A window that has just been killed may hold its lock
    /// for a moment longer.
    recovery_scan_times: Vec<f64>,
    /// The time of the last frame, if the scene was playing then.
    pub(super) last_time: Option<f64>,
}

impl App {
    pub fn new(session: Session) -> Self {
        let (autosave, input_history) = (&session.shared.autosave, &session.published().snapshot.input_history);
        let stored_preferences = Preferences::read(autosave.recovery.directory());
        let mut view_states = vec![ViewState::default(); SCENES.len()];
        view_states[session.current_scene()].reset_for_document(input_history.version.work);
        let (mut preferences, paused) =
            (stored_preferences.clone(), input_history.lesson.paused || SCENES[session.current_scene()] == PUZZLES);
        autosave.find_file(input_history.version.work).inspect(|path| preferences.add_recent_file(path));
        let theme = if preferences.light_theme { Theme::LIGHT } else { Theme::DARK };
        let (context, ui_state) = (egui::Context::default(), UiState::new(theme));
        style::apply_theme(&context, ui_state.theme);
        context.set_zoom_factor(preferences.text_size);
        Self {
            session,
            sync_timeout: Duration::ZERO,
            paused,
            speed_exponent: 0,
            view_states,
            viewport: Viewport::default(),
            ui_state,
            commands: Vec::new(),
            context,
            file_picker: FilePicker::default(),
            export_settings: exports::ExportSettings::default(),
            pending_files: Vec::new(),
            save_conflicts: Vec::new(),
            save_targets: HashMap::new(),
            copied_parts: None,
            preferences,
            stored_preferences,
            backfill_requests: Vec::new(),
            offscreen_renderer: OffscreenRenderer::default(),
            close_state: CloseState::Open,
            draw_list_worker: DrawListWorker::spawn(),
            audio_output: AudioOutput::default(),
            effects: Effects::default(),
            progressive_renderer: ProgressiveRenderer::default(),
            fonts: FontLoader::default(),
            minimised: false,
            shown_work: None,
            was_in_puzzles: false,
            deferred_events: Vec::new(),
            recovery_scan_times: vec![1.0, 0.0],
            last_time: None,
        }
    }

    pub fn has_closed(&self) -> bool {
        matches!(self.close_state, CloseState::Closed(_))
    }

    pub fn schedule_next_frame(&self, frame: &Frame) -> NextFrame {
        // Redrawing an unchanged picture would only slow a long step down.
        let is_step_slow =
            self.session.get_worker_status().is_some_and(|status| status.started_at.elapsed() > SLOW_STEP_THRESHOLD);
        let is_moving = !is_step_slow && (self.is_playing() || self.session.has_pending_output())
            || self.draw_list_worker.is_busy()
            || self.effects.count() > 0;
        let is_waiting = is_step_slow
            || self.session.iter_jobs().next().is_some()
            || self.session.shared.autosave.is_busy()
            || self.fonts.is_searching()
            || self.ui_state.has_expiring_notice()
            || !self.pending_files.is_empty();
        match self.close_state {
            CloseState::Closed(_) => NextFrame::Quit,
            CloseState::Saving(_) => NextFrame::Now,
            _ if is_moving
                || frame.needs_repaint
                || self.progressive_renderer.is_busy()
                || !self.offscreen_renderer.is_idle() =>
            {
                NextFrame::Now
            }
            _ if is_waiting => NextFrame::Soon,
            _ => NextFrame::Never,
        }
    }

    /// Playback is suspended while a file is chosen, so that the state that is saved is the one the user saw.
    pub(super) fn is_playing(&self) -> bool {
        let is_suspended = self.minimised
            || self.ui_state.gallery.is_some()
            || self.file_picker.is_open()
            || !self.pending_files.is_empty();
        !self.paused && !is_suspended && !self.has_modal_prompt()
    }

    /// Whether a prompt about saving or closing takes all input.
    pub(super) fn has_modal_prompt(&self) -> bool {
        !self.save_conflicts.is_empty() || !matches!(self.close_state, CloseState::Open)
    }

    /// Whether keys go to a text field or the file dialog instead of the scene.
    pub fn is_typing(&self) -> bool {
        self.context.text_edit_focused() || self.file_picker.is_open()
    }

    /// The camera, selection and graphs of the scene that is shown.
    pub fn view_state(&self) -> &ViewState {
        &self.view_states[self.session.published().scene_index]
    }

    pub fn view_state_mut(&mut self) -> &mut ViewState {
        &mut self.view_states[self.session.published().scene_index]
    }

    pub(super) fn is_theory_hidden(&self) -> bool {
        self.view_state().hides_theory.unwrap_or(self.session.published().snapshot.input_history.lesson.hide_theory)
    }

    pub(super) fn is_in_puzzles(&self) -> bool {
        SCENES[self.session.current_scene()] == PUZZLES
    }

    /// Returns the current attempt, if the scene that is shown is a puzzle.
    pub fn get_puzzle_attempt(&self) -> Option<&Attempt> {
        self.session.published().simulation().scene.attempt()
    }

    /// Plays the visual effects and sounds of `events`.
    pub fn play_events(&mut self, events: &SceneEvents) {
        self.effects.add_events(&events.events);
        if !self.preferences.muted {
            let simulation = self.session.published().simulation();
            self.audio_output.play_events(events, simulation.scene.get_size(&simulation.params).x);
        }
    }

    /// Draws `frame`, and advances any picture export by a small amount.
    pub fn draw_frame(&mut self, gl: &mut dyn RenderingBackend, renderer: &mut Renderer, frame: &mut Frame) {
        self.offscreen_renderer.render_tiles(gl, Duration::ZERO);
        let started = Instant::now();
        self.progressive_renderer.draw(gl, renderer, &self.draw_list_worker, frame);
        self.ui_state.timings.record_draw(self.draw_list_worker.build_time + started.elapsed());
    }

    pub(super) fn build_annotations(&self) -> Annotations {
        let view_state = self.view_state();
        let shows_titles = !(view_state.selection.is_empty() && view_state.graph_settings.lines.is_empty())
            || self.ui_state.presenting.is_some();
        Annotations {
            selection: view_state.selection.clone(),
            force_ball: view_state.force_ball,
            tapes: view_state.tapes.clone(),
            hides_theory: self.is_theory_hidden(),
            shows_titles,
        }
    }

    pub(super) fn split_viewport(&mut self, area: Rect, ui: &Ui) -> (&mut Viewport, ViewportContext<'_>) {
        let published = self.session.published();
        let (pixels_per_point, view_state) = (ui.pixels_per_point(), &mut self.view_states[published.scene_index]);
        let (simulation, paused, commands) = (published.simulation(), self.paused, &mut self.commands);
        (&mut self.viewport, ViewportContext { area, pixels_per_point, simulation, view_state, paused, commands })
    }

    /// Shows the list of unsaved work, if a scan is due at `time` and finds an autosave that has not been offered.
    pub(super) fn offer_unsaved_work(&mut self, time: f64) {
        if self.recovery_scan_times.pop_if(|due| *due <= time).is_some()
            && self.session.shared.autosave.recovery.has_unoffered_autosaves()
        {
            self.ui_state.unsaved = Some(self.session.list_unsaved_work()).filter(|entries| !entries.is_empty());
        }
    }

    pub(super) fn update_preferences(&mut self) {
        let (zoom, ui_state) = (self.context.zoom_factor(), &self.ui_state);
        self.preferences.light_theme = !ui_state.theme.dark;
        if ui_state.presenting.is_none() && self.context.cumulative_frame_nr() > 1 {
            self.preferences.text_size = zoom;
        }
        // The size changes on many consecutive frames, so it is written only with another change or at exit.
        let has_changed = Preferences { window_size: self.stored_preferences.window_size, ..self.preferences.clone() }
            != self.stored_preferences;
        if !ui_state.is_full_screen && !self.minimised {
            let size = (self.context.viewport_rect().size() * zoom).round();
            self.preferences.window_size = [size.x as u32, size.y as u32];
        }
        has_changed.then(|| self.save_preferences());
    }

    /// Writes the preferences if they have changed. After a failure the next launch just uses the defaults.
    pub(super) fn save_preferences(&mut self) {
        if std::mem::replace(&mut self.stored_preferences, self.preferences.clone()) != self.preferences {
            self.session.shared.autosave.recovery.directory().map(|directory| self.preferences.write(directory));
        }
    }

    /// Runs the queued commands. Simulation commands are dropped if the scene that the widgets showed is no longer
    /// current.
    pub(super) fn run_commands(&mut self) {
        let (shown_scene, commands) = (self.session.published().scene_index, std::mem::take(&mut self.commands));
        if commands.is_empty() {
            return;
        }
        for command in commands {
            if self.session.current_scene() == shown_scene || !matches!(command, AppCommand::Simulation(_)) {
                self.run_command(command);
            }
        }
        self.poll_simulation();
        // The panel was drawn before these changes.
        self.context.request_repaint();
    }
}
