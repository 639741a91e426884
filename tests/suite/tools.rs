//! Each tool, through the app's input path.

use bouncebox::model::{AnyPart, LinkKind, PartKind, Wall};
use bouncebox::physics::trace_outline;
use bouncebox::scenes::SCENES;
use bouncebox::window::{FileAction, TOOLS};
use egui::{Event, Key, Modifiers, PointerButton};
use glam::DVec2;

use crate::app_harness::*;
use crate::scene_generator::SceneGenerator;
use crate::support::*;

pub fn launch_blank_workshop() -> AppHarness {
    AppHarness::from_preset("workshop", "blank")
}

pub fn get_walls(harness: &AppHarness) -> Vec<Wall> {
    harness.get_simulation().scene.balls().unwrap().as_system().unwrap().world.walls().listed().to_vec()
}

fn get_endpoints(wall: &Wall) -> [DVec2; 2] {
    let line = trace_outline(&wall.get_outline().unwrap(), 1e-3);
    [line[0], line[line.len() - 1]]
}

/// Returns the number of parts of each kind, in the order of `PartKind::ALL`.
pub fn count_parts_by_kind(harness: &AppHarness) -> Vec<usize> {
    PartKind::ALL.iter().map(|&kind| harness.get_parts(kind).len()).collect()
}

/// Returns a freehand stroke with random jitter: a slope that leads into a self-intersecting loop.
fn make_looping_stroke(seed: u64) -> Vec<[f64; 2]> {
    let mut generator = SceneGenerator::new(seed);
    let (size, drift_per_radian) = (generator.sample_uniform(1.1, 1.4), generator.sample_uniform(0.22, 0.36));
    // A trochoid, which crosses itself once.
    let get_loop_point = |angle: f64| {
        DVec2::new(10.0 + size * (drift_per_radian * angle - angle.sin()), 1.2 + size * 1.2 * (1.0 + angle.cos()))
    };
    let angles = (0..=80).map(|step| (f64::from(step) / 40.0 - 1.0) * std::f64::consts::PI);
    let start = get_loop_point(-std::f64::consts::PI);
    let slope = (0..50).map(|step| 1.0 - f64::from(step) / 50.0).map(|remaining_fraction| {
        start + DVec2::new(-7.0 * remaining_fraction, 8.0 * remaining_fraction * remaining_fraction)
    });
    let run_out = (1..30).map(|step| get_loop_point(std::f64::consts::PI) + DVec2::X * 0.2 * f64::from(step));
    let positions = slope.chain(angles.map(get_loop_point)).chain(run_out);
    positions
        .map(|position| {
            [position.x + generator.sample_uniform(-0.03, 0.03), position.y + generator.sample_uniform(-0.03, 0.03)]
        })
        .collect()
}

/// The marble bounces when it lands from its jump, so it may fall back in a loop that is only a few diameters wide.
#[test]
fn a_marble_nearly_always_goes_round_a_loop_that_was_drawn_freehand() {
    let completes_loop = |&seed: &u64| {
        let (mut harness, stroke) = (launch_blank_workshop(), make_looping_stroke(seed));
        harness.use_tool(Key::D, &stroke);
        harness.use_tool(Key::B, &[[stroke[2][0] + 0.2, stroke[2][1] + 0.1]]);
        let (mut simulation, mut total_rotation) = (harness.get_simulation().snapshot(), 0.0);
        while get_balls(&simulation)[0].position.x < 14.0 && simulation.time() < 6.0 {
            let before = get_balls(&simulation)[0].velocity;
            advance_simulation(&mut simulation, 1.0 / 60.0);
            total_rotation +=
                if before == DVec2::ZERO { 0.0 } else { before.angle_to(get_balls(&simulation)[0].velocity) };
        }
        simulation.time() < 6.0 && total_rotation > std::f64::consts::TAU
    };
    assert!((0..20).filter(completes_loop).count() >= 18);
}

#[test]
fn a_marble_rolls_along_a_shaky_stroke_without_rattling() {
    let (mut harness, mut generator) = (launch_blank_workshop(), SceneGenerator::new(3));
    let bowl = (0..=300)
        .map(|step| f64::from(step) / 20.0 - 7.5)
        .map(|x| [10.0 + x, 1.0 + 0.1 * x * x + generator.sample_uniform(-0.04, 0.04)]);
    harness.use_tool(Key::D, &bowl.collect::<Vec<_>>());
    harness.use_tool(Key::B, &[[4.0, 4.8]]);
    let mut simulation = harness.get_simulation().snapshot();
    advance_simulation(&mut simulation, 10.0);
    assert_eq!(get_measurement(&simulation, "collisions"), 0.0);
}

