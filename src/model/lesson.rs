//! A scene's explanatory text and its trajectories from earlier runs.

use std::sync::Arc;

use glam::DVec2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lesson {
    pub title: String,
    /// What to watch for, or a question to answer.
    pub about: String,
    /// Whether the window opens the scene paused.
    pub paused: bool,
    /// Whether theoretical values are hidden until the user reveals them.
    pub hide_theory: bool,
}

pub const MAX_TRACK_COUNT: usize = 12;

/// The trajectory of a ball in an earlier run, up to where it landed.
#[derive(Clone, Debug, PartialEq)]
pub struct SavedTrack {
    pub label: Arc<str>,
    pub points: Arc<[DVec2]>,
}
