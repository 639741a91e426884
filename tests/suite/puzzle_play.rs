//! Playing and making puzzles in the app.

use bouncebox::files;
use bouncebox::model::PartKind;
use bouncebox::session::{SessionPaths, SimulationCommand};
use bouncebox::window::{AppCommand, FileAction};
use egui::{Key, Modifiers, PointerButton};

use crate::app_harness::*;
use crate::support::*;

const RAMP: [[f64; 2]; 3] = [[2.0, 7.0], [6.0, 5.2], [10.0, 3.4]];

fn run_attempt(harness: &mut AppHarness) -> bool {
    harness.press_key(Key::Space);
    (0..12).any(|_| {
        harness.advance_time(0.5);
        get_measurement(harness.get_simulation(), "solved") == 1.0
    })
}

fn count_placed_parts(harness: &AppHarness) -> usize {
    harness.app.get_puzzle_attempt().unwrap().parts.len()
}

fn relaunch(harness: AppHarness, level: &str) -> AppHarness {
    let directory = harness.directory.clone();
    drop(harness);
    AppHarness::launch(load_preset("puzzles", level, &[]), SessionPaths::default(), &directory)
}

#[test]
fn a_level_is_built_tried_retried_and_left_for_the_next() {
    let mut harness = AppHarness::from_preset("bounce", "classic");
    harness.press_key(Key::Space);
    harness.press_key(Key::Num7);
    assert!(harness.app.is_paused() && harness.get_simulation().step == 0);
    assert!(!run_attempt(&mut harness) && harness.app.get_puzzle_attempt().unwrap().is_lost);
    // A stroke during an attempt restarts the level, and the trajectory of the fall stays visible.
    harness.drag_through(&RAMP, Modifiers::NONE);
    assert!(harness.app.is_paused() && harness.get_simulation().step == 0 && count_placed_parts(&harness) == 1);
    assert!(harness.get_simulation().start.tracks[0].points.iter().all(|point| point.x == 3.5));
    assert!(run_attempt(&mut harness) && !harness.app.get_puzzle_attempt().unwrap().is_lost);
    assert_eq!(harness.find_widgets(&harness.app.get_puzzle_attempt().unwrap().puzzle.idea.clone()).len(), 1);
    harness.press_key(Key::Enter);
    assert_eq!(
        (harness.get_snapshot().input_history.preset(), harness.app.is_paused(), count_placed_parts(&harness)),
        (Some(1), true, 0)
    );
    harness.press_key(Key::Num2);
    assert!(!harness.app.is_paused());
}

#[test]
fn undo_removes_a_wall_after_any_number_of_attempts() {
    let mut harness = AppHarness::from_preset("puzzles", "ramp");
    harness.drag_through(&RAMP, Modifiers::NONE);
    for _ in 0..4 {
        harness.press_key(Key::Space);
        harness.advance_time(0.2);
    }
    assert_eq!((harness.get_simulation().step, count_placed_parts(&harness)), (0, 1));
    harness.press_shortcut(Key::Z);
    assert_eq!(count_placed_parts(&harness), 0);
}

#[test]
fn a_stroke_stops_at_the_wall_budget_and_the_level_cannot_be_erased() {
    for tool in [Key::D, Key::W] {
        let mut harness = AppHarness::from_preset("puzzles", "backboard");
        harness.use_tool(tool, &[[2.0, 8.0], [6.0, 9.0], [12.0, 8.0]]);
        assert_near(get_measurement(harness.get_simulation(), "wall_used"), 4.95, 0.051);
        let walls = harness.get_parts(PartKind::Wall).len();
        harness.use_tool(Key::E, &[[8.8, 1.0], [8.8, 4.0], [1.0, 2.0]]);
        assert_eq!((harness.get_parts(PartKind::Wall).len(), harness.app.get_notice_text()), (walls, None));
        let start = harness.to_screen(2.0, 8.0);
        harness.drag_pointer(start, start, PointerButton::Secondary, Modifiers::NONE);
        assert_eq!(harness.get_parts(PartKind::Wall).len(), walls - 1);
    }
}

#[test]
fn given_parts_are_placed_and_moved_with_the_active_tool() {
    let strokes: [(_, &[_]); _] =
        [("pull", &[[5.7, 6.7]]), ("knock", &[[1.8, 6.3]]), ("swing", &[[2.6, 7.6], [7.0, 8.5]])];
    for (level, stroke) in strokes {
        let mut harness = AppHarness::from_preset("puzzles", level);
        harness.drag_through(&[stroke[0], [12.0, 9.0]], Modifiers::NONE);
        harness.drag_through(stroke, Modifiers::NONE);
        assert_eq!((count_placed_parts(&harness), harness.app.get_notice_text()), (1, None));
        assert!(run_attempt(&mut harness), "{level}");
    }
}

