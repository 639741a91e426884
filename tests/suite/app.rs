//! Tests of the app through its real input path, without a display.

use bouncebox::files;
use bouncebox::model::input::Input;
use bouncebox::model::params::{ParamEffect, ParamKind};
use bouncebox::scenes::SCENES;
use bouncebox::session::SimulationCommand;
use bouncebox::window::{FileAction, TOOLS};
use egui::{Event, Key, Modifiers, PointerButton, pos2, vec2};
use glam::DVec2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::app_harness::*;
use crate::support::*;

#[test]
fn a_ball_can_be_added_moved_aimed_and_undone() {
    let mut harness = AppHarness::from_preset("bounce", "collision");
    let start = harness.get_simulation().compute_state_hash();
    let position = harness.to_screen(3.0, 8.0);
    harness.drag_pointer(position, position, PointerButton::Secondary, Modifiers::NONE);
    harness.drag_pointer(position, harness.to_screen(6.0, 2.0), PointerButton::Primary, Modifiers::SHIFT);
    assert_near(get_balls(harness.get_simulation())[3].position.distance(DVec2::new(6.0, 2.0)), 0.0, 0.05);
    harness.drag_pointer(
        harness.to_screen(6.45, 2.0) + vec2(16.0, 0.0),
        harness.to_screen(6.0, 3.5),
        PointerButton::Primary,
        Modifiers::NONE,
    );
    assert_near(
        get_balls(harness.get_simulation())[3].velocity.distance(DVec2::new(0.0, (1.5 - 0.45) / 0.3)),
        0.0,
        0.2,
    );
    (0..3).for_each(|_| harness.send_events(make_key_events(Key::Z, Modifiers::COMMAND)));
    assert_eq!(harness.get_simulation().compute_state_hash(), start);
}

#[test]
fn the_panel_consumes_its_clicks_and_typed_digits() {
    let mut harness = AppHarness::from_preset("bounce", "classic");
    let start = harness.get_simulation().compute_state_hash();
    harness.click_at(pos2(1100.0, 85.0));
    assert_eq!(harness.get_simulation().compute_state_hash(), start);
    // Press Tab until a number field has the focus.
    let gravity = harness.get_simulation().params.find("gravity").unwrap();
    for _ in 0..60 {
        harness.send_events(make_key_events(Key::Tab, Modifiers::NONE));
        harness.send_events([]);
        if harness.app.is_typing() {
            break;
        }
    }
    harness.send_events(make_key_events(Key::Num3, Modifiers::NONE).into_iter().chain([Event::Text("3".into())]));
    harness.send_events(make_key_events(Key::Enter, Modifiers::NONE));
    assert_eq!(
        (harness.get_simulation().start.scene.name, harness.get_simulation().params.get(gravity)),
        ("bounce", 3.0)
    );
}

#[test]
fn each_scene_keeps_its_state_while_inactive() {
    let mut harness = AppHarness::from_preset("bounce", "classic");
    harness.send_events([Event::Text(".".into())]);
    for (text, scene) in [("4", "magnet"), ("5", "sphere"), ("2", "bounce")] {
        harness.send_events([Event::Text(text.into())]);
        assert_eq!(harness.get_simulation().start.scene.name, scene);
    }
    assert_eq!(harness.get_simulation().step, 1);
}

#[test]
fn zooming_keeps_the_point_under_the_pointer() {
    let mut harness = AppHarness::from_preset("magnet", "classic");
    let (position, scale) = (harness.to_screen(2.0, 4.0), harness.app.canvas().view.pixels_per_metre);
    let wheel = Event::MouseWheel {
        unit: egui::MouseWheelUnit::Line,
        delta: vec2(0.0, 3.0),
        phase: egui::TouchPhase::Move,
        modifiers: Modifiers::NONE,
    };
    harness.send_events([Event::PointerMoved(position), wheel]);
    assert!(
        harness.app.canvas().view.pixels_per_metre > 1.5 * scale
            && harness.to_screen(2.0, 4.0).distance(position) < 1.5
    );
}

