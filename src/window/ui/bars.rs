//! The tabs and menus along the top, and the timeline and hint along the bottom.

use egui::{Align, Button, DragValue, Frame, Label, Layout, Margin, Panel, RichText, Slider, Ui, vec2};

use crate::files::images::MAX_IMAGE_SIDE;
use crate::integrator::steps_to_seconds;
use crate::model::input::{Edit, Input};
use crate::scenes::{SCENES, WORKSHOP};
use crate::session::SimulationCommand;
use crate::window::file_picker::FileAction;
use crate::window::tools::TOOLS;
use crate::window::widgets::style::to_color32;
use crate::window::{App, AppCommand};

/// The width in points of the tabs and menus when every scene name is shown.
const FULL_TAB_BAR_WIDTH: f32 = 900.0;

fn style_bar(panel: Panel, app: &App) -> Panel {
    panel
        .resizable(false)
        .frame(Frame::NONE.fill(to_color32(app.ui_state.theme.panel)).inner_margin(Margin::symmetric(10, 6)))
}

/// Returns the label of the shortcut that is `keys` together with the platform's command key.
fn format_shortcut(keys: &str) -> String {
    format!("{}+{keys}", if cfg!(target_os = "macos") { "Cmd" } else { "Ctrl" })
}

fn show_menu_item(ui: &mut Ui, app: &mut App, text: &str, shortcut: &str, command: impl Into<AppCommand>) {
    if ui.add(Button::new(text).shortcut_text(shortcut)).clicked() {
        app.commands.push(command.into());
        ui.close();
    }
}

pub fn show_top_bar(app: &mut App, ui: &mut Ui) {
    style_bar(Panel::top("tabs"), app).show(ui, |ui| {
        ui.horizontal(|ui| {
            let (theme, is_browsing) = (app.ui_state.theme, app.ui_state.gallery.is_some());
            let gallery = Button::new(RichText::new("Gallery").size(15.0).color(to_color32(theme.floor)))
                .fill(to_color32(theme.accent));
            if ui.add(gallery.min_size(vec2(78.0, 26.0))).on_hover_text("Every preset and puzzle (G)").clicked() {
                app.commands.push(AppCommand::ToggleGallery);
            }
            let is_narrow = ui.available_width() < FULL_TAB_BAR_WIDTH;
            for (index, scene) in SCENES.iter().enumerate() {
                let is_current = index == app.session.current_scene();
                let name = format!("  {}{}", scene.name[..1].to_uppercase(), &scene.name[1..]);
                let text = format!("{}{}", index + 1, if is_narrow && !is_current { "" } else { &name });
                let tab = Button::selectable(is_current && !is_browsing, RichText::new(text).size(15.0))
                    .min_size(vec2(0.0, 26.0));
                if ui.add(tab).on_hover_text(scene.title).clicked() {
                    app.commands.push(AppCommand::SwitchScene(index));
                }
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for (text, is_on, tooltip, command) in [
                    ("Panel", app.ui_state.is_panel_open, "P", AppCommand::TogglePanel),
                    ("Help", app.ui_state.is_help_open, "H or F1", AppCommand::ToggleHelp),
                    (
                        if app.preferences.muted { "🔇" } else { "🔊" },
                        false,
                        "Sound on or off (M)",
                        AppCommand::ToggleSound,
                    ),
                ] {
                    if ui.add(Button::selectable(is_on, text)).on_hover_text(tooltip).clicked() {
                        app.commands.push(command);
                    }
                }
                ui.visuals_mut().widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;
                let stays_open = egui::containers::menu::MenuConfig::new()
                    .close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
                for (title, menu) in [
                    ("View", show_view_menu as fn(&mut App, &mut Ui)),
                    ("Edit", show_edit_menu),
                    ("File", show_file_menu),
                ] {
                    egui::containers::menu::MenuButton::new(title)
                        .config(stays_open.clone())
                        .ui(ui, |ui| menu(app, ui));
                }
            });
        });
    });
}

