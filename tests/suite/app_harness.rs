//! A harness that drives the app through its real input path, without a display.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use bouncebox::model::{AnyPart, Document, PartKind};
use bouncebox::session::{Session, SessionPaths, SimulationCommand};
use bouncebox::simulation::Simulation;
use bouncebox::timeline::TimelineSnapshot;
use bouncebox::window::{App, AppCommand, FileAction};
use egui::{Event, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, Vec2, pos2, vec2};
use glam::DVec2;
use tempfile::TempDir;

use crate::support::*;

pub struct AppHarness {
    pub app: App,
    pub size: Vec2,
    pub is_minimised: bool,
    time: f64,
    /// A temporary directory. Autosaves are written to its `data` subdirectory.
    pub directory: Rc<TempDir>,
}

pub fn make_key_events(key: Key, modifiers: Modifiers) -> [Event; 2] {
    [true, false].map(|pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers })
}

pub fn make_button_event(pos: Pos2, button: PointerButton, pressed: bool, modifiers: Modifiers) -> Event {
    Event::PointerButton { pos, button, pressed, modifiers }
}

pub fn create_temp_directory() -> Rc<TempDir> {
    Rc::new(tempfile::tempdir().unwrap())
}

impl AppHarness {
    pub fn from_preset(scene: &str, name: &str) -> Self {
        Self::launch(load_preset(scene, name, &[]), SessionPaths::default(), &create_temp_directory())
    }

    /// Launches the app paused at the first step. Each frame waits for the worker threads, so tests are deterministic.
    pub fn launch(document: Document, paths: SessionPaths, directory: &Rc<TempDir>) -> Self {
        let paths = SessionPaths { data_directory: Some(directory.path().join("data")), ..paths };
        let mut app = App::new(Session::new(document, paths).unwrap());
        app.sync_timeout = Duration::from_secs(600);
        let mut harness =
            Self { app, size: vec2(1280.0, 720.0), is_minimised: false, time: 0.0, directory: directory.clone() };
        if harness.app.get_puzzle_attempt().is_none() {
            harness.send_events(make_key_events(Key::Space, Modifiers::NONE));
        }
        harness.send_events([]);
        harness
    }

    /// Runs frames at 60 Hz for `seconds` of the app's wall-clock time.
    pub fn advance_time(&mut self, seconds: f64) {
        (0..(60.0 * seconds) as usize).for_each(|_| self.send_events([]));
    }

    pub fn send_events(&mut self, events: impl IntoIterator<Item = Event>) {
        self.run_frame(events);
    }

