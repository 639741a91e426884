//! Islands: the groups of movable balls that can interact within an interval.
//!
//! Two balls are in one island if a chain of candidate pairs, links and close gravitating pairs joins them. Walls and
//! pegs join nothing. An island is solved without reading any other, so nothing outside it can change its result. A
//! ball with nothing near it, and no force that needs substeps, is in no island.

use std::ops::Range;

use rayon::prelude::*;

use super::broad_phase::{BroadPhase, CHUNK_SIZE, Growth};
use super::cache::{ColliderId, PackedCollider};

pub const NO_ISLAND: u32 = u32::MAX;

/// The root of `node` in a union-find forest. `parents` starts at node `first`.
#[inline(always)]
fn find_root(parents: &mut [u32], first: u32, mut node: u32) -> u32 {
    loop {
        let parent = parents[(node - first) as usize];
        let grandparent = parents[(parent - first) as usize];
        if parent == grandparent {
            return parent;
        }
        (parents[(node - first) as usize], node) = (grandparent, grandparent);
    }
}

/// Joins two trees under the lower root, so that a parent never comes after its child, and returns that root.
#[inline(always)]
fn join_trees(parents: &mut [u32], first: u32, a: u32, b: u32) -> u32 {
    let (a, b) = (find_root(parents, first, a), find_root(parents, first, b));
    parents[(a.max(b) - first) as usize] = a.min(b);
    a.min(b)
}

#[derive(Debug, Default)]
pub struct Islands {
    /// The island index of each slot.
    island_indices: Vec<u32>,
    /// By slot: its index among its island's members, or [`NO_ISLAND`].
    member_indices: Vec<u32>,
    /// Each island's range in `members`. It is empty if the island has been merged into another.
    ranges: Vec<Range<u32>>,
    /// Slots, in ascending order within each island.
    members: Vec<u32>,
    slot_parents: Vec<u32>,
    island_parents: Vec<u32>,
}

impl Islands {
    /// `connections` are pairs of movable slots that are joined otherwise than by a candidate pair. `needs_island` says
    /// whether a slot without candidate pairs needs one.
    pub fn rebuild(
        &mut self,
        slot_count: usize,
        broad_phase: &BroadPhase,
        connections: impl Iterator<Item = [u32; 2]>,
        needs_island: impl Fn(usize) -> bool + Sync,
    ) {
        self.slot_parents.resize(slot_count, 0);
        self.island_indices.resize(slot_count, 0);
        self.member_indices.resize(slot_count, 0);
        let chunks = self.slot_parents.par_chunks_mut(CHUNK_SIZE).zip(self.island_indices.par_chunks_mut(CHUNK_SIZE));
        let join_chunk = |(index, (parents, islands)): (usize, (&mut [u32], &mut [u32]))| {
            let (first, mut crossing) = ((index * CHUNK_SIZE) as u32, Vec::new());
            (first..).zip(&mut *parents).for_each(|(slot, parent)| *parent = slot);
            for (slot, island) in (first..).zip(islands) {
                let partners = broad_phase.get_first_partners(slot as usize);
                *island = if !partners.is_empty() || needs_island(slot as usize) { 0 } else { NO_ISLAND };
                let mut root = find_root(parents, first, slot);
                for partner in partners {
                    let ColliderId::Ball(other) = partner.unpack() else { continue };
                    match parents.get_mut(other.wrapping_sub(first) as usize) {
                        _ if broad_phase.is_static(other as usize) => {}
                        // In a pile, nearly every partner is either new or in this tree already.
                        Some(parent) if (*parent == other) | (*parent == root) => *parent = root,
                        Some(_) => root = join_trees(parents, first, root, other),
                        None => crossing.push([slot, other]),
                    }
                }
            }
            crossing
        };
        let crossing: Vec<_> = chunks.enumerate().map(join_chunk).collect();
        for [a, b] in crossing.into_iter().flatten().chain(connections) {
            join_trees(&mut self.slot_parents, 0, a, b);
        }
        self.group_members();
    }

    /// Numbers the trees of `slot_parents`, and sorts their slots by counting.
    fn group_members(&mut self) {
        self.ranges.clear();
        for slot in 0..self.slot_parents.len() {
            let parent = self.slot_parents[slot] as usize;
            if parent != slot {
                self.island_indices[slot] = self.island_indices[parent];
            } else if self.island_indices[slot] == NO_ISLAND {
                self.member_indices[slot] = NO_ISLAND;
                continue;
            } else {
                self.island_indices[slot] = self.ranges.len() as u32;
                self.ranges.push(0..0);
            }
            let count = &mut self.ranges[self.island_indices[slot] as usize].end;
            self.member_indices[slot] = *count;
            *count += 1;
        }
        let mut total = 0;
        for range in &mut self.ranges {
            *range = total..total + range.end;
            total = range.end;
        }
        self.members.resize(total as usize, 0);
        for (slot, (&island, &index)) in (0..).zip(self.island_indices.iter().zip(&self.member_indices)) {
            if island != NO_ISLAND {
                self.members[(self.ranges[island as usize].start + index) as usize] = slot;
            }
        }
        self.island_parents.clear();
        self.island_parents.extend(0..self.ranges.len() as u32);
    }

