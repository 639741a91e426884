//! The presentation view: the question, the scene, the main readouts and one graph, all enlarged.

use egui::{Align, Frame, Label, Layout, Margin, Panel, RichText, ScrollArea, Ui};

use super::{bars, graph_dock};
use crate::window::widgets::style::to_color32;
use crate::window::widgets::{impact_table, readouts};
use crate::window::{App, AppCommand};

/// The zoom factor is chosen so that the screen is this many points high, whatever its resolution.
const VIRTUAL_HEIGHT: f32 = 450.0;
const MAX_READOUTS: usize = 5;

pub fn show(app: &mut App, ui: &mut Ui) {
    let (context, theme, published) = (ui.ctx().clone(), app.ui_state.theme, app.session.published().clone());
    let screen = context.viewport_rect().size() * context.zoom_factor();
    let zoom = (screen.y / VIRTUAL_HEIGHT).min(screen.x / (1.6 * VIRTUAL_HEIGHT)).clamp(1.0, 5.0);
    if (zoom - context.zoom_factor()).abs() > 0.01 {
        context.set_zoom_factor(zoom);
    }
    let (lesson, frame) = (
        published.snapshot.input_history.get_valid_lesson(),
        Frame::NONE.fill(to_color32(theme.panel)).inner_margin(Margin::symmetric(12, 6)),
    );
    Panel::top("question").resizable(false).frame(frame).show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                app.commands.extend(
                    ui.button(RichText::new("Leave (Esc)").small().weak())
                        .clicked()
                        .then_some(AppCommand::TogglePresenting),
                );
                let title =
                    if lesson.title.is_empty() { published.simulation().start.scene.title } else { &lesson.title };
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.add(Label::new(RichText::new(title).size(21.0)).truncate())
                });
            });
        });
        if !lesson.about.is_empty() {
            ScrollArea::vertical()
                .max_height(0.2 * VIRTUAL_HEIGHT)
                .min_scrolled_height(0.2 * VIRTUAL_HEIGHT)
                .show(ui, |ui| ui.label(RichText::new(&lesson.about).size(15.0)));
        }
    });
    Panel::bottom("presented timeline")
        .resizable(false)
        .frame(frame)
        .show(ui, |ui| ui.horizontal(|ui| bars::show_timeline(app, ui)));
    Panel::right("presented graph").resizable(false).exact_size(0.4 * ui.available_width()).frame(frame).show(
        ui,
        |ui| {
            let shows_theory = !app.is_theory_hidden();
            match published.simulation().scene.balls().and_then(|balls| balls.as_system()?.last_impact.as_ref()) {
                Some(impact)
                    if published.snapshot.readouts.iter().all(|readout| readout.subject.is_none() || !readout.main) =>
                {
                    impact_table::show(impact, shows_theory, theme, ui)
                }
                _ => readouts::show(
                    &Vec::from_iter(
                        readouts::filter_readouts(&published.snapshot.readouts, true, shows_theory)
                            .into_iter()
                            .take(MAX_READOUTS),
                    ),
                    theme,
                    ui,
                ),
            }
            if let Some(graph_id) = app.view_state().graph_settings.get_primary_graph(&published) {
                ui.horizontal(|ui| graph_dock::show_graph_selectors(app, &graph_id, ui));
                graph_dock::show_large_graph(app, &graph_id, ui);
            }
        },
    );
}
