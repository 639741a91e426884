//! A damped spring: one compliant row.
//!
//! The direct solver integrates it by the trapezoidal rule, which keeps its energy at any stiffness. Over a substep h
//! in which the stretch goes from s to s + Δs, its impulse is h·k·(s + Δs/2) + c·Δs, and its heat is c·Δs²/h.

use super::row::ImpulseBounds;
use crate::model::ResolvedLink;
use crate::physics::config::SOLVER;

#[derive(Clone, Copy, Debug)]
pub struct Spring {
    pub length: f64,
    pub stiffness: f64,
    pub damping: f64,
}

impl Spring {
    /// A rod or a rope gives a spring with zero stiffness.
    pub fn from_link(&ResolvedLink { length, stiffness, damping, .. }: &ResolvedLink) -> Self {
        Self { length, stiffness, damping }
    }

    /// Its tension at `stretch`, while that grows at `rate`.
    pub fn get_tension(&self, stretch: f64, rate: f64) -> f64 {
        self.stiffness * stretch + self.damping * rate
    }

    /// The energy that it stores with its ends `distance` apart.
    pub fn get_energy(&self, distance: f64) -> f64 {
        0.5 * self.stiffness * (distance - self.length).powi(2)
    }

    /// The mass scale and the impulse for each metre of stretch, for a substep of the batch solver. That is explicit,
    /// and so keeps the energy, unless the spring is too stiff for `duration` between ends of reduced `mass`.
    pub fn get_batch_coefficients(&self, mass: f64, duration: f64) -> (f64, f64) {
        let is_explicit = self.stiffness * duration * duration <= mass * SOLVER.max_explicit_phase.powi(2);
        let gain = duration * (self.damping + if is_explicit { 0.0 } else { duration * self.stiffness });
        (gain / (mass + gain), mass / (mass + gain) * duration * self.stiffness)
    }

    /// The bounds, compliance and target of a row that gives half of that impulse, from `stretch` over `duration`.
    pub fn get_half_step_row(&self, stretch: f64, duration: f64) -> (ImpulseBounds, f64, f64) {
        let gain = 0.5 * duration * (0.5 * duration * self.stiffness + self.damping);
        if gain > 0.0 {
            (ImpulseBounds::BILATERAL, gain.recip(), 0.5 * duration * self.stiffness * stretch / gain)
        } else {
            (ImpulseBounds::Range(0.0, 0.0), 0.0, 0.0)
        }
    }

    /// The heat of stretching at `rate` for `duration`.
    pub fn get_heat(&self, rate: f64, duration: f64) -> f64 {
        self.damping * rate * rate * duration
    }

    /// The faster of its angular frequency and its relaxation rate, between ends whose inverse masses add up to
    /// `inverse_mass`.
    pub fn get_response_rate(&self, inverse_mass: f64) -> f64 {
        (self.stiffness * inverse_mass).sqrt().max(self.damping * inverse_mass)
    }

    /// Whether its damper stops any relative motion faster than a substep can follow.
    pub fn is_rigid(&self, inverse_mass: f64) -> bool {
        let rate = self.damping * inverse_mass;
        rate > SOLVER.rigid_damping_rate && rate * rate > self.stiffness * inverse_mass
    }
}
