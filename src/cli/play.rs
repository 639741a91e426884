//! `bouncebox` without a command, which opens the window.

use std::path::PathBuf;

use anyhow::Result;

use super::setup::{self, SaveArguments, SceneArguments};
use crate::files::OutputFile;
use crate::scenes::{SCENES, WORKSHOP};
use crate::session::{FileStamp, RecoveryDirectory, SaveFormat, Session, SessionPaths};
use crate::window;

pub fn open_window(
    source: Option<PathBuf>,
    setup: &SceneArguments,
    SaveArguments { save, save_replay }: SaveArguments,
) -> Result<()> {
    // Options given without a scene apply to `drop`.
    let shows_welcome = source.is_none() && setup.is_scene_independent();
    let source = source.unwrap_or_else(|| if shows_welcome { WORKSHOP } else { SCENES[0] }.name.into());
    let source_file = crate::scenes::find_scene(&source.to_string_lossy()).is_err().then(|| FileStamp::read(&source));
    let document = setup.load_document(&source)?;
    // Report an unwritable path now, not when the window closes.
    setup::check_outputs(&[&save, &save_replay], false)?;
    [&save, &save_replay].into_iter().flatten().try_for_each(|path| OutputFile::create(path).map(drop))?;
    let final_files = [(save, SaveFormat::State), (save_replay, SaveFormat::Replay)];
    let paths = SessionPaths {
        source: source_file,
        data_directory: RecoveryDirectory::get_default_directory(),
        final_files: final_files.into_iter().filter_map(|(path, format)| Some((path?, format))).collect(),
    };
    window::run_interactive(
        Session::new(document, paths).map_err(|error| setup::attribute_error(&source, error))?,
        shows_welcome,
    )
}
