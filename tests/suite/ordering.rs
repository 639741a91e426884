//! Partitions that advance in parallel must give the same result as resolving one impact at a time.

use bouncebox::integrator::STEP;
use bouncebox::model::Ball;
use bouncebox::physics::{PhysicsWorld, WorldConfig};
use glam::DVec2;

use crate::loads::{self, Load};

/// Returns the time until `a` and `b` touch, from the textbook quadratic, or infinity if they do not.
fn compute_pair_impact_time(a: &Ball, b: &Ball) -> f64 {
    let (offset, velocity) = (b.position - a.position, b.velocity - a.velocity);
    let (rate, gap) = (offset.dot(velocity), offset.length_squared() - (a.radius + b.radius).powi(2));
    let discriminant = rate * rate - velocity.length_squared() * gap;
    if rate < 0.0 && discriminant >= 0.0 { gap / (discriminant.sqrt() - rate) } else { f64::INFINITY }
}

/// Returns the time until `ball` hits a side of the box, and that side's inward normal.
fn compute_wall_impact_time(ball: &Ball, config: &WorldConfig) -> (f64, DVec2) {
    let sides =
        [(DVec2::ZERO, DVec2::X), (DVec2::ZERO, DVec2::Y), (config.size, DVec2::NEG_X), (config.size, DVec2::NEG_Y)];
    let compute_side_impact = |(corner, normal): (DVec2, DVec2)| {
        let (gap, rate) = ((ball.position - corner).dot(normal) - ball.radius, ball.velocity.dot(normal));
        let root = (rate * rate + 2.0 * config.gravity * normal.y * gap).sqrt();
        (if rate < 0.0 && root >= 0.0 { 2.0 * gap / (root - rate) } else { f64::INFINITY }, normal)
    };
    sides.map(compute_side_impact).into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

/// The reference solver, which advances every ball to each impact in turn. Returns the number of all impacts and the
/// number of wall impacts.
fn resolve_impacts_sequentially(balls: &mut [Ball], config: &WorldConfig, mut remaining_time: f64) -> (u64, u64) {
    let all_pairs = (0..balls.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let pairs: Vec<_> = all_pairs.filter(|&(a, b)| balls[a].position.distance(balls[b].position) < 1.6).collect();
    let (restitution_factor, mut wall_impact_count) = (1.0 + config.restitution, 0);
    for impact_count in 0.. {
        let times = pairs.iter().map(|&(a, b)| (compute_pair_impact_time(&balls[a], &balls[b]), a, b));
        let (pair_time, a, b) = times.min_by(|x, y| x.0.total_cmp(&y.0)).unwrap();
        let times = balls.iter().enumerate().map(|(id, ball)| (compute_wall_impact_time(ball, config), id));
        let ((wall_time, inward), id) = times.min_by(|x, y| x.0.0.total_cmp(&y.0.0)).unwrap();
        let time = pair_time.min(wall_time).min(remaining_time);
        for ball in &mut *balls {
            ball.position += ball.velocity * time - DVec2::Y * (0.5 * config.gravity * time * time);
            ball.velocity.y -= config.gravity * time;
        }
        if time == remaining_time {
            return (impact_count, wall_impact_count);
        } else if time == wall_time {
            balls[id].velocity -= inward * (restitution_factor * balls[id].velocity.dot(inward));
            wall_impact_count += 1;
        } else {
            let normal = (balls[b].position - balls[a].position).normalize();
            let change = normal * restitution_factor * (balls[a].velocity - balls[b].velocity).dot(normal)
                / (balls[a].mass + balls[b].mass);
            balls[a].velocity -= change * balls[b].mass;
            balls[b].velocity += change * balls[a].mass;
        }
        remaining_time -= time;
    }
    unreachable!()
}

/// Compares the solver with the reference on a gas so dense that chains of impacts merge islands in every step.
fn assert_impact_order(spacing: f64, step_count: u64, gravity: f64, restitution: f64) {
    let Load { balls, config, .. } = loads::make_gas(4_200);
    let scale = spacing / balls[0].position.distance(balls[1].position);
    let scale_ball = |(index, ball): (usize, Ball)| Ball {
        position: ball.position * scale,
        mass: [1.0, 3.0, 0.5][index % 3],
        ..ball
    };
    let config = WorldConfig { gravity, restitution, ..WorldConfig::empty(config.size * scale) };
    let mut world = PhysicsWorld::new(config, balls.into_iter().enumerate().map(scale_ball));
    for _ in 0..step_count {
        let (mut expected, before) = (world.balls().collect::<Vec<_>>(), world.totals.collisions);
        let (impact_count, wall_impact_count) = resolve_impacts_sequentially(&mut expected, &config, STEP);
        world.step();
        assert_eq!(world.totals.collisions - before, impact_count);
        assert!(impact_count > 1_000 && wall_impact_count > 10);
        for (ball, expected) in world.balls().zip(expected) {
            assert!(
                ball.position.distance(expected.position) < 1e-8 && ball.velocity.distance(expected.velocity) < 1e-6
            );
        }
    }
}

#[test]
fn a_dense_gas_resolves_its_impacts_in_time_order() {
    assert_impact_order(1.06, 4, 0.0, 1.0);
}

#[test]
fn the_order_holds_with_gravity_and_loss() {
    assert_impact_order(1.06, 3, 9.8, 0.9);
    assert_impact_order(1.06, 2, 0.0, 0.6);
}

#[test]
fn a_nearly_jammed_gas_keeps_the_order_too() {
    assert_impact_order(1.01, 1, 0.0, 1.0);
}
