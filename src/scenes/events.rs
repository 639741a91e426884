//! Events for sound and visual effects. They are collected from a scene and never affect the simulation.

use glam::DVec2;

use crate::color::Color;
use crate::model::Ball;

/// The maximum number of a step's impacts that are examined.
pub const SAMPLE_SIZE: usize = 48;
/// The number of impacts per step that are reported individually. The rest contribute to the noise level.
const MAX_DISTINCT_IMPACTS: usize = 3;
/// The limit per frame, however many steps the frame takes.
const MAX_EVENTS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SceneEvent {
    Hit {
        /// The ball's radius, as a fraction of the scene's height.
        size: f32,
        /// The normalised impulse. At 1, it would move a ball of mean mass by the scene's height in one second.
        strength: f32,
        /// The number of impacts in the same step.
        impact_count: usize,
        /// Seconds since the start of that step.
        time: f32,
    },
    Kick,
    Drain(Color),
    /// A goal has received a ball. The value is the fraction of the required balls that it now has.
    Goal(f32),
    Solved,
}

#[derive(Clone, Debug, Default)]
pub struct SceneEvents {
    pub events: Vec<(DVec2, SceneEvent)>,
    /// The strength of the impacts that are too numerous to report individually.
    pub noise_level: f32,
    /// The speed of balls that roll or slide, in scene heights per second.
    pub rolling_speed: f32,
}

/// The effect of an impact on one ball.
#[derive(Clone, Copy)]
pub struct ImpactEvent {
    /// The ball at the instant of the impact.
    pub ball: Ball,
    pub velocity_change: DVec2,
    pub time: f64,
}

/// Returns up to `max_count` indices, spread evenly over `0..length`.
pub fn sample_indices(length: usize, max_count: usize) -> impl Iterator<Item = usize> {
    (0..length).step_by(length.div_ceil(max_count).max(1))
}

impl SceneEvents {
    pub fn is_empty(&self) -> bool {
        self.events.is_empty() && self.noise_level == 0.0 && self.rolling_speed == 0.0
    }

    pub fn add_event(&mut self, position: DVec2, event: SceneEvent) {
        if self.events.len() < MAX_EVENTS || event == SceneEvent::Solved {
            self.events.push((position, event));
        }
    }

    /// Adds the strongest of `impacts`, which are a sample of a step's `impact_count` impacts. `balls` is a sample of
    /// the scene's balls, whose geometric mean mass normalises the strength.
    pub fn add_impacts(
        &mut self,
        mut impacts: Vec<ImpactEvent>,
        impact_count: usize,
        balls: impl Iterator<Item = Ball>,
        size: DVec2,
    ) {
        let (sum, count) =
            balls.filter(|ball| !ball.fixed).fold((0.0, 0.0), |(sum, count), ball| (sum + ball.mass.ln(), count + 1.0));
        let mean_mass = (sum / f64::max(count, 1.0)).exp();
        let strength = |impact: &ImpactEvent| {
            (impact.ball.mass * impact.velocity_change.length() / (mean_mass * size.y)).min(4.0) as f32
        };
        impacts.retain(|impact| !impact.ball.fixed && strength(impact) > 0.0);
        impacts.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
        if impact_count > MAX_DISTINCT_IMPACTS && !impacts.is_empty() {
            let mean = impacts.iter().map(strength).sum::<f32>() / impacts.len() as f32;
            self.noise_level = self.noise_level.max(mean * (1.0 - MAX_DISTINCT_IMPACTS as f32 / impact_count as f32));
        }
        for impact in impacts.iter().take(MAX_DISTINCT_IMPACTS) {
            let contact = impact.ball.position - impact.velocity_change.normalize_or_zero() * impact.ball.radius;
            let (size, time) = ((impact.ball.radius / size.y) as f32, impact.time as f32);
            self.add_event(contact, SceneEvent::Hit { size, strength: strength(impact), impact_count, time });
        }
    }
}
