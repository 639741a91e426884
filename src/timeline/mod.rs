//! A scene's history: its start, every input, and checkpoints that make seeking fast.
//!
//! Any step is reached by simulating from a checkpoint with the same inputs, which reproduces it bit for bit. Undo, and
//! recovery from a cancelled step, work in the same way.

mod checkpoints;
mod input_history;
mod plot_history;
mod restart;
mod setup_edits;
mod time_series;
mod undo;

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
pub use checkpoints::CheckpointStore;
use glam::DVec2;
pub use input_history::{InputHistory, UniqueId, WorkVersion};
pub use plot_history::{BallLog, BallQuantity, PlotHistory};
pub use restart::HandleRemap;
use setup_edits::SetupEdit;
pub use setup_edits::predict_added_ids;
pub use time_series::{SeriesSample, TimeSeries};
use undo::UndoEntry;

use crate::model::input::{Edit, Input, Pointer};
use crate::model::params::ParamEffect;
use crate::model::{Changes, Document, Handle, Lesson, OriginRange};
use crate::progress::Progress;
use crate::readouts::Readout;
use crate::simulation::Simulation;

/// A copy of the current simulation and its input history: everything needed to draw or save it.
pub struct TimelineSnapshot {
    pub now: Simulation,
    pub input_history: InputHistory,
    pub readouts: Vec<Readout>,
}

impl TimelineSnapshot {
    pub fn to_state_document(&self) -> Document {
        self.input_history.to_state_document(&self.now)
    }

    pub fn to_replay_document(&self) -> Document {
        self.input_history.to_replay_document(&self.now)
    }
}

#[derive(Clone, Copy)]
struct SeekTarget {
    step: u64,
    /// Whether the seek only returns to where the timeline was before a step was cancelled.
    is_recovery: bool,
}

pub struct Timeline {
    input_history: InputHistory,
    now: Simulation,
    /// The set-up as a simulation that is never stepped. It is opened when an edit first needs it.
    initial_scene: Option<Simulation>,
    /// The destination of the seek in progress.
    seek_target: Option<SeekTarget>,
    checkpoints: CheckpointStore,
    readouts: Vec<Readout>,
    plot_history: PlotHistory,
    undo_stack: Vec<UndoEntry>,
    redo_stack: Vec<UndoEntry>,
}

impl Timeline {
    pub fn new(document: Document) -> Result<Self> {
        Ok(Self::from_simulation(Simulation::open(document)?))
    }

    /// Creates the timeline of a simulation that has just been opened.
    fn from_simulation(now: Simulation) -> Self {
        let mut timeline = Self {
            input_history: InputHistory::new(&now),
            now,
            initial_scene: None,
            seek_target: None,
            checkpoints: CheckpointStore::default(),
            readouts: Vec::new(),
            plot_history: PlotHistory::default(),
            undo_stack: Vec::new(),
            redo_stack: Vec::new(),
        };
        timeline.record_readouts();
        timeline
    }

    pub fn now(&self) -> &Simulation {
        &self.now
    }

    pub fn input_history(&self) -> &InputHistory {
        &self.input_history
    }

    pub fn take_snapshot(&self) -> TimelineSnapshot {
        TimelineSnapshot {
            now: self.now.snapshot(),
            input_history: self.input_history.clone(),
            readouts: self.readouts.clone(),
        }
    }

    pub fn plot_history(&self) -> &PlotHistory {
        &self.plot_history
    }

    pub fn checkpoints(&self) -> &CheckpointStore {
        &self.checkpoints
    }

    /// Returns the current step or, during a seek, the target step.
    pub fn position(&self) -> u64 {
        self.seek_target.map_or(self.now.step, |target| target.step)
    }

    pub fn is_seeking(&self) -> bool {
        self.seek_target.is_some()
    }

    /// Whether the seek only recovers from a cancelled step, which takes at most about a second.
    pub fn is_catching_up(&self) -> bool {
        self.seek_target.is_some_and(|target| target.is_recovery)
    }

    fn record_readouts(&mut self) {
        self.readouts = self.now.compute_readouts();
        self.plot_history.record(self.now.step, &self.readouts);
        self.plot_history.record_balls(&self.now);
    }

