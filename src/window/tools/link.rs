//! The Link tool, which adds a rope, a rod or a spring from a ball or a fixed point to a ball.

use egui::{CursorIcon, Key, Ui};
use glam::DVec2;

use super::ball::draw_ball_preview;
use super::editable::EditablePart;
use super::preview::format_dimensions;
use super::{Icon, IconShape, PICK_RADIUS, PreviewPainter, Tool, ToolContext, ToolInfo, show_choices};
use crate::canvas::View;
use crate::model::keys::Value;
use crate::model::part::Part;
use crate::model::{AnyPart, Ball, Handle, LinkKind, ListedLink, PartId, PartKind, clamp_to_box};
use crate::session::{EditRequest, find_ball_links};
use crate::window::template::round_to_three_digits;

pub const INFO: ToolInfo = ToolInfo {
    name: "Link",
    key: Key::L,
    tooltip: "Join balls to each other or to a fixed point, with a rope, a rod or a spring.",
    hint: "Drag between balls and points. From a point, or from a ball that hangs already, to nowhere makes a new ball. Shift holds steps of 15°.",
    icon: Icon(&[
        IconShape::Line(&[[2.0, 2.5], [12.0, 2.5]]),
        IconShape::Line(&[[7.0, 2.5], [12.0, 11.5]]),
        IconShape::Ring([13.6, 14.6], 3.6),
    ]),
    cursor: CursorIcon::Crosshair,
    required_kind: PartKind::Link,
    create: || Box::new(LinkTool { kind: LinkKind::Rope, from: None }),
};

/// A new spring's stiffness per kilogram, in 1/s². It gives a period of about 1.4 s.
const STIFFNESS_PER_MASS: f64 = 20.0;
/// The maximum distance from a ball at which a link's end attaches to it, in points.
const ATTACH_RADIUS: f64 = 3.0;
/// The placeholder handle of a new ball, until the scene assigns one.
const NEW_BALL: Handle = Handle(u32::MAX);

struct LinkTool {
    kind: LinkKind,
    /// The ball that the stroke began on, which may have moved since.
    from: Option<Handle>,
}

/// The position of a link's end, and its ball if it has one.
type PreviewEnd = (DVec2, Option<(Handle, Ball)>);

impl LinkTool {
    fn get_ends(&self, context: &ToolContext) -> [PreviewEnd; 2] {
        let first = self.from.and_then(|handle| Some((handle, context.get_ball(handle)?)));
        let start = first.map_or(context.snap_point(context.get_press_position()), |(_, ball)| ball.position);
        let second =
            context.find_ball_at(context.pointer, ATTACH_RADIUS).filter(|(handle, _)| Some(*handle) != self.from);
        let end = context.snap_line_end(start, context.pointer, &[]);
        let has_links = |(ball, _)| context.get_balls().is_some_and(|balls| !find_ball_links(balls, ball).is_empty());
        let new_ball =
            first.is_none_or(has_links).then(|| context.view_state.ball_template.build_ball(context.simulation));
        let second = second.or(new_ball.map(|ball| {
            (NEW_BALL, Ball { position: clamp_to_box(end, ball.radius, context.get_world_size()), ..ball })
        }));
        [(start, first), (second.map_or(end, |(_, ball)| ball.position), second)]
    }
}

impl Tool for LinkTool {
    fn on_press(&mut self, context: &mut ToolContext) {
        self.from = context.find_ball_at(context.pointer, ATTACH_RADIUS).map(|(handle, _)| handle);
    }

    fn on_release(&mut self, context: &mut ToolContext) {
        let ends = self.get_ends(context);
        if !context.is_dragging() || ends[0].0.distance(ends[1].0) < context.points_to_metres(PICK_RADIUS) {
            return;
        }
        let balls = || ends.iter().filter_map(|(_, ball)| *ball);
        let min_mass =
            balls().filter(|(_, ball)| !ball.fixed).map(|(_, ball)| ball.mass).reduce(f64::min).unwrap_or(1.0);
        let [from, to] =
            ends.map(|(position, ball)| Some(ball.map_or(Value::Pair(position), |(handle, _)| handle.into())));
        let stiffness =
            (self.kind == LinkKind::Spring).then(|| round_to_three_digits(STIFFNESS_PER_MASS * min_mass).min(1e12));
        let link = ListedLink { kind: self.kind, from, to, stiffness, ..ListedLink::default() };
        let new_ball = balls().filter(|(handle, _)| *handle == NEW_BALL).map(|(_, ball)| AnyPart::from(ball));
        context.send(EditRequest::Add { parts: new_ball.chain([link.into()]).collect(), copied: vec![NEW_BALL] });
    }

    fn draw_preview(&self, context: &ToolContext, painter: &PreviewPainter) {
        let draw_end = |(position, ball): PreviewEnd| match ball {
            Some((NEW_BALL, ball)) => draw_ball_preview(&ball, painter),
            Some((_, ball)) => painter.draw_circle(
                position,
                ball.radius + context.points_to_metres(3.0),
                Default::default(),
                painter.theme.accent,
            ),
            None => painter.draw_grip(position),
        };
        if context.is_dragging() {
            let ends = self.get_ends(context);
            painter.draw_accent_line(ends.map(|(position, _)| position));
            ends.into_iter().for_each(draw_end);
            painter.draw_label(context.pointer, format_dimensions(ends.map(|(position, _)| position)));
        } else {
            let ball = context.find_ball_at(context.pointer, ATTACH_RADIUS);
            draw_end((ball.map_or(context.snap_point(context.pointer), |(_, ball)| ball.position), ball));
        }
    }

    fn show_options(&mut self, context: &mut ToolContext, ui: &mut Ui) {
        show_choices(ui, &mut self.kind, LinkKind::ALL, LinkKind::NAMES);
        ui.separator();
        context.view_state.ball_template.show_options(context.simulation, ui);
    }
}

impl EditablePart for ListedLink {
    /// An end that is a fixed point has a grip.
    fn get_grips(&self, _: &View) -> Vec<DVec2> {
        let get_point = |end: &Option<Value>| if let Some(Value::Pair(point)) = *end { Some(point) } else { None };
        [&self.from, &self.to].into_iter().filter_map(get_point).collect()
    }

    /// Dropping the end on another ball attaches it to that ball.
    fn move_grip(&mut self, _: usize, id: PartId, context: &ToolContext) {
        let ball = context.find_ball_at(context.pointer, 0.0).map(|(ball, _)| ball);
        let ball = ball.filter(|ball| !self.get_referenced_balls().contains(ball));
        let point = context.snap_point_excluding(context.pointer, &[id]);
        if let Some(end) = [&mut self.from, &mut self.to].into_iter().find(|end| matches!(end, Some(Value::Pair(_)))) {
            *end = Some(ball.map_or(Value::Pair(point), Value::from));
        }
    }

    fn get_snap_points(&self, _: &View) -> Vec<DVec2> {
        Vec::new()
    }

    fn is_key_shown(&self, key_name: &str) -> bool {
        self.kind == LinkKind::Spring || !matches!(key_name, "stiffness" | "damping")
    }

    fn can_unset_key(&self, _: &str) -> bool {
        false
    }
}
