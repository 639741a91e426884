//! The side panel: preset, readouts, settings and plots, with the inspector covering its lower part.

use egui::{
    Align, Button, CentralPanel, CollapsingHeader, ComboBox, Frame, Layout, Margin, Panel, RichText, ScrollArea, Ui,
};

use super::{design, inspector, lesson, puzzle, settings};
use crate::files::presets;
use crate::model::params::{Param, Visibility};
use crate::scenes::balls::generator::COUNT;
use crate::session::SimulationCommand;
use crate::timeline::TimelineSnapshot;
use crate::window::graph::{Graph, GraphDetail, GraphId};
use crate::window::widgets::style::{show_heading, to_color32};
use crate::window::widgets::{charts, impact_table, readouts};
use crate::window::{App, AppCommand};

/// In points. A shorter panel shows its settings before any plot.
const TALL_PANEL_HEIGHT: f32 = 600.0;
const FIRST_PLOT_HEIGHT: f32 = 178.0;

pub fn show(app: &mut App, ui: &mut Ui) {
    let width = (0.28 * ui.available_width()).clamp(264.0, 330.0).min(ui.available_width());
    let frame = Frame::NONE.fill(to_color32(app.ui_state.theme.panel));
    Panel::right("panel").resizable(false).exact_size(width).frame(frame).show(ui, |ui| {
        let is_tall = ui.available_height() > TALL_PANEL_HEIGHT;
        if app.get_puzzle_attempt().is_none() && app.ui_state.design.is_none() {
            inspector::show(app, ui);
        }
        CentralPanel::default().frame(frame.inner_margin(Margin { left: 12, right: 2, top: 8, bottom: 4 })).show(
            ui,
            |ui| {
                ScrollArea::vertical().id_salt(app.session.published().scene_index).auto_shrink(false).show(ui, |ui| {
                    // Leaves a margin for the floating scroll bar.
                    ui.set_width((ui.available_width() - 10.0).max(1.0));
                    match (app.get_puzzle_attempt(), &app.ui_state.design) {
                        (Some(_), _) => puzzle::show_panel(app, ui),
                        (None, Some(_)) => design::show(app, ui),
                        (None, None) => show_contents(app, is_tall, ui),
                    }
                });
            },
        );
    });
}

fn show_contents(app: &mut App, is_tall: bool, ui: &mut Ui) {
    let (published, theme, shows_theory) =
        (app.session.published().clone(), app.ui_state.theme, !app.is_theory_hidden());
    let TimelineSnapshot { now, input_history, readouts } = &*published.snapshot;
    show_preset_row(app, ui);
    lesson::show(input_history, theme, ui);
    readouts::show(&readouts::filter_readouts(readouts, true, shows_theory), theme, ui);
    if readouts.iter().any(|readout| !readout.main) {
        CollapsingHeader::new(RichText::new("More readouts").weak())
            .id_salt("more_readouts")
            .show_unindented(ui, |ui| {
                readouts::show(&readouts::filter_readouts(readouts, false, shows_theory), theme, ui)
            });
    }
    let impact = now.scene.balls().and_then(|balls| balls.as_system()?.last_impact.as_ref());
    let graph_settings = &app.view_state().graph_settings;
    let mut graph_ids = graph_settings
        .list_graphs(&published)
        .into_iter()
        .filter(|graph_id| graph_settings.enlarged.as_ref() != Some(graph_id))
        .collect::<Vec<_>>()
        .into_iter();
    // The table takes the position and height of the first plot, so that an impact does not shift the settings.
    if is_tall && (impact.is_some() || graph_ids.len() > 0) {
        ui.scope(|ui| {
            ui.set_min_height(FIRST_PLOT_HEIGHT);
            match impact {
                Some(impact) => impact_table::show(impact, shows_theory, theme, ui),
                None => {
                    if let Some(graph_id) = graph_ids.next() {
                        show_plot(app, graph_id, ui);
                    }
                }
            }
        });
    }

    show_heading(ui, "Settings", theme);
    let (params, values) = (now.start.scene.params.iter(), app.session.get_pending_params());
    let is_main = |param: &Param| match param.visibility {
        Visibility::Always => true,
        Visibility::IfChanged => input_history.opened_params.get(param) != param.default,
        Visibility::IfUnlisted => {
            !input_history.lists_balls() || param.name == COUNT.name && input_history.opened_params.get(param) > 0.0
        }
        Visibility::Collapsed => false,
    };
    let mut show_setting =
        |param, ui: &mut Ui| settings::show(param, &values, &input_history.opened_params, &mut app.commands, ui);
    for param in params.clone().filter(|param| is_main(param)) {
        show_setting(param, ui);
    }
    CollapsingHeader::new(RichText::new("More settings").weak()).id_salt("more_settings").show_unindented(ui, |ui| {
        for param in params.filter(|param| !is_main(param)) {
            show_setting(param, ui);
        }
    });
    if let Some(impact) = impact.filter(|_| !is_tall) {
        impact_table::show(impact, shows_theory, theme, ui);
    }
    for graph_id in graph_ids {
        show_plot(app, graph_id, ui);
    }
}

