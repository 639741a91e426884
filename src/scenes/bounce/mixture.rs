//! Two gases in one box. Once they have mixed, a ball of either has the same mean energy, whatever its mass.

use serde::{Deserialize, Serialize};

use super::gas::{MIN_GAS_BALLS, UNIFORM_GAS};
use crate::color::Color;
use crate::readouts::{Chart, Readout, Reason, Series};
use crate::scenes::balls::{BallList, BallSystem, Energies};

/// The readout name and label, for the light gas and for the heavy one.
const GASES: [[&str; 2]; 2] = [["light_energy", "energy of a light ball"], ["heavy_energy", "energy of a heavy ball"]];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mixture {
    /// The lighter mass comes first.
    masses: [f64; 2],
    /// The world's collision count when the mixture was detected.
    collisions: u64,
}

impl Mixture {
    pub fn detect(system: &BallSystem) -> Option<Self> {
        let masses = || system.iter_free_balls().map(|ball| ball.mass);
        let first = masses().next()?;
        let second = masses().find(|&mass| mass != first)?;
        let counts = [first, second].map(|target| masses().filter(|&mass| mass == target).count());
        (counts[0] + counts[1] == system.count() && counts.iter().all(|&count| count >= MIN_GAS_BALLS)).then(|| Self {
            masses: [first.min(second), first.max(second)],
            collisions: system.world.totals.collisions,
        })
    }

    pub fn get_readouts(&self, system: &BallSystem, energy: Result<f64, Reason>) -> [Readout; 2] {
        let (count, [light, heavy]) = (system.count() as f64, self.masses);
        let theory = UNIFORM_GAS
            .check(system)
            .and(energy.map(|energy| (energy - Energies::from_world(&system.world).spin) / count));
        // Energy diffuses across the box, and each collision between unequal masses transfers only a fraction of it.
        let required_collisions = count * (0.5 * count + 10.0 * (light + heavy).powi(2) / (light * heavy));
        let mixing = (system.world.totals.collisions.saturating_sub(self.collisions) as f64) < required_collisions;
        [0, 1].map(|gas| {
            let gas_balls = system.iter_free_balls().filter(|ball| ball.mass == self.masses[gas]);
            let (balls, sum) =
                gas_balls.fold((0.0, 0.0), |(balls, sum), ball| (balls + 1.0, sum + ball.get_kinetic_energy()));
            Readout::new(GASES[gas][0], GASES[gas][1], "J", sum / balls)
                .with_theory(theory, 5.0 * theory.unwrap_or_default() * (1.0 / balls - 1.0 / count).sqrt())
                .with_difference_reason(mixing.then_some(Reason::GasesStillMixing))
                .mark_main()
        })
    }
}

pub fn build_chart() -> Chart {
    let series = [("light", "light", 1), ("heavy", "heavy", 0)].into_iter().zip(GASES);
    let series =
        series.map(|((id, label, color), [name, _])| Series::from_readout(id, label, Color::from_palette(color), name));
    Chart::over_time("mixture_energy", "Mean energy of a ball", "energy (J)", series.collect())
}
