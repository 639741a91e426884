//! The Ball tool: a click adds one ball and holding pours many. Where pouring is unavailable, a drag adds a row.

use egui::{ComboBox, CursorIcon, Key, Ui};
use glam::DVec2;

use super::editable::{EditablePart, ResizeMode};
use super::{Icon, IconShape, PreviewPainter, Tool, ToolContext, ToolInfo};
use crate::model::input::Edit;
use crate::model::{Ball, ListedBall, PartKind, Tap, clamp_to_box};
use crate::session::EditRequest;

pub const INFO: ToolInfo = ToolInfo {
    name: "Ball",
    key: Key::B,
    tooltip: "Put down a ball or a peg, or pour many.",
    hint: "Click for one ball, which sits exactly on any wall near it. Hold to pour; a restart clears what was poured. While paused, drag to lay a row.",
    icon: Icon(&[
        IconShape::Ring([10.0, 10.0], 7.0),
        IconShape::Curve([[6.0, 10.0], [6.0, 7.8], [7.8, 6.0], [10.0, 6.0]]),
    ]),
    cursor: CursorIcon::Crosshair,
    required_kind: PartKind::Ball,
    create: || Box::new(BallTool { variant: BallVariant::Ball, pour_position: None }),
};

/// A press that lasts longer than this is a hold, not a click.
const HOLD_SECONDS: f64 = 0.35;
/// The approximate width of a stream of small balls, in points.
const STREAM_WIDTH: f64 = 34.0;
const MAX_ROW_BALLS: usize = 400;

crate::choices! {
    pub enum BallVariant {
        Ball = "ball",
        Disc = "disc",
        Hoop = "hoop",
        Peg = "peg",
    }
}

struct BallTool {
    variant: BallVariant,
    pour_position: Option<DVec2>,
}

impl BallTool {
    fn build_ball(&self, context: &ToolContext) -> Ball {
        let inertia = [None, Some(0.5), Some(1.0), None][self.variant as usize].filter(|_| can_pour(context));
        Ball {
            inertia,
            fixed: self.variant == BallVariant::Peg,
            ..context.view_state.ball_template.build_ball(context.simulation)
        }
    }

    fn should_pour(&self, context: &ToolContext) -> bool {
        self.pour_position.is_some() || can_pour(context) && !context.paused && self.variant != BallVariant::Peg
    }

    /// Returns the balls that a release would add.
    fn build_row(&self, context: &ToolContext) -> Vec<Ball> {
        let (ball, path) =
            (self.build_ball(context), context.press.filter(|press| press.is_drag).map(|press| &press.path));
        let Some(path) = path else {
            return vec![Ball { position: context.snap_ball(context.get_press_position(), ball.radius), ..ball }];
        };
        let (pitch, mut positions) = (ball.radius * if ball.fixed { 5.0 } else { 2.05 }, Vec::<DVec2>::new());
        let path = if context.modifiers.shift { &context.get_snapped_line().to_vec() } else { path };
        for point in super::stroke::resample_path(path, pitch / 64.0, 64 * MAX_ROW_BALLS) {
            let position = if ball.fixed {
                clamp_to_box(point, ball.radius, context.get_world_size())
            } else {
                context.snap_ball(point, ball.radius)
            };
            if positions.iter().rev().all(|other| other.distance(position) >= 0.999 * pitch) {
                positions.push(position);
            }
        }
        positions.into_iter().map(|position| Ball { position, ..ball }).collect()
    }
}

fn can_pour(context: &ToolContext) -> bool {
    context.get_balls().is_some_and(|balls| balls.as_system().is_some())
}

pub fn draw_ball_preview(&Ball { position, radius, color, .. }: &Ball, painter: &PreviewPainter) {
    painter.draw_circle(position, radius, color.scale_alpha(0.45), painter.theme.adjust_contrast(color));
}

impl Tool for BallTool {
    fn on_press(&mut self, _: &mut ToolContext) {
        self.pour_position = None;
    }

    fn on_drag(&mut self, context: &mut ToolContext) {
        let is_held = context.press.is_some_and(|press| press.is_drag || press.seconds > HOLD_SECONDS);
        if !(is_held && self.should_pour(context))
            || self.pour_position.replace(context.pointer) == Some(context.pointer)
        {
            return;
        }
        let Ball { radius, inertia, .. } = self.build_ball(context);
        let gravity =
            context.get_balls().and_then(|balls| balls.as_system()).map_or(0.0, |system| system.world.config().gravity);
        let (speed, pitch) = ((3.0 * (gravity * radius).sqrt()).max(16.0 * radius), 2.3 * radius);
        let count = (context.points_to_metres(STREAM_WIDTH) / pitch).clamp(1.0, 7.0) as u8;
        let build_stream_tap = |index: u8| Tap {
            velocity: DVec2::NEG_Y * speed,
            spread: 14.0,
            rate: (speed / pitch).min(60.0),
            inertia,
            ..context.view_state.ball_template.build_tap(
                context.simulation,
                context.pointer + DVec2::X * pitch * (f64::from(index) - 0.5 * f64::from(count - 1)),
            )
        };
        context.send(Edit::Pour((0..count).map(build_stream_tap).collect()));
    }

    fn on_release(&mut self, context: &mut ToolContext) {
        if self.pour_position.take().is_some() {
            return context.send(Edit::Pour(Default::default()));
        }
        if let Some((ball, _)) = context.find_ball_at(context.pointer, 0.0).filter(|_| !context.is_dragging()) {
            return context.select_ball(ball);
        }
        context.send(EditRequest::Add {
            parts: self.build_row(context).into_iter().map(Into::into).collect(),
            copied: Vec::new(),
        });
    }

    fn draw_preview(&self, context: &ToolContext, painter: &PreviewPainter) {
        let is_pouring = context.press.is_some() && self.pour_position.is_some();
        if !is_pouring && (context.is_dragging() || context.find_ball_at(context.pointer, 0.0).is_none()) {
            for ball in self.build_row(context) {
                draw_ball_preview(&ball, painter);
            }
        }
    }

    fn show_options(&mut self, context: &mut ToolContext, ui: &mut Ui) {
        context.view_state.ball_template.show_options(context.simulation, ui);
        let combo_box =
            ComboBox::from_id_salt("body").width(54.0).selected_text(self.variant.name()).show_ui(ui, |ui| {
                for &variant in BallVariant::ALL
                    .iter()
                    .filter(|&&variant| can_pour(context) || matches!(variant, BallVariant::Ball | BallVariant::Peg))
                {
                    ui.selectable_value(&mut self.variant, variant, variant.name());
                }
            });
        combo_box.response.on_hover_text("A disc and a hoop have more of their mass near the rim. A peg never moves.");
    }
}

impl EditablePart for ListedBall {
    const HAS_MATERIAL_PRESETS: bool = true;

    fn get_resize_mode(&self) -> ResizeMode {
        ResizeMode::AboutCentre
    }

    fn can_unset_key(&self, key_name: &str) -> bool {
        !matches!(key_name, "radius" | "spin" | "angle")
    }
}
