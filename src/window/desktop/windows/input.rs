//! Keyboard and mouse input for Windows on ARM.
//!
//! miniquad connects its window procedure to the event handler only on x86 and x86-64. Elsewhere its loop still draws
//! frames, so the input messages are queued here and passed to the handler at the start of the next frame.

use std::sync::Mutex;

use macroquad::miniquad::window::schedule_update;
use macroquad::miniquad::{EventHandler, KeyCode, KeyMods, MouseButton};
use windows_sys::Win32::Foundation::{LPARAM, WPARAM};
use windows_sys::Win32::UI::Input::KeyboardAndMouse::{GetKeyState, VK_CONTROL, VK_LWIN, VK_MENU, VK_RWIN, VK_SHIFT};
use windows_sys::Win32::UI::WindowsAndMessaging::*;

use crate::threads::lock;

type QueuedInput = Box<dyn FnOnce(&mut dyn EventHandler) + Send>;

static QUEUE: Mutex<Vec<QueuedInput>> = Mutex::new(Vec::new());

/// Runs of consecutive scan codes: the first code, and the keys from there on. Bit 8 marks an extended key.
const SCAN_CODES: [(usize, &[KeyCode]); 14] = {
    use KeyCode::*;
    [
        (0x01, &[Escape, Key1, Key2, Key3, Key4, Key5, Key6, Key7, Key8, Key9, Key0, Minus, Equal, Backspace]),
        (0x0f, &[Tab, Q, W, E, R, T, Y, U, I, O, P, LeftBracket, RightBracket, Enter]),
        (0x1d, &[LeftControl, A, S, D, F, G, H, J, K, L, Semicolon, Apostrophe, GraveAccent]),
        (0x2a, &[LeftShift, Backslash, Z, X, C, V, B, N, M, Comma, Period, Slash, RightShift, KpMultiply]),
        (0x38, &[LeftAlt, Space, CapsLock, F1, F2, F3, F4, F5, F6, F7, F8, F9, F10]),
        (0x47, &[Kp7, Kp8, Kp9, KpSubtract, Kp4, Kp5, Kp6, KpAdd, Kp1, Kp2, Kp3, Kp0, KpDecimal]),
        (0x57, &[F11, F12]),
        (0x11c, &[KpEnter, RightControl]),
        (0x135, &[KpDivide]),
        (0x138, &[RightAlt]),
        (0x147, &[Home, Up, PageUp]),
        (0x14b, &[Left]),
        (0x14d, &[Right]),
        (0x14f, &[End, Down, PageDown, Insert, Delete]),
    ]
};

fn find_key_code(scan_code: usize) -> KeyCode {
    let key = SCAN_CODES.iter().find_map(|&(first, keys)| keys.get(scan_code.checked_sub(first)?));
    key.copied().unwrap_or(KeyCode::Unknown)
}

/// Returns the modifiers as of the message that is being handled.
fn get_modifiers() -> KeyMods {
    // SAFETY: it only reads.
    let is_down = |key: u16| unsafe { GetKeyState(key.into()) } < 0;
    let logo = is_down(VK_LWIN) || is_down(VK_RWIN);
    KeyMods { shift: is_down(VK_SHIFT), ctrl: is_down(VK_CONTROL), alt: is_down(VK_MENU), logo }
}

/// Queues the event that a window message stands for, if it is input.
pub fn queue_input(message: u32, wparam: WPARAM, lparam: LPARAM) {
    let [x, y] = [lparam, lparam >> 16].map(|word| f32::from(word as i16));
    let scroll_delta = f32::from((wparam >> 16) as i16);
    let (code, mods) = (find_key_code((lparam as usize >> 16) & 0x1ff), get_modifiers());
    let is_repeat = lparam & (1 << 30) != 0;
    let button = match message {
        WM_LBUTTONDOWN | WM_LBUTTONUP => MouseButton::Left,
        WM_RBUTTONDOWN | WM_RBUTTONUP => MouseButton::Right,
        _ => MouseButton::Middle,
    };
    let input: QueuedInput = match message {
        WM_MOUSEMOVE => Box::new(move |handler| handler.mouse_motion_event(x, y)),
        WM_LBUTTONDOWN | WM_RBUTTONDOWN | WM_MBUTTONDOWN => {
            Box::new(move |handler| handler.mouse_button_down_event(button, x, y))
        }
        WM_LBUTTONUP | WM_RBUTTONUP | WM_MBUTTONUP => {
            Box::new(move |handler| handler.mouse_button_up_event(button, x, y))
        }
        WM_MOUSEWHEEL => Box::new(move |handler| handler.mouse_wheel_event(0.0, scroll_delta)),
        WM_MOUSEHWHEEL => Box::new(move |handler| handler.mouse_wheel_event(scroll_delta, 0.0)),
        WM_KEYDOWN | WM_SYSKEYDOWN => Box::new(move |handler| handler.key_down_event(code, mods, is_repeat)),
        WM_KEYUP | WM_SYSKEYUP => Box::new(move |handler| handler.key_up_event(code, mods)),
        WM_CHAR => {
            let Some(character) = char::from_u32(wparam as u32) else { return };
            Box::new(move |handler| handler.char_event(character, mods, is_repeat))
        }
        WM_SETFOCUS => Box::new(|handler| handler.window_restored_event()),
        WM_KILLFOCUS => Box::new(|handler| handler.window_minimized_event()),
        WM_CLOSE => Box::new(|handler| handler.quit_requested_event()),
        _ => return,
    };
    lock(&QUEUE).push(input);
    schedule_update();
}

pub fn dispatch_queued_input(handler: &mut dyn EventHandler) {
    let queue = std::mem::take(&mut *lock(&QUEUE));
    for input in queue {
        input(handler);
    }
}
