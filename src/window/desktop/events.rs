//! Translates miniquad's window events into egui's, which are the app's only input path.
//!
//! Events stay in order and each carries its own pointer position, so a click shorter than a frame is not lost.

use std::time::Instant;

use egui::{Event, Modifiers, PointerButton, Pos2, RawInput, Rect, Vec2, vec2};
use macroquad::miniquad::{CursorIcon, KeyCode, KeyMods, MouseButton, window};

use super::keyboard::{KeyCodeKind, Keyboard};
use super::native;
use super::paste::PasteQueue;

pub struct InputTranslator {
    start_time: Instant,
    events: Vec<Event>,
    paste_queue: PasteQueue,
    keyboard: Keyboard,
    #[cfg(target_os = "linux")]
    composer: Option<native::KeyComposer>,
    /// The mouse buttons that are down, each with the egui button that it was reported as.
    pressed_buttons: Vec<(MouseButton, PointerButton)>,
    /// The size of the window's framebuffer in pixels, as of the last resize event.
    framebuffer_size: Vec2,
    /// The user's zoom factor for the interface.
    zoom: f32,
    cursor: CursorIcon,
    is_editing_text: bool,
}

impl InputTranslator {
    pub fn new() -> Self {
        let code_kind = cfg_select! {
            target_os = "linux" => KeyCodeKind::Logical(native::has_shifted_digits),
            _ => KeyCodeKind::Physical,
        };
        // Otherwise Windows opens its input method, which then consumes unmodified keys.
        window::set_ime_enabled(false);
        Self {
            start_time: Instant::now(),
            events: Vec::new(),
            paste_queue: PasteQueue::new(native::read_clipboard),
            keyboard: Keyboard::new(code_kind, cfg!(target_os = "macos")),
            #[cfg(target_os = "linux")]
            composer: native::create_composer(),
            pressed_buttons: Vec::new(),
            framebuffer_size: window::screen_size().into(),
            zoom: 1.0,
            cursor: CursorIcon::Default,
            is_editing_text: false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty() && self.paste_queue.is_empty()
    }

    /// Returns the input that has arrived since the last call, except events that are waiting for the clipboard.
    pub fn take_input(&mut self) -> RawInput {
        let (width, height) = window::screen_size();
        let new_events = std::mem::take(&mut self.events);
        let mut input = RawInput {
            screen_rect: Some(Rect::from_min_max(Pos2::ZERO, self.to_points(width, height))),
            time: Some(self.start_time.elapsed().as_secs_f64()),
            events: self.paste_queue.take_ready_events(new_events, self.is_editing_text, Instant::now()),
            ..RawInput::default()
        };
        let viewport = input.viewports.entry(input.viewport_id).or_default();
        viewport.native_pixels_per_point = Some(self.get_framebuffer_scale());
        viewport.minimized = Some(native::is_minimised());
        input
    }

    /// Applies egui's clipboard, cursor and input method requests from a frame drawn at `pixels_per_point`.
    pub fn apply_output(&mut self, output: &egui::PlatformOutput, pixels_per_point: f32) {
        self.zoom = pixels_per_point / self.get_framebuffer_scale();
        for command in &output.commands {
            if let egui::OutputCommand::CopyText(text) = command {
                native::write_clipboard(text);
            }
        }
        let cursor = match output.cursor_icon {
            egui::CursorIcon::Text => CursorIcon::Text,
            egui::CursorIcon::ResizeHorizontal => CursorIcon::EWResize,
            egui::CursorIcon::Crosshair => CursorIcon::Crosshair,
            egui::CursorIcon::Move => CursorIcon::Move,
            _ => CursorIcon::Default,
        };
        if std::mem::replace(&mut self.cursor, cursor) != cursor {
            window::set_mouse_cursor(cursor);
        }
        if std::mem::replace(&mut self.is_editing_text, output.ime.is_some()) != self.is_editing_text {
            window::set_ime_enabled(self.is_editing_text);
        }
        if let Some(position) = output.ime.as_ref().map(|ime| ime.cursor_rect.left_bottom() * pixels_per_point) {
            window::set_ime_position(position.x as i32, position.y as i32);
        }
    }

    /// Returns the number of framebuffer pixels in one of the platform's points.
    ///
    /// That is usually `dpi_scale`. On Wayland, though, miniquad multiplies `dpi_scale`, `screen_size` and pointer
    /// positions whenever any monitor reports its scale, and resizes the framebuffer only at the next resize event.
    fn get_framebuffer_scale(&self) -> f32 {
        window::dpi_scale() * (self.framebuffer_size.x / window::screen_size().0)
    }

    /// Converts a position from miniquad's pixels to egui's points.
    fn to_points(&self, x: f32, y: f32) -> Pos2 {
        Pos2::new(x, y) / (window::dpi_scale() * self.zoom)
    }

    pub fn handle_resize(&mut self, width: f32, height: f32) {
        self.framebuffer_size = vec2(width, height);
    }

    pub fn handle_motion(&mut self, x: f32, y: f32) {
        #[cfg(target_os = "linux")]
        if x == f32::from(native::WAKE_X) {
            return;
        }
        self.events.push(Event::PointerMoved(self.to_points(x, y)));
    }

    /// If the pointer re-enters the window with no button down, releases the buttons that were let go outside it.
    pub fn handle_enter(&mut self, pressed_button: MouseButton, x: f32, y: f32) {
        while let Some(&(button, _)) = self.pressed_buttons.last().filter(|_| pressed_button == MouseButton::Unknown) {
            self.handle_button_up(button, x, y);
        }
    }

    pub fn handle_wheel(&mut self, x: f32, y: f32) {
        self.push_wheel_event(native::get_scroll_unit().count_notches(vec2(x, y)), self.keyboard.modifiers);
    }

    /// Reports a pinch as the wheel with Ctrl, as other platforms do, so that it zooms and scrolls nothing.
    #[cfg(target_os = "macos")]
    pub fn handle_pinch(&mut self, magnification: f64) {
        self.push_wheel_event(vec2(0.0, super::wheel::count_pinch_notches(magnification)), Modifiers::COMMAND);
    }

    fn push_wheel_event(&mut self, notches: Vec2, modifiers: Modifiers) {
        let (unit, phase) = (egui::MouseWheelUnit::Line, egui::TouchPhase::Move);
        self.events.push(Event::MouseWheel { unit, delta: notches, phase, modifiers });
    }

    pub fn handle_button_down(&mut self, pressed: MouseButton, x: f32, y: f32) {
        let modifiers = self.keyboard.modifiers;
        let button = match pressed {
            MouseButton::Left if cfg!(target_os = "macos") && modifiers.ctrl => PointerButton::Secondary,
            MouseButton::Left => PointerButton::Primary,
            MouseButton::Right => PointerButton::Secondary,
            MouseButton::Middle => PointerButton::Middle,
            MouseButton::Unknown => return,
        };
        self.handle_button_up(pressed, x, y);
        self.pressed_buttons.push((pressed, button));
        self.events.push(Event::PointerButton { pos: self.to_points(x, y), button, pressed: true, modifiers });
    }

    pub fn handle_button_up(&mut self, released: MouseButton, x: f32, y: f32) {
        let (pos, modifiers) = (self.to_points(x, y), self.keyboard.modifiers);
        let buttons = self.pressed_buttons.extract_if(.., |&mut (button, _)| button == released);
        self.events.extend(buttons.map(|(_, button)| Event::PointerButton { pos, button, pressed: false, modifiers }));
    }

    pub fn handle_character(&mut self, character: char, mods: KeyMods) {
        #[cfg(target_os = "linux")]
        if let Some(composer) = &mut self.composer {
            return composer.defer_character(character);
        }
        self.keyboard.handle_character(character, mods, &mut self.events);
    }

    pub fn handle_key(&mut self, code: KeyCode, mods: KeyMods, pressed: bool) {
        #[cfg(target_os = "linux")]
        if pressed && let Some(composer) = &mut self.composer {
            // Outside a text field, and with Ctrl, a key is a shortcut whatever came before it.
            match composer.compose_key_press(self.is_editing_text && !mods.ctrl) {
                native::Composition::Plain(None) => {}
                native::Composition::Plain(Some(character)) => {
                    self.keyboard.handle_character(character, mods, &mut self.events);
                }
                native::Composition::Incomplete => return,
                native::Composition::Complete(text) => return self.events.push(Event::Text(text)),
            }
        }
        self.keyboard.handle_key(code, mods, pressed, &mut self.events);
    }

    pub fn handle_focus(&mut self, focused: bool) {
        if !focused {
            self.keyboard.release_all(&mut self.events);
        }
        self.events.push(Event::WindowFocused(focused));
    }
}
