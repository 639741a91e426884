//! One scene at one step, and how inputs and steps advance it.

mod batching;

use std::sync::Arc;

use anyhow::{Context, Result};
pub use batching::merge_changes;

use crate::canvas::Canvas;
use crate::integrator::steps_to_seconds;
use crate::model::input::{Edit, Input, InputScript, Pointer};
use crate::model::params::{ParamEffect, Params};
use crate::model::{AnyPart, Changes, Document, Handle, PartId, PartKind};
use crate::progress::{Cancelled, Progress};
use crate::readouts::Readout;
use crate::scenes::balls::generator::COUNT;
use crate::scenes::balls::{BallList, check_edit};
use crate::scenes::{self, RowKey, Scene, StateTable};

/// A running scene. Its state at step N is the result of N steps, followed by the inputs of step N.
pub struct Simulation {
    pub start: Arc<Document>,
    pub params: Params,
    pub scene: Box<dyn Scene>,
    pub step: u64,
    pub pointer: Pointer,
    /// The ball that the user is dragging.
    pub carried_ball: Option<Handle>,
    /// Whether the user is pouring balls.
    pub is_pouring: bool,
    pub is_pushing: bool,
    /// The number of balls, listed or generated, that the scene was built with.
    pub initial_ball_count: usize,
}

impl Simulation {
    /// Builds the scene of `start`, without applying the inputs of its first step.
    pub fn new(start: Arc<Document>) -> Result<Self> {
        let mut params = start.params.clone();
        let scene = scenes::build_scene(&start, &mut params)?;
        let (step, pointer, initial_ball_count) =
            (start.step, Pointer::default(), scene.balls().map_or(0, BallList::count));
        let mut simulation = Self {
            params,
            scene,
            step,
            pointer,
            carried_ball: None,
            is_pouring: false,
            is_pushing: false,
            initial_ball_count,
            start,
        };
        if let Some(system) = simulation.scene.balls().and_then(BallList::as_system) {
            let held = system.world.mouse_joint().and_then(|joint| joint.ball.checked_sub(system.get_world_index(0)));
            simulation.carried_ball = held.map(|id| system.ball_handles().get_handle(id));
            simulation.is_pushing = !system.world.walls().held().is_empty();
        }
        if let Some(position) = simulation.start.held_pointer {
            simulation.pointer = Pointer { position, held: true };
            simulation.scene.handle_pointer(&mut simulation.params, simulation.pointer, false);
        }
        Ok(simulation)
    }

    /// Builds the scene of `document` and applies the inputs of its first step, ready for [`advance`](Self::advance).
    pub fn open(document: Document) -> Result<Self> {
        let start = Arc::new(document);
        let mut simulation = Self::new(start.clone())?;
        simulation.apply_due_inputs(&start.inputs)?;
        Ok(simulation)
    }

    pub fn time(&self) -> f64 {
        steps_to_seconds(self.step)
    }

    /// Returns a copy that continues exactly as the original does.
    pub fn snapshot(&self) -> Self {
        Self { start: self.start.clone(), params: self.params.clone(), scene: self.scene.take_snapshot(), ..*self }
    }

    /// Simulates one step without applying inputs. After a cancellation, only the `step` field is still valid.
    pub fn take_step(&mut self, progress: Progress) -> Result<(), Cancelled> {
        self.scene.step(&mut self.params, self.step, progress)?;
        self.step += 1;
        Ok(())
    }

    /// Applies all inputs of the current step. An input that fails is skipped, and the first such error is returned.
    pub fn apply_due_inputs(&mut self, script: &InputScript) -> Result<()> {
        let interpolated =
            self.pointer.held.then(|| script.interpolate_pointer(self.step)).flatten().map(Input::Pointer);
        let due: Vec<_> = interpolated.iter().chain(script.get_inputs_at(self.step)).collect();
        // Consecutive settings need only be valid together, and consecutive edits are finished once.
        let runs =
            due.chunk_by(|a, b| matches!((a, b), (Input::Set(..), Input::Set(..)) | (Input::Edit(_), Input::Edit(_))));
        let applied = runs.map(|run| match run.iter().any(|input| input.is_restart()) {
            true => self.rebuild(run),
            false => self.apply_all(run),
        });
        applied
            .reduce(Result::and)
            .unwrap_or(Ok(()))
            .with_context(|| format!("the input at {} s cannot be applied", self.time()))
    }

