//! The data of a graph, as points to plot or as a table to export.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use glam::DVec2;

use crate::color::Color;
use crate::files::OutputFile;
use crate::files::tables::CsvWriter;
use crate::integrator::{STEPS_PER_SECOND, seconds_to_steps, steps_to_seconds};
use crate::model::Handle;
use crate::model::part::to_unique_identifiers;
use crate::progress::Progress;
use crate::readouts::{Chart, SeriesData};
use crate::session::PublishedView;
use crate::timeline::{BallQuantity, SeriesSample, TimeSeries};

pub const MAX_LINES: usize = 16;
/// The time axis spans at least this many steps, even early in a run.
const MIN_SPAN_STEPS: u64 = 4 * STEPS_PER_SECOND;
/// The maximum number of points in a curve of one quantity against another.
const MAX_POINTS: u64 = 2400;

/// Identifies a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GraphId {
    Balls,
    /// One of the scene's charts, by its id.
    Chart(&'static str),
}

impl GraphId {
    /// Returns the chart that this identifies, if it is one and the scene still has it.
    pub fn find_chart(self, published: &PublishedView) -> Option<&Chart> {
        published.charts.iter().find(|chart| self == Self::Chart(chart.id))
    }
}

/// What the user has chosen to graph, and which graph is enlarged.
#[derive(Clone, Default)]
pub struct GraphSettings {
    pub lines: Vec<(Handle, BallQuantity)>,
    /// The quantity on the x axis, or `None` for time.
    pub x_quantity: Option<BallQuantity>,
    pub enlarged: Option<GraphId>,
    /// The corners of the visible region of the enlarged graph, or `None` to show all of it. A graph against time uses
    /// only their x coordinates.
    pub zoom: Option<[DVec2; 2]>,
}

impl GraphSettings {
    pub fn list_balls(&self) -> Vec<Handle> {
        Vec::from_iter(BTreeSet::from_iter(self.lines.iter().map(|&(ball, _)| ball)))
    }

    /// Returns all available graphs, with the user's graph of balls first.
    pub fn list_graphs(&self, published: &PublishedView) -> Vec<GraphId> {
        let charts = published.charts.iter().map(|chart| GraphId::Chart(chart.id));
        (!self.lines.is_empty()).then_some(GraphId::Balls).into_iter().chain(charts).collect()
    }

