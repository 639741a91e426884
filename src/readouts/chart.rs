//! The charts that a scene offers.

use crate::color::Color;

#[derive(Clone, Debug)]
pub struct Chart {
    /// Identifies the chart within its scene. Unlike the title and the labels, it is never displayed.
    pub id: &'static str,
    pub title: String,
    pub x_label: &'static str,
    pub y_label: &'static str,
    pub series: Vec<Series>,
}

impl Chart {
    /// Returns the log keys of the readouts that the chart plots.
    pub fn get_log_keys(&self) -> impl Iterator<Item = &String> {
        self.series
            .iter()
            .filter_map(|series| if let SeriesData::Readout(name) = &series.data { Some(name) } else { None })
    }

    pub fn over_time(id: &'static str, title: &str, y_label: &'static str, series: Vec<Series>) -> Self {
        Self { id, title: title.into(), x_label: "time (s)", y_label, series }
    }
}

#[derive(Clone, Debug)]
pub struct Series {
    /// Identifies the series in place of its label, and is the name of its column in an exported table.
    pub id: String,
    pub label: String,
    pub color: Color,
    pub data: SeriesData,
}

#[derive(Clone, Debug)]
pub enum SeriesData {
    /// The history of the readout with this log key. Its theory is drawn as a dashed line.
    Readout(String),
    Line(Vec<[f64; 2]>),
    /// A dashed line for comparison.
    Theory(Vec<[f64; 2]>),
    /// A histogram with bins of equal `width`, the first of which begins at `start`.
    Bars {
        start: f64,
        width: f64,
        heights: Vec<f64>,
    },
}

impl Series {
    pub fn new(id: &str, label: &str, color: Color, data: SeriesData) -> Self {
        Self { id: id.into(), label: label.into(), color, data }
    }

    pub fn from_readout(id: &str, label: &str, color: Color, log_key: &str) -> Self {
        Self::new(id, label, color, SeriesData::Readout(log_key.into()))
    }

    pub fn from_theory(id: &str, label: &str, points: Vec<[f64; 2]>) -> Self {
        Self::new(id, label, Color::STEEL, SeriesData::Theory(points))
    }
}

/// Samples `function` at 101 evenly spaced points, which is enough for a smooth line.
pub fn sample_curve(from: f64, to: f64, function: impl Fn(f64) -> f64) -> Vec<[f64; 2]> {
    (0..=100).map(|index| from + (to - from) * f64::from(index) / 100.0).map(|x| [x, function(x)]).collect()
}
