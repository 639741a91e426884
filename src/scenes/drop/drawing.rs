//! Draws the drop scene: strobe marks, the analytic solution as a ring, and each ball's fall time.

use glam::DVec2;

use super::{DropScene, build_config};
use crate::canvas::{ABOVE, BELOW, Canvas, LEFT_OF, RIGHT_OF};
use crate::color::Color;
use crate::model::Ball;
use crate::model::params::Params;
use crate::readouts::format_rounded;
use crate::scenes::balls::drawing::{
    ARROWS, BallStyle, COLOR_BY_SPEED, MAX_ANNOTATION_COUNT, compute_ramp_speed, draw_ball, draw_box,
    draw_speed_legend, draw_velocity,
};
use crate::scenes::balls::{BallList, MAX_WATCHED_COUNT};

/// In points. A ping-pong ball on a tower would otherwise be one pixel wide.
const MIN_DRAWN_RADIUS: f64 = 7.0;

pub fn draw(scene: &DropScene, params: &Params, canvas: &mut Canvas) {
    let (config, theme, metres_per_point) = (build_config(params), canvas.theme, canvas.view.points_to_metres(1.0));
    let min_radius = if scene.count() <= MAX_WATCHED_COUNT { MIN_DRAWN_RADIUS * metres_per_point } else { 0.0 };
    // An enlarged ball is shifted up, so that its underside is drawn at its true height.
    let enlarge =
        |position: DVec2, radius: f64| (position + DVec2::Y * (min_radius - radius).max(0.0), radius.max(min_radius));
    draw_box(canvas, config.size, Color::from_hex(0x1f9fd8));

    let head = (scene.count() == 1).then(|| (scene.get_drawn_position(0, canvas.blend), scene.get_ball(0).color));
    scene.tracks.draw(params, canvas, head);

    if let ([timer], true) = (&scene.timers[..], config.restitution > 0.0) {
        for &peak in timer.flight_record.peaks.iter().skip(1) {
            let (half_width, color) = (
                DVec2::X * (scene.get_ball(0).radius + 16.0 * metres_per_point),
                theme.adjust_contrast(Color::from_palette(1)),
            );
            canvas.draw_line(peak - half_width, peak + half_width, 1.4, color);
            let (label_position, anchor) = if peak.x - half_width.x > 60.0 * metres_per_point {
                (peak - 1.1 * half_width, LEFT_OF)
            } else {
                (peak + 1.1 * half_width, RIGHT_OF)
            };
            canvas.draw_optional_text(format!("{} m", format_rounded(peak.y, 3)), label_position, anchor, 13.0, color);
        }
    }
    let [fill, edge] = if theme.dark { [0.1, 0.45] } else { [0.16, 0.8] };
    for mark in &scene.strobe_marks {
        let color = theme.adjust_contrast(scene.get_ball(mark.ball).color);
        let (centre, radius) = enlarge(mark.position, mark.radius);
        canvas.draw_disc(centre, radius, color.scale_alpha(fill));
        canvas.draw_ring(centre, radius, if theme.dark { 1.0 } else { 1.3 }, color.scale_alpha(edge));
        if scene.count() == 1 {
            let label_offset = DVec2::X * (radius + 10.0 * metres_per_point);
            let fits_right = centre.x + label_offset.x + 44.0 * metres_per_point < config.size.x;
            let (label_position, anchor) =
                if fits_right { (centre + label_offset, RIGHT_OF) } else { (centre - label_offset, LEFT_OF) };
            canvas.draw_optional_text(format!("{:.2} s", mark.time), label_position, anchor, 12.0, theme.muted);
        }
    }

    let max_speed =
        params.get_flag(&COLOR_BY_SPEED).then(|| compute_ramp_speed((0..scene.count()).map(|id| scene.get_ball(id))));
    max_speed.inspect(|&speed| draw_speed_legend(canvas, config.size, speed));
    canvas.reserve_balls(scene.count());
    for id in 0..scene.count() {
        let (position, radius) = enlarge(scene.get_drawn_position(id, canvas.blend), scene.get_ball(id).radius);
        let ball = Ball { radius, ..scene.get_ball(id) };
        draw_ball(canvas, &ball, position, BallStyle { ramp_speed: max_speed, inertia: None });
        if params.get_flag(&ARROWS) && scene.count() <= MAX_ANNOTATION_COUNT {
            draw_velocity(canvas, &ball, position, scene.count() <= MAX_WATCHED_COUNT);
        }
    }

    for (id, (timer, falling)) in scene.timers.iter().zip(&scene.balls).enumerate() {
        let ball = falling.listed.ball;
        if let Some((position, ..)) = timer
            .get_analytic_state(falling, &config, canvas.blend)
            .ok()
            .filter(|_| timer.is_falling() && scene.carried.is_none() && canvas.shows_theory)
        {
            let (centre, radius) = enlarge(position, ball.radius);
            canvas.draw_ring(centre, radius + 4.0 * metres_per_point, 1.5, theme.text.scale_alpha(0.8));
        }
        let color = theme.adjust_contrast(ball.color);
        let top = DVec2::new(falling.release.position.x, config.size.y);
        if let Some(name) = &falling.listed.name {
            let column_width = config.size.x / scene.count() as f64;
            canvas.draw_paragraph(
                &**name,
                top + DVec2::Y * (5.0 * metres_per_point),
                ABOVE,
                if column_width > 80.0 * metres_per_point { 14.0 } else { 11.0 },
                column_width,
                color,
            );
        }
        let text = match (timer.get_fall_time(), scene.count()) {
            (Some(time), _) => format!("{} s", format_rounded(time, 4)),
            (None, _) if timer.is_falling() && !ball.fixed => format!("{:.2} s", timer.get_time()),
            _ => continue,
        };
        if scene.count() == 1 {
            canvas.draw_text(
                text,
                DVec2::new(0.82 * config.size.x, config.size.y - 14.0 * metres_per_point),
                BELOW,
                28.0,
                color,
            );
        } else {
            let (centre, radius) = enlarge(scene.get_drawn_position(id, canvas.blend), ball.radius);
            canvas.draw_text(
                text,
                centre + DVec2::X * (radius + 7.0 * metres_per_point) + DVec2::Y * (2.0 * metres_per_point),
                RIGHT_OF,
                12.0,
                color,
            );
        }
    }
}
