//! The transform between world and screen coordinates.

use glam::{DVec2, Vec2};

/// Pixel coordinates start at the top-left corner of the image, with y down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The image size in pixels.
    pub size: Vec2,
    /// Pixels in one point, the unit of text and line widths.
    pub pixels_per_point: f32,
    /// The world position at the centre of the image.
    pub centre: DVec2,
    pub pixels_per_metre: f64,
}

impl View {
    /// The margin around the box in points, which leaves space for rulers.
    const MARGIN: f32 = 30.0;

    /// Returns a view of `size` pixels that shows a whole box of size `world`, preserving its aspect ratio.
    pub fn fit_world(world: DVec2, size: Vec2, pixels_per_point: f32) -> Self {
        let size = size.max(Vec2::ONE);
        let available_size = (size - 2.0 * Self::MARGIN * pixels_per_point).max(size * 0.8);
        Self {
            size,
            pixels_per_point,
            centre: world * 0.5,
            pixels_per_metre: (available_size.as_dvec2() / world).min_element(),
        }
    }

    #[inline(always)]
    pub fn to_pixels(&self, point: DVec2) -> Vec2 {
        ((point - self.centre) * DVec2::new(self.pixels_per_metre, -self.pixels_per_metre)).as_vec2() + self.size * 0.5
    }

    pub fn to_world(&self, pixel: Vec2) -> DVec2 {
        self.centre + (pixel - self.size * 0.5).as_dvec2() / DVec2::new(self.pixels_per_metre, -self.pixels_per_metre)
    }

    /// Converts a length on screen, in points, to world units.
    pub fn points_to_metres(&self, points: f64) -> f64 {
        points * f64::from(self.pixels_per_point) / self.pixels_per_metre
    }

    /// Returns the bottom-left and top-right corners of the visible region, in world units.
    pub fn get_corners(&self) -> (DVec2, DVec2) {
        (self.to_world(Vec2::new(0.0, self.size.y)), self.to_world(Vec2::new(self.size.x, 0.0)))
    }

    /// Returns the smallest round world length (see [`round_up`]) that spans at least `points` on screen.
    pub fn get_round_length(&self, points: f64) -> f64 {
        round_up(self.points_to_metres(points))
    }
}

/// Returns the smallest number that is 1, 2 or 5 times a power of ten and at least `minimum`.
pub fn round_up(minimum: f64) -> f64 {
    let power = 10f64.powf(minimum.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|&number| number >= minimum).unwrap_or(10.0 * power)
}
