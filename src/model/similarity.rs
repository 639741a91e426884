//! Similarity transforms, which translate, rotate and scale parts.

use glam::DVec2;

use super::ball::{RADIUS_RANGE, clamp_to_box};

/// A rotation and a scaling about `pivot`, followed by a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Similarity {
    pub pivot: DVec2,
    /// The anticlockwise angle of rotation.
    pub degrees: f64,
    pub scale: f64,
    pub translation: DVec2,
}

impl Similarity {
    pub const fn from_translation(translation: DVec2) -> Self {
        Self { pivot: DVec2::ZERO, degrees: 0.0, scale: 1.0, translation }
    }

    pub fn rotate_vector(&self, vector: DVec2) -> DVec2 {
        let (sine, cosine) = libm::sincos(self.degrees.to_radians());
        DVec2::new(cosine, sine).rotate(vector) + 0.0
    }

    pub fn transform_point(&self, point: DVec2) -> DVec2 {
        self.pivot + self.rotate_vector(point - self.pivot) * self.scale + self.translation
    }

    /// Returns the centre and radius of the transformed disc, clamped to fit in a box of `size`.
    pub fn transform_disc(&self, centre: DVec2, radius: f64, size: DVec2) -> (DVec2, f64) {
        let radius = (radius * self.scale).min(0.5 * size.min_element()).max(*RADIUS_RANGE.start());
        (clamp_to_box(self.transform_point(centre), radius, size), radius)
    }
}
