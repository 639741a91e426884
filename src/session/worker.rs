//! The simulation thread: it executes commands, steps the scene, and publishes the result.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::autosave::AutosaveManager;
use super::commands::{SimulationCommand, SimulationReply};
use super::playback::Playback;
use super::published::PublishedView;
use super::queue::{CommandQueue, Envelope, WorkerStatus};
use super::scene_session::SceneSession;
use super::scores::ScoreStore;
use crate::files::presets;
use crate::progress::Progress;
use crate::readouts::Chart;
use crate::scenes::{PUZZLES, SCENES, get_scene_index};
use crate::timeline::Timeline;

/// The intermediate states of a seek are shown only once it has lasted this long.
const SEEK_DISPLAY_DELAY: Duration = Duration::from_millis(150);

pub struct SimulationWorker {
    /// In the order of [`SCENES`]. Each is built when it is first shown.
    scenes: Vec<Option<SceneSession>>,
    current_scene: usize,
    playback: Playback,
    /// The duration in seconds and the speed of a frame that has not been played yet.
    pending_frame: Option<(f64, f64)>,
    /// When the current seek began, and at which step.
    seek_start: Option<(Instant, u64)>,
    last_executed: u64,
    autosave: Arc<AutosaveManager>,
    scores: Arc<ScoreStore>,
}

/// Notifies the window that the thread has ended, even after a panic.
struct ShutdownGuard<'a>(&'a CommandQueue);

impl Drop for ShutdownGuard<'_> {
    fn drop(&mut self) {
        let failure = std::thread::panicking().then(|| anyhow!("the simulation has stopped on an internal error"));
        self.0.update(|queue| {
            queue.is_stopped = true;
            queue.replies.extend(failure.map(SimulationReply::Failure));
        });
    }
}

impl SimulationWorker {
    pub fn new(timeline: Timeline, autosave: Arc<AutosaveManager>, scores: Arc<ScoreStore>) -> Self {
        let current_scene = get_scene_index(timeline.now().start.scene);
        let mut scenes: Vec<_> = SCENES.iter().map(|_| None).collect();
        scenes[current_scene] = Some(SceneSession::new(timeline, scores.clone()));
        Self {
            scenes,
            current_scene,
            playback: Playback::default(),
            pending_frame: None,
            seek_start: None,
            last_executed: 0,
            autosave,
            scores,
        }
    }

    fn get_current_scene(&mut self) -> &mut SceneSession {
        let scene = SCENES[self.current_scene];
        let load_default = || {
            let preset = presets::load(scene, if scene == PUZZLES { self.scores.find_first_unsolved() } else { 0 });
            SceneSession::new(Timeline::new(preset).expect("presets can be built"), self.scores.clone())
        };
        self.scenes[self.current_scene].get_or_insert_with(load_default)
    }

    fn has_pending_steps(&mut self) -> bool {
        self.pending_frame.is_some() || self.get_current_scene().timeline().is_seeking()
    }

    pub fn run(mut self, queue: &CommandQueue) {
        let _shutdown_guard = ShutdownGuard(queue);
        let on_progress = |fraction| {
            let mut queue = queue.lock();
            if let Some(status) = &mut queue.worker_status {
                status.step_progress = Some(fraction);
            }
            !queue.is_overdue()
        };
        let progress = Progress::new(&on_progress);
        let mark_busy = |fraction| {
            queue.lock().worker_status = Some(WorkerStatus { started_at: Instant::now(), step_progress: fraction })
        };
        loop {
            if !self.has_pending_steps() {
                queue.update(|queue| queue.worker_status = None);
                drop(queue.wait_until(Duration::MAX, |queue| queue.is_stopped || !queue.envelopes.is_empty()));
            }
            if queue.lock().is_stopped {
                return;
            }
            mark_busy(None);
            // Commands that arrive meanwhile wait for the next iteration, so that a stream of them cannot starve
            // stepping.
            let (envelope_count, mut has_only_play_commands) = (queue.lock().envelopes.len(), true);
            for envelope in std::iter::from_fn(|| queue.lock().envelopes.pop_front()).take(envelope_count) {
                has_only_play_commands &= matches!(envelope.command, SimulationCommand::Play { .. });
                let reply = self
                    .execute_command(envelope, progress)
                    .unwrap_or_else(|error| Some(SimulationReply::Failure(error)));
                queue.lock().replies.extend(reply);
            }
            if !has_only_play_commands {
                self.publish_view(queue);
            }
            if self.has_pending_steps() {
                mark_busy(Some(0.0));
                let (mut playback, frame) = (std::mem::take(&mut self.playback), self.pending_frame.take());
                let play_result =
                    self.get_current_scene().with_timeline(|timeline| playback.advance(timeline, frame, progress));
                let events = Some(std::mem::take(&mut playback.events)).filter(|events| !events.is_empty());
                self.playback = playback;
                let play_result = play_result.and(self.get_current_scene().record_score());
                queue.lock().replies.extend(
                    play_result
                        .err()
                        .map(SimulationReply::Failure)
                        .into_iter()
                        .chain(events.map(SimulationReply::Events)),
                );
                self.publish_view(queue);
            }
        }
    }

