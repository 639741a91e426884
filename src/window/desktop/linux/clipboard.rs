//! The clipboard on X11 and Wayland.
//!
//! miniquad's `clipboard_get` must not be called. On X11 it discards input while it waits, without a timeout, for the
//! clipboard's owner. On Wayland it dispatches events while it holds a lock that their handlers take, so pointer motion
//! deadlocks it.

use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, CreateWindowAux, WindowClass};
use x11rb::rust_connection::RustConnection;
use x11rb::{COPY_DEPTH_FROM_PARENT, COPY_FROM_PARENT, CURRENT_TIME};

use super::intern_atom;
use crate::threads::lock;
use crate::window::desktop::is_wayland;
use crate::window::desktop::paste::PASTE_TIMEOUT;

const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// The exit code of `timeout` when the command is not installed.
const COMMAND_NOT_FOUND: i32 = 127;

static LAST_COPIED: Mutex<Option<String>> = Mutex::new(None);

pub fn write_clipboard(text: &str) {
    *lock(&LAST_COPIED) = Some(text.into());
    macroquad::miniquad::window::clipboard_set(text);
}

/// Blocks for the clipboard's text. The window's event loop must keep running, because the window may be the owner.
pub fn read_clipboard() -> Option<String> {
    if is_wayland() { read_wayland_clipboard() } else { read_x11_clipboard() }
}

/// A compositor offers the clipboard only to the connection that has the keyboard focus, and miniquad keeps that one
/// private. `wl-paste` knows each compositor's alternative. Without it, some compositors share the clipboard with
/// Xwayland, and text that was copied in this window is always available.
fn read_wayland_clipboard() -> Option<String> {
    let mut command = Command::new("timeout");
    command.arg(PASTE_TIMEOUT.as_secs().to_string()).args(["wl-paste", "--no-newline", "--type", "text"]);
    match command.stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => String::from_utf8(output.stdout).ok(),
        Ok(output) if output.status.code() != Some(COMMAND_NOT_FOUND) => None,
        _ => read_x11_clipboard().or_else(|| lock(&LAST_COPIED).clone()),
    }
}

/// Uses a connection of its own, so that a late reply is discarded with it.
fn read_x11_clipboard() -> Option<String> {
    let deadline = Instant::now() + PASTE_TIMEOUT;
    let (connection, screen_index) = RustConnection::connect(None).ok()?;
    let root = connection.setup().roots.get(screen_index)?.root;
    let (window, class, attributes) = (connection.generate_id().ok()?, WindowClass::INPUT_ONLY, CreateWindowAux::new());
    connection
        .create_window(COPY_DEPTH_FROM_PARENT, window, root, 0, 0, 1, 1, 0, class, COPY_FROM_PARENT, &attributes)
        .ok()?;
    let (clipboard, utf8) = (intern_atom(&connection, "CLIPBOARD")?, intern_atom(&connection, "UTF8_STRING")?);
    connection.convert_selection(window, clipboard, utf8, clipboard, CURRENT_TIME).ok()?.check().ok()?;
    while Instant::now() < deadline {
        if let Some(Event::SelectionNotify(_)) = connection.poll_for_event().ok()? {
            let request = connection.get_property(true, window, clipboard, AtomEnum::ANY, 0, u32::MAX / 4).ok()?;
            // There are no bytes if the owner refused, or if the text is too long for one request and so for any field.
            return String::from_utf8(request.reply().ok()?.value8()?.collect()).ok();
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    None
}
