//! When things in free flight touch.
//!
//! A gap is positive while two things are apart. Its rate and acceleration are positive when they
//! open it. A gap that is already negative counts as just touching.

use glam::DVec2;

use crate::integrator::Motion;

/// A parabola, given by the motion on it at time zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trajectory {
    pub start: Motion,
    pub acceleration: DVec2,
}

impl Trajectory {
    #[inline(always)]
    pub fn from_position(position: DVec2) -> Self {
        Self { start: Motion { position, velocity: DVec2::ZERO }, acceleration: DVec2::ZERO }
    }

    #[inline(always)]
    pub fn get_motion(self, time: f64) -> Motion {
        self.start.extrapolate(self.acceleration, time)
    }

    /// The same parabola, with time counted from `time`.
    #[inline(always)]
    pub fn advance(self, time: f64) -> Self {
        Self { start: self.get_motion(time), ..self }
    }
}

impl std::ops::Sub for Trajectory {
    type Output = Self;

    /// The trajectory of `self` as it is seen from `other`.
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { start: self.start - other.start, acceleration: self.acceleration - other.acceleration }
    }
}

/// When `gap + rate·t + ½·acceleration·t²` next closes; infinite if it never does.
#[inline]
pub fn find_closing_time(gap: f64, rate: f64, acceleration: f64) -> f64 {
    let gap = gap.max(0.0);
    let discriminant = rate * rate - 2.0 * acceleration * gap;
    // Each branch takes the form of the root that subtracts nothing, so no digits are lost.
    if rate < 0.0 && discriminant >= 0.0 {
        2.0 * gap / (discriminant.sqrt() - rate)
    } else if acceleration < 0.0 {
        (rate + discriminant.sqrt()) / -acceleration
    } else {
        f64::INFINITY
    }
}

/// Rules out, without a square root, most balls that do not come within `reach` in `horizon` seconds.
/// The path must cross the tangent plane before it can touch the circle.
#[inline(always)]
pub fn may_enter_circle(Trajectory { start, acceleration }: Trajectory, reach: f64, horizon: f64) -> bool {
    // x − |x| is twice min(x, 0) without a branch.
    let rates = DVec2::new(start.position.dot(start.velocity), start.position.dot(acceleration) * (0.5 * horizon));
    let closing = (rates - rates.abs()).element_sum();
    (closing < 0.0) & (start.position.length_squared() + closing * horizon <= reach * reach)
}

/// Returns when two balls whose radii add up to `reach` touch. A result greater than `horizon` means no contact.
#[inline(always)]
pub fn find_circle_entry_time(relative: Trajectory, reach: f64, horizon: f64) -> f64 {
    if !may_enter_circle(relative, reach, horizon) {
        return f64::INFINITY;
    } else if relative.acceleration != DVec2::ZERO {
        return find_curved_entry_time(relative, reach, horizon);
    }
    // Half the squared distance is a parabola in time.
    let Motion { position, velocity } = relative.start;
    let (gap, rate) = (0.5 * (position.length_squared() - reach * reach), position.dot(velocity));
    find_closing_time(gap, rate, velocity.length_squared())
}

/// The root of a quartic, by advancing as far as either of two bounds shows to be safe. That never
/// oversteps, and converges as fast as Newton's method.
fn find_curved_entry_time(relative: Trajectory, reach: f64, horizon: f64) -> f64 {
    let acceleration = relative.acceleration;
    advance_conservatively(horizon, |time| {
        let Motion { position, velocity } = relative.get_motion(time);
        let (distance, rate, pull) = (position.length(), position.dot(velocity), position.dot(acceleration));
        let to_tangent = find_closing_time(distance * (distance - reach), rate, pull);
        // A path that grazes the circle crosses each tangent immediately, so only this bound makes progress.
        let least_bend = velocity.length_squared() + pull + velocity.dot(acceleration).min(0.0) * (horizon - time);
        to_tangent.max(find_closing_time(0.5 * (distance - reach) * (distance + reach), rate, least_bend))
    })
}

/// Returns when a point inside a circle about the origin reaches it. A result greater than `horizon` means never.
pub fn find_circle_exit_time(trajectory: Trajectory, radius: f64, horizon: f64) -> f64 {
    let pull = trajectory.acceleration.length();
    advance_conservatively(horizon, |time| {
        let Motion { position, velocity } = trajectory.get_motion(time);
        let fastest = velocity.length() + pull * (horizon - time);
        let gap = 0.5 * (radius * radius - position.length_squared());
        find_closing_time(gap, -position.dot(velocity), -(fastest * fastest + radius * pull))
    })
}

/// Adds up the delays that are known to be safe until they vanish, or pass `horizon`.
#[inline(always)]
fn advance_conservatively(horizon: f64, get_safe_delay: impl Fn(f64) -> f64) -> f64 {
    let mut time = 0.0;
    for _ in 0..40 {
        let delay = get_safe_delay(time);
        time += delay;
        if time > horizon || delay < 1e-12 {
            break;
        }
    }
    time
}
