//! The ways to restart a run. If the new scene cannot be built, the timeline is unchanged.

use std::sync::Arc;

use anyhow::Result;

use super::Timeline;
use super::setup_edits::SetupEdits;
use crate::model::input::{Edit, Input};
use crate::model::params::Param;
use crate::model::{Document, Handle, PartId};
use crate::scenes::balls::generator::COUNT;
use crate::simulation::Simulation;

pub struct HandleRemap(Box<dyn Fn(PartId) -> Option<Handle> + Send>);

impl HandleRemap {
    fn new(find: impl Fn(PartId) -> Option<Handle> + Send + 'static) -> Self {
        Self(Box::new(find))
    }

    /// Returns the handle that `part` has after the restart, or `None` if it no longer exists.
    pub fn get_handle(&self, part: PartId) -> Option<Handle> {
        self.0(part)
    }
}

impl Timeline {
    /// Restarts from the set-up.
    pub fn restart(&mut self) -> Result<HandleRemap> {
        let (origins, tracks) = (self.input_history.compute_origins(), self.now.scene.get_tracks(&self.now.params));
        self.begin_run(Simulation::open(Document { tracks, ..self.input_history.build_setup_document() })?, false);
        Ok(HandleRemap::new(move |part| origins.find_origin(part)))
    }

    /// Rebuilds the set-up with a changed parameter or `seed`. Generated balls change; all other parts are kept.
    pub fn restart_with(&mut self, change: Option<(&Param, Option<f64>)>, seed: u64) -> Result<HandleRemap> {
        let (set_up, origins) = (self.input_history.build_setup_document(), self.input_history.compute_origins());
        let edits: Vec<_> =
            set_up.inputs.get_inputs_at(set_up.step).filter(|input| matches!(input, Input::Edit(_))).collect();
        let is_cleared = edits.contains(&&Input::Edit(Edit::Clear));
        let initial_scene = (!edits.is_empty()).then(|| Simulation::open(set_up.clone())).transpose()?;
        let setup_edits = initial_scene.as_ref().map(SetupEdits::from_initial_scene);
        let document = setup_edits.as_ref().map_or(set_up.clone(), |setup_edits| setup_edits.document.clone());
        let mut document =
            Document { seed, state: None, tracks: self.now.scene.get_tracks(&self.now.params), ..document };
        if is_cleared {
            document.params.set(&COUNT, 0.0);
        }
        change.into_iter().for_each(|(param, value)| document.params.set(param, value));

        let mut next = Simulation::new(Arc::new(document.clone()))?;
        let (input, added) = setup_edits
            .as_ref()
            .zip(next.scene.balls())
            .map(|(setup_edits, balls)| setup_edits.build_input(balls))
            .unwrap_or_default();
        input.into_iter().for_each(|input| document.inputs.push(document.step, input));
        next.start = Arc::new(document);
        next.apply_due_inputs(&next.start.clone().inputs)?;
        self.begin_run(next, setup_edits.is_some_and(|setup_edits| setup_edits.is_partial));
        change.inspect(|_| self.input_history.bump_revision(true));
        Ok(HandleRemap::new(move |part| {
            let origin = part.kind.id(origins.find_origin(part)?);
            let merges_edits_on_rebuild = part.kind.info().merges_edits_on_rebuild;
            let relisted = initial_scene
                .as_ref()
                .filter(|_| merges_edits_on_rebuild)
                .map(|initial_scene| initial_scene.get_saved_handle(origin));
            relisted.or(added.get(&origin).copied()).or(Some(origin.handle))
        }))
    }

    /// Makes the current state the set-up. The previous set-up remains as a separate draft.
    pub fn restart_from_present(&mut self) -> Result<HandleRemap> {
        let (before, present) = (self.now.snapshot(), self.now.to_state_document(&Default::default()));
        self.begin_run(Simulation::open(Document { step: 0, ..present })?, true);
        self.input_history.bump_revision(true);
        Ok(HandleRemap::new(move |part| Some(before.get_saved_handle(part))))
    }

    fn begin_run(&mut self, next: Simulation, discards_edits: bool) {
        let mut next = Self::from_simulation(next);
        next.input_history.inherit_from(&self.input_history, discards_edits);
        self.replace(next);
    }
}
