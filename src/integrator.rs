//! The fixed-timestep clock and the integration schemes that every scene runs on.

use std::ops::{Add, Mul, Sub};

use glam::DVec2;

/// The number of steps in one simulated second.
pub const STEPS_PER_SECOND: u64 = 60;
/// The fixed step, in seconds.
pub const STEP: f64 = 1.0 / STEPS_PER_SECOND as f64;

/// Returns the simulated time after `steps` steps. Counting steps, instead of summing times, avoids drift in long runs.
pub fn steps_to_seconds(steps: u64) -> f64 {
    steps as f64 / STEPS_PER_SECOND as f64
}

/// Returns the whole number of steps nearest to `seconds`.
pub fn seconds_to_steps(seconds: f64) -> u64 {
    (seconds * STEPS_PER_SECOND as f64).round() as u64
}

/// Interpolates linearly from `from` to `to` by `fraction`. Unlike glam's `lerp`, it exactly preserves a coordinate
/// that is equal at both ends.
#[inline(always)]
pub fn interpolate<V, S>(from: V, to: V, fraction: S) -> V
where
    V: Copy + Add<Output = V> + Sub<Output = V> + Mul<S, Output = V>,
{
    from + (to - from) * fraction
}

/// An accumulator that converts frame times of any length into whole steps.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    /// The steps that are due but not yet taken, including a fractional part.
    pending_steps: f64,
}

impl Clock {
    /// Longer frames are clamped to this, because catching up on a whole stall would stall the next frame too.
    pub const MAX_FRAME_SECONDS: f64 = 0.1;

    /// Adds a frame of `frame_seconds`, played at `speed` times real time.
    pub fn add_frame(&mut self, frame_seconds: f64, speed: f64) {
        self.pending_steps += frame_seconds.clamp(0.0, Self::MAX_FRAME_SECONDS) * speed / STEP;
    }

    /// Removes one step from the accumulator if a whole one is pending, and returns whether it did.
    pub fn take_step(&mut self) -> bool {
        let due = self.pending_steps >= 1.0;
        self.pending_steps -= f64::from(due);
        due
    }

    /// Discards the pending whole steps, so that simulated time slows down instead of building a backlog.
    pub fn discard_backlog(&mut self) {
        self.pending_steps = self.pending_steps.fract();
    }

    /// Returns the interpolation factor for drawing, between the previous state (0) and the current one (1).
    pub fn get_blend(&self) -> f64 {
        self.pending_steps.min(1.0)
    }
}

/// A position and a velocity.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[repr(C)]
pub struct Motion {
    pub position: DVec2,
    pub velocity: DVec2,
}

impl Motion {
    /// Returns the exact motion after `time` seconds of constant `acceleration`.
    #[inline(always)]
    pub fn extrapolate(self, acceleration: DVec2, time: f64) -> Self {
        Self {
            position: self.position + (self.velocity + acceleration * (0.5 * time)) * time,
            velocity: self.velocity + acceleration * time,
        }
    }
}

impl Sub for Motion {
    type Output = Self;

    /// Returns the motion of `self` relative to `other`.
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { position: self.position - other.position, velocity: self.velocity - other.velocity }
    }
}

/// Takes one step of Chin's fourth-order symplectic scheme, in Omelyan's gradient-free form, and returns the final
/// motion and acceleration. The scheme is time-symmetric and its kicks are along `field`, so a central field conserves
/// angular momentum up to rounding.
#[inline(always)]
pub fn integrate_symplectic(
    from: Motion,
    acceleration: DVec2,
    step: f64,
    field: impl Fn(DVec2) -> DVec2,
) -> (Motion, DVec2) {
    let velocity = from.velocity + acceleration * (step / 6.0);
    let middle = from.position + velocity * (0.5 * step);
    let velocity = velocity + field(middle + field(middle) * (step * step / 24.0)) * (step * (2.0 / 3.0));
    let position = middle + velocity * (0.5 * step);
    let acceleration = field(position);
    (Motion { position, velocity: velocity + acceleration * (step / 6.0) }, acceleration)
}

/// The equation of motion that a [`Scheme`] integrates.
pub trait Dynamics {
    /// Returns the acceleration at `time` seconds into the step.
    fn get_acceleration(&self, time: f64, motion: Motion) -> DVec2;
    /// Returns the rate at which the velocity relaxes, in 1/s. An explicit scheme needs steps much shorter than its
    /// inverse.
    fn get_stiffness(&self, time: f64, motion: Motion) -> f64;
}

crate::choices! {
    /// An integration scheme, which advances a [`Motion`] by one step.
    pub enum Scheme {
        Adaptive = "adaptive",
        Euler = "euler",
        SemiImplicit = "semi-implicit",
        Verlet = "verlet",
        Rk4 = "rk4",
    }
}

impl Scheme {
    #[inline]
    pub fn advance(self, from: Motion, step: f64, dynamics: &impl Dynamics) -> Motion {
        let Motion { position, velocity } = from;
        match self {
            Self::Adaptive => integrate_adaptive(from, step, dynamics),
            Self::Rk4 => integrate_runge_kutta(from, 0.0, step, dynamics),
            Self::Euler => Motion {
                position: position + velocity * step,
                velocity: velocity + dynamics.get_acceleration(0.0, from) * step,
            },
            Self::SemiImplicit => {
                let velocity = velocity + dynamics.get_acceleration(0.0, from) * step;
                Motion { position: position + velocity * step, velocity }
            }
            Self::Verlet => {
                // Drag depends on velocity, so the second acceleration is evaluated at a predicted velocity.
                let first = dynamics.get_acceleration(0.0, from);
                let predicted = from.extrapolate(first, step);
                let second = dynamics.get_acceleration(step, predicted);
                Motion { velocity: velocity + (first + second) * (0.5 * step), ..predicted }
            }
        }
    }
}

fn integrate_runge_kutta(from: Motion, start: f64, step: f64, dynamics: &impl Dynamics) -> Motion {
    let slope = |time: f64, (velocity, acceleration): (DVec2, DVec2)| {
        let probe = Motion { position: from.position + velocity * time, velocity: from.velocity + acceleration * time };
        (probe.velocity, dynamics.get_acceleration(start + time, probe))
    };
    let k1 = slope(0.0, Default::default());
    let k2 = slope(0.5 * step, k1);
    let k3 = slope(0.5 * step, k2);
    let k4 = slope(step, k3);
    Motion {
        position: from.position + (k1.0 + 2.0 * (k2.0 + k3.0) + k4.0) * (step / 6.0),
        velocity: from.velocity + (k1.1 + 2.0 * (k2.1 + k3.1) + k4.1) * (step / 6.0),
    }
}

/// Integrates with Runge-Kutta substeps that are short enough to stay accurate under any drag.
fn integrate_adaptive(from: Motion, step: f64, dynamics: &impl Dynamics) -> Motion {
    const RELAXATION_PER_SUBSTEP: f64 = 0.2;
    const MAX_SUBSTEPS: usize = 400;
    let (mut motion, mut time) = (from, 0.0);
    for _ in 0..MAX_SUBSTEPS {
        let substep = RELAXATION_PER_SUBSTEP / dynamics.get_stiffness(time, motion);
        if substep >= step - time {
            return integrate_runge_kutta(motion, time, step - time, dynamics);
        }
        motion = integrate_runge_kutta(motion, time, substep, dynamics);
        time += substep;
    }
    // Eighty relaxation times have passed, so the velocity is terminal and stays constant for the rest of the step.
    motion.extrapolate(DVec2::ZERO, step - time)
}
