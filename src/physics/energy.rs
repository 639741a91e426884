//! Heat and work, which the solver adds up as each law acts.
//!
//! Heat comes only from restitution below 1, friction, rolling resistance, drag and the damping of springs. The solver
//! never reads the total energy, so anything else that changes it shows in the ledger as an error.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::walls::SIDE_COUNT;

/// Running totals of one island, one step or a whole run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EnergyAccumulator {
    pub collisions: u64,
    /// The normal impulse taken by the left and right of the box (x), and by its floor and ceiling (y), in N·s.
    pub wall_impulse: DVec2,
    /// Joules dissipated by the laws that the user chose.
    #[serde(default)]
    pub heat: f64,
    /// Joules added by the user's edits and drags, and by moving walls.
    #[serde(default)]
    pub work: f64,
}

impl EnergyAccumulator {
    pub(super) fn add_wall_impulse(&mut self, segment: u32, impulse: f64) {
        if segment < SIDE_COUNT {
            self.wall_impulse[segment as usize / 2] += impulse;
        }
    }
}

impl std::ops::AddAssign for EnergyAccumulator {
    fn add_assign(&mut self, other: Self) {
        self.collisions += other.collisions;
        self.wall_impulse += other.wall_impulse;
        self.heat += other.heat;
        self.work += other.work;
    }
}
