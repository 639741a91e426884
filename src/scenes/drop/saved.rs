//! Saves and restores the state of the drop scene that is not in its list of balls.

use anyhow::{Result, ensure};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::timer::FallTimer;
use super::{DropScene, STRIDE};
use crate::integrator::STEP;
use crate::model::{Ball, Document, RADIUS_RANGE, block, clamp_velocity};

/// The table `state.drop`. It is saved with the block `flights`, which has one row per ball: x, y, vx, vy and radius at
/// release, the same five at the anchor, the seconds since the anchor, and 1 if the ball is grounded.
#[derive(Serialize, Deserialize)]
pub struct SavedDrop {
    steps: u64,
    rested: u64,
    watches: Vec<FallTimer>,
}

impl DropScene {
    pub fn save_flights(&self, document: &mut Document) {
        let flights = block::format_rows(&self.balls, |falling| {
            let [a, b] = [falling.release, falling.anchor]
                .map(|ball| [ball.position.x, ball.position.y, ball.velocity.x, ball.velocity.y, ball.radius]);
            [a[0], a[1], a[2], a[3], a[4], b[0], b[1], b[2], b[3], b[4], falling.elapsed, f64::from(falling.grounded)]
        });
        document.set_fingerprinted_state(
            "drop",
            &SavedDrop { steps: self.steps, rested: self.rest_steps, watches: self.timers.clone() },
        );
        document.set_block("drop", "flights", flights);
    }

    pub fn restore_flights(&mut self, saved: SavedDrop, flights: &str, size: DVec2) -> Result<()> {
        let mut balls = self.balls.iter_mut();
        let rows = block::parse_rows(flights, |row: [f64; 12]| {
            let Some(falling) = balls.next() else { return };
            let ball = |offset: usize| Ball {
                position: DVec2::from_slice(&row[offset..]).clamp(DVec2::ZERO, size),
                velocity: clamp_velocity(DVec2::from_slice(&row[offset + 2..])),
                radius: row[offset + 4].clamp(*RADIUS_RANGE.start(), *RADIUS_RANGE.end()),
                ..falling.listed.ball
            };
            (falling.release, falling.anchor) = (ball(0), ball(5));
            (falling.elapsed, falling.grounded) = (row[10].clamp(0.0, *STRIDE.limits.end() * STEP), row[11] != 0.0);
        })?;
        ensure!(
            rows.len() == self.balls.len() && saved.watches.len() == self.timers.len(),
            "it does not match the listed balls"
        );
        (self.steps, self.rest_steps, self.timers) = (saved.steps, saved.rested, saved.watches);
        Ok(())
    }
}
