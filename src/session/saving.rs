//! Writes the user's files. Every way of saving goes through [`SaveRequest::execute`], which refuses to replace content
//! that this window has not seen.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::autosave::{AutosaveManager, SaveFormat};
use super::file_registry::FileAccess;
use super::file_stamp::{FileContent, FileStamp, HashingWriter};
use super::puzzle_design::PuzzleDesign;
use crate::files::{self, OutputFile, find_unused_name};
use crate::progress::Progress;
use crate::timeline::{Timeline, TimelineSnapshot};

#[derive(Clone)]
pub enum SavePayload {
    Scene(SaveFormat),
    /// The puzzle level that this design builds from the scene.
    Puzzle(Box<PuzzleDesign>),
}

/// Says which existing content a save may replace.
#[derive(Clone, Copy)]
pub enum OverwriteRule {
    /// The content that this window last read or wrote. If it never has, any content, because the user has confirmed
    /// the overwrite in the file picker.
    KnownOrAny,
    /// The content that this window last read or wrote. If it never has, only this content.
    KnownOr(FileContent),
    /// Only this content, which the user has chosen to replace after a [`SaveConflict`].
    Only(FileContent),
}

impl OverwriteRule {
    /// The rule for a path that the user has not been asked about.
    pub const KNOWN: Self = Self::KnownOr(FileContent::Absent);

    fn allows(self, known: Option<FileContent>, found: FileContent) -> bool {
        match self {
            Self::KnownOrAny => known.is_none_or(|known| known == found),
            Self::KnownOr(content) => known.unwrap_or(content) == found,
            Self::Only(content) => content == found,
        }
    }
}

#[derive(Clone)]
pub struct SaveRequest {
    pub snapshot: Arc<TimelineSnapshot>,
    pub payload: SavePayload,
    pub path: PathBuf,
    pub rule: OverwriteRule,
    /// Whether the file that is replaced is first copied to the autosave directory.
    pub keeps_backup: bool,
}

/// The error of a save whose file has been written by someone else. Nothing has been replaced.
pub struct SaveConflict {
    request: SaveRequest,
    found: FileContent,
    /// An unused name in the same directory.
    pub alternative_path: PathBuf,
}

/// The user's answer to a [`SaveConflict`].
#[derive(Clone, Copy, PartialEq)]
pub enum ConflictResolution {
    /// Saves to the alternative path instead.
    KeepBoth,
    /// Replaces the file, and keeps its content as an autosave.
    Replace,
}

/// Returns the first unused name in `directory` that is derived from the name of `path`.
pub fn find_unused_path(directory: &Path, path: &Path) -> PathBuf {
    directory.join(find_unused_name(directory, &path.file_stem().unwrap_or_default().to_string_lossy(), "toml"))
}

impl SaveRequest {
    /// Writes the file. For a puzzle, returns the level so that it can be opened.
    pub fn execute(&self, autosave: &AutosaveManager, progress: Progress) -> Result<Option<(Timeline, FileStamp)>> {
        let (snapshot, path) = (&self.snapshot, &self.path);
        let mut output = OutputFile::create(path)?;
        progress.check()?;
        let (document, level, writing_starts_at) = match &self.payload {
            SavePayload::Scene(SaveFormat::State) => (snapshot.to_state_document(), None, 0.3),
            SavePayload::Scene(SaveFormat::Replay) => (snapshot.to_replay_document(), None, 0.3),
            SavePayload::Puzzle(design) => {
                let level = design.clone().build_level(&snapshot.input_history, progress);
                let level = level.context("the puzzle was not saved")?;
                (level.clone(), Some(Timeline::new(level)?), 1.0)
            }
        };
        let version = level.as_ref().map_or(snapshot.input_history.version, |level| level.input_history().version);
        let mut writer = HashingWriter::new(&mut output);
        files::write_to(&document, &mut writer, progress.get_subrange(writing_starts_at, 1.0))?;
        writer.flush()?;
        let stamp = FileStamp { path: path.clone(), content: writer.into_content() };

        // The check comes last, because writing can take long. The lock keeps another window from replacing the file
        // between the check and the rename.
        let _save_guard = autosave.recovery.lock_saves();
        let found = FileStamp::read(path);
        progress.get_subrange(1.0, 1.0).check()?;
        if found.content != FileContent::Absent && found.content != stamp.content {
            if !self.rule.allows(autosave.find_known_content(path, version.work), found.content) {
                autosave.record_contents(std::slice::from_ref(&found), std::slice::from_ref(snapshot));
                let alternative_path = find_unused_path(path.parent().unwrap_or(path), path);
                return Err(SaveConflict { request: self.clone(), found: found.content, alternative_path }.into());
            }
            if self.keeps_backup {
                autosave.recovery.back_up(path, snapshot.now.start.scene.name)?;
            }
        }
        output.finish()?;
        autosave.record_file(stamp.clone(), FileAccess::Saved(version));
        Ok(level.map(|level| (level, stamp)))
    }
}

impl SaveConflict {
    pub fn path(&self) -> &Path {
        &self.request.path
    }

    /// Returns the request that completes the save. It holds the scene as it was when the user asked to save it.
    pub fn into_request(self, resolution: ConflictResolution) -> SaveRequest {
        match resolution {
            ConflictResolution::KeepBoth => {
                SaveRequest { path: self.alternative_path, rule: OverwriteRule::KNOWN, ..self.request }
            }
            ConflictResolution::Replace => {
                SaveRequest { rule: OverwriteRule::Only(self.found), keeps_backup: true, ..self.request }
            }
        }
    }
}

impl fmt::Display for SaveConflict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{} was not replaced, because another window or program has written to it",
            self.path().display()
        )
    }
}

impl fmt::Debug for SaveConflict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for SaveConflict {}
