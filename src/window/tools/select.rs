//! The Select tool: selects parts, and moves, rotates, resizes and reshapes them. A preview follows the pointer, and
//! the release applies the change.

use std::rc::Rc;

use egui::{CursorIcon, Key, Ui};
use glam::DVec2;

use super::context::ANGLE_STEP;
use super::editable::{EditablePart, ResizeMode, get_grips, reshape_part};
use super::preview::format_dimensions;
use super::{Icon, IconShape, PICK_RADIUS, PreviewPainter, Tool, ToolContext, ToolInfo, velocity_grip};
use crate::color::Color;
use crate::model::input::Edit;
use crate::model::{AnyPart, Handle, PartId, PartKind, Similarity, with_part};
use crate::scenes::balls::{find_parts_within, get_selection_bounds, trace_current_outline, trace_part};
use crate::session::{EditRequest, SimulationCommand};
use crate::window::command::AppCommand;

pub const INFO: ToolInfo = ToolInfo {
    name: "Select",
    key: Key::V,
    tooltip: "Pick parts to move, turn, resize, copy or inspect.",
    hint: "Click a part or drag a box; Shift adds. Drag to move, a corner to resize, the knob to turn. While it runs, a dragged wall pushes balls.",
    icon: Icon(&[
        IconShape::Line(&[[4.0, 4.0], [16.0, 4.0], [16.0, 16.0], [4.0, 16.0], [4.0, 4.0]]),
        IconShape::Disc([4.0, 4.0], 2.2),
        IconShape::Disc([16.0, 4.0], 2.2),
        IconShape::Disc([16.0, 16.0], 2.2),
        IconShape::Disc([4.0, 16.0], 2.2),
    ]),
    cursor: CursorIcon::Move,
    required_kind: PartKind::Ball,
    create: || Box::new(SelectTool { action: SelectAction::Box, outlines: Vec::new(), pushed_offset: None }),
};

/// The preview of a larger selection shows only a sample of its parts.
const MAX_PREVIEW_OUTLINES: usize = 400;
/// The distance in points from the selected parts to their frame. `ROTATION_HANDLE_OFFSET` is that from the frame to
/// the rotation handle.
const MARGIN: f64 = 12.0;
const ROTATION_HANDLE_OFFSET: f64 = 22.0;

#[derive(Clone)]
enum SelectAction {
    Box,
    /// Holds the point of the selection that is snapped.
    Move(DVec2),
    /// This and `Resize` hold the pivot.
    Rotate(DVec2),
    Resize(DVec2),
    Reshape(PartId, Rc<AnyPart>, usize),
    Aim(Handle),
}

struct SelectTool {
    action: SelectAction,
    /// The outlines of the selected parts at the time of the press.
    outlines: Vec<Vec<DVec2>>,
    /// The last offset that was sent for the selected walls, if they are being pushed.
    pushed_offset: Option<DVec2>,
}

/// The frame and the draggable handles around the selection.
#[derive(Default)]
struct TransformHandles {
    frame: Option<[DVec2; 2]>,
    handles: Vec<(DVec2, SelectAction)>,
}

