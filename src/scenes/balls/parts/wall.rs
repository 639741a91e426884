//! Walls. Marks move with a wall's surface, which makes the motion of a belt or a drum visible.

use anyhow::Result;
use glam::DVec2;

use super::{BallLocator, DrawLayer, DrawPass, PartSource, SimulatedPart};
use crate::canvas::{ABOVE, Canvas};
use crate::color::Color;
use crate::integrator::{STEP, steps_to_seconds};
use crate::model::params::Params;
use crate::model::{Document, RegisteredPart, Wall};
use crate::physics::{ArcSegment, Chain, PhysicsWorld, SIDE_COUNT, WallChanges, trace_outline};
use crate::scenes::balls::BallSystem;
use crate::scenes::balls::drawing::MAX_ANNOTATION_COUNT;
use crate::scenes::balls::held_parts::HeldParts;
use crate::scenes::balls::hit_test::{Extent, Hit, HitTest};
use crate::scenes::balls::kind_changes::KindChanges;

/// In points.
const LINE_WIDTH: f32 = 3.8;

impl SimulatedPart for Wall {
    const DRAW_PASSES: &'static [DrawPass] = &[(DrawLayer::Structure, draw_walls)];

    /// The world already has the walls, whose geometry was needed to generate the balls.
    fn load(system: &mut BallSystem, source: &PartSource) -> Result<()> {
        if let Some(saved) = source.saved.held_parts.clone() {
            system.held_parts = HeldParts::restore(saved, system.count_parts(Self::KIND));
            system.held_parts.sync_walls(&mut system.world);
        }
        Ok(())
    }

    fn get(system: &BallSystem, id: usize) -> Self {
        system.world.walls().listed()[id].clone()
    }

    fn apply_changes(system: &mut BallSystem, changes: KindChanges<Self>, _: &Params) {
        let KindChanges { removed, replaced, added } = &changes;
        system.world.change_walls(WallChanges { removed, replaced, added });
        system.held_parts.push_walls(Vec::new(), DVec2::ZERO);
        let handles = &mut system.handle_maps[Self::KIND as usize];
        handles.remove(removed);
        for _ in added {
            handles.add();
        }
    }

    fn find_hits(system: &BallSystem, test: &mut HitTest) {
        for &point in test.points {
            for (segment, distance, _) in find_nearby_segments(&system.world, point, test.tolerance) {
                if segment >= SIDE_COUNT {
                    test.hits.push(Hit {
                        kind: Self::KIND,
                        id: system.world.walls().get_wall_index(segment),
                        distance,
                    });
                }
            }
        }
    }

    fn get_extent(system: &BallSystem, id: usize) -> Extent {
        let walls = system.world.walls();
        let segments = walls.segments()[walls.chains()[id].segments.clone()].iter();
        let points = segments.flat_map(|segment| [segment.get_end(0).point, segment.middle, segment.get_end(1).point]);
        Extent::from_points(points.map(get_wall_transform(&system.world, id)))
    }

    fn trace(&self, tolerance: f64, _: BallLocator) -> Vec<DVec2> {
        self.get_outline().map_or(Vec::new(), |outline| trace_outline(&outline, tolerance))
    }

    fn apply_pose(system: &BallSystem, id: usize, points: &mut [DVec2]) {
        let transform = get_wall_transform(&system.world, id);
        for point in points {
            *point = transform(*point);
        }
    }

    fn get_total_limit_cost(system: &BallSystem) -> usize {
        system.world.walls().nominal_segment_count()
    }

    /// Shares the list instead of copying it.
    fn save(system: &BallSystem, document: &mut Document) {
        document.parts.set::<Self>(system.world.walls().listed().clone().into());
    }
}

/// Returns each wall segment that may be within `max_distance` of `point`, with its distance and normal.
pub fn find_nearby_segments(
    world: &PhysicsWorld,
    point: DVec2,
    max_distance: f64,
) -> impl Iterator<Item = (u32, f64, DVec2)> {
    let (walls, time) = (world.walls(), steps_to_seconds(world.clock));
    let segments: Vec<_> = (0..SIDE_COUNT).chain(walls.find_near(point, max_distance, &(time..time))).collect();
    segments.into_iter().map(move |segment| {
        let pose = walls.get_pose(segment, time);
        let nearest = walls.get_segment(segment).find_nearest(pose.map_or(point, |pose| pose.into_frame(point)));
        (segment, nearest.distance, pose.map_or(nearest.normal, |pose| pose.turn.rotate(nearest.normal)))
    })
}

