//! The autosave directory, which several windows may use at once.
//!
//! A file is named `autosave-SCENE.TITLE.WINDOW-NUMBER.toml`. A window holds a lock on `WINDOW.lock` for as long as it
//! runs, and the operating system releases the lock however the process ends. So no two windows write the same file,
//! and none offers a file that another is still working on.
//!
//! An autosave is an ordinary scene file. If its work came from one of the user's files, its first line is a comment
//! that identifies that file. Releases before 0.8.0 did not write the comment.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::file_stamp::FileStamp;
use crate::threads::lock;

const PREFIX: &str = "autosave-";
/// A marker file whose modification time says when the user was last shown the autosaves.
const OFFERED_FILE_NAME: &str = "offered";
/// An empty file that a window locks while it replaces one of the user's files.
const SAVE_LOCK_FILE_NAME: &str = "saving";
/// The start of the comment that identifies an autosave's origin. A [`FileStamp`] follows as JSON.
const ORIGIN_PREFIX: &str = "# Unsaved edits of ";

/// Work that exists only in its autosave.
#[derive(Clone, Debug)]
pub struct AutosaveEntry {
    pub path: PathBuf,
    pub scene: String,
    /// The name of the preset or file that the work started from.
    pub title: String,
    pub modified: SystemTime,
}

pub struct RecoveryDirectory {
    directory: Option<PathBuf>,
    window_id: String,
    lock_file: Mutex<Option<File>>,
    file_count: AtomicU64,
}

/// Parses the scene, the title and the window id from a file name. Names from earlier releases have only the scene.
fn parse_file_name(name: &str) -> Option<[&str; 3]> {
    let mut parts = name.strip_prefix(PREFIX)?.split('.');
    let (scene, title, window_id) = (parts.next()?, parts.next(), parts.next().and_then(|part| part.split_once('-')));
    Some(title.zip(window_id).map_or([scene, "", ""], |(title, (window_id, _))| [scene, title, window_id]))
}

/// Formats the first line of an autosave. Returns `None` if a TOML comment cannot hold the path of `origin`.
pub fn format_origin(origin: &FileStamp) -> Option<String> {
    let json = serde_json::to_string(origin).ok().filter(|json| !json.contains(char::is_control))?;
    Some(format!("{ORIGIN_PREFIX}{json}\n"))
}

/// Returns the file that `autosave` holds edits of, with its content when those edits were made.
pub fn read_origin(autosave: &Path) -> Option<FileStamp> {
    let line = BufReader::new(File::open(autosave).ok()?).lines().next()?.ok()?;
    serde_json::from_str(line.strip_prefix(ORIGIN_PREFIX)?).ok()
}

impl RecoveryDirectory {
    /// Returns the user's data directory, if the operating system defines one.
    pub fn get_default_directory() -> Option<PathBuf> {
        directories::ProjectDirs::from("", "", "bouncebox").map(|directories| directories.data_local_dir().into())
    }

    pub fn new(directory: Option<PathBuf>) -> Self {
        let window_id = format!("{:012x}", RandomState::new().hash_one((std::process::id(), SystemTime::now())) >> 16);
        Self { directory, window_id, lock_file: Mutex::default(), file_count: AtomicU64::new(0) }
    }

    pub fn directory(&self) -> Option<&Path> {
        self.directory.as_deref()
    }

