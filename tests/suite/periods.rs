//! Periods of pendulums, springs and orbits, in presets and in user-built scenes.

use std::f64::consts::TAU;

use crate::support::*;

fn run_workshop_preset(name: &str, seconds: f64) -> bouncebox::simulation::Simulation {
    run_document(load_preset("workshop", name, &[]), seconds)
}

#[test]
fn a_user_s_own_pendulum_gets_its_period() {
    // 4·K(sin 45°)·√(L/g), by `scipy.special.ellipk`.
    for scene in ["'workshop'", "'bounce'\nparams.slowdown = 0"] {
        let mut simulation = open_scene(&format!(
            "scene = {scene}\nballs = [{{ name = 'bob', position = [12, 6] }}]\nlinks = [{{ from = [10, 6], to = 'bob' }}]"
        ));
        advance_simulation(&mut simulation, 4.0);
        assert_matches_theory(&simulation, "period", 3.350_342_247_036_585, 1e-5);
        assert_near(
            get_readout(&simulation, "small_angle_period").theory.unwrap(),
            TAU * (2.0 / GRAVITY).sqrt(),
            1e-12,
        );
    }
}

#[test]
fn the_pendulum_wave_realigns_after_a_minute() {
    for (start, end) in
        get_balls(&run_workshop_preset("wave", 0.0)).iter().zip(get_balls(&run_workshop_preset("wave", 60.0)))
    {
        assert_near(start.position.distance(end.position), 0.0, 1e-3);
    }
}

#[test]
fn two_double_pendulums_diverge() {
    assert_near(get_measurement(&run_workshop_preset("chaos", 0.0), "parting"), 1e-4, 1e-6);
    assert!(get_measurement(&run_workshop_preset("chaos", 2.0), "parting") < 0.01);
    assert!((10..16).any(|seconds| get_measurement(&run_workshop_preset("chaos", seconds.into()), "parting") > 1.0));
}

#[test]
fn springs_and_their_modes_keep_their_periods() {
    let springs = run_workshop_preset("spring", 5.0);
    assert_matches_theory(&springs, "period", TAU / 3.0, 1e-4);
    assert_matches_theory(&springs, "period_1", TAU / f64::sqrt(9.0 - 0.25 * 0.25), 1e-4);
    // Critical damping from 3.3 − 9.8/9 m below where it rests.
    assert_matches_theory(&springs, "displacement_2", (3.3 - GRAVITY / 9.0) * (1.0 - 16.0 * f64::exp(-15.0)), 1e-5);
    let modes = run_workshop_preset("modes", 10.0);
    assert_matches_theory(&modes, "period_3", TAU / 4.0, 1e-4);
    assert_matches_theory(&modes, "period_5", TAU / 22f64.sqrt(), 1e-4);
    assert_matches_theory(&modes, "displacement", 1.6 - 0.8 * (40f64.cos() + (10.0 * 22f64.sqrt()).cos()), 1e-3);
}

#[test]
fn the_moon_stays_bound_and_the_figure_eight_keeps_its_period() {
    let moon_system = run_workshop_preset("moon", 300.0);
    let [moon, planet, _] = get_balls(&moon_system)[..] else { panic!("expected three balls") };
    assert!(get_measurement(&moon_system, "collisions") == 0.0 && moon.position.distance(planet.position) < 1.0);
    assert_near(get_measurement(&moon_system, "period_1") / (TAU * (6.5f64.powi(3) / 106.03).sqrt()), 1.0, 0.02);
    let eight = get_readout(&run_workshop_preset("eight", 30.0), "period");
    [eight.value, eight.theory]
        .into_iter()
        .for_each(|period| assert_near(period.unwrap(), 6.325914 * (343.0f64 / 150.0).sqrt(), 1e-4));
}

#[test]
fn the_net_catches_its_balls_and_comes_to_rest() {
    let net = run_workshop_preset("net", 25.0);
    let caught: Vec<_> = get_balls(&net).into_iter().filter(|ball| ball.mass == 1.0).collect();
    assert!(caught.len() == 10 && caught.iter().all(|ball| ball.position.y > 3.0 && ball.velocity.length() < 0.05));
    assert_near(
        get_readout(&net, "energy_balance").get_difference().unwrap(),
        0.0,
        0.015 * get_measurement(&net, "work"),
    );
}

#[test]
fn a_spring_with_extreme_parameters_saves_a_file_that_opens() {
    for (stiffness, damping, mass) in
        [(1e12, 0.0, 1e-6), (1.0, 1e12, 1e-6), (1e12, 1e12, 1e12), (0.0, 0.0, 1.0), (90.0, 1e12, 1e-6)]
    {
        let mut simulation = open_scene(&format!(
            "scene = 'workshop'\nballs = [{{ position = [5, 5], mass = {mass} }}, {{ position = [5, 3], velocity = [0, 1] }}]\n\
             links = [{{ kind = 'spring', from = [5, 9], to = 0 }}, \
             {{ kind = 'spring', from = 0, to = 1, stiffness = {stiffness}, damping = {damping} }}]"
        ));
        advance_simulation(&mut simulation, 0.5);
        let text = bouncebox::files::to_text(&simulation.to_state_document(&Default::default()));
        assert_eq!(open_scene(&text).compute_state_hash(), simulation.compute_state_hash());
    }
}
