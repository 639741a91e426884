//! Draws a score as stars.

use egui::{Align2, FontId, Painter, Pos2, vec2};

use super::style::to_color32;
use crate::canvas::Theme;
use crate::color::Color;
use crate::scenes::puzzles::GOLD;

pub fn get_gold_color(theme: Theme) -> Color {
    if theme.dark { GOLD } else { Color::from_hex(0xe09200) }
}

/// Draws a row of `total` stars of `size` points each, with the first `earned` in gold.
pub fn show(painter: &Painter, center: Pos2, size: f32, [earned, total]: [u8; 2], theme: Theme) {
    for index in 0..total {
        let color = if index < earned { get_gold_color(theme) } else { theme.muted.scale_alpha(0.3) };
        let position = center + vec2(size * (f32::from(index) - 0.5 * f32::from(total - 1)), 0.0);
        painter.text(position, Align2::CENTER_CENTER, "★", FontId::proportional(size), to_color32(color));
    }
}
