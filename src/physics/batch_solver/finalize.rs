//! Reads the results of one partition: its contacts' loads, its links' tensions and its balls' new state.

use glam::{DVec2, Vec2};

use super::batch::{BatchBody, BodyResult};
use super::integrate::{AppliedForces, get_stagger};
use super::partition::{LinkRecord, Partition};
use super::prepare::MemberTag;
use crate::integrator::Motion;
use crate::physics::body::{Body, BodyState};
use crate::physics::cache::CachedContact;
use crate::physics::config::SOLVER;
use crate::physics::narrow_phase::ball_wall::confine_move;
use crate::physics::problem::finish_flight;
use crate::physics::scope::IslandScope;

#[derive(Clone, Copy)]
pub struct Finalizer<'a> {
    pub scope: &'a IslandScope<'a>,
    /// The substep, in seconds.
    pub duration: f64,
    /// The substep rate to store in the members, in [`BodyState::RATE_UNIT`]s.
    pub substep_rate: u16,
    /// Whether any row can change a spin.
    pub has_torque: bool,
    /// This slice and the next three are indexed by member.
    pub bodies: &'a [BatchBody],
    pub results: &'a [BodyResult],
    pub forces: &'a [AppliedForces],
    pub tags: &'a [MemberTag],
}

/// Writes the partition's loaded contacts to `output`, whose length must equal their count.
pub fn write_contacts(partition: &mut Partition, output: &mut [CachedContact]) {
    for &index in &partition.swapped_records {
        let load = &mut partition.contact_records[index as usize].contact.load;
        *load = load.swap_parts();
    }
    // Every contact is written, and only a loaded one is kept, because a branch on that would often be mispredicted.
    let mut count = 0;
    for record in &partition.contact_records {
        let Some(contact) = output.get_mut(count) else { break };
        (*contact, count) = (record.contact, count + usize::from(record.contact.load.normal > 0.0));
    }
}

impl Finalizer<'_> {
    /// The id and tension of a link.
    pub fn read_link(&self, partition: &Partition, record: &LinkRecord) -> (u32, f64) {
        let color = partition.sets[record.region as usize][record.kind as usize].get_color(record.address);
        let (batch, lane) = record.address.split();
        let impulse = color.axial[batch].impulse.0[lane].max(color.links[batch].min_impulse.0[lane]);
        (record.link, f64::from(impulse * color.axial[batch].reduced_mass.0[lane]) / self.duration)
    }

    /// Writes the new state of the partition's members to `output`.
    pub fn write_bodies(&self, partition: &mut Partition, output: &mut [Body]) {
        let (context, interval) = (self.scope.context, self.scope.context.interval);
        for (member, body) in partition.members.clone().zip(output) {
            let result = self.results[member];
            *body = self.scope.system.bodies[self.scope.members[member] as usize];
            body.is_asleep = self.tags[member].is_asleep;
            let is_supported = result.is_supported | (body.is_asleep & body.state.is_supported);
            body.state = BodyState { substep_rate: self.substep_rate, is_supported, ..body.state };
            partition.is_any_nearly_asleep |= body.state.still_step_count == SOLVER.sleep_step_count - 1;
            if body.is_asleep {
                (body.motion.velocity, body.spin) = (DVec2::ZERO, 0.0);
                continue;
            }
            let BatchBody { velocity: [_, _, vx, vy], rim_speed: [_, rim_speed], displacement: [x, y] } =
                self.bodies[member];
            let (start, forces, displacement) = (body.motion, self.forces[member], Vec2::new(x, y).as_dvec2());
            let velocity = Vec2::new(vx, vy) + forces.get_kick(self.duration) * get_stagger(body, self.scope);
            // Adding only the change preserves the velocity's precision beyond f32.
            let velocity = start.velocity + (velocity - start.velocity.as_vec2()).as_dvec2();
            let mut position = start.position + displacement;
            let deviation = (displacement - start.velocity * interval.duration).length_squared();
            if result.is_deep_in_wall || deviation > (SOLVER.max_unchecked_depth * body.radius).powi(2) {
                position =
                    confine_move(context.walls, body.radius, start.position, position, interval.get_wall_times());
            }
            let mut angle = body.spin * interval.duration;
            if self.has_torque {
                let inverse_radius = body.radius.recip();
                body.spin += f64::from(rim_speed - (body.spin * body.radius) as f32) * inverse_radius;
                angle = f64::from(result.rim_travel) * inverse_radius;
            }
            let drag = forces.drag.as_dvec2();
            finish_flight(body, Motion { position, velocity }, angle, drag, &mut partition.totals.heat);
        }
    }
}
