//! The immutable view of the simulation that the window draws.

use std::sync::Arc;

use super::playback::PlaybackStatus;
use crate::readouts::Chart;
use crate::simulation::Simulation;
use crate::timeline::{CheckpointStore, PlotHistory, TimelineSnapshot};

pub struct PublishedView {
    /// The index of the scene that is shown.
    pub scene_index: usize,
    pub snapshot: Arc<TimelineSnapshot>,
    /// The latest snapshot of every scene that has been shown.
    pub(super) scene_snapshots: Vec<Arc<TimelineSnapshot>>,
    pub charts: Vec<Chart>,
    pub history: PlotHistory,
    pub snapshots: CheckpointStore,
    /// The step that is shown, or that will be once a seek ends.
    pub position: u64,
    /// The completed fraction of a seek that is long enough to show progress for.
    pub seek_progress: Option<f32>,
    pub playback: PlaybackStatus,
    /// The sequence number of the last command that this view reflects.
    pub(super) last_executed: u64,
}

impl PublishedView {
    pub fn simulation(&self) -> &Simulation {
        &self.snapshot.now
    }
}
