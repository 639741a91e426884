//! The table of measured values beside theory.

use egui::{Align2, FontId, Sense, Ui, pos2, vec2};

use super::style::to_color32;
use crate::canvas::Theme;
use crate::color::Color;
use crate::readouts::{Readout, format_rounded};

/// The right edges of the three numeric columns, in points from the right.
const COLUMN_OFFSETS: [f32; 3] = [108.0, 52.0, 0.0];
/// The total width of the numeric columns, in points.
const NUMBER_COLUMNS_WIDTH: f32 = 162.0;

pub fn show(readouts: &[Readout], theme: Theme, ui: &mut Ui) {
    ui.add_space(4.0);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        show_row(
            ui,
            ("", theme.muted),
            [("measured".into(), theme.accent), ("theory".into(), theme.muted), ("diff.".into(), theme.muted)],
            11.5,
        );
        for (index, first) in readouts.iter().enumerate() {
            // Readouts of one quantity for several subjects are grouped under one title.
            if readouts[..index].iter().any(|earlier| earlier.quantity == first.quantity) {
                continue;
            }
            let group: Vec<_> = readouts.iter().filter(|readout| readout.quantity == first.quantity).collect();
            let title =
                if first.unit.is_empty() { first.label.into() } else { format!("{} ({})", first.label, first.unit) };
            if group.len() > 1 {
                show_row(ui, (&title, theme.text), Default::default(), 12.5);
            }
            for readout in &group {
                let subject = format!("  {}", readout.subject.as_deref().unwrap_or_default());
                let name = if group.len() > 1 { (subject.as_str(), theme.muted) } else { (title.as_str(), theme.text) };
                let number =
                    |value: Option<f64>, digits| value.map_or("–".into(), |value| format_rounded(value, digits));
                // A difference that is only rounding error would flicker meaninglessly.
                let is_rounding =
                    |difference: f64| difference.abs() <= 1e-11 * readout.theory.unwrap_or_default().abs().max(1.0);
                let difference =
                    readout.get_difference().map(|difference| if is_rounding(difference) { 0.0 } else { difference });
                let cells = [
                    // Rounded separately, equal numbers could appear to differ.
                    (number(if difference == Some(0.0) { readout.theory } else { readout.value }, 5), theme.text),
                    (number(readout.theory, 5), theme.muted),
                    (number(difference, 2), theme.muted),
                ];
                show_row(ui, name, cells, 12.5).on_hover_ui(|ui| _ = ui.label(readout.format_explanation()));
            }
        }
    });
}

/// Returns the `main` readouts or the others, with their theory removed unless `shows_theory` is set.
pub fn filter_readouts(readouts: &[Readout], main: bool, shows_theory: bool) -> Vec<Readout> {
    let filtered = readouts.iter().filter(|readout| readout.main == main);
    filtered.map(|readout| if shows_theory { readout.clone() } else { readout.without_theory() }).collect()
}

/// Paints a row in fixed columns, so that changing digits do not shift the table.
pub fn show_row(ui: &mut Ui, (name, color): (&str, Color), cells: [(String, Color); 3], size: f32) -> egui::Response {
    let lay_out = |size| ui.painter().layout_no_wrap(name.into(), FontId::proportional(size), to_color32(color));
    let (width, available_width) =
        (lay_out(12.5).size().x, ui.available_width() - if cells[0].0.is_empty() { 0.0 } else { NUMBER_COLUMNS_WIDTH });
    // A name that would need a very small font gets its own line.
    let font_size = (12.5 * available_width / width.max(1.0)).min(12.5);
    let (galley, height) =
        if font_size < 10.5 { (lay_out(12.5), 32.0) } else { (lay_out((2.0 * font_size).floor() / 2.0), 18.0) };
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    ui.painter_at(area).galley(area.min + vec2(0.0, 9.0 - 0.5 * galley.size().y), galley, to_color32(color));
    for ((text, color), column_offset) in cells.into_iter().zip(COLUMN_OFFSETS) {
        let position = pos2(area.right() - column_offset, area.bottom() - 9.0);
        ui.painter().text(position, Align2::RIGHT_CENTER, text, FontId::proportional(size), to_color32(color));
    }
    response
}
