//! Merges a sequence of changes into a few batches that have the same effect.
//!
//! Applying a [`Changes`] of any size takes a pass over the scene, to renumber parts, rebuild the link graph and account
//! for energy. One pass for each input would make a file with many edits take quadratic time. So each change joins the
//! earliest batch that its dependencies allow, as instructions do in list scheduling.

use std::collections::BTreeMap;

use crate::model::{AnyPart, Changes, PartId, PartKind};
use crate::scenes::balls::BallList;

/// Returns the batches for `sequence`, which is about to be applied to `balls`.
pub fn merge_changes(balls: &dyn BallList, sequence: &[&Changes]) -> Vec<Changes> {
    let mut scheduler = BatchScheduler { balls, parts: BTreeMap::new(), kinds: Default::default() };
    let mut batches = Vec::new();
    for changes in sequence {
        let index = scheduler.schedule(changes);
        batches.resize_with(batches.len().max(index + 1), Changes::default);
        batches[index].removed.extend_from_slice(&changes.removed);
        batches[index].replaced.extend_from_slice(&changes.replaced);
        batches[index].added.extend_from_slice(&changes.added);
    }
    batches
}

/// The constraints that earlier changes put on later ones that involve one part. Each is a minimum batch index.
#[derive(Clone, Copy, Default)]
struct PartConstraints<'a> {
    /// For a change to a part that refers to this one.
    min_read_batch: usize,
    /// For a change that replaces or removes this part.
    min_write_batch: usize,
    /// The part's latest value, if an earlier change added or replaced it.
    value: Option<&'a AnyPart>,
}

/// The same for all parts of one kind.
#[derive(Clone, Copy, Default)]
struct KindConstraints {
    /// Parts must be added in their original order, because that determines their handles.
    min_add_batch: usize,
    min_write_batch: usize,
    added_count: usize,
}

struct BatchScheduler<'a> {
    balls: &'a dyn BallList,
    parts: BTreeMap<PartId, PartConstraints<'a>>,
    kinds: [KindConstraints; PartKind::ALL.len()],
}

impl<'a> BatchScheduler<'a> {
    /// Returns the index of the batch for `changes`, and records the constraints that this puts on later changes.
    fn schedule(&mut self, changes: &'a Changes) -> usize {
        let mut writes: Vec<_> = changes.removed.iter().map(|&id| (id, None)).collect();
        writes.extend(changes.iter_replaced_ids().zip(changes.replaced.iter().map(|(_, part)| Some(part))));
        // Removing a ball removes its links, so a change to a link depends on its old ends as well as its new ones.
        let old_values: Vec<_> = writes.iter().filter_map(|&(id, _)| self.get_value(id)).collect();
        let referenced = old_values.iter().chain(changes.iter_parts()).flat_map(AnyPart::get_referenced_balls);
        let reads: Vec<_> = referenced.map(|ball| PartKind::Ball.id(ball)).collect();
        writes.extend(changes.added.iter().filter_map(|part| Some((self.allocate_id(part.kind())?, Some(part)))));

        let get_constraints = |id| self.parts.get(id).copied().unwrap_or_default();
        let batch = (reads.iter().map(|id| get_constraints(id).min_read_batch))
            .chain(writes.iter().map(|(id, _)| get_constraints(id).min_write_batch))
            .chain(writes.iter().map(|(id, _)| self.kinds[id.kind as usize].min_write_batch))
            .chain(changes.added.iter().map(|part| self.kinds[part.kind() as usize].min_add_batch))
            .fold(0, usize::max);

        for id in reads {
            let part = self.parts.entry(id).or_default();
            part.min_write_batch = part.min_write_batch.max(batch + 1);
        }
        for (id, value) in writes {
            // A batch applies balls before links, so a link can share a batch with its ball's new value.
            let min_read_batch = if value.is_some() { batch } else { batch + 1 };
            self.parts.insert(id, PartConstraints { min_read_batch, min_write_batch: batch + 1, value });
            // A magnet's mass is computed from all the balls, and a batch applies magnets before balls.
            match id.kind {
                PartKind::Ball => self.delay_writes(PartKind::Magnet, batch + 1),
                PartKind::Magnet => self.delay_writes(PartKind::Ball, batch),
                _ => {}
            }
        }
        for part in &changes.added {
            self.kinds[part.kind() as usize].min_add_batch = batch;
        }
        batch
    }

    fn get_value(&self, id: PartId) -> Option<AnyPart> {
        self.parts.get(&id).and_then(|part| part.value.cloned()).or_else(|| self.balls.get_part(id))
    }

    /// Returns the id of the next added part of `kind`, or `None` if the scene cannot have such parts.
    fn allocate_id(&mut self, kind: PartKind) -> Option<PartId> {
        let added_count = &mut self.kinds[kind as usize].added_count;
        let handle = self.balls.get_handles(kind)?.get_next_handle(*added_count);
        *added_count += 1;
        Some(kind.id(handle))
    }

    fn delay_writes(&mut self, kind: PartKind, min_batch: usize) {
        let constraints = &mut self.kinds[kind as usize];
        constraints.min_write_batch = constraints.min_write_batch.max(min_batch);
    }
}
