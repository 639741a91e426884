//! The queue between the window thread and the simulation thread. Its lock is only ever held briefly.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::commands::{SimulationCommand, SimulationReply};
use super::published::PublishedView;
use crate::threads::lock;

pub struct Envelope {
    pub command: SimulationCommand,
    pub scene_index: usize,
    /// Changes with the same id are undone together.
    pub gesture_id: u64,
    pub sequence: u64,
    deadline: Option<Instant>,
}

/// The simulation thread's current activity.
#[derive(Clone, Copy)]
pub struct WorkerStatus {
    pub started_at: Instant,
    /// The completed fraction of the current step, or `None` while commands are executed.
    pub step_progress: Option<f32>,
}

pub struct QueueState {
    pub envelopes: VecDeque<Envelope>,
    /// The sequence numbers of the last command, and of the last one that could change the user's work.
    pub last_sequence: u64,
    pub last_edit: u64,
    pub published: Arc<PublishedView>,
    pub replies: Vec<SimulationReply>,
    /// `None` while the simulation thread waits for a command.
    pub worker_status: Option<WorkerStatus>,
    /// Whether the simulation thread has ended, or has been asked to.
    pub is_stopped: bool,
}

impl QueueState {
    pub fn is_idle(&self) -> bool {
        self.is_stopped || self.worker_status.is_none() && self.envelopes.is_empty()
    }

    /// Whether a queued command has passed its deadline, so that the current step must be cancelled.
    pub fn is_overdue(&self) -> bool {
        self.is_stopped
            || self.envelopes.iter().filter_map(|envelope| envelope.deadline).any(|deadline| deadline < Instant::now())
    }
}

pub struct CommandQueue {
    state: Mutex<QueueState>,
    changed: Condvar,
}

impl CommandQueue {
    pub fn new(published: PublishedView) -> Self {
        let (envelopes, replies, published) = (VecDeque::new(), Vec::new(), Arc::new(published));
        let state = QueueState {
            envelopes,
            last_sequence: 0,
            last_edit: 0,
            published,
            replies,
            worker_status: None,
            is_stopped: false,
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    pub fn lock(&self) -> MutexGuard<'_, QueueState> {
        lock(&self.state)
    }

    /// Applies `change` and wakes any thread that is waiting on the queue.
    pub fn update<T>(&self, change: impl FnOnce(&mut QueueState) -> T) -> T {
        let result = change(&mut self.lock());
        self.changed.notify_all();
        result
    }

    pub fn wait_until(&self, timeout: Duration, condition: impl Fn(&QueueState) -> bool) -> MutexGuard<'_, QueueState> {
        let wait_result = self.changed.wait_timeout_while(self.lock(), timeout, |state| !condition(state));
        wait_result.unwrap_or_else(PoisonError::into_inner).0
    }

    /// Queues `command` and returns its sequence number. Commands that accumulate behind a slow step are merged where
    /// possible.
    pub fn push(&self, mut command: SimulationCommand, scene_index: usize, gesture_id: u64) -> u64 {
        self.update(|state| {
            let is_play = |command: &SimulationCommand| matches!(command, SimulationCommand::Play { .. });
            let mut deadline = command.get_step_timeout().map(|timeout| Instant::now() + timeout);
            let last_index =
                state.envelopes.iter().rposition(|envelope| is_play(&envelope.command) == is_play(&command));
            let can_merge = |&index: &usize| {
                let earlier: &Envelope = &state.envelopes[index];
                is_play(&command)
                    || (earlier.scene_index, earlier.gesture_id) == (scene_index, gesture_id)
                        && command.supersedes(&earlier.command)
            };
            if let Some(earlier) = last_index.filter(can_merge).and_then(|index| state.envelopes.remove(index)) {
                deadline = earlier.deadline;
                if let (
                    SimulationCommand::Play { seconds, .. },
                    SimulationCommand::Play { seconds: earlier_seconds, .. },
                ) = (&mut command, earlier.command)
                {
                    *seconds += earlier_seconds;
                }
            }
            state.last_sequence += 1;
            if command.is_edit() {
                state.last_edit = state.last_sequence;
            }
            state.envelopes.push_back(Envelope {
                command,
                scene_index,
                gesture_id,
                sequence: state.last_sequence,
                deadline,
            });
            state.last_sequence
        })
    }
}
