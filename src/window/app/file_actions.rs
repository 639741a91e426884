//! The commands that read and write files: opening, saving, exporting, and the save that precedes quitting.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::App;
use crate::integrator::seconds_to_steps;
use crate::model::part::to_identifier;
use crate::scenes::SCENES;
use crate::session::{
    ConflictResolution, JobId, JobOutcome, OverwriteRule, SaveConflict, SaveFormat, SavePayload, SaveRequest,
};
use crate::timeline::UniqueId;
use crate::window::annotations::Annotations;
use crate::window::closing::{CloseState, INITIAL_WAIT};
use crate::window::command::AppCommand;
use crate::window::exports::Export;
use crate::window::file_picker::FileAction;
use crate::window::recording::RenderOptions;
use crate::window::widgets::worksheet::Worksheet;

/// A file to write once the published view includes every edit.
pub struct PendingFile {
    action: FileAction,
    path: PathBuf,
    rule: OverwriteRule,
}

impl App {
    fn get_shown_work(&self) -> UniqueId {
        self.session.published().snapshot.input_history.version.work
    }

    /// Saves to the file that this window last saved the work to, and otherwise asks for a file.
    pub(super) fn save_to_target(&mut self) {
        match self.save_targets.get(&self.get_shown_work()).cloned() {
            Some(path) if self.session.current_scene() == self.session.published().scene_index => {
                self.pending_files.push(PendingFile { action: FileAction::Save, path, rule: OverwriteRule::KNOWN });
                self.context.request_repaint();
            }
            _ => self.open_file_picker(FileAction::Save),
        }
    }

    pub(super) fn open_file_picker(&mut self, action: FileAction) {
        self.cancel_drag();
        self.close_state = CloseState::Open;
        let (autosave, work) = (&self.session.shared.autosave, self.get_shown_work());
        let scene = SCENES[self.session.current_scene()];
        let title = match &self.ui_state.design {
            Some(design) if action == FileAction::SavePuzzle => Some(to_identifier(&design.lesson.title)),
            // An autosave that does not identify its file still has the file's name as its title.
            _ => autosave.find_title(work).filter(|title| !scene.presets.contains(&title.as_str())),
        };
        let stem = title.as_deref().filter(|title| !title.is_empty()).unwrap_or(scene.name);
        self.file_picker.open(action, stem, autosave.find_file(work).as_deref());
    }

    /// Performs `action` on a `path` that the user has just chosen in the file picker.
    pub fn request_file_action(&mut self, action: FileAction, path: &Path) {
        match action {
            FileAction::Open => self.run_command(AppCommand::Open(path.into())),
            FileAction::SaveAllAndQuit => self.quit(Some(path)),
            _ => {
                // The picker has asked about an existing file, but not about one that is created from now on.
                let rule = if path.exists() { OverwriteRule::KnownOrAny } else { OverwriteRule::KNOWN };
                self.pending_files.push(PendingFile { action, path: path.into(), rule });
            }
        }
        self.context.request_repaint();
    }

    pub(super) fn start_pending_files(&mut self) {
        for file in std::mem::take(&mut self.pending_files) {
            self.start_file(file);
        }
    }

    fn start_file(&mut self, PendingFile { action, path, rule }: PendingFile) {
        let payload = match action {
            FileAction::Save => SavePayload::Scene(SaveFormat::State),
            FileAction::SaveReplay => SavePayload::Scene(SaveFormat::Replay),
            FileAction::SavePuzzle => {
                let Some(design) = self.ui_state.design.clone() else { return };
                self.ui_state.last_design = Some((self.get_shown_work(), design.clone()));
                SavePayload::Puzzle(Box::new(design))
            }
            _ => return self.start_export(action, path),
        };
        let snapshot = self.session.published().snapshot.clone();
        self.start_save(SaveRequest { snapshot, payload, path, rule, keeps_backup: false });
    }

