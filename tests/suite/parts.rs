//! Taps, zones and magnets, and how they and links are written in scene files.

use bouncebox::files;
use bouncebox::integrator::STEP;
use bouncebox::model::input::Input;
use bouncebox::model::{Handle, Magnet, Zone};
use bouncebox::physics::{PhysicsWorld, WorldConfig};
use bouncebox::simulation::Simulation;
use glam::DVec2;

use crate::loads::{self, compute_overlaps};
use crate::support::*;

const SCENES: [&str; 3] = ["workshop", "bounce", "magnet"];

fn run_scene(text: &str, seconds: f64) -> Simulation {
    run_document(files::parse(text).unwrap(), seconds)
}

fn format_tap_and_drain_scene(tap: &str) -> String {
    format!(
        "scene = 'workshop'\n[[taps]]\nposition = [10, 9]\nvelocity = [0, -3]\nspread = 30\nradius = 0.1\n{tap}\n\
         [[zones]]\nname = 'cup'\nfrom = [20, 1]\nto = [0, 0]\ndrain = true"
    )
}

#[test]
fn a_drain_counts_all_that_a_tap_pours() {
    let mut simulation = run_scene(&format_tap_and_drain_scene("rate = 10\ntotal = 50"), 2.05);
    assert_eq!(get_measurement(&simulation, "poured"), 21.0);
    advance_simulation(&mut simulation, 8.0);
    assert_eq!((get_measurement(&simulation, "cup_count"), get_balls(&simulation).len()), (50.0, 0));
    assert_near(get_measurement(&simulation, "energy_balance"), 0.0, 1e-6);
}

#[test]
fn an_endless_tap_runs_for_an_hour_in_constant_memory() {
    // Allocations are counted on one thread only, so that thread must do all the work.
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let mut simulation = run_scene(&format_tap_and_drain_scene("rate = 5"), 60.0);
        let allocated_bytes = allocation_counter::measure(|| advance_simulation(&mut simulation, 3540.0)).bytes_current;
        assert!(allocated_bytes < 20_000, "memory use has grown by {allocated_bytes} bytes");
        assert_eq!(get_measurement(&simulation, "cup_count") + get_balls(&simulation).len() as f64, 18_000.0);
    });
}

#[test]
fn a_quick_tap_makes_an_even_stream_and_a_blocked_one_waits() {
    let stream = "scene = 'workshop'\nparams.gravity = 0\ntaps = [{ position = [1, 5], velocity = [15, 0], rate = 250, radius = 0.02 }]";
    let balls = get_balls(&run_scene(stream, 1.0));
    assert_eq!(balls.len(), 250);
    balls.windows(2).for_each(|pair| assert_near(pair[0].position.x - pair[1].position.x, 15.0 / 250.0, 1e-9));
    let mut blocked = run_scene(&format!("{stream}\nballs = [{{ position = [1, 5], fixed = true }}]"), 1.0);
    assert_eq!(get_measurement(&blocked, "poured"), 0.0);
    blocked.apply(&make_remove_input(Handle(0))).unwrap();
    advance_simulation(&mut blocked, STEP);
    // One ball is emitted immediately, and four more within the step.
    assert_eq!(get_measurement(&blocked, "poured"), 5.0);
}

#[test]
fn a_tap_meets_any_rate_with_even_gaps() {
    for rate in [7.0, 45.0, 66.0, 119.0, 301.0] {
        let tap = format!("taps = [{{ position = [1, 5], velocity = [20, 0], radius = 0.02, rate = {rate} }}]");
        let balls =
            get_balls(&run_scene(&format!("scene = 'workshop'\nparams = {{ gravity = 0, width = 200 }}\n{tap}"), 4.0));
        assert_eq!(balls.len() as f64, 4.0 * rate);
        balls.windows(2).for_each(|pair| assert_near(pair[0].position.x - pair[1].position.x, 20.0 / rate, 1e-9));
    }
}

