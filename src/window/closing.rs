//! The state of closing. The window closes only once the user's work is in files, or they choose to discard it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::progress::Progress;
use crate::session::{Job, SaveConflict, SharedSession};

/// Closing nearly always finishes within this time, and then no progress has to be shown.
pub const INITIAL_WAIT: Duration = Duration::from_millis(50);

#[derive(Default)]
pub enum CloseState {
    #[default]
    Open,
    Saving(Job<Vec<PathBuf>>),
    /// Holds the error message. The user decides how to continue.
    Failed(String),
    /// Holds the paths of the files that the user must be told about.
    Closed(Vec<PathBuf>),
}

impl CloseState {
    /// Starts saving, in `fallback_directory` instead of the usual paths if one is given.
    pub fn begin(&mut self, shared: &Arc<SharedSession>, fallback_directory: Option<PathBuf>) {
        if let Self::Open | Self::Failed(_) = self {
            let shared = shared.clone();
            let close = move |progress: Progress| shared.close(fallback_directory.as_deref(), progress);
            *self = Self::Saving(Job::start("Saving your work".into(), true, close));
        }
    }

    /// Waits at most `timeout` for saving to end. Returns the conflict that it has failed on, if it has.
    pub fn poll(&mut self, timeout: Duration) -> Option<SaveConflict> {
        let Self::Saving(job) = self else { return None };
        match job.wait_for_result(timeout)? {
            Ok(written) => *self = Self::Closed(written),
            Err(_) if job.status.is_cancelled() => *self = Self::Open,
            Err(error) => {
                *self = Self::Failed(format!("{error:#}"));
                return error.downcast().ok();
            }
        }
        None
    }
}
