//! Keeps the latest version of every draft in some file.
//!
//! The simulation thread records each new [`WorkVersion`] here, with a snapshot of the scene. Unless a file or a preset
//! already holds that revision, the snapshot is written to the draft's own autosave. Nothing has to run when the user
//! leaves a draft, so leaving cannot lose it. An autosave is deleted only when its draft's latest revision is in
//! another file, or when the user discards it.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result};

use super::file_registry::{FileAccess, FileRegistry, resolve_path};
use super::file_stamp::{FileContent, FileStamp};
use super::recovery::{AutosaveEntry, RecoveryDirectory, format_origin, read_origin};
use crate::files::{self, OutputFile};
use crate::progress::Progress;
use crate::threads::lock;
use crate::timeline::{TimelineSnapshot, UniqueId, WorkVersion};

/// How long edits are batched before they are written, and how long the writer waits after a failure.
const AUTOSAVE_DELAY: Duration = Duration::from_secs(1);
const RETRY_DELAY: Duration = Duration::from_secs(5);
/// A larger scene is autosaved as a replay, which holds the same work and is never the longer file.
const MAX_STATE_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SaveFormat {
    State,
    Replay,
}

/// A file that the command line asked to be written at exit.
#[derive(Clone)]
pub struct FinalFile {
    /// The path, and its content at launch.
    pub stamp: FileStamp,
    pub format: SaveFormat,
}

/// What to write to a [`FinalFile`].
pub struct FinalSnapshot {
    pub snapshot: Arc<TimelineSnapshot>,
    /// Whether the file holds the only copy of edits from before a restart.
    pub needs_backup: bool,
}

struct DraftRecord {
    revision: UniqueId,
    work: UniqueId,
    autosave: Option<PathBuf>,
    /// The draft's latest snapshot, until it has been written to the autosave.
    unwritten: Option<Arc<TimelineSnapshot>>,
}

#[derive(Default)]
struct AutosaveState {
    drafts: HashMap<UniqueId, DraftRecord>,
    files: FileRegistry,
    final_files: Vec<FinalFile>,
    /// The name of each work that is not a preset.
    titles: HashMap<UniqueId, String>,
    /// The latest snapshot of each work whose file is to be written at exit.
    final_snapshots: HashMap<UniqueId, Arc<TimelineSnapshot>>,
    /// When the writer thread next has to run.
    next_write: Option<Instant>,
    is_failing: bool,
    /// The error with which autosaving began to fail, until the window takes it.
    failure: Option<Error>,
    is_stopped: bool,
}

impl AutosaveState {
    fn is_persisted(&self, work: UniqueId, revision: UniqueId) -> bool {
        let is_preset = revision == work && !self.titles.contains_key(&work);
        is_preset || self.files.holds_revision(revision)
    }

    fn insert_draft(&mut self, snapshot: Arc<TimelineSnapshot>) {
        let WorkVersion { work, draft, revision, .. } = snapshot.input_history.version;
        let mut final_versions = self.final_files.iter().filter_map(|file| self.files.find_version(&file.stamp.path));
        if final_versions.any(|version| version.work == work) {
            self.final_snapshots.insert(work, snapshot.clone());
        }
        let autosave = self.drafts.remove(&draft).and_then(|draft| draft.autosave);
        // A puzzle attempt is stored with its score instead.
        let unwritten = Some(snapshot).filter(|snapshot| snapshot.now.scene.attempt().is_none());
        self.drafts.insert(draft, DraftRecord { revision, work, autosave, unwritten });
    }

    /// Forgets that `path` is the autosave of a draft.
    fn detach_autosave(&mut self, path: &Path) {
        let is_same_file =
            |autosave: &mut PathBuf| autosave == path || autosave.canonicalize().is_ok_and(|resolved| resolved == path);
        for draft in self.drafts.values_mut() {
            draft.autosave.take_if(is_same_file);
        }
    }