#[test]
fn a_zone_counts_and_times_a_ball_at_any_speed() {
    for (speed, width) in [(0.5f64, 1.0), (20.0, 0.01), (3e4, 0.001)] {
        // The ball crosses the zone, and returns from the far wall.
        let text = format!(
            "scene = 'workshop'\nparams = {{ gravity = 0, restitution = 1 }}\nballs = [{{ position = [16, 5], velocity = [{speed}, 0], radius = 0.5 }}]\n\
             zones = [{{ name = 'light gate', from = [17, 4], to = [{}, 6] }}]",
            17.0 + width
        );
        let simulation = run_scene(&text, (7.0 / speed).max(STEP));
        // Each round trip is 38 m.
        let travel = speed * simulation.time();
        let entries = [1.0, 6.0 - width].map(|first| (((travel - first) / 38.0).floor(), first));
        assert_eq!(get_measurement(&simulation, "light_gate_count"), entries[0].0 + entries[1].0 + 2.0);
        let last = entries.iter().map(|(round_trips, first)| round_trips * 38.0 + first).fold(0.0, f64::max);
        assert_near(get_measurement(&simulation, "light_gate_entered") * speed, last, 1e-6);
        assert_near(get_measurement(&simulation, "light_gate_transit") * speed, width, 1e-6);
    }
    let fall =
        run_scene("scene = 'workshop'\nballs = [{ position = [5, 9] }]\nzones = [{ from = [4, 7], to = [6, 5] }]", 1.0);
    let get_fall_time = |height: f64| (2.0 * height / GRAVITY).sqrt();
    assert_near(get_measurement(&fall, "zone_0_entered"), get_fall_time(2.0), 1e-9);
    assert_near(get_measurement(&fall, "zone_0_transit"), get_fall_time(4.0) - get_fall_time(2.0), 1e-9);
}

#[test]
fn zones_count_every_ball_when_islands_are_solved_again() {
    let text = "scene = 'bounce'\nparams = { gravity = 0, restitution = 1, slowdown = 0, count = 5000, radius = 0.06, speed = 4 }\n\
                zones = [{ name = 'left', from = [-1, -1], to = [10, 11] }, { name = 'right', from = [10, -1], to = [21, 11] }]";
    let count_left_half =
        |simulation: &Simulation| get_balls(simulation).iter().filter(|ball| ball.position.x < 10.0).count() as f64;
    let end = run_scene(text, 2.0);
    let [left, right] = ["left_count", "right_count"].map(|name| get_measurement(&end, name));
    assert!(left > 300.0);
    assert_eq!(left - right, count_left_half(&end) - count_left_half(&open_scene(text)));
}

#[test]
fn inserting_and_removing_balls_does_not_disturb_a_pile() {
    let load = loads::make_sand(5_000);
    let mut runner = WorldRunner::new(WorldConfig { rolling: 0.1, ..load.config }, load.balls.clone());
    runner.world.has_emitters = true;
    let settled = runner.run_for(10.0);
    let get_height = |world: &PhysicsWorld, id: usize| world.ball(id).position.y;
    let find_highest = |world: &PhysicsWorld| {
        (4_000..4_990).max_by(|&a, &b| get_height(world, a).total_cmp(&get_height(world, b))).unwrap()
    };
    for index in 0..20 {
        // The ball that moves into the slot of a removed one is alternately a new ball and one from the pile.
        runner.world.push(make_ball(
            3.0 + 4.0 * f64::from(index),
            get_height(&runner.world, find_highest(&runner.world)) + 1.5,
        ));
        for _ in 0..index % 3 {
            runner.world.remove(&[find_highest(&runner.world)]);
        }
        runner.run_for(STEP);
    }
    let end = runner.run_for(4.0);
    assert!(end.len() == 5_001 && compute_overlaps(&end).0 < 0.1 && end.iter().all(|ball| ball.position.y < 50.0));
    let displacements =
        end.iter().zip(settled).take(4_000).map(|(ball, before)| ball.position.distance(before.position));
    assert_near(displacements.sum::<f64>() / 4e3, 0.0, 0.005);
}

#[test]
fn a_listed_magnet_is_the_same_as_the_scene_s_own() {
    let balls = "balls = [{ position = [4, 3], velocity = [0, 1], mass = 50, radius = 0.2 }, { position = [6, 5], mass = 20, radius = 0.3 }]";
    let built_in = run_scene(&format!("scene = 'magnet'\nparams = {{ damping = 0, restitution = 0.8 }}\n{balls}"), 5.0);
    let listed = format!(
        "scene = 'bounce'\nparams = {{ gravity = 0, slowdown = 0, width = 8, height = 6 }}\nmagnets = [{{ position = [5.5, 3.5] }}]\n{balls}"
    );
    assert!(get_measurement(&built_in, "collisions") > 0.0);
    assert_eq!(run_scene(&listed, 5.0).compute_state_hash(), built_in.compute_state_hash());
}

