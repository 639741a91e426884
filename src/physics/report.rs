//! What a step leaves for drawing and measuring.

use glam::DVec2;

use super::body::Body;
use super::config::SOLVER;
use super::energy::EnergyAccumulator;
use super::paths::IslandPaths;
use crate::integrator::Motion;

/// One ball just after an impact.
#[derive(Clone, Copy, Debug)]
pub struct Impact {
    pub ball: u32,
    /// Seconds since the start of the step.
    pub time: f64,
    pub motion: Motion,
    /// Its velocity just before.
    pub before: DVec2,
    pub with_wall: bool,
    /// Whether a resting contact or a rod transmitted an impulse in the same impact.
    pub is_supported: bool,
}

/// The end of one parabolic arc of a ball's path. The arc starts where the ball's previous one ended.
#[derive(Clone, Copy, Debug)]
pub struct PathPoint {
    pub ball: u32,
    /// Seconds since the start of the step.
    pub time: f64,
    /// Before any impact at that time.
    pub motion: Motion,
    pub spin: f64,
    /// The acceleration along the arc.
    pub acceleration: DVec2,
}

impl PathPoint {
    /// The end at `time` of the one parabola that takes `body` from `start` to its present motion in `duration`.
    #[inline]
    pub fn from_ends(start: DVec2, body: &Body, time: f64, duration: f64) -> Self {
        let Motion { position, velocity } = body.motion;
        let acceleration = (start - position + velocity * duration) * (2.0 / (duration * duration));
        Self { ball: body.id, time, motion: body.motion, spin: body.spin, acceleration }
    }
}

/// The least exact method that a step needed. A theory that assumes more should withdraw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exactness {
    /// Flight and impacts alone.
    #[default]
    Flight,
    /// Some balls rested or slid on rigid contacts, or were linked.
    Resting,
    /// Some balls were moved out of overlaps.
    Overlapping,
    /// A large island was solved with compliant contacts.
    Compliant,
    /// An island reached a limit on its impacts or substeps.
    Overrun,
}

/// The results of an interval, other than the new state.
#[derive(Clone, Debug, Default)]
pub struct StepReport {
    pub totals: EnergyAccumulator,
    pub exactness: Exactness,
    /// Each ball's impacts are in time order.
    pub impacts: Vec<Impact>,
    /// Each ball's points are in time order. Only traced balls have points, and only while not in simple flight.
    pub path: Vec<PathPoint>,
    /// Empty unless this is the report of an island that the exact method solved.
    pub island_paths: IslandPaths,
}

impl StepReport {
    pub fn clear(&mut self) {
        (self.totals, self.exactness) = Default::default();
        self.impacts.clear();
        self.path.clear();
        self.island_paths.clear();
    }

    /// Adds the report of an island.
    pub fn append(&mut self, other: &Self) {
        self.totals += other.totals;
        self.record_exactness(other.exactness);
        self.add_impacts(other.impacts.iter().copied());
        self.path.extend(&other.path);
    }

    pub fn record_exactness(&mut self, exactness: Exactness) {
        self.exactness = self.exactness.max(exactness);
    }

    pub fn add_impacts(&mut self, impacts: impl IntoIterator<Item = Impact>) {
        self.impacts.extend(impacts.into_iter().take(SOLVER.max_recorded_impacts.saturating_sub(self.impacts.len())));
    }
}
