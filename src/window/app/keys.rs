//! Turns key presses into commands.

use egui::{Event, Key, Ui};

use super::App;
use crate::window::shortcuts::{self, KeyboardFocus};

impl App {
    /// A frame handles keys before clicks. To keep their order, keys that follow a click are deferred to the next
    /// frame, unless there are very many.
    pub(in crate::window) fn defer_keys(&mut self, events: &mut Vec<Event>) {
        events.splice(..0, self.deferred_events.drain(..));
        let click_index =
            events.iter().position(|event| matches!(event, Event::PointerButton { .. })).unwrap_or(events.len());
        let is_key = |event: &Event| {
            matches!(
                event,
                Event::Key { pressed: true, .. } | Event::Text(_) | Event::Copy | Event::Cut | Event::Paste(_)
            )
        };
        if let Some(key) = events[click_index..]
            .iter()
            .position(is_key)
            .filter(|_| events.iter().filter(|event| is_key(event)).count() < 16)
        {
            self.deferred_events = events.split_off(click_index + key);
            self.context.request_repaint();
        }
    }

    pub(in crate::window) fn handle_keys(&mut self, ui: &Ui, focus: KeyboardFocus) {
        for event in &ui.input(|input| input.events.clone()) {
            // All characters typed into one field are undone together.
            let starts_gesture = match *event {
                Event::Key { key, pressed: true, repeat: false, .. } => {
                    focus != KeyboardFocus::Text || matches!(key, Key::Tab | Key::Enter)
                }
                Event::PointerButton { pressed: true, .. } | Event::Paste(_) | Event::Cut => true,
                _ => false,
            };
            if starts_gesture && !self.viewport.is_pressed() {
                self.session.start_gesture();
            }
            if let Some(command) = shortcuts::map_event(event, focus) {
                self.run_command(command);
            }
        }
    }
}
