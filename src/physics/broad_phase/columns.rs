//! The volume that each body sweeps, and the columns through which those volumes are searched.

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*};
use glam::{DVec2, Vec2};
use rayon::prelude::*;

use super::sort::Sorter;
use crate::physics::body::Body;
use crate::physics::config::SOLVER;
use crate::physics::simd::{LANE_COUNT, get_valid_lanes};

/// Bodies in one parallel task.
pub const CHUNK_SIZE: usize = 1024;

/// A disc of radius `reach` that moves in a straight line by `travel`. A body that stays within its swept disc can meet
/// only those bodies whose discs touch its own at the same instant.
#[derive(Clone, Copy, Debug)]
pub struct SweptDisc {
    pub position: Vec2,
    pub travel: Vec2,
    pub reach: f32,
}

impl SweptDisc {
    /// For a body that deviates from straight flight by at most `margin` in `duration`.
    #[inline(always)]
    pub fn new(body: &Body, margin: f64, duration: f64) -> Self {
        let (position, travel) = (body.motion.position, body.motion.velocity * duration);
        let rounding = 4.0 * f64::from(f32::EPSILON) * (position.abs() + travel.abs()).max_element();
        Self { position: position.as_vec2(), travel: travel.as_vec2(), reach: (body.radius + margin + rounding) as f32 }
    }

    /// Returns the corners of its bounding box.
    #[inline(always)]
    pub fn get_bounds(self) -> [Vec2; 2] {
        let (low, high) = (self.travel.min(Vec2::ZERO), self.travel.max(Vec2::ZERO));
        [self.position + low - self.reach, self.position + high + self.reach]
    }

    /// The greatest y that it covers.
    #[inline(always)]
    pub fn get_top(self) -> f32 {
        self.get_bounds()[1].y
    }

    /// Whether a shorter interval would make it much smaller. Slow balls are crowded only by lying inside each other.
    pub fn is_fast(self, body: &Body) -> bool {
        self.get_circle().1 > SOLVER.fast_sweep_radius * body.radius
    }

    /// Returns the centre and radius of its bounding circle.
    pub fn get_circle(self) -> (DVec2, f64) {
        ((self.position + 0.5 * self.travel).as_dvec2(), (self.reach + 0.5 * self.travel.length()).into())
    }
}

/// The backing storage of [`SweptDiscs`].
#[derive(Debug, Default)]
pub struct SweptDiscBuffers {
    x: Vec<f32>,
    y: Vec<f32>,
    travel_x: Vec<f32>,
    travel_y: Vec<f32>,
    pub reach: Vec<f32>,
    pub is_static: Vec<bool>,
}

/// The swept discs by slot, as a structure of arrays. Each array is padded, so a SIMD load may start at any slot.
#[derive(Clone, Copy)]
pub struct SweptDiscs<'a> {
    x: &'a [f32],
    pub y: &'a [f32],
    travel_x: &'a [f32],
    travel_y: &'a [f32],
    pub reach: &'a [f32],
}

#[inline(always)]
pub fn load_lanes<S: Simd>(simd: S, values: &[f32], start: usize) -> f32x8<S> {
    f32x8::from_slice(simd, &values[start..start + LANE_COUNT])
}

impl SweptDiscBuffers {
    pub fn rebuild(&mut self, bodies: &[Body], make_disc: impl Fn(&Body) -> SweptDisc + Sync) {
        self.is_static.resize(bodies.len(), false);
        let [x, y, travel_x, travel_y, reach] =
            [&mut self.x, &mut self.y, &mut self.travel_x, &mut self.travel_y, &mut self.reach].map(|values| {
                values.resize(bodies.len() + 2 * LANE_COUNT, 0.0);
                values.par_chunks_mut(CHUNK_SIZE)
            });
        let is_static = self.is_static.par_chunks_mut(CHUNK_SIZE);
        let chunks = (bodies.par_chunks(CHUNK_SIZE), x, y, travel_x, travel_y, reach, is_static).into_par_iter();
        chunks.for_each(|(bodies, x, y, travel_x, travel_y, reach, is_static)| {
            for (index, body) in bodies.iter().enumerate() {
                let disc = make_disc(body);
                (x[index], y[index], reach[index]) = (disc.position.x, disc.position.y, disc.reach);
                (travel_x[index], travel_y[index], is_static[index]) = (disc.travel.x, disc.travel.y, body.is_static());
            }
        });
    }

