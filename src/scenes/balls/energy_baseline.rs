//! The energy from which a theory of conservation starts.

use serde::{Deserialize, Serialize};

use super::assumptions::{Assumptions, Influence, Law};
use super::{AccuracyFlags, BallSystem, Energies};
use crate::model::PartKind;
use crate::physics::PhysicsWorld;
use crate::readouts::Reason;

/// An initial energy, and the approximations that the solver has made since. Saved state tables flatten it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct EnergyBaseline {
    /// In joules.
    pub energy: f64,
    #[serde(default, rename = "record")]
    pub accuracy: AccuracyFlags,
}

impl EnergyBaseline {
    /// What can be present without adding or removing mechanical energy.
    pub const CONSERVATION: Assumptions = Assumptions {
        parts: &[PartKind::Ball, PartKind::Wall, PartKind::Magnet, PartKind::Zone],
        laws: &[Law::Gravity, Law::Gravitation, Law::PassThrough, Law::Belt],
        reasons: &[
            (Influence::Law(Law::Damping), Reason::DampingEnergyLoss),
            (Influence::Law(Law::MouseJoint), Reason::BallCarried),
            (Influence::Law(Law::Inelasticity), Reason::InelasticImpacts),
            (Influence::Law(Law::MixedRestitution), Reason::InelasticImpacts),
            (Influence::Law(Law::Friction), Reason::FrictionHeat),
            (Influence::Law(Law::RollingResistance), Reason::FrictionHeat),
            (Influence::Law(Law::WallMotion), Reason::MovingWallWork),
            (Influence::Part(PartKind::Link), Reason::LinkHeat),
        ],
    };

    pub fn new(energy: f64) -> Self {
        Self { energy, accuracy: AccuracyFlags::default() }
    }

    pub fn from_world(world: &PhysicsWorld) -> Self {
        Self::new(Energies::from_world(world).get_total())
    }

    /// Returns the initial energy, or the reason why it may not be conserved: `system` violates `assumptions`, or the
    /// solver has needed an approximate method.
    pub fn get_conserved_energy(&self, assumptions: &Assumptions, system: &BallSystem) -> Result<f64, Reason> {
        assumptions.check(system)?;
        self.accuracy.check_energy_conserved().map(|()| self.energy)
    }
}
