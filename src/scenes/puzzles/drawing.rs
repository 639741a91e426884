//! Draws a level: its goals and pits, the tracks of attempts, and a highlight on the player's walls.

use std::f64::consts::TAU;

use glam::DVec2;

use super::PuzzleScene;
use super::goals::{GoalZone, iterate_scoring_balls};
use crate::canvas::{ABOVE, Canvas};
use crate::color::Color;
use crate::model::params::Params;
use crate::model::{AnyPart, Zone};
use crate::scenes::balls::drawing::{draw_frame, draw_velocity};
use crate::scenes::balls::{MAX_WATCHED_COUNT, trace_part};

pub const GOLD: Color = Color::from_hex(0xffc53d);

pub fn draw(level: &PuzzleScene, params: &Params, canvas: &mut Canvas) {
    draw_frame(canvas, params.get_size(), Color::from_hex(0x6a5cf0));
    let (theme, metres_per_point, size) = (canvas.theme, canvas.view.points_to_metres(1.0), params.get_size());
    for zone in level.system.world.sensors().iter().map(|sensor| &sensor.zone).filter(|zone| zone.drain) {
        draw_pit(canvas, zone, size);
    }
    level.goals.iter().for_each(|goal| draw_goal(canvas, goal, level.attempt.solved_step.is_some(), size));
    let previous_tracks =
        level.previous_tracks.iter().map(|track| (&track.points[..], if level.attempt.has_begun { 0.25 } else { 0.6 }));
    for (dots, contrast) in previous_tracks.chain(level.tracks.iter().map(|dots| (dots, 0.6))) {
        dots.iter()
            .for_each(|&dot| canvas.draw_disc(dot, 1.7 * metres_per_point, theme.floor.mix(theme.muted, contrast)));
    }
    level.system.draw_without_zones(params, canvas);
    for part in &level.attempt.parts[..] {
        if let AnyPart::Wall(_) = part {
            trace_part(part, 0.1 * metres_per_point, |_| None)
                .windows(2)
                .for_each(|segment| canvas.draw_line(segment[0], segment[1], 5.0, theme.accent));
        }
    }
    // Before the attempt starts, only these arrows show that a ball has an initial velocity.
    for (_, ball) in iterate_scoring_balls(&level.system, &level.attempt).take(if level.attempt.has_begun {
        0
    } else {
        MAX_WATCHED_COUNT
    }) {
        draw_velocity(canvas, &ball, ball.position, false);
    }
}

fn draw_goal(canvas: &mut Canvas, goal: &GoalZone, is_solved: bool, size: DVec2) {
    let (theme, metres_per_point) = (canvas.theme, canvas.view.points_to_metres(1.0));
    let [low, high] = goal.zone.get_corners().map(|corner| corner.clamp(DVec2::ZERO, size));
    let (color, is_full) = (goal.zone.color.unwrap_or(GOLD), is_solved || goal.count >= goal.required_count);
    let (centre, radius) = (low.midpoint(high), (0.34 * (high - low).min_element()).min(22.0 * metres_per_point));
    canvas.draw_rectangle(low, high, color.scale_alpha(if is_solved { 0.16 } else { 0.06 }));
    let corners = [low, DVec2::new(high.x, low.y), high, DVec2::new(low.x, high.y), low];
    corners
        .windows(2)
        .for_each(|side| canvas.draw_line(side[0], side[1], 1.0, theme.floor.mix(theme.adjust_contrast(color), 0.55)));
    canvas.draw_glow(centre, radius * if is_full { 5.0 } else { 3.0 }, color.scale_alpha(0.35));
    let color = if theme.dark { color } else { color.mix(Color::BLACK, 0.12) };
    for direction in (0..5).map(|ray| DVec2::from_angle(TAU * (0.25 + f64::from(ray) / 5.0))) {
        canvas.draw_triangle(centre, centre + direction * radius, 0.65 * radius, color);
    }
    if goal.required_count > 1 {
        let text = format!("{} of {}", goal.count.min(goal.required_count), goal.required_count);
        canvas.draw_tag(
            text,
            DVec2::new(centre.x, high.y + 4.0 * metres_per_point),
            ABOVE,
            14.0,
            theme.adjust_contrast(color),
        );
    }
}

/// Draws a draining zone as a row of spikes.
fn draw_pit(canvas: &mut Canvas, zone: &Zone, size: DVec2) {
    let [low, high] = zone.get_corners().map(|corner| corner.clamp(DVec2::ZERO, size));
    let (color, extent) = (canvas.theme.floor.mix(zone.color.unwrap_or(Color::from_hex(0xe8552c)), 0.7), high - low);
    canvas.draw_rectangle(low, high, color.scale_alpha(0.08));
    // The spikes stand on a long side of the zone, and point away from any side of the box that it touches.
    let (along, up) = if extent.x >= extent.y { (DVec2::X, DVec2::Y) } else { (DVec2::Y, DVec2::X) };
    let (start, up) = if high.dot(up) >= size.dot(up) { (low + extent * up, -up) } else { (low, up) };
    let (length, height) = (extent.dot(along), extent.min_element().min(canvas.view.points_to_metres(20.0)));
    let count = (1.3 * length / height).round().clamp(1.0, 400.0);
    for index in 0..count as u32 {
        let base = start + along * length * (f64::from(index) + 0.5) / count;
        canvas.draw_triangle(base, base + up * height, length / count, color);
    }
}
