//! The paths that the exact method has found for an island, kept to test the pairs that it did not know of.
//!
//! When a disc grows, most of its new pairs turn out never to touch. Testing that is far cheaper than solving a large
//! island again.

use super::body::Body;
use super::config::SOLVER;
use super::trajectory::{Trajectory, may_enter_circle};

/// One parabola of a path.
#[derive(Clone, Copy, Debug)]
struct PathArc {
    /// In seconds since the start of the interval. The trajectory counts its time from then.
    start_time: f64,
    trajectory: Trajectory,
    /// The index of the same ball's previous arc, unless this one starts the interval.
    previous: u32,
}

/// It is empty for a small island, which is quicker to solve again.
#[derive(Clone, Debug, Default)]
pub struct IslandPaths {
    arcs: Vec<PathArc>,
    /// By member: the index of its last arc.
    last_arcs: Vec<u32>,
}

impl IslandPaths {
    pub fn clear(&mut self) {
        self.arcs.clear();
        self.last_arcs.clear();
    }

    /// Prepares to record an island of `member_count` balls.
    pub fn start_island(&mut self, member_count: usize) {
        self.last_arcs.resize(if member_count > SOLVER.max_untested_ball_count { member_count } else { 0 }, u32::MAX);
    }

    #[inline(always)]
    pub fn add_arc(&mut self, member: u32, start_time: f64, trajectory: Trajectory) {
        if let Some(last) = self.last_arcs.get_mut(member as usize) {
            let previous = std::mem::replace(last, self.arcs.len() as u32);
            self.arcs.push(PathArc { start_time, trajectory, previous });
        }
    }

    /// Whether two `members`, which are these `bodies`, may have touched in an interval of `duration`.
    pub fn may_touch(&self, members: [u32; 2], bodies: [&Body; 2], duration: f64) -> bool {
        let reach = (bodies[0].radius + bodies[1].radius) * (1.0 + SOLVER.base_margin);
        let (mut indices, mut end_time) = (members.map(|it| self.last_arcs.get(it as usize).copied()), duration);
        while end_time > 0.0 {
            let [Some(first), Some(second)] = indices.map(|index| self.arcs.get(index? as usize)) else { return true };
            let time = first.start_time.max(second.start_time);
            let relative =
                second.trajectory.advance(time - second.start_time) - first.trajectory.advance(time - first.start_time);
            if relative.start.position.length_squared() <= reach * reach
                || may_enter_circle(relative, reach, end_time - time)
            {
                return true;
            }
            let (later, arc) = if first.start_time == time { (0, first) } else { (1, second) };
            (indices[later], end_time) = (Some(arc.previous), time);
        }
        false
    }
}
