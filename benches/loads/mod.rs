//! Standard loads for the solver, and measures of how well they were solved.
//! The tests and both solver benchmarks share them.

use std::collections::HashMap;
use std::f64::consts::{PI, TAU};

use bouncebox::model::{Ball, LinkEnd, LinkKind, ResolvedLink, Wall};
use bouncebox::physics::{PhysicsWorld, Walls, WorldConfig};
use glam::DVec2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// The inertia factor of every ball that rotates, as in the peer engines.
const DISC_INERTIA: f64 = 0.5;

#[derive(Clone)]
pub struct Load {
    pub config: WorldConfig,
    pub walls: Vec<Wall>,
    pub balls: Vec<Ball>,
    pub links: Vec<ResolvedLink>,
}

impl Load {
    pub fn new(config: WorldConfig, balls: impl IntoIterator<Item = Ball>) -> Self {
        Self { config, walls: Vec::new(), balls: balls.into_iter().collect(), links: Vec::new() }
    }

    /// Joins each of `pairs` with a rod whose length is their current distance.
    pub fn with_rods(self, pairs: impl Iterator<Item = [usize; 2]>) -> Self {
        let length = |[first, second]: [usize; 2]| self.balls[first].position.distance(self.balls[second].position);
        let rods =
            pairs.map(|pair| ResolvedLink::new(LinkKind::Rod, pair.map(|id| LinkEnd::Ball(id as u32)), length(pair)));
        Self { links: rods.collect(), ..self }
    }

    pub fn build_world(&self) -> PhysicsWorld {
        let mut world = PhysicsWorld::new(self.config, self.balls.iter().copied());
        world.set_walls(Walls::new(self.config.size, self.walls.clone()));
        world.set_links(self.links.clone());
        world
    }
}

/// Radii of 0.35 to 0.5 m, mass by area, released from a 1.05 m lattice `rows` high, at e = 0.3.
pub fn make_pile(count: usize, rows: usize) -> Load {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let columns = count.div_ceil(rows);
    let balls = (0..count).map(|index| {
        let radius = rng.random_range(0.35..0.5);
        // Perfectly aligned columns would never topple.
        let jitter = DVec2::new(rng.random_range(-0.02..0.02), 0.0);
        let position = DVec2::new((index % columns) as f64, (index / columns) as f64);
        Ball { position: (position + 0.5) * 1.05 + jitter, radius, mass: PI * radius * radius, ..Ball::default() }
    });
    let size = DVec2::new(columns as f64, rows as f64 + 10.0) * 1.05;
    Load::new(WorldConfig { gravity: 9.8, restitution: 0.3, ..WorldConfig::empty(size) }, balls)
}

/// The pile of 50 rows, as discs with μ = 0.5.
pub fn make_sand(count: usize) -> Load {
    add_friction(make_pile(count, 50))
}

fn add_friction(load: Load) -> Load {
    Load { config: WorldConfig { friction: 0.5, inertia: DISC_INERTIA, ..load.config }, ..load }
}

/// A frictionless block, twice as wide as it is high, at one end of a box. For 20,000 balls the box is 800 m long.
pub fn make_dam(count: usize) -> Load {
    let rows = (count / 2).isqrt();
    let mut load = make_pile(count, rows);
    load.config.size.x = 8.0 * rows as f64;
    load
}

/// The pile of 50 rows, with radii from 0.05 to 0.5 m. Half are under 0.11 m.
pub fn make_mixed_pile(count: usize) -> Load {
    let (mut load, mut rng) = (make_pile(count, 50), Xoshiro256PlusPlus::seed_from_u64(2));
    for ball in &mut load.balls {
        ball.radius = 0.05 + 0.45 * rng.random::<f64>().powi(3);
        ball.mass = PI * ball.radius * ball.radius;
    }
    load
}

/// A square of balls, each joined to its four neighbours, that hangs from ten pegs in its top row.
pub fn make_net(count: usize) -> Load {
    let side = count.isqrt();
    let (mut load, count) = (make_pile(side * side, side), side * side);
    load.config.size += 80.0;
    load.balls.iter_mut().for_each(|ball| ball.position += DVec2::new(40.0, 80.0));
    (0..10).for_each(|peg| load.balls[count - side + peg * (side - 1) / 9].fixed = true);
    let horizontal_pairs = (0..count).filter(|id| id % side > 0).map(|id| [id - 1, id]);
    load.with_rods(horizontal_pairs.chain((side..count).map(|id| [id - side, id])))
}

/// Sand that is as deep as it is wide, up to 50 rows.
fn make_sand_bed(count: usize) -> Load {
    add_friction(make_pile(count, count.isqrt().min(50)))
}

