//! Geometric queries for the workshop's experiments: what supports a ball, and what obstructs it.

use glam::DVec2;

use crate::model::Ball;
use crate::physics::{PhysicsWorld, SIDE_COUNT};

/// A ball touches a surface if the gap is within this fraction of its radius.
pub const CONTACT_TOLERANCE: f64 = 5e-3;

/// Returns the static wall segment whose face the ball touches, if there is one.
pub fn find_supporting_segment(world: &PhysicsWorld, ball: &Ball) -> Option<u32> {
    let (walls, search_radius) = (world.walls(), ball.radius * (1.0 + CONTACT_TOLERANCE));
    let is_supporting = |&segment_id: &u32| {
        let (segment, chain) = (walls.get_segment(segment_id), walls.get_chain(segment_id));
        let is_touching =
            (segment.find_nearest(ball.position).distance - ball.radius).abs() <= CONTACT_TOLERANCE * ball.radius;
        is_touching
            && segment.find_nearest_end(ball.position).is_none()
            && chain.movement.is_none()
            && chain.belt == 0.0
    };
    (0..SIDE_COUNT)
        .chain(walls.find_near(ball.position, search_radius, &(0.0..0.0)))
        .find(is_supporting)
        .filter(|_| !ball.fixed)
}

/// Whether a ball at `centre` is clear of all walls, including the regions that moving walls sweep.
pub fn is_clear(world: &PhysicsWorld, centre: DVec2, radius: f64) -> bool {
    let (walls, search_radius) = (world.walls(), radius * (1.0 - 2.0 * CONTACT_TOLERANCE));
    let is_in_the_box =
        (0..SIDE_COUNT).all(|side| walls.get_segment(side).find_nearest(centre).distance > search_radius);
    is_in_the_box && walls.find_near(centre, search_radius, &(0.0..1e9)).next().is_none()
}

/// Returns the friction coefficient μ between a ball and a wall segment.
pub fn get_friction(world: &PhysicsWorld, ball: &Ball, segment_id: u32) -> f64 {
    ball.material.combine(world.walls().get_chain(segment_id).material).friction.unwrap_or(world.config().friction)
}

pub fn get_inertia(world: &PhysicsWorld, ball: &Ball) -> f64 {
    ball.inertia.unwrap_or(world.config().inertia)
}

/// Whether another ball touches ball `id`, or has hit it in this step.
pub fn is_touching_another_ball(world: &PhysicsWorld, id: usize) -> bool {
    let subject = world.ball(id);
    let touches = |other: Ball| {
        subject.position.distance(other.position) < (subject.radius + other.radius) * (1.0 + CONTACT_TOLERANCE)
    };
    world.balls().enumerate().any(|(other, ball)| other != id && touches(ball))
        || world.impacts().iter().any(|impact| impact.ball as usize == id && !impact.with_wall)
}
