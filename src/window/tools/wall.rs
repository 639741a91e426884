//! The Wall tool, which adds a straight line, a box, a circle, an arc or a paddle wheel with one drag.

use egui::{CursorIcon, Key, Ui};
use glam::DVec2;

use super::editable::{EditablePart, ResizeMode};
use super::preview::format_dimensions;
use super::{Icon, IconShape, PreviewPainter, Tool, ToolContext, ToolInfo, show_choices};
use crate::canvas::View;
use crate::model::keys::Value;
use crate::model::{PartId, PartKind, Wall};
use crate::physics::{get_default_pivot, trace_outline};
use crate::readouts::format_rounded;
use crate::window::template::round_to_three_digits;

pub const INFO: ToolInfo = ToolInfo {
    name: "Wall",
    key: Key::W,
    tooltip: "Make a straight wall, a box, a circle, an arc or a turning wheel.",
    hint: "Drag from end to end, or out from the centre of a circle or a wheel. An arc bends as your stroke does. Shift holds steps of 15°.",
    icon: Icon(&[
        IconShape::Line(&[[3.0, 5.0], [17.0, 15.0]]),
        IconShape::Disc([3.0, 5.0], 2.0),
        IconShape::Disc([17.0, 15.0], 2.0),
    ]),
    cursor: CursorIcon::Crosshair,
    required_kind: PartKind::Wall,
    create: || Box::new(WallTool { shape: WallToolShape::Line, spin: -1.0 }),
};

const PADDLE_COUNT: u8 = 6;

/// A wall with more points gets no grips, because they would hide it.
const MAX_GRIP_COUNT: usize = 400;

crate::choices! {
    pub enum WallToolShape {
        Line = "line",
        Box = "box",
        Circle = "circle",
        Arc = "arc",
        Wheel = "wheel",
    }
}

struct WallTool {
    shape: WallToolShape,
    spin: f64,
}

/// Returns the arc from `from` to `to` whose sagitta is the maximum deviation of `path` from the chord. A deviation of
/// at most `min_sagitta` gives a quarter circle that bulges downward.
fn fit_arc([from, to]: [DVec2; 2], path: &[DVec2], min_sagitta: f64) -> Wall {
    let (half_chord, normal) = (0.5 * from.distance(to), (to - from).perp().normalize());
    let max_deviation = path.iter().map(|point| (*point - from).dot(normal)).max_by(|a, b| a.abs().total_cmp(&b.abs()));
    let sagitta = max_deviation
        .filter(|deviation| deviation.abs() > min_sagitta)
        .unwrap_or(-(std::f64::consts::SQRT_2 - 1.0) * half_chord.copysign(normal.y));
    let radius = (half_chord * half_chord + sagitta * sagitta) / (2.0 * sagitta);
    let centre = from.midpoint(to) + normal * (sagitta - radius);
    let [start, end] =
        if sagitta < 0.0 { [from, to] } else { [to, from] }.map(|end| (end - centre).to_angle().to_degrees());
    Wall { arc: Some(DVec2::new(start, end)), ..Wall::from_circle(centre, radius.abs()) }
}

impl WallTool {
    /// Returns the ends of the stroke. A line is truncated to the puzzle's remaining wall length.
    fn get_ends(&self, context: &ToolContext) -> [DVec2; 2] {
        let ([from, to], remaining_length) = (context.get_snapped_line(), context.get_remaining_wall());
        [
            from,
            if self.shape == WallToolShape::Line && from.distance(to) > remaining_length {
                from + (to - from).normalize() * remaining_length
            } else {
                to
            },
        ]
    }

    fn build_wall(&self, context: &ToolContext) -> Option<Wall> {
        let ([from, to], path) = (self.get_ends(context), &context.press.filter(|press| press.is_drag)?.path);
        let radius = round_to_three_digits(from.distance(to));
        let wall = match self.shape {
            _ if from.distance(to) < context.points_to_metres(2.0) => return None,
            WallToolShape::Box if from.cmpne(to).all() => Wall {
                closed: true,
                ..Wall::from_points([from, DVec2::new(to.x, from.y), to, DVec2::new(from.x, to.y)])
            },
            WallToolShape::Line | WallToolShape::Box => Wall::from_points([from, to]),
            WallToolShape::Circle => Wall::from_circle(from, radius),
            WallToolShape::Arc => fit_arc([from, to], path, context.points_to_metres(10.0)),
            WallToolShape::Wheel => {
                let corner = |index: u8| {
                    let direction =
                        DVec2::from_angle(f64::from(index) * std::f64::consts::PI / f64::from(PADDLE_COUNT));
                    from + direction * radius * if index.is_multiple_of(2) { 1.0 } else { 0.16 }
                };
                Wall {
                    closed: true,
                    spin: Some(self.spin),
                    pivot: Some(from),
                    ..Wall::from_points((0..2 * PADDLE_COUNT).map(corner))
                }
            }
        };
        Some(wall)
    }
}

