//! Many balls as a gas of hard discs. In two dimensions kT is the mean kinetic energy.
//!
//! Maxwell: speeds have the density (m·v/kT)·exp(−m·v²/2kT).
//! Henderson: pressure is Z·ρ·kT, with Z = (1 + η²/8)/(1 − η)² at area fraction η and number density ρ.
//! Scaled-particle theory: a wall has the tension p·r·(1 − η), and excludes balls from a layer of width
//! r·(1 − η)/(1 + η).

use std::f64::consts::{PI, TAU};

use glam::{DVec2, UVec2};
use serde::{Deserialize, Serialize};

use crate::color::Color;
use crate::integrator::steps_to_seconds;
use crate::model::PartKind;
use crate::readouts::{Chart, Readout, Reason, Series, SeriesData, check_assumptions, sample_curve};
use crate::scenes::balls::assumptions::{Assumptions, Influence, Law};
use crate::scenes::balls::{BallList, BallSystem};

pub const MIN_GAS_BALLS: usize = 100;
/// Henderson's formula is for the fluid, which starts to freeze against a wall at about this area fraction.
const MAX_FLUID_FRACTION: f64 = 0.62;
const BIN_COUNT: usize = 32;
/// Enough balls for a smooth histogram.
const HISTOGRAM_SAMPLE_SIZE: usize = 10_000;

/// Smooth discs that fill an empty box evenly. The theories also need a conserved energy, which is checked separately.
pub const UNIFORM_GAS: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Zone],
    laws: &[Law::Inelasticity, Law::RollingResistance, Law::Slowdown, Law::Cloth, Law::MouseJoint],
    reasons: &[(Influence::Law(Law::Gravity), Reason::GasUnderGravity)],
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gas {
    alike: bool,
    /// The total wall impulse, and the baseline's step count, when the averaging of the pressure began.
    wall_impulse: f64,
    #[serde(default)]
    averaged_from: u64,
    /// The world's collision count when the baseline was taken.
    #[serde(default)]
    collisions: u64,
    #[serde(default)]
    mixed: bool,
}

fn get_wall_impulse(system: &BallSystem) -> f64 {
    system.world.totals.wall_impulse.element_sum()
}

/// Returns Henderson's compressibility factor Z at the area fraction `fraction`.
pub fn compute_compressibility(fraction: f64) -> f64 {
    (1.0 + fraction * fraction / 8.0) / (1.0 - fraction).powi(2)
}

/// Whether all balls have the same radius and mass, and none is a peg.
pub fn are_balls_identical(system: &BallSystem) -> bool {
    let mut balls = system.world.iterate_unordered().map(|(_, ball, _)| (ball.radius, ball.mass, ball.fixed));
    let first = balls.next().filter(|&(.., fixed)| !fixed);
    balls.all(|ball| Some(ball) == first)
}

impl Gas {
    pub fn new(system: &BallSystem) -> Self {
        let (alike, collisions) = (are_balls_identical(system), system.world.totals.collisions);
        Self { alike, wall_impulse: get_wall_impulse(system), averaged_from: 0, collisions, mixed: false }
    }

    /// Restarts the averaging of the pressure once the gas has reached equilibrium.
    pub fn update(&mut self, system: &BallSystem, steps: u64, elastic: bool) {
        /// A collision between two balls counts for both, so each ball has had twice this many.
        const COLLISIONS_PER_BALL: u64 = 6;
        let ideal = self.alike && elastic && system.count() >= MIN_GAS_BALLS && system.world.config().gravity == 0.0;
        let collided = system.world.totals.collisions >= self.collisions + COLLISIONS_PER_BALL * system.count() as u64;
        if ideal && collided && !self.mixed && steps.is_multiple_of(15) && is_uniform(system) {
            (self.mixed, self.wall_impulse, self.averaged_from) = (true, get_wall_impulse(system), steps);
        }
    }

    /// Returns kT, computed from the initial energy of the gas.
    pub fn get_temperature(&self, system: &BallSystem, energy: Result<f64, Reason>) -> Result<f64, Reason> {
        check_assumptions(&[(self.alike, Reason::UnequalBalls)])?;
        UNIFORM_GAS.check(system)?;
        Ok(energy? / system.count() as f64)
    }

