//! Background jobs for slow file operations, each on its own thread.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use crate::progress::Progress;
use crate::threads;

/// The state of a job that any thread may read.
pub struct JobStatus {
    pub label: String,
    pub started_at: Instant,
    /// Whether quitting waits for the job instead of cancelling it.
    pub is_save: bool,
    progress_bits: AtomicU32,
    cancelled: AtomicBool,
    /// Set when the job ends: its error message, or `None` after success.
    pub(super) failure: OnceLock<Option<String>>,
}

impl JobStatus {
    pub fn get_progress(&self) -> f32 {
        f32::from_bits(self.progress_bits.load(Relaxed))
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}

/// Marks a job as failed if it panics.
struct JobPanicGuard(Arc<JobStatus>);

impl Drop for JobPanicGuard {
    fn drop(&mut self) {
        self.0.failure.get_or_init(|| Some(PANIC_MESSAGE.into()));
    }
}

const PANIC_MESSAGE: &str = "it stopped on an internal error";

pub struct Job<T> {
    pub status: Arc<JobStatus>,
    result: Receiver<Result<T>>,
}

impl<T: Send + 'static> Job<T> {
    pub fn start(label: String, is_save: bool, task: impl FnOnce(Progress) -> Result<T> + Send + 'static) -> Self {
        let (progress_bits, cancelled, failure) = Default::default();
        let status =
            Arc::new(JobStatus { label, started_at: Instant::now(), is_save, progress_bits, cancelled, failure });
        let (guard, (sender, result)) = (JobPanicGuard(status.clone()), channel());
        threads::spawn_with_pool("job", rayon::current_num_threads(), move || {
            let result = task(Progress::new(&|fraction| {
                guard.0.progress_bits.store(fraction.to_bits(), Relaxed);
                !guard.0.is_cancelled()
            }));
            guard.0.failure.get_or_init(|| result.as_ref().err().map(|error| format!("{error:#}")));
            sender.send(result).ok();
        });
        Self { status, result }
    }

    /// Returns the job's result if it arrives within `timeout`. The result can be taken only once.
    pub fn wait_for_result(&self, timeout: Duration) -> Option<Result<T>> {
        match self.result.recv_timeout(timeout) {
            Ok(result) => Some(result),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Err(anyhow!(PANIC_MESSAGE))),
        }
    }
}
