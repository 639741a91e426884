//! Taps, which emit balls.

use anyhow::{Context, Result};
use glam::DVec2;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{BallLocator, DrawLayer, DrawPass, PartSource, SimulatedPart};
use crate::canvas::{ABOVE, Canvas};
use crate::color::Color;
use crate::integrator::{STEP, steps_to_seconds};
use crate::model::params::Params;
use crate::model::{Ball, BallDefaults, Document, RegisteredPart, Tap, clamp_to_box, clamp_velocity};
use crate::physics::PhysicsWorld;
use crate::readouts::Readout;
use crate::scenes::balls::generator::RADIUS;
use crate::scenes::balls::hit_test::{Extent, HitTest, trace_circle};
use crate::scenes::balls::kind_changes::KindChanges;
use crate::scenes::balls::{BallList, BallSystem, check_fit, get_max_ball_count};

/// A tap's progress.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct EmitterProgress {
    pub poured: u64,
    /// The number of balls that are due, including the fractional part.
    #[serde(rename = "owed")]
    due_count: f64,
}

/// When in a step a tap emits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EmissionPhase {
    BeforeStep,
    AfterStep,
}

/// The scene's defaults for emitted balls.
#[derive(Clone, Copy, Debug)]
pub struct EmitterDefaults {
    balls: &'static BallDefaults,
    seed: u64,
}

impl EmitterDefaults {
    pub fn from_document(document: &Document) -> Result<Self> {
        Ok(Self { balls: document.scene.balls.as_ref().context("this scene has no balls")?, seed: document.seed })
    }
}

#[derive(Clone, Debug)]
pub struct Emitter {
    pub tap: Tap,
    pub progress: EmitterProgress,
    /// The template for each emitted ball. Its direction, and possibly its colour, vary.
    ball: Ball,
    defaults: EmitterDefaults,
}

impl SimulatedPart for Tap {
    const DRAW_PASSES: &'static [DrawPass] = &[(DrawLayer::Emitter, draw_taps)];

    fn load(system: &mut BallSystem, source: &PartSource) -> Result<()> {
        for (id, tap) in source.document.parts.get::<Self>().iter().enumerate() {
            let progress = source.saved.taps.get(id).copied();
            system.emitters.push(Emitter::new(tap, progress, system.emitter_defaults, source.params));
        }
        system.world.has_emitters = !system.emitters.is_empty();
        Ok(())
    }

    fn get(system: &BallSystem, id: usize) -> Self {
        system.emitters[id].tap.clone()
    }

    fn apply_changes(system: &mut BallSystem, changes: KindChanges<Self>, params: &Params) {
        changes.apply(&mut system.emitters, &mut system.handle_maps[Self::KIND as usize], |tap, _, old| {
            Emitter::new(tap, old.map(|old| old.progress), system.emitter_defaults, params)
        });
    }

    fn find_hits(system: &BallSystem, test: &mut HitTest) {
        for (id, emitter) in system.emitters.iter().enumerate() {
            let (centre, radius) = emitter.get_nozzle_disc(test.tolerance);
            test.test_disc(Self::KIND, id, centre, radius);
        }
    }

    fn get_extent(system: &BallSystem, id: usize) -> Extent {
        let tap = &system.emitters[id].tap;
        Extent::from_disc(tap.position, tap.radius.unwrap_or(0.0))
    }

    fn trace(&self, tolerance: f64, _: BallLocator) -> Vec<DVec2> {
        trace_circle(self.position, 1.5 * self.radius.unwrap_or(0.0).max(24.0 * tolerance))
    }

    fn check_fit(&self, params: &Params) -> Result<()> {
        let radius = self.radius.unwrap_or(params.get(&RADIUS));
        check_fit(&Ball { position: self.position, radius, ..Ball::default() }, params.get_size())
    }

    fn get_readouts(system: &BallSystem) -> Vec<Readout> {
        let poured = system.emitters.iter().map(|emitter| emitter.progress.poured as f64).reduce(|a, b| a + b);
        Vec::from_iter(poured.map(|poured| Readout::new("poured", "balls poured", "", poured).mark_main()))
    }
}

impl BallSystem {
    pub fn iter_taps(&self) -> impl Iterator<Item = &Tap> {
        self.iter_emitters().map(|emitter| &emitter.tap)
    }

    /// Iterates over the taps that the pointer holds.
    pub fn iter_held_taps(&self) -> impl Iterator<Item = &Tap> {
        self.held_parts.emitters.iter().map(|emitter| &emitter.tap)
    }

