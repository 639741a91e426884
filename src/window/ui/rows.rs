//! The inspector's row for each key of a part, built from the key's declaration.

use std::sync::Arc;

use egui::{Button, ComboBox, RichText, ScrollArea, TextEdit, Ui};
use glam::DVec2;

use super::settings::{show_name, show_named_values, strip_markup};
use crate::color::Color;
use crate::model::MAX_SPEED;
use crate::model::keys::{KeyDeclaration, Value, ValueType};
use crate::model::params::ParamKind;
use crate::readouts::format_short;
use crate::window::widgets::field::{build_field_without_suffix, build_number_field};

/// The height of the scrolling list of a wall's points.
const POINTS_HEIGHT: f32 = 92.0;

fn show_number_field(ui: &mut Ui, number: &mut f64, limits: std::ops::RangeInclusive<f64>, unit: &str, width: f32) {
    // The unit is omitted if the number needs the whole width.
    let fits = 5.9 * (format_short(*number).len() + unit.chars().count()) as f32 + 16.0 < width;
    let field = if fits { build_number_field } else { build_field_without_suffix };
    ui.add_sized([width.max(10.0), 20.0], field(ui.ctx(), number, limits, unit));
}

/// Returns the width of one of two fields in a row.
fn get_half_width(ui: &Ui) -> f32 {
    0.5 * (ui.available_width() - 22.0) - 3.0
}

/// Shows the row of `key`, and returns its new value if the user changed it. `default_value` is displayed when there is
/// no `explicit_value`, and `is_optional` says whether the key may be unset.
pub fn show_key_row(
    key: KeyDeclaration,
    explicit_value: Option<Value>,
    (default_value, is_optional): (Value, bool),
    unit: &str,
    world_size: DVec2,
    ui: &mut Ui,
) -> Option<Option<Value>> {
    let (param, shown) = (key.param, explicit_value.clone().unwrap_or(default_value));
    let (mut value, mut unset, max) = (shown.clone(), false, (key.get_max_value)(world_size));
    let limits = |axis: usize| {
        // A coordinate that is bounded by the box cannot be negative.
        let min = if max[axis].is_finite() { param.limits.start().max(0.0) } else { *param.limits.start() };
        min..=param.limits.end().min(max[axis])
    };
    ui.horizontal(|ui| {
        show_name(ui, &strip_markup(param.name)).on_hover_text(strip_markup(param.help));
        let width = get_half_width(ui);
        match (&mut value, param.kind) {
            (Value::Number(ball), _) if key.value_type == ValueType::End => {
                ui.weak("ball");
                show_number_field(ui, ball, 0.0..=f64::from(u32::MAX), "", width);
                *ball = ball.round();
            }
            (Value::Number(number), ParamKind::Flag) => {
                let mut is_on = *number != 0.0;
                ui.checkbox(&mut is_on, "").on_hover_text(strip_markup(param.help));
                *number = is_on.into();
            }
            (Value::Number(number), ParamKind::Choice(names)) => {
                let mut index = *number as usize;
                ComboBox::from_id_salt("choice")
                    .width(2.0 * width)
                    .show_index(ui, &mut index, names.len(), |index| names[index]);
                *number = index as f64;
            }
            (Value::Number(number), kind) => {
                show_number_field(ui, number, limits(0), unit, width);
                *number = if kind == ParamKind::Integer { number.round() } else { *number };
                (explicit_value.is_none() && param.name == "total")
                    .then(|| ui.label(RichText::new("no end").small().weak()));
            }
            (Value::Pair(pair), _) => {
                (0..2).for_each(|axis| show_number_field(ui, &mut pair[axis], limits(axis), unit, width))
            }
            (Value::Color(Color([red, green, blue, _])), _) => {
                let mut channels = [*red, *green, *blue];
                if ui.color_edit_button_srgb(&mut channels).changed() {
                    [*red, *green, *blue] = channels;
                }
                explicit_value.is_none().then(|| ui.label(RichText::new("not set").small().weak()));
            }
            (Value::Points(points), _) => {
                let list = ScrollArea::vertical().max_height(POINTS_HEIGHT).min_scrolled_height(POINTS_HEIGHT);
                ui.vertical(|ui| {
                    list.show_rows(ui, 20.0, points.len(), |ui, shown| {
                        for index in shown {
                            let mut point = points[index];
                            ui.horizontal(|ui| {
                                (0..2)
                                    .for_each(|axis| show_number_field(ui, &mut point[axis], limits(axis), unit, width))
                            });
                            if point != points[index] {
                                Arc::make_mut(points)[index] = point;
                            }
                        }
                    })
                });
            }
            (Value::Text(text), _) => {
                // The published view may be several keystrokes behind, so the typed text is kept in egui's temporary
                // data.
                let mut typed: String = ui.data_mut(|data| data.remove_temp(ui.id())).unwrap_or(text.to_string());
                let response = ui.add(TextEdit::singleline(&mut typed).desired_width(2.0 * width - 2.0));
                if response.changed() {
                    (*text, unset) = (typed.as_str().into(), typed.is_empty());
                }
                if response.has_focus() {
                    ui.data_mut(|data| data.insert_temp(ui.id(), typed));
                }
            }
        }
        if is_optional && explicit_value.is_some() {
            unset |= ui
                .add(Button::new("⟲").frame(false))
                .on_hover_text(if key.overrides { "Use the scene's" } else { "Leave it out" })
                .clicked();
        }
    });
    if let Value::Number(number) = &mut value {
        show_named_values(param, number, ui);
    }
    (unset || value != shown).then(|| (!unset).then_some(value))
}

/// Edits `vector` as its magnitude and its angle from +x. Returns it if the user changed either.
pub fn show_polar_row(
    label: &str,
    help: &str,
    vector: DVec2,
    unit: &str,
    angles: std::ops::RangeInclusive<f64>,
    ui: &mut Ui,
) -> Option<DVec2> {
    // A zero vector has no angle, so an angle typed before the magnitude is kept in egui's temporary data.
    let pending_id = ui.id().with("angle");
    let angle = if vector == DVec2::ZERO {
        ui.data(|data| data.get_temp(pending_id)).unwrap_or(0.0)
    } else {
        vector.to_angle().to_degrees()
    };
    let shown = [vector.length(), angle].map(|number| format!("{number:.11e}").parse().unwrap_or(number));
    let [mut magnitude, mut angle] = shown;
    ui.horizontal(|ui| {
        show_name(ui, label).on_hover_text(help);
        let width = get_half_width(ui);
        show_number_field(ui, &mut magnitude, 0.0..=MAX_SPEED, unit, width);
        show_number_field(ui, &mut angle, angles, "°", width);
    });
    ([magnitude, angle] != shown).then(|| {
        ui.data_mut(|data| data.insert_temp(pending_id, angle));
        let direction = DVec2::from_angle(angle.to_radians());
        DVec2::select(direction.abs().cmplt(DVec2::splat(1e-15)), DVec2::ZERO, direction) * magnitude + 0.0
    })
}
