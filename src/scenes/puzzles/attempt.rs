//! The parts that the player has placed in a level, and the status of the attempt.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::rules::{count_stars, find_unplaced_parts, get_star_thresholds, matches_pattern, sum_wall_length};
use crate::model::puzzle::{PLACEABLE, PartCounts};
use crate::model::{AnyPart, Changes, Handle, PartId, PartKind, Puzzle};
use crate::scenes::balls::BallList;

#[derive(Clone)]
pub struct Attempt {
    pub puzzle: Arc<Puzzle>,
    /// The level's [fingerprint](crate::model::Document::compute_level_fingerprint).
    pub level_fingerprint: u64,
    /// For each kind of part, handles below this count belong to the level.
    pub level_part_counts: PartCounts,
    /// Balls with this handle or a later one were poured.
    pub(super) first_poured: Handle,
    /// The ids of the player's parts. `parts` holds those parts as a [solution](Puzzle::solution) would list them.
    pub placed: Arc<[PartId]>,
    pub parts: Arc<[AnyPart]>,
    /// The total length of the player's walls, in metres.
    pub wall_length: f64,
    pub star_thresholds: [f64; 2],
    pub has_begun: bool,
    /// The step at which the level was solved.
    pub solved_step: Option<u64>,
    /// Whether this attempt can no longer solve the level.
    pub is_lost: bool,
}

impl Attempt {
    pub(super) fn new(puzzle: Arc<Puzzle>, level_fingerprint: u64, level_part_counts: PartCounts) -> Self {
        let (first_poured, placed, parts, wall_length, has_begun, solved_step) = Default::default();
        let star_thresholds = get_star_thresholds(&puzzle);
        Self {
            puzzle,
            level_fingerprint,
            level_part_counts,
            first_poured,
            placed,
            parts,
            wall_length,
            star_thresholds,
            has_begun,
            solved_step,
            is_lost: false,
        }
    }

    /// Returns whether the player placed the part.
    pub fn is_player_part(&self, PartId { kind, handle }: PartId) -> bool {
        handle.0 >= self.level_part_counts[kind as usize] && (kind != PartKind::Ball || handle < self.first_poured)
    }

    /// Updates the player's parts and wall length from `balls`.
    pub(super) fn update_parts(&mut self, balls: &dyn BallList) {
        if !self.has_begun {
            self.first_poured = balls.ball_handles().get_next_handle(0);
        }
        let parts_of_kind = |kind: PartKind| {
            balls.get_handles(kind).into_iter().flat_map(|map| map.handles()).map(move |&handle| kind.id(handle))
        };
        self.placed = PLACEABLE.into_iter().flat_map(parts_of_kind).filter(|&part| self.is_player_part(part)).collect();
        let listed = |&part: &PartId| {
            balls.get_part(part)?.remap_balls(|ball| Some(balls.ball_handles().get_compacted_handle(ball)))
        };
        self.parts = self.placed.iter().filter_map(listed).collect();
        self.wall_length = sum_wall_length(&self.parts[..]);
    }

    pub fn get_remaining_wall(&self) -> f64 {
        (self.puzzle.wall - self.wall_length).max(0.0)
    }

    /// Returns the given parts that the player has not placed.
    pub fn get_unplaced_parts(&self) -> Vec<&AnyPart> {
        find_unplaced_parts(&self.puzzle, &Vec::from_iter(&self.parts[..])).unwrap_or_default()
    }

    /// Returns the stars that solving the level with the current parts would earn.
    pub fn count_stars(&self) -> u8 {
        count_stars(self.wall_length, self.star_thresholds)
    }

    /// Returns whether the player's parts are exactly those of the level's own solution.
    pub fn is_reference_solution(&self) -> bool {
        let (parts, solution) = (&self.parts, &self.puzzle.solution);
        !parts.is_empty()
            && parts.len() == solution.len()
            && parts.iter().zip(solution).all(|(a, b)| matches_pattern(a, b, &[]))
    }

    /// Returns the changes that replace the player's parts with `parts`, which are listed as in a solution.
    pub fn build_replacement(&self, balls: &dyn BallList, parts: &[AnyPart]) -> Changes {
        let to_player_index = |ball: Handle| ball.0.checked_sub(self.level_part_counts[PartKind::Ball as usize]);
        let remap = |ball| {
            Some(
                to_player_index(ball)
                    .map_or(ball, |offset| balls.ball_handles().get_next_handle(offset.min(1 << 16) as usize)),
            )
        };
        let added = parts.iter().filter_map(|part| part.clone().remap_balls(remap)).collect();
        Changes { removed: self.placed.to_vec(), replaced: Vec::new(), added }
    }

    pub(super) fn check_changes(&self, changes: &Changes) -> Result<()> {
        ensure!(!self.has_begun, "a puzzle is built before it is tried, so restart it first");
        let affected: Vec<_> = changes.removed.iter().copied().chain(changes.iter_replaced_ids()).collect();
        for &part in &affected {
            ensure!(self.is_player_part(part), "that {} is part of the level", part.kind.name());
        }
        let retained = self.placed.iter().zip(&self.parts[..]).filter(|(id, _)| !affected.contains(id));
        find_unplaced_parts(
            &self.puzzle,
            &retained.map(|(_, part)| part).chain(changes.iter_parts()).collect::<Vec<_>>(),
        )
        .map(drop)
    }
}
