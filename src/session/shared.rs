//! The part of a session that other threads share, and the shutdown sequence that every way of quitting uses. Shutdown
//! needs neither the window nor the end of the current step, so it also works after a signal or the loss of the
//! display.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::autosave::{AutosaveManager, FinalFile, FinalSnapshot, SaveFormat};
use super::commands::{SimulationCommand, SimulationReply};
use super::file_stamp::FileStamp;
use super::jobs::JobStatus;
use super::published::PublishedView;
use super::queue::{CommandQueue, QueueState};
use super::saving::{OverwriteRule, SavePayload, SaveRequest, find_unused_path};
use super::scores::ScoreStore;
use crate::progress::Progress;
use crate::threads::lock;

/// How often a wait checks whether it has been cancelled.
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// How long shutdown waits for a seek. An unfinished seek still saves every input, so nothing is lost.
const SEEK_TIMEOUT: Duration = Duration::from_secs(2);

pub struct SharedSession {
    pub(super) queue: CommandQueue,
    pub autosave: Arc<AutosaveManager>,
    pub scores: Arc<ScoreStore>,
    pub(super) jobs: Mutex<Vec<Arc<JobStatus>>>,
    pub(super) close_lock: Mutex<()>,
    pub(super) is_closed: AtomicBool,
}

impl SharedSession {
    /// Writes all of the user's work to files, and returns the paths that the user must be told about.
    /// `fallback_directory` is used after writing to the usual paths has failed. After an error the session stays
    /// usable.
    pub fn close(&self, fallback_directory: Option<&Path>, progress: Progress) -> Result<Vec<PathBuf>> {
        let _close_guard = lock(&self.close_lock);
        if self.is_closed.load(Ordering::Relaxed) {
            return Ok(Vec::new());
        }
        let jobs_result = self.finish_jobs(progress);
        self.wait_for_edits(progress)?;
        let (published, final_files) = (self.queue.lock().published.clone(), self.autosave.list_final_files());
        self.autosave.verify_saves(&published.scene_snapshots);
        let (task_count, mut written) = (final_files.len() as u64 + 1, Vec::new());
        // One failure must not prevent the other files from being written.
        let mut results = vec![jobs_result];
        for (index, mut file) in (0..).zip(final_files) {
            if let Some(directory) = fallback_directory {
                file.stamp = FileStamp::read(find_unused_path(directory, &file.stamp.path));
                written.push(file.stamp.path.clone());
            }
            results.push(self.save_final_file(file, &published, progress.get_subtask(index, task_count)));
        }
        let progress = progress.get_subtask(task_count - 1, task_count);
        if let Some(directory) = fallback_directory {
            written.extend(self.save_drafts_in(directory, progress)?);
        }
        results.push(self.autosave.flush(progress).map(|autosaves| written.extend(autosaves)));
        results.into_iter().collect::<Result<()>>()?;
        self.abandon();
        Ok(written)
    }

    fn save_final_file(
        &self,
        FinalFile { stamp, format }: FinalFile,
        view: &PublishedView,
        progress: Progress,
    ) -> Result<()> {
        let selected = self.autosave.select_final_snapshot(&stamp.path, &view.snapshot, &view.scene_snapshots);
        let Some(FinalSnapshot { snapshot, needs_backup }) = selected else { return Ok(()) };
        let (payload, rule) = (SavePayload::Scene(format), OverwriteRule::KnownOr(stamp.content));
        let request = SaveRequest { snapshot, payload, path: stamp.path, rule, keeps_backup: needs_backup };
        request.execute(&self.autosave, progress).map(drop)
    }

    /// Saves every draft that is in no file yet to `directory`, and returns the new paths.
    fn save_drafts_in(&self, directory: &Path, progress: Progress) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for snapshot in self.autosave.list_unwritten() {
            let path = find_unused_path(directory, Path::new(snapshot.now.start.scene.name));
            let payload = SavePayload::Scene(SaveFormat::State);
            let request = SaveRequest { snapshot, payload, path, rule: OverwriteRule::KNOWN, keeps_backup: false };
            request.execute(&self.autosave, progress)?;
            paths.push(request.path);
        }
        Ok(paths)
    }

    /// Makes the window show an error that occurred on another thread.
    pub fn report_error(&self, error: anyhow::Error) {
        self.queue.lock().replies.push(SimulationReply::Failure(error));
    }

    /// Ends the session without saving anything more.
    pub fn abandon(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
        self.queue.update(|queue| queue.is_stopped = true);
        self.autosave.stop();
        self.autosave.recovery.release_lock();
    }

    /// Waits for running saves and cancels all other jobs, which removes their unfinished files. Fails if a save has
    /// failed and the window has not reported that yet.
    fn finish_jobs(&self, progress: Progress) -> Result<()> {
        let jobs = lock(&self.jobs).clone();
        for job in jobs.iter().filter(|job| !job.is_save) {
            job.cancel();
        }
        while let Some(job) = jobs.iter().find(|job| job.failure.get().is_none()) {
            progress.get_subrange(job.get_progress(), 1.0).check()?;
            std::thread::sleep(POLL_INTERVAL);
        }
        let failure = jobs.iter().filter(|job| !job.is_cancelled()).find_map(|job| job.failure.get()?.clone());
        failure.map_or(Ok(()), |cause| Err(anyhow!(cause)))
    }

    /// Waits until the published view includes every queued edit. Returns immediately if there are none.
    fn wait_for_edits(&self, progress: Progress) -> Result<()> {
        let (started, scene) = (Instant::now(), {
            let queue = self.queue.lock();
            queue.envelopes.back().map_or(queue.published.scene_index, |envelope| envelope.scene_index)
        });
        self.queue.push(SimulationCommand::Pause, scene, 0);
        let has_final_files = !self.autosave.list_final_files().is_empty();
        let is_settled = |QueueState { published, last_edit, is_stopped, .. }: &QueueState| {
            let is_seek_finished = published.simulation().step == published.position || !has_final_files;
            *is_stopped
                || published.last_executed >= *last_edit && (is_seek_finished || started.elapsed() > SEEK_TIMEOUT)
        };
        while !is_settled(&self.queue.wait_until(POLL_INTERVAL, is_settled)) {
            progress.check()?;
        }
        Ok(())
    }
}
