//! The motion of a group of parts depends only on what it touches, and not on the unit of length.

use bouncebox::files::{self, presets};
use bouncebox::model::{Ball, Document, ForceLaw, LinkEnd, Material, ResolvedLink, Wall};
use bouncebox::physics::{Attractor, PhysicsWorld, Walls, WorldConfig};
use bouncebox::scenes::SCENES;
use glam::DVec2;

use crate::scene_generator::SceneGenerator;
use crate::support::*;
use crate::{apparatus, loads};

/// Scenes with more balls than this are skipped.
const MAX_BALL_COUNT: usize = 700;
const SECONDS: f64 = 1.5;

/// The parts of a world.
#[derive(Clone)]
struct Setup {
    name: String,
    config: WorldConfig,
    balls: Vec<Ball>,
    walls: Vec<Wall>,
    links: Vec<ResolvedLink>,
    attractors: Vec<Attractor>,
}

impl Setup {
    /// Captures `document` after half a second, so that its taps have emitted balls. Returns `None` if it has no world
    /// or too many balls.
    fn from_document(name: String, document: Document) -> Option<Self> {
        let mut simulation = run_document(document, 0.0);
        simulation.scene.balls()?.as_system().filter(|system| system.world.len() <= MAX_BALL_COUNT)?;
        advance_simulation(&mut simulation, 0.5);
        let world = &simulation.scene.balls()?.as_system()?.world;
        Some(Self {
            name,
            config: *world.config(),
            balls: world.balls().collect(),
            walls: world.walls().listed().to_vec(),
            links: world.links().to_vec(),
            attractors: world.wells().map(|well| well.attractor).collect(),
        })
    }

    fn simulate(&self, seconds: f64) -> Vec<Ball> {
        let mut world = PhysicsWorld::new(self.config, self.balls.iter().copied());
        world.set_walls(Walls::new(self.config.size, self.walls.clone()));
        world.set_links(self.links.clone());
        world.set_attractors(self.attractors.clone());
        WorldRunner { world }.run_for(seconds)
    }

    /// Triples the width of the box, and adds a wall where its right side was.
    fn widen(mut self) -> Self {
        let DVec2 { x, y } = self.config.size;
        self.walls.push(Wall::from_points([[x, -y], [x, 2.0 * y]]));
        self.config.size.x *= 3.0;
        self
    }

    /// Adds `bystanders`, which lie in a unit square, to the far third of a widened box.
    fn add_bystanders(mut self, bystanders: &[Ball]) -> Self {
        let size = self.config.size;
        let side = size.y.min(size.x / 3.0);
        let move_ball = |ball: &Ball| Ball {
            position: ball.position * side + DVec2::X * (size.x - side),
            radius: ball.radius * side,
            ..*ball
        };
        self.balls.extend(bystanders.iter().map(move_ball));
        self
    }

    /// Multiplies every length by `factor`, and leaves times and masses unchanged.
    fn scale(mut self, factor: f64) -> Self {
        let config = &mut self.config;
        config.size *= factor;
        config.gravitation *= factor.powi(3);
        [&mut config.gravity, &mut config.slowdown, &mut config.cloth].into_iter().for_each(|value| *value *= factor);
        for ball in &mut self.balls {
            (ball.position, ball.velocity, ball.radius) =
                (ball.position * factor, ball.velocity * factor, ball.radius * factor);
        }
        for wall in &mut self.walls {
            wall.points = wall.points.as_ref().map(|points| points.iter().map(|point| point * factor).collect());
            [&mut wall.centre, &mut wall.pivot, &mut wall.travel]
                .into_iter()
                .flatten()
                .for_each(|value| *value *= factor);
            [&mut wall.radius, &mut wall.belt].into_iter().flatten().for_each(|value| *value *= factor);
        }
        for link in &mut self.links {
            link.length *= factor;
            link.ends =
                link.ends.map(|end| if let LinkEnd::Point(point) = end { LinkEnd::Point(point * factor) } else { end });
        }
        for attractor in &mut self.attractors {
            attractor.range *= factor;
            attractor.strength *= factor.powi(match attractor.law {
                ForceLaw::Spring => 0,
                ForceLaw::Inverse => 2,
                ForceLaw::InverseSquare | ForceLaw::Gravity => 3,
            });
        }
        self
    }
}

/// Returns the scenes of `apparatus`, random scenes with parts of every kind, and every preset and puzzle that is not
/// large.
fn make_setups() -> impl Iterator<Item = Setup> {
    let random_scenes = (0..get_seed_count(40)).map(|seed| SceneGenerator::new(seed.into()).generate_mixed_scene());
    let texts =
        apparatus::make_all().into_iter().chain(random_scenes).map(|text| (text.clone(), files::parse(&text).unwrap()));
    let presets = SCENES.iter().flat_map(|scene| {
        scene.presets.iter().enumerate().map(move |(index, name)| (name.to_string(), presets::load(scene, index)))
    });
    texts.chain(presets).filter_map(|(name, document)| Setup::from_document(name, document))
}

fn make_pegs(count: u32) -> Vec<Ball> {
    let get_position = |index: u32| (DVec2::new(f64::from(index % 60), f64::from(index / 60)) + 0.5) / 60.0;
    (0..count)
        .map(|index| Ball { position: get_position(index), radius: 0.004, fixed: true, ..Ball::default() })
        .collect()
}

/// Returns 500 balls with friction, in a lattice that is about to collapse.
fn make_pile() -> Vec<Ball> {
    let material = Material { friction: Some(0.5), restitution: Some(0.2) };
    let shrink = |ball: Ball| Ball { position: ball.position / 30.0, radius: ball.radius / 30.0, material, ..ball };
    loads::make_pile(500, 20).balls.into_iter().map(shrink).collect()
}

#[test]
fn distant_pegs_and_piles_leave_results_bit_identical() {
    let (bystander_sets, mut count) = ([make_pegs(40), make_pegs(3000), make_pile()], 0);
    // Gravitation has unlimited range, so no ball is independent of the others under it.
    for setup in make_setups().filter(|setup| setup.config.gravitation == 0.0).map(Setup::widen) {
        let isolated = setup.simulate(SECONDS);
        for bystanders in &bystander_sets {
            let combined = setup.clone().add_bystanders(bystanders).simulate(SECONDS);
            assert!(combined[..isolated.len()] == isolated, "{} bystanders change {}", bystanders.len(), setup.name);
        }
        count += 1;
    }
    assert!(count > 70, "only {count} scenes were tested");
}

#[test]
fn a_model_at_one_sixteenth_scale_follows_the_same_trajectories() {
    for setup in make_setups() {
        let model = setup.clone().scale(1.0 / 16.0).simulate(SECONDS);
        for (small, large) in model.iter().zip(setup.simulate(SECONDS)) {
            let error = (small.position * 16.0).distance(large.position);
            assert!(error <= 1e-6, "a ball ends {error} m away in {}", setup.name);
        }
    }
}

#[test]
fn a_ball_in_a_ring_keeps_its_path_beside_bystanders_for_ten_seconds() {
    let ring = Setup::from_document("ring".into(), files::parse(&apparatus::make_ring()).unwrap()).unwrap().widen();
    for bystanders in [make_pegs(40), make_pegs(3000), make_pile()] {
        assert_eq!(ring.clone().add_bystanders(&bystanders).simulate(10.0)[0], ring.simulate(10.0)[0]);
    }
}
