//! A superball that is thrown under a table.
//!
//! Each bounce reverses the slip s and conserves the angular momentum about the point of contact. It therefore
//! subtracts 2·k·s/(1 + k) from the tangential velocity, which needs a friction coefficient of at least that change
//! divided by twice the approach speed.

use serde::{Deserialize, Serialize};

use super::contacts::{CONTACT_TOLERANCE, find_supporting_segment, get_friction, get_inertia};
use crate::model::{Ball, PartKind};
use crate::physics::PhysicsWorld;
use crate::readouts::{Readout, Reason, check_assumptions};
use crate::scenes::balls::BallSystem;
use crate::scenes::balls::assumptions::{Assumptions, Law};

const SUPERBALL_FLIGHT: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Wall, PartKind::Zone],
    laws: &[Law::Gravity, Law::Inelasticity, Law::MixedRestitution, Law::Friction, Law::WallMotion, Law::Belt],
    reasons: &[],
};

/// The readout name and label, for each bounce.
const BOUNCES: [[&str; 2]; 3] = [
    ["first_bounce_vx", "vx off the floor"],
    ["second_bounce_vx", "vx off the table"],
    ["third_bounce_vx", "vx coming back"],
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Superball {
    /// The predicted horizontal velocity at the start, and after each bounce.
    theory: [f64; 4],
    measured: Vec<f64>,
    /// The index of the first bounce that broke the theory's assumptions.
    #[serde(rename = "astray")]
    first_invalid_bounce: Option<usize>,
}

/// Returns 1 for a bounce on the floor and −1 for one under the table.
fn get_side(bounce: usize) -> f64 {
    if bounce.is_multiple_of(2) { 1.0 } else { -1.0 }
}

impl Superball {
    pub fn detect(system: &BallSystem) -> Option<Self> {
        let world = &system.world;
        let (config, ball) = (world.config(), world.balls().next().filter(|_| world.len() == 1)?);
        let is_superball =
            config.spin_restitution == 1.0 && world.material_flags().rough && SUPERBALL_FLIGHT.are_met_by(system);
        let is_thrown = ball.velocity.y < 0.0 && ball.velocity.x != 0.0 && !world.walls().listed().is_empty();
        let (inertia, mut theory, mut rim_speed) =
            (get_inertia(world, &ball), [ball.velocity.x; 4], ball.spin * ball.radius);
        for bounce in 0..BOUNCES.len() {
            let change = 2.0 * (theory[bounce] + get_side(bounce) * rim_speed) / (1.0 + inertia);
            (theory[bounce + 1], rim_speed) =
                (theory[bounce] - inertia * change, rim_speed - get_side(bounce) * change);
        }
        (is_superball && is_thrown).then_some(Self { theory, measured: Vec::new(), first_invalid_bounce: None })
    }

    /// Updates the measurements after a step.
    pub fn record_step(&mut self, world: &PhysicsWorld) {
        for impact in world.impacts().iter().take(BOUNCES.len().saturating_sub(self.measured.len())) {
            let (bounce, velocity) = (self.measured.len(), impact.motion.velocity);
            let ball = Ball { position: impact.motion.position, ..world.ball(0) };
            let meets_assumptions = find_supporting_segment(world, &ball).is_some_and(|segment_id| {
                let is_level =
                    world.walls().get_segment(segment_id).find_nearest(ball.position).normal.y == -get_side(bounce);
                let required_change = (self.theory[bounce + 1] - self.theory[bounce]).abs() * (1.0 + CONTACT_TOLERANCE);
                // At any restitution, the approach speed was at least the rebound speed.
                is_level && 2.0 * velocity.y.abs() * get_friction(world, &ball, segment_id) > required_change
            });
            self.first_invalid_bounce = self.first_invalid_bounce.or((!meets_assumptions).then_some(bounce));
            self.measured.push(velocity.x);
        }
    }

    pub fn get_readouts(&self) -> impl Iterator<Item = Readout> {
        BOUNCES.into_iter().enumerate().map(|(bounce, [name, label])| {
            let validity = check_assumptions(&[(
                self.first_invalid_bounce.is_none_or(|first_invalid_bounce| bounce < first_invalid_bounce),
                Reason::UnexpectedBounce,
            )]);
            Readout::new(name, label, "m/s", self.measured.get(bounce).copied())
                .with_theory(
                    validity.map(|()| self.theory[bounce + 1]),
                    1e-9 * self.theory.iter().map(|vx| vx.abs()).sum::<f64>(),
                )
                .mark_main()
        })
    }
}
