//! Draws the energy ledger as a bar chart in the viewport.

use glam::DVec2;

use super::energy_chart::EnergySeries;
use super::ledger::Energies;
use crate::canvas::{Canvas, LEFT_OF, RIGHT_OF};
use crate::model::params::{Param, Visibility};
use crate::physics::PhysicsWorld;
use crate::readouts::format_rounded;

pub const ENERGY_BARS: Param =
    Param::flag("energy_bars", false, "Draw the energy of height, motion, spin and springs, and the heat, as bars.")
        .cosmetic()
        .with_visibility(Visibility::IfChanged);

pub fn draw(world: &PhysicsWorld, canvas: &mut Canvas) {
    let Energies { kinetic, spin, potential, springs, .. } = Energies::from_world(world);
    let has_springs = world.links().iter().any(|link| link.stiffness > 0.0);
    let bars = [
        Some(("height", EnergySeries::POTENTIAL, potential)),
        Some(("motion", EnergySeries::KINETIC, kinetic)),
        Some(("spin", EnergySeries::SPIN, spin)),
        has_springs.then_some(("springs", EnergySeries::SPRINGS, springs)),
        Some(("heat", EnergySeries::HEAT, world.totals.heat)),
    ];
    let (size, metres_per_point, theme) = (world.config().size, canvas.view.points_to_metres(1.0), canvas.theme);
    let (total, length) =
        (bars.iter().flatten().map(|(.., energy)| energy).sum::<f64>(), (240.0 * metres_per_point).min(0.4 * size.x));
    for (row, (label, term, energy)) in (1..).zip(bars.into_iter().flatten()) {
        let left = DVec2::new(0.5 * (size.x - length), size.y - f64::from(row) * 24.0 * metres_per_point);
        let (half_height, fraction) =
            (DVec2::Y * 8.0 * metres_per_point, if total > 0.0 { (energy / total).clamp(0.0, 1.0) } else { 0.0 });
        canvas.draw_rectangle(
            left - half_height,
            left + half_height + DVec2::X * length,
            theme.floor.mix(theme.wall, 0.35),
        );
        canvas.draw_rectangle(left - half_height, left + half_height + DVec2::X * length * fraction, term.get_color());
        canvas.draw_text(label, left - DVec2::X * 10.0 * metres_per_point, LEFT_OF, 14.0, theme.text);
        let amount = format!("{} J", format_rounded(if fraction < 1e-4 { 0.0 } else { energy }, 3));
        canvas.draw_text(amount, left + DVec2::X * (length + 10.0 * metres_per_point), RIGHT_OF, 14.0, theme.muted);
    }
}
