//! Translation of each platform's key, clipboard and scroll events into egui events.

use std::time::Instant;

use bouncebox::window::desktop::{KeyCodeKind, Keyboard, PASTE_TIMEOUT, PasteQueue, ScrollUnit, count_pinch_notches};
use egui::{Event, Key, Modifiers, vec2};
use macroquad::miniquad::{KeyCode, KeyMods};

use crate::support::assert_near;
use crate::window::wait_until;

const NO_MODIFIERS: KeyMods = KeyMods { shift: false, ctrl: false, alt: false, logo: false };
const CTRL: KeyMods = KeyMods { ctrl: true, ..NO_MODIFIERS };
const ALT_GR: KeyMods = KeyMods { alt: true, ..CTRL };
const CMD: KeyMods = KeyMods { logo: true, ..NO_MODIFIERS };

/// Presses and releases one key. Returns the keys reported as pressed, each with whether it is a shortcut, and the
/// typed text.
fn simulate_keystroke(
    keyboard: &mut Keyboard,
    code: KeyCode,
    mods: KeyMods,
    typed: Option<char>,
) -> (Vec<(Key, bool)>, String) {
    let (mut events, mut keys, mut text, mut held_count) = (Vec::new(), Vec::new(), String::new(), 0);
    keyboard.handle_key(code, mods, true, &mut events);
    if let Some(character) = typed {
        keyboard.handle_character(character, mods, &mut events);
    }
    keyboard.handle_key(code, mods, false, &mut events);
    for event in events {
        match event {
            Event::Key { key, pressed, modifiers, .. } => {
                keys.extend(pressed.then_some((key, modifiers.command)));
                held_count += if pressed { 1 } else { -1 };
            }
            Event::Text(typed) => text += &typed,
            _ => {}
        }
    }
    assert_eq!(held_count, 0, "a key is stuck");
    (keys, text)
}

#[test]
fn on_windows_and_macos_a_letter_is_the_one_on_the_key() {
    let cases = [
        ("French Ctrl+A", false, KeyCode::Q, CTRL, Some('\u{1}'), Some((Key::A, true)), ""),
        ("French Ctrl+Q", false, KeyCode::A, CTRL, Some('\u{11}'), Some((Key::Q, true)), ""),
        ("French 4", false, KeyCode::Key4, NO_MODIFIERS, Some('\''), Some((Key::Num4, false)), "'"),
        ("German Ctrl+Z", false, KeyCode::Y, CTRL, Some('\u{1a}'), Some((Key::Z, true)), ""),
        ("German @", false, KeyCode::Q, ALT_GR, Some('@'), None, "@"),
        ("Dvorak Ctrl+'", false, KeyCode::Q, CTRL, None, None, ""),
        ("Dvorak Ctrl+S", false, KeyCode::Semicolon, CTRL, Some('\u{13}'), Some((Key::S, true)), ""),
        ("Russian R", false, KeyCode::R, NO_MODIFIERS, Some('к'), Some((Key::R, false)), "к"),
        ("Ctrl+Backspace", false, KeyCode::Backspace, CTRL, Some('\u{8}'), Some((Key::Backspace, true)), ""),
        ("French Cmd+A", true, KeyCode::Q, CMD, Some('a'), Some((Key::A, true)), ""),
    ];
    for (name, is_mac, code, mods, typed, key, text) in cases {
        let result = simulate_keystroke(&mut Keyboard::new(KeyCodeKind::Physical, is_mac), code, mods, typed);
        assert_eq!(result, (Vec::from_iter(key), text.into()), "{name}");
    }
}

