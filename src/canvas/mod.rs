//! The immediate-mode shapes that scenes draw with.
//!
//! Positions and sizes are in world units. Line widths and text sizes are in points, so they look the same at any zoom.
//! Every shape is one quad, whose outline the renderer computes from a distance field.

mod specks;
mod theme;
mod view;

use glam::{DVec2, Vec2};
pub use specks::{SPECK_BLOCK_LEN, SpeckBlock, SpeckStyle, Specks};
pub use theme::Theme;
pub use view::{View, round_up};

use crate::color::Color;

/// In pixels. A smaller shape could fall between pixel centres and vanish.
const MIN_RADIUS: f32 = 0.6;
/// In pixels. Below this radius a ball's shading is not visible.
const MAX_DOT_RADIUS: f32 = 2.5;
/// From this number of balls, rasterising the tiny ones into one image on the CPU is cheaper than drawing quads.
const MIN_RASTERIZED_BALLS: usize = 5000;

/// The shader depends on these discriminants.
#[derive(Clone, Copy)]
enum ShapeKind {
    RoundedBox,
    Ball,
    Petal,
    Arrowhead,
    Glow,
}

/// The pattern that shows a ball's rotation. The shader depends on these discriminants.
#[derive(Clone, Copy)]
pub enum Marking {
    Quarters = 1,
    /// For a ball whose mass is in its rim.
    Spokes,
}

/// One quad, in pixels.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Shape {
    pub centre: Vec2,
    /// The unit vector along the quad's length.
    pub axis: Vec2,
    /// Half the length and half the width.
    pub half_size: Vec2,
    /// The `ShapeKind`; the roundness of a box or the taper of a petal; the stroke width in eighths of a pixel; and a
    /// ball's marking or a box's gradient.
    pub style: [u8; 4],
    pub color: Color,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub text: String,
    /// In pixels.
    pub position: Vec2,
    /// The point of the text that lies at `position`: (0, 0) is its top left and (1, 1) its bottom right.
    pub anchor: Vec2,
    /// In points.
    pub size: f32,
    /// The width in points at which the text wraps.
    pub wrap_width: f32,
    pub color: Color,
    pub priority: LabelPriority,
}

/// How a label is treated where it overlaps other content.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LabelPriority {
    /// Omitted where it would overlap another label.
    Optional,
    Normal,
    /// Drawn on a filled background, so that it is readable over anything.
    Tag,
}

pub const ABOVE: Vec2 = Vec2::new(0.5, 1.0);
pub const BELOW: Vec2 = Vec2::new(0.5, 0.0);
pub const CENTRED: Vec2 = Vec2::new(0.5, 0.5);
pub const LEFT_OF: Vec2 = Vec2::new(1.0, 0.5);
pub const RIGHT_OF: Vec2 = Vec2::new(0.0, 0.5);

pub struct Canvas {
    pub view: View,
    pub theme: Theme,
    /// The interpolation factor between the previous step (0) and the current one (1).
    pub blend: f64,
    /// Whether to draw theoretical predictions.
    pub shows_theory: bool,
    pub shapes: Vec<Shape>,
    /// Drawn over all the shapes.
    pub labels: Vec<Label>,
    pub specks: Specks,
    /// The index in `shapes` at which the specks are drawn, or `None` if there are no specks.
    pub specks_index: Option<usize>,
}

impl Default for Canvas {
    fn default() -> Self {
        Self {
            view: View::fit_world(DVec2::ONE, Vec2::ONE, 1.0),
            theme: Theme::DARK,
            blend: 1.0,
            shows_theory: true,
            shapes: Vec::new(),
            labels: Vec::new(),
            specks: Specks::default(),
            specks_index: None,
        }
    }
}

impl Canvas {
    /// Starts a frame, reusing the previous frame's buffers.
    pub fn begin_frame(&mut self, view: View, theme: Theme, blend: f64) {
        (self.view, self.theme, self.blend, self.specks_index) = (view, theme, blend, None);
        self.shapes.clear();
        self.labels.clear();
    }

    #[inline(always)]
    fn push_shape(
        &mut self,
        kind: ShapeKind,
        centre: Vec2,
        axis: Vec2,
        half_size: Vec2,
        detail: [u8; 3],
        color: Color,
    ) {
        let view_centre = self.view.size * 0.5;
        if (centre - view_centre).abs().cmplt(view_centre + (half_size.x + half_size.y + 16.0)).all() {
            self.shapes.push(Shape {
                centre,
                axis,
                half_size,
                style: [kind as u8, detail[0], detail[1], detail[2]],
                color,
            });
        }
    }

