//! The undo and redo stacks, which keep earlier input histories within a memory budget.

use std::sync::Arc;

use anyhow::Result;

use super::checkpoints::WeakCheckpoints;
use super::{InputHistory, PlotHistory, SeekTarget, Timeline};

const MAX_UNDO_ENTRIES: usize = 100;
/// The budget for one stack's checkpoints and plots, and separately for its start documents and inputs. The latest
/// entry is kept even if it exceeds this.
const MAX_STACK_BYTES: usize = 32 << 20;

pub struct UndoEntry {
    input_history: InputHistory,
    step: u64,
    checkpoints: WeakCheckpoints,
    plot_history: PlotHistory,
}

impl Timeline {
    fn capture_undo_entry(&self) -> UndoEntry {
        let step = self.position().min(self.input_history.end_step);
        UndoEntry {
            input_history: self.input_history.clone(),
            step,
            checkpoints: self.checkpoints.downgrade(step),
            plot_history: self.plot_history.clone(),
        }
    }

    /// Runs `change` as one step for [`undo`](Self::undo), which also reverts any inputs applied after it.
    pub fn apply_undoable<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (before, result) = (self.capture_undo_entry(), change(self));
        if result.is_err() {
            // An input can fail after it has truncated the history.
            if self.input_history.end_step < before.input_history.end_step {
                self.switch_to(before);
            }
            return result;
        }
        self.redo_stack.clear();
        push_entry(&mut self.undo_stack, before);
        result
    }

    /// Returns whether there was anything to undo.
    pub fn undo(&mut self) -> bool {
        let previous = self.undo_stack.pop().map(|undo| self.switch_to(undo));
        previous.map(|previous| push_entry(&mut self.redo_stack, previous)).is_some()
    }

    /// Returns whether there was anything to redo.
    pub fn redo(&mut self) -> bool {
        let previous = self.redo_stack.pop().map(|redo| self.switch_to(redo));
        previous.map(|previous| push_entry(&mut self.undo_stack, previous)).is_some()
    }

    fn switch_to(&mut self, UndoEntry { input_history, step, checkpoints, plot_history }: UndoEntry) -> UndoEntry {
        let previous = self.capture_undo_entry();
        (self.input_history, self.initial_scene) = (input_history, None);
        self.checkpoints = checkpoints.upgrade();
        self.plot_history = plot_history;
        self.restore_and_seek(SeekTarget { step, is_recovery: false });
        previous
    }
}

fn push_entry(stack: &mut Vec<UndoEntry>, latest: UndoEntry) {
    let (mut checkpoint_bytes, mut input_bytes, mut retained_count) = (0, 0, 0);
    let mut later_start = latest.input_history.start.clone();
    for UndoEntry { input_history, checkpoints, plot_history, .. } in stack.iter_mut().rev().take(MAX_UNDO_ENTRIES - 1)
    {
        // Entries between two restarts share one start document, and their checkpoints share the scene's immutable
        // data.
        let restarted =
            !Arc::ptr_eq(&std::mem::replace(&mut later_start, input_history.start.clone()), &input_history.start);
        input_bytes +=
            size_of_val(input_history.script.inputs()) + if restarted { input_history.start.byte_count() } else { 0 };
        if input_bytes > MAX_STACK_BYTES {
            break;
        }
        retained_count += 1;
        if let Some(checkpoint) = &checkpoints.retained {
            checkpoint_bytes +=
                checkpoint.scene.byte_count() + if restarted { checkpoint.scene.shared_byte_count() } else { 0 };
        }
        checkpoint_bytes += plot_history.estimate_memory()[usize::from(!restarted)];
        if checkpoint_bytes > MAX_STACK_BYTES {
            // An old entry first drops its checkpoint and plots, which only makes it slower to restore.
            (checkpoints.retained, *plot_history) = (None, PlotHistory::default());
        }
    }
    stack.drain(..stack.len() - retained_count);
    stack.push(latest);
}
