//! Finds the wall segments near each swept disc. One query of the walls' R-tree serves a run of neighbouring slots.

use std::ops::Range;

use glam::{DVec2, Vec2};

use super::columns::{Column, SweptDisc, SweptDiscs};
use crate::physics::body::Body;
use crate::physics::config::SOLVER;
use crate::physics::context::StepContext;
use crate::physics::walls::{Side, Walls};

/// The maximum slot count of a run, and its maximum height in multiples of the reach. They affect only speed.
const MAX_RUN_LENGTH: usize = 16;
const MAX_RUN_HEIGHT: f32 = 24.0;

pub struct WallSearch<'a> {
    walls: &'a Walls,
    box_size: Vec2,
    times: Range<f64>,
    /// The heights at which no disc of the present column can touch the box.
    clear_heights: Range<f32>,
    run_end: usize,
    /// The listed segments near the present run, in order, each with the corners of a box that it stays in.
    run_segments: Vec<(u32, [DVec2; 2])>,
    found: Vec<u32>,
}

impl<'a> WallSearch<'a> {
    pub fn new(context: &StepContext<'a>) -> Self {
        let ([start, end], walls) = (context.interval.get_wall_times(), context.walls);
        Self {
            walls,
            box_size: walls.size().as_vec2(),
            times: start..end,
            clear_heights: 0.0..0.0,
            run_end: 0,
            run_segments: vec![],
            found: vec![],
        }
    }

    /// Prepares for the slots of `column`.
    pub fn start_column(&mut self, column: &Column) {
        let ([left, right], [below, above]) = (column.extent, column.vertical_reach);
        self.run_end = if self.walls.chains().is_empty() { usize::MAX } else { 0 };
        // This is at least the wall margin of each of its balls, with room for rounding.
        let margin = 2.0 * SOLVER.wall_margin as f32 * below.min(above) + f32::EPSILON * self.box_size.max_element();
        let is_clear = left.min(self.box_size.x - right) > margin;
        self.clear_heights = if is_clear { below + margin..self.box_size.y - above - margin } else { 0.0..0.0 };
    }

    /// A quick test for the first of `slots`, which rules out most. It starts a run there, unless the last run holds
    /// it.
    #[inline(always)]
    pub fn may_touch(&mut self, slots: Range<usize>, bodies: &[Body], discs: SweptDiscs) -> bool {
        if slots.start >= self.run_end {
            self.start_run(slots.clone(), bodies, discs);
        }
        let height = discs.y[slots.start];
        !self.run_segments.is_empty() | (height < self.clear_heights.start) | (height >= self.clear_heights.end)
    }

    fn start_run(&mut self, slots: Range<usize>, bodies: &[Body], discs: SweptDiscs) {
        let top = discs.y[slots.start] + MAX_RUN_HEIGHT * discs.reach[slots.start];
        let (mut low, mut high) = (Vec2::INFINITY, Vec2::NEG_INFINITY);
        for slot in slots.take(MAX_RUN_LENGTH).take_while(|&slot| discs.y[slot] <= top) {
            let disc = discs.get(slot);
            let radius = disc.reach + 0.5 * disc.travel.abs().element_sum();
            let radius = radius + (SOLVER.wall_margin * bodies[slot].radius) as f32;
            let centre = disc.position + 0.5 * disc.travel;
            (low, high, self.run_end) = (low.min(centre - radius), high.max(centre + radius), slot + 1);
        }
        self.run_segments.clear();
        let (centre, radius) = (low.midpoint(high).as_dvec2(), 0.5 * f64::from(low.distance(high)));
        let add_bounds = |segment: u32| match self.walls.get_chain(segment).movement {
            Some(_) => (segment, [DVec2::NEG_INFINITY, DVec2::INFINITY]),
            None => (segment, self.walls.get_segment(segment).get_bounds()),
        };
        self.run_segments.extend(self.walls.find_near(centre, radius, &self.times).map(add_bounds));
        self.run_segments.sort_unstable_by_key(|&(segment, _)| segment);
    }

    /// The segments, in order, that a ball of `radius` in the present run may touch.
    pub fn find_segments(&mut self, disc: SweptDisc, radius: f64) -> &[u32] {
        let disc = SweptDisc { reach: disc.reach + (SOLVER.wall_margin * radius) as f32, ..disc };
        let ([low, high], (centre, reach)) = (disc.get_bounds(), disc.get_circle());
        let clearances = [low.x, self.box_size.x - high.x, low.y, self.box_size.y - high.y];
        self.found.clear();
        self.found
            .extend(Side::ALL.map(|side| side as u32).into_iter().filter(|&side| clearances[side as usize] < 0.0));
        for &(segment, [low, high]) in &self.run_segments {
            if (low - centre).max(centre - high).max_element() <= reach
                && self.walls.is_near(segment, centre, reach, &self.times)
            {
                self.found.push(segment);
            }
        }
        &self.found
    }
}
