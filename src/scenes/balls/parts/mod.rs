//! How each kind of part behaves in a [`BallSystem`]: one file for each kind, which implements [`SimulatedPart`].

mod ball;
pub(super) mod link;
pub mod magnet;
pub(super) mod tap;
pub(super) mod wall;
mod zone;

use std::sync::Arc;

use anyhow::Result;
use glam::DVec2;
use rayon::prelude::*;

use super::hit_test::{Extent, HitTest};
use super::kind_changes::KindChanges;
use super::saved_parts::SavedParts;
use super::{BallList, BallSystem};
use crate::canvas::Canvas;
use crate::model::params::Params;
use crate::model::{Document, Handle, ListedBall, RegisteredPart};
use crate::readouts::Readout;

/// The layers of a picture, back to front. Within a layer, kinds are drawn in the order that they are registered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DrawLayer {
    Region,
    Field,
    Trail,
    Structure,
    Body,
    Emitter,
    Foreground,
    Label,
}

pub(super) type DrawPass = (DrawLayer, fn(&BallSystem, &Params, &mut Canvas));

/// Returns the position of a ball, or `None` if there is no such ball.
pub(super) type BallLocator<'a> = &'a dyn Fn(Handle) -> Option<DVec2>;

/// What a [`BallSystem`] is built from.
pub(super) struct PartSource<'a> {
    pub document: &'a Document,
    pub params: &'a Params,
    /// The listed balls followed by the generated ones.
    pub balls: &'a [ListedBall],
    pub saved: &'a SavedParts,
}

/// A kind of part in a running scene. An `id` is a part's index among those of its kind.
pub(super) trait SimulatedPart: RegisteredPart {
    const DRAW_PASSES: &'static [DrawPass];
    /// Whether a pointer stroke ignores the part, so that it selects only the parts in front of it.
    const IS_BACKGROUND: bool = false;

    /// Adds the parts of this kind to a new `system`, whose world already has the balls.
    fn load(system: &mut BallSystem, source: &PartSource) -> Result<()>;

    /// Returns the part in its current state, with references to balls as handles.
    fn get(system: &BallSystem, id: usize) -> Self;

    /// Applies `changes`, which have been checked, and updates this kind's handles.
    fn apply_changes(system: &mut BallSystem, changes: KindChanges<Self>, params: &Params);

    /// Submits each part of this kind to `test`.
    fn find_hits(system: &BallSystem, test: &mut HitTest);

    fn get_extent(system: &BallSystem, id: usize) -> Extent;

    /// Returns a polyline within `tolerance` metres of the part's edge, in its listed position.
    fn trace(&self, tolerance: f64, locate_ball: BallLocator) -> Vec<DVec2>;

    /// Moves the `points` from [`Self::trace`] to the part's current position, if that differs from its listed one.
    fn apply_pose(_system: &BallSystem, _id: usize, _points: &mut [DVec2]) {}

    /// Checks that the part fits in the box.
    fn check_fit(&self, _params: &Params) -> Result<()> {
        Ok(())
    }

    /// Checks the references to balls of a part in an edit. `locate_ball` describes the scene after that edit.
    fn check_references(&self, _locate_ball: BallLocator) -> Result<()> {
        Ok(())
    }

    /// Returns the sum of the parts' [limit costs](crate::model::part::Part::get_limit_cost).
    fn get_total_limit_cost(system: &BallSystem) -> usize {
        system.count_parts(Self::KIND)
    }

    /// Lists the parts in `document`. A kind with state that its keys do not hold also saves a state table here.
    fn save(system: &BallSystem, document: &mut Document) {
        // A file refers to balls by id.
        let to_id = |ball| Some(system.ball_handles().get_compacted_handle(ball));
        let get_listed = |id| Self::get(system, id).remap_balls(to_id).expect("`to_id` maps every handle");
        let parts: Vec<_> = (0..system.count_parts(Self::KIND)).into_par_iter().map(get_listed).collect();
        document.parts.set::<Self>(Arc::new(parts).into());
    }

    fn get_readouts(_system: &BallSystem) -> Vec<Readout> {
        Vec::new()
    }
}
