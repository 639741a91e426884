//! The [`Scene`] implementation that `bounce`, `magnet` and `workshop` share.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Scene;
use super::balls::drawing::draw_box;
use super::balls::{BallList, BallSystem};
use crate::canvas::Canvas;
use crate::color::Color;
use crate::model::Document;
use crate::model::input::{Edit, Pointer};
use crate::model::params::{Param, Params};
use crate::physics::WorldConfig;
use crate::progress::{Cancelled, Progress};
use crate::readouts::{Chart, Readout};

/// How the user has changed a scene.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ResetCause {
    Param,
    /// An edit, a kick or a drag.
    Parts,
}

/// What distinguishes one [`BallScene`] from another. A value holds the scene's baseline: the initial conditions of its
/// theories, and its measurements since.
pub trait BallSceneState: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The name of the table under `state` in which a file stores the value.
    const STATE_TABLE: &str;
    const BOX_COLOR: Color;

    fn build_world_config(params: &Params) -> WorldConfig;

    /// Takes a new baseline from `system`.
    fn reset(&mut self, system: &BallSystem, cause: ResetCause);

    /// Steps `system`, and updates the measurements.
    fn step(&mut self, system: &mut BallSystem, params: &mut Params, progress: Progress) -> Result<(), Cancelled>;

    /// Draws `system` and the scene's annotations, inside the box.
    fn draw(&self, system: &BallSystem, params: &Params, canvas: &mut Canvas);

    fn get_readouts(&self, system: &BallSystem, params: &Params) -> Vec<Readout>;

    fn build_charts(&self, system: &BallSystem, params: &Params) -> Vec<Chart>;

    /// Handles a pointer event that does not drag a listed magnet.
    fn handle_pointer(system: &mut BallSystem, _params: &mut Params, pointer: Pointer, pressed: bool) {
        if pressed {
            system.kick_balls(pointer.position);
        }
    }

    /// Applies any effect of a changed parameter other than that on the [`WorldConfig`].
    fn apply_param(_system: &mut BallSystem, _params: &Params, _changed: &Param) {}

    /// Whether a value that was read from a file can be used with `system`.
    fn is_valid_for(&self, _system: &BallSystem) -> bool {
        true
    }

    /// Returns the value to store in a file.
    fn to_saved(&self, _system: &BallSystem) -> Self {
        self.clone()
    }
}

/// Colliding balls in a box, whose theories restart whenever the user changes anything.
#[derive(Clone)]
pub struct BallScene<State> {
    system: BallSystem,
    state: State,
}

impl<State: BallSceneState> BallScene<State> {
    /// Resumes from the state in `document`. If that is missing or stale, `take_baseline` supplies a new one.
    pub fn build(
        document: &Document,
        system: BallSystem,
        take_baseline: impl FnOnce(&BallSystem) -> State,
    ) -> Result<Box<dyn Scene>> {
        let saved: Option<State> = document.get_fingerprinted_state(State::STATE_TABLE)?;
        let state = saved.filter(|state| state.is_valid_for(&system)).unwrap_or_else(|| take_baseline(&system));
        Ok(Box::new(Self { system, state }))
    }
}

impl<State: BallSceneState> Scene for BallScene<State> {
    fn step(&mut self, params: &mut Params, _: u64, progress: Progress) -> Result<(), Cancelled> {
        self.state.step(&mut self.system, params, progress)
    }

    fn handle_pointer(&mut self, params: &mut Params, pointer: Pointer, pressed: bool) {
        let was_holding_magnet = is_holding_magnet(&self.system);
        let drags_listed_magnet = self.system.drag_magnet(pointer, pressed);
        if !drags_listed_magnet {
            State::handle_pointer(&mut self.system, params, pointer, pressed);
        }
        let releases_magnet = (was_holding_magnet || drags_listed_magnet) && !pointer.held;
        if pressed || releases_magnet {
            self.state.reset(&self.system, ResetCause::Parts);
        }
    }

    fn apply_param(&mut self, params: &mut Params, changed: &Param) {
        State::apply_param(&mut self.system, params, changed);
        self.system.modify_world(|world| world.set_config(State::build_world_config(params)));
        self.state.reset(&self.system, ResetCause::Param);
    }

    fn apply_edit(&mut self, params: &Params, edit: &Edit) {
        self.system.apply_edit(params, edit);
    }

    fn finish_edits(&mut self) {
        self.system.finish_edits();
        self.state.reset(&self.system, ResetCause::Parts);
    }

    fn draw(&self, params: &Params, canvas: &mut Canvas) {
        draw_box(canvas, params.get_size(), State::BOX_COLOR);
        self.state.draw(&self.system, params, canvas);
    }

    fn get_readouts(&self, params: &Params) -> Vec<Readout> {
        self.state.get_readouts(&self.system, params)
    }

    fn build_charts(&self, params: &Params) -> Vec<Chart> {
        self.state.build_charts(&self.system, params)
    }

    fn balls(&self) -> Option<&dyn BallList> {
        Some(&self.system)
    }

    fn save(&self, document: &mut Document) {
        self.system.save(document);
        document.set_fingerprinted_state(State::STATE_TABLE, &self.state.to_saved(&self.system));
    }

    fn take_snapshot(&self) -> Box<dyn Scene> {
        Box::new(self.clone())
    }

    fn byte_count(&self) -> usize {
        self.system.byte_count()
    }
}

/// Whether the mouse joint is attached to a magnet, listed or built in.
pub fn is_holding_magnet(system: &BallSystem) -> bool {
    system.world.mouse_joint().is_some_and(|joint| joint.ball < system.world.magnet_count())
}
