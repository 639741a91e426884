//! Updates each row's normal and gap incrementally as its bodies move, without measuring them again.
//!
//! Two balls that narrowly miss each other are therefore not deflected.

use fearless_simd::{f32x8, prelude::*};

use super::batch::AxialBatch;

/// Radians in a substep, and the factor by which a curvature may change in one. They matter only if an island has run
/// out of substeps, and then keep every value finite.
const MAX_TURN: f32 = 0.5;
const MAX_CURVATURE_FACTOR: f32 = 2.0;

/// The geometry of eight rows after the previous substep's motion.
#[derive(Clone, Copy)]
pub struct Geometry<S: Simd> {
    pub old_normal: [f32x8<S>; 2],
    pub normal: [f32x8<S>; 2],
    pub gap: f32x8<S>,
    /// The second end's relative velocity in that substep, along the old normal and across it.
    pub previous_rate: f32x8<S>,
    pub previous_across: f32x8<S>,
    /// The contribution of tangential motion to the gap's rate of change in a substep.
    pub bend_rate: f32x8<S>,
}

impl<S: Simd> Geometry<S> {
    /// Advances `axial`, to second order, by a substep of `duration` at the relative velocity `[x, y]`. Before the
    /// first substep `has_moved` is false, and the rows stay as they are.
    #[inline(always)]
    pub fn follow(simd: S, axial: &mut AxialBatch, [x, y]: [f32x8<S>; 2], duration: f32, has_moved: bool) -> Self {
        let old_normal @ [old_x, old_y] = [axial.normal[0].load(simd), axial.normal[1].load(simd)];
        let (rate, across) = (x * old_x + y * old_y, y * old_x - x * old_y);
        let (curvature, mut gap, mut normal) = (axial.curvature.load(simd), axial.gap.load(simd), old_normal);
        let turn = (curvature * duration * across).max(-MAX_TURN).min(MAX_TURN);
        let bend_rate = turn * (across * 0.5);
        if has_moved {
            gap += (rate + bend_rate) * duration;
            // One step of Newton's method keeps the normal a unit vector.
            let (new_x, new_y) = (old_x - old_y * turn, old_y + old_x * turn);
            let scale = f32x8::splat(simd, 1.5) - (new_x * new_x + new_y * new_y) * 0.5;
            let factor = f32x8::splat(simd, 1.0) - curvature * duration * rate;
            normal = [new_x * scale, new_y * scale];
            axial.normal[0].store(normal[0]);
            axial.normal[1].store(normal[1]);
            axial.curvature.store(curvature * factor.max(MAX_CURVATURE_FACTOR.recip()).min(MAX_CURVATURE_FACTOR));
            axial.gap.store(gap);
        }
        Self { old_normal, normal, gap, previous_rate: rate, previous_across: across, bend_rate }
    }
}
