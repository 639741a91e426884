//! Creates a scene's initial balls: the listed ones, and generated ones spread over a region without overlap.

use std::f64::consts::{PI, TAU};

use anyhow::{Context, Result, bail, ensure};
use glam::DVec2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::parts::magnet;
use super::{check_count, check_fit};
use crate::integrator::steps_to_seconds;
use crate::model::ListedBall;
use crate::model::listed::BALL_RADIUS;
use crate::model::params::{Param, Params, format_exact};
use crate::model::{Ball, Document, MASS_RANGE, MAX_BALL_COUNT, Magnet, PartKind, RADIUS_RANGE, Wall};
use crate::physics::Walls;
use crate::readouts::format_rounded;

pub const COUNT: Param = Param::integer("count", 0, 0..=MAX_BALL_COUNT, "Balls to generate, besides any listed ones.")
    .with_slider(0.0..=20_000.0)
    .with_restart()
    .optional();
pub const RADIUS: Param = Param {
    help: "Radius of generated balls, and of listed ones that give none. Unless it is set, it shrinks to fit.",
    ..BALL_RADIUS
}
.with_restart()
.optional();
pub const RADIUS_SPREAD: Param =
    Param::real("radius_spread", 0.0, "", 0.0..=0.99, "Generated radii are up to this share smaller than `radius`.")
        .with_restart();
pub const DENSITY: Param =
    Param::real("density", 4.0 / PI, "kg/m²", 1e-6..=1e9, "Mass for each unit of a generated ball's area.")
        .with_slider(0.1..=1000.0)
        .with_restart();
pub const SPEED: Param =
    Param::real("speed", 0.0, "m/s", 0.0..=1e6, "Starting speed of generated balls, in random directions.")
        .with_slider(0.0..=30.0)
        .with_restart();
pub const REGION_LEFT: Param = declare_region_fraction(
    "region_left",
    0.0,
    "Left edge of the region that balls are generated in, as a share of the width.",
);
pub const REGION_RIGHT: Param =
    declare_region_fraction("region_right", 1.0, "Right edge of that region, as a share of the width.");
pub const REGION_BOTTOM: Param =
    declare_region_fraction("region_bottom", 0.0, "Bottom edge of that region, as a share of the height.");
pub const REGION_TOP: Param =
    declare_region_fraction("region_top", 1.0, "Top edge of that region, as a share of the height.");
pub const REGION_SLOPE: Param = declare_region_fraction(
    "region_slope",
    0.0,
    "How far that top edge falls from left to right, as a share of the region's height.",
);

/// An unset radius shrinks to this fraction of a lattice cell, which leaves the balls room to move.
const AUTO_RADIUS_FRACTION: f64 = 0.36;

const fn declare_region_fraction(name: &'static str, default: f64, help: &'static str) -> Param {
    Param::real(name, default, "", 0.0..=1.0, help).with_restart()
}

/// Returns the document's listed balls, checked against the box. If it lists balls or taps, an unset `count` becomes 0.
pub fn resolve_listed_balls(document: &Document, params: &mut Params) -> Result<Vec<ListedBall>> {
    if params.get_explicit(&COUNT).is_none() && provides_balls(document) {
        params.set(&COUNT, 0.0);
    }
    let (mut balls, size, radius) = (document.get_listed_balls().to_vec(), params.get_size(), params.get(&RADIUS));
    for (id, listed) in balls.iter_mut().enumerate() {
        if std::mem::take(&mut listed.follows_radius) {
            listed.ball.radius = radius;
        }
        let line = || document.parts.balls.as_ref().map_or(String::new(), |list| list.format_line(id));
        check_fit(&listed.ball, size).with_context(|| format!("{}ball {id} does not fit", line()))?;
    }
    Ok(balls)
}

fn provides_balls(document: &Document) -> bool {
    document.parts.balls.is_some() || document.parts.count(PartKind::Tap) > 0
}

/// Whether the document specifies no balls, so that the scene should create its default ones.
pub fn is_default(document: &Document, params: &Params) -> bool {
    !provides_balls(document) && params.get_integer(&COUNT) == 0
}

/// Builds the collision geometry of the document's walls.
pub fn build_walls(document: &Document, params: &Params) -> Walls {
    Walls::new(params.get_size(), document.parts.get::<Wall>().to_vec())
}

