//! The energy ledger: heat comes only from the configured laws, and the error bound is tight, is met, and detects
//! errors.

use bouncebox::files;
use bouncebox::readouts::TheoryStatus;
use bouncebox::simulation::Simulation;
use glam::DVec2;

use crate::apparatus::*;
use crate::support::*;

/// Returns the energy balance's difference from theory, and the bound on that difference, in joules.
#[track_caller]
pub fn get_balance_error(simulation: &Simulation) -> (f64, f64) {
    let balance = get_readout(simulation, "energy_balance");
    let TheoryStatus::Within(bound) = balance.theory_status else { panic!("{balance:?} has no bound") };
    (balance.get_difference().unwrap(), bound)
}

/// Checks in every step that the energy is within `tolerance` of `energy`, that there is no heat, and that the balance
/// meets a bound of 0.1% of the energy.
#[track_caller]
fn assert_conserves(text: &str, seconds: u32, energy: f64, tolerance: f64) {
    let mut simulation = open_scene(text);
    for _ in 0..60 * seconds {
        advance_simulation(&mut simulation, 1.0 / 60.0);
        assert_near(get_measurement(&simulation, "energy"), energy, tolerance);
        assert_eq!(get_measurement(&simulation, "heat"), 0.0);
        let (error, bound) = get_balance_error(&simulation);
        assert_near(bound, 1e-3 * energy, 1e-9 * energy);
        assert_near(error, 0.0, bound);
    }
}

#[test]
fn a_smooth_ring_makes_no_heat() {
    assert_conserves(&make_ring(), 60, 12.5 + GRAVITY * 4.85, 0.02);
}

#[test]
fn a_ball_on_a_spring_keeps_its_energy_against_a_wall() {
    assert_conserves(&make_spring_at_wall(), 60, 5000.0, 5.0);
}

#[test]
fn a_tumbling_dumbbell_keeps_its_energy() {
    for link in [STIFF_SPRING, "kind = 'rod'"] {
        assert_conserves(&make_dumbbell(link), 20, GRAVITY * 6.4, 0.005 * GRAVITY * 6.4);
    }
}

#[test]
fn a_ball_on_two_ropes_keeps_its_energy() {
    assert_conserves(&make_two_ropes(), 20, GRAVITY * 8.0, 0.02);
}

#[test]
fn shortening_a_rod_counts_as_work() {
    let simulation = run_document(files::parse(&make_shortened_rod()).unwrap(), 3.0);
    assert_near(get_measurement(&simulation, "work"), 2.0 * GRAVITY, 1e-6);
    assert_matches_theory(&simulation, "energy_balance", 5.0 * GRAVITY, 1e-6);
    assert_near(get_balance_error(&simulation).1, 1e-3 * 7.0 * GRAVITY, 1e-6);
}

#[test]
fn the_ledger_balances_during_a_fast_drag_of_the_magnet() {
    let waypoints = [(1.0, [3.2, 3.0]), (1.2, [3.5, 3.7]), (1.4, [4.0, 3.7]), (1.6, [5.2, 3.7]), (2.5, [1.5, 1.5])];
    let mut simulation = run_document(load_preset("magnet", "classic", &[]), 0.0);
    for step in 0..240 {
        for (_, [x, y]) in waypoints.into_iter().filter(|(time, _)| (time * 60.0_f64).round() == f64::from(step)) {
            simulation.apply(&make_pointer_input(x, y, true)).unwrap();
        }
        advance_simulation(&mut simulation, 1.0 / 60.0);
        let (error, bound) = get_balance_error(&simulation);
        assert_near(error, 0.0, bound.min(30.0));
    }
    assert!(get_measurement(&simulation, "work").abs() > 300.0);
}

#[test]
fn injected_energy_exceeds_the_bound_and_does_not_widen_it() {
    let original = run_document(files::parse(&make_ring()).unwrap(), 1.0);
    let mut saved = original.to_state_document(&Default::default());
    let ball = &mut std::sync::Arc::make_mut(&mut saved.parts.balls.as_mut().unwrap().parts)[0].ball;
    let gain = 0.21 * ball.get_kinetic_energy();
    ball.velocity *= 1.1;
    // Keep the saved ledger, as if the solver had added that energy.
    saved.save_fingerprint();
    let (error, bound) = get_balance_error(&run_document(saved, 1.0));
    assert_near(error, gain, 0.01 * gain);
    assert_eq!(bound, get_balance_error(&original).1);
    assert!(error > 10.0 * bound);
}

#[test]
fn a_pile_has_a_bound_of_one_percent_and_meets_it() {
    let mut simulation = open_scene(&make_workshop(9.8, 0.3, "count = 600\nradius = 0.2\nspeed = 0"));
    let energy = get_measurement(&simulation, "energy");
    advance_simulation(&mut simulation, 6.0);
    let (error, bound) = get_balance_error(&simulation);
    assert_near(bound, 0.01 * energy, 1e-9 * energy);
    assert_near(error, 0.0, bound);
}

#[test]
fn a_circumbinary_planet_is_shown_no_wrong_period() {
    let format_body = |position: DVec2, speed: f64, mass: f64| {
        format!("[[balls]]\nposition = {position}\nvelocity = [0, {speed}]\nradius = 0.05\nmass = {mass}\n")
    };
    let centre = DVec2::new(10.0, 5.0);
    let suns = [-1.0, 1.0].map(|side| format_body(centre + DVec2::X * 0.25 * side, 50f64.sqrt() * side, 50.0));
    let planet = format_body(centre + DVec2::X * 4.0, 5.0, 0.001);
    let text = make_workshop(0.0, 0.0, &format!("gravitation = 1\n{}{planet}", suns.concat()));
    let simulation = run_document(files::parse(&text).unwrap(), 30.0);
    let periods: Vec<_> =
        simulation.compute_readouts().into_iter().filter(|readout| readout.name.starts_with("period")).collect();
    // By Kepler's law for the two suns together, it is 2π·√(4³/100) s.
    assert!(periods.iter().any(|period| period.value.is_some_and(|value| (value / 5.03 - 1.0).abs() < 0.03)));
    for period in periods {
        assert!(period.get_difference().is_none_or(|error| error.abs() < 0.03 * period.value.unwrap()), "{period:?}");
    }
}