    fn get_title(&self, snapshot: &TimelineSnapshot) -> String {
        let start = &snapshot.now.start;
        let preset = || snapshot.input_history.preset().map_or("", |index| start.scene.presets[index]).into();
        self.titles.get(&snapshot.input_history.version.work).cloned().unwrap_or_else(preset)
    }

    fn list_unwritten(&self) -> Vec<Arc<TimelineSnapshot>> {
        let unsaved_drafts = self.drafts.values().filter(|draft| !self.is_persisted(draft.work, draft.revision));
        unsaved_drafts.filter_map(|draft| draft.unwritten.clone()).collect()
    }
}

pub struct AutosaveManager {
    pub recovery: RecoveryDirectory,
    /// Never locked while a scene is being written.
    state: Mutex<AutosaveState>,
    changed: Condvar,
    /// Held while an autosave is written, renamed or removed.
    write_lock: Mutex<()>,
}

impl AutosaveManager {
    pub fn new(recovery: RecoveryDirectory, final_files: Vec<FinalFile>) -> Self {
        let state = Mutex::new(AutosaveState { final_files, ..AutosaveState::default() });
        Self { recovery, state, changed: Condvar::new(), write_lock: Mutex::default() }
    }

    fn update(&self, change: impl FnOnce(&mut AutosaveState)) {
        let mut state = lock(&self.state);
        change(&mut state);
        state.next_write.get_or_insert(Instant::now() + AUTOSAVE_DELAY);
        self.changed.notify_all();
    }

    /// Records a new version of a draft, and schedules its autosave.
    pub fn record_version(&self, snapshot: Arc<TimelineSnapshot>) {
        self.update(|state| state.insert_draft(snapshot));
    }

    /// Records that a work has been opened from or saved to the user's file in `stamp`.
    pub fn record_file(&self, stamp: FileStamp, access: FileAccess) {
        // Output to a pipe or a terminal may not have been stored anywhere.
        let Some(path) = stamp.path.canonicalize().ok().filter(|path| path.is_file()) else { return };
        self.update(|state| {
            state.titles.insert(access.work(), path.file_stem().unwrap_or_default().display().to_string());
            state.detach_autosave(&path);
            state.files.insert(stamp, access);
        });
    }

    /// Records that `version` was read from `source`. If that is an autosave, the new draft takes it over.
    pub fn record_open(&self, source: &FileStamp, version: WorkVersion) {
        let is_source = |entry: &AutosaveEntry| resolve_path(&entry.path) == resolve_path(&source.path);
        let Some(AutosaveEntry { path, scene, title, .. }) = self.recovery.list_autosaves().into_iter().find(is_source)
        else {
            return self.record_file(source.clone(), FileAccess::Opened(version));
        };
        // Only one window's rename can succeed. A window whose rename fails leaves the file alone and starts another.
        let _write_guard = lock(&self.write_lock);
        let origin = read_origin(&path);
        let autosave =
            self.recovery.allocate_path(&scene, &title).ok().filter(|new| std::fs::rename(&path, new).is_ok());
        let WorkVersion { work, draft, revision, .. } = version;
        self.update(|state| {
            state.titles.insert(work, title);
            state.detach_autosave(&path);
            state.drafts.insert(draft, DraftRecord { revision, work, autosave, unwritten: None });
            if let Some(origin) = origin {
                state.files.insert(origin, FileAccess::Recovered(work));
            }
        });
    }

    /// Records the contents that files have been `found` with, and schedules an autosave of each of `snapshots` that is
    /// no longer in any file.
    pub fn record_contents(&self, found: &[FileStamp], snapshots: &[Arc<TimelineSnapshot>]) {
        self.update(|state| {
            for stamp in found {
                state.files.observe(stamp);
            }
            for snapshot in snapshots {
                let WorkVersion { work, draft, revision, .. } = snapshot.input_history.version;
                if !state.drafts.contains_key(&draft) && !state.is_persisted(work, revision) {
                    state.insert_draft(snapshot.clone());
                }
            }
        });
    }

