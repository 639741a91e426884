//! Draws a ball's forces as labelled arrows, all to one scale.

use glam::{DVec2, Vec2};

use crate::canvas::Canvas;
use crate::color::Color;
use crate::physics::{Cause, Force};
use crate::readouts::format_rounded;

/// The length, in points, of the arrow for the ball's weight, or for its greatest force if it has no weight.
const REFERENCE_LENGTH: f64 = 64.0;
/// The scale shrinks so that no arrow is longer than this multiple of [`REFERENCE_LENGTH`].
const MAX_LENGTH_RATIO: f64 = 2.5;

pub fn draw_forces(canvas: &mut Canvas, centre: DVec2, radius: f64, forces: &[Force]) {
    let max_force = forces.iter().map(|force| force.newtons.length()).fold(0.0, f64::max);
    let weight = forces.iter().find(|force| force.cause == Cause::Weight).map(|force| force.newtons.length());
    let scale =
        canvas.view.points_to_metres(REFERENCE_LENGTH) / weight.unwrap_or(max_force).max(max_force / MAX_LENGTH_RATIO);
    for Force { cause, newtons } in forces.iter().filter(|force| force.newtons.length() > 1e-3 * max_force) {
        let (direction, color) = (
            newtons.normalize(),
            canvas.theme.adjust_contrast(Color::from_palette([6, 0, 1, 1, 2, 2, 4, 7, 3][*cause as usize])),
        );
        // The arrow starts at the rim, so that the ball does not hide a small force.
        let (tail, arrow) = (centre + direction * radius, *newtons * scale);
        canvas.draw_arrow(tail, tail + arrow, 2.6, color);
        let anchor = Vec2::new(0.5 - direction.x as f32, 0.5 + direction.y as f32).clamp(Vec2::ZERO, Vec2::ONE);
        let text = format!("{} {} N", cause.name(), format_rounded(newtons.length(), 3));
        canvas.draw_tag(text, tail + arrow + direction * canvas.view.points_to_metres(5.0), anchor, 13.0, color);
    }
}
