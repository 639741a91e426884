//! The Magnet tool: a click adds a magnet, and a drag also sets its range.

use egui::{CursorIcon, Key, Ui};
use glam::DVec2;

use super::editable::{EditablePart, ResizeMode};
use super::{Icon, IconShape, PreviewPainter, Tool, ToolContext, ToolInfo, show_choices};
use crate::canvas::View;
use crate::color::Color;
use crate::model::{Magnet, PartId, PartKind, clamp_to_box};
use crate::readouts::format_rounded;
use crate::window::template::round_to_three_digits;

pub const INFO: ToolInfo = ToolInfo {
    name: "Magnet",
    key: Key::N,
    tooltip: "Put down a magnet that pulls or pushes the balls.",
    hint: "Click to put a magnet down, or drag out its range.",
    icon: Icon(&[
        IconShape::Curve([[3.0, 10.0], [3.0, 20.0], [17.0, 20.0], [17.0, 10.0]]),
        IconShape::Curve([[7.5, 10.0], [7.5, 14.0], [12.5, 14.0], [12.5, 10.0]]),
        IconShape::Line(&[[3.0, 10.0], [3.0, 3.0], [7.5, 3.0], [7.5, 10.0]]),
        IconShape::Line(&[[12.5, 10.0], [12.5, 3.0], [17.0, 3.0], [17.0, 10.0]]),
        IconShape::Line(&[[3.0, 6.5], [7.5, 6.5]]),
        IconShape::Line(&[[12.5, 6.5], [17.0, 6.5]]),
    ]),
    cursor: CursorIcon::Crosshair,
    required_kind: PartKind::Magnet,
    create: || Box::new(MagnetTool { sign: 1.0 }),
};

/// The acceleration in m/s² of the Ball tool's ball at the edge of the range. It is about enough to lift the ball.
const EDGE_ACCELERATION: f64 = 10.0;

struct MagnetTool {
    sign: f64,
}

impl MagnetTool {
    fn build_magnet(&self, context: &ToolContext) -> Magnet {
        let radius = round_to_three_digits(0.035 * context.get_world_size().min_element());
        let position =
            clamp_to_box(context.round_point(context.get_press_position()), radius, context.get_world_size());
        let range = round_to_three_digits(if context.is_dragging() {
            context.pointer.distance(position).clamp(radius, 1e6)
        } else {
            7.0 * radius
        });
        let strength = self.sign
            * round_to_three_digits(
                EDGE_ACCELERATION * range * context.view_state.ball_template.build_ball(context.simulation).mass,
            )
            .min(1e9);
        Magnet { position, radius, range, strength, ..Magnet::default() }
    }
}

pub fn draw_magnet_preview(&Magnet { position, radius, range, strength, .. }: &Magnet, painter: &PreviewPainter) {
    let color = Color::from_hex(if strength < 0.0 { 0x3f8fe8 } else { 0xe8552c });
    painter.draw_circle(position, range, color.scale_alpha(0.06), color.scale_alpha(0.5));
    painter.draw_circle(position, radius, color.scale_alpha(0.5), color);
}

impl Tool for MagnetTool {
    fn on_release(&mut self, context: &mut ToolContext) {
        context.add_part(self.build_magnet(context));
    }

    fn draw_preview(&self, context: &ToolContext, painter: &PreviewPainter) {
        let magnet = self.build_magnet(context);
        draw_magnet_preview(&magnet, painter);
        if context.is_dragging() {
            painter.draw_label(context.pointer, format!("range {} m", format_rounded(magnet.range, 3)));
        }
    }

    fn show_options(&mut self, _: &mut ToolContext, ui: &mut Ui) {
        show_choices(ui, &mut self.sign, &[1.0, -1.0], &["pulls", "pushes"]);
    }
}

impl EditablePart for Magnet {
    /// The one grip sets the range.
    fn get_grips(&self, _: &View) -> Vec<DVec2> {
        vec![self.position + DVec2::X * self.range]
    }

    fn move_grip(&mut self, _: usize, _: PartId, context: &ToolContext) {
        self.range = round_to_three_digits(context.pointer.distance(self.position));
    }

    fn get_resize_mode(&self) -> ResizeMode {
        ResizeMode::AboutCentre
    }
}
