//! The scene files that are built into the program.

use std::sync::OnceLock;

use anyhow::{Error, Result, anyhow};
use include_dir::{Dir, include_dir};

use crate::choice::find_choice;
use crate::model::{Document, Lesson, SceneInfo};
use crate::scenes::{SCENES, get_scene_index};

static PRESETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/presets");

/// Returns the index of the preset that matches the user-typed `name`.
pub fn find(scene: &SceneInfo, name: &str) -> Result<usize> {
    find_choice("preset", name, scene.presets.iter().copied()).map_err(|unknown| suggest_scene(name).unwrap_or(unknown))
}

/// If `name` is a preset of any scene, returns an error that says how to open it.
pub fn suggest_scene(name: &str) -> Option<Error> {
    let scene = SCENES.iter().find(|scene| scene.presets.contains(&name))?.name;
    Some(anyhow!("`{name}` is a preset of {scene}: write `{scene} --preset {name}`"))
}

pub fn get_text(scene: &SceneInfo, index: usize) -> &'static str {
    let file = PRESETS.get_file(format!("{}/{}.toml", scene.name, scene.presets[index]));
    file.and_then(|file| file.contents_utf8()).expect("every listed preset has a file")
}

/// Parses the preset at `index`. Preset 0 is the scene's default.
pub fn load(scene: &SceneInfo, index: usize) -> Document {
    Document { preset_index: Some(index), ..super::parse(get_text(scene, index)).expect("built-in presets are valid") }
}

/// Returns the lesson of each of a scene's presets.
pub fn get_lessons(scene: &SceneInfo) -> &'static [Lesson] {
    static LESSONS: [OnceLock<Vec<Lesson>>; SCENES.len()] = [const { OnceLock::new() }; _];
    LESSONS[get_scene_index(scene)]
        .get_or_init(|| (0..scene.presets.len()).map(|index| load(scene, index).lesson).collect())
}

/// Returns the index of the preset with the same description as `document`. Files do not record their preset.
pub(super) fn find_source_preset(document: &Document) -> Option<usize> {
    get_lessons(document.scene).iter().position(|lesson| lesson.about == document.lesson.about)
}
