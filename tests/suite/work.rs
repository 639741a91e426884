//! The user's edits are never lost.

mod conflicts;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bouncebox::files::{self, to_text};
use bouncebox::model::input::{Edit, Input};
use bouncebox::model::{Ball, Document, ListedBall};
use bouncebox::session::{
    ConflictResolution, FileStamp, RecoveryDirectory, SaveFormat, SessionPaths, SimulationCommand,
};
use bouncebox::window::{AppCommand, FileAction};
use egui::{Key, Modifiers};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use crate::app_harness::*;
use crate::support::*;
use crate::window::wait_until;

/// Adds a ball called `mine {name}`, so that it can be found in saved files.
fn add_named_ball(harness: &mut AppHarness, name: &str) {
    let ball = Ball { radius: 0.05, ..make_ball(1.0, 5.0) };
    let listed = ListedBall { name: Some(format!("mine {name}").into()), ..ball.into() };
    harness.send_command(SimulationCommand::ApplyInput(make_add_input(listed)));
}

/// Returns the names from `add_named_ball` in `document`: among its balls, its pending inputs and its setup.
fn collect_ball_names(document: &Document) -> BTreeSet<String> {
    let added = document.inputs.inputs().iter().flat_map(|(_, input)| match input {
        Input::Edit(Edit::Change(changes)) => &changes.added[..],
        _ => &[],
    });
    let names =
        document.get_listed_balls().iter().map(|listed| listed.name.as_deref()).chain(added.map(|part| part.name()));
    let names = names.filter_map(|name| name?.strip_prefix("mine "));
    names.map(String::from).chain(document.setup.iter().flat_map(|setup| collect_ball_names(&setup.document))).collect()
}

fn make_name_set(names: &[&str]) -> BTreeSet<String> {
    names.iter().map(|&name| name.into()).collect()
}

fn list_autosaves(directory: &TempDir) -> Vec<PathBuf> {
    RecoveryDirectory::new(Some(directory.path().join("data")))
        .list_autosaves()
        .into_iter()
        .map(|unsaved| unsaved.path)
        .collect()
}

fn read_autosaved_names(directory: &TempDir) -> BTreeSet<BTreeSet<String>> {
    list_autosaves(directory).iter().map(|path| collect_ball_names(&open_file(path))).collect()
}

fn launch_default(directory: &Rc<TempDir>) -> AppHarness {
    AppHarness::launch(load_preset("bounce", "pair", &[]), SessionPaths::default(), directory)
}

/// Launches the app as `bouncebox FILE --save FILE` would.
fn launch_with_file(path: &Path, directory: &Rc<TempDir>) -> AppHarness {
    let paths = SessionPaths {
        source: Some(FileStamp::read(path)),
        final_files: vec![(path.into(), SaveFormat::State)],
        data_directory: None,
    };
    AppHarness::launch(open_file(path), paths, directory)
}

#[test]
fn an_edit_reaches_the_disk_with_no_quit_and_the_next_launch_offers_it() {
    let directory = create_temp_directory();
    let mut harness = launch_default(&directory);
    add_named_ball(&mut harness, "a");
    wait_until("the autosave", || !harness.app.session.shared.autosave.is_busy());
    assert!(
        launch_default(&directory).app.get_offered_autosaves().is_empty(),
        "a running window's autosave must not be offered"
    );
    drop(harness);
    wait_until("releasing the lock", || !list_autosaves(&directory).is_empty());
    let mut harness = launch_default(&directory);
    let [offer] = harness.app.get_offered_autosaves() else { panic!("expected one offered autosave") };
    assert_eq!((offer.scene.as_str(), offer.title.as_str()), ("bounce", "pair"));
    harness.run_command(AppCommand::Open(offer.path.clone()));
    assert_eq!(collect_ball_names(&harness.get_snapshot().to_state_document()), make_name_set(&["a"]));
}

#[test]
fn closing_autosaves_each_edited_scene_and_no_other() {
    let mut harness = AppHarness::from_preset("magnet", "classic");
    harness.send_events(make_key_events(Key::F, Modifiers::NONE));
    harness.run_command(AppCommand::SwitchScene(0));
    harness.step_forward(3);
    harness.quit();
    let [saved] = &list_autosaves(&harness.directory)[..] else { panic!("expected one autosave") };
    assert_eq!(get_param(&run_document(open_file(saved), 0.0), "strength"), -700.0);
}

