//! A tap, which emits balls.

use std::sync::Arc;

use glam::DVec2;

use super::listed::{BALL_ANGLE, BALL_MASS, BALL_RADIUS, BALL_SPIN, VELOCITY_RANGE};
use crate::color::Color;
use crate::model::ball::Material;
use crate::model::keys::{PartKey, key};
use crate::model::params::{COORDINATE_RANGE, FRICTION, INERTIA, Param, RESTITUTION};
use crate::model::part::{KindInfo, Part};
use crate::model::similarity::Similarity;

const RATE: Param = Param::real("rate", 2.0, "/s", 0.0..=1e4, "Balls a second.").with_slider(0.0..=60.0);

/// A source that emits balls at a steady rate.
#[derive(Clone, Debug, PartialEq)]
pub struct Tap {
    /// Its name in the window and in readouts.
    pub name: Option<Arc<str>>,
    /// Where the balls appear, in metres.
    pub position: DVec2,
    /// Their initial velocity, in m/s.
    pub velocity: DVec2,
    /// The width of the fan of launch directions, in degrees.
    pub spread: f64,
    /// Balls per second.
    pub rate: f64,
    /// The number of balls after which it stops. The default is no limit.
    pub total: Option<f64>,
    /// The radius of each ball. The default is the parameter `radius`.
    pub radius: Option<f64>,
    /// The mass of each ball, in kilograms.
    pub mass: Option<f64>,
    /// See [`Ball::angle`](crate::model::Ball::angle).
    pub angle: Option<f64>,
    /// See [`Ball::spin`](crate::model::Ball::spin).
    pub spin: Option<f64>,
    /// See [`Ball::inertia`](crate::model::Ball::inertia).
    pub inertia: Option<f64>,
    /// The surface of each ball.
    pub material: Material,
    /// The colour of each ball.
    pub color: Option<Color>,
}

impl Default for Tap {
    fn default() -> Self {
        Self {
            name: None,
            position: DVec2::ZERO,
            velocity: DVec2::ZERO,
            spread: 0.0,
            rate: RATE.default,
            total: None,
            radius: None,
            mass: None,
            angle: None,
            spin: None,
            inertia: None,
            material: Material::default(),
            color: None,
        }
    }
}

impl Part for Tap {
    const INFO: KindInfo = KindInfo::new("tap", "taps", 256);
    const KEYS: &'static [PartKey<Self>] = &[
        key!(Param::label("name", "Shown beside the tap."), Text, name),
        PartKey {
            required: true,
            ..key!(Param::real("position", 0.0, "m", COORDINATE_RANGE, "Where its mouth is."), Pair, position)
        },
        key!(Param::real("velocity", 0.0, "m/s", VELOCITY_RANGE, "That of each ball as it leaves."), Pair, velocity),
        key!(
            Param::real("spread", 0.0, "°", 0.0..=360.0, "The balls leave in a fan this wide, at random."),
            Number,
            spread
        ),
        key!(RATE, Number, rate),
        key!(Param::integer("total", 0, 0..=1_000_000_000, "Balls in all; by default there is no end."), Number, total),
        key!(BALL_RADIUS, Number, radius),
        key!(BALL_MASS, Number, mass),
        key!(BALL_ANGLE, Number, angle),
        key!(BALL_SPIN, Number, spin),
        PartKey { overrides: true, ..key!(FRICTION, Number, material.friction) },
        PartKey { overrides: true, ..key!(RESTITUTION, Number, material.restitution) },
        PartKey { overrides: true, ..key!(INERTIA, Number, inertia) },
        key!(Param::label("color", "The colour of its balls."), Color, color),
    ];

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn transform(&mut self, similarity: &Similarity, size: DVec2) {
        self.radius = self.radius.map(|radius| similarity.transform_disc(self.position, radius, size).1);
        self.position = similarity.transform_point(self.position).clamp(DVec2::ZERO, size);
        self.velocity = similarity.rotate_vector(self.velocity);
    }

    fn get_position(&self) -> Option<DVec2> {
        Some(self.position)
    }
}
