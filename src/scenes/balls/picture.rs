//! Draws a [`BallSystem`], back to front.

use glam::DVec2;

use super::BallSystem;
use super::drawing::interpolate_path;
use super::parts::SimulatedPart;
use crate::canvas::Canvas;
use crate::integrator::STEP;
use crate::model::params::Params;
use crate::model::{Ball, PartKind, with_part_type};
use crate::physics::Impact;

fn to_path_corner(impact: &Impact) -> (f64, DVec2) {
    (impact.time / STEP, impact.motion.position)
}

impl BallSystem {
    /// Returns the position of the world's ball `index` at the fraction `blend` of the last step.
    pub fn interpolate_position(&self, index: usize, blend: f64) -> DVec2 {
        let corners = self.world.impacts().iter().filter(|impact| impact.ball as usize == index);
        interpolate_path(
            self.world.previous_position(index),
            corners.map(to_path_corner),
            self.world.ball(index).position,
            blend,
        )
    }

    /// Calls `visit` with the index, state and interpolated position of every ball, in no particular order.
    #[inline(always)]
    pub(super) fn visit_drawn_balls(&self, blend: f64, mut visit: impl FnMut(usize, &Ball, DVec2)) {
        let mut corners = self.world.impacts().to_vec();
        corners.sort_by_key(|impact| impact.ball);
        let mut was_hit = vec![0u64; self.world.len().div_ceil(64)];
        corners.iter().for_each(|impact| was_hit[impact.ball as usize / 64] |= 1 << (impact.ball % 64));
        for (index, ball, previous) in self.world.iterate_unordered() {
            let position = if was_hit[index / 64] >> (index % 64) & 1 == 1 {
                let ball_impacts = &corners[corners.partition_point(|impact| (impact.ball as usize) < index)..];
                let ball_impacts = ball_impacts.iter().take_while(|impact| impact.ball as usize == index);
                interpolate_path(previous, ball_impacts.map(to_path_corner), ball.position, blend)
            } else {
                previous + (ball.position - previous) * blend
            };
            visit(index, &ball, position);
        }
    }

    /// Returns the world's ball `index` at its interpolated position.
    pub(super) fn get_drawn_ball(&self, index: usize, blend: f64) -> Ball {
        Ball { position: self.interpolate_position(index, blend), ..self.world.ball(index) }
    }

    pub fn draw(&self, params: &Params, canvas: &mut Canvas) {
        self.draw_kinds(|_| true, params, canvas);
    }

    pub fn draw_without_zones(&self, params: &Params, canvas: &mut Canvas) {
        self.draw_kinds(|kind| kind != PartKind::Zone, params, canvas);
    }

    fn draw_kinds(&self, is_drawn: impl Fn(PartKind) -> bool, params: &Params, canvas: &mut Canvas) {
        let kinds = PartKind::ALL.iter().filter(|&&kind| is_drawn(kind));
        let mut passes: Vec<_> = kinds.flat_map(|kind| with_part_type!(kind, P => P::DRAW_PASSES)).collect();
        passes.sort_by_key(|(layer, _)| *layer);
        for (_, draw) in passes {
            draw(self, params, canvas);
        }
    }
}
