//! Sphere-point sampler: five clouds of random points in the unit ball, each tested for uniformity as it grows.

mod clouds;
mod drawing;
mod method_info;

use std::convert::Infallible;
use std::sync::{Arc, RwLock};

use anyhow::Result;
use glam::DVec2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{RowKey, Scene, StateTable};
use crate::canvas::Canvas;
use crate::color::Color;
use crate::integrator::STEP;
use crate::model::input::Pointer;
use crate::model::params::{Param, Params};
use crate::model::part::to_identifier;
use crate::model::{Document, SceneInfo};
use crate::progress::{Cancelled, Progress};
use crate::readouts::{Chart, Readout, Series};
use crate::sampling::{CloudStatistics, MOMENTS, Method, Sampler};
use method_info::get_method_info;

const COUNT: Param = Param::integer("count", 10_000, 0..=5_000_000, "Points in each cloud.")
    .with_slider(100.0..=1e6)
    .with_restart()
    .main();
const FILL_TIME: Param =
    Param::real("fill_time", 4.0, "s", 0.5..=1e4, "How long the clouds take to fill.").with_slider(0.5..=30.0);
const VIEW: Param = Param::choice(
    "view",
    &["ball", "slice", "directions"],
    "Show all points, a thin slice through the centre, or the directions alone.",
)
.cosmetic()
.main();
const FOCUS_NAMES: [&str; Method::NAMES.len() + 1] = {
    let mut names = ["all"; _];
    names.split_at_mut(1).1.copy_from_slice(Method::NAMES);
    names
};
const FOCUS: Param = Param::choice("focus", &FOCUS_NAMES, "The method to enlarge.").cosmetic().main();
const SPIN: Param =
    Param::real("spin", 0.3, "rad/s", -100.0..=100.0, "How fast the clouds turn.").with_slider(-2.0..=2.0).main();

pub const INFO: SceneInfo = SceneInfo {
    name: "sphere",
    title: "Sphere-point sampler",
    hint: "Click a cloud to enlarge it and read why it is right or wrong. Drag to turn.",
    params: &[COUNT, VIEW, FOCUS, SPIN, FILL_TIME],
    presets: &["classic", "slice", "directions", "million"],
    columns: || vec!["method", "x", "y", "z"],
    balls: None,
    flip: None,
};

#[derive(Clone)]
struct PointCloud {
    method: Method,
    sampler: Sampler,
    statistics: CloudStatistics,
    /// The coordinates, quantised to 16 bits for drawing. They depend only on the seed, so snapshots share them.
    points: Arc<RwLock<[Vec<i16>; 3]>>,
}

