//! A numeric field that can be typed in or dragged.

use std::ops::RangeInclusive;

use anyhow::{Result, anyhow};
use egui::{Context, DragValue, Id};

use crate::readouts::format_short;

/// The key in egui's temporary data that holds the validation result of the last typed number, until
/// [`take_validation_result`] takes it.
const VALIDATION_KEY: &str = "verdict";

pub fn build_number_field<'a>(
    context: &Context,
    value: &'a mut f64,
    limits: RangeInclusive<f64>,
    unit: &'a str,
) -> DragValue<'a> {
    build_field_without_suffix(context, value, limits, unit).suffix(if unit.is_empty() {
        String::new()
    } else {
        format!(" {unit}")
    })
}

/// Builds a field that accepts `unit` after the number, but does not display it.
pub fn build_field_without_suffix<'a>(
    context: &Context,
    value: &'a mut f64,
    limits: RangeInclusive<f64>,
    unit: &'a str,
) -> DragValue<'a> {
    let speed = (value.abs() * 0.01).max(1e-3);
    let (context, shown) = (context.clone(), format_short(*value));
    DragValue::new(value)
        .range(limits.clone())
        .clamp_existing_to_range(false)
        .speed(speed)
        .update_while_editing(false)
        .custom_formatter(|value, _| format_short(value))
        .custom_parser(move |text| {
            // egui parses the displayed text when a field loses focus, and that must not round the value.
            if text == shown || text.trim().is_empty() {
                return None;
            }
            let number = parse_number(text, unit).filter(|number| limits.contains(number));
            let range = format!("{} to {} {unit}", format_short(*limits.start()), format_short(*limits.end()));
            let error = number
                .is_none()
                .then(|| format!("`{text}` was not taken: type a number from {}, like 0.5", range.trim_end()));
            context.data_mut(|data| data.insert_temp(Id::new(VALIDATION_KEY), error));
            number
        })
}

/// Parses a number with an optional `unit`. A comma is a decimal separator unless it could be a thousands separator.
fn parse_number(text: &str, unit: &str) -> Option<f64> {
    let text = text.trim();
    let text = text.strip_suffix(unit).unwrap_or(text).trim_end();
    match text.split_once(',') {
        Some((whole, fraction)) if fraction.len() != 3 || whole == "0" => format!("{whole}.{fraction}").parse().ok(),
        _ => text.parse().ok(),
    }
}

/// Returns whether the number that was just typed is valid, or `None` if nothing was typed.
pub fn take_validation_result(context: &Context) -> Option<Result<()>> {
    let error = context.data_mut(|data| data.remove_temp::<Option<String>>(Id::new(VALIDATION_KEY)))?;
    Some(error.map_or(Ok(()), |text| Err(anyhow!(text))))
}
