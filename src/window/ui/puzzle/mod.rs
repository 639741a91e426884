//! The user interface of a puzzle: its panel, and the button, wall meter and result card over the viewport.

mod overlay;
mod panel;

pub use overlay::{show_controls, show_overlay};
pub use panel::show_panel;

use crate::model::PartKind;
use crate::window::tools::ToolInfo;

/// Returns the hint line of a tool that behaves differently in a puzzle.
pub fn get_tool_hint(tool: &ToolInfo) -> Option<&'static str> {
    Some(match tool.get_created_kind()? {
        PartKind::Wall => "Drag to make a wall, and press Space to try it. A right click takes a wall back.",
        PartKind::Link => "Drag from a ball to where the other end is to be tied, and press Space to try it.",
        _ => "Click to place the part or drag to move it, and press Space to try. A right click takes it back.",
    })
}