/// Returns the transform from a wall's listed position to its current one.
fn get_wall_transform(world: &PhysicsWorld, wall: usize) -> impl Fn(DVec2) -> DVec2 + use<> {
    let pose = world.walls().chains()[wall].movement.map(|movement| movement.get_pose(steps_to_seconds(world.clock)));
    move |point| pose.map_or(point, |pose| pose.out_of_frame(point))
}

fn draw_walls(system: &BallSystem, _: &Params, canvas: &mut Canvas) {
    let steps_behind = if system.step_count == 0 { 0.0 } else { 1.0 - canvas.blend };
    let (walls, time) = (system.world.walls(), (system.world.clock as f64 - steps_behind) * STEP);
    let (theme, metres_per_point) = (canvas.theme, canvas.view.points_to_metres(1.0));
    let mut label_count = 0;
    for (wall, chain) in walls.listed().iter().zip(walls.chains()) {
        let pose = chain.movement.map(|movement| movement.get_pose(time));
        let transform = |point: DVec2| pose.map_or(point, |pose| pose.out_of_frame(point));
        let is_driven = pose.is_some() || chain.belt != 0.0;
        let default_color =
            if is_driven { theme.wall.mix(theme.accent, 0.7) } else { theme.wall.mix(theme.text, 0.45) };
        let (color, segments) = (
            wall.color.map_or(default_color, |color| theme.adjust_contrast(color)),
            &walls.segments()[chain.segments.clone()],
        );
        draw_line(canvas, segments, transform, color);
        if chain.belt != 0.0 || wall.centre.is_some() && chain.movement.is_some_and(|movement| movement.spin != 0.0) {
            draw_marks(canvas, (chain, segments), time, transform, color);
        }
        if let Some(movement) = chain.movement.filter(|movement| movement.spin != 0.0) {
            canvas.draw_disc(transform(movement.pivot), 4.5 * metres_per_point, color);
            canvas.draw_disc(transform(movement.pivot), 2.0 * metres_per_point, theme.floor);
        }
        if let Some((name, segment)) =
            wall.name.as_ref().zip(segments.get(segments.len() / 2)).filter(|_| label_count < MAX_ANNOTATION_COUNT)
        {
            canvas.draw_text(
                name.to_string(),
                transform(segment.middle) + DVec2::Y * 6.0 * metres_per_point,
                ABOVE,
                13.0,
                color,
            );
            label_count += 1;
        }
    }
}

/// Merges consecutive chords that are shorter than a pixel.
fn draw_line(canvas: &mut Canvas, segments: &[ArcSegment], transform: impl Fn(DVec2) -> DVec2, color: Color) {
    let (pixel, Some(first)) = (canvas.view.pixels_per_metre.recip(), segments.first()) else { return };
    let mut from = transform(first.get_end(0).point);
    let mut points = segments.iter().flat_map(|segment| segment.iterate_chords(0.1 * pixel)).map(&transform).peekable();
    while let Some(to) = points.next() {
        if points.peek().is_none() || from.distance_squared(to) > pixel * pixel {
            canvas.draw_line(std::mem::replace(&mut from, to), to, LINE_WIDTH, color);
        }
    }
}

fn draw_marks(
    canvas: &mut Canvas,
    (chain, segments): (&Chain, &[ArcSegment]),
    time: f64,
    transform: impl Fn(DVec2) -> DVec2,
    color: Color,
) {
    let length: f64 = segments.iter().map(|segment| segment.length).sum();
    let spacing = length / (length / canvas.view.get_round_length(22.0)).round().clamp(1.0, 2000.0);
    let (mut distance, radius) = ((chain.belt * time).rem_euclid(spacing), canvas.view.points_to_metres(3.2));
    for segment in segments {
        while distance < segment.length {
            canvas.draw_disc(
                transform(segment.get_point_and_tangent(distance - 0.5 * segment.length).0),
                radius,
                color.mix(canvas.theme.text, 0.5),
            );
            distance += spacing;
        }
        distance -= segment.length;
    }
}