impl PointCloud {
    fn fill_to(&mut self, count: u64) {
        let mut stored = self.points.write().expect("no writer panics");
        let Ok(()) = self.sampler.sample_points::<Infallible>(count.saturating_sub(self.statistics.count), |points| {
            for (stored, axis) in stored.iter_mut().zip(points.0) {
                let stored_ahead_count = stored.len() - self.statistics.count as usize;
                stored.extend(axis.iter().skip(stored_ahead_count).map(|value| (value * f64::from(i16::MAX)) as i16));
            }
            self.statistics.add_points(points);
            Ok(())
        });
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct FillState {
    /// The number of points in each cloud, including a fractional part.
    points: f64,
    /// The rotation about the polar axis (x) and the tilt towards the viewer (y), in radians.
    turn: DVec2,
}

#[derive(Clone)]
struct SphereScene {
    seed: u64,
    clouds: Vec<PointCloud>,
    state: FillState,
    /// While the pointer is held, its position and the distance that it has travelled.
    drag: Option<(DVec2, f64)>,
}

pub fn build(document: &Document, params: &mut Params) -> Result<Box<dyn Scene>> {
    let cloud = |&method| PointCloud {
        method,
        sampler: Sampler::new(method, document.seed),
        statistics: CloudStatistics::default(),
        points: Arc::default(),
    };
    let state = document.get_state("sphere")?.unwrap_or(FillState { points: 0.0, turn: DVec2::new(0.0, 0.35) });
    let mut sphere =
        SphereScene { seed: document.seed, clouds: Method::ALL.iter().map(cloud).collect(), state, drag: None };
    sphere.fill_clouds(params);
    Ok(Box::new(sphere))
}

impl SphereScene {
    fn fill_clouds(&mut self, params: &Params) {
        self.state.points = self.state.points.clamp(0.0, params.get(&COUNT));
        let count = self.state.points.round() as u64;
        let is_parallel = count > self.clouds[0].statistics.count + 500;
        self.clouds.par_iter_mut().with_min_len(if is_parallel { 1 } else { 5 }).for_each(|cloud| cloud.fill_to(count));
    }

    /// Returns the enlarged cloud, if there is one.
    fn get_focused_cloud(&self, params: &Params) -> Option<&PointCloud> {
        self.clouds.get(params.get_integer(&FOCUS).checked_sub(1)?)
    }
}

fn get_method_color(method: Method) -> Color {
    Color::from_palette([0, 1, 3, 2, 7][method as usize])
}

fn format_readout_name(method: Method, statistic: &str) -> String {
    format!("{}_{statistic}", method.name().replace('-', "_"))
}

impl Scene for SphereScene {
    fn step(&mut self, params: &mut Params, _: u64, _: Progress) -> Result<(), Cancelled> {
        self.state.points += params.get(&COUNT) * STEP / params.get(&FILL_TIME);
        if self.drag.is_none() {
            self.state.turn.x = (self.state.turn.x + params.get(&SPIN) * STEP) % std::f64::consts::TAU;
        }
        self.fill_clouds(params);
        Ok(())
    }

    fn handle_pointer(&mut self, params: &mut Params, pointer: Pointer, _: bool) {
        /// A press that moves less than this, in world units, is a click.
        const MAX_CLICK_DISTANCE: f64 = 0.1;
        let (last, travelled) = self.drag.unwrap_or((pointer.position, 0.0));
        let delta = pointer.position - last;
        let turn = self.state.turn + delta * DVec2::new(0.6, -0.6);
        self.state.turn = DVec2::new(turn.x % std::f64::consts::TAU, turn.y.clamp(-1.57, 1.57));
        if self.drag.is_some() && !pointer.held && travelled + delta.length() < MAX_CLICK_DISTANCE {
            let clicked =
                drawing::find_column_at(pointer.position).filter(|_| self.get_focused_cloud(params).is_none());
            params.set(&FOCUS, clicked.map_or(0.0, |column| column as f64 + 1.0));
        }
        self.drag = pointer.held.then_some((pointer.position, travelled + delta.length()));
    }

    fn get_size(&self, _: &Params) -> DVec2 {
        drawing::SIZE
    }

    fn draw(&self, params: &Params, canvas: &mut Canvas) {
        drawing::draw(self, params, canvas);
    }

    fn get_readouts(&self, params: &Params) -> Vec<Readout> {
        let mut readouts =
            vec![Readout::new("points", "points in each", "", self.clouds[0].statistics.count as f64).mark_main()];
        let focus = self.get_focused_cloud(params).map(|cloud| cloud.method);
        for PointCloud { method, statistics, sampler, .. } in &self.clouds {
            let (expected, test) = (get_method_info(*method), statistics.test_uniformity());
            // Five standard errors per unit of standard deviation. A value in [0, 1] has a deviation of at most 0.5.
            let tolerance = 5.0 / (statistics.count as f64).sqrt();
            let moments = MOMENTS.iter().zip(statistics.compute_moments()).zip(expected.moments);
            let moments = moments.map(|((moment, value), theory)| {
                Readout::new(moment.name, moment.label, "", value).with_theory(Ok(theory), 0.5 * tolerance)
            });
            let method_readouts = [
                Readout::new("tries", "tries per point", "", sampler.get_tries_per_point()).with_theory(
                    Ok(expected.tries_per_point),
                    (expected.tries_per_point * (expected.tries_per_point - 1.0)).sqrt() * tolerance,
                ),
                Readout::new("radius_p", "radius p-value", "", test.map(|test| test.radius_p)),
                Readout::new("direction_p", "direction p-value", "", test.map(|test| test.direction_p)),
                Readout::new("uniform", "uniform (1 = yes)", "", test.map(|test| f64::from(test.is_uniform()))),
            ];
            readouts.extend(moments.chain(method_readouts).enumerate().map(|(index, readout)| Readout {
                name: format_readout_name(*method, &readout.name),
                log_key: Some(format_readout_name(*method, &readout.name)),
                subject: Some(method.name().into()),
                main: focus.map_or(index == 0, |focus| focus == *method && index < 4),
                ..readout
            }));
        }
        readouts
    }

    fn build_charts(&self, _: &Params) -> Vec<Chart> {
        let series = |statistic| {
            Method::ALL
                .iter()
                .map(|&method| {
                    Series::from_readout(
                        &to_identifier(method.name()),
                        method.name(),
                        get_method_color(method),
                        &format_readout_name(method, statistic),
                    )
                })
                .collect()
        };
        vec![
            Chart::over_time(
                "inner_share",
                "Crowding of the centre (uniform: 1/8)",
                "share with r < ½",
                series("inner_share"),
            ),
            Chart::over_time(
                "corner_moment",
                "Corner moment (uniform: 3/5)",
                "mean x⁴ + y⁴ + z⁴",
                series("corner_moment"),
            ),
        ]
    }

    fn write_state(&self, _: &Params, table: &mut dyn StateTable) -> Result<()> {
        // Resampling the points from the seed is cheaper than storing them at full precision.
        self.clouds.iter().try_for_each(|cloud| {
            let mut row = |point: glam::DVec3| table.write_row(RowKey::Name(cloud.method.name()), &point.to_array());
            Sampler::new(cloud.method, self.seed)
                .sample_points(cloud.statistics.count, |points| points.iter().try_for_each(&mut row))
        })
    }

    fn row_count(&self, _: &Params) -> usize {
        self.clouds.iter().map(|cloud| cloud.statistics.count as usize).sum()
    }

    fn save(&self, document: &mut Document) {
        document.set_state("sphere", &self.state);
    }

    fn take_snapshot(&self) -> Box<dyn Scene> {
        Box::new(self.clone())
    }

    fn byte_count(&self) -> usize {
        self.clouds.len() * (16 << 10)
    }

    fn shared_byte_count(&self) -> usize {
        self.clouds.iter().map(|cloud| cloud.statistics.count as usize * size_of::<[i16; 3]>()).sum()
    }
}
