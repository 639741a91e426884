//! Spreads an expensive canvas over several frames, so that the panel and the camera stay responsive.
//!
//! Without a GPU, a hundred thousand shapes take a quarter of a second. They are drawn off screen, one batch in each
//! frame, while the last complete image stays on screen. With a GPU the batch soon grows to hold them all.

use std::time::Instant;

use glam::Vec2;
use macroquad::miniquad::{RenderPass, RenderingBackend, TextureParams};

use super::draw_list::DrawListWorker;
use super::renderer::{Frame, Renderer};
use crate::canvas::{Shape, View};

/// The target duration of a frame that draws a batch.
const TARGET_FRAME_SECONDS: f32 = 0.04;
/// The fixed cost of one shape. Costs are measured in pixels filled.
const SHAPE_SETUP_COST: f32 = 250.0;
/// A frame's budget is at least this cost, or `MIN_OVERDRAW` times the canvas's area if that is more.
const MIN_FRAME_BUDGET: f32 = 6e6;
const MIN_OVERDRAW: f32 = 6.0;

struct RenderTarget {
    pass: RenderPass,
    view: View,
}

#[derive(Default)]
pub struct ProgressiveRenderer {
    completed: Option<RenderTarget>,
    /// The target that is being drawn into, its shapes, and the number of them already drawn.
    in_progress: Option<(RenderTarget, Vec<Shape>, usize)>,
    /// The [`DrawListWorker::generation`] of the canvas that was started last.
    started_generation: u64,
    /// The cost that has been measured to fit in one frame.
    frame_budget: f32,
    /// The start time and cost of the batch that the previous frame drew.
    last_batch: Option<(Instant, f32)>,
}

fn estimate_cost(shape: &Shape, size: Vec2) -> f32 {
    let extent = (2.0 * shape.half_size).min(Vec2::splat(size.max_element()));
    let is_visible = (shape.centre - size / 2.0).abs().cmplt(size / 2.0 + shape.half_size.element_sum()).all();
    SHAPE_SETUP_COST + if is_visible { extent.element_product().min(size.element_product()) } else { 0.0 }
}

impl ProgressiveRenderer {
    pub fn is_busy(&self) -> bool {
        self.last_batch.is_some()
    }

    /// Draws a frame with the canvas of `worker`, or with the last complete image if the canvas is expensive.
    pub fn draw(
        &mut self,
        gl: &mut dyn RenderingBackend,
        renderer: &mut Renderer,
        worker: &DrawListWorker,
        frame: &mut Frame,
    ) {
        let (canvas, size) = (&worker.canvas, worker.canvas.view.size);
        if let Some((start_time, cost)) = self.last_batch.take() {
            let affordable_cost = cost * TARGET_FRAME_SECONDS / start_time.elapsed().as_secs_f32();
            self.frame_budget =
                if affordable_cost < cost { affordable_cost } else { self.frame_budget.max(affordable_cost) };
        }
        let min_budget = MIN_FRAME_BUDGET.max(MIN_OVERDRAW * size.element_product());
        if canvas.specks_index.is_some()
            || canvas.shapes.iter().map(|shape| estimate_cost(shape, size)).sum::<f32>() <= min_budget
        {
            let targets = [self.completed.take(), self.in_progress.take().map(|(target, ..)| target)];
            for target in targets.into_iter().flatten() {
                gl.delete_render_pass(target.pass);
            }
            return renderer.draw(gl, canvas, frame);
        }
        if self.in_progress.is_none()
            && std::mem::replace(&mut self.started_generation, worker.generation) != worker.generation
        {
            let [width, height] = size.ceil().as_uvec2().into();
            let texture = gl.new_render_texture(TextureParams { width, height, ..TextureParams::default() });
            let target = RenderTarget { pass: gl.new_render_pass(texture, None), view: canvas.view };
            self.in_progress = Some((target, canvas.shapes.clone(), 0));
        }
        if let Some((RenderTarget { pass, view }, shapes, drawn_count)) = &mut self.in_progress {
            let (start_time, first, mut cost) = (Instant::now(), *drawn_count, 0.0);
            while *drawn_count < shapes.len() && cost < self.frame_budget.max(min_budget) {
                cost += estimate_cost(&shapes[*drawn_count], view.size);
                *drawn_count += 1;
            }
            renderer.draw_batch(gl, *pass, (first == 0).then_some(canvas.theme), &shapes[first..*drawn_count]);
            self.last_batch = Some((start_time, cost));
        }
        if let Some((finished, ..)) = self.in_progress.take_if(|(_, shapes, drawn_count)| *drawn_count == shapes.len())
            && let Some(old) = self.completed.replace(finished)
        {
            gl.delete_render_pass(old.pass);
        }
        let target = self.completed.as_ref().or(self.in_progress.as_ref().map(|(target, ..)| target));
        let RenderTarget { pass, view } = target.expect("a costly canvas has been begun");
        frame.placement = frame.placement.reproject(view, &canvas.view);
        renderer.draw_picture(gl, *pass, canvas.theme, frame);
    }
}
