//! The four sides of the box.

use glam::DVec2;

use super::segment::ArcSegment;

/// The sides are the first segments of every world.
pub const SIDE_COUNT: u32 = Side::ALL.len() as u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Left,
    Right,
    Floor,
    Ceiling,
}

impl Side {
    pub const ALL: [Self; 4] = [Self::Left, Self::Right, Self::Floor, Self::Ceiling];

    /// The unit vector from a ball towards it.
    #[inline(always)]
    pub fn get_outward_normal(self) -> DVec2 {
        [DVec2::NEG_X, DVec2::X, DVec2::NEG_Y, DVec2::Y][self as usize]
    }

    /// The distance from `point` to this side of a box of `size`; negative outside.
    #[inline(always)]
    pub fn get_distance(self, point: DVec2, size: DVec2) -> f64 {
        [point.x, size.x - point.x, point.y, size.y - point.y][self as usize]
    }

    pub(super) fn make_segment(self, size: DVec2) -> ArcSegment {
        let (middle, along) = (size * self.get_outward_normal().max(DVec2::ZERO), self.get_outward_normal().perp());
        ArcSegment { middle, along, curvature: 0.0, length: f64::INFINITY, ends: None }
    }
}
