//! The magnet scene.

use std::f64::consts::TAU;

use bouncebox::files;
use bouncebox::integrator::STEP;
use bouncebox::model::Document;
use bouncebox::model::input::InputScript;
use bouncebox::simulation::Simulation;
use glam::DVec2;

use crate::loads::compute_overlaps;
use crate::support::*;

fn get_magnet_position(simulation: &Simulation) -> DVec2 {
    DVec2::from(["magnet_x", "magnet_y"].map(|name| simulation.params.get(simulation.params.find(name).unwrap())))
}

#[test]
fn a_ball_that_slides_round_the_magnet_keeps_its_speed() {
    let text = "scene = 'magnet'\nparams = { law = 'gravity', strength = 150, damping = 0, magnet_x = 4, magnet_y = 3, magnet_radius = 0.05 }\n\
        [[balls]]\nposition = [4.07, 3]\nvelocity = [0, 28]\nradius = 0.02";
    let mut simulation = open_scene(text);
    // That is 250 laps.
    advance_simulation(&mut simulation, 4.0);
    assert_near(get_balls(&simulation)[0].velocity.length(), 28.0, 0.02);
}

#[test]
fn each_law_gives_its_force_and_only_within_range() {
    for (law, force) in [("inverse", 5.0), ("inverse-square", 2.5), ("gravity", 125.0), ("spring", 20.0)] {
        let params = format!("law = '{law}', strength = 10, damping = 0, magnet_x = 4, magnet_y = 3");
        let mut simulation = open_scene(&format!(
            "scene = 'magnet'\nparams = {{ {params} }}\nballs = [{{ position = [2, 3] }}, {{ position = [6.76, 3] }}]"
        ));
        advance_simulation(&mut simulation, STEP);
        let balls = get_balls(&simulation);
        assert_near(balls[0].velocity.x * 50.0 / STEP, force, 1e-3 * force);
        assert_eq!(balls[1].velocity, DVec2::ZERO);
    }
}

#[test]
fn damping_is_exponential_however_strong() {
    for damping in [0.3, 100.0] {
        let mut simulation = open_scene(&format!(
            "scene = 'magnet'\nparams = {{ strength = 0, damping = {damping} }}\nballs = [{{ position = [1, 1], velocity = [2, 0] }}]"
        ));
        advance_simulation(&mut simulation, 0.1);
        let (ball, decay_factor) = (get_balls(&simulation)[0], f64::exp(-damping * 0.1));
        assert_near(ball.velocity.x, 2.0 * decay_factor, 1e-12);
        assert_near((ball.position.x - 1.0) * damping / (2.0 * (1.0 - decay_factor)), 1.0, 1e-3);
    }
}

