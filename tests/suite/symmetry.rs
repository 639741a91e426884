//! Transformations that leave the laws of motion invariant must leave the results invariant too.

use bouncebox::model::Ball;
use bouncebox::model::ForceLaw;
use bouncebox::physics::{Attractor, WorldConfig};
use glam::DVec2;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::loads::{self, Load};
use crate::support::*;

const WIDTH: f64 = 4096.0;
const SECONDS: f64 = 1.0;

/// Two to six balls, just above the floor and each other, which fall, bounce, slide and topple.
fn generate_scenes() -> impl Iterator<Item = (Load, Random)> {
    (0..get_seed_count(200)).map(|seed| {
        let mut rng = Random::seed_from_u64(seed.into());
        let generate_ball = |index: u32| {
            let (radius, mut sample_signed) = (rng.random_range(0.3..0.5), || rng.random_range(-1.0..1.0));
            let cell = DVec2::new(0.5 * WIDTH + f64::from(index / 3), f64::from(index % 3));
            let (position, velocity) =
                (cell + 0.5 + sample_signed() * (0.5 - radius), DVec2::new(sample_signed(), sample_signed()));
            Ball { position, velocity, radius, mass: 3f64.powf(sample_signed()), ..Ball::default() }
        };
        let balls: Vec<_> = (0..2 + seed % 5).map(generate_ball).collect();
        let restitution = [0.0, 1.0, rng.random()][seed as usize % 3];
        (Load::new(make_config(WIDTH, 20.0, GRAVITY, restitution), balls), rng)
    })
}

fn compute_final_positions(config: WorldConfig, balls: impl IntoIterator<Item = Ball>) -> Vec<DVec2> {
    WorldRunner::new(config, balls).run_for(SECONDS).iter().map(|ball| ball.position).collect()
}

/// Asserts that `simulate_transformed` returns the same final positions as each untransformed scene.
#[track_caller]
fn assert_unchanged(simulate_transformed: impl Fn(&Load, &mut Random) -> Vec<DVec2>) {
    let compute_error = |(scene, mut rng): (Load, Random)| {
        let pairs =
            simulate_transformed(&scene, &mut rng).into_iter().zip(compute_final_positions(scene.config, scene.balls));
        pairs.map(|(a, b)| a.distance(b)).fold(0.0, f64::max)
    };
    let (seed, max_error) =
        generate_scenes().map(compute_error).enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    assert!(max_error <= 1e-4, "a ball of scene {seed} ends {max_error} m away");
}

#[test]
fn moving_sideways_changes_nothing() {
    assert_unchanged(|scene, rng| {
        let drift = DVec2::X * rng.random_range(-3f64..3.0).powi(3);
        let moving = scene.balls.iter().map(|ball| Ball { velocity: ball.velocity + drift, ..*ball });
        compute_final_positions(scene.config, moving).into_iter().map(|end| end - drift * SECONDS).collect()
    });
}

#[test]
fn a_mirrored_scene_gives_the_mirrored_result() {
    let (flip, mirror) = (DVec2::new(-1.0, 1.0), |point: DVec2| DVec2::new(WIDTH - point.x, point.y));
    assert_unchanged(|scene, _| {
        let mirror_ball =
            |ball: &Ball| Ball { position: mirror(ball.position), velocity: ball.velocity * flip, ..*ball };
        compute_final_positions(scene.config, scene.balls.iter().map(mirror_ball)).into_iter().map(mirror).collect()
    });
}

#[test]
fn units_of_length_and_mass_change_nothing() {
    assert_unchanged(|scene, rng| {
        let [length, mass] = [-3.0..1.3, -4.0..8.0].map(|exponents| 10f64.powf(rng.random_range(exponents)));
        let scale_ball = |ball: &Ball| {
            let (position, velocity, radius) = (ball.position * length, ball.velocity * length, ball.radius * length);
            Ball { position, velocity, radius, mass: ball.mass * mass, ..*ball }
        };
        let config = WorldConfig { size: scene.config.size * length, gravity: GRAVITY * length, ..scene.config };
        compute_final_positions(config, scene.balls.iter().map(scale_ball))
            .into_iter()
            .map(|end| end / length)
            .collect()
    });
}

#[test]
fn a_distant_ball_changes_nothing() {
    assert_unchanged(|scene, rng| {
        let [radius, mass, speed] =
            [-3.5..0.8, -6.0..9.0, -3.0..2.5].map(|exponents| 10f64.powf(rng.random_range(exponents)));
        let distant_ball = Ball { radius, mass, ..make_moving_ball(500.0, radius + 0.01, speed, 0.0) };
        compute_final_positions(scene.config, scene.balls.iter().copied().chain([distant_ball]))
    });
}

#[test]
fn the_order_of_balls_leaves_results_bit_identical() {
    let large_loads =
        [loads::make_pile(5_000, 10), loads::make_gas(5_000)].map(|load| (load, Random::seed_from_u64(1)));
    for (Load { config, balls, .. }, mut rng) in generate_scenes().chain(large_loads) {
        let mut order: Vec<_> = (0..balls.len()).collect();
        order.shuffle(&mut rng);
        let (shuffled, listed) = (
            compute_final_positions(config, order.iter().map(|&id| balls[id])),
            compute_final_positions(config, balls),
        );
        assert!(order.iter().map(|&id| listed[id]).eq(shuffled));
    }
}

#[test]
fn a_central_force_keeps_angular_momentum() {
    let centre = DVec2::splat(0.5 * WIDTH);
    let compute_angular_momentum = |balls: &[Ball]| {
        balls.iter().map(|ball| ball.mass * (ball.position - centre).perp_dot(ball.velocity)).sum::<f64>()
    };
    for (index, (Load { config, mut balls, .. }, mut rng)) in generate_scenes().enumerate() {
        balls.iter_mut().for_each(|ball| ball.position += DVec2::new(0.6, centre.y - 1.0));
        let (strength, range): (f64, _) = (rng.random_range(-10.0..60.0), rng.random_range(1.0..6.0));
        let attractor = Attractor { ball: 0, law: ForceLaw::ALL[index % 4], strength, range };
        // The scale is the angular momentum that the balls would have on a circular orbit of 1 m.
        let scale = balls.iter().map(|ball| ball.mass).sum::<f64>() * strength.abs().max(1.0).sqrt();
        balls.insert(0, Ball { position: centre, fixed: true, ..Ball::default() });
        let (mut runner, mut has_rested) = (
            WorldRunner::new(WorldConfig { size: 2.0 * centre, gravity: 0.0, ..config }, balls.clone())
                .with_attractor(attractor),
            false,
        );
        let end = runner
            .run_and_observe(5.0, |world| has_rested |= world.exactness() > bouncebox::physics::Exactness::Flight);
        assert_near(
            compute_angular_momentum(&end),
            compute_angular_momentum(&balls),
            scale * if has_rested { 5e-3 } else { 1e-9 },
        );
    }
}
