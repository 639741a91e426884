//! Renders other threads' canvases into images. Only the window's thread may use OpenGL, so it renders one tile at a
//! time between its own frames. A tile is small enough for any graphics card.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::UVec2;
use macroquad::miniquad::RenderingBackend;

use super::renderer::{Frame, Renderer, Tile};
use crate::canvas::Canvas;
use crate::files::images::RgbaImage;
use crate::progress::Progress;

const TILE_SIZE: UVec2 = UVec2::new(1280, 720);

struct RenderRequest {
    canvas: Canvas,
    frame: Frame,
    picture: RgbaImage,
    /// The tiles that are still to be drawn.
    tiles: Vec<Tile>,
    reply: Sender<Result<(Canvas, RgbaImage)>>,
}

/// The handle through which one recording sends requests to the [`OffscreenRenderer`].
pub struct RenderClient(Sender<RenderRequest>);

impl RenderClient {
    /// Blocks until `canvas` is rendered, and returns it together with the image.
    pub fn render_picture(&self, canvas: Canvas, frame: Frame, progress: Progress) -> Result<(Canvas, RgbaImage)> {
        let (size, (reply, replies)) = (frame.size, channel());
        let rows = (0..size.y).step_by(TILE_SIZE.y as usize);
        let corners = rows.flat_map(|y| (0..size.x).step_by(TILE_SIZE.x as usize).map(move |x| UVec2::new(x, y)));
        let tiles = corners.map(|corner| Tile { corner, size: TILE_SIZE.min(size - corner) }).collect();
        let picture = RgbaImage { size, pixels: vec![[0; 4]; size.x as usize * size.y as usize] };
        self.0.send(RenderRequest { canvas, frame, picture, tiles, reply }).ok().context("the window has closed")?;
        loop {
            match replies.recv_timeout(Duration::from_millis(20)) {
                Err(RecvTimeoutError::Timeout) => progress.check()?,
                reply => return reply.ok().context("the window has closed")?,
            }
        }
    }
}

struct RenderConnection {
    requests: Receiver<RenderRequest>,
    current: Option<RenderRequest>,
    /// Each recording has its own renderer, which holds its font textures.
    renderer: Option<Renderer>,
}

#[derive(Default)]
pub struct OffscreenRenderer(Vec<RenderConnection>);

impl OffscreenRenderer {
    pub fn connect(&mut self) -> RenderClient {
        let (sender, requests) = channel();
        self.0.push(RenderConnection { requests, current: None, renderer: None });
        RenderClient(sender)
    }

    pub fn is_idle(&self) -> bool {
        self.0.is_empty()
    }

    /// Renders one tile for each recording that has one pending, and repeats until `budget` has elapsed.
    pub fn render_tiles(&mut self, gl: &mut dyn RenderingBackend, budget: Duration) {
        let deadline = Instant::now() + budget;
        loop {
            self.0.retain_mut(|connection| connection.render_next_tile(gl, deadline));
            if self.is_idle() || Instant::now() >= deadline {
                return;
            }
        }
    }
}

impl RenderConnection {
    /// Renders a tile, waiting until `deadline` for a request. Returns `false` once the client has disconnected.
    fn render_next_tile(&mut self, gl: &mut dyn RenderingBackend, deadline: Instant) -> bool {
        let timeout = deadline.saturating_duration_since(Instant::now());
        let mut request = match self.current.take().map_or_else(|| self.requests.recv_timeout(timeout), Ok) {
            Ok(request) => request,
            Err(RecvTimeoutError::Timeout) => return true,
            Err(RecvTimeoutError::Disconnected) => {
                if let Some(renderer) = self.renderer.take() {
                    renderer.release(gl);
                }
                return false;
            }
        };
        let drawn = Renderer::get_or_create(&mut self.renderer, gl).map(|renderer| {
            let RenderRequest { canvas, frame, picture, tiles, .. } = &mut request;
            if let Some(tile) = tiles.pop() {
                renderer.capture_tile(gl, canvas, frame, tile, picture);
            }
        });
        if drawn.is_ok() && !request.tiles.is_empty() {
            self.current = Some(request);
        } else {
            // A cancelled recording has dropped its receiver.
            request.reply.send(drawn.map(|()| (request.canvas, request.picture))).ok();
        }
        true
    }
}
