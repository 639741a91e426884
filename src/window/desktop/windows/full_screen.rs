//! Full screen on the monitor that the window is on. miniquad always uses the primary monitor, and does not restore the
//! window's size or position afterwards.

use std::cell::Cell;

use windows_sys::Win32::Foundation::{HWND, RECT};
use windows_sys::Win32::Graphics::Gdi::{GetMonitorInfoW, MONITOR_DEFAULTTONEAREST, MONITORINFO, MonitorFromWindow};
use windows_sys::Win32::UI::WindowsAndMessaging::*;

/// What to restore on leaving full screen.
#[derive(Clone, Copy)]
struct WindowedState {
    style: i32,
    placement: WINDOWPLACEMENT,
    bounds: RECT,
}

thread_local! {
    static WINDOWED_STATE: Cell<Option<WindowedState>> = const { Cell::new(None) };
}

pub fn is_full_screen() -> bool {
    WINDOWED_STATE.get().is_some()
}

pub fn enter_full_screen(window: HWND) {
    let mut placement = WINDOWPLACEMENT { length: size_of::<WINDOWPLACEMENT>() as u32, ..Default::default() };
    let mut monitor = MONITORINFO { cbSize: size_of::<MONITORINFO>() as u32, ..Default::default() };
    let mut bounds = RECT::default();
    // SAFETY: each pointer is to a local of the type that the function fills in, with its size field set.
    let style = unsafe {
        if is_full_screen()
            || GetWindowPlacement(window, &mut placement) == 0
            || GetWindowRect(window, &mut bounds) == 0
            || GetMonitorInfoW(MonitorFromWindow(window, MONITOR_DEFAULTTONEAREST), &mut monitor) == 0
        {
            return;
        }
        GetWindowLongW(window, GWL_STYLE)
    };
    WINDOWED_STATE.set(Some(WindowedState { style, placement, bounds }));
    // The task bar stays in front of a window that is still marked as maximised.
    set_frame(window, style & !(WS_OVERLAPPEDWINDOW | WS_MAXIMIZE) as i32, monitor.rcMonitor);
}

pub fn leave_full_screen(window: HWND) {
    if let Some(WindowedState { style, placement, bounds }) = WINDOWED_STATE.take() {
        set_frame(window, style, bounds);
        // Only the placement has the size to which a maximised window is restored.
        if style & WS_MAXIMIZE as i32 != 0 {
            // SAFETY: `placement` was filled in for this window.
            unsafe { SetWindowPlacement(window, &placement) };
        }
    }
}

fn set_frame(window: HWND, style: i32, RECT { left, top, right, bottom }: RECT) {
    // SAFETY: neither call takes a pointer, and each only returns an error if the window has been destroyed.
    unsafe {
        SetWindowLongW(window, GWL_STYLE, style);
        SetWindowPos(window, HWND_TOP, left, top, right - left, bottom - top, SWP_FRAMECHANGED | SWP_NOOWNERZORDER);
    }
}
