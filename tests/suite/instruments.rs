//! Graphs, force diagrams, the impact table, and projectiles.

use std::f64::consts::TAU;

use bouncebox::files::to_text;
use bouncebox::model::input::Input;
use bouncebox::model::{Handle, ListedBall};
use bouncebox::physics::Cause;
use bouncebox::session::{EditRequest, SimulationCommand};
use bouncebox::simulation::Simulation;
use bouncebox::timeline::{BallQuantity, SeriesSample, TimeSeries};
use bouncebox::window::{AppCommand, FileAction, Graph, GraphDetail, GraphId};
use egui::{Event, Key, Modifiers};
use glam::DVec2;

use crate::app_harness::*;
use crate::support::*;
use crate::tools::launch_blank_workshop;

fn build_graph(harness: &AppHarness) -> Graph {
    let options = GraphDetail { zoom: None, point_count: 1000, shows_theory: true };
    Graph::build(&GraphId::Balls, harness.app.session.published(), &harness.app.view_state().graph_settings, options)
        .unwrap()
}

fn collect_labels(harness: &mut AppHarness) -> String {
    harness.send_events([]);
    harness.app.canvas().labels.iter().map(|label| label.text.clone() + "\n").collect()
}

#[test]
fn a_pendulum_and_a_spring_are_hung_timed_and_graphed_from_the_start() {
    let mut harness = launch_blank_workshop();
    harness.press_key(Key::X);
    harness.use_tool(Key::L, &[[4.0, 9.0], [5.0, 6.0]]);
    harness.click_widget("spring");
    harness.drag_through(&[[12.0, 9.0], [12.0, 6.0]], Modifiers::NONE);
    harness.step_forward(360);
    let length = DVec2::new(1.0, 3.0).length();
    let amplitude = 3f64.recip().atan();
    assert_near(
        get_measurement(harness.get_simulation(), "period"),
        TAU * (length / GRAVITY).sqrt() * (1.0 + amplitude * amplitude / 16.0),
        2e-3,
    );
    assert_near(get_measurement(harness.get_simulation(), "period_1"), TAU / 20f64.sqrt(), 2e-3);

    harness.click_widget("y");
    harness.click_widget("vy");
    let [height, velocity] = &build_graph(&harness).curves[..] else { panic!("expected two curves") };
    assert_eq!((height.points.len(), velocity.points.len()), (361, 361));
    let (rate, sag) = (20f64.sqrt(), GRAVITY / 20.0);
    height.points.iter().for_each(|&[time, y]| assert_near(y, 6.0 - sag * (1.0 - (rate * time).cos()), 5e-3));
    velocity.points.iter().for_each(|&[time, vy]| assert_near(vy, -sag * rate * (rate * time).sin(), 0.02));

    let path = harness.directory.path().join("graph.csv");
    harness.run_file_action(FileAction::ExportGraphTable, &path);
    harness.send_events([]);
    let table = std::fs::read_to_string(path).unwrap();
    assert_eq!(table.lines().take(2).collect::<Vec<_>>(), ["time,ball_1_y,ball_1_vy", "0.0,6.0,0.0"]);
    assert_eq!(table.lines().count(), 362);

    // The enlarged graph is below the viewport.
    harness.click_at(harness.app.viewport_area().center_bottom() + egui::vec2(0.0, 120.0));
    harness.send_events([]);
    assert!((150..200).contains(&harness.get_simulation().step), "{}", harness.get_simulation().step);
    harness.send_events([Event::MouseWheel {
        unit: egui::MouseWheelUnit::Line,
        delta: egui::vec2(0.0, 3.0),
        phase: egui::TouchPhase::Move,
        modifiers: Modifiers::NONE,
    }]);
    let [low, high] = harness.app.view_state().graph_settings.zoom.unwrap();
    assert_near(high.x - low.x, 6.0 * 0.8f64.powi(3), 0.3);

    harness.click_widget("time");
    harness.click_widget("speed");
    harness.press_key(Key::R);
    harness.step_forward(30);
    harness.send_events([]);
    assert_eq!(build_graph(&harness).curves[0].points.len(), 31, "a graph keeps its ball through a restart");
}

#[test]
fn graphed_balls_with_the_same_name_get_distinct_columns() {
    let mut harness = launch_blank_workshop();
    for x in [3.0, 7.0] {
        let ball = ListedBall { name: Some("twin".into()), ..make_ball(x, 5.0).into() };
        harness.send_command(EditRequest::Add { parts: vec![ball.into()], copied: Vec::new() }.into());
    }
    harness.app.view_state_mut().graph_settings.lines =
        vec![(Handle(0), BallQuantity::X), (Handle(1), BallQuantity::X)];
    harness.step_forward(1);
    harness.send_events([]);
    let path = harness.directory.path().join("graph.csv");
    harness.run_file_action(FileAction::ExportGraphTable, &path);
    harness.send_events([]);
    let table = std::fs::read_to_string(path).unwrap();
    assert_eq!(table.lines().take(2).collect::<Vec<_>>(), ["time,twin_x,twin_2_x", "0.0,3.0,7.0"]);
}

