//! The settings that persist from one launch to the next.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::files::OutputFile;

const FILE_NAME: &str = "preferences.toml";
const MAX_RECENT_FILES: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub light_theme: bool,
    pub muted: bool,
    /// The scale factor of the interface.
    pub text_size: f32,
    /// In points, at a `text_size` of 1.
    pub window_size: [u32; 2],
    /// Most recent first.
    pub recent_files: Vec<PathBuf>,
}

impl Default for Preferences {
    fn default() -> Self {
        Self { light_theme: false, muted: false, text_size: 1.0, window_size: [1280, 720], recent_files: Vec::new() }
    }
}

impl Preferences {
    /// Reads the preferences in `directory`. A missing or damaged file gives the defaults, and values are clamped so
    /// that none can make the window unusable.
    pub fn read(directory: Option<&Path>) -> Self {
        let text = directory.and_then(|directory| std::fs::read_to_string(directory.join(FILE_NAME)).ok());
        let stored: Self = text.and_then(|text| toml::from_str(&text).ok()).unwrap_or_default();
        let text_size = if stored.text_size.is_finite() { stored.text_size.clamp(0.5, 3.0) } else { 1.0 };
        let [width, height] = stored.window_size;
        Self { text_size, window_size: [width.clamp(480, 8192), height.clamp(320, 8192)], ..stored }
    }

    pub fn write(&self, directory: &Path) -> Result<()> {
        std::fs::create_dir_all(directory)?;
        let mut output = OutputFile::create(&directory.join(FILE_NAME))?;
        output.write_all(toml::to_string(self)?.as_bytes())?;
        output.finish()
    }

    pub fn add_recent_file(&mut self, path: &Path) {
        // TOML cannot hold a path that is not valid UTF-8.
        if let Some(path) = std::path::absolute(path).ok().filter(|path| path.to_str().is_some() && path.is_file()) {
            self.recent_files.retain(|other| *other != path);
            self.recent_files.insert(0, path);
            self.recent_files.truncate(MAX_RECENT_FILES);
        }
    }
}
