//! The forces on one ball, as the solver last applied them. An impact is an impulse, and is not among them.

use glam::DVec2;

use super::cache::ColliderId;
use super::narrow_phase::ball_wall::BallWall;
use super::world::PhysicsWorld;
use crate::integrator::steps_to_seconds;
use crate::model::{LinkEnd, LinkKind};

crate::choices! {
    pub enum Cause {
        Weight = "weight",
        Normal = "normal",
        StaticFriction = "static friction",
        SlidingFriction = "sliding friction",
        Tension = "tension",
        Spring = "spring",
        Magnet = "magnet",
        Gravitation = "gravitation",
        Drag = "drag",
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Force {
    pub cause: Cause,
    pub newtons: DVec2,
}

impl PhysicsWorld {
    pub fn get_forces(&self, id: usize) -> Vec<Force> {
        let (ball, config) = (self.ball(id), self.config);
        let pull = |other: usize| {
            let (other, offset) = (self.ball(other), self.ball(other).position - ball.position);
            let distance = offset.length().max(ball.radius + other.radius);
            offset * (config.gravitation * ball.mass * other.mass / distance.powi(3))
        };
        let pulling = (self.magnet_count()..self.len()).take_while(|_| config.gravitation > 0.0);
        let sideways = DVec2::new(ball.velocity.x, 0.0).normalize_or_zero();
        let drag = sideways * config.slowdown
            + ball.velocity.normalize_or_zero() * config.cloth
            + ball.velocity * config.damping;
        let mut forces = vec![
            (Cause::Weight, DVec2::NEG_Y * (ball.mass * config.gravity)),
            (Cause::Gravitation, pulling.map(pull).sum()),
            (Cause::Drag, drag * -ball.mass),
        ];
        forces.extend(self.wells().map(|well| (Cause::Magnet, well.get_force(ball.position, ball.radius, ball.mass))));
        for (index, link) in self.get_link_ids(id).map(|index| (index, &self.links()[index])) {
            let other = link.ends[usize::from(link.ends[0] == LinkEnd::Ball(id as u32))];
            let cause = if link.kind == LinkKind::Spring { Cause::Spring } else { Cause::Tension };
            forces.push((
                cause,
                (self.get_motion(other).position - ball.position).normalize_or_zero() * self.get_tension(index),
            ));
        }
        for contact in &self.system.contacts {
            let (normal, mass, material) = match contact.collider.unpack() {
                ColliderId::Wall(segment) if contact.ball as usize == id => {
                    let wall = BallWall { walls: &self.walls, segment, radius: ball.radius };
                    (
                        wall.measure(ball.position, steps_to_seconds(self.clock)).0.normal,
                        ball.mass,
                        self.walls.get_chain(segment).material,
                    )
                }
                ColliderId::Ball(other) if [contact.ball, other].contains(&(id as u32)) => {
                    let other = self.ball((contact.ball + other) as usize - id);
                    let reduced_mass =
                        if other.fixed { ball.mass } else { ball.mass * other.mass / (ball.mass + other.mass) };
                    ((other.position - ball.position).normalize_or_zero(), reduced_mass, other.material)
                }
                _ => continue,
            };
            let [load, friction] = [contact.load.normal, contact.load.friction].map(f64::from);
            let limit = ball.material.combine(material).friction.unwrap_or(config.friction) * load;
            let cause = if friction.abs() < 0.999 * limit { Cause::StaticFriction } else { Cause::SlidingFriction };
            forces.extend([(Cause::Normal, normal * (-mass * load)), (cause, normal.perp() * (-mass * friction))]);
        }
        let acting = forces.into_iter().filter(|(_, newtons)| *newtons != DVec2::ZERO && !ball.fixed);
        acting.map(|(cause, newtons)| Force { cause, newtons }).collect()
    }
}
