//! One open scene, and the effect of each command on it.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::commands::{SimulationCommand, SimulationReply};
use super::scores::ScoreStore;
use crate::files::presets;
use crate::model::input::{Edit, Input, Pointer};
use crate::model::params::ParamEffect;
use crate::model::{AnyPart, Changes, PartKind};
use crate::progress::{Cancelled, Progress};
use crate::timeline::{HandleRemap, Timeline, TimelineSnapshot, predict_added_ids};

pub struct SceneSession {
    timeline: Timeline,
    /// The last snapshot that was taken, and whether the timeline has changed since.
    pub last_snapshot: Arc<TimelineSnapshot>,
    has_changed: bool,
    /// The gesture that the latest undo entry belongs to.
    gesture_id: Option<u64>,
    scores: Arc<ScoreStore>,
}

/// Replaces the player's parts with `parts`, if the scene is a puzzle.
fn replace_player_parts(timeline: &mut Timeline, parts: &[AnyPart]) -> Result<()> {
    let scene = &timeline.now().scene;
    let changes = scene.attempt().zip(scene.balls()).map(|(attempt, balls)| attempt.build_replacement(balls, parts));
    changes.filter(|changes| !changes.is_empty()).map_or(Ok(()), |changes| timeline.apply_input(changes.into()))
}

/// Restores the player's last attempt in a level that has no placed parts, if its rules still allow that attempt.
fn restore_last_attempt(mut timeline: Timeline, scores: &ScoreStore) -> Timeline {
    if let Some(attempt) = timeline.now().scene.attempt().filter(|attempt| attempt.parts.is_empty()) {
        let last_attempt = scores.get_score(attempt.level_fingerprint).last_attempt;
        replace_player_parts(&mut timeline, &last_attempt).ok();
    }
    timeline
}

impl SceneSession {
    pub fn new(timeline: Timeline, scores: Arc<ScoreStore>) -> Self {
        let timeline = restore_last_attempt(timeline, &scores);
        Self {
            last_snapshot: Arc::new(timeline.take_snapshot()),
            timeline,
            has_changed: false,
            gesture_id: None,
            scores,
        }
    }

    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    pub fn record_score(&self) -> Result<()> {
        self.scores.record_attempt(&self.timeline)
    }

    fn is_puzzle(&self) -> bool {
        self.timeline.now().scene.attempt().is_some()
    }

    /// Restarts a puzzle. This adds no undo entry, so undo continues to revert the player's edits.
    fn retry_puzzle(&mut self) -> Result<Option<SimulationReply>> {
        let has_begun = self.timeline.now().scene.attempt().is_some_and(|attempt| attempt.has_begun);
        Ok((has_begun || self.timeline.is_seeking())
            .then(|| self.timeline.restart())
            .transpose()?
            .map(SimulationReply::Renumbered))
    }

    /// Calls `run` with the timeline, for stepping.
    pub fn with_timeline<T>(&mut self, run: impl FnOnce(&mut Timeline) -> T) -> T {
        let (step_before, result) = (self.timeline.now().step, run(&mut self.timeline));
        self.has_changed |= self.timeline.now().step != step_before;
        result
    }

    pub fn get_snapshot(&mut self) -> Arc<TimelineSnapshot> {
        if std::mem::take(&mut self.has_changed) {
            self.last_snapshot = Arc::new(self.timeline.take_snapshot());
        }
        self.last_snapshot.clone()
    }

