//! Curved, joined and moving walls.

use std::f64::consts::{PI, TAU};

use bouncebox::integrator::STEP;
use bouncebox::model::{Ball, Material, Wall};
use bouncebox::physics::{CachedContact, PhysicsWorld, WorldConfig};
use glam::{DVec2, dvec2};
use proptest::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::apparatus::make_ball_in_wall;
use crate::support::*;

const CENTRE: DVec2 = DVec2::splat(50.0);

/// Returns a pendulum's angle after each step, integrated by RK4 with a hundredth of the time step.
fn integrate_pendulum(length: f64, angle: f64) -> impl Iterator<Item = f64> {
    let (derivative, step) = (move |state: DVec2| dvec2(state.y, -GRAVITY / length * state.x.sin()), STEP / 100.0);
    let advance = move |state: DVec2| {
        let first = derivative(state);
        let second = derivative(state + first * (0.5 * step));
        let third = derivative(state + second * (0.5 * step));
        state + (first + 2.0 * (second + third) + derivative(state + third * step)) * (step / 6.0)
    };
    std::iter::successors(Some(dvec2(angle, 0.0)), move |&state| Some(advance(state)))
        .step_by(100)
        .skip(1)
        .map(|state| state.x)
}

#[test]
fn a_ball_in_a_bowl_swings_as_a_pendulum() {
    for (path_radius, radius, seconds) in [(2.0, 0.1, 100.0), (20.0, 3.0, 100.0), (0.2, 0.005, 20.0)] {
        for (friction, degrees, length) in [(0.0, 90f64, path_radius), (1.0, -60.0, 1.5 * path_radius)] {
            let start = CENTRE + DVec2::from_angle(degrees.to_radians() - 0.5 * PI) * path_radius;
            let ball = Ball { radius, ..make_marble(start, DVec2::ZERO, 0.0) };
            let mut runner = WorldRunner::with_walls(
                [Wall::from_circle(CENTRE, path_radius + radius)],
                make_friction_config(100.0, friction),
                [ball],
            );
            let (energy, mut expected) =
                (compute_total_energy(&runner.world), integrate_pendulum(length, degrees.to_radians()));
            runner.run_and_observe(seconds, |world| {
                assert_near(compute_total_energy(world), energy, 1e-4 * GRAVITY * (start.y - CENTRE.y + path_radius));
                assert_near(DVec2::NEG_Y.angle_to(world.ball(0).position - CENTRE), expected.next().unwrap(), 0.02);
            });
        }
    }
}

#[test]
fn a_ball_leaves_a_smooth_dome_a_third_of_the_way_down() {
    for (path_radius, radius, side) in [(2.0, 0.1, 1.0), (20.0, 0.5, -1.0), (0.3, 0.05, 1.0)] {
        let dome = Wall { arc: Some(dvec2(0.0, 180.0)), ..Wall::from_circle(CENTRE, path_radius - radius) };
        let start = CENTRE + DVec2::from_angle(0.5 * PI - 1e-3 * side) * path_radius;
        let mut runner = WorldRunner::with_walls(
            [dome],
            make_friction_config(100.0, 0.0),
            [Ball { radius, ..make_marble(start, DVec2::ZERO, 0.0) }],
        );
        while runner.run_for(STEP)[0].position.y > CENTRE.y {}
        // The ball leaves with v² = gR·cos θ, and then keeps its horizontal velocity.
        let cosine = (runner.world.ball(0).velocity.x.powi(2) / (GRAVITY * path_radius)).cbrt();
        assert_near(cosine, 2.0 / 3.0, 2e-4);
    }
}

