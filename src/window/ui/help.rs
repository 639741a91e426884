//! The list of controls.

use egui::{Align2, Grid, RichText, Window};

use crate::window::ui_state::UiState;
use crate::window::widgets::style::to_color32;

const CONTROLS: &[(&str, &str)] = &[
    ("Number keys", "Switch scene; each keeps its state"),
    ("G", "The gallery of presets and puzzles"),
    ("Click", "Kick the balls, set the magnet down, or enlarge a cloud; while paused, select"),
    ("Drag", "Throw a ball, move a magnet, stir the wind, or turn the clouds"),
    ("Right click", "Add a ball, or remove the one under the pointer"),
    ("Shift + click", "Select a part; drag the ring on a ball's arrow to aim it"),
    ("V B W D L E, Esc", "Select, ball, wall, draw, link, erase; back to play"),
    ("N A Z U, X", "Magnet, tap, zone, measure; the grid that snaps"),
    ("Ctrl + A, C, X, V, D", "Select all, copy, cut, paste, duplicate"),
    ("F", "Flip the magnet"),
    ("Wheel, two fingers, + −", "Zoom; 0 fits the view"),
    ("Ctrl + drag, arrows", "Pan; so does a drag with the middle button"),
    ("Space    ,    .", "Pause, or try a puzzle; step back, step forward"),
    ("[    ]", "Slower, faster"),
    ("R", "Restart, keeping your settings and all that you built"),
    ("Delete, Backspace", "Remove the selection"),
    ("Ctrl + S, O, Z, Y, Q", "Save, open, undo, redo, quit (Cmd on macOS)"),
    ("P, T, M, F3", "Panel, light or dark theme, sound, timings"),
    ("F11, F5, Enter", "Full screen, presenting, reveal the theory"),
    ("Ctrl + plus, minus", "Larger or smaller text"),
    ("Tab, arrows, Esc", "Work the panel from the keyboard"),
    ("H or F1", "This help"),
];

pub fn show(ui_state: &mut UiState, context: &egui::Context) {
    let accent = to_color32(ui_state.theme.accent);
    let window = Window::new("Controls")
        .id("help".into())
        .open(&mut ui_state.is_help_open)
        .collapsible(false)
        .resizable(false)
        .anchor(Align2::CENTER_CENTER, [0.0, 0.0]);
    window.show(context, |ui| {
        Grid::new("controls").spacing([18.0, 1.0]).show(ui, |ui| {
            for (keys, action) in CONTROLS {
                ui.label(RichText::new(*keys).color(accent));
                ui.label(*action);
                ui.end_row();
            }
        });
    });
}
