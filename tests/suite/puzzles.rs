//! The levels, and the rules and files of puzzles.

use bouncebox::files::{self, presets};
use bouncebox::model::input::{Edit, Input};
use bouncebox::model::{AnyPart, Ball, Changes, Document, Handle, Magnet, PartKind, Puzzle, Similarity, Wall};
use bouncebox::scenes::PUZZLES;
use bouncebox::simulation::Simulation;
use bouncebox::timeline::{InputHistory, Timeline};
use glam::DVec2;

use crate::support::*;

/// A level whose ball misses the cup unless a ramp of 5 m deflects it.
pub const LEVEL: &str = r#"
scene = "workshop"
[[balls]]
position = [2, 9]
[[walls]]
points = [[3, 2], [3, 0.1], [19, 0.1], [19, 9]]
[[zones]]
name = "cup"
from = [3, 0]
to = [19, 2]
[puzzle]
goals = { cup = 1 }
wall = 8
[[puzzle.solution.walls]]
points = [[1, 7], [5, 4]]
"#;

fn load_levels() -> impl Iterator<Item = (&'static str, Document)> {
    PUZZLES.presets.iter().enumerate().map(|(index, &name)| (name, presets::load(PUZZLES, index)))
}

fn with_solution(mut level: Document) -> Document {
    level.params.set(level.params.find("solution").unwrap(), 1.0);
    level
}

fn is_solved(level: Document) -> bool {
    let mut simulation = Simulation::open(level).unwrap();
    (0..30).any(|_| {
        advance_simulation(&mut simulation, 1.0);
        get_measurement(&simulation, "solved") == 1.0
    })
}

fn get_open_error(text: &str) -> String {
    format!("{:#}", files::parse(text).and_then(Simulation::open).err().expect("opening the level must fail"))
}

#[test]
fn every_level_is_unsolved_alone_and_earns_three_stars_with_its_solution() {
    assert!(load_levels().count() >= 20);
    for (name, level) in load_levels() {
        let Puzzle { hint, idea, .. } = &**level.puzzle.as_ref().unwrap();
        assert!([hint, idea, &level.lesson.title].iter().all(|text| !text.is_empty()), "{name}");
        assert!(!is_solved(level.clone()), "{name} solves itself");
        assert_eq!(get_measurement(&run_document(with_solution(level), 30.0), "stars"), 3.0, "{name}");
    }
}

/// The box is 16 m wide, which is 52 pixels per metre at the default window size.
#[test]
fn every_solution_tolerates_a_shift_of_a_few_pixels() {
    for (name, level) in load_levels() {
        let is_solved_shifted = |&(pixels, direction_index): &(f64, u8)| {
            let shift = Similarity::from_translation(
                DVec2::from_angle(f64::from(45 * u16::from(direction_index)).to_radians()) * pixels / 52.0,
            );
            let mut puzzle = Puzzle::clone(level.puzzle.as_ref().unwrap());
            puzzle
                .solution
                .iter_mut()
                .for_each(|part| *part = shift.transform_part(part.clone(), level.params.get_size()));
            is_solved(with_solution(Document { puzzle: Some(puzzle.into()), ..level.clone() }))
        };
        let shifts =
            [2.0, 4.0].into_iter().flat_map(|pixels| (0..8).map(move |direction_index| (pixels, direction_index)));
        let solved = shifts.filter(is_solved_shifted).count();
        assert!(solved >= 14, "{name} is solved {solved} times in 16");
    }
}

