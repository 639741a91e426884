//! Maps key events to egui keys on any layout: a letter by the character it types, a digit by its position.

use egui::{Event, Key, Modifiers};
use macroquad::miniquad::{KeyCode, KeyMods};

/// What the keys for 0 to 5 type without Shift on French, Czech and Slovak layouts.
const TOP_ROW: [(&str, Key); 6] =
    [("à", Key::Num0), ("&", Key::Num1), ("éěľ", Key::Num2), ("\"š", Key::Num3), ("'č", Key::Num4), ("(řť", Key::Num5)];

/// What the platform's key codes identify.
#[derive(Clone, Copy)]
pub enum KeyCodeKind {
    /// The key's position on a US keyboard, as on Windows and macOS. A character event follows with what it types.
    Physical,
    /// The symbol that the key types, as on Linux. The function returns whether the layout's digits need Shift, or
    /// `None` if that is unknown.
    Logical(fn() -> Option<bool>),
}

pub struct Keyboard {
    code_kind: KeyCodeKind,
    /// Whether shortcuts use Cmd instead of Ctrl.
    is_mac: bool,
    pub modifiers: Modifiers,
    /// The key that was just pressed, until its character event arrives.
    pending_key: Option<KeyCode>,
    /// The keys that are down, each with the egui key that it was reported as.
    pressed_keys: Vec<(KeyCode, Key)>,
    has_typed_top_row: bool,
}

/// Converts a key code by name: apart from the `Key` and `Kp` prefixes, the two libraries name keys alike.
fn to_egui_key(code: KeyCode) -> Option<Key> {
    Key::from_name(format!("{code:?}").trim_start_matches("Key").trim_start_matches("Kp"))
}

fn is_letter(key: &Key) -> bool {
    matches!(key.name().as_bytes(), [b'A'..=b'Z'])
}

/// Returns whether `key` must be identified by the character it types. The zoom keys are excluded: they type nothing
/// with Ctrl, so only their positions identify them.
fn is_layout_dependent(key: &Key) -> bool {
    let is_punctuation = matches!(key.symbol_or_name().as_bytes(), [symbol] if symbol.is_ascii_punctuation());
    is_letter(key) || is_punctuation && !matches!(key, Key::Minus | Key::Plus | Key::Equals)
}

impl Keyboard {
    pub fn new(code_kind: KeyCodeKind, is_mac: bool) -> Self {
        Self {
            code_kind,
            is_mac,
            modifiers: Modifiers::NONE,
            pending_key: None,
            pressed_keys: Vec::new(),
            has_typed_top_row: false,
        }
    }

    fn set_modifiers(&mut self, KeyMods { shift, ctrl, alt, logo }: KeyMods, events: &mut Vec<Event>) {
        // Windows reports AltGr, which types, as Ctrl with Alt.
        let (ctrl, alt) = (ctrl && !alt, alt && !ctrl);
        let mac_cmd = self.is_mac && logo;
        self.modifiers = Modifiers { shift, ctrl, alt, mac_cmd, command: if self.is_mac { logo } else { ctrl } };
        events.push(Event::ModifiersChanged(self.modifiers));
    }

    fn build_key_event(&self, key: Key, pressed: bool) -> Event {
        Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: self.modifiers }
    }

    fn press_key(&mut self, code: KeyCode, key: Key, events: &mut Vec<Event>) {
        if !self.pressed_keys.contains(&(code, key)) {
            self.pressed_keys.push((code, key));
        }
        events.push(self.build_key_event(key, true));
    }

    pub fn handle_key(&mut self, code: KeyCode, mut mods: KeyMods, pressed: bool, events: &mut Vec<Event>) {
        // X11 reports the modifiers as they were before this key event.
        match code {
            KeyCode::LeftShift | KeyCode::RightShift => mods.shift = pressed,
            KeyCode::LeftControl | KeyCode::RightControl => mods.ctrl = pressed,
            KeyCode::LeftAlt => mods.alt = pressed,
            _ => {}
        }
        self.set_modifiers(mods, events);
        if !pressed {
            let released: Vec<_> =
                self.pressed_keys.extract_if(.., |&mut (pressed_code, _)| pressed_code == code).collect();
            return events.extend(released.into_iter().map(|(_, key)| self.build_key_event(key, false)));
        }
        let (key, is_physical) = (to_egui_key(code), matches!(self.code_kind, KeyCodeKind::Physical));
        // Enter, Tab and Backspace type the same control characters as Ctrl+M, Ctrl+I and Ctrl+H.
        let types_control = matches!(key, Some(Key::Enter | Key::Tab | Key::Backspace));
        self.pending_key = (is_physical && !types_control).then_some(code);
        if let Some(key) = key.filter(|key| !(is_physical && is_layout_dependent(key))) {
            self.press_key(code, key, events);
        }
    }

    pub fn handle_character(&mut self, character: char, mods: KeyMods, events: &mut Vec<Event>) {
        self.set_modifiers(mods, events);
        let is_shortcut = self.modifiers.ctrl || mods.logo;
        if let Some(code) = self.pending_key.take() {
            let letter = match character {
                'a'..='z' | 'A'..='Z' => Key::from_name(&character.to_string()),
                '\u{1}'..='\u{1a}' if self.modifiers.ctrl => {
                    Key::from_name(&char::from(b'@' + character as u8).to_string())
                }
                // A non-Latin keyboard has the Latin letters in their US positions.
                '\u{370}'.. if character.is_alphabetic() => to_egui_key(code).filter(is_letter),
                _ => None,
            };
            if let Some(letter) = letter {
                self.press_key(code, letter, events);
            }
        }
        // macOS sends its function keys as private-use characters.
        if is_shortcut || character.is_control() || ('\u{e000}'..='\u{f8ff}').contains(&character) {
            return;
        }
        if let Some(digit) = self.find_top_row_digit(character) {
            events.extend([true, false].map(|pressed| self.build_key_event(digit, pressed)));
        }
        events.push(Event::Text(character.into()));
    }

    fn find_top_row_digit(&mut self, character: char) -> Option<Key> {
        let KeyCodeKind::Logical(has_shifted_digits) = self.code_kind else { return None };
        let &(_, digit) = TOP_ROW.iter().find(|(symbols, _)| symbols.contains(character) && !self.modifiers.shift)?;
        // Most layouts have an unshifted apostrophe, so one is no evidence that the digits need Shift.
        self.has_typed_top_row |= character != '\'';
        has_shifted_digits().unwrap_or(self.has_typed_top_row).then_some(digit)
    }

    /// Releases every key. Call this on losing focus, because a release in another window is never reported.
    pub fn release_all(&mut self, events: &mut Vec<Event>) {
        self.set_modifiers(KeyMods::default(), events);
        events.extend(
            std::mem::take(&mut self.pressed_keys).into_iter().map(|(_, key)| self.build_key_event(key, false)),
        );
    }
}
