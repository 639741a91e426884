//! Resting contact, overlap and jamming in piles of balls.

use bouncebox::model::Ball;
use bouncebox::physics::WorldConfig;
use glam::DVec2;

use crate::loads::{self, Load, compute_energy, compute_overlaps, compute_rms_speed};
use crate::scene_generator::SceneGenerator;
use crate::support::*;

#[test]
fn coincident_balls_separate_without_gaining_speed() {
    let end = WorldRunner::new(
        make_config(10.0, 10.0, 0.0, 1.0),
        [make_ball(5.0, 5.0), Ball { mass: 3.0, ..make_ball(5.0, 5.0) }],
    )
    .run_for(2.0);
    assert_near(end[0].position.distance(end[1].position), 1.0, 1e-3);
    assert_near(((end[0].position + 3.0 * end[1].position) / 4.0).distance(DVec2::splat(5.0)), 0.0, 1e-6);
    assert_eq!(compute_rms_speed(&end), 0.0);
}

#[test]
fn each_standard_load_loses_energy_and_bounds_overlap_and_stretch() {
    use loads::{make_boulders, make_chains, make_dam, make_mixed_pile, make_net, make_pegs, make_ramps, make_rubber};
    for (index, load) in
        [make_boulders, make_chains, make_dam, make_mixed_pile, make_net, make_pegs, make_ramps, make_rubber]
            .map(|load| load(400))
            .into_iter()
            .enumerate()
    {
        let mut world = load.build_world();
        (0..300).for_each(|_| world.step());
        let end: Vec<_> = world.balls().collect();
        assert!(compute_energy(&end, 9.8) <= compute_energy(&load.balls, 9.8), "load {index}");
        assert!(compute_overlaps(&end).0 < 0.75 && loads::compute_max_strain(&load.links, &end) < 0.05, "load {index}");
    }
}

#[test]
fn no_pair_is_missed_in_a_large_gas_of_mixed_sizes() {
    let mut load = loads::make_gas(5000);
    (0..).zip(&mut load.balls).for_each(|(id, ball)| ball.radius = [0.05, 0.2, 0.8, 0.1, 0.5, 0.07, 0.3][id % 7]);
    let mut world = load.build_world();
    for _ in 0..120 {
        world.step();
        assert!(compute_overlaps(&Vec::from_iter(world.balls())).0 < 1e-9);
    }
    assert_near(compute_energy(&Vec::from_iter(world.balls()), 0.0) / compute_energy(&load.balls, 0.0), 1.0, 1e-12);
}

#[test]
fn a_dropped_ball_comes_to_exact_rest() {
    for radius in [0.5, 0.001, 50.0] {
        let mut runner = WorldRunner::new(
            make_config(200.0, 200.0, GRAVITY, 0.5),
            [Ball { radius, ..make_ball(100.0, 1.0 + radius) }],
        );
        let settled = runner.run_for(1.4)[0];
        assert_eq!(settled.velocity, DVec2::ZERO);
        assert_near(settled.position.y, radius, 5e-4 * radius);
        runner.run_and_observe(10.0, |world| assert_eq!(world.ball(0), settled));
    }
}

/// Returns 200 balls of equal radius, in rows of eight, in a box ten diameters wide.
fn make_column_load(radius: f64, mass: impl Fn(usize) -> f64) -> Load {
    let get_position = |index: usize| {
        DVec2::new((index % 8) as f64 * 2.3 + 1.5 + (index / 8 % 3) as f64 * 0.4, (index / 8) as f64 * 2.3 + 2.0)
    };
    let balls = (0..200).map(|index| Ball {
        position: get_position(index) * radius,
        radius,
        mass: mass(index),
        ..Ball::default()
    });
    Load::new(make_config(20.0 * radius, 80.0 * radius, GRAVITY, 0.8), balls)
}

/// Asserts that after `seconds` no ball moves by a thousandth of its radius within one second.
#[track_caller]
fn assert_rests(Load { config, balls, .. }: Load, seconds: f64) {
    let mut runner = WorldRunner::new(config, balls);
    let settled = runner.run_for(seconds);
    assert!(compute_overlaps(&settled).0 < 0.06, "overlaps are {:?}", compute_overlaps(&settled));
    runner.run_and_observe(1.0, |world| {
        for (current, initial) in world.balls().zip(&settled) {
            // There is no friction, so a free ball may keep sliding along the floor.
            let is_sliding =
                initial.position.y < 1.01 * initial.radius && current.velocity.distance(initial.velocity) < 1e-6;
            let displacement = (current.position - initial.position) * DVec2::new(f64::from(!is_sliding), 1.0);
            assert!(displacement.length() < 1e-3 * current.radius, "{initial:?} became {current:?}");
        }
    });
}

#[test]
fn piles_rest_without_jitter_at_any_scale() {
    for (radius, seconds) in [(0.001, 15.0), (0.05, 60.0), (0.5, 120.0), (10.0, 500.0)] {
        assert_rests(make_column_load(radius, |_| 1.0), seconds);
    }
}

#[test]
fn a_pile_stops_creeping_soon_after_it_lands() {
    // The pile lands within 3 s, and bounces at e = 0.8 decay within a few more.
    assert_rests(make_column_load(0.5, |_| 1.0), 20.0);
    for seed in 0..get_seed_count(6) {
        let (mut load, mut generator) = (make_column_load(0.5, |_| 1.0), SceneGenerator::new(seed.into()));
        load.balls.iter_mut().for_each(|ball| ball.position.x += generator.sample_uniform(-0.05, 0.05));
        assert_rests(load, 20.0);
    }
}

