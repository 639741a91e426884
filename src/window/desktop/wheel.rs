//! Converts each platform's scroll deltas and pinches into notches of a mouse wheel, which is the app's unit of zoom.

use egui::{Vec2, vec2};

use crate::window::camera::ZOOM_PER_NOTCH;

/// The limit for one event, so that a fast flick cannot zoom the scene out of sight.
const MAX_NOTCHES: f32 = 3.0;

/// How the platform measures scrolling.
#[derive(Clone, Copy)]
pub enum ScrollUnit {
    /// This delta is one notch of a wheel, or a similar distance on a trackpad.
    Linear(f32),
    /// This delta is one notch, but a slow notch is reported as a small fraction of it, as by a wheel on macOS. So
    /// every event counts as at least one notch.
    Accelerated(f32),
}

impl ScrollUnit {
    pub fn count_notches(self, delta: Vec2) -> Vec2 {
        let convert = |delta: f32| match self {
            Self::Linear(notch) => (delta / notch).clamp(-MAX_NOTCHES, MAX_NOTCHES),
            Self::Accelerated(_) if delta == 0.0 => 0.0,
            Self::Accelerated(notch) => (delta / notch).abs().clamp(1.0, MAX_NOTCHES).copysign(delta),
        };
        vec2(convert(delta.x), convert(delta.y))
    }
}

/// Returns the number of notches that zooms as much as a pinch that enlarges by the fraction `magnification`.
pub fn count_pinch_notches(magnification: f64) -> f32 {
    let limit = ZOOM_PER_NOTCH.powf(MAX_NOTCHES.into());
    (1.0 + magnification).clamp(1.0 / limit, limit).log(ZOOM_PER_NOTCH) as f32
}