    #[inline(always)]
    fn to_pixel_length(&self, length: f64) -> f32 {
        (length * self.view.pixels_per_metre) as f32
    }

    fn encode_stroke(&self, line_width: f32) -> u8 {
        (line_width * self.view.pixels_per_point * 8.0).max(1.0) as u8
    }

    #[inline(always)]
    fn push_circle(&mut self, kind: ShapeKind, centre: DVec2, radius: f64, stroke: u8, color: Color) {
        let half_size = Vec2::splat(self.to_pixel_length(radius).max(MIN_RADIUS));
        self.push_shape(kind, self.view.to_pixels(centre), Vec2::X, half_size, [255, stroke, 0], color);
    }

    #[inline]
    pub fn draw_disc(&mut self, centre: DVec2, radius: f64, color: Color) {
        self.push_circle(ShapeKind::RoundedBox, centre, radius, 0, color);
    }

    /// Draws a disc that is shaded like a sphere.
    #[inline(always)]
    pub fn draw_ball(&mut self, centre: DVec2, radius: f64, color: Color) {
        if self.specks_index.is_some() && self.to_pixel_length(radius) < MAX_DOT_RADIUS {
            self.specks.draw_dot(self.view.to_pixels(centre), self.to_pixel_length(radius).max(MIN_RADIUS), color);
        } else {
            self.push_circle(ShapeKind::Ball, centre, radius, 0, color);
        }
    }

    /// Draws a ball with a `marking` rotated by `angle` radians. The marking is omitted if the ball is too small.
    #[inline(always)]
    pub fn draw_rotated_ball(&mut self, centre: DVec2, radius: f64, angle: f64, marking: Marking, color: Color) {
        let half_size = self.to_pixel_length(radius);
        if half_size < MAX_DOT_RADIUS {
            return self.draw_ball(centre, radius, color);
        }
        let turns = angle / std::f64::consts::TAU;
        let axis = Vec2::from_angle((turns as i64 as f64 - turns) as f32 * std::f32::consts::TAU);
        self.push_shape(
            ShapeKind::Ball,
            self.view.to_pixels(centre),
            axis,
            Vec2::splat(half_size),
            [255, 0, marking as u8],
            color,
        );
    }

    /// Declares that about `count` balls are drawn next. If they are many, the tiny ones are rasterised into one image
    /// on the CPU, because a quad costs far more than their few pixels.
    pub fn reserve_balls(&mut self, count: usize) {
        if count >= MIN_RASTERIZED_BALLS {
            self.specks.clear(&self.view);
            self.specks_index = Some(self.shapes.len());
        }
    }

    /// Draws a radial gradient that becomes transparent at `radius`.
    pub fn draw_glow(&mut self, centre: DVec2, radius: f64, color: Color) {
        self.push_circle(ShapeKind::Glow, centre, radius, 0, color);
    }

    pub fn draw_ring(&mut self, centre: DVec2, radius: f64, line_width: f32, color: Color) {
        self.push_circle(ShapeKind::RoundedBox, centre, radius, self.encode_stroke(line_width), color);
    }

    /// Draws a filled rectangle with opposite corners `from` and `to`.
    pub fn draw_rectangle(&mut self, from: DVec2, to: DVec2, color: Color) {
        self.draw_gradient(from, to, 0.0, color);
    }

    /// Draws a rectangle that is lighter by `fraction` at the bottom, and darker by the same at the top.
    pub fn draw_gradient(&mut self, from: DVec2, to: DVec2, fraction: f32, color: Color) {
        // Corners far outside the view are clamped, or the visible edges would lose f32 precision.
        let [from, to] =
            [from, to].map(|corner| self.view.to_pixels(corner).clamp(Vec2::splat(-8.0), self.view.size + 8.0));
        self.push_shape(
            ShapeKind::RoundedBox,
            (from + to) * 0.5,
            Vec2::X,
            (to - from).abs() * 0.5,
            [0, 0, (128.0 + 255.0 * fraction) as u8],
            color,
        );
    }

    /// Draws a line of half-width `radius` with round ends.
    pub fn draw_capsule(&mut self, from: DVec2, to: DVec2, radius: f64, color: Color) {
        let (from, to, radius) = (self.view.to_pixels(from), self.view.to_pixels(to), self.to_pixel_length(radius));
        let half_size = Vec2::new(from.distance(to) * 0.5 + radius, radius);
        self.push_shape(
            ShapeKind::RoundedBox,
            (from + to) * 0.5,
            (to - from).normalize_or(Vec2::X),
            half_size,
            [255, 0, 0],
            color,
        );
    }

