//! Shows and edits the keys of the selected parts. It covers the lower part of the panel, so the layout does not shift.

use egui::{Align, Button, Frame, Label, Layout, Margin, Panel, RichText, ScrollArea, Ui};
use glam::DVec2;

use super::rows;
use super::settings::get_unit;
use crate::color::Color;
use crate::model::keys::{KeyDeclaration, Mechanics, Value, ValueType};
use crate::model::params::{ParamKind, Params, Visibility};
use crate::model::{AnyPart, Handle, PartId, PartKind, with_part, with_part_type};
use crate::readouts::format_rounded;
use crate::session::{EditRequest, find_ball_links};
use crate::timeline::BallQuantity;
use crate::window::graph::{GraphId, MAX_LINES};
use crate::window::template::MaterialPreset;
use crate::window::tools::EditablePart;
use crate::window::widgets::style::to_color32;
use crate::window::{App, AppCommand};

pub fn show(app: &mut App, ui: &mut Ui) {
    let (published, theme) = (app.session.published().clone(), app.ui_state.theme);
    let Some(balls) = published.simulation().scene.balls() else { return };
    let parts: Vec<_> =
        app.view_state().selection.iter().copied().filter(|&part| balls.find_id(part).is_some()).collect();
    let Some((first, part)) = parts.first().and_then(|&first| Some((first, balls.get_part(first)?))) else { return };
    let is_uniform = parts.last().is_some_and(|last| last.kind == first.kind);
    let title = match parts.len() {
        1 => part.name().map_or(format!("{} {}", first.kind.name(), first.handle), Into::into),
        count => format!("{count} {}", if is_uniform { first.kind.info().list_name } else { "parts" }),
    };
    let frame = Frame::NONE.fill(to_color32(theme.panel.mix(theme.text, 0.045))).inner_margin(Margin {
        left: 12,
        right: 2,
        top: 6,
        bottom: 2,
    });
    let height = if is_uniform { (0.56 * ui.available_height()).min(400.0) } else { 36.0 };
    Panel::bottom("inspector").resizable(false).exact_size(height).frame(frame).show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.add_space(8.0);
                if ui.button("×").on_hover_text("Let go of it (Esc)").clicked() {
                    app.view_state_mut().selection = Default::default();
                }
                for (text, keys, command) in
                    [("Remove", "Delete", AppCommand::RemoveSelected), ("Duplicate", "Ctrl+D", AppCommand::Duplicate)]
                {
                    app.commands.extend(
                        ui.button(RichText::new(text).small()).on_hover_text(keys).clicked().then_some(command),
                    );
                }
                let title = Label::new(RichText::new(title).size(14.0).color(to_color32(theme.accent))).truncate();
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(title));
            });
        });
        ui.spacing_mut().scroll = egui::style::ScrollStyle::thin();
        ScrollArea::vertical().id_salt(first.kind as u8).auto_shrink(false).show(ui, |ui| {
            ui.set_width((ui.available_width() - 4.0).max(1.0));
            (ui.spacing_mut().item_spacing.y, ui.style_mut().drag_value_text_style) = (3.0, egui::TextStyle::Small);
            if first.kind == PartKind::Ball && is_uniform {
                show_ball_graph_toggles(app, &parts.iter().map(|part| part.handle).collect::<Vec<_>>(), ui);
            }
            let (params, mechanics) = (&published.simulation().params, balls.mechanics());
            let mut keys =
                |ui: &mut Ui, parts: &[PartId], part: &AnyPart| {
                    let changed = ui
                        .push_id((parts[0].kind as u8, parts[0].handle), |ui| {
                            show_keys(part, parts.len() == 1, params, mechanics, ui)
                        })
                        .inner;
                    app.commands.extend(changed.into_iter().map(|(key, value)| {
                        AppCommand::Simulation(EditRequest::Set(parts.to_vec(), key, value).into())
                    }));
                };
            is_uniform.then(|| keys(ui, &parts, &part));
            let (AnyPart::Ball(listed), 1) = (&part, parts.len()) else { return };
            let momentum = listed.ball.velocity * listed.ball.mass;
            let [x, y, energy] =
                [momentum.x, momentum.y, listed.ball.get_kinetic_energy()].map(|number| format_rounded(number, 4));
            ui.add(
                Label::new(
                    RichText::new(format!("momentum ({x}, {y}) kg·m/s, kinetic energy {energy} J")).small().weak(),
                )
                .wrap(),
            );
            if ui.button("Stop").clicked() {
                let zero_values = [("velocity", Value::Pair(DVec2::ZERO)), ("spin", Value::Number(0.0))];
                let zero_values = zero_values.into_iter().take(1 + usize::from(listed.ball.spin != 0.0));
                app.commands.extend(zero_values.map(|(key, value)| {
                    AppCommand::Simulation(EditRequest::Set(parts.clone(), key, Some(value)).into())
                }));
            }
        });
    });
}

