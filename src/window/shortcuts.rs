//! The keyboard shortcuts.

use egui::{Event, Key};
use glam::DVec2;

use super::command::AppCommand;
use super::file_picker::FileAction;
use super::tools::TOOLS;
use crate::session::SimulationCommand;

/// What has the keyboard focus.
#[derive(Clone, Copy, PartialEq)]
pub enum KeyboardFocus {
    Scene,
    /// A button or slider, which handles Space and the arrow keys itself.
    Widget,
    Text,
}

/// Maps an input event to a command. Letters are matched by key, so that they do not auto-repeat. Punctuation is
/// matched by the typed text, so that it works on any keyboard layout.
pub fn map_event(event: &Event, focus: KeyboardFocus) -> Option<AppCommand> {
    match *event {
        Event::Key { key, pressed: true, modifiers, repeat, .. } if modifiers.command => match key {
            Key::S if !repeat => {
                Some(if modifiers.shift { AppCommand::PickFile(FileAction::SaveReplay) } else { AppCommand::Save })
            }
            Key::O if !repeat => Some(AppCommand::PickFile(FileAction::Open)),
            Key::Q if !repeat => Some(AppCommand::Quit),
            _ if focus == KeyboardFocus::Text => None,
            Key::A => Some(AppCommand::SelectAll),
            Key::D if !repeat => Some(AppCommand::Duplicate),
            Key::Z if !modifiers.shift => Some(SimulationCommand::Undo.into()),
            Key::Z | Key::Y => Some(SimulationCommand::Redo.into()),
            _ => None,
        },
        Event::Key { key: Key::F11, pressed: true, repeat: false, .. } => Some(AppCommand::ToggleFullScreen),
        _ if focus == KeyboardFocus::Text => None,
        Event::Copy => Some(AppCommand::Copy),
        Event::Cut => Some(AppCommand::Cut),
        Event::Paste(_) => Some(AppCommand::Paste),
        Event::Key { key, pressed: true, repeat, .. } => match key {
            Key::ArrowLeft if focus == KeyboardFocus::Scene => Some(AppCommand::Pan(DVec2::NEG_X)),
            Key::ArrowRight if focus == KeyboardFocus::Scene => Some(AppCommand::Pan(DVec2::X)),
            Key::ArrowDown if focus == KeyboardFocus::Scene => Some(AppCommand::Pan(DVec2::NEG_Y)),
            Key::ArrowUp if focus == KeyboardFocus::Scene => Some(AppCommand::Pan(DVec2::Y)),
            _ if repeat => None,
            Key::Space if focus == KeyboardFocus::Scene => Some(AppCommand::PlayOrRetry),
            Key::G => Some(AppCommand::ToggleGallery),
            Key::M => Some(AppCommand::ToggleSound),
            Key::R => Some(SimulationCommand::Restart.into()),
            Key::F => Some(SimulationCommand::Flip.into()),
            Key::H | Key::F1 => Some(AppCommand::ToggleHelp),
            Key::P => Some(AppCommand::TogglePanel),
            Key::T => Some(AppCommand::ToggleTheme),
            Key::X => Some(AppCommand::ToggleGrid),
            Key::Enter if focus == KeyboardFocus::Scene => Some(AppCommand::Proceed),
            Key::F5 => Some(AppCommand::TogglePresenting),
            Key::F3 => Some(AppCommand::ToggleTimings),
            Key::Delete | Key::Backspace => Some(AppCommand::RemoveSelected),
            Key::Escape => Some(AppCommand::Dismiss),
            _ => TOOLS.iter().position(|tool| tool.key == key).map(AppCommand::SelectTool).or(map_digit(key.name())),
        },
        Event::Text(ref text) => match text.as_str() {
            "." => Some(SimulationCommand::StepForward.into()),
            "," => Some(SimulationCommand::StepBack.into()),
            "[" => Some(AppCommand::ChangeSpeed(-1)),
            "]" => Some(AppCommand::ChangeSpeed(1)),
            "+" | "=" => Some(AppCommand::Zoom(1.0)),
            "-" => Some(AppCommand::Zoom(-1.0)),
            text => map_digit(text),
        },
        _ => None,
    }
}

fn map_digit(text: &str) -> Option<AppCommand> {
    match text.parse::<usize>().ok()? {
        0 => Some(AppCommand::FitView),
        number => (number <= crate::scenes::SCENES.len()).then_some(AppCommand::SwitchScene(number - 1)),
    }
}
