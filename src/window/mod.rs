//! The window: the only code that depends on macroquad or egui.
//!
//! [`App`] is everything that a user sees and does, and needs no display. `desktop` runs it in a real window.

mod annotations;
mod app;
mod camera;
mod clipboard;
mod closing;
mod command;
pub mod desktop;
mod draw_list;
mod effects;
mod exports;
mod file_picker;
mod frame;
mod graph;
mod offscreen;
mod preferences;
mod progressive;
mod recording;
mod renderer;
mod shortcuts;
mod stopwatch;
mod template;
mod text;
mod tools;
mod ui;
mod ui_state;
mod view_state;
mod viewport;
mod widgets;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
pub use app::App;
use closing::CloseState;
pub use command::AppCommand;
use desktop::{NextFrame, WindowProgram};
pub use file_picker::FileAction;
use glam::UVec2;
pub use graph::{Graph, GraphDetail, GraphId};
use macroquad::miniquad::RenderingBackend;
use offscreen::OffscreenRenderer;
pub use recording::{Recording, RecordingFormat, RenderOptions};
pub use renderer::{Frame, Renderer};
pub use tools::TOOLS;

use crate::progress::Progress;
use crate::session::{Job, Session, SharedSession};
use crate::{interrupts, threads};

struct InteractiveProgram {
    app: App,
    renderer: Option<Renderer>,
}

impl InteractiveProgram {
    /// Returns whether the app has closed, and prints the autosave paths if so. That cannot wait until the event loop
    /// returns, because on macOS the process may end with the window.
    fn has_closed(&mut self) -> bool {
        if let CloseState::Closed(paths) = &mut self.app.close_state {
            print_autosave_paths(&std::mem::take(paths));
        }
        self.app.has_closed()
    }
}

impl WindowProgram for InteractiveProgram {
    fn draw_frame(
        &mut self,
        gl: &mut dyn RenderingBackend,
        input: egui::RawInput,
    ) -> Result<(NextFrame, egui::PlatformOutput)> {
        let mut frame = self.app.run_frame(input);
        if !self.has_closed() {
            let renderer = Renderer::get_or_create(&mut self.renderer, gl)?;
            self.app.draw_frame(gl, renderer, &mut frame);
        }
        Ok((self.app.schedule_next_frame(&frame), frame.platform))
    }

    fn request_close(&mut self) -> Result<bool> {
        self.app.run_command(AppCommand::Quit);
        Ok(self.has_closed())
    }

    fn open_dropped_file(&mut self, path: PathBuf) {
        self.app.run_command(AppCommand::Open(path));
    }

    fn is_full_screen(&self) -> bool {
        self.app.ui_state.is_full_screen
    }

    fn pixels_per_point(&self) -> f32 {
        self.app.context.pixels_per_point()
    }
}

/// Saves unsaved work without asking. It uses a new thread pool, because the shared pool would wait for the window's
/// thread.
fn close(shared_session: &Arc<SharedSession>) -> Result<()> {
    let shared_session = shared_session.clone();
    let saving = threads::spawn_with_pool("closing", rayon::current_num_threads(), move || {
        shared_session.close(None, Progress::IGNORED)
    });
    saving.join().map_err(|_| anyhow!("saving failed on an internal error"))?.map(|paths| print_autosave_paths(&paths))
}

/// Prints where unsaved edits were written. Write errors are ignored, because the terminal may have closed too.
fn print_autosave_paths(paths: &[PathBuf]) {
    for path in paths {
        _ = writeln!(std::io::stderr(), "Unsaved edits are in {}", path.display());
    }
}

fn print_error(error: &anyhow::Error) {
    writeln!(std::io::stderr(), "error: {error:#}").ok();
}

/// Runs the window until it is closed. However that happens, the user's work is saved first.
///
/// With `shows_welcome`, the window suggests what to try until the user tries something.
pub fn run_interactive(session: Session, shows_welcome: bool) -> Result<()> {
    let [shared_session, at_exit, at_interrupt] = [(); 3].map(|()| session.shared.clone());
    let has_refused_exit = AtomicBool::new(false);
    interrupts::set_exit_handler(move || _ = close(&at_exit).inspect_err(print_error));
    interrupts::set_interrupt_handler(move || {
        let Err(error) = close(&at_interrupt) else { interrupts::exit_now(0) };
        if has_refused_exit.swap(true, Ordering::Relaxed) {
            print_error(&error);
            interrupts::exit_now(1);
        }
        let error = error.context("the window stays open with your work; ask again to end it anyway");
        print_error(&error);
        at_interrupt.report_error(error);
        desktop::wake_event_loop();
    })?;
    let mut app = App::new(session);
    app.audio_output.connect_device();
    app.ui_state.shows_welcome = shows_welcome;
    let window_result =
        desktop::run_window(app.preferences.window_size.into(), InteractiveProgram { app, renderer: None });
    let close_result = if window_result.as_ref().is_err_and(|error| error.is::<desktop::NoWindowError>()) {
        Ok(())
    } else {
        close(&shared_session)
    };
    shared_session.abandon();
    close_result.and(window_result)
}

struct RecordingProgram {
    offscreen_renderer: OffscreenRenderer,
    job: Job<()>,
}

impl WindowProgram for RecordingProgram {
    fn draw_frame(
        &mut self,
        gl: &mut dyn RenderingBackend,
        _: egui::RawInput,
    ) -> Result<(NextFrame, egui::PlatformOutput)> {
        self.offscreen_renderer.render_tiles(gl, Duration::from_millis(200));
        let done = self.job.wait_for_result(if self.offscreen_renderer.is_idle() {
            Duration::from_millis(200)
        } else {
            Duration::ZERO
        });
        Ok((done.transpose()?.map_or(NextFrame::Now, |()| NextFrame::Quit), Default::default()))
    }

    fn request_close(&mut self) -> Result<bool> {
        bail!("the window was closed, so no file was written")
    }
}

/// Waits for the cancelled job, because it is the job that removes an unfinished file.
impl Drop for RecordingProgram {
    fn drop(&mut self) {
        self.job.status.cancel();
        self.job.wait_for_result(Duration::from_secs(10));
    }
}

/// Renders `recording` in a small window of its own. `on_progress` receives the fraction done, and returns `false` to
/// cancel.
pub fn run_recording(recording: Recording, on_progress: impl Fn(f32) -> bool + Send + Sync + 'static) -> Result<()> {
    let mut offscreen_renderer = OffscreenRenderer::default();
    let render_client = offscreen_renderer.connect();
    let job = Job::start(String::new(), false, move |job| {
        recording
            .render_to_file(&render_client, Progress::new(&|fraction| on_progress(fraction) && job.check().is_ok()))
    });
    desktop::run_window(UVec2::new(320, 64), RecordingProgram { offscreen_renderer, job })
}
