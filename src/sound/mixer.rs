//! Synthesises samples from decaying tones and two bands of noise, independently of any device.

use std::f32::consts::TAU;

use glam::Vec2;

pub const SAMPLE_RATE: u32 = 44_100;
const SAMPLES_PER_SECOND: f32 = SAMPLE_RATE as f32;
const MAX_VOICES: usize = 64;
/// An amplitude that is 80 dB below full scale.
const SILENCE_THRESHOLD: f32 = 1e-4;
/// The limiter keeps every sample below this, however many sounds overlap.
const MAX_AMPLITUDE: f32 = 0.7;
/// The time constant, in seconds, with which a noise band follows its target level. The next is that with which the
/// target decays unless it is set again.
const NOISE_ATTACK_TIME: f32 = 0.04;
const NOISE_RELEASE_TIME: f32 = 0.08;

/// A sine wave that starts abruptly and decays exponentially, like the sound of a struck object.
#[derive(Clone, Copy)]
pub(super) struct Tone {
    pub frequency: f32,
    pub amplitude: f32,
    /// The time in seconds for the amplitude to fall to 1/e. `delay` is the time in seconds before the tone starts.
    pub decay: f32,
    pub delay: f32,
    /// The stereo position, from 0 (left) to 1 (right).
    pub pan: f32,
}

/// A playing tone: a complex phasor that is multiplied by `rotation` at each sample.
struct Voice {
    phasor: Vec2,
    rotation: Vec2,
    delay_samples: usize,
    gains: Vec2,
}

/// Band-limited noise.
#[derive(Default)]
pub(super) struct NoiseBand {
    pub target_level: f32,
    level: f32,
    /// The states of two low-pass filters in series, and of a slower one whose output is subtracted from theirs.
    filters: [f32; 3],
}

impl NoiseBand {
    fn filter_sample(&mut self, noise: f32, [low, high]: [f32; 2]) -> f32 {
        self.target_level *= 1.0 - 1.0 / (NOISE_RELEASE_TIME * SAMPLES_PER_SECOND);
        self.level += (self.target_level - self.level) / (NOISE_ATTACK_TIME * SAMPLES_PER_SECOND);
        let ([first, second, slow], coefficient) = (&mut self.filters, TAU * high / SAMPLES_PER_SECOND);
        *first += coefficient * (noise - *first);
        *second += coefficient * (*first - *second);
        *slow += TAU * low / SAMPLES_PER_SECOND * (*second - *slow);
        // The last factor normalises a band of any width to about the same power.
        self.level * (*second - *slow) * (8.0 / coefficient).sqrt()
    }

    fn is_silent(&self) -> bool {
        self.target_level.max(self.level) < SILENCE_THRESHOLD
    }
}

#[derive(Default)]
pub struct Mixer {
    voices: Vec<Voice>,
    pub(super) rumble: NoiseBand,
    pub(super) hiss: NoiseBand,
    noise_state: u32,
}

impl Mixer {
    /// Starts a tone. If more than `MAX_VOICES` are then playing, the quietest is dropped.
    pub(super) fn add_tone(&mut self, Tone { frequency, amplitude, decay, delay, pan }: Tone) {
        if frequency > 0.4 * SAMPLES_PER_SECOND || amplitude < SILENCE_THRESHOLD {
            return;
        }
        self.voices.push(Voice {
            phasor: Vec2::X * amplitude,
            rotation: Vec2::from_angle(TAU * frequency / SAMPLES_PER_SECOND)
                * (-1.0 / (decay * SAMPLES_PER_SECOND)).exp(),
            delay_samples: (delay * SAMPLES_PER_SECOND) as usize,
            gains: Vec2::from_angle(TAU / 4.0 * (0.2 + 0.6 * pan.clamp(0.0, 1.0))),
        });
        if self.voices.len() > MAX_VOICES {
            let power = |index: &usize| self.voices[*index].phasor.length_squared();
            let quietest = (0..self.voices.len()).min_by(|a, b| power(a).total_cmp(&power(b)));
            self.voices.swap_remove(quietest.unwrap_or_default());
        }
    }

    pub fn is_silent(&self) -> bool {
        self.voices.is_empty() && self.rumble.is_silent() && self.hiss.is_silent()
    }

    /// Overwrites `samples` with the next stereo frames, each as `[left, right]`.
    pub fn fill_buffer(&mut self, samples: &mut [[f32; 2]]) {
        samples.fill([0.0; 2]);
        for (noise_band, cutoffs) in [(&mut self.rumble, [90.0, 420.0]), (&mut self.hiss, [1500.0, 4500.0])] {
            let length = if noise_band.is_silent() { 0 } else { samples.len() };
            for sample in &mut samples[..length] {
                self.noise_state = self.noise_state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                let value = noise_band.filter_sample(self.noise_state as i32 as f32 / i32::MAX as f32, cutoffs);
                *sample = sample.map(|other| other + value);
            }
        }
        self.voices.retain_mut(|voice| {
            for sample in samples.iter_mut().skip(voice.delay_samples) {
                *sample = (Vec2::from(*sample) + voice.gains * voice.phasor.y).into();
                voice.phasor = voice.rotation.rotate(voice.phasor);
                // Decaying further would reach subnormal numbers, which are slow.
                if voice.phasor.length_squared() < SILENCE_THRESHOLD * SILENCE_THRESHOLD {
                    return false;
                }
            }
            voice.delay_samples = voice.delay_samples.saturating_sub(samples.len());
            true
        });
        for sample in samples.as_flattened_mut() {
            *sample /= (1.0 + (*sample / MAX_AMPLITUDE).powi(2)).sqrt();
        }
    }
}
