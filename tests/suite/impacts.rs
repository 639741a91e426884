//! Flight and impacts, against their closed forms.

use bouncebox::model::Ball;
use bouncebox::physics::WorldConfig;
use glam::DVec2;

use crate::loads::{self, Load, compute_energy, compute_overlaps};
use crate::support::*;

/// Returns the maximum height of the parabola that `ball` is following.
fn compute_apex_height(ball: Ball) -> f64 {
    ball.position.y + ball.velocity.y.powi(2) / (2.0 * GRAVITY)
}

#[test]
fn free_fall_is_the_exact_parabola() {
    let end = WorldRunner::new(make_config(10.0, 100.0, GRAVITY, 1.0), [make_ball(5.0, 90.0)]).run_for(3.0);
    assert_near(90.0 - end[0].position.y, 0.5 * GRAVITY * 9.0, 1e-9);
}

#[test]
fn an_elastic_ball_keeps_its_energy_for_a_hundred_seconds() {
    for height in [9.5, 0.01, 0.0001] {
        let mut runner =
            WorldRunner::new(make_config(10.0, 12.0, GRAVITY, 1.0), [make_moving_ball(5.0, height + 0.5, 3.0, 0.0)]);
        runner.run_and_observe(100.0, |world| {
            assert_near(compute_apex_height(world.ball(0)) - 0.5, height, 1e-6 * height)
        });
    }
}

#[test]
fn a_rebound_reaches_restitution_squared() {
    for restitution in [0.3, 0.5, 0.8, 0.95] {
        let end = WorldRunner::new(make_config(10.0, 10.0, GRAVITY, restitution), [make_ball(5.0, 2.5)]).run_for(0.7);
        assert_near(compute_apex_height(end[0]) - 0.5, restitution * restitution * 2.0, 1e-9);
    }
}

#[test]
fn a_gas_keeps_its_energy_and_never_overlaps() {
    let large = loads::make_gas(20_000);
    let small = loads::make_gas(2_500);
    let map_balls = |change: fn(usize, Ball) -> Ball| {
        small.balls.iter().enumerate().map(|(index, &ball)| change(index, ball)).collect()
    };
    let cases = [
        large,
        Load { config: WorldConfig { gravity: GRAVITY, ..small.config }, ..small.clone() },
        Load { balls: map_balls(|index, ball| Ball { mass: 10f64.powi(index as i32 % 4), ..ball }), ..small.clone() },
        Load::new(
            WorldConfig { gravity: GRAVITY, ..small.config },
            map_balls(
                |index, ball| if index % 7 == 0 { Ball { fixed: true, velocity: DVec2::ZERO, ..ball } } else { ball },
            ),
        ),
    ];
    for (Load { config, balls, .. }, tolerance) in cases.into_iter().zip([1e-13, 1e-6, 1e-12, 1e-6]) {
        let end = WorldRunner::new(config, balls.clone()).run_for(10.0);
        // Under gravity a ball may briefly be in resting contact, which is less exact than free flight.
        assert_near(compute_energy(&end, config.gravity) / compute_energy(&balls, config.gravity), 1.0, tolerance);
        assert!(compute_overlaps(&end).0 < 1e-6);
    }
}

#[test]
fn only_the_last_ball_of_a_cradle_moves() {
    // On the floor the row is also held up by resting contacts.
    for (gravity, y) in [(0.0, 5.0), (GRAVITY, 0.5)] {
        for speed in [5.0, 0.01, 900.0] {
            let row = (0..4).map(|index| make_ball(5.0 + f64::from(index), y));
            let first = make_moving_ball(4.0 - 0.001 * speed, y, speed, 0.0);
            let end =
                WorldRunner::new(make_config(2000.0, 10.0, gravity, 1.0), [first].into_iter().chain(row)).run_for(1.0);
            for (index, ball) in end.iter().enumerate() {
                assert_near(ball.velocity.distance(DVec2::X * if index == 4 { speed } else { 0.0 }), 0.0, 1e-9 * speed);
            }
        }
    }
}