#[test]
fn a_marble_run_is_built_improved_restarted_undone_saved_and_reopened() {
    let mut harness = launch_blank_workshop();
    harness.press_key(Key::Space);
    harness.use_tool(Key::D, &make_looping_stroke(1));
    harness.press_key(Key::W);
    harness.click_widget("wheel");
    harness.drag_through(&[[17.5, 5.0], [18.7, 5.0]], Modifiers::NONE);
    harness.use_tool(Key::A, &[[2.4, 9.3]]);
    harness.use_tool(Key::B, &[[17.0, 9.0]; 70]);
    assert!(get_balls(harness.get_simulation()).len() > 6, "holding the button must add balls repeatedly");
    harness.use_tool(Key::Z, &[[16.0, 0.0], [20.0, 1.0]]);
    harness.use_tool(Key::B, &[[14.0, 8.0]]);
    harness.use_tool(Key::N, &[[6.0, 8.5]]);
    harness.press_key(Key::Space);
    let (built, before) = (get_walls(&harness), harness.get_simulation().compute_state_hash());
    assert_eq!(built[built.len() - 1].spin, Some(-1.0));

    harness.press_key(Key::R);
    assert_eq!(
        (harness.get_simulation().step, &get_walls(&harness), &count_parts_by_kind(&harness)[2..]),
        (0, &built, &[0, 1, 1, 1][..])
    );
    let [placed] = get_balls(harness.get_simulation())[..] else {
        panic!("emitted balls must not be part of the setup")
    };
    assert_near(placed.position.distance(DVec2::new(14.0, 8.0)), 0.0, 0.03);
    let start = harness.get_simulation().compute_state_hash();
    harness.press_shortcut(Key::Z);
    assert_eq!(harness.get_simulation().compute_state_hash(), before);
    harness.press_shortcut(Key::Z);
    assert!(harness.get_parts(PartKind::Magnet).is_empty());
    harness.press_shortcut(Key::Y);

    for action in [FileAction::Save, FileAction::SaveReplay] {
        let path = harness.directory.path().join("run.toml");
        harness.run_file_action(action, &path);
        let mut other = launch_blank_workshop();
        other.run_file_action(FileAction::Open, &path);
        other.send_command(bouncebox::session::SimulationCommand::Seek(harness.get_simulation().step));
        other.send_events([]);
        assert_eq!(other.get_simulation().compute_state_hash(), before);
        other.press_key(Key::R);
        assert_eq!((other.get_simulation().compute_state_hash(), &get_walls(&other)), (start.clone(), &built));
    }
}

#[test]
fn a_disc_beats_a_hoop_down_ramps_of_exactly_thirty_degrees() {
    let mut harness = launch_blank_workshop();
    harness.press_key(Key::W);
    harness.drag_through(&[[1.0, 6.0], [8.0, 2.3]], Modifiers::SHIFT);
    let [top, bottom] = get_endpoints(&get_walls(&harness)[0]);
    assert_near((bottom - top).to_angle().to_degrees(), -30.0, 1e-9);
    harness.use_tool(Key::B, &[[1.7, 5.8]]);
    harness.click_widget("disc");
    harness.press_shortcut(Key::A);
    harness.press_shortcut(Key::D);
    let copy = get_balls(harness.get_simulation())[1].position;
    harness.use_tool(Key::Escape, &[copy.into()]);
    harness.click_widget("hoop");
    let mut simulation = harness.get_simulation().snapshot();
    advance_simulation(&mut simulation, 3.0);
    let [disc, hoop] = ["descent_time", "descent_time_1"].map(|name| get_readout(&simulation, name));
    // With a = g·(sin θ − c·cos θ)/(1 + k), the times go as the root of 1 + k.
    assert_near(hoop.value.unwrap() / disc.value.unwrap(), (2.0f64 / 1.5).sqrt(), 1e-3);
    [disc, hoop].iter().for_each(|time| assert_near(time.get_difference().unwrap(), 0.0, 1e-3));
}

