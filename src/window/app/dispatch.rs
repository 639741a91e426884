//! Executes each [`AppCommand`].

use std::ops::RangeInclusive;

use glam::DVec2;

use super::App;
use crate::model::Lesson;
use crate::scenes::SCENES;
use crate::scenes::balls::find_parts_within;
use crate::scenes::events::{SceneEvent, SceneEvents};
use crate::session::{EditRequest, PuzzleDesign, SimulationCommand, find_next_level};
use crate::window::clipboard::CopiedParts;
use crate::window::closing::CloseState;
use crate::window::command::AppCommand;
use crate::window::tools::{TOOLS, find_tool_index};

const SPEED_EXPONENTS: RangeInclusive<i32> = -4..=3;

impl App {
    pub fn run_command(&mut self, command: AppCommand) {
        match command {
            AppCommand::Quit => self.quit(None),
            AppCommand::QuitWithoutSaving => {
                self.session.shared.abandon();
                self.close_state = CloseState::Closed(Vec::new());
            }
            AppCommand::CancelQuit => match &self.close_state {
                CloseState::Saving(job) => job.status.cancel(),
                CloseState::Failed(_) => self.close_state = CloseState::Open,
                CloseState::Open | CloseState::Closed(_) => {}
            },
            // An edit made now might not be included in the save.
            _ if matches!(self.close_state, CloseState::Saving(_) | CloseState::Closed(_)) => {}
            AppCommand::Simulation(command) => self.send_command(command),
            AppCommand::SwitchScene(scene) if scene == self.session.current_scene() => self.ui_state.gallery = None,
            AppCommand::SwitchScene(scene) => {
                self.cancel_drag();
                let leaves_puzzles = self.is_in_puzzles();
                self.session.switch_scene(scene);
                self.ui_state.close_editors();
                // A puzzle starts paused for building, and that pause must not carry over to other scenes.
                if self.is_in_puzzles() { self.pause() } else { self.paused &= !leaves_puzzles }
            }
            AppCommand::LoadPreset(scene, preset) => {
                self.run_command(AppCommand::SwitchScene(scene));
                self.paused &= self.is_in_puzzles();
                self.send_command(SimulationCommand::LoadPreset(preset));
                self.ui_state.close_editors();
            }
            AppCommand::StartGesture => self.session.start_gesture(),
            AppCommand::ReportError(error) => self.ui_state.report_result(Err(error)),
            AppCommand::SelectTool(tool)
                if tool != self.viewport.active_tool()
                    && TOOLS[tool].supports_scene(SCENES[self.session.current_scene()]) =>
            {
                self.cancel_drag();
                self.viewport.select_tool(tool);
            }
            AppCommand::SelectTool(_) => {}
            AppCommand::ToggleGrid => self.viewport.snaps_to_grid ^= true,
            AppCommand::SelectAll
            | AppCommand::RemoveSelected
            | AppCommand::Copy
            | AppCommand::Cut
            | AppCommand::Paste
            | AppCommand::Duplicate => self.edit_selection(command),
            AppCommand::EnlargeGraph(graph) => {
                (self.view_state_mut().graph_settings.enlarged, self.view_state_mut().graph_settings.zoom) =
                    (graph, None)
            }
            AppCommand::HideTheory(is_hidden) => self.view_state_mut().hides_theory = Some(is_hidden),
            AppCommand::EditLesson => {
                self.ui_state.lesson = Some(self.session.published().snapshot.input_history.get_valid_lesson())
            }
            AppCommand::SaveForClass => {
                self.send_command(SimulationCommand::Restart);
                self.pause();
                self.run_command(AppCommand::Save);
            }
            AppCommand::MakePuzzle => {
                self.send_command(SimulationCommand::Restart);
                self.pause();
                let input_history = &self.session.published().snapshot.input_history;
                let about =
                    if input_history.has_preset_text { String::new() } else { input_history.lesson.about.clone() };
                let lesson = Lesson { title: input_history.lesson.title.clone(), about, ..Lesson::default() };
                let last_design =
                    self.ui_state.last_design.clone().filter(|(work, _)| *work == input_history.version.work);
                self.ui_state.design =
                    Some(last_design.map_or(PuzzleDesign { lesson, ..PuzzleDesign::default() }, |(_, design)| design));
                self.ui_state.is_panel_open = true;
                self.run_command(AppCommand::SelectTool(find_tool_index(egui::Key::V)));
            }
            AppCommand::PlayOrRetry if !self.paused && self.is_in_puzzles() => {
                self.send_command(SimulationCommand::Restart)
            }
            AppCommand::TogglePause | AppCommand::PlayOrRetry if self.paused => {
                self.is_in_puzzles().then(|| self.cancel_drag());
                self.paused = false;
            }
            AppCommand::TogglePause | AppCommand::PlayOrRetry => self.pause(),
            AppCommand::Retry => {
                self.pause();
                self.session.send(SimulationCommand::Restart);
            }
            AppCommand::Proceed => {
                match self
                    .get_puzzle_attempt()
                    .filter(|attempt| attempt.solved_step.is_some())
                    .and_then(find_next_level)
                {
                    Some(level) => self.send_command(SimulationCommand::LoadPreset(level)),
                    None => self.run_command(AppCommand::HideTheory(false)),
                }
            }
            AppCommand::ShowKick(position) => {
                self.play_events(&SceneEvents { events: vec![(position, SceneEvent::Kick)], ..SceneEvents::default() })
            }
            AppCommand::ToggleGallery => {
                self.cancel_drag();
                self.ui_state.gallery = self.ui_state.gallery.is_none().then(Default::default);
            }
            AppCommand::ToggleSound => {
                self.preferences.muted ^= true;
                self.audio_output.stop_sounds();
            }
            AppCommand::StopStepping => {
                self.pause();
                self.session.send(SimulationCommand::StopSeeking);
            }
            AppCommand::ChangeSpeed(change) => {
                self.speed_exponent =
                    (self.speed_exponent + change).clamp(*SPEED_EXPONENTS.start(), *SPEED_EXPONENTS.end())
            }
            AppCommand::FitView => self.view_state_mut().camera = Default::default(),
            AppCommand::Pan(direction) => self.view_state_mut().camera.pan_by_step(direction),
            AppCommand::Zoom(notches) => self.viewport.zoom_by(notches),
            AppCommand::Dismiss if self.ui_state.gallery.is_some() => self.ui_state.gallery = None,
            AppCommand::Dismiss => {
                if self.ui_state.presenting.is_some()
                    && self.view_state().selection.is_empty()
                    && !self.ui_state.is_help_open
                {
                    self.run_command(AppCommand::TogglePresenting);
                }
                (self.view_state_mut().selection, self.ui_state.is_help_open, self.ui_state.notice) =
                    Default::default();
                self.ui_state.lesson = None;
                self.run_command(AppCommand::SelectTool(0));
                self.run_command(AppCommand::HideUnsaved);
            }
            AppCommand::ToggleHelp => self.ui_state.is_help_open ^= true,
            AppCommand::TogglePanel => self.ui_state.is_panel_open ^= true,
            AppCommand::ToggleTimings => self.ui_state.timings.is_visible ^= true,
            AppCommand::ToggleTheme => self.ui_state.toggle_theme(&self.context),
            AppCommand::ToggleFullScreen => self.ui_state.is_full_screen ^= true,
            AppCommand::TogglePresenting => {
                self.run_command(AppCommand::SelectTool(0));
                self.ui_state.toggle_presenting(&self.context);
            }
            AppCommand::PickFile(_) | AppCommand::Save
                if self.file_picker.is_open() || !self.save_conflicts.is_empty() => {}
            AppCommand::Save => self.save_to_target(),
            AppCommand::PickFile(action) => self.open_file_picker(action),
            AppCommand::ResolveConflict(resolution) => self.resolve_conflict(resolution),
            AppCommand::Open(path) => {
                self.run_command(AppCommand::HideUnsaved);
                self.session.open_file(path);
            }
            AppCommand::ShowUnsaved => self.ui_state.unsaved = Some(self.session.list_unsaved_work()),
            AppCommand::HideUnsaved => {
                self.ui_state.unsaved.take().inspect(|_| self.session.shared.autosave.recovery.mark_offered());
            }
            AppCommand::DiscardAutosaves(autosaves) => {
                let autosave = &self.session.shared.autosave;
                self.ui_state.report_result(autosaves.iter().try_for_each(|path| autosave.discard(path)));
                self.ui_state.unsaved = Some(self.session.list_unsaved_work()).filter(|entries| !entries.is_empty());
            }
        }
    }

