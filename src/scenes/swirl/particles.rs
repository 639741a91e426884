//! Computes each particle from its index and the clock, with no stored per-particle state.
//!
//! A particle's random numbers are a hash of the seed, its index and its number of past lives. The arithmetic is f32
//! without fused operations or library calls, so results are identical on every CPU.

use std::f32::consts::TAU;

use fearless_simd::{Level, dispatch, f32x8, i32x8, prelude::*, u32x8};
use glam::Vec2;

use super::{
    ARMS, COUNT, DRIFT_X, DRIFT_Y, LIFETIME, MOTION, ORBIT_RADIUS, PERIOD, SCALE_X, SCALE_Y, SCATTER, SIZE, STYLE,
    TURNS,
};
use crate::canvas::SPECK_BLOCK_LEN;
use crate::model::params::{Param, Params};

pub const KNOTS: [Param; 3] = [
    Param::real("knot_early", 0.35, "", 0.0..=1.0, "Share of its life at which a particle's growth slows."),
    Param::real("knot_middle", 0.5, "", 0.0..=1.0, "Share of its life at which it is largest."),
    Param::real("knot_late", 0.65, "", 0.0..=1.0, "Share of its life at which it starts to shrink quickly."),
];
pub const SIZE_FLOOR: Param =
    Param::real("size_floor", 0.1, "", 0.0..=1.0, "Size at birth and death, as a share of full size.");

crate::choices! {
    pub enum MotionPattern {
        Vortex = "vortex",
        Orbit = "orbit",
        Fall = "fall",
        Float = "float",
    }
}

crate::choices! {
    pub enum MotionStyle {
        Varied = "varied",
        Regular = "regular",
        Chaotic = "chaotic",
        Free = "free",
    }
}

/// The size factor as a function of the life fraction u. With D(u) the sum of the distances from u to the three knots,
/// the factor is linear in D: `floor` at the maximum of D, and 1 at its minimum.
#[derive(Clone, Copy)]
pub struct SizeEnvelope {
    knots: [f64; 3],
    floor: f64,
    max_distance: f64,
    slope: f64,
}

impl SizeEnvelope {
    pub fn new(params: &Params) -> Self {
        let (knots, floor) = (KNOTS.map(|knot| params.get(&knot)), params.get(&SIZE_FLOOR));
        let distance = |life: f64| knots.iter().map(|knot| (life - knot).abs()).sum::<f64>();
        let (max_distance, min_distance) =
            (distance(0.0).max(distance(1.0)), knots.map(distance).into_iter().fold(f64::INFINITY, f64::min));
        Self { knots, floor, max_distance, slope: (1.0 - floor) / (max_distance - min_distance) }
    }

    #[inline(always)]
    fn evaluate_lanes<S: Simd>(&self, life: f32x8<S>) -> f32x8<S> {
        let distance = (life - self.knots[0] as f32).abs()
            + (life - self.knots[1] as f32).abs()
            + (life - self.knots[2] as f32).abs();
        (distance - self.max_distance as f32) * -self.slope as f32 + self.floor as f32
    }

    pub fn evaluate(&self, life: f64) -> f64 {
        dispatch!(Level::baseline(), simd => self.evaluate_lanes(f32x8::splat(simd, life as f32))[0].into())
    }

    /// Returns the mean size factor over a lifetime.
    pub fn compute_mean(&self) -> f64 {
        let distance: f64 = self.knots.iter().map(|knot| 0.5 * (knot * knot + (1.0 - knot) * (1.0 - knot))).sum();
        self.floor + (self.max_distance - distance) * self.slope
    }
}

/// Lifetimes since the start, in 32.32 fixed point. Unlike a float, it loses no precision as it grows.
pub type LifeClock = u64;
pub const TICKS_PER_LIFE: f64 = (1u64 << 32) as f64;

pub struct ParticleBlock {
    pub len: usize,
    pub x: [f32; SPECK_BLOCK_LEN],
    pub y: [f32; SPECK_BLOCK_LEN],
    pub size: [f32; SPECK_BLOCK_LEN],
    /// In radians.
    pub angle: [f32; SPECK_BLOCK_LEN],
    /// The elapsed fraction of the lifetime.
    pub life: [f32; SPECK_BLOCK_LEN],
    /// Random bits that select the kind and colour.
    pub appearance: [u32; SPECK_BLOCK_LEN],
}

