//! The data that makes a scene a puzzle level: its goals, what the player may build, and a reference solution.

use std::sync::Arc;

use super::params::Param;
use super::parts::{AnyPart, PartKind};

pub const WALL: Param = Param::real("wall", 0.0, "m", 0.0..=1e6, "The length of wall that the player has.");
pub const HOLD: Param = Param::real("hold", 0.5, "s", 0.0..=3600.0, "How long the goals have to stay filled.");
pub const MAX_SOLUTION_PART_COUNT: usize = 200;
/// The kinds of part that a player can place.
pub const PLACEABLE: [PartKind; 4] = [PartKind::Ball, PartKind::Wall, PartKind::Link, PartKind::Magnet];

/// A count for each kind of part, indexed by [`PartKind`].
pub type PartCounts = [u32; PartKind::ALL.len()];

#[derive(Clone, Debug, PartialEq)]
pub struct PuzzleGoal {
    /// The name of the goal's zone.
    pub zone: Arc<str>,
    pub balls: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Puzzle {
    pub goals: Vec<PuzzleGoal>,
    pub hold: f64,
    pub wall: f64,
    /// The maximum wall length, in metres, that earns two stars and three stars. If `None`, both are derived from the
    /// solution.
    pub stars: Option<[f64; 2]>,
    pub hint: String,
    /// What the level teaches, shown once it is solved.
    pub idea: String,
    /// Sorted by kind. A link refers to a ball by id, and the solution's balls are numbered after the level's.
    pub solution: Vec<AnyPart>,
}

impl Default for Puzzle {
    fn default() -> Self {
        let (goals, stars, hint, idea, solution) = Default::default();
        Self { goals, hold: HOLD.default, wall: WALL.default, stars, hint, idea, solution }
    }
}

impl Puzzle {
    /// Iterates over the parts that the player is given to place: everything in the solution except its walls.
    pub fn iter_inventory(&self) -> impl Iterator<Item = &AnyPart> {
        self.solution.iter().filter(|part| part.kind() != PartKind::Wall)
    }
}