    pub fn advance(&mut self, script: &InputScript, progress: Progress) -> Result<()> {
        self.take_step(progress)?;
        self.apply_due_inputs(script)
    }

    /// Applies one input. If it fails, the simulation is unchanged.
    pub fn apply(&mut self, input: &Input) -> Result<()> {
        self.apply_all(&[input])
    }

    fn apply_all(&mut self, inputs: &[&Input]) -> Result<()> {
        let mut results = Vec::new();
        for run in inputs.chunk_by(|a, b| as_changes(a).and(as_changes(b)).is_some()) {
            self.apply_run(run, &mut results);
        }
        if matches!(inputs, [Input::Edit(_), ..]) && results.iter().any(Result::is_ok) {
            self.scene.finish_edits();
        }
        results.into_iter().collect()
    }

    /// Applies one input, or a run of changes in as few batches as possible, and appends the outcomes to `results`.
    fn apply_run(&mut self, run: &[&Input], results: &mut Vec<Result<()>>) {
        if let [input] = run {
            results.push(self.apply_unfinished(input));
        } else if self.apply_batched(run).is_ok() {
            results.push(Ok(()));
        } else {
            // Bisection isolates the inputs that fail, so that only those are skipped.
            let (earlier, later) = run.split_at(run.len() / 2);
            self.apply_run(earlier, results);
            self.apply_run(later, results);
        }
    }

    /// Applies either all of the changes in `run` or none.
    fn apply_batched(&mut self, run: &[&Input]) -> Result<()> {
        let sequence: Vec<_> = run.iter().copied().filter_map(as_changes).collect();
        let batches = merge_changes(self.get_balls()?, &sequence);
        // A single batch is atomic already.
        let backup = (batches.len() > 1).then(|| self.snapshot());
        let result = batches.into_iter().try_for_each(|batch| self.apply_unfinished(&batch.into()));
        if let (Err(_), Some(backup)) = (&result, backup) {
            *self = backup;
        }
        result
    }

    fn get_balls(&self) -> Result<&dyn BallList> {
        self.scene.balls().context("this scene has no balls")
    }

    /// Applies `input`. After edits, the caller must call [`Scene::finish_edits`].
    fn apply_unfinished(&mut self, input: &Input) -> Result<()> {
        match *input {
            // A script repeats the position of a stationary held pointer, but the live scene never received that
            // repeat.
            Input::Pointer(pointer) if pointer == self.pointer => {}
            Input::Pointer(pointer) => {
                self.scene.handle_pointer(&mut self.params, pointer, pointer.held && !self.pointer.held);
                self.pointer = pointer;
            }
            Input::Edit(ref edit) => {
                check_edit(self.get_balls()?, edit, &self.params)?;
                self.scene.check_input(input)?;
                self.scene.apply_edit(&self.params, edit);
                match edit {
                    Edit::Carry(ball, _) => self.carried_ball = Some(*ball),
                    Edit::Throw(_) => self.carried_ball = None,
                    Edit::Clear => {
                        self.carried_ball = None;
                        self.params.set(&COUNT, 0.0);
                    }
                    Edit::Pour(taps) => self.is_pouring = !taps.is_empty(),
                    Edit::Push(walls, _) => self.is_pushing = !walls.is_empty(),
                    Edit::Change(changes) => {
                        self.is_pushing &= !changes.iter_replaced_ids().any(|part| part.kind == PartKind::Wall)
                    }
                }
            }
            Input::Set(..) if input.is_restart() => self.rebuild(&[input])?,
            Input::Set(param, value) => {
                self.scene.balls().map_or(Ok(()), |balls| balls.check_setting(param, value))?;
                self.scene.check_input(input)?;
                self.params.set(param, value);
                if param.effect == ParamEffect::Live {
                    self.scene.apply_param(&mut self.params, param);
                }
            }
        }
        Ok(())
    }