impl TransformHandles {
    fn from_selection(context: &ToolContext) -> Option<Self> {
        let [low, high] = get_selection_bounds(context.get_balls()?, &context.view_state.selection)?;
        let (mut handles, single_part) = (
            Self::default(),
            context
                .view_state
                .get_single_selection()
                .and_then(|id| Some((id, Rc::new(context.simulation.get_part(id)?)))),
        );
        if let Some((id, part)) = &single_part {
            let grips = get_grips(part, &context.view).into_iter().enumerate();
            handles
                .handles
                .extend(grips.map(|(grip, position)| (position, SelectAction::Reshape(*id, part.clone(), grip))));
        }
        // A straight wall's rotation handle is offset perpendicular to it, so that it does not lie on the wall.
        let (centre, mut handle_direction) = (low.midpoint(high), DVec2::Y);
        if let [(from, _), (to, _)] = handles.handles[..] {
            let side = (to - from).perp().normalize_or(DVec2::Y);
            handle_direction = if side.y < 0.0 { -side } else { side };
        }
        let (resize_mode, can_rotate) = match &single_part {
            Some((_, part)) => with_part!(&**part, part => (part.get_resize_mode(), part.can_rotate())),
            None => (ResizeMode::AboutOppositeCorner, true),
        };
        let (can_resize, is_round) = (resize_mode != ResizeMode::Disabled, resize_mode == ResizeMode::AboutCentre);
        let margin = context.points_to_metres(MARGIN);
        let [low, high] = [low - margin, high + margin];
        let corners = [low, high, DVec2::new(low.x, high.y), DVec2::new(high.x, low.y)];
        let pivot =
            |corner: DVec2| if is_round { centre } else { 2.0 * centre - corner + (corner - centre).signum() * margin };
        handles.handles.extend(
            corners.into_iter().filter(|_| can_resize).map(|corner| (corner, SelectAction::Resize(pivot(corner)))),
        );
        let (handle_base, handle_direction) =
            if can_resize { (DVec2::new(centre.x, high.y), DVec2::Y) } else { (centre, handle_direction) };
        let rotation_handle = handle_base + handle_direction * context.points_to_metres(ROTATION_HANDLE_OFFSET);
        handles.handles.extend(can_rotate.then_some((rotation_handle, SelectAction::Rotate(centre))));
        handles.frame = can_resize.then_some([low, high]);
        Some(handles)
    }

    fn find_hovered_action(self, context: &ToolContext) -> Option<SelectAction> {
        let nearest = self
            .handles
            .into_iter()
            .min_by(|a, b| a.0.distance(context.pointer).total_cmp(&b.0.distance(context.pointer)));
        nearest
            .filter(|(position, _)| position.distance(context.pointer) < context.points_to_metres(PICK_RADIUS))
            .map(|(_, action)| action)
    }
}

impl SelectTool {
    fn get_transform(&self, context: &ToolContext) -> Option<Similarity> {
        let (from, identity) = (context.get_press_position(), Similarity::from_translation(DVec2::ZERO));
        match self.action {
            _ if !context.is_dragging() => None,
            SelectAction::Move(anchor) => {
                let ball = context.view_state.get_selected_ball().and_then(|ball| context.get_ball(ball));
                let (to, anchor) = (anchor + context.pointer - from, ball.map_or(anchor, |ball| ball.position));
                let to = match context.view_state.get_single_selection().filter(|_| ball.is_some()) {
                    Some(part) if !context.modifiers.shift || context.find_pendulum(part).is_some() => {
                        context.get_drag_position(part, to)
                    }
                    _ => context.snap_line_end(anchor, to, &context.view_state.selection),
                };
                Some(Similarity::from_translation(to - anchor))
            }
            SelectAction::Rotate(pivot) => {
                let (degrees, angle_step) = (
                    (from - pivot).angle_to(context.pointer - pivot).to_degrees(),
                    if context.modifiers.shift { ANGLE_STEP } else { 1.0 },
                );
                degrees.is_finite().then(|| Similarity {
                    pivot,
                    degrees: (degrees / angle_step).round() * angle_step,
                    ..identity
                })
            }
            SelectAction::Resize(pivot) => {
                let margin = std::f64::consts::SQRT_2 * context.points_to_metres(MARGIN);
                let [before, after] = [from, context.pointer]
                    .map(|corner| (corner.distance(pivot) - margin).max(context.points_to_metres(2.0)));
                Some(Similarity { pivot, scale: ((100.0 * after / before).round() / 100.0).max(0.01), ..identity })
            }
            SelectAction::Box | SelectAction::Reshape(..) | SelectAction::Aim(_) => None,
        }
    }