    /// Returns an autosave path that has never been used, and takes this window's lock if necessary.
    pub fn allocate_path(&self, scene: &str, title: &str) -> Result<PathBuf> {
        let directory = self.directory.as_ref().context("there is no home folder to autosave in")?;
        let acquire_lock = || {
            fs::create_dir_all(directory)?;
            let mut lock_file = lock(&self.lock_file);
            if lock_file.is_none() {
                // On a file system without locks, the only effect is that other windows offer these files too.
                lock_file.insert(File::create(directory.join(&self.window_id).with_extension("lock"))?).try_lock().ok();
            }
            std::io::Result::Ok(())
        };
        acquire_lock().with_context(|| format!("cannot write in {}", directory.display()))?;
        let is_plain =
            |character: &char| character.is_alphanumeric() || " -_".contains(*character) || !character.is_ascii();
        let title: String = title.chars().filter(is_plain).take(40).collect();
        let number = self.file_count.fetch_add(1, Ordering::Relaxed);
        Ok(directory.join(format!("{PREFIX}{scene}.{title}.{}-{number}.toml", self.window_id)))
    }

    /// Copies the file at `path` to a new autosave, which is then offered as unsaved work.
    pub fn back_up(&self, path: &Path, scene: &str) -> Result<()> {
        let copy_file = || {
            let copy = self.allocate_path(scene, &path.file_stem().unwrap_or_default().to_string_lossy())?;
            fs::copy(path, &copy).map(drop).with_context(|| format!("cannot write {}", copy.display()))
        };
        copy_file().with_context(|| format!("{} was not replaced, because no copy of it can be kept", path.display()))
    }

    /// Waits until no other window is replacing a file, and keeps them waiting until the result is dropped. Saving must
    /// work without a usable directory, so a failure only returns `None`.
    pub fn lock_saves(&self) -> Option<File> {
        let directory = self.directory.as_ref()?;
        fs::create_dir_all(directory).ok()?;
        File::create(directory.join(SAVE_LOCK_FILE_NAME)).ok().filter(|file| file.lock().is_ok())
    }

    fn is_locked_by_other_window(&self, directory: &Path, window_id: &str) -> bool {
        let lock = File::open(directory.join(window_id).with_extension("lock"));
        window_id != self.window_id
            && lock.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Lists the autosaves that no other window is working on, newest first. Also removes the locks and partly written
    /// files of windows that were killed.
    pub fn list_autosaves(&self) -> Vec<AutosaveEntry> {
        let Some(directory) = &self.directory else { return Vec::new() };
        let mut entries = Vec::new();
        for entry in directory.read_dir().into_iter().flatten().flatten() {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            let unfinished = name.strip_prefix('.').and_then(parse_file_name).map(|[.., window_id]| window_id);
            if let Some(window_id) = name.strip_suffix(".lock").or(unfinished) {
                if window_id != self.window_id && !self.is_locked_by_other_window(directory, window_id) {
                    fs::remove_file(path).ok();
                }
            } else if let Some([scene, title, window_id]) = parse_file_name(&name).filter(|_| name.ends_with(".toml"))
                && !self.is_locked_by_other_window(directory, window_id)
                && let Ok(modified) = entry.metadata().and_then(|metadata| metadata.modified())
            {
                entries.push(AutosaveEntry { path, scene: scene.into(), title: title.into(), modified });
            }
        }
        entries.sort_by(|a, b| (b.modified, &b.path).cmp(&(a.modified, &a.path)));
        entries
    }

    /// Whether any autosave is newer than the last call of [`Self::mark_offered`].
    pub fn has_unoffered_autosaves(&self) -> bool {
        let offered = self
            .directory
            .as_ref()
            .and_then(|directory| directory.join(OFFERED_FILE_NAME).metadata().ok()?.modified().ok());
        self.list_autosaves().first().is_some_and(|newest| Some(newest.modified) >= offered)
    }

    /// Records that the user has seen the autosaves. After a failure they are just offered again.
    pub fn mark_offered(&self) {
        self.directory.as_ref().map(|directory| fs::write(directory.join(OFFERED_FILE_NAME), "."));
    }

    /// Releases and removes this window's lock file.
    pub fn release_lock(&self) {
        if let Some((_, directory)) = lock(&self.lock_file).take().map(drop).zip(self.directory.as_ref()) {
            fs::remove_file(directory.join(&self.window_id).with_extension("lock")).ok();
        }
    }
}
