//! What stays the same while a system is advanced through an interval.

use super::body::PropertyTable;
use super::config::SOLVER;
use super::forces::ForceField;
use super::walls::Walls;
use super::world_config::WorldConfig;
use crate::integrator::STEP;

/// A step, or a part of one.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    /// Seconds since the start of the step.
    pub start: f64,
    pub duration: f64,
    /// The start on the walls' clock, in seconds.
    pub wall_time: f64,
    /// How many times the step has been subdivided to reach it.
    pub depth: u32,
    /// Whether the exact method failed on the parent interval.
    pub is_overrun: bool,
}

impl Interval {
    /// Part `index` of `count` equal parts.
    pub fn get_part(self, index: u32, count: u32) -> Self {
        let duration = self.duration / f64::from(count);
        let offset = duration * f64::from(index);
        Self { start: self.start + offset, duration, wall_time: self.wall_time + offset, depth: self.depth + 1, ..self }
    }

    /// Returns the maximum number of subdivisions of this interval, if a whole step allows `step_limit`.
    pub fn get_max_part_count(self, step_limit: u32) -> u32 {
        (self.duration / STEP * f64::from(step_limit)).round() as u32
    }

    /// Whether an island that is no longer large may return to the exact method in it.
    pub fn is_retry(self) -> bool {
        (((self.wall_time - self.start) / STEP + 0.5) as u64).is_multiple_of(SOLVER.retry_interval)
    }

    /// Its start and end on the walls' clock.
    pub fn get_wall_times(self) -> [f64; 2] {
        [self.wall_time, self.wall_time + self.duration]
    }
}

#[derive(Clone, Copy)]
pub struct StepContext<'a> {
    pub config: &'a WorldConfig,
    pub walls: &'a Walls,
    pub field: &'a ForceField,
    pub properties: &'a PropertyTable,
    pub interval: Interval,
    /// Whether any contact can have friction.
    pub has_friction: bool,
    /// Whether any wall moves or runs as a belt.
    pub has_driving_walls: bool,
    /// Whether sensors need the path of every ball.
    pub traces_all: bool,
    pub simd: fearless_simd::Level,
}
