//! Draws a canvas and egui's meshes. All of a canvas's shapes take one instanced draw call, or two if a layer of specks
//! lies between them.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::{Result, anyhow, ensure};
use egui::epaint::{ImageData, Mesh, Primitive};
use egui::{ClippedPrimitive, Color32, Rect, pos2};
use glam::{UVec2, Vec2};
use macroquad::miniquad::*;

use super::text;
use crate::canvas::{Canvas, Shape, Theme, View};
use crate::files::images::RgbaImage;

/// The position and scale of a canvas in a frame. A canvas that was built for an earlier camera is moved and scaled to
/// match the current one.
#[derive(Clone, Copy)]
pub struct Placement {
    /// The position of the canvas's top-left corner, in pixels of the frame.
    pub corner: Vec2,
    pub scale: f32,
}

impl Placement {
    /// Returns the placement of a canvas built for `source_view`, given that `self` places one built for `view`.
    pub fn reproject(self, source_view: &View, view: &View) -> Self {
        if source_view == view {
            return self;
        }
        let corner = self.corner + view.to_pixels(source_view.to_world(Vec2::ZERO)) * self.scale;
        Self { corner, scale: self.scale * (view.pixels_per_metre / source_view.pixels_per_metre) as f32 }
    }
}

impl Default for Placement {
    fn default() -> Self {
        Self { corner: Vec2::ZERO, scale: 1.0 }
    }
}

/// The rectangle of a frame, in pixels, that one render pass draws.
#[derive(Clone, Copy)]
pub struct Tile {
    pub corner: UVec2,
    pub size: UVec2,
}

/// Everything that is needed to render one frame, except its canvas.
pub struct Frame {
    /// In pixels.
    pub size: UVec2,
    /// The rectangle that shows the canvas, in points.
    pub viewport: Rect,
    pub placement: Placement,
    pub pixels_per_point: f32,
    pub meshes: Vec<ClippedPrimitive>,
    pub textures: egui::TexturesDelta,
    pub platform: egui::PlatformOutput,
    /// Whether egui is still animating.
    pub needs_repaint: bool,
}

impl Frame {
    pub fn new(context: &egui::Context, mut output: egui::FullOutput) -> Self {
        text::reorder_bidi_text(&mut output.shapes);
        let size = context.viewport_rect().size() * output.pixels_per_point;
        Self {
            size: Vec2::new(size.x, size.y).round().as_uvec2().max(UVec2::ONE),
            viewport: Rect::EVERYTHING,
            placement: Placement::default(),
            pixels_per_point: output.pixels_per_point,
            meshes: context.tessellate(output.shapes, output.pixels_per_point),
            textures: output.textures_delta,
            platform: output.platform_output,
            needs_repaint: output.viewport_output.values().any(|viewport| viewport.repaint_delay.as_secs() < 1),
        }
    }

    /// Converts the canvas pixels from `low` to `high` into a rectangle of the frame, in points.
    fn to_screen_rect(&self, low: UVec2, high: UVec2) -> Rect {
        let Placement { corner, scale } = self.placement;
        let point = |pixel: UVec2| ((corner + pixel.as_vec2() * scale) / self.pixels_per_point).to_array().into();
        Rect::from_min_max(point(low), point(high))
    }
}

/// A GPU buffer that grows to hold the data uploaded to it.
struct StreamBuffer {
    kind: BufferType,
    buffer: Option<BufferId>,
}

impl StreamBuffer {
    fn upload<T>(&mut self, gl: &mut dyn RenderingBackend, items: &[T]) -> BufferId {
        if let Some(undersized) = self.buffer.take_if(|buffer| gl.buffer_size(*buffer) < size_of_val(items)) {
            gl.delete_buffer(undersized);
        }
        let buffer = *self.buffer.get_or_insert_with(|| {
            gl.new_buffer(self.kind, BufferUsage::Stream, BufferSource::empty::<T>(items.len().next_power_of_two()))
        });
        gl.buffer_update(buffer, BufferSource::slice(items));
        buffer
    }
}

