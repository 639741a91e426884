//! Measures the periods of oscillations and orbits, and compares them with theory. Each is detected from the parts, not
//! from the preset, and again whenever the user changes the scene. Balls are identified by world index here.

pub mod divergence;
mod modes;
mod n_body;
mod orbit;
mod pendulum;
mod timer;

use std::cell::LazyCell;

use glam::DVec2;
use modes::SpringModes;
use n_body::{FigureEight, Satellite};
pub use orbit::Orbit;
use pendulum::Pendulum;
pub use pendulum::find_suspension;
use serde::{Deserialize, Serialize};

use super::assumptions::{Assumptions, Influence, Law};
use super::{AccuracyFlags, BallSystem, MAX_WATCHED_COUNT};
use crate::canvas::Canvas;
use crate::model::PartKind;
use crate::physics::PhysicsWorld;
use crate::readouts::{Readout, Reason};

/// Only this many of the first balls are examined for links.
const MAX_TIMED_BALLS: usize = 32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Periods {
    record: AccuracyFlags,
    pendulums: Vec<Pendulum>,
    springs: Vec<SpringModes>,
    satellites: Vec<Satellite>,
    eight: Option<FigureEight>,
}

/// For pendulums and springs: between contacts, only uniform gravity and its links act on a ball.
const LINKED_MOTION: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Wall, PartKind::Link, PartKind::Tap, PartKind::Zone],
    laws: &[
        Law::Gravity,
        Law::Inelasticity,
        Law::MixedRestitution,
        Law::Friction,
        Law::RollingResistance,
        Law::PassThrough,
        Law::WallMotion,
        Law::Belt,
        Law::Drain,
    ],
    reasons: &[
        (Influence::Part(PartKind::Magnet), Reason::OtherForces),
        (Influence::Law(Law::Gravitation), Reason::OtherForces),
        (Influence::Law(Law::Slowdown), Reason::DragEnergyLoss),
        (Influence::Law(Law::Cloth), Reason::DragEnergyLoss),
        (Influence::Law(Law::Damping), Reason::DragEnergyLoss),
        (Influence::Law(Law::MouseJoint), Reason::PartCarried),
    ],
};

/// For orbits: between contacts, only mutual gravitation acts on a ball.
const ORBITAL_MOTION: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Wall, PartKind::Tap, PartKind::Zone],
    laws: &[
        Law::Gravitation,
        Law::Inelasticity,
        Law::MixedRestitution,
        Law::Friction,
        Law::RollingResistance,
        Law::PassThrough,
        Law::WallMotion,
        Law::Belt,
        Law::Drain,
    ],
    reasons: &[
        (Influence::Law(Law::Gravity), Reason::OtherForces),
        (Influence::Part(PartKind::Magnet), Reason::OtherForces),
        (Influence::Part(PartKind::Link), Reason::OtherForces),
        (Influence::Law(Law::Slowdown), Reason::DragEnergyLoss),
        (Influence::Law(Law::Cloth), Reason::DragEnergyLoss),
        (Influence::Law(Law::Damping), Reason::DragEnergyLoss),
        (Influence::Law(Law::MouseJoint), Reason::PartCarried),
    ],
};

impl Periods {
    pub fn detect(world: &PhysicsWorld) -> Self {
        let linked = (world.magnet_count()..world.len())
            .take(MAX_TIMED_BALLS)
            .filter(|&ball| world.get_link_ids(ball).len() > 0);
        let can_orbit = world.config().gravitation > 0.0 && world.len() <= MAX_WATCHED_COUNT;
        Self {
            record: AccuracyFlags::default(),
            pendulums: linked.clone().filter_map(|ball| Pendulum::detect(world, ball)).collect(),
            springs: linked.filter_map(|ball| SpringModes::detect(world, ball)).collect(),
            satellites: (world.magnet_count()..world.len())
                .take_while(|_| can_orbit)
                .filter_map(|ball| Satellite::detect(world, ball))
                .collect(),
            eight: FigureEight::detect(world).filter(|_| can_orbit && world.magnet_count() == 0),
        }
    }

    /// Returns the indices of the measured balls.
    pub fn get_balls(&self) -> impl Iterator<Item = usize> {
        (self.pendulums.iter().map(|item| item.ball))
            .chain(self.get_spring_balls())
            .chain(self.satellites.iter().flat_map(|item| [item.ball, item.primary]))
            .chain(self.eight.iter().flat_map(|item| [item.ball, 2]))
    }

