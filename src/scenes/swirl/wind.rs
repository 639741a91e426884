//! The wind field that the pointer stirs, and each particle's resulting displacement from its path.

use anyhow::{Result, ensure};
use glam::{DVec2, Vec2, Vec4, Vec4Swizzles};
use rayon::prelude::*;

use super::particles::{LifeClock, ParticleSystem};
use crate::canvas::SPECK_BLOCK_LEN;
use crate::integrator::{Dynamics, Motion, STEP, Scheme, interpolate};
use crate::model::block;

const COLUMNS: usize = 48;
const ROWS: usize = 32;
/// The time in seconds for the wind speed to decay to 1/e.
const DECAY_TIME: f64 = 0.7;
/// The radius of the stirred region, as a fraction of the box's longer side.
const STIR_RADIUS: f64 = 0.08;
/// The rate at which a particle's velocity relaxes to the wind's, in 1/s.
const COUPLING: f64 = 4.0;
/// In box lengths per second, as is `MIN_WIND_SPEED`, below which the field is cleared.
const MAX_STIR_SPEED: f64 = 2.0;
const MIN_WIND_SPEED: f32 = 1e-4;

struct WindDrag(DVec2);

impl Dynamics for WindDrag {
    fn get_acceleration(&self, _: f64, motion: Motion) -> DVec2 {
        (self.0 - motion.velocity) * COUPLING
    }

    fn get_stiffness(&self, _: f64, _: Motion) -> f64 {
        COUPLING
    }
}

/// Each vector is empty while all its values would be zero.
#[derive(Clone, Default)]
pub struct Wind {
    /// Velocities on a grid over the box.
    field: Vec<Vec2>,
    /// Each particle's offset (x, y) and its velocity (z, w).
    displacements: Vec<Vec4>,
}

impl Wind {
    pub fn stir(&mut self, from: DVec2, to: DVec2, size: DVec2) {
        let velocity = ((to - from) / STEP).clamp_length_max(MAX_STIR_SPEED * size.max_element()).as_vec2();
        if velocity == Vec2::ZERO {
            return;
        }
        self.field.resize(COLUMNS * ROWS, Vec2::ZERO);
        for (index, wind) in self.field.iter_mut().enumerate() {
            let position = DVec2::new(
                (index % COLUMNS) as f64 / (COLUMNS - 1) as f64,
                (index / COLUMNS) as f64 / (ROWS - 1) as f64,
            ) * size;
            let weight = libm::exp(-position.distance_squared(to) / (STIR_RADIUS * size.max_element()).powi(2));
            *wind = interpolate(*wind, velocity, 0.5 * weight as f32);
        }
    }

    #[inline(always)]
    fn sample_velocity(&self, position: Vec2, size: Vec2) -> Vec2 {
        let last = Vec2::new((COLUMNS - 1) as f32, (ROWS - 1) as f32);
        let position = position / size * last;
        if self.field.is_empty() || !(position.cmpge(Vec2::ZERO) & position.cmplt(last)).all() {
            return Vec2::ZERO;
        }
        let cell = position.as_ivec2();
        let (index, fraction) = (cell.y as usize * COLUMNS + cell.x as usize, position - cell.as_vec2());
        let row = |index: usize| interpolate(self.field[index], self.field[index + 1], fraction.x);
        interpolate(row(index), row(index + COLUMNS), fraction.y)
    }

    /// Advances the displacements and the field by one step, in which the clock went from `before` to `clock`.
    pub fn step(&mut self, particles: &ParticleSystem, before: LifeClock, clock: LifeClock, size: DVec2) {
        if self.field.is_empty() && self.displacements.is_empty() {
            return;
        }
        let mut displacements = std::mem::take(&mut self.displacements);
        displacements.resize(particles.count, Vec4::ZERO);
        let (elapsed_ticks, spacing) = (clock.wrapping_sub(before), particles.get_birth_spacing());
        let displaced =
            displacements.par_chunks_mut(SPECK_BLOCK_LEN).enumerate().with_min_len(16).map(|(index, displacements)| {
                let block = particles.compute_block(clock, index * SPECK_BLOCK_LEN, 1);
                let mut displaced = false;
                for (lane, state) in displacements.iter_mut().enumerate() {
                    let age =
                        (clock as u32).wrapping_add(((index * SPECK_BLOCK_LEN + lane) as u32).wrapping_mul(spacing));
                    let drag = WindDrag(
                        self.sample_velocity(Vec2::new(block.x[lane], block.y[lane]) + state.xy(), size.as_vec2())
                            .as_dvec2(),
                    );
                    let Motion { position, velocity } = Scheme::SemiImplicit.advance(
                        Motion { position: state.xy().as_dvec2(), velocity: state.zw().as_dvec2() },
                        STEP,
                        &drag,
                    );
                    let has_respawned = u64::from(age) < elapsed_ticks;
                    *state =
                        if has_respawned { Vec4::ZERO } else { Vec4::from((position.as_vec2(), velocity.as_vec2())) };
                    displaced |= *state != Vec4::ZERO;
                }
                displaced
            });
        if displaced.reduce(|| false, |a, b| a | b) {
            self.displacements = displacements;
        }
        let decay = libm::exp(-STEP / DECAY_TIME) as f32;
        self.field.iter_mut().for_each(|wind| *wind *= decay);
        if self.get_max_speed() < MIN_WIND_SPEED * size.max_element() as f32 {
            self.field = Vec::new();
        }
    }

    pub fn get_max_speed(&self) -> f32 {
        self.field.iter().map(|wind| wind.length()).fold(0.0, f32::max)
    }

    /// Adds to `x` and `y` the displacements of the particles from index `first`, as they were `rewind` seconds ago.
    pub fn add_displacements(&self, first: usize, x: &mut [f32], y: &mut [f32], rewind: f32) {
        for ((state, x), y) in self.displacements.iter().skip(first).zip(x).zip(y) {
            *x += state.x - state.z * rewind;
            *y += state.y - state.w * rewind;
        }
    }

    pub fn byte_count(&self) -> usize {
        size_of_val(&self.field[..]) + size_of_val(&self.displacements[..])
    }

    /// Returns the field and the displacements, each formatted as a block of numbers.
    pub fn save(&self) -> (String, String) {
        (block::format_rows(&self.field, Vec2::to_array), block::format_rows(&self.displacements, Vec4::to_array))
    }

    pub fn load(field: &str, displacements: &str) -> Result<Self> {
        let narrow = |value: f64| value.clamp(-1e9, 1e9) as f32;
        let field = block::parse_rows(field, |row| Vec2::from(row.map(narrow)))?;
        ensure!([0, COLUMNS * ROWS].contains(&field.len()), "`wind` must have {} rows or none", COLUMNS * ROWS);
        let displacements = block::parse_rows(displacements, |row| Vec4::from(row.map(narrow)))?;
        Ok(Self { field, displacements })
    }
}
