//! The analytic solution of a ball's flight, with y up.
//!
//! In a vacuum y = y₀ + v₀t − ½gt². For a vertical fall through air, with terminal speed vₜ = (g/k)^½, τ = gt/vₜ and b
//! = v₀/vₜ, the speed is vₜ·(b + tanh τ)/(1 + b·tanh τ) and the distance is (vₜ²/g)·ln(cosh τ + b·sinh τ).

use glam::DVec2;

use super::flight::FlightDynamics;
use crate::integrator::Motion;
use crate::readouts::{Reason, check_assumptions};

pub struct AnalyticFlight {
    launch: Motion,
    dynamics: FlightDynamics,
}

impl AnalyticFlight {
    pub fn new(launch: Motion, dynamics: FlightDynamics) -> Result<Self, Reason> {
        // The pattern has no `..`, so that a new force does not compile until the solution allows or rejects it.
        let FlightDynamics { gravity, growth, grounded: _, radius: _, max_radius: _, drag_factor: _ } = dynamics;
        let straight_down = launch.velocity.x == 0.0 && launch.velocity.y <= 0.0 && gravity > 0.0;
        if dynamics.get_drag_at(0.0) > 0.0 {
            check_assumptions(&[
                (straight_down, Reason::NoFormulaForThrowInAir),
                (growth == 0.0, Reason::NoFormulaForGrowthInAir),
            ])?;
        }
        Ok(Self { launch, dynamics })
    }

    pub fn get_motion_at(&self, time: f64) -> Motion {
        let (gravity, drag) = (self.dynamics.gravity, self.dynamics.get_drag_at(0.0));
        if drag == 0.0 || self.dynamics.grounded {
            return self.launch.extrapolate(self.dynamics.get_net_gravity(), time);
        }
        let terminal_speed = (gravity / drag).sqrt();
        let (tau, b) = (gravity * time / terminal_speed, -self.launch.velocity.y / terminal_speed);
        // The first form avoids cancellation for small τ, and the second avoids overflow for large τ.
        let logarithm = if tau < 1.0 {
            libm::log1p(2.0 * libm::sinh(0.5 * tau).powi(2) + b * libm::sinh(tau))
        } else {
            tau + libm::log(0.5 * (1.0 + b) + 0.5 * (1.0 - b) * libm::exp(-2.0 * tau))
        };
        let speed = terminal_speed * (b + libm::tanh(tau)) / (1.0 + b * libm::tanh(tau));
        Motion { position: self.launch.position - DVec2::Y * (logarithm / drag), velocity: DVec2::NEG_Y * speed }
    }

    /// Returns the height of the ball's underside above the floor at `time`, in metres.
    pub fn get_height_at(&self, time: f64) -> f64 {
        self.get_motion_at(time).position.y - self.dynamics.get_radius_at(time)
    }

    /// Returns the time at which the underside reaches the floor, or `None` if it never does.
    pub fn find_landing_time(&self) -> Option<f64> {
        if self.get_height_at(0.0) <= 0.0
            && self.launch.velocity.y <= 0.0
            && self.dynamics.gravity > 0.0
            && self.dynamics.growth >= 0.0
        {
            return Some(0.0);
        }
        let upper_bound = (-20..40).map(|power| 2f64.powi(power)).find(|&time| self.get_height_at(time) < 0.0)?;
        Some(super::flight::bisect_first_time(0.0, upper_bound, |time| self.get_height_at(time) < 0.0))
    }

    /// Checks that up to `time` the ball hits no side wall or ceiling, and does not grow into the floor.
    pub fn check_unobstructed(&self, time: f64, size: DVec2) -> Result<(), Reason> {
        let (vertical_speed, FlightDynamics { gravity, growth, .. }) = (self.launch.velocity.y, self.dynamics);
        // The ball's distance from each wall has its minimum at one of these times.
        let critical_times = [
            vertical_speed / gravity,
            (vertical_speed + growth) / gravity,
            (vertical_speed - growth) / gravity,
            self.dynamics.get_growth_duration(),
            time,
        ];
        let fits = critical_times.into_iter().map(|critical_time| critical_time.max(0.0).min(time)).all(|time| {
            let (position, radius) =
                (self.get_motion_at(time).position, self.dynamics.get_radius_at(time) * (1.0 - 1e-9));
            position.x >= radius
                && position.cmple(size - radius).all()
                && (self.get_motion_at(time).velocity.y <= 0.0 || position.y >= radius)
        });
        check_assumptions(&[(fits, Reason::HitsWall)])
    }
}
