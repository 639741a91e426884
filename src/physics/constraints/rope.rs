//! A rope: one row that only pulls. It comes taut as a ball meets the inside of a circle, and by the same law.

use super::row::ImpulseBounds;

#[derive(Clone, Copy, Debug)]
pub struct Rope {
    pub length: f64,
    /// The least of its length and the radii of its balls.
    pub size: f64,
    pub restitution: f64,
}

impl Rope {
    pub const BOUNDS: ImpulseBounds = ImpulseBounds::UNILATERAL;
}
