//! The tracks of a single ball's throws. They are kept across restarts, so that throws can be compared.

use glam::DVec2;

use super::flight::{FallingBall, FlightConfig, FlightDynamics};
use super::timer::FallTimer;
use crate::canvas::{ABOVE, Canvas, RIGHT_OF};
use crate::color::Color;
use crate::model::params::{GRAVITY, Param, Params, Visibility};
use crate::model::{MAX_TRACK_COUNT, SavedTrack};
use crate::readouts::{format_rounded, format_short};

pub const TRACKS: Param = Param::integer(
    "tracks",
    6,
    0..=MAX_TRACK_COUNT,
    "How many earlier throws stay on the picture. 0 wipes them at the next restart.",
)
.cosmetic()
.with_visibility(Visibility::IfChanged);

const MAX_TRACK_POINTS: usize = 256;

#[derive(Clone, Default)]
pub struct ThrowTracks {
    /// Oldest first.
    finished: Vec<SavedTrack>,
    /// The points of the current flight, and the number of steps between points. `None` once the ball has landed or the
    /// flight has been discarded.
    flight: Option<(Vec<DVec2>, u64)>,
}

impl ThrowTracks {
    pub fn from_finished(finished: &[SavedTrack]) -> Self {
        Self { finished: finished.to_vec(), flight: None }
    }

    pub fn begin_flight(&mut self) {
        self.flight = Some((Vec::new(), 1));
    }

    /// Discards a flight in progress when a parameter changes, because no single label would describe it.
    pub fn discard_flight(&mut self) {
        self.flight.take_if(|(points, _)| !points.is_empty());
    }

    pub fn get_visible(&self, params: &Params) -> &[SavedTrack] {
        &self.finished[self.finished.len().saturating_sub(params.get_integer(&TRACKS))..]
    }

    pub fn record_step(&mut self, timer: &FallTimer, falling: &FallingBall, config: &FlightConfig) {
        let (start, ball) = (timer.flight_record.start, falling.listed.ball);
        // A flight that hits a wall has no range to compare, and one restored from a file lacks its first points.
        self.flight.take_if(|(points, _)| {
            start.velocity.x == 0.0 || timer.flight_record.deflected || points.is_empty() && timer.steps > 1
        });
        let Some((points, stride)) = &mut self.flight else { return };
        points.extend(points.is_empty().then_some(start.position));
        let Some(landing) = timer.flight_record.landing else {
            points.extend(timer.steps.is_multiple_of(*stride).then_some(ball.position));
            if points.len() > MAX_TRACK_POINTS {
                (*points, *stride) = (points.iter().step_by(2).copied().collect(), 2 * *stride);
            }
            return;
        };
        points.push(landing);
        let (dynamics, angle) = (
            FlightDynamics::new(&falling.listed, ball.radius, false, config),
            libm::atan2(start.velocity.y, start.velocity.x.abs()),
        );
        let [angle, speed] =
            [angle.to_degrees(), start.velocity.length()].map(|value| format_short((value * 10.0).round() / 10.0));
        let medium = if dynamics.get_drag_at(0.0) > 0.0 { ", in air" } else { "" };
        let gravity = if dynamics.gravity == GRAVITY.default {
            String::new()
        } else {
            format!(", g = {}", format_short(dynamics.gravity))
        };
        let track =
            SavedTrack { label: format!("{angle}°, {speed} m/s{medium}{gravity}").into(), points: points[..].into() };
        self.flight = None;
        if !self.finished.contains(&track) {
            self.finished.push(track);
            self.finished.drain(..self.finished.len().saturating_sub(MAX_TRACK_COUNT));
        }
    }

    /// `head` is the ball's drawn position and its colour. The current flight's track ends there.
    pub fn draw(&self, params: &Params, canvas: &mut Canvas, head: Option<(DVec2, Color)>) {
        let (theme, metres_per_point, visible) =
            (canvas.theme, canvas.view.points_to_metres(1.0), self.get_visible(params));
        let draw_polyline = |canvas: &mut Canvas, points: &[DVec2], color| {
            points.windows(2).for_each(|pair| canvas.draw_line(pair[0], pair[1], 2.0, color))
        };
        for (row, SavedTrack { label, points }) in visible.iter().enumerate() {
            let (Some(start), Some(&end)) = (points.first(), points.last()) else { continue };
            let color = theme.adjust_contrast(Color::from_palette([1, 0, 3, 4, 6, 7, 5, 2][row % 8]));
            draw_polyline(canvas, points, theme.floor.mix(color, 0.6));
            let (landing_position, range) =
                (DVec2::new(end.x, 0.0), format!("{} m", format_rounded((end.x - start.x).abs(), 4)));
            canvas.draw_arrow(landing_position + DVec2::Y * 14.0 * metres_per_point, landing_position, 2.4, color);
            canvas.draw_optional_text(
                &range,
                landing_position + DVec2::Y * (16.0 + 15.0 * (row % 3) as f64) * metres_per_point,
                ABOVE,
                12.0,
                color,
            );
            let legend_position = params.get_size() - DVec2::new(230.0, 62.0 + 18.0 * row as f64) * metres_per_point;
            canvas.draw_line(
                legend_position - DVec2::X * 22.0 * metres_per_point,
                legend_position - DVec2::X * 7.0 * metres_per_point,
                2.4,
                color,
            );
            canvas.draw_text(format!("{label}:  {range}"), legend_position, RIGHT_OF, 13.0, color);
        }
        if let Some(((points, _), (head, color))) =
            self.flight.as_ref().zip(head).filter(|_| params.get_integer(&TRACKS) > 0)
        {
            draw_polyline(
                canvas,
                &[&points[..points.len().saturating_sub(1)], &[head]].concat(),
                theme.floor.mix(theme.adjust_contrast(color), 0.7),
            );
        }
    }
}
