//! The constraint with which the pointer drags a ball.

use glam::DVec2;

use crate::integrator::STEP;
use crate::physics::body::Body;

/// Drags one ball towards a point. Its speed and force are bounded, so it can be blocked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MouseJoint {
    pub ball: usize,
    pub target: DVec2,
}

impl MouseJoint {
    /// In box lengths a second.
    const MAX_SPEED: f64 = 4.0;
    /// In box lengths a second squared.
    const MAX_ACCELERATION: f64 = 40.0;
    /// Per second: how quickly the last of the distance is closed.
    const GAIN: f64 = 40.0;

    /// The acceleration of `body` for the next step, in a box of `size`.
    pub(in crate::physics) fn get_acceleration(&self, body: &Body, size: DVec2) -> DVec2 {
        let offset = crate::model::clamp_to_box(self.target, body.radius, size) - body.motion.position;
        let max_acceleration = Self::MAX_ACCELERATION * size.max_element();
        let braking_speed = (max_acceleration * offset.length()).sqrt();
        let velocity = (offset * Self::GAIN).clamp_length_max(braking_speed.min(Self::MAX_SPEED * size.max_element()));
        ((velocity - body.motion.velocity) / STEP).clamp_length_max(max_acceleration)
    }
}
