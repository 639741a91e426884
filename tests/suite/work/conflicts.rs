//! A save never destroys what another window or program has written, and recovered work remembers its file.

use std::fs;
use std::path::{Path, PathBuf};

use bouncebox::session::{FileStamp, SaveFormat, SessionPaths, SimulationCommand};
use bouncebox::window::{AppCommand, FileAction};
use egui::{Key, Modifiers};

use super::{
    add_named_ball, collect_ball_names, launch_default, launch_with_file, list_autosaves, make_name_set,
    read_autosaved_names,
};
use crate::app_harness::*;
use crate::support::*;

const OTHER_SCENE: &str = "scene = 'bounce'\nballs = [{ position = [1, 1], name = 'mine other' }]";

/// Launches the app, adds the ball `a`, and saves that as `name`.
fn launch_and_save(name: &str) -> (AppHarness, PathBuf) {
    let mut harness = launch_default(&create_temp_directory());
    let path = harness.directory.path().join(name);
    add_named_ball(&mut harness, "a");
    harness.run_file_action(FileAction::Save, &path);
    (harness, path)
}

fn is_conflict_prompt_shown(harness: &mut AppHarness) -> bool {
    !harness.find_widgets("Keep both").is_empty()
}

#[track_caller]
fn assert_balls(path: &Path, expected: &[&str]) {
    assert_eq!(collect_ball_names(&open_file(path)), make_name_set(expected));
}

/// Presses Ctrl+S, and accepts the existing file that the file picker suggests.
fn save_over_suggested_file(harness: &mut AppHarness) {
    harness.press_shortcut(Key::S);
    harness.advance_time(0.1);
    harness.press_key(Key::Enter);
    harness.click_widget("Overwrite");
    harness.advance_time(0.1);
}

/// Quits, launches again, and opens the only autosave.
fn quit_and_recover(mut harness: AppHarness) -> AppHarness {
    harness.quit();
    let mut harness = launch_default(&harness.directory);
    harness.click_widget("Open");
    harness.advance_time(0.1);
    harness
}

#[test]
fn keeping_both_leaves_the_other_windows_file_and_saves_beside_it() {
    let (mut first, path) = launch_and_save("mine.toml");
    let mut second = launch_with_file(&path, &first.directory);
    add_named_ball(&mut second, "second");
    second.quit();
    add_named_ball(&mut first, "first");
    first.press_shortcut(Key::S);
    assert!(is_conflict_prompt_shown(&mut first));
    assert_balls(&path, &["a", "second"]);

    first.click_widget("Keep both");
    let alternative = path.with_file_name("mine-2.toml");
    assert_balls(&alternative, &["a", "first"]);
    add_named_ball(&mut first, "later");
    first.press_shortcut(Key::S);
    first.quit();
    assert_balls(&alternative, &["a", "first", "later"]);
    assert_balls(&path, &["a", "second"]);
    assert!(list_autosaves(&first.directory).is_empty());
}

#[test]
fn replacing_keeps_a_copy_and_asks_again_after_a_further_change() {
    let (mut harness, path) = launch_and_save("mine.toml");
    fs::write(&path, "scene = 'drop'").unwrap();
    harness.press_shortcut(Key::S);
    assert!(is_conflict_prompt_shown(&mut harness));
    fs::write(&path, OTHER_SCENE).unwrap();
    harness.click_widget("Replace");
    assert!(is_conflict_prompt_shown(&mut harness));
    assert_balls(&path, &["other"]);

    harness.click_widget("Replace");
    assert_balls(&path, &["a"]);
    let [copy] = &harness.app.session.list_unsaved_work()[..] else { panic!("expected one copy") };
    assert_eq!((copy.title.as_str(), fs::read_to_string(&copy.path).unwrap().as_str()), ("mine", OTHER_SCENE));
    add_named_ball(&mut harness, "b");
    harness.press_shortcut(Key::S);
    assert_balls(&path, &["a", "b"]);
}

#[test]
fn a_file_is_not_replaced_if_no_copy_can_be_kept() {
    let directory = create_temp_directory();
    fs::write(directory.path().join("data"), "not a directory").unwrap();
    let (mut harness, path) = (launch_default(&directory), directory.path().join("mine.toml"));
    harness.run_file_action(FileAction::Save, &path);
    fs::write(&path, OTHER_SCENE).unwrap();
    harness.press_shortcut(Key::S);
    harness.click_widget("Replace");
    assert!(harness.app.get_notice_text().is_some());
    assert_balls(&path, &["other"]);
}

#[test]
fn cancelling_writes_nothing_and_autosaves_the_work_that_the_file_has_lost() {
    let (mut harness, path) = launch_and_save("mine.toml");
    assert!(harness.app.session.shared.autosave.flush(NO_PROGRESS).unwrap().is_empty());
    fs::write(&path, OTHER_SCENE).unwrap();
    harness.press_shortcut(Key::S);
    assert!(is_conflict_prompt_shown(&mut harness));
    harness.press_key(Key::Num4);
    assert_eq!(harness.get_simulation().start.scene.name, "bounce", "the prompt takes all keys");
    harness.press_key(Key::Escape);
    assert!(!is_conflict_prompt_shown(&mut harness));
    harness.press_shortcut(Key::S);
    harness.click_widget("Cancel");
    harness.send_command(SimulationCommand::LoadPreset(0));
    harness.quit();
    assert_balls(&path, &["other"]);
    assert_eq!(read_autosaved_names(&harness.directory), [make_name_set(&["a"])].into());
}

