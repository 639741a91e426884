//! Dead keys and the Compose key on X11.
//!
//! miniquad reports a dead key as a key press without a character, and does not say which dead key it was. So another
//! connection to the X server receives the same key presses, and libxkbcommon composes their keysyms with the Compose
//! table of the user's locale. miniquad already requires both libraries.

#![expect(non_snake_case, reason = "the fields of `LibXlib` are named after Xlib's functions")]

use std::ffi::{CStr, CString, c_char, c_int, c_long, c_void};
use std::ptr::{null, null_mut};

use macroquad::miniquad::declare_module;
use macroquad::miniquad::native::linux_x11::libx11::{Display, KeyPressMask, KeySym, Window, XEvent, XKeyEvent};

declare_module! {
    LibXlib,
    "libX11.so.6",
    ...
    ...
    fn XOpenDisplay(*const c_char) -> *mut Display,
    fn XSelectInput(*mut Display, Window, c_long) -> c_int,
    fn XSync(*mut Display, c_int) -> c_int,
    fn XCheckMaskEvent(*mut Display, c_long, *mut XEvent) -> c_int,
    fn XLookupString(*mut XKeyEvent, *mut c_char, c_int, *mut KeySym, *mut c_void) -> c_int,
    ...
    ...
}

declare_module! {
    LibXkbCompose,
    "libxkbcommon.so.0",
    ...
    ...
    fn xkb_context_new(c_int) -> *mut c_void,
    fn xkb_context_set_log_level(*mut c_void, c_int),
    fn xkb_compose_table_new_from_locale(*mut c_void, *const c_char, c_int) -> *mut c_void,
    fn xkb_compose_state_new(*mut c_void, c_int) -> *mut c_void,
    fn xkb_compose_state_feed(*mut c_void, u32) -> c_int,
    fn xkb_compose_state_reset(*mut c_void),
    fn xkb_compose_state_get_status(*mut c_void) -> c_int,
    fn xkb_compose_state_get_utf8(*mut c_void, *mut c_char, usize) -> c_int,
    ...
    ...
}

const XKB_CONTEXT_NO_DEFAULT_INCLUDES: c_int = 1;
const XKB_LOG_LEVEL_CRITICAL: c_int = 10;
const XKB_COMPOSE_FEED_IGNORED: c_int = 0;
const XKB_COMPOSE_COMPOSING: c_int = 1;
const XKB_COMPOSE_COMPOSED: c_int = 2;

/// What a key press means, given the presses before it.
pub enum Composition {
    /// The key is not part of a sequence. It types this character, if any.
    Plain(Option<char>),
    /// The key starts or continues a sequence.
    Incomplete,
    /// The key ends a sequence that types this text.
    Complete(String),
}

/// There is one composer for the life of the window, so its connection and its state are never freed.
pub struct KeyComposer {
    xlib: LibXlib,
    xkb: LibXkbCompose,
    display: *mut Display,
    compose_state: *mut c_void,
    deferred_character: Option<char>,
}

/// Returns the locale that selects the character set, by the POSIX rules.
fn get_locale() -> CString {
    let mut values = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(|name| std::env::var(name).ok());
    values.find(|value| !value.is_empty()).and_then(|value| CString::new(value).ok()).unwrap_or_else(|| c"C".into())
}

impl KeyComposer {
    /// Starts receiving the key presses of `window`. Returns `None` if a library or the Compose table is missing.
    pub fn new(window: Window) -> Option<Self> {
        let (xlib, xkb) = (LibXlib::try_load().ok()?, LibXkbCompose::try_load().ok()?);
        // SAFETY: the strings are null-terminated, and each returned pointer is checked before it is used.
        unsafe {
            let context = (xkb.xkb_context_new)(XKB_CONTEXT_NO_DEFAULT_INCLUDES).as_mut()?;
            (xkb.xkb_context_set_log_level)(context, XKB_LOG_LEVEL_CRITICAL);
            let mut load_table =
                |locale: &CStr| (xkb.xkb_compose_table_new_from_locale)(context, locale.as_ptr(), 0).as_mut();
            let table = load_table(&get_locale()).or_else(|| load_table(c"C"))?;
            let compose_state = (xkb.xkb_compose_state_new)(table, 0);
            let display = (xlib.XOpenDisplay)(null());
            if compose_state.is_null() || display.is_null() {
                return None;
            }
            (xlib.XSelectInput)(display, window, KeyPressMask);
            (xlib.XSync)(display, 0);
            Some(Self { xlib, xkb, display, compose_state, deferred_character: None })
        }
    }

    /// Keeps `character` for the next [`Self::compose_key_press`]: miniquad reports it just before its key press.
    pub fn defer_character(&mut self, character: char) {
        self.deferred_character = Some(character);
    }

    /// Call this once for each key press that miniquad reports. Unless `is_text`, the key cancels any sequence.
    pub fn compose_key_press(&mut self, is_text: bool) -> Composition {
        let plain = Composition::Plain(self.deferred_character.take());
        let keysym = self.take_keysym().filter(|_| is_text);
        let (xkb, state) = (&self.xkb, self.compose_state);
        // SAFETY: `state` is valid, and the text is truncated and null-terminated to fit the length given.
        unsafe {
            let Some(keysym) = keysym else {
                (xkb.xkb_compose_state_reset)(state);
                return plain;
            };
            // Modifier keys are ignored, and leave the status as it was.
            if (xkb.xkb_compose_state_feed)(state, keysym) == XKB_COMPOSE_FEED_IGNORED {
                return plain;
            }
            match (xkb.xkb_compose_state_get_status)(state) {
                XKB_COMPOSE_COMPOSING => Composition::Incomplete,
                XKB_COMPOSE_COMPOSED => {
                    let mut text = [0; 256];
                    (xkb.xkb_compose_state_get_utf8)(state, text.as_mut_ptr(), text.len());
                    Composition::Complete(CStr::from_ptr(text.as_ptr()).to_string_lossy().into_owned())
                }
                _ => plain,
            }
        }
    }

    /// Returns the keysym of the oldest key press that has not been taken yet.
    fn take_keysym(&mut self) -> Option<u32> {
        // SAFETY: `display` is open, and an event that matches `KeyPressMask` is a key event.
        unsafe {
            // The server sends a key press to both connections at once, so after a round trip this one has it too.
            (self.xlib.XSync)(self.display, 0);
            let (mut event, mut keysym): (XEvent, KeySym) = (std::mem::zeroed(), 0);
            if (self.xlib.XCheckMaskEvent)(self.display, KeyPressMask, &mut event) == 0 {
                return None;
            }
            (self.xlib.XLookupString)(&mut event.xkey, null_mut(), 0, &mut keysym, null_mut());
            Some(keysym as u32)
        }
    }
}
