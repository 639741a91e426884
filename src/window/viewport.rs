//! The part of the window that shows the scene. It handles panning and zooming, and passes other pointer input to the
//! active tool.

use egui::{Event, Modifiers, PointerButton, Pos2, Rect, Ui};
use glam::{DVec2, Vec2};

use super::camera::ZOOM_PER_NOTCH;
use super::command::AppCommand;
use super::tools::{GivenPartTool, PICK_RADIUS, Press, PreviewPainter, TOOLS, Tool, ToolContext};
use super::view_state::ViewState;
use super::widgets::style::to_color32;
use crate::canvas::{Theme, View};
use crate::model::{Ball, PartKind, clamp_to_box};
use crate::session::EditRequest;
use crate::simulation::Simulation;

pub struct Viewport {
    /// The viewport's rectangle in the last frame.
    pub area: Rect,
    /// In the order of [`TOOLS`].
    tools: Vec<Box<dyn Tool>>,
    active_tool: usize,
    /// Whether points snap to the grid.
    pub snaps_to_grid: bool,
    /// The stroke in progress, and its start time.
    press: Option<(Press, f64)>,
    /// The button that is panning.
    pan_button: Option<PointerButton>,
    pointer: Pos2,
    /// In points per second.
    pointer_velocity: egui::Vec2,
    modifiers: Modifiers,
    /// The pointer's world position, if it is over the scene.
    pub hovered_position: Option<DVec2>,
    /// Wheel notches of zoom that were requested from the keyboard.
    pending_zoom: f32,
}

/// The state that the viewport needs to handle one frame's events.
pub struct ViewportContext<'a> {
    pub area: Rect,
    pub pixels_per_point: f32,
    pub simulation: &'a Simulation,
    pub view_state: &'a mut ViewState,
    pub paused: bool,
    pub commands: &'a mut Vec<AppCommand>,
}

impl ViewportContext<'_> {
    fn get_world_size(&self) -> DVec2 {
        self.simulation.scene.get_size(&self.simulation.params)
    }

    pub fn get_view(&self) -> View {
        let size = Vec2::new(self.area.width(), self.area.height()) * self.pixels_per_point;
        self.view_state.camera.compute_view(self.get_world_size(), size.round(), self.pixels_per_point)
    }

    fn to_world(&self, point: Pos2) -> DVec2 {
        let offset = (point - self.area.min) * self.pixels_per_point;
        self.get_view().to_world(Vec2::new(offset.x, offset.y)).clamp(DVec2::splat(-1e9), DVec2::splat(1e9))
    }

    fn zoom(&mut self, notches: f32, pivot: Pos2) {
        let (pivot, view, world_size) = (self.to_world(pivot), self.get_view(), self.get_world_size());
        self.view_state.camera.zoom_about(ZOOM_PER_NOTCH.powf(notches.into()), pivot, &view, world_size);
    }
}

/// Handles a right click with any tool. A new ball copies the selected ball, or else the last movable one.
fn add_or_remove_ball(tool_context: &mut ToolContext) {
    let (Some(balls), Some(kind)) = (tool_context.get_balls(), &tool_context.simulation.start.scene.balls) else {
        return;
    };
    if tool_context.get_attempt().is_some() {
        return tool_context.send(EditRequest::Remove(Vec::from_iter(tool_context.find_part_at(tool_context.pointer))));
    }
    if let Some((ball, _)) = tool_context.find_ball_at(tool_context.pointer, 2.0) {
        return tool_context.send(EditRequest::Remove(vec![PartKind::Ball.id(ball)]));
    }
    let selected = tool_context.view_state.get_selected_ball().and_then(|ball| tool_context.get_ball(ball));
    let template =
        selected.into_iter().chain((0..balls.count()).rev().map(|id| balls.get_ball(id))).find(|ball| !ball.fixed);
    let template = template.unwrap_or(tool_context.view_state.ball_template.build_ball(tool_context.simulation));
    let (radius, color) =
        (template.radius.min(0.5 * tool_context.get_world_size().min_element()), (kind.color)(balls.count()));
    let position = clamp_to_box(tool_context.pointer, radius, tool_context.get_world_size());
    tool_context.add_part(Ball { position, velocity: DVec2::ZERO, angle: 0.0, spin: 0.0, radius, color, ..template });
}