    pub fn get_readouts(&self, system: &BallSystem, steps: u64, temperature: Result<f64, Reason>) -> Vec<Readout> {
        let (count, speeds) =
            system.iter_free_balls().fold((0.0, 0.0), |sums, ball| (sums.0 + 1.0, sums.1 + ball.velocity.length()));
        if count < MIN_GAS_BALLS as f64 {
            return Vec::new();
        }
        let (size, ball) = (system.world.config().size, system.get_ball(system.count() - 1));
        let (half_perimeter, radius) = (size.element_sum(), ball.radius);
        // Centres cannot come within a radius of a corner.
        let (impulse, wall_length) =
            (get_wall_impulse(system) - self.wall_impulse, 2.0 * (half_perimeter - 4.0 * radius));
        let pressure = impulse / (wall_length * steps_to_seconds(steps.saturating_sub(self.averaged_from)));

        let fraction = (0..8).fold(0.0, |fraction, _| {
            count * PI * radius * radius
                / (size.x * size.y - 2.0 * half_perimeter * radius * (1.0 - fraction) / (1.0 + fraction))
        });
        let temperature =
            temperature.and_then(|kt| check_assumptions(&[(self.mixed, Reason::GasNotMixed)]).map(|()| kt));
        let kt = temperature.unwrap_or_default();
        let bulk_pressure = compute_compressibility(fraction) * fraction / (PI * radius * radius) * kt;
        let (henderson, impact_count) = (
            bulk_pressure * 2.0 * (half_perimeter - 4.0 * radius * (1.0 - fraction)) / wall_length,
            impulse / (TAU * ball.mass * kt).sqrt(),
        );
        let is_fluid = check_assumptions(&[
            (fraction < MAX_FLUID_FRACTION, Reason::GasTooDense),
            (size.min_element() > 20.0 * radius, Reason::BoxTooNarrow),
            (impact_count >= 400.0, Reason::TooFewWallImpacts),
        ]);
        let mean_speed = (PI * kt / (2.0 * ball.mass)).sqrt();
        let main = UNIFORM_GAS.are_met_by(system);
        // Each tolerance is several standard errors, plus the systematic error of the formula.
        let pressure = Readout::new("pressure", "pressure", "N/m", pressure).with_theory(
            temperature.and(is_fluid).map(|()| henderson),
            henderson * (0.02 + 4.0 * (4.0 / PI / impact_count).sqrt()),
        );
        vec![
            Readout { main, ..pressure },
            Readout::new("mean_speed", "mean speed", "m/s", speeds / count)
                .with_theory(temperature.map(|_| mean_speed), mean_speed * (0.005 + 5.0 * 0.153 / count.sqrt()))
                .mark_main(),
        ]
    }
}

/// Whether the density, mean velocity and temperature in a 3 × 3 grid of cells are uniform to within about their
/// statistical fluctuation.
fn is_uniform(system: &BallSystem) -> bool {
    let (size, radius, count) = (system.world.config().size, system.get_ball(0).radius, system.count() as f64);
    let mut cells = [(0.0, DVec2::ZERO, 0.0); 9];
    for ball in system.iter_free_balls() {
        let coordinates = ((ball.position - 0.5 * radius) / (size - radius) * 3.0).as_uvec2().min(UVec2::splat(2));
        let cell = &mut cells[(3 * coordinates.y + coordinates.x) as usize];
        *cell = (cell.0 + 1.0, cell.1 + ball.velocity, cell.2 + ball.velocity.length_squared());
    }
    let (expected_count, mean_square) = (count / 9.0, cells.iter().map(|cell| cell.2).sum::<f64>() / count);
    let deviation = |(balls, velocity_sum, squares): (f64, DVec2, f64)| {
        (balls - expected_count).powi(2)
            + 2.0 * velocity_sum.length_squared() / mean_square
            + (squares / mean_square - balls).powi(2)
    };
    // At equilibrium this statistic is χ²-distributed with 34 degrees of freedom.
    cells.map(deviation).iter().sum::<f64>() / expected_count < 45.0 + 0.005 * count
}

/// Returns the histogram of speeds. Maxwell's curve is drawn from the start, so that the convergence to it is visible.
pub fn build_chart(system: &BallSystem, temperature: Result<f64, Reason>) -> Option<Chart> {
    let sample = (0..system.count()).step_by(system.count() / HISTOGRAM_SAMPLE_SIZE + 1).map(|id| system.get_ball(id));
    let speeds: Vec<_> = sample.filter(|ball| !ball.fixed).map(|ball| ball.velocity.length()).collect();
    if speeds.len() < MIN_GAS_BALLS {
        return None;
    }
    let count = speeds.len() as f64;
    let max_speed = (2.8 * (speeds.iter().map(|speed| speed * speed).sum::<f64>() / count).sqrt()).max(0.01);
    let width = max_speed / BIN_COUNT as f64;
    let mut heights = vec![0.0; BIN_COUNT];
    for speed in speeds.into_iter().filter(|&speed| speed < max_speed * 0.9999) {
        heights[(speed / width) as usize] += 1.0 / (count * width);
    }
    let mut series = vec![Series::new(
        "measured",
        "measured",
        Color::from_palette(0),
        SeriesData::Bars { start: 0.0, width, heights },
    )];
    if let Ok(kt) = temperature {
        let velocity_variance = kt / system.get_ball(0).mass;
        series.push(Series::from_theory(
            "Maxwell",
            "Maxwell",
            sample_curve(0.0, max_speed, |speed| {
                speed / velocity_variance * libm::exp(-speed * speed / (2.0 * velocity_variance))
            }),
        ));
    }
    Some(Chart { id: "speeds", title: "Speeds".into(), x_label: "speed (m/s)", y_label: "share per m/s", series })
}
