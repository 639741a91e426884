//! Five ways to pick a point in the unit ball, and a test of whether the points are uniform.

mod methods;
mod rejection;
mod uniformity;

pub use methods::{Method, Points, Sampler};
pub use uniformity::{
    CloudStatistics, DIRECTION_BANDS, MIN_TEST_POINTS, MOMENTS, RADIUS_BINS, SIGNIFICANCE_LEVEL, UniformityTest,
};
