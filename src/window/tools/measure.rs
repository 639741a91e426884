//! The Measure tool: persistent measuring tapes, a stopwatch on simulated time, and the pointer's coordinates.

use egui::{CursorIcon, Key, RichText, Ui};
use glam::DVec2;

use super::preview::format_dimensions;
use super::{Icon, IconShape, PreviewPainter, Tool, ToolContext, ToolInfo};
use crate::canvas::{CENTRED, Canvas};
use crate::color::Color;
use crate::model::PartKind;
use crate::readouts::format_short;

pub const INFO: ToolInfo = ToolInfo {
    name: "Measure",
    key: Key::U,
    tooltip: "Measure lengths, angles, places and times.",
    hint: "Drag a tape between two places; it snaps to the centres of balls and the ends of walls. The stopwatch runs on the scene's time.",
    icon: Icon(&[
        IconShape::Line(&[[2.0, 13.5], [13.5, 2.0], [18.0, 6.5], [6.5, 18.0], [2.0, 13.5]]),
        IconShape::Line(&[[5.0, 10.5], [7.0, 12.5]]),
        IconShape::Line(&[[7.8, 7.7], [10.4, 10.3]]),
        IconShape::Line(&[[10.6, 4.9], [12.6, 6.9]]),
    ]),
    cursor: CursorIcon::Crosshair,
    required_kind: PartKind::Ball,
    create: || Box::new(MeasureTool),
};

const MAX_TAPES: usize = 8;
const YELLOW: Color = Color::from_hex(0xe3cf3a);

struct MeasureTool;

fn find_ball_centre(context: &ToolContext, point: DVec2) -> Option<DVec2> {
    context.find_ball_at(point, 0.0).map(|(_, ball)| ball.position)
}

fn get_tape(context: &ToolContext) -> [DVec2; 2] {
    let from = find_ball_centre(context, context.get_press_position())
        .unwrap_or(context.snap_point(context.get_press_position()));
    [
        from,
        find_ball_centre(context, context.pointer)
            .filter(|_| !context.modifiers.shift)
            .unwrap_or(context.snap_line_end(from, context.pointer, &[])),
    ]
}

pub fn draw_tape(canvas: &mut Canvas, [from, to]: [DVec2; 2]) {
    let (color, tick_offset) = (
        canvas.theme.adjust_contrast(YELLOW),
        (to - from).perp().normalize_or_zero() * canvas.view.points_to_metres(6.0),
    );
    [[from, to], [from - tick_offset, from + tick_offset], [to - tick_offset, to + tick_offset]]
        .into_iter()
        .for_each(|[a, b]| canvas.draw_line(a, b, 1.8, color));
    canvas.draw_tag(format_dimensions([from, to]), from.midpoint(to), CENTRED, 13.0, color);
}

impl Tool for MeasureTool {
    fn on_release(&mut self, context: &mut ToolContext) {
        if let Some(tape) = Some(get_tape(context)).filter(|[from, to]| context.is_dragging() && from != to) {
            let tapes = &mut context.view_state.tapes;
            tapes.drain(..tapes.len().saturating_sub(MAX_TAPES - 1));
            tapes.push(tape);
        }
    }

    fn draw_preview(&self, context: &ToolContext, painter: &PreviewPainter) {
        let [from, to] = get_tape(context);
        let (mut label, end) = (String::new(), if context.is_dragging() { to } else { from });
        if context.is_dragging() {
            painter.draw_polyline([from, to], 2.0, painter.theme.adjust_contrast(YELLOW));
            label = format_dimensions([from, to]) + "\n";
        }
        [from, end].into_iter().for_each(|end| painter.draw_grip(end));
        painter
            .draw_label(context.pointer, format!("{label}x {} m   y {} m", format_short(end.x), format_short(end.y)));
    }

    fn show_options(&mut self, context: &mut ToolContext, ui: &mut Ui) {
        let (stopwatch, step) = (&mut context.view_state.stopwatch, context.simulation.step);
        let is_running = stopwatch.is_running();
        ui.weak("stopwatch");
        if ui.add_sized([46.0, 20.0], egui::Button::new(if is_running { "Stop" } else { "Start" })).clicked() {
            stopwatch.toggle(step);
        }
        ui.add_sized(
            [64.0, 20.0],
            egui::Label::new(
                RichText::new(format!("{:.3} s", stopwatch.get_elapsed_seconds(step).unwrap_or(0.0))).size(15.0),
            ),
        );
        if ui.button("Clear").on_hover_text("Put the tapes and the stopwatch away.").clicked() {
            (context.view_state.stopwatch, context.view_state.tapes) = Default::default();
        }
    }
}
