//! The clock, rewind, undo and replays.

use std::sync::atomic::{AtomicU32, Ordering};

use bouncebox::files::{self, presets};
use bouncebox::integrator::{Clock, STEP};
use bouncebox::model::input::{Edit, Input, InputScript};
use bouncebox::model::{Changes, Document, Handle, PartKind, Wall};
use bouncebox::progress::{Cancelled, Progress};
use bouncebox::scenes::{PUZZLES, SCENES};
use bouncebox::session::Playback;
use bouncebox::timeline::Timeline;
use glam::DVec2;

use crate::support::*;

fn seek_and_hash(timeline: &mut Timeline, step: u64) -> String {
    timeline.seek(step);
    finish_seek(timeline)
}

fn finish_seek(timeline: &mut Timeline) -> String {
    while timeline.is_seeking() {
        timeline.advance(NO_PROGRESS).unwrap();
    }
    timeline.now().compute_state_hash()
}

fn make_set_input(timeline: &Timeline, name: &str, value: f64) -> Input {
    Input::Set(timeline.now().params.find(name).unwrap(), value)
}

/// Plays 600 steps with clicks, a drag, a change of parameter and edits; returns each step's hash.
fn play_scripted_inputs(timeline: &mut Timeline) -> Vec<String> {
    let scene = timeline.now().start.scene;
    let live_param = scene.params.iter().find(|param| ["restitution", "turns", "spin"].contains(&param.name)).unwrap();
    let mut hashes = Vec::new();
    for step in 0..=600 {
        let edit = |edit| scene.balls.is_some().then_some(Input::Edit(edit));
        let has_walls = timeline.now().scene.balls().is_some_and(|balls| balls.as_system().is_some());
        let make_wall_input = |changes: Changes| has_walls.then(|| changes.into());
        let input = match step {
            40..70 | 90 | 300 => Some(make_pointer_input(2.0 + f64::from(step) / 40.0, 3.0, true)),
            100 | 301 => Some(make_pointer_input(5.0, 3.0, false)),
            120 => Some(Input::Set(live_param, 0.5)),
            150 => make_wall_input(Changes::from_addition(Wall {
                spin: Some(2.0),
                ..Wall::from_points([[2.0, 2.0], [5.0, 2.0]])
            })),
            250 => make_wall_input(Changes::from_replacement(Handle(0), Wall::from_circle([4.0, 3.0], 1.0))),
            350 => make_wall_input(Changes::from_removal(PartKind::Wall.id(Handle(0)))),
            200 => scene.balls.as_ref().map(|_| make_add_input(make_ball(1.0, 5.0))),
            400..430 => edit(Edit::Carry(Handle(0), DVec2::new(f64::from(step) / 100.0, 4.0))),
            440 => edit(Edit::Throw(DVec2::ONE)),
            500 => scene.balls.as_ref().map(|_| make_remove_input(Handle(1))),
            _ => None,
        };
        input.into_iter().for_each(|input| timeline.apply_input(input).unwrap());
        hashes.push(timeline.now().compute_state_hash());
        if step < 600 {
            timeline.advance(NO_PROGRESS).unwrap();
        }
    }
    hashes
}

fn make_documents() -> impl Iterator<Item = Document> {
    let pile = load_preset("bounce", "classic", &[("count", "300"), ("restitution", "0.5")]);
    // Puzzles accept no input while they run.
    SCENES.iter().filter(|&&scene| scene != PUZZLES).map(|scene| presets::load(scene, 0)).chain([pile])
}

#[test]
fn every_step_back_is_exact() {
    for document in make_documents() {
        let mut timeline = Timeline::new(document).unwrap();
        let hashes = play_scripted_inputs(&mut timeline);
        for step in (0..=600).rev().chain([599, 17, 450, 30]) {
            assert_eq!(
                seek_and_hash(&mut timeline, step),
                hashes[step as usize],
                "step {step} of {}",
                timeline.now().start.scene.name
            );
        }
    }
}