    /// Executes `command`. `progress` covers any steps that it has to wait for.
    pub fn execute_command(
        &mut self,
        command: SimulationCommand,
        gesture_id: u64,
        progress: Progress,
    ) -> Result<Option<SimulationReply>> {
        let (simulation, position) = (self.timeline.now(), self.timeline.position());
        let (scene, seed) = (simulation.start.scene, simulation.start.seed);
        self.has_changed |= !matches!(
            command,
            SimulationCommand::Play { .. } | SimulationCommand::Pause | SimulationCommand::ShowScene
        );
        match command {
            SimulationCommand::Play { .. } | SimulationCommand::Pause | SimulationCommand::ShowScene => {}
            SimulationCommand::ApplyInput(Input::Set(param, value)) if param.effect == ParamEffect::Restart => {
                return self.restart(gesture_id, |timeline| timeline.restart_with(Some((param, Some(value))), seed));
            }
            SimulationCommand::ApplyInput(input) => self.apply_input(input, gesture_id, progress)?,
            SimulationCommand::Drag(position) => {
                self.finish_seek(progress)?;
                if self.timeline.now().pointer.held {
                    self.apply_input(Input::Pointer(Pointer { position, held: true }), gesture_id, progress)?;
                }
            }
            SimulationCommand::ReplaceAttempt(parts) => {
                self.retry_puzzle()?;
                self.apply_undoable(gesture_id, |timeline| replace_player_parts(timeline, &parts))?;
            }
            SimulationCommand::EditParts(request) => {
                self.is_puzzle().then(|| self.retry_puzzle()).transpose()?;
                self.finish_seek(progress)?;
                let resolve = |timeline: &Timeline| {
                    let balls = timeline.now().scene.balls().context("this scene has no parts")?;
                    let changes = request.clone().into_changes(balls, timeline.now().params.get_size());
                    anyhow::Ok((predict_added_ids(balls, &changes), changes))
                };
                let (resolved, is_past) = (
                    resolve(&self.timeline)?,
                    self.timeline.now().step < *self.timeline.input_history().get_step_range().end(),
                );
                if resolved.1.is_empty() {
                    return Ok(None);
                }
                let added = self.apply_undoable(gesture_id, |timeline| {
                    // Branching carries over the parts that were added later, and those use up handles.
                    timeline.branch()?;
                    let (added, changes) = if is_past { resolve(timeline)? } else { resolved };
                    if changes.is_empty() { Ok(added) } else { timeline.apply_input(changes.into()).map(|()| added) }
                })?;
                return Ok((!added.is_empty()).then_some(SimulationReply::Added(added)));
            }
            SimulationCommand::SetLesson(lesson) => self.apply_undoable(gesture_id, |timeline| {
                timeline.set_lesson(lesson);
                Ok(())
            })?,
            SimulationCommand::WatchBalls(balls) => self.timeline.watch_balls(&balls),
            SimulationCommand::BackfillLog(ball, log) => self.timeline.apply_backfill(ball, *log),
            SimulationCommand::ReleasePointer => {
                self.finish_seek(progress)?;
                self.timeline.release_pointer()?;
            }
            SimulationCommand::ResetParam(param) if param.effect == ParamEffect::Restart => {
                let change = Some((param, self.timeline.input_history().opened_params.get_explicit(param)));
                return self.restart(gesture_id, |timeline| timeline.restart_with(change, seed));
            }
            SimulationCommand::ResetParam(param) => self.apply_input(
                Input::Set(param, self.timeline.input_history().opened_params.get(param)),
                gesture_id,
                progress,
            )?,
            SimulationCommand::Flip => {
                let Some(param) = &scene.flip else { return Ok(None) };
                self.finish_seek(progress)?;
                self.apply_input(Input::Set(param, -self.timeline.now().params.get(param)), gesture_id, progress)?;
            }
            SimulationCommand::Restart if self.is_puzzle() => return self.retry_puzzle(),
            SimulationCommand::Restart => return self.restart(gesture_id, Timeline::restart),
            SimulationCommand::StartHere => {
                self.finish_seek(progress)?;
                return self.restart(gesture_id, Timeline::restart_from_present);
            }
            SimulationCommand::NewSeed => {
                let seed = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), seed) % 1_000_000;
                return self.restart(gesture_id, |timeline| timeline.restart_with(None, seed));
            }
            SimulationCommand::Undo | SimulationCommand::Redo => {
                self.gesture_id = None;
                let (changed, verb) = if let SimulationCommand::Undo = command {
                    (self.timeline.undo(), "undo")
                } else {
                    (self.timeline.redo(), "redo")
                };
                return Ok((!changed).then(|| SimulationReply::Message(format!("Nothing to {verb}."))));
            }
            SimulationCommand::StepForward => self.timeline.seek_next(),
            SimulationCommand::StepBack => self.timeline.seek(position.saturating_sub(1)),
            SimulationCommand::Seek(step) => self.timeline.seek(step),
            SimulationCommand::StopSeeking => self.timeline.stop_seeking(),
            SimulationCommand::LoadPreset(index) => self.load_timeline(Timeline::new(presets::load(scene, index))?)?,
            SimulationCommand::Open(timeline, _) => self.load_timeline(*timeline)?,
        }
        Ok(None)
    }

    /// Replaces the timeline. Undo restores the previous one, unless that is a level, whose attempt is stored with its
    /// score.
    fn load_timeline(&mut self, next: Timeline) -> Result<()> {
        self.gesture_id = None;
        if self.is_puzzle() {
            self.timeline = restore_last_attempt(next, &self.scores);
            return Ok(());
        }
        self.timeline.apply_undoable(|timeline| {
            timeline.replace(next);
            Ok(())
        })
    }

    fn apply_undoable<T>(&mut self, gesture_id: u64, change: impl FnOnce(&mut Timeline) -> Result<T>) -> Result<T> {
        let result = if self.gesture_id == Some(gesture_id) {
            change(&mut self.timeline)
        } else {
            self.timeline.apply_undoable(change)
        }?;
        self.gesture_id = Some(gesture_id);
        Ok(result)
    }

    fn restart(
        &mut self,
        gesture_id: u64,
        restart: impl FnOnce(&mut Timeline) -> Result<HandleRemap>,
    ) -> Result<Option<SimulationReply>> {
        self.apply_undoable(gesture_id, restart).map(|renumbering| Some(SimulationReply::Renumbered(renumbering)))
    }

    fn apply_input(&mut self, input: Input, gesture_id: u64, progress: Progress) -> Result<()> {
        self.finish_seek(progress)?;
        let simulation = self.timeline.now();
        let released_part = match input {
            Input::Edit(Edit::Throw(_)) => simulation.carried_ball.map(|ball| PartKind::Ball.id(ball)),
            Input::Pointer(Pointer { held: false, .. }) => {
                simulation.scene.balls().and_then(|balls| balls.as_system()?.get_dragged_magnet())
            }
            _ => None,
        };
        self.apply_undoable(gesture_id, |timeline| timeline.apply_input(input))?;
        // A peg or a magnet stays where it is released, so moving one is an edit of the set-up.
        match released_part.and_then(|id| Some((id, self.timeline.now().get_part(id)?))) {
            Some((_, AnyPart::Ball(listed))) if !listed.ball.fixed => Ok(()),
            Some((id, part)) => self.timeline.apply_input(Changes::from_replacement(id.handle, part).into()),
            None => Ok(()),
        }
    }

    /// Completes any seek in progress, so that an input applies at the requested step.
    fn finish_seek(&mut self, progress: Progress) -> Result<()> {
        while self.timeline.is_seeking() {
            // Recovery from a cancelled step is brief and was not requested by the user, so cancelling it must not
            // discard their edit.
            let progress = if self.timeline.is_catching_up() { Progress::IGNORED } else { progress };
            let step_result = progress.check().map_err(Into::into).and_then(|()| self.timeline.advance(progress));
            // An input that fails here was already reported when it was first applied.
            if step_result.is_err_and(|error| error.is::<Cancelled>()) {
                anyhow::bail!("the timeline was still on its way to that moment, so nothing was changed");
            }
        }
        Ok(())
    }
}
