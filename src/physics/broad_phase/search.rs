//! Lists the candidate pairs of one chunk of slots, by sweeping each column against those that it overlaps.
//!
//! A *run* of slots is tested against one column at a time, which gives each slot a bit mask, and the masks are then
//! turned into lists. The CPU overlaps the iterations of such short loops.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::columns::{Column, Columns, SweptDiscs};
use super::wall_search::WallSearch;
use crate::physics::body::Body;
use crate::physics::cache::{ColliderId, PackedCollider};
use crate::physics::config::SOLVER;
use crate::physics::context::StepContext;
use crate::physics::simd::{LANE_COUNT, iterate_bits};

/// The number of slots in a run. This constant and the next two affect only speed, not results.
const RUN_LENGTH: usize = 64;
/// A column that overlaps more columns than this is searched one slot at a time.
const MAX_MASKED_COLUMN_COUNT: usize = 8;
/// The bits of a mask that are listed without a branch. A ball in a pile seldom has more partners in one column.
const USUAL_BIT_COUNT: usize = 3;
const MASK_WIDTH: usize = u32::BITS as usize;

/// The pairs that the slots of one chunk own. A pair of movable balls belongs to the lower slot, and any other pair to
/// its movable ball.
#[derive(Debug, Default)]
pub struct PairChunk {
    /// The start offset of each slot's partners, followed by the end offset of the last slot's.
    starts: Vec<u32>,
    /// Longer than its contents, so that a few values may be written past their end.
    partners: Vec<u32>,
    /// The fast slots whose pairs were dropped as too many to search for, each with a range of slots that holds all
    /// that it may touch.
    pub crowds: Vec<(u32, Range<u32>)>,
    /// By column, and by slot within the run.
    windows: Vec<[Window; RUN_LENGTH]>,
}

/// The slots of one column that may be at a disc's height.
#[derive(Clone, Copy, Debug, Default)]
struct Window {
    start: u32,
    /// A bit for each slot from `start` that the disc touches. It is [`Self::TOO_WIDE`] if there are too many slots.
    mask: u32,
}

impl Window {
    const TOO_WIDE: u32 = u32::MAX;
}

/// Another column, and the first of its slots that the sweep has not passed.
struct Cursor<'a> {
    column: &'a Column,
    slot: usize,
    is_own: bool,
    /// How far below a disc's height another's may be, if they touch.
    depth: f32,
    max_pair_count: usize,
}

impl Cursor<'_> {
    /// Moves on to the window of `slot`, which is at `height`, and returns its start.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, slot: usize, height: f32, discs: SweptDiscs) -> usize {
        self.slot = match self.is_own {
            true => slot + 1,
            false => discs.skip_below(simd, self.slot..self.column.slots.end, height - self.depth),
        };
        self.slot
    }

    /// Fills in the `windows` of the slots in `run`.
    #[inline(never)]
    fn find_windows(&mut self, level: Level, run: Range<usize>, discs: SweptDiscs, windows: &mut [Window]) {
        dispatch!(level, simd => self.find_windows_with(simd, run, discs.with_equal_lengths(), windows));
    }

    #[inline(always)]
    fn find_windows_with<S: Simd>(&mut self, simd: S, run: Range<usize>, discs: SweptDiscs, windows: &mut [Window]) {
        let (mut cursor, end, below) = (Cursor { ..*self }, self.column.slots.end, self.column.vertical_reach[0]);
        for (slot, window) in run.zip(windows) {
            let disc = discs.get(slot);
            let (start, highest) = (cursor.advance(simd, slot, disc.position.y, discs), disc.get_top() + below);
            let (mut mask, mut next) = (0, start);
            loop {
                mask |= (discs.find_touching(simd, disc, next..end) as u32) << (next - start);
                next += LANE_COUNT;
                if (next >= end) | (discs.y[next] > highest) {
                    break;
                } else if next - start == MASK_WIDTH {
                    mask = Window::TOO_WIDE;
                    break;
                }
            }
            *window = Window { start: start as u32, mask };
        }
        self.slot = cursor.slot;
    }
}

/// The inputs of the search.
#[derive(Clone, Copy)]
pub struct SearchScope<'a> {
    pub bodies: &'a [Body],
    pub discs: SweptDiscs<'a>,
    pub columns: &'a Columns,
    pub context: &'a StepContext<'a>,
}

impl<'a> SearchScope<'a> {
    /// A cursor for each column that has pairs with `own`, for a sweep from its slot `first`.
    fn make_cursors(self, own: &Column, first: usize) -> impl Iterator<Item = Cursor<'a>> {
        let is_searched = move |column: &&Column| {
            own.can_collide(column, self.context.config.collisions)
                && (column.is_static || column.slots.start >= own.slots.start)
        };
        self.columns.find_overlapping(own.extent).filter(is_searched).map(move |column| {
            let (is_own, depth) = (column.slots == own.slots, own.vertical_reach[0] + column.vertical_reach[1]);
            let slot = if is_own { first } else { column.find_slot(self.discs, self.discs.y[first] - depth) };
            let max_pair_count = match column.is_static {
                true => usize::MAX,
                false => SOLVER.max_pairs_per_column[usize::from(!own.has_equal_width(column))],
            };
            Cursor { column, slot, is_own, depth, max_pair_count }
        })
    }
}

impl PairChunk {
    /// `index` is counted from the start of the chunk.
    #[inline(always)]
    pub fn get_partners(&self, index: usize) -> &[PackedCollider] {
        bytemuck::cast_slice(&self.partners[self.starts[index] as usize..self.starts[index + 1] as usize])
    }

