//! Draws the text labels of a canvas.

use egui::text::LayoutJob;
use egui::{Align, FontId, Painter, Pos2, Rect, vec2};

use super::style::to_color32 as color;
use crate::canvas::{Canvas, Label, LabelPriority};
use crate::window::renderer::Placement;

pub fn draw_labels(painter: &Painter, canvas: &Canvas, Placement { corner, scale }: Placement) {
    let (mut occupied, is_optional) = (Vec::<Rect>::new(), |label: &&Label| label.priority == LabelPriority::Optional);
    for label in
        canvas.labels.iter().filter(|label| !is_optional(label)).chain(canvas.labels.iter().filter(is_optional))
    {
        let mut job = LayoutJob::simple(
            label.text.clone(),
            FontId::proportional(label.size),
            color(label.color),
            label.wrap_width.max(1.0),
        );
        job.halign = [Align::Min, Align::Center, Align::Max][(label.anchor.x * 2.0).round() as usize];
        let galley = painter.layout_job(job);
        let position = Pos2::from((corner + label.position * scale).to_array()) / painter.pixels_per_point();
        let position = position - vec2(0.0, galley.size().y * label.anchor.y);
        let area = galley.rect.translate(position.to_vec2());
        match label.priority {
            LabelPriority::Optional if occupied.iter().any(|other| other.intersects(area)) => continue,
            LabelPriority::Tag => {
                _ = painter.rect_filled(area.expand2(vec2(3.0, 1.0)), 3.0, color(canvas.theme.floor.scale_alpha(0.85)))
            }
            LabelPriority::Optional | LabelPriority::Normal => {}
        }
        occupied.push(area);
        painter.galley(position, galley, color(label.color));
    }
}