/// Gravel, on to which fall boulders that are ten times as wide.
pub fn make_boulders(count: usize) -> Load {
    let mut load = make_sand_bed(count);
    let (columns, top) = ((load.config.size.x / 9.0).max(1.0) as usize, load.config.size.y / 9.0);
    let position = |index: usize| DVec2::new((index % columns) as f64 + 0.5, (index / columns) as f64 + top) * 9.0;
    load.config.size.y = position(count / 200).y + 9.0;
    load.balls.extend((0..count / 200).map(|index| Ball {
        position: position(index),
        radius: 4.25,
        mass: PI * 4.25 * 4.25,
        ..Ball::default()
    }));
    load
}

/// Sand that falls through a board of pegs, one for each four balls.
pub fn make_pegs(count: usize) -> Load {
    let mut load = make_sand_bed(count);
    let columns = (load.config.size.x / 3.0) as usize;
    let position = |index: usize| {
        let (column, row) = ((index % columns) as f64, (index / columns) as f64);
        DVec2::new(column + 0.25 + 0.5 * (row % 2.0), row + 10.0) * 3.0
    };
    let top = position(count / 4).y + 3.0;
    load.config.size.y += top;
    load.balls.iter_mut().for_each(|ball| ball.position.y += top);
    load.balls.extend((0..count / 4).map(|index| Ball {
        position: position(index),
        radius: 0.2,
        fixed: true,
        ..Ball::default()
    }));
    load
}

/// Sand at e = 0.8, in ten rows that are dropped from 20 m.
pub fn make_rubber(count: usize) -> Load {
    let mut load = add_friction(make_pile(count, 10));
    load.config = WorldConfig { restitution: 0.8, size: load.config.size + DVec2::Y * 20.0, ..load.config };
    load.balls.iter_mut().for_each(|ball| ball.position.y += 20.0);
    load
}

/// Ten rows of marbles that run down four tiers of ramps, which slope left and right by turns.
pub fn make_ramps(count: usize) -> Load {
    let mut load = add_friction(make_pile(count, 10));
    let columns = (load.config.size.x / 10.0) as usize;
    let ramp = |index: usize| {
        let (column, tier) = ((index % columns) as f64, (index / columns) as f64);
        let (centre, half) =
            (DVec2::new(column + 0.5, 0.5 * tier + 0.8) * 10.0, DVec2::new(3.5, 2.0 * (tier % 2.0) - 1.0));
        Wall::from_points([centre - half, centre + half])
    };
    load.walls = (0..4 * columns).map(ramp).collect();
    load.config.size.y += 26.0;
    load.balls.iter_mut().for_each(|ball| ball.position.y += 26.0);
    load
}

/// Sand that is strung into upright chains of ten.
pub fn make_chains(count: usize) -> Load {
    let columns = count.div_ceil(count.isqrt().min(50));
    make_sand_bed(count)
        .with_rods((columns..count).filter(|id| !(id / columns).is_multiple_of(10)).map(|id| [id - columns, id]))
}

/// A rotating, self-gravitating disc of stars, 1 m apart on average and 2 cm wide.
pub fn make_cluster(count: usize) -> Load {
    let (mut rng, radius) = (Xoshiro256PlusPlus::seed_from_u64(1), (count as f64 / PI).sqrt());
    let config = WorldConfig { gravitation: 0.3, ..WorldConfig::empty(DVec2::splat(8.0 * radius)) };
    let spin = (PI * config.gravitation / radius).sqrt();
    let star = |index: usize| {
        // A Fermat spiral with the golden angle spaces the stars evenly.
        let offset = DVec2::from_angle(2.399_963 * index as f64) * ((index as f64 + 0.5) / PI).sqrt();
        let velocity = offset.perp() * spin + DVec2::from_angle(rng.random_range(0.0..TAU));
        Ball {
            position: 0.5 * config.size + offset,
            velocity,
            radius: 0.01,
            mass: rng.random_range(0.5..1.5),
            ..Ball::default()
        }
    };
    Load::new(config, (0..count).map(star))
}

/// The stars of `make_cluster`, on circular orbits around one with a hundred times their total mass.
pub fn make_galaxy(count: usize) -> Load {
    let mut load = make_cluster(count);
    let (centre, mass) = (0.5 * load.config.size, 100.0 * count as f64);
    load.config.gravitation *= 0.01;
    for ball in &mut load.balls {
        let offset = ball.position - centre + (ball.position - centre).normalize() * 0.3 * centre.x;
        ball.position = centre + offset;
        ball.velocity = offset.perp() * (load.config.gravitation * mass / offset.length().powi(3)).sqrt();
    }
    load.balls[0] = Ball { position: centre, mass, ..Ball::default() };
    load
}