pub struct Renderer {
    shapes: Pipeline,
    meshes: Pipeline,
    quad: [BufferId; 2],
    /// Buffers for the shapes under the specks, the shapes over them, mesh vertices, and mesh indices.
    streams: [StreamBuffer; 4],
    textures: HashMap<egui::TextureId, TextureId>,
}

/// The specks are drawn as a mesh with this texture.
const SPECKS_TEXTURE: egui::TextureId = egui::TextureId::User(0);
/// A canvas that was rendered off screen is drawn as a mesh with this texture.
const PICTURE_TEXTURE: egui::TextureId = egui::TextureId::User(1);

impl Renderer {
    pub fn new(gl: &mut dyn RenderingBackend) -> Result<Self> {
        use VertexFormat::{Byte4, Float2};
        let ContextInfo { features, gl_version_string, .. } = gl.info();
        ensure!(features.instancing, "drawing needs OpenGL 3 or later, and this display has {gl_version_string}");
        let per_shape = BufferLayout { step_func: VertexStep::PerInstance, ..BufferLayout::default() };
        let shapes = create_pipeline(
            gl,
            [include_str!("../../assets/shaders/shape.vert"), include_str!("../../assets/shaders/shape.frag")],
            &[BufferLayout::default(), per_shape],
            &[
                ("corner", Float2, 0),
                ("centre", Float2, 1),
                ("axis", Float2, 1),
                ("half_size", Float2, 1),
                ("style", Byte4, 1),
                ("color", Byte4, 1),
            ],
            &[],
        )?;
        let meshes = create_pipeline(
            gl,
            [include_str!("../../assets/shaders/mesh.vert"), include_str!("../../assets/shaders/mesh.frag")],
            &[BufferLayout::default()],
            &[("position", Float2, 0), ("uv", Float2, 0), ("color", Byte4, 0)],
            &["image"],
        )?;
        let quad = [
            gl.new_buffer(
                BufferType::VertexBuffer,
                BufferUsage::Immutable,
                BufferSource::slice(&[[-1f32, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]),
            ),
            gl.new_buffer(BufferType::IndexBuffer, BufferUsage::Immutable, BufferSource::slice(&[0u32, 1, 2, 0, 2, 3])),
        ];
        let kinds =
            [BufferType::VertexBuffer, BufferType::VertexBuffer, BufferType::VertexBuffer, BufferType::IndexBuffer];
        Ok(Self {
            shapes,
            meshes,
            quad,
            streams: kinds.map(|kind| StreamBuffer { kind, buffer: None }),
            textures: HashMap::new(),
        })
    }

    /// Returns the renderer in `slot`, creating it on first use.
    pub fn get_or_create<'a>(slot: &'a mut Option<Self>, gl: &mut dyn RenderingBackend) -> Result<&'a mut Self> {
        let renderer = slot.take().map_or_else(|| Self::new(gl), Ok)?;
        Ok(slot.insert(renderer))
    }

    pub fn release(self, gl: &mut dyn RenderingBackend) {
        for buffer in self.streams.iter().filter_map(|stream| stream.buffer).chain(self.quad) {
            gl.delete_buffer(buffer);
        }
        for texture in self.textures.into_values() {
            gl.delete_texture(texture);
        }
    }

    /// Draws into the window.
    pub fn draw(&mut self, gl: &mut dyn RenderingBackend, canvas: &Canvas, frame: &mut Frame) {
        self.draw_tile(gl, canvas, frame, Tile { corner: UVec2::ZERO, size: frame.size }, None);
    }

    /// Draws `shapes` into the off-screen `pass`. If `clear` is given, the pass is first cleared to its backdrop.
    pub fn draw_batch(
        &mut self,
        gl: &mut dyn RenderingBackend,
        pass: RenderPass,
        clear: Option<Theme>,
        shapes: &[Shape],
    ) {
        let tile = Tile { corner: UVec2::ZERO, size: gl.texture_size(gl.render_pass_texture(pass)).into() };
        tile.begin_pass(gl, Some(pass), clear);
        self.draw_shapes(gl, 0, shapes, Placement::default(), Rect::EVERYTHING, tile);
        gl.end_render_pass();
    }

    /// Draws into the window, with the image in the off-screen `pass` instead of a canvas.
    pub fn draw_picture(&mut self, gl: &mut dyn RenderingBackend, pass: RenderPass, theme: Theme, frame: &mut Frame) {
        let (texture, mut mesh) = (gl.render_pass_texture(pass), Mesh::with_texture(PICTURE_TEXTURE));
        let destination = frame.to_screen_rect(UVec2::ZERO, gl.texture_size(texture).into());
        mesh.add_rect_with_uv(destination, Rect::from_min_max(pos2(0.0, 1.0), pos2(1.0, 0.0)), Color32::WHITE);
        frame.meshes.insert(0, ClippedPrimitive { clip_rect: frame.viewport, primitive: Primitive::Mesh(mesh) });
        self.textures.insert(PICTURE_TEXTURE, texture);
        self.draw(gl, &Canvas { theme, ..Canvas::default() }, frame);
        self.textures.remove(&PICTURE_TEXTURE);
    }

    fn draw_tile(
        &mut self,
        gl: &mut dyn RenderingBackend,
        canvas: &Canvas,
        frame: &mut Frame,
        tile: Tile,
        target: Option<RenderPass>,
    ) {
        for (&id, deltas) in &frame.textures.set {
            for delta in deltas {
                let ImageData::Color(image) = &delta.image;
                self.upload_texture(
                    gl,
                    id,
                    delta.pos,
                    image.size,
                    bytemuck::cast_slice(&image.pixels),
                    FilterMode::Linear,
                );
            }
        }
        let (viewport, specks) = (frame.viewport, self.upload_specks(gl, canvas, frame, tile));
        let interface = frame.meshes.iter().filter_map(|clipped| match &clipped.primitive {
            Primitive::Mesh(mesh) => Some((clipped.clip_rect, mesh)),
            Primitive::Callback(_) => None,
        });
        let (mut vertices, mut indices, mut calls) = (Vec::new(), Vec::new(), Vec::new());
        for (clip, mesh) in [(viewport, &specks)].into_iter().chain(interface) {
            calls.push((clip, mesh.texture_id, indices.len()..indices.len() + mesh.indices.len()));
            indices.extend(mesh.indices.iter().map(|index| index + vertices.len() as u32));
            vertices.extend_from_slice(&mesh.vertices);
        }
        let (vertices, indices) = (self.streams[2].upload(gl, &vertices), self.streams[3].upload(gl, &indices));

        tile.begin_pass(gl, target, Some(canvas.theme));
        let (under, over) = canvas.shapes.split_at(canvas.specks_index.unwrap_or(0));
        for (stream, shapes, calls) in [(0, under, &calls[..1]), (1, over, &calls[1..])] {
            self.draw_shapes(gl, stream, shapes, frame.placement, viewport * frame.pixels_per_point, tile);
            gl.apply_pipeline(&self.meshes);
            gl.apply_uniforms(UniformsSource::table(&tile.compute_transform(Vec2::ZERO, frame.pixels_per_point)));
            for (clip, texture, range) in calls.iter().filter(|(.., range)| !range.is_empty()) {
                let Some(&texture) = self.textures.get(texture) else { continue };
                gl.apply_bindings_from_slice(&[vertices], indices, &[texture]);
                tile.apply_scissor(gl, *clip * frame.pixels_per_point);
                gl.draw(range.start as i32, range.len() as i32, 1);
            }
        }
        tile.apply_scissor(gl, Rect::EVERYTHING);
        gl.end_render_pass();
        for texture in frame.textures.free.iter().filter_map(|id| self.textures.remove(id)) {
            gl.delete_texture(texture);
        }
        frame.textures.clear();
    }

    /// Uploads the specks that lie in `tile`, and returns the mesh that shows them.
    fn upload_specks(&mut self, gl: &mut dyn RenderingBackend, canvas: &Canvas, frame: &Frame, tile: Tile) -> Mesh {
        let (Placement { corner, scale }, specks, mut mesh) =
            (frame.placement, &canvas.specks, Mesh::with_texture(SPECKS_TEXTURE));
        let to_canvas_pixel = |pixel: UVec2| ((pixel.as_vec2() - corner) / scale).ceil().as_uvec2().min(specks.size);
        let (low, high) = (to_canvas_pixel(tile.corner), to_canvas_pixel(tile.corner + tile.size));
        if canvas.specks_index.is_some() && low.cmplt(high).all() {
            let rows = specks.pixels.chunks(specks.size.x as usize).take(high.y as usize).skip(low.y as usize);
            let crop_pixels = || rows.map(|row| &row[low.x as usize..high.x as usize]).collect::<Vec<_>>().concat();
            let pixels =
                if high - low == specks.size { Cow::Borrowed(&specks.pixels) } else { Cow::Owned(crop_pixels()) };
            let size = (high - low).to_array().map(|side| side as usize);
            self.upload_texture(gl, SPECKS_TEXTURE, None, size, pixels.as_flattened(), FilterMode::Nearest);
            let full_uv = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
            mesh.add_rect_with_uv(frame.to_screen_rect(low, high), full_uv, Color32::WHITE);
        }
        mesh
    }

    fn draw_shapes(
        &mut self,
        gl: &mut dyn RenderingBackend,
        stream: usize,
        shapes: &[Shape],
        Placement { corner, scale }: Placement,
        clip: Rect,
        tile: Tile,
    ) {
        if !shapes.is_empty() {
            let instances = self.streams[stream].upload(gl, shapes);
            gl.apply_pipeline(&self.shapes);
            gl.apply_bindings_from_slice(&[self.quad[0], instances], self.quad[1], &[]);
            gl.apply_uniforms(UniformsSource::table(&tile.compute_transform(corner, scale)));
            tile.apply_scissor(gl, clip);
            gl.draw(0, 6, shapes.len() as i32);
        }
    }

    /// Replaces the texture `id`, or only its region that starts at `corner`.
    fn upload_texture(
        &mut self,
        gl: &mut dyn RenderingBackend,
        id: egui::TextureId,
        corner: Option<[usize; 2]>,
        [width, height]: [usize; 2],
        bytes: &[u8],
        filter: FilterMode,
    ) {
        let size = (width as u32, height as u32);
        match self.textures.get(&id) {
            Some(&texture) if corner.is_some() || gl.texture_size(texture) == size => {
                let [x, y] = corner.unwrap_or_default();
                gl.texture_update_part(texture, x as i32, y as i32, width as i32, height as i32, bytes);
            }
            _ => {
                let params = TextureParams {
                    width: size.0,
                    height: size.1,
                    min_filter: filter,
                    mag_filter: filter,
                    ..TextureParams::default()
                };
                if let Some(old) = self.textures.insert(id, gl.new_texture_from_data_and_format(bytes, params)) {
                    gl.delete_texture(old);
                }
            }
        }
    }

    /// Renders `tile` off screen, and reads it back into the same region of `picture`.
    pub fn capture_tile(
        &mut self,
        gl: &mut dyn RenderingBackend,
        canvas: &Canvas,
        frame: &mut Frame,
        tile: Tile,
        picture: &mut RgbaImage,
    ) {
        let UVec2 { x: width, y: height } = tile.size;
        let texture = gl.new_render_texture(TextureParams { width, height, ..TextureParams::default() });
        let target = gl.new_render_pass(texture, None);
        self.draw_tile(gl, canvas, frame, tile, Some(target));
        let mut pixels = vec![[0; 4]; width as usize * height as usize];
        gl.texture_read_pixels(texture, pixels.as_flattened_mut());
        // This deletes the texture too.
        gl.delete_render_pass(target);
        let rows = picture.pixels.chunks_mut(picture.size.x as usize).skip(tile.corner.y as usize);
        for (row, drawn) in rows.zip(pixels.chunks(width as usize).rev()) {
            for (pixel, &[red, green, blue, _]) in row[tile.corner.x as usize..].iter_mut().zip(drawn) {
                *pixel = [red, green, blue, 255];
            }
        }
    }
}

