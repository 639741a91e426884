//! Grains that flow out between two walls which mirror each other.
//!
//! Friction transfers the weight of the grains to the walls, so they fall freely from an arch as wide as the opening D,
//! whatever the load above. That gives Beverloo's law: an area of C·√g·(D − d)^(3/2) per second, for grains of diameter
//! d. C is empirical. Experiments on discs above a flat floor give about 0.6.

use std::f64::consts::PI;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::color::Color;
use crate::integrator::STEP;
use crate::model::PartKind;
use crate::physics::PhysicsWorld;
use crate::readouts::{Chart, Readout, Reason, Series, check_assumptions};
use crate::scenes::balls::BallSystem;
use crate::scenes::balls::assumptions::{Assumptions, Law};

const DISCHARGE_COEFFICIENT: f64 = 0.6;
const MIN_GRAINS: usize = 300;
/// The flow is steady while the fraction of the grains that has passed is between these values.
const STEADY_FRACTIONS: [f64; 2] = [0.1, 0.6];

const GRANULAR_FLOW: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Wall, PartKind::Zone],
    laws: &[
        Law::Gravity,
        Law::Inelasticity,
        Law::MixedRestitution,
        Law::Friction,
        Law::RollingResistance,
        Law::Drain,
        Law::MouseJoint,
    ],
    reasons: &[],
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hopper {
    /// The height and the width of the opening.
    neck: f64,
    opening: f64,
    /// Whether the walls slope down to the opening at less than 37°.
    shallow: bool,
    /// The root-mean-square grain diameter.
    diameter: f64,
    /// The number of grains above the opening: at the start, and now.
    grains: usize,
    left: usize,
    /// The number of grains that passed, and the number of steps, while the flow was steady.
    counted: [usize; 2],
}

fn count_balls_above(world: &PhysicsWorld, height: f64) -> usize {
    world.iterate_unordered().filter(|(_, ball, _)| ball.position.y > height).count()
}

impl Hopper {
    pub fn detect(system: &BallSystem) -> Option<Self> {
        let (world, walls) = (&system.world, system.world.walls());
        let ([first, second, ..], [chain, ..]) = (&walls.listed()[..], walls.chains()) else { return None };
        let (left, right) = (first.points.as_ref()?, second.points.as_ref()?);
        let axis = 0.5 * (left[0].x + right[0].x);
        let is_mirrored =
            |(a, b): (&DVec2, &DVec2)| DVec2::new(2.0 * axis - a.x, a.y).abs_diff_eq(*b, 1e-6 * axis.abs());
        if world.len() < MIN_GRAINS
            || !GRANULAR_FLOW.are_met_by(system)
            || left.len() != right.len()
            || !left.iter().zip(right.iter()).all(is_mirrored)
        {
            return None;
        }
        let segments = &walls.segments()[chain.segments.clone()];
        let ends = segments.iter().flat_map(|segment| [segment.get_end(0), segment.get_end(1)]);
        let innermost_end =
            ends.clone().min_by(|a, b| (a.point.x - axis).abs().total_cmp(&(b.point.x - axis).abs()))?;
        let (neck, opening) = (innermost_end.point, 2.0 * (innermost_end.point.x - axis).abs());
        let shallow = ends.filter(|end| end.point == neck).any(|end| (-0.6..=0.0).contains(&end.outward.y));
        let squares: f64 = world.iterate_unordered().map(|(_, ball, _)| ball.radius * ball.radius).sum();
        let (grains, diameter) = (count_balls_above(world, neck.y), 2.0 * (squares / world.len() as f64).sqrt());
        (grains >= MIN_GRAINS).then_some(Self {
            neck: neck.y,
            opening,
            shallow,
            diameter,
            grains,
            left: grains,
            counted: [0; 2],
        })
    }

    /// Updates the measurement after a step.
    pub fn record_step(&mut self, world: &PhysicsWorld) {
        let before = std::mem::replace(&mut self.left, count_balls_above(world, self.neck));
        if (STEADY_FRACTIONS[0]..STEADY_FRACTIONS[1]).contains(&(1.0 - before as f64 / self.grains as f64)) {
            self.counted = [(self.counted[0] + before).saturating_sub(self.left), self.counted[1] + 1];
        }
    }

    pub fn get_readouts(&self, world: &PhysicsWorld) -> [Readout; 2] {
        let (config, [passed, steps]) = (world.config(), self.counted);
        let area = 0.25 * PI * self.diameter * self.diameter;
        let beverloo =
            DISCHARGE_COEFFICIENT * config.gravity.sqrt() * libm::pow(self.opening - self.diameter, 1.5) / area;
        let validity = check_assumptions(&[
            (self.shallow, Reason::FunnelTooSteep),
            ((0.3..=1.0).contains(&config.friction) && config.rolling <= 0.1, Reason::GrainFrictionOutOfRange),
            (config.restitution <= 0.6, Reason::GrainsTooElastic),
            (self.opening > 10.0 * self.diameter, Reason::OpeningTooNarrow),
            (self.grains as f64 * area > 12.0 * self.opening * self.opening, Reason::TooFewGrains),
            (self.neck > (self.grains as f64 * area).sqrt() * 0.6, Reason::OpeningTooLow),
        ]);
        let flow = (passed >= MIN_GRAINS / 3).then(|| passed as f64 / (steps as f64 * STEP));
        [
            Readout::new("flow", "grains a second", "/s", flow)
                .with_theory(validity.map(|()| beverloo), 0.3 * beverloo)
                .mark_main(),
            Readout::new("passed", "grains that have passed", "", self.grains as f64 - self.left as f64).mark_main(),
        ]
    }
}

pub fn build_chart() -> Chart {
    Chart::over_time(
        "passed_grains",
        "Grains that have passed",
        "grains",
        vec![Series::from_readout("passed", "passed", Color::from_palette(1), "passed")],
    )
}
