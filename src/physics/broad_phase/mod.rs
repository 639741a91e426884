//! Finds the candidate pairs: those that may touch within an interval.
//!
//! Each body is given a *swept disc*: its straight flight, widened by a margin. Two bodies are a pair if their discs
//! touch at the same instant, so only their relative motion counts, and a fast flow has no more pairs than a pile at
//! rest. The list is made afresh for every interval. A body that turns out to leave its disc gets a wider one, and the
//! pairs that this adds are appended.

mod columns;
mod growth;
mod search;
mod sort;
mod wall_search;

pub use columns::CHUNK_SIZE;
use columns::{Columns, SweptDisc, SweptDiscBuffers};
use fearless_simd::dispatch;
use glam::{DVec2, Vec2};
pub use growth::{Escape, Growth};
use rayon::prelude::*;
use search::{PairChunk, SearchScope};
use sort::Sorter;
use wall_search::WallSearch;

use super::body::Body;
use super::cache::{ColliderId, PackedCollider};
use super::context::StepContext;
use super::system::System;

const NO_PAIR: u32 = u32::MAX;
const ESCAPES_PER_TASK: usize = 128;

#[derive(Debug, Default)]
pub struct BroadPhase {
    sorter: Sorter,
    discs: SweptDiscBuffers,
    /// By slot: the reach for which pairs have been listed.
    listed_reach: Vec<f32>,
    columns: Columns,
    chunks: Vec<PairChunk>,
    /// The appended pairs, as a linked list for each slot: its head, and each partner with the next entry.
    appended_heads: Vec<u32>,
    appended: Vec<(PackedCollider, u32)>,
    /// By slot: whether some of its pairs are not listed, and a shorter interval would have fewer.
    is_crowded: Vec<bool>,
}

impl BroadPhase {
    pub fn sort_bodies(&mut self, system: &mut System) {
        self.sorter.sort(system);
    }

    /// Lists the pairs of the sorted `bodies`. `get_margin` bounds a body's deviation from straight flight if it meets
    /// nothing.
    pub fn find_pairs(&mut self, bodies: &[Body], context: &StepContext, get_margin: impl Fn(&Body) -> f64 + Sync) {
        self.discs.rebuild(bodies, |body| SweptDisc::new(body, get_margin(body), context.interval.duration));
        self.listed_reach.clone_from(&self.discs.reach);
        self.columns.rebuild(bodies, &self.sorter.column_keys, self.discs.view());
        self.chunks.resize_with(bodies.len().div_ceil(CHUNK_SIZE), PairChunk::default);
        let scope = SearchScope { bodies, discs: self.discs.view(), columns: &self.columns, context };
        self.chunks.par_iter_mut().enumerate().for_each(|(index, chunk)| {
            chunk.search(index * CHUNK_SIZE..bodies.len().min((index + 1) * CHUNK_SIZE), scope);
        });
        self.appended.clear();
        self.appended_heads.clear();
        self.appended_heads.resize(bodies.len(), NO_PAIR);
        self.is_crowded.clear();
        self.is_crowded.resize(bodies.len(), false);
        self.chunks.iter().flat_map(|chunk| &chunk.crowds).for_each(|&(slot, _)| self.is_crowded[slot as usize] = true);
    }

    /// The slots whose first search was abandoned, as if their discs had grown.
    pub fn get_crowds(&self) -> Growth {
        Growth { pairs: Vec::new(), crowds: self.chunks.iter().flat_map(|chunk| chunk.crowds.clone()).collect() }
    }

    /// The pairs that the first search gave to `slot`.
    #[inline(always)]
    pub fn get_first_partners(&self, slot: usize) -> &[PackedCollider] {
        self.chunks[slot / CHUNK_SIZE].get_partners(slot % CHUNK_SIZE)
    }

    /// Returns the pairs of `slot` that were appended after the first search.
    #[inline(always)]
    pub fn get_appended_partners(&self, slot: usize) -> impl Iterator<Item = PackedCollider> {
        let mut next = self.appended_heads[slot];
        std::iter::from_fn(move || {
            let partner;
            (partner, next) = *self.appended.get(next as usize)?;
            Some(partner)
        })
    }