#[test]
fn on_linux_the_apostrophe_is_a_4_only_where_the_top_row_types_symbols() {
    let is_4 = |keyboard: &mut Keyboard| {
        simulate_keystroke(keyboard, KeyCode::Apostrophe, NO_MODIFIERS, Some('\'')).0.contains(&(Key::Num4, false))
    };
    assert!(is_4(&mut Keyboard::new(KeyCodeKind::Logical(|| Some(true)), false)));
    assert!(!is_4(&mut Keyboard::new(KeyCodeKind::Logical(|| Some(false)), false)));
    let mut unknown = Keyboard::new(KeyCodeKind::Logical(|| None), false);
    assert!(!is_4(&mut unknown));
    assert_eq!(simulate_keystroke(&mut unknown, KeyCode::Unknown, NO_MODIFIERS, Some('é')).0, [(Key::Num2, false)]);
    assert!(is_4(&mut unknown));
}

fn build_key_press(key: Key, modifiers: Modifiers) -> Event {
    Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers }
}

fn build_paste_shortcut() -> Event {
    build_key_press(Key::V, Modifiers::COMMAND)
}

fn read_hung_clipboard() -> Option<String> {
    loop {
        std::thread::park();
    }
}

#[test]
fn pasting_parts_does_not_wait_for_the_clipboard() {
    let mut queue = PasteQueue::new(read_hung_clipboard);
    let ready = queue.take_ready_events(vec![build_paste_shortcut(); 2], false, Instant::now());
    assert_eq!(ready, vec![Event::Paste(String::new()); 2]);
    assert!(queue.is_empty());
}

#[test]
fn pasted_text_keeps_its_order_among_the_keys_that_focus_and_confirm_a_field() {
    let (mut queue, now) = (PasteQueue::new(|| Some("9.81".into())), Instant::now());
    let [tab, enter] = [Key::Tab, Key::Enter].map(|key| build_key_press(key, Modifiers::NONE));
    let events = vec![tab.clone(), build_paste_shortcut(), enter.clone()];
    assert_eq!(queue.take_ready_events(events, false, now), [tab]);
    let mut ready = Vec::new();
    wait_until("the paste", || {
        ready.extend(queue.take_ready_events(Vec::new(), true, now));
        queue.is_empty()
    });
    assert_eq!(ready, [Event::Paste("9.81".into()), enter]);
}

#[test]
fn a_hung_clipboard_delays_input_by_one_timeout_and_loses_none() {
    let (mut queue, start) = (PasteQueue::new(read_hung_clipboard), Instant::now());
    let [first, second] = ["a", "b"].map(|text| Event::Text(text.into()));
    let events = vec![build_paste_shortcut(), first.clone(), build_paste_shortcut()];
    assert_eq!(queue.take_ready_events(events, true, start), []);
    assert_eq!(queue.take_ready_events(vec![second.clone()], true, start + PASTE_TIMEOUT / 2), []);
    assert_eq!(queue.take_ready_events(Vec::new(), true, start + PASTE_TIMEOUT), [first, second]);
    assert!(queue.is_empty());
}

#[test]
fn one_notch_of_a_wheel_counts_as_one_on_every_platform() {
    let cases = [
        ("a notch on Windows", ScrollUnit::Linear(120.0), -120.0, -1.0),
        ("a slow notch on macOS", ScrollUnit::Accelerated(40.0), 1.0, 1.0),
        ("a fast notch on macOS", ScrollUnit::Accelerated(40.0), -80.0, -2.0),
        ("a spin on macOS", ScrollUnit::Accelerated(40.0), 4000.0, 3.0),
        ("a trackpad on macOS", ScrollUnit::Linear(40.0), 10.0, 0.25),
    ];
    for (name, unit, delta, expected) in cases {
        assert_eq!(unit.count_notches(vec2(0.0, delta)), vec2(0.0, expected), "{name}");
    }
}

#[test]
fn a_pinch_zooms_by_its_magnification() {
    // Each notch zooms by a factor of 1.2.
    for (magnification, expected) in [(0.0, 0.0), (0.44, 2.0), (1.0 / 1.2 - 1.0, -1.0), (-1.5, -3.0)] {
        assert_near(count_pinch_notches(magnification).into(), expected, 1e-6);
    }
}
