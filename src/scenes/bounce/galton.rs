//! A Galton board: a funnel, rows of pegs, and bins to count the balls in.

use std::f64::consts::TAU;

use glam::DVec2;

use crate::canvas::{ABOVE, Canvas};
use crate::color::Color;
use crate::integrator::interpolate;
use crate::model::params::{Param, Params, Visibility};
use crate::model::{Ball, PartKind, RADIUS_RANGE, Tap, Wall};
use crate::readouts::{Chart, Readout, Reason, Series, SeriesData, check_assumptions, sample_curve};
use crate::scenes::balls::BallSystem;
use crate::scenes::balls::assumptions::{Assumptions, Influence, Law};
use crate::scenes::balls::generator::{REGION_LEFT, REGION_RIGHT};

pub const PEG_ROWS: Param = Param::integer(
    "peg_rows",
    0,
    0..=30,
    "If above 0, generate a Galton board with this many rows of pegs; with a tap, only its pegs.",
)
.with_restart()
.with_visibility(Visibility::IfChanged);

/// The laws that favour neither side, and the parts whose symmetry [`is_symmetric`] checks.
const SYMMETRIC_BOARD: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Wall, PartKind::Tap],
    laws: &[
        Law::Gravity,
        Law::Gravitation,
        Law::Inelasticity,
        Law::MixedRestitution,
        Law::Friction,
        Law::RollingResistance,
        Law::Slowdown,
        Law::Cloth,
    ],
    reasons: &[
        (Influence::Part(PartKind::Link), Reason::AsymmetricBoard),
        (Influence::Part(PartKind::Magnet), Reason::AsymmetricBoard),
        (Influence::Part(PartKind::Zone), Reason::AsymmetricBoard),
        (Influence::Law(Law::WallMotion), Reason::AsymmetricBoard),
        (Influence::Law(Law::Belt), Reason::AsymmetricBoard),
    ],
};

const BINS: usize = 21;
/// This and the next three are heights, as fractions of the height of the box.
const BIN_TOP: f64 = 0.28;
const FIRST_ROW: f64 = 0.59;
const FUNNEL_OUTLET: f64 = 0.62;
const FUNNEL_TOP: f64 = 0.85;

/// Returns the board's pegs. With `has_barriers`, the funnel and the bin dividers are made of pegs too.
pub fn generate_pegs(params: &Params, has_barriers: bool) -> Vec<Ball> {
    let (rows, size) = (params.get_integer(&PEG_ROWS), params.get_size());
    if rows == 0 {
        return Vec::new();
    }
    let pitch = size.x / BINS as f64;
    let peg = |position, radius: f64| Ball {
        position,
        radius: radius.max(*RADIUS_RANGE.start()),
        fixed: true,
        color: Color::STEEL,
        ..Ball::default()
    };
    let mut pegs = Vec::new();
    for row in 0..rows {
        let y = size.y * (FIRST_ROW - (FIRST_ROW - BIN_TOP) * row as f64 / rows as f64);
        let positions =
            (0..BINS - row % 2).map(|column| (column as f64 + if row % 2 == 0 { 0.5 } else { 1.0 }) * pitch);
        pegs.extend(positions.map(|x| peg(DVec2::new(x, y), 0.17 * pitch)));
    }
    if !has_barriers {
        return pegs;
    }
    let mut add_barrier = |from: DVec2, to: DVec2, radius: f64| {
        let count = (from.distance(to) / (0.9 * radius)).clamp(1.0, 400.0) as usize;
        pegs.extend(
            (0..=count)
                .map(|index| peg(interpolate(from, to, index as f64 / count as f64).clamp(DVec2::ZERO, size), radius)),
        );
    };
    for x in (1..BINS).map(|bin| bin as f64 * pitch) {
        add_barrier(DVec2::new(x, 0.0), DVec2::new(x, BIN_TOP * size.y), 0.06 * pitch);
    }
    for side in [-1.0, 1.0] {
        let outlet = DVec2::new(0.5 * size.x + side * 0.55 * pitch, FUNNEL_OUTLET * size.y);
        add_barrier(outlet, DVec2::new((0.5 + side * 0.5) * size.x, FUNNEL_TOP * size.y), 0.12 * pitch);
    }
    pegs
}

struct Bins {
    counts: [f64; BINS],
    width: f64,
    total: f64,
    mean: f64,
    variance: f64,
}