#[test]
fn a_loop_needs_five_halves_of_its_radius() {
    for (path_radius, radius, side) in [(2.0, 0.1, 1.0), (0.3, 0.01, -1.0), (20.0, 2.0, 1.0)] {
        let measure_max_gap = |energy_fraction: f64| {
            let speed = (energy_fraction * 5.0 * GRAVITY * path_radius).sqrt();
            let ball = Ball { radius, ..make_marble(CENTRE - DVec2::Y * path_radius, DVec2::X * speed * side, 0.0) };
            let (mut runner, mut max_gap) = (
                WorldRunner::with_walls(
                    [Wall::from_circle(CENTRE, path_radius + radius)],
                    make_friction_config(100.0, 0.0),
                    [ball],
                ),
                0f64,
            );
            runner.run_and_observe(4.0 * path_radius.sqrt(), |world| {
                max_gap = max_gap.max(path_radius - world.ball(0).position.distance(CENTRE))
            });
            max_gap / path_radius
        };
        assert_near(measure_max_gap(1.005), 0.0, 1e-5);
        assert!(measure_max_gap(0.98) > 0.01);
    }
}

#[test]
fn a_smooth_wall_through_a_cycloid_keeps_one_period_from_any_height() {
    let (size, radius) = (1.0, 0.1);
    // At an arc length of 4a·sin φ from the bottom, the cycloid's slope is φ.
    let get_cycloid_point =
        |slope: f64| CENTRE + dvec2(2.0 * slope + (2.0 * slope).sin(), 1.0 - (2.0 * slope).cos()) * size;
    let slopes = (0..65).map(|index| PI * (f64::from(index) / 64.0 - 0.5));
    let points = slopes.map(|slope| get_cycloid_point(slope) - DVec2::from_angle(slope).perp() * radius);
    let wall = Wall { smooth: true, ..Wall::from_points(points) };
    for start in [1.3f64, -0.8, 0.2] {
        let mut runner = WorldRunner::with_walls(
            [wall.clone()],
            make_friction_config(100.0, 0.0),
            [make_marble(get_cycloid_point(start), DVec2::ZERO, 0.0)],
        );
        let mut time = 0.0;
        runner.run_and_observe(5.0, |world| {
            time += STEP;
            let slope = (start.sin() * ((GRAVITY / (4.0 * size)).sqrt() * time).cos()).asin();
            assert_near(world.ball(0).position.distance(get_cycloid_point(slope)), 0.0, 0.01);
        });
    }
}

#[test]
fn a_fast_ball_inside_a_circle_keeps_its_speed_and_angular_momentum() {
    for (circle_radius, radius, speed, offset_fraction) in
        [(2.0, 0.1, 50.0, 0.6), (0.2, 0.001, 20.0, 0.1), (40.0, 5.0, 3000.0, 0.85)]
    {
        let ball =
            Ball { radius, ..make_marble(CENTRE + DVec2::Y * circle_radius * offset_fraction, DVec2::X * speed, 0.0) };
        let end = WorldRunner::with_walls(
            [Wall::from_circle(CENTRE, circle_radius)],
            make_config(100.0, 100.0, 0.0, 1.0),
            [ball],
        )
        .run_for(100.0)[0];
        assert!(end.position.distance(CENTRE) < circle_radius);
        assert_near(end.velocity.length(), speed, 1e-8 * speed);
        assert_near(
            end.velocity.perp_dot(end.position - CENTRE),
            speed * circle_radius * offset_fraction,
            1e-8 * speed * circle_radius,
        );
    }
}

#[test]
fn junctions_between_separate_walls_cause_no_bumps() {
    for (degrees, length, restitution) in [(0f64, 0.1, 0.0), (-7.0, 0.1, 0.8), (3.0, 0.02, 1.0)] {
        let (direction, start) = (DVec2::from_angle(degrees.to_radians()), dvec2(10.0, 50.0));
        let point = |index: i32| start + direction * (f64::from(index) * length);
        // Every second wall has its points in reverse order.
        let walls =
            (-1..180).map(|index| Wall::from_points([point(index + (index & 1)), point(index + 1 - (index & 1))]));
        let ball = make_marble(start + direction.perp() * 0.1, direction * 3.0, -30.0);
        let mut runner =
            WorldRunner::with_walls(walls, WorldConfig { restitution, ..make_friction_config(100.0, 0.5) }, [ball]);
        let energy = compute_total_energy(&runner.world);
        while (runner.run_for(STEP)[0].position - start).dot(direction) < 178.0 * length - 0.1 {
            assert_near(direction.perp_dot(runner.world.ball(0).position - start), 0.1, 1e-6);
            assert_near(direction.perp_dot(runner.world.ball(0).velocity), 0.0, 1e-5);
            assert_near(compute_total_energy(&runner.world), energy, 1e-4);
        }
    }
}