#[test]
fn a_puzzle_rewinds_and_replays_exactly() {
    let mut timeline = Timeline::new(load_preset("puzzles", "funnel", &[("solution", "true")])).unwrap();
    let mut hashes = vec![timeline.now().compute_state_hash()];
    for _ in 0..420 {
        timeline.advance(NO_PROGRESS).unwrap();
        hashes.push(timeline.now().compute_state_hash());
    }
    assert_eq!(get_measurement(timeline.now(), "solved"), 1.0);
    let replay = files::parse(&files::to_text(&timeline.take_snapshot().to_replay_document())).unwrap();
    assert_eq!(run_document(replay, 7.0).compute_state_hash(), hashes[420]);
    (0..420).rev().step_by(7).for_each(|step| assert_eq!(seek_and_hash(&mut timeline, step), hashes[step as usize]));
    assert_eq!(get_measurement(timeline.now(), "solved"), 0.0);
}

#[test]
fn a_replay_gives_the_same_hash() {
    for document in make_documents() {
        let mut timeline = Timeline::new(document).unwrap();
        let hashes = play_scripted_inputs(&mut timeline);
        let replay = files::parse(&files::to_text(&timeline.take_snapshot().to_replay_document())).unwrap();
        assert_eq!(replay.duration, Some(600));
        assert_eq!(run_document(replay, 10.0).compute_state_hash(), hashes[600]);
    }
}

#[test]
fn an_input_after_a_rewind_keeps_earlier_history_and_discards_later_history() {
    let inputs =
        InputScript::new(vec![(10, make_pointer_input(1.0, 1.0, true)), (100, make_pointer_input(7.0, 5.0, true))]);
    let mut timeline = Timeline::new(Document { inputs, ..load_preset("magnet", "classic", &[]) }).unwrap();
    let (before, _) = (seek_and_hash(&mut timeline, 49), seek_and_hash(&mut timeline, 50));
    timeline.apply_input(make_set_input(&timeline, "damping", 3.0)).unwrap();
    assert_eq!(timeline.input_history().get_step_range(), 0..=50);
    assert!(!timeline.now().pointer.held);
    assert_eq!(timeline.plot_history().get_series("energy").unwrap().get_samples(0..=100).last().unwrap().step, 50);
    seek_and_hash(&mut timeline, 0);
    assert_eq!(seek_and_hash(&mut timeline, 49), before);
}

#[test]
fn undo_reverts_edits_restarts_and_document_replacements() {
    let mut timeline = Timeline::new(load_preset("bounce", "classic", &[])).unwrap();
    let changes: [fn(&mut Timeline) -> anyhow::Result<()>; 4] = [
        |timeline| timeline.apply_input(make_remove_input(Handle(3))),
        |timeline| timeline.restart().map(drop),
        |timeline| timeline.apply_input(make_set_input(timeline, "count", 40.0)),
        |timeline| Timeline::new(load_preset("bounce", "cradle", &[])).map(|next| timeline.replace(next)),
    ];
    let mut states = Vec::new();
    for change in changes {
        (0..47).for_each(|_| timeline.advance(NO_PROGRESS).unwrap());
        states.push(timeline.now().compute_state_hash());
        timeline.apply_undoable(change).unwrap();
    }
    let last = timeline.now().compute_state_hash();
    for state in states.iter().rev() {
        assert!(timeline.undo());
        assert_eq!(finish_seek(&mut timeline), *state);
    }
    assert!(!timeline.undo());
    while timeline.redo() {}
    assert_eq!(finish_seek(&mut timeline), last);
}

