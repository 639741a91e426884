//! Renders a range of simulation steps into an image file. It runs on simulated time, so no frame is dropped.

use std::ops::RangeInclusive;

use anyhow::Result;
use glam::{UVec2, Vec2};

use super::annotations::Annotations;
use super::camera::Camera;
use super::offscreen::RenderClient;
use super::renderer::{Frame, Placement};
use super::text;
use super::widgets::worksheet::Worksheet;
use super::widgets::{labels, style};
use crate::canvas::{Canvas, Theme};
use crate::files::OutputFile;
use crate::files::images::{FRAMES_PER_SECOND, GifWriter, RgbaImage, write_png};
use crate::integrator::STEPS_PER_SECOND;
use crate::model::input::InputScript;
use crate::progress::Progress;
use crate::simulation::Simulation;

#[derive(Clone, Copy, PartialEq)]
pub enum RecordingFormat {
    /// An image of the last step.
    Png,
    Gif,
}

pub struct RenderOptions {
    pub size: UVec2,
    pub theme: Theme,
    pub camera: Camera,
    /// Whether to omit text and extend the scene to the edges of the image.
    pub bare: bool,
    pub(super) annotations: Annotations,
    /// The text and graphs around the scene, if any.
    pub(super) sheet: Option<Box<Worksheet>>,
}

impl RenderOptions {
    pub fn new(size: UVec2, theme: Theme, hides_theory: bool) -> Self {
        Self {
            size,
            theme,
            camera: Camera::default(),
            bare: false,
            annotations: Annotations { hides_theory, ..Annotations::default() },
            sheet: None,
        }
    }
}

pub struct Recording {
    /// The simulation, at or before the first of `steps`.
    pub simulation: Simulation,
    pub script: InputScript,
    pub steps: RangeInclusive<u64>,
    pub format: RecordingFormat,
    pub options: RenderOptions,
    pub output: OutputFile,
}

impl Recording {
    pub(super) fn render_to_file(self, render_client: &RenderClient, progress: Progress) -> Result<()> {
        let Self { mut simulation, script, steps, format, options, output } = self;
        let (first, total) = (simulation.step, steps.end() - simulation.step + 1);
        let (mut canvas, labels) = (Canvas::default(), egui::Context::default());
        style::apply_theme(&labels, options.theme);
        // A tick is a step multiplied by the frame rate, so that both steps and frames fall on whole ticks.
        let mut render_at_tick = |tick: u64| -> Result<RgbaImage> {
            let step = tick.div_ceil(FRAMES_PER_SECOND);
            while simulation.step < step {
                let progress = progress.get_subtask(simulation.step - first, total);
                progress.check()?;
                simulation.advance(&script, progress)?;
            }
            let blend = 1.0 - (step * FRAMES_PER_SECOND - tick) as f64 / FRAMES_PER_SECOND as f64;
            let frame = compose_frame(&simulation, &options, blend, &mut canvas, &labels);
            let picture;
            (canvas, picture) = render_client.render_picture(
                std::mem::take(&mut canvas),
                frame,
                progress.get_subtask(step - first, total),
            )?;
            Ok(picture)
        };
        let (start, end) = (steps.start() * FRAMES_PER_SECOND, steps.end() * FRAMES_PER_SECOND);
        if format == RecordingFormat::Png {
            return write_png(&render_at_tick(end)?, output, progress.get_subtask(total - 1, total));
        }
        let mut animation = GifWriter::new(options.size, output)?;
        for tick in (start..end.max(start + 1)).step_by(STEPS_PER_SECOND as usize) {
            animation.add_frame(render_at_tick(tick)?)?;
        }
        animation.finish()
    }
}

fn compose_frame(
    simulation: &Simulation,
    options: &RenderOptions,
    blend: f64,
    canvas: &mut Canvas,
    context: &egui::Context,
) -> Frame {
    let &RenderOptions { size, theme, camera, bare, ref annotations, ref sheet } = options;
    // Text and lines grow with the picture, as on a screen of higher density.
    let pixels_per_point = (size.as_vec2() / Vec2::new(1100.0, 640.0)).min_element().max(if bare { 0.6 } else { 0.85 });
    let area = egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(size.x as f32, size.y as f32) / pixels_per_point);
    let mut input = egui::RawInput { screen_rect: Some(area), ..Default::default() };
    input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(pixels_per_point);
    let (mut output, mut viewport) = (egui::FullOutput::default(), area);
    // A worksheet's text and axes take their sizes from the previous pass, so its layout needs several passes.
    for _ in 0..if sheet.is_some() { 3 } else { 0 } {
        output.append(
            context.run_ui(input.clone(), |ui| viewport = sheet.as_ref().map_or(area, |sheet| sheet.show(theme, ui))),
        );
    }
    let [corner, extent] = [viewport.min.to_vec2(), viewport.size()]
        .map(|vector| (Vec2::new(vector.x, vector.y) * pixels_per_point).round());
    let placement = Placement { corner, scale: 1.0 };
    let world_size = simulation.scene.get_size(&simulation.params);
    let mut view = camera.compute_view(world_size, extent, pixels_per_point);
    if bare {
        view.pixels_per_metre = (extent.as_dvec2() / world_size).min_element();
    }
    canvas.begin_frame(view, theme, blend);
    annotations.draw(simulation, canvas);
    canvas.labels.retain(|_| !bare);
    let texts =
        canvas.labels.iter().map(|label| label.text.clone()).chain(sheet.iter().map(|sheet| sheet.collect_user_text()));
    let characters = texts.collect::<String>().chars().filter(|character| !character.is_ascii()).collect();
    for font in text::find_fonts(characters) {
        context.add_font(font);
    }
    output.append(context.run_ui(input, |ui| {
        labels::draw_labels(&ui.painter().with_clip_rect(viewport), canvas, placement);
        if let Some(sheet) = sheet {
            _ = sheet.show(theme, ui);
        }
    }));
    Frame { size, viewport, placement, ..Frame::new(context, output) }
}