#[test]
fn the_forces_of_sixty_four_magnets_add_up() {
    // Springs of 0.25 N/m towards each point of a ring are one of 16 N/m towards its centre.
    let format_magnet = |index: u32| {
        let position = DVec2::new(10.0, 5.0) + DVec2::from_angle(f64::from(index) / 64.0 * std::f64::consts::TAU) * 4.0;
        format!("[[magnets]]\nposition = {position}\nradius = 0.1\nlaw = 'spring'\nstrength = 0.25\nrange = 20\n")
    };
    let text = format!(
        "scene = 'workshop'\nparams.gravity = 0\nballs = [{{ position = [12, 5] }}]\n{}",
        (0..64).map(format_magnet).collect::<String>()
    );
    assert_near(get_balls(&run_scene(&text, 10.0))[0].position.x, 10.0 + 2.0 * 40f64.cos(), 1e-5);
}

#[test]
fn a_listed_magnet_is_dragged_in_every_scene_and_that_is_work() {
    for scene in SCENES {
        let mut simulation = open_scene(&format!(
            "scene = '{scene}'\nballs = [{{ position = [2, 0.25], radius = 0.25, mass = 1 }}]\nmagnets = [{{ position = [1, 4], strength = 30, range = 2 }}]"
        ));
        for step in 0..=120 {
            simulation
                .apply(&make_pointer_input(1.0 + f64::from(step) / 120.0, 4.0 - f64::from(step) / 48.0, step < 120))
                .unwrap();
            advance_simulation(&mut simulation, STEP);
        }
        advance_simulation(&mut simulation, 3.0);
        let magnet = simulation.to_state_document(&Default::default()).parts.get::<Magnet>()[0].position;
        assert_near(magnet.distance(DVec2::new(2.0, 1.5)), 0.0, 0.1);
        assert_near(get_balls(&simulation)[0].position.distance(magnet), 0.55, 0.01);
        assert_near(
            get_readout(&simulation, "energy_balance").get_difference().unwrap(),
            0.0,
            0.02 * get_measurement(&simulation, "heat"),
        );
    }
}

#[test]
fn a_link_keeps_its_ball_while_others_are_drained() {
    let text = "scene = 'workshop'\nballs = [{ position = [2, 3] }, { name = 'Bob', position = [12, 6], mass = 2 }]\n\
                magnets = [{ position = [1, 9], range = 0.5 }]\nzones = [{ from = [0, 0], to = [4, 1], drain = true }]\n\
                links = [{ name = '=string', kind = 'Rope', from = [12, 9], to = 'bob' }]";
    let reopened = run_scene(&files::to_text(&run_scene(text, 2.0).to_state_document(&Default::default())), 1.0);
    assert_eq!(get_balls(&reopened).len(), 1);
    assert_near(get_measurement(&reopened, "_string_tension"), 2.0 * GRAVITY, 1e-6);
}

