//! Spin, friction and rolling resistance.

use bouncebox::model::{Ball, Material, Wall};
use bouncebox::physics::WorldConfig;
use glam::{DVec2, dvec2};
use proptest::prelude::*;

use crate::support::*;

#[test]
fn a_sliding_ball_starts_rolling_and_keeps_rolling() {
    for (radius, speed, inertia) in [(0.1, 7.0, 0.5), (0.002, 0.3, 0.4), (3.0, 40.0, 1.0)] {
        let ball = Ball { radius, ..make_marble(dvec2(5.0, radius), DVec2::X * speed, 0.0) };
        let mut runner = WorldRunner::new(WorldConfig { inertia, ..make_friction_config(1e4, 0.3) }, [ball]);
        for seconds in [10.0, 90.0] {
            let (ball, rolling_speed) = (runner.run_for(seconds)[0], speed / (1.0 + inertia));
            assert_near(ball.velocity.x, rolling_speed, 1e-5 * rolling_speed);
            assert_near(-ball.spin * radius, rolling_speed, 1e-5 * rolling_speed);
        }
        let energy_loss = 0.5 * speed * speed * inertia / (1.0 + inertia);
        assert_near(runner.world.totals.heat, energy_loss, 1e-4 * energy_loss);
    }
}

#[test]
fn a_ball_rotates_by_the_rolled_distance_over_its_radius() {
    let ball =
        WorldRunner::new(make_friction_config(100.0, 0.5), [make_marble(dvec2(1.0, 0.1), DVec2::X * 2.0, -20.0)])
            .run_for(10.0)[0];
    assert_near(ball.angle, -200.0, 1e-4);
}

/// Returns a ramp that descends to the right at `angle` (to the left if negative), a ball at rest on it, and the
/// downhill direction.
fn make_ramp_and_ball(angle: f64, radius: f64) -> (Wall, Ball, DVec2) {
    let (top, down) = (dvec2(500.0, 900.0), dvec2(angle.cos() * angle.signum(), -angle.sin().abs()));
    let ball =
        Ball { radius, ..make_marble(top + down * 10.0 + down.perp() * (radius * angle.signum()), DVec2::ZERO, 0.0) };
    (Wall::from_points([top, top + down * 400.0]), ball, down)
}

#[test]
fn a_ball_rolls_or_slips_down_a_ramp() {
    for (degrees, radius) in [(30.0, 0.1), (-30.0, 2.0), (25.0, 0.004), (-50.0, 0.1)] {
        let (ramp, ball, down) = make_ramp_and_ball(f64::to_radians(degrees), radius);
        let (sine, cosine) = (-down.y, down.x.abs());
        for (friction, acceleration) in [(0.5, sine / 1.5), (0.1, sine - 0.1 * cosine), (0.0, sine)] {
            let end =
                WorldRunner::with_walls([ramp.clone()], make_friction_config(1000.0, friction), [ball]).run_for(3.0)[0];
            let expected = GRAVITY * acceleration;
            assert_near(end.velocity.dot(down) / 3.0, expected, 1e-4 * expected);
            assert_near((end.position - ball.position).dot(down) / 4.5, expected, 1e-4 * expected);
        }
    }
}

#[test]
fn rolling_resistance_stops_a_ball_and_holds_it_on_a_slope() {
    for (radius, speed) in [(0.1, 2.0), (0.005, 0.6), (2.0, 8.0)] {
        let config = WorldConfig { rolling: 0.05, ..make_friction_config(1000.0, 0.5) };
        let ball = Ball { radius, ..make_marble(dvec2(5.0, radius), DVec2::X * speed, -speed / radius) };
        let (end, stopping_distance) =
            (WorldRunner::new(config, [ball]).run_for(30.0)[0], speed * speed * 1.5 / (2.0 * 0.05 * GRAVITY));
        assert_near(end.position.x - 5.0, stopping_distance, 1e-3 * stopping_distance);
        assert_eq!((end.velocity, end.spin), (DVec2::ZERO, 0.0));

        let (ramp, ball, _) = make_ramp_and_ball(2f64.to_radians(), radius);
        let mut runner = WorldRunner::with_walls([ramp], config, [ball]);
        let settled = runner.run_for(1.0)[0];
        assert_near(settled.position.distance(ball.position), 0.0, 1e-5);
        assert_near(runner.run_for(60.0)[0].position.distance(settled.position), 0.0, 1e-9);
    }
}

