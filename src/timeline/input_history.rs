//! A run's start document and all its inputs, and the documents that can be saved from them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;

use super::setup_edits::SetupEdit;
use crate::model::input::{Edit, Input, InputScript, TimedInput};
use crate::model::params::{ParamEffect, Params};
use crate::model::{Changes, Document, Handle, Lesson, OriginRange, Origins, PartKind, SavedSetup};
use crate::progress::Progress;
use crate::simulation::Simulation;

/// An identifier that is unique within the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UniqueId(u64);

impl UniqueId {
    pub(super) fn next() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self(LAST.fetch_add(1, Ordering::Relaxed))
    }
}

/// Identifies the state of the user's work that an [`InputHistory`] holds. Undo restores the version along with the
/// history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorkVersion {
    /// Changes whenever a preset or a file is opened.
    pub work: UniqueId,
    /// Also changes whenever an operation discards edits to the parts. Within one draft, a later revision supersedes an
    /// earlier one.
    pub draft: UniqueId,
    /// Changes with each edit. Its initial value is `work`.
    pub revision: UniqueId,
    /// The revision that a restart returns to.
    pub set_up: UniqueId,
}

/// Everything needed to reproduce a run. Cloning takes constant time.
#[derive(Clone)]
pub struct InputHistory {
    pub(super) start: Arc<Document>,
    pub script: InputScript,
    /// The document that a restart builds on: the start's own set-up if it has one, and otherwise the start.
    pub(super) base: Arc<Document>,
    /// The edits made on top of `base`, each with the step at which it was made.
    setup_edits: Arc<Vec<(u64, SetupEdit)>>,
    /// The origins of the parts in `start`.
    initial_origins: Arc<Origins>,
    pub lesson: Arc<Lesson>,
    /// The index of the preset that the work started from, and that preset's parameters.
    preset: Option<(usize, Params)>,
    /// Whether the lesson's text is still the preset's.
    pub has_preset_text: bool,
    was_edited_before_restart: bool,
    /// The parameters of `base` with the user's changes, which a restart keeps.
    pub(super) setup_params: Params,
    /// The parameters of the preset or file as it was opened, which "reset" restores.
    pub opened_params: Params,
    /// The last step that a seek can reach.
    pub(super) end_step: u64,
    pub version: WorkVersion,
}

impl InputHistory {
    /// Starts a history from a `simulation` that has just been opened.
    pub fn new(simulation: &Simulation) -> Self {
        let start = simulation.start.clone();
        // If no time has passed since the saved set-up, balls edited in the file take precedence over it.
        let is_older =
            |set_up: &&SavedSetup| set_up.document.step != start.step || start.duration.is_some() || !start.is_edited();
        let set_up = start.setup.as_ref().filter(is_older);
        let base = set_up.map_or(&start, |set_up| &set_up.document).clone();
        let has_later_edits = set_up.is_some_and(|set_up| set_up.has_later_edits);
        let generates_balls = set_up.is_some() && base.parts.balls.is_none();
        let (last_input, id) = (start.inputs.inputs().last().map_or(0, |&(step, _)| step), UniqueId::next());
        Self {
            script: start.inputs.clone(),
            setup_edits: Arc::default(),
            initial_origins: Arc::new(
                set_up.and_then(|saved| saved.origins.clone()).unwrap_or_else(|| build_identity_origins(simulation)),
            ),
            lesson: Arc::new(start.lesson.clone()),
            preset: start.preset_index.map(|preset| (preset, base.params.clone())),
            has_preset_text: start.preset_index.is_some(),
            was_edited_before_restart: false,
            setup_params: base.params.clone(),
            opened_params: if generates_balls { &base.params } else { &simulation.params }.clone(),
            end_step: last_input.max(start.step + start.duration.unwrap_or(0)),
            version: WorkVersion {
                work: id,
                draft: id,
                revision: id,
                set_up: if has_later_edits { UniqueId::next() } else { id },
            },
            base,
            start,
        }
    }

    /// Returns the range of steps that a seek can reach.
    pub fn get_step_range(&self) -> std::ops::RangeInclusive<u64> {
        self.start.step..=self.end_step
    }

    /// Whether the set-up lists its balls instead of generating them from the parameters.
    pub fn lists_balls(&self) -> bool {
        self.base.parts.balls.is_some()
    }

    pub(super) fn starts_at_base(&self) -> bool {
        Arc::ptr_eq(&self.start, &self.base)
    }

    pub fn preset(&self) -> Option<usize> {
        self.preset.as_ref().map(|&(preset, _)| preset)
    }

    /// Whether the lesson's text belongs to a preset that has since been changed, and so may no longer be true.
    pub fn has_stale_text(&self) -> bool {
        let differs = |params: &Params| {
            let mut physical_params =
                self.start.scene.params.iter().filter(|param| param.effect != ParamEffect::Cosmetic);
            physical_params.any(|param| params.get(param) != self.setup_params.get(param))
        };
        let is_changed = self.was_edited_before_restart
            || !self.setup_edits.is_empty()
            || self.preset.as_ref().is_some_and(|(_, preset_params)| differs(preset_params));
        // A puzzle's text stays true, because adding parts is how it is played.
        self.has_preset_text && is_changed && self.start.puzzle.is_none()
    }