    #[inline(always)]
    pub fn view(&self) -> SweptDiscs<'_> {
        let Self { x, y, travel_x, travel_y, reach, .. } = self;
        SweptDiscs { x, y, travel_x, travel_y, reach }
    }
}

impl SweptDiscs<'_> {
    /// The same discs. Knowing that the lengths are equal, the compiler checks an index once for all five arrays.
    #[inline(always)]
    pub fn with_equal_lengths(self) -> Self {
        let [x, y, travel_x, travel_y, reach] =
            [self.x, self.y, self.travel_x, self.travel_y, self.reach].map(|values| &values[..self.x.len()]);
        Self { x, y, travel_x, travel_y, reach }
    }

    /// The first of `slots` whose disc starts at `height` or above it, or else their end.
    #[inline(always)]
    pub fn skip_below<S: Simd>(self, simd: S, Range { mut start, end }: Range<usize>, height: f32) -> usize {
        loop {
            let is_below = load_lanes(simd, self.y, start).simd_lt(height).to_bitmask();
            let passed_count = (is_below & get_valid_lanes(start, end)).count_ones() as usize;
            start += passed_count;
            if passed_count < LANE_COUNT {
                return start;
            }
        }
    }

    /// A bit for each of the first eight `slots` whose disc touches `disc`.
    #[inline(always)]
    pub fn find_touching<S: Simd>(self, simd: S, disc: SweptDisc, slots: Range<usize>) -> u64 {
        let reach = load_lanes(simd, self.reach, slots.start) + disc.reach;
        let is_near = self.get_min_distance_squared(simd, disc, slots.start).simd_lt(reach * reach);
        is_near.to_bitmask() & get_valid_lanes(slots.start, slots.end)
    }

    #[inline(always)]
    pub fn get(self, slot: usize) -> SweptDisc {
        SweptDisc {
            position: Vec2::new(self.x[slot], self.y[slot]),
            travel: Vec2::new(self.travel_x[slot], self.travel_y[slot]),
            reach: self.reach[slot],
        }
    }

    /// Returns the squared minimum distances between the centre of `disc` and those of the eight discs from slot
    /// `start`. The result is bit-identical if two discs are swapped.
    #[inline(always)]
    pub fn get_min_distance_squared<S: Simd>(self, simd: S, disc: SweptDisc, start: usize) -> f32x8<S> {
        let x = load_lanes(simd, self.x, start) - disc.position.x;
        let y = load_lanes(simd, self.y, start) - disc.position.y;
        let travel_x = load_lanes(simd, self.travel_x, start) - disc.travel.x;
        let travel_y = load_lanes(simd, self.travel_y, start) - disc.travel.y;
        let square = (travel_x * travel_x + travel_y * travel_y).max(1e-30);
        let fraction = (-(x * travel_x + y * travel_y)).max(0.0).min(square) / square;
        let (x, y) = (x + travel_x * fraction, y + travel_y * fraction);
        x * x + y * y
    }
}

/// Bodies of one kind and similar size, in a vertical strip, in order of height.
#[derive(Clone, Debug, Default)]
pub struct Column {
    pub slots: Range<usize>,
    key: u64,
    is_fixed: bool,
    pub is_static: bool,
    /// The least and greatest x that its discs cover.
    pub extent: [f32; 2],
    /// How far any disc reaches below and above its own starting height.
    pub vertical_reach: [f32; 2],
    /// The maximum x covered by the columns up to this one, and the minimum x covered by the columns from this one on.
    running_extent: [f32; 2],
}

