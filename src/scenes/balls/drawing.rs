//! Draws the box, the balls and their velocity arrows.

use glam::DVec2;

use crate::canvas::{ABOVE, BELOW, Canvas, LEFT_OF, Marking, RIGHT_OF};
use crate::color::Color;
use crate::integrator::STEP;
use crate::model::Ball;
use crate::model::params::Param;
use crate::readouts::format_rounded;

pub const ARROWS: Param = Param::flag("arrows", false, "Draw each ball's velocity as an arrow.").cosmetic();
pub const COLOR_BY_SPEED: Param =
    Param::flag("color_by_speed", false, "Colour the balls from blue (slow) to yellow (fast).").cosmetic();

/// A velocity arrow starts at the rim, and its length is the distance that the ball would travel in this many seconds.
pub const ARROW_SECONDS: f64 = 0.3;
/// More arrows than this would hide the balls.
pub const MAX_ANNOTATION_COUNT: usize = 300;

/// Draws the box without a grid, and tints the theme with the scene's `hue` for everything drawn afterwards.
pub fn draw_frame(canvas: &mut Canvas, size: DVec2, hue: Color) {
    canvas.theme = canvas.theme.with_tint(hue);
    let (theme, border_width) = (canvas.theme, canvas.view.points_to_metres(2.0));
    canvas.draw_gradient(DVec2::ZERO, size, if theme.dark { -0.22 } else { 0.016 }, theme.floor);
    for (along, across) in [(DVec2::X, DVec2::Y), (DVec2::Y, DVec2::X)] {
        for side in [-along * border_width, along * size] {
            canvas.draw_rectangle(
                side - across * border_width,
                side + along * border_width + across * (size + border_width),
                theme.wall,
            );
        }
    }
}

/// Draws the box with a grid and rulers at round intervals.
pub fn draw_box(canvas: &mut Canvas, size: DVec2, hue: Color) {
    draw_frame(canvas, size, hue);
    let (theme, metres_per_point) = (canvas.theme, canvas.view.points_to_metres(1.0));
    let spacing = canvas.view.get_round_length(42.0);
    let (low, high) = canvas.view.get_corners();
    let decimals = (-spacing.log10().floor()).max(0.0) as usize;
    for (axis, along, anchor) in [(0, DVec2::X, BELOW), (1, DVec2::Y, LEFT_OF)] {
        let across = DVec2::ONE - along;
        let first = (low[axis].max(0.0) / spacing).ceil() as u64;
        for coordinate in (first..)
            .map(|index| index as f64 * spacing)
            .take_while(|&coordinate| coordinate <= high[axis].min(size[axis]))
        {
            let tick_position = along * coordinate;
            if coordinate > 0.0 && coordinate < size[axis] {
                canvas.draw_rectangle(
                    tick_position - along * (0.5 * metres_per_point),
                    tick_position + along * (0.5 * metres_per_point) + across * size,
                    theme.muted.scale_alpha(0.085),
                );
            }
            canvas.draw_text(
                format!("{coordinate:.decimals$}"),
                tick_position - across * (6.0 * metres_per_point),
                anchor,
                11.0,
                theme.muted,
            );
        }
    }
    canvas.draw_text(
        "m",
        DVec2::new(-14.0 * metres_per_point, size.y + 6.0 * metres_per_point),
        ABOVE,
        11.0,
        theme.muted,
    );
}

/// Drawing options that apply to all balls in a frame.
#[derive(Clone, Copy, Default)]
pub struct BallStyle {
    /// The speed that gets the brightest colour, if balls are coloured by speed.
    pub ramp_speed: Option<f64>,
    /// The scene's `inertia`, if balls can rotate.
    pub inertia: Option<f64>,
}

