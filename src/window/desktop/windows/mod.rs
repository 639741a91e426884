//! What miniquad lacks on Windows. A window procedure installed in front of miniquad's captures the mouse, saves at
//! log-off, switches to full screen, and receives dropped files, because miniquad panics on a dropped directory.

mod full_screen;
mod input;

use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use glam::UVec2;
pub use input::dispatch_queued_input;
use macroquad::miniquad::window::schedule_update;
use windows_sys::Win32::Foundation::{HWND, LPARAM, LRESULT, WPARAM};
use windows_sys::Win32::System::Threading::GetCurrentThreadId;
use windows_sys::Win32::UI::Input::KeyboardAndMouse::{ReleaseCapture, SetCapture};
use windows_sys::Win32::UI::Shell::{DragFinish, DragQueryFileW, HDROP};
use windows_sys::Win32::UI::WindowsAndMessaging::*;

pub use super::system_clipboard::{read_clipboard, write_clipboard};
use super::{MonitorBounds, ScrollUnit};
use crate::threads::lock;

/// The window handle, as an integer so that threads may share it, and miniquad's window procedure.
static WINDOW: OnceLock<(usize, WNDPROC)> = OnceLock::new();
static DROPPED_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
/// The bits of a mouse message that say that the left, right or middle button is down.
const ANY_BUTTON: WPARAM = 0x13;
/// The bits of `WM_SYSCOMMAND`'s `wparam` that hold the command.
const SYSTEM_COMMAND_MASK: WPARAM = 0xfff0;
const SC_SCREENSAVE: u32 = 0xf140;
const WM_WAKE: u32 = WM_APP;
/// Its `wparam` is 1 to enter full screen, and 0 to leave it.
const WM_SET_FULL_SCREEN: u32 = WM_APP + 1;

fn get_window() -> Option<HWND> {
    WINDOW.get().map(|&(window, _)| window as HWND)
}

pub fn attach_to_window() {
    extern "system" fn attach_if_visible(window: HWND, _: LPARAM) -> i32 {
        // SAFETY: the system has just passed this window handle, and `GWLP_WNDPROC` returns a window procedure.
        unsafe {
            if IsWindowVisible(window) != 0 {
                let previous = SetWindowLongPtrW(window, GWLP_WNDPROC, handle_message as *const () as _);
                WINDOW.get_or_init(|| (window as usize, std::mem::transmute::<usize, WNDPROC>(previous as usize)));
            }
        }
        WINDOW.get().is_none().into()
    }
    // SAFETY: the callback has the required signature.
    unsafe { EnumThreadWindows(GetCurrentThreadId(), Some(attach_if_visible), 0) };
}

unsafe extern "system" fn handle_message(window: HWND, message: u32, wparam: WPARAM, lparam: LPARAM) -> LRESULT {
    // SAFETY: each call receives the arguments that the system passed with this message.
    unsafe {
        match message {
            WM_LBUTTONDOWN | WM_RBUTTONDOWN | WM_MBUTTONDOWN => _ = SetCapture(window),
            WM_LBUTTONUP | WM_RBUTTONUP | WM_MBUTTONUP if wparam & ANY_BUTTON == 0 => _ = ReleaseCapture(),
            WM_PAINT | WM_WAKE => schedule_update(),
            WM_ENDSESSION if wparam != 0 => crate::interrupts::run_interrupt_handler(),
            WM_SET_FULL_SCREEN if wparam != 0 => full_screen::enter_full_screen(window),
            WM_SET_FULL_SCREEN => full_screen::leave_full_screen(window),
            WM_SYSCOMMAND => match (wparam & SYSTEM_COMMAND_MASK) as u32 {
                // Alt pans the view, so it must not open the window's menu.
                SC_KEYMENU => return 0,
                SC_SCREENSAVE | SC_MONITORPOWER if full_screen::is_full_screen() => return 0,
                _ => {}
            },
            WM_DROPFILES => {
                let (drop, mut name) = (wparam as HDROP, vec![0; 1 << 15]);
                for index in 0..DragQueryFileW(drop, u32::MAX, std::ptr::null_mut(), 0) {
                    let length = DragQueryFileW(drop, index, name.as_mut_ptr(), name.len() as u32);
                    lock(&DROPPED_FILES).push(OsString::from_wide(&name[..length as usize]).into());
                }
                DragFinish(drop);
                schedule_update();
                return 0;
            }
            _ => {}
        }
        // miniquad's procedure finds its state through this pointer, and ignores every message while it is null.
        if GetWindowLongPtrW(window, GWLP_USERDATA) == 0 {
            input::queue_input(message, wparam, lparam);
            // The default procedure would destroy the window without saving.
            if message == WM_CLOSE {
                return 0;
            }
        }
        CallWindowProcW(WINDOW.get().and_then(|&(_, previous)| previous), window, message, wparam, lparam)
    }
}

fn post_message(message: u32, wparam: WPARAM) {
    if let Some(window) = get_window() {
        // SAFETY: posting to a destroyed window only returns an error.
        unsafe { PostMessageW(window, message, wparam, 0) };
    }
}

/// Requests a frame. Any thread may call this.
pub fn wake_event_loop() {
    post_message(WM_WAKE, 0);
}

/// The change is made after the current frame, because it sends messages that would re-enter the event handler.
pub fn set_full_screen(enabled: bool) {
    post_message(WM_SET_FULL_SCREEN, enabled.into());
}

pub fn is_minimised() -> bool {
    // SAFETY: it only reads.
    get_window().is_some_and(|window| unsafe { IsIconic(window) } != 0)
}

/// Returns the primary monitor, excluding the task bar and a title bar.
pub fn find_monitor() -> Option<MonitorBounds> {
    // SAFETY: it only reads.
    let size = [SM_CXFULLSCREEN, SM_CYFULLSCREEN].map(|metric| unsafe { GetSystemMetrics(metric) } as u32);
    Some(MonitorBounds { corner: UVec2::ZERO, size: size.into() })
}

pub fn get_scroll_unit() -> ScrollUnit {
    ScrollUnit::Linear(WHEEL_DELTA as f32)
}

pub fn take_dropped_files() -> Vec<PathBuf> {
    std::mem::take(&mut lock(&DROPPED_FILES))
}