/// The grains of `make_sand`, on the lowest lattice points that `fits` accepts in a square box of `side` metres.
fn make_sand_with_walls(walls: Vec<Wall>, count: usize, side: f64, fits: impl Fn(DVec2) -> bool) -> Load {
    let (Load { config, mut balls, .. }, columns) = (make_sand(count), (side / 1.05) as usize);
    let positions = (0..).map(|index| (DVec2::new((index % columns) as f64, (index / columns) as f64) + 0.5) * 1.05);
    for (ball, position) in balls.iter_mut().zip(positions.filter(|&position| fits(position))) {
        ball.position = position + DVec2::X * (ball.position.x % 1.05 - 0.525);
    }
    Load { walls, ..Load::new(WorldConfig { size: DVec2::splat(side), ..config }, balls) }
}

/// Sand that half fills a circle. For 20,000 its radius is 120 m, and it turns at 0.06 rad/s.
pub fn make_drum(count: usize) -> Load {
    let scale = (count as f64 / 20_000.0).sqrt();
    let (radius, centre) = (120.0 * scale, DVec2::splat(125.0 * scale));
    let wall = Wall { spin: Some(0.06 / scale.sqrt()), ..Wall::from_circle(centre, radius) };
    make_sand_with_walls(vec![wall], count, 2.0 * centre.x, |position| position.distance(centre) < radius - 0.6)
}

/// Sand above a funnel at 45°. For 20,000 its opening is 20 m wide and 60 m up.
pub fn make_hopper(count: usize) -> Load {
    let scale = (count as f64 / 20_000.0).sqrt();
    let (neck, half) = (DVec2::new(150.0, 60.0) * scale, 10.0 * scale.max(0.4));
    let side = |sign: f64| {
        Wall::from_points([neck + DVec2::X * sign * half, neck + DVec2::new(sign * (half + neck.x), neck.x)])
    };
    let fits = |position: DVec2| position.y - neck.y > ((position.x - neck.x).abs() - half + 0.9).max(0.0);
    make_sand_with_walls(vec![side(-1.0), side(1.0)], count, 2.0 * neck.x, fits)
}

/// Radius 0.5 m, a quarter of a square box filled, 5 m/s in random directions, at e = 1.
pub fn make_gas(count: usize) -> Load {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let side = (count as f64 * PI).sqrt();
    let columns = (count as f64).sqrt().ceil() as usize;
    let balls = (0..count).map(|index| {
        let position = DVec2::new((index % columns) as f64, (index / columns) as f64);
        let velocity = DVec2::from_angle(rng.random_range(0.0..TAU)) * 5.0;
        Ball { position: (position + 0.5) * side / columns as f64, velocity, ..Ball::default() }
    });
    Load::new(WorldConfig::empty(DVec2::splat(side)), balls)
}

pub fn compute_energy(balls: &[Ball], gravity: f64) -> f64 {
    balls
        .iter()
        .map(|ball| {
            ball.get_kinetic_energy() + ball.get_spin_energy(DISC_INERTIA) + ball.mass * gravity * ball.position.y
        })
        .sum()
}

/// Returns the largest change in the length of a link, as a fraction of its rest length.
pub fn compute_max_strain(links: &[ResolvedLink], balls: &[Ball]) -> f64 {
    let position = |end: LinkEnd| balls[end.as_ball().expect("these links join balls")].position;
    links
        .iter()
        .map(|link| (position(link.ends[0]).distance(position(link.ends[1])) / link.length - 1.0).abs())
        .fold(0.0, f64::max)
}

pub fn compute_rms_speed(balls: &[Ball]) -> f64 {
    (balls.iter().map(|ball| ball.velocity.length_squared()).sum::<f64>() / balls.len() as f64).sqrt()
}

/// Returns the maximum and the mean overlap of the overlapping pairs, each as a fraction of the pair's smaller radius.
pub fn compute_overlaps(balls: &[Ball]) -> (f64, f64) {
    let width = 2.0 * balls.iter().map(|ball| ball.radius).sum::<f64>() / balls.len() as f64;
    let cell = |point: DVec2| (point / width).floor().as_i64vec2();
    let mut cells: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, ball) in balls.iter().enumerate() {
        cells.entry(cell(ball.position).to_array()).or_default().push(index);
    }
    let mut depths = Vec::new();
    for (index, ball) in balls.iter().enumerate() {
        let (low, high) = (cell(ball.position - 2.0 * ball.radius), cell(ball.position + 2.0 * ball.radius));
        let nearby_cells = (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| [x, y]));
        for &other in nearby_cells.filter_map(|position| cells.get(&position)).flatten() {
            let smaller = balls[other];
            let depth = ball.radius + smaller.radius - ball.position.distance(smaller.position);
            if (smaller.radius, other) < (ball.radius, index) && depth > 0.0 {
                depths.push(depth / smaller.radius);
            }
        }
    }
    (
        depths.iter().copied().fold(0.0, f64::max),
        depths.iter().fold(0.0, |sum, depth| sum + depth) / depths.len().max(1) as f64,
    )
}