#[test]
fn an_attempt_is_lost_once_the_ball_is_drained_or_has_stopped() {
    let is_lost = |level, seconds| run_document(level, seconds).scene.attempt().unwrap().is_lost;
    // The ball reaches the spikes after 1.27 s.
    assert_eq!([1.2, 1.4].map(|seconds| is_lost(load_preset("puzzles", "ramp", &[]), seconds)), [false, true]);
    assert_eq!([1.0, 10.0].map(|seconds| is_lost(files::parse(LEVEL).unwrap(), seconds)), [false, true]);
    for (name, level) in load_levels() {
        let mut simulation = Simulation::open(with_solution(level)).unwrap();
        for _ in 0..360 {
            advance_simulation(&mut simulation, 1.0 / 60.0);
            assert!(!simulation.scene.attempt().unwrap().is_lost, "{name}");
        }
    }
}

#[test]
fn every_level_has_a_unique_fingerprint() {
    let fingerprints: std::collections::BTreeSet<_> =
        load_levels().map(|(_, level)| level.compute_level_fingerprint()).collect();
    assert_eq!(fingerprints.len(), load_levels().count());
}

#[test]
fn a_goal_has_to_stay_filled() {
    // From rest, the centre falls the 3 m to the zone in 0.782 s, and is through its 2 m at 1.010 s.
    let run_level = |hold| {
        let zone = "[[zones]]\nname = 'gate'\nfrom = [0, 4]\nto = [4, 6]";
        let text =
            format!("scene = 'puzzles'\n[[balls]]\nposition = [2, 9]\n{zone}\n[puzzle]\ngoals.gate = 1\nhold = {hold}");
        run_document(files::parse(&text).unwrap(), 1.3)
    };
    assert_near(get_measurement(&run_level(0.2), "solved_at"), (6.0 / GRAVITY).sqrt() + 0.2, 1.0 / 60.0);
    assert_eq!(get_measurement(&run_level(0.25), "solved"), 0.0);
}

#[test]
fn less_wall_earns_more_stars() {
    // By default, three stars allow 10% more than the solution's 5 m, and two stars halfway from there to the 8 m
    // budget.
    for (length, stars) in [(5.4, 3.0), (5.6, 2.0), (6.7, 2.0), (6.8, 1.0)] {
        let mut simulation = open_scene(LEVEL);
        simulation
            .apply(&make_add_input(Wall::from_points([(1.0, 7.0), (1.0 + 0.8 * length, 7.0 - 0.6 * length)])))
            .unwrap();
        advance_simulation(&mut simulation, 6.0);
        assert_near(get_measurement(&simulation, "wall_used"), length, 1e-12);
        assert_eq!(get_measurement(&simulation, "stars"), stars, "{length} m");
    }
}

