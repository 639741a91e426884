//! The table `state.parts`, which taps, zones, magnets and held parts share in released file formats. Any other kind of
//! part saves its state in a table of its own.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::BallSystem;
use super::held_parts::SavedHeldParts;
use super::parts::tap::EmitterProgress;
use crate::model::Document;
use crate::physics::SensorReading;

const TABLE: &str = "parts";

#[derive(Default, Serialize, Deserialize)]
pub struct SavedParts {
    pub taps: Vec<EmitterProgress>,
    pub zones: Vec<SensorReading>,
    #[serde(rename = "taken")]
    pub dragged_magnet: Option<usize>,
    /// Saved only if the file has pending inputs, because otherwise nothing would release the parts.
    #[serde(rename = "hand")]
    pub held_parts: Option<SavedHeldParts>,
}

impl SavedParts {
    pub fn from_document(document: &Document) -> Result<Self> {
        Ok(document.get_state(TABLE)?.unwrap_or_default())
    }

    /// Adds the table to `document`, unless it would be empty.
    pub fn save(system: &BallSystem, document: &mut Document) {
        let saved = Self {
            taps: system.emitters.iter().map(|emitter| emitter.progress).collect(),
            zones: system.world.sensors().iter().map(|sensor| sensor.reading.clone()).collect(),
            dragged_magnet: system.dragged_magnet,
            held_parts: system.held_parts.save().filter(|_| !document.inputs.inputs().is_empty()),
        };
        if saved.taps.len() + saved.zones.len() > 0 || saved.dragged_magnet.is_some() || saved.held_parts.is_some() {
            document.set_state(TABLE, &saved);
        }
    }
}
