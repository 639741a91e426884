//! The control for one parameter, built from its declaration.

use egui::{Align, Button, ComboBox, Label, Layout, RichText, Slider, SliderClamping, Ui, vec2};

use crate::model::input::Input;
use crate::model::magnet::{ForceLaw, LAW, STRENGTH};
use crate::model::params::{Param, ParamEffect, ParamKind, Params};
use crate::session::SimulationCommand;
use crate::window::AppCommand;
use crate::window::widgets::field::build_number_field;

const NAME_WIDTH: f32 = 88.0;
const FIELD_WIDTH: f32 = 70.0;
const RESET_WIDTH: f32 = 16.0;

pub fn show_name(ui: &mut Ui, text: &str) -> egui::Response {
    show_label(ui, NAME_WIDTH, text)
}

pub fn show_label(ui: &mut Ui, width: f32, text: &str) -> egui::Response {
    let layout = Layout::left_to_right(Align::Center);
    let label = |ui: &mut Ui| {
        ui.set_min_width(width);
        ui.add(Label::new(RichText::new(text).size(12.5)).truncate().show_tooltip_when_elided(false))
    };
    ui.allocate_ui_with_layout(vec2(width, 20.0), layout, label).inner
}

/// Converts a text from the reference page to plain words, without backticks and underscores.
pub fn strip_markup(text: &str) -> String {
    text.replace('`', "").replace('_', " ")
}

/// Returns the unit of `param`. The unit of a magnet's strength depends on its `law`.
pub fn get_unit(param: &Param, law: impl FnOnce() -> Option<f64>) -> &'static str {
    let law = (param.name == STRENGTH.name).then(law).flatten();
    law.map_or(param.unit, |law| ForceLaw::ALL[law as usize].get_strength_unit())
}

/// Shows buttons for the named values of `param`.
pub fn show_named_values(param: &Param, value: &mut f64, ui: &mut Ui) {
    if param.marks.is_empty() {
        return;
    }
    ui.horizontal(|ui| {
        (ui.spacing_mut().button_padding.x, ui.spacing_mut().item_spacing.x) = (3.0, 2.0);
        let width: f32 = param.marks.iter().map(|(name, _)| 9.0 + 6.0 * name.chars().count() as f32).sum();
        ui.add_space((ui.available_width() - width).clamp(0.0, NAME_WIDTH + 6.0));
        for &(name, named_value) in param.marks {
            let button =
                Button::selectable(*value == named_value, RichText::new(name).small()).frame_when_inactive(true);
            if ui.add(button.small()).clicked() {
                *value = named_value;
            }
        }
    });
}

pub fn show(param: &'static Param, params: &Params, opened_with: &Params, commands: &mut Vec<AppCommand>, ui: &mut Ui) {
    let (current, original) = (params.get(param), opened_with.get(param));
    // A restart can be slow, so a value that causes one is kept in egui's temporary data until the drag ends.
    let pending_id = egui::Id::new(("waiting", param.name));
    let mut value = ui.data_mut(|data| data.remove_temp(pending_id)).unwrap_or(current);
    let (mut dragging, unit) = (false, get_unit(param, || params.find(LAW.name).ok().map(|law| params.get(law))));
    ui.horizontal(|ui| {
        show_name(ui, &strip_markup(param.name)).on_hover_ui(|ui| {
            let restarts = if param.effect == ParamEffect::Restart { " Changing it restarts the scene." } else { "" };
            ui.label(format!("{}{restarts}", strip_markup(param.help)));
            ui.weak(param.format_range());
        });
        let available_width = (ui.available_width() - RESET_WIDTH - 6.0).max(20.0);
        match param.kind {
            ParamKind::Flag => {
                let mut is_on = value != 0.0;
                ui.checkbox(&mut is_on, "").on_hover_text(strip_markup(param.help));
                value = is_on.into();
            }
            ParamKind::Choice(names) => {
                let mut index = value as usize;
                ComboBox::from_id_salt(param.name).width(available_width).show_index(
                    ui,
                    &mut index,
                    names.len(),
                    |index| names[index],
                );
                value = index as f64;
            }
            ParamKind::Real | ParamKind::Integer => {
                let (low, high) = (*param.slider.start(), *param.slider.end());
                ui.spacing_mut().slider_width = (available_width - FIELD_WIDTH - 6.0).max(10.0);
                let slider = Slider::new(&mut value, low..=high).show_value(false).clamping(SliderClamping::Never);
                let slider = slider
                    .logarithmic(low >= 0.0 && high >= 100.0 * if low > 0.0 { low } else { 10.0 })
                    .smallest_positive(1.0);
                dragging = ui
                    .add(if param.kind == ParamKind::Integer { slider.step_by(1.0) } else { slider })
                    .is_pointer_button_down_on();
                ui.style_mut().drag_value_text_style = egui::TextStyle::Small;
                dragging |= ui
                    .add_sized(
                        [FIELD_WIDTH, 20.0],
                        build_number_field(ui.ctx(), &mut value, param.limits.clone(), unit),
                    )
                    .dragged();
            }
        }
        let reset = Button::new("⟲").frame(false).min_size(vec2(RESET_WIDTH, 20.0));
        let get_explicit_value = |params: &Params| params.get_explicit(param).filter(|_| param.optional);
        let changed = current != original || get_explicit_value(params) != get_explicit_value(opened_with);
        if changed && ui.add(reset).on_hover_text(format!("Reset to {}", param.format_value(original))).clicked() {
            commands.push(SimulationCommand::ResetParam(param).into());
        }
    });
    show_named_values(param, &mut value, ui);
    let value = if param.kind == ParamKind::Integer { value.round() } else { value }
        .clamp(*param.limits.start(), *param.limits.end());
    if dragging && param.effect == ParamEffect::Restart {
        ui.data_mut(|data| data.insert_temp(pending_id, value));
    } else if value != current {
        commands.push(SimulationCommand::ApplyInput(Input::Set(param, value)).into());
    }
}