fn show_file_menu(app: &mut App, ui: &mut Ui) {
    let show_actions = |ui: &mut Ui, app: &mut App, actions: &[(FileAction, &str)]| {
        for &(action, shortcut) in actions {
            show_menu_item(ui, app, &format!("{}…", action.describe().0), shortcut, AppCommand::PickFile(action));
        }
    };
    show_actions(ui, app, &[(FileAction::Open, &format_shortcut("O"))]);
    ui.add_enabled_ui(!app.preferences.recent_files.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            for path in app.preferences.recent_files.clone() {
                show_menu_item(
                    ui,
                    app,
                    &path.file_name().unwrap_or_default().to_string_lossy(),
                    "",
                    AppCommand::Open(path.clone()),
                );
            }
        })
    });
    show_menu_item(ui, app, "Save", &format_shortcut("S"), AppCommand::Save);
    show_actions(ui, app, &[(FileAction::Save, ""), (FileAction::SaveReplay, &format_shortcut("Shift+S"))]);
    ui.add_enabled_ui(SCENES[app.session.current_scene()] == WORKSHOP, |ui| {
        show_menu_item(ui, app, "Make a puzzle…", "", AppCommand::MakePuzzle)
    })
    .response
    .on_disabled_hover_text("Puzzles are made in the workshop (6).");
    show_menu_item(ui, app, "Unsaved work…", "", AppCommand::ShowUnsaved);
    ui.separator();
    show_actions(
        ui,
        app,
        &[
            (FileAction::ExportState, "CSV"),
            (FileAction::ExportTrace, "CSV"),
            (FileAction::ExportPicture, "PNG"),
            (FileAction::ExportWorksheet, "PNG"),
            (FileAction::ExportAnimation, "GIF"),
        ],
    );
    ui.horizontal(|ui| {
        ui.weak("Size");
        ui.add(DragValue::new(&mut app.export_settings.size.x).range(1..=MAX_IMAGE_SIDE).update_while_editing(false));
        ui.weak("×");
        ui.add(DragValue::new(&mut app.export_settings.size.y).range(1..=MAX_IMAGE_SIDE).update_while_editing(false));
        ui.weak("Film");
        let length =
            DragValue::new(&mut app.export_settings.animation_seconds).range(0.1..=600.0).speed(0.1).suffix(" s");
        ui.add(length)
            .on_hover_text("A film covers this much time up to the present, or from the start if less has passed.");
    });
    ui.separator();
    show_menu_item(ui, app, "Quit", &format_shortcut("Q"), AppCommand::Quit);
}

fn show_edit_menu(app: &mut App, ui: &mut Ui) {
    show_menu_item(ui, app, "Undo", &format_shortcut("Z"), SimulationCommand::Undo);
    show_menu_item(ui, app, "Redo", &format_shortcut("Shift+Z"), SimulationCommand::Redo);
    ui.separator();
    if SCENES[app.session.current_scene()].balls.is_some() {
        show_menu_item(ui, app, "Cut", &format_shortcut("X"), AppCommand::Cut);
        show_menu_item(ui, app, "Copy", &format_shortcut("C"), AppCommand::Copy);
        show_menu_item(ui, app, "Paste", &format_shortcut("V"), AppCommand::Paste);
        show_menu_item(ui, app, "Duplicate", &format_shortcut("D"), AppCommand::Duplicate);
        show_menu_item(ui, app, "Select all", &format_shortcut("A"), AppCommand::SelectAll);
        ui.separator();
    }
    show_menu_item(ui, app, "Restart", "R", SimulationCommand::Restart);
    if app.is_in_puzzles() {
        return;
    }
    show_menu_item(ui, app, "Title and text…", "", AppCommand::EditLesson);
    show_menu_item(ui, app, "Make this moment the start", "", SimulationCommand::StartHere);
    if SCENES[app.session.current_scene()].balls.is_some() {
        show_menu_item(ui, app, "Remove all balls", "", SimulationCommand::ApplyInput(Input::Edit(Edit::Clear)));
    }
}