fn create_pipeline(
    gl: &mut dyn RenderingBackend,
    [vertex, fragment]: [&str; 2],
    layouts: &[BufferLayout],
    attributes: &[(&'static str, VertexFormat, usize)],
    images: &[&str],
) -> Result<Pipeline> {
    let uniforms = UniformBlockLayout { uniforms: vec![UniformDesc::new("transform", UniformType::Float4)] };
    let meta = ShaderMeta { uniforms, images: images.iter().map(|&name| name.into()).collect() };
    let shader = gl
        .new_shader(ShaderSource::Glsl { vertex, fragment }, meta)
        .map_err(|error| anyhow!("this OpenGL cannot compile a shader: {error}"))?;
    let attributes: Vec<_> =
        attributes.iter().map(|&(name, format, buffer)| VertexAttribute::with_buffer(name, format, buffer)).collect();
    let premultiplied =
        BlendState::new(Equation::Add, BlendFactor::One, BlendFactor::OneMinusValue(BlendValue::SourceAlpha));
    Ok(gl.new_pipeline(
        layouts,
        &attributes,
        shader,
        PipelineParams { color_blend: Some(premultiplied), ..PipelineParams::default() },
    ))
}

impl Tile {
    /// Starts drawing this tile into `target`, or into the window. If `clear` is given, fills it with that backdrop.
    fn begin_pass(self, gl: &mut dyn RenderingBackend, target: Option<RenderPass>, clear: Option<Theme>) {
        gl.begin_pass(target, PassAction::Nothing);
        // miniquad reports the wrong window size on Wayland after a monitor has reported another scale.
        gl.apply_viewport(0, 0, self.size.x as i32, self.size.y as i32);
        self.apply_scissor(gl, Rect::EVERYTHING);
        if let Some(theme) = clear {
            let [red, green, blue, _] = theme.backdrop.0.map(|channel| f32::from(channel) / 255.0);
            gl.clear(Some((red, green, blue, 1.0)), None, None);
        }
    }

    /// Returns the scale and offset to clip space from coordinates in units of `scale` pixels, measured from the pixel
    /// `origin`.
    fn compute_transform(self, origin: Vec2, scale: f32) -> [f32; 4] {
        let per_pixel = Vec2::new(2.0, -2.0) / self.size.as_vec2();
        let (scale, offset) = (per_pixel * scale, per_pixel * (origin - self.corner.as_vec2()) + Vec2::new(-1.0, 1.0));
        [scale.x, scale.y, offset.x, offset.y]
    }

    /// `clip` is in pixels of the frame, and OpenGL counts rows from the bottom.
    fn apply_scissor(self, gl: &mut dyn RenderingBackend, clip: Rect) {
        let [low, high] = [clip.min, clip.max].map(|corner| {
            let pixel = Vec2::new(corner.x, corner.y).round() - self.corner.as_vec2();
            pixel.clamp(Vec2::ZERO, self.size.as_vec2()).as_ivec2()
        });
        gl.apply_scissor_rect(low.x, self.size.y as i32 - high.y, (high.x - low.x).max(0), (high.y - low.y).max(0));
    }
}
