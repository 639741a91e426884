//! Audio samples and visual effects during live play.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Weak};
use std::time::Duration;

use bouncebox::files;
use bouncebox::model::Document;
use bouncebox::scenes::events::{SceneEvent, SceneEvents};
use bouncebox::session::{SessionPaths, SimulationCommand};
use bouncebox::simulation::Simulation;
use bouncebox::sound::{AudioOutput, Mixer, SAMPLE_RATE, SampleSource};
use egui::Key;
use glam::DVec2;

use crate::app_harness::*;
use crate::support::*;
use crate::window::wait_until;

const SAMPLES_PER_SECOND: f64 = SAMPLE_RATE as f64;

/// Runs `document` for `seconds`, and returns the mixer's stereo samples.
fn record_audio(document: Document, seconds: f64) -> Vec<[f32; 2]> {
    let (mut simulation, mut mixer) = (Simulation::open(document).unwrap(), Mixer::default());
    let mut samples = vec![[0.0; 2]; (seconds * SAMPLES_PER_SECOND) as usize];
    for frame in samples.chunks_mut(SAMPLE_RATE as usize / 60) {
        let mut events = SceneEvents::default();
        simulation.take_step(NO_PROGRESS).unwrap();
        simulation.scene.collect_events(&simulation.params, &mut events);
        mixer.add_events(&events, simulation.scene.get_size(&simulation.params).x);
        mixer.fill_buffer(frame);
    }
    samples
}

/// Records a ball that starts with its edge 0.5 m from the left wall, and moves towards it at `speed`.
fn record_wall_impact(radius: f64, speed: f64) -> Vec<[f32; 2]> {
    let ball = format!("position = [{}, 5]\nvelocity = [-{speed}, 0]\nradius = {radius}", radius + 0.5);
    record_audio(files::parse(&format!("scene = 'workshop'\nparams.gravity = 0\n[[balls]]\n{ball}")).unwrap(), 1.0)
}

fn compute_peak(samples: &[[f32; 2]]) -> f32 {
    samples.as_flattened().iter().fold(0.0, |peak, sample| sample.abs().max(peak))
}

fn compute_rms(samples: &[[f32; 2]], channel: usize) -> f32 {
    (samples.iter().map(|sample| sample[channel].powi(2)).sum::<f32>() / samples.len() as f32).sqrt()
}

/// Returns the frequency in hertz, from the rate of zero crossings among the non-zero samples.
fn estimate_pitch(samples: &[[f32; 2]]) -> f64 {
    let nonzero_samples: Vec<_> = samples.iter().map(|sample| sample[0]).filter(|&sample| sample != 0.0).collect();
    nonzero_samples.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count() as f64 * SAMPLES_PER_SECOND
        / (2 * nonzero_samples.len()) as f64
}

#[test]
fn an_impact_clicks_when_and_where_it_happens() {
    let samples = record_wall_impact(0.25, 4.0);
    let start = samples.iter().position(|sample| sample[0] != 0.0).unwrap();
    assert_near(start as f64 / SAMPLES_PER_SECOND, 0.5 / 4.0, 1e-4);
    assert!(compute_rms(&samples, 0) > 2.0 * compute_rms(&samples, 1));
    assert_eq!(compute_peak(&samples[samples.len() / 2..]), 0.0);
}

#[test]
fn size_sets_the_pitch_and_impulse_the_loudness() {
    let [small, large, hard] =
        [(0.1, 1.0), (0.8, 1.0), (0.1, 4.0)].map(|(radius, speed)| record_wall_impact(radius, speed));
    assert!(estimate_pitch(&small) > 3.0 * estimate_pitch(&large));
    assert_near(estimate_pitch(&hard) / estimate_pitch(&small), 1.0, 0.03);
    assert!(compute_peak(&hard) > 2.0 * compute_peak(&small));
    assert_near(f64::from(compute_peak(&large) / compute_peak(&small)), 1.0, 0.1);
}

