//! The Draw tool, which converts a freehand stroke into a smooth wall.

use egui::{CursorIcon, Key, Ui};
use glam::DVec2;

use super::{Icon, IconShape, PICK_RADIUS, Press, PreviewPainter, Tool, ToolContext, ToolInfo, stroke};
use crate::model::{AnyPart, PartKind};
use crate::scenes::puzzles::sum_wall_length;
use crate::session::EditRequest;

pub const INFO: ToolInfo = ToolInfo {
    name: "Draw",
    key: Key::D,
    tooltip: "Draw a smooth track freehand.",
    hint: "Draw a track with one stroke. For a loop-the-loop, cross your own line squarely: gaps are left there for a ball to jump.",
    icon: Icon(&[
        IconShape::Curve([[2.0, 3.0], [5.0, 20.0], [15.0, 17.0], [14.0, 9.0]]),
        IconShape::Curve([[14.0, 9.0], [13.0, 3.0], [5.0, 8.0], [18.0, 17.0]]),
    ]),
    cursor: CursorIcon::Crosshair,
    required_kind: PartKind::Wall,
    create: || Box::new(DrawTool { opens_loops: true }),
};

struct DrawTool {
    opens_loops: bool,
}

/// Returns the initial part of `path` that has at most the given `length`.
fn truncate_path(path: &[DVec2], mut length: f64) -> Vec<DVec2> {
    let segment_ends = path.windows(2).map_while(|segment| {
        let (remaining, delta) = (length, segment[1] - segment[0]);
        length -= delta.length();
        (remaining > 0.0).then(|| if length < 0.0 { segment[0] + delta.normalize() * remaining } else { segment[1] })
    });
    path[..1].iter().copied().chain(segment_ends).collect()
}

impl DrawTool {
    /// Builds the walls for a stroke, truncated to the puzzle's remaining wall length.
    fn build_walls(&self, context: &ToolContext, press: &Press) -> Vec<AnyPart> {
        let mut path = press.path.clone();
        for end in [0, path.len() - 1] {
            path[end] = context.snap_point(path[end]);
        }
        let ball_diameter =
            self.opens_loops.then(|| 2.0 * context.view_state.ball_template.get_radius(context.simulation));
        let smoothed = |length| -> Vec<AnyPart> {
            stroke::build_walls(&truncate_path(&path, length), context.points_to_metres(1.0), ball_diameter)
                .into_iter()
                .map(Into::into)
                .collect()
        };
        // Smoothing changes the length slightly, so progressively shorter strokes are tried until one fits.
        let lengths =
            (0..12).map(|reduction| context.get_remaining_wall() * (1.0 - 0.002 * f64::from(reduction * reduction)));
        let mut candidates = lengths.filter(|&length| length > context.points_to_metres(PICK_RADIUS)).map(smoothed);
        candidates.find(|walls| sum_wall_length(walls) <= context.get_remaining_wall()).unwrap_or_default()
    }
}

impl Tool for DrawTool {
    fn on_release(&mut self, context: &mut ToolContext) {
        if let Some(press) = context.press.filter(|press| press.is_drag) {
            context.send(EditRequest::Add { parts: self.build_walls(context, press), copied: Vec::new() });
        }
    }

    fn draw_preview(&self, context: &ToolContext, painter: &PreviewPainter) {
        if let Some(Press { path, .. }) = context.press {
            let length: f64 = path.windows(2).map(|segment| segment[0].distance(segment[1])).sum();
            painter.draw_polyline(path.iter().copied(), 1.0, painter.theme.error);
            painter.draw_accent_line(truncate_path(path, context.get_remaining_wall()));
            context.get_attempt().inspect(|_| {
                painter.draw_label(
                    context.pointer,
                    if length > context.get_remaining_wall() { "out of wall".into() } else { format!("{length:.1} m") },
                )
            });
        }
        painter.draw_grip(context.snap_point(context.pointer));
    }

    fn show_options(&mut self, _: &mut ToolContext, ui: &mut Ui) {
        ui.checkbox(&mut self.opens_loops, "let balls through loops")
            .on_hover_text("Where a stroke crosses itself, leave gaps for a ball of the size that the Ball tool has.");
    }
}
