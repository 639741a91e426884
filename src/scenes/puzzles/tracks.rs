//! Records the balls' paths in one attempt, to be shown during the next.

use glam::DVec2;

use super::Attempt;
use super::goals::iterate_scoring_balls;
use crate::model::{Handle, MAX_TRACK_COUNT, SavedTrack};
use crate::scenes::balls::{BallList, BallSystem};

/// The number of steps between dots. It is constant, so their spacing shows the speed.
const STRIDE: u64 = 2;
const MAX_DOTS: usize = 600;

#[derive(Clone, Default)]
pub struct AttemptTracks(Vec<(Handle, Vec<DVec2>)>);

impl AttemptTracks {
    pub fn record_step(&mut self, system: &BallSystem, attempt: &Attempt, step: u64) {
        if !step.is_multiple_of(STRIDE) {
            return;
        }
        for (id, ball) in iterate_scoring_balls(system, attempt).take(MAX_TRACK_COUNT) {
            let handle = system.ball_handles().get_handle(id);
            if self.0.len() < MAX_TRACK_COUNT && self.0.last().is_none_or(|(last, _)| *last < handle) {
                self.0.push((handle, Vec::new()));
            }
            let Some((_, dots)) = self.0.iter_mut().find(|(track_handle, _)| *track_handle == handle) else { continue };
            if dots.len() < MAX_DOTS && dots.last().is_none_or(|last| last.distance(ball.position) > 0.6 * ball.radius)
            {
                dots.push(ball.position);
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[DVec2]> {
        self.0.iter().map(|(_, dots)| &dots[..])
    }

    pub fn to_tracks(&self) -> Vec<SavedTrack> {
        self.iter().map(|dots| SavedTrack { label: "".into(), points: dots.into() }).collect()
    }

    pub fn byte_count(&self) -> usize {
        self.iter().map(size_of_val).sum()
    }
}
