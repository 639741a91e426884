//! The before-and-after table of the last impact.

use egui::{Label, RichText, Ui};

use super::readouts::show_row;
use super::style::show_heading;
use crate::canvas::Theme;
use crate::readouts::{format_rounded, format_short};
use crate::scenes::balls::PairImpact;

pub fn show(impact: &PairImpact, shows_theory: bool, theme: Theme, ui: &mut Ui) {
    show_heading(ui, &format!("Last impact, at {:.2} s", impact.time), theme);
    // Values that should cancel do so only up to rounding error, which is measured against this scale.
    let velocity_scale = impact.before[0].abs().max(impact.before[1].abs());
    let cells = |quantity: &dyn Fn([f64; 2]) -> f64, scale: f64| {
        let number = |value: f64| {
            format_rounded(
                if value.abs() < 1e-9 * scale { 0.0 } else { format!("{value:.9e}").parse().unwrap_or(value) },
                4,
            )
        };
        let textbook = impact
            .textbook
            .ok()
            .filter(|_| shows_theory)
            .map_or("–".into(), |velocities| number(quantity(velocities)));
        [
            (number(quantity(impact.before)), theme.text),
            (number(quantity(impact.after)), theme.text),
            (textbook, theme.muted),
        ]
    };
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let titles = [("before", theme.accent), ("after", theme.accent), ("textbook", theme.muted)];
        show_row(ui, ("velocity (m/s)", theme.text), titles.map(|(title, color)| (title.into(), color)), 11.5);
        for ball in 0..2 {
            let name = format!("  {}, {} kg", impact.titles[ball], format_short(impact.masses[ball]));
            show_row(
                ui,
                (&name, theme.adjust_contrast(impact.colors[ball])),
                cells(&|velocities| velocities[ball], velocity_scale),
                12.5,
            );
        }
        show_row(
            ui,
            ("momentum (kg·m/s)", theme.text),
            cells(&|velocities| impact.get_momentum(velocities), impact.get_momentum([velocity_scale; 2])),
            12.5,
        );
        show_row(
            ui,
            ("kinetic energy (J)", theme.text),
            cells(&|velocities| impact.get_energy(velocities), impact.get_energy([velocity_scale; 2])),
            12.5,
        );
    });
    let reason =
        impact.textbook.err().map_or(String::new(), |reason| format!(" The formula does not hold, because {reason}."));
    let angle = impact.line.to_angle().to_degrees().round() + 0.0;
    let note =
        format!("Along the line of centres, at {angle}°; restitution {}.{reason}", format_short(impact.restitution));
    ui.add(Label::new(RichText::new(note).small().weak()).wrap());
}
