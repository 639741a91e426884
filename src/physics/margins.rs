//! The margins of the swept discs: how far a ball is expected to stray from straight flight, and how far it did.

use glam::DVec2;

use super::body::Body;
use super::broad_phase::Escape;
use super::config::SOLVER;
use super::context::StepContext;
use super::gravitation::Gravitation;
use super::scope::{IslandOutput, IslandScope};
use super::system::System;

/// A bound on how far `body` strays from straight flight in the interval, if it meets nothing.
#[inline(always)]
pub fn get_margin(body: &Body, system: &System, context: &StepContext, gravitation: &Gravitation) -> f64 {
    if body.is_static() {
        return 0.0;
    }
    let (StepContext { field, config, .. }, position, duration) =
        (context, body.motion.position, context.interval.duration);
    let pull = gravitation.get_pull(body.id) + field.get_well_acceleration(body, position, position);
    let mut acceleration = field.get_uniform_acceleration(body, pull).abs().element_sum();
    if config.has_drag() {
        acceleration +=
            config.slowdown + config.cloth + (config.damping).min(duration.recip()) * body.motion.velocity.length();
    }
    // Five eighths covers the end of the parabola, and the bulge that the solvers add to it.
    let get_deviation = |acceleration: f64| 0.625 * acceleration * duration * duration;
    let mut margin = get_deviation(acceleration);
    let (mut field, mut max_speed_squared) = (DVec2::ZERO, 0f64);
    for (law, relative) in gravitation.get_close_pairs(body, system, config) {
        let fraction = law.masses[1] / (law.masses[0] + law.masses[1]);
        let pull = law.get_field(relative.position) * law.masses[1];
        // However hard it is pulled, a ball in orbit only turns its velocity round.
        let orbit_speed_squared = pull.dot(relative.position) * fraction;
        let speed_squared = (fraction * fraction * relative.velocity.length_squared()).max(orbit_speed_squared);
        let is_turned_round = pull.length_squared() * duration * duration > speed_squared;
        field += if is_turned_round { DVec2::ZERO } else { pull };
        let deflection = if is_turned_round { 2.0 } else { SOLVER.expected_deflection };
        max_speed_squared = max_speed_squared.max(speed_squared * deflection * deflection);
    }
    if max_speed_squared > 0.0 {
        margin += get_deviation(field.length()) + max_speed_squared.sqrt() * duration;
    }
    margin + body.radius * if body.state.substep_rate > 0 { SOLVER.large_island_margin } else { SOLVER.base_margin }
}

/// Adds to `escapes` each member that left its swept disc.
pub fn find_escapes(scope: &IslandScope, output: &IslandOutput, round: u32, escapes: &mut Vec<Escape>) {
    let duration = scope.context.interval.duration;
    let members = scope.members.iter().zip(scope.get_bodies()).zip(&output.deviations);
    // Each round changes what happens, so later rounds allow for more than the last one showed.
    let growth = SOLVER.margin_growth * f64::from(1 + round / 2);
    for ((&slot, body), &deviation) in members {
        if scope.broad_phase.has_escaped(slot as usize, body, deviation, duration) {
            let margin = (growth * deviation).min(scope.context.config.size.length() + deviation);
            escapes.push(scope.broad_phase.make_escape(slot, body, margin, duration));
        }
    }
}
