//! Invariants of any world of balls, on any thread count and instruction set.

use bouncebox::model::Ball;
use bouncebox::physics::{PhysicsWorld, WorldConfig};
use glam::DVec2;
use proptest::prelude::*;

use crate::loads::{self, Load, compute_energy, compute_overlaps};
use crate::support::*;

/// Balls of mixed sizes and masses, each within its own cell of an 8 × 8 lattice of unit cells.
fn make_balls_strategy(peg_probability: f64) -> impl Strategy<Value = Vec<Ball>> {
    let ball_strategy =
        (0.05..0.5f64, -1.0..1.0f64, -1.5..1.5f64, 0.0..6.3f64, -2.0..2.0f64, prop::bool::weighted(peg_probability));
    prop::collection::vec(ball_strategy, 1..64).prop_map(|samples| {
        let build =
            |(index, (radius, shift, mass, angle, speed, fixed)): (usize, (f64, f64, f64, f64, f64, bool))| Ball {
                position: DVec2::new((index % 8) as f64, (index / 8) as f64) + 0.5 + shift * (0.5 - radius),
                velocity: DVec2::from_angle(angle) * if fixed { 0.0 } else { 10f64.powf(speed) },
                radius,
                mass: 10f64.powf(mass),
                fixed,
                ..Ball::default()
            };
        samples.into_iter().enumerate().map(build).collect()
    })
}

/// Returns the deepest overlap of a ball with another ball or the floor, in metres.
fn compute_max_overlap(balls: &[Ball]) -> f64 {
    let depths = balls.iter().enumerate().flat_map(|(index, ball)| {
        let pair_depths =
            balls[..index].iter().map(|other| ball.radius + other.radius - ball.position.distance(other.position));
        pair_depths.chain([ball.radius - ball.position.y])
    });
    depths.fold(0.0, f64::max)
}

fn make_restitution_strategy() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), Just(1.0), 0.0..1.0]
}

proptest! {
    #![proptest_config(make_proptest_config(get_seed_count(300)))]

    #[test]
    fn balls_gain_no_energy(balls in make_balls_strategy(0.15), restitution in make_restitution_strategy(), gravity in prop_oneof![Just(0.0), 0.0..30.0]) {
        let config = make_config(8.0, 8.0, gravity, restitution);
        let weight: f64 = balls.iter().map(|ball| ball.mass * gravity).sum();
        let mut before = balls.clone();
        WorldRunner::new(config, balls).run_and_observe(3.0, |world| {
            let current: Vec<_> = world.balls().collect();
            // The only gain allowed is the potential energy of overlapping balls that depenetration lifts.
            let allowed_gain = weight * compute_max_overlap(&before);
            let (from, to) = (compute_energy(&before, gravity), compute_energy(&current, gravity));
            assert!(to <= from * (1.0 + 1e-6) + allowed_gain, "energy rose from {from} to {to}, past {allowed_gain}");
            before = current;
        });
    }

    #[test]
    fn balls_stay_inside_the_box_and_out_of_each_other(balls in make_balls_strategy(0.15), restitution in make_restitution_strategy(), gravity in prop_oneof![Just(0.0), 0.0..30.0]) {
        let config = make_config(8.0, 8.0, gravity, restitution);
        WorldRunner::new(config, balls).run_and_observe(3.0, |world| {
            let current: Vec<_> = world.balls().collect();
            assert!(compute_overlaps(&current).0 < 0.75, "a ball has sunk in by {} of a radius", compute_overlaps(&current).0);
            assert_inside(current, config.size);
        });
    }

    #[test]
    fn momentum_is_conserved_away_from_the_walls(balls in make_balls_strategy(0.0), restitution in make_restitution_strategy()) {
        let balls: Vec<_> = balls.into_iter().map(|ball| Ball { position: ball.position + 5e4, ..ball }).collect();
        let scale: f64 = balls.iter().map(|ball| ball.mass * ball.velocity.length()).sum();
        let end = WorldRunner::new(make_config(1e5, 1e5, 0.0, restitution), balls.clone()).run_for(2.0);
        assert_near(compute_momentum(&end).distance(compute_momentum(&balls)), 0.0, 1e-6 * scale);
    }
}

/// A collapsing pile has flight, impacts, resting contacts and several partitions all at once.
fn simulate_collapse(prepare: impl Fn(&mut PhysicsWorld)) -> Vec<Ball> {
    let Load { config, balls, .. } = loads::make_pile(9_000, 30);
    let mut runner = WorldRunner::new(WorldConfig { slowdown: 0.5, ..config }, balls);
    prepare(&mut runner.world);
    runner.run_for(2.0)
}

#[test]
fn threads_and_instruction_sets_do_not_change_the_result() {
    let expected = simulate_collapse(|_| ());
    for threads in [1, 2, 8] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| simulate_collapse(|_| ())) == expected, "{threads} threads differ");
    }
    assert!(simulate_collapse(|world| world.simd = fearless_simd::Level::baseline()) == expected);
}

#[test]
fn a_copy_made_at_any_step_resumes_exactly() {
    let Load { config, balls, .. } = loads::make_pile(3_000, 30);
    let mut original = PhysicsWorld::new(config, balls);
    (0..83).for_each(|_| original.step());
    let mut rebuilt = PhysicsWorld::new(config, original.balls());
    rebuilt.restore_cache(original.save_cache());
    rebuilt.clock = original.clock;
    let mut worlds = [original.clone(), rebuilt, original];
    worlds.iter_mut().for_each(|world| (83..170).for_each(|_| world.step()));
    assert!(worlds[0].balls().eq(worlds[2].balls()) && worlds[1].balls().eq(worlds[2].balls()));
}
