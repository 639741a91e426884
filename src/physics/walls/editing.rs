//! Updates a layout in place when a few of its walls change, with the same results as laying out all of them again.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use glam::DVec2;

use super::junctions::{JunctionOrder, find_all_junctions, find_junctions, get_junction_reach};
use super::layout::{Chain, Mover, Walls};
use super::segment::ArcSegment;
use super::side::SIDE_COUNT;
use super::tree::{find_overlapping, make_entry};
use crate::model::{Wall, remove_indices};

/// A removal renumbers all later segments, and about this many cost as much as a new layout.
const MAX_SPLICE_COUNT: usize = 16;
/// An allowance for how much more a segment costs to insert into an R-tree than to bulk-load.
const SPLICE_COST_RATIO: usize = 8;

/// Indices are those from before any removal, in ascending order.
#[derive(Clone, Copy, Debug, Default)]
pub struct WallChanges<'a> {
    pub removed: &'a [usize],
    pub replaced: &'a [(usize, &'a Wall)],
    pub added: &'a [&'a Wall],
}

impl WallChanges<'_> {
    /// The lowest index that is removed or replaced.
    pub fn get_first_index(&self) -> Option<usize> {
        self.removed.first().into_iter().chain(self.replaced.first().map(|(index, _)| index)).min().copied()
    }
}

impl Walls {
    /// Applies `changes`, and releases any held walls.
    pub fn apply_changes(&mut self, WallChanges { removed, replaced, added }: WallChanges) {
        let old_walls = removed.iter().chain(replaced.iter().map(|(index, _)| index)).map(|&index| &self.listed[index]);
        let new_walls = replaced.iter().map(|(_, wall)| wall).chain(added).copied();
        let changed_segment_count: usize = old_walls.chain(new_walls).map(Wall::count_segments).sum();
        let is_small = removed.len() + replaced.len() <= MAX_SPLICE_COUNT
            && SPLICE_COST_RATIO * changed_segment_count <= self.nominal_segment_count;
        // An edited R-tree has a different shape from a new one, which must not show in the results.
        let is_incremental = is_small && self.held().is_empty() && self.junction_order == JunctionOrder::Geometry;
        if is_incremental {
            for &(index, wall) in replaced {
                self.splice(index..index + 1, Some(wall));
            }
            for &index in removed.iter().rev() {
                self.splice(index..index + 1, None);
            }
            for wall in added {
                self.splice(self.listed.len()..self.listed.len(), Some(wall));
            }
        } else {
            let listed = Arc::make_mut(&mut self.listed);
            for &(index, wall) in replaced {
                listed[index] = wall.clone();
            }
            remove_indices(listed, removed);
            listed.extend(added.iter().copied().cloned());
        }
        if !is_incremental || self.junction_order == JunctionOrder::TreeShape {
            *self = Self::with_held(self.size(), self.listed.clone(), Arc::default());
        }
    }

    /// Replaces the walls in `range` with `replacement`.
    fn splice(&mut self, range: Range<usize>, replacement: Option<&Wall>) {
        let old_segments = self.get_first_segment(range.start)..self.get_first_segment(range.end);
        let mut changed_bounds = Vec::from_iter(self.segments[old_segments.clone()].iter().map(ArcSegment::get_bounds));
        for wall in range.clone() {
            self.remove_from_trees(wall);
        }

        let mut segments = Vec::new();
        let chain = replacement.map(|wall| Chain::append(wall, false, &mut segments));
        let new_segments = old_segments.start..old_segments.start + segments.len();
        changed_bounds.extend(segments.iter().map(ArcSegment::get_bounds));
        let new_end = range.start + usize::from(replacement.is_some());
        if range.end < self.listed.len() && (new_end != range.end || new_segments != old_segments) {
            self.shift_indices(
                IndexShift { old: range.end, new: new_end },
                IndexShift { old: old_segments.end, new: new_segments.end },
            );
        }
        Arc::make_mut(&mut self.segments).splice(old_segments.clone(), segments);
        self.chains.splice(range.clone(), chain.map(|chain| Chain { segments: new_segments.clone(), ..chain }));
        let old_walls = Arc::make_mut(&mut self.listed).splice(range.clone(), replacement.cloned());
        self.nominal_segment_count -= old_walls.map(|wall| wall.count_segments()).sum::<usize>();
        self.nominal_segment_count += replacement.map_or(0, Wall::count_segments);
        let chain_of = Arc::make_mut(&mut self.chain_of);
        chain_of.splice(old_segments, std::iter::repeat_n(range.start as u32, new_segments.len()));
        chain_of[..SIDE_COUNT as usize].fill(self.listed.len() as u32);

        if replacement.is_some() {
            self.insert_into_trees(range.start);
        }
        self.update_junctions(&changed_bounds);
    }