impl Tool for WallTool {
    fn on_release(&mut self, context: &mut ToolContext) {
        self.build_wall(context).into_iter().for_each(|wall| context.add_part(wall));
    }

    fn draw_preview(&self, context: &ToolContext, painter: &PreviewPainter) {
        let [from, to] = self.get_ends(context);
        if let Some((wall, outline)) =
            self.build_wall(context).and_then(|wall| wall.get_outline().ok().map(|outline| (wall, outline)))
        {
            painter.draw_accent_line(trace_outline(&outline, context.points_to_metres(0.2)));
            painter.draw_label(
                context.pointer,
                match self.shape {
                    WallToolShape::Line => format_dimensions([from, to]),
                    WallToolShape::Box => {
                        format!(
                            "{} × {} m",
                            format_rounded((to.x - from.x).abs(), 4),
                            format_rounded((to.y - from.y).abs(), 4)
                        )
                    }
                    _ => format!("radius {} m", format_rounded(wall.radius.unwrap_or(from.distance(to)), 3)),
                },
            );
            painter.draw_grip(to);
        }
        painter.draw_grip(from);
    }

    fn show_options(&mut self, context: &mut ToolContext, ui: &mut Ui) {
        // A player's walls must be static, so a puzzle does not offer the wheel.
        let shapes = &WallToolShape::ALL[..WallToolShape::ALL.len() - usize::from(context.get_attempt().is_some())];
        self.shape = if shapes.contains(&self.shape) { self.shape } else { WallToolShape::Line };
        show_choices(ui, &mut self.shape, shapes, WallToolShape::NAMES);
        if self.shape == WallToolShape::Wheel {
            ui.separator();
            show_choices(ui, &mut self.spin, &[-1.0, 1.0], &["↻", "↺"]);
        }
    }
}

impl EditablePart for Wall {
    fn get_grips(&self, _: &View) -> Vec<DVec2> {
        let is_moving = self.spin.is_some_and(|spin| spin != 0.0) || self.travel.is_some();
        match (&self.points, self.centre.zip(self.radius).zip(self.arc)) {
            _ if is_moving => Vec::new(),
            (Some(points), _) if points.len() <= MAX_GRIP_COUNT => points.to_vec(),
            (_, Some(((centre, radius), arc))) => {
                [arc.x, arc.y].map(|degrees| centre + DVec2::from_angle(degrees.to_radians()) * radius).into()
            }
            _ => Vec::new(),
        }
    }

    fn move_grip(&mut self, index: usize, id: PartId, context: &ToolContext) {
        if let Some(mut points) = self.points.as_deref().map(<[_]>::to_vec) {
            let neighbour = points[if index == 0 { 1 } else { index - 1 }];
            points[index] = context.snap_line_end(neighbour, context.pointer, &[id]);
            self.points = Some(points.into());
        } else if let (Some(centre), Some(arc)) = (self.centre, &mut self.arc) {
            let degrees = (context.snap_line_end(centre, context.pointer, &[id]) - centre).to_angle().to_degrees();
            arc[index] = (10.0 * degrees).round() / 10.0;
        }
    }

    /// A straight wall is resized by its grips alone.
    fn get_resize_mode(&self) -> ResizeMode {
        let is_straight = self.points.as_ref().is_some_and(|points| points.len() <= 2);
        if is_straight { ResizeMode::Disabled } else { ResizeMode::AboutOppositeCorner }
    }

    fn can_rotate(&self) -> bool {
        true
    }

    fn is_key_shown(&self, key_name: &str) -> bool {
        match key_name {
            "points" | "closed" | "smooth" => self.points.is_some(),
            "centre" | "radius" | "arc" => self.points.is_none(),
            _ => true,
        }
    }

    fn get_implied_value(&self, key_name: &str) -> Option<Value> {
        match key_name {
            "arc" => Some(Value::Pair(DVec2::new(0.0, 360.0))),
            "pivot" => self.get_outline().ok().map(|outline| Value::Pair(get_default_pivot(&outline))),
            _ => None,
        }
    }
}
