//! Rods, ropes and springs, against closed forms and SciPy 1.17.

use std::f64::consts::TAU;

use bouncebox::integrator::STEP;
use bouncebox::model::LinkKind::{Rod, Rope, Spring};
use bouncebox::model::{Ball, LinkEnd, LinkKind, ResolvedLink, Wall};
use bouncebox::physics::{PhysicsWorld, WorldConfig};
use glam::DVec2;

use crate::apparatus::{make_cradle, make_rope_under_load, make_truss};
use crate::support::*;

const PIVOT: DVec2 = DVec2::splat(20.0);

pub fn make_large_box_config(gravity: f64, restitution: f64) -> WorldConfig {
    make_config(40.0, 40.0, gravity, restitution)
}

/// Returns a small ball at `offset` from the pivot.
pub fn make_bob(offset: impl Into<DVec2>) -> Ball {
    Ball { position: PIVOT + offset.into(), radius: 0.02, ..Ball::default() }
}

fn make_raised_bob(degrees: f64, length: f64) -> Ball {
    make_bob(DVec2::from_angle((degrees - 90.0).to_radians()) * length)
}

/// Joins the balls one to the next, and the first to the pivot.
fn make_chain(kind: LinkKind, balls: &[Ball]) -> Vec<ResolvedLink> {
    let get_previous_end = |id: usize| {
        id.checked_sub(1).map_or((LinkEnd::Point(PIVOT), PIVOT), |id| (LinkEnd::Ball(id as u32), balls[id].position))
    };
    (0..balls.len())
        .map(|id| make_link(kind, get_previous_end(id).0, id, get_previous_end(id).1.distance(balls[id].position)))
        .collect()
}

fn make_pendulum(kind: LinkKind, config: WorldConfig, balls: &[Ball]) -> WorldRunner {
    WorldRunner::new(config, balls.to_vec()).with_links(make_chain(kind, balls))
}

pub fn compute_max_strain(world: &PhysicsWorld) -> f64 {
    world.links().iter().map(|link| (get_link_length(world, link) / link.length - 1.0).abs()).fold(0.0, f64::max)
}

/// Runs for `seconds`, and asserts that the energy stays within `tolerance` joules of its initial value.
#[track_caller]
fn assert_conserves_energy(runner: &mut WorldRunner, seconds: f64, tolerance: f64) -> Vec<Ball> {
    let (start, mut max_error) = (compute_total_energy(&runner.world), 0f64);
    let end =
        runner.run_and_observe(seconds, |world| max_error = max_error.max((compute_total_energy(world) - start).abs()));
    assert_near(max_error, 0.0, tolerance);
    end
}

#[test]
fn a_pendulum_keeps_its_energy_and_its_phase() {
    // The angles after 100 s are 2·asin(k·sn(K − ωt)), by `scipy.special.ellipj`.
    for (kind, degrees, angle) in [
        (Rod, 60.0, 0.502510),
        (Rod, 90.0, 0.941364),
        (Rod, 170.0, -2.895175),
        (Rope, 60.0, 0.502510),
        (Rope, 90.0, 0.941364),
    ] {
        // A pendulum of a hundredth of the length reaches the same angle in a tenth of the time.
        for (length, seconds) in [(2.0, 100.0), (0.02, 10.0)] {
            let swing_energy = GRAVITY * length * (1.0 - f64::to_radians(degrees).cos());
            let end = assert_conserves_energy(
                &mut make_pendulum(kind, make_large_box_config(GRAVITY, 0.4), &[make_raised_bob(degrees, length)]),
                seconds,
                1e-4 * swing_energy,
            );
            assert_near(DVec2::NEG_Y.angle_to(end[0].position - PIVOT), angle, 0.02);
            assert_near(end[0].position.distance(PIVOT), length, 1e-7 * length);
        }
    }
}

#[test]
fn rod_tension_is_the_radial_weight_plus_the_centripetal_force() {
    let mut runner =
        make_pendulum(Rod, make_large_box_config(GRAVITY, 0.4), &[Ball { mass: 3.0, ..make_raised_bob(170.0, 2.0) }]);
    runner.run_and_observe(5.0, |world| {
        let cosine = (PIVOT.y - world.ball(0).position.y) / 2.0;
        assert_near(world.get_tension(0), 3.0 * GRAVITY * (3.0 * cosine - 2.0 * 170f64.to_radians().cos()), 0.5);
    });
}