#[inline]
pub fn draw_ball(canvas: &mut Canvas, ball: &Ball, position: DVec2, BallStyle { ramp_speed, inertia }: BallStyle) {
    if ball.fixed {
        canvas.draw_disc(position, ball.radius, canvas.theme.wall.mix(ball.color, 0.35));
    } else {
        let color =
            ramp_speed.map_or(ball.color, |max_speed| Color::from_ramp((ball.velocity.length() / max_speed) as f32));
        let Some(inertia) = inertia else { return canvas.draw_ball(position, ball.radius, color) };
        let marking = if ball.inertia.unwrap_or(inertia) > 0.8 { Marking::Spokes } else { Marking::Quarters };
        canvas.draw_rotated_ball(
            position,
            ball.radius,
            ball.angle - ball.spin * STEP * (1.0 - canvas.blend),
            marking,
            color,
        );
    }
}

/// Returns the speed that gets the brightest colour: twice the root mean square speed, and at least 1 m/s.
pub fn compute_ramp_speed(balls: impl ExactSizeIterator<Item = Ball>) -> f64 {
    let count = balls.len().max(1);
    (2.0 * (balls.map(|ball| ball.velocity.length_squared()).sum::<f64>() / count as f64).sqrt()).max(1.0)
}

/// Draws the legend of the speed colours above the box's right corner.
pub fn draw_speed_legend(canvas: &mut Canvas, size: DVec2, ramp_speed: f64) {
    const SHADE_COUNT: u8 = 32;
    let (metres_per_point, text_color) = (canvas.view.points_to_metres(1.0), canvas.theme.muted);
    let (left, shade) = (size + DVec2::new(-160.0, 9.0) * metres_per_point, DVec2::new(3.0, 8.0) * metres_per_point);
    for index in 0..SHADE_COUNT {
        let corner = left + DVec2::X * shade.x * f64::from(index);
        canvas.draw_rectangle(
            corner,
            corner + shade + DVec2::X * metres_per_point,
            Color::from_ramp(f32::from(index) / f32::from(SHADE_COUNT - 1)),
        );
    }
    canvas.draw_text("speed: 0", left + DVec2::new(-5.0, 4.0) * metres_per_point, LEFT_OF, 11.0, text_color);
    let right = left + DVec2::new(shade.x * f64::from(SHADE_COUNT) + 6.0 * metres_per_point, 4.0 * metres_per_point);
    canvas.draw_text(format!("{} m/s", format_rounded(ramp_speed, 2)), right, RIGHT_OF, 11.0, text_color);
}

pub fn draw_velocity(canvas: &mut Canvas, ball: &Ball, position: DVec2, with_value: bool) {
    let (arrow, metres_per_point) = (ball.velocity * ARROW_SECONDS, canvas.view.points_to_metres(1.0));
    if arrow.length() < 2.0 * metres_per_point {
        return;
    }
    let tail = position + arrow.normalize() * ball.radius;
    canvas.draw_arrow(tail, tail + arrow, 2.0, canvas.theme.text.scale_alpha(0.9));
    if with_value {
        let above = position + DVec2::Y * (ball.radius + 4.0 * metres_per_point);
        let label_position = if arrow.y > arrow.x.abs() {
            tail + DVec2::new(arrow.x, arrow.y.max(16.0 * metres_per_point) + 8.0 * metres_per_point)
        } else {
            above
        };
        canvas.draw_optional_text(
            format!("{} m/s", format_rounded(ball.velocity.length(), 3)),
            label_position,
            ABOVE,
            12.0,
            canvas.theme.text,
        );
    }
}

/// Returns the position at the fraction `blend` of a step, along a polyline from `start` to `end`. Each of `corners` is
/// a fraction of the step and a position.
pub fn interpolate_path(start: DVec2, corners: impl Iterator<Item = (f64, DVec2)>, end: DVec2, blend: f64) -> DVec2 {
    let mut from = (0.0, start);
    for to in corners.chain([(1.0, end)]) {
        if to.0 > blend {
            return from.1.lerp(to.1, (blend - from.0) / (to.0 - from.0));
        }
        from = to;
    }
    end
}