#[test]
fn a_ball_rolls_from_the_floor_into_a_curve_and_back_without_loss() {
    let ramp = Wall { arc: Some(dvec2(270.0, 360.0)), ..Wall::from_circle([52.0, 2.0], 2.0) };
    let mut runner = WorldRunner::with_walls(
        [ramp],
        make_friction_config(100.0, 2.0),
        [make_marble(dvec2(50.0, 0.1), DVec2::X * 4.0, -40.0)],
    );
    assert_near(runner.run_for(4.0)[0].velocity.x, -4.0, 4e-4);
}

#[test]
fn an_elastic_ball_takes_a_tight_bend_without_loss() {
    for (bend_radius, speed) in [(0.3, 5.0), (0.8, 11.0), (2.0, 40.0)] {
        let make_straight_wall = |y: f64| Wall::from_points([[0.0, y], [50.0, y]]);
        let bend = Wall { arc: Some(dvec2(270.0, 90.0)), ..Wall::from_circle(CENTRE, bend_radius) };
        let ball = make_marble(dvec2(48.0, 50.1 - bend_radius), DVec2::X * speed, 0.0);
        let mut runner = WorldRunner::with_walls(
            [make_straight_wall(50.0 - bend_radius), bend, make_straight_wall(50.0 + bend_radius)],
            make_config(100.0, 100.0, 0.0, 1.0),
            [ball],
        );
        // Where the curvature is discontinuous, the relative loss may be the square of the angle turned in one
        // iteration.
        assert_near(runner.run_for(1.0)[0].velocity.x, -speed, 3e-4 * speed);
    }
}

#[test]
fn no_ball_gets_out_of_a_sharp_triangle() {
    let corners = [dvec2(10.0, 50.0), dvec2(70.0, 43.16), dvec2(70.0, 56.84)];
    for (restitution, friction, gravity) in [(1.0, 0.0, 0.0), (0.0, 0.0, GRAVITY), (0.5, 0.5, GRAVITY)] {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let ball = |index: u32| {
            let position = dvec2(50.0 + f64::from(index % 40) * 0.4, 48.0 + f64::from(index / 40) * 0.4);
            let velocity = DVec2::from_angle(rng.random_range(0.0..TAU)) * 100.0;
            Ball { mass: if index.is_multiple_of(2) { 100.0 } else { 1.0 }, ..make_marble(position, velocity, 0.0) }
        };
        let triangle = Wall { closed: true, ..Wall::from_points(corners) };
        WorldRunner::with_walls(
            [triangle],
            WorldConfig { friction, ..make_config(100.0, 100.0, gravity, restitution) },
            (0..400).map(ball),
        )
        .run_and_observe(5.0, |world| {
            assert!(world.balls().all(|ball| is_inside(&corners, ball.position)));
        });
    }
}

