//! The exact method: impacts at their true times, and the direct solver for whatever rests or is linked.
//!
//! Every ball of an island is on a parabola, alone or as part of a cluster. The next event is the earliest of the
//! predicted impacts and the ends of the substeps. It brings only the balls that it affects up to its time, so each
//! ball and each cluster has as many substeps as it needs itself, whatever the others do.

mod close_pairs;
mod impact;
mod queue;
mod schedule;

use close_pairs::ClosePairs;
use impact::ImpactSolver;
use queue::EventKind;
use schedule::Schedule;

use super::config::SOLVER;
use super::constraints::{Constraint, ConstraintKind};
use super::context::StepContext;
use super::problem::IslandProblem;
use super::scope::{ExactFailure, IslandOutput, IslandScope};
use crate::progress::Progress;

/// Events between the reports of progress, at which a step can be cancelled.
const EVENTS_PER_REPORT: usize = 4096;

/// Its buffers are reused from one island to the next, and hold nothing that a result depends on.
#[derive(Debug, Default)]
pub struct EventSolver {
    schedule: Schedule,
    impacts: ImpactSolver,
    close_pairs: ClosePairs,
}

impl EventSolver {
    /// Advances the island through the interval. `output` must be empty, and is of no use after a failure.
    pub fn solve(
        &mut self,
        scope: &IslandScope,
        output: &mut IslandOutput,
        progress: Progress,
    ) -> Result<(), ExactFailure> {
        let (Self { schedule, impacts, close_pairs }, context, report) = (self, scope.context, &mut output.report);
        schedule.load(scope);
        report.island_paths.start_island(scope.members.len());
        impacts.reset(&schedule.problem, scope.is_uniform_pile());
        close_pairs.load(scope, schedule, report);
        if select_active_constraints(schedule, scope) {
            // An edit or the batch solver may have left velocities that the active constraints do not allow.
            impacts.resolve(None, 0.0, schedule, context, report)?;
        }
        schedule.resume(0.0, context, report)?;

        let mut event_count = 0usize;
        while let Some(event) = schedule.queue.pop() {
            if !schedule.is_current(event) {
                continue;
            }
            let time = event.time();
            event_count += 1;
            if event_count.is_multiple_of(EVENTS_PER_REPORT) {
                let done = time / context.interval.duration * EVENTS_PER_REPORT as f64;
                progress.report(done as usize, EVENTS_PER_REPORT).map_err(|_| ExactFailure::Cancelled)?;
            }
            match event.kind {
                EventKind::ClosePairs => close_pairs.advance(time, schedule, context, report)?,
                EventKind::SubstepEnd(node) => schedule.interrupt(node, time, context, report)?,
                EventKind::Impact(constraint) => {
                    for node in schedule.problem.constraints[constraint as usize].bodies {
                        schedule.interrupt(node, time, context, report)?;
                    }
                    impacts.resolve(Some(constraint), time, schedule, context, report)?;
                }
            }
            schedule.resume(time, context, report)?;
        }

        for node in 0..scope.members.len() as u32 {
            schedule.interrupt(node, context.interval.duration, context, report)?;
        }
        close_pairs.finish(schedule);
        schedule.problem.store(output);
        Ok(())
    }

    /// Whether the last island may have ended with a constraint violated. It is false for most islands in flight.
    pub fn needs_depenetration(&self, context: &StepContext) -> bool {
        let IslandProblem { nodes, constraints, .. } = &self.schedule.problem;
        let may_be_violated = |constraint: &Constraint| {
            let positions = constraint.bodies.map(|node| nodes[node as usize].body.motion.position);
            !matches!(constraint.kind, ConstraintKind::Contact(contact)
                if constraint.kind.measure(positions, context.walls, context.interval.get_wall_times()[1]).gap
                    >= -SOLVER.overlap_slop * contact.size)
        };
        nodes.iter().any(|node| node.body.state.needs_depenetration) || constraints.iter().any(may_be_violated)
    }
}

/// Releases the loaded constraints whose gaps are open, as they may be after an edit, and activates the ropes that are
/// taut, so that a net becomes one cluster at once. Returns whether any constraint is active.
fn select_active_constraints(schedule: &mut Schedule, scope: &IslandScope) -> bool {
    let (problem, context, mut is_any_active) = (&mut schedule.problem, scope.context, false);
    for constraint in &mut problem.constraints {
        if let Some(law) = constraint.kind.get_unilateral()
            && (constraint.is_active || matches!(constraint.kind, ConstraintKind::Rope(_)))
        {
            let positions = constraint.bodies.map(|node| problem.nodes[node as usize].body.motion.position);
            let gap = constraint.kind.measure(positions, context.walls, context.interval.wall_time).gap;
            let tolerance = if constraint.is_active { SOLVER.impact_tolerance } else { SOLVER.resting_gap };
            constraint.is_active = gap <= tolerance * law.size;
            constraint.forces = if constraint.is_active { constraint.forces } else { [0.0; 3] };
        }
        is_any_active |= constraint.is_active;
    }
    // Until their first parabolas begin, the bounce law needs to know what presses the balls.
    for node in
        problem.nodes[..problem.member_count].iter_mut().filter(|it| is_any_active && !it.body.state.is_supported)
    {
        node.acceleration = node.get_present_acceleration(context.field);
    }
    is_any_active
}
