//! Walls and spin in presets, files and inputs.

use std::assert_matches;
use std::f64::consts::PI;

use bouncebox::files::{self, to_text};
use bouncebox::model::wall::{MAX_POINT_COUNT, MAX_SEGMENT_COUNT};
use bouncebox::model::{Document, PartLists, Wall};
use bouncebox::readouts::TheoryStatus;
use bouncebox::simulation::Simulation;
use bouncebox::timeline::InputHistory;
use glam::DVec2;

use crate::support::*;

fn serialize_state(simulation: &Simulation) -> String {
    to_text(&InputHistory::new(simulation).to_state_document(simulation))
}

fn get_walls(simulation: &Simulation) -> Vec<Wall> {
    simulation.scene.balls().unwrap().as_system().unwrap().world.walls().listed().to_vec()
}

#[track_caller]
fn assert_both_near(simulation: &Simulation, name: &str, expected: f64, relative_tolerance: f64) {
    let readout = get_readout(simulation, name);
    [readout.value, readout.theory]
        .iter()
        .for_each(|value| assert_near(value.expect(name), expected, relative_tolerance * expected.abs()));
}

#[test]
fn the_race_is_won_by_the_least_inertia() {
    let race = run_document(load_preset("workshop", "race", &[]), 7.0);
    let (time, speed) = (get_measurement(&race, "descent_time"), get_measurement(&race, "bottom_speed"));
    assert_near(speed / time, GRAVITY * 1.95 / 13f64.hypot(1.95), 1e-4);
    for (suffix, inertia) in [("1", 0.4f64), ("2", 0.5), ("3", 1.0)] {
        assert_both_near(&race, &format!("descent_time_{suffix}"), time * (1.0 + inertia).sqrt(), 1e-5);
    }
}

#[test]
fn bowling_ends_at_five_sevenths_and_backspin_comes_back() {
    let bowling = run_document(load_preset("workshop", "bowling", &[]), 4.0);
    assert_both_near(&bowling, "rolling_velocity", 5.0, 1e-5);
    assert_both_near(&bowling, "rolling_velocity_1", (5.0 - 0.4 * 20.0) / 1.4, 1e-5);
}

#[test]
fn the_cycloid_is_quickest_and_takes_one_time_from_any_height() {
    let tracks = run_document(load_preset("workshop", "brachistochrone", &[]), 2.0);
    let get_descent_time = |suffix| get_measurement(&tracks, &format!("descent_time{suffix}"));
    assert!(get_descent_time("") > get_descent_time("_1") && get_descent_time("_1") > get_descent_time("_2"));
    for ball in 2..6 {
        assert_both_near(&tracks, &format!("descent_time_{ball}"), PI * (1.55 / GRAVITY).sqrt(), 1e-3);
    }
}

#[test]
fn one_ball_completes_its_loop_and_the_other_leaves_the_track() {
    let loops = run_document(load_preset("workshop", "loop", &[]), 4.0);
    assert_both_near(&loops, "top_speed", (2.0 * GRAVITY * 2.0 * (2.55 - 2.0)).sqrt(), 1e-4);
    // Released from h above the bottom, the ball leaves the track at (2h + R)/3.
    assert_both_near(&loops, "leaving_height_1", 0.75 + (2.0 * 4.4 + 2.0) / 3.0, 2e-3);
}

#[test]
fn the_superball_returns() {
    assert_matches_theory(
        &run_document(load_preset("workshop", "superball", &[]), 2.0),
        "third_bounce_vx",
        -7.0 * 333.0 / 343.0,
        1e-12,
    );
}

#[test]
fn a_slow_piston_heats_a_thin_gas_adiabatically() {
    let mut piston =
        run_document(load_preset("bounce", "piston", &[("radius", "0.02"), ("count", "2000"), ("speed", "20")]), 0.0);
    let start = get_measurement(&piston, "gas_energy");
    advance_simulation(&mut piston, 25.0);
    // The area has halved, and the balls fill less than 3% of it.
    assert_both_near(&piston, "gas_energy", 2.05 * start, 0.04);
    advance_simulation(&mut piston, 24.9);
    assert_both_near(&piston, "gas_energy", start, 0.04);
}

