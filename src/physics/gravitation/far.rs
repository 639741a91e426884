//! The direct sum over all pairs, sixteen at a time in f32. Near pairs are excluded from the sum, and listed.
//!
//! Each pair is evaluated once. The rows are distributed over a number of tasks that depends only on the ball count,
//! and their sums are added in order, so the result is independent of the thread count.

use fearless_simd::{Level, dispatch, f32x16, mask32x16, prelude::*, u32x16};
use glam::DVec2;
use rayon::prelude::*;

use crate::physics::simd::iterate_bits;

const LANES: usize = 16;
type PointLanes = [f32; LANES];

/// With y the rough inverse root of d², 1/d is y·(a − d²y²)·b and 1/d³ is y³·(a − d²y²)·b, to 2·10⁻⁶. These are the
/// straight lines through the two Chebyshev points of the range of d²y².
const INVERSE: [f64; 2] = [6.053_896_528, 0.174_421_31];
const INVERSE_CUBE: [f64; 2] = [3.363_276_797, 0.259_302_85];

/// About √2/√x. Halving the exponent is a first guess, and one step of Newton's method brings it within a thousandth.
/// A true root and a division would take three times as long, and the CPU's own estimate differs between makers.
#[inline(always)]
fn estimate_inverse_root<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let guess: f32x16<S> = (u32x16::splat(x.simd, 0x5f1f_fff9) - (x.bitcast::<u32x16<S>>() >> 1)).bitcast();
    guess * (f32x16::splat(x.simd, 2.389_244_6) - x * guess * guess)
}

/// A ball as a point mass.
#[derive(Clone, Copy)]
pub struct Point {
    pub position: DVec2,
    /// The mass times G.
    pub mass: f64,
    /// Two balls are near if their distance is less than the sum of their reaches.
    pub reach: f64,
}

#[derive(Debug, Default)]
pub struct FarSum {
    pub accelerations: Vec<DVec2>,
    /// The sum of G·m₁·G·m₂/d.
    pub binding: f64,
    pub near: Vec<[u32; 2]>,
}

/// A block of [`LANES`] balls, in units that keep f32 in range.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Block {
    position: [PointLanes; 2],
    mass: PointLanes,
    reach: PointLanes,
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Sums([PointLanes; 2]);

#[derive(Default)]
struct PartialSum {
    accelerations: Vec<Sums>,
    binding: f64,
    near: Vec<[u32; 2]>,
}

/// Computes the accelerations or, if `ENERGY` is set, [`FarSum::binding`].
pub fn sum_far_pairs<const ENERGY: bool>(points: &[Point], level: Level) -> FarSum {
    let centre = points.iter().map(|point| point.position).sum::<DVec2>() / points.len() as f64;
    let length = points
        .iter()
        .fold(0.0, |maximum, point| (point.position - centre).abs().max_element().max(point.reach).max(maximum));
    let mass = points.iter().fold(f64::MIN_POSITIVE, |maximum, point| point.mass.max(maximum));
    let mut blocks = vec![Block::default(); points.len().div_ceil(LANES)];
    for (index, point) in points.iter().enumerate() {
        let (block, lane, position) = (&mut blocks[index / LANES], index % LANES, (point.position - centre) / length);
        (block.position[0][lane], block.position[1][lane]) = (position.x as f32, position.y as f32);
        // At a smaller distance, the relative error of that distance in f32 would exceed 10⁻³.
        let reach = (point.reach / length).max(1e-4 * position.abs().max_element()).max(1e-10);
        (block.mass[lane], block.reach[lane]) = ((point.mass / mass) as f32, reach as f32);
    }
    let tasks = points.len().div_ceil(256);
    let partial_sum = |task| dispatch!(level, simd => sum_rows::<_, ENERGY>(simd, &blocks, points.len(), task, tasks));
    let partial_sums: Vec<_> = (0..tasks).into_par_iter().map(partial_sum).collect();
    let of = |index: usize| {
        let parts = partial_sums.iter().map(|partial_sum| {
            partial_sum.accelerations[index / LANES].0.each_ref().map(|it| f64::from(it[index % LANES]))
        });
        parts.map(DVec2::from).sum::<DVec2>() * (INVERSE_CUBE[1] * mass / (length * length))
    };
    FarSum {
        accelerations: (0..if ENERGY { 0 } else { points.len() }).map(of).collect(),
        binding: partial_sums.iter().map(|partial_sum| partial_sum.binding).sum::<f64>()
            * (INVERSE[1] * mass * mass / length),
        near: partial_sums.iter().flat_map(|partial_sum| partial_sum.near.iter().copied()).collect(),
    }
}