#[test]
fn a_bullet_swaps_velocities_instead_of_passing_through() {
    for (speed, radius) in [(200.0, 0.5), (20_000.0, 0.001)] {
        let balls = [make_moving_ball(5.0, 5.0, speed, 0.0), make_ball(17.0, 5.0)].map(|ball| Ball { radius, ..ball });
        let end = WorldRunner::new(make_config(1e5, 10.0, 0.0, 1.0), balls).run_for(0.5);
        assert_near(end[0].velocity.length(), 0.0, 1e-9);
        assert_near(end[1].velocity.x, speed, 1e-9);
    }
}

#[test]
fn a_light_ball_on_a_heavy_one_peaks_at_45_metres() {
    let balls = [Ball { mass: 100.0, ..make_ball(5.0, 5.5) }, make_ball(5.0, 6.52)];
    let end = WorldRunner::new(make_config(10.0, 60.0, GRAVITY, 1.0), balls).run_for(1.5);
    assert_near(compute_apex_height(end[1]), 45.3, 0.05);
}

#[test]
fn an_oblique_hit_gives_the_two_body_result() {
    for (gravity, speed) in [(0.0, 4.0), (0.0, 0.02), (GRAVITY, 300.0)] {
        for restitution in [0.0, 0.3, 0.8, 1.0] {
            for (offset, mass) in [(0.3, 3.0), (0.9, 0.01), (-0.6, 1000.0)] {
                let normal = DVec2::new(f64::sqrt(1.0 - offset * offset), offset);
                let start = [
                    make_moving_ball(500.0 - normal.x - 0.21 * speed, 500.0 - offset, speed, 0.0),
                    Ball { mass, ..make_ball(500.0, 500.0) },
                ];
                let end = WorldRunner::new(make_config(2000.0, 2000.0, gravity, restitution), start).run_for(1.0);
                let impulse = normal * (1.0 + restitution) * speed * normal.x * mass / (1.0 + mass);
                let fall = DVec2::NEG_Y * gravity;
                assert_near(end[0].velocity.distance(start[0].velocity - impulse + fall), 0.0, 1e-7 * speed);
                assert_near(end[1].velocity.distance(impulse / mass + fall), 0.0, 1e-7 * speed);
            }
        }
    }
}

#[test]
fn a_ball_bounces_exactly_off_one_that_rests_on_the_floor() {
    let balls = [make_ball(5.0, 0.5), make_ball(5.0, 4.0)];
    let end = WorldRunner::new(make_config(10.0, 10.0, GRAVITY, 1.0), balls).run_for(1.0);
    assert_near(compute_apex_height(end[1]), 4.0, 1e-6);
}

#[test]
fn a_falling_ball_bounces_exactly_off_a_peg() {
    let end = WorldRunner::new(
        make_config(10.0, 10.0, GRAVITY, 0.8),
        [make_ball(5.0, 8.0), Ball { fixed: true, ..make_ball(5.0, 5.0) }],
    )
    .run_for(1.0);
    assert_near(compute_apex_height(end[0]), 6.0 + 0.64 * 2.0, 1e-9);
    assert_eq!(end[1].position, DVec2::splat(5.0));
}

#[test]
fn slowdown_stops_a_ball_and_never_reverses_it() {
    let mut runner = WorldRunner::new(
        WorldConfig { slowdown: 0.5, ..make_config(20.0, 10.0, 0.0, 1.0) },
        [make_moving_ball(5.0, 5.0, 2.0, 0.0)],
    );
    assert!(runner.run_for(3.98)[0].velocity.x > 0.0);
    let end = runner.run_and_observe(2.0, |world| assert!(world.ball(0).velocity.x >= 0.0));
    assert_eq!(end[0].velocity, DVec2::ZERO);
    assert_near(end[0].position.x, 9.0, 1e-6);
}