#[test]
fn a_landing_in_the_drop_scene_makes_a_sound() {
    let samples = record_audio(load_preset("drop", "classic", &[]), 2.0);
    assert_near(
        samples.iter().position(|sample| sample[0] != 0.0).unwrap() as f64 / SAMPLES_PER_SECOND,
        (20.0 / GRAVITY).sqrt(),
        1e-3,
    );
}

#[test]
fn a_gas_is_a_soft_even_hiss_and_nothing_clips() {
    let gas = record_audio(load_preset("bounce", "gas", &[]), 1.0);
    let levels: Vec<_> = gas.chunks(gas.len() / 10).skip(2).map(|chunk| compute_rms(chunk, 0)).collect();
    assert!(
        levels.iter().all(|level| (0.003..0.03).contains(level) && (level / levels[0] - 1.0).abs() < 0.3),
        "{levels:?}"
    );
    assert!(compute_peak(&gas) < 0.5 * compute_peak(&record_wall_impact(0.25, 10.0)) && estimate_pitch(&gas) > 2000.0);
    let violent = record_audio(load_preset("bounce", "classic", &[("speed", "1e4"), ("restitution", "1")]), 0.5);
    assert!(compute_peak(&violent) < 1.0 && violent.as_flattened().iter().all(|sample| sample.is_finite()));
}

#[test]
fn rolling_makes_low_pitched_noise_and_rest_is_silent() {
    let record_rolling = |speed: f64| {
        let ball = format!("position = [1, 0.25]\nvelocity = [{speed}, 0]\nspin = {}", -speed / 0.25);
        record_audio(files::parse(&format!("scene = 'workshop'\n[[balls]]\n{ball}")).unwrap(), 1.0)
    };
    let [still, slow, fast] = [0.0, 1.0, 6.0].map(record_rolling);
    assert_eq!(compute_peak(&still), 0.0);
    assert!(
        compute_rms(&fast, 0) > 2.0 * compute_rms(&slow, 0)
            && compute_rms(&slow, 0) > 0.0
            && estimate_pitch(&fast) < 1000.0
    );
}

#[test]
fn a_goal_chimes_for_far_longer_than_a_click() {
    let level = load_preset("puzzles", "bank", &[("solution", "true")]);
    let solved_sample_index =
        (get_measurement(&run_document(level.clone(), 4.0), "solved_at") * SAMPLES_PER_SECOND) as usize;
    let samples = record_audio(level, 4.0);
    assert!(compute_peak(&samples[solved_sample_index - 9000..solved_sample_index - 1000]) == 0.0);
    assert!(samples[solved_sample_index..].chunks(4410).take(6).all(|chunk| compute_rms(chunk, 0) > 0.02));
}

fn is_silent(harness: &AppHarness) -> bool {
    harness.app.audio_output.mixer.lock().unwrap().is_silent()
}

#[test]
fn only_live_play_makes_sound_and_muting_persists() {
    let mut harness = AppHarness::from_preset("bounce", "gas");
    harness.step_forward(5);
    harness.send_command(SimulationCommand::Seek(1));
    harness.advance_time(0.1);
    assert!(is_silent(&harness));
    harness.press_key(Key::Space);
    harness.advance_time(0.1);
    assert!(!is_silent(&harness));
    harness.press_key(Key::M);
    harness.advance_time(0.1);
    assert!(is_silent(&harness));
    let mut relaunched =
        AppHarness::launch(load_preset("bounce", "gas", &[]), SessionPaths::default(), &harness.directory);
    relaunched.press_key(Key::Space);
    relaunched.advance_time(0.1);
    assert!(is_silent(&relaunched) && relaunched.get_simulation().step > 0);
}

#[test]
fn kicks_hard_impacts_and_drains_show_brief_effects_that_change_no_state() {
    let drain = "[[zones]]\nfrom = [0, 0]\nto = [4, 4]\ndrain = true";
    for (zone, seconds) in [("", 1.4), (drain, 1.1)] {
        let document =
            files::parse(&format!("scene = 'workshop'\nparams.restitution = 0\n[[balls]]\nposition = [2, 9]\n{zone}"))
                .unwrap();
        let mut harness = AppHarness::launch(document.clone(), SessionPaths::default(), &create_temp_directory());
        harness.press_key(Key::Space);
        harness.advance_time(seconds - 0.2);
        assert_eq!(harness.app.effect_count(), 0);
        harness.advance_time(0.2);
        assert_eq!(harness.app.effect_count(), 1);
        harness.advance_time(0.5);
        assert_eq!(harness.app.effect_count(), 0);
        assert_eq!(
            harness.get_simulation().compute_state_hash(),
            run_document(document, harness.get_simulation().time()).compute_state_hash()
        );
        harness.click_at(harness.to_screen(10.0, 5.0));
        assert_eq!(harness.app.effect_count(), 1);
    }
}