/// Sums the pairs between each ball of `task` and all the balls with a lower index.
#[inline(always)]
fn sum_rows<S: Simd, const ENERGY: bool>(
    simd: S,
    blocks: &[Block],
    balls: usize,
    task: usize,
    tasks: usize,
) -> PartialSum {
    /// Blocks go through each stage this many at a time, which hides the stage's latency.
    const RUN: usize = 16;
    let mut partial_sum = PartialSum { accelerations: vec![Sums::default(); blocks.len()], ..PartialSum::default() };
    let (zero, mut near) = (f32x16::splat(simd, 0.0), vec![0u16; blocks.len().next_multiple_of(RUN)]);
    let mut stage = [[zero; 4]; RUN];
    for ball in (task..balls).step_by(tasks) {
        let (last, lane) = (ball / LANES, ball % LANES);
        let (own, earlier) = (&blocks[last], (1u16 << lane) - 1);
        let ([x, y], mass, reach) = (own.position.each_ref().map(|it| it[lane]), own.mass[lane], own.reach[lane]);
        let mut sums = [zero; 2];
        let runs = blocks[..=last].chunks(RUN).zip(partial_sum.accelerations.chunks_mut(RUN)).zip(near.chunks_mut(RUN));
        for (run, ((others, theirs), near)) in runs.enumerate() {
            for ((other, near), stage) in others.iter().zip(near).zip(&mut stage) {
                let dx = f32x16::load_array_ref(simd, &other.position[0]) - x;
                let dy = f32x16::load_array_ref(simd, &other.position[1]) - y;
                let (square, within) = (dx * dx + dy * dy, f32x16::load_array_ref(simd, &other.reach) + reach);
                let is_near = square.simd_lt(within * within);
                *near = is_near.to_bitmask() as u16;
                *stage = [dx, dy, square, is_near.select(zero, estimate_inverse_root(square))];
            }
            if let Some([.., rough]) = stage.get_mut(last - run * RUN) {
                *rough = mask32x16::from_bitmask(simd, earlier.into()).select(*rough, zero);
            }
            for ((other, Sums(theirs)), &[dx, dy, square, rough]) in others.iter().zip(theirs).zip(&stage) {
                let (masses, rough_square) = (f32x16::load_array_ref(simd, &other.mass), rough * rough);
                if ENERGY {
                    sums[0] += masses * rough * (f32x16::splat(simd, INVERSE[0] as f32) - square * rough_square);
                    continue;
                }
                let inverse_cube =
                    rough * rough_square * (f32x16::splat(simd, INVERSE_CUBE[0] as f32) - square * rough_square);
                let (pull_x, pull_y) = (dx * inverse_cube, dy * inverse_cube);
                sums = [sums[0] + pull_x * masses, sums[1] + pull_y * masses];
                theirs[0] = (f32x16::load_array_ref(simd, &theirs[0]) - pull_x * mass).to_array();
                theirs[1] = (f32x16::load_array_ref(simd, &theirs[1]) - pull_y * mass).to_array();
            }
        }
        let [along_x, along_y] = [sums[0].to_array(), sums[1].to_array()].map(|sums| sums.iter().sum::<f32>());
        partial_sum.binding += f64::from(along_x * mass);
        partial_sum.accelerations[last].0[0][lane] += along_x;
        partial_sum.accelerations[last].0[1][lane] += along_y;
        near[last] &= earlier;
        list_near_pairs(&mut partial_sum.near, ball as u32, &near[..(last + 1).next_multiple_of(4)]);
    }
    partial_sum
}

/// Rows are processed in ascending order, so the masks past this row's last one are still zero.
#[inline(never)]
fn list_near_pairs(near: &mut Vec<[u32; 2]>, ball: u32, masks: &[u16]) {
    for (first, four) in (0..).step_by(4 * LANES).zip(masks.as_chunks::<4>().0) {
        let mask = four.iter().rev().fold(0, |mask, &part| mask << LANES | u64::from(part));
        iterate_bits(mask).for_each(|bit| near.push([ball, first + bit as u32]));
    }
}
