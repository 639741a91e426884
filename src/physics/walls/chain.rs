//! Cuts a wall's outline into segments.

use std::f64::consts::FRAC_PI_2;

use glam::DVec2;

use super::segment::ArcSegment;
use crate::model::wall::Outline;

/// Appends the segments in order, each starting exactly where the last one finished.
pub fn append_segments(outline: &Outline, segments: &mut Vec<ArcSegment>) {
    match *outline {
        Outline::Arc { centre, radius, start, sweep } => {
            let count = (sweep / 90.0).ceil() as u32;
            let angle = |index: u32| start + (sweep * f64::from(index) / f64::from(count)) % 360.0;
            let point = |index| centre + get_direction(angle(index)) * radius;
            let turn = sweep.to_radians() / f64::from(count);
            (0..count).for_each(|index| push_arc(point(index), point(index + 1), turn, segments));
        }
        Outline::Line { ref points, closed, smooth } => {
            let spans = points.len() - usize::from(!closed);
            let tangents = (smooth && points.len() > 2).then(|| get_tangents(points, closed));
            for (from, to) in (0..spans).map(|from| (from, (from + 1) % points.len())) {
                match &tangents {
                    Some(tangents) => push_biarc([points[from], points[to]], [tangents[from], tangents[to]], segments),
                    None => push_arc(points[from], points[to], 0.0, segments),
                }
            }
        }
    }
}

/// Points along an outline, with chords that stray from it by `tolerance` at most.
pub fn trace_outline(outline: &Outline, tolerance: f64) -> Vec<DVec2> {
    let mut segments = Vec::new();
    append_segments(outline, &mut segments);
    let start = segments.first().map(|segment| segment.get_end(0).point);
    start.into_iter().chain(segments.iter().flat_map(|segment| segment.iterate_chords(tolerance))).collect()
}

/// In metres.
pub fn get_outline_length(outline: &Outline) -> f64 {
    let mut segments = Vec::new();
    append_segments(outline, &mut segments);
    segments.iter().map(|segment| segment.length).sum()
}

/// Exact at whole right angles, so that an arc meets a level wall without a step.
fn get_direction(degrees: f64) -> DVec2 {
    let quarters = (degrees / 90.0).round();
    let (sine, cosine) = libm::sincos((degrees - 90.0 * quarters).to_radians());
    (0..quarters.rem_euclid(4.0) as u8).fold(DVec2::new(cosine, sine), |direction, _| direction.perp())
}

fn get_angle(from: DVec2, to: DVec2) -> f64 {
    libm::atan2(from.perp_dot(to), from.dot(to))
}

fn push_arc(from: DVec2, to: DVec2, turn: f64, segments: &mut Vec<ArcSegment>) {
    if turn.abs() > 1.000001 * FRAC_PI_2 {
        let middle = ArcSegment::between(from, to, turn).middle;
        push_arc(from, middle, 0.5 * turn, segments);
        push_arc(middle, to, 0.5 * turn, segments);
    } else if from.distance_squared(to) > 0.0 {
        segments.push(ArcSegment::between(from, to, turn));
    }
}

/// Two arcs of equal chords that have these directions at the ends, and one direction where they meet.
fn push_biarc([from, to]: [DVec2; 2], tangents: [DVec2; 2], segments: &mut Vec<ArcSegment>) {
    let [leaving, arriving] = tangents.map(|tangent| get_angle(to - from, tangent));
    let rise = 0.25 * (leaving - arriving);
    let junction = from.midpoint(to) + (to - from).perp() * (0.5 * libm::tan(rise));
    push_arc(from, junction, 2.0 * (rise - leaving), segments);
    push_arc(junction, to, 2.0 * (arriving + rise), segments);
}

/// Returns the tangent at each point, from the circle through it and its neighbours, so points on a circle reproduce
/// that circle.
fn get_tangents(points: &[DVec2], closed: bool) -> Vec<DVec2> {
    let (count, last) = (points.len(), points.len() - 1);
    let at = |index: usize| {
        let (before, after) =
            (points[index] - points[(index + last) % count], points[(index + 1) % count] - points[index]);
        // At a hairpin that circle could be huge, so there the turn is shared evenly.
        let sum = if before.dot(after) > 0.0 {
            before / before.length_squared() + after / after.length_squared()
        } else {
            before.normalize() + after.normalize()
        };
        sum.normalize_or(before.normalize().perp())
    };
    let mut tangents: Vec<_> = (0..count).map(at).collect();
    if !closed {
        for (end, next) in [(0, 1), (last, last - 1)] {
            let chord = (points[next] - points[end]).normalize();
            tangents[end] = 2.0 * chord.dot(tangents[next]) * chord - tangents[next];
        }
    }
    tangents
}
