//! The template for the balls that the tools create.

use egui::{ComboBox, Slider, SliderClamping, Ui};
use glam::DVec2;

use super::widgets::field::build_number_field;
use crate::color::Color;
use crate::model::keys::{Mechanics, Value};
use crate::model::{Ball, MASS_RANGE, Material, RADIUS_RANGE, Tap};
use crate::scenes::balls::generator::RADIUS;
use crate::simulation::Simulation;

crate::choices! {
    #[derive(Default)]
    pub enum MaterialPreset {
        #[default]
        Plain = "plain",
        Steel = "steel",
        Rubber = "rubber",
        Glass = "glass",
        Sand = "sand",
        Ice = "ice",
    }
}

impl MaterialPreset {
    /// Shows a button for each preset but `Plain`, and returns the one that was clicked.
    pub fn show_buttons(ui: &mut Ui) -> Option<Self> {
        let row = ui.horizontal(|ui| {
            (ui.spacing_mut().button_padding.x, ui.spacing_mut().item_spacing.x) = (4.0, 2.0);
            let mut button = |preset: &Self| {
                ui.small_button(egui::RichText::new(preset.name()).small())
                    .on_hover_text("Its friction, bounce and colour")
                    .clicked()
            };
            Self::ALL[1..].iter().copied().fold(None, |clicked, preset| button(&preset).then_some(preset).or(clicked))
        });
        row.inner
    }

    /// Returns the key-value pairs that give a ball this preset's friction, restitution and colour.
    pub fn get_key_values(self) -> Vec<(&'static str, Option<Value>)> {
        let Some((_, friction, restitution, color)) = self.get_properties() else { return Vec::new() };
        let keys = [
            ("friction", Value::Number(friction)),
            ("restitution", Value::Number(restitution)),
            ("color", Value::Color(Color::from_hex(color))),
        ];
        keys.map(|(name, value)| (name, Some(value))).into()
    }

    /// Returns the density relative to a plain ball's, the friction, the restitution and the colour. Returns `None` for
    /// `Plain`, which uses the scene's values.
    fn get_properties(self) -> Option<(f64, f64, f64, u32)> {
        match self {
            Self::Plain => None,
            Self::Steel => Some((3.0, 0.3, 0.6, 0x9aa7b8)),
            Self::Rubber => Some((0.5, 0.9, 0.85, 0xe8552c)),
            Self::Glass => Some((1.0, 0.2, 0.7, 0x3fb6d8)),
            Self::Sand => Some((1.0, 0.8, 0.05, 0xdcb66c)),
            Self::Ice => Some((0.4, 0.02, 0.2, 0xaedcf5)),
        }
    }
}

#[derive(Clone, Default)]
pub struct BallTemplate {
    /// `None` until the user sets it. The default is the scene's radius, or about a third of that for sand.
    radius: Option<f64>,
    preset: MaterialPreset,
}

/// Rounds `value` to three significant digits, so that it looks like a typed number.
pub fn round_to_three_digits(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

impl BallTemplate {
    pub fn get_radius(&self, simulation: &Simulation) -> f64 {
        let default_radius = round_to_three_digits(
            simulation.params.get(&RADIUS) * if self.preset == MaterialPreset::Sand { 0.32 } else { 1.0 },
        );
        self.radius
            .unwrap_or(default_radius)
            .min(0.25 * simulation.params.get_size().min_element())
            .max(*RADIUS_RANGE.start())
    }

    /// Builds a ball from the template. A plain ball of the scene's radius has the scene's default mass.
    pub fn build_ball(&self, simulation: &Simulation) -> Ball {
        let (Some(kind), Some(balls), radius) =
            (&simulation.start.scene.balls, simulation.scene.balls(), self.get_radius(simulation))
        else {
            return Ball::default();
        };
        let properties = self.preset.get_properties();
        let mass = round_to_three_digits(
            kind.mass * (radius / simulation.params.get(&RADIUS)).powi(2) * properties.map_or(1.0, |preset| preset.0),
        );
        let (friction, restitution) =
            properties.filter(|_| kind.mechanics == Mechanics::Contact).map(|preset| (preset.1, preset.2)).unzip();
        Ball {
            radius,
            mass: mass.clamp(*MASS_RANGE.start(), *MASS_RANGE.end()),
            material: Material { friction, restitution },
            color: properties.map_or((kind.color)(balls.ball_handles().get_next_handle(0).0 as usize), |preset| {
                Color::from_hex(preset.3)
            }),
            ..Ball::default()
        }
    }

    /// Builds a tap at `position` that pours the template's balls.
    pub fn build_tap(&self, simulation: &Simulation, position: DVec2) -> Tap {
        let Ball { radius, mass, material, color, .. } = self.build_ball(simulation);
        let (position, color) =
            (position.clamp(DVec2::ZERO, simulation.params.get_size()), self.preset.get_properties().map(|_| color));
        Tap { position, radius: Some(radius), mass: Some(mass), material, color, ..Tap::default() }
    }

    pub fn show_options(&mut self, simulation: &Simulation, ui: &mut Ui) {
        let (previous_radius, world_extent) = (self.get_radius(simulation), simulation.params.get_size().min_element());
        let mut radius = previous_radius;
        ui.weak("radius");
        ui.spacing_mut().slider_width = (0.12 * ui.available_width()).min(90.0);
        ui.add(
            Slider::new(&mut radius, world_extent / 300.0..=world_extent / 6.0)
                .logarithmic(true)
                .show_value(false)
                .clamping(SliderClamping::Never),
        );
        ui.add_sized(
            [56.0, 20.0],
            build_number_field(ui.ctx(), &mut radius, *RADIUS_RANGE.start()..=0.25 * world_extent, "m"),
        );
        self.radius = (radius != previous_radius).then_some(radius).or(self.radius);
        let mut index = self.preset as usize;
        let combo_box = ComboBox::from_id_salt("substance").width(66.0);
        combo_box
            .show_index(ui, &mut index, MaterialPreset::ALL.len(), |index| MaterialPreset::NAMES[index])
            .on_hover_text(
                "What it is made of, which sets its mass, friction and bounce. A plain ball has the scene's.",
            );
        self.preset = MaterialPreset::ALL[index];
    }
}