    /// Rebuilds the scene with `settings` applied to its parameters.
    fn rebuild(&mut self, settings: &[&Input]) -> Result<()> {
        let mut params = self.params.clone();
        for &input in settings {
            if let Input::Set(param, value) = *input {
                params.set(param, value);
            }
        }
        let start = self.start.to_initial(params.clone());
        self.scene = scenes::build_scene(&start, &mut params)?;
        self.params = params;
        Ok(())
    }

    /// Returns the scene's balls and the index of `ball`, if it exists.
    pub fn find_ball(&self, ball: Option<Handle>) -> Option<(&dyn BallList, usize)> {
        let balls = self.scene.balls()?;
        Some((balls, balls.ball_handles().find_id(ball?)?))
    }

    pub fn get_part(&self, part: PartId) -> Option<AnyPart> {
        self.scene.balls()?.get_part(part)
    }

    /// Returns the handle that `part` has in a [saved state](Self::to_state_document), which lists only the remaining
    /// parts.
    pub fn get_saved_handle(&self, part: PartId) -> Handle {
        self.scene
            .balls()
            .and_then(|balls| balls.get_handles(part.kind))
            .map_or(part.handle, |handles| handles.get_compacted_handle(part.handle))
    }

    pub fn compute_readouts(&self) -> Vec<Readout> {
        self.scene.get_readouts(&self.params)
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        self.scene.draw(&self.params, canvas);
    }

    /// Returns the current state as a document, with the inputs of `script` that are still to come.
    pub fn to_state_document(&self, script: &InputScript) -> Document {
        let mut inputs = script.split(self.step).1.to_vec();
        let mut is_cleared = false;
        for (_, input) in inputs.iter_mut().take_while(|(_, input)| !input.is_restart()) {
            is_cleared |= input.is_renumbering();
            if let Input::Edit(edit) = input {
                *edit = edit.remap_handles(|part| {
                    if is_cleared && part.kind == PartKind::Ball { part.handle } else { self.get_saved_handle(part) }
                });
            }
        }
        let held = (self.pointer.held && !inputs.is_empty()).then_some(self.pointer.position);
        if held.is_some() {
            inputs.insert(0, (self.step, Input::Pointer(self.pointer)));
        }
        let system = self.scene.balls().and_then(BallList::as_system);
        if let Some(system) = system.filter(|_| self.is_pouring && !inputs.is_empty()) {
            inputs.insert(0, (self.step, Input::Edit(Edit::Pour(system.iter_held_taps().cloned().collect()))));
        }
        let mut document = Document {
            seed: self.start.seed,
            lesson: self.start.lesson.clone(),
            step: self.step,
            params: self.params.clone(),
            inputs: InputScript::new(inputs),
            held_pointer: held,
            ..Document::new(self.start.scene)
        };
        document.params.pin_defaults();
        self.scene.save(&mut document);
        document
    }

    /// Returns the start and all of `script` as a document.
    pub fn to_replay_document(&self, script: &InputScript) -> Document {
        let mut document =
            Document { inputs: script.clone(), duration: Some(self.step - self.start.step), ..(*self.start).clone() };
        if document.state.is_none() {
            document.params.pin_defaults();
        }
        document
    }

    /// Hashes every number that `--state` would write, except the zero angle and spin of a ball that has not rotated.
    pub fn compute_state_hash(&self) -> String {
        struct StateHasher(xxhash_rust::xxh3::Xxh3Default);
        impl StateTable for StateHasher {
            fn write_row(&mut self, _: RowKey, values: &[f64]) -> Result<()> {
                values.iter().for_each(|value| self.0.update(&(value + 0.0).to_le_bytes()));
                Ok(())
            }
        }
        let mut hasher = StateHasher(Default::default());
        self.scene.write_state(&self.params, &mut hasher).expect("hashing cannot fail");
        format!("{:016x}", hasher.0.digest())
    }
}

fn as_changes(input: &Input) -> Option<&Changes> {
    if let Input::Edit(Edit::Change(changes)) = input { Some(changes) } else { None }
}