/// Shoots a ball at two touching balls, with the scene rotated by `angle` and `bystander_count` distant balls added.
/// Returns the three balls, with their velocities rotated back.
fn simulate_split_shot(angle: f64, config: WorldConfig, order: [usize; 3], bystander_count: usize) -> [Ball; 3] {
    let rotation = DVec2::from_angle(angle);
    let transform = |ball: Ball| Ball {
        position: rotation.rotate(ball.position) + 100.0,
        velocity: rotation.rotate(ball.velocity),
        ..ball
    };
    let participants =
        [make_moving_ball(-3.0, 0.0, 2.0, 0.0), make_ball(0.0, 0.5), make_ball(0.0, -0.5)].map(transform);
    // Half of the bystanders are on each side, so that the three balls are sorted into the middle.
    let bystanders = (0..bystander_count)
        .map(|index| make_ball([20.0, 130.0][index % 2] + (index / 80) as f64 * 1.5, 20.0 + (index % 80) as f64 * 2.0));
    let end =
        WorldRunner::new(config, order.map(|index| participants[index]).into_iter().chain(bystanders)).run_for(2.0);
    let find_ball = |index| end[order.iter().position(|&listed| listed == index).unwrap()];
    [0, 1, 2].map(find_ball).map(|ball| Ball { velocity: DVec2::from_angle(-angle).rotate(ball.velocity), ..ball })
}

#[test]
fn simultaneous_impacts_are_solved_together_in_any_order() {
    for (angle, order, bystander_count) in
        [(0.0, [0, 1, 2], 0), (0.0, [2, 0, 1], 0), (0.7, [1, 2, 0], 0), (1.5, [0, 1, 2], 2400), (4.0, [2, 1, 0], 2400)]
    {
        for restitution in [1.0, 0.5, 0.0] {
            // Each takes an impulse J along its line of centres, with 2·cos 30° − 2.5·J = −e·2·cos 30°.
            let impulse = DVec2::from_angle(30f64.to_radians()) * (1.0 + restitution) * 3f64.sqrt() / 2.5;
            let expected = [DVec2::X * (2.0 - 2.0 * impulse.x), impulse, impulse * DVec2::new(1.0, -1.0)];
            for (ball, expected) in
                simulate_split_shot(angle, make_config(200.0, 200.0, 0.0, restitution), order, bystander_count)
                    .iter()
                    .zip(expected)
            {
                assert_near(ball.velocity.distance(expected), 0.0, 1e-6);
            }
        }
        // The normal impulses leave a slip of cos 30°·J − 1 at each contact, and friction reverses half of it. A unit of
        // friction at both changes the slip by 1 + 1/k + 2·sin² 30°.
        let normal = 1.8 * 3f64.sqrt() / 2.5;
        let friction = 1.5 * (30f64.to_radians().cos() * normal - 1.0) / 4.0;
        // Rolling resistance of 0.05·J then stops the spin, which is otherwise friction/(k·r).
        for (rolling, spin) in [(0.05, 0.0), (0.0, friction / 0.2)] {
            let rough =
                WorldConfig { friction: 0.3, rolling, spin_restitution: 0.5, ..make_config(200.0, 200.0, 0.0, 0.8) };
            let [shot, upper, lower] = simulate_split_shot(angle, rough, order, bystander_count);
            assert_near(DVec2::from_angle(30f64.to_radians()).perp_dot(upper.velocity), friction, 1e-6);
            assert_near(upper.spin.abs(), spin, 1e-6);
            assert_near(shot.velocity.y.abs() + shot.spin.abs() + (upper.spin + lower.spin).abs(), 0.0, 1e-9);
            assert_near(upper.velocity.distance(lower.velocity * DVec2::new(1.0, -1.0)), 0.0, 1e-9);
        }
    }
}
