//! The view state of one scene: camera, selection, graphs and measuring tools. None of it is saved with the scene.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::DVec2;

use super::camera::Camera;
use super::graph::GraphSettings;
use super::stopwatch::Stopwatch;
use super::template::BallTemplate;
use crate::model::{Handle, PartId, PartKind};
use crate::timeline::{HandleRemap, UniqueId};

/// An edit to more parts than this would be too long for one input entry in a file.
const MAX_SELECTED: usize = 50_000;

#[derive(Clone, Default)]
pub struct ViewState {
    pub camera: Camera,
    /// The selected parts, sorted.
    pub selection: Arc<[PartId]>,
    pub graph_settings: GraphSettings,
    /// The ball whose forces are shown.
    pub force_ball: Option<Handle>,
    pub tapes: Vec<[DVec2; 2]>,
    pub stopwatch: Stopwatch,
    /// Whether theory is hidden, if the user has overridden the lesson's setting.
    pub hides_theory: Option<bool>,
    pub ball_template: BallTemplate,
    /// Whether the user has asked for the level's hint.
    pub shows_hint: bool,
    work_id: Option<UniqueId>,
}

impl ViewState {
    /// Resets the state if `work_id` identifies a different preset or file from the last call.
    pub(super) fn reset_for_document(&mut self, work_id: UniqueId) {
        if self.work_id != Some(work_id) {
            *self = Self { work_id: Some(work_id), ..Self::default() };
        }
    }

    pub fn select_parts(&mut self, parts: impl IntoIterator<Item = PartId>) -> Result<()> {
        let mut parts = Vec::from_iter(parts);
        parts.sort_unstable();
        parts.dedup();
        ensure!(
            parts.len() <= MAX_SELECTED,
            "that is {} parts, and at most {MAX_SELECTED} can be selected at once",
            parts.len()
        );
        self.selection = parts.into();
        Ok(())
    }

    /// Returns the selected part, if there is exactly one.
    pub fn get_single_selection(&self) -> Option<PartId> {
        if let [part] = *self.selection { Some(part) } else { None }
    }

    pub fn get_selected_ball(&self) -> Option<Handle> {
        self.get_single_selection()?.as_ball()
    }

    /// Updates the handles after a restart has renumbered the parts, and drops those of parts that no longer exist.
    pub(super) fn remap_handles(&mut self, renumbering: &HandleRemap) {
        let remapped: Vec<_> =
            self.selection.iter().filter_map(|&part| Some(part.kind.id(renumbering.get_handle(part)?))).collect();
        self.select_parts(remapped).expect("there are no more than there were");
        self.graph_settings
            .lines
            .retain_mut(|(ball, _)| renumbering.get_handle(PartKind::Ball.id(*ball)).map(|new| *ball = new).is_some());
        self.graph_settings.zoom = None;
        self.force_ball = self.force_ball.and_then(|ball| renumbering.get_handle(PartKind::Ball.id(ball)));
    }
}
