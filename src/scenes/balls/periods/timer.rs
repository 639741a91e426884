//! Measures the period of an oscillation.

use serde::{Deserialize, Serialize};

/// Measures the time between every second zero crossing of a signal.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct PeriodTimer {
    signal: f64,
    elapsed: f64,
    /// The number of zero crossings so far, and the times of the last two.
    zeros: u32,
    times: [f64; 2],
    /// The signal's peak magnitude: overall, and since the last zero crossing.
    peaks: [f64; 2],
    /// The longest sampling interval: since the last zero crossing but one, and since the last.
    #[serde(rename = "blinks")]
    max_intervals: [f64; 2],
    pub period: Option<f64>,
}

impl PeriodTimer {
    pub fn new(signal: f64) -> Self {
        Self { signal, zeros: (signal == 0.0).into(), ..Self::default() }
    }

    pub fn record_sample(&mut self, signal: f64, duration: f64) {
        let before = std::mem::replace(&mut self.signal, signal);
        self.elapsed += duration;
        self.peaks = self.peaks.map(|peak| peak.max(before.abs()));
        self.max_intervals = self.max_intervals.map(|interval| interval.max(duration));
        // Once the oscillation has decayed, its zero crossings are only rounding noise.
        if before == 0.0 || before * signal > 0.0 || self.peaks[1] < 1e-5 * self.peaks[0] {
            return;
        }
        let now = self.elapsed - duration * signal / (signal - before);
        if self.zeros >= 2 {
            self.period = Some(now - self.times[0]).filter(|&period| period > 20.0 * self.max_intervals[0]);
        }
        (self.zeros, self.times) = (self.zeros.saturating_add(1), [self.times[1], now]);
        (self.peaks[1], self.max_intervals) = (0.0, [self.max_intervals[1], 0.0]);
    }
}
