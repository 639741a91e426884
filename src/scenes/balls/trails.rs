//! The recent positions of balls. Trails age by steps, so fading does not depend on the frame rate.

use std::collections::VecDeque;

use glam::DVec2;

use super::MAX_WATCHED_COUNT;
use crate::canvas::Canvas;
use crate::color::Color;
use crate::integrator::STEP;
use crate::model::params::{Param, Visibility};
use crate::model::{Ball, remove_indices};
use crate::physics::PhysicsWorld;

pub const PATH: Param = Param::real("path", 0.0, "s", 0.0..=120.0, "Draw the first ball's path over this much time.")
    .cosmetic()
    .with_visibility(Visibility::IfChanged);
pub const PATHS: Param =
    Param::integer("paths", 1, 1..=MAX_WATCHED_COUNT, "How many of the first balls have such a path.")
        .cosmetic()
        .with_visibility(Visibility::IfChanged);

/// The fraction of a trail's intensity that remains after each step.
const DECAY_PER_STEP: f32 = 0.8;
/// The age, in steps, at which a trail has faded completely.
const LIFETIME: f64 = 20.0;

/// One ball's path, including impact points, with the step at which the ball passed each point.
#[derive(Clone, Debug, Default)]
pub struct BallPath(VecDeque<(f64, DVec2)>);

impl BallPath {
    /// Appends the step that `world` has just taken, and drops points more than `lifetime` steps old.
    pub fn extend(&mut self, world: &PhysicsWorld, index: usize, now: f64, lifetime: f64) {
        let corners = world.impacts().iter().filter(|impact| impact.ball as usize == index).take(4);
        self.0.extend(corners.map(|impact| (now - 1.0 + impact.time / STEP, impact.motion.position)));
        self.0.push_back((now, world.ball(index).position));
        while self.0.front().is_some_and(|&(step, _)| step < now - lifetime) {
            self.0.pop_front();
        }
    }

    /// Iterates over the age in steps and the ends of each segment up to `head`, the ball's position at step `now`.
    fn iter_segments(&self, now: f64, head: DVec2) -> impl Iterator<Item = (f32, DVec2, DVec2)> {
        let points = self.0.iter().copied().take_while(move |&(step, _)| step < now).chain([(now, head)]);
        points.clone().zip(points.skip(1)).map(move |((_, from), (step, to))| ((now - step) as f32, from, to))
    }

    pub fn draw_line(&self, canvas: &mut Canvas, now: f64, head: DVec2, lifetime: f64, color: Color) {
        for (age, from, to) in self.iter_segments(now, head) {
            let intensity = (4.0 * (1.0 - age / lifetime as f32)).clamp(0.0, 1.0);
            canvas.draw_line(from, to, 1.5, canvas.theme.floor.mix(color, intensity));
        }
    }

    pub fn byte_count(&self) -> usize {
        self.0.len() * size_of::<(f64, DVec2)>()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Trails(Vec<BallPath>);

impl Trails {
    /// With more balls than this, trails would hide everything.
    const MAX_TRAIL_COUNT: usize = 200;

    pub fn extend(&mut self, world: &PhysicsWorld, now: f64) {
        self.0.resize_with(if world.len() <= Self::MAX_TRAIL_COUNT { world.len() } else { 0 }, BallPath::default);
        self.0.iter_mut().enumerate().for_each(|(index, path)| path.extend(world, index, now, LIFETIME));
    }

    /// Removes the trails of the balls at the world `indices`.
    pub fn remove(&mut self, indices: &[usize]) {
        remove_indices(&mut self.0, indices);
    }

    pub fn draw(&self, canvas: &mut Canvas, now: f64, get_ball: impl Fn(usize) -> Ball) {
        let mut segments = Vec::new();
        for (index, path) in self.0.iter().enumerate() {
            let ball = get_ball(index);
            segments.extend(
                path.iter_segments(now, ball.position)
                    .filter(|(_, from, to)| from != to)
                    .map(|segment| (segment, ball)),
            );
        }
        // Segments are drawn opaque and oldest first, so that their overlaps do not show as beads.
        segments.sort_by(|a, b| b.0.0.total_cmp(&a.0.0));
        for ((age, from, to), ball) in segments {
            let (intensity, remaining) = (DECAY_PER_STEP.powf(age), (1.0 - age / LIFETIME as f32).max(0.0));
            let color = canvas.theme.floor.mix(ball.color, 0.6 * intensity).scale_alpha(8.0 * intensity * remaining);
            canvas.draw_capsule(from, to, ball.radius * f64::from(0.25 + 0.65 * remaining), color);
        }
    }

    pub fn byte_count(&self) -> usize {
        self.0.iter().map(BallPath::byte_count).sum()
    }
}
