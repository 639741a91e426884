//! Balls at rest sleep and are skipped, without changing any result.

use bouncebox::integrator::STEP;
use bouncebox::model::{Ball, Wall};
use bouncebox::physics::{PhysicsWorld, WorldConfig};
use glam::DVec2;

use crate::loads::{self, Load};
use crate::support::*;

const BALL_COUNT: usize = 2400;
const ROW_COUNT: usize = 8;

/// Returns a long bed of sand, in two partitions, after it has settled for 10 s.
fn make_settled_sand() -> WorldRunner {
    let Load { config, balls, .. } = loads::make_pile(BALL_COUNT, ROW_COUNT);
    // Keep the sand away from the sides, which would carry some of its weight by friction.
    let balls = balls.into_iter().map(|ball| Ball { position: ball.position + DVec2::X * 30.0, ..ball });
    let mut runner = WorldRunner::new(
        WorldConfig { friction: 0.5, rolling: 0.05, size: config.size + DVec2::X * 60.0, ..config },
        balls,
    );
    runner.world.has_emitters = true;
    runner.run_for(10.1);
    assert!(
        runner.world.sleeper_count() > BALL_COUNT * 9 / 10,
        "only {} balls are asleep",
        runner.world.sleeper_count()
    );
    runner
}

fn compute_total_mass(world: &PhysicsWorld) -> f64 {
    world.balls().map(|ball| ball.mass).sum()
}

fn compute_world_momentum(world: &PhysicsWorld) -> DVec2 {
    world.balls().map(|ball| ball.velocity * ball.mass).sum()
}

#[test]
fn sleeping_sand_keeps_its_weight_on_the_floor() {
    let mut runner = make_settled_sand();
    let before = runner.world.totals.wall_impulse.y;
    runner.run_for(2.0);
    assert_near((runner.world.totals.wall_impulse.y - before) / (2.0 * compute_total_mass(&runner.world)), 9.8, 0.01);
}

#[test]
fn a_change_of_gravity_or_a_kick_wakes_all_at_once() {
    type Change = fn(&mut PhysicsWorld);
    let changes: [(Change, f64); _] = [
        (|world| world.set_config(WorldConfig { gravity: -9.8, ..*world.config() }), 9.8 * 0.2),
        (|world| world.kick(|_| DVec2::Y * 5.0), 5.0 - 9.8 * 0.2),
    ];
    for (change, speed) in changes {
        let mut runner = make_settled_sand();
        change(&mut runner.world);
        assert!(runner.run_for(0.2).iter().all(|ball| ball.velocity.y > 0.5 * speed));
        assert_near(compute_world_momentum(&runner.world).y / compute_total_mass(&runner.world), speed, 0.05 * speed);
    }
}

/// A hundred balls that touch in a row along the floor, and lie still.
fn make_ball_row() -> Vec<Ball> {
    (0..100).map(|index| make_ball(10.5 + f64::from(index), 0.5)).collect()
}

#[test]
fn an_impact_propagates_through_sleeping_balls() {
    let mut runner = WorldRunner::new(
        make_config(200.0, 5.0, GRAVITY, 1.0),
        make_ball_row().into_iter().chain([make_moving_ball(6.0, 0.5, 5.0, 0.0)]),
    );
    runner.run_for(0.6);
    assert_eq!(runner.world.sleeper_count(), 100);
    let end = runner.run_for(0.3);
    // It closes its gap of 3.5 m in 0.7 s.
    assert_near(end[99].position.x, 109.5 + 5.0 * 0.2, 1e-3);
    for (id, ball) in end.iter().enumerate() {
        assert_near(ball.velocity.x, if id == 99 { 5.0 } else { 0.0 }, 1e-6);
    }
}

#[test]
fn a_sleeping_ball_falls_as_soon_as_its_support_is_removed() {
    let stack = [Ball { fixed: true, ..make_ball(150.0, 3.0) }, make_ball(150.0, 4.0)];
    let mut runner = WorldRunner::new(make_config(200.0, 5.0, GRAVITY, 0.0), make_ball_row().into_iter().chain(stack));
    runner.run_for(0.6);
    assert_eq!(runner.world.sleeper_count(), 101);
    runner.world.remove(&[100]);
    assert_near(runner.run_for(0.3)[100].position.y, 4.0 - 0.5 * GRAVITY * 0.3 * 0.3, 1e-6);
}