/// The scene's parameters, converted for the inner loop.
pub struct ParticleSystem {
    pub count: usize,
    pub envelope: SizeEnvelope,
    seed: [u32; 2],
    motion: MotionPattern,
    size: Vec2,
    lifetime: f32,
    /// Each pair here is a minimum and the width of the random range above it.
    period: [f32; 2],
    scale: [[f32; 2]; 2],
    full_size: [f32; 2],
    orbit_radius: f32,
    turns: f32,
    scatter: f32,
    arms: f32,
    drift: Vec2,
    simd_level: Level,
}

impl ParticleSystem {
    pub fn new(params: &Params, seed: u64) -> Self {
        let get = |param| params.get(param) as f32;
        let (period, scale) = match MotionStyle::ALL[params.get_integer(&STYLE)] {
            MotionStyle::Regular => ([1.0, 0.0], [[1.0, 0.0]; 2]),
            MotionStyle::Varied => ([1.0, 1.0], [[1.0, 0.0]; 2]),
            MotionStyle::Chaotic => ([1.0, 1.0], [[0.5, 1.0]; 2]),
            MotionStyle::Free => ([get(&PERIOD), 0.0], [[get(&SCALE_X), 0.0], [get(&SCALE_Y), 0.0]]),
        };
        let (size, seed) = (params.get_size().as_vec2(), xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes()));
        Self {
            count: params.get_integer(&COUNT),
            envelope: SizeEnvelope::new(params),
            seed: [seed as u32, (seed >> 32) as u32],
            motion: MotionPattern::ALL[params.get_integer(&MOTION)],
            size,
            lifetime: get(&LIFETIME),
            period,
            scale,
            full_size: [6.0 / 7.0, 2.0 / 7.0].map(|fraction| fraction * get(&SIZE) * size.x),
            orbit_radius: get(&ORBIT_RADIUS),
            turns: get(&TURNS),
            scatter: get(&SCATTER),
            arms: get(&ARMS),
            drift: Vec2::new(get(&DRIFT_X), get(&DRIFT_Y)),
            simd_level: Level::new(),
        }
    }

    /// Returns the age difference between consecutive particles, in clock ticks. Births are evenly spaced.
    pub fn get_birth_spacing(&self) -> u32 {
        (TICKS_PER_LIFE / self.count.max(1) as f64) as u32
    }

    /// Computes up to one block of particles, with indices from `first` in increments of `stride`.
    pub fn compute_block(&self, clock: LifeClock, first: usize, stride: usize) -> ParticleBlock {
        let len = self.count.saturating_sub(first).div_ceil(stride).min(SPECK_BLOCK_LEN);
        let mut block = ParticleBlock {
            len,
            x: [0.0; SPECK_BLOCK_LEN],
            y: [0.0; SPECK_BLOCK_LEN],
            size: [0.0; SPECK_BLOCK_LEN],
            angle: [0.0; SPECK_BLOCK_LEN],
            life: [0.0; SPECK_BLOCK_LEN],
            appearance: [0; SPECK_BLOCK_LEN],
        };
        dispatch!(self.simd_level, simd => self.fill_block(simd, clock, first as u32, stride as u32, &mut block));
        block
    }

    #[inline(always)]
    fn fill_block<S: Simd>(&self, simd: S, clock: LifeClock, first: u32, stride: u32, block: &mut ParticleBlock) {
        let (Vec2 { x: width, y: height }, spacing) = (self.size, self.get_birth_spacing());
        for offset in (0..block.len).step_by(8) {
            let index = (u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]) + offset as u32) * stride + first;
            let age = index * spacing + clock as u32;
            let generation = u32x8::splat(simd, (clock >> 32) as u32);
            let generation = age.simd_lt(clock as u32).select(generation + 1, generation);
            let life = (age >> 8).bitcast::<i32x8<S>>().to_float::<f32x8<S>>() * (1.0 / (1 << 24) as f32);
            let key = hash_bits(index + self.seed[0]) + generation * 0x9e37_79b9 + self.seed[1];
            let appearance = hash_bits(key);
            let ([unit_x, unit_y], [phase, period]) =
                (split_uniforms(hash_bits(key ^ 0x68e3_1da4)), split_uniforms(hash_bits(key ^ 0xb529_7a4d)));
            let ([scale_x, scale_y], [_, size]) =
                (split_uniforms(hash_bits(key ^ 0x1b56_c4e9)), split_uniforms(appearance));
            let (time, period) = (life * self.lifetime, period * self.period[1] + self.period[0]);
            let frequency = period.recip();

            let (origin, displacement) = match self.motion {
                MotionPattern::Vortex | MotionPattern::Orbit => {
                    let origin =
                        [((unit_x - 0.5) * self.scatter + 0.5) * width, ((unit_y - 0.5) * self.scatter + 0.5) * height];
                    let radius = period * self.orbit_radius;
                    let radius = if self.motion == MotionPattern::Vortex { radius * (-life + 1.0) } else { radius };
                    let turn = self.snap_to_arms(phase, generation, index * spacing, frequency)
                        + life * frequency * self.turns;
                    (origin, [radius * sin_turns(turn + 0.25), radius * sin_turns(turn)])
                }
                MotionPattern::Fall => {
                    let sway = phase + time * frequency * 0.25;
                    let x = time * 0.02 + (sin_turns(sway) - sin_turns(phase)) * period * 0.04;
                    let y = time * -0.08 + (sin_turns(sway + 0.25) - sin_turns(phase + 0.25)) * period * 0.015;
                    ([unit_x * width, unit_y * height], [x * width, y * height])
                }
                MotionPattern::Float => (
                    [unit_x * width, unit_y * (0.05 * height)],
                    [life * 0.0, (sin_turns(life * 0.5) * period * 0.11 + life * 0.05) * height],
                ),
            };
            let lanes = offset..offset + 8;
            (origin[0] + displacement[0] * (scale_x * self.scale[0][1] + self.scale[0][0]) + time * self.drift.x)
                .store_slice(&mut block.x[lanes.clone()]);
            (origin[1] + displacement[1] * (scale_y * self.scale[1][1] + self.scale[1][0]) + time * self.drift.y)
                .store_slice(&mut block.y[lanes.clone()]);
            ((size * self.full_size[1] + self.full_size[0]) * self.envelope.evaluate_lanes(life))
                .store_slice(&mut block.size[lanes.clone()]);
            (phase * TAU + time * frequency * 40f32.to_radians()).store_slice(&mut block.angle[lanes.clone()]);
            life.store_slice(&mut block.life[lanes.clone()]);
            appearance.store_slice(&mut block.appearance[lanes]);
        }
    }

    /// Concentrates a uniformly random `phase` on the spiral arms, if there are any.
    #[inline(always)]
    fn snap_to_arms<S: Simd>(
        &self,
        phase: f32x8<S>,
        generation: u32x8<S>,
        age_offset: u32x8<S>,
        frequency: f32x8<S>,
    ) -> f32x8<S> {
        if self.arms == 0.0 {
            return phase;
        }
        let arm = (phase * self.arms).floor();
        let arm_offset = (phase * self.arms - arm) * 2.0 - 1.0;
        // The starting angles of the arms rotate once in eight lifetimes.
        let birth_phase = (((generation << 29) - (age_offset >> 3)) >> 8).bitcast::<i32x8<S>>().to_float::<f32x8<S>>()
            * (1.0 / (1 << 24) as f32);
        // Slow particles start further ahead, so that all particles of an arm are at the same angle in mid-life.
        (arm + arm_offset * (arm_offset * arm_offset * arm_offset * arm_offset * 0.36 + 0.14)) * (1.0 / self.arms)
            + birth_phase
            - frequency * (0.5 * self.turns)
    }
}