    pub fn draw_line(&mut self, from: DVec2, to: DVec2, line_width: f32, color: Color) {
        self.draw_capsule(from, to, self.view.points_to_metres(f64::from(line_width) * 0.5), color);
    }

    pub fn draw_arrow(&mut self, from: DVec2, to: DVec2, line_width: f32, color: Color) {
        let Some(direction) = (to - from).try_normalize() else { return };
        let head = self.view.points_to_metres(f64::from(line_width) * 2.5 + 4.0).min(from.distance(to));
        self.draw_line(from, to - direction * head, line_width, color);
        self.draw_triangle(to - direction * head, to, 0.9 * head, color);
    }

    /// Draws an isosceles triangle with its apex at `tip`, and a base of `width` centred on `base`.
    pub fn draw_triangle(&mut self, base: DVec2, tip: DVec2, width: f64, color: Color) {
        let half_size = Vec2::new(self.to_pixel_length(0.5 * base.distance(tip)), self.to_pixel_length(0.5 * width));
        let (centre, axis) = (self.view.to_pixels(base.midpoint(tip)), flip_y((tip - base).normalize_or(DVec2::X)));
        self.push_shape(ShapeKind::Arrowhead, centre, axis, half_size, [0; 3], color);
    }

    /// Draws a petal or leaf from `base` to `tip`. A `taper` of 1 is widest at the tip, and −1 at the base.
    pub fn draw_petal(&mut self, base: DVec2, tip: DVec2, width: f64, taper: f32, color: Color) {
        let half_size = Vec2::new(self.to_pixel_length(base.distance(tip) * 0.5), self.to_pixel_length(width * 0.5))
            .max(Vec2::splat(0.3));
        let axis = flip_y((tip - base).normalize_or(DVec2::X));
        self.push_shape(
            ShapeKind::Petal,
            self.view.to_pixels((base + tip) * 0.5),
            axis,
            half_size,
            [(127.5 * (taper + 1.0)) as u8, 0, 0],
            color,
        );
    }

    pub fn draw_text(&mut self, text: impl Into<String>, position: DVec2, anchor: Vec2, size: f32, color: Color) {
        self.draw_paragraph(text, position, anchor, size, f64::INFINITY, color);
    }

    /// Draws text that is omitted where it would overlap other text.
    pub fn draw_optional_text(
        &mut self,
        text: impl Into<String>,
        position: DVec2,
        anchor: Vec2,
        size: f32,
        color: Color,
    ) {
        self.draw_with_priority(LabelPriority::Optional, |canvas| {
            canvas.draw_text(text, position, anchor, size, color)
        });
    }

    /// Draws text on a filled background.
    pub fn draw_tag(&mut self, text: impl Into<String>, position: DVec2, anchor: Vec2, size: f32, color: Color) {
        self.draw_with_priority(LabelPriority::Tag, |canvas| canvas.draw_text(text, position, anchor, size, color));
    }

    fn draw_with_priority(&mut self, priority: LabelPriority, draw: impl FnOnce(&mut Self)) {
        let first = self.labels.len();
        draw(self);
        self.labels[first..].iter_mut().for_each(|label| label.priority = priority);
    }

    /// Draws text that wraps at `width`, in world units.
    pub fn draw_paragraph(
        &mut self,
        text: impl Into<String>,
        position: DVec2,
        anchor: Vec2,
        size: f32,
        width: f64,
        color: Color,
    ) {
        let (position, wrap_width) =
            (self.view.to_pixels(position), self.to_pixel_length(width) / self.view.pixels_per_point);
        if (position - self.view.size * 0.5).abs().cmplt(self.view.size * 1.5).all() {
            self.labels.push(Label {
                text: text.into(),
                position,
                anchor,
                size,
                wrap_width,
                color,
                priority: LabelPriority::Normal,
            });
        }
    }

    /// Plots `block_count` blocks of specks. `fill` writes the block with a given index and returns its length. Call
    /// this at most once per frame.
    pub fn plot_specks(
        &mut self,
        block_count: usize,
        style: &SpeckStyle,
        fill: impl Fn(usize, &mut SpeckBlock) -> usize + Sync,
    ) {
        self.specks.plot(&self.view, block_count, style, fill);
        self.specks_index = Some(self.shapes.len());
    }
}

fn flip_y(direction: DVec2) -> Vec2 {
    Vec2::new(direction.x as f32, -direction.y as f32)
}
