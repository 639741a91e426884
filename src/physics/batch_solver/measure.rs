//! Prepares the contact rows of a set from their bodies and records, eight at a time.

use fearless_simd::{Level, dispatch, f32x8, prelude::*, u32x8};

use super::batch::{BatchBody, BodyShape, ColorGroup, ContactRows, RowKind, RowSet};
use super::lanes::{gather_differences, gather_rows};
use super::partition::{ContactRecord, IntervalLimits};
use super::softness::Softness;
use crate::integrator::STEP;
use crate::physics::config::SOLVER;
use crate::physics::laws::get_bounce_threshold;
use crate::physics::simd::Lanes;

pub struct ContactMeasurer<'a> {
    /// `bodies` and `shapes` are indexed by the body indices in the set's rows.
    pub bodies: &'a [BatchBody],
    pub shapes: &'a [BodyShape],
    pub records: &'a [ContactRecord],
    pub softness: Softness,
    pub rows: ContactRows,
    /// The partition's minimum contact size, in metres.
    pub min_size: f32,
}

#[inline(always)]
fn load_columns<S: Simd>(simd: S, [a, b, c, d]: [Lanes; 4]) -> [f32x8<S>; 4] {
    [a.load(simd), b.load(simd), c.load(simd), d.load(simd)]
}

