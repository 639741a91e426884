//! Copies of the simulation to rewind to, evicted as needed to stay within a memory budget.

use std::sync::{Arc, Weak};
use std::time::Duration;

use crate::model::Document;
use crate::simulation::Simulation;

/// The memory budget for one scene's checkpoints. Two are kept even if they exceed it.
const MAX_CHECKPOINT_BYTES: usize = 192 << 20;
const MAX_CHECKPOINTS: usize = 256;

/// The number of steps between checkpoints, unless steps are slow.
const CHECKPOINT_INTERVAL: u64 = 30;
/// The maximum computation that a cancelled step may discard, unless a checkpoint is itself that expensive.
const MAX_LOST_WORK: Duration = Duration::from_secs(1);
/// About ten times the cost of making a checkpoint, per byte of the scene.
const MAX_LOST_WORK_PER_BYTE: Duration = Duration::from_nanos(15);

/// Each checkpoint is taken before its step's inputs are applied, so a new input on that step does not invalidate it.
#[derive(Clone, Default)]
pub struct CheckpointStore {
    /// Sorted by step.
    checkpoints: Vec<Arc<Simulation>>,
    /// The time spent stepping since the last checkpoint.
    time_since_checkpoint: Duration,
}

/// The checkpoints of an undo entry. Only the one needed to restore that entry is kept alive.
pub struct WeakCheckpoints {
    pub retained: Option<Arc<Simulation>>,
    others: Vec<Weak<Simulation>>,
}

impl CheckpointStore {
    /// Accounts for a step that took `step_duration`, and adds a checkpoint of `now` if one is due.
    pub fn record(&mut self, now: &Simulation, step_duration: Duration) {
        self.time_since_checkpoint += step_duration;
        let max_work = MAX_LOST_WORK.max(MAX_LOST_WORK_PER_BYTE.mul_f64(now.scene.byte_count() as f64));
        if now.step.is_multiple_of(CHECKPOINT_INTERVAL) || self.time_since_checkpoint > max_work {
            self.time_since_checkpoint = Duration::ZERO;
            self.add_checkpoint(now);
        }
    }

    fn add_checkpoint(&mut self, now: &Simulation) {
        let index = self.checkpoints.partition_point(|checkpoint| checkpoint.step < now.step);
        if self.checkpoints.get(index).is_some_and(|next| next.step == now.step) {
            return;
        }
        self.checkpoints.insert(index, Arc::new(now.snapshot()));
        while self.checkpoints.len() > MAX_CHECKPOINTS
            || (self.checkpoints.len() > 2 && self.byte_count() > MAX_CHECKPOINT_BYTES)
        {
            // Evict the checkpoint that leaves the smallest gap relative to its distance from the current step.
            let eviction_cost = |index: usize| {
                let before = index.checked_sub(1).map_or(now.start.step, |before| self.checkpoints[before].step);
                let step = self.checkpoints[index].step;
                let after = self.checkpoints.get(index + 1).map_or(step + (step - before), |after| after.step);
                (after - before) as f64 / step.abs_diff(now.step) as f64
            };
            let cheapest = (0..self.checkpoints.len())
                .map(|index| (eviction_cost(index), index))
                .min_by(|a, b| a.0.total_cmp(&b.0));
            self.checkpoints.remove(cheapest.map_or(0, |(_, index)| index));
        }
    }

    pub fn byte_count(&self) -> usize {
        self.checkpoints.iter().map(|checkpoint| checkpoint.scene.byte_count()).sum()
    }

    /// Returns the last checkpoint at or before `step`.
    pub fn find_latest(&self, step: u64) -> Option<&Arc<Simulation>> {
        self.checkpoints[..self.checkpoints.partition_point(|checkpoint| checkpoint.step <= step)].last()
    }

    /// Returns a simulation at or before `step`. The inputs of its own step have not been applied yet.
    pub fn restore(&self, step: u64, start: &Arc<Document>) -> Simulation {
        match self.find_latest(step) {
            Some(checkpoint) => checkpoint.snapshot(),
            None => Simulation::new(start.clone()).expect("this start has been built before"),
        }
    }

    pub fn truncate_after(&mut self, step: u64) {
        self.checkpoints.retain(|checkpoint| checkpoint.step <= step);
    }

    pub fn downgrade(&self, step: u64) -> WeakCheckpoints {
        let others = self.checkpoints.iter().map(Arc::downgrade).collect();
        WeakCheckpoints { retained: self.find_latest(step).cloned(), others }
    }
}

impl WeakCheckpoints {
    pub fn upgrade(&self) -> CheckpointStore {
        CheckpointStore {
            checkpoints: self.others.iter().filter_map(Weak::upgrade).collect(),
            ..CheckpointStore::default()
        }
    }
}
