//! A gas behind a slow piston. No heat flows, so all the work stays in it: dE = −p·dA.
//!
//! With p·A = Z·N·kT and E = N·kT, that is dE/E = −Z·dA/A. For a dilute gas Z is 1, and E·A is constant.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use super::gas::{MIN_GAS_BALLS, are_balls_identical, compute_compressibility};
use crate::color::Color;
use crate::integrator::steps_to_seconds;
use crate::model::PartKind;
use crate::physics::SIDE_COUNT;
use crate::readouts::{Chart, Readout, Reason, Series, check_assumptions};
use crate::scenes::balls::assumptions::{Assumptions, Influence, Law};
use crate::scenes::balls::{AccuracyFlags, BallList, BallSystem, Energies};

const READOUT: &str = "gas_energy";

const ADIABATIC_GAS: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Wall, PartKind::Zone],
    laws: &[Law::RollingResistance, Law::WallMotion, Law::Belt],
    reasons: &[
        (Influence::Law(Law::Inelasticity), Reason::GasEnergyLoss),
        (Influence::Law(Law::MixedRestitution), Reason::GasEnergyLoss),
        (Influence::Law(Law::Friction), Reason::GasEnergyLoss),
        (Influence::Law(Law::Slowdown), Reason::GasEnergyLoss),
        (Influence::Law(Law::Cloth), Reason::GasEnergyLoss),
        (Influence::Law(Law::Gravity), Reason::GasUnderGravity),
        (Influence::Law(Law::MouseJoint), Reason::BallCarried),
    ],
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Piston {
    gas_is_left: bool,
    /// The energy and the length of the gas at the start of this stroke. Each stroke heats the gas slightly, so theory
    /// restarts from these.
    energy: f64,
    length: f64,
    stroke: u64,
}

/// Returns the x coordinate of the only listed wall, if that is vertical, seals the box, and only moves horizontally.
fn find_piston_x(system: &BallSystem) -> Option<f64> {
    let (walls, height) = (system.world.walls(), system.world.config().size.y);
    let ([wall], [segment]) = (walls.listed().as_slice(), &walls.segments()[SIDE_COUNT as usize..]) else {
        return None;
    };
    let [from, to] = [0, 1].map(|end| segment.get_end(end).point);
    let seals_box = segment.curvature == 0.0 && from.x == to.x && from.y.min(to.y) <= 0.0 && from.y.max(to.y) >= height;
    let pose = walls.get_pose(SIDE_COUNT, steps_to_seconds(system.world.clock)).filter(|pose| pose.spin == 0.0)?;
    (seals_box && wall.travel?.y == 0.0).then(|| pose.out_of_frame(from).x)
}

impl Piston {
    pub fn detect(system: &BallSystem) -> Option<Self> {
        let piston_x =
            find_piston_x(system).filter(|_| system.count() >= MIN_GAS_BALLS && are_balls_identical(system))?;
        let gas_is_left = system.get_ball(0).position.x < piston_x;
        let mut piston = Self { gas_is_left, energy: 0.0, length: 0.0, stroke: u64::MAX };
        piston.record_step(system);
        system.iter_free_balls().all(|ball| (ball.position.x < piston_x) == gas_is_left).then_some(piston)
    }

    fn get_length(&self, system: &BallSystem) -> f64 {
        let width = system.world.config().size.x;
        find_piston_x(system)
            .map_or(f64::NAN, |piston_x| if self.gas_is_left { piston_x } else { width - piston_x }.min(width))
    }

    fn get_period(system: &BallSystem) -> f64 {
        system.world.walls().listed().first().and_then(|wall| wall.period).unwrap_or(f64::INFINITY)
    }

    pub fn record_step(&mut self, system: &BallSystem) {
        let stroke = (steps_to_seconds(system.world.clock) / Self::get_period(system)) as u64;
        if std::mem::replace(&mut self.stroke, stroke) != stroke {
            (self.energy, self.length) = (Energies::from_world(&system.world).kinetic, self.get_length(system));
        }
    }

    pub fn get_readout(&self, system: &BallSystem, energies: Energies, accuracy: &AccuracyFlags) -> Readout {
        let size = system.world.config().size;
        let (count, length) = (system.count() as f64, self.get_length(system));
        let ball = system.iter_free_balls().next().unwrap_or_default();
        // Ball centres stay one radius from each wall.
        let (free_length, height) = (|length: f64| length - 2.0 * ball.radius, size.y - 2.0 * ball.radius);
        let fraction = |free_length: f64| count * PI * ball.radius * ball.radius / (free_length * height);
        let log_compression = libm::log(free_length(self.length) / free_length(length));
        let samples = (0..32).map(|index| {
            compute_compressibility(fraction(
                free_length(self.length) * libm::exp(-log_compression * (f64::from(index) + 0.5) / 32.0),
            ))
        });
        let adiabatic = self.energy * libm::exp(log_compression * samples.sum::<f64>() / 32.0);

        let travel = system.world.walls().listed().first().and_then(|wall| wall.travel).unwrap_or_default().length();
        let (speed, period) = ((2.0 * self.energy / (count * ball.mass)).sqrt(), Self::get_period(system));
        let (max_length, min_length) = (self.length.max(length), self.length.min(length));
        let free_path = 0.55 * ball.radius / fraction(free_length(max_length));
        let validity = check_assumptions(&[
            (PI * travel.max(max_length) / period < 0.1 * speed, Reason::PistonTooFast),
            (free_path < 0.01 * speed * period, Reason::TooFewCollisions),
            (
                fraction(free_length(min_length)) < 0.3 && min_length.min(size.y) > 20.0 * ball.radius,
                Reason::GasTooCompressed,
            ),
        ]);
        let tolerance = adiabatic * (0.03 + 1.5 / count.sqrt());
        Readout::new(READOUT, "energy of the gas", "J", energies.kinetic)
            .with_theory(
                ADIABATIC_GAS.check(system).and(validity).and(accuracy.check_energy_conserved()).map(|()| adiabatic),
                tolerance,
            )
            .mark_main()
    }
}

pub fn build_chart() -> Chart {
    Chart::over_time(
        "gas_energy",
        "Energy of the gas",
        "energy (J)",
        vec![Series::from_readout("measured", "measured", Color::from_palette(6), READOUT)],
    )
}