#[test]
fn the_content_decides_and_not_the_modification_time() {
    let (mut harness, path) = launch_and_save("mine.toml");
    let write_at = |text: String, time| {
        fs::write(&path, text).unwrap();
        fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    };
    write_at(fs::read_to_string(&path).unwrap(), std::time::UNIX_EPOCH);
    add_named_ball(&mut harness, "b");
    harness.press_shortcut(Key::S);
    assert_balls(&path, &["a", "b"]);

    // The length and the time stay the same.
    let time = path.metadata().unwrap().modified().unwrap();
    write_at(fs::read_to_string(&path).unwrap().replace("mine b", "mine c"), time);
    harness.press_shortcut(Key::S);
    assert!(is_conflict_prompt_shown(&mut harness));
    assert_balls(&path, &["a", "c"]);
}

#[test]
fn an_opened_file_that_has_changed_needs_more_than_the_pickers_confirmation() {
    let (_saver, path) = launch_and_save("mine.toml");
    for is_changed in [false, true] {
        let mut harness = launch_default(&create_temp_directory());
        harness.run_file_action(FileAction::Open, &path);
        add_named_ball(&mut harness, "b");
        if is_changed {
            fs::write(&path, OTHER_SCENE).unwrap();
        }
        save_over_suggested_file(&mut harness);
        assert_eq!(is_conflict_prompt_shown(&mut harness), is_changed);
        assert_balls(&path, if is_changed { &["other"] } else { &["a", "b"] });
    }
}

