//! Keeps edits that are made during a run in the set-up, so that they survive a restart.
//!
//! The *initial scene* is a second simulation that is opened from the set-up and never stepped. Each edit to the
//! running scene is translated to the initial scene's handles and applied there too.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::model::input::{Edit, Input, InputScript};
use crate::model::keys::Value;
use crate::model::{AnyPart, Changes, Document, Handle, OriginRange, Origins, PartId, PartKind};
use crate::scenes::balls::BallList;
use crate::simulation::Simulation;

/// An edit, translated to the set-up's handles.
#[derive(Clone)]
pub struct SetupEdit {
    pub edit: Option<Edit>,
    /// The origins of the parts that the edit adds.
    pub origins: Vec<OriginRange>,
    /// Whether part of the original edit could not be applied to the set-up.
    pub is_partial: bool,
}

/// Returns the ids that the parts in `changes.added` will get when `changes` is applied to `balls`.
pub fn predict_added_ids(balls: &dyn BallList, changes: &Changes) -> Vec<PartId> {
    let mut counts = [0; PartKind::ALL.len()];
    let next = |kind: PartKind| {
        counts[kind as usize] += 1;
        Some(kind.id(balls.get_handles(kind)?.get_next_handle(counts[kind as usize] - 1)))
    };
    changes.added.iter().map(AnyPart::kind).filter_map(next).collect()
}

/// Returns the `initial` ball with only those values updated that differ between `before` and `after`.
fn patch_ball(mut initial: AnyPart, before: &AnyPart, after: &AnyPart) -> AnyPart {
    let keys = before.keys().into_iter().zip(after.keys()).zip(initial.keys());
    for (((key, old), (_, new)), (_, initial_value)) in keys.filter(|(((_, old), (_, new)), _)| old != new) {
        initial.set(
            key.param.name,
            match (old, new, initial_value) {
                (Some(Value::Pair(old)), Some(Value::Pair(new)), Some(Value::Pair(initial_value))) => {
                    Some(Value::Pair(glam::DVec2::select(new.cmpeq(old), initial_value, new)))
                }
                (_, new, _) => new,
            },
        );
    }
    initial
}

fn is_peg(part: &AnyPart) -> bool {
    matches!(part, AnyPart::Ball(listed) if listed.ball.fixed)
}

/// Translates `changes`, which are about to be applied to `running_scene`, to the handles of `initial_scene`. A poured
/// ball is added to the set-up when it is pinned or linked.
///
/// With the two scenes swapped and `origins` reversed, this translates in the other direction.
pub fn translate_changes(
    changes: &Changes,
    running_scene: &dyn BallList,
    origins: &Origins,
    initial_scene: &dyn BallList,
) -> SetupEdit {
    let origin = |part: PartId| {
        origins.find_origin(part).filter(|&origin| initial_scene.find_id(part.kind.id(origin)).is_some())
    };
    let mut new: BTreeMap<_, _> =
        predict_added_ids(running_scene, changes).into_iter().zip(changes.added.iter().cloned()).collect();
    let (mut replaced, mut is_partial) = (Vec::new(), false);
    for (id, (handle, part)) in changes.iter_replaced_ids().zip(&changes.replaced) {
        match origin(id).and_then(|origin| initial_scene.get_part(id.kind.id(origin)).zip(running_scene.get_part(id))) {
            Some((initial @ AnyPart::Ball(_), before)) if !is_peg(part) => {
                replaced.push((*handle, patch_ball(initial, &before, part)))
            }
            Some(_) => replaced.push((*handle, part.clone())),
            None if is_peg(part) => drop(new.insert(id, part.clone())),
            None => is_partial |= id.kind != PartKind::Ball,
        }
    }
    for ball in changes.iter_parts().flat_map(AnyPart::get_referenced_balls).map(|ball| PartKind::Ball.id(ball)) {
        if origin(ball).is_none() && !new.contains_key(&ball) {
            new.extend(running_scene.get_part(ball).map(|part| (ball, part)));
        }
    }
    let translated = Changes { removed: changes.removed.clone(), replaced, added: new.values().cloned().collect() };
    let handles: BTreeMap<_, _> = new
        .into_keys()
        .zip(predict_added_ids(initial_scene, &translated))
        .map(|(id, initial_id)| (id, initial_id.handle))
        .collect();
    let translated = translated.remap_handles(|part| handles.get(&part).copied().or_else(|| origin(part)));
    SetupEdit {
        edit: (!translated.is_empty()).then(|| Edit::Change(Arc::new(translated))),
        origins: handles.into_iter().map(|(part, origin)| OriginRange::from_part(part, origin)).collect(),
        is_partial,
    }
}

