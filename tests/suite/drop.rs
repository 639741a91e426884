//! The drop scene against the closed forms.

use std::f64::consts::PI;

use crate::support::*;

/// Returns the duration and the final speed of a fall from rest through Earth's air.
fn compute_fall_in_air(height: f64, radius: f64, mass: f64, coefficient: f64) -> (f64, f64) {
    let terminal_speed = (2.0 * mass * GRAVITY / (1.225 * coefficient * PI * radius * radius)).sqrt();
    let time = terminal_speed / GRAVITY * (height * GRAVITY / (terminal_speed * terminal_speed)).exp().acosh();
    (time, terminal_speed * (GRAVITY * time / terminal_speed).tanh())
}

#[test]
fn a_fall_in_a_vacuum_takes_the_textbook_time() {
    let simulation = run_document(load_preset("drop", "planets", &[]), 4.0);
    for (suffix, gravity) in [("", 1.62), ("_1", 3.72), ("_2", 9.8), ("_3", 24.8)] {
        assert_matches_theory(&simulation, &format!("fall_time{suffix}"), f64::sqrt(20.0 / gravity), 1e-9);
        assert_matches_theory(&simulation, &format!("impact_speed{suffix}"), f64::sqrt(20.0 * gravity), 1e-9);
    }
    assert!(get_balls(&simulation).iter().all(|ball| ball.position.y == 0.5 && ball.velocity.y == 0.0));
}

#[test]
fn a_fall_in_air_follows_tanh() {
    let simulation = run_document(load_preset("drop", "tower", &[]), 8.0);
    for (suffix, radius, mass, coefficient) in
        [("", 0.09, 17.6, 0.47), ("_1", 0.035, 0.15, 0.35), ("_2", 0.02, 0.05, 0.25), ("_3", 0.02, 0.0027, 0.47)]
    {
        let (time, speed) = compute_fall_in_air(56.0, radius, mass, coefficient);
        assert_matches_theory(&simulation, &format!("fall_time{suffix}"), time, 1e-6);
        assert_matches_theory(&simulation, &format!("impact_speed{suffix}"), speed, 1e-6);
    }
}

#[test]
fn strong_drag_settles_on_the_terminal_speed() {
    for mass in [1e-2, 1e-6] {
        let simulation =
            run_document(load_preset("drop", "classic", &[("air_density", "1000"), ("mass", &mass.to_string())]), 1.0);
        assert_matches_theory(
            &simulation,
            "speed",
            f64::sqrt(2.0 * mass * GRAVITY / (1000.0 * 0.47 * PI * 0.25)),
            1e-6,
        );
    }
}

#[test]
fn a_ball_that_changes_size_lands_on_its_radius() {
    // 0.5 + 10 − ½gt² = 0.5 + 0.3t
    let time = (f64::sqrt(0.09 + 20.0 * GRAVITY) - 0.3) / GRAVITY;
    let grown = run_document(load_preset("drop", "classic", &[("growth", "0.3")]), 2.0);
    assert_matches_theory(&grown, "fall_time", time, 1e-9);
    assert_near(get_balls(&grown)[0].position.y, 0.5 + 0.3 * time, 1e-9);
    let shrunk = get_balls(&run_document(load_preset("drop", "shrinking", &[]), 2.0))[0];
    assert!(shrunk.radius > 0.01 && shrunk.radius < 0.1 && shrunk.position.y == shrunk.radius);
}

#[test]
fn each_integrator_converges_at_its_order() {
    for (scheme, order) in [("euler", 1.0), ("semi-implicit", 1.0), ("verlet", 2.0), ("rk4", 4.0)] {
        let compute_error = |stride| {
            let simulation = run_document(
                load_preset("drop", "classic", &[("air_density", "1.225"), ("integrator", scheme), ("stride", stride)]),
                1.0,
            );
            let terminal_speed = f64::sqrt(2.0 * GRAVITY / (1.225 * 0.47 * PI * 0.25));
            (get_measurement(&simulation, "speed") - terminal_speed * (GRAVITY / terminal_speed).tanh()).abs()
        };
        assert_near((compute_error("2") / compute_error("1")).log2(), order, 0.15);
    }
}

#[test]
fn theory_adapts_to_a_kick_or_withdraws() {
    for (air_density, has_theory) in [("0", true), ("1.225", false)] {
        let mut simulation =
            run_document(load_preset("drop", "classic", &[("air_density", air_density), ("repeat", "0")]), 2.5);
        simulation.apply(&make_pointer_input(11.0, 3.5, true)).unwrap();
        advance_simulation(&mut simulation, 3.0);
        if has_theory {
            assert_matches_theory(&simulation, "fall_time", 2.0 * 9.0 / GRAVITY, 1e-9);
        } else {
            assert_eq!(get_readout(&simulation, "fall_time").theory, None);
        }
    }
}

#[test]
fn the_drop_repeats_and_retains_its_last_result() {
    let simulation = run_document(load_preset("drop", "classic", &[]), 3.2);
    assert!(get_measurement(&simulation, "height") > 9.0);
    assert_matches_theory(&simulation, "fall_time", f64::sqrt(20.0 / GRAVITY), 1e-9);
}

#[test]
fn an_elastic_drop_returns_to_its_height() {
    let simulation = run_document(load_preset("drop", "classic", &[("restitution", "1")]), 100.0);
    assert_near(get_measurement(&simulation, "energy"), GRAVITY * 10.5, 1e-6);
}

#[test]
fn the_box_grows_to_hold_a_high_release() {
    let simulation = run_document(load_preset("drop", "classic", &[("release_height", "100")]), 6.0);
    assert_matches_theory(&simulation, "fall_time", (200.0 / GRAVITY).sqrt(), 1e-9);
}

#[test]
fn a_ball_thrown_from_the_ground_flies() {
    for y in [0.0, 0.3, 0.5] {
        let mut simulation = open_scene(&format!(
            "scene = 'drop'\nparams.repeat = 0\nballs = [{{ position = [2, {y}], velocity = [5, 10] }}]"
        ));
        advance_simulation(&mut simulation, 3.0);
        assert_matches_theory(&simulation, "fall_time", 20.0 / GRAVITY, 1e-9);
    }
}

#[test]
fn theory_withdraws_from_a_ball_that_grows_into_the_ceiling() {
    let run_with_growth = |growth| run_document(load_preset("drop", "classic", &[("growth", growth)]), 1.4);
    assert!(get_readout(&run_with_growth("10"), "fall_time").theory.is_none());
    // Its underside falls by ½gt² + t.
    assert_matches_theory(&run_with_growth("1"), "fall_time", ((1.0 + 20.0 * GRAVITY).sqrt() - 1.0) / GRAVITY, 1e-9);
}
