//! How long a cluster's substep may be, from its own speeds, curvatures, loads and stiffnesses.

use crate::integrator::STEP;
use crate::physics::config::SOLVER;

/// The greatest rates in a cluster, in radians a second.
#[derive(Clone, Copy, Debug, Default)]
pub struct SubstepRates {
    /// The rate at which a constraint's direction rotates.
    pub turning: f64,
    /// The squared angular frequency of a loaded constraint's transverse vibration.
    pub vibration_squared: f64,
    /// The rate of anything that limits only accuracy: a spring, a damper or a magnet's force.
    pub response: f64,
    pub has_links: bool,
}

impl SubstepRates {
    /// The substeps in a step for a cluster of `constraint_count` constraints. It has as many as stability needs, and
    /// more for accuracy as far as its budget allows. A cluster on straight surfaces needs one.
    pub fn get_substep_count(&self, constraint_count: usize) -> f64 {
        let (turn, budget) = match self.has_links {
            true => (SOLVER.link_turn, SOLVER.link_substep_budget),
            false => (SOLVER.contact_turn, SOLVER.contact_substep_budget),
        };
        let vibration = self.vibration_squared.sqrt();
        let for_accuracy = self.turning.max(vibration).max(self.response) * STEP / turn;
        let for_stability = (self.turning / SOLVER.max_constraint_turn).max(vibration / SOLVER.max_vibration_phase);
        for_accuracy.min(budget / constraint_count as f64).max(for_stability * STEP).max(1.0)
    }
}

/// The length of the fewest equal substeps, at `count` to a step, that fill `remaining` seconds.
#[inline]
pub fn divide_time(remaining: f64, count: f64) -> f64 {
    // The allowance keeps rounding from adding a substep.
    remaining / (remaining * count / STEP - 1e-6).ceil().max(1.0)
}

/// The radians that a vibration of angular `frequency` goes through in one substep of a linked cluster with
/// `constraint_count` constraints. A theory's tolerance allows for its square.
pub fn get_link_turn(frequency: f64, constraint_count: usize) -> f64 {
    let rates = SubstepRates { response: frequency, has_links: true, ..SubstepRates::default() };
    frequency * STEP / rates.get_substep_count(constraint_count)
}