#[test]
fn a_moving_wall_gives_a_ball_twice_its_speed() {
    let elastic = make_config(100.0, 100.0, 0.0, 1.0);
    for (angle, travel, period) in [(0.0, 4.0, 2.0), (2.0, 20.0, 0.5), (4.0, 0.5, 3.0)] {
        let direction = DVec2::from_angle(angle);
        let wall = Wall {
            travel: Some(direction * travel),
            period: Some(period),
            ..Wall::from_points([CENTRE - direction.perp(), CENTRE + direction.perp()])
        };
        let ball = make_marble(CENTRE + direction * (0.5 * travel + 0.1), DVec2::ZERO, 0.0);
        let mut runner = WorldRunner::with_walls([wall], elastic, [ball]);
        let speed = 2.0 * PI * travel / period;
        assert_near(runner.run_for(0.4 * period)[0].velocity.distance(direction * speed), 0.0, 1e-6 * speed);
        assert_near(runner.world.totals.work, 0.5 * speed * speed, 1e-6 * speed * speed);
    }
    for spin in [1.0, -300.0] {
        let paddle =
            Wall { spin: Some(spin), pivot: Some(CENTRE), ..Wall::from_points([CENTRE, CENTRE + DVec2::X * 3.0]) };
        let mut runner = WorldRunner::with_walls(
            [paddle],
            elastic,
            [make_marble(CENTRE + dvec2(0.1, 2.0 * spin.signum()), DVec2::ZERO, 0.0)],
        );
        while runner.run_for(STEP)[0].velocity == DVec2::ZERO {}
        let speed = 2.0 * spin.abs() * 2.0;
        assert_near(runner.world.ball(0).velocity.length(), speed, 1e-6 * speed);
    }
}

#[test]
fn a_lift_carries_a_ball_and_does_the_work() {
    let lift =
        Wall { travel: Some(DVec2::Y * 3.0), period: Some(4.0), ..Wall::from_points([[45.0, 50.0], [55.0, 50.0]]) };
    let mut runner = WorldRunner::with_walls(
        [lift],
        make_friction_config(100.0, 0.5),
        [make_marble(dvec2(50.0, 50.1), DVec2::ZERO, 0.0)],
    );
    assert_near(runner.run_for(2.0)[0].position.y, 53.1, 1e-4);
    assert_near(runner.world.totals.work, 3.0 * GRAVITY, 3e-3);
    assert_near(runner.world.totals.heat, 0.0, 3e-3);
}

#[test]
fn a_ball_that_starts_inside_a_wall_still_bounces() {
    let mut simulation = open_scene(&make_ball_in_wall());
    advance_simulation(&mut simulation, 1.0);
    assert_near(get_balls(&simulation)[0].velocity.distance(dvec2(-2.0, 0.0)), 0.0, 1e-9);
}

#[test]
fn crushed_balls_stay_near_the_speed_of_the_press() {
    let press = "[[walls]]\npoints = [[-1, 10], [6, 10]]\ntravel = [0, -9]\nperiod = 4";
    let params = "params = { count = 100, radius = 0.25, width = 5, height = 11, region_top = 0.8 }";
    let mut simulation = open_scene(&format!("scene = 'workshop'\n{params}\n{press}"));
    for _ in 0..240 {
        advance_simulation(&mut simulation, STEP);
        // The press reaches 7 m/s, and squeezes 20 m² of balls into 5 m².
        assert_near(crate::loads::compute_rms_speed(&get_balls(&simulation)), 0.0, 20.0);
    }
}

#[test]
fn a_press_compresses_balls_without_tunnelling() {
    for (period, friction, travel) in [(4.0, 0.5, 2.45), (0.2, 0.0, 2.85)] {
        let press = Wall {
            travel: Some(DVec2::Y * -travel),
            period: Some(period),
            ..Wall::from_points([[-1.0, 4.0], [3.0, 4.0]])
        };
        let shelf = Wall::from_points([[-1.0, 1.0], [3.0, 1.0]]);
        let ball = |index: u32| {
            make_marble(
                dvec2(
                    0.2 + f64::from(index % 8) * 0.22 + 0.01 * f64::from(index / 8 % 3),
                    1.2 + f64::from(index / 8) * 0.22,
                ),
                DVec2::ZERO,
                0.0,
            )
        };
        let mut time = 0.0;
        let config = WorldConfig { size: dvec2(2.0, 5.0), restitution: 0.3, ..make_friction_config(5.0, friction) };
        WorldRunner::with_walls([press, shelf], config, (0..40).map(ball)).run_and_observe(period, |world| {
            time += STEP;
            let top = 4.0 - 0.5 * travel * (1.0 - (TAU * time / period).cos());
            world.balls().for_each(|ball| assert!((1.0..top).contains(&ball.position.y), "{ball:?} at {time} s"));
        });
    }
}

