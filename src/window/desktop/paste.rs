//! Turns the clipboard shortcuts into egui's events without ever blocking the window.
//!
//! Reading the clipboard is a request to the program that owns it, which may be slow or hung. So it is read on another
//! thread, and only when a text field needs it: pasting parts uses the app's own copy.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::{Duration, Instant};

use egui::{Event, Key};

/// How long the clipboard's owner may take to deliver its text.
pub const PASTE_TIMEOUT: Duration = Duration::from_secs(2);

struct PendingRead {
    text: Receiver<Option<String>>,
    deadline: Instant,
}

/// Holds back a paste until its text arrives, together with the events after it, so that their order is kept.
pub struct PasteQueue {
    read_clipboard: fn() -> Option<String>,
    events: VecDeque<Event>,
    /// The read for the paste at the front of `events`.
    pending_read: Option<PendingRead>,
}

/// Converts Ctrl+C, Ctrl+X and Ctrl+V. The text of a paste is filled in later.
fn convert_shortcut(event: Event) -> Event {
    match event {
        Event::Key { key, pressed: true, modifiers, .. } if modifiers.command => match key {
            Key::C => Event::Copy,
            Key::X => Event::Cut,
            Key::V => Event::Paste(String::new()),
            _ => event,
        },
        _ => event,
    }
}

fn is_paste(event: &Event) -> bool {
    matches!(event, Event::Paste(_))
}

fn can_move_focus(event: &Event) -> bool {
    matches!(event, Event::Key { pressed: true, .. } | Event::PointerButton { .. })
}

impl PasteQueue {
    /// `read_clipboard` is called on another thread, and may block.
    pub fn new(read_clipboard: fn() -> Option<String>) -> Self {
        Self { read_clipboard, events: VecDeque::new(), pending_read: None }
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Appends `new_events`, and returns the events that are ready for the frame at time `now`. `is_editing_text` says
    /// whether a text field had the keyboard focus at the end of the previous frame.
    pub fn take_ready_events(&mut self, new_events: Vec<Event>, is_editing_text: bool, now: Instant) -> Vec<Event> {
        self.events.extend(new_events.into_iter().map(convert_shortcut));
        let mut ready = Vec::new();
        loop {
            let paste_index = self.events.iter().position(is_paste).unwrap_or(self.events.len());
            ready.extend(self.events.drain(..paste_index));
            // If the focus may move, only the next frame can tell whether the paste goes into a text field.
            if self.events.is_empty() || ready.iter().any(can_move_focus) {
                return ready;
            }
            if !is_editing_text && self.pending_read.is_none() {
                ready.extend(self.events.pop_front());
                continue;
            }
            let read = self.pending_read.take().unwrap_or_else(|| self.start_read(now));
            match read.text.try_recv() {
                Ok(Some(text)) => {
                    self.events.pop_front();
                    ready.push(Event::Paste(text));
                }
                Err(TryRecvError::Empty) if now < read.deadline => {
                    self.pending_read = Some(read);
                    return ready;
                }
                // Each of the other queued pastes would fail too, perhaps after as long a wait.
                Ok(None) | Err(_) => self.events.retain(|event| !is_paste(event)),
            }
        }
    }

    fn start_read(&self, now: Instant) -> PendingRead {
        let (sender, text) = channel();
        let read_clipboard = self.read_clipboard;
        std::thread::spawn(move || sender.send(read_clipboard()).ok());
        PendingRead { text, deadline: now + PASTE_TIMEOUT }
    }
}