#[test]
fn a_deleted_file_is_written_again_without_a_prompt() {
    let (mut harness, path) = launch_and_save("mine.toml");
    fs::remove_file(&path).unwrap();
    harness.press_shortcut(Key::S);
    assert_balls(&path, &["a"]);

    // A new seed starts a new draft, for which an existing file would be backed up.
    let mut harness = launch_with_file(&path, &harness.directory);
    harness.send_command(SimulationCommand::NewSeed);
    add_named_ball(&mut harness, "b");
    fs::remove_file(&path).unwrap();
    harness.quit();
    assert!(collect_ball_names(&open_file(&path)).contains("b"));
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_that_an_editor_has_replaced_is_a_changed_file() {
    let (mut harness, target) = launch_and_save("target.toml");
    let link = target.with_file_name("link.toml");
    std::os::unix::fs::symlink(&target, &link).unwrap();
    harness.run_file_action(FileAction::Save, &link);
    assert!(!is_conflict_prompt_shown(&mut harness));
    fs::remove_file(&link).unwrap();
    fs::write(&link, OTHER_SCENE).unwrap();
    harness.press_shortcut(Key::S);
    assert!(is_conflict_prompt_shown(&mut harness));
    assert_balls(&link, &["other"]);
}

#[test]
fn a_file_that_is_created_after_it_was_picked_is_not_replaced() {
    for action in [FileAction::Save, FileAction::SaveReplay, FileAction::SavePuzzle] {
        let mut harness = AppHarness::from_preset("workshop", "blank");
        let path = harness.directory.path().join("mine.toml");
        harness.use_tool(Key::B, &[[2.0, 9.0]]);
        harness.use_tool(Key::W, &[[1.0, 7.0], [5.0, 4.0]]);
        harness.run_command(AppCommand::MakePuzzle);
        harness.use_tool(Key::Z, &[[20.0, 2.0], [8.0, 0.0]]);
        harness.use_tool(Key::V, &[[3.0, 5.5]]);
        harness.app.request_file_action(action, &path);
        fs::write(&path, OTHER_SCENE).unwrap();
        harness.click_widget("Keep both");
        assert_balls(&path, &["other"]);
        let is_puzzle = open_file(&path.with_file_name("mine-2.toml")).puzzle.is_some();
        assert_eq!([is_puzzle, harness.app.get_puzzle_attempt().is_some()], [action == FileAction::SavePuzzle; 2]);
    }
}

#[test]
fn quitting_asks_before_it_replaces_a_final_file_that_has_changed_or_been_created() {
    for (exists_at_launch, choice) in [(true, "Keep both"), (true, "Replace"), (false, "Keep both"), (false, "Replace")]
    {
        let directory = create_temp_directory();
        let path = directory.path().join("mine.toml");
        if exists_at_launch {
            fs::write(&path, "scene = 'bounce'").unwrap();
        }
        let source = exists_at_launch.then(|| FileStamp::read(&path));
        let paths = SessionPaths { source, final_files: vec![(path.clone(), SaveFormat::State)], data_directory: None };
        let mut harness = AppHarness::launch(load_preset("bounce", "pair", &[]), paths, &directory);
        add_named_ball(&mut harness, "a");
        fs::write(&path, OTHER_SCENE).unwrap();
        harness.press_shortcut(Key::Q);
        harness.click_widget("Cancel");
        assert!(!harness.app.has_closed() && harness.app.get_close_error().is_none());
        assert_balls(&path, &["other"]);

        harness.press_shortcut(Key::Q);
        harness.click_widget(choice);
        assert!(harness.app.has_closed(), "{:?}", harness.app.get_close_error());
        if choice == "Replace" {
            assert_balls(&path, &["a"]);
            assert_eq!(read_autosaved_names(&directory), [make_name_set(&["other"])].into());
        } else {
            assert_balls(&path, &["other"]);
            assert_balls(&path.with_file_name("mine-2.toml"), &["a"]);
            assert!(list_autosaves(&directory).is_empty());
        }
    }
}

#[test]
fn quitting_directly_after_a_save_waits_for_the_answer() {
    let (mut harness, path) = launch_and_save("mine.toml");
    fs::write(&path, OTHER_SCENE).unwrap();
    harness.send_events([Key::S, Key::Q].into_iter().flat_map(|key| make_key_events(key, Modifiers::COMMAND)));
    assert!(!harness.app.has_closed());
    harness.click_widget("Keep both");
    assert!(harness.app.has_closed());
    assert_balls(&path, &["other"]);
    assert_balls(&path.with_file_name("mine-2.toml"), &["a"]);
}

#[test]
fn of_two_windows_that_close_together_only_one_replaces_their_file() {
    let (first, path) = launch_and_save("mine.toml");
    let windows = ["b", "c"].map(|name| {
        let mut harness = launch_with_file(&path, &first.directory);
        add_named_ball(&mut harness, name);
        harness
    });
    let sessions = windows.each_ref().map(|harness| &harness.app.session.shared);
    let results = std::thread::scope(|scope| {
        sessions.map(|shared| scope.spawn(|| shared.close(None, NO_PROGRESS))).map(|thread| thread.join().unwrap())
    });
    let errors = Vec::from_iter(results.into_iter().filter_map(Result::err));
    assert!(errors.len() == 1 && errors[0].to_string().contains("mine.toml was not replaced"), "{errors:?}");
    for shared in sessions {
        shared.abandon();
    }
    let mut versions = read_autosaved_names(&first.directory);
    versions.insert(collect_ball_names(&open_file(&path)));
    assert_eq!(versions, [make_name_set(&["a", "b"]), make_name_set(&["a", "c"])].into());
}

#[test]
fn quitting_autosaves_work_whose_file_has_been_overwritten_or_deleted() {
    for is_deleted in [false, true] {
        let (mut harness, path) = launch_and_save("mine.toml");
        harness.app.session.shared.autosave.flush(NO_PROGRESS).unwrap();
        if is_deleted { fs::remove_file(&path) } else { fs::write(&path, OTHER_SCENE) }.unwrap();
        harness.quit();
        assert_eq!(read_autosaved_names(&harness.directory), [make_name_set(&["a"])].into());
    }
}

#[test]
fn recovered_work_is_saved_to_its_own_file() {
    // An autosave's title would lose the dot, the brackets and the end of this name.
    let (mut harness, path) = launch_and_save("v1.2 [[balls]] of the teacher's long, long # élan.toml");
    // The second recovery reads an autosave that the recovered work has written.
    for name in ["b", "c"] {
        add_named_ball(&mut harness, name);
        harness = quit_and_recover(harness);
    }
    save_over_suggested_file(&mut harness);
    harness.quit();
    assert_balls(&path, &["a", "b", "c"]);
    assert!(list_autosaves(&harness.directory).is_empty());
}

#[test]
fn recovered_work_does_not_replace_a_file_that_changed_while_no_window_was_open() {
    let (mut harness, path) = launch_and_save("mine.toml");
    add_named_ball(&mut harness, "b");
    harness.quit();
    fs::write(&path, OTHER_SCENE).unwrap();
    let mut harness = quit_and_recover(harness);
    save_over_suggested_file(&mut harness);
    harness.click_widget("Keep both");
    assert_balls(&path, &["other"]);
    assert_balls(&path.with_file_name("mine-2.toml"), &["a", "b"]);
}

#[test]
fn an_autosave_of_an_earlier_release_opens_and_suggests_the_name_in_its_title() {
    for (autosave_name, suggested_name) in [
        ("autosave-bounce.my track.0123456789ab-0.toml", "my track.toml"),
        ("autosave-bounce.pair.0123456789ab-0.toml", "bounce.toml"),
        ("autosave-bounce.1.toml", "bounce.toml"),
    ] {
        let directory = create_temp_directory();
        fs::create_dir(directory.path().join("data")).unwrap();
        fs::write(directory.path().join("data").join(autosave_name), OTHER_SCENE).unwrap();
        let mut harness = launch_default(&directory);
        harness.click_widget("Open");
        harness.advance_time(0.1);
        assert_eq!(collect_ball_names(&harness.get_snapshot().to_state_document()), make_name_set(&["other"]));
        harness.press_shortcut(Key::S);
        assert!(!harness.find_widgets(suggested_name).is_empty(), "{autosave_name}");
    }
}
