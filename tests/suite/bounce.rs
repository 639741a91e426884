//! The bounce scene's experiments against theory.

use std::f64::consts::PI;

use glam::DVec2;

use crate::loads::compute_overlaps;
use crate::support::*;

#[test]
fn a_click_sets_every_velocity_once() {
    let mut simulation = run_document(load_preset("bounce", "classic", &[]), 0.5);
    simulation.apply(&make_pointer_input(10.0, 8.0, true)).unwrap();
    simulation.apply(&make_pointer_input(3.0, 3.0, true)).unwrap();
    assert!(get_balls(&simulation).iter().all(|ball| ball.velocity == 3.0 * (DVec2::new(10.0, 8.0) - ball.position)));
}

#[test]
fn the_cradle_and_the_cannon_match_theory() {
    let row: String = (8..13).map(|x| format!("[[balls]]\nposition = [{x}, 3]\n")).collect();
    let row = format!(
        "scene = 'bounce'\nparams = {{ gravity = 0, restitution = 1, slowdown = 0 }}\n[[balls]]\nposition = [3, 3]\nvelocity = [5, 0]\n{row}"
    );
    assert_matches_theory(&run_document(bouncebox::files::parse(&row).unwrap(), 1.5), "exit_speed", 5.0, 1e-9);
    // The preset hangs on strings, and its first ball is released from a height of 25/2g.
    assert_matches_theory(&run_document(load_preset("bounce", "cradle", &[]), 1.5), "exit_speed", 5.0, 1e-5);
    // The light ball keeps falling until the 2 cm gap has closed.
    let landing_speed = f64::sqrt(2.0 * GRAVITY * 1.6);
    let expected = landing_speed * 299.0 / 101.0 - GRAVITY * 0.02 / (2.0 * landing_speed);
    assert_matches_theory(&run_document(load_preset("bounce", "cannon", &[]), 1.5), "launch_speed", expected, 1e-9);
}

#[test]
fn the_collision_count_stops_at_the_digits_of_pi() {
    for (ratio, digits) in [("1", 3.0), ("100", 31.0), ("1e4", 314.0), ("1e6", 3141.0), ("1e8", 31415.0)] {
        assert_matches_theory(
            &run_document(load_preset("bounce", "pi", &[("mass_ratio", ratio)]), 60.0),
            "collisions",
            digits,
            0.0,
        );
    }
}

#[test]
fn a_gas_matches_the_maxwell_distribution_and_the_henderson_pressure() {
    let simulation = run_document(load_preset("bounce", "gas", &[]), 15.0);
    let balls = get_balls(&simulation);
    let (count, temperature) = (balls.len() as f64, 0.5 * balls[0].mass * 9.0);
    let fraction = count * PI * 0.045 * 0.045 / 200.0;
    let henderson = (1.0 + fraction * fraction / 8.0) / (1.0 - fraction).powi(2) * count * temperature / 200.0;
    assert_near(get_measurement(&simulation, "pressure") / henderson, 1.0, 0.03);
    assert_near(get_readout(&simulation, "pressure").theory.unwrap() / henderson, 1.0, 0.015);

    // The Kolmogorov–Smirnov test, at p = 0.001.
    let mut speeds: Vec<_> = balls.iter().map(|ball| ball.velocity.length()).collect();
    speeds.sort_by(f64::total_cmp);
    for (index, speed) in speeds.into_iter().enumerate() {
        assert_near(index as f64 / count, 1.0 - (-speed * speed / 9.0).exp(), 1.95 / count.sqrt());
    }
}

#[test]
fn theory_withdraws_when_its_assumptions_fail() {
    let lossy = run_document(load_preset("bounce", "gas", &[("restitution", "0.9"), ("count", "200")]), 1.0);
    assert!(["energy", "pressure", "mean_speed"].iter().all(|name| get_readout(&lossy, name).theory.is_none()));
    let mut elastic = run_document(load_preset("bounce", "collision", &[]), 2.5);
    assert!(get_measurement(&elastic, "collisions") >= 2.0);
    assert_matches_theory(&elastic, "momentum_x", 2.5, 1e-12);
    elastic.apply(&make_pointer_input(10.0, 5.0, true)).unwrap();
    let energy_after_kick: f64 = get_balls(&elastic).iter().map(|ball| ball.get_kinetic_energy()).sum();
    advance_simulation(&mut elastic, 5.0);
    assert_matches_theory(&elastic, "energy", energy_after_kick, 1e-9);
}