#[test]
fn a_superball_comes_back_from_under_a_table() {
    let config =
        WorldConfig { friction: 10.0, spin_restitution: 1.0, inertia: 0.4, ..make_config(20.0, 10.0, 0.0, 1.0) };
    let table = Wall::from_points([[5.0, 1.2], [15.0, 1.2]]);
    let mut runner = WorldRunner::with_walls([table], config, [make_marble(dvec2(10.0, 0.6), dvec2(1.0, -1.0), 0.0)]);
    for factor in [3.0 / 7.0, -31.0 / 49.0, -333.0 / 343.0] {
        assert_near(runner.run_for(1.0)[0].velocity.x, factor, 1e-12);
        assert_near(compute_total_energy(&runner.world), 1.0, 1e-12);
    }
}

#[test]
fn a_part_may_have_its_own_material_and_the_smaller_of_two_applies() {
    let make_material = |friction, restitution| Material { friction, restitution };
    let cases = [
        (make_material(None, None), make_material(None, None), [0.05, 0.5]),
        (make_material(Some(0.1), Some(0.9)), make_material(None, None), [0.1, 0.9]),
        (make_material(None, None), make_material(Some(0.0), Some(1.0)), [0.0, 1.0]),
        (make_material(Some(0.1), Some(0.2)), make_material(Some(0.08), Some(0.7)), [0.08, 0.2]),
    ];
    for (ball_material, wall_material, [friction, restitution]) in cases {
        let wall = Wall { material: wall_material, ..Wall::from_points([[0.0, 5.0], [100.0, 5.0]]) };
        let ball = Ball { material: ball_material, ..make_marble(dvec2(1.0, 5.5), dvec2(10.0, -1.0), 0.0) };
        let config = WorldConfig { friction: 0.05, ..make_config(100.0, 10.0, 0.0, 0.5) };
        let end = WorldRunner::with_walls([wall.clone()], config, [ball]).run_for(1.0)[0];
        assert_near(end.velocity.distance(dvec2(10.0 - friction * (1.0 + restitution), restitution)), 0.0, 1e-12);

        let sliding = Ball { position: dvec2(1.0, 5.1), velocity: DVec2::X * 10.0, ..ball };
        let end =
            WorldRunner::with_walls([wall], WorldConfig { gravity: GRAVITY, ..config }, [sliding]).run_for(1.0)[0];
        assert_near(end.velocity.x, 10.0 - friction * GRAVITY, 1e-5);
    }
}

#[test]
fn a_belt_makes_a_ball_roll_and_does_twice_its_kinetic_energy_in_work() {
    let belt = Wall { belt: Some(3.0), ..Wall::from_points([[0.0, 5.0], [100.0, 5.0]]) };
    let mut runner = WorldRunner::with_walls(
        [belt],
        make_friction_config(100.0, 0.4),
        [make_marble(dvec2(1.0, 5.1), DVec2::ZERO, 0.0)],
    );
    // The ball ends with k/(1 + k) of the belt's speed, and the belt's work is that momentum times its own speed.
    assert_near(runner.run_for(3.0)[0].velocity.x, 1.0, 1e-5);
    assert_near(runner.world.totals.work, 3.0, 1e-4);
    assert_near(runner.world.totals.heat, 1.5, 1e-4);
}

