//! The rotation, sliding and dragging of a wall. Its pose depends only on time, so no contact can stop it.

use std::f64::consts::TAU;

use glam::DVec2;

use crate::integrator::{Motion, STEP};
use crate::model::Wall;
use crate::physics::trajectory::Trajectory;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Movement {
    pub pivot: DVec2,
    pub spin: f64,
    /// Half its travel.
    amplitude: DVec2,
    /// The angular frequency of the sliding, in rad/s.
    frequency: f64,
    pub drift: Drift,
}

/// The displacement of a dragged wall, which grows linearly for one step from the time `since`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Drift {
    pub offset: DVec2,
    pub velocity: DVec2,
    pub since: f64,
}

impl Drift {
    pub fn get_offset(&self, time: f64) -> DVec2 {
        self.offset + self.velocity * (time - self.since).clamp(0.0, STEP)
    }
}

/// A moving wall at one moment. Its own *frame* is the one in which it lies where it was listed.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    listed_pivot: DVec2,
    pivot: Trajectory,
    /// The cosine and sine of its angle.
    pub turn: DVec2,
    pub spin: f64,
}

impl Movement {
    /// Returns `None` if the wall is stationary and not held.
    pub fn from_wall(wall: &Wall, middle: DVec2, is_held: bool) -> Option<Self> {
        let (spin, amplitude) = (wall.spin.unwrap_or(0.0), 0.5 * wall.travel.unwrap_or_default());
        let frequency = wall.period.filter(|_| amplitude != DVec2::ZERO).map_or(0.0, |period| TAU / period);
        (spin != 0.0 || frequency != 0.0 || is_held).then(|| Self {
            pivot: wall.pivot.unwrap_or(middle),
            spin,
            amplitude,
            frequency,
            drift: Drift::default(),
        })
    }

    pub fn get_pose(&self, time: f64) -> Pose {
        let phase = |rate: f64| if rate == 0.0 { (0.0, 1.0) } else { libm::sincos(rate * time) };
        let ((sine, cosine), turn) = (phase(self.frequency), phase(self.spin));
        let start = Motion {
            position: self.pivot + self.amplitude * (1.0 - cosine) + self.drift.get_offset(time),
            velocity: self.amplitude * (self.frequency * sine) + self.drift.velocity,
        };
        let pivot = Trajectory { start, acceleration: self.amplitude * (self.frequency * self.frequency * cosine) };
        Pose { listed_pivot: self.pivot, pivot, turn: DVec2::new(turn.1, turn.0), spin: self.spin }
    }

    /// The faster of its two rates, in radians a second.
    pub fn get_turn_rate(&self) -> f64 {
        self.spin.abs().max(self.frequency)
    }

    /// The centre and radius of a circle in the wall's frame that covers a circle in the world throughout `times`.
    pub fn widen_circle(&self, centre: DVec2, radius: f64, times: &std::ops::Range<f64>) -> (DVec2, f64) {
        let (centre, half) =
            (self.get_pose(times.start.midpoint(times.end)).into_frame(centre), 0.5 * (times.end - times.start));
        let slide =
            self.amplitude.length() * (self.frequency * half).min(2.0) + self.drift.velocity.length() * half.min(STEP);
        (centre, radius + slide + (centre.distance(self.pivot) + slide) * (self.spin.abs() * half).min(2.0))
    }

    /// Returns the bounding box of all the positions that the box from `low` to `high` can reach.
    pub fn get_swept_bounds(&self, [low, high]: [DVec2; 2]) -> [DVec2; 2] {
        let arm = (low - self.pivot).abs().max((high - self.pivot).abs()).length();
        let [low, high] = if self.spin == 0.0 { [low, high] } else { [self.pivot - arm, self.pivot + arm] };
        let (from, to, travel) = (self.drift.offset, self.drift.get_offset(f64::MAX), 2.0 * self.amplitude);
        [low + travel.min(DVec2::ZERO) + from.min(to), high + travel.max(DVec2::ZERO) + from.max(to)]
    }

    /// Returns an approximate upper bound on the jerk, in m/s³, of the trajectory `seen` in the wall's frame.
    pub fn get_jerk(&self, seen: Trajectory) -> f64 {
        let (spin, arm) = (self.spin.abs(), seen.start.position.distance(self.pivot));
        let turning =
            spin * (3.0 * seen.acceleration.length() + spin * (3.0 * seen.start.velocity.length() + spin * arm));
        turning + self.amplitude.length() * self.frequency.powi(3)
    }
}

impl Pose {
    fn rotate_back(&self, vector: DVec2) -> DVec2 {
        DVec2::new(self.turn.x, -self.turn.y).rotate(vector)
    }

    pub fn into_frame(self, point: DVec2) -> DVec2 {
        self.listed_pivot + self.rotate_back(point - self.pivot.start.position)
    }

    pub fn out_of_frame(&self, point: DVec2) -> DVec2 {
        self.pivot.start.position + self.turn.rotate(point - self.listed_pivot)
    }

    /// Returns the velocity of the point of the wall's frame that is now at `point`.
    pub fn get_velocity(&self, point: DVec2) -> DVec2 {
        self.pivot.start.velocity + (point - self.pivot.start.position).perp() * self.spin
    }

    /// Transforms a trajectory that starts now to the wall's frame, adding the Coriolis and centrifugal accelerations.
    pub fn transform_trajectory(&self, Trajectory { start, acceleration }: Trajectory) -> Trajectory {
        let (arm, velocity) =
            (start.position - self.pivot.start.position, start.velocity - self.get_velocity(start.position));
        let apparent = (arm * self.spin - 2.0 * velocity.perp()) * self.spin - self.pivot.acceleration;
        Trajectory {
            start: Motion { position: self.into_frame(start.position), velocity: self.rotate_back(velocity) },
            acceleration: self.rotate_back(acceleration + apparent),
        }
    }
}