fn make_oscillator(stiffness: f64, damping: f64, stretch: f64, speed: f64) -> WorldRunner {
    let spring = ResolvedLink { stiffness, damping, ..make_link(Spring, LinkEnd::Point(PIVOT), 0, 3.0) };
    WorldRunner::new(make_large_box_config(0.0, 1.0), [make_moving_ball(PIVOT.x + 3.0 + stretch, PIVOT.y, speed, 0.0)])
        .with_links([spring])
}

#[test]
fn a_spring_of_any_stiffness_keeps_its_energy() {
    for (stiffness, seconds) in [(1e-2, 100.0), (40.0, 100.0), (1e6, 10.0), (1e9, 0.5), (1e12, 0.1)] {
        let stretch = f64::min(1.0, 100.0 / f64::sqrt(stiffness));
        let end = assert_conserves_energy(
            &mut make_oscillator(stiffness, 0.0, stretch, 0.0),
            seconds,
            1e-6 * stiffness * stretch * stretch,
        );
        if stiffness < 100.0 {
            assert_near(end[0].position.x - PIVOT.x - 3.0, (stiffness.sqrt() * seconds).cos(), 2e-3);
        }
    }
}

#[test]
fn a_spring_with_any_damping_follows_the_closed_form() {
    let critical = 2.0 * 40f64.sqrt();
    for damping in [0.01, 0.5, 5.0, critical, 50.0, 1e3, 1e5, 1e9] {
        for (stretch, speed) in [(1.0, 0.0), (0.0, 2.0)] {
            let (decay, discriminant) = (0.5 * damping, 0.25 * damping * damping - 40.0);
            let (root, linear_coefficient) = (discriminant.abs().sqrt(), speed + decay * stretch);
            let get_exact_displacement = |time: f64| match discriminant {
                _ if damping == critical => (stretch + linear_coefficient * time) * (-decay * time).exp(),
                ..0.0 => {
                    (stretch * (root * time).cos() + linear_coefficient * (root * time).sin() / root)
                        * (-decay * time).exp()
                }
                _ => {
                    let (slow, fast) = (40.0 / (decay + root), decay + root);
                    ((speed + fast * stretch) * (-slow * time).exp() - (speed + slow * stretch) * (-fast * time).exp())
                        / (fast - slow)
                }
            };
            let amplitude =
                (1..300).map(|step| get_exact_displacement(f64::from(step) * STEP).abs()).fold(1e-5, f64::max);
            let mut runner = make_oscillator(40.0, damping, stretch, speed);
            let start = compute_total_energy(&runner.world);
            runner.run_and_observe(if damping > 1e4 { 0.5 } else { 5.0 }, |world| {
                assert_near(
                    world.ball(0).position.x - PIVOT.x - 3.0,
                    get_exact_displacement(world.clock as f64 * STEP),
                    1e-3 * amplitude,
                );
                assert_near(compute_total_energy(world) + world.totals.heat, start, 1e-3 * start);
            });
        }
    }
}

#[test]
fn a_swinging_spring_keeps_its_energy() {
    for stiffness in [30.0, 1e3, 1e6] {
        let spring = ResolvedLink { stiffness, ..make_link(Spring, LinkEnd::Point(PIVOT), 0, 2.0) };
        assert_conserves_energy(
            &mut WorldRunner::new(make_large_box_config(GRAVITY, 1.0), [make_bob([2.0, 0.0])]).with_links([spring]),
            20.0,
            1e-3 * 2.0 * GRAVITY,
        );
    }
}

#[test]
fn the_middle_of_a_cradle_on_strings_stays_still() {
    for (kind, radius, length) in [(Rope, 0.5, 5.0), (Rope, 0.1, 2.0), (Rod, 0.25, 2.0)] {
        let get_anchor = |id: usize| PIVOT + DVec2::X * 2.0 * radius * id as f64;
        let get_offset = |id| DVec2::from_angle(f64::to_radians(if id == 0 { -130.0 } else { -90.0 })) * length;
        let balls: Vec<_> =
            (0..5).map(|id| Ball { position: get_anchor(id) + get_offset(id), radius, ..Ball::default() }).collect();
        let mut runner = WorldRunner::new(make_large_box_config(GRAVITY, 1.0), balls.clone())
            .with_links((0..5).map(|id| make_link(kind, LinkEnd::Point(get_anchor(id)), id, length)));
        let (start, swing_energy) = (compute_total_energy(&runner.world), GRAVITY * (length + get_offset(0).y));
        runner.run_and_observe(60.0, |world| {
            (1..4).for_each(|id| assert_near(world.ball(id).position.distance(balls[id].position), 0.0, 0.01));
            assert_near(compute_total_energy(world), start, 1e-3 * swing_energy);
        });
        assert!(runner.world.totals.collisions >= 4 * (120.0 / (1.04 * TAU * (length / GRAVITY).sqrt())) as u64);
    }
}