    /// Schedules an autosave of each of `snapshots` whose saved file has since been changed or deleted. A file that was
    /// only opened is not checked, because it held none of this window's edits.
    pub fn verify_saves(&self, snapshots: &[Arc<TimelineSnapshot>]) {
        let list_saves =
            |snapshot: &Arc<TimelineSnapshot>| lock(&self.state).files.list_saves(snapshot.input_history.version.work);
        let found: Vec<_> = snapshots.iter().flat_map(list_saves).map(FileStamp::read).collect();
        self.record_contents(&found, snapshots);
    }

    /// Returns the file that `work` was last opened from or saved to.
    pub fn find_file(&self, work: UniqueId) -> Option<PathBuf> {
        lock(&self.state).files.find_file(work).map(|stamp| stamp.path.clone())
    }

    /// Returns the name, without an extension, of the file or preset that `work` came from, unless it is an open preset.
    pub fn find_title(&self, work: UniqueId) -> Option<String> {
        lock(&self.state).titles.get(&work).cloned()
    }

    /// Returns the content that `work`, or else any other work in this window, last saw at `path`.
    pub fn find_known_content(&self, path: &Path, work: UniqueId) -> Option<FileContent> {
        lock(&self.state).files.find_content(path, work)
    }

    pub fn is_saved(&self, version: WorkVersion) -> bool {
        lock(&self.state).is_persisted(version.work, version.revision)
    }

    /// Lists the autosaves of all drafts except the `open` ones.
    pub fn list_unsaved_work(&self, open: &[UniqueId]) -> Vec<AutosaveEntry> {
        let (mut list, state) = (self.recovery.list_autosaves(), lock(&self.state));
        let hidden = state
            .drafts
            .iter()
            .filter(|(id, draft)| open.contains(id) || state.is_persisted(draft.work, draft.revision));
        let hidden: Vec<_> = hidden.filter_map(|(_, draft)| draft.autosave.as_ref()).collect();
        list.retain(|entry| !hidden.contains(&&entry.path));
        list
    }

    /// Deletes `autosave`. A later version that is still unwritten is kept, since the user has not discarded that.
    pub fn discard(&self, autosave: &Path) -> Result<()> {
        lock(&self.state).detach_autosave(autosave);
        std::fs::remove_file(autosave).with_context(|| format!("cannot remove {}", autosave.display()))
    }

    /// Whether a write is pending whose failure would have to be reported.
    pub fn is_busy(&self) -> bool {
        let state = lock(&self.state);
        state.failure.is_some() || !state.is_failing && !state.list_unwritten().is_empty()
    }

    pub fn take_failure(&self) -> Option<Error> {
        lock(&self.state).failure.take()
    }

    pub fn stop(&self) {
        self.update(|state| state.is_stopped = true);
    }

    /// Writes autosaves when they are due, until [`Self::stop`] is called.
    pub fn run_writer(&self) {
        let mut state = lock(&self.state);
        while !state.is_stopped {
            let timeout = state
                .next_write
                .map_or(Duration::MAX, |next_write| next_write.saturating_duration_since(Instant::now()));
            if !timeout.is_zero() {
                state = self.changed.wait_timeout(state, timeout).unwrap_or_else(PoisonError::into_inner).0;
                continue;
            }
            state.next_write = None;
            drop(state);
            let written = self.flush(Progress::new(&|_| !lock(&self.state).is_stopped));
            state = lock(&self.state);
            let was_failing = std::mem::replace(&mut state.is_failing, written.is_err());
            if let Err(error) = written {
                state.next_write = Some(Instant::now() + RETRY_DELAY);
                if !was_failing {
                    state.failure = Some(error.context("your edits are not being autosaved, so save them yourself"));
                }
            }
        }
    }