#[test]
fn a_walls_slope_can_be_typed_and_its_shapes_are_what_was_dragged() {
    let mut harness = launch_blank_workshop();
    harness.use_tool(Key::W, &[[2.0, 5.0], [8.0, 0.05]]);
    let [_, bottom] = get_endpoints(&get_walls(&harness)[0]);
    assert_eq!(bottom.y, 0.0, "an end snaps to the floor");
    harness.fill_field("length, slope", 1, "22.5");
    harness.fill_field("length, slope", 0, "4");
    assert_near(
        get_endpoints(&get_walls(&harness)[0])[0].distance(bottom + DVec2::from_angle(157.5f64.to_radians()) * 4.0),
        0.0,
        1e-9,
    );

    let top = get_endpoints(&get_walls(&harness)[0])[0];
    harness.click_widget("arc");
    harness
        .drag_through(&[[top.x + 0.1, top.y - 0.1], [top.x - 2.0, top.y + 2.0], [top.x, top.y + 4.0]], Modifiers::NONE);
    let arc = &get_walls(&harness)[1];
    assert!(get_endpoints(arc).iter().any(|end| end.distance(top) < 1e-9), "ends snap to ends");
    assert_near(arc.radius.unwrap(), 2.0, 0.05);
    harness.press_key(Key::X);
    harness.click_widget("box");
    harness.drag_through(&[[12.2, 3.1], [14.9, 6.8]], Modifiers::NONE);
    assert_eq!(
        get_walls(&harness)[2],
        Wall { closed: true, ..Wall::from_points([[12.0, 3.0], [15.0, 3.0], [15.0, 7.0], [12.0, 7.0]]) }
    );
    harness.click_widget("circle");
    harness.drag_through(&[[17.1, 2.1], [19.1, 1.9]], Modifiers::NONE);
    assert_eq!(get_walls(&harness)[3], Wall::from_circle([17.0, 2.0], 2.0));
}

#[test]
fn select_moves_turns_resizes_reshapes_copies_and_deletes() {
    let mut harness = launch_blank_workshop();
    harness.press_key(Key::X);
    harness.use_tool(Key::W, &[[2.0, 2.0], [6.0, 2.0]]);
    harness.use_tool(Key::B, &[[4.0, 6.0]]);
    harness.use_tool(Key::V, &[[1.0, 1.0], [7.0, 7.0]]);
    assert_eq!(harness.app.view_state().selection.len(), 2);
    harness.drag_through(&[[3.0, 2.0], [5.0, 3.0]], Modifiers::NONE);
    assert_eq!(
        (get_endpoints(&get_walls(&harness)[0])[0], get_balls(harness.get_simulation())[0].position),
        (DVec2::new(4.0, 3.0), DVec2::new(6.0, 7.0))
    );

    let pixel_size = harness.app.canvas().view.points_to_metres(1.0);
    harness.drag_through(&[[15.0, 9.0]], Modifiers::NONE);
    harness.drag_through(&[[5.0, 3.0]], Modifiers::NONE);
    harness.drag_through(&[[6.0, 3.0 + 22.0 * pixel_size], [3.0, 3.1]], Modifiers::SHIFT);
    assert_near(get_endpoints(&get_walls(&harness)[0])[0].distance(DVec2::new(6.0, 1.0)), 0.0, 1e-9);
    harness.drag_through(&[[6.0, 1.0], [9.0, 2.0]], Modifiers::NONE);
    assert_eq!(get_endpoints(&get_walls(&harness)[0])[0], DVec2::new(9.0, 2.0));

    harness.drag_through(&[[6.0, 7.0]], Modifiers::NONE);
    let corner = |radius: f64| [6.0 + radius + 12.0 * pixel_size, 7.0 + radius + 12.0 * pixel_size];
    harness.drag_through(&[corner(0.25), corner(0.75)], Modifiers::NONE);
    assert_near(get_balls(harness.get_simulation())[0].radius, 0.75, 0.02);
    harness.send_events([Event::Copy, Event::PointerMoved(harness.to_screen(15.0, 5.0))]);
    harness.send_events([Event::Paste(String::new())]);
    harness.send_events([]);
    assert_near(get_balls(harness.get_simulation())[1].position.distance(DVec2::new(15.0, 5.0)), 0.0, 0.03);
    harness.press_key(Key::Delete);
    assert_eq!(count_parts_by_kind(&harness)[..2], [1, 1]);
}

