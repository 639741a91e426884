//! The Play tool: kicks and throws balls, and otherwise forwards the pointer to the scene.

use egui::{CursorIcon, Key};
use glam::DVec2;

use super::{Icon, IconShape, PICK_RADIUS, PreviewPainter, Tool, ToolContext, ToolInfo, velocity_grip};
use crate::model::input::{Edit, Input, Pointer};
use crate::model::keys::Value;
use crate::model::{Handle, PartId, PartKind, clamp_velocity};
use crate::readouts::format_rounded;

use crate::session::{EditRequest, SimulationCommand};
use crate::window::command::AppCommand;

pub const INFO: ToolInfo = ToolInfo {
    name: "Play",
    key: Key::Escape,
    tooltip: "Kick the balls, or drag one and throw it. While paused, a click selects.",
    hint: "",
    icon: Icon(&[IconShape::Line(&[
        [5.0, 2.0],
        [5.0, 16.0],
        [8.6, 12.6],
        [11.2, 18.4],
        [13.6, 17.3],
        [11.0, 11.6],
        [16.0, 11.4],
        [5.0, 2.0],
    ])]),
    cursor: CursorIcon::Default,
    required_kind: PartKind::Ball,
    create: || Box::new(PlayTool::Idle),
};

#[derive(Clone, Copy)]
enum PlayTool {
    Idle,
    /// The pointer is forwarded to the scene. Holds the last position that was sent.
    Point(DVec2),
    /// A ball or magnet is held at `offset` from its centre. While paused, a drag sets its position directly. Otherwise
    /// a ball is pulled towards the pointer, which sets `was_carried`.
    Hold {
        part: PartId,
        offset: DVec2,
        last: Option<DVec2>,
        was_carried: bool,
        kicks: bool,
    },
    Aim(Handle),
}

fn send_pointer(context: &mut ToolContext, position: DVec2, held: bool) {
    let is_on_magnet =
        context.get_balls().and_then(|balls| balls.as_system()).is_some_and(|system| system.has_magnet_at(position));
    if held && context.get_balls().is_some() && context.simulation.start.scene.flip.is_none() && !is_on_magnet {
        context.commands.push(AppCommand::ShowKick(position));
    }
    context.send(SimulationCommand::ApplyInput(Input::Pointer(Pointer { position, held })));
}

impl Tool for PlayTool {
    fn on_press(&mut self, context: &mut ToolContext) {
        let selects = context.get_balls().is_some() && (context.paused || context.modifiers.shift);
        let is_on_magnet = context
            .get_balls()
            .and_then(|balls| balls.as_system())
            .is_some_and(|system| system.has_magnet_at(context.pointer));
        let ball =
            context.find_ball_at(context.pointer, if selects { PICK_RADIUS } else { 3.0 }).filter(|_| !is_on_magnet);
        let part =
            ball.map(|(ball, _)| PartKind::Ball.id(ball)).or(context.find_part_at(context.pointer).filter(|_| selects));
        let centre = part.and_then(|part| context.simulation.get_part(part)).and_then(|part| part.get_position());
        if let Some(ball) = velocity_grip::find_aimed_ball(context) {
            context.commands.extend((!context.paused).then_some(AppCommand::TogglePause));
            return *self = Self::Aim(ball);
        }
        if selects {
            context.select_parts(part);
        }
        // In a scene where a press places its own magnet, the press is forwarded even while paused.
        let has_own_magnet =
            context.simulation.start.scene.flip.is_some() && part.is_none() && !context.modifiers.shift;
        *self = match part.zip(centre).filter(|(part, _)| context.paused || part.kind == PartKind::Ball) {
            Some((part, centre)) => {
                Self::Hold { part, offset: context.pointer - centre, last: None, was_carried: false, kicks: !selects }
            }
            None if selects && !has_own_magnet => Self::Idle,
            None => {
                send_pointer(context, context.pointer, true);
                Self::Point(context.pointer)
            }
        };
    }

    fn on_drag(&mut self, context: &mut ToolContext) {
        match self {
            Self::Point(last) if *last != context.pointer => {
                *last = context.pointer;
                context.send(SimulationCommand::Drag(context.pointer));
            }
            Self::Hold { part, offset, last, was_carried, .. }
                if context.is_dragging() && context.simulation.get_part(*part).is_some() =>
            {
                let is_carried = !context.paused && part.kind == PartKind::Ball;
                let to = if is_carried {
                    context.pointer - *offset
                } else {
                    context.get_drag_position(*part, context.pointer - *offset)
                };
                if last.replace(to) != Some(to) {
                    *was_carried |= is_carried;
                    match is_carried {
                        true => context.send(Edit::Carry(part.handle, to)),
                        false => context.send(EditRequest::Set(vec![*part], "position", Some(Value::Pair(to)))),
                    }
                }
            }
            Self::Aim(ball) => velocity_grip::aim_ball(context, *ball),
            _ => {}
        }
    }

    fn on_release(&mut self, context: &mut ToolContext) {
        match std::mem::replace(self, Self::Idle) {
            Self::Point(_) => send_pointer(context, context.pointer, false),
            Self::Hold { was_carried: true, .. } => context.send(Edit::Throw(clamp_velocity(context.pointer_velocity))),
            Self::Hold { kicks: true, .. } if !context.is_dragging() => {
                [true, false].into_iter().for_each(|held| send_pointer(context, context.get_press_position(), held))
            }
            _ => {}
        }
    }

    fn draw_preview(&self, context: &ToolContext, painter: &PreviewPainter) {
        match *self {
            Self::Hold { part, last: Some(position), was_carried: false, .. } if context.is_dragging() => {
                let Some((anchor, length)) = context.find_pendulum(part) else { return };
                let swing = (position - anchor).perp().to_angle().to_degrees().abs();
                painter.draw_label(context.pointer, format!("{} m   {swing:.1}° aside", format_rounded(length, 4)));
            }
            _ if context.press.is_some() => {}
            _ => context.find_ball_at(context.pointer, 3.0).into_iter().for_each(|(_, ball)| {
                painter.draw_circle(
                    ball.position,
                    ball.radius + context.points_to_metres(3.0),
                    Default::default(),
                    painter.theme.text.scale_alpha(0.4),
                )
            }),
        }
    }
}