    fn start_save(&mut self, request: SaveRequest) {
        if let SavePayload::Scene(format) = request.payload {
            self.save_targets.retain(|_, target| *target != request.path);
            if format == SaveFormat::State {
                self.save_targets.insert(request.snapshot.input_history.version.work, request.path.clone());
            }
        }
        self.session.save_file(request);
    }

    fn start_export(&mut self, action: FileAction, path: PathBuf) {
        let (published, graph_settings) = (self.session.published().clone(), self.view_state().graph_settings.clone());
        let annotations = Annotations { selection: Default::default(), ..self.build_annotations() };
        let build_sheet = |has_scene| {
            Some(Box::new(Worksheet::new(&published, &graph_settings, has_scene, !annotations.hides_theory)))
        };
        let options = RenderOptions {
            size: self.export_settings.size,
            theme: self.ui_state.theme,
            camera: self.view_state().camera,
            bare: false,
            annotations: annotations.clone(),
            sheet: None,
        };
        let export = match action {
            FileAction::ExportState => Export::State,
            FileAction::ExportTrace => Export::Trace,
            FileAction::ExportPicture => Export::Picture(options, self.offscreen_renderer.connect()),
            FileAction::ExportWorksheet => Export::Picture(
                RenderOptions {
                    sheet: build_sheet(true),
                    annotations: Annotations { shows_titles: true, ..annotations.clone() },
                    ..options
                },
                self.offscreen_renderer.connect(),
            ),
            FileAction::ExportGraphPicture => Export::Picture(
                RenderOptions { sheet: build_sheet(false), ..options },
                self.offscreen_renderer.connect(),
            ),
            FileAction::ExportGraphTable => Export::Graph(graph_settings),
            FileAction::ExportAnimation => Export::Animation(
                options,
                self.offscreen_renderer.connect(),
                seconds_to_steps(self.export_settings.animation_seconds),
            ),
            FileAction::Open
            | FileAction::Save
            | FileAction::SaveReplay
            | FileAction::SavePuzzle
            | FileAction::SaveAllAndQuit => return,
        };
        self.session.start_job(JobId::Export(path.clone()), move |progress| {
            export.write(&published, &path, progress).map(|()| JobOutcome::Written(path))
        });
    }

    /// Asks the user about a [`SaveConflict`], and shows any other error as a notice.
    pub(super) fn report_error(&mut self, error: anyhow::Error) {
        match error.downcast() {
            Ok(conflict) => self.add_conflict(conflict),
            Err(error) => self.ui_state.report_result(Err(error)),
        }
    }

    fn add_conflict(&mut self, conflict: SaveConflict) {
        self.cancel_drag();
        self.save_conflicts.retain(|earlier| earlier.path() != conflict.path());
        self.save_conflicts.push(conflict);
    }

    pub(super) fn resolve_conflict(&mut self, resolution: Option<ConflictResolution>) {
        let Some(conflict) = self.save_conflicts.pop() else { return };
        let Some(resolution) = resolution else { return self.run_command(AppCommand::CancelQuit) };
        if resolution == ConflictResolution::KeepBoth {
            self.session.shared.autosave.redirect_final_file(conflict.path(), &conflict.alternative_path);
        }
        self.start_save(conflict.into_request(resolution));
        if self.save_conflicts.is_empty() && matches!(self.close_state, CloseState::Failed(_)) {
            self.quit(None);
        }
    }

    /// Starts closing. Saves that are still pending are started first, from the current view. The work of an unanswered
    /// conflict goes to its autosave.
    pub(super) fn quit(&mut self, fallback_directory: Option<&Path>) {
        self.save_conflicts.clear();
        self.pending_files.retain(|file| matches!(file.action, FileAction::Save | FileAction::SaveReplay));
        self.start_pending_files();
        self.save_preferences();
        self.close_state.begin(&self.session.shared, fallback_directory.map(Into::into));
        self.poll_closing(self.sync_timeout.max(INITIAL_WAIT));
    }

    pub(super) fn poll_closing(&mut self, timeout: Duration) {
        if let Some(conflict) = self.close_state.poll(timeout) {
            self.add_conflict(conflict);
        }
    }
}