#[test]
fn two_gases_mix_and_share_their_energy() {
    let mut gases = run_document(load_preset("bounce", "mixing", &[]), 1.9);
    assert_near(get_measurement(&gases, "light_energy") / get_measurement(&gases, "heavy_energy"), 25.0, 0.1);
    advance_simulation(&mut gases, 100.0);
    assert_matches!(get_readout(&gases, "heavy_energy").theory_status, TheoryStatus::Within(_));
    assert_both_near(&gases, "heavy_energy", 26.0, 0.2);
}

/// Returns the ledger's error as a fraction of the initial energy.
fn compute_relative_energy_error(simulation: &Simulation) -> f64 {
    let start = Simulation::new(simulation.start.clone()).unwrap();
    assert_eq!(get_readout(simulation, "energy_balance").theory, Some(get_measurement(&start, "energy")));
    (get_measurement(simulation, "energy") + get_measurement(simulation, "heat") - get_measurement(simulation, "work"))
        / get_measurement(&start, "energy")
        - 1.0
}

#[test]
fn the_ledger_balances_with_few_balls() {
    for name in
        ["race", "bowling", "brachistochrone", "loop", "halfpipe", "superball", "pendulum", "chaos", "spring", "moon"]
    {
        assert_near(compute_relative_energy_error(&run_document(load_preset("workshop", name, &[]), 30.0)), 0.0, 1e-3);
    }
    // These presets start with almost no energy, and receive it from taps.
    for (scene, name) in [("workshop", "marbles"), ("bounce", "galton")] {
        let poured = run_document(load_preset(scene, name, &[]), if name == "galton" { 3.0 } else { 30.0 });
        assert_near(
            get_readout(&poured, "energy_balance").get_difference().unwrap(),
            0.0,
            1e-3 * get_measurement(&poured, "work"),
        );
    }
    for name in ["piston", "mixing", "classic", "cradle", "billiards"] {
        assert_near(compute_relative_energy_error(&run_document(load_preset("bounce", name, &[]), 10.0)), 0.0, 1e-3);
    }
}

#[test]
fn the_hourglass_flows_steadily_and_its_ledger_balances() {
    let mut hourglass = run_document(load_preset("workshop", "hourglass", &[]), 0.0);
    let counts = [1.0, 3.0, 3.0].map(|seconds| {
        advance_simulation(&mut hourglass, seconds);
        get_measurement(&hourglass, "passed")
    });
    // By then two thirds of the grains have passed, and the rest are still deeper than the opening is wide.
    assert_near((counts[2] - counts[1]) / (counts[1] - counts[0]), 1.0, 0.15);
    let flow = get_readout(&hourglass, "flow");
    assert_near(flow.value.unwrap() / flow.theory.unwrap(), 1.0, 0.3);
    assert_near(compute_relative_energy_error(&hourglass), 0.0, 0.02);
    assert!(get_balls(&hourglass).iter().all(|ball| (4.0..12.0).contains(&ball.position.x)));
}

#[test]
fn the_drum_segregates_its_sand_and_its_ledger_balances() {
    let drum = run_document(load_preset("workshop", "drum", &[]), 25.0);
    let mut grains = get_balls(&drum);
    grains.sort_by(|a, b| a.radius.total_cmp(&b.radius));
    let centroid = grains.iter().map(|grain| grain.position).sum::<DVec2>() / grains.len() as f64;
    let sum_centroid_distances =
        |first: usize| grains[first..][..400].iter().map(|grain| grain.position.distance(centroid)).sum::<f64>();
    assert!(sum_centroid_distances(0) < 0.85 * sum_centroid_distances(grains.len() - 400));
    assert_near(compute_relative_energy_error(&drum), 0.0, 0.02);
}

#[test]
fn pointer_inputs_are_counted_as_work() {
    let inputs = "[[inputs]]\ntime = 0.5\npointer = [3, 4]\nheld = true\n[[inputs]]\ntime = 1.5\npointer = [6, 2]\nheld = true\n\
        [[inputs]]\ntime = 1.6\nheld = false\n[[inputs]]\ntime = 2\ncarry = 1\nto = [4, 5]\n[[inputs]]\ntime = 3\nthrow = [5, 0]\n\
        [[inputs]]\ntime = 4\nremove = 0\nadd = { position = [1, 5], spin = 9 }\nset = { inertia = 1 }";
    for (scene, relative_tolerance) in [("workshop", 0.01), ("bounce", 0.01), ("magnet", 0.05)] {
        let simulation = run_document(
            files::parse(&format!("scene = '{scene}'\nparams = {{ count = 7, friction = 0.3 }}\n{inputs}")).unwrap(),
            6.0,
        );
        let (balance, heat) = (get_readout(&simulation, "energy_balance"), get_measurement(&simulation, "heat"));
        assert!(get_measurement(&simulation, "work").abs() > 1.0);
        assert_near(balance.get_difference().unwrap(), 0.0, relative_tolerance * heat);
    }
}