    /// The partners of all the pairs that `slot` owns. A ball is given by its slot.
    #[inline(always)]
    pub fn get_partners(&self, slot: usize) -> impl Iterator<Item = ColliderId> {
        let first = self.get_first_partners(slot).iter().copied();
        first.chain(self.get_appended_partners(slot)).map(PackedCollider::unpack)
    }

    #[inline(always)]
    pub fn is_static(&self, slot: usize) -> bool {
        self.discs.is_static[slot]
    }

    #[inline(always)]
    pub fn is_crowded(&self, slot: usize) -> bool {
        self.is_crowded[slot]
    }

    /// Returns the centre and radius of the bounding circle of the swept disc of `slot`.
    pub fn get_swept_circle(&self, slot: usize) -> (DVec2, f64) {
        self.discs.view().get(slot).get_circle()
    }

    /// Whether `body`, in `slot`, left its disc if it deviated by `deviation` in `duration`.
    #[inline(always)]
    pub fn has_escaped(&self, slot: usize, body: &Body, deviation: f64, duration: f64) -> bool {
        SweptDisc::new(body, deviation, duration).reach > self.discs.reach[slot]
    }

    /// The escape of `body`, in `slot`, whose disc should have this `margin`.
    pub fn make_escape(&self, slot: u32, body: &Body, margin: f64, duration: f64) -> Escape {
        let column = self.columns.find_index(slot as usize) as u32;
        Escape { slot, column, reach: SweptDisc::new(body, margin, duration).reach }
    }

    /// Widens the discs of the `escapes`, and appends the pairs that this adds.
    pub fn grow_discs(&mut self, escapes: &[Escape], bodies: &[Body], context: &StepContext) -> Vec<Growth> {
        for &Escape { slot, column, reach } in escapes {
            self.discs.reach[slot as usize] = reach;
            self.columns.0[column as usize].include_disc(self.discs.view().get(slot as usize));
        }
        self.columns.update_running_extents();
        let growths: Vec<_> =
            escapes.par_chunks(ESCAPES_PER_TASK).map(|it| self.find_growth(it, bodies, context)).collect();
        escapes.iter().for_each(|escape| self.listed_reach[escape.slot as usize] = escape.reach);
        for growth in &growths {
            for &(slot, partner) in &growth.pairs {
                let next = std::mem::replace(&mut self.appended_heads[slot as usize], self.appended.len() as u32);
                self.appended.push((partner.into(), next));
            }
            growth.crowds.iter().for_each(|&(slot, _)| self.is_crowded[slot as usize] = true);
        }
        growths
    }

    fn find_growth(&self, escapes: &[Escape], bodies: &[Body], context: &StepContext) -> Growth {
        let (mut growth, mut walls, discs) = (Growth::default(), WallSearch::new(context), self.discs.view());
        for &Escape { slot, column, .. } in escapes {
            let (slot, column) = (slot as usize, &self.columns.0[column as usize]);
            dispatch!(context.simd, simd => {
                growth.find_balls(simd, slot, column, &self.listed_reach, SearchScope { bodies, discs, columns: &self.columns, context })
            });
            walls.start_column(column);
            if walls.may_touch(slot..slot + 1, bodies, discs) {
                let mut listed: Vec<_> = self.get_partners(slot).collect();
                listed.sort_unstable();
                let segments = walls.find_segments(discs.get(slot), bodies[slot].radius).iter();
                let new = segments.map(|&it| ColliderId::Wall(it)).filter(|it| listed.binary_search(it).is_err());
                growth.pairs.extend(new.map(|partner| (slot as u32, partner)));
            }
        }
        growth
    }

    /// The slots of the static balls that may reach into the box from `low` to `high`.
    pub fn find_static_slots(&self, low: Vec2, high: Vec2) -> impl Iterator<Item = usize> {
        let columns = self.columns.find_overlapping([low.x, high.x]).filter(|column| column.is_static);
        columns.flat_map(move |column| {
            let ([below, above], discs) = (column.vertical_reach, self.discs.view());
            column.find_slot(discs, low.y - above)..column.find_slot(discs, (high.y + below).next_up())
        })
    }
}