    fn run_frame(&mut self, events: impl IntoIterator<Item = Event>) -> egui::PlatformOutput {
        self.time += 1.0 / 60.0;
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, self.size));
        let events = events.into_iter().collect();
        let mut input = RawInput { screen_rect, time: Some(self.time), events, ..RawInput::default() };
        input.viewports.entry(input.viewport_id).or_default().minimized = Some(self.is_minimised);
        let mut frame = self.app.run_frame(input);
        frame.textures.clear();
        frame.platform
    }

    /// Returns the bounds of every widget whose label or value is `text`, from top to bottom.
    pub fn find_widgets(&mut self, text: &str) -> Vec<Rect> {
        self.app.context().enable_accesskit();
        (0..3).for_each(|_| self.send_events([]));
        let nodes = self.run_frame([]).accesskit_update.unwrap().nodes;
        let matching_nodes = nodes.iter().filter(|(_, node)| {
            [node.label(), node.value()].map(|property| property.map(str::trim)).contains(&Some(text))
        });
        let make_point = |x: f64, y: f64| pos2(x as f32, y as f32);
        let mut bounds: Vec<_> = matching_nodes
            .filter_map(|(_, node)| node.bounds())
            .map(|rect| Rect::from_min_max(make_point(rect.x0, rect.y0), make_point(rect.x1, rect.y1)))
            .collect();
        bounds.sort_by(|a, b| a.top().total_cmp(&b.top()));
        bounds
    }

    #[track_caller]
    fn get_widget(&mut self, text: &str) -> Rect {
        self.find_widgets(text).pop().unwrap_or_else(|| panic!("no widget has the text `{text}`"))
    }

    /// Clicks the lowest widget whose label or value is `text`.
    #[track_caller]
    pub fn click_widget(&mut self, text: &str) {
        let position = self.get_widget(text).center();
        self.click_at(position);
        self.send_events([]);
    }

    /// Types `text` into the field `field_index` (0 or 1) of the inspector row labelled `row`.
    #[track_caller]
    pub fn fill_field(&mut self, row: &str, field_index: u8, text: &str) {
        let position = self.get_widget(row).left_center() + vec2(120.0 + 95.0 * f32::from(field_index), 0.0);
        self.click_at(position);
        self.send_events([]);
        self.send_events([Event::Text(text.into())]);
        self.press_key(Key::Enter);
    }

    pub fn press_key(&mut self, key: Key) {
        self.send_events(make_key_events(key, Modifiers::NONE));
        self.send_events([]);
    }

    /// Presses a key together with Ctrl.
    pub fn press_shortcut(&mut self, key: Key) {
        self.send_events(make_key_events(key, Modifiers::COMMAND));
        self.send_events([]);
    }

    /// Presses the primary button at the first of `positions`, moves through the rest at one per frame, and releases
    /// it. Positions are in world coordinates.
    pub fn drag_through(&mut self, positions: &[[f64; 2]], modifiers: Modifiers) {
        let positions: Vec<_> = positions.iter().map(|&[x, y]| self.to_screen(x, y)).collect();
        self.send_events([Event::PointerMoved(positions[0])]);
        self.send_events([make_button_event(positions[0], PointerButton::Primary, true, modifiers)]);
        positions[1..].iter().for_each(|&position| self.send_events([Event::PointerMoved(position)]));
        self.send_events([make_button_event(positions[positions.len() - 1], PointerButton::Primary, false, modifiers)]);
        self.send_events([]);
    }

    /// Selects the tool whose shortcut is `tool`, and drags through `positions`.
    pub fn use_tool(&mut self, tool: Key, positions: &[[f64; 2]]) {
        self.press_key(tool);
        self.drag_through(positions, Modifiers::NONE);
    }

    /// Returns every part of `kind`, in the scene's order.
    pub fn get_parts(&self, kind: PartKind) -> Vec<AnyPart> {
        let handles = self.get_simulation().scene.balls().unwrap().get_handles(kind).unwrap().handles();
        handles.iter().map(|&handle| self.get_simulation().get_part(kind.id(handle)).unwrap()).collect()
    }

    /// Sends `command` as a separate gesture and waits for its result, without drawing a frame.
    pub fn send_command(&mut self, command: SimulationCommand) {
        self.app.session.start_gesture();
        self.app.run_command(command.into());
        self.app.session.refresh(self.app.sync_timeout);
    }

    pub fn run_command(&mut self, command: AppCommand) {
        self.app.run_command(command);
        self.send_events([]);
    }

    pub fn run_file_action(&mut self, action: FileAction, path: &Path) {
        self.app.request_file_action(action, path);
        self.send_events([]);
    }

    pub fn step_forward(&mut self, step_count: usize) {
        (0..step_count).for_each(|_| self.send_command(SimulationCommand::StepForward));
    }

    #[track_caller]
    pub fn quit(&mut self) {
        self.send_events(make_key_events(Key::Q, Modifiers::COMMAND));
        assert!(self.app.has_closed(), "{:?}", self.app.get_close_error());
    }

    pub fn get_snapshot(&self) -> &TimelineSnapshot {
        &self.app.session.published().snapshot
    }

    pub fn get_simulation(&self) -> &Simulation {
        &self.get_snapshot().now
    }

    pub fn to_screen(&self, x: f64, y: f64) -> Pos2 {
        let pixel = self.app.canvas().view.to_pixels(DVec2::new(x, y));
        self.app.viewport_area().min + vec2(pixel.x, pixel.y)
    }

    pub fn drag_pointer(&mut self, from: Pos2, to: Pos2, button: PointerButton, modifiers: Modifiers) {
        self.send_events([Event::PointerMoved(from)]);
        self.send_events([make_button_event(from, button, true, modifiers)]);
        self.send_events([Event::PointerMoved(to), make_button_event(to, button, false, modifiers)]);
    }

    pub fn click_at(&mut self, position: Pos2) {
        self.drag_pointer(position, position, PointerButton::Primary, Modifiers::NONE);
    }
}