#[test]
fn a_double_pendulum_follows_the_converged_solution() {
    // The tip after 5 s, by `scipy.integrate.solve_ivp` (DOP853, tolerance 10⁻¹³) on Lagrange's equations.
    for (upper, lower, mass, tip) in [
        (1.0, 1.0, 1.0, [-1.557744, -1.063212]),
        (2.0, 2.0, 1.0, [2.673335, -2.825240]),
        (1.0, 0.7, 3.0, [-1.082620, -1.310685]),
    ] {
        let mut runner = make_pendulum(
            Rod,
            make_large_box_config(GRAVITY, 0.4),
            &[make_bob([upper, 0.0]), Ball { mass, ..make_bob([upper + lower, 0.0]) }],
        );
        let (start, energy_scale) = (compute_total_energy(&runner.world), GRAVITY * (upper + mass * (upper + lower)));
        assert_near(runner.run_for(5.0)[1].position.distance(PIVOT + DVec2::from(tip)), 0.0, 5e-3);
        runner.run_and_observe(95.0, |world| assert_near(compute_total_energy(world), start, 1e-3 * energy_scale));
    }
}

#[test]
fn fifty_light_links_swing_a_tonne() {
    for (kind, degrees, link_length) in [(Rod, 90.0, 0.1), (Rod, 45.0, 0.3), (Rod, 0.0, 0.1), (Rope, 60.0, 0.2)] {
        let mut balls: Vec<_> =
            (1..=50).map(|index| make_raised_bob(degrees, link_length * f64::from(index))).collect();
        balls[49].mass = 1000.0;
        let mut runner = make_pendulum(kind, make_large_box_config(GRAVITY, 0.4), &balls);
        let (start, scale) = (compute_total_energy(&runner.world), 1000.0 * GRAVITY * 50.0 * link_length);
        runner.run_and_observe(5.0, |world| {
            assert_near(compute_max_strain(world), 0.0, 1e-3);
            assert_near(compute_total_energy(world), start, 1e-3 * scale);
        });
    }
}

#[test]
fn a_slack_rope_lets_its_ball_fall_and_then_snaps_taut() {
    for restitution in [0.0, 0.3, 0.8, 1.0] {
        for offset in [DVec2::new(0.0, -1.0), DVec2::new(1.8, 0.5)] {
            let mut runner = WorldRunner::new(make_large_box_config(GRAVITY, restitution), [make_bob(offset)])
                .with_links([make_link(Rope, LinkEnd::Point(PIVOT), 0, 3.0)]);
            let taut_offset = DVec2::new(offset.x, -(9.0 - offset.x * offset.x).sqrt());
            let fall_time = (2.0 * (offset.y - taut_offset.y) / GRAVITY).sqrt();
            let slack_time = (fall_time / STEP).floor() * STEP;
            assert_near(
                runner.run_for(slack_time)[0]
                    .position
                    .distance(PIVOT + offset - DVec2::Y * 0.5 * GRAVITY * slack_time * slack_time),
                0.0,
                1e-12,
            );
            let (start, axial_speed) = (compute_total_energy(&runner.world), GRAVITY * fall_time * taut_offset.y / 3.0);
            runner.run_for(2.0 * STEP);
            let energy_loss = 0.5 * (1.0 - restitution * restitution) * axial_speed * axial_speed;
            assert_near(
                start - compute_total_energy(&runner.world),
                energy_loss,
                if restitution > 0.0 { 1e-9 } else { 1e-3 * energy_loss },
            );
            assert_near(runner.world.totals.heat, energy_loss, 1e-3 * axial_speed * axial_speed);
            runner.run_and_observe(10.0, |world| assert!(get_link_length(world, &world.links()[0]) < 3.001));
        }
    }
}