#[test]
fn slowly_moving_balls_never_sleep() {
    const SPEED: f64 = 1e-5;
    let mut runner = WorldRunner::new(
        make_config(200.0, 5.0, GRAVITY, 0.5),
        make_ball_row().into_iter().chain([make_moving_ball(150.0, 0.5, SPEED, 0.0)]),
    );
    assert_near(runner.run_for(10.1)[100].position.x, 150.0 + 10.1 * SPEED, 1e-9);
    assert_eq!(runner.world.sleeper_count(), 100);

    // A mound on a belt.
    let get_lattice_position =
        |row: u32, column: u32| DVec2::new(f64::from(2 * column + row), f64::from(row) * 3f64.sqrt()) * 0.5;
    let pile_positions = (0..4)
        .flat_map(|row| (0..25 - row).map(move |column| get_lattice_position(row, column) + DVec2::new(5.0, 1.5)));
    let belt = Wall { belt: Some(10.0 * SPEED), ..Wall::from_points([[0.0, 1.0], [40.0, 1.0]]) };
    let config = WorldConfig { rolling: 0.5, ..make_friction_config(40.0, 1.0) };
    let mut runner =
        WorldRunner::with_walls([belt], config, pile_positions.map(|position| Ball { position, ..Ball::default() }));
    let before = runner.run_for(10.0);
    for (after, before) in runner.run_for(10.0).into_iter().zip(before) {
        assert_near(after.position.x - before.position.x, 100.0 * SPEED, 5.0 * SPEED);
    }
}

/// Runs `steps`, adding a ball above the left end in every sixth step and removing one there in every twentieth.
fn pour_balls(world: &mut PhysicsWorld, steps: std::ops::Range<u64>) -> Vec<Ball> {
    for step in steps {
        if step % 6 == 0 {
            world.push(Ball { radius: 0.4, mass: 0.5, ..make_ball(32.0 + (step % 7) as f64, 12.0) });
        }
        if step % 20 == 0 {
            world.remove(&[3]);
        }
        world.step();
    }
    world.balls().collect()
}

#[test]
fn the_far_end_sleeps_while_a_tap_pours_and_copies_resume_exactly() {
    let mut world = make_settled_sand().world;
    pour_balls(&mut world, 606..720);
    let mut early_copy = world.clone();
    pour_balls(&mut world, 720..735);
    assert!(world.sleeper_count() > BALL_COUNT / 2, "only {} balls are asleep", world.sleeper_count());
    let mut late_copy = world.clone();
    let end = pour_balls(&mut world, 735..800);
    assert_eq!(pour_balls(&mut late_copy, 735..800), end);
    let single_thread_pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    assert_eq!(single_thread_pool.install(|| pour_balls(&mut early_copy, 720..800)), end);
    assert!(loads::compute_overlaps(&end).0 < 0.25);
}

#[test]
fn a_boulder_lands_on_sleeping_sand_as_on_sand_that_is_awake() {
    let simulate_landing = |keeps_awake: bool| {
        let (mut runner, mut sleeper_count) = (make_settled_sand(), 0);
        runner.world.push(Ball { radius: 2.0, mass: 12.0, ..make_moving_ball(150.0, 12.0, 0.0, -10.0) });
        // The boulder has stopped after 36 steps. Later, any difference grows chaotically, as a shift of 0.1 mm in its
        // initial position would.
        for step in 0..36 {
            // Any change to the configuration wakes every ball, and this one has no physical effect.
            let spin_restitution = if keeps_awake { 1e-300 * f64::from(step) } else { 0.0 };
            runner.world.set_config(WorldConfig { spin_restitution, ..*runner.world.config() });
            runner.run_for(STEP); // It has just landed.
            if step == 20 {
                sleeper_count = runner.world.sleeper_count();
            }
        }
        (runner.world.ball(BALL_COUNT).position, sleeper_count)
    };
    let ((asleep, sleeper_count), (awake, awake_run_sleeper_count)) = (simulate_landing(false), simulate_landing(true));
    assert!(
        sleeper_count > BALL_COUNT / 2 && awake_run_sleeper_count == 0,
        "{sleeper_count} and {awake_run_sleeper_count} sleep"
    );
    assert_near(asleep.distance(awake), 0.0, 0.005);
}
