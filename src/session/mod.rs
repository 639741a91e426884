//! The open scenes, simulated on a thread of their own.
//!
//! The window sends [`SimulationCommand`]s and draws the latest [`PublishedView`]. The simulation thread stamps each
//! input with its step, so thread timing affects only that step number, and the run is deterministic given its inputs.

mod autosave;
mod commands;
mod editing;
mod file_registry;
mod file_stamp;
mod jobs;
mod playback;
mod published;
mod puzzle_design;
mod queue;
mod recovery;
mod saving;
mod scene_session;
mod scores;
mod shared;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
pub use autosave::SaveFormat;
use autosave::{AutosaveManager, FinalFile};
pub use commands::{SimulationCommand, SimulationReply};
pub use editing::{EditRequest, find_ball_links};
pub use file_stamp::{FileContent, FileStamp};
pub use jobs::{Job, JobStatus};
pub use playback::{Playback, PlaybackStatus};
pub use published::PublishedView;
pub use puzzle_design::PuzzleDesign;
use queue::CommandQueue;
pub use queue::WorkerStatus;
pub use recovery::{AutosaveEntry, RecoveryDirectory};
pub use saving::{ConflictResolution, OverwriteRule, SaveConflict, SavePayload, SaveRequest};
pub use scores::{BestSolution, LevelScore, ScoreStore, find_level_index, find_next_level};
pub use shared::SharedSession;
use worker::SimulationWorker;

use crate::files;
use crate::model::input::Input;
use crate::model::params::{Param, Params};
use crate::model::{Document, Handle};
use crate::progress::Progress;
use crate::scenes::get_scene_index;
use crate::threads::{self, lock};
use crate::timeline::{BallLog, Timeline};

/// The paths that a session reads from and writes to.
#[derive(Default)]
pub struct SessionPaths {
    /// The file that the first document was read from.
    pub source: Option<FileStamp>,
    pub data_directory: Option<PathBuf>,
    /// Files to write at exit.
    pub final_files: Vec<(PathBuf, SaveFormat)>,
}

/// Identifies a job by what it does and to what.
#[derive(PartialEq)]
pub enum JobId {
    Open(PathBuf),
    Save(PathBuf),
    SavePuzzle(PathBuf),
    Export(PathBuf),
    Backfill(Handle),
}

impl JobId {
    fn format_label(&self) -> String {
        match self {
            Self::Open(path) => format!("Opening {}", path.display()),
            Self::Save(path) => format!("Saving {}", path.display()),
            Self::SavePuzzle(path) => format!("Trying the puzzle {}", path.display()),
            Self::Export(path) => format!("Exporting {}", path.display()),
            Self::Backfill(ball) => format!("Graphing the past of ball {ball}"),
        }
    }
}

/// The result of a successful job.
pub enum JobOutcome {
    Written(PathBuf),
    Opened(Box<Timeline>, FileStamp),
    /// The recomputed history of a ball in the scene with that index.
    Backfilled(usize, Handle, Box<BallLog>),
}

pub struct Session {
    pub shared: Arc<SharedSession>,
    published: Arc<PublishedView>,
    /// The index of the scene that commands go to. It is shown once the simulation thread has switched to it.
    current_scene: usize,
    gesture_id: u64,
    /// Parameter changes that are still queued: sequence number, scene index, parameter and value.
    pending_settings: Vec<(u64, usize, &'static Param, f64)>,
    /// Whether the simulation thread was already busy when the first command since the last view was sent.
    was_worker_busy: Option<bool>,
    jobs: Vec<(JobId, Job<JobOutcome>)>,
}

impl Session {
    pub fn new(document: Document, SessionPaths { source, data_directory, final_files }: SessionPaths) -> Result<Self> {
        let timeline = Timeline::new(document)?;
        let final_files =
            final_files.into_iter().map(|(path, format)| FinalFile { stamp: FileStamp::read(path), format }).collect();
        let scores = Arc::new(ScoreStore::new(data_directory.as_deref()));
        let autosave = Arc::new(AutosaveManager::new(RecoveryDirectory::new(data_directory), final_files));
        if let Some(source) = source {
            autosave.record_open(&source, timeline.input_history().version);
        }
        let mut worker = SimulationWorker::new(timeline, autosave.clone(), scores.clone());
        let (queue, (jobs, close_lock, is_closed)) = (CommandQueue::new(worker.build_view()), Default::default());
        let shared = Arc::new(SharedSession { queue, autosave: autosave.clone(), scores, jobs, close_lock, is_closed });
        let (published, worker_shared) = (shared.queue.lock().published.clone(), shared.clone());
        threads::spawn_with_pool("simulation", rayon::current_num_threads(), move || worker.run(&worker_shared.queue));
        threads::spawn_with_pool("autosave", rayon::current_num_threads(), move || autosave.run_writer());
        let (current_scene, pending_settings, jobs) = (published.scene_index, Vec::new(), Vec::new());
        Ok(Self { shared, published, current_scene, gesture_id: 0, pending_settings, was_worker_busy: None, jobs })
    }

    pub fn published(&self) -> &Arc<PublishedView> {
        &self.published
    }

    pub fn current_scene(&self) -> usize {
        self.current_scene
    }

    pub fn switch_scene(&mut self, scene: usize) {
        self.current_scene = scene;
        self.send(SimulationCommand::ShowScene);
    }

    /// Starts a gesture. All changes from now until the next call are undone together.
    pub fn start_gesture(&mut self) {
        self.gesture_id += 1;
    }

