//! Scene files, CSV tables and images. `docs/files.md` describes the format.

mod chunks;
#[cfg(feature = "window")]
pub mod gallery;
mod hints;
#[cfg(feature = "window")]
pub mod images;
mod inputs;
mod lists;
mod node;
mod output;
pub mod presets;
mod puzzles;
mod read;
mod rows;
mod table_names;
pub mod tables;
mod text;
mod upgrade;
mod write;

pub use output::{OutputFile, find_unused_name, is_regular_file};
pub use read::parse;
pub use write::{to_text, write, write_to};

/// Reads the scene file at `path`. A file whose description equals a preset's is treated as derived from that preset.
pub fn open(path: &std::path::Path, progress: crate::progress::Progress) -> anyhow::Result<crate::model::Document> {
    read::open(path, progress)
        .map(|document| crate::model::Document { preset_index: presets::find_source_preset(&document), ..document })
}

/// The version of the format that is written, and the newest that can be read.
pub const FORMAT: u64 = 3;
/// The maximum file size. It is enough for the maximum number of balls or particles, including their state and their
/// `[start]`.
pub const MAX_FILE_BYTES: u64 = 2_000_000_000;
