//! The context that a tool receives: the pointer in world units, the scene under it, and snapping.

use egui::Modifiers;
use glam::DVec2;

use crate::canvas::View;
use crate::model::params::COORDINATE_RANGE;
use crate::model::{AnyPart, Ball, Handle, PartId, PartKind, clamp_to_box};
use crate::scenes::balls::periods::find_suspension;
use crate::scenes::balls::{BallList, find_corner_near, find_part_at, find_parts_along, snap_to_wall};
use crate::scenes::puzzles::Attempt;
use crate::session::{EditRequest, SimulationCommand};
use crate::simulation::Simulation;
use crate::window::command::AppCommand;
use crate::window::view_state::ViewState;

/// The maximum distance from the pointer at which something is picked, in points.
pub const PICK_RADIUS: f64 = 8.0;
/// The increment in degrees that angles snap to while Shift is held.
pub const ANGLE_STEP: f64 = 15.0;

/// The state of a stroke in progress.
pub struct Press {
    /// Every pointer position since the press.
    pub path: Vec<DVec2>,
    pub seconds: f64,
    /// Whether the pointer has ever moved far enough for this to be a drag instead of a click.
    pub is_drag: bool,
}

pub struct ToolContext<'a> {
    pub simulation: &'a Simulation,
    pub view_state: &'a mut ViewState,
    pub view: View,
    pub paused: bool,
    /// Whether points snap to the grid.
    pub snaps_to_grid: bool,
    pub pointer: DVec2,
    pub pointer_velocity: DVec2,
    pub modifiers: Modifiers,
    pub press: Option<&'a Press>,
    pub commands: &'a mut Vec<AppCommand>,
}

impl<'a> ToolContext<'a> {
    /// Returns the position where the stroke began, or the pointer's position if there is no stroke.
    pub fn get_press_position(&self) -> DVec2 {
        self.press.map_or(self.pointer, |press| press.path[0])
    }

    pub fn is_dragging(&self) -> bool {
        self.press.is_some_and(|press| press.is_drag)
    }

    pub fn points_to_metres(&self, points: f64) -> f64 {
        self.view.points_to_metres(points)
    }

    pub fn get_world_size(&self) -> DVec2 {
        self.simulation.scene.get_size(&self.simulation.params)
    }

