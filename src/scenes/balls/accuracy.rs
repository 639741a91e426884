//! Records which approximate solver methods a world has needed since a baseline was taken.

use serde::{Deserialize, Serialize};

use crate::physics::{Exactness, PhysicsWorld};
use crate::readouts::{Reason, check_assumptions};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct AccuracyFlags {
    pub rested: bool,
    overlapped: bool,
    /// Whether there has been a large island, with compliant contacts.
    #[serde(default)]
    pub compliant: bool,
    overran: bool,
}

impl AccuracyFlags {
    /// Updates the flags after a step of `world`.
    pub fn record_step(&mut self, world: &PhysicsWorld) {
        self.rested |= world.exactness() >= Exactness::Resting;
        self.overlapped |= world.exactness() >= Exactness::Overlapping;
        self.compliant |= world.exactness() >= Exactness::Compliant;
        self.overran |= world.exactness() >= Exactness::Overrun;
    }

    pub fn check_no_overrun(&self) -> Result<(), Reason> {
        check_assumptions(&[(!self.overran, Reason::SolverOverrun)])
    }

    pub fn check_energy_conserved(&self) -> Result<(), Reason> {
        self.check_no_overrun()?;
        check_assumptions(&[(!self.overlapped, Reason::SoftContacts)])
    }
}
