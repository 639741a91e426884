//! Chooses an island's *substep rate*, the number of substeps per step, which sets the stiffness of its springs.
//!
//! The rate follows the most compressed row. It adapts slowly, because tracking each oscillation of a pile's load would
//! pump energy into that oscillation. Only a sudden load raises it at once, and the interval is then solved again.

use super::links::{estimate_link_substep_rate, get_spring_substep_rate};
use super::partition::Partition;
use super::softness::Softness;
use crate::integrator::STEP;
use crate::physics::body::{Body, BodyState};
use crate::physics::cache::{CachedContact, ColliderId};
use crate::physics::config::SOLVER;
use crate::physics::scope::IslandScope;

const MAX_RATE: f64 = SOLVER.substep_rate_range[1];

pub struct SubstepRate {
    pub value: f64,
    /// The minimum rate for this island.
    min: f64,
    /// The maximum rate that the sampled balls have stored, or that their contact loads require.
    known: f64,
    /// Whether the island is here only because the exact method failed on it.
    is_fallback: bool,
}

impl SubstepRate {
    pub fn new(scope: &IslandScope) -> Self {
        let min = get_spring_substep_rate(scope).max(SOLVER.substep_rate_range[0]);
        let known = scope.sample_bodies().map(|body| get_known_rate(body, scope)).fold(0.0, f64::max);
        let value = if known > 0.0 { known } else { estimate_link_substep_rate(scope) }.clamp(min, MAX_RATE);
        // A crush by a wall has to stay soft.
        let is_fallback = scope.get_max_direct_contacts().is_none()
            && !(scope.context.interval.is_overrun || scope.is_granular() || scope.is_uniform_pile())
            && !scope.members.iter().any(|&slot| scope.is_driven(slot));
        Self {
            value: if is_fallback { value.max(SOLVER.fallback_substep_rate) } else { value },
            min,
            known,
            is_fallback,
        }
    }

    /// Raises the rate if the solved `partitions` were far too soft, and returns whether it did.
    pub fn raise_for_sudden_load(&mut self, partitions: &[Partition]) -> bool {
        let ratio = get_required_ratio(partitions, SOLVER.target_depth);
        let is_raised = ratio >= SOLVER.repeat_ratio && self.value < MAX_RATE;
        if is_raised {
            self.value = (self.value * ratio).min(MAX_RATE);
        }
        is_raised
    }

    /// Whether the solved `partitions` were too soft at the greatest rate.
    pub fn is_exhausted(&self, partitions: &[Partition]) -> bool {
        self.value >= MAX_RATE && get_required_ratio(partitions, SOLVER.target_depth) > SOLVER.substep_hysteresis[1]
    }

    /// Returns the rate to store in the island's balls after solving `partitions`, in [`BodyState::RATE_UNIT`]s.
    pub fn get_next(&self, partitions: &[Partition], has_sleepers: impl Fn() -> bool, scope: &IslandScope) -> u16 {
        let ratio = get_required_ratio(partitions, get_target_depth(partitions, scope.members.len()));
        let ([low, high], is_least) = (SOLVER.substep_hysteresis, self.value <= self.min + SOLVER.substep_count_slack);
        let get_units = |rate: f64| (rate / BodyState::RATE_UNIT).round() as u16;
        if self.is_fallback {
            get_units(self.min)
        } else if ratio > high || ratio < low && !is_least && !has_sleepers() {
            let change = (ratio - 1.0) * SOLVER.substep_adaptation * scope.context.interval.duration / STEP;
            let next = self.value + (self.value * change.abs()).max(BodyState::RATE_UNIT).copysign(change);
            get_units(next.clamp(self.min, MAX_RATE))
        } else if is_least && scope.members.len() <= SOLVER.max_stray_ball_count {
            BodyState::count_down(get_units(self.known))
        } else {
            get_units(self.value)
        }
    }
}

/// Returns the target overlap as a fraction of the contact size. It is greater in a flow, whose loads move between
/// contacts too quickly for an overlap to be visible.
fn get_target_depth(partitions: &[Partition], ball_count: usize) -> f64 {
    let flowing_count = partitions.iter().map(|partition| partition.limits.flowing_pair_count).sum::<f64>();
    let flow = (flowing_count / (SOLVER.flowing_pairs_per_ball * ball_count as f64)).min(1.0);
    SOLVER.target_depth + (SOLVER.flow_target_depth - SOLVER.target_depth) * flow
}

/// The multiple of the present rate at which the most compressed row would be at `target_depth`, or at the target for
/// links. A spring's stiffness goes with the square of the rate.
fn get_required_ratio(partitions: &[Partition], target_depth: f64) -> f64 {
    let get_compression = |Partition { record, .. }: &Partition| {
        (f64::from(record.max_depth) / target_depth).max(f64::from(record.max_stretch) / SOLVER.target_stretch)
    };
    partitions.iter().map(get_compression).fold(0.0, f64::max).sqrt()
}

/// Returns the stored rate of `body` or, if it has none, the rate that its contact loads require.
#[inline]
fn get_known_rate(body: &Body, scope: &IslandScope) -> f64 {
    if body.state.substep_rate > 0 || !body.state.is_supported {
        return f64::from(body.state.substep_rate) * BodyState::RATE_UNIT;
    }
    let get_rate = |contact: &CachedContact| {
        let other = match contact.collider.unpack() {
            ColliderId::Ball(id) => scope.system.get_body(id as usize),
            ColliderId::Wall(_) => body,
        };
        let depth = f64::from(contact.load.normal) * Softness::new(1.0, STEP).compliance;
        (depth / (SOLVER.target_depth * body.radius.min(other.radius))).sqrt().ceil()
    };
    scope.cache.get_owned(body.id).map(get_rate).fold(0.0, f64::max)
}
