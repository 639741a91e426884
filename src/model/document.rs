//! A scene file in memory. Presets, saved states and replays all use this type.

use std::sync::Arc;

use anyhow::{Context, Result};
use glam::DVec2;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::info::SceneInfo;
use super::input::InputScript;
use super::lesson::{Lesson, SavedTrack};
use super::origins::Origins;
use super::params::{ParamEffect, Params};
use super::part_lists::hash_parts;
use super::parts::{ListedBall, PartKind, PartLists, Wall, Zone};
use super::puzzle::{PartCounts, Puzzle};

pub const DEFAULT_SEED: u64 = 1;
/// TOML's largest integer.
pub const MAX_SEED: u64 = i64::MAX as u64;
/// Seconds: about thirty years.
pub const MAX_TIME: f64 = 1e9;

const FINGERPRINT_KEY: &str = "fingerprint";

/// Every field that can be large is behind an `Arc`, so cloning is cheap.
#[derive(Clone, Debug)]
pub struct Document {
    pub scene: &'static SceneInfo,
    pub seed: u64,
    pub lesson: Lesson,
    pub puzzle: Option<Arc<Puzzle>>,
    /// For each kind, how many leading parts belong to the puzzle's level. Set once a player has placed parts after
    /// them.
    pub given_counts: Option<PartCounts>,
    /// The index of the preset that this was loaded from. The lesson's text applies only to the unmodified preset.
    pub preset_index: Option<usize>,
    /// The trajectories of earlier runs.
    pub tracks: Vec<SavedTrack>,
    /// The step that the file starts at.
    pub step: u64,
    /// The length of a replay, in steps.
    pub duration: Option<u64>,
    pub params: Params,
    /// A missing list of balls lets the scene create its default balls; an empty list does not.
    pub parts: PartLists,
    pub inputs: InputScript,
    /// The pointer's position, if its button is already down at the first step.
    pub held_pointer: Option<DVec2>,
    /// A running scene's state beyond its parameters and parts, in tables that the scene defines. A string directly
    /// inside one of those tables is a [block](super::block).
    pub state: Option<Arc<toml::Table>>,
    /// For a state saved in mid-run, the set-up that a restart returns to.
    pub setup: Option<SavedSetup>,
}

#[derive(Clone, Debug)]
pub struct SavedSetup {
    pub document: Arc<Document>,
    /// Whether the saved state has edits that the set-up lacks, which a restart would discard.
    pub has_later_edits: bool,
    /// `None` if every part has the same handle in the saved state and in the set-up.
    pub origins: Option<Origins>,
}

impl Document {
    pub fn new(scene: &'static SceneInfo) -> Self {
        Self {
            scene,
            seed: DEFAULT_SEED,
            lesson: Lesson::default(),
            puzzle: None,
            given_counts: None,
            preset_index: None,
            tracks: Vec::new(),
            step: 0,
            duration: None,
            params: Params::new(scene.params),
            parts: PartLists::default(),
            inputs: InputScript::default(),
            held_pointer: None,
            state: None,
            setup: None,
        }
    }

    /// Applies `change` to this document and to its set-up.
    pub fn modify_with_setup(&mut self, change: impl Fn(&mut Self)) {
        change(self);
        self.setup.iter_mut().for_each(|setup| change(Arc::make_mut(&mut setup.document)));
    }

    /// Returns a copy with `params` and without any saved run state.
    pub fn to_initial(&self, params: Params) -> Self {
        Self { params, state: None, ..self.clone() }
    }

    pub fn get_listed_balls(&self) -> &[ListedBall] {
        self.parts.get()
    }

    /// Estimates the memory used, in bytes.
    pub fn byte_count(&self) -> usize {
        let tables = self.state.iter().flat_map(|state| state.values()).filter_map(|table| table.as_table());
        let blocks = tables.flat_map(|table| table.values()).filter_map(|value| value.as_str());
        self.parts.byte_count()
            + self.inputs.byte_count()
            + blocks.map(str::len).sum::<usize>()
            + self.setup.as_ref().map_or(0, |setup| setup.document.byte_count())
    }

    /// Deserializes the state table `name`, excluding its blocks.
    pub fn get_state<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let Some(value) = self.state.as_ref().and_then(|state| state.get(name)) else { return Ok(None) };
        let entries = value.as_table().map(|table| table.iter().filter(|(_, value)| !value.is_str()));
        let copy = entries.map(|entries| entries.map(|(key, value)| (key.clone(), value.clone())).collect());
        copy.map_or_else(|| value.clone(), toml::Value::Table)
            .try_into()
            .with_context(|| format!("`state.{name}` is damaged; delete `[state]` to start afresh from the rest"))
    }

    /// Returns the block `key` of the state table `name`, or an empty string if there is none.
    pub fn get_block(&self, name: &str, key: &str) -> &str {
        self.state.as_ref().and_then(|state| state.get(name)?.get(key)?.as_str()).unwrap_or_default()
    }

    pub fn set_state(&mut self, name: &str, state: &impl Serialize) {
        let value = toml::Value::try_from(state).expect("saved state is plain data");
        Arc::make_mut(self.state.get_or_insert_default()).insert(name.into(), value);
    }

    /// Adds a block to the state table `name`, which [`Self::set_state`] must have created.
    pub fn set_block(&mut self, name: &str, key: &str, block: String) {
        let table = Arc::make_mut(self.state.get_or_insert_default()).get_mut(name);
        table.and_then(toml::Value::as_table_mut).expect("the table comes first").insert(key.into(), block.into());
    }

    /// Saves state that is valid only for the present parts and parameters, along with their fingerprint. Set the parts
    /// and parameters first.
    pub fn set_fingerprinted_state(&mut self, name: &str, state: &impl Serialize) {
        self.save_fingerprint();
        self.set_state(name, state);
    }

    /// Returns state saved by [`Self::set_fingerprinted_state`], or `None` if the file has been edited since.
    pub fn get_fingerprinted_state<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        if self.is_edited() { Ok(None) } else { self.get_state(name) }
    }

    pub fn save_fingerprint(&mut self) {
        self.set_state(FINGERPRINT_KEY, &format!("{:016x}", self.compute_fingerprint()));
    }

    pub fn is_edited(&self) -> bool {
        self.get_saved_fingerprint().is_none_or(|saved| saved != self.compute_fingerprint())
    }

    pub fn get_saved_fingerprint(&self) -> Option<u64> {
        u64::from_str_radix(self.state.as_ref()?.get(FINGERPRINT_KEY)?.as_str()?, 16).ok()
    }

    /// The hashes are summed, so the result does not depend on the order in which parameters are declared.
    pub fn compute_params_fingerprint(&self) -> u64 {
        let physical = self.params.iter_explicit().filter(|(param, _)| param.effect != ParamEffect::Cosmetic);
        let hashes =
            physical.map(|(param, value)| xxh3_64(format!("{}={}", param.name, param.format_value(value)).as_bytes()));
        hashes.fold(0, u64::wrapping_add)
    }

    /// Identifies a puzzle's level by what neither a player nor a run can change: its title, given walls and zones.
    pub fn compute_level_fingerprint(&self) -> u64 {
        let given = self.given_counts.map_or(usize::MAX, |given| given[PartKind::Wall as usize] as usize);
        let walls = self.parts.get::<Wall>();
        let fingerprint = hash_parts(xxh3_64(self.lesson.title.as_bytes()), &walls[..given.min(walls.len())]);
        hash_parts(fingerprint, self.parts.get::<Zone>())
    }

    fn compute_fingerprint(&self) -> u64 {
        self.parts.extend_fingerprint(self.compute_params_fingerprint())
    }
}