#[test]
fn a_restart_keeps_the_setup_and_a_failed_one_changes_nothing() {
    let mut timeline = Timeline::new(load_preset("bounce", "collision", &[])).unwrap();
    timeline.apply_input(make_add_input(make_moving_ball(2.0, 2.0, 1.0, 0.0))).unwrap();
    let start = timeline.now().compute_state_hash();
    for _ in 0..2 {
        (0..50).for_each(|_| timeline.advance(NO_PROGRESS).unwrap());
        timeline.restart().unwrap();
        assert_eq!(timeline.now().compute_state_hash(), start);
    }
    assert!(timeline.apply_input(make_set_input(&timeline, "width", 3.0)).is_err());
    assert_eq!(timeline.now().compute_state_hash(), start);
    timeline.apply_input(make_set_input(&timeline, "width", 30.0)).unwrap();
    assert_eq!(timeline.now().compute_state_hash(), start);
}

#[test]
fn snapshots_stay_within_their_budget() {
    let settings = [("count", "100000"), ("speed", "0"), ("gravity", "0")];
    let mut timeline = Timeline::new(load_preset("bounce", "classic", &settings)).unwrap();
    for _ in 0..900 {
        timeline.advance(NO_PROGRESS).unwrap();
        assert!(timeline.checkpoints().byte_count() <= 192 << 20);
    }
    assert!(timeline.checkpoints().byte_count() > 150 << 20);
}

#[test]
fn frame_rate_and_stalls_do_not_change_the_result() {
    let inputs = InputScript::new(vec![(20, make_pointer_input(10.0, 9.0, true))]);
    let document = Document { inputs, ..load_preset("bounce", "classic", &[]) };
    let expected: Vec<_> =
        (0..=200).map(|step| run_document(document.clone(), f64::from(step) * STEP).compute_state_hash()).collect();
    for frame_durations in [&[1.0 / 30.0][..], &[1.0 / 60.0], &[1.0 / 144.0], &[0.001], &[0.01, 2.0, 0.01]] {
        let (mut timeline, mut playback) = (Timeline::new(document.clone()).unwrap(), Playback::default());
        for &seconds in frame_durations.iter().cycle() {
            let before = timeline.now().step;
            playback.advance(&mut timeline, Some((seconds, 1.0)), NO_PROGRESS).unwrap();
            assert!(timeline.now().step - before <= (Clock::MAX_FRAME_SECONDS / STEP) as u64 + 1);
            assert_eq!(timeline.now().compute_state_hash(), expected[timeline.now().step as usize]);
            if timeline.now().step > 180 {
                break;
            }
        }
    }
}

#[test]
fn a_cosmetic_change_after_a_rewind_keeps_later_history() {
    let mut timeline = Timeline::new(load_preset("bounce", "classic", &[])).unwrap();
    let hashes = play_scripted_inputs(&mut timeline);
    seek_and_hash(&mut timeline, 50);
    timeline.apply_input(make_set_input(&timeline, "trails", 0.0)).unwrap();
    assert_eq!(seek_and_hash(&mut timeline, 600), hashes[600]);
    let params = &timeline.now().params;
    assert!(!params.get_flag(params.find("trails").unwrap()));
}

#[test]
fn undo_restores_the_plots() {
    let mut timeline = Timeline::new(load_preset("bounce", "collision", &[])).unwrap();
    (0..200).for_each(|_| timeline.advance(NO_PROGRESS).unwrap());
    let change = make_set_input(&timeline, "restitution", 0.5);
    timeline.apply_undoable(|timeline| timeline.apply_input(change)).unwrap();
    timeline.undo();
    finish_seek(&mut timeline);
    assert!(
        timeline
            .plot_history()
            .get_series("energy")
            .unwrap()
            .get_samples(0..=200)
            .map(|sample| sample.step)
            .eq(0..=200)
    );
}

#[test]
fn a_restart_ignores_settings_from_discarded_history() {
    let mut timeline = Timeline::new(load_preset("bounce", "classic", &[])).unwrap();
    timeline.apply_input(make_set_input(&timeline, "slowdown", 2.0)).unwrap();
    (0..60).for_each(|_| timeline.advance(NO_PROGRESS).unwrap());
    timeline.apply_input(make_set_input(&timeline, "gravity", 1.0)).unwrap();
    seek_and_hash(&mut timeline, 30);
    timeline.apply_input(make_pointer_input(5.0, 5.0, true)).unwrap();
    timeline.restart().unwrap();
    let params = &timeline.now().params;
    assert_eq!(["slowdown", "gravity"].map(|name| params.get(params.find(name).unwrap())), [2.0, GRAVITY]);
}

