//! Polls the simulation thread and the background jobs for views, replies and results.

use std::time::Duration;

use super::App;
use crate::model::PartKind;
use crate::scenes::SCENES;
use crate::session::{JobId, JobOutcome, SimulationCommand, SimulationReply};
use crate::window::effects::Effects;
use crate::window::tools::{TOOLS, choose_initial_tool};

/// The longest time that a frame waits for the simulation thread.
const MAX_FRAME_WAIT: Duration = Duration::from_millis(15);
/// If a frame's steps take longer than this, they run concurrently with drawing, one frame ahead of it.
const FAST_BATCH_SECONDS: f64 = 0.005;

impl App {
    /// Takes the newest view, and handles the simulation thread's replies.
    pub(in crate::window) fn poll_simulation(&mut self) {
        let is_fast = self.paused || self.session.published().playback.batch_seconds < FAST_BATCH_SECONDS;
        let timeout = if is_fast && self.session.may_reply_soon() { MAX_FRAME_WAIT } else { Duration::ZERO };
        let replies = self.session.refresh(timeout.max(self.sync_timeout));
        let work = self.session.published().snapshot.input_history.version.work;
        self.view_state_mut().reset_for_document(work);
        let is_new_work = self.shown_work.replace(work) != Some(work);
        if is_new_work {
            self.effects = Effects::default();
        }
        self.update_active_tool(is_new_work);
        for reply in replies {
            match reply {
                SimulationReply::Added(_) if self.get_puzzle_attempt().is_some() || self.ui_state.design.is_some() => {}
                // When a link is added together with a new ball, only the ball is selected.
                SimulationReply::Added(parts) if matches!(parts[..], [ball, link] if (ball.kind, link.kind) == (PartKind::Ball, PartKind::Link)) => {
                    self.view_state_mut().selection = [parts[0]].into()
                }
                SimulationReply::Added(parts) => drop(self.view_state_mut().select_parts(parts)),
                SimulationReply::Renumbered(renumbering) => self.view_state_mut().remap_handles(&renumbering),
                SimulationReply::Events(events) => self.play_events(&events),
                SimulationReply::Message(text) => self.ui_state.show_message(text),
                SimulationReply::Failure(error) => self.report_error(error),
            }
        }
    }

    /// Deselects a tool that does not apply to the scene. A level starts with the tool for its main part.
    fn update_active_tool(&mut self, is_new_work: bool) {
        let (published, is_puzzle) = (self.session.published().clone(), self.is_in_puzzles());
        let (tool, is_current_scene) =
            (TOOLS[self.viewport.active_tool()], published.scene_index == self.session.current_scene());
        let has_left_puzzles = std::mem::replace(&mut self.was_in_puzzles, is_puzzle) && !is_puzzle;
        match published.simulation().scene.attempt().filter(|_| is_current_scene) {
            Some(attempt) if is_new_work || !tool.is_useful_in(attempt) => {
                self.viewport.select_tool(choose_initial_tool(attempt))
            }
            _ if has_left_puzzles || !tool.supports_scene(SCENES[self.session.current_scene()]) => {
                self.viewport.select_tool(0)
            }
            _ => {}
        }
    }

    pub(in crate::window) fn poll_jobs(&mut self) {
        self.poll_closing(self.sync_timeout);
        if !self.pending_files.is_empty() {
            self.poll_simulation();
            if self.session.is_settled() {
                self.start_pending_files();
            }
        }
        for outcome in self.session.take_finished_jobs(self.sync_timeout) {
            match outcome {
                Ok(JobOutcome::Written(path)) => {
                    self.ui_state.show_message(format!("Saved {}", path.display()));
                    if path.extension().is_some_and(|extension| extension == "toml") {
                        self.preferences.add_recent_file(&path);
                    }
                }
                Ok(JobOutcome::Backfilled(scene, ball, log)) if scene == self.session.current_scene() => {
                    self.session.send(SimulationCommand::BackfillLog(ball, log))
                }
                Ok(JobOutcome::Backfilled(.., log)) => {
                    self.backfill_requests.retain(|&request_id| request_id != log.generation)
                }
                Ok(JobOutcome::Opened(timeline, source)) => {
                    let path = &source.path;
                    self.ui_state.show_message(format!("Opened {}", path.display()));
                    // An autosave is renamed when it is opened, so it cannot be a recent file.
                    if path.parent() != self.session.shared.autosave.recovery.directory() {
                        self.preferences.add_recent_file(path);
                    }
                    if timeline.input_history().lesson.paused || timeline.now().scene.attempt().is_some() {
                        self.pause();
                    }
                    self.ui_state.close_editors();
                    self.run_command(SimulationCommand::Open(timeline, source).into());
                }
                Err(error) => self.report_error(error),
            }
        }
    }

    /// Requests logging of the graphed balls, and starts jobs that recompute their earlier history.
    pub(in crate::window) fn update_ball_logs(&mut self) {
        let (published, balls) = (self.session.published().clone(), self.view_state().graph_settings.list_balls());
        if self.session.current_scene() != published.scene_index {
            return;
        }
        if !published.history.balls.keys().eq(&balls) {
            self.session.send(SimulationCommand::WatchBalls(balls));
        }
        let (input_history, mut requested) = (&published.snapshot.input_history, Vec::new());
        for (&ball, log) in
            published.history.balls.iter().filter(|(_, log)| log.first_step > *input_history.get_step_range().start())
        {
            requested.push(log.generation);
            if !self.backfill_requests.contains(&log.generation) {
                let (scene, input_history, log) = (published.scene_index, input_history.clone(), log.clone());
                self.session.start_job(JobId::Backfill(ball), move |progress| {
                    Ok(JobOutcome::Backfilled(
                        scene,
                        ball,
                        Box::new(log.compute_backfill(&input_history, ball, progress)?),
                    ))
                });
            }
        }
        self.backfill_requests = requested;
    }
}
