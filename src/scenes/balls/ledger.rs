//! Energy accounting: the mechanical energy, and the heat and work that have changed it.
//!
//! The solver accumulates heat and work as each law acts, and never reads the energy. So energy + heat − work has an
//! independent theory, its initial value, and any difference from that is the solver's error.

use serde::{Deserialize, Serialize};

use super::accuracy::AccuracyFlags;
use super::assumptions::{Assumptions, Law};
use super::parts::link;
use super::{BallSystem, EnergyBaseline};
use crate::model::{Ball, LinkKind, PartKind};
use crate::physics::{Exactness, PhysicsWorld, WorldConfig};
use crate::readouts::{Readout, Reason};

/// The energies of the balls that are not fixed, in joules.
#[derive(Clone, Copy, Debug, Default)]
pub struct Energies {
    pub kinetic: f64,
    pub spin: f64,
    /// The potential energy of height above the floor, of magnets and of gravitation.
    pub potential: f64,
    pub springs: f64,
    /// The parts of the potential energy from gravitation and from magnets, which can cancel that of height.
    binding: f64,
    magnetic: f64,
}

impl Energies {
    pub fn from_world(world: &PhysicsWorld) -> Self {
        let ball_energies = Self::from_balls(world, world.iterate_unordered().map(|(_, ball, _)| ball));
        let binding = world.binding_energy();
        Self {
            potential: ball_energies.potential + binding,
            binding,
            springs: link::get_spring_energy(world),
            ..ball_energies
        }
    }

    /// Returns the energy of `balls`, excluding the interaction energy of springs and mutual gravitation.
    pub fn from_balls(world: &PhysicsWorld, balls: impl Iterator<Item = Ball>) -> Self {
        let (WorldConfig { gravity, inertia, .. }, mut sums) = (*world.config(), Self::default());
        let wells: Vec<_> = world.wells().collect();
        for ball in balls.filter(|ball| !ball.fixed) {
            sums.kinetic += ball.get_kinetic_energy();
            sums.spin += ball.get_spin_energy(inertia);
            sums.potential += ball.mass * gravity * ball.position.y;
            for well in &wells {
                sums.magnetic += well.get_potential(ball.position, ball.radius, ball.mass);
            }
        }
        Self { potential: sums.potential + sums.magnetic, ..sums }
    }

    pub fn get_total(&self) -> f64 {
        self.kinetic + self.spin + self.potential + self.springs
    }

    /// Returns the sum of the absolute values of all the terms.
    pub fn get_magnitude(&self) -> f64 {
        let height_energy = self.potential - self.binding - self.magnetic;
        self.kinetic + self.spin + self.springs + height_energy.abs() + self.binding.abs() + self.magnetic.abs()
    }
}

/// The permitted error of the balance, as a fraction of the energy throughput: while every island has been solved
/// exactly, and once there has been a large island or many gravitating balls.
const EXACT_TOLERANCE: f64 = 1e-3;
const COMPLIANT_TOLERANCE: f64 = 1e-2;
/// With more gravitating balls than this, `COMPLIANT_TOLERANCE` applies.
const MAX_EXACT_GRAVITATING_COUNT: usize = 16;

/// The parts whose energy [`Energies`] counts, and the laws whose heat and work the solver accumulates.
const BALANCE: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Wall, PartKind::Link, PartKind::Magnet, PartKind::Tap, PartKind::Zone],
    laws: &[
        Law::Gravity,
        Law::Gravitation,
        Law::Inelasticity,
        Law::MixedRestitution,
        Law::Friction,
        Law::RollingResistance,
        Law::Slowdown,
        Law::Cloth,
        Law::Damping,
        Law::PassThrough,
        Law::WallMotion,
        Law::Belt,
        Law::Drain,
        Law::MouseJoint,
    ],
    reasons: &[],
};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct EnergyLedger {
    /// The initial value of energy + heat − work.
    #[serde(flatten, with = "SavedBaseline")]
    baseline: EnergyBaseline,
    /// `None` in files of formats 1 and 2.
    throughput: Option<Throughput>,
}

/// The keys under which the table `state.balance` stores the ledger's baseline.
#[derive(Serialize, Deserialize)]
#[serde(remote = "EnergyBaseline")]
struct SavedBaseline {
    #[serde(rename = "opening")]
    energy: f64,
    #[serde(rename = "record")]
    accuracy: AccuracyFlags,
}

/// The scale of the energy that has passed through the system. It excludes kinetic energy gained since the start, so an
/// error cannot widen its own tolerance.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Throughput {
    /// The magnitude of the initial energy, plus the absolute values of all work up to `counted_work`.
    supplied: f64,
    counted_work: f64,
    /// The maximum magnitude of the magnets' potential energy so far.
    magnetic: f64,
    /// Whether there has been a large island in a world with rods or elastic contacts, which make no heat.
    #[serde(default)]
    #[serde(rename = "has_absorbed_blows")]
    has_absorbed_impacts: bool,
}