/// Shows the toggles for the graphs and force arrows of `balls`.
fn show_ball_graph_toggles(app: &mut App, balls: &[Handle], ui: &mut Ui) {
    let published = app.session.published().clone();
    let Some(list) = published.simulation().scene.balls() else { return };
    ui.horizontal_wrapped(|ui| {
        (ui.spacing_mut().button_padding.x, ui.spacing_mut().item_spacing.x) = (5.0, 3.0);
        ui.label(RichText::new("graph ").size(12.5));
        for &quantity in BallQuantity::ALL
            .iter()
            .filter(|&&quantity| quantity != BallQuantity::Spin || list.mechanics() == Mechanics::Contact)
        {
            let lines = &mut app.view_state_mut().graph_settings.lines;
            let is_on = lines.contains(&(balls[0], quantity));
            if show_toggle(ui, is_on, quantity.name()).clicked() {
                lines.retain(|&(ball, line_quantity)| line_quantity != quantity || !balls.contains(&ball));
                lines.extend(balls.iter().take(if is_on { 0 } else { MAX_LINES }).map(|&ball| (ball, quantity)));
                lines.drain(..lines.len().saturating_sub(MAX_LINES));
                app.commands.extend((!is_on).then_some(AppCommand::EnlargeGraph(Some(GraphId::Balls))));
            }
        }
    });
    let [ball] = *balls else { return };
    ui.horizontal_wrapped(|ui| {
        (ui.spacing_mut().button_padding.x, ui.spacing_mut().item_spacing.x) = (5.0, 3.0);
        let view_state = app.view_state_mut();
        ui.label(RichText::new("show ").size(12.5));
        if show_toggle(ui, view_state.force_ball == Some(ball), "forces")
            .on_hover_text("Draw the forces on it, to scale.")
            .clicked()
        {
            view_state.force_ball = (view_state.force_ball != Some(ball)).then_some(ball);
        }
        // A link is thin and often moving, so it is hard to click in the scene.
        for (link, part) in
            find_ball_links(list, ball).into_iter().take(3).filter_map(|link| Some((link, list.get_part(link)?)))
        {
            if let AnyPart::Link(listed) = part
                && show_toggle(ui, false, &format!("its {}", listed.kind.name())).clicked()
            {
                view_state.selection = [link].into();
            }
        }
    });
}

fn show_toggle(ui: &mut Ui, is_on: bool, text: &str) -> egui::Response {
    ui.add(Button::selectable(is_on, RichText::new(text).size(12.0)).frame_when_inactive(true).small())
}

/// Whether `key` applies to `part` in its current state.
fn is_key_applicable(key: &KeyDeclaration, part: &AnyPart, is_single_part: bool) -> bool {
    let is_individual = matches!(key.param.name, "name" | "position" | "points" | "centre" | "pivot" | "from" | "to");
    (is_single_part || !is_individual) && with_part!(part, part => part.is_key_shown(key.param.name))
}