#[test]
fn a_drag_cannot_move_a_ball_or_the_magnet_through_a_wall() {
    let wall =
        "[[walls]]\npoints = [[4, -1], [4.3, 3], [4, 7]]\nsmooth = true\n[[balls]]\nposition = [5, 3]\nradius = 0.05";
    for (scene, inputs) in [
        ("workshop", "[[inputs]]\ntime = 0\ncarry = 0\nto = [1, 2]"),
        (
            "magnet",
            "[[inputs]]\ntime = 0\npointer = [6, 3]\nheld = true\n[[inputs]]\ntime = 0.2\npointer = [1, 3]\nheld = true",
        ),
    ] {
        let simulation = run_document(
            files::parse(&format!("scene = '{scene}'\nparams = {{ width = 8, height = 6 }}\n{wall}\n{inputs}"))
                .unwrap(),
            2.0,
        );
        assert!(
            get_balls(&simulation)[0].position.x > 4.0
                && (scene != "magnet" || get_param(&simulation, "magnet_x") > 4.3)
        );
    }
}

#[test]
fn a_wall_that_sweeps_through_the_floor_leaves_every_ball_in_the_box() {
    let text = "scene = 'workshop'\nparams.count = 3\n[[walls]]\npoints = [[-1, 9.9], [21, 9.9]]\ntravel = [0, -12]\nperiod = 0.5";
    let mut pressed = open_scene(text);
    for _ in 0..20 {
        advance_simulation(&mut pressed, 1.0 / 60.0);
        assert_inside(get_balls(&pressed), pressed.params.get_size());
    }
}

const EVERY_KEY: &str = r##"
[[walls]]
name = "a \"ramp\""
points = [[1, 4], [2, 3], [3, 2.5], [4, 2.4], [5, 2.6]]
smooth = true
closed = true
friction = 0.2
restitution = 0.9
color = "#112233"
belt = -1
[[walls]]
centre = [5, 2]
radius = 1.5
arc = [200, -20]
spin = 0.5
pivot = [5, 2.2]
travel = [0.5, 0.1]
period = 3
[[balls]]
position = [1.5, 5]
radius = 0.2
spin = -3
angle = 1
inertia = 1
friction = 0.9
restitution = 0.1
[[inputs]]
time = 0.2
remove_wall = 0
add_wall = { points = [[0, 1], [8, 0.5]] }
[[inputs]]
time = 2
edit_wall = 2
wall = { points = [[0, 1], [2, 1], [3, 0.8], [4, 0.8], [8, 0.2]], belt = 2 }
"##;

#[test]
fn every_key_and_input_is_saved_in_each_scene() {
    for (scene, seconds) in [("workshop", 0.1), ("workshop", 1.0), ("bounce", 1.0), ("magnet", 1.0)] {
        let mut original = run_document(files::parse(&format!("scene = '{scene}'\n{EVERY_KEY}")).unwrap(), seconds);
        let mut loaded = open_scene(&serialize_state(&original));
        assert_eq!((serialize_state(&loaded), get_balls(&loaded)), (serialize_state(&original), get_balls(&original)));
        [&mut original, &mut loaded].into_iter().for_each(|simulation| advance_simulation(simulation, 3.0));
        assert_eq!((get_walls(&loaded), get_balls(&loaded)), (get_walls(&original), get_balls(&original)));
        assert_eq!(get_walls(&loaded).iter().map(|wall| wall.belt).collect::<Vec<_>>(), [None, Some(2.0)]);
        assert_eq!(loaded.compute_readouts(), original.compute_readouts());
    }
}

#[test]
fn a_saved_pile_of_sand_resumes_exactly() {
    let mut original = run_document(load_preset("workshop", "drum", &[("count", "300")]), 3.0);
    let mut loaded = open_scene(&serialize_state(&original));
    [&mut original, &mut loaded].into_iter().for_each(|simulation| advance_simulation(simulation, 1.0));
    assert_eq!(loaded.compute_state_hash(), original.compute_state_hash());
}

