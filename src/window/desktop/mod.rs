//! The platform layer: opens a window, receives its events, and holds what differs between operating systems.
//!
//! The window runs on macroquad's platform library, miniquad, with a custom event handler. macroquad's own handler
//! cannot wake a blocked event loop to ask for confirmation before closing, and it releases the pointer grab in every
//! frame.

mod events;
mod icon;
mod keyboard;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod native;
mod paste;
#[cfg(not(target_os = "linux"))]
mod system_clipboard;
mod wheel;

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use events::InputTranslator;
use glam::UVec2;
pub use keyboard::{KeyCodeKind, Keyboard};
use macroquad::miniquad::conf::{Conf, LinuxBackend, Platform};
use macroquad::miniquad::{self, EventHandler, KeyCode, KeyMods, MouseButton, RenderingBackend, window};
pub use native::wake_event_loop;
pub use paste::{PASTE_TIMEOUT, PasteQueue};
pub use wheel::{ScrollUnit, count_pinch_notches};

/// Limits the frame rate where the display has no vsync.
const MIN_FRAME_TIME: Duration = Duration::from_millis(7);
/// The time between frames while the program is only polling for background work.
const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// A window that has to be resized to fit takes at most this fraction of its monitor's width and height.
const MAX_MONITOR_FRACTION: f32 = 0.88;

#[derive(Debug)]
pub struct NoWindowError;

impl std::fmt::Display for NoWindowError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(
            "cannot open a window: there is no display, or no OpenGL on it.
  On Debian or Ubuntu, install: libgl1 libgl1-mesa-dri libx11-6 libxi6 libxkbcommon0
  On a server, also install xvfb and put `xvfb-run -a` before the command.
  `bouncebox run SCENE --seconds S` simulates without a window.",
        )
    }
}

/// When the program needs its next frame. An input event always triggers one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NextFrame {
    Never,
    Soon,
    Now,
    Quit,
}

/// A program that runs in a window.
pub trait WindowProgram {
    /// Draws a frame. Returns when the next one is needed, and egui's requests to the platform.
    fn draw_frame(
        &mut self,
        gl: &mut dyn RenderingBackend,
        input: egui::RawInput,
    ) -> Result<(NextFrame, egui::PlatformOutput)>;

    /// Handles a request to close the window, and returns whether the program has finished. If not, frames continue.
    fn request_close(&mut self) -> Result<bool>;

    fn open_dropped_file(&mut self, _path: PathBuf) {}

    fn is_full_screen(&self) -> bool {
        false
    }

    /// Returns the number of pixels in one of the program's points.
    fn pixels_per_point(&self) -> f32 {
        window::dpi_scale()
    }
}

/// A monitor's rectangle on the desktop, in pixels.
struct MonitorBounds {
    corner: UVec2,
    size: UVec2,
}

struct WindowHandler<P> {
    program: P,
    gl: Box<dyn RenderingBackend>,
    input: InputTranslator,
    next_frame: NextFrame,
    full_screen: bool,
    last_frame: Instant,
    result: Rc<RefCell<Result<()>>>,
}

/// Opens a window of `size` points and runs `program` in it, until that ends or fails.
pub fn run_window(size: UVec2, program: impl WindowProgram + 'static) -> Result<()> {
    let platform = Platform {
        linux_backend: if is_wayland() { LinuxBackend::WaylandWithX11Fallback } else { LinuxBackend::X11Only },
        linux_wm_class: "bouncebox",
        blocking_event_loop: true,
        ..Platform::default()
    };
    let conf = Conf {
        window_title: "bouncebox".into(),
        window_width: size.x as i32,
        window_height: size.y as i32,
        high_dpi: true,
        icon: Some(icon::draw_icon()),
        platform,
        ..Conf::default()
    };
    // miniquad reports a missing display by panicking, so panic messages are suppressed until the window is open.
    let previous_hook = Rc::new(RefCell::new(Some(panic::take_hook())));
    panic::set_hook(Box::new(|_| ()));
    let result = Rc::new(RefCell::new(Ok(())));
    let create_handler = {
        let (previous_hook, result) = (previous_hook.clone(), result.clone());
        move || -> Box<dyn EventHandler> {
            let gl = window::new_rendering_backend();
            if let Some(hook) = previous_hook.take() {
                panic::set_hook(hook);
            }
            native::attach_to_window();
            fit_window_to_monitor(size);
            Box::new(WindowHandler {
                program,
                gl,
                input: InputTranslator::new(),
                next_frame: NextFrame::Now,
                full_screen: false,
                last_frame: Instant::now() - POLL_INTERVAL,
                result,
            })
        }
    };
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| miniquad::start(conf, create_handler)));
    if let Some(hook) = previous_hook.take() {
        panic::set_hook(hook);
        bail!(NoWindowError);
    }
    outcome.map_err(|_| anyhow!("the window was lost")).and(result.replace(Ok(())))
}

fn is_wayland() -> bool {
    cfg!(target_os = "linux") && std::env::var_os("WAYLAND_DISPLAY").is_some_and(|name| !name.is_empty())
}