    /// Records plot data for exactly these `balls`.
    pub fn watch_balls(&mut self, balls: &[Handle]) {
        self.plot_history.watch_balls(balls, &self.now);
    }

    pub fn apply_backfill(&mut self, ball: Handle, backfill: BallLog) {
        self.plot_history.apply_backfill(ball, backfill);
    }

    pub fn set_lesson(&mut self, lesson: Lesson) {
        self.input_history.set_lesson(lesson);
    }

    /// Simulates one step, towards the seek target if there is one. An error means that an input was skipped or that
    /// the step was cancelled. After a cancellation, the timeline seeks back to the step that it was at.
    pub fn advance(&mut self, progress: Progress) -> Result<()> {
        let started = Instant::now();
        if let Err(cancelled) = self.now.take_step(progress) {
            self.restore_and_seek(self.seek_target.unwrap_or(SeekTarget { step: self.now.step, is_recovery: true }));
            return Err(cancelled.into());
        }
        self.checkpoints.record(&self.now, started.elapsed());
        self.input_history.end_step = self.input_history.end_step.max(self.now.step);
        self.finish_step()
    }

    fn finish_step(&mut self) -> Result<()> {
        let applied = self.now.apply_due_inputs(&self.input_history.script);
        self.seek_target = self.seek_target.filter(|target| target.step > self.now.step);
        if self.seek_target.is_none() || !self.plot_history.has_step(self.now.step) {
            self.record_readouts();
        } else {
            self.plot_history.record_balls(&self.now);
        }
        applied
    }

    /// Starts a seek to `step`. Each call to [`advance`](Self::advance) moves one step towards it.
    pub fn seek(&mut self, step: u64) {
        let target = SeekTarget {
            step: step.clamp(self.input_history.start.step, self.input_history.end_step),
            is_recovery: false,
        };
        let nearest = self.checkpoints.find_latest(target.step).map_or(0, |checkpoint| checkpoint.step);
        if (nearest..=target.step).contains(&self.now.step) {
            self.seek_target = (target.step > self.now.step).then_some(target);
        } else {
            self.restore_and_seek(target);
        }
    }

    /// Starts a seek to the next step, which may lie past the end of the history.
    pub fn seek_next(&mut self) {
        self.seek_target = Some(SeekTarget { step: self.position() + 1, is_recovery: false });
    }

    /// Ends a seek at the step that it has reached.
    pub fn stop_seeking(&mut self) {
        if self.seek_target.take_if(|target| !target.is_recovery).is_some() {
            self.record_readouts();
        }
    }

    fn restore_and_seek(&mut self, target: SeekTarget) {
        self.now = self.checkpoints.restore(target.step, &self.input_history.start);
        self.seek_target = Some(target);
        // An input that fails here was already reported when it was first applied.
        self.finish_step().ok();
    }

    /// Applies `input` at the current step and records it. Before the end of the history, this starts a new
    /// [branch](Self::branch).
    pub fn apply_input(&mut self, input: Input) -> Result<()> {
        if let Input::Set(param, value) = input
            && param.effect == ParamEffect::Restart
        {
            return self.restart_with(Some((param, Some(value))), self.input_history.start.seed).map(drop);
        }
        let step = self.now.step;
        if matches!(input, Input::Set(param, _) if param.effect == ParamEffect::Cosmetic) {
            // Later inputs stay valid, but later checkpoints hold the old value of the parameter.
            self.checkpoints.truncate_after(step);
        } else {
            self.branch()?;
        }
        let mut setup_edit = self.translate_to_setup(&input);
        self.now.apply(&input)?;
        if let Some((initial_scene, setup_edit)) = self.initial_scene.as_mut().zip(setup_edit.as_mut())
            && setup_edit.edit.clone().is_some_and(|edit| initial_scene.apply(&Input::Edit(edit)).is_err())
        {
            *setup_edit = SetupEdit { edit: None, origins: Vec::new(), is_partial: true };
        }
        self.input_history.record(step, input, setup_edit);
        self.record_readouts();
        Ok(())
    }