#[test]
fn a_player_cannot_cheat() {
    let mut simulation = open_scene(LEVEL);
    let gravity = simulation.params.find("gravity").unwrap();
    let forbidden_inputs = [
        (make_add_input(Wall::from_circle((9.0, 5.0), 1.5)), "takes 9.425 m of wall, and the level allows 8 m"),
        (make_add_input(Wall { belt: Some(3.0), ..Wall::from_points([(1.0, 7.0), (3.0, 7.0)]) }), "stand still"),
        (make_add_input(make_ball(9.0, 1.0)), "no such ball"),
        (make_add_input(Magnet { position: DVec2::splat(5.0), ..Magnet::default() }), "no such magnet"),
        (Changes::from_removal(PartKind::Wall.id(Handle(0))).into(), "that wall is part of the level"),
        (Changes::from_replacement(Handle(0), make_ball(9.0, 1.0)).into(), "that ball is part of the level"),
        (Input::Edit(Edit::Carry(Handle(0), DVec2::ONE)), "only what you build"),
        (Input::Set(gravity, 1.0), "`gravity` is part of the level"),
    ];
    for (input, cause) in forbidden_inputs {
        let error = format!("{:#}", simulation.apply(&input).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
    simulation.apply(&make_pointer_input(9.0, 1.0, true)).unwrap();
    advance_simulation(&mut simulation, 0.1);
    assert!(simulation.apply(&make_add_input(Wall::from_points([(1.0, 7.0), (5.0, 4.0)]))).is_err());
    assert_eq!(simulation.compute_state_hash(), run_document(files::parse(LEVEL).unwrap(), 0.1).compute_state_hash());
}

#[test]
fn a_given_part_can_be_moved_but_not_changed_and_does_not_score() {
    let text = format!("{LEVEL}[[puzzle.solution.balls]]\nposition = [1, 1]\nmass = 3");
    let mut simulation = open_scene(&text);
    let given = Ball { mass: 3.0, radius: 0.25, ..make_ball(9.0, 1.0) };
    assert!(simulation.apply(&make_add_input(Ball { mass: 4.0, ..given })).is_err());
    simulation.apply(&make_add_input(given)).unwrap();
    assert!(simulation.apply(&make_add_input(given)).is_err());
    advance_simulation(&mut simulation, 3.0);
    assert_eq!(get_measurement(&simulation, "cup_balls"), 0.0);
}

#[test]
fn an_invalid_level_is_rejected_with_its_cause() {
    for (from, to, cause) in [
        ("goals = { cup = 1 }", "", "this puzzle has no goal"),
        ("{ cup = 1 }", "{ cap = 1 }", "`cup`"),
        ("{ cup = 1 }", "{ cup = 2 }", "needs 2 of the balls, and the level has 1"),
        ("{ cup = 1 }", "{ cup = 0 }", "line 12: the goal `cup` has to need a ball"),
        ("name = \"cup\"", "", "goal is no zone"),
        ("name = \"cup\"", "name = 'cup'\ndrain = true", "is a drain"),
        ("name = \"cup\"", "name = 'cup'\ncolor = '#123456'", "of its colour, #123456"),
        ("wall = 8", "wall = 4", "solution breaks its own rules: that takes 5 m of wall"),
        ("wall = 8", "wall = 8\nstars = [3, 5]", "cannot rise"),
        ("wall = 8", "walls = 8", "`wall`"),
        ("[5, 4]]", "[5, 4]]\nspin = 1", "solution breaks its own rules: a player's walls stand still"),
        ("[5, 4]]", "[5, 4]]\n[[puzzle.solution.links]]\nfrom = 7\nto = [1, 1]", "there is no ball"),
        ("scene = \"workshop\"", "scene = 'bounce'", "only a workshop scene"),
        ("scene = \"workshop\"", "scene = 'puzzles'\ngiven.walls = 9", "`given` counts more"),
    ] {
        let error = get_open_error(&LEVEL.replace(from, to));
        assert!(error.contains(cause), "{error}");
    }
    assert!(get_open_error("scene = 'puzzles'").contains("no goal"));
}

#[test]
fn an_attempt_saved_at_any_time_resumes_and_restarts_with_its_parts() {
    for (name, level) in load_levels() {
        let mut timeline = Timeline::new(level.clone()).unwrap();
        let (scene, solution) = (&timeline.now().scene, &level.puzzle.as_ref().unwrap().solution);
        let changes = scene.attempt().unwrap().build_replacement(scene.balls().unwrap(), solution);
        timeline.apply_input(changes.into()).unwrap();
        let get_parts =
            |simulation: &Simulation| -> Vec<AnyPart> { simulation.scene.attempt().unwrap().parts.to_vec() };
        let placed = get_parts(timeline.now());
        for steps in [0, 60] {
            (0..steps).for_each(|_| timeline.advance(NO_PROGRESS).unwrap());
            let saved = files::parse(&files::to_text(&timeline.take_snapshot().to_state_document())).unwrap();
            assert_eq!(
                (&saved.puzzle, saved.compute_level_fingerprint()),
                (&level.puzzle, level.compute_level_fingerprint()),
                "{name}"
            );
            assert!(is_solved(saved.clone()), "{name}");
            let restarted =
                Simulation::open(InputHistory::new(&Simulation::open(saved).unwrap()).build_setup_document()).unwrap();
            assert_eq!(get_parts(&restarted), placed, "{name}");
        }
    }
}
