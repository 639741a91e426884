//! The taps and walls that the user temporarily holds with the pointer.

use std::sync::Arc;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::parts::tap::{Emitter, EmitterDefaults, EmitterProgress};
use crate::integrator::{STEP, steps_to_seconds};
use crate::model::Tap;
use crate::model::params::Params;
use crate::physics::{Drift, PhysicsWorld, Walls};

/// The time constant, in seconds, with which a pushed wall follows its target. It smooths the pointer's jumps.
const FOLLOW_TIME: f64 = 2.5 * STEP;
/// In box diagonals per second.
const MAX_PUSH_SPEED: f64 = 3.0;

#[derive(Clone, Default)]
pub struct HeldParts {
    pub emitters: Vec<Emitter>,
    /// The ids of the held walls, ascending.
    walls: Arc<[usize]>,
    /// `offset` is the held walls' displacement from their listed position, and `target` the requested displacement.
    offset: DVec2,
    target: DVec2,
    /// The held taps' progress when the file was saved. An input later in that file holds the taps again.
    saved_states: Vec<EmitterProgress>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedHeldParts {
    flows: Vec<EmitterProgress>,
    walls: Vec<usize>,
    offset: DVec2,
    target: DVec2,
}

impl HeldParts {
    /// Returns `None` if nothing is held.
    pub fn save(&self) -> Option<SavedHeldParts> {
        let (flows, offset, target) =
            (self.emitters.iter().map(|emitter| emitter.progress).collect(), self.offset, self.target);
        (self.emitters.len() + self.walls.len() > 0).then(|| SavedHeldParts {
            flows,
            walls: self.walls.to_vec(),
            offset,
            target,
        })
    }

    /// Restores the held parts in a scene that has `wall_count` walls.
    pub fn restore(SavedHeldParts { flows, mut walls, offset, target }: SavedHeldParts, wall_count: usize) -> Self {
        walls.retain(|&wall| wall < wall_count && (offset.abs() + target.abs()).cmplt(DVec2::splat(1e7)).all());
        walls.sort_unstable();
        Self { emitters: Vec::new(), walls: walls.into(), offset, target, saved_states: flows }
    }

    pub fn hold_taps(&mut self, taps: &[Tap], defaults: EmitterDefaults, params: &Params) {
        let mut states = std::mem::take(&mut self.saved_states);
        states.extend(self.emitters.iter().map(|emitter| emitter.progress));
        let make_emitter = |(index, tap): (usize, _)| Emitter::new(tap, states.get(index).copied(), defaults, params);
        self.emitters = taps.iter().enumerate().map(make_emitter).collect();
    }

    pub fn push_walls(&mut self, mut walls: Vec<usize>, target: DVec2) {
        walls.sort_unstable();
        if *self.walls != walls {
            (self.walls, self.offset) = (walls.into(), DVec2::ZERO);
        }
        self.target = target;
    }

    /// Rebuilds the world's wall geometry if a different set of them is now held.
    pub fn sync_walls(&self, world: &mut PhysicsWorld) {
        if *world.walls().held() != *self.walls {
            world.set_walls(Walls::with_held(world.config().size, world.walls().listed().clone(), self.walls.clone()));
        }
    }

    /// Sets the held walls' velocity for the next step.
    pub fn advance_walls(&mut self, world: &mut PhysicsWorld) {
        if !self.walls.is_empty() {
            let velocity = ((self.target - self.offset) / FOLLOW_TIME)
                .clamp_length_max(MAX_PUSH_SPEED * world.config().size.length());
            let drift = Drift { offset: self.offset, velocity, since: steps_to_seconds(world.clock) };
            world.push_walls(drift);
            self.offset += velocity * STEP;
        }
    }
}
