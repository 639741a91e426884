//! The laws of contact, each stated once for both solvers and for the `drop` scene.
//!
//! - **Restitution (Newton).** Two parts that meet at speed w separate at e·w, if that rebound could be seen. Otherwise
//!   they come to rest on each other.
//! - **Friction (Coulomb).** The tangential impulse opposes slip, and is at most μ times the normal impulse.
//! - **Rolling resistance.** The angular impulse opposes rolling, and is at most `rolling` times the smaller radius
//!   times the normal impulse. It is the friction law applied to a different velocity.

use super::config::SOLVER;
use super::simd::Real;
use crate::integrator::STEP;

/// The square of the slowest approach speed that bounces.
///
/// A rebound at speed e·w against the acceleration `pressing` lasts 2·e·w/`pressing`. It can be seen if it outlasts a
/// step, or rises by a noticeable fraction of `size`, the smaller radius. With nothing pressing, every touch bounces.
#[inline(always)]
pub fn get_bounce_threshold<T: Real>(restitution: T, pressing: T, size: T) -> T {
    let inelastic = size.make_constant(0.5) / restitution.get_max(size.make_constant(SOLVER.min_threshold_restitution));
    let factor = restitution.select_below(1.0, inelastic, size.make_constant(0.5 * SOLVER.min_elastic_rebound));
    let fall =
        (pressing * size.make_constant(STEP * STEP)).get_min(size * size.make_constant(SOLVER.min_visible_rebound));
    factor * factor * pressing * fall
}

/// Whether two parts that close at `speed` bounce. See [`get_bounce_threshold`].
#[inline(always)]
pub fn is_bounce(speed: f64, restitution: f64, pressing: f64, size: f64) -> bool {
    speed > 0.0 && speed * speed > get_bounce_threshold(restitution, pressing, size)
}

/// The separation speed after a bounce at `approach_speed`.
#[inline(always)]
pub fn get_rebound_speed<T: Real>(approach_speed: T, restitution: T) -> T {
    approach_speed * restitution
}

/// The `requested` friction or rolling impulse, limited to `coefficient` times `normal_impulse`.
#[inline(always)]
pub fn limit_friction<T: Real>(requested: T, coefficient: T, normal_impulse: T) -> T {
    let limit = coefficient * normal_impulse;
    requested.get_min(limit).get_max(limit.make_constant(0.0) - limit)
}

/// The energy that `impulse` takes from the relative motion along its row, whose rate goes from `before` to `after`.
#[inline(always)]
pub fn get_absorbed_energy<T: Real>(impulse: T, before: T, after: T) -> T {
    impulse * (before + after) * impulse.make_constant(-0.5)
}
