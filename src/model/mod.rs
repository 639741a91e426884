//! Parts, parameters, inputs and the document: plain data, independent of the solver, scenes and file format.

mod any;
mod ball;
pub mod block;
mod changes;
mod document;
mod handles;
mod info;
pub mod input;
pub mod keys;
mod lesson;
mod origins;
pub mod params;
pub mod part;
mod part_lists;
mod parts;
pub mod puzzle;
mod similarity;

pub use any::PartId;
pub use ball::{
    Ball, MASS_RANGE, MAX_ANGLE, MAX_BALL_COUNT, MAX_SPEED, MAX_SPIN, Material, RADIUS_RANGE, clamp_to_box,
    clamp_velocity,
};
pub use changes::Changes;
pub use document::{DEFAULT_SEED, Document, MAX_SEED, MAX_TIME, SavedSetup};
pub use handles::{Handle, HandleMap, get_id_after_removal, remove_indices};
pub use info::{BallDefaults, SceneInfo};
pub use lesson::{Lesson, MAX_TRACK_COUNT, SavedTrack};
pub use origins::{OriginRange, Origins};
pub use parts::*;
pub use puzzle::Puzzle;
pub use similarity::Similarity;
