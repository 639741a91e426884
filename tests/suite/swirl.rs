//! The swirl scene's paths and sizes. A row is x, y, size, angle and age.

use std::f64::consts::{PI, TAU};

use glam::DVec2;

use crate::support::*;

/// Returns the state row of particle 0, which spawns at time zero, after `seconds`.
fn get_first_particle_row(motion: &str, settings: &[(&str, &str)], seconds: f64) -> Vec<f64> {
    let all_settings = [&[("motion", motion), ("style", "regular"), ("count", "10")], settings].concat();
    get_state_rows(&run_document(load_preset("swirl", "vortex", &all_settings), seconds)).swap_remove(0)
}

fn get_position(row: &[f64]) -> DVec2 {
    DVec2::new(row[0], row[1])
}

#[test]
fn size_follows_the_envelope_and_spin_is_steady() {
    let full_size = get_first_particle_row("orbit", &[], 2.5)[2];
    assert!((0.03 * 16.0..=0.04 * 16.0).contains(&full_size));
    for (life_fraction, factor) in [(0.0, 0.1), (0.1, 0.325), (0.35, 0.8875), (0.65, 0.8875), (0.9, 0.325)] {
        let row = get_first_particle_row("orbit", &[], 5.0 * life_fraction);
        assert_near(row[2] / full_size, factor, 1e-5);
        assert_near(
            row[3] - get_first_particle_row("orbit", &[], 0.0)[3],
            f64::to_radians(40.0 * 5.0 * life_fraction),
            1e-4,
        );
        assert_near(row[4], 5.0 * life_fraction, 1e-5);
    }
}

#[test]
fn orbit_and_vortex_circle_the_middle() {
    let settings = [("scatter", "0"), ("orbit_radius", "2"), ("turns", "1.5"), ("style", "free"), ("period", "2")];
    for (motion, shrink) in [("orbit", 0.0), ("vortex", 1.0)] {
        let get_offset =
            |seconds| get_position(&get_first_particle_row(motion, &settings, seconds)) - DVec2::new(8.0, 5.0);
        for life_fraction in [0.1, 0.5, 0.9] {
            let expected = DVec2::from_angle(TAU * 0.75 * life_fraction).rotate(get_offset(0.0).normalize())
                * 4.0
                * (1.0 - shrink * life_fraction);
            assert_near(get_offset(5.0 * life_fraction).distance(expected), 0.0, 1e-4);
        }
    }
}

#[test]
fn fall_and_float_follow_their_formulas() {
    // The sway completes one period in four seconds.
    let fallen = get_position(&get_first_particle_row("fall", &[("drift_x", "0.5")], 4.0))
        - get_position(&get_first_particle_row("fall", &[], 0.0));
    assert_near(fallen.distance(DVec2::new(0.02 * 16.0 + 0.5, -0.08 * 10.0) * 4.0), 0.0, 1e-4);
    let spawn_height = get_first_particle_row("float", &[], 0.0)[1];
    assert!((0.0..=0.5).contains(&spawn_height));
    assert_near(get_first_particle_row("float", &[], 1.5)[1] - spawn_height, 1.1 * (0.3 * PI).sin() + 0.5 * 0.3, 1e-4);
}

#[test]
fn spawn_times_are_spread_evenly() {
    let mut ages: Vec<_> = get_state_rows(&run_document(load_preset("swirl", "vortex", &[("count", "100")]), 7.3))
        .iter()
        .map(|row| row[4])
        .collect();
    ages.sort_by(f64::total_cmp);
    assert_eq!(ages.len(), 100);
    ages.windows(2).for_each(|pair| assert_near(pair[1] - pair[0], 0.05, 1e-5));
}

#[test]
fn a_drag_displaces_particles_and_the_offset_decays() {
    let inputs = bouncebox::model::input::InputScript::new(vec![
        (0, make_pointer_input(4.0, 5.0, true)),
        (30, make_pointer_input(12.0, 5.0, true)),
        (31, make_pointer_input(12.0, 5.0, false)),
    ]);
    let mut control = run_document(load_preset("swirl", "vortex", &[]), 1.0);
    let mut stirred = run_document(bouncebox::model::Document { inputs, ..load_preset("swirl", "vortex", &[]) }, 1.0);
    let shift: DVec2 = get_state_rows(&stirred)
        .iter()
        .zip(get_state_rows(&control))
        .map(|(a, b)| get_position(a) - get_position(&b))
        .sum();
    assert!(shift.x > 50.0 && shift.y == 0.0, "the particles moved by {shift}");
    [&mut control, &mut stirred].into_iter().for_each(|simulation| advance_simulation(simulation, 15.0));
    assert_eq!(stirred.compute_state_hash(), control.compute_state_hash());
}