/// A device that reads samples only when the test does. It cannot be upgraded once the output has closed it.
type MockDevice = Weak<SampleSource>;

/// Returns an output whose first `failure_count` attempts to open a device fail, and the result of each attempt.
fn connect_mock_devices(failure_count: usize) -> (AudioOutput, Receiver<Option<MockDevice>>) {
    let (mut output, (sender, attempts), mut attempt_count) = (AudioOutput::default(), channel(), 0);
    output.connect_with(move |source| {
        attempt_count += 1;
        let device = (attempt_count > failure_count).then(|| Arc::new(source));
        sender.send(device.as_ref().map(Arc::downgrade)).ok();
        device.ok_or_else(|| anyhow::anyhow!("there is no device"))
    });
    (output, attempts)
}

fn wait_for_attempt(attempts: &Receiver<Option<MockDevice>>) -> Option<MockDevice> {
    attempts.recv_timeout(Duration::from_secs(30)).expect("the output tries to open a device")
}

/// Returns the next tenth of a second, or `None` if `device` has been closed.
fn read_samples(device: &MockDevice) -> Option<Vec<[f32; 2]>> {
    let mut samples = vec![[0.0; 2]; SAMPLE_RATE as usize / 10];
    device.upgrade()?.fill_buffer(&mut samples);
    Some(samples)
}

/// Plays `event` on `output`, and returns the tenth of a second that it should give if nothing else is playing.
fn play_event(output: &AudioOutput, event: SceneEvent) -> Option<Vec<[f32; 2]>> {
    let events = SceneEvents { events: vec![(DVec2::ZERO, event)], ..SceneEvents::default() };
    let (mut mixer, mut expected) = (Mixer::default(), vec![[0.0; 2]; SAMPLE_RATE as usize / 10]);
    mixer.add_events(&events, 1.0);
    mixer.fill_buffer(&mut expected);
    assert!(expected.as_flattened().iter().any(|&sample| sample != 0.0));
    output.play_events(&events, 1.0);
    Some(expected)
}

#[test]
fn the_sound_that_opens_the_device_is_played_at_first_and_after_silence() {
    let (output, attempts) = connect_mock_devices(0);
    let expected = play_event(&output, SceneEvent::Kick);
    let device = wait_for_attempt(&attempts).unwrap();
    assert!(read_samples(&device) == expected);
    wait_until("closing the idle device", || read_samples(&device).is_none());
    let expected = play_event(&output, SceneEvent::Kick);
    assert!(read_samples(&wait_for_attempt(&attempts).unwrap()) == expected);
}

#[test]
fn a_device_that_stops_during_play_is_replaced() {
    let (output, attempts) = connect_mock_devices(0);
    play_event(&output, SceneEvent::Kick);
    let stopped = wait_for_attempt(&attempts).unwrap();
    // The sounds go on, so the device never becomes idle.
    wait_until("opening another device", || {
        play_event(&output, SceneEvent::Kick);
        attempts.try_recv().is_ok()
    });
    assert!(stopped.upgrade().is_none());
}

#[test]
fn sounds_that_had_no_device_are_not_played_on_a_later_one() {
    let (output, attempts) = connect_mock_devices(1);
    play_event(&output, SceneEvent::Solved);
    assert!(wait_for_attempt(&attempts).is_none());
    wait_until("discarding the sound", || output.mixer.lock().unwrap().is_silent());
    let expected = play_event(&output, SceneEvent::Kick);
    assert!(read_samples(&wait_for_attempt(&attempts).unwrap()) == expected);
}
