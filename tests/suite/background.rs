//! Tests of the simulation thread and background jobs, with frames that do not wait for them.

use std::time::Duration;

use bouncebox::integrator::steps_to_seconds;
use bouncebox::model::input::Input;
use bouncebox::session::{SaveFormat, SessionPaths, SimulationCommand};
use bouncebox::window::{AppCommand, FileAction};
use egui::{Event, Key, Modifiers, PointerButton, pos2};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::app_harness::*;
use crate::support::*;
use crate::window::wait_until;

/// Launches the app on a scene whose first step would take minutes, and waits until that step has begun.
fn launch_with_slow_step() -> AppHarness {
    let settings = [("count", "300000"), ("gravity", "1e6"), ("speed", "1e6"), ("restitution", "1")];
    let directory = create_temp_directory();
    let paths = SessionPaths {
        final_files: vec![(directory.path().join("end.toml"), SaveFormat::State)],
        ..SessionPaths::default()
    };
    let mut harness = AppHarness::launch(load_preset("bounce", "classic", &settings), paths, &directory);
    harness.app.sync_timeout = Duration::ZERO;
    harness.send_events(make_key_events(Key::Space, Modifiers::NONE));
    run_frames_until(&mut harness, "a step", |harness| {
        harness.app.session.get_worker_status().is_some_and(|status| status.step_progress > Some(0.0))
    });
    harness
}

#[track_caller]
fn run_frames_until(harness: &mut AppHarness, description: &str, condition: impl Fn(&AppHarness) -> bool) {
    wait_until(description, || {
        harness.send_events([]);
        condition(harness)
    });
}

#[test]
fn a_pause_cancels_a_long_step_and_leaves_the_scene_as_it_was() {
    let mut harness = launch_with_slow_step();
    let start = harness.get_simulation().compute_state_hash();
    harness.send_events(make_key_events(Key::Space, Modifiers::NONE));
    run_frames_until(&mut harness, "the end of the step", |harness| !harness.app.session.has_pending_output());
    assert_eq!((harness.get_simulation().step, harness.get_simulation().compute_state_hash()), (0, start));
}

#[test]
fn quitting_saves_an_edit_that_is_queued_behind_a_long_step() {
    let mut harness = launch_with_slow_step();
    harness.send_command(SimulationCommand::ApplyInput(Input::Set(
        harness.get_simulation().params.find("slowdown").unwrap(),
        3.0,
    )));
    harness.send_events(make_key_events(Key::Q, Modifiers::COMMAND));
    run_frames_until(&mut harness, "closing the app", |harness| harness.app.has_closed());
    let saved = run_document(open_file(&harness.directory.path().join("end.toml")), 0.0);
    assert_eq!((saved.step, get_param(&saved, "slowdown")), (0, 3.0));
}

#[test]
fn a_long_seek_and_a_long_export_can_be_cancelled() {
    let directory = create_temp_directory();
    let year_long_document = bouncebox::files::parse("scene = 'bounce'\nduration = 3e7").unwrap();
    let mut harness = AppHarness::launch(year_long_document, SessionPaths::default(), &directory);
    harness.app.sync_timeout = Duration::ZERO;
    harness.send_command(SimulationCommand::Seek(u64::MAX));
    run_frames_until(&mut harness, "progress", |harness| {
        harness.app.session.published().seek_progress > Some(0.0) && harness.get_simulation().step > 100_000
    });
    harness.run_command(AppCommand::StopStepping);
    run_frames_until(&mut harness, "the end of the seek", |harness| !harness.app.session.has_pending_output());
    assert_eq!(harness.app.session.published().position, harness.get_simulation().step);

    // Without a display, the animation export never receives its first frame.
    harness.run_file_action(FileAction::ExportAnimation, &directory.path().join("film.gif"));
    wait_until("creating the output file", || directory.path().read_dir().unwrap().count() == 1);
    harness.app.session.iter_jobs().for_each(|job| job.cancel());
    wait_until("deleting the output file", || directory.path().read_dir().unwrap().count() == 0);
}

#[test]
fn a_cancelled_save_or_open_leaves_the_old_file() {
    let directory = create_temp_directory();
    let (path, document) = (
        directory.path().join("big.toml"),
        run_document(load_preset("bounce", "gas", &[]), 0.0).to_state_document(&Default::default()),
    );
    let create_output = || bouncebox::files::OutputFile::create(&path).unwrap();
    bouncebox::files::write(&document, create_output(), NO_PROGRESS).unwrap();
    let (before, cancelling_progress) =
        (std::fs::read(&path).unwrap(), bouncebox::progress::Progress::new(&|fraction| fraction < 0.15));
    assert!(
        bouncebox::files::write(&load_preset("bounce", "pair", &[]), create_output(), cancelling_progress).is_err()
    );
    assert!(bouncebox::files::open(&path, cancelling_progress).unwrap_err().is::<bouncebox::progress::Cancelled>());
    assert!(std::fs::read(&path).unwrap() == before && directory.path().read_dir().unwrap().count() == 1);
}

#[test]
fn the_replay_is_exact_for_any_input_timing() {
    for (seed, scene) in [(0, "bounce"), (1, "magnet")] {
        let mut harness = AppHarness::launch(
            load_preset(scene, "classic", &[("count", "2500")]),
            SessionPaths::default(),
            &create_temp_directory(),
        );
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        harness.app.sync_timeout = Duration::ZERO;
        harness.send_events(make_key_events(Key::Space, Modifiers::NONE));
        let mut max_step = 0;
        for _ in 0..300 {
            max_step = max_step.max(harness.get_simulation().step);
            let position = pos2(rng.random_range(200.0..700.0), rng.random_range(200.0..500.0));
            let pointer_button = *[PointerButton::Primary, PointerButton::Secondary].choose(&mut rng).unwrap();
            match rng.random_range(0..20) {
                0..12 => harness.send_events([Event::PointerMoved(position)]),
                12..17 => {
                    harness.send_events([make_button_event(position, pointer_button, rng.random(), Modifiers::NONE)])
                }
                17 => harness.send_events(make_key_events(Key::Space, Modifiers::NONE)),
                18 if rng.random_bool(0.3) => harness.send_events(make_key_events(Key::Z, Modifiers::COMMAND)),
                _ => harness.send_events(make_key_events(Key::Delete, Modifiers::NONE)),
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        harness.app.sync_timeout = Duration::from_secs(600);
        harness.run_command(AppCommand::StopStepping);
        assert!(max_step > 0);
        assert_eq!(
            run_document(harness.get_snapshot().to_replay_document(), steps_to_seconds(harness.get_simulation().step))
                .compute_state_hash(),
            harness.get_simulation().compute_state_hash()
        );
    }
}