impl Default for Viewport {
    fn default() -> Self {
        Self {
            area: Rect::ZERO,
            tools: TOOLS.iter().map(|tool| (tool.create)()).collect(),
            active_tool: 0,
            snaps_to_grid: false,
            press: None,
            pan_button: None,
            pointer: Pos2::ZERO,
            pointer_velocity: egui::Vec2::ZERO,
            modifiers: Modifiers::NONE,
            hovered_position: None,
            pending_zoom: 0.0,
        }
    }
}

impl Viewport {
    /// The index of the active tool.
    pub fn active_tool(&self) -> usize {
        self.active_tool
    }

    /// Any stroke must have been [cancelled](Self::cancel_stroke) first.
    pub fn select_tool(&mut self, tool: usize) {
        self.active_tool = tool;
    }

    pub fn is_pressed(&self) -> bool {
        self.press.is_some()
    }

    fn with_tool_context(
        &mut self,
        context: &mut ViewportContext,
        action: impl FnOnce(&mut dyn Tool, &mut ToolContext),
    ) {
        let (view, position) = (context.get_view(), context.to_world(self.pointer));
        let velocity =
            DVec2::new(self.pointer_velocity.x.into(), (-self.pointer_velocity.y).into()) * view.points_to_metres(1.0);
        let mut tool_context = ToolContext {
            simulation: context.simulation,
            view_state: context.view_state,
            view,
            paused: context.paused,
            snaps_to_grid: self.snaps_to_grid,
            pointer: position,
            pointer_velocity: if velocity.is_finite() { velocity } else { DVec2::ZERO },
            modifiers: self.modifiers,
            press: self.press.as_ref().map(|(press, _)| press),
            commands: context.commands,
        };
        match TOOLS[self.active_tool]
            .get_created_kind()
            .filter(|&kind| kind != PartKind::Wall && tool_context.get_attempt().is_some())
        {
            Some(kind) => action(&mut GivenPartTool { kind }, &mut tool_context),
            None => action(&mut *self.tools[self.active_tool], &mut tool_context),
        }
    }

    /// Handles the frame's events in order. `is_over_scene` says whether a press at a point hits the scene.
    pub fn handle_input(
        &mut self,
        input: &egui::InputState,
        is_over_scene: impl Fn(Pos2) -> bool,
        context: &mut ViewportContext,
    ) {
        (self.area, self.pointer_velocity) = (context.area, input.pointer.velocity());
        if self.pending_zoom != 0.0 {
            context.zoom(std::mem::take(&mut self.pending_zoom), context.area.center());
        }
        for event in &input.events {
            match *event {
                Event::ModifiersChanged(modifiers) => self.modifiers = modifiers,
                Event::PointerMoved(to) => self.handle_move(to, context),
                Event::PointerButton { pos, button, pressed: true, modifiers }
                    if is_over_scene(pos) && self.press.is_none() && self.pan_button.is_none() =>
                {
                    (self.pointer, self.modifiers) = (pos, modifiers);
                    self.handle_press(button, input.time, context);
                }
                Event::PointerButton { pos, button, pressed: false, modifiers }
                    if button == self.pan_button.unwrap_or(PointerButton::Primary) =>
                {
                    self.modifiers = modifiers;
                    self.handle_move(pos, context);
                    self.handle_release(context);
                }
                Event::WindowFocused(false) => {
                    self.pointer_velocity = egui::Vec2::ZERO;
                    self.handle_release(context);
                }
                // A trackpad pinch arrives as a wheel event with Ctrl, and a sideways swipe as the wheel's x axis.
                Event::MouseWheel { delta, .. } if is_over_scene(self.pointer) => {
                    if delta.x.abs() > delta.y.abs() {
                        context.view_state.camera.pan_by_step(DVec2::NEG_X * f64::from(0.5 * delta.x));
                    } else {
                        context.zoom(delta.y, self.pointer);
                    }
                }
                _ => {}
            }
        }
        if let Some((press, started_at)) = &mut self.press {
            press.seconds = input.time - *started_at;
            self.with_tool_context(context, |tool, tool_context| tool.on_drag(tool_context));
        }
        self.hovered_position =
            (self.press.is_some() || is_over_scene(self.pointer)).then(|| context.to_world(self.pointer));
    }

