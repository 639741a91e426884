//! Moves the speeds of bodies into the SIMD lanes of their rows, and the changes back.
//!
//! The batches of a colour share no body, so a sweep takes a *run* of them through three short loops: gather, solve and
//! scatter. The CPU overlaps the iterations of each, which it cannot do with one long loop.

use fearless_simd::{f32x4, prelude::*};

use super::batch::{BatchBody, EndLayout, IndexBatch};
use crate::physics::simd::{LANE_COUNT, Lanes, gather_columns, scatter_rows};

/// The batches in a run. Their [`EndLanes`] stay in the first-level cache.
pub const RUN_LENGTH: usize = 16;

/// What passes between the bodies and one batch of rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct EndLanes {
    /// The second end's [`BatchBody::velocity`] minus the first's.
    pub velocity: [Lanes; 4],
    /// By end: [`BatchBody::rim_speed`].
    pub rim_speeds: [[Lanes; 2]; 2],
    /// By end: what the rows add to the velocity's x and y, and to the rim speed.
    pub changes: [[Lanes; 3]; 2],
}

/// The second body's row of four values minus the first's, as columns.
#[inline(always)]
pub fn gather_differences<S: Simd, Item>(
    simd: S,
    items: &[Item],
    [first, second]: &[[u32; LANE_COUNT]; 2],
    get_row: impl Fn(&Item) -> &[f32; 4],
) -> [Lanes; 4] {
    gather_columns(
        #[inline(always)]
        |lane| {
            f32x4::load_array_ref(simd, get_row(&items[second[lane] as usize]))
                - f32x4::load_array_ref(simd, get_row(&items[first[lane] as usize]))
        },
    )
}

/// A row of four values from each of eight items, as columns.
#[inline(always)]
pub fn gather_rows<S: Simd, Item>(
    simd: S,
    items: &[Item],
    indices: &[u32; LANE_COUNT],
    get_row: impl Fn(&Item) -> [f32; 4],
) -> [Lanes; 4] {
    gather_columns(
        #[inline(always)]
        |lane| f32x4::load_array(simd, get_row(&items[indices[lane] as usize])),
    )
}

#[inline(always)]
pub fn gather_speeds<S: Simd>(
    simd: S,
    bodies: &[BatchBody],
    indices: &[IndexBatch],
    layout: EndLayout,
    run: &mut [EndLanes],
) {
    for (indices, ends) in indices.iter().zip(&mut *run) {
        ends.velocity = match layout.body_count {
            1 => gather_rows(simd, bodies, &indices.bodies[0], |body| body.velocity.map(|value| -value)),
            _ => gather_differences(simd, bodies, &indices.bodies, |body| &body.velocity),
        };
    }
    for end in 0..if layout.has_torque { layout.body_count } else { 0 } {
        for (indices, ends) in indices.iter().zip(&mut *run) {
            let [present, previous, ..] = gather_rows(simd, bodies, &indices.bodies[end], BatchBody::get_second_half);
            ends.rim_speeds[end] = [present, previous];
        }
    }
}

/// Only the first `last_lane_count` lanes of the last batch are used.
#[inline(always)]
pub fn scatter_changes<S: Simd>(
    simd: S,
    bodies: &mut [BatchBody],
    indices: &[IndexBatch],
    last_lane_count: usize,
    layout: EndLayout,
    run: &[EndLanes],
) {
    // Unused lanes all refer to one body, so each would have to wait for the last one's store.
    let full_count = indices.len() - usize::from(last_lane_count < LANE_COUNT);
    for end in 0..layout.body_count {
        for (index, (indices, ends)) in indices.iter().zip(run).enumerate() {
            let ([x, y, rim], indices) = (&ends.changes[end], &indices.bodies[end]);
            let mut add_change = std::convert::identity(
                #[inline(always)]
                |lane: usize, change: f32x4<S>| {
                    let body = &mut bodies[indices[lane] as usize];
                    body.velocity = (f32x4::load_array_ref(simd, &body.velocity) + change).to_array();
                    if layout.has_torque {
                        body.rim_speed[0] += rim.0[lane];
                    }
                },
            );
            if index < full_count {
                scatter_rows(simd, [x, y, &Lanes::ZERO, &Lanes::ZERO], add_change);
            } else {
                for lane in 0..last_lane_count {
                    add_change(lane, f32x4::load_array(simd, [x.0[lane], y.0[lane], 0.0, 0.0]));
                }
            }
        }
    }
}