impl Column {
    #[inline(always)]
    pub fn include_disc(&mut self, disc: SweptDisc) {
        let [low, high] = disc.get_bounds();
        let max = |a: f32, b: f32| if a > b { a } else { b };
        self.extent = [-max(-self.extent[0], -low.x), max(self.extent[1], high.x)];
        let [below, above] = self.vertical_reach;
        self.vertical_reach = [max(below, disc.position.y - low.y), max(above, high.y - disc.position.y)];
    }

    /// Whether the bodies of two columns can touch. `collisions` is the parameter of that name.
    pub fn can_collide(&self, other: &Self, collisions: bool) -> bool {
        !(self.is_static && other.is_static) && (collisions || self.is_fixed || other.is_fixed)
    }

    pub fn has_equal_width(&self, other: &Self) -> bool {
        Sorter::have_equal_width(self.key, other.key)
    }

    /// Its first slot whose disc starts at `height` or above it, or else the end of its slots.
    #[inline]
    pub fn find_slot(&self, discs: SweptDiscs, height: f32) -> usize {
        self.slots.start + discs.y[self.slots.clone()].partition_point(|&y| y < height)
    }

    /// The slots whose discs may cover a height from `low` to `high`.
    #[inline(always)]
    pub fn find_window<S: Simd>(&self, simd: S, discs: SweptDiscs, low: f32, high: f32) -> Range<usize> {
        let start = self.find_slot(discs, low - self.vertical_reach[1]);
        start..discs.skip_below(simd, start..self.slots.end, (high + self.vertical_reach[0]).next_up())
    }
}

/// In order of slot.
#[derive(Debug, Default)]
pub struct Columns(pub Vec<Column>);

impl Columns {
    pub fn rebuild(&mut self, bodies: &[Body], keys: &[u64], discs: SweptDiscs) {
        self.0.clear();
        let mut start = 0;
        for run in keys.chunk_by(|a, b| a == b) {
            self.0.push(Column { slots: start..start + run.len(), key: run[0], ..Column::default() });
            start += run.len();
        }
        let columns_per_task = CHUNK_SIZE * self.0.len() / bodies.len().max(1);
        self.0.par_iter_mut().with_min_len(columns_per_task.max(1)).for_each(|column| {
            let first = &bodies[column.slots.start];
            (column.is_fixed, column.is_static) = (first.is_fixed, first.is_static());
            column.extent = [f32::INFINITY, f32::NEG_INFINITY];
            column.slots.clone().for_each(|slot| column.include_disc(discs.get(slot)));
        });
        self.update_running_extents();
    }

    pub fn update_running_extents(&mut self) {
        let (mut low, mut high) = (f32::INFINITY, f32::NEG_INFINITY);
        for column in &mut self.0 {
            high = high.max(column.extent[1]);
            column.running_extent[1] = high;
        }
        for column in self.0.iter_mut().rev() {
            low = low.min(column.extent[0]);
            column.running_extent[0] = low;
        }
    }

    /// The index of the column that holds `slot`.
    pub fn find_index(&self, slot: usize) -> usize {
        self.0.partition_point(|column| column.slots.end <= slot)
    }

    /// A range that has every slot of the columns that [`Self::find_overlapping`] finds.
    pub fn find_slot_range(&self, [low, high]: [f32; 2]) -> Range<u32> {
        let first = self.0.partition_point(|column| column.running_extent[1] < low);
        let last = self.0.partition_point(|column| column.running_extent[0] <= high) - 1;
        self.0[first].slots.start as u32..self.0[last].slots.end as u32
    }

    /// The columns whose discs may cover an x from `low` to `high`, in order.
    #[inline(always)]
    pub fn find_overlapping(&self, [low, high]: [f32; 2]) -> impl Iterator<Item = &Column> {
        let later = &self.0[self.0.partition_point(|column| column.running_extent[1] < low)..];
        let near = later.iter().take_while(move |column| column.running_extent[0] <= high);
        near.filter(move |column| column.extent[0] <= high && column.extent[1] >= low)
    }
}