#[test]
fn an_error_names_the_part_and_the_line() {
    let balls = "scene = 'workshop'\nballs = [{ name = 'bob', position = [1, 1] }, { name = 'twin', position = [2, 2] }, { name = 'twin', position = [3, 3] }]\n";
    for (parts, expected) in [
        ("[[links]]\nfrom = 0\nto = 3", "line 3: in link 0: there is no ball 3"),
        (
            "[[links]]\nname = 'arm'\nfrom = 1\nto = 'bobb'",
            "line 3: in the link `arm`: unknown ball `bobb`. Did you mean `bob`?",
        ),
        (
            "[[links]]\nfrom = 0\nto = 1\n[[links]]\nfrom = 0\nto = 'bob'",
            "line 6: in link 1: it goes from a ball to itself",
        ),
        ("[[links]]\nfrom = 0\nto = 'twin'", "the name `twin` is used twice"),
        ("[[links]]\nfrom = [0, 0]\nto = [1, 2]", "line 3: a link needs a ball"),
        ("[[links]]\nfrom = 0", "line 3: this link has no `to`"),
        ("[[links]]\nfrom = 0\nto = -1", "line 5: `to` must be a ball's id"),
        ("[[links]]\nfrom = 0\nto = [1, 1]", "a rod cannot have no length"),
        ("[[links]]\nfrom = 0\nto = 1\nstiffness = 4", "a rod has no `stiffness`"),
        ("[[links]]\nfrom = 0\nto = 1\nkind = 'sprig'", "Did you mean `spring`?"),
        ("[[taps]]\nposition = [30, 1]", "line 3: in tap 0: its `position` [30, 1] is outside the box"),
        ("[[magnets]]\nname = 'N'\nposition = [1, 11]", "line 3: in the magnet `N`: its `position`"),
        ("[[zones]]\nfrom = [1, 1]\nto = [1, 2]", "line 3: a zone's `from` and `to`"),
        (
            &"[[zones]]\nname = 'cup'\nfrom = [1, 1]\nto = [2, 2]\n".repeat(2),
            "line 7: in the zone `cup`: an earlier zone has that name",
        ),
        (&"[[magnets]]\nposition = [1, 1]\n".repeat(257), "more than the limit of 256 magnets"),
        ("[params]\ncount = 4094\ngravitation = 1", "under `gravitation` a scene holds at most 4096 balls"),
    ] {
        let error = files::parse(&format!("{balls}{parts}")).and_then(Simulation::open).err().expect(expected);
        assert!(format!("{error:#}").contains(expected), "{error:#}");
    }
    assert!(
        format!("{:#}", files::parse("scene = 'drop'\n[[taps]]\nposition = [1, 1]").unwrap_err())
            .contains("the drop scene has no taps")
    );
}

#[test]
fn the_ball_limit_under_gravitation_rejects_the_setting_and_stops_taps() {
    let mut over_limit = open_scene("scene = 'workshop'\nparams.count = 4097");
    let gravitation = Input::Set(over_limit.params.find("gravitation").unwrap(), 1e-6);
    assert!(over_limit.apply(&gravitation).is_err() && get_param(&over_limit, "gravitation") == 0.0);
    let text = "scene = 'workshop'\nparams = { count = 4095, gravitation = 1e-6, region_top = 0.5 }\ntaps = [{ position = [5, 9], velocity = [50, 0], rate = 60, radius = 0.1 }]";
    let mut at_limit = run_scene(text, 0.1);
    assert!(get_balls(&at_limit).len() == 4096 && at_limit.apply(&make_add_input(make_ball(1.0, 9.0))).is_err());
}

#[test]
fn the_marble_run_keeps_running_and_loses_no_marble() {
    let simulation = run_document(load_preset("workshop", "marbles", &[]), 300.0);
    assert!(
        get_measurement(&simulation, "poured") > 700.0
            && get_measurement(&simulation, "poured") - get_measurement(&simulation, "drain_count") < 35.0
    );
}

/// Opens a scene with a drain for each of `names`. Drain `i` has `i + 1` balls above it, which all fall in.
fn open_drains(names: &[Option<&str>]) -> Simulation {
    let mut text = "scene = 'workshop'\n".to_owned();
    for (index, name) in names.iter().enumerate() {
        let (left, name) = (3 * index, name.map_or(String::new(), |name| format!("name = '{name}'")));
        text += &format!("[[zones]]\n{name}\nfrom = [{left}, 0]\nto = [{}, 1]\ndrain = true\n", left + 2);
        for row in 0..=index {
            text += &format!("[[balls]]\nposition = [{}, {}]\nradius = 0.2\n", left + 1, row + 2);
        }
    }
    open_scene(&text)
}

fn assert_unique_readout_names(simulation: &Simulation) {
    let mut names: Vec<_> = simulation.compute_readouts().into_iter().map(|readout| readout.name).collect();
    names.sort();
    assert!(names.windows(2).all(|pair| pair[0] != pair[1]), "{names:?}");
}

