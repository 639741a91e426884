//! A state saved at any step resumes bit for bit, and files of format 2 open without loss.

use std::path::Path;

use bouncebox::files::{self, presets};
use bouncebox::model::input::{Edit, Input, InputScript};
use bouncebox::model::{Document, Handle};
use bouncebox::scenes::SCENES;
use bouncebox::simulation::Simulation;
use glam::DVec2;

use crate::scene_generator::SceneGenerator;
use crate::support::*;

/// Saves `original`, reopens the file, and checks that both are the same for `step_count` steps.
#[track_caller]
fn assert_continues(original: &mut Simulation, step_count: u32, name: &str) {
    let mut reopened = open_scene(&files::to_text(&original.to_state_document(&original.start.inputs)));
    for _ in 0..step_count {
        [&mut *original, &mut reopened].into_iter().for_each(|simulation| advance_simulation(simulation, 1.0 / 60.0));
    }
    assert_eq!(original.compute_state_hash(), reopened.compute_state_hash(), "{name} at step {}", original.step);
}

#[test]
fn every_preset_resumes_exactly_from_a_file_saved_at_any_step() {
    let mut generator = SceneGenerator::new(1);
    for scene in SCENES.iter().filter(|scene| scene.balls.is_some()) {
        for (index, name) in scene.presets.iter().enumerate().filter(|&(_, &name)| name != "avalanche") {
            let mut simulation = run_document(presets::load(scene, index), generator.sample_uniform(0.5, 2.0));
            assert_continues(&mut simulation, generator.sample_uniform(20.0, 40.0) as u32, name);
            assert_continues(&mut simulation, 31, name);
        }
    }
}

#[test]
fn a_pile_resumes_exactly_from_files_while_it_lands_and_falls_asleep() {
    let mut simulation = run_document(
        load_preset("workshop", "blank", &[("count", "2500"), ("radius", "0.08"), ("rolling", "0.2")]),
        0.0,
    );
    (0..16).for_each(|_| assert_continues(&mut simulation, 53, "the pile"));
    assert!(simulation.scene.balls().and_then(|balls| balls.as_system()).unwrap().world.sleeper_count() > 0);
}

#[test]
fn a_dragged_ball_resumes_exactly_from_a_file() {
    let edits = [(30, Edit::Carry(Handle(3), DVec2::new(4.0, 4.0))), (50, Edit::Throw(DVec2::X))];
    let inputs = InputScript::new(edits.map(|(step, edit)| (step, Input::Edit(edit))).into());
    let mut simulation = run_document(Document { inputs, ..load_preset("bounce", "classic", &[]) }, 0.55);
    assert_continues(&mut simulation, 30, "a dragged ball");
}

/// Returns a fixture's document and its expected state rows. The fixtures were written by 0.7.0. Never regenerate them.
fn open_format_2(name: &str) -> (Document, Vec<Vec<f64>>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-2").join(name);
    let table = std::fs::read_to_string(path.with_extension("csv")).unwrap();
    let parse_row = |line: &str| line.split(',').skip(1).map(|cell| cell.parse().unwrap()).collect();
    (open_file(&path.with_extension("toml")), table.lines().skip(1).map(parse_row).collect())
}

#[test]
fn format_2_states_open_and_save_without_loss() {
    for name in ["sand", "smooth-heap", "net", "marbles", "magnet"] {
        let (document, expected) = open_format_2(name);
        let mut simulation = run_document(document, 0.0);
        // The angle and the spin are left out where no ball can turn.
        let pad_row = |row: Vec<f64>| row.into_iter().chain([0.0; 2]).take(expected[0].len()).collect::<Vec<_>>();
        assert!(get_state_rows(&simulation).into_iter().map(pad_row).eq(expected.iter().cloned()), "{name}");
        assert!(!simulation.start.is_edited(), "{name} has lost its measurements");
        assert_continues(&mut simulation, 30, name);
    }
}

#[test]
fn a_resting_pile_of_format_2_stays_at_rest() {
    for name in ["sand", "smooth-heap"] {
        let mut simulation = run_document(open_format_2(name).0, 0.0);
        let start = get_balls(&simulation);
        for _ in 0..50 {
            advance_simulation(&mut simulation, 0.1);
            for (current, initial) in get_balls(&simulation).iter().zip(&start) {
                assert_near(current.position.distance(initial.position), 0.0, 0.01 * current.radius);
            }
        }
    }
}
