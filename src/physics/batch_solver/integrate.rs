//! Moves the bodies of one partition through the substeps, under the applied forces.
//!
//! The scheme is the semi-implicit Euler method. For a ball that nothing holds, the velocity is kept half a substep
//! behind the position, which makes it the leapfrog method and its flight exact.

use fearless_simd::{f32x4, mask32x4, prelude::*};
use glam::{DVec2, Vec2};

use super::batch::{BatchBody, BodyResult, BodyShape};
use crate::physics::body::Body;
use crate::physics::forces::Drag;
use crate::physics::problem::get_inertia_factor;
use crate::physics::scope::IslandScope;

/// The accelerations that a body has at present.
#[derive(Clone, Copy, Debug, Default)]
pub struct AppliedForces {
    /// The acceleration from all forces except drag.
    pub field: Vec2,
    pub drag: Vec2,
}

/// The substeps over which the applied forces are constant.
#[derive(Clone, Copy)]
pub struct ForceSpan {
    /// Seconds from the first kick to the mean of all the span's kicks.
    lead: f64,
    drag: Option<Drag>,
    duration: f64,
}

impl ForceSpan {
    pub fn new(scope: &IslandScope, substep_count: u32, substep_duration: f64) -> Self {
        let duration = f64::from(substep_count) * substep_duration;
        Self {
            lead: 0.5 * (duration - substep_duration),
            drag: Drag::new(scope.context.config, duration),
            duration: substep_duration,
        }
    }

    /// The forces on `body` when it has moved by `displacement` and has `velocity`.
    #[inline(always)]
    fn get_forces(self, body: &Body, displacement: DVec2, velocity: DVec2, scope: &IslandScope) -> AppliedForces {
        let (context, position) = (scope.context, body.motion.position + displacement + velocity * self.lead);
        let mut pull = DVec2::ZERO;
        if !scope.gravitation.pulls.is_empty() {
            pull = scope.gravitation.get_pull(body.id);
            for (law, relative) in scope.gravitation.get_close_pairs(body, scope.system, context.config) {
                let offset = relative.position + relative.velocity * (0.5 * context.interval.duration);
                pull += law.get_field(offset) * law.masses[1];
            }
        }
        let field = context.field.get_uniform_acceleration(body, pull)
            + context.field.get_well_acceleration(body, position, position);
        let drag = self.drag.map_or(DVec2::ZERO, |drag| drag.get_acceleration(velocity));
        AppliedForces { field: field.as_vec2(), drag: drag.as_vec2() }
    }

    /// Returns `body` with its first kick applied, together with its shape and its forces.
    #[inline(always)]
    pub fn start_body(self, body: &Body, scope: &IslandScope) -> (BatchBody, BodyShape, AppliedForces) {
        let forces = self.get_forces(body, DVec2::ZERO, body.motion.velocity, scope);
        let kick = forces.get_kick(self.duration);
        let velocity = body.motion.velocity.as_vec2() - kick * get_stagger(body, scope);
        let state = BatchBody {
            velocity: [velocity.x + kick.x, velocity.y + kick.y, velocity.x, velocity.y],
            rim_speed: [(body.spin * body.radius) as f32; 2],
            displacement: [0.0; 2],
        };
        let shape = BodyShape {
            position: BodyShape::split_position(body.motion.position),
            radius: body.radius as f32,
            weight: forces.field.length(),
            inverse_masses: [1.0, get_inertia_factor(body, scope.context)].map(|it| ((it * body.mass) as f32).recip()),
        };
        (state, shape, forces)
    }

    /// Replaces the forces on a body that has just been advanced, and returns the heat to add for its drag so far.
    #[inline]
    pub fn update_body(
        self,
        body: &Body,
        state: &mut BatchBody,
        forces: &mut AppliedForces,
        scope: &IslandScope,
    ) -> f64 {
        let [displacement, velocity] =
            [&state.displacement, &state.velocity[2..]].map(|it| Vec2::from_slice(it).as_dvec2());
        let earlier = std::mem::replace(forces, self.get_forces(body, displacement, velocity, scope));
        let change = forces.get_kick(self.duration) - earlier.get_kick(self.duration);
        (Vec2::from_slice(&state.velocity) + change).write_to_slice(&mut state.velocity);
        // At the end, the last drag is counted over the whole displacement.
        body.mass * (forces.drag - earlier.drag).as_dvec2().dot(displacement)
    }
}

impl AppliedForces {
    #[inline(always)]
    pub fn get_kick(self, duration: f64) -> Vec2 {
        (self.field + self.drag) * duration as f32
    }
}

/// The fraction of a kick by which the solver's velocity for `body` is behind the true one.
#[inline(always)]
pub fn get_stagger(body: &Body, scope: &IslandScope) -> f32 {
    let is_constrained = body.state.is_supported | scope.system.has_links(body);
    if is_constrained { 0.0 } else { 0.5 }
}

/// Moves the bodies through a substep of `duration`. Repeating each one's last change of velocity then applies the next
/// substep's forces and warm start without a sweep. `results` is empty if nothing can change a spin.
#[inline(always)]
pub fn advance_bodies<S: Simd>(simd: S, bodies: &mut [BatchBody], results: &mut [BodyResult], duration: f32) {
    let (is_first_half, zero) = (mask32x4::from_bitmask(simd, 0b0011), f32x4::splat(simd, 0.0));
    for body in &mut *bodies {
        let halves = bytemuck::cast_mut::<_, [[f32; 4]; 2]>(body);
        let (velocity, rest) = (f32x4::load_array_ref(simd, &halves[0]), f32x4::load_array_ref(simd, &halves[1]));
        let swapped = velocity.slide::<2>(velocity);
        halves[0] = is_first_half.select(velocity + (velocity - swapped), swapped).to_array();
        halves[1] = (rest + is_first_half.select(zero, swapped * duration)).to_array();
    }
    for (BatchBody { rim_speed, .. }, result) in bodies.iter_mut().zip(results) {
        let [present, previous] = *rim_speed;
        (*rim_speed, result.rim_travel) =
            ([present + (present - previous), present], result.rim_travel + present * duration);
    }
}
