//! Distributes the large islands of an interval over threads and batch solvers.
//!
//! Their springs tolerate a contact that is found one interval late, so they are never solved again.

use std::sync::Mutex;

use rayon::prelude::*;

use super::batch_solver::{BatchOutcome, BatchSolver};
use super::config::SOLVER;
use super::depenetration::depenetrate;
use super::method::{IslandStatus, SolveInParts};
use super::report::Exactness;
use super::scope::{IslandOutput, IslandScope};
use crate::progress::{Cancelled, Progress};
use crate::threads::{join_if, lock};

/// Islands of one partition in one parallel task.
const ISLANDS_PER_TASK: usize = 4;

/// Its buffers are reused from one interval to the next, and hold nothing that a result depends on.
#[derive(Debug, Default)]
pub struct LargeIslandSolver {
    /// A single-partition island takes the most recently used solver, whose memory is still in the CPU cache.
    shared_solvers: Mutex<Vec<BatchSolver>>,
    /// A solver and output buffers for each of the other islands, largest first. Otherwise large buffers would
    /// accumulate at every index that a very large island has had.
    own_solvers: Vec<(BatchSolver, IslandOutput)>,
    /// The indices of those islands.
    owners: Vec<usize>,
}

impl LargeIslandSolver {
    /// Fills the `outputs` of the islands whose `statuses` are large. Both are by island.
    pub fn solve<'a>(
        &mut self,
        statuses: &[IslandStatus],
        outputs: &mut [IslandOutput],
        make_scope: impl Fn(usize) -> IslandScope<'a> + Sync,
        solve_in_parts: SolveInParts,
        progress: Progress,
    ) -> Result<(), Cancelled> {
        let get_size = |island: usize| make_scope(island).members.len();
        let mut shared_jobs = Vec::new();
        self.owners.clear();
        for (island, (status, output)) in statuses.iter().zip(&mut *outputs).enumerate() {
            match status {
                IslandStatus::Large { .. } if get_size(island) > SOLVER.partition_size => self.owners.push(island),
                IslandStatus::Large { .. } => shared_jobs.push((island, output)),
                _ => {}
            }
        }
        self.owners.sort_by_key(|&island| std::cmp::Reverse(get_size(island)));
        self.own_solvers.resize_with(self.own_solvers.len().max(self.owners.len()), Default::default);

        let solve = |island: usize, solver: &mut BatchSolver, output: &mut IslandOutput| {
            let is_overrun = statuses[island] == IslandStatus::Large { is_overrun: true };
            solve_island(&make_scope(island), is_overrun, solver, output, solve_in_parts, progress)
        };
        let run_task = |jobs: &mut [(usize, &mut IslandOutput)]| {
            let mut solver = lock(&self.shared_solvers).pop().unwrap_or_default();
            let result = jobs.iter_mut().try_for_each(|(island, output)| solve(*island, &mut solver, output));
            lock(&self.shared_solvers).push(solver);
            result
        };
        let own_jobs = self.owners.par_iter().zip(&mut self.own_solvers).with_max_len(1);
        let (own_result, shared_result) = join_if(
            !self.owners.is_empty(),
            || own_jobs.try_for_each(|(&island, (solver, output))| solve(island, solver, output)),
            || shared_jobs.par_chunks_mut(ISLANDS_PER_TASK).try_for_each(run_task),
        );
        self.exchange_outputs(outputs);
        own_result.and(shared_result)
    }

    /// The index of the largest island, if that has a solver of its own.
    pub fn get_largest_island(&self) -> Option<usize> {
        self.owners.first().copied()
    }

    /// Swaps its buffers into `outputs`, or back out once they have been committed.
    pub fn exchange_outputs(&mut self, outputs: &mut [IslandOutput]) {
        for (&island, (_, output)) in self.owners.iter().zip(&mut self.own_solvers) {
            std::mem::swap(&mut outputs[island], output);
        }
    }
}

/// `is_overrun` says that the exact method found no solution for the island.
fn solve_island(
    scope: &IslandScope,
    is_overrun: bool,
    solver: &mut BatchSolver,
    output: &mut IslandOutput,
    solve_in_parts: SolveInParts,
    progress: Progress,
) -> Result<(), Cancelled> {
    output.clear_for_overwrite();
    match solver.solve(scope, output, progress)? {
        BatchOutcome::Solved if solver.needs_depenetration() => depenetrate(scope, true, output),
        BatchOutcome::Solved => {}
        BatchOutcome::Subdivide(part_count) => solve_in_parts(scope, part_count, is_overrun, output, progress)?,
    }
    if is_overrun {
        output.report.record_exactness(Exactness::Overrun);
    }
    Ok(())
}
