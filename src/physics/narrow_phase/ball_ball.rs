//! Two centres that keep a least distance, as balls do, or a greatest distance, as the ends of a rope do.

use glam::DVec2;

use super::Separation;

/// Two balls whose radii add up to `reach`. `offset` goes from the first centre to the second.
#[inline(always)]
pub fn measure_outside(offset: DVec2, reach: f64) -> Separation {
    let distance = offset.length();
    let curvature = if distance > 0.0 { distance.recip() } else { 0.0 };
    let normal = if distance > 0.0 { offset / distance } else { DVec2::X };
    Separation { gap: distance - reach, normal, curvature, ..Separation::default() }
}

/// Two points that may be at most `length` apart. The second is then like a ball inside a circle.
#[inline(always)]
pub fn measure_inside(offset: DVec2, length: f64) -> Separation {
    let outside = measure_outside(offset, length);
    Separation { gap: -outside.gap, normal: -outside.normal, curvature: -outside.curvature, ..outside }
}
