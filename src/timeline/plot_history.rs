//! The time series that plots show: the readouts and the watched balls, over the whole run.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::input_history::{InputHistory, UniqueId};
use super::time_series::{SeriesSample, TimeSeries};
use crate::integrator::STEP;
use crate::model::Handle;
use crate::progress::Progress;
use crate::readouts::Readout;
use crate::simulation::Simulation;

crate::choices! {
    /// A quantity of a ball that can be plotted.
    pub enum BallQuantity {
        X = "x",
        Y = "y",
        Vx = "vx",
        Vy = "vy",
        Speed = "speed",
        Spin = "spin",
        Acceleration = "acceleration",
        Energy = "energy",
    }
}

impl BallQuantity {
    pub fn unit(self) -> &'static str {
        ["m", "m", "m/s", "m/s", "m/s", "rad/s", "m/s²", "J"][self as usize]
    }

    /// Returns every quantity of `ball`, in declaration order. The acceleration is the magnitude of the mean over the
    /// last step; it is NaN unless the previous velocity `before` is given.
    pub fn measure(now: &Simulation, ball: Handle, before: Option<glam::DVec2>) -> Option<[f64; Self::ALL.len()]> {
        let (balls, id) = now.find_ball(Some(ball))?;
        let (ball, energy) = (balls.get_ball(id), balls.get_energy(id, &now.params));
        let (position, velocity) = (ball.position, ball.velocity);
        let acceleration = before.map_or(f64::NAN, |before| before.distance(velocity) / STEP);
        Some([position.x, position.y, velocity.x, velocity.y, velocity.length(), ball.spin, acceleration, energy])
    }
}

#[derive(Clone, Debug)]
pub struct BallLog {
    /// The log covers `first_step..=last_step` without gaps.
    pub first_step: u64,
    last_step: u64,
    /// Changes whenever the run before `first_step` does, which invalidates a backfill in progress.
    pub generation: UniqueId,
    logs: [TimeSeries; BallQuantity::ALL.len()],
}

impl BallLog {
    fn new(step: u64, generation: UniqueId) -> Self {
        Self { first_step: step, last_step: step, generation, logs: Default::default() }
    }

    pub fn get_series(&self, quantity: BallQuantity) -> &TimeSeries {
        &self.logs[quantity as usize]
    }

    fn record(&mut self, now: &Simulation, ball: Handle) {
        let before = |quantity| {
            let step = now.step.checked_sub(1)?;
            self.get_series(quantity).get_samples(step..=step).next().map(|sample| sample.value)
        };
        let before = before(BallQuantity::Vx).zip(before(BallQuantity::Vy)).map(Into::into);
        for (log, value) in self.logs.iter_mut().zip(BallQuantity::measure(now, ball, before).into_iter().flatten()) {
            log.push(SeriesSample { step: now.step, value, theory: f64::NAN });
        }
        self.last_step = self.last_step.max(now.step);
    }

    /// Returns a log of the steps up to `first_step`, by simulating them again.
    pub fn compute_backfill(&self, input_history: &InputHistory, ball: Handle, progress: Progress) -> Result<Self> {
        let mut backfill = Self::new(*input_history.get_step_range().start(), self.generation);
        input_history.replay_until(self.first_step, progress, |now| {
            backfill.record(now, ball);
            Ok(())
        })?;
        Ok(backfill)
    }
}

#[derive(Clone, Debug, Default)]
pub struct PlotHistory {
    readouts: HashMap<String, TimeSeries>,
    pub balls: BTreeMap<Handle, BallLog>,
    /// The last recorded step.
    last_step: Option<u64>,
}

impl PlotHistory {
    pub fn has_step(&self, step: u64) -> bool {
        self.last_step >= Some(step)
    }

    pub fn record(&mut self, step: u64, readouts: &[Readout]) {
        // Readouts of zones and named links are skipped: no chart shows them, and there may be hundreds.
        for readout in readouts.iter().filter(|readout| readout.log_key.is_some() || readout.subject.is_none()) {
            let [value, theory] = [readout.value, readout.theory].map(|number| number.unwrap_or(f64::NAN));
            let name = readout.log_key.as_ref().unwrap_or(&readout.name);
            self.readouts.entry(name.clone()).or_default().push(SeriesSample { step, value, theory });
        }
        self.last_step = self.last_step.max(Some(step));
    }

    pub fn record_balls(&mut self, now: &Simulation) {
        for (&ball, log) in &mut self.balls {
            if now.step > log.last_step + 1 {
                *log = BallLog::new(now.step, UniqueId::next());
            }
            if now.step >= log.last_step {
                log.record(now, ball);
            }
        }
    }

    /// Records exactly these `balls` from now on.
    pub fn watch_balls(&mut self, balls: &[Handle], now: &Simulation) {
        self.balls.retain(|ball, _| balls.contains(ball));
        balls
            .iter()
            .for_each(|&ball| _ = self.balls.entry(ball).or_insert_with(|| BallLog::new(now.step, UniqueId::next())));
        self.record_balls(now);
    }

    /// Prepends the result of [`BallLog::compute_backfill`] to the log of `ball`, unless the run has changed since.
    pub fn apply_backfill(&mut self, ball: Handle, mut backfill: BallLog) {
        if let Some(existing) = self.balls.get_mut(&ball).filter(|existing| existing.generation == backfill.generation)
        {
            for (earlier, later) in backfill.logs.iter_mut().zip(&existing.logs) {
                later
                    .get_samples(existing.first_step + 1..=existing.last_step)
                    .for_each(|&sample| earlier.push(sample));
            }
            *existing = BallLog { last_step: existing.last_step, ..backfill };
        }
    }

    pub fn truncate_after(&mut self, step: u64) {
        self.readouts.values_mut().for_each(|log| log.truncate_after(step));
        self.last_step = self.last_step.min(Some(step));
        for log in self.balls.values_mut() {
            log.logs.iter_mut().for_each(|log| log.truncate_after(step));
            log.last_step = log.last_step.min(step);
            if step <= log.first_step {
                *log = BallLog::new(step, UniqueId::next());
            }
        }
    }

    pub fn get_series(&self, readout: &str) -> Option<&TimeSeries> {
        self.readouts.get(readout)
    }

    /// Returns a copy with all ball logs but only the named `readouts`.
    pub fn clone_selected<'a>(&self, readouts: impl Iterator<Item = &'a String>) -> Self {
        let readouts = readouts.filter_map(|name| Some((name.clone(), self.get_series(name)?.clone()))).collect();
        Self { readouts, balls: self.balls.clone(), last_step: self.last_step }
    }

    /// Returns the sum of [`TimeSeries::estimate_memory`] over all series.
    pub fn estimate_memory(&self) -> [usize; 2] {
        let logs = self.readouts.values().chain(self.balls.values().flat_map(|ball| &ball.logs));
        logs.map(TimeSeries::estimate_memory).fold([0; 2], |sum, bytes| [sum[0] + bytes[0], sum[1] + bytes[1]])
    }
}