impl ContactMeasurer<'_> {
    /// Adds the relative speeds of pairs to `limits`. Surface rows must already have their geometry.
    pub fn measure_set(&self, set: &mut RowSet, limits: &mut IntervalLimits, level: Level) {
        let kind = set.kind;
        for color in set.colors_mut() {
            color.fit_lists(self.rows);
            dispatch!(level, simd => self.measure_color(simd, color, kind, limits));
        }
    }

    #[inline(always)]
    fn measure_color<S: Simd>(&self, simd: S, color: &mut ColorGroup, kind: RowKind, limits: &mut IntervalLimits) {
        let Self { bodies, shapes, records, softness, min_size, .. } = *self;
        let unloaded_fraction = (Softness::new(SOLVER.unloaded_push_rate, 0.0).bias_rate / softness.bias_rate) as f32;
        let (zero, one, duration) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 1.0), softness.duration as f32);
        let (mut max_speed_squared, mut flow) = (zero, zero);
        let ColorGroup { indices, axial, setups, friction, rolling, surfaces, .. } = color;
        for (index, ((indices, axial), setup)) in indices.iter().zip(axial).zip(setups).enumerate() {
            let [radius, weight, inverse_mass, inverse_rim_mass] =
                load_columns(simd, gather_rows(simd, shapes, &indices.bodies[0], BodyShape::get_constants));
            let (velocity, other_radius, other_inverse_masses);
            let is_used = !u32x8::load_array(simd, indices.records).simd_eq(0);
            if kind == RowKind::Pair {
                let [x, y, x_remainder, y_remainder] =
                    load_columns(simd, gather_differences(simd, shapes, &indices.bodies, |shape| &shape.position));
                let [_, _, velocity_x, velocity_y] =
                    load_columns(simd, gather_differences(simd, bodies, &indices.bodies, |body| &body.velocity));
                let other = load_columns(simd, gather_rows(simd, shapes, &indices.bodies[1], BodyShape::get_constants));
                (velocity, other_radius, other_inverse_masses) =
                    ([velocity_x, velocity_y], other[0], [other[2], other[3]]);
                let (x, y) = (x + x_remainder, y + y_remainder);
                let distance = (x * x + y * y).sqrt();
                let is_apart = distance.simd_gt(zero);
                let curvature = is_apart.select(one / distance, zero);
                axial.normal[0].store(is_apart.select(x * curvature, one));
                axial.normal[1].store(y * curvature);
                axial.curvature.store(curvature);
                axial.gap.store(is_used.select(distance - radius - other_radius, zero));
                let size = radius.min(other_radius).max(min_size);
                let speed_squared = (velocity_x * velocity_x + velocity_y * velocity_y) / (size * size);
                max_speed_squared = max_speed_squared.max(speed_squared);
                flow += speed_squared.min((SOLVER.flow_travel / STEP).powi(2) as f32);
            } else {
                let [_, _, x, y] = load_columns(simd, gather_rows(simd, bodies, &indices.bodies[0], |it| it.velocity));
                let surface = &surfaces[index];
                velocity = [surface.velocity[0].load(simd) - x, surface.velocity[1].load(simd) - y];
                other_inverse_masses = [surface.inverse_masses[0].load(simd), surface.inverse_masses[1].load(simd)];
                other_radius = is_used.select(surface.radius.load(simd), radius);
            }
            let [normal_load, friction_load, rolling_load, rest_depth] =
                load_columns(simd, gather_rows(simd, records, &indices.records, |it| bytemuck::cast(it.contact.load)));
            let [restitution, coefficient, ..] =
                gather_rows(simd, records, &indices.records, ContactRecord::get_material);

            let (size, total_inverse_mass) = (radius.min(other_radius), inverse_mass + other_inverse_masses[0]);
            let mass = is_used.select(one / total_inverse_mass, zero);
            axial.gap.store(axial.gap.load(simd) + rest_depth);
            axial.impulse.store(normal_load * duration);
            axial.reduced_mass.store(mass);
            axial.responses[0].store(-(mass * inverse_mass));
            axial.responses[1].store(mass * other_inverse_masses[0]);
            axial.restitution = restitution;
            // Stiff springs that pushed with all of a deep overlap would make the island explode.
            let max_depth = size * SOLVER.max_push_depth as f32;
            let by_load = normal_load * (SOLVER.max_push_growth * softness.compliance) as f32;
            axial.min_pushed_gap.store(-max_depth.min(by_load + max_depth * unloaded_fraction));
            // Inside a bend, the ball's speed presses it against the wall too.
            let across = velocity[1] * axial.normal[0].load(simd) - velocity[0] * axial.normal[1].load(simd);
            let pressing = weight - axial.curvature.load(simd).min(zero) * across * across;
            axial.bounce_rate.store(-get_bounce_threshold(restitution.load(simd), pressing, size).sqrt());
            setup.normal_load.store(normal_load);
            setup.rest_depth.store(rest_depth);
            setup.size.store(size.max(min_size));

            // A sleeping ball contributes to the effective masses, but does not rotate.
            let rim_responses = [mass * inverse_rim_mass, mass * other_inverse_masses[1]];
            let second_response = if kind == RowKind::Pair { rim_responses[1] } else { zero };
            if let Some(row) = friction.get_mut(index) {
                row.impulse.store(friction_load * duration);
                row.mass_ratio.store(one / (one + rim_responses[0] + rim_responses[1]));
                row.coefficient = coefficient;
                row.responses[0].store(-rim_responses[0]);
                row.responses[1].store(-second_response);
            }
            if let Some(batch) = rolling.get_mut(index) {
                let (row, levers) = (&mut batch.rows, [size / radius, size / other_radius]);
                let response = levers[0] * levers[0] * rim_responses[0] + levers[1] * levers[1] * rim_responses[1];
                row.impulse.store(rolling_load * duration);
                row.mass_ratio.store(response.simd_gt(zero).select(one / response, zero));
                row.coefficient.store(f32x8::splat(simd, self.rows.rolling));
                row.responses[0].store(-(levers[0] * rim_responses[0]));
                row.responses[1].store(levers[1] * second_response);
                batch.levers[0].store(levers[0]);
                batch.levers[1].store(levers[1]);
            }
        }
        limits.speed_squared = limits.speed_squared.max(max_speed_squared.reduce_max().into());
        limits.flowing_pair_count += f64::from(flow.reduce_sum()) * (STEP / SOLVER.flow_travel).powi(2);
    }
}
