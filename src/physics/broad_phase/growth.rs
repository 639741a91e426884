//! Finds the pairs that a body gains when its swept disc grows.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::columns::{Column, load_lanes};
use super::search::SearchScope;
use crate::physics::cache::ColliderId;
use crate::physics::config::SOLVER;
use crate::physics::simd::{LANE_COUNT, get_valid_lanes, iterate_bits};

/// A body that has left its swept disc.
#[derive(Clone, Copy, Debug)]
pub struct Escape {
    pub slot: u32,
    /// The index of its column.
    pub(super) column: u32,
    /// The reach that its swept disc needs.
    pub(super) reach: f32,
}

/// The new pairs of the discs that have grown.
#[derive(Debug, Default)]
pub struct Growth {
    /// A movable slot and its new partner.
    pub pairs: Vec<(u32, ColliderId)>,
    /// A slot that gained too many pairs to list, and a range of slots that it may touch.
    pub crowds: Vec<(u32, Range<u32>)>,
}

impl Growth {
    /// Adds the balls that the disc of `slot` touches now, and did not while the discs had `listed_reach`.
    #[inline(always)]
    pub fn find_balls<S: Simd>(
        &mut self,
        simd: S,
        slot: usize,
        own: &Column,
        listed_reach: &[f32],
        SearchScope { discs, columns, context, .. }: SearchScope,
    ) {
        let may_be_crowded = context.interval.get_max_part_count(SOLVER.max_crowded_subdivision) > 1;
        let disc = discs.get(slot);
        let ([low, high], first_pair, first_crowd) = (disc.get_bounds(), self.pairs.len(), self.crowds.len());
        let max_count = if may_be_crowded { SOLVER.max_escape_pairs } else { usize::MAX };
        let mut movable_count = 0;
        for column in columns.find_overlapping([low.x, high.x]) {
            if !own.can_collide(column, context.config.collisions) {
                continue;
            }
            let window = column.find_window(simd, discs, low.y, high.y);
            if !column.is_static && !window.is_empty() {
                self.crowds.push((slot as u32, window.start as u32..window.end as u32));
            }
            let mut start = window.start;
            while start < window.end && movable_count <= max_count {
                let squares = discs.get_min_distance_squared(simd, disc, start);
                let reach = load_lanes(simd, discs.reach, start) + disc.reach;
                let listed = load_lanes(simd, listed_reach, start) + listed_reach[slot];
                let is_new = squares.simd_lt(reach * reach) & !squares.simd_lt(listed * listed);
                for lane in iterate_bits(is_new.to_bitmask() & get_valid_lanes(start, window.end)) {
                    let other = start + lane;
                    movable_count += usize::from(!column.is_static);
                    // Of two discs that have both grown, the lower slot reports the pair.
                    if other > slot || discs.reach[other] == listed_reach[other] {
                        self.pairs.push((slot as u32, ColliderId::Ball(other as u32)));
                    }
                }
                start += LANE_COUNT;
            }
        }
        if movable_count > max_count {
            self.pairs.truncate(first_pair);
        } else {
            self.crowds.truncate(first_crowd);
        }
    }
}
