//! One frame of the app: keys, commands, panels, pointer, drawing.
//!
//! A frame waits for the simulation thread and the draw-list worker only while they are known to be fast. A light scene
//! therefore shows each input in the frame in which it arrived, and a heavy one never blocks the window.

use std::time::Instant;

use egui::{CentralPanel, RawInput, Rect, Ui};
use glam::Vec2;

use super::app::App;
use super::draw_list::DrawRequest;
use super::renderer::{Frame, Placement};
use super::shortcuts::KeyboardFocus;
use super::tools::PreviewPainter;
use super::ui;
use super::widgets::labels;
use crate::session::SimulationCommand;

impl App {
    pub fn run_frame(&mut self, mut input: RawInput) -> Frame {
        self.defer_keys(&mut input.events);
        let (context, time) = (self.context.clone(), input.time.unwrap_or_default());
        let seconds = self.last_time.map_or(0.0, |last| time - last);
        self.ui_state.timings.record_frame(seconds);
        self.minimised = input.viewport().minimized == Some(true);
        self.offer_unsaved_work(time);
        // This frame's events are routed by the focus and menu state from before they arrived.
        let focus = match context.memory(|memory| memory.focused()) {
            _ if self.is_typing() || self.has_modal_prompt() => KeyboardFocus::Text,
            Some(_) => KeyboardFocus::Widget,
            None => KeyboardFocus::Scene,
        };
        let menu_was_open = egui::Popup::is_any_open(&context);
        let (mut viewport, mut placement) = (Rect::NOTHING, Placement::default());
        // The window is drawn as focused even if no window manager reports that it is.
        let mut output = context.run_ui(RawInput { focused: true, ..input }, |ui| {
            self.poll_jobs();
            self.handle_keys(ui, focus);
            if self.is_playing() {
                self.session.send(SimulationCommand::Play { seconds, speed: 2f64.powi(self.speed_exponent) });
            }
            self.poll_simulation();
            let started = Instant::now();
            ui::show(self, ui);
            self.ui_state.timings.record_ui(started.elapsed());
            if let Some((action, path)) = self.file_picker.show(&context) {
                self.request_file_action(action, &path);
            }
            if self.ui_state.gallery.is_some() {
                return self.show_gallery(ui);
            }
            (viewport, placement) = CentralPanel::no_frame().show(ui, |ui| self.show_viewport(ui, menu_was_open)).inner;
        });
        self.update_ball_logs();
        self.update_preferences();
        self.last_time = self.is_playing().then_some(time);
        self.fonts.load_missing_fonts(&context, &mut output.shapes);
        Frame { viewport, placement, ..Frame::new(&context, output) }
    }

    fn show_gallery(&mut self, ui: &mut Ui) {
        ui::gallery::show(self, ui);
        self.run_commands();
    }

    fn show_viewport(&mut self, ui: &mut Ui, menu_was_open: bool) -> (Rect, Placement) {
        let (area, context) = (ui.max_rect(), ui.ctx().clone());
        let accepts_pointer = !menu_was_open && !self.file_picker.is_open() && !self.has_modal_prompt();
        let is_over_scene = |point| {
            accepts_pointer
                && area.contains(point)
                && context.layer_id_at(point).is_none_or(|layer| layer.order == egui::Order::Background)
        };
        self.run_commands();
        let (viewport, mut viewport_context) = self.split_viewport(area, ui);
        viewport.handle_input(&ui.input(Clone::clone), is_over_scene, &mut viewport_context);
        self.run_commands();

        let (view, published) = (self.split_viewport(area, ui).1.get_view(), self.session.published());
        let is_still = self.paused || published.position != published.simulation().step;
        let (snapshot, blend) = (published.snapshot.clone(), if is_still { 1.0 } else { published.playback.blend });
        let request =
            DrawRequest { snapshot, view, theme: self.ui_state.theme, blend, annotations: self.build_annotations() };
        self.draw_list_worker.update_canvas(request, self.sync_timeout);
        let corner = (Vec2::new(area.min.x, area.min.y) * view.pixels_per_point).round();
        let placement = Placement { corner, scale: 1.0 }.reproject(&self.draw_list_worker.canvas.view, &view);
        labels::draw_labels(ui.painter(), &self.draw_list_worker.canvas, placement);
        let theme = self.ui_state.theme;
        let (viewport, mut viewport_context) = self.split_viewport(area, ui);
        viewport.draw_preview(&mut viewport_context, theme, ui);
        let painter = PreviewPainter { painter: ui.painter().with_clip_rect(area), view, theme };
        self.effects.draw(&painter, ui.input(|input| input.time));
        ui::puzzle::show_overlay(self, &painter, ui);
        ui::overlays::show(self, ui, area, &view);
        (area, placement)
    }
}
