//! The initial conditions for theory: the energy, momentum and arrangement when the user last changed the scene.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::collisions::CollisionExperiment;
use super::gas::Gas;
use super::mixture::Mixture;
use super::piston::Piston;
use crate::canvas::{BELOW, Canvas};
use crate::integrator::steps_to_seconds;
use crate::model::PartKind;
use crate::readouts::{Readout, Reason, check_assumptions, format_rounded};
use crate::scenes::balls::assumptions::{Assumptions, Influence, Law};
use crate::scenes::balls::{BallList, BallSystem, Energies, EnergyBaseline};

/// With more balls than this, one is always hitting a wall, so momentum has no theory.
const MAX_BALLS_FOR_MOMENTUM: usize = 1000;

/// For horizontal momentum, between impacts on the sides of the box. Pegs and anchored links are checked separately.
const MOMENTUM_X: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Link, PartKind::Zone],
    laws: &[
        Law::Gravity,
        Law::Gravitation,
        Law::Inelasticity,
        Law::MixedRestitution,
        Law::Friction,
        Law::RollingResistance,
    ],
    reasons: &[
        (Influence::Part(PartKind::Wall), Reason::HasWalls),
        (Influence::Law(Law::Slowdown), Reason::SlowdownMomentumLoss),
        (Influence::Law(Law::Cloth), Reason::SlowdownMomentumLoss),
        (Influence::Law(Law::MouseJoint), Reason::BallCarried),
    ],
};

/// The slowdown acts only horizontally.
const MOMENTUM_Y: Assumptions = Assumptions {
    laws: &[
        Law::Gravity,
        Law::Gravitation,
        Law::Inelasticity,
        Law::MixedRestitution,
        Law::Friction,
        Law::RollingResistance,
        Law::Slowdown,
    ],
    ..MOMENTUM_X
};

/// Sums over the balls that are not fixed.
#[derive(Default)]
struct MomentumTotals {
    count: usize,
    mass: f64,
    momentum: DVec2,
}

impl MomentumTotals {
    fn from_system(system: &BallSystem) -> Self {
        let mut totals = Self::default();
        for ball in system.iter_free_balls() {
            totals.count += 1;
            totals.mass += ball.mass;
            totals.momentum += ball.velocity * ball.mass;
        }
        totals
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BounceBaseline {
    /// Steps since the baseline was taken.
    pub steps: u64,
    #[serde(flatten)]
    energy: EnergyBaseline,
    #[serde(flatten)]
    pub gas: Gas,

    /// Whether the user has ever listed, kicked or edited the balls.
    #[serde(default)]
    pub pushed: bool,
    momentum: [Momentum; 2],
    experiment: Option<CollisionExperiment>,
    pub piston: Option<Piston>,
    pub mixture: Option<Mixture>,
}

/// One component of the total momentum, as it was after a wall last changed it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Momentum {
    value: f64,
    wall_impulse: f64,
    steps_since: u64,
    /// False on a step in which a wall was touched.
    isolated: bool,
}

impl BounceBaseline {
    pub fn new(system: &BallSystem, pushed: bool) -> Self {
        let (totals, impulse) = (MomentumTotals::from_system(system), system.world.totals.wall_impulse);
        Self {
            steps: 0,
            energy: EnergyBaseline::from_world(&system.world),
            gas: Gas::new(system),

            pushed,
            momentum: [0, 1].map(|axis| Momentum {
                value: totals.momentum[axis],
                wall_impulse: impulse[axis],
                steps_since: 0,
                isolated: true,
            }),
            experiment: CollisionExperiment::detect(system),
            piston: Piston::detect(system),
            mixture: Mixture::detect(system),
        }
    }

    pub fn record_step(&mut self, system: &BallSystem, hold_count: bool) {
        self.steps += 1;
        self.energy.accuracy.record_step(&system.world);
        self.gas.update(system, self.steps, self.get_conserved_energy(system).is_ok());
        if let Some(piston) = &mut self.piston {
            piston.record_step(system);
        }
        let has_wall_impulse =
            [0, 1].map(|axis| system.world.totals.wall_impulse[axis] != self.momentum[axis].wall_impulse);
        for (axis, momentum) in self.momentum.iter_mut().enumerate() {
            let wall_impulse = system.world.totals.wall_impulse[axis];
            // A rough wall also applies a tangential impulse.
            if !(has_wall_impulse[axis] || has_wall_impulse[1 - axis] && system.world.material_flags().rough) {
                momentum.steps_since += 1;
                momentum.isolated = true;
            } else if system.count() <= MAX_BALLS_FOR_MOMENTUM {
                *momentum = Momentum {
                    value: MomentumTotals::from_system(system).momentum[axis],
                    wall_impulse,
                    steps_since: 0,
                    isolated: false,
                };
            }
        }
        if let Some(experiment) = &mut self.experiment {
            experiment.record_step(system, hold_count);
        }
    }