    /// Returns the lesson, without its description if that is [stale](Self::has_stale_text).
    pub fn get_valid_lesson(&self) -> Lesson {
        let about = if self.has_stale_text() { String::new() } else { self.lesson.about.clone() };
        Lesson { about, ..Lesson::clone(&self.lesson) }
    }

    pub(super) fn set_lesson(&mut self, mut lesson: Lesson) {
        if self.has_preset_text && lesson.about == self.get_valid_lesson().about {
            lesson.about.clone_from(&self.lesson.about);
        } else {
            self.has_preset_text = false;
        }
        self.lesson = Arc::new(lesson);
        self.bump_revision(true);
    }

    /// Returns the mapping from parts of the run to parts of the set-up.
    pub fn compute_origins(&self) -> Origins {
        let mut ranges = self.initial_origins.ranges().to_vec();
        for (_, SetupEdit { edit, origins, .. }) in self.setup_edits.iter() {
            if *edit == Some(Edit::Clear) {
                ranges.retain(|range| range.first.kind != PartKind::Ball);
            }
            ranges.extend(origins);
        }
        ranges.into_iter().collect()
    }

    /// Whether the run has edits that the set-up lacks.
    fn has_edits_outside_setup(&self) -> bool {
        let earlier = self.start.setup.as_ref().filter(|_| !self.starts_at_base());
        earlier.is_some_and(|set_up| set_up.has_later_edits)
            || self.setup_edits.iter().any(|(_, setup_edit)| setup_edit.is_partial)
    }

    /// Appends `input` at `step`. If it edits the parts, `setup_edit` is its translation to the set-up.
    pub(super) fn record(&mut self, step: u64, input: Input, setup_edit: Option<SetupEdit>) {
        if let Input::Set(param, value) = input {
            self.setup_params.set(param, value);
            self.bump_revision(true);
        }
        setup_edit.into_iter().for_each(|setup_edit| self.record_setup_edit(step, setup_edit));
        self.script.push(step, input);
    }

    pub(super) fn record_setup_edit(&mut self, step: u64, setup_edit: SetupEdit) {
        self.bump_revision(setup_edit.edit.is_some() && !setup_edit.is_partial);
        let supersedes = |(edit_step, last): &mut (u64, SetupEdit)| match (&setup_edit.edit, &last.edit) {
            (Some(Edit::Change(new)), Some(Edit::Change(old))) => {
                *edit_step == step && new.supersedes(old) && !last.is_partial
            }
            _ => false,
        };
        Arc::make_mut(&mut self.setup_edits).pop_if(supersedes);
        if setup_edit.edit.is_some() || setup_edit.is_partial {
            Arc::make_mut(&mut self.setup_edits).push((step, setup_edit));
        }
    }

    pub(super) fn bump_revision(&mut self, affects_setup: bool) {
        let is_setup_current = self.version.revision == self.version.set_up;
        self.version.revision = UniqueId::next();
        if affects_setup {
            self.version.set_up = if is_setup_current { self.version.revision } else { UniqueId::next() };
        }
    }

    pub(super) fn start_new_draft(&mut self) {
        self.version.draft = UniqueId::next();
    }

    /// Continues `earlier` after a restart, taking over its lesson, preset and version.
    pub(super) fn inherit_from(&mut self, earlier: &Self, discards_edits: bool) {
        (self.opened_params, self.preset) = (earlier.opened_params.clone(), earlier.preset.clone());
        (self.lesson, self.has_preset_text) = (earlier.lesson.clone(), earlier.has_preset_text);
        self.was_edited_before_restart = earlier.was_edited_before_restart || !earlier.setup_edits.is_empty();
        self.version = WorkVersion { revision: earlier.version.set_up, ..earlier.version };
        if discards_edits || earlier.has_edits_outside_setup() {
            self.start_new_draft();
            // This draft lacks edits that the previous one has, so saving it must not mark that one as saved.
            if self.version.revision == earlier.version.revision {
                self.bump_revision(true);
            }
        }
    }

    /// Drops everything after `step`. Returns the changes that the set-up loses, for the caller to apply again.
    pub(super) fn truncate_after(&mut self, step: u64) -> Vec<Arc<Changes>> {
        let first_later = self.setup_edits.partition_point(|&(edit_step, _)| edit_step <= step);
        let later = Arc::make_mut(&mut self.setup_edits).split_off(first_later);
        // Changes after a `Clear` use different ball handles, so they cannot be applied again.
        let changes = later.iter().map_while(|(_, setup_edit)| {
            if let Some(Edit::Change(changes)) = &setup_edit.edit { Some(changes.clone()) } else { None }
        });
        let changes = Vec::from_iter(changes);
        let has_later_structural_inputs =
            |script: &InputScript| script.split(step).1.iter().any(|(_, input)| input.is_structural());
        let drops_edits = changes.len() < later.len()
            || has_later_structural_inputs(&self.script) && has_later_structural_inputs(&self.start.inputs);
        let chosen = std::mem::replace(&mut self.setup_params, self.base.params.clone());
        self.end_step = step;
        self.script.truncate_after(step);

        for (step, input) in self.script.inputs() {
            if let Input::Set(param, value) = *input
                && !(self.starts_at_base()
                    && self.start.inputs.get_inputs_at(*step).any(|start_input| start_input == input))
            {
                self.setup_params.set(param, value);
            }
        }
        if drops_edits {
            self.start_new_draft();
        }
        if drops_edits || self.setup_params != chosen {
            self.bump_revision(true);
        }
        changes
    }