fn is_inside(corners: &[DVec2], point: DVec2) -> bool {
    let edges = corners.iter().zip(corners.iter().cycle().skip(1));
    edges.map(|(&from, &to)| (from - point).angle_to(to - point)).sum::<f64>().abs() > PI
}

/// A closed wall around the centre, which contains random walls and balls.
#[derive(Clone, Debug)]
struct Enclosure {
    walls: Vec<Wall>,
    config: WorldConfig,
    balls: Vec<Ball>,
}

fn generate_enclosure(seed: u64, is_moving: bool) -> Enclosure {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut sample_uniform = |low: f64, high: f64| rng.random_range(low..high);
    let corner_count = sample_uniform(6.0, 14.0) as u32;
    let points: Vec<_> = (0..corner_count)
        .map(|index| {
            CENTRE + DVec2::from_angle(TAU * f64::from(index) / f64::from(corner_count)) * sample_uniform(3.5, 6.0)
        })
        .collect();
    let mut walls = vec![Wall { closed: true, smooth: sample_uniform(0.0, 1.0) < 0.5, ..Wall::from_points(points) }];
    for _ in 0..sample_uniform(0.0, 4.0) as u32 {
        let centre = CENTRE + dvec2(sample_uniform(-2.0, 2.0), sample_uniform(-2.0, 0.0));
        let wall = if sample_uniform(0.0, 1.0) < 0.5 {
            Wall {
                arc: Some(dvec2(sample_uniform(0.0, 360.0), sample_uniform(0.0, 360.0))),
                ..Wall::from_circle(centre, sample_uniform(0.05, 1.0))
            }
        } else {
            Wall {
                smooth: sample_uniform(0.0, 1.0) < 0.5,
                ..Wall::from_points(
                    [(); 4].map(|()| centre + dvec2(sample_uniform(-1.0, 1.0), sample_uniform(-0.5, 0.5))),
                )
            }
        };
        walls.push(Wall { material: Material { friction: Some(sample_uniform(0.0, 1.0)), restitution: None }, ..wall });
    }
    if is_moving {
        let (spin, travel, period) = (
            sample_uniform(-4.0, 4.0),
            dvec2(sample_uniform(-1.0, 1.0), sample_uniform(-1.0, 1.0)),
            sample_uniform(0.5, 3.0),
        );
        let add_motion =
            |wall| Wall { spin: Some(spin), pivot: Some(CENTRE), travel: Some(travel), period: Some(period), ..wall };
        walls = walls.into_iter().map(add_motion).collect();
        walls[0].belt = Some(sample_uniform(-3.0, 3.0));
    }
    let generate_ball = |index: u32| Ball {
        radius: sample_uniform(0.04, 0.15),
        mass: 10f64.powf(sample_uniform(-1.0, 1.0)),
        ..make_marble(
            CENTRE + dvec2(f64::from(index % 10) * 0.32 - 1.5, 1.2 + f64::from(index / 10) * 0.32),
            DVec2::from_angle(sample_uniform(0.0, TAU)) * 10f64.powf(sample_uniform(-1.0, 1.8)),
            sample_uniform(-50.0, 50.0),
        )
    };
    let balls = (0..1 + (seed % 40) as u32).map(generate_ball).collect();
    let config = WorldConfig {
        friction: sample_uniform(-0.3, 1.0).max(0.0),
        rolling: sample_uniform(-0.1, 0.2).max(0.0),
        spin_restitution: sample_uniform(0.0, 1.0),
        ..make_config(100.0, 100.0, sample_uniform(-5.0, 20.0).max(0.0), sample_uniform(-0.3, 1.2).clamp(0.0, 1.0))
    };
    Enclosure { walls, config, balls }
}

