//! Measures the period of a ball's orbit around a magnet or another ball, and compares it with Kepler's third law.
//!
//! Under F = μ·m/d², the semi-major axis is a = 1/(2/d − v²/μ) and the period is 2π·(a³/μ)^½.

use std::f64::consts::TAU;
use std::ops::Range;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::canvas::Canvas;
use crate::color::Color;
use crate::integrator::Motion;
use crate::readouts::{Readout, Reason};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Orbit {
    /// The angle in radians, and the time in seconds, since the current revolution began.
    swept: f64,
    elapsed: f64,
    period: Option<f64>,
    ellipse: Option<Ellipse>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Ellipse {
    period: f64,
    semi_major: f64,
    /// The eccentricity vector, which points to the periapsis.
    eccentricity: DVec2,
}

impl Orbit {
    /// Starts from the ball's motion relative to the focus. The inverse-square law holds within `valid_distances`.
    pub fn new(Motion { position: offset, velocity }: Motion, mu: f64, valid_distances: Range<f64>) -> Self {
        let semi_major = 1.0 / (2.0 / offset.length() - velocity.length_squared() / mu);
        let eccentricity =
            (offset * (velocity.length_squared() - mu / offset.length()) - velocity * offset.dot(velocity)) / mu;
        let (periapsis, apoapsis) =
            (semi_major * (1.0 - eccentricity.length()), semi_major * (1.0 + eccentricity.length()));
        let is_valid =
            mu > 0.0 && semi_major > 0.0 && periapsis > valid_distances.start && apoapsis < valid_distances.end;
        let ellipse =
            is_valid.then(|| Ellipse { period: TAU * (semi_major.powi(3) / mu).sqrt(), semi_major, eccentricity });
        Self { swept: 0.0, elapsed: 0.0, period: None, ellipse }
    }

    /// Updates the measurement after a substep in which the offset from the focus went from `from` to `to`.
    pub fn record_substep(&mut self, from: DVec2, to: DVec2, duration: f64) {
        let turn = libm::atan2(from.perp_dot(to), from.dot(to));
        self.swept += turn;
        self.elapsed += duration;
        let excess_angle = self.swept.abs() - TAU;
        if excess_angle >= 0.0 && turn != 0.0 {
            let excess_time = duration * excess_angle / turn.abs();
            self.period = Some(self.elapsed - excess_time);
            (self.swept, self.elapsed) = (excess_angle.copysign(self.swept), excess_time);
        }
    }

    pub fn is_closed(&self) -> bool {
        self.ellipse.is_some()
    }

    pub fn withdraw_theory(&mut self) {
        self.ellipse = None;
    }

    pub fn get_readout(&self, assumptions: Result<(), Reason>) -> Readout {
        let ellipse = self.ellipse.ok_or(Reason::NoKeplerEllipse);
        let period = assumptions.and(ellipse).map(|ellipse| ellipse.period);
        Readout::new("period", "period", "s", self.period)
            .with_theory(period, 1e-3 * period.unwrap_or_default())
            .mark_main()
    }

    /// Draws the predicted ellipse as a dashed line.
    pub fn draw(&self, canvas: &mut Canvas, focus: DVec2, color: Color) {
        let Some(Ellipse { semi_major, eccentricity, .. }) = self.ellipse.filter(|_| canvas.shows_theory) else {
            return;
        };
        let get_point = |turn: f64| {
            let direction = DVec2::from_angle(turn * TAU);
            focus + direction * semi_major * (1.0 - eccentricity.length_squared()) / (1.0 + eccentricity.dot(direction))
        };
        for dash in (0..72).map(f64::from) {
            canvas.draw_line(
                get_point(dash / 72.0),
                get_point((dash + 0.55) / 72.0),
                1.2,
                canvas.theme.adjust_contrast(color).scale_alpha(0.6),
            );
        }
    }
}
