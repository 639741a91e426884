//! Predicts the motion of a ball on a track by integrating one equation along the path of its centre, independently of
//! the solver.
//!
//! At slope θ and curvature κ, the normal force per kilogram is N = g·cos θ + κ·v². With inertia k and rolling
//! resistance c, a rolling ball has a = (g·sin θ − c·N)/(1 + k), as long as friction can supply k·a + c·N. A slipping
//! ball has a = g·sin θ − μ·N.

use glam::DVec2;

use super::contacts::{CONTACT_TOLERANCE, find_supporting_segment, get_friction, get_inertia, is_clear};
use crate::model::Ball;
use crate::physics::{ArcSegment, PhysicsWorld, Walls};

/// In radians. A junction that bends by more is a corner, where a ball loses speed.
const MAX_SMOOTH_ANGLE: f64 = 0.01;
/// In radians: the maximum change of direction between consecutive samples.
const MAX_SAMPLE_ANGLE: f64 = 0.002;
const MAX_SAMPLES: usize = 20_000;

/// The predicted state of the ball's centre at one time.
#[derive(Clone, Copy, Debug)]
pub struct TrackSample {
    pub point: DVec2,
    /// The unit direction of travel.
    pub heading: DVec2,
    pub time: f64,
    pub speed: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrackEnd {
    /// The track ends, turns a corner or is blocked.
    Blocked,
    /// The normal force has fallen to zero.
    LiftsOff,
    /// The ball reverses, or starts to slip where this theory does not apply.
    Unknown,
}

pub struct PredictedPath {
    pub samples: Vec<TrackSample>,
    pub ending: TrackEnd,
    /// 1 if the ball is to the left of its direction of travel, and −1 if to the right.
    pub side: f64,
}

/// A position and a direction of travel on a wall segment.
#[derive(Clone, Copy)]
struct SegmentCursor {
    segment_id: u32,
    /// 1 from the segment's start to its end, and −1 in reverse.
    direction: f64,
    /// The arc length from the segment's midpoint, measured in that direction.
    arc_position: f64,
}

/// Predicts the ball's path from its current position. Returns `None` unless it is on a wall, and is sliding without
/// friction, rolling or at rest.
pub fn predict_path(world: &PhysicsWorld, ball: &Ball) -> Option<PredictedPath> {
    let (walls, gravity, inertia) = (world.walls(), world.config().gravity, get_inertia(world, ball));
    let segment = find_supporting_segment(world, ball).filter(|&segment| walls.get_segment(segment).ends.is_some())?;
    let (nearest, arc_position) = (
        walls.get_segment(segment).find_nearest(ball.position),
        walls.get_segment(segment).get_arc_position(ball.position),
    );
    let along = ball.velocity.dot(nearest.along);
    let direction = if along == 0.0 { -nearest.along.y } else { along }.signum();
    let slip = nearest.normal.perp_dot(ball.velocity) + ball.spin * ball.radius;
    let is_frictionless = get_friction(world, ball, segment) == 0.0;
    if ball.velocity.dot(nearest.normal).abs() > 1e-3 * along.abs()
        || !is_frictionless && slip.abs() > 1e-3 * along.abs()
    {
        return None;
    }
    let offset = ball.radius * nearest.normal.perp_dot(nearest.along * direction).signum();
    let locate = |segment: &ArcSegment, cursor: SegmentCursor, arc_position: f64| {
        let (point, tangent) = segment.get_point_and_tangent(arc_position * cursor.direction);
        (point + (tangent * cursor.direction).perp() * offset, tangent * cursor.direction)
    };
    let mut cursor = SegmentCursor { segment_id: segment, direction, arc_position: arc_position * direction };
    let (point, heading) = locate(walls.get_segment(segment), cursor, cursor.arc_position);
    let (mut samples, mut slips) = (vec![TrackSample { point, heading, time: 0.0, speed: along.abs() }], false);
    let ending = 'track: loop {
        let (segment, friction) = (walls.get_segment(cursor.segment_id), get_friction(world, ball, cursor.segment_id));
        let (length_ratio, remaining) =
            (1.0 - segment.curvature * cursor.direction * offset, 0.5 * segment.length - cursor.arc_position);
        let curvature = segment.curvature * cursor.direction * offset.signum() / length_ratio;
        if length_ratio <= 0.0 || (friction == 0.0) != is_frictionless || slips && curvature != 0.0 {
            break 'track TrackEnd::Blocked;
        }
        let count =
            (remaining * (segment.curvature.abs() / MAX_SAMPLE_ANGLE).max(2.0 / ball.radius)).ceil().clamp(1.0, 4000.0);
        for index in 1..=count as u32 {
            let (last, length) = (samples[samples.len() - 1], remaining * length_ratio / count);
            let (point, heading) = locate(segment, cursor, cursor.arc_position + remaining * f64::from(index) / count);
            let middle = (last.heading + heading).normalize();
            let tangential_gravity = -gravity * middle.y;
            let normal_force = gravity * middle.x * offset.signum()
                + curvature * (last.speed.powi(2) + tangential_gravity * length / (1.0 + inertia));
            let resistance = world.config().rolling * normal_force;
            let rolling = (tangential_gravity - resistance) / (1.0 + inertia);
            let has_traction = (inertia * rolling + resistance).abs() <= friction * normal_force;
            slips |=
                !is_frictionless && !has_traction && samples.len() == 1 && curvature == 0.0 && tangential_gravity > 0.0;
            let acceleration =
                if is_frictionless || slips { tangential_gravity - friction * normal_force } else { rolling };
            let speed = (last.speed.powi(2) + 2.0 * acceleration * length).sqrt();
            if !is_clear(world, point, ball.radius) {
                break 'track TrackEnd::Blocked;
            } else if is_frictionless && normal_force < 0.0 {
                break 'track TrackEnd::LiftsOff;
            } else if !(is_frictionless || slips != has_traction) || !speed.is_normal() || samples.len() == MAX_SAMPLES
            {
                break 'track TrackEnd::Unknown;
            }
            samples.push(TrackSample { point, heading, time: last.time + 2.0 * length / (last.speed + speed), speed });
        }
        let Some(next) = find_next_segment(walls, cursor, ball.radius) else { break 'track TrackEnd::Blocked };
        cursor = next;
    };
    Some(PredictedPath { samples, ending, side: offset.signum() })
}

/// Returns the segment that continues smoothly from the one at `cursor`.
fn find_next_segment(walls: &Walls, cursor: SegmentCursor, radius: f64) -> Option<SegmentCursor> {
    let end = walls.get_segment(cursor.segment_id).get_end(usize::from(cursor.direction > 0.0));
    end.joined
        .iter()
        .filter(|&&(segment, gap)| gap < 0.2 * CONTACT_TOLERANCE * radius && walls.get_chain(segment).belt == 0.0)
        .find_map(|&(segment, _)| {
            let (next_segment, arc_position) =
                (walls.get_segment(segment), walls.get_segment(segment).get_arc_position(end.point));
            let (tangent, direction) = (
                next_segment.get_point_and_tangent(arc_position).1,
                next_segment.get_point_and_tangent(arc_position).1.dot(end.outward).signum(),
            );
            let is_continuous = tangent.perp_dot(end.outward).abs() < MAX_SMOOTH_ANGLE
                && arc_position * direction < 0.49 * next_segment.length;
            is_continuous.then_some(SegmentCursor {
                segment_id: segment,
                direction,
                arc_position: arc_position * direction,
            })
        })
}
