//! The forces that act on a ball without contact. A new force is a term in [`ForceField`].

mod drag;
mod magnet;
mod mouse_joint;

pub use drag::Drag;
use glam::DVec2;
pub use magnet::{Attractor, Well};
pub use mouse_joint::MouseJoint;

use super::body::Body;
use super::config::SOLVER;
use super::trajectory::{Trajectory, find_circle_entry_time, find_circle_exit_time};
use crate::integrator::{Motion, STEP, integrate_symplectic};

/// Gravity, the magnets and the mouse joint. They do not change within a step.
#[derive(Debug)]
pub struct ForceField {
    pub gravity: DVec2,
    pub wells: Vec<Well>,
    /// The acceleration of the held ball. The mouse joint also cancels every other force on that ball.
    pub held_acceleration: DVec2,
}

impl ForceField {
    /// The wells that act on `body`.
    #[inline(always)]
    pub fn get_wells(&self, body: &Body) -> &[Well] {
        if body.is_fixed | body.is_held { &[] } else { &self.wells }
    }

    /// Whether a well may act on `body` while it stays within the circle of `radius` round `centre`.
    #[inline]
    pub fn may_act(&self, body: &Body, (centre, radius): (DVec2, f64)) -> bool {
        self.get_wells(body).iter().any(|well| well.is_in_range(centre, radius))
    }

    /// The part of the acceleration of `body` that does not depend on its position, with gravitation's `pull`.
    #[inline(always)]
    pub fn get_uniform_acceleration(&self, body: &Body, pull: DVec2) -> DVec2 {
        match (body.is_held, body.is_fixed) {
            (true, _) => self.held_acceleration,
            (false, true) => DVec2::ZERO,
            (false, false) => self.gravity + pull,
        }
    }

    /// The acceleration at `position` by the wells that have `probe` in range. A substep has one probe, so that no
    /// integrator sees the jump at the edge of a range.
    #[inline(always)]
    pub fn get_well_acceleration(&self, body: &Body, probe: DVec2, position: DVec2) -> DVec2 {
        let mut sum = DVec2::ZERO;
        for well in self.get_wells(body) {
            if well.is_in_range(probe, body.radius) {
                let acceleration = well.get_unlimited_force(position, body.mass) / body.mass;
                sum += acceleration.clamp_length_max(SOLVER.max_acceleration);
            }
        }
        sum
    }

    /// The probe for a substep that starts with `motion`. It is slightly ahead, so that a ball on the edge of a range
    /// counts as being on the side that it is entering.
    #[inline(always)]
    pub fn get_probe(motion: Motion) -> DVec2 {
        motion.position + motion.velocity * (SOLVER.probe_time * STEP)
    }

    /// The rate, in radians a second, at which the wells' force on `body` can turn. It counts the wells that have the
    /// ball in range, or could within `horizon` seconds.
    #[inline]
    pub fn get_turn_rate(&self, body: &Body, trajectory: Trajectory, horizon: f64) -> f64 {
        let (Motion { position, velocity }, mut max_square) = (trajectory.start, 0f64);
        for well in self.get_wells(body).iter().filter(|well| well.attractor.strength != 0.0) {
            if well.is_in_range(position, body.radius + velocity.length() * (horizon + 2.0 * SOLVER.probe_time * STEP))
            {
                let inverse_area = position.distance_squared(well.centre).max(well.radius * well.radius).recip();
                let by_force = (trajectory.acceleration.length_squared() * inverse_area).sqrt();
                max_square = max_square.max(velocity.length_squared() * inverse_area).max(by_force);
            }
        }
        max_square.sqrt()
    }

    /// Shortens a substep of `duration` so that the wells' force turns little in it, and so that it ends at the edge of
    /// any range that `trajectory` crosses.
    pub fn limit_substep(&self, body: &Body, trajectory: Trajectory, duration: f64) -> f64 {
        let rate = self.get_turn_rate(body, trajectory, duration);
        if rate == 0.0 && trajectory.acceleration == DVec2::ZERO {
            return duration;
        }
        let min_duration = STEP / SOLVER.max_substep_count;
        let mut duration = (duration / (duration * rate / SOLVER.max_field_turn).ceil().max(1.0)).max(min_duration);
        for well in self.get_wells(body).iter().filter(|well| well.attractor.strength != 0.0) {
            let (edge, probe) = (well.get_edge(body.radius), Self::get_probe(trajectory.start));
            let relative = trajectory - Trajectory::from_position(well.centre);
            let crossing = match well.is_in_range(probe, body.radius) {
                true => find_circle_exit_time(relative, edge, duration),
                false => find_circle_entry_time(relative, edge, duration),
            };
            if crossing < duration {
                // The parabola only approximates the path, so a long substep stops short and a brief one follows.
                let end =
                    if crossing * rate > SOLVER.event_turn { SOLVER.approach_fraction * crossing } else { crossing };
                // A ball that the force holds on the edge would cross it ever more often.
                let radial_speed = relative.start.velocity.dot(relative.start.position).abs() / edge;
                let is_on_edge = radial_speed <= trajectory.acceleration.length() * min_duration;
                duration = end.max(if is_on_edge { min_duration } else { SOLVER.probe_time * STEP });
            }
        }
        duration
    }

    /// The true motion of `body` after `duration` of free flight. `trajectory` takes the wells' force as constant,
    /// which is enough to find impacts but not to keep an orbit.
    #[inline]
    pub fn integrate_flight(&self, body: &Body, trajectory: Trajectory, duration: f64) -> Motion {
        let probe = Self::get_probe(trajectory.start);
        if !self.get_wells(body).iter().any(|well| well.is_in_range(probe, body.radius)) {
            return trajectory.get_motion(duration);
        }
        let uniform = trajectory.acceleration - self.get_well_acceleration(body, probe, trajectory.start.position);
        let field = |position| uniform + self.get_well_acceleration(body, probe, position);
        // Chosen at the middle, the count is the same backwards in time, so the energy does not drift.
        let middle = trajectory.get_motion(0.5 * duration);
        let rate = self.get_turn_rate(body, Trajectory { start: middle, acceleration: field(middle.position) }, 0.0);
        let count = ((rate * duration).min(2.0 * SOLVER.max_field_turn) / SOLVER.orbit_turn) as u32 + 1;
        let (mut motion, mut acceleration) = (trajectory.start, trajectory.acceleration);
        for _ in 0..count {
            (motion, acceleration) = integrate_symplectic(motion, acceleration, duration / f64::from(count), field);
        }
        motion
    }

    /// The potential energy of `body` in gravity and the wells.
    pub fn get_potential(&self, body: &Body) -> f64 {
        let Body { motion: Motion { position, .. }, radius, mass, .. } = *body;
        let in_wells: f64 = self.wells.iter().map(|well| well.get_potential(position, radius, mass)).sum();
        if body.is_fixed { 0.0 } else { in_wells - mass * self.gravity.dot(position) }
    }
}