    /// Writes all pending autosaves now, and returns the paths of this window's autosaves.
    pub fn flush(&self, progress: Progress) -> Result<Vec<PathBuf>> {
        let _write_guard = lock(&self.write_lock);
        let unwritten = lock(&self.state).list_unwritten();
        let count = unwritten.len() as u64;
        // One failure must not prevent the other drafts from being written.
        let written: Vec<_> = (0..)
            .zip(unwritten)
            .map(|(index, snapshot)| self.write_autosave(&snapshot, progress.get_subtask(index, count)))
            .collect();

        let mut state = lock(&self.state);
        let (obsolete, remaining) = std::mem::take(&mut state.drafts)
            .into_iter()
            .partition::<HashMap<_, _>, _>(|(_, draft)| state.is_persisted(draft.work, draft.revision));
        state.drafts = remaining;
        let mut autosaves: Vec<_> = state.drafts.values().filter_map(|draft| draft.autosave.clone()).collect();
        drop(state);
        // An obsolete autosave that cannot be removed is harmless.
        for path in obsolete.into_values().filter_map(|draft| draft.autosave) {
            std::fs::remove_file(path).ok();
        }
        autosaves.sort();
        written.into_iter().collect::<Result<()>>().map(|()| autosaves)
    }

    fn write_autosave(&self, snapshot: &Arc<TimelineSnapshot>, progress: Progress) -> Result<()> {
        let id = snapshot.input_history.version.draft;
        let (known_path, title, origin_line) = {
            let state = lock(&self.state);
            let origin_line = state.files.find_file(snapshot.input_history.version.work).and_then(format_origin);
            (state.drafts.get(&id).and_then(|draft| draft.autosave.clone()), state.get_title(snapshot), origin_line)
        };
        // The directory may have been emptied since the last write.
        let path = match known_path.filter(|path| path.exists()) {
            Some(path) => path,
            None => self.recovery.allocate_path(snapshot.now.start.scene.name, &title)?,
        };
        let document = if snapshot.now.scene.byte_count() > MAX_STATE_BYTES {
            snapshot.to_replay_document()
        } else {
            snapshot.to_state_document()
        };
        let mut output = OutputFile::create(&path)?;
        output.write_all(origin_line.unwrap_or_default().as_bytes())?;
        files::write(&document, output, progress)?;
        if let Some(draft) = lock(&self.state).drafts.get_mut(&id) {
            draft.autosave = Some(path);
            draft.unwritten.take_if(|unwritten| Arc::ptr_eq(unwritten, snapshot));
        }
        Ok(())
    }

    /// Lists the latest snapshot of every draft that is in no file yet.
    pub fn list_unwritten(&self) -> Vec<Arc<TimelineSnapshot>> {
        lock(&self.state).list_unwritten()
    }

    pub fn list_final_files(&self) -> Vec<FinalFile> {
        lock(&self.state).final_files.clone()
    }

    /// Writes to the unused `new_path` at exit instead of to `old_path`, if that is a final file.
    pub fn redirect_final_file(&self, old_path: &Path, new_path: &Path) {
        for file in &mut lock(&self.state).final_files {
            if resolve_path(&file.stamp.path) == resolve_path(old_path) {
                file.stamp = FileStamp { path: new_path.into(), content: FileContent::Absent };
            }
        }
    }

    /// Selects the snapshot to write to `path` at exit. That is the `shown` scene, unless the file already holds a
    /// work. In that case it is the latest version of that work, or `None` if there is no newer one.
    pub fn select_final_snapshot(
        &self,
        path: &Path,
        shown: &Arc<TimelineSnapshot>,
        open: &[Arc<TimelineSnapshot>],
    ) -> Option<FinalSnapshot> {
        let state = lock(&self.state);
        let Some(stored) = state.files.find_version(path) else {
            return Some(FinalSnapshot { snapshot: shown.clone(), needs_backup: false });
        };
        let open_snapshot = open.iter().find(|snapshot| snapshot.input_history.version.work == stored.work);
        let snapshot = open_snapshot.or(state.final_snapshots.get(&stored.work))?.clone();
        let has_autosave =
            state.drafts.get(&stored.draft).is_some_and(|draft| !state.is_persisted(draft.work, draft.revision));
        let needs_backup = snapshot.input_history.version.draft != stored.draft && !has_autosave;
        Some(FinalSnapshot { snapshot, needs_backup })
    }
}
