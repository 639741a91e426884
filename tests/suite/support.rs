//! Shared helpers that build, run and inspect worlds and simulations.

use bouncebox::files::{self, presets};
use bouncebox::integrator::seconds_to_steps;
use bouncebox::model::input::{Input, Pointer};
use bouncebox::model::{AnyPart, Ball, Changes, Document, Handle, LinkEnd, LinkKind, PartKind, ResolvedLink, Wall};
use bouncebox::physics::{Attractor, PhysicsWorld, Walls, WorldConfig};
use bouncebox::progress::Progress;
use bouncebox::readouts::Readout;
use bouncebox::scenes::{self, RowKey, StateTable};
use bouncebox::simulation::Simulation;
use glam::DVec2;

pub const NO_PROGRESS: Progress = Progress::IGNORED;
pub const GRAVITY: f64 = 9.8;

#[track_caller]
pub fn assert_near(measured: f64, expected: f64, tolerance: f64) {
    assert!((measured - expected).abs() <= tolerance, "{measured} is not within {tolerance} of {expected}");
}

pub fn make_ball(x: f64, y: f64) -> Ball {
    make_moving_ball(x, y, 0.0, 0.0)
}

pub fn make_moving_ball(x: f64, y: f64, vx: f64, vy: f64) -> Ball {
    Ball { position: DVec2::new(x, y), velocity: DVec2::new(vx, vy), ..Ball::default() }
}

pub fn make_config(width: f64, height: f64, gravity: f64, restitution: f64) -> WorldConfig {
    WorldConfig { gravity, restitution, ..WorldConfig::empty(DVec2::new(width, height)) }
}

/// Builds a `PhysicsWorld` and steps it for a given time.
pub struct WorldRunner {
    pub world: PhysicsWorld,
}

impl WorldRunner {
    pub fn new(config: WorldConfig, balls: impl IntoIterator<Item = Ball>) -> Self {
        Self { world: PhysicsWorld::new(config, balls) }
    }

    pub fn with_walls(
        walls: impl IntoIterator<Item = Wall>,
        config: WorldConfig,
        balls: impl IntoIterator<Item = Ball>,
    ) -> Self {
        let mut runner = Self::new(config, balls);
        runner.world.set_walls(Walls::new(config.size, walls.into_iter().collect()));
        runner
    }

    pub fn with_attractor(mut self, attractor: Attractor) -> Self {
        self.world.set_attractors(vec![attractor]);
        self
    }

    pub fn with_links(mut self, links: impl IntoIterator<Item = ResolvedLink>) -> Self {
        self.world.set_links(links.into_iter().collect());
        self
    }

    /// Steps for `seconds`, calling `observe` after each step, and returns the final balls.
    pub fn run_and_observe(&mut self, seconds: f64, mut observe: impl FnMut(&PhysicsWorld)) -> Vec<Ball> {
        for _ in 0..seconds_to_steps(seconds) {
            self.world.step();
            observe(&self.world);
        }
        self.world.balls().collect()
    }

    pub fn run_for(&mut self, seconds: f64) -> Vec<Ball> {
        self.run_and_observe(seconds, |_| ())
    }
}

/// A ball of radius 0.1 m.
pub fn make_marble(position: DVec2, velocity: DVec2, spin: f64) -> Ball {
    Ball { position, velocity, spin, radius: 0.1, ..Ball::default() }
}

/// Returns a square box of `side` metres with gravity, the inertia of discs, and no restitution or rolling resistance.
pub fn make_friction_config(side: f64, friction: f64) -> WorldConfig {
    WorldConfig { friction, inertia: 0.5, ..make_config(side, side, GRAVITY, 0.0) }
}

pub fn make_link(kind: LinkKind, from: LinkEnd, to: usize, length: f64) -> ResolvedLink {
    ResolvedLink::new(kind, [from, LinkEnd::Ball(to as u32)], length)
}

pub fn get_link_length(world: &PhysicsWorld, link: &ResolvedLink) -> f64 {
    world.get_motion(link.ends[0]).position.distance(world.get_motion(link.ends[1]).position)
}

/// Returns the sum of translational, rotational, gravitational and spring energy, in joules.
pub fn compute_total_energy(world: &PhysicsWorld) -> f64 {
    let WorldConfig { gravity, inertia, .. } = *world.config();
    let get_ball_energy =
        |ball: Ball| ball.get_kinetic_energy() + ball.get_spin_energy(inertia) + ball.mass * gravity * ball.position.y;
    let get_spring_energy =
        |link: &ResolvedLink| 0.5 * link.stiffness * (get_link_length(world, link) - link.length).powi(2);
    world
        .balls()
        .filter(|ball| !ball.fixed)
        .map(get_ball_energy)
        .chain(world.links().iter().map(get_spring_energy))
        .sum()
}

