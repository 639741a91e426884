//! Brief visual effects for kicks, hard hits, drains and goals. They overlay the scene, and are not exported.

use std::f64::consts::TAU;

use glam::DVec2;

use super::tools::PreviewPainter;
use crate::color::Color;
use crate::scenes::events::SceneEvent;
use crate::scenes::puzzles::GOLD;

/// A hit gets an effect only at this strength or more, and among at most `MAX_SIMULTANEOUS_HITS` impacts in its step.
const MIN_HIT_STRENGTH: f32 = 0.6;
const MAX_SIMULTANEOUS_HITS: usize = 4;
/// Hits and drains get no effect while this many effects are active.
const MAX_EFFECTS: usize = 12;

#[derive(Default)]
pub struct Effects {
    /// Each effect's position, event, and age in seconds.
    active: Vec<(DVec2, SceneEvent, f64)>,
    /// The time of the last draw in seconds, or `None` if no effect was active then.
    last_draw_time: Option<f64>,
}

fn get_lifetime(event: SceneEvent) -> f64 {
    match event {
        SceneEvent::Hit { .. } => 0.22,
        SceneEvent::Kick | SceneEvent::Drain(_) => 0.4,
        SceneEvent::Goal(_) => 0.5,
        SceneEvent::Solved => 1.6,
    }
}

impl Effects {
    pub fn add_events(&mut self, events: &[(DVec2, SceneEvent)]) {
        for &(position, event) in events {
            let is_shown = match event {
                SceneEvent::Hit { strength, impact_count, .. } => {
                    strength >= MIN_HIT_STRENGTH
                        && impact_count <= MAX_SIMULTANEOUS_HITS
                        && self.active.len() < MAX_EFFECTS
                }
                SceneEvent::Drain(_) => self.active.len() < MAX_EFFECTS,
                SceneEvent::Kick | SceneEvent::Goal(_) | SceneEvent::Solved => true,
            };
            self.active.extend(is_shown.then_some((position, event, 0.0)));
        }
    }

    pub fn count(&self) -> usize {
        self.active.len()
    }

    pub fn draw(&mut self, painter: &PreviewPainter, time: f64) {
        let (seconds, point) =
            (self.last_draw_time.map_or(0.0, |last| time - last), painter.view.points_to_metres(1.0));
        for (.., age) in &mut self.active {
            *age += seconds;
        }
        self.active.retain(|&(_, event, age)| age < get_lifetime(event));
        self.last_draw_time = (!self.active.is_empty()).then_some(time);
        for &(position, event, age) in &self.active {
            let remaining = 1.0 - age / get_lifetime(event);
            let (growth, fade_color) =
                (1.0 - remaining.powi(3), |color| painter.theme.adjust_contrast(color).scale_alpha(remaining as f32));
            let draw_ring =
                |radius: f64, color| painter.draw_circle(position, radius * point, Color::default(), fade_color(color));
            let draw_rays = |count: u8, length: f64, color| {
                for direction in
                    (0..count).map(|ray| DVec2::from_angle(TAU * (f64::from(ray) + 0.5) / f64::from(count)))
                {
                    let ends =
                        [growth, 0.55 + 0.45 * growth].map(|fraction| position + direction * fraction * length * point);
                    painter.draw_polyline(ends, 1.6, fade_color(color));
                }
            };
            match event {
                SceneEvent::Hit { strength, .. } => draw_rays(7, 10.0 + 7.0 * f64::from(strength.min(2.0)), GOLD),
                // The rings contract towards the kick, in the direction that the balls will move.
                SceneEvent::Kick => {
                    for radius in [46.0, 24.0] {
                        draw_ring(radius * (1.05 - growth), painter.theme.accent);
                    }
                }
                SceneEvent::Drain(color) => draw_ring(4.0 + 14.0 * growth, color),
                SceneEvent::Goal(_) => {
                    draw_ring(12.0 + 30.0 * growth, GOLD);
                    draw_rays(10, 54.0, GOLD);
                }
                SceneEvent::Solved => draw_confetti(painter, position, age, remaining),
            }
        }
    }
}

/// Draws a fountain of confetti. Low-discrepancy sequences spread the pieces, so no random numbers are needed.
fn draw_confetti(painter: &PreviewPainter, source: DVec2, age: f64, remaining: f64) {
    let point = painter.view.points_to_metres(1.0);
    for index in 0..70 {
        let [angle_fraction, speed_fraction] = [0.618_034, 0.414_214].map(|step| (index as f64 * step).fract());
        let displacement =
            DVec2::from_angle(TAU * (0.25 + 0.36 * (angle_fraction - 0.5))) * (70.0 + 230.0 * speed_fraction);
        let position = source + (displacement * (1.0 - (-3.5 * age).exp()) - DVec2::Y * 60.0 * age * age) * point;
        let half_extent = DVec2::from_angle(age * (20.0 * angle_fraction - 10.0) + index as f64) * 4.0 * point;
        let color = painter.theme.adjust_contrast(Color::from_palette(index)).scale_alpha((3.0 * remaining) as f32);
        painter.draw_polyline([position - half_extent, position + half_extent], 3.5, color);
    }
}