    /// Iterates over each tap and the number of balls that it has yet to emit.
    pub fn iter_remaining_counts(&self) -> impl Iterator<Item = (&Tap, f64)> {
        self.iter_emitters()
            .map(|Emitter { tap, progress, .. }| (tap, tap.total.unwrap_or(f64::INFINITY) - progress.poured as f64))
    }

    pub(in crate::scenes::balls) fn iter_emitters(&self) -> impl Iterator<Item = &Emitter> {
        self.emitters.iter().chain(&self.held_parts.emitters)
    }

    pub(in crate::scenes::balls) fn emit_balls(&mut self, phase: EmissionPhase) {
        for index in 0..self.iter_emitters().count() {
            let max_count = get_max_ball_count(self.world.config().gravitation).saturating_sub(self.count());
            let emitter = self.emitters.iter_mut().chain(&mut self.held_parts.emitters).nth(index);
            let emitted = emitter.map_or(Vec::new(), |emitter| emitter.emit(index, &self.world, max_count, phase));
            let first = self.world.len();
            self.add_balls(&Vec::from_iter(emitted.iter().map(|&(ball, _)| ball)));
            for (index, (_, age)) in (first..).zip(emitted) {
                self.world.sense_emission(index, age);
            }
        }
    }
}

fn draw_taps(system: &BallSystem, _: &Params, canvas: &mut Canvas) {
    for emitter in &system.emitters {
        emitter.draw(canvas);
    }
}

impl Emitter {
    pub fn new(tap: &Tap, progress: Option<EmitterProgress>, defaults: EmitterDefaults, params: &Params) -> Self {
        let &Tap { position, velocity, inertia, material, .. } = tap;
        let (radius, mass) = (tap.radius.unwrap_or(params.get(&RADIUS)), tap.mass.unwrap_or(defaults.balls.mass));
        let (angle, spin, position) =
            (tap.angle.unwrap_or(0.0), tap.spin.unwrap_or(0.0), clamp_to_box(position, radius, params.get_size()));
        let ball = Ball { position, velocity, angle, spin, radius, mass, inertia, material, ..Ball::default() };
        let progress = progress.map_or(EmitterProgress { poured: 0, due_count: 1.0 }, |progress| EmitterProgress {
            due_count: progress.due_count.clamp(0.0, 1.0 + tap.rate * STEP),
            ..progress
        });
        Self { tap: tap.clone(), progress, ball, defaults }
    }

    /// Returns the centre and radius of a circle round the drawn nozzle. `min_radius` keeps small nozzles pickable.
    fn get_nozzle_disc(&self, min_radius: f64) -> (DVec2, f64) {
        let half_width = self.ball.radius.max(0.7 * min_radius);
        (self.ball.position - self.ball.velocity.normalize_or(DVec2::NEG_Y) * 0.6 * half_width, 1.6 * half_width)
    }

    fn is_open(&self) -> bool {
        self.tap.rate > 0.0 && self.tap.total.is_none_or(|total| (self.progress.poured as f64) < total)
    }

    fn build_next_ball(&self, index: usize) -> Ball {
        let seed = xxh3_64_with_seed(&(index as u64).to_le_bytes(), self.defaults.seed);
        let uniform = xxh3_64_with_seed(&self.progress.poured.to_le_bytes(), seed) as f64 / u64::MAX as f64;
        let (sine, cosine) = libm::sincos(((uniform - 0.5) * self.tap.spread).to_radians());
        let color = self.tap.color.unwrap_or((self.defaults.balls.color)(self.progress.poured as usize));
        Ball { velocity: clamp_velocity(DVec2::new(cosine, sine).rotate(self.ball.velocity)) + 0.0, color, ..self.ball }
    }

