//! A ball's physical state and the limits on its values.

use std::ops::RangeInclusive;

use glam::DVec2;

use crate::color::Color;
use crate::integrator::Motion;

pub const MAX_BALL_COUNT: usize = 2_000_000;
/// Metres.
pub const RADIUS_RANGE: RangeInclusive<f64> = 1e-5..=5e4;
/// Kilograms.
pub const MASS_RANGE: RangeInclusive<f64> = 1e-6..=1e12;
/// In m/s along each axis. Limiting speed to that of light keeps every product finite.
pub const MAX_SPEED: f64 = 299_792_458.0;
/// Radians per second.
pub const MAX_SPIN: f64 = 1e14;
/// Radians.
pub const MAX_ANGLE: f64 = 1e24;

/// The surface properties of a ball or a wall. Each one that is set overrides the scene's parameter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Material {
    /// Coulomb's coefficient μ.
    pub friction: Option<f64>,
    /// The fraction of the approach speed that an impact returns, from 0 to 1.
    pub restitution: Option<f64>,
}

impl Material {
    /// Returns the material of a contact between two surfaces. If both set a property, the smaller value applies.
    #[inline(always)]
    #[doc(hidden)]
    pub fn combine(self, other: Self) -> Self {
        let smaller = |a: Option<f64>, b: Option<f64>| a.zip(b).map(|(a, b)| a.min(b)).or(a).or(b);
        Self {
            friction: smaller(self.friction, other.friction),
            restitution: smaller(self.restitution, other.restitution),
        }
    }
}

/// A disc. By default it has a radius of 0.5 m and a mass of 1 kg, and is at rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ball {
    /// The centre, in metres.
    pub position: DVec2,
    /// In m/s.
    pub velocity: DVec2,
    /// Radians, anticlockwise. It is not wrapped, so it counts whole turns.
    pub angle: f64,
    /// The angular velocity in rad/s, anticlockwise.
    pub spin: f64,
    /// In metres.
    pub radius: f64,
    /// In kilograms.
    pub mass: f64,
    /// I/mr². If set, it overrides the scene's `inertia`.
    pub inertia: Option<f64>,
    /// Its own friction and restitution, if any.
    pub material: Material,
    /// A fixed ball is a peg: nothing moves it.
    pub fixed: bool,
    /// The colour in which it is drawn.
    pub color: Color,
}

impl Default for Ball {
    fn default() -> Self {
        Self {
            position: DVec2::ZERO,
            velocity: DVec2::ZERO,
            angle: 0.0,
            spin: 0.0,
            radius: 0.5,
            mass: 1.0,
            inertia: None,
            material: Material::default(),
            fixed: false,
            color: Color::TURQUOISE,
        }
    }
}

impl Ball {
    /// Returns a ball of 1 kg at rest, with its centre at `position`.
    pub fn new(position: DVec2, radius: f64) -> Self {
        Self { position, radius, ..Self::default() }
    }

    #[doc(hidden)]
    pub fn get_motion(&self) -> Motion {
        Motion { position: self.position, velocity: self.velocity }
    }

    /// Returns the translational kinetic energy, in joules.
    pub fn get_kinetic_energy(&self) -> f64 {
        0.5 * self.mass * self.velocity.length_squared()
    }

    #[doc(hidden)]
    pub fn get_spin_energy(&self, scene_inertia: f64) -> f64 {
        0.5 * self.inertia.unwrap_or(scene_inertia) * self.mass * (self.radius * self.spin).powi(2)
    }

    #[doc(hidden)]
    pub fn has_rotation(&self) -> bool {
        self.angle != 0.0 || self.spin != 0.0
    }
}

/// Clamps `position` so that a ball of `radius` lies wholly inside a box of `size`.
pub fn clamp_to_box(position: DVec2, radius: f64, size: DVec2) -> DVec2 {
    position.min(size - radius).max(DVec2::splat(radius))
}

/// Clamps each component of `velocity` to ±[`MAX_SPEED`].
#[inline(always)]
pub fn clamp_velocity(velocity: DVec2) -> DVec2 {
    velocity.clamp(DVec2::splat(-MAX_SPEED), DVec2::splat(MAX_SPEED))
}