/// Appends `count` balls to `balls`, avoiding the existing balls, `walls`, the listed magnets and `builtin_magnet`.
pub fn generate_balls(
    balls: &mut Vec<ListedBall>,
    builtin_magnet: Option<&Magnet>,
    walls: &Walls,
    document: &Document,
    params: &Params,
) -> Result<()> {
    let count = params.get_integer(&COUNT);
    check_count(balls.len() + count, 0.0)?;
    if count == 0 {
        return Ok(());
    }
    let low = DVec2::new(params.get(&REGION_LEFT), params.get(&REGION_BOTTOM)) * params.get_size();
    let extent = DVec2::new(params.get(&REGION_RIGHT), params.get(&REGION_TOP)) * params.get_size() - low;
    ensure!(
        extent.min_element() > 0.0,
        "the region for generated balls is empty: `region_left` must be below `region_right`, and `region_bottom` below `region_top`"
    );
    let magnet_bodies = builtin_magnet
        .into_iter()
        .chain(document.parts.get::<Magnet>())
        .map(|part| magnet::build_body(part, params.get_size(), std::iter::empty()));
    let discs = balls.iter().map(|listed| listed.ball).chain(magnet_bodies).map(|ball| (ball.position, ball.radius));
    let obstacles = Obstacles {
        discs: discs.collect(),
        walls,
        time: steps_to_seconds(document.step),
        slope: params.get(&REGION_SLOPE),
    };
    let min_radius = params.get_explicit(&RADIUS).unwrap_or(*RADIUS_RANGE.start());
    let mut lattice = Lattice::with_free_cells(count, low, extent, min_radius, &obstacles)?;
    let max_radius = params
        .get_explicit(&RADIUS)
        .unwrap_or(params.get(&RADIUS).min(AUTO_RADIUS_FRACTION * lattice.cell.min_element()));

    let mut rng = Xoshiro256PlusPlus::seed_from_u64(document.seed);
    let chosen = lattice.free.partial_shuffle(&mut rng, count).0;
    chosen.sort_unstable();
    let (spread, density, speed) = (params.get(&RADIUS_SPREAD), params.get(&DENSITY), params.get(&SPEED));
    let color = document.scene.balls.as_ref().context("this scene has no balls")?.color;
    for &mut index in chosen {
        let radius = (max_radius * (1.0 - spread * rng.random::<f64>())).max(*RADIUS_RANGE.start());
        let corner =
            low + DVec2::new((index % lattice.columns) as f64, (index / lattice.columns) as f64) * lattice.cell;
        let (sine, cosine) = libm::sincos(TAU * rng.random::<f64>());
        let ball = Ball {
            position: corner + radius + (lattice.cell - 2.0 * radius) * DVec2::new(rng.random(), rng.random()),
            velocity: DVec2::new(cosine, sine) * speed + 0.0,
            radius,
            mass: (density * PI * radius * radius).clamp(*MASS_RANGE.start(), *MASS_RANGE.end()),
            color: color(balls.len()),
            ..Ball::default()
        };
        balls.push(ball.into());
    }
    Ok(())
}

/// What generated balls must not overlap.
struct Obstacles<'a> {
    /// Centres and radii.
    discs: Vec<(DVec2, f64)>,
    walls: &'a Walls,
    time: f64,
    /// The fraction of the region's right edge that its sloping top cuts off.
    slope: f64,
}

/// Cells that each hold one ball.
struct Lattice {
    columns: usize,
    cell: DVec2,
    free: Vec<usize>,
}

impl Lattice {
    /// Finds the coarsest lattice with at least `count` free cells.
    fn with_free_cells(count: usize, low: DVec2, extent: DVec2, radius: f64, obstacles: &Obstacles) -> Result<Self> {
        let mut pitch =
            (extent.x * extent.y / count as f64).sqrt().min(extent.max_element() / count as f64 * count.isqrt() as f64);
        let mut max_free_count = 0;
        while 2.0 * radius <= extent.min_element() {
            pitch = pitch.max(2.0 * radius);
            let cells = (extent / pitch + 1e-9).floor().max(DVec2::ONE);
            if cells.x * cells.y > (8 * count + 100_000) as f64 && max_free_count > 0
                || cells.x * cells.y > (8 * MAX_BALL_COUNT) as f64
            {
                break;
            }
            let lattice = Self::new(low, extent, cells, obstacles);
            max_free_count = max_free_count.max(lattice.free.len());
            if max_free_count >= count {
                return Ok(lattice);
            } else if pitch == 2.0 * radius {
                break;
            }
            pitch *= (lattice.free.len() as f64 / count as f64).sqrt().clamp(0.7, 0.99);
        }
        bail!(
            "`count` is {count}, but there is room to place only {max_free_count} balls of `radius` {} m in {} by {} m",
            format_exact(radius),
            format_rounded(extent.x, 4),
            format_rounded(extent.y, 4)
        )
    }

    fn new(low: DVec2, extent: DVec2, cells: DVec2, &Obstacles { ref discs, walls, time, slope }: &Obstacles) -> Self {
        let (cell, columns) = (extent / cells, cells.x as usize);
        let mut is_occupied = vec![false; columns * cells.y as usize];
        for &(position, radius) in discs {
            let centre = position - low;
            let [from, to] =
                [-radius, radius].map(|offset| ((centre + offset) / cell).clamp(DVec2::ZERO, cells - 1.0).as_uvec2());
            for (column, row) in (from.y..=to.y).flat_map(|row| (from.x..=to.x).map(move |column| (column, row))) {
                let corner = DVec2::new(column.into(), row.into()) * cell;
                is_occupied[row as usize * columns + column as usize] |=
                    centre.clamp(corner, corner + cell).distance(centre) < radius;
            }
        }
        let is_clear = |&index: &usize| {
            let cell_centre = DVec2::new((index % columns) as f64, (index / columns) as f64) + 0.5;
            let overlaps_wall =
                || walls.find_near(low + cell_centre * cell, 0.5 * cell.length(), &(time..time)).next().is_some();
            cell_centre.y / cells.y + slope * cell_centre.x / cells.x <= 1.0
                && (walls.listed().is_empty() || !overlaps_wall())
        };
        Self {
            columns,
            cell,
            free: (0..is_occupied.len()).filter(|&index| !is_occupied[index]).filter(is_clear).collect(),
        }
    }
}
