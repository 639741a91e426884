//! A rod: one row that keeps two points at a fixed distance.

use super::row::ImpulseBounds;

#[derive(Clone, Copy, Debug)]
pub struct Rod {
    pub length: f64,
}

impl Rod {
    pub const BOUNDS: ImpulseBounds = ImpulseBounds::BILATERAL;
}
