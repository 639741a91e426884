//! Integrates one ball's flight with that ball's own scheme.
//!
//! The acceleration is g − k·|v|·v, with k = ½·ρ·Cd·πr²/m. The state at any instant is one partial step of the scheme
//! from the *anchor*, the state at the start of the scheme's step. Impact times are therefore as accurate as the
//! scheme.

use glam::DVec2;

use crate::integrator::{Dynamics, Motion, STEP, Scheme};
use crate::model::{Ball, ListedBall, clamp_to_box, clamp_velocity};
use crate::physics::{Side, is_bounce};

/// The radius in metres at which a ball stops shrinking, so that it stays visible.
const MIN_RADIUS: f64 = 0.05;
/// After this many impacts in one step, a ball is not advanced until the next step.
const MAX_IMPACTS_PER_STEP: usize = 256;

/// The scene's parameters. A listed ball can override some of them.
#[derive(Clone, Copy)]
pub struct FlightConfig {
    pub size: DVec2,
    pub gravity: f64,
    pub restitution: f64,
    pub air_density: f64,
    pub drag_coefficient: f64,
    pub growth: f64,
    pub scheme: Scheme,
}

/// The forces on one ball, as a function of the time since a given state.
#[derive(Clone, Copy)]
pub struct FlightDynamics {
    pub gravity: f64,
    pub growth: f64,
    pub grounded: bool,
    pub radius: f64,
    pub max_radius: f64,
    /// The drag constant k divided by the squared radius.
    pub drag_factor: f64,
}

impl FlightDynamics {
    pub fn new(listed: &ListedBall, radius: f64, grounded: bool, config: &FlightConfig) -> Self {
        let coefficient = listed.drag_coefficient.unwrap_or(config.drag_coefficient);
        Self {
            gravity: listed.gravity.unwrap_or(config.gravity),
            growth: if grounded { 0.0 } else { config.growth },
            grounded,
            radius,
            max_radius: 0.5 * config.size.min_element(),
            drag_factor: 0.5 * config.air_density * coefficient * std::f64::consts::PI / listed.ball.mass,
        }
    }

    pub fn get_radius_at(&self, time: f64) -> f64 {
        (self.radius + self.growth * time).max(self.radius.min(MIN_RADIUS)).min(self.max_radius)
    }

    /// Returns the time in seconds at which the radius stops changing.
    pub fn get_growth_duration(&self) -> f64 {
        (self.get_radius_at(f64::MAX.sqrt()) - self.radius) / self.growth
    }

    /// Returns the drag constant k at `time`, in 1/m.
    pub fn get_drag_at(&self, time: f64) -> f64 {
        self.drag_factor * self.get_radius_at(time).powi(2)
    }

    /// Returns the acceleration of gravity, or zero if the floor supports the ball.
    pub fn get_net_gravity(&self) -> DVec2 {
        DVec2::new(0.0, if self.grounded { 0.0 } else { -self.gravity })
    }
}

impl Dynamics for FlightDynamics {
    fn get_acceleration(&self, time: f64, motion: Motion) -> DVec2 {
        self.get_net_gravity() - motion.velocity * (self.get_drag_at(time) * motion.velocity.length())
    }

    fn get_stiffness(&self, time: f64, motion: Motion) -> f64 {
        let drag = self.get_drag_at(time);
        2.0 * drag * motion.velocity.length() + (drag * -self.get_net_gravity().y).abs().sqrt()
    }
}

/// Returns the earliest time between `lower` and `upper` at which `predicate` holds, by bisection.
pub fn bisect_first_time(mut lower: f64, mut upper: f64, predicate: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..56 {
        let middle = 0.5 * (lower + upper);
        *(if predicate(middle) { &mut upper } else { &mut lower }) = middle;
    }
    upper
}

/// A ball's impact on a side of the box.
#[derive(Clone, Copy)]
pub struct WallImpact {
    pub wall: Side,
    /// Seconds since the start of the step.
    pub time: f64,
    pub before: Motion,
    pub after: Ball,
}

#[derive(Clone)]
pub struct FallingBall {
    pub listed: ListedBall,
    pub previous_position: DVec2,
    /// The state from which a repeated drop starts.
    pub release: Ball,
    /// The state at the start of the scheme's current step. `elapsed` is the time since then, in seconds.
    pub anchor: Ball,
    pub elapsed: f64,
    pub grounded: bool,
}

