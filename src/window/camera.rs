//! Zoom and pan, relative to the view that fits the scene.

use glam::{DVec2, Vec2};

use crate::canvas::View;

/// The factor by which one notch of a mouse wheel zooms.
pub const ZOOM_PER_NOTCH: f64 = 1.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    zoom: f64,
    /// The centre of the view, as a fraction of the scene's size.
    centre: DVec2,
}

impl Default for Camera {
    fn default() -> Self {
        Self { zoom: 1.0, centre: DVec2::splat(0.5) }
    }
}

impl Camera {
    /// The zoom limit, which is enough to see the smallest ball.
    const MAX_PIXELS_PER_METRE: f64 = 1e6;

    pub fn compute_view(&self, world_size: DVec2, size: Vec2, pixels_per_point: f32) -> View {
        let fitted = View::fit_world(world_size, size, pixels_per_point);
        View { centre: self.centre * world_size, pixels_per_metre: fitted.pixels_per_metre * self.zoom, ..fitted }
    }

    /// Moves the view by `shift` metres, keeping its centre within a quarter of `world_size` of the scene.
    pub fn pan(&mut self, shift: DVec2, world_size: DVec2) {
        self.centre = (self.centre + shift / world_size).clamp(DVec2::splat(-0.25), DVec2::splat(1.25));
    }

    /// Moves the view in `direction` by a tenth of the visible extent.
    pub fn pan_by_step(&mut self, direction: DVec2) {
        self.pan(direction * (0.1 / self.zoom), DVec2::ONE);
    }

    /// Zooms `view` by `factor`, keeping the world point `pivot` at the same position on screen.
    pub fn zoom_about(&mut self, factor: f64, pivot: DVec2, view: &View, world_size: DVec2) {
        let factor = factor.min((Self::MAX_PIXELS_PER_METRE / view.pixels_per_metre).max(1.0)).max(0.25 / self.zoom);
        self.zoom *= factor;
        self.pan((pivot - view.centre) * (1.0 - 1.0 / factor), world_size);
    }
}
