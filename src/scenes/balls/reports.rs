//! The readouts and charts that a [`BallSystem`] has in any scene.

use super::periods::divergence;
use super::{BallList, BallSystem};
use crate::readouts::{Chart, Readout};

impl BallSystem {
    /// Returns the readouts of oscillations, orbits and parts.
    pub fn get_readouts(&self) -> Vec<Readout> {
        let periods = self.periods.get_readouts(self).into_iter().map(|(index, readout)| match index {
            Some(index) => self.bind_readout(index - self.magnets.len(), readout),
            None => readout,
        });
        periods.chain(self.get_part_readouts()).collect()
    }

    pub fn get_collision_readout(&self) -> Readout {
        Readout::new("collisions", "collisions", "", self.world.totals.collisions as f64)
    }

    /// Returns the charts of oscillations.
    pub fn build_charts(&self) -> impl Iterator<Item = Chart> {
        let ids = self.periods.get_spring_balls().map(|index| index - self.magnets.len());
        let series: Vec<_> = ids.map(|id| self.build_series(id, "displacement")).collect();
        let springs =
            (!series.is_empty()).then(|| Chart::over_time("displacement", "Displacement", "displacement (m)", series));
        springs.into_iter().chain(divergence::build_chart(&self.world))
    }
}
