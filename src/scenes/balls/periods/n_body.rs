//! Periodic motion of a few balls under mutual gravitation: Kepler orbits and the figure-eight orbit.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::orbit::Orbit;
use super::timer::PeriodTimer;
use crate::integrator::Motion;
use crate::model::Ball;
use crate::physics::PhysicsWorld;
use crate::readouts::{Readout, Reason, check_assumptions};

/// A ball that orbits a primary: the heavier ball with the strongest tidal force on it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Satellite {
    pub ball: usize,
    pub primary: usize,
    pub orbit: Orbit,
    offset: DVec2,
    /// Whether other balls have perturbed the orbit enough to invalidate Kepler's law.
    #[serde(default)]
    is_perturbed: bool,
}

fn get_relative_motion(ball: &Ball, other: &Ball) -> Motion {
    Motion { position: ball.position - other.position, velocity: ball.velocity - other.velocity }
}

impl Satellite {
    pub fn detect(world: &PhysicsWorld, ball: usize) -> Option<Self> {
        let satellite_ball = Some(world.ball(ball)).filter(|satellite_ball| !satellite_ball.fixed)?;
        let others = world.balls().enumerate().skip(world.magnet_count()).filter(|&(id, _)| id != ball);
        let is_heavier = |(id, other): &(usize, Ball)| {
            other.fixed
                || other.mass > satellite_ball.mass
                || other.mass == satellite_ball.mass && *id < ball && world.len() == 2
        };
        let get_tidal_strength =
            |(_, other): &(usize, Ball)| other.mass / other.position.distance(satellite_ball.position).powi(3);
        let (primary, other) =
            others.filter(is_heavier).max_by(|a, b| get_tidal_strength(a).total_cmp(&get_tidal_strength(b)))?;
        let (motion, mass) = (
            get_relative_motion(&satellite_ball, &other),
            other.mass + if other.fixed { 0.0 } else { satellite_ball.mass },
        );
        let orbit =
            Orbit::new(motion, world.config().gravitation * mass, satellite_ball.radius + other.radius..f64::INFINITY);
        let mut satellite =
            orbit.is_closed().then_some(Self { ball, primary, orbit, offset: motion.position, is_perturbed: false })?;
        satellite.check_perturbation(world);
        Some(satellite)
    }

    /// Withdraws the theory if the other balls' effect on the pair's relative acceleration is significant.
    pub fn check_perturbation(&mut self, world: &PhysicsWorld) {
        /// The period changes by a few times this fraction.
        const MAX_PERTURBATION: f64 = 0.005;
        let [satellite_ball, primary] = [self.ball, self.primary].map(|id| world.ball(id));
        let get_field = |source: &Ball, target: &Ball| {
            let offset = source.position - target.position;
            if target.fixed { DVec2::ZERO } else { offset * (source.mass / offset.length().powi(3)) }
        };
        let others = (world.magnet_count()..world.len())
            .filter(|id| ![self.ball, self.primary].contains(id))
            .map(|id| world.ball(id));
        let perturbation: DVec2 =
            others.map(|other| get_field(&other, &satellite_ball) - get_field(&other, &primary)).sum();
        let mutual_field = get_field(&primary, &satellite_ball) - get_field(&satellite_ball, &primary);
        if perturbation.length() > MAX_PERTURBATION * mutual_field.length() {
            self.is_perturbed = true;
            self.orbit.withdraw_theory();
        }
    }

    pub fn record_substep(&mut self, world: &PhysicsWorld, duration: f64) {
        let offset = get_relative_motion(&world.ball(self.ball), &world.ball(self.primary)).position;
        self.orbit.record_substep(std::mem::replace(&mut self.offset, offset), offset, duration);
    }

    pub fn get_readout(&self, world: &PhysicsWorld, assumptions: Result<(), Reason>) -> Readout {
        let reason = (world.len() > 2 || world.has_emitters).then_some(Reason::OrbitWeaklyPerturbed);
        let unperturbed = check_assumptions(&[(!self.is_perturbed, Reason::OrbitStronglyPerturbed)]);
        self.orbit.get_readout(assumptions.and(unperturbed)).with_difference_reason(reason)
    }
}

/// The orbit of three equal masses that Chenciner and Montgomery proved in 2000, at any size and angle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FigureEight {
    /// The ball that starts in the middle.
    pub ball: usize,
    axis: DVec2,
    period: f64,
    timer: PeriodTimer,
    pub disturbed: bool,
}

impl FigureEight {
    /// For G·m = 1 and outer balls at distance 1 from the middle one: its velocity along and across their line, and the
    /// period.
    const VELOCITY: DVec2 = DVec2::new(0.694234, 1.065450);
    const PERIOD: f64 = 6.325_913_98;

    pub fn detect(world: &PhysicsWorld) -> Option<Self> {
        let balls = <[Ball; 3]>::try_from(world.balls().take(4).collect::<Vec<_>>()).ok()?;
        let detect_with_middle = |ball: usize| {
            let [first, second] = [1, 2].map(|next| get_relative_motion(&balls[(ball + next) % 3], &balls[ball]));
            let (size, axis) = (first.position.length(), first.position.try_normalize()?);
            let speed = (world.config().gravitation * balls[ball].mass / size).sqrt();
            let velocity = DVec2::new(axis.dot(first.velocity), axis.perp_dot(first.velocity)) / (1.5 * speed);
            let errors = [
                (first.position + second.position) / size,
                (first.velocity - second.velocity) / speed,
                velocity.abs() - Self::VELOCITY,
            ];
            let period = Self::PERIOD * size / speed;
            errors.iter().all(|error| error.length() < 3e-5).then_some(Self {
                ball,
                axis,
                period,
                timer: PeriodTimer::new(0.0),
                disturbed: false,
            })
        };
        (0..3)
            .find_map(detect_with_middle)
            .filter(|_| balls.iter().all(|ball| !ball.fixed && ball.mass == balls[0].mass))
    }

    pub fn record_substep(&mut self, world: &PhysicsWorld, duration: f64) {
        let centroid = world.balls().take(3).map(|ball| ball.position).sum::<DVec2>() / 3.0;
        self.timer.record_sample((world.ball(self.ball).position - centroid).dot(self.axis), duration);
    }

    pub fn get_readout(&self, world: &PhysicsWorld, assumptions: Result<(), Reason>) -> Readout {
        let validity =
            assumptions.and(check_assumptions(&[(!self.disturbed && world.len() == 3, Reason::FigureEightDisturbed)]));
        Readout::new("period", "period", "s", self.timer.period)
            .with_theory(validity.map(|()| self.period), 1e-3 * self.period)
            .mark_main()
    }
}