#[test]
fn an_invalid_wall_is_reported_with_its_line() {
    let cases: [(&str, &[&str]); 13] = [
        ("points = [[1, 1]]", &["line 3", "at least two"]),
        ("name = 'ramp'\npoints = [[1, 1], [1, 1]]", &["line 3", "`ramp`", "at least two"]),
        ("points = [1, 1]", &["line 4", "`points`", "[[0, 8], [6, 4]]"]),
        ("points = [\n[1, 1],\n[2, nan]]", &["line 6", "`points`"]),
        ("centre = [1, 1]", &["line 3", "`centre` and `radius`"]),
        ("center = [1, 1]", &["line 4", "centre"]),
        ("centre = [1, 1]\nradius = 0", &["line 5", "`radius`"]),
        ("centre = [1, 1]\nradius = 1\narc = [5, 5]", &["line 3", "`arc`"]),
        ("points = [[1, 1], [2, 2]]\nradius = 1", &["line 3", "not both"]),
        ("points = [[1, 1], [2, 2]]\ntravel = [1, 0]", &["line 3", "`period`"]),
        ("points = [[1, 1], [2, 2]]\nfriction = -1", &["line 5", "`friction`"]),
        ("points = [[1, 1], [2, 2]]\n[[inputs]]\ntime = 0\nadd_wall = { points = [] }", &["line 7", "at least two"]),
        ("points = [[1, 1], [2, 2]]\n[[inputs]]\ntime = 0\nremove_wall = 1", &["no wall 1"]),
    ];
    let error = |text: &str| format!("{:#}", files::parse(text).and_then(Simulation::open).err().expect(text));
    for (body, fragments) in cases {
        let error = error(&format!("scene = 'workshop'\n\n[[walls]]\n{body}"));
        fragments.iter().for_each(|fragment| assert!(error.contains(fragment), "`{error}` lacks `{fragment}`"));
    }
    assert!(error("scene = 'drop'\n[[walls]]\npoints = [[1, 1], [2, 2]]").contains("has no walls"));
    assert!(error("scene = 'drop'\n[[balls]]\nposition = [1, 1]\nspin = 1").contains("`spin`"));
}

#[test]
fn repeated_points_and_a_ball_slightly_inside_a_wall_are_corrected() {
    let [clean, repeated] = ["[0, 4], [9, 4], [20, 4]", "[0, 4], [0, 4], [9, 4], [9, 4], [20, 4]"].map(|points| {
        let text = format!(
            "scene = 'workshop'\n[[walls]]\npoints = [{points}]\nsmooth = true\n[[balls]]\nposition = [9, 4.15]"
        );
        let mut simulation = open_scene(&text);
        for _ in 0..60 {
            advance_simulation(&mut simulation, 1.0 / 60.0);
            assert!(get_balls(&simulation)[0].velocity.length() < 1e-3);
        }
        get_balls(&simulation)[0]
    });
    assert_eq!(clean, repeated);
    assert_near(clean.position.y, 4.25, 1e-4);
}

#[test]
fn the_maximum_segment_count_round_trips_and_more_are_rejected() {
    let get_point = |index: usize| {
        [-1.234567e-5 + 20.0 * index as f64 / MAX_POINT_COUNT as f64, 2.0 + 0.1 * (index as f64 * 1e-3).sin()]
    };
    let short_walls = (0..MAX_SEGMENT_COUNT - MAX_POINT_COUNT + 1)
        .map(|index| Wall::from_points([[1.0, 20.0 + index as f64], [2.0, 20.0 + index as f64]]));
    let mut walls: Vec<_> =
        [Wall::from_points((0..MAX_POINT_COUNT).map(get_point))].into_iter().chain(short_walls).collect();
    let make_document = |walls: &[Wall]| Document {
        parts: PartLists { walls: Some(walls.iter().cloned().collect()), ..PartLists::default() },
        ..load_preset("workshop", "blank", &[("count", "1")])
    };
    assert!(get_walls(&open_scene(&serialize_state(&run_document(make_document(&walls), 0.1)))) == walls);
    walls.push(Wall::from_circle([1.0, 1.0], 1.0));
    assert!(format!("{:#}", files::parse(&to_text(&make_document(&walls))).unwrap_err()).contains("limit of 250000"));
}
