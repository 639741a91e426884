//! Granular material: many balls with friction.

use bouncebox::model::{Ball, Wall};
use bouncebox::physics::{Exactness, PhysicsWorld, Walls, WorldConfig};
use glam::{DVec2, dvec2};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::loads;
use crate::support::*;

/// Returns `count` grains with radii of 0.08 to 0.1 m, in a lattice `columns` wide whose lower left is `corner`.
fn make_grains(count: usize, columns: usize, corner: DVec2) -> Vec<Ball> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let make_grain = |index: usize| {
        let (cell, radius) = (dvec2((index % columns) as f64, (index / columns) as f64), rng.random_range(0.08..0.1));
        let position = corner + (cell + 0.5) * 0.22 + DVec2::X * rng.random_range(-0.01..0.01);
        Ball { radius, mass: 100.0 * radius * radius, ..make_marble(position, DVec2::ZERO, 0.0) }
    };
    (0..count).map(make_grain).collect()
}

#[test]
fn a_pile_with_friction_stands_and_does_not_creep() {
    let mut runner = WorldRunner::new(
        WorldConfig { rolling: 0.2, ..make_friction_config(100.0, 0.6) },
        make_grains(2000, 40, dvec2(45.6, 0.0)),
    );
    let settled = runner.run_for(30.0);
    let height = settled.iter().map(|ball| ball.position.y).fold(0.0, f64::max);
    // Its area is about 62 m², so at a slope of 20° it is 4.7 m high.
    assert!(height > 4.0, "the pile's height is only {height} m");
    let creep_distance = runner
        .run_for(60.0)
        .iter()
        .zip(&settled)
        .map(|(current, initial)| current.position.distance(initial.position))
        .fold(0.0, f64::max);
    assert_near(creep_distance, 0.0, 1e-4);
}

/// Returns the flow in grains per second through a slot `opening` metres wide in the floor of a silo 10 m wide. It is
/// measured over the 900 grains that follow the first 300.
fn measure_flow_rate(opening: f64, count: usize) -> f64 {
    let make_side_wall = |sign: f64| {
        Wall::from_points([[50.0 + 0.5 * opening * sign, 40.0], [50.0 + 5.0 * sign, 40.0], [50.0 + 5.0 * sign, 99.0]])
    };
    let mut runner = WorldRunner::with_walls(
        [make_side_wall(-1.0), make_side_wall(1.0)],
        make_friction_config(100.0, 0.5),
        make_grains(count, 45, dvec2(45.05, 40.0)),
    );
    let mut time_until = |passed: usize| {
        let mut steps = 0.0;
        while runner.run_for(1.0 / 60.0).iter().filter(|ball| ball.position.y < 39.5).count() < passed {
            steps += 1.0;
            assert!(steps < 3600.0, "the silo has jammed");
        }
        (steps + 1.0) / 60.0
    };
    time_until(300);
    900.0 / time_until(1200)
}

#[test]
fn a_silo_empties_by_beverloos_law() {
    // The rate of a single run varies by about 4%, so the rates through the narrow slot are means of three runs.
    let measure_mean_rate =
        |count: usize| (0..3usize).map(|rows| measure_flow_rate(1.6, count + 45 * rows)).sum::<f64>() / 3.0;
    let (narrow, wide, deep) = (measure_mean_rate(3000), measure_flow_rate(3.2, 3000), measure_mean_rate(6000));
    assert_near(deep / narrow, 1.0, 0.1);
    // Centres keep about a diameter from each edge.
    assert_near((wide / narrow).ln() / f64::ln((3.2 - 0.36) / (1.6 - 0.36)), 1.5, 0.15);
}

/// Returns a rotating drum with a paddle, holding enough sand for several partitions and a few rubber grains.
fn make_drum() -> WorldRunner {
    let add_spin = |wall| Wall { spin: Some(0.3), pivot: Some(DVec2::splat(50.0)), ..wall };
    let walls = [Wall::from_circle([50.0, 50.0], 12.0), Wall::from_points([[50.0, 38.0], [50.0, 41.0]])].map(add_spin);
    let mut balls = make_grains(5000, 70, dvec2(42.3, 42.0));
    balls.iter_mut().step_by(50).for_each(|ball| (ball.material.restitution, ball.inertia) = (Some(0.9), Some(1.0)));
    WorldRunner::with_walls(
        walls,
        WorldConfig { rolling: 0.05, restitution: 0.3, ..make_friction_config(100.0, 0.5) },
        balls,
    )
}

#[test]
fn threads_instruction_sets_and_copies_do_not_change_a_drum_of_sand() {
    let mut original = make_drum();
    original.run_for(1.5);
    let mut rebuilt = PhysicsWorld::new(*original.world.config(), original.world.balls());
    rebuilt.set_walls(Walls::new(rebuilt.config().size, original.world.walls().listed().to_vec()));
    rebuilt.restore_cache(original.world.save_cache());
    rebuilt.clock = original.world.clock;
    let mut baseline = original.world.clone();
    baseline.simd = fearless_simd::Level::baseline();
    let expected = original.run_for(0.75);
    for (threads, mut world) in [(1, rebuilt), (8, baseline)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| (90..135).for_each(|_| world.step()));
        assert!(world.balls().eq(expected.iter().copied()), "{threads} threads differ");
    }
}

#[test]
fn the_ledger_of_a_drum_of_sand_balances() {
    let mut runner = make_drum();
    let energy = compute_total_energy(&runner.world);
    runner.run_for(8.0);
    let totals = runner.world.totals;
    assert!(totals.work > 0.1 * totals.heat);
    assert_near(compute_total_energy(&runner.world) + totals.heat - totals.work, energy, 0.02 * totals.heat);
}

#[test]
fn loads_with_friction_overlap_little() {
    for load in [loads::make_sand(1000), loads::make_drum(1000), loads::make_hopper(1000)] {
        let mut world = load.build_world();
        (0..600).for_each(|_| world.step());
        let (max_overlap, mean_overlap) = loads::compute_overlaps(&world.balls().collect::<Vec<_>>());
        assert!(
            max_overlap < 0.3 && mean_overlap < 0.015,
            "they overlap by up to {max_overlap} of a radius, and by {mean_overlap} on average"
        );
    }
}

#[test]
fn an_isolated_grain_returns_to_the_exact_method() {
    let mut runner = WorldRunner::new(make_friction_config(100.0, 0.5), make_grains(200, 20, dvec2(48.0, 0.0)));
    runner.run_for(1.0);
    assert_eq!(runner.world.exactness(), Exactness::Compliant);
    runner.world.remove(&(1..200).collect::<Vec<_>>());
    runner.world.kick(|_| DVec2::X);
    runner.run_for(3.0);
    assert_eq!(runner.world.exactness(), Exactness::Resting);
    // It rolls without slipping.
    let grain = runner.world.ball(0);
    assert_near(grain.velocity.x, -grain.spin * grain.radius, 1e-9);
}

#[test]
fn a_collapsing_column_gains_no_energy() {
    for count in [1920, 1960, 2000, 2040] {
        let mut runner = WorldRunner::new(
            WorldConfig { rolling: 0.2, ..make_friction_config(100.0, 0.6) },
            make_grains(count, 40, dvec2(45.6, 0.0)),
        );
        let start = compute_total_energy(&runner.world);
        let mut min_energy = start;
        // Nothing bounces at e = 0, so only the contacts' springs can give energy back.
        runner.run_and_observe(2.0, |world| {
            min_energy = min_energy.min(compute_total_energy(world));
            assert_near(compute_total_energy(world), min_energy, 0.05 * start);
        });
    }
}
