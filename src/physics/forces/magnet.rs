//! A central force with a limited range.

use glam::DVec2;

use crate::model::ForceLaw;

/// A central force that comes from one of the balls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attractor {
    pub ball: usize,
    pub law: ForceLaw,
    /// The force at 1 m; negative repels.
    pub strength: f64,
    /// A ball feels the force while its edge is within this distance of the centre.
    pub range: f64,
}

impl Attractor {
    /// The law's pull at `distance`, in newtons, whatever the range.
    #[inline]
    pub fn get_force(&self, distance: f64, mass: f64) -> f64 {
        match self.law {
            ForceLaw::Inverse => self.strength / distance,
            ForceLaw::InverseSquare => self.strength / (distance * distance),
            ForceLaw::Gravity => self.strength * mass / (distance * distance),
            ForceLaw::Spring => self.strength * distance,
        }
    }

    /// The work that the law does on a ball that goes from distance `from` to distance `to`.
    fn get_work(&self, from: f64, to: f64, mass: f64) -> f64 {
        match self.law {
            ForceLaw::Inverse => self.strength * libm::log(from / to),
            ForceLaw::InverseSquare | ForceLaw::Gravity => self.get_force(1.0, mass) * (from - to) / (from * to),
            ForceLaw::Spring => 0.5 * self.strength * (from - to) * (from + to),
        }
    }
}

/// The field of an [`Attractor`] at one position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Well {
    pub attractor: Attractor,
    pub centre: DVec2,
    /// Within the magnet's radius, where the laws diverge, the force falls linearly to zero.
    pub radius: f64,
}

impl Well {
    /// The distance between centres at which a ball of `radius` leaves the range.
    #[inline(always)]
    pub fn get_edge(&self, radius: f64) -> f64 {
        self.attractor.range + radius
    }

    #[inline(always)]
    pub fn is_in_range(&self, position: DVec2, radius: f64) -> bool {
        position.distance_squared(self.centre) < self.get_edge(radius) * self.get_edge(radius)
    }

    /// The pull in newtons, as if the range had no end.
    #[inline(always)]
    pub fn get_unlimited_force(&self, position: DVec2, mass: f64) -> DVec2 {
        let offset = self.centre - position;
        let distance = offset.length().max(self.radius);
        offset * (self.attractor.get_force(distance, mass) / distance)
    }

    /// The pull on a ball, in newtons.
    pub fn get_force(&self, position: DVec2, radius: f64, mass: f64) -> DVec2 {
        if self.is_in_range(position, radius) { self.get_unlimited_force(position, mass) } else { DVec2::ZERO }
    }

    /// The potential energy of a ball, which is zero out of range.
    pub fn get_potential(&self, position: DVec2, radius: f64, mass: f64) -> f64 {
        if !self.is_in_range(position, radius) {
            return 0.0;
        }
        let (distance, edge, core) = (position.distance(self.centre), self.get_edge(radius), self.radius);
        let outside = self.attractor.get_work(distance.max(core), edge.max(core), mass);
        let inside = distance.min(core).powi(2) - edge.min(core).powi(2);
        outside + 0.5 * self.attractor.get_force(core, mass) / core * inside
    }
}
