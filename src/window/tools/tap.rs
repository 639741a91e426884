//! The Tap tool: a click adds a tap, and a drag also aims it.

use egui::{CursorIcon, Key, Ui};
use glam::DVec2;

use super::editable::EditablePart;
use super::{Icon, IconShape, PICK_RADIUS, PreviewPainter, Tool, ToolContext, ToolInfo};
use crate::canvas::View;
use crate::model::{PartId, PartKind, Tap, clamp_velocity};
use crate::readouts::format_rounded;
use crate::scenes::balls::drawing::ARROW_SECONDS;
use crate::window::widgets::field::build_number_field;

pub const INFO: ToolInfo = ToolInfo {
    name: "Tap",
    key: Key::A,
    tooltip: "Put down a tap that keeps pouring balls.",
    hint: "Click to put a tap down, or drag to aim it: the longer the drag, the faster its balls. A draining zone takes them away again.",
    icon: Icon(&[
        IconShape::Line(&[[2.0, 4.0], [15.0, 4.0], [15.0, 10.5], [10.0, 10.5], [10.0, 8.5], [2.0, 8.5]]),
        IconShape::Disc([12.5, 14.0], 1.6),
        IconShape::Disc([12.5, 18.2], 1.6),
    ]),
    cursor: CursorIcon::Crosshair,
    required_kind: PartKind::Tap,
    create: || Box::new(TapTool { rate: Tap::default().rate }),
};

struct TapTool {
    rate: f64,
}

impl TapTool {
    fn build_tap(&self, context: &ToolContext) -> Tap {
        let [from, to] = context.get_snapped_line();
        // Without some spread, the balls would fall in one exact line and stack on each other.
        let default_jet = (DVec2::NEG_Y * 4.0 * context.view_state.ball_template.get_radius(context.simulation), 6.0);
        let (velocity, spread) =
            if context.is_dragging() { (clamp_velocity((to - from) / ARROW_SECONDS), 0.0) } else { default_jet };
        Tap {
            velocity,
            spread,
            rate: self.rate,
            ..context.view_state.ball_template.build_tap(context.simulation, from)
        }
    }
}

impl Tool for TapTool {
    fn on_release(&mut self, context: &mut ToolContext) {
        context.add_part(self.build_tap(context));
    }

    fn draw_preview(&self, context: &ToolContext, painter: &PreviewPainter) {
        let (Tap { position, velocity, radius, .. }, accent) = (self.build_tap(context), painter.theme.accent);
        painter.draw_circle(position, radius.unwrap_or_default(), accent.scale_alpha(0.3), accent);
        if context.is_dragging() {
            let gravity = context
                .get_balls()
                .and_then(|balls| balls.as_system())
                .map_or(0.0, |system| system.world.config().gravity);
            let trajectory = (0..=40)
                .map(|frame| f64::from(frame) / 40.0)
                .map(|time| position + (velocity - DVec2::Y * 0.5 * gravity * time) * time);
            painter.draw_polyline(trajectory, 1.5, accent.scale_alpha(0.4));
            painter.draw_accent_line([position, position + velocity * ARROW_SECONDS]);
            painter.draw_label(context.pointer, format!("{} m/s", format_rounded(velocity.length(), 3)));
        }
    }

    fn show_options(&mut self, context: &mut ToolContext, ui: &mut Ui) {
        context.view_state.ball_template.show_options(context.simulation, ui);
        ui.add_sized([48.0, 20.0], build_number_field(ui.ctx(), &mut self.rate, 0.0..=1e4, "/s"))
            .on_hover_text("Balls a second.");
    }
}

impl EditablePart for Tap {
    const HAS_MATERIAL_PRESETS: bool = true;

    /// The one grip sets the velocity.
    fn get_grips(&self, view: &View) -> Vec<DVec2> {
        let min_length = self.radius.unwrap_or(0.0) + view.points_to_metres(3.0 * PICK_RADIUS);
        let length = (self.velocity.length() * ARROW_SECONDS).max(min_length);
        vec![self.position + self.velocity.normalize_or(DVec2::NEG_Y) * length]
    }

    fn move_grip(&mut self, _: usize, _: PartId, context: &ToolContext) {
        let tip = context.snap_line_end(self.position, context.pointer, &[]);
        self.velocity = clamp_velocity((tip - self.position) / ARROW_SECONDS);
    }
}
