//! The tools, which handle the pointer in the viewport. A tool is one file with a [`ToolInfo`], and an entry in
//! [`TOOLS`]. The tool that creates a kind of part also implements [`EditablePart`] for it.

mod ball;
mod context;
mod draw;
mod editable;
mod erase;
mod given;
mod link;
mod magnet;
mod measure;
mod play;
mod preview;
mod select;
mod stroke;
mod tap;
mod velocity_grip;
mod wall;
mod zone;

pub use context::{PICK_RADIUS, Press, ToolContext};
pub use editable::EditablePart;
use egui::{CursorIcon, Key, Ui};
pub use given::GivenPartTool;
pub use measure::draw_tape;
pub use preview::{Icon, IconShape, PreviewPainter};
pub use velocity_grip::get_velocity_grip;

use crate::model::keys::Mechanics;
use crate::model::{PartKind, SceneInfo};
use crate::scenes::puzzles::Attempt;

/// In toolbar order, from the top. The first is the default.
pub const TOOLS: &[&ToolInfo] = &[
    &play::INFO,
    &select::INFO,
    &ball::INFO,
    &wall::INFO,
    &draw::INFO,
    &link::INFO,
    &erase::INFO,
    &magnet::INFO,
    &tap::INFO,
    &zone::INFO,
    &measure::INFO,
];

pub struct ToolInfo {
    pub name: &'static str,
    pub key: Key,
    /// What the tool is for. `hint` says how to use it; if that is empty, the scene's hint is shown.
    pub tooltip: &'static str,
    pub hint: &'static str,
    pub icon: Icon,
    pub cursor: CursorIcon,
    /// The kind of part that a scene must support for the tool to be offered.
    pub required_kind: PartKind,
    pub create: fn() -> Box<dyn Tool>,
}

/// Returns the index in [`TOOLS`] of the tool with the shortcut `key`, or 0 if there is none.
pub fn find_tool_index(key: Key) -> usize {
    TOOLS.iter().position(|tool| tool.key == key).unwrap_or_default()
}

/// Returns the index of the tool for the level's first given part, or of the Draw tool if it has none.
pub fn choose_initial_tool(attempt: &Attempt) -> usize {
    let kind = attempt.puzzle.iter_inventory().next().map(|part| part.kind());
    TOOLS
        .iter()
        .position(|tool| tool.get_created_kind().is_some() && tool.get_created_kind() == kind)
        .unwrap_or(find_tool_index(Key::D))
}

impl ToolInfo {
    /// Returns the kind of part that the tool creates, or `None` if it works on all kinds.
    pub fn get_created_kind(&self) -> Option<PartKind> {
        (self.required_kind != PartKind::Ball || self.key == ball::INFO.key).then_some(self.required_kind)
    }

    /// Returns whether a player can use the tool in this level.
    pub fn is_useful_in(&self, Attempt { puzzle, .. }: &Attempt) -> bool {
        match self.get_created_kind() {
            Some(PartKind::Wall) => puzzle.wall > 0.0 || puzzle.iter_inventory().next().is_none(),
            Some(kind) => puzzle.iter_inventory().any(|part| part.kind() == kind),
            None => self.key != play::INFO.key,
        }
    }

    pub fn supports_scene(&self, scene: &SceneInfo) -> bool {
        scene
            .balls
            .as_ref()
            .is_some_and(|balls| self.required_kind == PartKind::Ball || balls.mechanics == Mechanics::Contact)
    }
}

/// Handles strokes. A stroke is a press, any number of drags and a release. An interrupted stroke gets no release.
pub trait Tool {
    fn on_press(&mut self, _context: &mut ToolContext) {}

    /// Called on every frame of a stroke, even if the pointer has not moved.
    fn on_drag(&mut self, _context: &mut ToolContext) {}

    fn on_release(&mut self, context: &mut ToolContext);

    /// Draws what a release would do, or what a press would do if there is no stroke.
    fn draw_preview(&self, context: &ToolContext, painter: &PreviewPainter);

    /// Shows the tool's options, in a row above the viewport.
    fn show_options(&mut self, _context: &mut ToolContext, _ui: &mut Ui) {}
}

/// Shows a row of buttons, one for each of `choices`, and stores the clicked one in `selected`.
fn show_choices<T: Copy + PartialEq>(ui: &mut Ui, selected: &mut T, choices: &[T], names: &[&str]) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        choices.iter().zip(names).for_each(|(&choice, name)| _ = ui.selectable_value(selected, choice, *name));
    });
}