#[test]
fn loading_a_preset_neither_loses_edits_nor_overwrites_their_file() {
    let directory = create_temp_directory();
    let mut harness = launch_default(&directory);
    add_named_ball(&mut harness, "a");
    harness.send_command(SimulationCommand::LoadPreset(3));
    harness.quit();
    assert_eq!(read_autosaved_names(&directory), [make_name_set(&["a"])].into());

    let (directory, text) =
        (create_temp_directory(), "scene = 'magnet'\nballs = [{ position = [1, 1], name = 'mine old' }]");
    let path = directory.path().join("mine.toml");
    std::fs::write(&path, text).unwrap();
    let mut harness = launch_with_file(&path, &directory);
    harness.send_command(SimulationCommand::LoadPreset(1));
    harness.quit();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
    let mut harness = launch_with_file(&path, &directory);
    add_named_ball(&mut harness, "new");
    harness.send_command(SimulationCommand::LoadPreset(1));
    harness.run_command(AppCommand::SwitchScene(1));
    harness.quit();
    assert_eq!(
        (collect_ball_names(&open_file(&path)), list_autosaves(&directory)),
        (make_name_set(&["old", "new"]), Vec::new())
    );
}

#[test]
fn a_restart_after_reopening_restores_what_was_built() {
    for (scene, name) in
        [("bounce", "classic"), ("bounce", "pair"), ("bounce", "galton"), ("drop", "classic"), ("magnet", "orbits")]
    {
        let mut harness = AppHarness::from_preset(scene, name);
        add_named_ball(&mut harness, "a");
        let built = harness.get_simulation().compute_state_hash();
        harness.step_forward(40);
        harness.send_command(SimulationCommand::ApplyInput(Input::Set(
            harness.get_simulation().params.find("restitution").unwrap(),
            0.25,
        )));
        let (played, path) =
            (harness.get_simulation().compute_state_hash(), harness.directory.path().join("mine.toml"));
        // Save and reopen twice, because a reopened file must preserve its setup when it is saved again.
        for _ in 0..2 {
            harness.run_file_action(FileAction::Save, &path);
            harness = launch_with_file(&path, &harness.directory);
        }
        assert_eq!((harness.get_simulation().step, harness.get_simulation().compute_state_hash()), (40, played));
        harness.send_events(make_key_events(Key::R, Modifiers::NONE));
        assert_eq!(
            (
                harness.get_simulation().step,
                harness.get_simulation().compute_state_hash(),
                get_param(harness.get_simulation(), "restitution")
            ),
            (0, built, 0.25)
        );
    }
}

#[test]
fn a_file_saved_before_any_play_restarts_as_it_has_been_edited() {
    for name in ["classic", "collision"] {
        let text = to_text(&AppHarness::from_preset("bounce", name).get_snapshot().to_state_document());
        assert_eq!(text.contains("[start]"), name == "classic", "listed balls are not written twice");
        let edited = files::parse(&text.replacen("mass = 1.0", "mass = 7.0", 1)).unwrap();
        let mut harness = AppHarness::launch(edited, SessionPaths::default(), &create_temp_directory());
        harness.send_command(SimulationCommand::Restart);
        assert!(get_balls(harness.get_simulation()).iter().any(|ball| ball.mass == 7.0));
    }
}

#[test]
fn two_windows_that_close_together_each_keep_their_work() {
    let directory = create_temp_directory();
    let mut harnesses = [launch_default(&directory), launch_default(&directory)];
    harnesses.iter_mut().zip(["a", "b"]).for_each(|(harness, name)| add_named_ball(harness, name));
    let sessions = harnesses.each_ref().map(|harness| &harness.app.session.shared);
    std::thread::scope(|scope| {
        sessions.into_iter().for_each(|session| _ = scope.spawn(|| session.close(None, NO_PROGRESS).unwrap()))
    });
    assert_eq!(read_autosaved_names(&directory), [make_name_set(&["a"]), make_name_set(&["b"])].into());
}