/// Returns the value to display for a key that `part` does not set.
fn get_default_value(key: &KeyDeclaration, part: &AnyPart, params: &Params) -> Value {
    with_part!(part, part => part.get_implied_value(key.param.name)).unwrap_or_else(|| match key.value_type {
        ValueType::Text => Value::Text("".into()),
        ValueType::Color => Value::Color(Color::STEEL),
        ValueType::Pair => Value::Pair(DVec2::ZERO),
        _ if key.overrides || key.param.name == "radius" => Value::Number(params.get(key.param)),
        _ => Value::Number(key.param.default),
    })
}

/// Shows a row for each key of `part`, and returns the keys that the user changed.
fn show_keys(
    part: &AnyPart,
    is_single_part: bool,
    params: &Params,
    mechanics: Mechanics,
    ui: &mut Ui,
) -> Vec<(&'static str, Option<Value>)> {
    let (mut keys, mut changed) = (part.keys(), Vec::new());
    let law =
        keys.iter().find(|(key, _)| key.param.name == "law").and_then(|(_, law)| Some(law.as_ref()?.as_numbers()[0]));
    keys.retain(|(key, _)| {
        key.mechanics.is_none_or(|required| required == mechanics) && is_key_applicable(key, part, is_single_part)
    });
    let is_long =
        |explicit_value: &Option<Value>| matches!(explicit_value, Some(Value::Points(points)) if points.len() > 2);
    keys.sort_by_key(|(key, explicit_value)| {
        (key.param.visibility != Visibility::Always, key.value_type == ValueType::Text, is_long(explicit_value))
    });
    for (key, explicit_value) in keys {
        let name = key.param.name;
        ui.push_id(name, |ui| {
            if let Some(Value::Points(points)) = &explicit_value
                && let [from, to] = **points
            {
                changed.extend(show_slope_row([from, to], ui).map(|ends| (name, Some(Value::Points(ends.into())))));
            }
            let mut part_without_key = part.clone();
            part_without_key.set(name, None);
            let is_optional = part_without_key != *part
                && part_without_key.check().is_ok()
                && key.param.kind != ParamKind::Flag
                && key.value_type != ValueType::Text
                && with_part!(part, part => part.can_unset_key(name));
            let row = rows::show_key_row(
                key,
                explicit_value.clone(),
                (get_default_value(&key, part, params), is_optional),
                get_unit(key.param, || law),
                params.get_size(),
                ui,
            );
            changed.extend(row.map(|value| (name, value)));
            if name == "restitution" && with_part_type!(part.kind(), P => P::HAS_MATERIAL_PRESETS) {
                changed.extend(MaterialPreset::show_buttons(ui).into_iter().flat_map(MaterialPreset::get_key_values));
            }
            if let ("velocity", Some(Value::Pair(velocity))) = (name, explicit_value) {
                let typed = rows::show_polar_row(
                    "speed, angle",
                    "The angle is anticlockwise from the right.",
                    velocity,
                    "m/s",
                    -360.0..=360.0,
                    ui,
                );
                changed.extend(typed.map(|velocity| (name, Some(Value::Pair(velocity)))));
            }
        });
    }
    changed
}

/// Edits the length of a straight wall and its angle from the horizontal. The lower end stays fixed.
fn show_slope_row(mut ends: [DVec2; 2], ui: &mut Ui) -> Option<[DVec2; 2]> {
    let upper = usize::from(ends[1].y >= ends[0].y);
    let (lower_end, offset) = (ends[1 - upper], ends[upper] - ends[1 - upper]);
    let typed =
        rows::show_polar_row("length, slope", "The lower end stays where it is.", offset.abs(), "m", 0.0..=90.0, ui)?;
    ends[upper] = lower_end + DVec2::new(typed.x.copysign(offset.x), typed.y);
    Some(ends)
}
