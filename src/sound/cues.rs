//! The sound of each kind of scene event.

use super::mixer::{Mixer, Tone};
use crate::scenes::events::{SceneEvent, SceneEvents};

/// The amplitude of a single impact of strength 1. The next two are the largest amplitudes of the noise bands.
const CLICK_AMPLITUDE: f32 = 0.4;
const MAX_HISS_AMPLITUDE: f32 = 0.02;
const MAX_RUMBLE_AMPLITUDE: f32 = 0.05;
/// In hertz. Chimes use the major pentatonic scale on this root, in which no two notes are dissonant.
const ROOT_FREQUENCY: f32 = 523.25;
const SCALE_SEMITONES: [f32; 8] = [0.0, 2.0, 4.0, 7.0, 9.0, 12.0, 14.0, 16.0];

/// Returns the frequency in hertz at which a ball of `radius` rings. The physical law, 1/r, would leave the audible
/// range within one scene, so the exponent is smaller.
fn compute_pitch(radius: f32) -> f32 {
    (1500.0 * (0.025 / radius).powf(0.7)).clamp(140.0, 6000.0)
}

/// Maps a non-negative `level` into 0..1, linearly while it is small.
fn saturate(level: f32) -> f32 {
    level / (1.0 + level)
}

impl Mixer {
    /// Adds the sounds of `scene_events`. Each is panned by its x position across the scene's `width`.
    pub fn add_events(&mut self, scene_events: &SceneEvents, width: f64) {
        self.hiss.target_level =
            self.hiss.target_level.max(MAX_HISS_AMPLITUDE * saturate(4.0 * scene_events.noise_level));
        self.rumble.target_level =
            self.rumble.target_level.max(MAX_RUMBLE_AMPLITUDE * saturate(1.5 * scene_events.rolling_speed));
        for &(position, event) in &scene_events.events {
            let base_tone = Tone {
                frequency: ROOT_FREQUENCY,
                amplitude: 0.2,
                decay: 0.03,
                delay: 0.0,
                pan: (position.x / width) as f32,
            };
            match event {
                SceneEvent::Hit { size, strength, impact_count, time } => {
                    // Each of many simultaneous impacts is quieter, so that they blend into the hiss.
                    let amplitude = CLICK_AMPLITUDE * 2.0 * saturate(strength) / (0.5 * impact_count as f32).max(1.0);
                    let click = Tone {
                        frequency: compute_pitch(size),
                        amplitude,
                        decay: 14.0 / compute_pitch(size),
                        delay: time,
                        ..base_tone
                    };
                    self.add_tone_with_overtones(click, &[(2.32, 0.45)]);
                }
                SceneEvent::Kick => self.add_tone_with_overtones(
                    Tone { frequency: 130.0, amplitude: 0.3, decay: 0.045, ..base_tone },
                    &[(1.6, 0.5)],
                ),
                SceneEvent::Drain(_) => {
                    for (frequency, delay) in [(420.0, 0.0), (300.0, 0.035)] {
                        self.add_tone(Tone { frequency, amplitude: 0.04, decay: 0.022, delay, ..base_tone });
                    }
                }
                SceneEvent::Goal(fraction) => {
                    self.add_chime((5.0 * fraction) as usize, Tone { amplitude: 0.13, decay: 0.16, ..base_tone })
                }
                SceneEvent::Solved => {
                    for (beat, note) in [0, 2, 3, 5, 7].into_iter().enumerate() {
                        self.add_chime(
                            note,
                            Tone { amplitude: 0.15, decay: 0.3, delay: 0.09 * beat as f32, ..base_tone },
                        );
                    }
                }
            }
        }
    }

    /// Adds `tone` and its `overtones`, each given as (frequency ratio, amplitude ratio). Higher ones decay faster.
    fn add_tone_with_overtones(&mut self, tone: Tone, overtones: &[(f32, f32)]) {
        for &(frequency_ratio, amplitude_ratio) in [(1.0, 1.0)].iter().chain(overtones) {
            let Tone { frequency, amplitude, decay, .. } = tone;
            self.add_tone(Tone {
                frequency: frequency * frequency_ratio,
                amplitude: amplitude * amplitude_ratio,
                decay: decay / frequency_ratio,
                ..tone
            });
        }
    }

    fn add_chime(&mut self, note: usize, tone: Tone) {
        let frequency = ROOT_FREQUENCY * (SCALE_SEMITONES[note.min(SCALE_SEMITONES.len() - 1)] / 12.0).exp2();
        self.add_tone_with_overtones(Tone { frequency, ..tone }, &[(2.0, 0.3), (4.0, 0.12)]);
    }
}