#[test]
fn a_failed_open_or_save_reports_the_cause_and_changes_nothing() {
    let mut harness = AppHarness::from_preset("bounce", "classic");
    let (start, path) = (harness.get_simulation().compute_state_hash(), harness.directory.path().join("bad.toml"));
    std::fs::write(&path, "scene = 'bounce'\nballs = [{ position = [50, 1] }]").unwrap();
    for (action, path, cause) in
        [(FileAction::Open, path.clone(), "outside the box"), (FileAction::Save, path.join("under"), "cannot write")]
    {
        harness.run_file_action(action, &path);
        assert!(harness.app.get_notice_text().unwrap().contains(cause));
        assert_eq!(harness.get_simulation().compute_state_hash(), start);
    }
}

#[test]
fn tabbing_through_the_panel_changes_nothing() {
    let mut harness = AppHarness::from_preset("bounce", "classic");
    let gravity = harness.get_simulation().params.find("gravity").unwrap();
    harness.send_command(SimulationCommand::ApplyInput(Input::Set(gravity, 9.806_651_234)));
    for _ in 0..120 {
        harness.send_events(make_key_events(Key::Tab, Modifiers::NONE));
        harness.send_events([]);
    }
    assert_eq!(harness.get_simulation().params.get(gravity), 9.806_651_234);
}

#[test]
fn a_number_field_accepts_common_notations_and_reports_invalid_ones() {
    let cases = [("3 m/s²", Some(3.0)), ("0,75", Some(0.75)), ("1,500", None), ("3 km", None), ("-1", None)];
    for (text, expected) in cases {
        let mut harness = AppHarness::from_preset("bounce", "pair");
        // The first number field is `gravity`.
        while !harness.app.is_typing() {
            harness.send_events(make_key_events(Key::Tab, Modifiers::NONE));
            harness.send_events([]);
        }
        harness.send_events([Event::Text(text.into())]);
        harness.send_events(make_key_events(Key::Enter, Modifiers::NONE));
        harness.send_events([]);
        let params = &harness.get_simulation().params;
        assert_eq!(params.get(params.find("gravity").unwrap()), expected.unwrap_or(GRAVITY), "{text}");
        assert_eq!(harness.app.get_notice_text().is_some_and(|notice| notice.contains(text)), expected.is_none());
    }
}

#[test]
fn a_selection_keeps_its_ball_when_another_is_removed() {
    let mut harness = AppHarness::from_preset("bounce", "collision");
    let [first, _, third] = get_balls(harness.get_simulation())[..] else { panic!("expected three balls") };
    let get_screen_position =
        |harness: &AppHarness, ball: bouncebox::model::Ball| harness.to_screen(ball.position.x, ball.position.y);
    harness.drag_pointer(
        get_screen_position(&harness, third),
        get_screen_position(&harness, third),
        PointerButton::Primary,
        Modifiers::SHIFT,
    );
    harness.drag_pointer(
        get_screen_position(&harness, first),
        get_screen_position(&harness, first),
        PointerButton::Secondary,
        Modifiers::NONE,
    );
    let (balls, id) = harness.get_simulation().find_ball(harness.app.view_state().get_selected_ball()).unwrap();
    assert_eq!((balls.count(), balls.get_ball(id)), (2, third));
    harness.send_events(make_key_events(Key::Backspace, Modifiers::NONE));
    assert!(get_balls(harness.get_simulation()).len() == 1 && !get_balls(harness.get_simulation()).contains(&third));
}

#[test]
fn a_trackpad_and_the_keys_pan_and_zoom_without_kicking() {
    let mut harness = AppHarness::from_preset("bounce", "classic");
    let (start, position) = (harness.get_simulation().compute_state_hash(), harness.to_screen(10.0, 5.0));
    harness.drag_pointer(position, position + vec2(50.0, 0.0), PointerButton::Primary, Modifiers::COMMAND);
    assert_near(f64::from(harness.to_screen(10.0, 5.0).x - position.x), 50.0, 0.5);
    harness.send_events(make_key_events(Key::ArrowUp, Modifiers::NONE));
    assert!(harness.to_screen(10.0, 5.0).y > position.y + 20.0);
    let scale = harness.app.canvas().view.pixels_per_metre;
    harness.send_events([Event::Text("+".into())]);
    assert_near(harness.app.canvas().view.pixels_per_metre / scale, 1.2, 1e-6);
    assert_eq!(harness.get_simulation().compute_state_hash(), start);
}

