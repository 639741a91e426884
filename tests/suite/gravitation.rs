//! Mutual gravitation between balls.

use std::f64::consts::TAU;

use bouncebox::model::Ball;
use bouncebox::physics::{PhysicsWorld, WorldConfig};
use glam::DVec2;

use crate::loads;
use crate::support::*;

const CENTRE: DVec2 = DVec2::splat(50.0);

fn make_space_config(gravitation: f64, restitution: f64) -> WorldConfig {
    WorldConfig { gravitation, ..make_config(100.0, 100.0, 0.0, restitution) }
}

fn make_body(offset: impl Into<DVec2>, velocity: impl Into<DVec2>, mass: f64) -> Ball {
    Ball { position: CENTRE + offset.into(), velocity: velocity.into(), mass, radius: 1e-5, ..Ball::default() }
}

fn compute_potential_energy(balls: &[Ball], gravitation: f64) -> f64 {
    let sum_earlier_pairs = |(id, ball): (usize, &Ball)| {
        balls[..id].iter().map(|other| ball.mass * other.mass / ball.position.distance(other.position)).sum::<f64>()
    };
    -gravitation * balls.iter().enumerate().map(sum_earlier_pairs).sum::<f64>()
}

fn compute_energy(world: &PhysicsWorld) -> f64 {
    compute_total_energy(world)
        + compute_potential_energy(&world.balls().collect::<Vec<_>>(), world.config().gravitation)
}

#[test]
fn the_figure_eight_repeats_after_ten_periods() {
    // Chenciner and Montgomery, 2000. Its period is 6.32591398 s, and G makes ten of them a whole number of steps.
    let (position, velocity) =
        (DVec2::new(0.97000436, -0.24308753), DVec2::new(-0.93240737, -0.86473146) * (6.32591398 / 6.0));
    let balls = [
        make_body(position, -0.5 * velocity, 1.0),
        make_body(-position, -0.5 * velocity, 1.0),
        make_body([0.0; 2], velocity, 1.0),
    ];
    let mut runner = WorldRunner::new(make_space_config(f64::powi(6.32591398 / 6.0, 2), 1.0), balls);
    let start = compute_energy(&runner.world);
    let end = runner.run_and_observe(60.0, |world| assert_near(compute_energy(world), start, 1e-7));
    end.iter().zip(balls).for_each(|(ball, start)| assert_near(ball.position.distance(start.position), 0.0, 1e-4));
    assert_near(compute_momentum(&end).length(), 0.0, 1e-12);
}

#[test]
fn two_bodies_that_pass_very_close_keep_kepler_s_orbit() {
    for periapsis in [0.1, 1e-2, 1e-3, 1e-4] {
        // The period is 4 s.
        let semi_major_axis = f64::cbrt(4.0 * (4.0 / TAU) * (4.0 / TAU));
        let apoapsis = 2.0 * semi_major_axis - periapsis;
        let speed = (4.0 * periapsis / (semi_major_axis * apoapsis)).sqrt();
        let balls = [
            make_body([0.75 * apoapsis, 0.0], [0.0, 0.75 * speed], 1.0),
            make_body([-0.25 * apoapsis, 0.0], [0.0, -0.25 * speed], 3.0),
        ];
        let mut runner = WorldRunner::new(make_space_config(1.0, 1.0), balls);
        let (start, end) = (compute_energy(&runner.world), runner.run_for(20.0));
        assert_near(compute_energy(&runner.world), start, 1e-7 * 3.0 / periapsis);
        assert_near(end[0].position.distance(balls[0].position), 0.0, 1e-3);
        assert_near(compute_momentum(&end).length(), 0.0, 1e-11);
    }
}

#[test]
fn three_bodies_follow_an_independent_solver_through_their_encounters() {
    // Burrau's problem after 10 s, by REBOUND 5.2 (IAS15).
    let balls = [
        make_body([1.0, 3.0], [0.0; 2], 3.0),
        make_body([-2.0, -1.0], [0.0; 2], 4.0),
        make_body([1.0, -1.0], [0.0; 2], 5.0),
    ];
    let expected = [[0.778480, 0.141392], [-2.025092, 0.097219], [1.152986, -0.162611]];
    for (ball, expected) in WorldRunner::new(make_space_config(1.0, 1.0), balls).run_for(10.0).iter().zip(expected) {
        assert_near(ball.position.distance(CENTRE + DVec2::from(expected)), 0.0, 1e-4);
    }
}

