//! The Erase tool: a click removes one part, and a drag removes all parts that it touches.

use egui::{CursorIcon, Key};
use glam::DVec2;

use super::{Icon, IconShape, PICK_RADIUS, PreviewPainter, Tool, ToolContext, ToolInfo, stroke};
use crate::model::{PartId, PartKind};
use crate::scenes::balls::{find_parts_along, trace_current_outline};
use crate::session::EditRequest;

pub const INFO: ToolInfo = ToolInfo {
    name: "Erase",
    key: Key::E,
    tooltip: "Remove parts.",
    hint: "Click a part to remove it, or sweep across many. Ctrl+Z brings them back.",
    icon: Icon(&[
        IconShape::Line(&[[7.0, 17.0], [2.5, 12.5], [12.0, 3.0], [18.0, 9.0], [10.0, 17.0], [7.0, 17.0]]),
        IconShape::Line(&[[6.5, 8.5], [12.5, 14.5]]),
        IconShape::Line(&[[10.0, 17.0], [18.0, 17.0]]),
    ]),
    cursor: CursorIcon::Crosshair,
    required_kind: PartKind::Ball,
    create: || Box::new(EraseTool { swept_index: 0 }),
};

struct EraseTool {
    /// The index of the last point of the stroke that has been processed.
    swept_index: usize,
}

fn remove_parts(context: &mut ToolContext, mut parts: Vec<PartId>) {
    parts.retain(|&part| context.can_edit(part));
    if !parts.is_empty() {
        context.send(EditRequest::Remove(parts));
    }
}

impl Tool for EraseTool {
    fn on_press(&mut self, _: &mut ToolContext) {
        self.swept_index = 0;
    }

    fn on_drag(&mut self, context: &mut ToolContext) {
        let (Some(press), Some(balls)) = (context.press.filter(|press| press.is_drag), context.get_balls()) else {
            return;
        };
        let path: &[DVec2] = &press.path[std::mem::replace(&mut self.swept_index, press.path.len() - 1)..];
        remove_parts(
            context,
            find_parts_along(
                balls,
                &stroke::resample_path(path, context.points_to_metres(0.5 * PICK_RADIUS), 500),
                context.points_to_metres(PICK_RADIUS),
            ),
        );
    }

    fn on_release(&mut self, context: &mut ToolContext) {
        remove_parts(context, Vec::from_iter(context.find_part_at(context.pointer).filter(|_| !context.is_dragging())));
    }

    fn draw_preview(&self, context: &ToolContext, painter: &PreviewPainter) {
        let color = painter.theme.error;
        if let Some((balls, part)) = context.get_balls().zip(context.find_part_at(context.pointer)) {
            painter.draw_polyline(
                trace_current_outline(balls, part, context.points_to_metres(0.3)),
                4.0,
                color.scale_alpha(0.8),
            );
        }
        painter.draw_circle(context.pointer, context.points_to_metres(PICK_RADIUS), color.scale_alpha(0.15), color);
    }
}