    /// Translates `input`, which is about to be applied, to the set-up. Returns `None` if it does not edit the parts.
    fn translate_to_setup(&mut self, input: &Input) -> Option<SetupEdit> {
        let (Input::Edit(edit), Some(balls), true) = (input, self.now.scene.balls(), input.is_structural()) else {
            return None;
        };
        let unchanged = |origins| Some(SetupEdit { edit: Some(edit.clone()), origins, is_partial: false });
        let Edit::Change(changes) = edit else { return unchanged(Vec::new()) };
        if self.input_history.starts_at_base() && self.now.step == self.input_history.start.step {
            self.initial_scene = None;
            return unchanged(
                predict_added_ids(balls, changes)
                    .into_iter()
                    .map(|part| OriginRange::from_part(part, part.handle))
                    .collect(),
            );
        }
        self.initial_scene =
            self.initial_scene.take().or_else(|| Simulation::open(self.input_history.build_setup_document()).ok());
        Some(match self.initial_scene.as_ref().and_then(|initial_scene| initial_scene.scene.balls()) {
            Some(initial_scene) => {
                setup_edits::translate_changes(changes, balls, &self.input_history.compute_origins(), initial_scene)
            }
            None => SetupEdit { edit: None, origins: Vec::new(), is_partial: true },
        })
    }

    /// Discards the history after the current step. Edits to the parts in the discarded history are applied again at
    /// the current step.
    pub fn branch(&mut self) -> Result<()> {
        let step = self.now.step;
        if step >= self.input_history.end_step {
            return Ok(());
        }
        (self.seek_target, self.initial_scene) = (None, None);
        let later = self.input_history.truncate_after(step);
        self.checkpoints.truncate_after(step);
        self.plot_history.truncate_after(step);
        // The inputs that would have released the pointer have just been discarded.
        self.release_pointer()?;
        if !later.is_empty() {
            let mut initial_scene = Simulation::open(self.input_history.build_setup_document())?;
            later.into_iter().try_for_each(|changes| self.reapply_changes(changes, &mut initial_scene))?;
            self.record_readouts();
        }
        Ok(())
    }

    /// Applies `changes`, which use the set-up's handles, to `initial_scene`, and their translation to the running
    /// scene.
    fn reapply_changes(&mut self, changes: Arc<Changes>, initial_scene: &mut Simulation) -> Result<()> {
        let (Some(initial), Some(running)) = (initial_scene.scene.balls(), self.now.scene.balls()) else {
            return Ok(());
        };
        let translated = setup_edits::translate_changes(
            &changes,
            initial,
            &self.input_history.compute_origins().to_inverse(),
            running,
        );
        let edit = Edit::Change(changes);
        initial_scene.apply(&Input::Edit(edit.clone()))?;
        let input = translated.edit.map(Input::Edit).filter(|input| self.now.apply(input).is_ok());
        let origins = translated.origins.into_iter().filter(|_| input.is_some()).map(OriginRange::to_inverse).collect();
        self.input_history.record_setup_edit(self.now.step, SetupEdit { edit: Some(edit), origins, is_partial: false });
        input.into_iter().for_each(|input| self.input_history.record(self.now.step, input, None));
        Ok(())
    }

    /// Releases the pointer and any ball, tap or wall that it holds.
    pub fn release_pointer(&mut self) -> Result<()> {
        if self.now.pointer.held {
            self.apply_input(Input::Pointer(Pointer { held: false, ..self.now.pointer }))?;
        }
        if self.now.carried_ball.is_some() {
            self.apply_input(Input::Edit(Edit::Throw(DVec2::ZERO)))?;
        }
        if self.now.is_pouring {
            self.apply_input(Input::Edit(Edit::Pour(Arc::default())))?;
        }
        if self.now.is_pushing {
            self.apply_input(Input::Edit(Edit::Push(Arc::default(), DVec2::ZERO)))?;
        }
        Ok(())
    }

    /// Replaces this timeline with `next`, keeping the undo stack.
    pub fn replace(&mut self, next: Self) {
        *self = Self { undo_stack: std::mem::take(&mut self.undo_stack), ..next };
    }
}
