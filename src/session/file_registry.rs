//! What this window knows about the user's files: which work each belongs to, and what it last contained.

use std::path::{Path, PathBuf};

use super::file_stamp::{FileContent, FileStamp};
use crate::timeline::{UniqueId, WorkVersion};

/// How a work came to be associated with a file.
#[derive(Clone, Copy)]
pub enum FileAccess {
    Opened(WorkVersion),
    Saved(WorkVersion),
    /// The work was recovered from an autosave of edits to the file, so the file holds none of its versions.
    Recovered(UniqueId),
}

impl FileAccess {
    pub fn work(self) -> UniqueId {
        match self {
            Self::Opened(version) | Self::Saved(version) => version.work,
            Self::Recovered(work) => work,
        }
    }
}

struct FileRecord {
    /// The resolved path, and its content when `work` last read or wrote it.
    stamp: FileStamp,
    work: UniqueId,
    /// The version that was read or written, until another work opens or saves the same file.
    version: Option<WorkVersion>,
    was_saved: bool,
    /// Whether the file has been found to differ from `stamp`.
    has_changed: bool,
}

/// Holds one record for each pair of a work and a file, oldest first.
#[derive(Default)]
pub struct FileRegistry(Vec<FileRecord>);

/// Returns the canonical form of `path`, even if the file itself has been deleted.
pub fn resolve_path(path: &Path) -> PathBuf {
    let resolve_parent =
        || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(resolve_parent).unwrap_or_else(|| path.into())
}

impl FileRegistry {
    pub fn insert(&mut self, FileStamp { path, content }: FileStamp, access: FileAccess) {
        let version = match access {
            FileAccess::Opened(version) | FileAccess::Saved(version) => Some(version),
            FileAccess::Recovered(_) => None,
        };
        let (work, stamp) = (access.work(), FileStamp { path: resolve_path(&path), content });
        self.0.retain(|record| (record.work, &record.stamp.path) != (work, &stamp.path));
        if version.is_some() {
            for record in self.0.iter_mut().filter(|record| record.stamp.path == stamp.path) {
                record.version = None;
            }
        }
        let was_saved = matches!(access, FileAccess::Saved(_));
        self.0.push(FileRecord { stamp, work, version, was_saved, has_changed: false });
    }

    /// Iterates over the records of `path`, newest first.
    fn iter_records(&self, path: &Path) -> impl Iterator<Item = &FileRecord> + Clone {
        let path = resolve_path(path);
        self.0.iter().rev().filter(move |record| record.stamp.path == path)
    }

    /// Whether some file holds `revision`, as its current state or as its set-up.
    pub fn holds_revision(&self, revision: UniqueId) -> bool {
        let mut versions = self.0.iter().filter(|record| !record.has_changed).filter_map(|record| record.version);
        versions.any(|version| version.revision == revision || version.set_up == revision)
    }

    /// Returns the version that this window last read from or wrote to `path`.
    pub fn find_version(&self, path: &Path) -> Option<WorkVersion> {
        self.iter_records(path).find_map(|record| record.version)
    }

    /// Returns the file that `work` was last opened from or saved to.
    pub fn find_file(&self, work: UniqueId) -> Option<&FileStamp> {
        self.0.iter().rfind(|record| record.work == work).map(|record| &record.stamp)
    }

    /// Returns the content that `work` last saw at `path`, or else the content that any work did.
    pub fn find_content(&self, path: &Path, work: UniqueId) -> Option<FileContent> {
        let mut records = self.iter_records(path);
        records.clone().find(|record| record.work == work).or(records.next()).map(|record| record.stamp.content)
    }

    /// Lists the files that `work` has been saved to, and that are believed to still hold it.
    pub fn list_saves(&self, work: UniqueId) -> Vec<PathBuf> {
        let is_intact = |record: &&FileRecord| record.was_saved && record.version.is_some() && !record.has_changed;
        self.0
            .iter()
            .filter(|record| record.work == work)
            .filter(is_intact)
            .map(|record| record.stamp.path.clone())
            .collect()
    }

    /// Records that a file has been found with the content in `found`.
    pub fn observe(&mut self, found: &FileStamp) {
        let path = resolve_path(&found.path);
        for record in self.0.iter_mut().filter(|record| record.stamp.path == path) {
            record.has_changed = record.stamp.content != found.content;
        }
    }
}