#[test]
fn removing_a_ball_under_a_still_magnet_replays_exactly() {
    let mut timeline = Timeline::new(load_preset("magnet", "classic", &[])).unwrap();
    for step in 0..200 {
        let input = match step {
            10 => Some(make_pointer_input(4.0, 3.0, true)),
            12 => Some(make_pointer_input(1.0, 3.0, true)),
            15 => Some(make_remove_input(Handle(2))),
            100 => Some(make_pointer_input(6.0, 2.0, true)),
            _ => None,
        };
        input.into_iter().for_each(|input| timeline.apply_input(input).unwrap());
        timeline.advance(NO_PROGRESS).unwrap();
        if step == 90 {
            // The drag still holds the magnet.
            assert_near(get_param(timeline.now(), "magnet_x"), 1.0, 0.05);
        }
    }
    assert_eq!(
        run_document(timeline.take_snapshot().to_replay_document(), 200.0 * STEP).compute_state_hash(),
        timeline.now().compute_state_hash()
    );
}

#[test]
fn a_cancelled_step_changes_nothing() {
    let document = load_preset("bounce", "classic", &[("count", "3000"), ("restitution", "0.5")]);
    let mut timeline = Timeline::new(document.clone()).unwrap();
    let (checks, mut cancellations) = (AtomicU32::new(0), 0);
    // The intervals between cancellations grow, so that every phase of a step is interrupted and every step eventually
    // completes.
    let should_continue = |_| {
        let count = checks.fetch_add(1, Ordering::Relaxed) + 1000;
        count != 7 * (count / 7).isqrt().pow(2)
    };
    while timeline.now().step < 100 {
        let before = (timeline.now().step, timeline.now().compute_state_hash());
        if let Err(error) = timeline.advance(Progress::new(&should_continue)) {
            assert!(error.is::<Cancelled>() && timeline.position() == before.0);
            assert_eq!(finish_seek(&mut timeline), before.1);
            cancellations += 1;
        }
    }
    assert!(cancellations > 5);
    assert_eq!(timeline.now().compute_state_hash(), run_document(document, 100.0 * STEP).compute_state_hash());
}

#[test]
fn a_snapshot_of_any_step_resumes_exactly() {
    let pile = load_preset("bounce", "classic", &[("count", "5000"), ("restitution", "0.3")]);
    for document in [pile, load_preset("magnet", "filings", &[]), load_preset("bounce", "gas", &[])] {
        let mut original = run_document(document, 67.0 * STEP);
        let mut copy = original.snapshot().snapshot();
        [&mut original, &mut copy].into_iter().for_each(|simulation| advance_simulation(simulation, 0.5));
        assert_eq!(copy.compute_state_hash(), original.compute_state_hash());
    }
}

#[test]
fn a_plot_follows_its_ball_through_a_removal() {
    let mut timeline = Timeline::new(load_preset("drop", "planets", &[])).unwrap();
    (0..20).for_each(|_| timeline.advance(NO_PROGRESS).unwrap());
    timeline.apply_input(make_remove_input(Handle(0))).unwrap();
    (0..20).for_each(|_| timeline.advance(NO_PROGRESS).unwrap());
    let speeds = timeline.now().scene.build_charts(&timeline.now().params).remove(1);
    let bouncebox::readouts::SeriesData::Readout(first) = &speeds.series[0].data else { panic!("it plots a readout") };
    // The first remaining ball is the one on Mars.
    let samples: Vec<_> = timeline.plot_history().get_series(first).unwrap().get_samples(0..=40).collect();
    assert_eq!(samples.len(), 41);
    samples.iter().for_each(|sample| assert_near(sample.value, 3.72 * STEP * sample.step as f64, 1e-9));
}