fn compute_angular_momentum(balls: &[Ball], inertia: f64) -> f64 {
    let get_specific_momentum =
        |ball: &Ball| (ball.position - 50.0).perp_dot(ball.velocity) + inertia * ball.radius.powi(2) * ball.spin;
    balls.iter().map(|ball| ball.mass * get_specific_momentum(ball)).sum()
}

proptest! {
    #![proptest_config(make_proptest_config(get_seed_count(300)))]

    #[test]
    fn an_oblique_impact_gives_the_textbook_friction_impulse(
        (angle, aim, mass, radius) in (0.0..6.3f64, -1.4..1.4f64, 0.01..100.0f64, 0.02..2.0f64),
        spins in [-30.0..30.0f64, -30.0..30.0f64],
        (friction, restitution, tangential_restitution, inertia) in (0.0..1.0f64, 0.0..1.0f64, 0.0..1.0f64, 0.2..1.0f64),
    ) {
        let (normal, velocity) = (DVec2::from_angle(angle), DVec2::from_angle(angle + aim) * 5.0);
        let striker = make_marble(50.0 - normal * (0.1 + radius) - velocity * 0.11, velocity, spins[0]);
        let struck = Ball { mass, radius, ..make_marble(DVec2::splat(50.0), DVec2::ZERO, spins[1]) };
        let config = WorldConfig { friction, spin_restitution: tangential_restitution, inertia, ..make_config(100.0, 100.0, 0.0, restitution) };
        let mut runner = WorldRunner::new(config, [striker, struck]);
        let (before, end) = (compute_total_energy(&runner.world), runner.run_for(7.0 / 60.0));

        let (reduced_mass, slip) = (mass / (1.0 + mass), normal.perp_dot(velocity) + 0.1 * spins[0] + radius * spins[1]);
        let normal_impulse = (1.0 + restitution) * reduced_mass * normal.dot(velocity);
        let friction_impulse = (friction * normal_impulse).min((1.0 + tangential_restitution) * reduced_mass * slip.abs() * inertia / (1.0 + inertia));
        assert_near(end[1].velocity.dot(normal) * mass, normal_impulse, 1e-6 * normal_impulse);
        assert_near(normal.perp_dot(end[1].velocity) * mass, friction_impulse.copysign(slip), 1e-6 * normal_impulse);
        assert_near(compute_total_energy(&runner.world) + runner.world.totals.heat, before, 1e-9 * before);
    }

    #[test]
    fn friction_conserves_angular_momentum(
        samples in prop::collection::vec((0.1..0.45f64, 0.1..10.0f64, -3.0..3.0f64, -20.0..20.0f64), 9),
        count in prop_oneof![Just(2), 3..10usize],
        (friction, rolling, restitution) in (0.0..1.5f64, 0.0..0.3f64, prop_oneof![Just(0.0), 0.0..1.0f64]),
    ) {
        let ball = |(index, (radius, mass, lateral_speed, spin)): (usize, (f64, f64, f64, f64))| {
            let offset = dvec2((index % 3) as f64, (index / 3) as f64) - 1.0;
            Ball { radius, mass, ..make_marble(50.0 + offset, -2.0 * offset + DVec2::X * 0.2 * lateral_speed, spin) }
        };
        let balls: Vec<_> = samples.into_iter().enumerate().take(count).map(ball).collect();
        let scale: f64 = balls.iter().map(|ball| ball.mass * (ball.velocity.length() + 0.4 * ball.radius.powi(2) * ball.spin.abs())).sum();
        let end = WorldRunner::new(WorldConfig { friction, rolling, ..make_config(100.0, 100.0, 0.0, restitution) }, balls.clone()).run_for(2.0);
        // In a cluster the balls overlap, and depenetration moves them.
        let factor = if count == 2 { 1e-6 } else { 1e-3 };
        assert_near(compute_angular_momentum(&end, 0.4), compute_angular_momentum(&balls, 0.4), factor * scale);
        assert_near(compute_momentum(&end).distance(compute_momentum(&balls)), 0.0, 1e-6 * scale);
    }
}
