//! Handlers for the ways in which the system terminates the process.

use std::sync::OnceLock;

use anyhow::{Context, Result};

type SignalHandler = Box<dyn Fn() + Send + Sync>;

/// Calls `handler`, on another thread, on SIGINT (Ctrl+C), SIGTERM or SIGHUP.
#[cfg(unix)]
pub fn set_interrupt_handler(handler: impl Fn() + Send + Sync + 'static) -> Result<()> {
    // SAFETY: ignoring a signal runs no code.
    let ignore_hang_up = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    let under_nohup = ignore_hang_up() == libc::SIG_IGN;
    ctrlc::set_handler(handler).context("cannot watch for Ctrl+C")?;
    if under_nohup {
        ignore_hang_up();
    }
    Ok(())
}

#[cfg(windows)]
static INTERRUPT_HANDLER: OnceLock<SignalHandler> = OnceLock::new();

/// Calls `handler`, on another thread, at Ctrl+C or when the console closes.
#[cfg(windows)]
pub fn set_interrupt_handler(handler: impl Fn() + Send + Sync + 'static) -> Result<()> {
    use windows_sys::Win32::System::Console::{CTRL_CLOSE_EVENT, SetConsoleCtrlHandler};
    extern "system" fn handle_console_event(event: u32) -> i32 {
        run_interrupt_handler();
        if event >= CTRL_CLOSE_EVENT {
            // The process ends as soon as this returns, and a job may still be removing its temporary files.
            std::thread::sleep(std::time::Duration::from_secs(4));
        }
        1
    }
    INTERRUPT_HANDLER.get_or_init(|| Box::new(handler));
    // SAFETY: the function lives as long as the program.
    let installed = unsafe { SetConsoleCtrlHandler(Some(handle_console_event), 1) } != 0;
    installed.then_some(()).context("cannot watch for Ctrl+C")
}

/// Runs the interrupt handler, as Ctrl+C does. The window calls this when the user logs off.
#[cfg(windows)]
pub fn run_interrupt_handler() {
    if let Some(handler) = INTERRUPT_HANDLER.get() {
        handler();
    }
}

/// Registers `handler` to run if a library calls `exit`, as Xlib does when it loses its server.
pub fn set_exit_handler(handler: impl Fn() + Send + Sync + 'static) {
    static EXIT_HANDLER: OnceLock<SignalHandler> = OnceLock::new();
    unsafe extern "C" {
        safe fn atexit(function: extern "C" fn()) -> i32;
    }
    extern "C" fn run_exit_handler() {
        // This thread's thread-local storage has already been destroyed, so the handler needs a new thread.
        EXIT_HANDLER.get().map(|handler| std::thread::spawn(handler).join());
    }
    EXIT_HANDLER.get_or_init(|| Box::new(handler));
    atexit(run_exit_handler);
}

/// Exits without running exit handlers, which would free library state while the main thread may still be drawing.
pub fn exit_now(status: i32) -> ! {
    unsafe extern "C" {
        safe fn _exit(status: i32) -> !;
    }
    _exit(status)
}
