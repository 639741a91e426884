//! Snaps points and balls to walls.

use glam::DVec2;

use super::BallList;
use super::parts::wall::find_nearby_segments;
use crate::model::{PartId, PartKind, clamp_to_box};

/// Returns the nearest end or corner of a stationary wall within `tolerance`, ignoring the walls in the sorted `skip`.
pub fn find_corner_near(balls: &dyn BallList, point: DVec2, tolerance: f64, skip: &[PartId]) -> Option<DVec2> {
    let (walls, handles) = (balls.as_system()?.world.walls(), balls.get_handles(PartKind::Wall)?);
    let ends = walls.find_near(point, tolerance, &(0.0..0.0)).flat_map(|segment| {
        let (wall, chain) = (walls.get_wall_index(segment), walls.get_chain(segment));
        let (listed, is_outermost) = (
            &walls.listed()[wall],
            [segment as usize == chain.segments.start, segment as usize + 1 == chain.segments.end],
        );
        let (has_corners, has_ends) =
            (listed.points.is_some() && !listed.smooth, listed.points.is_some() || listed.arc.is_some());
        let is_eligible =
            chain.movement.is_none() && skip.binary_search(&PartKind::Wall.id(handles.get_handle(wall))).is_err();
        let ends = (0..2).filter(move |&end| is_eligible && (has_corners || has_ends && is_outermost[end]));
        ends.map(move |end| walls.get_segment(segment).get_end(end).point)
    });
    ends.filter(|end| end.distance(point) <= tolerance).min_by(|a, b| a.distance(point).total_cmp(&b.distance(point)))
}

/// Returns the position for a ball placed at `centre`. If it overlaps a wall or is within `tolerance` of one, it is
/// moved into exact contact, which theoretical predictions assume.
pub fn snap_to_wall(balls: &dyn BallList, centre: DVec2, radius: f64, tolerance: f64, size: DVec2) -> DVec2 {
    let mut position = clamp_to_box(centre, radius, size);
    // Leaving one wall may cause overlap with another, so later iterations resolve overlap only.
    for search_radius in [radius + tolerance, radius, radius, radius] {
        let nearby = balls
            .as_system()
            .into_iter()
            .flat_map(|system| find_nearby_segments(&system.world, position, search_radius));
        let nearest = nearby
            .filter(|&(_, distance, _)| distance < search_radius * (1.0 - 1e-12))
            .min_by(|a, b| a.1.total_cmp(&b.1));
        let Some((_, distance, normal)) = nearest else { break };
        // A ball placed on the wall's line itself goes on top.
        position += if distance < 0.25 * tolerance && normal.y > 0.0 {
            normal * (distance + radius)
        } else {
            normal * (distance - radius)
        };
    }
    clamp_to_box(position, radius, size).min(size)
}