#[test]
fn an_impact_on_a_dumbbell_is_transmitted_through_its_rod() {
    // An impact along the rod acts on both masses, and one across it on only one.
    for (direction, mass) in [(DVec2::X, 3.0), (DVec2::Y, 1.0)] {
        let set_radius = |ball| Ball { radius: 0.25, ..ball };
        let striker = Ball { velocity: direction * 2.0, ..make_bob(direction * -1.03) };
        let balls = [make_bob([0.0, 0.0]), Ball { mass: 2.0, ..make_bob([2.0, 0.0]) }, striker].map(set_radius);
        let mut runner = WorldRunner::new(make_large_box_config(0.0, 1.0), balls).with_links([make_link(
            Rod,
            LinkEnd::Ball(0),
            1,
            2.0,
        )]);
        let end = assert_conserves_energy(&mut runner, 1.0, 1e-5);
        assert_near(end[2].velocity.distance(direction * 2.0 * (1.0 - mass) / (1.0 + mass)), 0.0, 1e-9);
        assert_near(compute_momentum(&end).distance(compute_momentum(&balls)), 0.0, 1e-6);
    }
}

#[test]
fn linked_balls_bounce_round_a_box_with_their_energy() {
    for (kind, stiffness) in [(Rod, 0.0), (Rope, 0.0), (Spring, 50.0), (Spring, 1e4)] {
        let balls = [
            make_moving_ball(2.0, 3.0, 3.0, 1.0),
            make_moving_ball(4.0, 3.0, 3.0, -2.0),
            make_moving_ball(5.0, 5.0, -2.0, 1.0),
        ]
        .map(|ball| Ball { radius: 0.3, ..ball });
        let runner =
            WorldRunner::with_walls([Wall::from_circle([6.0, 1.5], 0.7)], make_config(8.0, 6.0, 0.0, 1.0), balls);
        let mut runner = runner.with_links([ResolvedLink { stiffness, ..make_link(kind, LinkEnd::Ball(0), 1, 2.0) }]);
        assert_conserves_energy(&mut runner, 20.0, 2e-3 * 14.0);
        assert!(runner.world.totals.collisions > 20);
    }
}

#[test]
fn a_braced_frame_carries_a_tonne_on_light_feet() {
    let balls = [
        make_ball(9.0, 0.2),
        make_ball(11.0, 0.2),
        Ball { mass: 1000.0, ..make_ball(10.0, 2.2) },
        make_ball(10.0, 1.0),
    ];
    let balls = balls.map(|ball| Ball { radius: 0.2, ..ball });
    let links = (0..4).flat_map(|to| {
        (0..to).map(move |from| {
            make_link(Rod, LinkEnd::Ball(from as u32), to, balls[from].position.distance(balls[to].position))
        })
    });
    let mut runner = WorldRunner::new(make_friction_config(20.0, 0.5), balls).with_links(links);
    let end = runner.run_and_observe(10.0, |world| assert_near(compute_max_strain(world), 0.0, 1e-3));
    for (ball, start) in end.iter().zip(balls) {
        assert_near(ball.position.distance(start.position), 0.0, 0.1 * 0.2);
        assert_near(ball.velocity.length(), 0.0, 1e-3);
    }
}

#[test]
fn a_rod_makes_a_slider_and_a_roller_move_as_one() {
    // Two discs on a slope, one of them frictionless, move together with a = 2·g·sin θ/(2 + k).
    let (down, lift) = (DVec2::from_angle(-0.3), DVec2::from_angle(-0.3).perp() * 0.1);
    let mut balls = [1.0, 2.0].map(|distance| make_marble(PIVOT + down * distance + lift, DVec2::ZERO, 0.0));
    balls[0].material.friction = Some(0.0);
    let runner = WorldRunner::with_walls(
        [Wall::from_points([PIVOT, PIVOT + down * 15.0])],
        make_friction_config(40.0, 0.8),
        balls,
    );
    let mut runner = runner.with_links([make_link(Rod, LinkEnd::Ball(0), 1, 1.0)]);
    let expected = 2.0 * GRAVITY * 0.3f64.sin() / 2.5;
    assert_near(runner.run_for(2.0)[1].velocity.dot(down), 2.0 * expected, 1e-3 * expected);
    assert_near(runner.world.get_tension(0), expected - GRAVITY * 0.3f64.sin(), 0.01);
}