    /// Selects the part under the pointer, and returns the action for a drag that starts there.
    fn pick_part(context: &mut ToolContext) -> SelectAction {
        let (selection, picked) = (context.view_state.selection.clone(), context.find_part_at(context.pointer));
        let frame =
            TransformHandles::from_selection(context).and_then(|handles| handles.frame).filter(|_| selection.len() > 1);
        match picked {
            Some(part) if selection.binary_search(&part).is_ok() => {}
            Some(part) => context.select_parts(
                selection.iter().copied().filter(|_| context.modifiers.shift).chain([part]).collect::<Vec<_>>(),
            ),
            None if frame.is_some_and(|[low, high]| context.pointer.clamp(low, high) == context.pointer)
                && !context.modifiers.shift => {}
            None => return SelectAction::Box,
        }
        let part = picked.and_then(|part| context.simulation.get_part(part));
        let ends = part.iter().flat_map(|part| with_part!(part, part => part.get_snap_points(&context.view)));
        SelectAction::Move(
            ends.min_by(|a, b| a.distance(context.pointer).total_cmp(&b.distance(context.pointer)))
                .unwrap_or(context.round_point(context.pointer)),
        )
    }
}

impl Tool for SelectTool {
    fn on_press(&mut self, context: &mut ToolContext) {
        let (was_selected, grip) =
            (context.view_state.selection.clone(), velocity_grip::find_aimed_ball(context).map(SelectAction::Aim));
        context.commands.extend((grip.is_some() && !context.paused).then_some(AppCommand::TogglePause));
        self.action = grip
            .or_else(|| TransformHandles::from_selection(context)?.find_hovered_action(context))
            .unwrap_or_else(|| Self::pick_part(context));
        // Shift-clicking a selected part deselects it.
        if let Some(part) = context
            .find_part_at(context.pointer)
            .filter(|part| context.modifiers.shift && was_selected.len() > 1 && was_selected.contains(part))
        {
            context.select_parts(was_selected.iter().copied().filter(|&other| other != part));
        }
        let (Some(balls), selection) = (context.get_balls(), &context.view_state.selection) else { return };
        let shown = selection.iter().step_by(selection.len().div_ceil(MAX_PREVIEW_OUTLINES).max(1));
        (self.outlines, self.pushed_offset) =
            (shown.map(|&part| trace_current_outline(balls, part, context.points_to_metres(0.3))).collect(), None);
    }

    fn on_drag(&mut self, context: &mut ToolContext) {
        let are_walls = context.view_state.selection.iter().all(|part| part.kind == PartKind::Wall);
        match (&self.action, self.get_transform(context)) {
            (&SelectAction::Aim(ball), _) => velocity_grip::aim_ball(context, ball),
            (SelectAction::Move(_), Some(Similarity { translation: shift, .. }))
                if are_walls && !context.paused && self.pushed_offset != Some(shift) =>
            {
                self.pushed_offset = Some(shift);
                context.send(Edit::Push(context.view_state.selection.iter().map(|wall| wall.handle).collect(), shift));
            }
            _ => {}
        }
    }

    fn on_release(&mut self, context: &mut ToolContext) {
        match (&self.action, self.get_transform(context), context.get_balls()) {
            (_, Some(similarity), _) => {
                context.send(EditRequest::Move(context.view_state.selection.to_vec(), similarity));
                // The pushed walls must be released even if the move is rejected.
                context.commands.extend(self.pushed_offset.map(|_| SimulationCommand::ReleasePointer.into()));
            }
            (SelectAction::Reshape(id, part, grip), ..) if context.is_dragging() => {
                context.send(EditRequest::Replace(id.handle, Box::new(reshape_part(part, *id, *grip, context))))
            }
            (SelectAction::Box, _, Some(balls)) => {
                let retained = context.view_state.selection.iter().copied().filter(|_| context.modifiers.shift);
                let boxed = if context.is_dragging() {
                    find_parts_within(balls, [context.get_press_position(), context.pointer])
                } else {
                    Vec::new()
                };
                context.select_parts(retained.chain(boxed).collect::<Vec<_>>());
            }
            _ => {}
        }
    }