/// Returns whether each ball is inside the first wall, by the winding number of that wall's segments.
fn find_enclosed_balls(world: &PhysicsWorld) -> Vec<bool> {
    let (walls, chain) = (world.walls(), &world.walls().chains()[0]);
    let segments = &walls.segments()[chain.segments.clone()];
    let points = segments.iter().flat_map(|segment| {
        (0..16).map(|sample_index| {
            segment.get_point_and_tangent(segment.length * (f64::from(sample_index) / 16.0 - 0.5)).0
        })
    });
    let pose = walls.get_pose(chain.segments.start as u32, world.clock as f64 * STEP);
    let corners: Vec<_> = points.map(|point| pose.map_or(point, |pose| pose.out_of_frame(point))).collect();
    world.balls().map(|ball| is_inside(&corners, ball.position)).collect()
}

/// Returns the deepest overlap of a ball with another ball or a wall, in metres.
fn compute_max_overlap(world: &PhysicsWorld) -> f64 {
    let (balls, walls, time) = (world.balls().collect::<Vec<_>>(), world.walls(), world.clock as f64 * STEP);
    let depths = balls.iter().enumerate().flat_map(|(index, ball)| {
        let get_ball_overlap = move |other: &Ball| ball.radius + other.radius - ball.position.distance(other.position);
        let get_wall_overlap = move |segment| {
            let centre = walls.get_pose(segment, time).map_or(ball.position, |pose| pose.into_frame(ball.position));
            ball.radius - walls.get_segment(segment).find_nearest(centre).distance
        };
        let segments: Vec<_> = walls.find_near(ball.position, ball.radius, &(time..time)).collect();
        balls[..index].iter().map(get_ball_overlap).chain(segments.into_iter().map(get_wall_overlap))
    });
    depths.fold(0.0, f64::max)
}

proptest! {
    #![proptest_config(make_proptest_config(get_seed_count(100)))]

    #[test]
    fn no_ball_crosses_a_wall(seed: u64, is_moving: bool) {
        let Enclosure { walls, config, balls } = generate_enclosure(seed, is_moving);
        let mut runner = WorldRunner::with_walls(walls, config, balls);
        let before = find_enclosed_balls(&runner.world);
        for _ in 0..6 {
            runner.run_for(0.5);
            assert_eq!(find_enclosed_balls(&runner.world), before);
        }
    }

    #[test]
    fn energy_rises_only_by_work(seed: u64, is_moving: bool) {
        let Enclosure { walls, config, balls } = generate_enclosure(seed, is_moving);
        let weight: f64 = balls.iter().map(|ball| ball.mass * config.gravity).sum();
        let mut runner = WorldRunner::with_walls(walls, config, balls);
        let (mut before, mut allowed_gain) = (compute_total_energy(&runner.world), weight * compute_max_overlap(&runner.world));
        runner.run_and_observe(3.0, |world| {
            let (current, kinetic_energy) = (compute_total_energy(world) - world.totals.work, world.balls().map(|ball| ball.get_kinetic_energy()).sum::<f64>());
            // The only gain allowed is what overlapping balls release as they separate: gravitational and contact
            // spring energy.
            assert!(current <= before + allowed_gain + 1e-4 * kinetic_energy + 1e-9, "energy less work rose from {before} to {current}, past {allowed_gain}");
            let get_force = |contact: &CachedContact| f64::from(contact.load.normal) * world.ball(contact.ball as usize).mass;
            let contact_force: f64 = world.save_cache().contacts.iter().map(get_force).sum();
            (before, allowed_gain) = (current, (weight + contact_force) * compute_max_overlap(world));
        });
    }
}