    fn get_conserved_energy(&self, system: &BallSystem) -> Result<f64, Reason> {
        self.energy.get_conserved_energy(&EnergyBaseline::CONSERVATION, system)
    }

    pub fn get_temperature(&self, system: &BallSystem) -> Result<f64, Reason> {
        self.gas.get_temperature(system, self.get_conserved_energy(system))
    }

    fn get_conserved_momentum(&self, system: &BallSystem, totals: &MomentumTotals, axis: usize) -> Result<f64, Reason> {
        let (config, Momentum { value, steps_since, isolated, .. }) = (system.world.config(), self.momentum[axis]);
        check_assumptions(&[
            (totals.count == system.world.len(), Reason::PegImpulse),
            (
                system.world.links().iter().all(|link| link.ends.iter().all(|end| end.as_ball().is_some())),
                Reason::AnchorImpulse,
            ),
        ])?;
        [MOMENTUM_X, MOMENTUM_Y][axis].check(system)?;
        check_assumptions(&[(isolated && system.count() <= MAX_BALLS_FOR_MOMENTUM, Reason::WallImpulse)])?;
        self.energy.accuracy.check_no_overrun()?;
        Ok(value + [0.0, -totals.mass * config.gravity][axis] * steps_to_seconds(steps_since))
    }

    /// Returns the readouts of the detected experiment, and then those of energy and momentum.
    pub fn get_measurements(&self, system: &BallSystem) -> Vec<Readout> {
        let (totals, EnergyBaseline { energy: initial_energy, accuracy }) =
            (MomentumTotals::from_system(system), self.energy);
        // Resting contacts are solved in f32, and to second order in time.
        let relative_tolerance = if accuracy.rested || system.world.config().gravitation > 0.0 { 1e-3 } else { 1e-9 };
        let (energies, conserved_energy) = (Energies::from_world(&system.world), self.get_conserved_energy(system));
        let momentum = |axis: usize, name, label| {
            let scale = (2.0 * totals.mass * initial_energy.abs().max(energies.kinetic)).sqrt();
            Readout::new(name, label, "kg·m/s", totals.momentum[axis])
                .with_theory(self.get_conserved_momentum(system, &totals, axis), relative_tolerance * scale)
        };
        let has_few_balls = system.count() <= 20;
        let collisions = system.get_collision_readout().mark_main();
        let mut readouts = self
            .experiment
            .as_ref()
            .map_or(vec![collisions.clone()], |experiment| experiment.get_readouts(collisions, &accuracy));
        readouts.extend(self.piston.iter().map(|piston| piston.get_readout(system, energies, &accuracy)));
        readouts.extend(self.mixture.iter().flat_map(|mixture| mixture.get_readouts(system, conserved_energy)));
        readouts.extend(system.ledger.get_readouts(
            system,
            energies,
            conserved_energy,
            relative_tolerance * initial_energy.abs(),
        ));
        readouts.extend([
            Readout { main: has_few_balls, ..momentum(0, "momentum_x", "momentum x") },
            Readout { main: has_few_balls, ..momentum(1, "momentum_y", "momentum y") },
        ]);
        readouts
    }

    /// Draws the experiment's result in large text, so that it is legible on a projector.
    pub fn draw_headline(&self, system: &BallSystem, canvas: &mut Canvas) {
        if !self.experiment.as_ref().is_some_and(CollisionExperiment::has_headline) {
            return;
        }
        let Readout { label, unit, value, theory, .. } = self.get_measurements(system).swap_remove(0);
        let top = system.world.config().size * DVec2::new(0.5, 1.0) - DVec2::Y * canvas.view.points_to_metres(12.0);
        let format_value = |value: Option<f64>| value.map_or("…".into(), |value| format_rounded(value, 5));
        canvas.draw_text(format!("{label}  {} {unit}", format_value(value)), top, BELOW, 22.0, canvas.theme.text);
        if !canvas.shows_theory {
            return;
        }
        canvas.draw_text(
            theory.map_or("no theory holds".into(), |_| format!("theory  {} {unit}", format_value(theory))),
            top - DVec2::Y * canvas.view.points_to_metres(30.0),
            BELOW,
            14.0,
            canvas.theme.muted,
        );
    }
}