#[test]
fn a_minimised_window_does_not_step() {
    let mut harness = AppHarness::from_preset("bounce", "classic");
    harness.is_minimised = true;
    harness.send_events(make_key_events(Key::Space, Modifiers::NONE));
    (0..10).for_each(|_| harness.send_events([]));
    assert_eq!(harness.get_simulation().step, 0);
    harness.is_minimised = false;
    (0..10).for_each(|_| harness.send_events([]));
    assert!((9..=11).contains(&harness.get_simulation().step));
}

/// Returns a command that sets a random parameter to a limit or its default. Counts are capped at 150, to keep the test
/// fast.
fn make_extreme_setting(rng: &mut Xoshiro256PlusPlus, scene: usize) -> SimulationCommand {
    let param = SCENES[scene].params.choose(rng).unwrap();
    let max_value = if param.kind == ParamKind::Integer && param.effect == ParamEffect::Restart {
        param.limits.end().min(150.0)
    } else {
        *param.limits.end()
    };
    SimulationCommand::ApplyInput(Input::Set(
        param,
        *[*param.limits.start(), max_value, param.default, param.default].choose(rng).unwrap(),
    ))
}

fn run_monkey_test(seed: u64, input_count: usize) {
    let (mut harness, mut rng) = (AppHarness::from_preset("drop", "classic"), Xoshiro256PlusPlus::seed_from_u64(seed));
    let keys = [
        Key::Space,
        Key::R,
        Key::F,
        Key::H,
        Key::P,
        Key::T,
        Key::F3,
        Key::Tab,
        Key::Delete,
        Key::Backspace,
        Key::Escape,
        Key::ArrowLeft,
        Key::ArrowUp,
        Key::Num0,
        Key::X,
        Key::Enter,
        Key::F5,
    ];
    let buttons = [PointerButton::Primary, PointerButton::Primary, PointerButton::Secondary, PointerButton::Middle];
    for _ in 0..input_count / 10 {
        let mut events = Vec::new();
        for _ in 0..10 {
            let position =
                pos2(rng.random_range(-0.1..1.1) * harness.size.x, rng.random_range(-0.1..1.1) * harness.size.y);
            let (scene, modifiers) = (
                harness.app.session.current_scene(),
                if rng.random_bool(0.3) { Modifiers::SHIFT } else { Modifiers::NONE },
            );
            match rng.random_range(0..100) {
                0..27 => events.push(Event::PointerMoved(position)),
                27..30 => {
                    // A complete drag, which starts on a ball half of the time. Independent random events rarely
                    // produce one.
                    let on_ball = get_balls(harness.get_simulation())
                        .choose(&mut rng)
                        .map(|ball| harness.to_screen(ball.position.x, ball.position.y));
                    let from = on_ball.filter(|_| rng.random()).unwrap_or(harness.app.viewport_area().center());
                    events.extend(
                        [false, true]
                            .map(|pressed| make_button_event(from, PointerButton::Primary, pressed, modifiers)),
                    );
                    events.extend([
                        Event::PointerMoved(position),
                        make_button_event(position, PointerButton::Primary, rng.random(), modifiers),
                    ]);
                }
                30..60 => events.push(make_button_event(
                    position,
                    *buttons.choose(&mut rng).unwrap(),
                    rng.random(),
                    modifiers,
                )),
                60..64 => events.extend(make_key_events(*keys.choose(&mut rng).unwrap(), modifiers)),
                64..68 => events.extend(make_key_events(TOOLS.choose(&mut rng).unwrap().key, Modifiers::NONE)),
                68 => events.extend(make_key_events(*[Key::A, Key::D].choose(&mut rng).unwrap(), Modifiers::COMMAND)),
                69 => events
                    .push([Event::Copy, Event::Cut, Event::Paste(String::new())].choose(&mut rng).unwrap().clone()),
                70..78 => events.push(Event::Text(
                    (*["1", "2", "3", "4", "5", "6", ".", ",", "[", "]", "[", "-", "e"].choose(&mut rng).unwrap())
                        .into(),
                )),
                78..82 => events.extend(make_key_events(Key::Z, Modifiers::COMMAND | modifiers)),
                82..86 => events.push(Event::MouseWheel {
                    unit: egui::MouseWheelUnit::Line,
                    delta: vec2(0.0, rng.random_range(-3.0..3.0)),
                    phase: egui::TouchPhase::Move,
                    modifiers,
                }),
                86..92 => harness.send_command(make_extreme_setting(&mut rng, scene)),
                92..96 => harness.send_command(SimulationCommand::Seek(
                    rng.random_range(0..=*harness.get_snapshot().input_history.get_step_range().end()),
                )),
                96 if rng.random_bool(0.5) => {
                    let parts = bouncebox::files::parse(
                        &crate::scene_generator::SceneGenerator::new(rng.random()).generate_mixed_scene(),
                    )
                    .unwrap();
                    harness.send_command(SimulationCommand::Open(
                        Box::new(bouncebox::timeline::Timeline::new(parts).unwrap()),
                        bouncebox::session::FileStamp::default(),
                    ));
                }
                96..98 => harness
                    .send_command(SimulationCommand::LoadPreset(rng.random_range(0..SCENES[scene].presets.len()))),
                _ => {
                    harness.size =
                        *[vec2(1.0, 1.0), vec2(300.0, 2.0), vec2(200.0, 150.0), vec2(800.0, 600.0), vec2(1280.0, 720.0)]
                            .choose(&mut rng)
                            .unwrap()
                }
            }
            // Presets with many balls are slow, and have their own tests.
            let count = harness
                .get_simulation()
                .params
                .find("count")
                .map(|count| harness.get_simulation().params.get(count))
                .unwrap();
            if count > 10_000.0 || get_balls(harness.get_simulation()).len() > 300 {
                harness.send_command(SimulationCommand::LoadPreset(0));
            }
        }
        harness.send_events(events);
        // Close any file dialog, because random input could otherwise write files anywhere.
        for _ in 0..3 {
            if harness.app.is_typing() {
                harness.send_events(make_key_events(Key::Escape, Modifiers::NONE));
            }
        }
        if harness.get_simulation().scene.balls().is_some() {
            assert_inside(get_balls(harness.get_simulation()), harness.get_simulation().params.get_size());
        }
        assert!(
            harness
                .app
                .canvas()
                .shapes
                .iter()
                .all(|shape| shape.centre.is_finite() && shape.half_size.is_finite() && shape.axis.is_finite())
        );
        if rng.random_bool(0.02) {
            // Every reachable state can be saved, opened and replayed.
            let simulation = harness.get_simulation();
            assert!(get_state_rows(simulation).iter().flatten().all(|value| value.is_finite()));
            assert_eq!(
                open_scene(&files::to_text(&harness.get_snapshot().to_state_document())).compute_state_hash(),
                simulation.compute_state_hash()
            );
            let replay = files::parse(&files::to_text(&harness.get_snapshot().to_replay_document())).unwrap();
            assert_eq!(
                run_document(
                    replay,
                    simulation.time() - bouncebox::integrator::steps_to_seconds(simulation.start.step)
                )
                .compute_state_hash(),
                simulation.compute_state_hash()
            );
            // The setup that a restart returns to can be saved and opened too.
            let setup =
                files::parse(&files::to_text(&harness.get_snapshot().input_history.build_setup_document())).unwrap();
            bouncebox::simulation::Simulation::open(setup).unwrap();
        }
    }
}

#[test]
fn a_hundred_thousand_random_inputs_break_nothing() {
    (0..4).for_each(|seed| run_monkey_test(seed, 25_000));
}
