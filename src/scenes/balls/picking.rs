//! Geometric queries that find parts near the pointer.

use glam::DVec2;

use super::BallList;
use super::hit_test::{Extent, Hit, HitTest, compute_bounds};
use super::parts::SimulatedPart;
use crate::model::{AnyPart, Handle, PartId, PartKind, with_part, with_part_type};

/// Returns a polyline along a part's edge, in its listed position. `locate_ball` returns the position of a ball.
pub fn trace_part(part: &AnyPart, tolerance: f64, locate_ball: impl Fn(Handle) -> Option<DVec2>) -> Vec<DVec2> {
    with_part!(part, part => part.trace(tolerance, &locate_ball))
}

/// Returns a polyline along a part's edge, in its current position.
pub fn trace_current_outline(balls: &dyn BallList, part: PartId, tolerance: f64) -> Vec<DVec2> {
    let locate_ball = |ball| balls.ball_handles().find_id(ball).map(|id| balls.get_ball(id).position);
    let mut points = balls.get_part(part).map_or(Vec::new(), |part| trace_part(&part, tolerance, locate_ball));
    if let Some((system, id)) = balls.as_system().zip(balls.find_id(part)) {
        with_part_type!(part.kind, P => P::apply_pose(system, id, &mut points));
    }
    points
}

fn find_hits(balls: &dyn BallList, points: &[DVec2], tolerance: f64) -> Vec<Hit> {
    let mut test = HitTest::new(points, tolerance);
    if let Some(system) = balls.as_system() {
        // The first of equally near parts is picked, so a link takes precedence over the wall that it hangs from.
        for kind in PartKind::get_dependency_order().into_iter().rev() {
            with_part_type!(kind, P => P::find_hits(system, &mut test));
        }
    } else {
        for id in 0..balls.count() {
            let ball = balls.get_ball(id);
            test.test_disc(PartKind::Ball, id, ball.position, ball.radius);
        }
    }
    test.hits
}

fn get_part_id(balls: &dyn BallList, hit: &Hit) -> Option<PartId> {
    Some(hit.kind.id(balls.get_handles(hit.kind)?.get_handle(hit.id)))
}

/// Returns the part under `point`, or the nearest one within `tolerance`.
pub fn find_part_at(balls: &dyn BallList, point: DVec2, tolerance: f64) -> Option<PartId> {
    get_part_id(balls, find_hits(balls, &[point], tolerance).iter().min_by(|a, b| a.distance.total_cmp(&b.distance))?)
}

/// Returns the parts within `tolerance` of any of `points`, except background parts such as zones.
pub fn find_parts_along(balls: &dyn BallList, points: &[DVec2], tolerance: f64) -> Vec<PartId> {
    let is_foreground = |hit: &&Hit| !with_part_type!(hit.kind, P => P::IS_BACKGROUND);
    find_hits(balls, points, tolerance).iter().filter(is_foreground).filter_map(|hit| get_part_id(balls, hit)).collect()
}

fn get_extent(balls: &dyn BallList, kind: PartKind, id: usize) -> Extent {
    if let Some(system) = balls.as_system() {
        return with_part_type!(kind, P => P::get_extent(system, id));
    }
    let ball = balls.get_ball(id);
    Extent::from_disc(ball.position, ball.radius)
}

/// Returns the bounding box of those `parts` that still exist.
pub fn get_selection_bounds(balls: &dyn BallList, parts: &[PartId]) -> Option<[DVec2; 2]> {
    let corners = parts.iter().filter_map(|&part| Some(get_extent(balls, part.kind, balls.find_id(part)?).bounds));
    Some(compute_bounds(corners.flatten())).filter(|[low, _]| low.is_finite())
}

/// Returns the parts wholly within a rectangle, sorted. A round part counts if its centre is within.
pub fn find_parts_within(balls: &dyn BallList, corners: [DVec2; 2]) -> Vec<PartId> {
    let bounds = compute_bounds(corners);
    let parts = PartKind::ALL.iter().flat_map(|&kind| balls.iter_part_ids(kind).enumerate());
    parts.filter(|&(id, part)| get_extent(balls, part.kind, id).is_within(bounds)).map(|(_, part)| part).collect()
}