/// All edits to a set-up, in a form that stays valid when the number of generated balls changes.
pub struct SetupEdits {
    /// The set-up without edit inputs. It lists the edited walls, magnets and zones, so that generated balls avoid
    /// them.
    pub document: Document,
    /// The edits to all other kinds of part, under the set-up's handles. `added` has the ids of the added parts.
    changes: Changes,
    added: Vec<PartId>,
    /// Whether edits to generated balls were dropped.
    pub is_partial: bool,
}

impl SetupEdits {
    /// Collects the edits that were applied to `initial_scene`. A generated ball that was pinned or linked counts as
    /// added by the user.
    pub fn from_initial_scene(initial_scene: &Simulation) -> Self {
        let (start, mut document) = (&initial_scene.start, Document::clone(&initial_scene.start));
        let edits = || {
            start
                .inputs
                .get_inputs_at(start.step)
                .filter_map(|item| if let Input::Edit(edit) = item { Some(edit) } else { None })
        };
        let (Some(balls), Some(_)) = (initial_scene.scene.balls(), edits().next()) else {
            return Self { document, changes: Changes::default(), added: Vec::new(), is_partial: false };
        };
        let is_cleared = edits().any(|edit| *edit == Edit::Clear);
        let changes = || edits().filter_map(|edit| if let Edit::Change(changes) = edit { Some(changes) } else { None });
        let edited: BTreeSet<_> =
            changes().flat_map(|item| item.iter_replaced_ids().chain(item.removed.iter().copied())).collect();
        let iter_ids = |kind| balls.iter_part_ids(kind);
        for &kind in PartKind::ALL.iter().filter(|kind| kind.info().merges_edits_on_rebuild) {
            document.parts.set_kind(kind, &Vec::from_iter(iter_ids(kind).filter_map(|id| balls.get_part(id))));
        }
        document.given_counts = initial_scene.scene.attempt().map(|attempt| attempt.level_part_counts);
        let others =
            start.inputs.inputs().iter().filter(|(step, item)| *step > start.step || !matches!(item, Input::Edit(_)));
        document.inputs = InputScript::new(others.cloned().collect());

        let count_listed = |kind| start.parts.count(kind) as u32;
        let is_listed =
            |part: PartId| part.handle.0 < count_listed(part.kind) && !(is_cleared && part.kind == PartKind::Ball);
        let is_generated = |part: PartId| {
            part.as_ball().is_some_and(|item| {
                !is_cleared && !is_listed(part) && (item.0 as usize) < initial_scene.initial_ball_count
            })
        };
        let is_edited_or_added = |part: &PartId| edited.contains(part) || !is_listed(*part) && !is_generated(*part);
        let referring_kinds = PartKind::ALL.iter().copied().filter(|kind| kind.can_refer_to_balls());
        let referring =
            referring_kinds.flat_map(iter_ids).filter(is_edited_or_added).filter_map(|id| balls.get_part(id));
        let linked: BTreeSet<_> =
            referring.flat_map(|part| part.get_referenced_balls()).map(|ball| PartKind::Ball.id(ball)).collect();
        let (mut changes, mut added) = (Changes::default(), Vec::new());
        for &kind in PartKind::ALL.iter().filter(|kind| !kind.info().merges_edits_on_rebuild) {
            let from_file = (0..count_listed(kind)).map(|number| kind.id(Handle(number)));
            changes.removed.extend(from_file.filter(|&item| !is_listed(item) || balls.find_id(item).is_none()));
            for (id, part) in iter_ids(kind)
                .filter(|item| is_edited_or_added(item) || linked.contains(item))
                .filter_map(|item| Some((item, balls.get_part(item)?)))
            {
                if is_listed(id) {
                    changes.replaced.extend(edited.contains(&id).then_some((id.handle, part)));
                } else if !is_generated(id) || is_peg(&part) || linked.contains(&id) {
                    changes.added.push(part);
                    added.push(id);
                }
            }
        }
        let is_partial = edited.iter().any(|&part| is_generated(part) && added.binary_search(&part).is_err());
        Self { document, changes, added, is_partial }
    }

    /// Returns the input that applies these edits to `balls`, a scene built from `document`, and the new handle of each
    /// added part.
    pub fn build_input(&self, balls: &dyn BallList) -> (Option<Input>, BTreeMap<PartId, Handle>) {
        let handles: BTreeMap<_, _> = self
            .added
            .iter()
            .copied()
            .zip(predict_added_ids(balls, &self.changes).into_iter().map(|item| item.handle))
            .collect();
        let relinked = |part: &AnyPart| {
            part.clone().remap_balls(|item| handles.get(&PartKind::Ball.id(item)).copied().or(Some(item)))
        };
        let changes = Changes {
            removed: self.changes.removed.clone(),
            replaced: self
                .changes
                .replaced
                .iter()
                .filter_map(|(handle, part)| Some((*handle, relinked(part)?)))
                .collect(),
            added: self.changes.added.iter().filter_map(relinked).collect(),
        };
        ((!changes.is_empty()).then(|| changes.into()), handles)
    }
}
