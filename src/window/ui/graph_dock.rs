//! The large graph under the viewport, which can be zoomed and exported.

use egui::{Align, ComboBox, Frame, Layout, Margin, Panel, Ui};
use glam::DVec2;

use crate::session::SimulationCommand;
use crate::timeline::BallQuantity;
use crate::window::graph::{Graph, GraphDetail, GraphId};
use crate::window::widgets::charts::{self, PlotInteraction};
use crate::window::widgets::style::to_color32;
use crate::window::{App, AppCommand, FileAction};

pub fn show(app: &mut App, ui: &mut Ui) {
    let graph_settings = &app.view_state().graph_settings;
    let Some(graph_id) =
        graph_settings.enlarged.filter(|id| graph_settings.list_graphs(app.session.published()).contains(id))
    else {
        return;
    };
    let frame = Frame::NONE.fill(to_color32(app.ui_state.theme.panel)).inner_margin(Margin::symmetric(10, 6));
    Panel::bottom("dock").resizable(false).exact_size(0.44 * ui.available_height()).frame(frame).show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for (text, tooltip, command) in [
                    ("×", "Put the graph back in the panel", AppCommand::EnlargeGraph(None)),
                    ("CSV", "Export its numbers", AppCommand::PickFile(FileAction::ExportGraphTable)),
                    ("PNG", "Export it as a picture", AppCommand::PickFile(FileAction::ExportGraphPicture)),
                ] {
                    app.commands.extend(ui.button(text).on_hover_text(tooltip).clicked().then_some(command));
                }
                let graph_settings = &mut app.view_state_mut().graph_settings;
                graph_settings.zoom.take_if(|_| ui.button("Whole run").clicked());
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| show_graph_selectors(app, &graph_id, ui));
            });
        });
        show_large_graph(app, &graph_id, ui);
    });
}

/// Shows the selectors for the graph, and for the x axis of the ball graph.
pub fn show_graph_selectors(app: &mut App, graph_id: &GraphId, ui: &mut Ui) {
    let published = app.session.published().clone();
    let get_title = |id: GraphId| id.find_chart(&published).map_or("Chosen balls", |chart| &chart.title);
    ComboBox::from_id_salt("topic").truncate().selected_text(get_title(*graph_id)).show_ui(ui, |ui| {
        for other in app.view_state().graph_settings.list_graphs(app.session.published()) {
            if ui.selectable_label(other == *graph_id, get_title(other)).clicked() {
                app.commands.push(AppCommand::EnlargeGraph(Some(other)));
            }
        }
    });
    if *graph_id == GraphId::Balls {
        let (graph_settings, name) = (&mut app.view_state_mut().graph_settings, |quantity: Option<BallQuantity>| {
            quantity.map_or("time", BallQuantity::name)
        });
        ui.weak("against");
        ComboBox::from_id_salt("against")
            .width(60.0)
            .height(300.0)
            .selected_text(name(graph_settings.x_quantity))
            .show_ui(ui, |ui| {
                for x_quantity in [None].into_iter().chain(BallQuantity::ALL.iter().copied().map(Some)) {
                    if ui.selectable_value(&mut graph_settings.x_quantity, x_quantity, name(x_quantity)).changed() {
                        graph_settings.zoom = None;
                    }
                }
            });
    }
}

/// Shows the graph in all of the available space. The wheel zooms it and a drag pans it.
pub fn show_large_graph(app: &mut App, graph_id: &GraphId, ui: &mut Ui) {
    let graph_settings = &app.view_state().graph_settings;
    let detail = GraphDetail {
        zoom: graph_settings.zoom,
        point_count: ui.available_width().max(50.0) as usize,
        shows_theory: !app.is_theory_hidden(),
    };
    let graph = Graph::build(graph_id, app.session.published(), graph_settings, detail);
    let Some(PlotInteraction { response, transform, clicked_step }) =
        graph.and_then(|graph| charts::show(&graph, None, detail.zoom, app.ui_state.theme, ui))
    else {
        return;
    };
    app.commands.extend(clicked_step.map(|step| SimulationCommand::Seek(step).into()));
    let notches = |input: &egui::InputState| {
        input
            .events
            .iter()
            .map(|event| if let egui::Event::MouseWheel { delta, .. } = event { delta.y } else { 0.0 })
            .sum::<f32>()
    };
    let (pointer, notches) = (
        response.hover_pos().unwrap_or(transform.frame().center()),
        if response.hovered() { ui.input(notches) } else { 0.0 },
    );
    if notches != 0.0 || response.drag_delta() != egui::Vec2::ZERO {
        let value =
            |position| DVec2::new(transform.value_from_position(position).x, transform.value_from_position(position).y);
        let (pivot, shift) = (value(pointer), value(pointer - response.drag_delta()) - value(pointer));
        let corners = [transform.bounds().min(), transform.bounds().max()].map(DVec2::from);
        let [low, high] = corners.map(|corner| pivot + (corner - pivot) * 0.8f64.powf(notches.into()) + shift);
        // Beyond these limits the axes would exceed floating-point precision or range.
        if (high - low).cmpgt(1e-9 * high.abs().max(low.abs())).all() && (high - low).max_element() < 1e30 {
            app.view_state_mut().graph_settings.zoom = Some([low, high]);
            ui.ctx().request_repaint();
        }
    }
}
