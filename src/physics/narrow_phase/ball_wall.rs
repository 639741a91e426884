//! A ball and one segment of a wall.
//!
//! A segment's end is *covered* while a segment that is joined to it is nearer to the ball. It is then no part of the
//! surface, so a ball crosses a junction without a bump, however deep it is pressed in.

use glam::DVec2;

use super::Separation;
use crate::integrator::Motion;
use crate::physics::config::SOLVER;
use crate::physics::trajectory::{Trajectory, find_circle_entry_time};
use crate::physics::walls::{Nearest, SIDE_COUNT, Walls};

/// The part of a segment that is nearest to a ball.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Feature {
    Face,
    Cap(usize),
    /// An end that this other segment covers.
    Covered(u32),
}

/// A ball of `radius` beside `segment`.
#[derive(Clone, Copy)]
pub struct BallWall<'a> {
    pub walls: &'a Walls,
    pub segment: u32,
    pub radius: f64,
}

impl BallWall<'_> {
    /// `point` is in the wall's frame.
    #[inline(always)]
    fn find_feature(self, point: DVec2) -> Feature {
        let own = self.walls.get_segment(self.segment);
        let Some(end) = own.find_nearest_end(point) else { return Feature::Face };
        let tip = own.get_end(end).point;
        let is_covering = |&&(other, step): &&(u32, f64)| {
            let other = self.walls.get_segment(other);
            let is_nearer = |end: DVec2| {
                end.distance_squared(point) < tip.distance_squared(point) && end.distance(tip) > 0.5 * other.length
            };
            step <= SOLVER.max_junction_step * self.radius
                && other.find_nearest_end(point).is_none_or(|end| is_nearer(other.get_end(end).point))
        };
        own.get_end(end)
            .joined
            .iter()
            .find(is_covering)
            .map_or(Feature::Cap(end), |&(other, _)| Feature::Covered(other))
    }

    /// The segment that is the surface at `point`, found by following covered ends from this one.
    #[inline(always)]
    fn find_surface(mut self, point: DVec2) -> (u32, Nearest) {
        // Each segment is nearer than the last, so only a ring of equal distances could go on for longer.
        for _ in 0..self.walls.segments().len() {
            match self.find_feature(point) {
                Feature::Covered(other) => self.segment = other,
                _ => break,
            }
        }
        (self.segment, self.walls.get_segment(self.segment).find_nearest(point))
    }

    /// The segment that is the wall's surface for a ball at `position` at `time`.
    pub fn find_surface_segment(self, position: DVec2, time: f64) -> u32 {
        self.find_surface(self.walls.get_pose(self.segment, time).map_or(position, |pose| pose.into_frame(position))).0
    }

    /// The separation of a ball at `position` from the wall at `time`, and the segment that is its surface there.
    #[inline]
    pub fn measure(self, position: DVec2, time: f64) -> (Separation, u32) {
        let pose = self.walls.get_pose(self.segment, time);
        let (segment, nearest) = self.find_surface(pose.map_or(position, |pose| pose.into_frame(position)));
        let belt = self.walls.get_chain(segment).belt;
        let mut separation = Separation {
            gap: nearest.distance - self.radius,
            normal: nearest.normal,
            curvature: nearest.bend.max(-SOLVER.max_concavity / self.radius),
            surface_velocity: DVec2::ZERO,
            surface_spin: belt * self.walls.get_segment(segment).curvature,
        };
        if let Some(pose) = pose {
            separation.normal = pose.turn.rotate(nearest.normal);
            separation.surface_velocity = pose.get_velocity(position + separation.normal * self.radius);
            separation.surface_spin += pose.spin;
        }
        separation.surface_velocity += separation.normal.perp() * (belt * nearest.normal.perp_dot(nearest.along));
        (separation, segment)
    }

    /// The separation at `time` from the line or circle that the ball, going on with `motion`, will meet within
    /// `duration`. The batch solver takes that as the wall for the whole time. `None` if it will not meet this segment.
    #[inline]
    pub fn measure_ahead(self, motion: Motion, time: f64, duration: f64) -> Option<Separation> {
        let (present, surface) = self.measure(motion.position, time);
        let velocity = motion.velocity - present.normal * present.surface_velocity.dot(present.normal);
        let closing = velocity.dot(present.normal) * duration;
        let fraction = match surface == self.segment {
            true if present.gap <= 0.0 || closing <= 0.0 || self.segment < SIDE_COUNT => return Some(present),
            true => (present.gap / closing).min(1.0),
            false => 1.0,
        };
        let (later, surface) = self.measure(motion.position + velocity * (fraction * duration), time);
        let earlier = later.displace(velocity * (fraction * duration));
        // Round the outside of a corner, the next segment's line passes above the surface that the ball is on.
        let is_above = earlier.gap < present.gap.min(0.0) - SOLVER.max_junction_step * self.radius;
        match surface == self.segment && !is_above {
            true => Some(earlier),
            false => (self.find_surface_segment(motion.position, time) == self.segment).then_some(present),
        }
    }

    /// The acceleration with which a ball that is on `trajectory` at `time` closes on the wall.
    pub fn get_closing_acceleration(self, trajectory: Trajectory, time: f64) -> f64 {
        let seen =
            self.walls.get_pose(self.segment, time).map_or(trajectory, |pose| pose.transform_trajectory(trajectory));
        let (_, Nearest { normal, bend, .. }) = self.find_surface(seen.start.position);
        let curvature = bend.max(-SOLVER.max_concavity / self.radius);
        seen.acceleration.dot(normal) - curvature * seen.start.velocity.perp_dot(normal).powi(2)
    }

    /// Returns the delay after `time` until a ball that then follows `trajectory` touches the segment. A gap below
    /// `tolerance` counts as contact. A result greater than `horizon` means no contact.
    #[inline(always)]
    pub fn find_impact_time(self, trajectory: Trajectory, tolerance: f64, time: f64, horizon: f64) -> f64 {
        let own = self.walls.get_segment(self.segment);
        if own.ends.is_none() {
            own.find_face_time(trajectory, self.radius, tolerance, horizon)
        } else {
            self.find_shape_impact_time(trajectory, tolerance, time, horizon)
        }
    }

    /// In a moving wall's frame a flight is not a parabola, so a series of parabolas follows it.
    fn find_shape_impact_time(self, trajectory: Trajectory, tolerance: f64, start: f64, horizon: f64) -> f64 {
        let Some(movement) = &self.walls.get_chain(self.segment).movement else {
            return self.find_time_in_frame(trajectory, self.radius, tolerance, horizon);
        };
        let (min_error, mut time) = (0.1 * SOLVER.impact_tolerance * self.radius, 0.0);
        for _ in 0..256 {
            let seen = movement.get_pose(start + time).transform_trajectory(trajectory.advance(time));
            // Far from the segment a parabola may stray further, if the radius is widened by as much.
            let gap = self.walls.get_segment(self.segment).find_nearest(seen.start.position).distance - self.radius;
            let margin = if gap > 100.0 * min_error { 0.1 * gap } else { 0.0 };
            let (error_rate, error, remaining) = (movement.get_jerk(seen) / 6.0, margin.max(min_error), horizon - time);
            let span = match error_rate * remaining.powi(3) <= error {
                true => remaining,
                false => libm::cbrt(error / error_rate).max(horizon / 128.0).min(remaining),
            };
            let delay = self.find_time_in_frame(seen, self.radius + margin, tolerance, span);
            if delay > remaining && span == remaining {
                return f64::INFINITY;
            }
            time += delay.min(span);
            if delay <= span && margin == 0.0 && error_rate * delay.powi(3) <= 0.01 * tolerance {
                break;
            }
        }
        time
    }

    fn find_time_in_frame(self, trajectory: Trajectory, reach: f64, tolerance: f64, horizon: f64) -> f64 {
        let (own, Trajectory { start, acceleration }) = (self.walls.get_segment(self.segment), trajectory);
        let travel = (start.velocity.abs() + acceleration.abs() * (0.5 * horizon)).element_sum() * horizon;
        if start.position.distance_squared(own.middle) > (0.5 * own.length + reach + tolerance + travel).powi(2) {
            return f64::INFINITY;
        }
        let find_cap_time = |end: usize| {
            let start = Motion { position: start.position - own.get_end(end).point, ..start };
            let delay = find_circle_entry_time(Trajectory { start, acceleration }, reach, horizon);
            let is_bare =
                delay <= horizon && self.find_feature(trajectory.get_motion(delay).position) == Feature::Cap(end);
            if is_bare { delay } else { f64::INFINITY }
        };
        own.find_face_time(trajectory, reach, tolerance, horizon).min(find_cap_time(0)).min(find_cap_time(1))
    }

    /// Shortens a move from `from` to `to`, during `times`, so that the centre stays on its side of the segment.
    fn limit_move(self, from: DVec2, to: DVec2, times: [f64; 2]) -> DVec2 {
        let pose = self.walls.get_pose(self.segment, times[1]);
        let start = self.walls.get_pose(self.segment, times[0]).map_or(from, |pose| pose.into_frame(from));
        let displacement = pose.map_or(to, |pose| pose.into_frame(to)) - start;
        let (segment, clearance) = (self.walls.get_segment(self.segment), SOLVER.min_wall_clearance * self.radius);
        let distance = segment.find_nearest(start).distance;
        if distance - displacement.length() >= clearance {
            return to;
        }
        let straight = Trajectory { start: Motion { position: start, velocity: displacement }, ..Default::default() };
        let fraction = self.find_time_in_frame(straight, clearance.min(distance), 0.0, 1.0);
        if fraction >= 1.0 {
            return to;
        }
        let end = start + displacement * fraction;
        pose.map_or(end, |pose| pose.out_of_frame(end))
    }
}

/// Shortens a move that no impact has checked, so that a ball of `radius` crosses no wall during `times`. Still walls
/// take precedence over moving ones, and the box over all.
pub fn confine_move(walls: &Walls, radius: f64, from: DVec2, mut to: DVec2, times: [f64; 2]) -> DVec2 {
    if !walls.chains().is_empty() {
        let reach = from.distance(to) + radius;
        let mut segments: Vec<_> = walls.find_near(from, reach, &(times[0]..times[1])).collect();
        segments.sort_unstable_by_key(|&segment| (walls.get_chain(segment).movement.is_none(), segment));
        for segment in segments {
            to = BallWall { walls, segment, radius }.limit_move(from, to, times);
        }
    }
    to.clamp(DVec2::ZERO, walls.size())
}