fn show_view_menu(app: &mut App, ui: &mut Ui) {
    show_menu_item(ui, app, "Fit the scene", "0", AppCommand::FitView);
    show_menu_item(
        ui,
        app,
        if app.ui_state.theme.dark { "Light theme" } else { "Dark theme" },
        "T",
        AppCommand::ToggleTheme,
    );
    show_menu_item(
        ui,
        app,
        if app.viewport.snaps_to_grid { "Do not snap to the grid" } else { "Snap to the grid" },
        "X",
        AppCommand::ToggleGrid,
    );
    let is_hidden = app.is_theory_hidden();
    show_menu_item(
        ui,
        app,
        if is_hidden { "Reveal the theory" } else { "Hide the theory" },
        if is_hidden { "Enter" } else { "" },
        AppCommand::HideTheory(!is_hidden),
    );
    show_menu_item(
        ui,
        app,
        if app.ui_state.is_full_screen { "Leave full screen" } else { "Full screen" },
        "F11",
        AppCommand::ToggleFullScreen,
    );
    show_menu_item(ui, app, "Present to a class", "F5", AppCommand::TogglePresenting);
    show_menu_item(ui, app, "Frame rate and timings", "F3", AppCommand::ToggleTimings);
    ui.separator();
    ui.weak("Size of text and panel");
    egui::gui_zoom::zoom_menu_buttons(ui);
}

pub fn show_bottom_bar(app: &mut App, ui: &mut Ui) {
    style_bar(Panel::bottom("timeline"), app).show(ui, |ui| {
        ui.horizontal(|ui| show_timeline(app, ui));
        let hint = Some(TOOLS[app.viewport.active_tool()].hint).filter(|hint| !hint.is_empty());
        let hint = app
            .get_puzzle_attempt()
            .map_or(hint, |_| super::puzzle::get_tool_hint(TOOLS[app.viewport.active_tool()]).or(hint));
        ui.add(
            Label::new(RichText::new(hint.unwrap_or(SCENES[app.session.current_scene()].hint)).size(13.0).weak())
                .truncate(),
        );
    });
}

pub fn show_timeline(app: &mut App, ui: &mut Ui) {
    let mut commands = Vec::new();
    let mut button = |ui: &mut Ui, text: &str, tooltip: &str, command| {
        if ui.add(Button::new(text).min_size(vec2(30.0, 22.0))).on_hover_text(tooltip).clicked() {
            commands.push(command);
        }
    };
    button(ui, "⟲", "Restart (R)", SimulationCommand::Restart.into());
    button(ui, "‹ step", "Step back (,)", SimulationCommand::StepBack.into());
    button(ui, if app.paused { "⏵" } else { "⏸" }, "Play or pause (Space)", AppCommand::TogglePause);
    button(ui, "step ›", "Step forward (.)", SimulationCommand::StepForward.into());
    ui.add_space(6.0);
    button(ui, "−", "Slower ([)", AppCommand::ChangeSpeed(-1));
    let speed_exponent = app.speed_exponent;
    ui.add_sized(
        [38.0, 22.0],
        Label::new(format!("{}{}×", if speed_exponent < 0 { "1/" } else { "" }, 1 << speed_exponent.abs())),
    );
    button(ui, "+", "Faster (])", AppCommand::ChangeSpeed(1));
    ui.add_space(6.0);

    let published = app.session.published();
    let (mut step, (first, last)) =
        (published.position, published.snapshot.input_history.get_step_range().into_inner());
    ui.spacing_mut().slider_width = (ui.available_width() - 74.0).max(10.0);
    let slider = Slider::new(&mut step, first..=last.max(first + 1))
        .show_value(false)
        .smart_aim(false)
        .clamping(egui::SliderClamping::Edits);
    if ui.add(slider).on_hover_text("Drag to rewind. Acting in the past starts a new future.").changed() {
        commands.push(SimulationCommand::Seek(step).into());
    }
    ui.add_sized([68.0, 22.0], Label::new(format!("{:.2} s", steps_to_seconds(step))));
    app.commands.extend(commands);
}