    /// Builds the document that a restart opens: the chosen parameters, and every edit as an input on the first step.
    pub fn build_setup_document(&self) -> Document {
        let edit_inputs = self
            .setup_edits
            .iter()
            .filter_map(|(_, setup_edit)| Some((self.base.step, Input::Edit(setup_edit.edit.clone()?))));
        let inputs = InputScript::new(self.base.inputs.inputs().iter().cloned().chain(edit_inputs).collect());
        Document { params: self.setup_params.clone(), inputs, setup: None, ..(*self.base).clone() }
    }

    fn build_saved_setup(&self, origins: Option<Origins>) -> SavedSetup {
        let mut document = self.build_setup_document();
        document.params.pin_defaults();
        SavedSetup { document: Arc::new(document), has_later_edits: self.has_edits_outside_setup(), origins }
    }

    /// Returns the state of `now` as a document. It includes the set-up, unless the state is itself the set-up.
    pub fn to_state_document(&self, now: &Simulation) -> Document {
        let is_current_edit = |(step, input): &&TimedInput| {
            *step == now.step && (input.is_structural() || matches!(input, Input::Set(..)))
        };
        let [run_inputs, base_inputs] = [&self.script, &self.base.inputs]
            .map(|script| script.inputs().iter().filter(|input| !is_current_edit(input)));
        let is_set_up = self.starts_at_base() && now.step == self.start.step && run_inputs.eq(base_inputs);
        let is_self_contained =
            is_set_up && (self.lists_balls() || now.scene.balls().is_some() && now.initial_ball_count == 0);
        let set_up = (!is_self_contained).then(|| self.build_saved_setup(self.compute_saved_origins(now)));
        Document { setup: set_up, lesson: self.get_valid_lesson(), ..now.to_state_document(&self.script) }
    }

    /// Returns the origins under the handles that a saved state of `now` uses, or `None` if they are the identity
    /// mapping.
    fn compute_saved_origins(&self, now: &Simulation) -> Option<Origins> {
        let (origins, balls) = (self.compute_origins(), now.scene.balls()?);
        let count = |kind| balls.get_handles(kind).map_or(0, |handle_map| handle_map.handles().len() as u32);
        let identity: Origins =
            PartKind::ALL.iter().map(|&kind| OriginRange::from_identity(kind, count(kind))).collect();
        if origins == identity && origins == build_identity_origins(now) {
            return None;
        }
        let parts = origins.ranges().iter().flat_map(|range| (0..range.count).map(move |offset| (range, offset)));
        let renumbered = parts.filter_map(|(range, offset)| {
            let part = range.first.kind.id(Handle(range.first.handle.0.checked_add(offset)?));
            let handle = Some(now.get_saved_handle(part)).filter(|handle| handle.0 != u32::MAX)?;
            Some(OriginRange::from_part(part.kind.id(handle), origins.find_origin(part)?))
        });
        Some(renumbered.collect()).filter(|origins| *origins != identity)
    }

    /// Returns the start and every input as a document. It includes the set-up, unless that follows from the start.
    pub fn to_replay_document(&self, now: &Simulation) -> Document {
        let differs = !self.starts_at_base() || self.setup_edits.iter().any(|&(step, _)| step > self.start.step);
        let set_up = differs.then(|| self.build_saved_setup(Some(self.compute_origins())));
        Document { setup: set_up, lesson: self.get_valid_lesson(), ..now.to_replay_document(&self.script) }
    }

    /// Simulates again from the start, and calls `visit` at each step up to and including `last`.
    pub fn replay_until(
        &self,
        last: u64,
        progress: Progress,
        mut visit: impl FnMut(&Simulation) -> Result<()>,
    ) -> Result<()> {
        let (mut simulation, steps) = (Simulation::new(self.start.clone())?, last - self.start.step);
        // An input that fails here was already reported when it was first applied.
        simulation.apply_due_inputs(&self.script).ok();
        for step in 0..steps {
            visit(&simulation)?;
            progress.get_subtask(step, steps).check()?;
            simulation.take_step(progress.get_subtask(step, steps))?;
            simulation.apply_due_inputs(&self.script).ok();
        }
        visit(&simulation)
    }
}

/// Returns the origins of a run that starts from its set-up, where every part has the same handle in both.
fn build_identity_origins(simulation: &Simulation) -> Origins {
    let build_range = |&kind| {
        Some(OriginRange::from_identity(kind, simulation.scene.balls()?.get_handles(kind)?.get_next_handle(0).0))
    };
    PartKind::ALL.iter().filter_map(build_range).collect()
}
