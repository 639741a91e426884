//! The chart of a [`BallSystem`]'s energies.

use super::BallSystem;
use crate::color::Color;
use crate::readouts::{Chart, Series};

/// One term of the energy ledger, as the chart shows it.
#[derive(Clone, Copy)]
pub struct EnergySeries {
    id: &'static str,
    label: &'static str,
    readout: &'static str,
    palette_index: usize,
}

impl EnergySeries {
    pub const TOTAL: Self = Self { id: "total", label: "total", readout: "energy", palette_index: 0 };
    pub const KINETIC: Self = Self { id: "kinetic", label: "kinetic", readout: "kinetic_energy", palette_index: 1 };
    pub const POTENTIAL: Self =
        Self { id: "potential", label: "potential", readout: "potential_energy", palette_index: 2 };
    pub const SPIN: Self = Self { id: "spin", label: "spin", readout: "spin_energy", palette_index: 3 };
    pub const SPRINGS: Self = Self { id: "springs", label: "springs", readout: "spring_energy", palette_index: 4 };
    pub const HEAT: Self = Self { id: "heat", label: "heat", readout: "heat", palette_index: 6 };
    pub const WORK: Self = Self { id: "work", label: "work", readout: "work", palette_index: 7 };

    pub fn get_color(self) -> Color {
        Color::from_palette(self.palette_index)
    }
}

impl BallSystem {
    /// Builds a chart of the total, kinetic and potential energy, and of the other terms that the parts can affect.
    pub fn build_energy_chart(&self) -> Chart {
        let (world, links) = (&self.world, self.world.links());
        let is_rough = world.material_flags().rough;
        let has_drains = world.sensors().iter().any(|sensor| sensor.zone.drain);
        let terms = [
            (EnergySeries::TOTAL, true),
            (EnergySeries::KINETIC, true),
            (EnergySeries::POTENTIAL, true),
            (EnergySeries::SPIN, is_rough),
            (EnergySeries::SPRINGS, links.iter().any(|link| link.stiffness > 0.0)),
            (EnergySeries::HEAT, is_rough || links.iter().any(|link| link.damping > 0.0)),
            (EnergySeries::WORK, world.walls().has_driving_walls() || world.has_emitters || has_drains),
        ];
        let shown = terms.into_iter().filter(|&(_, is_shown)| is_shown);
        let series = shown.map(|(term, _)| Series::from_readout(term.id, term.label, term.get_color(), term.readout));
        Chart::over_time("energy", "Energy", "energy (J)", series.collect())
    }
}
