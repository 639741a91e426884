//! Rejection sampling that uses few random bits for rejected tries.
//!
//! One word gives the high 20 bits of all three coordinates, which nearly always determine whether a point is inside.
//! Only tries that may be inside get their low 32 bits.

use std::sync::atomic::{Ordering, compiler_fence};

use fearless_simd::{f64x4, mask64x4, prelude::*, u64x4};
use rand::Rng;
use rand::rngs::Xoshiro256PlusPlus;

/// Points are always generated in whole blocks, so the sequence does not depend on how many are requested at once.
pub const TRIES_PER_BLOCK: usize = 512;
/// One array of coordinates per axis.
pub type PointBlock = [[f64; TRIES_PER_BLOCK]; 3];

const HIGH_BITS_MASK: u64 = (1 << 20) - 1;
/// The ball's radius, in cells of the grid that the high bits define.
const RADIUS: f64 = (1 << 19) as f64;
/// In grid cells. It exceeds a cell's diagonal.
const MARGIN: f64 = 2.0;
/// The number of words that are generated ahead of their use, so that generating and testing overlap in the CPU.
const LOOKAHEAD: usize = 32;

/// Makes one block of tries, writes the accepted points to `block`, and returns their count.
#[inline(always)]
pub fn fill_block<S: Simd>(
    simd: S,
    rng: &mut Xoshiro256PlusPlus,
    words: &mut [u64; TRIES_PER_BLOCK],
    block: &mut PointBlock,
) -> usize {
    // A local copy of the generator can stay in registers.
    let mut local_rng = rng.clone();
    let (mut len, mut max_squared) = (0, f64x4::splat(simd, 0.0));
    let (mut candidates, mut accepted) = (u64x4::splat(simd, 0), mask64x4::splat(simd, false));
    fill_random_words(&mut local_rng, &mut words[..LOOKAHEAD]);
    for start in (0..TRIES_PER_BLOCK).step_by(4) {
        let next = u64x4::from_slice(simd, &words[start..start + 4]);
        // The previous four candidates are stored one iteration late, which hides the latency of their test.
        len = append_accepted(candidates, accepted, words, len);
        if let Some(ahead) = words.get_mut(start + LOOKAHEAD..start + LOOKAHEAD + 4) {
            fill_random_words(&mut local_rng, ahead);
        }
        candidates = next;
        let square = |axis: u32| {
            // With this exponent, one unit in the last place is 1, so the mantissa holds an integer.
            let integer_bias = (1u64 << 52) as f64;
            let cell: f64x4<S> = ((candidates >> (20 * axis) & HIGH_BITS_MASK) | integer_bias.to_bits()).bitcast();
            (cell - (integer_bias + RADIUS)) * (cell - (integer_bias + RADIUS))
        };
        let squared = square(0) + square(1) + square(2);
        accepted = squared.simd_lt((RADIUS + MARGIN).powi(2));
        max_squared = max_squared.max(accepted.select(squared, f64x4::splat(simd, 0.0)));
    }
    len = append_accepted(candidates, accepted, words, len);

    let mut low_bits = [0; TRIES_PER_BLOCK / 2];
    for (axis, values) in block.iter_mut().enumerate() {
        fill_random_words(&mut local_rng, &mut low_bits[..len.div_ceil(2)]);
        low_bits.iter_mut().for_each(|word| *word = word.to_le());
        let low_bits: &[u32] = bytemuck::cast_slice(&low_bits);
        for ((value, &word), &low) in values[..len].iter_mut().zip(&*words).zip(low_bits) {
            // With this exponent, the 52 mantissa bits span [2, 4).
            let bits = 2f64.to_bits() | (word >> (20 * axis) & HIGH_BITS_MASK) << 32 | u64::from(u32::from_le(low));
            *value = f64::from_bits(bits) - 3.0;
        }
    }
    *rng = local_rng;

    if max_squared.reduce_max() > (RADIUS - MARGIN).powi(2) {
        for index in (0..len).rev() {
            if block.iter().map(|values| values[index].powi(2)).sum::<f64>() >= 1.0 {
                len -= 1;
                block.iter_mut().for_each(|values| values[index] = values[len]);
            }
        }
    }
    len
}

/// Appends the `accepted` lanes of `candidates` to the first `len` of `words`, and returns the new length.
#[inline(always)]
fn append_accepted<S: Simd>(candidates: u64x4<S>, accepted: mask64x4<S>, words: &mut [u64], len: usize) -> usize {
    candidates.compress(accepted).store_slice(&mut words[len..len + 4]);
    len + accepted.to_bitmask().count_ones() as usize
}

#[inline(always)]
fn fill_random_words(rng: &mut Xoshiro256PlusPlus, words: &mut [u64]) {
    for word in words {
        *word = rng.next_u64();
        // Without this fence the compiler partly vectorises the generator, which is slower.
        compiler_fence(Ordering::Release);
    }
}