    fn edit_selection(&mut self, command: AppCommand) {
        let (published, selection) = (self.session.published().clone(), self.view_state().selection.clone());
        let Some(balls) =
            published.simulation().scene.balls().filter(|_| self.session.current_scene() == published.scene_index)
        else {
            return;
        };
        let (size, gap) =
            (published.simulation().params.get_size(), self.draw_list_worker.canvas.view.points_to_metres(16.0));
        if let AppCommand::Copy | AppCommand::Cut = command {
            self.copied_parts = CopiedParts::from_selection(balls, &selection).or(self.copied_parts.take());
        }
        let request = match command {
            AppCommand::RemoveSelected | AppCommand::Cut => {
                (!selection.is_empty()).then(|| EditRequest::Remove(selection.to_vec()))
            }
            AppCommand::Paste => self
                .copied_parts
                .as_ref()
                .map(|copied| copied.build_paste_request(self.viewport.hovered_position, gap, size)),
            AppCommand::Duplicate => {
                CopiedParts::from_selection(balls, &selection).map(|copied| copied.build_paste_request(None, gap, size))
            }
            AppCommand::SelectAll => {
                let find_all_parts = || find_parts_within(balls, [DVec2::NEG_INFINITY, DVec2::INFINITY]);
                let selected = self.view_state_mut().select_parts(
                    published
                        .simulation()
                        .scene
                        .attempt()
                        .map_or_else(find_all_parts, |attempt| attempt.placed.to_vec()),
                );
                self.ui_state.report_result(selected);
                return self.run_command(AppCommand::SelectTool(find_tool_index(egui::Key::V)));
            }
            _ => None,
        };
        if let Some(request) = request {
            self.cancel_drag();
            self.send_command(request.into());
        }
    }

    fn send_command(&mut self, command: SimulationCommand) {
        if command.changes_position() {
            self.cancel_drag();
        }
        if (command.changes_position() || matches!(command, SimulationCommand::EditParts(_))) && self.is_in_puzzles() {
            self.pause();
        }
        if let SimulationCommand::StepForward | SimulationCommand::StepBack | SimulationCommand::Seek(_) = command {
            self.pause();
        }
        self.session.send(command);
    }

    pub(super) fn pause(&mut self) {
        if !std::mem::replace(&mut self.paused, true) {
            self.session.send(SimulationCommand::Pause);
        }
    }

    /// Ends a drag before its scene or step is left, so that nothing stays held.
    pub(super) fn cancel_drag(&mut self) {
        if self.viewport.cancel_stroke() {
            self.session.send(SimulationCommand::ReleasePointer);
        }
    }
}
