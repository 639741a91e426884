//! Asks the user for a file or a directory.

use std::path::{Path, PathBuf};

use egui_file_dialog::{DialogState, FileDialog};

use crate::files::find_unused_name;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileAction {
    Open,
    Save,
    SaveReplay,
    /// Saves the level that is being designed.
    SavePuzzle,
    ExportPicture,
    /// A picture with the readouts, a graph and the time.
    ExportWorksheet,
    ExportGraphPicture,
    ExportGraphTable,
    ExportAnimation,
    ExportState,
    ExportTrace,
    /// Saves all unsaved work in a directory, and quits.
    SaveAllAndQuit,
}

impl FileAction {
    /// Returns the dialog's title, the suffix of the suggested file name, and the extension.
    pub fn describe(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Open => ("Open", "", "toml"),
            Self::Save => ("Save as", "", "toml"),
            Self::SaveReplay => ("Save replay", "-replay", "toml"),
            Self::SavePuzzle => ("Save the puzzle", "-puzzle", "toml"),
            Self::ExportPicture => ("Export picture", "", "png"),
            Self::ExportWorksheet => ("Export picture with readouts", "-worksheet", "png"),
            Self::ExportGraphPicture => ("Export graph", "-graph", "png"),
            Self::ExportGraphTable => ("Export graph's numbers", "-graph", "csv"),
            Self::ExportAnimation => ("Export film", "", "gif"),
            Self::ExportState => ("Export state", "-state", "csv"),
            Self::ExportTrace => ("Export readouts", "-readouts", "csv"),
            Self::SaveAllAndQuit => ("Save in this folder and quit", "", "toml"),
        }
    }
}

pub struct FilePicker {
    directory: PathBuf,
    dialog: Option<(FileAction, Box<FileDialog>)>,
}

impl Default for FilePicker {
    fn default() -> Self {
        Self { directory: std::env::current_dir().unwrap_or_default(), dialog: None }
    }
}

impl FilePicker {
    pub fn is_open(&self) -> bool {
        self.dialog.is_some()
    }

    /// Opens the dialog. It suggests an unused name from `default_stem`, or the work's `current_file` for a plain save.
    pub fn open(&mut self, action: FileAction, default_stem: &str, current_file: Option<&Path>) {
        let (_, suffix, extension) = action.describe();
        if let Some(directory) = current_file.and_then(Path::parent).filter(|directory| directory.is_dir()) {
            self.directory = directory.into();
        }
        let stem = current_file.and_then(Path::file_stem).map_or(default_stem.into(), |stem| stem.to_string_lossy());
        let name = current_file
            .and_then(Path::file_name)
            .filter(|_| action == FileAction::Save)
            .map(|text| text.to_string_lossy().into_owned());
        self.open_with_name(
            action,
            &name.unwrap_or_else(|| find_unused_name(&self.directory, &format!("{stem}{suffix}"), extension)),
        );
    }

    fn open_with_name(&mut self, action: FileAction, name: &str) {
        let (title, _, extension) = action.describe();
        let dialog = FileDialog::new()
            .title(title)
            .initial_directory(self.directory.clone())
            .anchor(egui::Align2::CENTER_CENTER, [0.0, 0.0]);
        let mut dialog = dialog.default_file_name(name);
        // The dialog's search field is black in every theme.
        dialog.config_mut().show_search = false;
        if action == FileAction::Open {
            dialog =
                dialog.add_file_filter_extensions("Scene files", vec![extension]).default_file_filter("Scene files");
            dialog.pick_file();
        } else if action == FileAction::SaveAllAndQuit {
            dialog.pick_directory();
        } else {
            dialog.save_file();
        }
        self.dialog = Some((action, Box::new(dialog)));
    }

    /// Shows the dialog, and returns the user's choice once there is one.
    pub fn show(&mut self, context: &egui::Context) -> Option<(FileAction, PathBuf)> {
        let (action, dialog) = self.dialog.as_mut()?;
        // The dialog draws the chosen name in the selection colour, which is too dim for text.
        let style = context.global_style();
        context.global_style_mut(|style| {
            let selection = &mut style.visuals.selection;
            selection.bg_fill = selection.bg_fill.lerp_to_gamma(style.visuals.hyperlink_color, 0.45);
        });
        dialog.update(context);
        context.set_global_style(style);
        let picked = dialog.take_picked().map(|path| (*action, path));
        self.dialog.take_if(|(_, dialog)| *dialog.state() != DialogState::Open);
        if let Some(directory) = picked.as_ref().and_then(|(_, path)| path.parent()) {
            self.directory = directory.into();
        }
        let (action, path) = picked?;
        let extension = action.describe().2;
        if matches!(action, FileAction::Open | FileAction::SaveAllAndQuit)
            || path.extension().is_some_and(|text| text.eq_ignore_ascii_case(extension))
        {
            return Some((action, path));
        }
        // The dialog has not confirmed overwriting the name with the extension added, so it reopens to do that.
        let path = path.with_added_extension(extension);
        if path.exists() {
            self.open_with_name(action, &path.file_name()?.to_string_lossy());
            context.request_repaint();
            return None;
        }
        Some((action, path))
    }
}
