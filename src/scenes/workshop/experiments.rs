//! The workshop's running experiments: arrangements with a known outcome. They are detected from the parts, not from
//! the preset, and again whenever the user changes the scene.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::bowling::Bowling;
use super::descent::{Descent, format_with_theory};
use super::hopper::{self, Hopper};
use super::superball::Superball;
use crate::canvas::{ABOVE, Canvas};
use crate::model::PartKind;
use crate::physics::PhysicsWorld;
use crate::readouts::{Chart, Readout};
use crate::scenes::balls::assumptions::{Assumptions, Law};
use crate::scenes::balls::{BallList, BallSystem, EnergyBaseline, MAX_WATCHED_COUNT};

/// For descents and bowling. Each also checks that the ball has no link, and that nothing obstructs its path.
const ROLLING_ON_WALLS: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Wall, PartKind::Link, PartKind::Tap, PartKind::Zone],
    laws: &[
        Law::Gravity,
        Law::Inelasticity,
        Law::MixedRestitution,
        Law::Friction,
        Law::RollingResistance,
        Law::WallMotion,
        Law::Belt,
        Law::Drain,
    ],
    reasons: &[],
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Experiments {
    #[serde(flatten)]
    pub energy: EnergyBaseline,
    descents: Vec<Descent>,
    bowls: Vec<Bowling>,
    superball: Option<Superball>,
    hopper: Option<Hopper>,
}

impl Experiments {
    pub fn detect(system: &BallSystem) -> Self {
        let world = &system.world;
        let is_tracked = system.count() <= MAX_WATCHED_COUNT && ROLLING_ON_WALLS.are_met_by(system);
        let tracked = (0..system.count()).take_while(|_| is_tracked).filter(|&id| world.get_link_ids(id).len() == 0);
        Self {
            energy: EnergyBaseline::from_world(world),
            descents: tracked.clone().filter_map(|id| Descent::detect(world, id)).collect(),
            bowls: tracked.filter_map(|id| Bowling::detect(world, id)).collect(),
            superball: Superball::detect(system),
            hopper: Hopper::detect(system),
        }
    }

    /// Whether a saved copy is consistent, and refers only to ids below `ball_count`.
    pub fn is_consistent(&self, ball_count: usize) -> bool {
        let mut balls = self.descents.iter().map(|item| item.ball).chain(self.bowls.iter().map(|item| item.ball));
        balls.all(|ball| ball < ball_count) && self.descents.iter().all(Descent::has_measurement)
    }

    /// Removes the experiments on ball `id` and on all later balls.
    pub fn remove_from_id(&mut self, id: usize) {
        self.descents.retain(|descent| descent.ball < id);
        self.bowls.retain(|bowling| bowling.ball < id);
    }

    /// Updates the measurements after a substep of `duration` seconds.
    pub fn record_substep(&mut self, world: &PhysicsWorld, duration: f64) {
        for descent in &mut self.descents {
            descent.record_substep(world, duration);
        }
        for bowling in &mut self.bowls {
            bowling.record_substep(world);
        }
    }

    pub fn record_step(&mut self, world: &PhysicsWorld) {
        self.energy.accuracy.record_step(world);
        if let Some(superball) = &mut self.superball {
            superball.record_step(world);
        }
        if let Some(hopper) = &mut self.hopper {
            hopper.record_step(world);
        }
    }

    pub fn get_measurements(&self, system: &BallSystem) -> Vec<Readout> {
        let descents = self
            .descents
            .iter()
            .flat_map(|descent| descent.get_readouts().into_iter().map(|item| (descent.ball, item)));
        let bowls = self.bowls.iter().map(|bowling| (bowling.ball, bowling.get_readout(&system.world)));
        (descents.chain(bowls).map(|(id, readout)| system.bind_readout(id, readout)))
            .chain(self.superball.iter().flat_map(Superball::get_readouts))
            .chain(self.hopper.iter().flat_map(|hopper| hopper.get_readouts(&system.world)))
            .collect()
    }

    pub fn build_chart(&self) -> Option<Chart> {
        self.hopper.as_ref().map(|_| hopper::build_chart())
    }

    pub fn draw_markers(&self, system: &BallSystem, canvas: &mut Canvas) {
        let theme = canvas.theme;
        for (index, descent) in self.descents.iter().enumerate() {
            let ball = system.get_ball(descent.ball);
            let overlapping = self.descents[..index]
                .iter()
                .filter(|other| other.get_marker().0.distance(descent.get_marker().0) < ball.radius);
            descent.draw(canvas, ball.radius, theme.adjust_contrast(ball.color), overlapping.count());
        }
        for bowling in &self.bowls {
            let (ball, readout) = (system.get_ball(bowling.ball), bowling.get_readout(&system.world));
            if !canvas.shows_theory && readout.value.is_none() {
                continue;
            }
            let above = bowling.roll_position + DVec2::Y * (ball.radius + canvas.view.points_to_metres(8.0));
            canvas.draw_ring(
                bowling.roll_position,
                ball.radius,
                1.2,
                theme.adjust_contrast(ball.color).scale_alpha(0.7),
            );
            let text = format!("rolls at {}", format_with_theory(&readout, canvas));
            canvas.draw_text(text, above, ABOVE, 14.0, theme.adjust_contrast(ball.color));
        }
    }
}