impl Bins {
    fn from_system(system: &BallSystem, params: &Params) -> Option<Self> {
        if params.get_integer(&PEG_ROWS) == 0 {
            return None;
        }
        let (size, mut counts) = (params.get_size(), [0.0; BINS]);
        let width = size.x / BINS as f64;
        for ball in system.iter_free_balls().filter(|ball| ball.position.y < BIN_TOP * size.y) {
            counts[((ball.position.x / width) as usize).min(BINS - 1)] += 1.0;
        }
        let total: f64 = counts.iter().sum();
        let average = |function: &dyn Fn(f64) -> f64| {
            counts.iter().enumerate().map(|(bin, count)| count * function((bin as f64 + 0.5) * width)).sum::<f64>()
                / total
        };
        let mean = average(&|x| x);
        Some(Self { counts, width, total, mean, variance: average(&|x| (x - mean).powi(2)) })
    }
}

fn is_symmetric(system: &BallSystem, params: &Params) -> bool {
    let (world, width) = (&system.world, params.get_size().x);
    let (walls, is_mirrored) =
        (world.walls().listed(), |a: &DVec2, b: &DVec2| DVec2::new(width - a.x, a.y).abs_diff_eq(*b, 1e-6 * width));
    let has_mirror_image = |wall: &Wall| {
        let images = walls
            .iter()
            .filter(|other| other.material == wall.material)
            .filter_map(|other| wall.points.as_ref().zip(other.points.as_ref()));
        images.into_iter().any(|(points, other)| {
            points.len() == other.len() && points.iter().zip(other.iter()).all(|(a, b)| is_mirrored(a, b))
        })
    };
    let is_central =
        |tap: &Tap| is_mirrored(&tap.position, &tap.position) && tap.velocity.x == 0.0 && tap.spin.is_none();
    (params.get(&REGION_LEFT) + params.get(&REGION_RIGHT) - 1.0).abs() < 1e-9
        && system.iter_taps().all(is_central)
        && walls.len() <= 4 * BINS
        && walls.iter().all(has_mirror_image)
}

pub fn get_readout(system: &BallSystem, params: &Params, pushed: bool) -> Option<Readout> {
    let Bins { mean, variance, total, width, .. } = Bins::from_system(system, params)?;
    let validity = check_assumptions(&[(!pushed, Reason::BallsMovedByUser)]).and(SYMMETRIC_BOARD.check(system)).and(
        check_assumptions(&[
            (is_symmetric(system, params), Reason::AsymmetricBoard),
            (total >= 20.0, Reason::TooFewLandings),
        ]),
    );
    // Five standard errors, including the quantisation error of the bins.
    let tolerance = 5.0 * ((variance + width * width / 12.0) / total).sqrt();
    Some(
        Readout::new("mean_landing", "mean landing x", "m", mean)
            .with_theory(validity.map(|()| 0.5 * params.get_size().x), tolerance)
            .mark_main(),
    )
}

pub fn build_chart(system: &BallSystem, params: &Params) -> Option<Chart> {
    let Bins { counts, width, total, mean, variance } = Bins::from_system(system, params)?;
    let mut series = vec![Series::new(
        "balls",
        "balls",
        Color::from_palette(0),
        SeriesData::Bars { start: 0.0, width, heights: counts.to_vec() },
    )];
    if total >= 20.0 && variance > 0.0 {
        let normal =
            |x: f64| total * width * libm::exp(-(x - mean).powi(2) / (2.0 * variance)) / (TAU * variance).sqrt();
        series.push(Series::from_theory(
            "fitted_normal",
            "fitted normal",
            sample_curve(0.0, params.get_size().x, normal),
        ));
    }
    Some(Chart { id: "bins", title: "Bins".into(), x_label: "x (m)", y_label: "balls", series })
}

pub fn draw(system: &BallSystem, params: &Params, canvas: &mut Canvas) {
    let Some(Bins { counts, width, .. }) =
        Bins::from_system(system, params).filter(|bins| bins.width > canvas.view.points_to_metres(18.0))
    else {
        return;
    };
    for (bin, count) in counts.into_iter().enumerate().filter(|&(_, count)| count > 0.0) {
        canvas.draw_text(
            format!("{count}"),
            DVec2::new((bin as f64 + 0.5) * width, 0.92 * BIN_TOP * params.get_size().y),
            ABOVE,
            11.0,
            canvas.theme.text,
        );
    }
}
