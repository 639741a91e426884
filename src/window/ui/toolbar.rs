//! The toolbar beside the viewport, and the active tool's options above it.

use egui::{
    Align, Align2, Button, FontId, Frame, Layout, Margin, Panel, Rect, Sense, Ui, WidgetInfo, WidgetType, vec2,
};

use crate::scenes::SCENES;
use crate::session::SimulationCommand;
use crate::window::tools::{TOOLS, ToolInfo};
use crate::window::widgets::style::to_color32;
use crate::window::{App, AppCommand};

const WIDTH: f32 = 54.0;

pub fn show(app: &mut App, ui: &mut Ui) {
    let (scene, frame) =
        (SCENES[app.session.published().scene_index], Frame::NONE.fill(to_color32(app.ui_state.theme.panel)));
    let tools: Vec<_> = TOOLS
        .iter()
        .enumerate()
        .filter(|(_, tool)| {
            tool.supports_scene(scene) && app.get_puzzle_attempt().is_none_or(|attempt| tool.is_useful_in(attempt))
        })
        .collect();
    if tools.is_empty() {
        return;
    }
    Panel::left("tools").resizable(false).exact_size(WIDTH).frame(frame.inner_margin(Margin::same(3))).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let height = (ui.available_height() / TOOLS.len() as f32).floor().clamp(1.0, 50.0);
        for (index, tool) in tools {
            show_tool_button(app, index, tool, height, ui);
        }
    });
    Panel::top("choices")
        .resizable(false)
        .exact_size(if app.get_puzzle_attempt().is_some() { 40.0 } else { 32.0 })
        .frame(frame.inner_margin(Margin::symmetric(8, 0)))
        .show(ui, |ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for (text, is_on, tooltip, command) in [
                    ("Redo", false, "Ctrl+Shift+Z", SimulationCommand::Redo.into()),
                    ("Undo", false, "Ctrl+Z", SimulationCommand::Undo.into()),
                    ("Grid", app.viewport.snaps_to_grid, "Snap to the grid (X)", AppCommand::ToggleGrid),
                ] {
                    // A narrow window needs this space for the tool's options.
                    let fits = ui.available_width() > if app.get_puzzle_attempt().is_some() { 740.0 } else { 400.0 };
                    app.commands.extend(
                        (fits && ui.add(Button::selectable(is_on, text)).on_hover_text(tooltip).clicked())
                            .then_some(command),
                    );
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    if app.get_puzzle_attempt().is_some() {
                        super::puzzle::show_controls(app, ui);
                        if TOOLS[app.viewport.active_tool()].key != egui::Key::W {
                            return;
                        }
                    }
                    let (viewport, mut viewport_context) = app.split_viewport(app.viewport.area, ui);
                    viewport.show_tool_options(&mut viewport_context, ui);
                });
            });
        });
}

fn show_tool_button(app: &mut App, index: usize, tool: &ToolInfo, height: f32, ui: &mut Ui) {
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::CLICK);
    let (is_active, theme) = (index == app.viewport.active_tool(), app.ui_state.theme);
    response.widget_info(|| WidgetInfo::selected(WidgetType::Button, true, is_active, tool.name));
    if is_active || response.hovered() {
        ui.painter().rect_filled(
            area.shrink(1.0),
            6.0,
            ui.style().interact_selectable(&response, is_active).weak_bg_fill,
        );
    }
    let (color, has_label) = (to_color32(if is_active { theme.text } else { theme.muted }), height >= 34.0);
    let icon = Rect::from_center_size(
        area.center() - vec2(0.0, if has_label { 6.0 } else { 0.0 }),
        egui::Vec2::splat((0.46 * height).clamp(16.0, 22.0)),
    );
    tool.icon.paint(ui.painter(), icon, color);
    if has_label {
        ui.painter().text(
            icon.center_bottom() + vec2(0.0, 2.0),
            Align2::CENTER_TOP,
            tool.name,
            FontId::proportional(10.5),
            color,
        );
    }
    if response.on_hover_text(format!("{} ({})\n{}", tool.name, tool.key.name(), tool.tooltip)).clicked() {
        app.commands.push(AppCommand::SelectTool(index));
    }
}