#[test]
fn a_flyby_conserves_energy() {
    for law in ["inverse", "inverse-square", "gravity", "spring"] {
        for strength in [700.0, -700.0] {
            for (offset, speed) in [(0.0, 3.0), (0.07, 0.5), (0.3, 40.0), (1.0, 0.05), (2.4, 1.0)] {
                let params =
                    format!("law = '{law}', strength = {strength}, damping = 0, restitution = 1, magnet_radius = 0.02");
                let box_params = "width = 1000, height = 1000, magnet_x = 500, magnet_y = 500";
                let ball = format!("position = [497.4, {}], velocity = [{speed}, 0], radius = 0.03", 500.0 + offset);
                let mut simulation = open_scene(&format!(
                    "scene = 'magnet'\nparams = {{ {params}, {box_params} }}\nballs = [{{ {ball} }}]"
                ));
                for _ in 0..60 {
                    advance_simulation(&mut simulation, 0.2);
                    let ball = get_balls(&simulation)[0];
                    let is_outside = ball.position.distance(DVec2::splat(500.0)) > 2.53;
                    // The solver does not force the energy to be constant, so the tolerance is relative to the energy
                    // that the flyby exchanges.
                    let exchanged = speed * speed + f64::abs(strength) * if law == "gravity" { 40.0 } else { 0.8 };
                    assert!(
                        !is_outside || (ball.velocity.length_squared() - speed * speed).abs() <= 1e-6 * exchanged,
                        "{law} {strength} {offset}: {ball:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn orbits_keep_keplers_periods() {
    let start = get_balls(&run_document(load_preset("magnet", "orbits", &[]), 0.0));
    let simulation = run_document(load_preset("magnet", "orbits", &[]), 30.0);
    for (ball, name) in start.iter().zip(["period", "period_1", "period_2", "period_3"]) {
        let semi_major_axis =
            1.0 / (2.0 / ball.position.distance(DVec2::new(4.0, 3.0)) - ball.velocity.length_squared() / 12.0);
        assert_matches_theory(&simulation, name, TAU * (semi_major_axis.powi(3) / 12.0).sqrt(), 0.005);
    }
}

#[test]
fn balls_gather_round_the_magnet_and_a_drag_carries_them() {
    let inputs =
        InputScript::new(vec![(600, make_pointer_input(5.5, 3.5, true)), (670, make_pointer_input(2.0, 3.5, true))]);
    let mut simulation = run_document(Document { inputs, ..load_preset("magnet", "classic", &[]) }, 9.9);
    let count_within = |simulation: &Simulation, max_distance| {
        get_balls(simulation)
            .iter()
            .filter(|ball| ball.position.distance(get_magnet_position(simulation)) < max_distance)
            .count()
    };
    let gathered = count_within(&simulation, 1.6);
    assert!(gathered >= 4 && count_within(&simulation, 0.38) == 0);
    advance_simulation(&mut simulation, 6.0);
    assert_near(get_magnet_position(&simulation).distance(DVec2::new(2.0, 3.5)), 0.0, 0.02);
    assert!(count_within(&simulation, 2.5) >= gathered);
}

#[test]
fn ramming_a_pile_into_a_corner_loses_no_ball() {
    let document = files::parse(
        "scene = 'magnet'\nparams = { count = 150, radius = 0.08, region_right = 0.28, region_top = 0.37 }",
    )
    .unwrap();
    let inputs =
        InputScript::new(vec![(0, make_pointer_input(5.0, 5.0, true)), (25, make_pointer_input(-0.9, -0.9, true))]);
    let mut simulation = run_document(Document { inputs, ..document }, 0.0);
    for _ in 0..240 {
        advance_simulation(&mut simulation, STEP);
        let balls = get_balls(&simulation);
        assert!(balls.iter().all(|ball| ball.position.min_element() > 0.5 * ball.radius), "a ball is in a wall");
        assert!(
            balls.iter().all(|ball| ball.position.distance(get_magnet_position(&simulation)) > 0.3),
            "a ball is in the magnet"
        );
        assert_inside(balls, DVec2::new(8.0, 6.0));
    }
    assert!(compute_overlaps(&get_balls(&simulation)).0 < 0.25);
}

#[test]
fn without_collisions_only_the_magnet_is_solid() {
    let mut simulation = open_scene(
        "scene = 'magnet'\nparams = { collisions = false, damping = 2 }\nballs = [{ position = [4, 3.5] }, { position = [3.3, 3.5] }]",
    );
    advance_simulation(&mut simulation, 10.0);
    get_balls(&simulation).iter().for_each(|ball| assert_near(ball.position.x, 5.5 - 0.55, 0.01));
}

/// Returns a ball of 1 kg at the apoapsis of an orbit around a magnet at (10, 10).
fn make_orbit(strength: f64, distance: f64, speed: f64) -> Simulation {
    let magnet = "law = 'gravity', range = 100, damping = 0, magnet_x = 10, magnet_y = 10, magnet_radius = 0.02";
    let ball = format!("position = [{}, 10], velocity = [0, {speed}], radius = 0.02, mass = 1", 10.0 + distance);
    open_scene(&format!(
        "scene = 'magnet'\nparams = {{ {magnet}, strength = {strength}, width = 20, height = 20 }}\nballs = [{{ {ball} }}]"
    ))
}

#[test]
fn an_orbit_keeps_its_angular_momentum_energy_and_axis() {
    let mut simulation = make_orbit(10.0, 2.0, 1.0);
    for _ in 0..60 {
        advance_simulation(&mut simulation, 10.0);
        let ball = get_balls(&simulation)[0];
        let (offset, velocity) = (ball.position - 10.0, ball.velocity);
        assert_near(offset.perp_dot(velocity) / 2.0, 1.0, 1e-10);
        assert_near((0.5 * velocity.length_squared() - 10.0 / offset.length()) / -4.5, 1.0, 1e-6);
        // The Laplace–Runge–Lenz vector points to the periapsis.
        let axis = -velocity.perp() * offset.perp_dot(velocity) - 10.0 * offset.normalize();
        assert_near((axis.y / axis.x).to_degrees(), 0.0, 0.01);
    }
}

#[test]
fn eccentric_and_very_short_orbits_keep_their_periods() {
    for (strength, semi_major_axis, eccentricity) in [(100.0, 4.0, 0.97), (1e5, 1.0, 0.0), (1e7, 2.0, 0.6)] {
        let distance: f64 = semi_major_axis * (1.0 + eccentricity);
        let mut simulation =
            make_orbit(strength, distance, (strength * (2.0 / distance - 1.0 / semi_major_axis)).sqrt());
        let period = TAU * (semi_major_axis * semi_major_axis * semi_major_axis / strength).sqrt();
        for _ in 0..20 {
            advance_simulation(&mut simulation, period + STEP);
            assert_matches_theory(&simulation, "period", period, 1e-4);
        }
    }
}

#[test]
fn many_elastic_balls_conserve_energy_across_the_range_cutoff() {
    let settings = [("damping", "0"), ("restitution", "1"), ("count", "200"), ("radius", "0.1")];
    let mut simulation = run_document(load_preset("magnet", "classic", &settings), 0.0);
    let start = get_measurement(&simulation, "energy");
    advance_simulation(&mut simulation, 600.0);
    assert_near(get_measurement(&simulation, "energy"), start, 0.005 * get_measurement(&simulation, "kinetic_energy"));
}

#[test]
fn many_compressed_balls_only_lose_energy() {
    let mut simulation = run_document(load_preset("magnet", "classic", &[("count", "12000")]), 0.0);
    let mut before = get_measurement(&simulation, "energy");
    for _ in 0..12 {
        advance_simulation(&mut simulation, STEP);
        let current = get_measurement(&simulation, "energy");
        // Depenetration lifts overlapping balls slightly.
        assert!(current <= before + 1e-4 * before.abs(), "energy rose from {before} to {current}");
        before = current;
    }
    assert!(compute_overlaps(&get_balls(&simulation)).0 < 0.1);
}

#[test]
fn any_number_of_non_colliding_balls_rest_on_the_magnet() {
    for (count, radius) in [("300", 0.15), ("3000", 0.02), ("70", 0.33)] {
        let settings = [
            ("collisions", "false"),
            ("count", count),
            ("radius", &radius.to_string()),
            ("range", "10"),
            ("damping", "2"),
        ];
        let simulation =
            run_document(load_preset("magnet", "classic", &settings), if count == "3000" { 2.0 } else { 15.0 });
        for ball in get_balls(&simulation) {
            assert_near(ball.position.distance(get_magnet_position(&simulation)), 0.3 + radius, 0.01 * radius);
        }
    }
}