#[test]
fn a_wall_that_is_dragged_in_play_pushes_balls_and_that_is_work() {
    let mut harness = launch_blank_workshop();
    harness.use_tool(Key::W, &[[3.0, 0.0], [3.0, 4.0]]);
    harness.use_tool(Key::B, &[[5.0, 0.3]]);
    harness.press_key(Key::Space);
    harness.use_tool(Key::V, &Vec::from_iter((0..70).map(|frame| [3.0 + 0.1 * f64::from(frame.min(60)), 2.0])));
    let (wall, ball) = (get_endpoints(&get_walls(&harness)[0])[0].x, get_balls(harness.get_simulation())[0]);
    assert_near(wall, 9.0, 0.05);
    assert!(ball.position.x > wall + 0.24 && ball.velocity.x > 3.0, "{ball:?}");
    assert_near(
        get_readout(harness.get_simulation(), "energy_balance").get_difference().unwrap(),
        0.0,
        1e-3 * get_measurement(harness.get_simulation(), "work"),
    );
    assert_eq!(
        run_document(harness.get_snapshot().to_replay_document(), harness.get_simulation().time()).compute_state_hash(),
        harness.get_simulation().compute_state_hash()
    );
    harness.press_key(Key::Space);
    harness.press_shortcut(Key::Z);
    assert_near(get_endpoints(&get_walls(&harness)[0])[0].x, 3.0, 0.03);
}

#[test]
fn a_link_follows_its_ball_and_a_typed_length_moves_the_ball() {
    let mut harness = launch_blank_workshop();
    harness.press_key(Key::X);
    harness.use_tool(Key::L, &[[10.0, 9.0], [10.0, 5.0]]);
    harness.click_widget("its rope");
    harness.fill_field("length", 0, "2");
    assert_eq!(get_balls(harness.get_simulation())[0].position, DVec2::new(10.0, 7.0));
    harness.press_key(Key::Escape);
    harness.drag_through(&[[10.0, 7.0], [14.0, 5.1]], Modifiers::SHIFT);
    assert_near(
        get_balls(harness.get_simulation())[0]
            .position
            .distance(DVec2::new(10.0, 9.0) + DVec2::new(1.0, -1.0) * 2f64.sqrt()),
        0.0,
        1e-9,
    );
    harness.use_tool(Key::V, &[get_balls(harness.get_simulation())[0].position.into(), [10.0, 4.0]]);
    assert_near(get_balls(harness.get_simulation())[0].position.distance(DVec2::new(10.0, 7.0)), 0.0, 0.02);
    harness.drag_through(&[[10.0, 8.0]], Modifiers::NONE);
    harness.drag_through(&[[10.0, 9.0], [14.0, 10.0]], Modifiers::NONE);
    let [AnyPart::Link(rope)] = &harness.get_parts(PartKind::Link)[..] else { panic!("expected one link") };
    assert_eq!(rope.kind, LinkKind::Rope);
    assert_near(rope.length.unwrap(), 5.0, 0.02);
    harness.drag_through(&[[10.0, 7.0]], Modifiers::NONE);
    harness.press_shortcut(Key::D);
    assert_eq!(count_parts_by_kind(&harness)[..3], [2, 0, 2], "a copy of a ball has a copy of its link");
    assert_near(
        get_balls(harness.get_simulation())[0].position.distance(get_balls(harness.get_simulation())[1].position),
        0.5,
        1e-12,
    );
    harness.use_tool(Key::L, &[[10.0, 7.0], [10.0, 3.0]]);
    assert_eq!(count_parts_by_kind(&harness)[..3], [3, 0, 3], "a link from a ball that hangs makes a chain");
}

#[test]
fn a_sweep_erases_all_that_it_touches_and_is_undone_as_one() {
    let mut harness = launch_blank_workshop();
    harness.use_tool(Key::B, &[[2.0, 5.0], [12.0, 5.0]]);
    harness.use_tool(Key::W, &[[14.0, 2.0], [14.0, 8.0]]);
    harness.use_tool(Key::W, &[[17.0, 2.0], [17.0, 8.0]]);
    let before = count_parts_by_kind(&harness);
    assert_eq!(before[0], 20, "a drag while paused lays a row");
    harness.use_tool(Key::E, &[[1.0, 5.0], [6.0, 5.0], [15.0, 5.0]]);
    assert_eq!(count_parts_by_kind(&harness)[..2], [0, 1]);
    harness.press_shortcut(Key::Z);
    assert_eq!(count_parts_by_kind(&harness), before);
}