    /// Returns up to `max_count` balls that are due at `phase`, each with its age: the seconds since it was due. Each
    /// ball is advanced by its age, so the stream is evenly spaced at any rate. `index` selects the tap's random
    /// sequence.
    fn emit(&mut self, index: usize, world: &PhysicsWorld, max_count: usize, phase: EmissionPhase) -> Vec<(Ball, f64)> {
        // A ball that is due exactly at the end of a step is emitted at the start of the next.
        let threshold = if phase == EmissionPhase::BeforeStep { 1.0 - 1e-9 } else { 1.0 + 1e-9 };
        if phase == EmissionPhase::AfterStep {
            self.progress.due_count = if self.is_open() { self.progress.due_count + self.tap.rate * STEP } else { 1.0 };
        }
        let is_due = |emitter: &Self| emitter.is_open() && emitter.progress.due_count >= threshold;
        let (mut emitted, radius, gravity) = (Vec::new(), self.ball.radius, DVec2::NEG_Y * world.config().gravity);
        let search_radius = radius + (self.ball.velocity.length() + gravity.length() * STEP) * STEP;
        let mut nearby_discs =
            if is_due(self) { world.find_discs_near(self.ball.position, search_radius) } else { Vec::new() };
        while is_due(self) {
            let (ball, time) = (self.build_next_ball(index), steps_to_seconds(world.clock));
            let age = ((self.progress.due_count - 1.0) / self.tap.rate).clamp(0.0, STEP);
            let advanced_motion = ball.get_motion().extrapolate(gravity, age);
            let is_clear_to = |end: DVec2| {
                let displacement = end - ball.position;
                nearby_discs.iter().all(|&(centre, other_radius)| {
                    let fraction = ((centre - ball.position).dot(displacement)
                        / displacement.length_squared().max(f64::MIN_POSITIVE))
                    .clamp(0.0, 1.0);
                    centre.distance(ball.position + displacement * fraction) >= radius + other_radius
                })
            };
            let (middle, length) =
                (ball.position.midpoint(advanced_motion.position), ball.position.distance(advanced_motion.position));
            let can_advance = is_clear_to(advanced_motion.position)
                && clamp_to_box(advanced_motion.position, radius, world.config().size) == advanced_motion.position
                && world.walls().find_near(middle, radius + 0.5 * length, &(time..time)).next().is_none();
            if emitted.len() < max_count && (can_advance || is_clear_to(ball.position)) {
                let advanced_ball =
                    Ball { position: advanced_motion.position, velocity: advanced_motion.velocity, ..ball };
                emitted.push(if can_advance { (advanced_ball, age) } else { (ball, 0.0) });
                nearby_discs.push((if can_advance { advanced_motion.position } else { ball.position }, radius));
                self.progress.poured = self.progress.poured.saturating_add(1);
            } else if self.progress.due_count < 2.0 {
                // A blocked tap keeps one ball waiting.
                self.progress.due_count = 1.0;
                break;
            }
            self.progress.due_count -= 1.0;
        }
        emitted
    }

    /// Draws a nozzle that ends at the tap's position.
    fn draw(&self, canvas: &mut Canvas) {
        let (theme, metres_per_point, outlet) = (canvas.theme, canvas.view.points_to_metres(1.0), self.ball.position);
        let (along, half_width) = (
            self.ball.velocity.normalize_or(DVec2::NEG_Y),
            self.ball.radius.max(5.0 * metres_per_point) + 1.5 * metres_per_point,
        );
        let (body_color, back) = (theme.wall.mix(theme.text, 0.3), outlet - along * 1.2 * half_width);
        // A valve wheel on a short pipe.
        let wheel = back - along * 0.9 * half_width;
        canvas.draw_capsule(wheel, back, 0.18 * half_width, body_color);
        canvas.draw_capsule(
            wheel - along.perp() * 0.7 * half_width,
            wheel + along.perp() * 0.7 * half_width,
            0.2 * half_width,
            Color::from_hex(0xe8552c),
        );
        for side in [-0.7, -0.35, 0.0, 0.35, 0.7] {
            let (shift, highlight) = (along.perp() * side * half_width, 0.3 - 0.35 * (side - 0.3f64).abs() as f32);
            let color = if highlight > 0.0 {
                body_color.mix(Color::WHITE, highlight)
            } else {
                body_color.mix(Color::BLACK, -highlight)
            };
            canvas.draw_capsule(back + shift, outlet + along * 0.7 * half_width + shift, 0.3 * half_width, color);
        }
        let (rim, across) = (outlet + along * 0.75 * half_width, along.perp() * 1.05 * half_width);
        let active_color = self.tap.color.map_or(theme.accent, |color| theme.adjust_contrast(color));
        canvas.draw_capsule(
            rim - across,
            rim + across,
            0.32 * half_width,
            if self.is_open() { active_color } else { body_color.mix(theme.text, 0.3) },
        );
        if let Some(name) = &self.tap.name {
            canvas.draw_text(
                name.to_string(),
                DVec2::new(outlet.x, wheel.y.max(rim.y) + half_width + 3.0 * metres_per_point),
                ABOVE,
                13.0,
                active_color,
            );
        }
    }
}
