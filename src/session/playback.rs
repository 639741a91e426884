//! Plays a timeline in real time, and slows time down when stepping cannot keep up.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::integrator::{Clock, STEP};
use crate::progress::{Cancelled, Progress};
use crate::scenes::events::SceneEvents;
use crate::timeline::Timeline;

/// A batch of steps ends after this long, so that commands are executed and the view is updated.
const BATCH_TIME_BUDGET: Duration = Duration::from_millis(24);

/// The timing of playback.
#[derive(Clone, Copy, Default)]
pub struct PlaybackStatus {
    /// The interpolation factor between the previous step (0) and the current one (1).
    pub blend: f64,
    /// The speed actually reached, if it is well below the requested speed.
    pub achieved_speed: Option<f64>,
    /// Running means of the seconds taken by one step, and by one batch of steps.
    pub step_seconds: f64,
    pub batch_seconds: f64,
    pub last_batch_duration: Duration,
}

pub struct Playback {
    clock: Clock,
    /// Exponentially decaying sums of real seconds, target simulated seconds, and actual simulated seconds.
    recent_seconds: [f64; 3],
    pub status: PlaybackStatus,
    /// The events of live steps, until they are taken.
    pub events: SceneEvents,
}

/// A pause shows the current state, so playback resumes at the start of the next step.
impl Default for Playback {
    fn default() -> Self {
        let mut clock = Clock::default();
        clock.add_frame(STEP, 1.0);
        Self {
            clock,
            recent_seconds: [0.0; 3],
            status: PlaybackStatus { blend: 1.0, ..PlaybackStatus::default() },
            events: SceneEvents::default(),
        }
    }
}

impl Playback {
    /// Takes the steps that `frame` (seconds, speed) requires, or continues a seek if one is in progress.
    pub fn advance(&mut self, timeline: &mut Timeline, frame: Option<(f64, f64)>, progress: Progress) -> Result<()> {
        let (started, frame) = (Instant::now(), frame.filter(|_| !timeline.is_seeking()));
        frame.inspect(|&(seconds, speed)| self.clock.add_frame(seconds, speed));
        let (mut step_count, mut result) = (0, Ok(()));
        while timeline.is_seeking() || frame.is_some() && self.clock.take_step() {
            let step_result = timeline.advance(progress);
            let cancelled = step_result.as_ref().is_err_and(|error| error.is::<Cancelled>());
            result = result.and(if cancelled { Ok(()) } else { step_result });
            step_count += 1;
            if frame.is_some() && !cancelled {
                timeline.now().scene.collect_events(&timeline.now().params, &mut self.events);
            }
            if cancelled || started.elapsed() > BATCH_TIME_BUDGET {
                self.clock.discard_backlog();
                break;
            }
        }
        if step_count > 0 {
            let (status, elapsed) = (&mut self.status, started.elapsed().as_secs_f64());
            status.step_seconds += 0.1 * (elapsed / f64::from(step_count) - status.step_seconds);
            status.batch_seconds += 0.1 * (elapsed - status.batch_seconds);
            status.last_batch_duration = started.elapsed();
        }
        if let Some((seconds, speed)) = frame {
            // A stalled window is not a slow simulation, so a frame counts for little more than its steps took.
            let seconds = seconds.min(0.5 + started.elapsed().as_secs_f64());
            let added = [seconds, seconds * speed, f64::from(step_count) * STEP];
            self.recent_seconds =
                std::array::from_fn(|index| self.recent_seconds[index] * (-seconds).exp() + added[index]);
            let [real, target, simulated] = self.recent_seconds;
            self.status.achieved_speed =
                (real > 0.5 && simulated + 2.0 * STEP < 0.85 * target).then(|| simulated / real);
            // Late steps are shown without interpolation, which would otherwise jitter.
            self.status.blend = if self.status.achieved_speed.is_some() { 1.0 } else { self.clock.get_blend() };
        }
        result
    }
}