    /// For `wall` past the last one, this is the segment count.
    fn get_first_segment(&self, wall: usize) -> usize {
        self.chains().get(wall).map_or(self.segments.len(), |chain| chain.segments.start)
    }

    fn remove_from_trees(&mut self, wall: usize) {
        if let Some(mover) = Mover::new(wall, &self.chains[wall], &self.segments) {
            self.moving.remove(&make_entry(mover.with_swept_bounds()));
        } else {
            for segment in self.chains[wall].iter_bounds(&self.segments) {
                Arc::make_mut(&mut self.still).remove(&make_entry(segment));
            }
        }
    }

    fn insert_into_trees(&mut self, wall: usize) {
        if let Some(mover) = Mover::new(wall, &self.chains[wall], &self.segments) {
            find_all_junctions(&mover.segments, Arc::make_mut(&mut self.segments).as_mut_slice());
            self.moving.insert(make_entry(mover.with_swept_bounds()));
        } else {
            for (bounds, index) in self.chains[wall].iter_bounds(&self.segments) {
                self.max_junction_reach =
                    self.max_junction_reach.max(get_junction_reach(&self.segments[index as usize]));
                Arc::make_mut(&mut self.still).insert(make_entry((bounds, index)));
            }
        }
    }

    /// Renumbers every reference to a wall or a segment.
    fn shift_indices(&mut self, walls: IndexShift, segments: IndexShift) {
        let wall_count = self.listed.len();
        for Chain { segments: range, .. } in &mut self.chains[walls.old..wall_count] {
            *range = segments.apply(range.start)..segments.apply(range.end);
        }
        for wall in &mut Arc::make_mut(&mut self.chain_of)[segments.old..] {
            *wall = walls.apply(*wall as usize) as u32;
        }
        let shift_segment = |index: &mut u32| *index = segments.apply(*index as usize) as u32;
        for end in Arc::make_mut(&mut self.segments).iter_mut().flat_map(|segment| segment.ends.iter_mut().flatten()) {
            end.joined.iter_mut().for_each(|(index, _)| shift_segment(index));
        }
        Arc::make_mut(&mut self.still).iter_mut().for_each(|entry| shift_segment(&mut entry.data));
        for mover in self.moving.iter_mut().map(|entry| &mut entry.data).filter(|mover| mover.wall >= walls.old) {
            mover.wall = walls.apply(mover.wall);
            Arc::make_mut(&mut mover.segments).iter_mut().for_each(|entry| shift_segment(&mut entry.data));
        }
    }

    /// Finds the junctions again for each still segment that could reach one of `changed_bounds`.
    fn update_junctions(&mut self, changed_bounds: &[[DVec2; 2]]) {
        // Twice the reach leaves room for rounding error.
        let margin = 2.0 * self.max_junction_reach;
        let find_affected = |&[low, high]: &[DVec2; 2]| find_overlapping(&self.still, [low - margin, high + margin]);
        let affected = BTreeSet::from_iter(changed_bounds.iter().flat_map(find_affected).copied());
        let order =
            find_junctions(&Vec::from_iter(affected), &self.still, Arc::make_mut(&mut self.segments).as_mut_slice());
        self.junction_order = self.junction_order.max(order);
    }
}

/// Moves the index `old` to `new`, and every higher index by as much.
#[derive(Clone, Copy)]
struct IndexShift {
    old: usize,
    new: usize,
}

impl IndexShift {
    fn apply(self, index: usize) -> usize {
        index.checked_sub(self.old).map_or(index, |offset| self.new + offset)
    }
}
