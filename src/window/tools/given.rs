//! The tool that places a level's given parts. In a puzzle it replaces the Ball, Link and Magnet tools.

use anyhow::anyhow;

use glam::DVec2;

use super::ball::draw_ball_preview;
use super::magnet::draw_magnet_preview;
use super::preview::format_dimensions;
use super::{PICK_RADIUS, PreviewPainter, Tool, ToolContext};
use crate::model::keys::Value;
use crate::model::{AnyPart, LinkKind, ListedLink, PartId, PartKind, clamp_to_box};
use crate::session::EditRequest;
use crate::window::command::AppCommand;

pub struct GivenPartTool {
    pub kind: PartKind,
}

impl GivenPartTool {
    /// Returns the part that a stroke acts on, with its id if it is already placed. In order of preference, this is the
    /// part under the press, an unplaced part, or the part placed last.
    fn choose_part(&self, context: &ToolContext) -> Option<(Option<PartId>, AnyPart)> {
        let attempt = context.get_attempt()?;
        let placed = |id: PartId| Some((Some(id), context.simulation.get_part(id)?));
        let pressed = context
            .find_part_at(context.get_press_position())
            .filter(|id| id.kind == self.kind && self.kind != PartKind::Link);
        let find_unplaced = || {
            attempt
                .get_unplaced_parts()
                .into_iter()
                .find(|part| part.kind() == self.kind)
                .map(|part| (None, part.clone()))
        };
        pressed
            .and_then(placed)
            .or_else(find_unplaced)
            .or_else(|| placed(*attempt.placed.iter().rfind(|id| id.kind == self.kind)?))
    }

    /// Returns that part at the position where a release would put it, or `None` for a link that is too short or has no
    /// ball at either end.
    fn position_part(&self, context: &ToolContext) -> Option<(Option<PartId>, AnyPart)> {
        let (id, mut part) = self.choose_part(context)?;
        match &mut part {
            AnyPart::Ball(listed) => listed.ball.position = context.snap_ball(context.pointer, listed.ball.radius),
            AnyPart::Magnet(magnet) => {
                magnet.position =
                    clamp_to_box(context.round_point(context.pointer), magnet.radius, context.get_world_size())
            }
            AnyPart::Link(link) => {
                let [from, to] = get_link_ends(context).map(|(_, end)| Some(end));
                let length = link.length.filter(|_| link.kind == LinkKind::Spring);
                *link = ListedLink { from, to, length, ..link.clone() };
            }
            // A player draws walls, and cannot place the other kinds.
            _ => {}
        }
        let is_long_enough = || {
            get_link_ends(context)[0].0.distance(get_link_ends(context)[1].0) > context.points_to_metres(PICK_RADIUS)
        };
        (self.kind != PartKind::Link || is_long_enough() && part.check().is_ok()).then_some((id, part))
    }
}

/// Returns the position of each end of the stroke, and the ball or fixed point that a link would attach to there.
fn get_link_ends(context: &ToolContext) -> [(DVec2, Value); 2] {
    [context.get_press_position(), context.pointer].map(|position| match context.find_ball_at(position, PICK_RADIUS) {
        Some((handle, ball)) => (ball.position, handle.into()),
        None => (context.snap_point(position), Value::Pair(context.snap_point(position))),
    })
}

impl Tool for GivenPartTool {
    fn on_release(&mut self, context: &mut ToolContext) {
        match self.position_part(context) {
            Some((Some(id), part)) => context.send(EditRequest::Replace(id.handle, Box::new(part))),
            Some((None, part)) => context.add_part(part),
            None => context
                .commands
                .push(AppCommand::ReportError(anyhow!("Drag from a ball to where its other end is to be tied."))),
        }
    }

    fn draw_preview(&self, context: &ToolContext, painter: &PreviewPainter) {
        match self
            .position_part(context)
            .filter(|(id, _)| id.is_none() || context.press.is_some())
            .map(|(_, part)| part)
        {
            Some(AnyPart::Ball(listed)) => draw_ball_preview(&listed.ball, painter),
            Some(AnyPart::Magnet(magnet)) => draw_magnet_preview(&magnet, painter),
            _ if self.kind == PartKind::Link => {
                let positions = get_link_ends(context).map(|(position, _)| position);
                painter.draw_accent_line(positions);
                positions.into_iter().for_each(|position| painter.draw_grip(position));
                context.is_dragging().then(|| painter.draw_label(context.pointer, format_dimensions(positions)));
            }
            _ => {}
        }
    }
}
