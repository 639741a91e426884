//! The Zone tool, which adds a rectangle that counts and times balls, or drains them.

use egui::{CursorIcon, Key, Ui};
use glam::DVec2;

use super::editable::EditablePart;
use super::{Icon, IconShape, PreviewPainter, Tool, ToolContext, ToolInfo, show_choices};
use crate::canvas::View;
use crate::model::{PartId, PartKind, Zone};
use crate::readouts::format_rounded;

pub const INFO: ToolInfo = ToolInfo {
    name: "Zone",
    key: Key::Z,
    tooltip: "Mark a rectangle that counts and times the balls, as a light gate does, or that drains them.",
    hint: "Drag from corner to corner. Its count and its times are among the readouts.",
    icon: Icon(&[
        IconShape::Line(&[[2.5, 8.0], [2.5, 4.0], [7.0, 4.0]]),
        IconShape::Line(&[[13.0, 4.0], [17.5, 4.0], [17.5, 8.0]]),
        IconShape::Line(&[[17.5, 12.0], [17.5, 16.0], [13.0, 16.0]]),
        IconShape::Line(&[[7.0, 16.0], [2.5, 16.0], [2.5, 12.0]]),
        IconShape::Disc([10.0, 10.0], 2.4),
    ]),
    cursor: CursorIcon::Crosshair,
    required_kind: PartKind::Zone,
    create: || Box::new(ZoneTool { drain: false }),
};

struct ZoneTool {
    drain: bool,
}

impl ZoneTool {
    fn build_zone(&self, context: &ToolContext) -> Option<Zone> {
        let [from, to] = [context.get_press_position(), context.pointer].map(|corner| context.snap_point(corner));
        (context.is_dragging() && from.cmpne(to).all()).then(|| Zone { from, to, drain: self.drain, ..Zone::default() })
    }
}

impl Tool for ZoneTool {
    fn on_release(&mut self, context: &mut ToolContext) {
        self.build_zone(context).into_iter().for_each(|zone| context.add_part(zone));
    }

    fn draw_preview(&self, context: &ToolContext, painter: &PreviewPainter) {
        if let Some(Zone { from, to, .. }) = self.build_zone(context) {
            painter.draw_rectangle([from, to], painter.theme.accent.scale_alpha(0.15), painter.theme.accent);
            painter.draw_label(
                context.pointer,
                format!(
                    "{} × {} m",
                    format_rounded((to.x - from.x).abs(), 4),
                    format_rounded((to.y - from.y).abs(), 4)
                ),
            );
        }
        painter.draw_grip(context.snap_point(context.pointer));
    }

    fn show_options(&mut self, _: &mut ToolContext, ui: &mut Ui) {
        show_choices(ui, &mut self.drain, &[false, true], &["counts and times", "drains"]);
    }
}

impl EditablePart for Zone {
    /// Each corner has a grip.
    fn get_grips(&self, _: &View) -> Vec<DVec2> {
        vec![self.from, self.to, DVec2::new(self.from.x, self.to.y), DVec2::new(self.to.x, self.from.y)]
    }

    fn move_grip(&mut self, index: usize, id: PartId, context: &ToolContext) {
        let corner = context.snap_point_excluding(context.pointer, &[id]);
        match index {
            0 => self.from = corner,
            1 => self.to = corner,
            2 => (self.from.x, self.to.y) = corner.into(),
            _ => (self.to.x, self.from.y) = corner.into(),
        }
    }
}
