//! The clipboard on Windows and macOS. miniquad has none on macOS, and on Windows it would block the window while the
//! clipboard's owner renders its text.

/// Blocks for the clipboard's text. Any thread may call this.
pub fn read_clipboard() -> Option<String> {
    arboard::Clipboard::new().ok()?.get_text().ok()
}

pub fn write_clipboard(text: &str) {
    arboard::Clipboard::new().and_then(|mut clipboard| clipboard.set_text(text)).ok();
}
