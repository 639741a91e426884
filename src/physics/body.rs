//! A ball as the solver stores it.

use std::collections::BTreeMap;

use super::config::SOLVER;
use crate::color::Color;
use crate::integrator::Motion;
use crate::model::{Ball, Material};

/// The solver's per-ball state that persists between steps. All of it is saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BodyState {
    /// The batch solver's substeps per step for the ball's island, in [`Self::RATE_UNIT`]s, or 0 for the exact method.
    /// Below the minimum rate, it counts down the steps until a ball that has left a pile returns to the exact method.
    pub substep_rate: u16,
    /// The steps for which it has been still, up to the count at which it may sleep.
    pub still_step_count: u8,
    /// Whether a contact carried a load on it at the end of the last step.
    pub is_supported: bool,
    /// Whether the user placed it, or changed what is round it, and it may still violate a constraint. Moving it out of
    /// that violation is part of the edit, so it counts as work.
    pub needs_depenetration: bool,
}

impl BodyState {
    pub const RATE_UNIT: f64 = 1.0 / 16.0;
    /// The state after an edit.
    pub const EDITED: Self =
        Self { substep_rate: 0, still_step_count: 0, is_supported: false, needs_depenetration: true };

    /// Returns the next step's `substep_rate` for a ball that has left a pile.
    #[inline(always)]
    pub fn count_down(substep_rate: u16) -> u16 {
        substep_rate.min(SOLVER.stray_step_count).saturating_sub(1)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Body {
    pub motion: Motion,
    pub angle: f64,
    pub spin: f64,
    pub radius: f64,
    pub mass: f64,
    /// Its index in the file. Its *slot*, the index of this value, changes as the bodies are sorted.
    pub id: u32,
    /// An index into the [`PropertyTable`].
    pub properties: u32,
    pub color: Color,
    pub state: BodyState,
    pub is_fixed: bool,
    /// Whether the mouse joint holds it, which lets even a fixed ball move.
    pub is_held: bool,
    /// Whether an observer needs its path within the step.
    pub is_traced: bool,
    /// Whether the last step skipped it.
    pub is_asleep: bool,
}

impl Body {
    #[inline(always)]
    pub fn is_static(&self) -> bool {
        self.is_fixed & !self.is_held
    }

    #[inline(always)]
    pub fn get_inverse_mass(&self) -> f64 {
        if self.is_static() { 0.0 } else { self.mass.recip() }
    }
}

/// A ball's overrides of the scene's parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BallProperties {
    pub material: Material,
    pub inertia: Option<f64>,
}

/// The distinct properties in a world. Most balls share an entry, so sorting them does not have to move it.
#[derive(Clone, Debug)]
pub struct PropertyTable {
    entries: Vec<BallProperties>,
    indices: BTreeMap<[Option<u64>; 3], u32>,
}

impl Default for PropertyTable {
    fn default() -> Self {
        Self { entries: vec![BallProperties::default()], indices: [([None; 3], 0)].into() }
    }
}

impl PropertyTable {
    fn get_key(ball: &Ball) -> [Option<u64>; 3] {
        [ball.material.friction, ball.material.restitution, ball.inertia].map(|value| value.map(f64::to_bits))
    }

    pub fn find_index(&self, ball: &Ball) -> Option<u32> {
        self.indices.get(&Self::get_key(ball)).copied()
    }

    pub fn add_entry(&mut self, ball: &Ball) -> u32 {
        let index = self.entries.len() as u32;
        self.entries.push(BallProperties { material: ball.material, inertia: ball.inertia });
        self.indices.insert(Self::get_key(ball), index);
        index
    }

    pub fn entries(&self) -> &[BallProperties] {
        &self.entries
    }

    #[inline(always)]
    pub fn get(&self, body: &Body) -> &BallProperties {
        &self.entries[body.properties as usize]
    }

    #[inline(always)]
    pub fn make_ball(&self, body: &Body) -> Ball {
        let Body { motion: Motion { position, velocity }, angle, spin, radius, mass, color, .. } = *body;
        let BallProperties { material, inertia } = *self.get(body);
        Ball { position, velocity, angle, spin, radius, mass, inertia, material, fixed: body.is_fixed, color }
    }
}
