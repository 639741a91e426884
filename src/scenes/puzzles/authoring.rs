//! Converts a workshop scene into a puzzle level.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::INFO;
use crate::model::params::Params;
use crate::model::puzzle::{MAX_SOLUTION_PART_COUNT, PLACEABLE};
use crate::model::{Document, Handle, PartId, PartKind, PartLists, Puzzle};
use crate::scenes::balls::BallList;

/// Builds a level from `scene` and its `parts`. The `selected` parts, which must be sorted, are moved out of the level
/// into its solution.
pub fn build_level(scene: &Document, parts: &dyn BallList, selected: &[PartId], puzzle: Puzzle) -> Result<Document> {
    let is_selected = |part: PartId| selected.binary_search(&part).is_ok();
    let (solution_balls, level_balls): (Vec<_>, Vec<_>) =
        parts.iter_part_ids(PartKind::Ball).partition(|&ball| is_selected(ball));
    let renumber = |ball: Handle| {
        let ball = PartKind::Ball.id(ball);
        let index = level_balls
            .binary_search(&ball)
            .or(solution_balls.binary_search(&ball).map(|index| level_balls.len() + index));
        index.ok().map(|index| Handle(index as u32))
    };
    let (mut level, mut solution) = (Vec::new(), Vec::new());
    for part_id in PartKind::ALL.iter().flat_map(|&kind| parts.iter_part_ids(kind)) {
        let Some(part) = parts.get_part(part_id) else { continue };
        // A link cannot remain in the level without its ball.
        let is_in_solution =
            is_selected(part_id) || part.get_referenced_balls().any(|ball| is_selected(PartKind::Ball.id(ball)));
        // A selection often includes zones by accident, and a player can never place one.
        if is_in_solution && PLACEABLE.contains(&part_id.kind) { &mut solution } else { &mut level }
            .extend(part.remap_balls(renumber));
    }
    ensure!(solution.len() <= MAX_SOLUTION_PART_COUNT, "a solution has at most {MAX_SOLUTION_PART_COUNT} parts");
    let mut lists = PartLists::default();
    for &kind in PartKind::ALL {
        lists.set_kind(kind, &level);
    }
    let mut params = Params::new(INFO.params);
    scene.params.iter_explicit().for_each(|(param, value)| params.set(param, value));
    Ok(Document {
        seed: scene.seed,
        puzzle: Some(Arc::new(Puzzle { solution, ..puzzle })),
        params,
        parts: lists,
        ..Document::new(&INFO)
    })
}