    pub fn search(&mut self, slots: Range<usize>, scope: SearchScope) {
        self.starts.clear();
        self.starts.push(0);
        self.crowds.clear();
        let (mut cursors, mut walls, columns) = (Vec::new(), WallSearch::new(scope.context), scope.columns);
        for own in &columns.0[columns.find_index(slots.start)..=columns.find_index(slots.end - 1)] {
            let own_slots = own.slots.start.max(slots.start)..own.slots.end.min(slots.end);
            if own.is_static {
                self.starts.resize(self.starts.len() + own_slots.len(), self.starts[self.starts.len() - 1]);
                continue;
            }
            cursors.clear();
            cursors.extend(scope.make_cursors(own, own_slots.start));
            walls.start_column(own);
            for start in own_slots.clone().step_by(RUN_LENGTH) {
                let run = start..own_slots.end.min(start + RUN_LENGTH);
                dispatch!(scope.context.simd, _ => self.search_run(run, &mut cursors, &mut walls, scope));
            }
        }
    }

    #[inline(always)]
    fn search_run(&mut self, run: Range<usize>, cursors: &mut [Cursor], walls: &mut WallSearch, scope: SearchScope) {
        let (mut windows, level) = (std::mem::take(&mut self.windows), scope.context.simd);
        let masked_count = if cursors.len() <= MAX_MASKED_COLUMN_COUNT { cursors.len() } else { 0 };
        if windows.len() < masked_count {
            windows.resize(masked_count, [Window::default(); RUN_LENGTH]);
        }
        for (cursor, windows) in cursors.iter_mut().zip(&mut windows[..masked_count]) {
            cursor.find_windows(level, run.clone(), scope.discs, windows);
        }
        let mut length = self.starts[self.starts.len() - 1] as usize;
        for (index, slot) in (0..RUN_LENGTH).zip(run.clone()) {
            let (first_length, mut is_complete) = (length, masked_count == cursors.len());
            for windows in &windows[..masked_count] {
                is_complete &= windows[index].mask != Window::TOO_WIDE;
                length = self.add_partners(length, windows[index]);
            }
            if !is_complete {
                let starts = windows[..masked_count].iter().map(|windows| windows[index].start as usize);
                cursors.iter_mut().zip(starts).for_each(|(cursor, start)| cursor.slot = start);
                length = self.search_slot(slot, first_length, cursors, scope);
            }
            if walls.may_touch(slot..run.end, scope.bodies, scope.discs) {
                for &segment in walls.find_segments(scope.discs.get(slot), scope.bodies[slot].radius) {
                    let start = bytemuck::cast(PackedCollider::from(ColliderId::Wall(segment)));
                    length = self.add_partners(length, Window { start, mask: 1 });
                }
            }
            self.starts.push(length as u32);
        }
        self.windows = windows;
    }

    /// Writes the partners in `window` after the first `length`, and returns the new length.
    #[inline(always)]
    fn add_partners(&mut self, mut length: usize, Window { start, mut mask }: Window) -> usize {
        if self.partners.len() < length + MASK_WIDTH {
            self.partners.resize(2 * length + MASK_WIDTH, 0);
        }
        let (partners, mut count) = (&mut self.partners[length..length + MASK_WIDTH], 0);
        for partner in &mut partners[..USUAL_BIT_COUNT] {
            (*partner, count) = (start + mask.trailing_zeros(), count + usize::from(mask != 0));
            mask &= mask.wrapping_sub(1);
        }
        length += count;
        for (partner, bit) in partners[USUAL_BIT_COUNT..].iter_mut().zip(iterate_bits(mask.into())) {
            (*partner, length) = (start + bit as u32, length + 1);
        }
        length
    }

    /// Searches windows of any width, within the limits on pairs and tests. Its partners go after the first
    /// `first_length`, and it returns the new length.
    #[inline(never)]
    fn search_slot(&mut self, slot: usize, first_length: usize, cursors: &mut [Cursor], scope: SearchScope) -> usize {
        dispatch!(scope.context.simd, simd => self.search_slot_with(simd, slot, first_length, cursors, scope))
    }

    #[inline(always)]
    fn search_slot_with<S: Simd>(
        &mut self,
        simd: S,
        slot: usize,
        first_length: usize,
        cursors: &mut [Cursor],
        SearchScope { bodies, discs, columns, .. }: SearchScope,
    ) -> usize {
        let (disc, mut length, mut budget) = (discs.get(slot), first_length, SOLVER.max_search_length / LANE_COUNT);
        let ([low, high], is_fast) = (disc.get_bounds(), disc.is_fast(&bodies[slot]));
        for cursor in cursors.iter_mut().filter(|it| it.column.extent[0] <= high.x && it.column.extent[1] >= low.x) {
            let (end, highest) = (cursor.column.slots.end, high.y + cursor.column.vertical_reach[0]);
            let (column_length, mut start) = (length, cursor.advance(simd, slot, disc.position.y, discs));
            loop {
                let mask = discs.find_touching(simd, disc, start..end) as u32;
                length = self.add_partners(length, Window { start: start as u32, mask });
                (start, budget) = (start + LANE_COUNT, budget.wrapping_sub(1));
                let is_done = start >= end || discs.y[start] > highest;
                let is_full = !is_done && length - column_length >= cursor.max_pair_count;
                if (is_full || budget == 0) && is_fast {
                    self.crowds.push((slot as u32, columns.find_slot_range([low.x, high.x])));
                    return first_length;
                } else if is_done || is_full {
                    break;
                }
            }
        }
        length
    }
}