#[test]
fn a_pile_of_very_unequal_masses_rests() {
    for heavy in [30.0, 100.0, 300.0, 1000.0] {
        assert_rests(make_column_load(0.5, |index| if index % 3 == 0 { heavy } else { 1.0 }), 60.0);
    }
}

#[test]
fn a_tonne_rests_on_a_kilogram() {
    for radius in [0.5, 0.05, 0.001] {
        let start = [make_ball(0.5, radius), Ball { mass: 1000.0, ..make_ball(0.5, 3.0 * radius) }]
            .map(|ball| Ball { radius, ..ball });
        let end = WorldRunner::new(make_config(1.0, 4.0, GRAVITY, 0.0), start).run_for(20.0);
        for (current, initial) in end.iter().zip(start) {
            assert_near(current.position.distance(initial.position), 0.0, 0.1 * radius);
        }
        assert_near(compute_rms_speed(&end), 0.0, 1e-3 * radius);
    }
}

#[test]
fn any_mass_ratio_stays_finite_and_inside() {
    let Load { config, balls, .. } = make_column_load(0.5, |index| if index % 2 == 0 { 1e12 } else { 1e-6 });
    WorldRunner::new(config, balls).run_and_observe(3.0, |world| assert_inside(world.balls(), config.size));
}

#[test]
fn a_deep_pile_settles_with_little_overlap() {
    let Load { config, balls, .. } = loads::make_pile(20_000, 50);
    let end = WorldRunner::new(config, balls).run_for(10.0);
    let (max_overlap, mean_overlap) = compute_overlaps(&end);
    assert!(
        max_overlap <= 0.06 && mean_overlap <= 0.01,
        "overlaps are {max_overlap} at most and {mean_overlap} on average"
    );
    assert!(compute_rms_speed(&end) < 0.05, "rms speed is {}", compute_rms_speed(&end));
}

#[test]
fn a_box_packed_solid_jams_without_gaining_energy() {
    let balls: Vec<_> = (0..400)
        .map(|index| {
            make_moving_ball(f64::from(index % 20) + 0.5, f64::from(index / 20) + 0.5, f64::from(index % 7) - 3.0, 2.0)
        })
        .collect();
    let config = make_config(20.0, 20.0, 0.0, 1.0);
    let end = WorldRunner::new(config, balls.clone()).run_for(1.0);
    assert_inside(end.clone(), config.size);
    assert!(compute_energy(&end, 0.0) <= compute_energy(&balls, 0.0) * (1.0 + 1e-9));
    assert!(compute_overlaps(&end).0 < 0.06);
}

#[test]
fn inelastic_collapse_ends() {
    let Load { config, balls, .. } = loads::make_gas(2_000);
    let mut before = compute_energy(&balls, 0.0);
    let end = WorldRunner::new(WorldConfig { restitution: 0.05, ..config }, balls).run_and_observe(10.0, |world| {
        let current = compute_energy(&world.balls().collect::<Vec<_>>(), 0.0);
        assert!(current <= before * (1.0 + 1e-6), "energy rose from {before} to {current}");
        before = current;
    });
    assert!(compute_overlaps(&end).0 < 0.25);
}

#[test]
fn ten_thousand_balls_at_one_point_spread_out() {
    let config = make_config(300.0, 300.0, 0.0, 0.8);
    let end = WorldRunner::new(config, vec![make_ball(150.0, 150.0); 10_000]).run_for(1.0);
    assert_inside(end.clone(), config.size);
    assert_eq!(compute_rms_speed(&end), 0.0);
    assert!(end.iter().filter(|ball| ball.position.distance(DVec2::splat(150.0)) > 1.0).count() > 5_000);
}

#[test]
fn a_ball_as_wide_as_the_box_still_falls() {
    let end =
        WorldRunner::new(make_config(1.0, 10.0, GRAVITY, 1.0), [make_moving_ball(0.5, 9.0, 3.0, 0.0)]).run_for(1.0);
    assert_near(end[0].position.x, 0.5, 1e-3);
    assert_near(end[0].position.y, 9.0 - 0.5 * GRAVITY, 1e-6);
}

#[test]
fn a_pile_does_not_eject_a_very_large_ball() {
    let Load { mut config, mut balls, .. } = loads::make_pile(24_000, 50);
    let large_ball = Ball { radius: 50.0, mass: 7854.0, ..make_ball(240.0, 50.0) };
    config.size.y += 100.0;
    balls.retain(|ball| ball.position.distance(large_ball.position) > 50.5);
    balls.push(large_ball);
    let (start, mut min_energy) = (compute_energy(&balls, GRAVITY), f64::INFINITY);
    WorldRunner::new(config, balls).run_and_observe(6.0, |world| {
        let current = compute_energy(&world.balls().collect::<Vec<_>>(), GRAVITY);
        min_energy = min_energy.min(current);
        // The pile rises as it recovers from the overlaps of its landing, which are a few per cent of a radius.
        assert!(current < min_energy + 0.015 * start, "energy rose from {min_energy} to {current}");
    });
}