#[test]
fn an_hour_long_log_is_small_and_keeps_every_peak() {
    let mut log = TimeSeries::default();
    (0..216_000).for_each(|step| {
        log.push(SeriesSample { step, value: if step == 1001 { 9.0 } else { (step as f64).sin() }, theory: f64::NAN })
    });
    let outline = log.downsample(0..=216_000, 400);
    assert!(
        log.estimate_memory()[0] < 2 << 20 && outline.len() <= 404 && outline.iter().any(|sample| sample.value == 9.0)
    );
    assert!(log.get_samples(215_000..=216_000).map(|sample| sample.step).eq(215_000..216_000));
    log.truncate_after(100_000);
    log.push(SeriesSample { step: 100_001, value: 5.0, theory: f64::NAN });
    assert_eq!(log.downsample(0..=216_000, 400).last().map(|sample| sample.step), Some(100_001));
}

fn sum_forces(simulation: &Simulation, id: usize, cause: Cause) -> DVec2 {
    simulation
        .scene
        .balls()
        .unwrap()
        .get_forces(id, &simulation.params)
        .iter()
        .filter(|force| force.cause == cause)
        .map(|force| force.newtons)
        .sum()
}

#[test]
fn the_forces_on_a_ball_are_those_of_its_free_body_diagram() {
    let (down, up) = (DVec2::from_angle(-TAU / 12.0), DVec2::from_angle(TAU / 6.0));
    let (top, weight) = (DVec2::new(1.0, 9.0), 3.0 * GRAVITY);
    let (bottom, start) = (top + down * 15.0, top + down + up * 0.25);
    let text = format!(
        "scene = 'workshop'\nparams.rolling = 0\nwalls = [{{ points = [{top}, {bottom}] }}]\nballs = [{{ position = {start}, mass = 3, inertia = 0.5 }}]"
    );
    // A disc needs a friction of tan 30°/3 to roll.
    for (seconds, friction, cause, weight_fraction) in [
        (0.0, 0.5, Cause::StaticFriction, 0.5 / 3.0),
        (1.0, 0.5, Cause::StaticFriction, 0.5 / 3.0),
        (1.0, 0.1, Cause::SlidingFriction, 0.1 * up.y),
    ] {
        let ramp =
            run_document(bouncebox::files::parse(&format!("params.friction = {friction}\n{text}")).unwrap(), seconds);
        for (cause, expected) in [
            (Cause::Weight, DVec2::NEG_Y * weight),
            (Cause::Normal, up * weight * up.y),
            (cause, -down * weight * weight_fraction),
        ] {
            assert_near(sum_forces(&ramp, 0, cause).distance(expected), 0.0, 2e-3 * weight);
        }
    }

    let text = "scene = 'workshop'\nballs = [{ position = [5, 0.25], mass = 2 }, { position = [5, 0.75], mass = 3 }, { position = [9, 5] }]\nlinks = [{ from = [9, 8], to = 2 }]";
    let resting = run_document(bouncebox::files::parse(text).unwrap(), 3.0);
    for (id, cause, mass) in [(0, Cause::Normal, 2.0), (1, Cause::Normal, 3.0), (2, Cause::Tension, 1.0)] {
        assert_near(sum_forces(&resting, id, cause).distance(DVec2::Y * mass * GRAVITY), 0.0, 0.02);
    }

    let mut harness =
        AppHarness::launch(bouncebox::files::parse(text).unwrap(), Default::default(), &create_temp_directory());
    harness.step_forward(10);
    harness.drag_through(&[[9.0, 5.0]], Modifiers::NONE);
    harness.click_widget("forces");
    assert!(collect_labels(&mut harness).contains("weight 9.80 N\ntension 9.80 N"));
}

#[test]
fn a_collision_at_typed_velocities_has_the_textbooks_table() {
    let mut harness = launch_blank_workshop();
    for (name, value) in [("gravity", 0.0), ("restitution", 0.5)] {
        harness.send_command(SimulationCommand::ApplyInput(Input::Set(
            harness.get_simulation().params.find(name).unwrap(),
            value,
        )));
    }
    for (x, mass, velocity) in [(6.0, "2", "3"), (10.0, "1 kg", "-1,5")] {
        harness.use_tool(Key::B, &[[x, 5.0]]);
        harness.fill_field("mass", 0, mass);
        harness.fill_field("velocity", 0, velocity);
    }
    harness.step_forward(70);
    let impact = harness.get_simulation().scene.balls().unwrap().as_system().unwrap().last_impact.clone().unwrap();
    assert_eq!((impact.masses, impact.before), ([2.0, 1.0], [3.0, -1.5]));
    // The centre of mass moves at 1.5 m/s, and each ball's speed relative to it is halved.
    for velocities in [impact.after, impact.textbook.unwrap()] {
        assert_near(DVec2::from(velocities).distance(DVec2::new(0.75, 3.0)), 0.0, 1e-12);
    }
}

