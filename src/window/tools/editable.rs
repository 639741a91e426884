//! How each kind of part responds to the Select tool and the inspector. The file of the tool that creates a kind
//! implements [`EditablePart`] for it.

use glam::DVec2;

use super::ToolContext;
use crate::canvas::View;
use crate::model::keys::Value;
use crate::model::{AnyPart, PartId, RegisteredPart, with_part};

/// How the corners of the frame around a selection resize it.
#[derive(Clone, Copy, PartialEq)]
pub enum ResizeMode {
    /// There is no frame.
    Disabled,
    AboutCentre,
    AboutOppositeCorner,
}

pub trait EditablePart: RegisteredPart {
    /// Whether the inspector offers the preset materials after the key `restitution`.
    const HAS_MATERIAL_PRESETS: bool = false;

    /// Returns the control points that can be dragged to reshape the part.
    fn get_grips(&self, _view: &View) -> Vec<DVec2> {
        Vec::new()
    }

    /// Moves the grip at `index` in [`Self::get_grips`] to the pointer. `id` identifies this part in the scene.
    fn move_grip(&mut self, _index: usize, _id: PartId, _context: &ToolContext) {}

    /// Returns the points by which the part snaps while it is moved. The one nearest to the press is used.
    fn get_snap_points(&self, view: &View) -> Vec<DVec2> {
        if let Some(position) = self.get_position() {
            return vec![position];
        }
        let grips = self.get_grips(view);
        grips.first().into_iter().chain(grips.last()).copied().collect()
    }

    /// Applies when the part is selected alone.
    fn get_resize_mode(&self) -> ResizeMode {
        ResizeMode::Disabled
    }

    /// Whether the part has a rotation handle when it is selected alone.
    fn can_rotate(&self) -> bool {
        false
    }

    /// Whether the inspector shows the key called `key_name`, given the part's other keys.
    fn is_key_shown(&self, _key_name: &str) -> bool {
        true
    }

    /// Whether the inspector may offer to unset the key called `key_name`.
    fn can_unset_key(&self, _key_name: &str) -> bool {
        true
    }

    /// Returns the value that the inspector shows for an unset key, if that is not the key's declared default.
    fn get_implied_value(&self, _key_name: &str) -> Option<Value> {
        None
    }
}

pub fn get_grips(part: &AnyPart, view: &View) -> Vec<DVec2> {
    with_part!(part, part => part.get_grips(view))
}

/// Returns a copy of `part`, which is `id` in the scene, with the grip at `index` moved to the pointer.
pub fn reshape_part(part: &AnyPart, id: PartId, index: usize, context: &ToolContext) -> AnyPart {
    let mut part = part.clone();
    with_part!(&mut part, part => part.move_grip(index, id, context));
    part
}
