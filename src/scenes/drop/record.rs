//! Records one ball's range, and its peak height before and after each bounce.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::flight::WallImpact;
use crate::integrator::{Motion, STEP};
use crate::model::Ball;
use crate::physics::Side;

/// The number of flights measured: the first, and one after each of the first three bounces.
pub const MEASURED_FLIGHTS: usize = 4;

/// In `peaks` and `highest`, x is that of the ball's centre and y is the height of its underside.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FlightRecord {
    pub start: Motion,
    last: Motion,
    /// The peak of each flight so far. `highest` is the highest point yet of the current flight.
    pub peaks: Vec<DVec2>,
    highest: DVec2,
    landings: usize,
    /// The position of the centre at the first landing.
    pub landing: Option<DVec2>,
    /// Whether the ball hit a side wall or the ceiling before its first landing. `capped` is whether it has ever hit
    /// the ceiling.
    pub deflected: bool,
    pub capped: bool,
}

fn get_underside(ball: &Ball) -> DVec2 {
    ball.position - DVec2::Y * ball.radius
}

impl FlightRecord {
    pub fn start(ball: &Ball) -> Self {
        let peaks = Vec::from_iter((ball.velocity.y <= 0.0).then(|| get_underside(ball)));
        Self {
            start: ball.get_motion(),
            last: ball.get_motion(),
            peaks,
            highest: get_underside(ball),
            ..Self::default()
        }
    }

    /// Records one step, given the `ball` at its end and the `impacts` during it.
    pub fn record_step(&mut self, ball: &Ball, impacts: &[WallImpact]) {
        let mut segment_start = 0.0;
        for impact in impacts {
            self.record_segment(impact.before, impact.time - segment_start, ball.radius);
            let impact_point = get_underside(&impact.after);
            self.highest = if impact_point.y > self.highest.y { impact_point } else { self.highest };
            self.deflected |= impact.wall != Side::Floor && self.landings == 0;
            self.capped |= impact.wall == Side::Ceiling;
            if impact.wall == Side::Floor {
                self.record_peak();
                self.landing.get_or_insert(impact.after.position);
                (self.landings, self.highest) = (self.landings.saturating_add(1), impact_point);
            }
            (self.last, segment_start) = (impact.after.get_motion(), impact.time);
        }
        self.record_segment(ball.get_motion(), STEP - segment_start, ball.radius);
    }

    /// Records a peak within `duration` seconds of free flight, which is short enough to assume constant acceleration.
    fn record_segment(&mut self, current: Motion, duration: f64, radius: f64) {
        let last = std::mem::replace(&mut self.last, current);
        if last.velocity.y > 0.0 && current.velocity.y <= 0.0 {
            let rise_time = duration * last.velocity.y / (last.velocity.y - current.velocity.y);
            self.highest = last.position + last.velocity * DVec2::new(rise_time, 0.5 * rise_time) - DVec2::Y * radius;
            self.record_peak();
        }
    }

    fn record_peak(&mut self) {
        if self.peaks.len() == self.landings && self.landings < MEASURED_FLIGHTS {
            self.peaks.push(self.highest);
        }
    }

    pub fn get_range(&self) -> Option<f64> {
        self.landing.map(|landing| (landing.x - self.start.position.x).abs())
    }
}