/// Resizes the window and centres it on one monitor. Windows and X11 take the initial `size` in pixels, which is far
/// too small on a high-density monitor, and a size saved on another monitor may be too large.
fn fit_window_to_monitor(size: UVec2) {
    if let Some(monitor) = native::find_monitor()
        && (window::dpi_scale() > 1.0 || size.cmpgt(monitor.size).any())
    {
        let max_size = monitor.size.as_vec2() * MAX_MONITOR_FRACTION;
        let target_size = (size.as_vec2() * window::dpi_scale()).min(max_size).as_uvec2();
        let corner = monitor.corner + (monitor.size - target_size) / 2;
        window::set_window_size(target_size.x, target_size.y);
        window::set_window_position(corner.x, corner.y);
    }
}

impl<P: WindowProgram> WindowHandler<P> {
    /// Runs `callback` and schedules the frame that it asks for. A panic is caught, because unwinding into the system's
    /// code would abort the process without saving.
    fn run_guarded(&mut self, callback: impl FnOnce(&mut Self) -> Result<NextFrame>) {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| callback(self)));
        self.next_frame = outcome
            .unwrap_or_else(|_| Err(anyhow!("the window closed on an internal error")))
            .unwrap_or_else(|error| {
                *self.result.borrow_mut() = Err(error);
                NextFrame::Quit
            });
        match self.next_frame {
            NextFrame::Never => {}
            NextFrame::Soon | NextFrame::Now => window::schedule_update(),
            NextFrame::Quit => window::order_quit(),
        }
    }

    fn wake_for_input(&mut self) -> &mut InputTranslator {
        // On X11, events that arrived during the last frame before blocking are not processed until another one
        // arrives.
        if self.next_frame == NextFrame::Never {
            self.next_frame = NextFrame::Now;
            native::wake_event_loop();
        }
        window::schedule_update();
        &mut self.input
    }

    /// Collects the events that miniquad does not deliver on this platform.
    fn poll_platform(&mut self) {
        #[cfg(windows)]
        {
            native::dispatch_queued_input(self);
            for path in native::take_dropped_files() {
                self.run_guarded(|handler| {
                    handler.program.open_dropped_file(path);
                    Ok(handler.next_frame.max(NextFrame::Now))
                });
            }
        }
        #[cfg(target_os = "macos")]
        {
            native::drain_autorelease_pool();
            if let Some(magnification) = native::take_pinch() {
                self.input.handle_pinch(magnification);
            }
        }
    }
}

impl<P: WindowProgram> EventHandler for WindowHandler<P> {
    fn update(&mut self) {
        self.poll_platform();
        let is_polling = self.next_frame == NextFrame::Soon && self.input.is_empty();
        let interval = if is_polling { POLL_INTERVAL } else { MIN_FRAME_TIME };
        std::thread::sleep(interval.saturating_sub(self.last_frame.elapsed()));
        self.last_frame = Instant::now();
    }

    fn draw(&mut self) {
        if self.next_frame == NextFrame::Quit {
            return;
        }
        self.run_guarded(|Self { program, gl, input, full_screen, .. }| {
            let (next_frame, output) = program.draw_frame(&mut **gl, input.take_input())?;
            gl.commit_frame();
            input.apply_output(&output, program.pixels_per_point());
            if std::mem::replace(full_screen, program.is_full_screen()) != *full_screen {
                native::set_full_screen(*full_screen);
            }
            // Events that are waiting for the clipboard need another frame.
            Ok(if input.is_empty() { next_frame } else { next_frame.max(NextFrame::Now) })
        });
    }

    /// The close button, and on macOS Cmd+Q, the Dock's Quit and logging out.
    fn quit_requested_event(&mut self) {
        window::cancel_quit();
        self.run_guarded(|handler| Ok(if handler.program.request_close()? { NextFrame::Quit } else { NextFrame::Now }));
    }

    fn files_dropped_event(&mut self) {
        for path in (0..window::dropped_file_count()).filter_map(window::dropped_file_path) {
            self.program.open_dropped_file(path);
        }
        window::schedule_update();
    }

    fn resize_event(&mut self, width: f32, height: f32) {
        self.input.handle_resize(width, height);
        window::schedule_update();
    }

    fn mouse_motion_event(&mut self, x: f32, y: f32) {
        self.wake_for_input().handle_motion(x, y);
    }

    fn mouse_enter_event(&mut self, pressed_button: MouseButton, x: f32, y: f32) {
        self.wake_for_input().handle_enter(pressed_button, x, y);
    }

    fn mouse_wheel_event(&mut self, x: f32, y: f32) {
        self.wake_for_input().handle_wheel(x, y);
    }

    fn mouse_button_down_event(&mut self, button: MouseButton, x: f32, y: f32) {
        self.wake_for_input().handle_button_down(button, x, y);
    }

    fn mouse_button_up_event(&mut self, button: MouseButton, x: f32, y: f32) {
        self.wake_for_input().handle_button_up(button, x, y);
    }

    fn char_event(&mut self, character: char, mods: KeyMods, _: bool) {
        self.wake_for_input().handle_character(character, mods);
    }

    fn key_down_event(&mut self, code: KeyCode, mods: KeyMods, _: bool) {
        self.wake_for_input().handle_key(code, mods, true);
    }

    fn key_up_event(&mut self, code: KeyCode, mods: KeyMods) {
        self.wake_for_input().handle_key(code, mods, false);
    }

    /// Despite its name, miniquad calls this when the window loses focus, and the next method when it gains focus.
    fn window_minimized_event(&mut self) {
        self.wake_for_input().handle_focus(false);
    }

    fn window_restored_event(&mut self) {
        self.wake_for_input().handle_focus(true);
    }
}