fn show_plot(app: &mut App, graph_id: GraphId, ui: &mut Ui) {
    let (theme, detail) =
        (app.ui_state.theme, GraphDetail { zoom: None, point_count: 400, shows_theory: !app.is_theory_hidden() });
    let Some(graph) = Graph::build(&graph_id, app.session.published(), &app.view_state().graph_settings, detail) else {
        return;
    };
    ui.scope(|ui| {
        ui.set_max_width((ui.available_width() - 62.0).max(1.0));
        show_heading(ui, &graph.title, theme);
    });
    let corner = egui::Rect::from_min_size(ui.cursor().right_top() - egui::vec2(58.0, 21.0), egui::vec2(58.0, 18.0));
    if ui.place(corner, Button::new(RichText::new("Enlarge").small()).small()).clicked() {
        app.commands.push(AppCommand::EnlargeGraph(Some(graph_id)));
    }
    let interaction = charts::show(&graph, Some(132.0), None, theme, ui);
    app.commands.extend(
        interaction.and_then(|interaction| interaction.clicked_step).map(|step| SimulationCommand::Seek(step).into()),
    );
}

fn show_preset_row(app: &mut App, ui: &mut Ui) {
    let snapshot = app.session.published().snapshot.clone();
    let TimelineSnapshot { now, input_history, .. } = &*snapshot;
    let (start, version, scene) = (now.start.clone(), input_history.version, now.start.scene);
    let file = app.session.shared.autosave.find_file(version.work);
    let file = file.as_ref().and_then(|path| path.file_name()).map(|name| name.display().to_string());
    let (lessons, current) = (presets::get_lessons(scene), input_history.preset().filter(|_| file.is_none()));
    ui.horizontal(|ui| {
        let is_saved = app.session.shared.autosave.is_saved(version);
        let kind = format!("{}{}", if file.is_some() { "File" } else { "Preset" }, if is_saved { "" } else { " *" });
        let label = settings::show_label(ui, 46.0, &kind);
        (!is_saved).then(|| label.on_hover_text("You have edits that only the autosave holds."));
        ui.scope(|ui| {
            // A long file name must leave space for the buttons.
            ui.set_max_width((ui.available_width() - 92.0).max(1.0));
            ComboBox::from_id_salt("preset")
                .width(ui.available_width().min(124.0))
                .height(400.0)
                .truncate()
                .selected_text(current.map_or(file.as_deref().unwrap_or("your own"), |index| scene.presets[index]))
                .show_ui(ui, |ui| {
                    for (index, name) in scene.presets.iter().enumerate() {
                        if ui
                            .selectable_label(current == Some(index), *name)
                            .on_hover_text(&lessons[index].about)
                            .clicked()
                        {
                            app.commands.push(SimulationCommand::LoadPreset(index).into());
                        }
                    }
                });
        });
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().button_padding.x = 4.0;
            if ui.button("Text").on_hover_text("Write the scene's title, and a question for a class.").clicked() {
                app.commands.push(AppCommand::EditLesson);
            }
            if ui
                .button("Seed")
                .on_hover_text(format!("Start again with other random numbers. The seed is now {}.", start.seed))
                .clicked()
            {
                app.commands.push(SimulationCommand::NewSeed.into());
            }
        });
    });
}