#[test]
fn an_autosave_survives_an_undo_and_is_deleted_once_its_work_is_saved() {
    let directory = create_temp_directory();
    std::fs::create_dir(directory.path().join("data")).unwrap();
    // This is the file name that 0.2.0 used.
    let text = "scene = 'bounce'\nballs = [{ position = [1, 1], name = 'mine old' }]";
    std::fs::write(directory.path().join("data/autosave-bounce.1.toml"), text).unwrap();
    let mut harness = launch_default(&directory);
    harness.run_command(AppCommand::Open(harness.app.get_offered_autosaves()[0].path.clone()));
    harness.send_command(SimulationCommand::Undo);
    harness.quit();
    assert_eq!(read_autosaved_names(&directory), [make_name_set(&["old"])].into());

    let mut harness = launch_default(&directory);
    harness.run_command(AppCommand::Open(list_autosaves(&directory).remove(0)));
    harness.run_file_action(FileAction::Save, &directory.path().join("own.toml"));
    harness.quit();
    assert_eq!(
        (collect_ball_names(&open_file(&directory.path().join("own.toml"))), list_autosaves(&directory)),
        (make_name_set(&["old"]), Vec::new())
    );
}

#[test]
fn the_window_stays_open_while_it_cannot_save() {
    let directory = create_temp_directory();
    std::fs::write(directory.path().join("data"), "a file is in the way").unwrap();
    let mut harness = launch_default(&directory);
    add_named_ball(&mut harness, "a");
    wait_until("the warning", || {
        harness.send_events([]);
        harness.app.get_notice_text().is_some_and(|notice| notice.contains("not being autosaved"))
    });
    harness.send_command(SimulationCommand::LoadPreset(3));
    harness.send_events(make_key_events(Key::Q, Modifiers::COMMAND));
    assert!(!harness.app.has_closed() && harness.app.get_close_error().unwrap().contains("cannot write"));
    harness.run_command(AppCommand::CancelQuit);
    add_named_ball(&mut harness, "b");
    harness.run_file_action(FileAction::SaveAllAndQuit, directory.path());
    assert!(harness.app.has_closed());
    let saved_names =
        ["bounce.toml", "bounce-2.toml"].map(|name| collect_ball_names(&open_file(&directory.path().join(name))));
    assert_eq!(BTreeSet::from(saved_names), [make_name_set(&["a"]), make_name_set(&["b"])].into());
}

/// Performs random actions in the app, and models which balls must still be in some file.
///
/// The model is independent of the autosave logic. It holds each ball that was added and has not been discarded. A ball
/// is discarded when its addition is undone, its autosave is discarded, or its file is overwritten.
struct WorkModel {
    harness: AppHarness,
    rng: Xoshiro256PlusPlus,
    expected: BTreeSet<String>,
    /// The undo and redo stacks of each scene. An entry is the name of the ball that it added, if any.
    undo_stacks: HashMap<usize, [Vec<Option<String>>; 2]>,
    built_count: usize,
    log: Vec<String>,
}

impl WorkModel {
    fn list_saved_files(&self) -> Vec<PathBuf> {
        let paths = ["a.toml", "b.toml", "c.toml"].map(|name| self.harness.directory.path().join(name));
        paths.into_iter().filter(|path| path.exists()).collect()
    }

    fn record_change(&mut self, added_name: Option<String>) {
        let [undos, redos] = self.undo_stacks.entry(self.harness.app.session.current_scene()).or_default();
        undos.push(added_name);
        redos.clear();
    }

    fn send_undoable_command(&mut self, command: SimulationCommand) {
        self.harness.send_command(command);
        self.record_change(None);
    }

    fn discard_expected(&mut self, path: &Path) {
        let discarded = collect_ball_names(&open_file(path));
        self.expected.retain(|name| !discarded.contains(name));
    }

    /// Ends the session and starts another. With `crashes`, it ends as if by a crash after the last autosave.
    fn relaunch(&mut self, crashes: bool) {
        if crashes {
            self.harness.app.session.shared.autosave.flush(NO_PROGRESS).unwrap();
            self.harness.run_command(AppCommand::QuitWithoutSaving);
        } else {
            self.harness.quit();
        }
        let (directory, saved_files) = (self.harness.directory.clone(), self.list_saved_files());
        let found: BTreeSet<_> = saved_files
            .iter()
            .chain(&list_autosaves(&directory))
            .flat_map(|path| collect_ball_names(&open_file(path)))
            .collect();
        assert!(self.expected.is_subset(&found), "{:#?} lost some balls; found only {found:?}", self.log);
        self.undo_stacks.clear();
        self.harness = match saved_files.choose(&mut self.rng).filter(|_| self.rng.random()) {
            Some(path) => launch_with_file(path, &directory),
            None => launch_default(&directory),
        };
    }