pub fn compute_momentum(balls: &[Ball]) -> DVec2 {
    balls.iter().map(|ball| ball.velocity * ball.mass).sum()
}

#[track_caller]
pub fn assert_inside(balls: impl IntoIterator<Item = Ball>, size: DVec2) {
    for ball in balls {
        let inside = ball.position.cmpge(DVec2::ZERO).all() && ball.position.cmple(size).all();
        assert!(inside && ball.velocity.is_finite(), "{ball:?} is not in a box of {size}");
    }
}

/// Returns a configuration with a fixed seed, so that every run tries the same cases.
pub fn make_proptest_config(case_count: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: case_count,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    }
}

/// Returns the value of the environment variable `SEEDS`, or `default_count` if it is not set.
pub fn get_seed_count(default_count: u32) -> u32 {
    std::env::var("SEEDS").map_or(default_count, |seeds| seeds.parse().unwrap())
}

/// Parses `text` as a scene file and opens it.
pub fn open_scene(text: &str) -> Simulation {
    Simulation::open(files::parse(text).unwrap()).unwrap()
}

/// Loads a preset and applies `settings`, which are name and value pairs as for `--set`.
pub fn load_preset(scene: &str, name: &str, settings: &[(&str, &str)]) -> Document {
    let scene = scenes::find_scene(scene).unwrap();
    let mut document = presets::load(scene, presets::find(scene, name).unwrap());
    for (name, value) in settings {
        let param = document.params.find(name).unwrap();
        document.params.set(param, param.parse(value).unwrap());
    }
    document
}

/// Steps for `seconds`, applying the inputs recorded in the simulation's document.
pub fn advance_simulation(simulation: &mut Simulation, seconds: f64) {
    let start = simulation.start.clone();
    (0..seconds_to_steps(seconds)).for_each(|_| simulation.advance(&start.inputs, NO_PROGRESS).unwrap());
}

pub fn run_document(document: Document, seconds: f64) -> Simulation {
    let mut simulation = Simulation::open(document).unwrap();
    advance_simulation(&mut simulation, seconds);
    simulation
}

#[track_caller]
pub fn get_readout(simulation: &Simulation, name: &str) -> Readout {
    simulation.compute_readouts().into_iter().find(|readout| readout.name == name).expect(name)
}

#[track_caller]
pub fn get_measurement(simulation: &Simulation, name: &str) -> f64 {
    get_readout(simulation, name).value.expect(name)
}

/// Asserts that the readout `name` measures `expected` within `relative_tolerance`, and that its theory is `expected`.
#[track_caller]
pub fn assert_matches_theory(simulation: &Simulation, name: &str, expected: f64, relative_tolerance: f64) {
    assert_near(get_measurement(simulation, name), expected, relative_tolerance * expected.abs());
    assert_near(get_readout(simulation, name).theory.expect(name), expected, 1e-9 * expected.abs());
}

pub fn get_balls(simulation: &Simulation) -> Vec<Ball> {
    simulation.scene.balls().map_or(Vec::new(), |balls| (0..balls.count()).map(|id| balls.get_ball(id)).collect())
}

/// Returns the rows that `--state` would write, without their keys.
pub fn get_state_rows(simulation: &Simulation) -> Vec<Vec<f64>> {
    struct RowCollector(Vec<Vec<f64>>);
    impl StateTable for RowCollector {
        fn write_row(&mut self, _: RowKey, values: &[f64]) -> anyhow::Result<()> {
            self.0.push(values.to_vec());
            Ok(())
        }
    }
    let mut collector = RowCollector(Vec::new());
    simulation.scene.write_state(&simulation.params, &mut collector).unwrap();
    collector.0
}

pub fn make_pointer_input(x: f64, y: f64, held: bool) -> Input {
    Input::Pointer(Pointer { position: DVec2::new(x, y), held })
}

pub fn get_param(simulation: &Simulation, name: &str) -> f64 {
    simulation.params.get(simulation.params.find(name).unwrap())
}

pub fn open_file(path: &std::path::Path) -> Document {
    files::open(path, NO_PROGRESS).unwrap()
}

pub fn make_add_input(part: impl Into<AnyPart>) -> Input {
    Changes::from_addition(part).into()
}

pub fn make_remove_input(ball: Handle) -> Input {
    Changes::from_removal(PartKind::Ball.id(ball)).into()
}