    /// Whether a saved copy is consistent, and all its measured balls are in the range `balls`.
    pub fn is_valid_for(&self, balls: std::ops::Range<usize>) -> bool {
        self.get_balls().all(|ball| balls.contains(&ball)) && self.springs.iter().all(SpringModes::is_consistent)
    }

    /// Updates the measurements after a substep of `duration` seconds.
    pub fn record_substep(&mut self, world: &PhysicsWorld, duration: f64) {
        for pendulum in &mut self.pendulums {
            pendulum.record_substep(world, duration);
        }
        for modes in &mut self.springs {
            modes.record_substep(world, duration);
        }
        for satellite in &mut self.satellites {
            satellite.record_substep(world, duration);
        }
        if let Some(eight) = &mut self.eight {
            eight.record_substep(world, duration);
        }
    }

    pub fn record_step(&mut self, world: &PhysicsWorld) {
        self.record.record_step(world);
        for pendulum in &mut self.pendulums {
            pendulum.record_step(world, world.was_touched(pendulum.ball));
        }
        for modes in &mut self.springs {
            modes.record_step(world);
        }
        for satellite in &mut self.satellites {
            if world.was_touched(satellite.ball) || world.was_touched(satellite.primary) {
                satellite.orbit.withdraw_theory();
            }
            satellite.check_perturbation(world);
        }
        if let Some(eight) = &mut self.eight {
            eight.disturbed |= (0..3).any(|ball| world.was_touched(ball));
        }
    }

    /// Returns each readout with the index of its ball, or with `None` if it concerns several.
    pub fn get_readouts(&self, system: &BallSystem) -> Vec<(Option<usize>, Readout)> {
        let world = &system.world;
        // The checks are lazy, because each examines every wall and most scenes need neither.
        let linked_motion = LazyCell::new(|| LINKED_MOTION.check(system));
        let orbital_motion = LazyCell::new(|| ORBITAL_MOTION.check(system));
        // With many pendulums, only the first few periods are main readouts.
        let pendulums = self.pendulums.iter().enumerate().filter_map(|(index, item)| {
            let [period, simple] = item.get_readouts(world, *linked_motion)?;
            let main_flags = [period.main && index < 6, simple.main && self.pendulums.len() <= 3];
            Some(
                [period, simple]
                    .into_iter()
                    .zip(main_flags)
                    .map(|(readout, main)| (item.ball, Readout { main, ..readout })),
            )
        });
        let springs = self.springs.iter().flat_map(|modes| modes.get_readouts(world, *linked_motion));
        let satellites = self.satellites.iter().map(|satellite| {
            (satellite.ball, satellite.get_readout(world, self.record.check_energy_conserved().and(*orbital_motion)))
        });
        let ball_readouts = pendulums.flatten().chain(springs).chain(satellites);
        let shared = self
            .eight
            .iter()
            .map(|item| item.get_readout(world, *orbital_motion))
            .chain(divergence::get_readouts(world).into_iter().flatten());
        let apply_overrun_check = |readout: Readout| match self.record.check_no_overrun() {
            Err(reason) if readout.theory.is_some() => readout.with_theory(Err(reason), 0.0),
            _ => readout,
        };
        ball_readouts
            .map(|(ball, readout)| (Some(ball), apply_overrun_check(readout)))
            .chain(shared.map(|readout| (None, apply_overrun_check(readout))))
            .collect()
    }

    /// Returns the indices of the balls that have a displacement readout.
    pub fn get_spring_balls(&self) -> impl Iterator<Item = usize> {
        self.springs.iter().flat_map(|item| &item.balls).map(|&(ball, _)| ball)
    }

    /// Draws the predicted orbits. `get_drawn_position` returns a ball's interpolated position.
    pub fn draw(&self, system: &BallSystem, canvas: &mut Canvas, get_drawn_position: impl Fn(usize) -> DVec2) {
        if self.satellites.is_empty() || !ORBITAL_MOTION.are_met_by(system) {
            return;
        }
        for Satellite { ball, primary, orbit, .. } in &self.satellites {
            orbit.draw(canvas, get_drawn_position(*primary), system.world.ball(*ball).color);
        }
    }
}
