//! The frame around a scene in an exported picture: its title, time, readouts, last impact and graph.

use std::sync::Arc;

use egui::{Align, CentralPanel, Frame, Label, Layout, Margin, Panel, Rect, RichText, Ui};
use glam::DVec2;

use super::style::{show_heading, to_color32};
use super::{charts, impact_table, readouts};
use crate::canvas::Theme;
use crate::model::Lesson;
use crate::readouts::Readout;
use crate::scenes::balls::PairImpact;
use crate::session::PublishedView;
use crate::window::graph::{Graph, GraphDetail, GraphSettings};

const MAX_READOUTS: usize = 10;

pub struct Worksheet {
    lesson: Lesson,
    time: f64,
    readouts: Vec<Readout>,
    impact: Option<Arc<PairImpact>>,
    graph: Option<Graph>,
    zoom: Option<[DVec2; 2]>,
    shows_theory: bool,
    /// Without a scene, the graph fills the picture.
    has_scene: bool,
}

impl Worksheet {
    pub fn new(published: &PublishedView, graph_settings: &GraphSettings, has_scene: bool, shows_theory: bool) -> Self {
        let (simulation, zoom, mut lesson) =
            (published.simulation(), graph_settings.zoom, published.snapshot.input_history.get_valid_lesson());
        lesson.title = if lesson.title.is_empty() { simulation.start.scene.title.into() } else { lesson.title };
        Self {
            lesson,
            time: simulation.time(),
            readouts: readouts::filter_readouts(&published.snapshot.readouts, true, shows_theory)
                .into_iter()
                .take(MAX_READOUTS)
                .collect(),
            impact: simulation.scene.balls().and_then(|balls| balls.as_system()?.last_impact.clone()),
            graph: graph_settings.get_primary_graph(published).and_then(|graph_id| {
                Graph::build(
                    &graph_id,
                    published,
                    graph_settings,
                    GraphDetail { zoom, point_count: 2000, shows_theory },
                )
            }),
            zoom,
            shows_theory,
            has_scene,
        }
    }

    /// Returns all user-supplied text, which may need fallback fonts for its scripts.
    pub fn collect_user_text(&self) -> String {
        let subjects = self.readouts.iter().filter_map(|readout| readout.subject.as_ref());
        let labels = self.graph.iter().flat_map(|graph| &graph.curves).map(|curve| &curve.label);
        let titles = self.impact.iter().flat_map(|impact| &impact.titles);
        [&self.lesson.title, &self.lesson.about]
            .into_iter()
            .chain(subjects)
            .chain(labels)
            .chain(titles)
            .map(String::as_str)
            .collect()
    }

    /// Shows the worksheet, and returns the area that is left for the scene.
    pub fn show(&self, theme: Theme, ui: &mut Ui) -> Rect {
        let frame = Frame::NONE.fill(to_color32(theme.panel)).inner_margin(Margin::symmetric(14, 10));
        let graph = |ui: &mut Ui| {
            if let Some(graph) = &self.graph {
                show_heading(ui, &graph.title, theme);
                charts::show(graph, None, self.zoom, theme, ui);
            }
        };
        if !self.has_scene {
            CentralPanel::default().frame(frame).show(ui, graph);
            return Rect::ZERO;
        }
        Panel::top("title").resizable(false).frame(frame).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    ui.label(RichText::new(format!("t = {:.2} s", self.time)).size(17.0));
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        ui.add(Label::new(RichText::new(&self.lesson.title).size(20.0)).truncate())
                    });
                });
            });
            (!self.lesson.about.is_empty()).then(|| ui.label(&self.lesson.about));
        });
        Panel::right("numbers").resizable(false).exact_size(0.34 * ui.available_width()).frame(frame).show(ui, |ui| {
            readouts::show(&self.readouts, theme, ui);
            if let Some(impact) = &self.impact {
                impact_table::show(impact, self.shows_theory, theme, ui);
            }
            graph(ui);
        });
        ui.available_rect_before_wrap()
    }
}
