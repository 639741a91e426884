//! A ball that swings from a fixed point on one rod or rope.
//!
//! From an angle A its period is 2π·√(L/g) divided by the arithmetic-geometric mean of 1 and cos(A/2).

use std::f64::consts::TAU;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::timer::PeriodTimer;
use crate::integrator::Motion;
use crate::model::{LinkEnd, LinkKind, ResolvedLink};
use crate::physics::{PhysicsWorld, get_link_turn};
use crate::readouts::{Readout, Reason, check_assumptions};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pendulum {
    /// The ball's world index.
    pub ball: usize,
    /// The cosine of the amplitude that its energy gives it. `None` until the link is taut at its full length.
    furthest: Option<f64>,
    timer: PeriodTimer,
    /// Whether anything has ever touched it.
    struck: bool,
}

/// Returns a ball's only link and the pivot, if the link is a rod or a rope whose other end is fixed.
pub fn find_suspension(world: &PhysicsWorld, ball: usize) -> Option<(&ResolvedLink, DVec2)> {
    let mut links = world.get_link_ids(ball).map(|link| &world.links()[link]);
    let link = links.next().filter(|link| {
        matches!(link.kind, LinkKind::Rod | LinkKind::Rope) && links.len() == 0 && !world.ball(ball).fixed
    })?;
    let pivot = link.ends.into_iter().find(|&end| end != LinkEnd::Ball(ball as u32))?;
    pivot.as_ball().is_none_or(|id| world.ball(id).fixed).then(|| (link, world.get_motion(pivot).position))
}

impl Pendulum {
    pub fn detect(world: &PhysicsWorld, ball: usize) -> Option<Self> {
        let mut pendulum = Self { ball, furthest: None, timer: PeriodTimer::default(), struck: false };
        find_suspension(world, ball).filter(|_| world.config().gravity > 0.0)?;
        pendulum.restart_measurement(world);
        Some(pendulum)
    }

    /// Returns the link, the ball's offset from the pivot, and its tangential velocity.
    fn get_state<'a>(&self, world: &'a PhysicsWorld) -> Option<(&'a ResolvedLink, DVec2, f64)> {
        let ((link, pivot), Motion { position, velocity }) =
            (find_suspension(world, self.ball)?, world.get_motion(LinkEnd::Ball(self.ball as u32)));
        Some((link, position - pivot, (position - pivot).normalize_or_zero().perp_dot(velocity)))
    }

    fn restart_measurement(&mut self, world: &PhysicsWorld) {
        let Some((link, offset, speed)) = self.get_state(world) else { return };
        let radial_speed = offset.dot(world.ball(self.ball).velocity) / link.length;
        // A rod removes any radial velocity at once.
        let is_taut =
            link.kind == LinkKind::Rod || radial_speed.abs() < 1e-3 * (world.config().gravity * link.length).sqrt();
        let is_suspended = (offset.length() - link.length).abs() < 1e-5 * link.length && is_taut;
        self.furthest =
            is_suspended.then(|| (-offset.y - 0.5 * speed * speed / world.config().gravity) / offset.length());
        self.timer = PeriodTimer::new(speed);
    }

    pub fn record_substep(&mut self, world: &PhysicsWorld, duration: f64) {
        if let Some((_, _, speed)) = self.get_state(world) {
            self.timer.record_sample(speed, duration);
        }
    }

    /// Restarts the measurement after a step in which the ball was `touched`, or while the link is slack.
    pub fn record_step(&mut self, world: &PhysicsWorld, touched: bool) {
        self.struck |= touched;
        if touched || self.furthest.is_none() {
            self.restart_measurement(world);
        }
    }

    /// Returns the measured period twice: with the exact theory, and with the small-angle approximation.
    pub fn get_readouts(&self, world: &PhysicsWorld, assumptions: Result<(), Reason>) -> Option<[Readout; 2]> {
        let (link, cos_amplitude) = (self.get_state(world)?.0, self.furthest.unwrap_or(1.0));
        let frequency = (world.config().gravity / link.length).sqrt();
        let (mean, _) = (0..8)
            .fold((1.0, (0.5 + 0.5 * cos_amplitude).sqrt()), |(a, b): (f64, f64), _| (a.midpoint(b), (a * b).sqrt()));
        let validity = assumptions.and(check_assumptions(&[
            (self.furthest.is_some(), Reason::LinkNotTaut),
            (cos_amplitude < 1.0 - 1e-8, Reason::PendulumAtRest),
            (cos_amplitude > -0.997, Reason::PendulumInverted),
            (link.kind == LinkKind::Rod || cos_amplitude > -1e-4, Reason::RopeGoesSlack),
        ]));
        let (period, measured) = (TAU / (frequency * mean), self.timer.period.filter(|_| cos_amplitude < 1.0 - 1e-8));
        let tolerance = period * (1e-3 + get_link_turn(frequency, 1).powi(2) / (1.0 + cos_amplitude));
        let set_main = |readout| Readout { main: !self.struck && cos_amplitude < 1.0 - 1e-8, ..readout };
        Some([
            set_main(Readout::new("period", "period", "s", measured).with_theory(validity.map(|()| period), tolerance)),
            set_main(
                Readout::new("small_angle_period", "small angles", "s", measured)
                    .with_theory(validity.map(|()| TAU / frequency), 0.0),
            )
            .with_difference_reason(Some(Reason::SmallAngleApproximation)),
        ])
    }
}