    /// Returns the graph to show where there is room for only one: the enlarged one, or else the first.
    pub fn get_primary_graph(&self, published: &PublishedView) -> Option<GraphId> {
        let graph_ids = self.list_graphs(published);
        self.enlarged.filter(|graph_id| graph_ids.contains(graph_id)).or(graph_ids.first().copied())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum CurveStyle {
    Line,
    Dots,
    Theory,
    /// Bars of this width, in units of the x axis.
    Bars(f64),
}

#[derive(Clone)]
pub struct Curve {
    /// Empty for the theory curve of the preceding curve.
    pub label: String,
    pub color: Color,
    pub style: CurveStyle,
    /// A point whose y is NaN marks a gap.
    pub points: Vec<[f64; 2]>,
    /// For one quantity against another, the step of each point.
    pub steps: Vec<u64>,
}

#[derive(Clone)]
pub struct Graph {
    pub id: GraphId,
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub curves: Vec<Curve>,
    /// For a graph against time: the range to show and the current time, in seconds.
    pub times: Option<([f64; 2], f64)>,
}

fn build_curve(label: &str, color: Color, style: CurveStyle, points: Vec<[f64; 2]>) -> Curve {
    Curve { label: label.into(), color, style, points, steps: Vec::new() }
}

fn format_axis_label(quantity: BallQuantity) -> String {
    format!("{} ({})", quantity.name(), quantity.unit())
}

/// The region and level of detail at which a graph is built.
#[derive(Clone, Copy)]
pub struct GraphDetail {
    pub zoom: Option<[DVec2; 2]>,
    /// The approximate number of points that there is room for.
    pub point_count: usize,
    pub shows_theory: bool,
}

impl Graph {
    pub fn build(
        graph_id: &GraphId,
        published: &PublishedView,
        settings: &GraphSettings,
        detail: GraphDetail,
    ) -> Option<Self> {
        let (first, last) = published.snapshot.input_history.get_step_range().into_inner();
        let window = detail
            .zoom
            .map_or([first, last.max(first + MIN_SPAN_STEPS)].map(steps_to_seconds), |[low, high]| [low.x, high.x]);
        let steps = seconds_to_steps(window[0].max(0.0)).saturating_sub(1)..=seconds_to_steps(window[1].max(0.0)) + 1;
        let sample_log = |log: &TimeSeries| log.downsample(steps.clone(), detail.point_count);
        let times = Some((window, published.simulation().time()));
        match graph_id {
            GraphId::Balls => Some(Self::from_balls(published, settings, sample_log, times)),
            GraphId::Chart(_) => {
                let chart = graph_id.find_chart(published)?;
                Some(Self::from_chart(
                    chart,
                    |name| published.history.get_series(name).map(sample_log),
                    times,
                    detail.shows_theory,
                ))
            }
        }
    }

    fn from_chart(
        chart: &Chart,
        samples: impl Fn(&str) -> Option<Vec<SeriesSample>>,
        times: Option<([f64; 2], f64)>,
        shows_theory: bool,
    ) -> Self {
        let mut curves = Vec::new();
        for series in &chart.series {
            let series_curve = |style, points| build_curve(&series.label, series.color, style, points);
            match &series.data {
                SeriesData::Line(points) => curves.push(series_curve(CurveStyle::Line, points.clone())),
                SeriesData::Theory(points) => curves.push(series_curve(CurveStyle::Theory, points.clone())),
                SeriesData::Bars { start, width, heights } => {
                    let bars =
                        (0..).zip(heights).map(|(bin, &height)| [start + (f64::from(bin) + 0.5) * width, height]);
                    curves.push(series_curve(CurveStyle::Bars(*width), bars.collect()));
                }
                SeriesData::Readout(name) => {
                    let samples = samples(name).unwrap_or_default();
                    let points = |get_value: fn(&SeriesSample) -> f64| {
                        samples.iter().map(|sample| [steps_to_seconds(sample.step), get_value(sample)]).collect()
                    };
                    curves.push(series_curve(CurveStyle::Line, points(|sample| sample.value)));
                    let has_theory = samples.iter().any(|sample| !sample.theory.is_nan());
                    curves
                        .extend(has_theory.then(|| {
                            build_curve("", series.color, CurveStyle::Theory, points(|sample| sample.theory))
                        }));
                }
            }
        }
        curves.retain(|curve| shows_theory || curve.style != CurveStyle::Theory);
        let times = times.filter(|_| chart.get_log_keys().next().is_some());
        Self {
            id: GraphId::Chart(chart.id),
            title: chart.title.clone(),
            x_label: chart.x_label.into(),
            y_label: chart.y_label.into(),
            curves,
            times,
        }
    }

    fn from_balls(
        published: &PublishedView,
        settings: &GraphSettings,
        sample_log: impl Fn(&TimeSeries) -> Vec<SeriesSample>,
        times: Option<([f64; 2], f64)>,
    ) -> Self {
        let (now, span, balls) =
            (published.simulation(), published.snapshot.input_history.get_step_range(), settings.list_balls());
        let build_ball_curve = |(index, &(ball, quantity)): (usize, &(Handle, BallQuantity))| {
            let (found, log) = (now.find_ball(Some(ball)), published.history.balls.get(&ball)?);
            let title = found.map_or(format!("ball {ball}"), |(balls, id)| balls.get_title(id));
            // With exactly one line for each ball, the lines take the balls' own colours.
            let ball_color =
                found.map(|(balls, id)| balls.get_ball(id).color).filter(|_| balls.len() == settings.lines.len());
            let is_unique = |color: &Color| {
                balls
                    .iter()
                    .filter_map(|&item| now.find_ball(Some(item)))
                    .filter(|(ball_list, id)| ball_list.get_ball(*id).color == *color)
                    .count()
                    == 1
            };
            let color = ball_color.filter(is_unique).unwrap_or(Color::from_palette(index));
            let mut curve =
                build_curve(&format!("{} of {title}", quantity.name()), color, CurveStyle::Line, Vec::new());
            let Some(x_quantity) = settings.x_quantity else {
                return Some(Curve {
                    points: sample_log(log.get_series(quantity))
                        .iter()
                        .map(|item| [steps_to_seconds(item.step), item.value])
                        .collect(),
                    ..curve
                });
            };
            let stride = (span.end() - span.start()).div_ceil(MAX_POINTS).next_power_of_two();
            let [xs, ys] = [x_quantity, quantity].map(|item| {
                log.get_series(item).get_samples(span.clone()).filter(|item| item.step.is_multiple_of(stride))
            });
            (curve.points, curve.steps) =
                xs.zip(ys).filter(|(x, _)| !x.value.is_nan()).map(|(x, y)| ([x.value, y.value], x.step)).unzip();
            // Lines between points that are far apart in time would cut corners.
            Some(Curve { style: if stride > 4 { CurveStyle::Dots } else { CurveStyle::Line }, ..curve })
        };
        // A quantity plotted against itself carries no information.
        let is_shown = |quantity: &BallQuantity| Some(*quantity) != settings.x_quantity;
        let quantities = BTreeSet::from_iter(settings.lines.iter().map(|&(_, quantity)| quantity).filter(is_shown));
        let names: Vec<_> = quantities.iter().map(|quantity| quantity.name()).collect();
        Self {
            id: GraphId::Balls,
            title: format!("{} against {}", names.join(", "), settings.x_quantity.map_or("time", BallQuantity::name)),
            x_label: settings.x_quantity.map_or("time (s)".into(), format_axis_label),
            y_label: Vec::from_iter(quantities.into_iter().map(format_axis_label)).join(", "),
            curves: settings
                .lines
                .iter()
                .enumerate()
                .filter(|(_, (_, item))| is_shown(item))
                .filter_map(build_ball_curve)
                .collect(),
            times: times.filter(|_| settings.x_quantity.is_none()),
        }
    }
}

/// Writes a graph's data as a table. Time series are simulated again from the start, so that every step is included.
pub fn write_graph_table(
    graph_id: &GraphId,
    published: &PublishedView,
    settings: &GraphSettings,
    output: OutputFile,
    progress: Progress,
) -> Result<()> {
    let (input_history, time) = (&published.snapshot.input_history, || ["time".to_owned()].into_iter());
    let chart = graph_id.find_chart(published);
    let mut table;
    match chart {
        None => {
            let x_quantity = settings
                .x_quantity
                .into_iter()
                .flat_map(|item| settings.list_balls().into_iter().map(move |ball| (ball, item)));
            let lines: Vec<_> = x_quantity
                .filter(|line| !settings.lines.contains(line))
                .chain(settings.lines.iter().copied())
                .collect();
            let balls = settings.list_balls();
            let get_identifier = |&ball: &Handle| {
                let found = published.simulation().find_ball(Some(ball));
                found.map_or(format!("ball_{ball}"), |(balls, id)| balls.get_identifier(id))
            };
            // Balls may share a name.
            let identifiers = to_unique_identifiers(&Vec::from_iter(balls.iter().map(get_identifier)), |_| false);
            let identifiers: BTreeMap<_, _> = balls.iter().zip(identifiers).collect();
            let columns = lines.iter().map(|(ball, quantity)| format!("{}_{}", identifiers[ball], quantity.name()));
            table = CsvWriter::new(output, time().chain(columns))?;
            let mut previous_velocity = vec![None; lines.len()];
            input_history.replay_until(*input_history.get_step_range().end(), progress, |now| {
                let cells = lines.iter().zip(&mut previous_velocity).map(|(&(ball, quantity), previous_velocity)| {
                    let values = BallQuantity::measure(now, ball, *previous_velocity);
                    *previous_velocity = values
                        .map(|values| DVec2::new(values[BallQuantity::Vx as usize], values[BallQuantity::Vy as usize]));
                    values.map(|values| values[quantity as usize]).filter(|value| !value.is_nan())
                });
                table.write_numbers([Some(now.time())].into_iter().chain(cells))
            })?;
        }
        Some(chart) if chart.get_log_keys().next().is_some() => {
            let ids =
                chart.series.iter().filter(|item| matches!(item.data, SeriesData::Readout(_))).map(|series| &series.id);
            let ids = to_unique_identifiers(&Vec::from_iter(ids), |_| false).into_iter();
            table = CsvWriter::new(output, time().chain(ids.flat_map(|id| [id.clone(), format!("{id}_theory")])))?;
            input_history.replay_until(*input_history.get_step_range().end(), progress, |now| {
                let readouts = now.compute_readouts();
                let found = chart
                    .get_log_keys()
                    .map(|name| readouts.iter().find(|item| item.log_key.as_ref().unwrap_or(&item.name) == name));
                table.write_numbers(
                    [Some(now.time())]
                        .into_iter()
                        .chain(found.flat_map(|item| item.map_or([None; 2], |item| [item.value, item.theory]))),
                )
            })?;
        }
        Some(chart) => {
            let curves = Graph::from_chart(chart, |_| None, None, true).curves;
            table = CsvWriter::new(
                output,
                ["x".to_owned()].into_iter().chain(chart.series.iter().map(|series| series.id.clone())),
            )?;
            for (column, [x, y]) in curves
                .iter()
                .enumerate()
                .flat_map(|(column, item)| item.points.iter().map(move |&point| (column, point)))
            {
                table.write_numbers(
                    [Some(x)].into_iter().chain((0..curves.len()).map(|other| (other == column).then_some(y))),
                )?;
            }
        }
    }
    table.finish()
}