    fn execute_command(
        &mut self,
        Envelope { command, scene_index, gesture_id, sequence, .. }: Envelope,
        progress: Progress,
    ) -> Result<Option<SimulationReply>> {
        (self.current_scene, self.last_executed) = (scene_index, sequence);
        match &command {
            &SimulationCommand::Play { seconds, speed } => self.pending_frame = Some((seconds, speed)),
            SimulationCommand::Pause => (self.pending_frame, self.playback) = Default::default(),
            SimulationCommand::Open(timeline, source) => {
                self.autosave.record_open(source, timeline.input_history().version)
            }
            _ => {}
        }
        if command.changes_position() {
            (self.pending_frame, self.seek_start) = (None, None);
        }
        let version_before = self.get_current_scene().timeline().input_history().version;
        let reply = self.get_current_scene().execute_command(command, gesture_id, progress);
        if self.get_current_scene().timeline().input_history().version != version_before {
            let snapshot = self.get_current_scene().get_snapshot();
            self.autosave.record_version(snapshot);
        }
        self.get_current_scene().record_score()?;
        reply
    }

    fn publish_view(&mut self, queue: &CommandQueue) {
        let published = Arc::new(self.build_view());
        // The old view may be large, so it is dropped outside the lock.
        drop(queue.update(|queue| std::mem::replace(&mut queue.published, published)));
    }

    pub fn build_view(&mut self) -> PublishedView {
        let timeline = self.get_current_scene().timeline();
        let (step, position, version) = (timeline.now().step, timeline.position(), timeline.input_history().version);
        let (seeking, catching_up) = (timeline.is_seeking(), timeline.is_catching_up());
        self.seek_start = seeking.then(|| self.seek_start.unwrap_or((Instant::now(), step)));
        let hides_seek =
            catching_up || self.seek_start.is_some_and(|(started_at, _)| started_at.elapsed() < SEEK_DISPLAY_DELAY);
        let last_snapshot = self.get_current_scene().last_snapshot.clone();
        let snapshot = if hides_seek && last_snapshot.input_history.version == version {
            last_snapshot
        } else {
            self.get_current_scene().get_snapshot()
        };
        let charts = snapshot.now.scene.build_charts(&snapshot.now.params);
        let seek_fraction = |from: u64| step.saturating_sub(from) as f32 / position.abs_diff(from).max(1) as f32;
        PublishedView {
            scene_index: self.current_scene,
            scene_snapshots: self.scenes.iter().flatten().map(|scene| scene.last_snapshot.clone()).collect(),
            history: self
                .get_current_scene()
                .timeline()
                .plot_history()
                .clone_selected(charts.iter().flat_map(Chart::get_log_keys)),
            snapshots: self.get_current_scene().timeline().checkpoints().clone(),
            seek_progress: self.seek_start.filter(|_| !hides_seek).map(|(_, from)| seek_fraction(from)),
            playback: self.playback.status,
            last_executed: self.last_executed,
            position,
            charts,
            snapshot,
        }
    }
}