#[test]
fn a_click_kicks_a_drag_throws_one_ball_and_while_paused_a_click_selects() {
    let mut harness = AppHarness::from_preset("bounce", "collision");
    let start = harness.get_simulation().compute_state_hash();
    harness.drag_through(&[[9.0, 5.5]], Modifiers::NONE);
    harness.drag_through(&[[9.0, 9.0]], Modifiers::SHIFT);
    harness.drag_through(&[[2.0, 9.0]], Modifiers::NONE);
    assert_eq!(harness.get_simulation().compute_state_hash(), start);
    harness.drag_through(&[[9.0, 5.5]], Modifiers::NONE);
    assert_eq!(harness.app.view_state().get_selected_ball().map(|ball| ball.0), Some(1));
    harness.press_key(Key::Escape);
    harness.press_key(Key::Space);
    harness.drag_through(&Vec::from_iter((0..12).map(|frame| [9.0, 5.5 + 0.2 * f64::from(frame)])), Modifiers::NONE);
    let [first, thrown, _] = get_balls(harness.get_simulation())[..] else { panic!("expected three balls") };
    assert!(first.velocity == DVec2::new(3.0, 0.0) && thrown.velocity.y > 5.0, "{first:?} {thrown:?}");
    harness.drag_through(&[[10.0, 1.0]], Modifiers::NONE);
    assert!(get_balls(harness.get_simulation()).iter().all(|ball| ball.velocity.y < -5.0));
}

#[test]
fn a_key_in_the_same_frame_as_a_release_does_not_lose_the_stroke() {
    let mut harness = launch_blank_workshop();
    harness.press_key(Key::W);
    let [from, to] = [[2.0, 2.0], [8.0, 5.0]].map(|[x, y]| harness.to_screen(x, y));
    let stroke = [
        make_button_event(from, PointerButton::Primary, true, Modifiers::NONE),
        make_button_event(to, PointerButton::Primary, false, Modifiers::NONE),
    ];
    harness.send_events(stroke.into_iter().chain(make_key_events(Key::B, Modifiers::NONE)));
    harness.drag_through(&[[15.0, 5.0]], Modifiers::NONE);
    assert_eq!(count_parts_by_kind(&harness)[..2], [1, 1]);
}

#[test]
fn materials_differ_and_a_right_click_never_adds_a_peg() {
    let mut harness = launch_blank_workshop();
    harness.press_key(Key::B);
    for (x, from, to) in [(3.0, "plain", "rubber"), (6.0, "rubber", "sand"), (9.0, "ball", "peg")] {
        harness.press_key(Key::Escape);
        harness.press_key(Key::B);
        harness.click_widget(from);
        harness.click_widget(to);
        harness.drag_through(&[[x, 5.0]], Modifiers::NONE);
    }
    let position = harness.to_screen(12.0, 5.0);
    harness.drag_pointer(position, position, PointerButton::Secondary, Modifiers::NONE);
    assert_eq!(
        Vec::from_iter(get_balls(harness.get_simulation()).iter().map(|ball| ball.fixed)),
        [false, false, true, false]
    );
    harness.step_forward(100);
    let [rubber, sand, ..] = get_balls(harness.get_simulation())[..] else { panic!("expected four balls") };
    assert!(rubber.position.y > 3.0 && sand.position.y < 0.1, "{rubber:?} {sand:?}");
}

#[test]
fn every_applicable_tool_is_visible_in_a_small_window() {
    for scene in SCENES {
        let mut harness = AppHarness::from_preset(scene.name, scene.presets[0]);
        harness.size = egui::vec2(900.0, 600.0);
        for tool in TOOLS {
            let buttons = harness.find_widgets(tool.name);
            let is_shown =
                buttons.iter().any(|area| area.right() < 60.0 && area.bottom() < 545.0 && area.height() >= 34.0);
            let is_allowed = harness.app.get_puzzle_attempt().is_none_or(|attempt| tool.is_useful_in(attempt));
            assert_eq!(is_shown, tool.supports_scene(scene) && is_allowed, "{} in {}", tool.name, scene.name);
        }
        assert!(harness.app.viewport_area().width() >= 580.0);
    }
}

#[test]
fn building_after_a_rewind_keeps_what_was_built_later() {
    let mut harness = launch_blank_workshop();
    harness.step_forward(30);
    harness.use_tool(Key::W, &[[2.0, 2.0], [8.0, 3.0]]);
    harness.use_tool(Key::L, &[[12.0, 9.0], [14.0, 7.0]]);
    harness.step_forward(30);
    harness.send_command(bouncebox::session::SimulationCommand::Seek(10));
    harness.drag_through(&[[4.0, 9.0], [5.0, 7.0]], Modifiers::NONE);
    assert_eq!((harness.get_simulation().step, &count_parts_by_kind(&harness)[..3]), (10, &[2, 1, 2][..]));
    let built = harness.get_parts(PartKind::Link);
    assert!(built[0].get_referenced_balls().ne(built[1].get_referenced_balls()));
    harness.press_key(Key::R);
    assert_eq!(harness.get_parts(PartKind::Link), built);
}
