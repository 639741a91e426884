//! The [`Scene`] trait and the table of all scenes.
//!
//! A scene reads no clock, keyboard or screen, so the window, `run`, `render`, the tests and the benchmarks all step
//! the same code.

mod ball_scene;
pub mod balls;
mod bounce;
mod drop;
pub mod events;
mod magnet;
pub mod puzzles;
mod sphere;
mod swirl;
mod workshop;

use anyhow::Result;
use balls::BallList;
use events::SceneEvents;
use glam::DVec2;
use puzzles::Attempt;

use crate::canvas::Canvas;
use crate::choice::find_choice;
use crate::model::input::{Edit, Input, Pointer};
use crate::model::params::{Param, Params};
use crate::model::{Document, SavedTrack, SceneInfo};
use crate::progress::{Cancelled, Progress};
use crate::readouts::{Chart, Readout};

/// Builds a scene. It may set parameters that are derived from the document.
type SceneBuilder = fn(&Document, &mut Params) -> Result<Box<dyn Scene>>;

/// All scenes, in the order of their number keys.
const SCENE_TABLE: &[(&SceneInfo, SceneBuilder)] = &[
    (&drop::INFO, drop::build),
    (&bounce::INFO, bounce::build),
    (&swirl::INFO, swirl::build),
    (&magnet::INFO, magnet::build),
    (&sphere::INFO, sphere::build),
    (&workshop::INFO, workshop::build),
    (&puzzles::INFO, puzzles::build),
];

pub const SCENES: &[&SceneInfo] = &{
    let (mut scenes, mut index) = ([SCENE_TABLE[0].0; SCENE_TABLE.len()], 0);
    while index < SCENE_TABLE.len() {
        scenes[index] = SCENE_TABLE[index].0;
        index += 1;
    }
    scenes
};

pub const WORKSHOP: &SceneInfo = &workshop::INFO;
pub const PUZZLES: &SceneInfo = &puzzles::INFO;

pub fn get_scene_index(scene: &SceneInfo) -> usize {
    SCENES.iter().position(|&other| other == scene).expect("every scene is in the table")
}

pub fn build_scene(document: &Document, params: &mut Params) -> Result<Box<dyn Scene>> {
    (SCENE_TABLE[get_scene_index(document.scene)].1)(document, params)
}

pub fn find_scene(name: &str) -> Result<&'static SceneInfo> {
    Ok(SCENES[find_choice("scene", name, SCENES.iter().map(|scene| scene.name))?])
}

/// Whether any scene has a parameter of this name.
pub fn is_parameter(name: &str) -> bool {
    SCENES.iter().flat_map(|scene| scene.params).any(|param| param.name == name)
}

/// The first column of a row of the state table.
#[derive(Clone, Copy)]
pub enum RowKey {
    Id(usize),
    Name(&'static str),
}

pub trait StateTable {
    /// Appends a row. If `values` has fewer entries than the table has columns, the rest are zero.
    fn write_row(&mut self, key: RowKey, values: &[f64]) -> Result<()>;
}

pub trait Scene: Send + Sync {
    /// Advances by one fixed step; `step` is the number of steps before it. After a cancellation the scene is in an
    /// unspecified state and must be dropped.
    fn step(&mut self, params: &mut Params, step: u64, progress: Progress) -> Result<(), Cancelled>;

    fn draw(&self, params: &Params, canvas: &mut Canvas);

    fn get_readouts(&self, params: &Params) -> Vec<Readout>;

    /// Writes the rows of `--state`, which are also the input of the state hash.
    fn write_state(&self, _params: &Params, table: &mut dyn StateTable) -> Result<()> {
        self.balls().map_or(Ok(()), |balls| balls.write_state(table))
    }

    /// Returns the number of rows that `write_state` writes.
    fn row_count(&self, _params: &Params) -> usize {
        self.balls().map_or(1, BallList::count)
    }

    /// Stores in `document` everything that [`build_scene`] needs to resume from the current state.
    fn save(&self, document: &mut Document);

    /// Returns a copy that evolves exactly as the original does.
    fn take_snapshot(&self) -> Box<dyn Scene>;

    /// Returns the approximate memory use of one snapshot.
    fn byte_count(&self) -> usize {
        size_of_val(self)
    }

    /// Returns the approximate size of the memory that all snapshots share.
    fn shared_byte_count(&self) -> usize {
        self.balls().map_or(0, BallList::shared_byte_count)
    }

    /// Returns the size of the region to show, in metres from the origin.
    fn get_size(&self, params: &Params) -> DVec2 {
        params.get_size()
    }

    /// Handles a pointer move or button change; `pressed` is true once for each press.
    fn handle_pointer(&mut self, _params: &mut Params, _pointer: Pointer, _pressed: bool) {}

    /// Applies a change of a live parameter.
    fn apply_param(&mut self, _params: &mut Params, _changed: &Param) {}

    fn build_charts(&self, _params: &Params) -> Vec<Chart> {
        Vec::new()
    }

    fn balls(&self) -> Option<&dyn BallList> {
        None
    }

    /// Returns `None` unless the scene is a puzzle.
    fn attempt(&self) -> Option<&Attempt> {
        None
    }

    /// Rejects an edit or a live setting that the scene's rules forbid.
    fn check_input(&self, _input: &Input) -> Result<()> {
        Ok(())
    }

    /// Appends the events of the last step, for sound and visual effects.
    fn collect_events(&self, params: &Params, events: &mut SceneEvents) {
        if let Some(balls) = self.balls() {
            balls.collect_events(self.get_size(params), events);
        }
    }

    /// Applies an edit that has been [validated](balls::check_edit).
    fn apply_edit(&mut self, _params: &Params, _edit: &Edit) {}

    /// Does the work that is needed only once after a batch of edits. The result must not depend on how the edits are
    /// divided into batches.
    fn finish_edits(&mut self) {}

    /// Returns the trajectories of this run and earlier ones that the next run should still show.
    fn get_tracks(&self, _params: &Params) -> Vec<SavedTrack> {
        Vec::new()
    }
}
