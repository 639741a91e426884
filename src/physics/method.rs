//! Chooses the method for one island, and solves it unless it is left for the batch solver.

use super::cache::{CachedContact, ColliderId};
use super::config::SOLVER;
use super::depenetration::depenetrate;
use super::events::EventSolver;
use super::scope::{ExactFailure, IslandOutput, IslandScope};
use super::sleep;
use crate::progress::{Cancelled, Progress};

/// Advances an island in this many parts of the interval, each of which runs all the phases again. The flag says that
/// the exact method has found no solution for it.
pub type SolveInParts = fn(&IslandScope, u32, bool, &mut IslandOutput, Progress) -> Result<(), Cancelled>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum IslandStatus {
    #[default]
    Pending,
    /// It has been merged into another.
    Merged,
    Solved,
    /// It has been solved in parts of the interval, each with its own pairs.
    Subdivided,
    /// It is left for the batch solver. `is_overrun` says that the exact method found no solution for it.
    Large {
        is_overrun: bool,
    },
}

/// Whether the island is too large for the exact method to be worth an attempt.
fn is_large(scope: &IslandScope) -> bool {
    if !scope.context.has_friction && scope.members.len() <= SOLVER.costly_island_limit.ball_count {
        return false;
    }
    let is_between_balls = |contact: &&CachedContact| matches!(contact.collider.unpack(), ColliderId::Ball(id) if !scope.system.get_body(id as usize).is_static());
    let supported = scope.get_bodies().filter(|body| body.state.is_supported);
    let mut contacts = supported.flat_map(|body| scope.cache.get_owned(body.id)).filter(is_between_balls);
    let sample = scope.sample_bodies();
    let was_large = 2 * sample.clone().filter(|body| body.state.substep_rate > 0).count() >= sample.len();
    let limit = scope.get_max_direct_contacts();
    if !was_large {
        limit.is_some_and(|limit| contacts.nth(limit).is_some())
    } else if scope.is_granular() && scope.context.config.gravitation == 0.0 {
        // Under gravitation, balls that have left a pile need the exact method's substeps for their close pairs.
        true
    } else {
        (limit.is_some() || scope.is_uniform_pile())
            && (!scope.context.interval.is_retry() || contacts.nth(SOLVER.max_retried_contact_count).is_some())
    }
}

/// `output` is invalid if the status is [`IslandStatus::Large`].
pub fn solve_exactly(
    scope: &IslandScope,
    solver: &mut EventSolver,
    output: &mut IslandOutput,
    solve_in_parts: SolveInParts,
    progress: Progress,
) -> Result<IslandStatus, Cancelled> {
    output.clear();
    if sleep::is_island_asleep(scope) {
        sleep::skip_island(scope, output);
        return Ok(IslandStatus::Solved);
    } else if scope.context.interval.is_overrun || is_large(scope) {
        return Ok(IslandStatus::Large { is_overrun: false });
    } else if scope.members.iter().any(|&slot| scope.broad_phase.is_crowded(slot as usize)) {
        let Some(part_count) = get_crowded_part_count(scope) else {
            return Ok(IslandStatus::Large { is_overrun: true });
        };
        solve_in_parts(scope, part_count, false, output, progress)?;
        return Ok(IslandStatus::Subdivided);
    }
    if let Err(failure) = solver.solve(scope, output, progress) {
        progress.check()?;
        output.clear();
        // Springs let crushed balls overlap, but links that cannot hold are beyond any method.
        let is_overrun = failure == ExactFailure::Endless || failure == ExactFailure::Unsolvable && scope.has_links();
        return Ok(IslandStatus::Large { is_overrun });
    }
    if solver.needs_depenetration(scope.context) {
        depenetrate(scope, false, output);
    }
    Ok(IslandStatus::Solved)
}

/// The parts of the interval in which the average ball of a crowded island is no longer fast, unless that is too many.
fn get_crowded_part_count(scope: &IslandScope) -> Option<u32> {
    let interval = scope.context.interval;
    let speeds = scope.get_bodies().map(|body| body.motion.velocity.length() / body.radius);
    let count = speeds.sum::<f64>() / scope.members.len() as f64 * interval.duration / (2.0 * SOLVER.fast_sweep_radius);
    let max_count = interval.get_max_part_count(SOLVER.max_crowded_subdivision);
    (max_count >= (count as u32).max(2)).then(|| (count as u32).max(SOLVER.crowded_subdivision).min(max_count))
}
