//! The momentum of each ball, in scenes with few balls.

use crate::color::Color;
use crate::readouts::{Chart, Readout, Series};
use crate::scenes::balls::{BallList, BallSystem, MAX_WATCHED_COUNT};

/// For each axis: the readout name of the total, the readout name for one ball, and the chart title.
const AXES: [[&str; 3]; 2] =
    [["momentum_x", "ball_momentum_x", "momentum x"], ["momentum_y", "ball_momentum_y", "momentum y"]];

pub fn are_tracked(system: &BallSystem) -> bool {
    (2..=MAX_WATCHED_COUNT).contains(&system.count())
}

fn get_tracked_ids(system: &BallSystem) -> impl Iterator<Item = usize> {
    (0..system.count()).take_while(|_| are_tracked(system)).filter(|&id| !system.get_ball(id).fixed)
}

pub fn get_readouts(system: &BallSystem) -> impl Iterator<Item = Readout> {
    AXES.into_iter().enumerate().flat_map(move |(axis, [_, name, label])| {
        get_tracked_ids(system).map(move |id| {
            let ball = system.get_ball(id);
            system.bind_readout(id, Readout::new(name, label, "kg·m/s", ball.velocity[axis] * ball.mass))
        })
    })
}

pub fn build_charts(system: &BallSystem) -> Vec<Chart> {
    let build_chart = |[total, ball_readout, title]: [&'static str; 3]| {
        let ball_series = get_tracked_ids(system).map(|id| system.build_series(id, ball_readout));
        let series = [Series::from_readout("total", "total", Color::STEEL, total)].into_iter().chain(ball_series);
        Chart::over_time(total, title, "momentum (kg·m/s)", series.collect())
    };
    AXES.map(build_chart).into()
}