#[test]
fn contradictory_links_are_stable() {
    let get_anchor = |x: f64| LinkEnd::Point(PIVOT + DVec2::X * x);
    let balls =
        [make_bob([0.0, -0.5]), make_bob([1.0, -1.0]), make_bob([-1.0, -1.2])].map(|ball| Ball { radius: 0.2, ..ball });
    let make_rod = |from, to, length| make_link(Rod, LinkEnd::Ball(from), to, length);
    for links in [
        vec![make_link(Rod, get_anchor(-2.0), 0, 1.0), make_link(Rod, get_anchor(2.0), 0, 1.0)],
        vec![make_link(Rope, get_anchor(-2.0), 0, 1.0), make_link(Rope, get_anchor(2.0), 0, 2.5)],
        vec![make_link(Rod, get_anchor(0.0), 0, 1.0), make_link(Rod, get_anchor(0.0), 0, 2.0)],
        vec![make_rod(0, 1, 1.0), make_rod(1, 2, 5.0), make_rod(2, 0, 1.0)],
        vec![make_rod(0, 1, 0.1)],
        vec![make_link(Rod, get_anchor(0.0), 0, 25.0), make_link(Rod, get_anchor(1.0), 0, 25.0)],
    ] {
        for gravity in [0.0, GRAVITY] {
            let mut runner =
                WorldRunner::new(WorldConfig { damping: 1.0, ..make_large_box_config(gravity, 0.4) }, balls)
                    .with_links(links.clone());
            let max_fall_speed = (2.0 * gravity * PIVOT.y).sqrt();
            runner.run_and_observe(15.0, |world| {
                assert!(world.balls().all(|ball| ball.velocity.length() <= max_fall_speed + 1e-9), "{links:?}")
            });
            let settled = runner.run_for(5.0);
            for (ball, before) in runner.run_for(STEP).iter().zip(settled) {
                assert!(
                    ball.velocity.length() < 0.02 && ball.position.distance(before.position) < 1e-3,
                    "{ball:?} {links:?}"
                );
            }
        }
    }
}

#[test]
fn removing_a_ball_removes_only_its_own_links() {
    let balls = [make_bob([5.0, 5.0]), make_bob([0.0, -1.0]), make_bob([0.0, -2.0])];
    let mut runner = WorldRunner::new(make_large_box_config(GRAVITY, 0.4), balls)
        .with_links([make_link(Rod, LinkEnd::Point(PIVOT), 1, 1.0), make_link(Rod, LinkEnd::Ball(1), 2, 1.0)]);
    runner.run_for(0.1);
    runner.world.remove(&[0]);
    runner.run_for(0.1);
    assert_near(runner.world.get_tension(0), 2.0 * GRAVITY, 1e-6);
    runner.world.remove(&[1]);
    assert_near(runner.run_for(0.1)[0].position.distance(balls[1].position), 0.0, 1e-9);
    assert_eq!(runner.world.links().len(), 1);
    assert_near(runner.world.get_tension(0), GRAVITY, 1e-6);
}

#[test]
fn a_rope_that_stays_slack_changes_nothing() {
    let slack_rope = "[[links]]\nkind = 'rope'\nfrom = [12, 9]\nto = 1\nlength = 9";
    // The rope comes taut after a fall of 2 m.
    let fall_time = f64::sqrt(4.0 / GRAVITY);
    let (speed, time) = (0.5 * GRAVITY * fall_time, 0.9 - fall_time);
    for text in [make_rope_under_load(), make_rope_under_load() + slack_rope] {
        let mut simulation = open_scene(&text);
        advance_simulation(&mut simulation, 0.9);
        assert_near(get_balls(&simulation)[1].position.y, 5.0 + speed * time - 0.5 * GRAVITY * time * time, 1e-6);
    }
}

#[test]
fn one_ball_leaves_a_cradle_of_eight_for_two_minutes() {
    let mut simulation = open_scene(&make_cradle(42.0));
    let start = get_balls(&simulation);
    for _ in 0..1200 {
        advance_simulation(&mut simulation, 0.1);
        for (current, initial) in get_balls(&simulation).iter().zip(&start).skip(1).take(6) {
            assert_near(current.position.distance(initial.position), 0.0, 0.01);
        }
    }
}

#[test]
fn the_tie_of_a_truss_has_a_steady_tension() {
    let mut simulation = open_scene(&make_truss());
    for _ in 0..300 {
        advance_simulation(&mut simulation, STEP);
        // Each leg bears half of the weight, at a slope of 0.95 in 0.5.
        let tension = 500.0 * GRAVITY * 0.5 / 0.95;
        assert_near(get_measurement(&simulation, "tie_tension"), tension, 1e-4 * tension);
    }
}
