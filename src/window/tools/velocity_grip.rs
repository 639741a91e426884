//! The grip at the tip of a ball's velocity arrow, which is dragged to aim the ball.

use glam::DVec2;

use super::context::{PICK_RADIUS, ToolContext};
use crate::canvas::View;
use crate::model::keys::Value;
use crate::model::{Ball, Handle, PartKind, clamp_velocity};
use crate::scenes::balls::drawing::ARROW_SECONDS;
use crate::session::EditRequest;

/// Returns the position of a ball's velocity grip: the tip of its arrow, or a minimum distance from the ball if the
/// arrow is short.
pub fn get_velocity_grip(ball: &Ball, position: DVec2, view: &View) -> DVec2 {
    let length = (ball.velocity.length() * ARROW_SECONDS).max(view.points_to_metres(2.0 * PICK_RADIUS));
    position + ball.velocity.normalize_or(DVec2::X) * (ball.radius + length)
}

/// Returns the selected ball if the pointer is on its velocity grip.
pub fn find_aimed_ball(context: &ToolContext) -> Option<Handle> {
    let is_on_grip = |ball: Ball| {
        !ball.fixed
            && get_velocity_grip(&ball, ball.position, &context.view).distance(context.pointer)
                < context.points_to_metres(PICK_RADIUS)
    };
    context.view_state.get_selected_ball().filter(|&ball| context.get_ball(ball).is_some_and(is_on_grip))
}

/// Sets a ball's velocity so that its arrow ends at the pointer.
pub fn aim_ball(context: &mut ToolContext, handle: Handle) {
    let Some(ball) = context.get_ball(handle).filter(|_| context.is_dragging()) else { return };
    let offset = if context.modifiers.shift {
        context.snap_line_end(ball.position, context.pointer, &[])
    } else {
        context.pointer
    } - ball.position;
    let velocity =
        clamp_velocity(offset.normalize_or_zero() * ((offset.length() - ball.radius).max(0.0) / ARROW_SECONDS));
    if velocity != ball.velocity {
        context.send(EditRequest::Set(vec![PartKind::Ball.id(handle)], "velocity", Some(Value::Pair(velocity))));
    }
}