#[test]
fn zones_whose_identifiers_clash_each_have_their_own_readouts() {
    let cases: [&[(Option<&str>, &str)]; 6] = [
        &[(Some("zone_1"), "zone_1"), (None, "zone_1_2")],
        &[(None, "zone_0_2"), (Some("zone 0"), "zone_0")],
        &[(Some("😀"), "_"), (Some("🎉"), "__2"), (Some("🎈"), "__3")],
        &[(Some("left cup"), "left_cup_2"), (Some("left_cup"), "left_cup")],
        &[(Some("a+"), "a_"), (Some("a-"), "a__3"), (Some("a__2"), "a__2")],
        &[(Some("left cup"), "left_cup"), (None, "zone_1"), (Some("Left cup"), "Left_cup")],
    ];
    for zones in cases {
        let mut simulation = open_drains(&Vec::from_iter(zones.iter().map(|&(name, _)| name)));
        advance_simulation(&mut simulation, 2.0);
        assert_unique_readout_names(&simulation);
        for (ball_count, (_, identifier)) in (1..).zip(zones) {
            assert_eq!(
                get_measurement(&simulation, &format!("{identifier}_count")),
                f64::from(ball_count),
                "{zones:?}"
            );
        }
    }
}

#[test]
fn links_whose_identifiers_clash_each_have_their_own_tension() {
    let mut text = "scene = 'workshop'\nparams.gravity = 10\n".to_owned();
    for (id, name) in ["😀", "🎉"].iter().enumerate() {
        let (x, mass) = (5 + 5 * id, id + 1);
        text += &format!("[[balls]]\nposition = [{x}, 4]\nmass = {mass}\n");
        text += &format!("[[links]]\nname = '{name}'\nfrom = [{x}, 8]\nto = {id}\n");
    }
    let mut simulation = open_scene(&text);
    advance_simulation(&mut simulation, 0.2);
    assert_unique_readout_names(&simulation);
    assert_near(get_measurement(&simulation, "__tension"), 10.0, 1e-3);
    assert_near(get_measurement(&simulation, "__2_tension"), 20.0, 1e-3);
}

#[test]
fn goals_whose_names_differ_only_in_symbols_or_case_count_their_own_zones() {
    for ([first, second], readouts) in
        [(["🎉", "😀"], ["__balls", "__2_balls"]), (["cup", "Cup"], ["cup_balls", "Cup_balls"])]
    {
        let mut simulation = open_scene(&format!(
            "scene = 'workshop'
            puzzle.goals = {{ '{first}' = 1, '{second}' = 2 }}
            balls = [{{ position = [3, 3] }}, {{ position = [12, 3] }}, {{ position = [14, 3] }}]
            zones = [{{ name = '{first}', from = [0, 0], to = [6, 2] }}, {{ name = '{second}', from = [10, 0], to = [16, 2] }}]
            params.restitution = 0"
        ));
        advance_simulation(&mut simulation, 2.0);
        assert_unique_readout_names(&simulation);
        assert_eq!(readouts.map(|name| get_measurement(&simulation, name)), [1.0, 2.0]);
        assert_eq!(get_measurement(&simulation, "solved"), 1.0);
    }
}

#[test]
fn only_equal_names_are_rejected_as_duplicates() {
    for (list, keys) in
        [("magnets", "position = [1, 1]"), ("taps", "position = [1, 1]"), ("zones", "from = [1, 1]\nto = [2, 2]")]
    {
        let open = |names: [&str; 2]| {
            let entries = names.map(|name| format!("[[{list}]]\nname = '{name}'\n{keys}\n")).concat();
            files::parse(&format!("scene = 'workshop'\n{entries}")).and_then(Simulation::open)
        };
        assert!(open(["😀", "🎉"]).is_ok(), "{list}");
        let error = open(["😀", "😀 "]).err().expect(list);
        assert!(format!("{error:#}").contains("has that name too"), "{error:#}");
    }

    let mut simulation = open_drains(&[Some("😀")]);
    let make_zone = |name: &str| Zone { name: Some(name.into()), to: DVec2::ONE, ..Zone::default() };
    simulation.apply(&make_add_input(make_zone("🎉"))).unwrap();
    assert_unique_readout_names(&simulation);
    let error = simulation.apply(&make_add_input(make_zone("🎉"))).unwrap_err();
    assert!(format!("{error:#}").contains("another zone is called `🎉` already"), "{error:#}");
    let magnet = Magnet { name: Some("🎉".into()), position: DVec2::splat(8.0), ..Magnet::default() };
    simulation.apply(&make_add_input(magnet)).unwrap();
}
