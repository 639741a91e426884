//! The Measure tool's stopwatch, which runs on simulated time.

use crate::integrator::steps_to_seconds;

/// Stores step numbers, so that its reading follows the timeline both backwards and forwards.
#[derive(Clone, Copy, Default)]
pub struct Stopwatch {
    started: Option<u64>,
    stopped: Option<u64>,
}

impl Stopwatch {
    pub fn get_elapsed_seconds(&self, step: u64) -> Option<f64> {
        self.started.map(|started| steps_to_seconds(self.stopped.unwrap_or(step).saturating_sub(started)))
    }

    pub fn is_running(&self) -> bool {
        self.started.is_some() && self.stopped.is_none()
    }

    /// Stops it at `step` if it is running, and otherwise restarts it from there.
    pub fn toggle(&mut self, step: u64) {
        if self.is_running() {
            self.stopped = Some(step);
        } else {
            *self = Self { started: Some(step), stopped: None };
        }
    }
}