    fn handle_press(&mut self, button: PointerButton, time: f64, context: &mut ViewportContext) {
        context.commands.push(AppCommand::StartGesture);
        let is_pan = button == PointerButton::Middle || self.modifiers.command || self.modifiers.alt;
        context.commands.extend((context.simulation.scene.attempt().is_some() && !is_pan).then_some(AppCommand::Retry));
        if button == PointerButton::Secondary {
            self.with_tool_context(context, |_, tool_context| add_or_remove_ball(tool_context));
        } else if button != PointerButton::Primary || self.modifiers.command || self.modifiers.alt {
            // A trackpad has no middle button.
            self.pan_button = Some(button);
        } else {
            self.press =
                Some((Press { path: vec![context.to_world(self.pointer)], seconds: 0.0, is_drag: false }, time));
            self.with_tool_context(context, |tool, tool_context| tool.on_press(tool_context));
        }
    }

    fn handle_move(&mut self, to: Pos2, context: &mut ViewportContext) {
        let (from, point) = (context.to_world(std::mem::replace(&mut self.pointer, to)), context.to_world(to));
        if self.pan_button.is_some() {
            let world_size = context.get_world_size();
            context.view_state.camera.pan(from - point, world_size);
        } else if let Some((press, _)) = self.press.as_mut().filter(|_| from != point) {
            press.is_drag |= press.path[0].distance(point) > context.get_view().points_to_metres(0.5 * PICK_RADIUS);
            press.path.push(point);
        }
    }

    fn handle_release(&mut self, context: &mut ViewportContext) {
        if self.press.is_some() {
            self.with_tool_context(context, |tool, tool_context| {
                tool.on_drag(tool_context);
                tool.on_release(tool_context);
            });
        }
        (self.press, self.pan_button) = (None, None);
    }

    pub fn show_tool_options(&mut self, context: &mut ViewportContext, ui: &mut Ui) {
        self.with_tool_context(context, |tool, tool_context| tool.show_options(tool_context, ui));
    }

    /// Draws the snapping grid, the tool's preview, and the tool's icon beside the pointer.
    pub fn draw_preview(&mut self, context: &mut ViewportContext, theme: Theme, ui: &Ui) {
        let (preview, info) = (
            PreviewPainter { painter: ui.painter().with_clip_rect(context.area), view: context.get_view(), theme },
            TOOLS[self.active_tool],
        );
        let (is_hovered, is_building_tool) =
            (self.hovered_position.is_some() && self.pan_button.is_none(), self.active_tool > 0);
        self.with_tool_context(context, |tool, tool_context| {
            if tool_context.snaps_to_grid && is_building_tool && is_hovered {
                let grid_offsets = (0..81).map(|index| DVec2::new(f64::from(index % 9 - 4), f64::from(index / 9 - 4)));
                for offset in grid_offsets.filter(|offset| offset.length() < 4.3) {
                    let position = preview.to_screen(
                        tool_context.round_point(tool_context.pointer) + offset * tool_context.get_grid_spacing(),
                    );
                    preview.painter.circle_filled(
                        position,
                        1.3,
                        to_color32(theme.muted.scale_alpha(1.0 - 0.2 * offset.length() as f32)),
                    );
                }
            }
            if is_hovered {
                tool.draw_preview(tool_context, &preview);
            }
        });
        if is_hovered && is_building_tool {
            ui.ctx().set_cursor_icon(info.cursor);
            info.icon.paint(
                &preview.painter,
                Rect::from_min_size(self.pointer + egui::vec2(12.0, 12.0), egui::Vec2::splat(15.0)),
                to_color32(theme.text),
            );
        }
    }

    pub fn zoom_by(&mut self, notches: f32) {
        self.pending_zoom += notches;
    }

    /// Discards the stroke in progress because its scene, step or tool has changed, and returns whether there was one.
    pub fn cancel_stroke(&mut self) -> bool {
        self.pan_button = None;
        self.press.take().is_some()
    }
}
