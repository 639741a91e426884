//! Tool previews and icons. The window thread draws them, so previews follow the pointer however slow the scene is.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, vec2};
use glam::DVec2;

use crate::canvas::{Theme, View};
use crate::color::Color;
use crate::readouts::format_rounded;
use crate::window::widgets::style::to_color32;

/// The coordinates of its shapes lie in a square of side 20, with y down.
#[derive(Clone, Copy)]
pub struct Icon(pub &'static [IconShape]);

pub enum IconShape {
    Line(&'static [[f32; 2]]),
    /// A cubic Bézier curve.
    Curve([[f32; 2]; 4]),
    Ring([f32; 2], f32),
    Disc([f32; 2], f32),
}

impl Icon {
    pub fn paint(self, painter: &Painter, square: Rect, color: Color32) {
        let scale = square.width() / 20.0;
        let (to_screen, stroke) =
            (|[x, y]: [f32; 2]| square.min + vec2(x, y) * scale, Stroke::new(1.5 * scale.max(0.9), color));
        for shape in self.0 {
            painter.add(match *shape {
                IconShape::Line(points) => Shape::line(points.iter().copied().map(to_screen).collect(), stroke),
                IconShape::Curve(points) => egui::epaint::CubicBezierShape::from_points_stroke(
                    points.map(to_screen),
                    false,
                    Color32::TRANSPARENT,
                    stroke,
                )
                .into(),
                IconShape::Ring(centre, radius) => Shape::circle_stroke(to_screen(centre), radius * scale, stroke),
                IconShape::Disc(centre, radius) => Shape::circle_filled(to_screen(centre), radius * scale, color),
            });
        }
    }
}

/// Draws a tool's preview. Positions are in world units.
pub struct PreviewPainter {
    pub painter: Painter,
    pub view: View,
    pub theme: Theme,
}

impl PreviewPainter {
    pub fn to_screen(&self, point: DVec2) -> Pos2 {
        let points = (self.view.to_pixels(point) / self.view.pixels_per_point)
            .clamp(glam::Vec2::splat(-1e5), glam::Vec2::splat(1e5));
        self.painter.clip_rect().min + vec2(points.x, points.y)
    }

    pub fn draw_polyline(&self, points: impl IntoIterator<Item = DVec2>, width: f32, color: Color) {
        let mut positions: Vec<_> = points.into_iter().map(|point| self.to_screen(point)).collect();
        positions.dedup_by(|next, last| next.distance_sq(*last) < 1.0);
        self.painter.line(positions, Stroke::new(width, to_color32(color)));
    }

    /// Draws a polyline in the accent colour, which marks what is about to be created.
    pub fn draw_accent_line(&self, points: impl IntoIterator<Item = DVec2>) {
        self.draw_polyline(points, 2.5, self.theme.accent);
    }

    pub fn draw_circle(&self, centre: DVec2, radius: f64, fill: Color, edge: Color) {
        self.painter.circle(
            self.to_screen(centre),
            (radius / self.view.points_to_metres(1.0)).min(1e5) as f32,
            to_color32(fill),
            Stroke::new(1.5, to_color32(edge)),
        );
    }

    pub fn draw_rectangle(&self, [from, to]: [DVec2; 2], fill: Color, edge: Color) {
        let area = Rect::from_two_pos(self.to_screen(from), self.to_screen(to));
        self.painter.rect(area, 0.0, to_color32(fill), Stroke::new(1.0, to_color32(edge)), egui::StrokeKind::Middle);
    }

    /// Draws the marker for a draggable grip or a snapped point.
    pub fn draw_grip(&self, point: DVec2) {
        self.draw_circle(point, self.view.points_to_metres(4.0), self.theme.floor, self.theme.accent);
    }

    /// Draws `text` above and to the right of `point`, shifted if necessary to stay inside the viewport.
    pub fn draw_label(&self, point: DVec2, text: String) {
        let galley = self.painter.layout_no_wrap(text, FontId::proportional(13.0), to_color32(self.theme.text));
        let (area, bounds) = (
            Align2::LEFT_BOTTOM.anchor_size(self.to_screen(point) + vec2(14.0, -12.0), galley.size()),
            self.painter.clip_rect().shrink(6.0),
        );
        let area = area
            .translate((bounds.max - area.max).min(egui::Vec2::ZERO) + (bounds.min - area.min).max(egui::Vec2::ZERO));
        self.painter.rect_filled(area.expand(3.0), 4.0, to_color32(self.theme.panel.scale_alpha(0.92)));
        self.painter.galley(area.min, galley, to_color32(self.theme.text));
    }
}

/// Formats the length of a line and its angle from the horizontal.
pub fn format_dimensions([from, to]: [DVec2; 2]) -> String {
    let delta = (to - from).abs();
    format!(
        "{} m   {}°",
        format_rounded(delta.length(), 4),
        format_rounded((10.0 * delta.to_angle().to_degrees()).round() / 10.0, 3)
    )
}