    fn perform_random_action(&mut self) {
        let (choice, unsaved) = (self.rng.random_range(0..100), self.harness.app.session.list_unsaved_work());
        let (step_range, scene) =
            (self.harness.get_snapshot().input_history.get_step_range(), self.harness.app.session.current_scene());
        self.log.push(format!(
            "{choice} in scene {scene} at {} of {step_range:?}, expecting {:?}",
            self.harness.get_simulation().step,
            self.expected
        ));
        match choice {
            0..25 => {
                self.built_count += 1;
                add_named_ball(&mut self.harness, &self.built_count.to_string());
                self.expected.insert(self.built_count.to_string());
                self.record_change(Some(self.built_count.to_string()));
            }
            25..35 => self.harness.step_forward(self.rng.random_range(1..4)),
            35..40 => self.harness.send_command(SimulationCommand::Seek(self.rng.random_range(step_range))),
            40..46 => self.send_undoable_command(SimulationCommand::Restart),
            46..48 => self.send_undoable_command(SimulationCommand::NewSeed),
            48..50 => self.send_undoable_command(SimulationCommand::StartHere),
            50..55 => {
                let (name, value) =
                    *[("restitution", 0.5), ("density", 2.0), ("arrows", 1.0)].choose(&mut self.rng).unwrap();
                self.send_undoable_command(SimulationCommand::ApplyInput(Input::Set(
                    self.harness.get_simulation().params.find(name).unwrap(),
                    value,
                )));
            }
            55..61 => {
                let preset = self.rng.random_range(0..3);
                self.send_undoable_command(SimulationCommand::LoadPreset(preset));
            }
            61..76 => {
                let (from, command) =
                    if choice < 72 { (0, SimulationCommand::Undo) } else { (1, SimulationCommand::Redo) };
                self.harness.send_command(command);
                let undo_stacks = self.undo_stacks.entry(scene).or_default();
                let Some(entry) = undo_stacks[from].pop() else { return };
                entry.iter().for_each(|name| {
                    _ = if from == 0 { self.expected.remove(name) } else { self.expected.insert(name.clone()) }
                });
                undo_stacks[1 - from].push(entry);
            }
            76..79 => self.harness.run_command(AppCommand::SwitchScene(*[0, 1, 3].choose(&mut self.rng).unwrap())),
            79..85 => {
                let path =
                    self.harness.directory.path().join(["a.toml", "b.toml", "c.toml"].choose(&mut self.rng).unwrap());
                path.exists().then(|| self.discard_expected(&path));
                self.harness
                    .run_file_action(*[FileAction::Save, FileAction::SaveReplay].choose(&mut self.rng).unwrap(), &path);
                // Another scene in this window may have been saved there since this one was.
                self.harness.run_command(AppCommand::ResolveConflict(Some(ConflictResolution::Replace)));
                self.expected.extend(collect_ball_names(&open_file(&path)));
            }
            85..92 => {
                let paths: Vec<_> = self
                    .list_saved_files()
                    .into_iter()
                    .chain(unsaved.into_iter().map(|unsaved_file| unsaved_file.path))
                    .collect();
                let Some(path) = paths.choose(&mut self.rng) else { return };
                self.harness.run_command(AppCommand::Open(path.clone()));
                self.record_change(None);
            }
            92..94 => {
                let Some(unsaved) = unsaved.choose(&mut self.rng) else { return };
                self.discard_expected(&unsaved.path);
                self.harness.run_command(AppCommand::DiscardAutosaves(vec![unsaved.path.clone()]));
                self.harness.run_command(AppCommand::HideUnsaved);
            }
            94..97 => _ = self.harness.app.session.shared.autosave.flush(NO_PROGRESS).unwrap(),
            _ => self.relaunch(choice == 99),
        }
    }
}

#[test]
fn every_added_ball_that_is_not_discarded_is_saved_in_some_file() {
    let seed_count = u64::from(get_seed_count(60));
    for seed in 0..seed_count {
        let (harness, rng) = (launch_default(&create_temp_directory()), Xoshiro256PlusPlus::seed_from_u64(seed));
        let (expected, undo_stacks, log) = (BTreeSet::new(), HashMap::new(), vec![format!("seed {seed}")]);
        let mut model = WorkModel { harness, rng, expected, undo_stacks, built_count: 0, log };
        (0..60).for_each(|_| model.perform_random_action());
        model.relaunch(false);
    }
}
