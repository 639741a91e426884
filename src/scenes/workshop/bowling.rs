//! A ball that slips along a level wall until it rolls.
//!
//! Friction acts at the point of contact, so the angular momentum about that point is conserved. For any μ, the ball
//! ends up rolling at (v − k·ω·r)/(1 + k).

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::contacts::{find_supporting_segment, get_friction, get_inertia, is_clear, is_touching_another_ball};
use crate::physics::PhysicsWorld;
use crate::readouts::{Readout, Reason, check_assumptions};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bowling {
    pub ball: usize,
    /// The position at which theory predicts that it starts to roll.
    #[serde(rename = "place")]
    pub roll_position: DVec2,
    theory: f64,
    /// The initial slip velocity at the contact, in m/s.
    slip: f64,
    measured: Option<f64>,
    #[serde(rename = "jostled")]
    is_obstructed: bool,
}

impl Bowling {
    pub fn detect(world: &PhysicsWorld, id: usize) -> Option<Self> {
        let ball = world.ball(id);
        let segment_id = find_supporting_segment(world, &ball)?;
        let (segment, inertia) = (world.walls().get_segment(segment_id), get_inertia(world, &ball));
        let (deceleration, slip) = (
            get_friction(world, &ball, segment_id) * world.config().gravity,
            ball.velocity.x + ball.spin * ball.radius,
        );
        let is_level = segment.curvature == 0.0 && segment.find_nearest(ball.position).normal == DVec2::NEG_Y;
        let slips = ball.velocity.y == 0.0 && slip.abs() > 1e-3 * ball.velocity.x.abs() && deceleration > 0.0;
        let theory = ball.velocity.x - slip * inertia / (1.0 + inertia);
        let slip_duration = (ball.velocity.x - theory).abs() / deceleration;
        let get_position =
            |time: f64| ball.position + DVec2::X * time * (ball.velocity.x - 0.5 * deceleration.copysign(slip) * time);
        let count =
            (2.0 * slip_duration * ball.velocity.x.abs().max(theory.abs()) / ball.radius).ceil().clamp(1.0, 4000.0);
        let mut path = (0..=count as u32 + 1).map(|index| get_position(slip_duration * f64::from(index) / count));
        let is_on_segment =
            |point: DVec2| segment.find_nearest_end(point).is_none() && is_clear(world, point, ball.radius);
        (is_level && slips && path.all(is_on_segment)).then(|| Self {
            ball: id,
            roll_position: get_position(slip_duration),
            theory,
            slip,
            measured: None,
            is_obstructed: false,
        })
    }

    pub fn record_substep(&mut self, world: &PhysicsWorld) {
        let ball = world.ball(self.ball);
        if self.measured.is_none() {
            self.is_obstructed |= is_touching_another_ball(world, self.ball);
            let rolls = (ball.velocity.x + ball.spin * ball.radius).abs() < 1e-5 * self.slip.abs();
            self.measured = rolls.then_some(ball.velocity.x);
        }
    }

    pub fn get_readout(&self, world: &PhysicsWorld) -> Readout {
        let validity = check_assumptions(&[
            (!self.is_obstructed, Reason::ObstructedByBall),
            (world.config().rolling == 0.0, Reason::RollingResistance),
        ]);
        Readout::new("rolling_velocity", "rolls at", "m/s", self.measured)
            .with_theory(validity.map(|()| self.theory), 1e-4 * (self.slip.abs() + self.theory.abs()))
            .mark_main()
    }
}