    fn draw_preview(&self, context: &ToolContext, painter: &PreviewPainter) {
        let (accent, Some(balls)) = (painter.theme.accent, context.get_balls()) else { return };
        match (&self.action, self.get_transform(context)) {
            _ if !context.is_dragging() => {
                let hovered =
                    context.find_part_at(context.pointer).filter(|part| !context.view_state.selection.contains(part));
                hovered.inspect(|&part| {
                    painter.draw_polyline(
                        trace_current_outline(balls, part, context.points_to_metres(0.3)),
                        5.0,
                        accent.scale_alpha(0.35),
                    )
                });
                let TransformHandles { frame, handles } = TransformHandles::from_selection(context).unwrap_or_default();
                frame.inspect(|&frame| painter.draw_rectangle(frame, Color::default(), accent.scale_alpha(0.5)));
                for (position, action) in handles {
                    if let SelectAction::Rotate(pivot) = action {
                        painter.draw_polyline(
                            [
                                position,
                                position
                                    + (pivot - position).normalize_or_zero()
                                        * context.points_to_metres(ROTATION_HANDLE_OFFSET),
                            ],
                            1.0,
                            accent.scale_alpha(0.5),
                        );
                        painter.draw_circle(position, context.points_to_metres(5.0), accent, accent);
                    } else {
                        painter.draw_grip(position);
                    }
                }
            }
            (action, Some(similarity)) => {
                // A single ball may have moved since the press, so its preview starts from its current position.
                let ball = context
                    .view_state
                    .get_selected_ball()
                    .map(|ball| vec![trace_current_outline(balls, PartKind::Ball.id(ball), 0.0)]);
                ball.as_ref().unwrap_or(&self.outlines).iter().for_each(|line| {
                    painter.draw_polyline(line.iter().map(|&point| similarity.transform_point(point)), 2.0, accent)
                });
                painter.draw_label(
                    context.pointer,
                    match action {
                        SelectAction::Rotate(_) => format!("{}°", similarity.degrees + 0.0),
                        SelectAction::Resize(_) => format!("× {}", similarity.scale),
                        _ => format_dimensions([DVec2::ZERO, similarity.translation]),
                    },
                );
            }
            (SelectAction::Reshape(id, part, grip), _) => {
                let part = reshape_part(part, *id, *grip, context);
                let line = trace_part(&part, context.points_to_metres(0.3), |ball| {
                    context.get_ball(ball).map(|ball| ball.position)
                });
                <[DVec2; 2]>::try_from(&line[..])
                    .into_iter()
                    .for_each(|ends| painter.draw_label(context.pointer, format_dimensions(ends)));
                painter.draw_accent_line(line);
                painter.draw_accent_line(part.get_position().into_iter().flat_map(|centre| [centre, context.pointer]));
                get_grips(&part, &context.view).into_iter().for_each(|position| painter.draw_grip(position));
            }
            (SelectAction::Box, _) => painter.draw_rectangle(
                [context.get_press_position(), context.pointer],
                accent.scale_alpha(0.08),
                accent,
            ),
            _ => {}
        }
    }

    fn show_options(&mut self, context: &mut ToolContext, ui: &mut Ui) {
        let has_selection = !context.view_state.selection.is_empty();
        for (name, keys, is_enabled, command) in [
            ("Duplicate", "Ctrl+D", has_selection, AppCommand::Duplicate),
            ("Copy", "Ctrl+C", has_selection, AppCommand::Copy),
            ("Paste", "Ctrl+V", true, AppCommand::Paste),
            ("Delete", "Delete", has_selection, AppCommand::RemoveSelected),
        ] {
            if ui.add_enabled(is_enabled, egui::Button::new(name)).on_hover_text(keys).clicked() {
                context.commands.push(command);
            }
        }
    }
}
