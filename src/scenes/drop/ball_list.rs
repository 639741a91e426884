//! The drop scene's `BallList`, through which tools and graphs read its balls.

use glam::DVec2;

use super::DropScene;
use super::flight::{FallingBall, FlightDynamics};
use super::setup::build_config;
use crate::integrator::{Dynamics, STEP};
use crate::model::keys::Mechanics;
use crate::model::params::Params;
use crate::model::{Ball, HandleMap, ListedBall};
use crate::physics::{Cause, Force};
use crate::scenes::balls::{self, BallList};
use crate::scenes::events::{SAMPLE_SIZE, SceneEvents, sample_indices};

impl BallList for DropScene {
    fn mechanics(&self) -> Mechanics {
        Mechanics::Flight
    }

    fn count(&self) -> usize {
        self.balls.len()
    }

    fn ball_handles(&self) -> &HandleMap {
        &self.handles
    }

    fn get_ball(&self, id: usize) -> Ball {
        self.balls[id].listed.ball
    }

    fn get_listed_ball(&self, id: usize) -> ListedBall {
        self.balls[id].listed.clone()
    }

    fn get_energy(&self, id: usize, params: &Params) -> f64 {
        self.balls[id].get_energy(&build_config(params))
    }

    fn get_forces(&self, id: usize, params: &Params) -> Vec<Force> {
        let FallingBall { listed, grounded, .. } = &self.balls[id];
        let (ball, dynamics) =
            (listed.ball, FlightDynamics::new(listed, listed.ball.radius, *grounded, &build_config(params)));
        let (weight, drag) = (
            DVec2::NEG_Y * dynamics.gravity,
            dynamics.get_acceleration(0.0, ball.get_motion()) - dynamics.get_net_gravity(),
        );
        let accelerations =
            [(Cause::Weight, weight), (Cause::Normal, dynamics.get_net_gravity() - weight), (Cause::Drag, drag)];
        let nonzero = accelerations.into_iter().filter(|&(_, acceleration)| acceleration != DVec2::ZERO && !ball.fixed);
        nonzero.map(|(cause, acceleration)| Force { cause, newtons: acceleration * ball.mass }).collect()
    }

    fn collect_events(&self, size: DVec2, events: &mut SceneEvents) {
        let (impacts, balls) =
            (self.impacts.iter().map(|&(_, impact)| impact), sample_indices(self.count(), SAMPLE_SIZE));
        events.add_impacts(impacts.collect(), self.impacts.len(), balls.map(|id| self.get_ball(id)), size);
    }

    fn get_drawn_position(&self, id: usize, blend: f64) -> DVec2 {
        let corners = self
            .impacts
            .iter()
            .filter(|&&(ball, _)| ball == id)
            .map(|(_, impact)| (impact.time / STEP, impact.ball.position));
        balls::drawing::interpolate_path(self.balls[id].previous_position, corners, self.get_ball(id).position, blend)
    }
}
