//! Skips balls that are at rest.
//!
//! Each ball counts the steps for which it has been still. An island in which every ball has been still for long enough
//! is skipped whole. In a large island that is partly in motion, the still balls that are far from any moving one sleep
//! too, and are as firm as a wall to the others. A sleeper keeps its contacts and their loads, so it wakes in
//! equilibrium. The counts are the only state, and are saved.

use std::collections::HashSet;

use glam::DVec2;

use super::body::Body;
use super::cache::{CachedContact, ColliderId};
use super::config::SOLVER;
use super::context::StepContext;
use super::energy::EnergyAccumulator;
use super::scope::{IslandOutput, IslandScope};
use crate::integrator::STEP;

/// Whether any ball may sleep. Under gravitation, any movement changes the force on all.
fn is_allowed(context: &StepContext) -> bool {
    context.config.sleep && context.config.gravitation == 0.0 && context.interval.depth == 0
}

#[inline(always)]
fn is_ready(body: &Body) -> bool {
    body.state.still_step_count >= SOLVER.sleep_step_count
}

/// Counts a step for `body`, which began it at `start`. Outside a large island it has to be exactly still, so that even
/// the slowest slide or the start of a fall goes on.
#[inline(always)]
pub fn count_still_step(body: &mut Body, start: DVec2, context: &StepContext) {
    let speed_squared = body.motion.velocity.length_squared() + (body.spin * body.radius).powi(2);
    let is_still = if body.is_held || speed_squared > (SOLVER.sleep_speed_by_radius * body.radius / STEP).powi(2) {
        false
    } else if body.state.substep_rate == 0 {
        speed_squared == 0.0 && body.motion.position == start
    } else {
        let weight = context.field.gravity + context.field.get_well_acceleration(body, start, start);
        speed_squared <= weight.length_squared() * (SOLVER.sleep_speed_by_weight * STEP).powi(2)
            && !body.state.needs_depenetration
    };
    let count = &mut body.state.still_step_count;
    *count = if is_still { count.saturating_add(1).min(SOLVER.sleep_step_count) } else { 0 };
}

/// Restarts the counts of a large island that a wall drives, or that glides as a whole, however slowly.
pub fn keep_carried_island_awake(bodies: &mut [Body], is_driven: bool) {
    let is_gliding = || {
        let still = bodies.iter().filter(|body| body.state.still_step_count > 0);
        let (velocity, radius) =
            still.fold((DVec2::ZERO, 0.0), |sum, body| (sum.0 + body.motion.velocity, sum.1 + body.radius));
        velocity.length() > SOLVER.glide_speed_ratio * SOLVER.sleep_speed_by_radius * radius / STEP
    };
    if is_driven || is_gliding() {
        bodies.iter_mut().for_each(|body| body.state.still_step_count = body.state.still_step_count.min(1));
    }
}

pub fn is_island_asleep(scope: &IslandScope) -> bool {
    is_allowed(scope.context)
        && scope.get_bodies().all(is_ready)
        && !(scope.context.has_driving_walls && scope.members.iter().any(|&slot| scope.is_driven(slot)))
}

/// The impulse that a sleeper's `contact` gives the box in the interval.
pub fn get_retained_wall_impulse(contact: &CachedContact, scope: &IslandScope) -> EnergyAccumulator {
    let mut totals = EnergyAccumulator::default();
    if let ColliderId::Wall(segment) = contact.collider.unpack() {
        let force = f64::from(contact.load.normal) * scope.system.get_body(contact.ball as usize).mass;
        totals.add_wall_impulse(segment, force * scope.context.interval.duration);
    }
    totals
}

/// Leaves a sleeping island as it is.
pub fn skip_island(scope: &IslandScope, output: &mut IslandOutput) {
    for body in scope.get_bodies() {
        let mut sleeper = Body { spin: 0.0, is_asleep: true, ..*body };
        sleeper.motion.velocity = DVec2::ZERO;
        output.bodies.push(sleeper);
        output.contacts.extend(scope.cache.get_owned(body.id));
    }
    output.contacts.iter().for_each(|contact| output.report.totals += get_retained_wall_impulse(contact, scope));
}

/// Marks, for each member of a large island, whether it sleeps through this interval.
pub fn select_sleepers(scope: &IslandScope, is_asleep: &mut Vec<bool>) {
    is_asleep.clear();
    is_asleep.resize(scope.members.len(), false);
    if !is_allowed(scope.context) || !scope.sample_bodies().any(is_ready) {
        return;
    }
    // Moving balls mark the cells round them. A power of two keeps the cells the same from step to step.
    let mean_radius = scope.get_bodies().map(|body| body.radius).sum::<f64>() / scope.members.len() as f64;
    let cell_size = libm::exp2(libm::ceil(libm::log2(0.5 * SOLVER.wake_distance * mean_radius)));
    let get_cell = |point: DVec2| (point / cell_size).as_ivec2();
    let (mut cells, mut last_range) = (HashSet::new(), None);
    for (&slot, body) in scope.members.iter().zip(scope.get_bodies()) {
        if body.state.still_step_count == 0 || scope.context.has_driving_walls && scope.is_driven(slot) {
            let reach = SOLVER.wake_distance * mean_radius + body.radius + body.motion.velocity.length() * STEP;
            let [low, high] = [-reach, reach].map(|offset| get_cell(body.motion.position + offset));
            if (high - low).as_i64vec2().element_product() as usize > scope.members.len() {
                return;
            } else if last_range.replace([low, high]) != Some([low, high]) {
                cells.extend((low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| glam::IVec2::new(x, y))));
            }
        }
    }
    let mut last = None;
    for (is_asleep, body) in is_asleep.iter_mut().zip(scope.get_bodies()).filter(|(_, body)| is_ready(body)) {
        let cell = get_cell(body.motion.position);
        *is_asleep = last
            .filter(|&(last_cell, _)| last_cell == cell)
            .map_or_else(|| !cells.contains(&cell), |(_, is_far)| is_far);
        last = Some((cell, *is_asleep));
    }
}
