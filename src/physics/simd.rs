//! Eight-lane SIMD helpers, and the trait through which a law is written once for f64 and for SIMD.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::{f32x4, f32x8, prelude::*};

/// The lane count is the same on every CPU, so every instruction set gives the same bits.
pub const LANE_COUNT: usize = 8;

/// One value for each lane.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(32))]
pub struct Lanes(pub [f32; LANE_COUNT]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANE_COUNT]);

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x8<S> {
        f32x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: f32x8<S>) {
        self.0 = value.to_array();
    }
}

/// One f64, or eight f32.
pub trait Real: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    /// `value` in the type of `self`, which carries the SIMD token.
    fn make_constant(self, value: f64) -> Self;
    fn get_min(self, other: Self) -> Self;
    fn get_max(self, other: Self) -> Self;
    /// `below` where `self` is less than `limit`, and `otherwise` elsewhere.
    fn select_below(self, limit: f64, below: Self, otherwise: Self) -> Self;
}

impl Real for f64 {
    #[inline(always)]
    fn make_constant(self, value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn get_min(self, other: Self) -> Self {
        if self < other { self } else { other }
    }

    #[inline(always)]
    fn get_max(self, other: Self) -> Self {
        if self > other { self } else { other }
    }

    #[inline(always)]
    fn select_below(self, limit: f64, below: Self, otherwise: Self) -> Self {
        if self < limit { below } else { otherwise }
    }
}

impl<S: Simd> Real for f32x8<S> {
    #[inline(always)]
    fn make_constant(self, value: f64) -> Self {
        Self::splat(self.simd, value as f32)
    }

    #[inline(always)]
    fn get_min(self, other: Self) -> Self {
        self.min(other)
    }

    #[inline(always)]
    fn get_max(self, other: Self) -> Self {
        self.max(other)
    }

    #[inline(always)]
    fn select_below(self, limit: f64, below: Self, otherwise: Self) -> Self {
        self.simd_lt(limit as f32).select(below, otherwise)
    }
}

/// Transposes a 4 × 4 matrix.
#[inline(always)]
fn transpose<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let (even, odd) = (a.interleave(c), b.interleave(d));
    let (low, high) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
    [low.0, low.1, high.0, high.1]
}

/// Turns the row of four values that `get_row` gives for each lane into four columns.
#[inline(always)]
pub fn gather_columns<S: Simd>(get_row: impl Fn(usize) -> f32x4<S>) -> [Lanes; 4] {
    let mut columns = [Lanes::ZERO; 4];
    for lane in [0, 4] {
        let parts = transpose([get_row(lane), get_row(lane + 1), get_row(lane + 2), get_row(lane + 3)]);
        for index in 0..4 {
            parts[index].store_slice(&mut columns[index].0[lane..lane + 4]);
        }
    }
    columns
}

/// The inverse of [`gather_columns`]: calls `visit` with each lane and its row.
#[inline(always)]
pub fn scatter_rows<S: Simd>(simd: S, columns: [&Lanes; 4], mut visit: impl FnMut(usize, f32x4<S>)) {
    for lane in [0, 4] {
        let mut parts = [f32x4::splat(simd, 0.0); 4];
        for index in 0..4 {
            parts[index] = f32x4::from_slice(simd, &columns[index].0[lane..lane + 4]);
        }
        let rows = transpose(parts);
        for (offset, row) in rows.into_iter().enumerate() {
            visit(lane + offset, row);
        }
    }
}

/// A bit for each of the eight indices from `start` that is before `end`.
#[inline(always)]
pub fn get_valid_lanes(start: usize, end: usize) -> u64 {
    (1 << (end - start).min(LANE_COUNT)) - 1
}

/// The indices of the bits that are set in `mask`, in ascending order.
#[inline(always)]
pub fn iterate_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}