#[test]
fn the_last_attempt_and_the_best_are_kept_and_the_solution_replaces_neither() {
    let mut harness = AppHarness::from_preset("puzzles", "ramp");
    assert!(harness.find_widgets("Show a solution").is_empty());
    harness.click_widget("Hint");
    harness.click_widget("Show a solution");
    assert!(run_attempt(&mut harness));
    assert_eq!(harness.app.session.shared.scores.get_stars(0), 0);
    harness.click_widget("Clear");
    harness.drag_through(&RAMP, Modifiers::NONE);
    assert!(run_attempt(&mut harness));
    harness.drag_through(&[[14.0, 9.0], [9.0, 9.0]], Modifiers::NONE);
    assert!(run_attempt(&mut harness));
    assert_eq!(get_measurement(harness.get_simulation(), "stars"), 1.0);
    harness.click_widget("Show a solution");
    harness.quit();

    let mut harness = relaunch(harness, "ramp");
    assert!(harness.app.get_offered_autosaves().is_empty());
    assert_eq!((count_placed_parts(&harness), harness.app.session.shared.scores.get_stars(0)), (2, 3));
    harness.click_widget("My best");
    assert_near(get_measurement(harness.get_simulation(), "wall_used"), 8f64.hypot(3.6), 0.05);
    let mut other =
        AppHarness::launch(load_preset("drop", "classic", &[]), SessionPaths::default(), &harness.directory);
    other.press_key(Key::Num7);
    assert_eq!(other.get_snapshot().input_history.preset(), Some(1));
}

#[test]
fn corrupt_progress_files_do_not_prevent_play() {
    for corrupt_bytes in [&b""[..], b"\xff\xfe\0", b"scene = 'puzzles'\n[puzzle", b"scene = 'drop'"] {
        let harness = AppHarness::from_preset("puzzles", "gap");
        let directory = harness.directory.path().join("data/puzzles");
        std::fs::create_dir_all(&directory).unwrap();
        ["ramp-best.toml", "ramp-last.toml"]
            .iter()
            .for_each(|name| std::fs::write(directory.join(name), corrupt_bytes).unwrap());
        let mut harness = relaunch(harness, "ramp");
        harness.drag_through(&RAMP, Modifiers::NONE);
        assert!(run_attempt(&mut harness) && harness.app.get_notice_text().is_none());
        assert_eq!(get_measurement(&run_document(open_file(&directory.join("ramp-best.toml")), 6.0), "stars"), 3.0);
    }
}

#[test]
fn progress_that_cannot_be_written_is_reported_and_play_continues() {
    let mut harness = AppHarness::from_preset("puzzles", "ramp");
    std::fs::create_dir_all(harness.directory.path().join("data")).unwrap();
    std::fs::write(harness.directory.path().join("data/puzzles"), "").unwrap();
    harness.drag_through(&RAMP, Modifiers::NONE);
    assert!(harness.app.get_notice_text().unwrap().contains("your progress is not being kept"));
    assert!(run_attempt(&mut harness));
    assert_eq!(harness.app.session.shared.scores.get_stars(0), 3);
}

#[test]
fn a_workshop_scene_becomes_a_level_that_another_user_can_play() {
    let mut harness = AppHarness::from_preset("workshop", "blank");
    let path = harness.directory.path().join("mine.toml");
    harness.use_tool(Key::B, &[[2.0, 9.0]]);
    harness.use_tool(Key::W, &[[1.0, 7.0], [5.0, 4.0]]);
    harness.use_tool(Key::W, &[[15.0, 8.0], [18.0, 8.0]]);
    harness.step_forward(30);
    harness.run_command(AppCommand::MakePuzzle);
    let make_puzzle = |harness: &mut AppHarness, solution| {
        harness.use_tool(Key::V, &[solution]);
        harness.run_file_action(FileAction::SavePuzzle, &path);
        harness.advance_time(0.1);
        harness.app.get_notice_text().unwrap().to_owned()
    };
    assert!(make_puzzle(&mut harness, [3.0, 5.5]).contains("a puzzle needs a goal"));
    harness.use_tool(Key::Z, &[[20.0, 2.0], [8.0, 0.0]]);
    let error = make_puzzle(&mut harness, [16.0, 8.0]);
    assert!(error.contains("even without the selected parts"), "{error}");
    assert!(!path.exists());
    assert!(make_puzzle(&mut harness, [3.0, 5.5]).starts_with("Opened"));
    assert_eq!(
        (harness.get_parts(PartKind::Wall).len(), harness.app.get_puzzle_attempt().unwrap().puzzle.wall),
        (1, 9.0)
    );

    let level = files::open(&path, NO_PROGRESS).unwrap();
    assert_eq!(level.lesson.about, "", "the workshop preset's description must not become the puzzle's");
    let mut player = AppHarness::launch(level, SessionPaths::default(), &create_temp_directory());
    assert!(!run_attempt(&mut player));
    player.drag_through(&[[1.0, 8.0], [4.0, 5.0]], Modifiers::NONE);
    assert!(run_attempt(&mut player));
    player.send_command(SimulationCommand::LoadPreset(0));
    player.run_file_action(FileAction::Open, &path);
    player.advance_time(0.1);
    assert_eq!(count_placed_parts(&player), 1);
}