    pub fn get_balls(&self) -> Option<&'a dyn BallList> {
        self.simulation.scene.balls()
    }

    pub fn get_ball(&self, ball: Handle) -> Option<Ball> {
        self.simulation.find_ball(Some(ball)).map(|(balls, id)| balls.get_ball(id))
    }

    pub fn find_ball_at(&self, point: DVec2, tolerance: f64) -> Option<(Handle, Ball)> {
        let balls = self.get_balls()?;
        balls
            .find_ball_at(point, self.points_to_metres(tolerance))
            .map(|id| (balls.ball_handles().get_handle(id), balls.get_ball(id)))
    }

    pub fn find_part_at(&self, point: DVec2) -> Option<PartId> {
        match self.get_attempt() {
            Some(attempt) => {
                let near = find_parts_along(self.get_balls()?, &[point], self.points_to_metres(PICK_RADIUS));
                near.into_iter().filter(|&part| attempt.is_player_part(part)).min()
            }
            None => find_part_at(self.get_balls()?, point, self.points_to_metres(PICK_RADIUS)),
        }
    }

    pub fn get_attempt(&self) -> Option<&'a Attempt> {
        self.simulation.scene.attempt()
    }

    /// Returns whether the user may change `part`. A puzzle level's own parts are locked.
    pub fn can_edit(&self, part: PartId) -> bool {
        self.get_attempt().is_none_or(|attempt| attempt.is_player_part(part))
    }

    /// Returns the wall length that the player may still add, in metres. It is infinite outside a puzzle.
    pub fn get_remaining_wall(&self) -> f64 {
        self.get_attempt().map_or(f64::INFINITY, Attempt::get_remaining_wall)
    }

    pub fn send(&mut self, command: impl Into<SimulationCommand>) {
        self.commands.push(command.into().into());
    }

    pub fn add_part(&mut self, part: impl Into<AnyPart>) {
        self.send(EditRequest::add(part));
    }

    /// Returns the spacing of the snapping grid, which is half that of the drawn grid lines.
    pub fn get_grid_spacing(&self) -> f64 {
        0.5 * self.view.get_round_length(42.0)
    }

    /// Rounds `point` to the grid if snapping is on, and otherwise to the decimal digits that one pixel resolves.
    pub fn round_point(&self, point: DVec2) -> DVec2 {
        let resolution = 10f64.powf(self.points_to_metres(1.0).log10().floor());
        let spacing = if self.snaps_to_grid { self.get_grid_spacing() } else { resolution };
        let rounded = if spacing < 1.0 {
            (point / spacing).round() / spacing.recip().round()
        } else {
            (point / spacing).round() * spacing
        };
        rounded.clamp(DVec2::splat(*COORDINATE_RANGE.start()), DVec2::splat(*COORDINATE_RANGE.end())) + 0.0
    }

    /// Snaps `point` to the end of a wall that is not in `excluded`, or else to a side of the box or to the grid.
    pub fn snap_point_excluding(&self, point: DVec2, excluded: &[PartId]) -> DVec2 {
        let (tolerance, size) = (self.points_to_metres(PICK_RADIUS), self.get_world_size());
        let side =
            |axis: usize| [0.0, size[axis]].into_iter().find(|side| (point[axis] - side).abs() < 0.7 * tolerance);
        let corner = self.get_balls().and_then(|balls| find_corner_near(balls, point, tolerance, excluded));
        corner.unwrap_or_else(|| [0, 1].map(|axis| side(axis).unwrap_or(self.round_point(point)[axis])).into())
    }

    pub fn snap_point(&self, point: DVec2) -> DVec2 {
        self.snap_point_excluding(point, &[])
    }

    /// Snaps `to`, the end of a line that starts at `from`. Shift constrains the angle to a multiple of `ANGLE_STEP`.
    pub fn snap_line_end(&self, from: DVec2, to: DVec2, excluded: &[PartId]) -> DVec2 {
        let snapped = self.snap_point_excluding(to, excluded);
        if !self.modifiers.shift || to == from {
            // A nearly horizontal or vertical line is assumed to be intended as exactly so.
            let is_unsnapped = snapped.cmpeq(self.round_point(to)).all()
                && (to - from).length() > self.points_to_metres(4.0 * PICK_RADIUS);
            return DVec2::select(
                (to - from).abs().cmplt(DVec2::splat(if is_unsnapped { self.points_to_metres(3.5) } else { 0.0 })),
                from,
                snapped,
            );
        }
        let degrees = ((to - from).to_angle().to_degrees() / ANGLE_STEP).round() * ANGLE_STEP;
        // Removes the rounding error from horizontal and vertical directions.
        let direction = DVec2::from_angle(degrees.to_radians());
        let direction = DVec2::select(direction.abs().cmplt(DVec2::splat(1e-9)), DVec2::ZERO, direction);
        let (length, floor_distance) =
            (self.round_point(DVec2::X * (snapped - from).dot(direction)).x, -from.y / direction.y);
        from + direction
            * if (length - floor_distance).abs() < self.points_to_metres(2.0 * PICK_RADIUS) {
                floor_distance
            } else {
                length
            }
    }

    /// Returns the snapped start and end of the stroke, taken as a straight line.
    pub fn get_snapped_line(&self) -> [DVec2; 2] {
        let from = self.snap_point(self.get_press_position());
        [from, self.snap_line_end(from, self.pointer, &[])]
    }

    /// Returns the position for a ball of `radius` that is placed at `centre`, snapped onto a nearby wall.
    pub fn snap_ball(&self, centre: DVec2, radius: f64) -> DVec2 {
        self.get_balls().map_or(centre, |balls| {
            snap_to_wall(
                balls,
                self.round_point(centre),
                radius,
                self.points_to_metres(PICK_RADIUS),
                self.get_world_size(),
            )
        })
    }

    /// Returns the anchor and the link length if `part` is a ball that hangs by one rod or rope.
    pub fn find_pendulum(&self, part: PartId) -> Option<(DVec2, f64)> {
        let (balls, id) = self.simulation.find_ball(part.as_ball())?;
        let system = balls.as_system()?;
        find_suspension(&system.world, system.get_world_index(id)).map(|(link, anchor)| (anchor, link.length))
    }

    /// Returns the position for a ball or magnet that is dragged to `to`. A pendulum swings about its anchor, and keeps
    /// its length.
    pub fn get_drag_position(&self, part: PartId, to: DVec2) -> DVec2 {
        match (part.as_ball().and_then(|ball| self.get_ball(ball)), self.find_pendulum(part)) {
            (Some(ball), Some((anchor, length))) => {
                let offset = if self.modifiers.shift { self.snap_line_end(anchor, to, &[]) } else { to } - anchor;
                clamp_to_box(anchor + offset.normalize_or(DVec2::NEG_Y) * length, ball.radius, self.get_world_size())
            }
            (Some(ball), None) => self.snap_ball(to, ball.radius),
            (None, _) => self.round_point(to).clamp(DVec2::ZERO, self.get_world_size()),
        }
    }

    pub fn select_parts(&mut self, parts: impl IntoIterator<Item = PartId>) {
        let parts: Vec<_> = parts.into_iter().filter(|&part| self.can_edit(part)).collect();
        let error = self.view_state.select_parts(parts).err();
        self.commands.extend(error.map(AppCommand::ReportError));
    }

    pub fn select_ball(&mut self, ball: Handle) {
        self.select_parts([PartKind::Ball.id(ball)]);
    }
}
