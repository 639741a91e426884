//! What miniquad lacks on Linux. On X11, a second connection to the server finds out whether the window is minimised or
//! exposed, the bounds of the monitors, and the keyboard layout.

mod clipboard;
mod compose;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

pub use clipboard::{read_clipboard, write_clipboard};
pub use compose::{Composition, KeyComposer};
use glam::{IVec2, UVec2};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _};
use x11rb::protocol::xinerama::ConnectionExt as _;
use x11rb::protocol::xproto::{self, ChangeWindowAttributesAux, ConnectionExt, EventMask, MotionNotifyEvent, Screen};
use x11rb::rust_connection::RustConnection;

use super::{MonitorBounds, ScrollUnit, is_wayland};

/// An x coordinate that no real pointer has. A motion event with this x only wakes the event loop.
pub const WAKE_X: i16 = i16::MIN;

static WINDOW: OnceLock<xproto::Window> = OnceLock::new();
static UNMAPPED: AtomicBool = AtomicBool::new(false);

fn get_connection() -> Option<(&'static RustConnection, &'static Screen)> {
    static CONNECTION: OnceLock<Option<(RustConnection, usize)>> = OnceLock::new();
    let (connection, screen) = CONNECTION.get_or_init(|| RustConnection::connect(None).ok()).as_ref()?;
    Some((connection, connection.setup().roots.get(*screen)?))
}

fn intern_atom(connection: &RustConnection, name: &str) -> Option<xproto::Atom> {
    Some(connection.intern_atom(false, name.as_bytes()).ok()?.reply().ok()?.atom)
}

/// Finds the window nearest to `root` that this process created.
fn find_own_window(connection: &RustConnection, root: xproto::Window) -> Option<xproto::Window> {
    let all_clients = ClientIdSpec { client: 0, mask: ClientIdMask::LOCAL_CLIENT_PID };
    let clients = connection.res_query_client_ids(&[all_clients]).ok()?.reply().ok()?.ids;
    let own_clients: Vec<_> =
        clients.iter().filter(|id| id.value == [std::process::id()]).map(|id| id.spec.client).collect();
    let mut level = vec![root];
    while !level.is_empty() && !own_clients.is_empty() {
        let requests: Vec<_> = level.iter().filter_map(|&window| connection.query_tree(window).ok()).collect();
        level =
            requests.into_iter().filter_map(|request| request.reply().ok()).flat_map(|tree| tree.children).collect();
        if let Some(&found) =
            level.iter().find(|&window| own_clients.contains(&(window & !connection.setup().resource_id_mask)))
        {
            return Some(found);
        }
    }
    None
}

fn watch_window() -> Option<()> {
    let (connection, screen) = get_connection()?;
    let window = find_own_window(connection, screen.root)?;
    let events = ChangeWindowAttributesAux::new().event_mask(EventMask::EXPOSURE | EventMask::STRUCTURE_NOTIFY);
    connection.change_window_attributes(window, &events).ok()?.check().ok()?;
    WINDOW.set(window).ok()?;
    std::thread::spawn(move || {
        while let Ok(event) = connection.wait_for_event() {
            match event {
                Event::UnmapNotify(_) => UNMAPPED.store(true, Ordering::Relaxed),
                Event::MapNotify(_) => UNMAPPED.store(false, Ordering::Relaxed),
                Event::Expose(expose) if expose.count == 0 => {}
                _ => continue,
            }
            wake_event_loop();
        }
    });
    Some(())
}

/// Starts watching the window on X11. A Wayland compositor repaints, and stops requesting frames from a hidden window,
/// by itself.
pub fn attach_to_window() {
    if !is_wayland() {
        watch_window();
    }
}

/// Returns `None` on Wayland, where only miniquad's own connection receives the key presses.
pub fn create_composer() -> Option<KeyComposer> {
    KeyComposer::new((*WINDOW.get()?).into())
}

/// Requests a frame. Any thread may call this.
pub fn wake_event_loop() {
    if let Some(&window) = WINDOW.get()
        && let Some((connection, _)) = get_connection()
    {
        let response_type = xproto::MOTION_NOTIFY_EVENT;
        let event = MotionNotifyEvent { response_type, event: window, event_x: WAKE_X, ..Default::default() };
        connection.send_event(false, window, EventMask::NO_EVENT, event).ok();
        connection.flush().ok();
    }
}

pub fn is_minimised() -> bool {
    UNMAPPED.load(Ordering::Relaxed)
}

/// On X11, returns the monitor that the pointer is on, or else the primary one. A Wayland window cannot place itself.
pub fn find_monitor() -> Option<MonitorBounds> {
    let (connection, screen) = WINDOW.get().and_then(|_| get_connection())?;
    let pointer = connection.query_pointer(screen.root).ok()?.reply().ok()?;
    let pointer = IVec2::new(pointer.root_x.into(), pointer.root_y.into());
    // RandR serves this request too, and lists the primary monitor first.
    let reply = connection.xinerama_query_screens().ok().and_then(|request| request.reply().ok());
    let monitors = reply.iter().flat_map(|reply| &reply.screen_info).map(|monitor| MonitorBounds {
        corner: IVec2::new(monitor.x_org.into(), monitor.y_org.into()).max(IVec2::ZERO).as_uvec2(),
        size: UVec2::new(monitor.width.into(), monitor.height.into()),
    });
    let has_pointer = |monitor: &MonitorBounds| {
        let offset = pointer - monitor.corner.as_ivec2();
        offset.cmpge(IVec2::ZERO).all() && offset.cmplt(monitor.size.as_ivec2()).all()
    };
    let size = UVec2::new(screen.width_in_pixels.into(), screen.height_in_pixels.into());
    Some(monitors.min_by_key(|monitor| !has_pointer(monitor)).unwrap_or(MonitorBounds { corner: UVec2::ZERO, size }))
}

/// Returns whether the keyboard layout needs Shift for digits. Under Wayland this asks Xwayland, if it is running.
pub fn has_shifted_digits() -> Option<bool> {
    const KEY_FOR_2: u8 = 11;
    let keysyms = get_connection()?.0.get_keyboard_mapping(KEY_FOR_2, 1).ok()?.reply().ok()?.keysyms;
    // For each of the first two layouts, the list has the unshifted keysym and then the shifted one.
    Some(keysyms.iter().skip(1).step_by(2).take(2).any(|&shifted| shifted == u32::from(b'2')))
}

pub fn get_scroll_unit() -> ScrollUnit {
    ScrollUnit::Linear(if is_wayland() { 15.0 } else { 1.0 })
}

/// Enters or leaves full screen. On X11 this asks the window manager directly, because miniquad unmaps the window to
/// enter full screen and never asks to leave it.
pub fn set_full_screen(enabled: bool) {
    let send_request = || {
        let (&window, (connection, screen)) = (WINDOW.get()?, get_connection()?);
        let request = [enabled.into(), intern_atom(connection, "_NET_WM_STATE_FULLSCREEN")?, 0, 1, 0];
        let message = xproto::ClientMessageEvent::new(32, window, intern_atom(connection, "_NET_WM_STATE")?, request);
        connection
            .send_event(false, screen.root, EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY, message)
            .ok()?;
        connection.flush().ok()
    };
    send_request().unwrap_or_else(|| macroquad::miniquad::window::set_fullscreen(enabled));
}