#[test]
fn balls_that_fall_together_bounce_or_come_to_rest() {
    let balls = [make_body([-2.0, 0.0], [0.0; 2], 1.0), make_body([2.0, 0.0], [0.0; 2], 2.0)]
        .map(|ball| Ball { radius: 0.5, ..ball });
    let mut runner = WorldRunner::new(make_space_config(10.0, 1.0), balls);
    runner.run_and_observe(30.0, |world| assert_near(compute_energy(world), -5.0, 0.02));
    let mut runner = WorldRunner::new(make_space_config(10.0, 0.5), balls);
    let end = runner.run_for(30.0);
    assert_near(end[0].position.distance(end[1].position), 1.0, 1e-3);
    assert_near(end[0].velocity.length(), 0.0, 1e-4);
    assert_near(runner.world.totals.heat, 15.0, 0.05);
}

#[test]
fn many_bodies_around_a_heavy_star_keep_circular_orbits() {
    let load = loads::make_galaxy(500);
    let end = WorldRunner::new(load.config, load.balls.clone()).run_for(10.0);
    for (ball, start) in end.iter().zip(&load.balls).skip(1) {
        assert_near(
            ball.position.distance(end[0].position) / start.position.distance(load.balls[0].position),
            1.0,
            0.05,
        );
    }
}

#[test]
fn a_cluster_matches_the_direct_sum_and_conserves_energy() {
    let load = loads::make_cluster(1_000);
    let mut runner = WorldRunner::new(load.config, load.balls.clone());
    let (start, binding_energy) =
        (compute_energy(&runner.world), compute_potential_energy(&load.balls, load.config.gravitation));
    assert_near(runner.world.binding_energy(), binding_energy, 1e-6 * binding_energy.abs());
    let end = runner.run_for(5.0);
    assert_near(compute_energy(&runner.world), start, 1e-3 * binding_energy.abs());
    let scale: f64 = end.iter().map(|ball| ball.mass * ball.velocity.length()).sum();
    assert_near(compute_momentum(&end).distance(compute_momentum(&load.balls)), 0.0, 1e-7 * scale);
    let mut second_runner = WorldRunner::new(load.config, load.balls);
    second_runner.world.simd = fearless_simd::Level::baseline();
    assert!(
        rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(|| second_runner.run_for(5.0)) == end
    );
}

#[test]
fn a_tight_binary_keeps_its_energy_and_its_distance() {
    // The pair completes 25,000 orbits per second.
    let speed = f64::sqrt(25_000.0);
    let balls =
        [-1.0, 1.0].map(|side| Ball { radius: 2e-4, ..make_body([1e-3 * side, 0.0], [0.0, speed * side], 1.0) });
    WorldRunner::new(make_space_config(100.0, 0.0), balls).run_and_observe(0.5, |world| {
        assert_near(compute_energy(world), -25_000.0, 250.0);
        assert_near(world.ball(0).position.distance(world.ball(1).position), 2e-3, 2e-5);
    });
}

#[test]
fn a_close_pair_keeps_its_separation_beside_many_bodies() {
    let mut load = loads::make_galaxy(300);
    let (gravitation, centre) = (load.config.gravitation, DVec2::splat(2.0));
    let speed = f64::sqrt(gravitation * 1e4 / 0.1);
    let make_star = |side: f64| Ball {
        position: centre + DVec2::X * 0.025 * side,
        velocity: DVec2::Y * speed * side,
        radius: 0.01,
        mass: 1e4,
        ..Ball::default()
    };
    load.balls.splice(0..0, [-1.0, 1.0].map(make_star));
    WorldRunner::new(load.config, load.balls).run_and_observe(2.0, |world| {
        assert_near(world.ball(0).position.distance(world.ball(1).position), 0.05, 1e-4);
    });
}

#[test]
fn a_cluster_that_collapses_and_forms_binaries_conserves_energy_to_one_percent() {
    let mut runner = WorldRunner { world: loads::make_cluster(512).build_world() };
    let start = compute_energy(&runner.world);
    runner.run_for(6.0);
    assert!(runner.world.totals.collisions > 1000, "only {} collisions", runner.world.totals.collisions);
    assert_near(compute_energy(&runner.world), start, 0.01 * start.abs());
}