    /// Returns the exclusive upper bound of the island indices.
    pub fn len(&self) -> usize {
        self.ranges.len()
    }

    /// Whether `island` has been merged into another.
    #[inline(always)]
    pub fn is_merged(&self, island: u32) -> bool {
        self.ranges[island as usize].is_empty()
    }

    #[inline(always)]
    pub fn get_members(&self, island: u32) -> &[u32] {
        let Range { start, end } = self.ranges[island as usize];
        &self.members[start as usize..end as usize]
    }

    /// [`NO_ISLAND`] if `slot` is in none.
    #[inline(always)]
    pub fn get_island(&self, slot: usize) -> u32 {
        self.island_indices[slot]
    }

    #[inline(always)]
    pub fn get_member_index(&self, slot: usize) -> u32 {
        self.member_indices[slot]
    }

    /// Returns the member index of a broad-phase partner, or `None` if the partner is a wall.
    #[inline(always)]
    pub fn find_member_index(&self, partner: PackedCollider) -> Option<u32> {
        self.member_indices.get(bytemuck::cast::<_, u32>(partner) as usize).copied()
    }

    fn get_or_add_island(&mut self, slot: u32) -> u32 {
        if self.island_indices[slot as usize] == NO_ISLAND {
            let (island, start) = (self.ranges.len() as u32, self.members.len() as u32);
            (self.island_indices[slot as usize], self.member_indices[slot as usize]) = (island, 0);
            self.ranges.push(start..start + 1);
            self.members.push(slot);
            self.island_parents.push(island);
        }
        self.island_indices[slot as usize]
    }

    /// Merges the islands that `growths` connect, and returns those that must be solved again. `is_harmless` says
    /// whether a new pair of slots within one island leaves its result valid. With a wall or a peg, both slots are the
    /// ball's.
    pub fn merge(
        &mut self,
        growths: &[Growth],
        broad_phase: &BroadPhase,
        is_harmless: impl Fn(&Self, [u32; 2]) -> bool,
    ) -> Vec<u32> {
        let mut changed = Vec::new();
        let mut connect = |islands: &mut Self, first: u32, second: u32| {
            let slots = [first, second];
            let [first, second] = slots.map(|slot| islands.get_or_add_island(slot));
            if first != second || !is_harmless(islands, slots) {
                join_trees(&mut islands.island_parents, 0, first, second);
                changed.extend([first, second]);
            }
        };
        let mut windows = Vec::new();
        for growth in growths {
            for &(slot, partner) in &growth.pairs {
                match partner {
                    ColliderId::Ball(other) if !broad_phase.is_static(other as usize) => connect(self, slot, other),
                    _ => connect(self, slot, slot),
                }
            }
            for (slot, window) in &growth.crowds {
                let Some(first) = window.clone().find(|&it| !broad_phase.is_static(it as usize)) else { continue };
                connect(self, *slot, *slot);
                connect(self, *slot, first);
                windows.push(first..window.end);
            }
        }
        // Windows overlap heavily, so each slot is joined only once.
        windows.sort_unstable_by_key(|window| window.start);
        let mut joined_end = 0;
        for window in windows {
            let movable =
                (joined_end.max(window.start + 1)..window.end).filter(|&it| !broad_phase.is_static(it as usize));
            movable.for_each(|slot| connect(self, window.start, slot));
            joined_end = joined_end.max(window.end);
        }

        let mut changed: Vec<_> =
            changed.into_iter().map(|it| [find_root(&mut self.island_parents, 0, it), it]).collect();
        changed.sort_unstable();
        changed.dedup();
        changed.chunk_by(|a, b| a[0] == b[0]).map(|group| self.concatenate(group)).collect()
    }

    /// Moves the members of all the islands in `group` to their root. Each entry of `group` is a root and an island.
    fn concatenate(&mut self, group: &[[u32; 2]]) -> u32 {
        let (root, start) = (group[0][0], self.members.len());
        if group.len() > 1 {
            for &[_, island] in group {
                let Range { start, end } = std::mem::take(&mut self.ranges[island as usize]);
                self.members.extend_from_within(start as usize..end as usize);
            }
            self.members[start..].sort();
            for (index, &slot) in (0..).zip(&self.members[start..]) {
                (self.island_indices[slot as usize], self.member_indices[slot as usize]) = (root, index);
            }
            self.ranges[root as usize] = start as u32..self.members.len() as u32;
        }
        root
    }
}