/// A 32-bit hash in which each input bit flips about half of the output bits.
#[inline(always)]
fn hash_bits<S: Simd>(bits: u32x8<S>) -> u32x8<S> {
    let bits = (bits ^ (bits >> 16)) * 0x7feb_352d;
    let bits = (bits ^ (bits >> 15)) * 0x846c_a68b;
    bits ^ (bits >> 16)
}

/// Converts the two 16-bit halves of `bits` to uniform numbers in [0, 1).
#[inline(always)]
fn split_uniforms<S: Simd>(bits: u32x8<S>) -> [f32x8<S>; 2] {
    let (low, high) = ((bits & 0xffff).bitcast::<i32x8<S>>(), (bits >> 16).bitcast::<i32x8<S>>());
    [low.to_float::<f32x8<S>>() * (1.0 / 65536.0), high.to_float::<f32x8<S>>() * (1.0 / 65536.0)]
}

/// Returns sin(2π·`turns`), by a Taylor series after reducing the angle to at most a quarter turn.
#[inline(always)]
fn sin_turns<S: Simd>(turns: f32x8<S>) -> f32x8<S> {
    let reduced = turns - turns.round_ties_even();
    let angle = (-(reduced.abs() - 0.25).abs() + 0.25).copysign(reduced) * TAU;
    let square = angle * angle;
    let series = (((square * (-1.0 / 39_916_800.0) + 1.0 / 362_880.0) * square - 1.0 / 5040.0) * square + 1.0 / 120.0)
        * square
        - 1.0 / 6.0;
    angle + angle * square * series
}
