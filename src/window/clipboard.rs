//! Copied parts, and where they are pasted.

use glam::DVec2;

use crate::model::{AnyPart, Handle, PartId, PartKind, Similarity};
use crate::scenes::balls::{BallList, get_selection_bounds};
use crate::session::{EditRequest, find_ball_links};

#[derive(Clone)]
pub struct CopiedParts {
    parts: Vec<AnyPart>,
    balls: Vec<Handle>,
    extent: [DVec2; 2],
}

impl CopiedParts {
    /// Copies the parts in `selection`, which must be sorted. A link is copied if and only if all its balls are.
    pub fn from_selection(balls: &dyn BallList, selection: &[PartId]) -> Option<Self> {
        let links = selection.iter().filter_map(|part| part.as_ball()).flat_map(|ball| find_ball_links(balls, ball));
        let mut ids: Vec<_> = selection.iter().copied().chain(links).collect();
        ids.sort_unstable();
        ids.dedup();
        let has_all_endpoints = |part: &AnyPart| {
            part.get_referenced_balls().all(|ball| selection.binary_search(&PartKind::Ball.id(ball)).is_ok())
        };
        let (ids, parts): (Vec<_>, _) =
            ids.into_iter().filter_map(|id| Some((id, balls.get_part(id).filter(has_all_endpoints)?))).unzip();
        Some(Self {
            parts,
            balls: ids.iter().filter_map(|part| part.as_ball()).collect(),
            extent: get_selection_bounds(balls, &ids)?,
        })
    }

    /// Returns a request that adds the parts around `centre`, or else `gap` metres clear of the originals, inside a
    /// world of `size`.
    pub fn build_paste_request(&self, centre: Option<DVec2>, gap: f64, size: DVec2) -> EditRequest {
        // The copy of a single ball touches the original, as in a Newton's cradle.
        let is_single_ball =
            self.balls.len() == 1 && self.parts.iter().all(|part| matches!(part, AnyPart::Ball(_) | AnyPart::Link(_)));
        let [low, high] = self.extent;
        let pitch = if let (AnyPart::Ball(part), true) = (&self.parts[0], is_single_ball) {
            DVec2::splat(2.0 * part.ball.radius)
        } else {
            high - low + gap
        };
        let clamp_shift = |shift: DVec2| shift.min((size - high).max(DVec2::ZERO)).max((-low).min(DVec2::ZERO));
        let sides = [DVec2::X, DVec2::NEG_X, DVec2::NEG_Y, DVec2::Y].map(|side| side * pitch);
        let adjacent_shift = sides.into_iter().find(|&shift| clamp_shift(shift) == shift);
        let diagonal_shift = [2.0, -2.0]
            .map(|sign| clamp_shift(DVec2::splat(sign * gap)))
            .into_iter()
            .max_by(|a, b| a.length().total_cmp(&b.length()));
        let shift = centre
            .map(|centre| clamp_shift(centre - low.midpoint(high)))
            .or(adjacent_shift)
            .or(diagonal_shift)
            .unwrap_or_default();
        let parts = self
            .parts
            .iter()
            .map(|part| Similarity::from_translation(shift).transform_part(part.clone(), size))
            .collect();
        EditRequest::Add { parts, copied: self.balls.clone() }
    }
}