#[test]
fn a_galton_board_gives_a_centred_normal_distribution() {
    let balls = get_balls(&run_document(load_preset("bounce", "galton", &[]), 50.0));
    let landing_positions: Vec<_> =
        balls.iter().filter(|ball| !ball.fixed && ball.position.y < 6.0).map(|ball| ball.position.x).collect();
    assert!(landing_positions.len() > 800, "only {} balls came down", landing_positions.len());
    assert_near(landing_positions.iter().sum::<f64>() / landing_positions.len() as f64, 10.5, 0.4);
    // The kurtosis of a normal distribution is 3, with a standard error of √(24/n). That of a flat one is near 2.
    let compute_moment =
        |power| landing_positions.iter().map(|x| (x - 10.5).powi(power)).sum::<f64>() / landing_positions.len() as f64;
    assert_near(
        compute_moment(4) / compute_moment(2).powi(2),
        3.0,
        3.0 * (24.0 / landing_positions.len() as f64).sqrt(),
    );
}

#[test]
fn generated_balls_shrink_to_fit_and_never_overlap() {
    for count in [1, 12, 199, 5000] {
        let balls = get_balls(&run_document(load_preset("bounce", "classic", &[("count", &count.to_string())]), 0.0));
        assert_eq!((balls.len(), compute_overlaps(&balls).0), (count, 0.0));
    }
    let mixed = get_balls(&open_scene(
        "scene = 'bounce'\nparams = { count = 500 }\nballs = [{ position = [9, 5], radius = 4 }]",
    ));
    assert_eq!((mixed.len(), compute_overlaps(&mixed).0), (501, 0.0));
}

#[test]
fn interpolation_passes_through_the_point_of_impact() {
    let mut simulation = open_scene(
        "scene = 'bounce'\nparams = { gravity = 0, restitution = 1, slowdown = 0 }\nballs = [{ position = [1, 5], velocity = [-60, 0] }]",
    );
    advance_simulation(&mut simulation, 1.0 / 60.0);
    assert_near(simulation.scene.balls().unwrap().get_drawn_position(0, 0.5).x, 0.5, 1e-9);
}

#[test]
fn a_dragged_ball_is_stopped_by_pegs() {
    for (radius, peg, gravity, restitution) in
        [(0.1, 0.25, 0.0, 0.5), (0.01, 0.25, 9.8, 0.0), (0.5, 0.05, 0.0, 1.0), (0.03, 0.02, 0.0, 0.5)]
    {
        let pegs = (0..(5.0 / peg) as u32).map(|index| {
            format!("{{ position = [10, {}], radius = {peg}, fixed = true }},", f64::from(2 * index + 1) * peg)
        });
        let mut simulation = open_scene(&format!(
            "scene = 'bounce'\nparams = {{ gravity = {gravity}, restitution = {restitution}, slowdown = 0 }}\n\
             balls = [{{ position = [5, 5], radius = {radius} }}, {}]\n\
             inputs = [{{ time = 0.1, carry = 0, to = [5, 5] }}, {{ time = 0.2, carry = 0, to = [19, 5] }}]",
            pegs.collect::<String>()
        ));
        for _ in 0..300 {
            advance_simulation(&mut simulation, 1.0 / 60.0);
            assert!(get_balls(&simulation)[0].position.x < 10.0, "a ball of {radius} m got between pegs of {peg} m");
        }
    }
}

#[test]
fn the_count_of_pi_withdraws_if_the_far_wall_is_too_near() {
    let read_collisions = |light_ball_x: f64| {
        let balls =
            format!("{{ position = [{light_ball_x}, 5] }}, {{ position = [19, 5], velocity = [-1, 0], mass = 100 }}");
        let mut simulation = open_scene(&format!(
            "scene = 'bounce'\nparams = {{ gravity = 0, restitution = 1, slowdown = 0, hold_count = true }}\nballs = [{balls}]"
        ));
        advance_simulation(&mut simulation, 120.0);
        get_readout(&simulation, "collisions")
    };
    assert!(read_collisions(16.0).theory.is_none() && read_collisions(16.0).format_explanation().contains("far wall"));
    assert_eq!((read_collisions(9.0).value, read_collisions(9.0).theory), (Some(31.0), Some(31.0)));
}

#[test]
fn a_small_dense_gas_has_the_pressure_that_is_shown() {
    for (count, radius) in [("400", "0.3"), ("100", "0.45"), ("400", "0.1")] {
        let simulation = run_document(load_preset("bounce", "gas", &[("count", count), ("radius", radius)]), 240.0);
        let pressure = get_readout(&simulation, "pressure");
        assert_near(pressure.value.unwrap() / pressure.theory.unwrap(), 1.0, 0.02);
    }
}
