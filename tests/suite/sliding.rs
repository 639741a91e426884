//! Frictionless contact must not slow balls, hold them in unstable equilibrium, or couple them to distant balls.

use bouncebox::model::Ball;
use bouncebox::model::ForceLaw;
use bouncebox::physics::Attractor;
use glam::DVec2;

use crate::loads::{self, compute_energy};
use crate::support::*;

#[test]
fn a_sliding_stack_keeps_its_speed() {
    for (height, speed, restitution) in [(2, 1.0, 1.0), (2, 1e-7, 0.0), (5, -0.003, 0.5), (12, 40.0, 0.3)] {
        let stack = (0..height).map(|level| make_moving_ball(500.0, 0.5 + f64::from(level), speed, 0.0));
        for ball in WorldRunner::new(make_config(1000.0, 20.0, GRAVITY, restitution), stack).run_for(10.0) {
            assert_eq!(ball.velocity.x, speed);
            assert_near(ball.position.x, 500.0 + 10.0 * speed, 1e-9);
        }
    }
}

#[test]
fn a_sliding_pile_keeps_its_momentum() {
    let balls: Vec<_> = loads::make_pile(300, 15)
        .balls
        .iter()
        .map(|ball| Ball { position: ball.position + DVec2::X * 500.0, velocity: DVec2::X * 0.05, ..*ball })
        .collect();
    let end = WorldRunner::new(make_config(1000.0, 30.0, GRAVITY, 0.3), balls.clone()).run_for(8.0);
    assert_near(compute_momentum(&end).x / compute_momentum(&balls).x, 1.0, 1e-3);
}

/// The offset of a ball on top of an equal one that is free to slide grows as cosh(t·√(2g/d)). On a peg it grows as
/// cosh(t·√(g/d)).
#[test]
fn an_unstable_equilibrium_diverges_at_the_theoretical_rate() {
    for (radius, offset) in [(0.5, 1e-3), (0.5, 1e-9), (0.02, 1e-6), (8.0, 1e-6)] {
        for fixed in [false, true] {
            let (contact_distance, offset) = (2.0 * radius, offset * radius);
            let rate = (if fixed { 1.0 } else { 2.0 } * GRAVITY / contact_distance).sqrt();
            let lower = Ball { radius, fixed, ..make_ball(100.0, radius) };
            let upper = Ball {
                radius,
                ..make_ball(100.0 + offset, radius + (contact_distance * contact_distance - offset * offset).sqrt())
            };
            let steps = ((0.1 * radius / offset).acosh() / rate * 60.0).floor();
            let mut runner = WorldRunner::new(make_config(200.0, 100.0, GRAVITY, 0.5), [lower, upper]);
            let end = runner.run_for(steps / 60.0);
            assert_near((end[1].position.x - end[0].position.x) / (offset * (rate * steps / 60.0).cosh()), 1.0, 0.01);
            assert_near(runner.run_for(40.0 / rate)[1].position.y, radius, 0.01 * radius);
        }
    }
}

#[test]
fn a_ball_slides_off_a_dome_with_all_its_energy() {
    for (dome_radius, radius, angle, restitution) in [
        (3.0, 0.2, 0.05, 1.0),
        (3.0, 0.2, 0.4, 0.0),
        (0.3, 0.02, 0.05, 0.5),
        (3.0, 0.002, 0.1, 1.0),
        (15.0, 5.0, 0.2, 0.8),
    ] {
        let (contact_distance, centre): (f64, _) = (dome_radius + radius, DVec2::new(100.0, 20.0 * dome_radius));
        let peg = Ball { position: centre, radius: dome_radius, fixed: true, ..Ball::default() };
        let start = [
            Ball {
                position: centre + DVec2::from_angle(angle).perp() * -DVec2::new(contact_distance, -contact_distance),
                radius,
                ..Ball::default()
            },
            peg,
        ];
        let end = WorldRunner::new(make_config(400.0, 400.0, GRAVITY, restitution), start)
            .run_for(1.7 * contact_distance.sqrt());
        // The ball leaves the dome where cos θ is two thirds of its initial value, with v² = g·R·cos θ.
        let cosine = 2.0 / 3.0 * angle.cos();
        assert_near(end[0].velocity.x / ((GRAVITY * contact_distance * cosine).sqrt() * cosine), 1.0, 1e-3);
        assert_near(compute_energy(&end, GRAVITY), compute_energy(&start, GRAVITY), 5e-5 * GRAVITY * contact_distance);
    }
}

#[test]
fn a_ball_slides_around_a_magnet_indefinitely() {
    for (law, strength, speed) in
        [(ForceLaw::Inverse, 50.0, 0.05), (ForceLaw::Gravity, 20.0, 3.0), (ForceLaw::Spring, 300.0, 1.0)]
    {
        let attractor = Attractor { ball: 0, law, strength, range: 3.0 };
        let balls = [
            Ball { fixed: true, ..make_ball(5.0, 5.0) },
            Ball { radius: 0.2, ..make_moving_ball(5.7, 5.0, 0.0, speed) },
        ];
        let end = WorldRunner::new(make_config(10.0, 10.0, 0.0, 0.3), balls).with_attractor(attractor).run_for(60.0)[1];
        assert_near((end.position - 5.0).perp_dot(end.velocity) / (0.7 * speed), 1.0, 1e-3);
        assert_near(end.position.distance(DVec2::splat(5.0)), 0.7, 1e-3);
    }
}

#[test]
fn a_far_grain_changes_nothing() {
    let balls = [make_moving_ball(3.0, 2.0, 1.0, 0.0), make_ball(3.4, 5.0), make_moving_ball(7.0, 3.0, -2.0, 0.0)];
    let make_grain = |x, y| Ball { radius: 0.001, ..make_ball(x, y) };
    let config = make_config(1000.0, 10.0, GRAVITY, 0.0);
    let isolated = WorldRunner::new(config, balls).run_for(5.0);
    let tonne_on_a_grain = [make_grain(900.0, 0.001), Ball { mass: 1000.0, ..make_grain(900.0, 0.003) }];
    for (bystanders, tolerance) in
        [(&[make_grain(900.0, 0.001)][..], 1e-6), (&[make_grain(900.0, 7.0)], 1e-6), (&tonne_on_a_grain, 0.01)]
    {
        let combined = WorldRunner::new(config, balls.iter().chain(bystanders).copied()).run_for(5.0);
        isolated
            .iter()
            .zip(combined)
            .for_each(|(isolated, other)| assert_near(isolated.position.distance(other.position), 0.0, tolerance));
    }
}

/// The number of substeps measures the cost of a pile.
#[test]
fn a_grain_beside_or_on_a_pile_adds_few_substeps() {
    let mut load = loads::make_pile(2_000, 20);
    let size = load.config.size;
    load.config.size.x += 300.0;
    let count_substeps = |grain: Option<DVec2>| {
        let grain = grain.map(|position| Ball { position, radius: 0.0005, mass: 1e-6, ..Ball::default() });
        let mut world = bouncebox::physics::PhysicsWorld::new(load.config, load.balls.iter().copied().chain(grain));
        let mut substep_count = 0;
        for _ in 0..180 {
            world.step();
            substep_count += u32::from(world.save_cache().states[0].substep_rate);
        }
        f64::from(substep_count)
    };
    let baseline = count_substeps(None);
    for grain in [DVec2::new(size.x + 290.0, 0.0005), size * DVec2::new(0.3, 0.9)] {
        assert!(
            count_substeps(Some(grain)) <= 1.2 * baseline,
            "{} substeps became {}",
            baseline,
            count_substeps(Some(grain))
        );
    }
}
