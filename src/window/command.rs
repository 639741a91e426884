//! The commands that a key, a button or a gesture can give to the app.

use std::path::PathBuf;

use glam::DVec2;

use super::file_picker::FileAction;
use super::graph::GraphId;
use crate::session::{ConflictResolution, SimulationCommand};

pub enum AppCommand {
    /// A command for the simulation thread.
    Simulation(SimulationCommand),
    /// The simulation commands from here until the next `StartGesture` are undone together.
    StartGesture,
    ReportError(anyhow::Error),
    SwitchScene(usize),
    /// Holds the index of a scene, and that of one of its presets.
    LoadPreset(usize, usize),
    /// Holds the tool's index in the toolbar.
    SelectTool(usize),
    ToggleGrid,
    SelectAll,
    RemoveSelected,
    Copy,
    Cut,
    Paste,
    Duplicate,
    /// Shows a graph in the dock, or closes the dock.
    EnlargeGraph(Option<GraphId>),
    HideTheory(bool),
    EditLesson,
    /// Restarts, pauses and saves.
    SaveForClass,
    /// Starts designing a level from the workshop's scene.
    MakePuzzle,
    TogglePause,
    /// Like `TogglePause`, except that a running puzzle restarts.
    PlayOrRetry,
    /// Restarts a puzzle without cancelling the current stroke.
    Retry,
    /// Loads the next level if this one is solved, and otherwise reveals the theory.
    Proceed,
    /// Plays the effect of a kick at this position.
    ShowKick(DVec2),
    /// Cancels a long step or seek, and pauses.
    StopStepping,
    /// Doubles the speed this many times, or halves it for a negative number.
    ChangeSpeed(i32),
    FitView,
    Pan(DVec2),
    /// Zooms by this many wheel notches.
    Zoom(f32),
    /// Closes the help and clears the selection and the tool, or else stops presenting.
    Dismiss,
    ToggleGallery,
    ToggleSound,
    ToggleHelp,
    TogglePanel,
    ToggleTheme,
    ToggleTimings,
    ToggleFullScreen,
    TogglePresenting,
    /// Saves to the file that the work was last saved to, and otherwise asks for one.
    Save,
    /// Opens the file picker, and then performs this action on the chosen file.
    PickFile(FileAction),
    Open(PathBuf),
    ShowUnsaved,
    HideUnsaved,
    DiscardAutosaves(Vec<PathBuf>),
    /// Answers the prompt about a file that has changed on disk. `None` cancels the save, and any quit that needed it.
    ResolveConflict(Option<ConflictResolution>),
    Quit,
    QuitWithoutSaving,
    /// Cancels a quit that is still in progress.
    CancelQuit,
}

impl From<SimulationCommand> for AppCommand {
    fn from(command: SimulationCommand) -> Self {
        Self::Simulation(command)
    }
}
