//! The implicit spring and damper that make a row compliant (the soft constraint of Box2D 3).

use crate::integrator::STEP;
use crate::physics::config::SOLVER;

/// The coefficients for one stiffness and one substep length. A spring's frequency is a fixed fraction of the island's
/// *substep rate*, in substeps a step, so an island that needs stiffer springs takes more substeps.
#[derive(Clone, Copy, Debug)]
pub struct Softness {
    /// The substep, in seconds.
    pub duration: f64,
    /// Per second: the speed at which the spring would push for each metre of overlap.
    pub bias_rate: f64,
    /// The fraction of the rigid solution that is kept.
    pub mass_scale: f64,
    /// In s²: the overlap at rest for each m/s² of load.
    pub compliance: f64,
}

impl Softness {
    /// `duration` must be at most about a step divided by `substep_rate`, which need not be a whole number.
    pub fn new(substep_rate: f64, duration: f64) -> Self {
        let frequency = SOLVER.spring_phase * substep_rate / STEP;
        let phase = frequency * duration;
        let damping = 2.0 * SOLVER.spring_damping_ratio + phase;
        Self {
            duration,
            bias_rate: frequency / damping,
            mass_scale: phase * damping / (1.0 + phase * damping),
            compliance: (frequency * frequency).recip(),
        }
    }
}