#[test]
fn speed_and_angle_set_a_velocity_in_either_order_and_selecting_moves_nothing() {
    let mut harness = launch_blank_workshop();
    let before = harness.find_widgets("More readouts");
    harness.use_tool(Key::B, &[[5.0, 5.0]]);
    assert_eq!(harness.find_widgets("More readouts"), before);
    harness.fill_field("speed, angle", 1, "60");
    harness.fill_field("speed, angle", 0, "fast");
    assert!(harness.app.get_notice_text().is_some());
    harness.fill_field("speed, angle", 0, "4");
    assert_eq!(harness.app.get_notice_text(), None);
    assert_near(get_balls(harness.get_simulation())[0].velocity.distance(DVec2::new(2.0, 12f64.sqrt())), 0.0, 1e-9);
}

#[test]
fn trajectories_at_three_angles_stay_on_screen_with_and_without_air() {
    let mut harness = AppHarness::from_preset("drop", "projectile");
    harness.size.y = 900.0;
    let mut ranges = Vec::new();
    for air in ["Vacuum", "Earth's air"] {
        harness.click_widget(air);
        for angle in ["30°", "45°", "60°"] {
            harness.click_widget(angle);
            harness.step_forward(280);
            ranges.push(get_measurement(harness.get_simulation(), "range"));
        }
    }
    for (index, angle) in [30f64, 45.0, 60.0].into_iter().enumerate() {
        assert_near(ranges[index], 625.0 * (2.0 * angle).to_radians().sin() / GRAVITY, 1e-6);
        assert!(ranges[index + 3] < 0.85 * ranges[index]);
    }
    assert!(ranges[3] > ranges[5], "in air the flatter throw goes further");
    let label_text = collect_labels(&mut harness);
    assert!(
        label_text.contains("30°, 25 m/s:  55.23 m")
            && label_text.contains("60°, 25 m/s, in air")
            && label_text.matches("25 m/s").count() == 6,
        "{label_text}"
    );
    let saved = open_scene(&to_text(&harness.get_snapshot().to_state_document()));
    assert_eq!(
        saved.scene.get_tracks(&saved.params),
        harness.get_simulation().scene.get_tracks(&harness.get_simulation().params)
    );
}

#[test]
fn the_apex_and_the_bounces_are_as_high_as_theory_says() {
    let thrown =
        run_document(load_preset("drop", "projectile", &[("launch_angle", "80"), ("restitution", "0.6")]), 11.0);
    let apex = (25.0 * 80f64.to_radians().sin()).powi(2) / (2.0 * GRAVITY);
    for (name, bounces) in
        [("apex", 0), ("first_bounce_height", 1), ("second_bounce_height", 2), ("third_bounce_height", 3)]
    {
        let height = get_readout(&thrown, name);
        [height.value, height.theory]
            .into_iter()
            .for_each(|value| assert_near(value.unwrap(), apex * 0.36f64.powi(bounces), 1e-6));
    }
    assert_eq!(
        get_measurement(&run_document(load_preset("drop", "classic", &[("release_height", "0")]), 0.1), "fall_time"),
        0.0
    );
}

#[test]
fn a_tape_snaps_to_balls_and_the_stopwatch_follows_the_timeline() {
    let mut harness = AppHarness::from_preset("bounce", "collision");
    harness.use_tool(Key::U, &[[4.2, 5.1], [9.1, 5.3]]);
    assert!(collect_labels(&mut harness).contains("5.025 m   5.70°"));
    harness.step_forward(6);
    harness.click_widget("Start");
    harness.step_forward(40);
    harness.run_command(AppCommand::Simulation(SimulationCommand::Seek(36)));
    assert_eq!(harness.find_widgets("0.500 s").len(), 1);
}

#[test]
fn two_gates_time_a_fall_between_them() {
    let zones = "zones = [{ from = [4, 7.9], to = [6, 8] }, { from = [4, 4.9], to = [6, 5] }]";
    let fall = run_document(
        bouncebox::files::parse(&format!("scene = 'workshop'\nballs = [{{ position = [5, 9] }}]\n{zones}")).unwrap(),
        1.0,
    );
    assert_near(get_measurement(&fall, "gate_interval"), (8.0 / GRAVITY).sqrt() - (2.0 / GRAVITY).sqrt(), 1e-9);
}

#[test]
fn every_chart_of_every_scene_has_its_readouts_logged() {
    for (scene, name) in
        bouncebox::scenes::SCENES.iter().flat_map(|scene| scene.presets.iter().map(|name| (scene.name, name)))
    {
        let timeline = bouncebox::timeline::Timeline::new(load_preset(scene, name, &[])).unwrap();
        let charts = timeline.now().scene.build_charts(&timeline.now().params);
        charts
            .iter()
            .flat_map(|chart| chart.get_log_keys())
            .for_each(|key| assert!(timeline.plot_history().get_series(key).is_some(), "{key} of {name}"));
    }
}
