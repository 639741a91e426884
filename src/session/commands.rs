//! The commands that the window sends to the simulation thread, and the replies.

use std::sync::Arc;
use std::time::Duration;

use glam::DVec2;

use super::editing::EditRequest;
use super::file_stamp::FileStamp;
use crate::model::input::{Edit, Input};
use crate::model::params::Param;
use crate::model::{AnyPart, Handle, Lesson, PartId};
use crate::scenes::events::SceneEvents;
use crate::timeline::{BallLog, HandleRemap, Timeline};

/// A command holds no state that was read from the published view, which may be several steps old.
pub enum SimulationCommand {
    /// Advances by one frame of `seconds` of real time, at `speed` times real speed.
    Play {
        seconds: f64,
        speed: f64,
    },
    Pause,
    /// Only makes the envelope's scene the current one.
    ShowScene,
    ApplyInput(Input),
    /// Moves the pointer, if it is held.
    Drag(DVec2),
    EditParts(EditRequest),
    /// Restarts a puzzle with these parts instead of the player's.
    ReplaceAttempt(Arc<[AnyPart]>),
    SetLesson(Lesson),
    /// Logs exactly these balls.
    WatchBalls(Vec<Handle>),
    /// Adds the history of a ball from before it was watched.
    BackfillLog(Handle, Box<BallLog>),
    /// Releases the pointer and anything that it carries.
    ReleasePointer,
    /// Resets a parameter to its value in the preset or file.
    ResetParam(&'static Param),
    Flip,
    Restart,
    /// Makes the current state the one that a restart returns to.
    StartHere,
    NewSeed,
    Undo,
    Redo,
    StepForward,
    StepBack,
    Seek(u64),
    StopSeeking,
    LoadPreset(usize),
    /// Shows a file that has been read and built.
    Open(Box<Timeline>, FileStamp),
}

impl SimulationCommand {
    /// Whether the command leaves the current scene or step, so that a drag must end first.
    pub fn changes_position(&self) -> bool {
        use SimulationCommand::*;
        matches!(
            self,
            ShowScene
                | ReplaceAttempt(_)
                | Restart
                | StartHere
                | NewSeed
                | Undo
                | Redo
                | StepBack
                | Seek(_)
                | LoadPreset(_)
                | Open(..)
        )
    }

    /// Whether the command can change what would be saved.
    pub(super) fn is_edit(&self) -> bool {
        !matches!(
            self,
            Self::Play { .. }
                | Self::Pause
                | Self::Drag(_)
                | Self::StopSeeking
                | Self::WatchBalls(_)
                | Self::BackfillLog(..)
        )
    }

    /// Returns how long the command waits for a running step before that step is cancelled.
    pub(super) fn get_step_timeout(&self) -> Option<Duration> {
        match self {
            // These arrive continuously, so cancelling steps for them would stop time.
            Self::Play { .. }
            | Self::Drag(_)
            | Self::ApplyInput(Input::Edit(Edit::Carry(..) | Edit::Pour(_) | Edit::Push(..))) => None,
            Self::WatchBalls(_) | Self::BackfillLog(..) => None,
            _ if self.changes_position() || matches!(self, Self::Pause | Self::StopSeeking) => {
                Some(Duration::from_millis(40))
            }
            Self::ApplyInput(input) if input.is_restart() => Some(Duration::from_millis(40)),
            // Cancelling a step wastes its work, but an edit must reach the disk within ten seconds.
            _ => Some(Duration::from_secs(1)),
        }
    }

    /// Whether executing this command directly after `earlier` would completely override it.
    pub(super) fn supersedes(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::Drag(_), Self::Drag(_)) | (Self::Seek(_), Self::Seek(_)) => true,
            (Self::ApplyInput(Input::Set(a, _)), Self::ApplyInput(Input::Set(b, _))) => a.name == b.name,
            (Self::ApplyInput(Input::Edit(Edit::Carry(a, _))), Self::ApplyInput(Input::Edit(Edit::Carry(b, _)))) => {
                a == b
            }
            (Self::ApplyInput(Input::Edit(Edit::Push(a, _))), Self::ApplyInput(Input::Edit(Edit::Push(b, _)))) => {
                a == b
            }
            (Self::ApplyInput(Input::Edit(Edit::Pour(a))), Self::ApplyInput(Input::Edit(Edit::Pour(b)))) => {
                a.len() == b.len()
            }
            (Self::EditParts(EditRequest::Set(a, key, _)), Self::EditParts(EditRequest::Set(b, other, _))) => {
                (a, key) == (b, other)
            }
            (Self::SetLesson(_), Self::SetLesson(_)) | (Self::WatchBalls(_), Self::WatchBalls(_)) => true,
            _ => false,
        }
    }
}

impl From<EditRequest> for SimulationCommand {
    fn from(request: EditRequest) -> Self {
        Self::EditParts(request)
    }
}

impl From<Edit> for SimulationCommand {
    fn from(edit: Edit) -> Self {
        Self::ApplyInput(Input::Edit(edit))
    }
}

/// A message from the simulation thread to the window.
pub enum SimulationReply {
    Added(Vec<PartId>),
    /// The scene has restarted, which changes the handles of its parts.
    Renumbered(HandleRemap),
    /// The events of live playback.
    Events(SceneEvents),
    Message(String),
    Failure(anyhow::Error),
}