    pub fn send(&mut self, command: SimulationCommand) {
        if let SimulationCommand::Open(timeline, _) = &command {
            self.current_scene = get_scene_index(timeline.now().start.scene);
        }
        let setting = if let SimulationCommand::ApplyInput(Input::Set(param, value)) = command {
            Some((param, value))
        } else {
            None
        };
        self.was_worker_busy.get_or_insert(!self.shared.queue.lock().is_idle());
        let sequence = self.shared.queue.push(command, self.current_scene, self.gesture_id);
        self.pending_settings.extend(setting.map(|(param, value)| (sequence, self.current_scene, param, value)));
    }

    /// Whether the reply to the commands just sent may come soon enough to wait for.
    pub fn may_reply_soon(&self) -> bool {
        self.was_worker_busy == Some(false)
    }

    /// Takes the newest view and the replies, after waiting at most `timeout` for the simulation thread to become idle.
    pub fn refresh(&mut self, timeout: Duration) -> Vec<SimulationReply> {
        let mut queue = self.shared.queue.wait_until(timeout, queue::QueueState::is_idle);
        let (published, mut replies) = (queue.published.clone(), std::mem::take(&mut queue.replies));
        drop(queue);
        threads::drop_in_background(std::mem::replace(&mut self.published, published));
        self.was_worker_busy = None;
        self.pending_settings.retain(|&(sequence, ..)| sequence > self.published.last_executed);
        replies.extend(self.shared.autosave.take_failure().map(SimulationReply::Failure));
        replies
    }

    /// Returns the parameters as they will be once every queued command has been executed.
    pub fn get_pending_params(&self) -> Params {
        let mut params = self.published.simulation().params.clone();
        let scene_settings =
            self.pending_settings.iter().filter(|&&(_, scene, ..)| scene == self.published.scene_index);
        for &(_, _, param, value) in scene_settings {
            params.set(param, value);
        }
        params
    }

    pub fn get_worker_status(&self) -> Option<WorkerStatus> {
        self.shared.queue.lock().worker_status
    }

    /// Whether the current view includes every edit, and is at the requested step.
    pub fn is_settled(&self) -> bool {
        let queue = self.shared.queue.lock();
        queue.is_stopped
            || self.published.last_executed >= queue.last_edit
                && self.published.simulation().step == self.published.position
    }

    /// Whether a newer view or a reply will arrive without another command.
    pub fn has_pending_output(&self) -> bool {
        let queue = self.shared.queue.lock();
        !queue.is_idle() || !Arc::ptr_eq(&queue.published, &self.published) || !queue.replies.is_empty()
    }

    /// Lists the autosaves that do not belong to a currently open draft.
    pub fn list_unsaved_work(&self) -> Vec<AutosaveEntry> {
        let open_drafts: Vec<_> =
            self.published.scene_snapshots.iter().map(|snapshot| snapshot.input_history.version.draft).collect();
        self.shared.autosave.list_unsaved_work(&open_drafts)
    }

    pub fn open_file(&mut self, path: PathBuf) {
        self.start_job(JobId::Open(path.clone()), move |progress| {
            let source = FileStamp::read(&path);
            let document = files::open(&path, progress.get_subrange(0.0, 0.8))?;
            let timeline = Timeline::new(document).with_context(|| format!("cannot open {}", path.display()))?;
            Ok(JobOutcome::Opened(Box::new(timeline), source))
        });
    }

    /// Saves in a background job, which may fail with a [`SaveConflict`]. A puzzle is opened once it is saved.
    pub fn save_file(&mut self, request: SaveRequest) {
        let id = match request.payload {
            SavePayload::Scene(_) => JobId::Save(request.path.clone()),
            SavePayload::Puzzle(_) => JobId::SavePuzzle(request.path.clone()),
        };
        let autosave = self.shared.autosave.clone();
        self.start_job(id, move |progress| {
            Ok(match request.execute(&autosave, progress)? {
                Some((level, stamp)) => JobOutcome::Opened(Box::new(level), stamp),
                None => JobOutcome::Written(request.path),
            })
        });
    }

    /// Starts a job. It cancels an earlier job with the same `id`, which might otherwise finish last.
    pub fn start_job(&mut self, id: JobId, task: impl FnOnce(Progress) -> Result<JobOutcome> + Send + 'static) {
        for (_, job) in self.jobs.iter().filter(|(earlier_id, _)| *earlier_id == id) {
            job.status.cancel();
        }
        let job = Job::start(id.format_label(), matches!(id, JobId::Save(_) | JobId::SavePuzzle(_)), task);
        self.jobs.push((id, job));
        self.publish_job_statuses();
    }

    fn publish_job_statuses(&self) {
        *lock(&self.shared.jobs) = self.jobs.iter().map(|(_, job)| job.status.clone()).collect();
    }

    pub fn iter_jobs(&self) -> impl Iterator<Item = &Arc<JobStatus>> {
        self.jobs.iter().map(|(_, job)| &job.status).filter(|job| !job.is_cancelled())
    }

    /// Returns the results of the jobs that have ended, after waiting at most `timeout` for each.
    pub fn take_finished_jobs(&mut self, timeout: Duration) -> Vec<Result<JobOutcome>> {
        let mut results = Vec::new();
        self.jobs.retain(|(_, job)| {
            let Some(result) = job.wait_for_result(timeout) else { return true };
            results.extend((!job.status.is_cancelled()).then_some(result));
            false
        });
        self.publish_job_statuses();
        results
    }
}

/// Asks the threads to stop, without joining them.
impl Drop for Session {
    fn drop(&mut self) {
        self.shared.queue.update(|queue| queue.is_stopped = true);
        self.shared.autosave.stop();
    }
}