impl EnergyLedger {
    pub fn new(world: &PhysicsWorld) -> Self {
        let (energies, totals) = (Energies::from_world(world), world.totals);
        let throughput =
            Throughput { supplied: energies.get_magnitude(), counted_work: totals.work, ..Throughput::default() };
        Self {
            baseline: EnergyBaseline::new(energies.get_total() + totals.heat - totals.work),
            throughput: Some(throughput),
        }
    }

    /// Returns `saved`, or a new ledger if that is missing or contains the errors of an earlier format's solver.
    pub fn restore(saved: Option<Self>, world: &PhysicsWorld) -> Self {
        saved.filter(|ledger| ledger.throughput.is_some()).unwrap_or_else(|| Self::new(world))
    }

    /// Updates the ledger after a step of `world`.
    pub fn record_step(&mut self, world: &PhysicsWorld) {
        let accuracy = &mut self.baseline.accuracy;
        accuracy.record_step(world);
        accuracy.compliant |= world.config().gravitation > 0.0 && world.len() > MAX_EXACT_GRAVITATING_COUNT;
        let throughput = self.throughput.get_or_insert_default();
        throughput.supplied += (world.totals.work - throughput.counted_work).abs();
        throughput.counted_work = world.totals.work;
        throughput.has_absorbed_impacts |= world.exactness() >= Exactness::Compliant
            && (world.config().restitution == 1.0 || world.links().iter().any(|link| link.kind == LinkKind::Rod));
        if world.magnet_count() > 0 {
            let energies = Energies::from_balls(world, world.iterate_unordered().map(|(_, ball, _)| ball));
            throughput.magnetic = throughput.magnetic.max(energies.magnetic.abs());
        }
    }

    /// Returns the permitted difference between the balance and its theory, in joules.
    fn get_tolerance(&self, world: &PhysicsWorld, energies: Energies) -> f64 {
        let Throughput { supplied, counted_work, magnetic, .. } = self.throughput.unwrap_or_default();
        let supplied = supplied + (world.totals.work - counted_work).abs();
        let fraction = if self.baseline.accuracy.compliant { COMPLIANT_TOLERANCE } else { EXACT_TOLERANCE };
        fraction * supplied.max(magnetic + energies.binding.abs())
    }

    /// Returns the energy readouts, starting with `energy`. The scene supplies its `theory`, and the tolerance that
    /// applies when there are no magnets and no gravitation.
    pub fn get_readouts(
        &self,
        system: &BallSystem,
        energies: Energies,
        theory: Result<f64, Reason>,
        energy_tolerance: f64,
    ) -> Vec<Readout> {
        let world = &system.world;
        let (heat, work, tolerance) = (world.totals.heat, world.totals.work, self.get_tolerance(world, energies));
        let has_fields = world.magnet_count() > 0 || world.config().gravitation > 0.0;
        let energy_tolerance = if has_fields { tolerance } else { energy_tolerance };
        let validity = self.baseline.accuracy.check_no_overrun().and(BALANCE.check(system));
        let balance = Readout::new("energy_balance", "energy + heat − work", "J", energies.get_total() + heat - work)
            .with_theory(validity.map(|()| self.baseline.energy), tolerance);
        let has_absorbed_impacts = self.throughput.is_some_and(|throughput| throughput.has_absorbed_impacts);

        let balance = balance.with_difference_reason(has_absorbed_impacts.then_some(Reason::AbsorbedImpacts));
        let balance = Readout { note: Some("Its difference from theory is the solver's error."), ..balance };
        let (is_dissipative, is_driven) = (theory.is_err(), world.walls().has_driving_walls() || world.has_emitters);
        let has_springs = world.links().iter().any(|link| link.kind == LinkKind::Spring);
        let springs = has_springs.then(|| Readout::new("spring_energy", "energy in springs", "J", energies.springs));
        let readouts = [
            Readout::new("energy", "total energy", "J", energies.get_total())
                .with_theory(theory, energy_tolerance)
                .mark_main(),
            Readout { main: is_dissipative, ..balance },
            Readout::new("kinetic_energy", "kinetic energy", "J", energies.kinetic),
            Readout::new("potential_energy", "potential energy", "J", energies.potential),
            Readout::new("spin_energy", "energy of spin", "J", energies.spin),
            Readout::new("heat", "heat", "J", heat),
            Readout { main: is_driven, ..Readout::new("work", "work put in", "J", work) },
        ];
        readouts.into_iter().chain(springs).collect()
    }
}
