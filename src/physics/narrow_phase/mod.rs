//! The geometry of one pair: how far apart its parts are, and when they will touch.
//!
//! There is one file for each pair of shapes. Each describes the pair as a [`Separation`], so the solvers need not know
//! which shapes they hold.

pub mod ball_ball;
pub mod ball_wall;

use glam::DVec2;

/// A pair of parts at one instant, measured along the direction in which its constraint acts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Separation {
    /// In metres; negative while the constraint is violated.
    pub gap: f64,
    /// The unit vector along which a movement of the second part widens the gap.
    pub normal: DVec2,
    /// In 1/m. Moving in a straight line across the normal at speed u widens the gap at an acceleration of
    /// `curvature`·u². It is positive round the outside of a bend.
    pub curvature: f64,
    /// The velocity of a wall's surface at the point that the ball would touch.
    pub surface_velocity: DVec2,
    pub surface_spin: f64,
}

impl Separation {
    /// The separation from the same line or circle after the second part has moved by `displacement`.
    pub fn displace(self, displacement: DVec2) -> Self {
        let direction = self.normal + displacement * self.curvature;
        let scale = direction.length().max(f64::MIN_POSITIVE);
        let change = 2.0 * self.normal.dot(displacement) + self.curvature * displacement.length_squared();
        Self {
            gap: self.gap + change / (1.0 + scale),
            normal: direction / scale,
            curvature: self.curvature / scale,
            ..self
        }
    }
}