impl FallingBall {
    /// A ball that is partly outside the box of `size` is moved just inside it.
    pub fn new(mut listed: ListedBall, size: DVec2) -> Self {
        if !listed.ball.fixed {
            listed.ball.position = clamp_to_box(listed.ball.position, listed.ball.radius, size);
        }
        let ball = listed.ball;
        Self { listed, previous_position: ball.position, release: ball, anchor: ball, elapsed: 0.0, grounded: false }
    }

    pub fn get_energy(&self, config: &FlightConfig) -> f64 {
        let ball = self.listed.ball;
        ball.get_kinetic_energy() + ball.mass * self.listed.gravity.unwrap_or(config.gravity) * ball.position.y
    }

    /// Starts a new step of the scheme from the current state.
    pub fn set_anchor(&mut self) {
        (self.anchor, self.elapsed) = (self.listed.ball, 0.0);
    }

    pub fn launch(&mut self, ball: Ball) {
        (self.listed.ball, self.previous_position, self.grounded) = (ball, ball.position, false);
        self.set_anchor();
    }

    fn integrate_from_anchor(&self, time: f64, config: &FlightConfig) -> Ball {
        let dynamics = FlightDynamics::new(&self.listed, self.anchor.radius, self.grounded, config);
        let mut motion =
            self.listed.integrator.unwrap_or(config.scheme).advance(self.anchor.get_motion(), time, &dynamics);
        // A fixed-step scheme can diverge under strong drag, and the state must stay finite.
        if !(motion.position + motion.velocity).is_finite() {
            motion = Scheme::Adaptive.advance(self.anchor.get_motion(), time, &dynamics);
        }
        Ball {
            position: motion.position,
            velocity: clamp_velocity(motion.velocity),
            radius: dynamics.get_radius_at(time),
            ..self.listed.ball
        }
    }

    fn find_wall_impact(&self, ball: Ball, size: DVec2) -> Option<Side> {
        let is_approaching = |wall: Side| match ball.velocity.dot(wall.get_outward_normal()) {
            speed if wall == Side::Floor => speed >= 0.0 && !self.grounded,
            speed => speed > 0.0,
        };
        Side::ALL
            .iter()
            .copied()
            .find(|&wall| wall.get_distance(ball.position, size) < ball.radius && is_approaching(wall))
    }

    /// Advances by one clock step, and calls `on_impact` for each impact on a wall.
    pub fn step(&mut self, config: &FlightConfig, mut on_impact: impl FnMut(WallImpact)) {
        self.previous_position = self.listed.ball.position;
        if self.listed.ball.fixed {
            return;
        }
        let mut remaining_time = STEP;
        for _ in 0..MAX_IMPACTS_PER_STEP {
            let end = self.integrate_from_anchor(self.elapsed + remaining_time, config);
            let Some(last_wall) = self.find_wall_impact(end, config.size) else {
                self.listed.ball = Ball { position: clamp_to_box(end.position, end.radius, config.size), ..end };
                self.elapsed += remaining_time;
                return;
            };
            // A ball that starts on the floor lands at time 0. Bisection would return a slightly later time, when it
            // has sunk by a rounding error.
            let starts_on_floor =
                self.elapsed == 0.0 && self.anchor.position.y <= self.anchor.radius && self.anchor.velocity.y <= 0.0;
            let hits = |time| self.find_wall_impact(self.integrate_from_anchor(time, config), config.size).is_some();
            let time = if starts_on_floor && last_wall == Side::Floor && config.growth >= 0.0 {
                0.0
            } else {
                bisect_first_time(self.elapsed, self.elapsed + remaining_time, hits)
            };
            let mut ball = self.integrate_from_anchor(time, config);
            let wall = self.find_wall_impact(ball, config.size).unwrap_or(last_wall);
            let (before, approach_speed) = (ball.get_motion(), ball.velocity.dot(wall.get_outward_normal()));
            let normal_gravity = if wall == Side::Floor { self.listed.gravity.unwrap_or(config.gravity) } else { 0.0 };
            let bounces = is_bounce(approach_speed, config.restitution, normal_gravity.max(0.0), ball.radius)
                && config.restitution > 0.0;
            ball.velocity -=
                wall.get_outward_normal() * (approach_speed * if bounces { 1.0 + config.restitution } else { 1.0 });
            ball.position = clamp_to_box(ball.position, ball.radius, config.size);
            self.grounded |= wall == Side::Floor && !bounces;
            remaining_time = (remaining_time - (time - self.elapsed)).max(0.0);
            self.listed.ball = ball;
            self.set_anchor();
            on_impact(WallImpact { wall, time: STEP - remaining_time, before, after: ball });
        }
    }
}
