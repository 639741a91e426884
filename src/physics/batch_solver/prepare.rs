//! Lists the contact rows of one partition, with their materials and their loads from the cache.

use fearless_simd::Simd;

use super::batch::{BodyShape, ColorGroup, RowAddress, RowKind};
use super::partition::{ContactRecord, Partition};
use super::softness::Softness;
use crate::physics::body::Body;
use crate::physics::cache::{CachedContact, ColliderId, ContactLoad, ContactOwner, PackedCollider};
use crate::physics::config::SOLVER;
use crate::physics::constraints::Contact;
use crate::physics::narrow_phase::Separation;
use crate::physics::narrow_phase::ball_ball::measure_outside;
use crate::physics::narrow_phase::ball_wall::BallWall;
use crate::physics::scope::IslandScope;
use crate::physics::sleep::get_retained_wall_impulse;

/// The fields of a member that are needed to list its rows. It is much smaller than a [`Body`].
#[derive(Clone, Copy, Debug, Default)]
pub struct MemberTag {
    pub owner: ContactOwner,
    pub is_asleep: bool,
    /// Whether it is awake, has the scene's own material, and has not been edited.
    pub is_plain: bool,
}

#[derive(Clone, Copy)]
pub struct RowBuilder<'a> {
    pub scope: &'a IslandScope<'a>,
    pub softness: Softness,
    /// `shapes` and `tags` are indexed by member.
    pub shapes: &'a [BodyShape],
    pub tags: &'a [MemberTag],
}

impl RowBuilder<'_> {
    #[inline(always)]
    pub fn list_rows<S: Simd>(&self, simd: S, partition: &mut Partition) {
        let IslandScope { broad_phase, islands, cache, context, members, .. } = *self.scope;
        let (restitution, friction) = (context.config.restitution as f32, context.config.friction as f32);
        for (member, &slot) in (partition.members.start as u32..).zip(&members[partition.members.clone()]) {
            let tag = self.tags[member as usize];
            partition.limits.is_crowded |= broad_phase.is_crowded(slot as usize);
            for &partner in broad_phase.get_first_partners(slot as usize) {
                if let Some(other) = islands.find_member_index(partner)
                    && let Some(other_tag) = self.tags.get(other as usize)
                    && let load = cache.find_pair_load(simd, tag.owner, other_tag.owner)
                    && tag.is_plain & other_tag.is_plain & (load.rest_depth == 0.0)
                {
                    let collider = ColliderId::Ball(other_tag.owner.id).into();
                    let contact = CachedContact { ball: tag.owner.id, collider, load };
                    partition.add_contact(member, Some(other), ContactRecord { restitution, friction, contact });
                } else {
                    self.add_any_contact(partition, member, partner);
                }
            }
            for partner in broad_phase.get_appended_partners(slot as usize) {
                self.add_any_contact(partition, member, partner);
            }
        }
    }

    #[inline(never)]
    fn add_any_contact(&self, partition: &mut Partition, member: u32, partner: PackedCollider) {
        match partner.unpack() {
            ColliderId::Wall(segment) => self.add_wall_contact(partition, member, segment),
            ColliderId::Ball(other_slot) => self.add_ball_contact(partition, member, other_slot),
        }
    }

    pub fn get_body(&self, member: u32) -> &Body {
        &self.scope.system.bodies[self.scope.members[member as usize] as usize]
    }

    /// The member in `slot`, if it is awake.
    pub fn find_awake_member(&self, slot: u32) -> Option<u32> {
        self.scope.find_member(slot).filter(|&member| !self.tags[member as usize].is_asleep)
    }

    /// Adds a contact between balls in the general case: with a peg, a sleeping ball, a custom material or a rest
    /// depth.
    fn add_ball_contact(&self, partition: &mut Partition, member: u32, other_slot: u32) {
        let (body, other) = (self.get_body(member), &self.scope.system.bodies[other_slot as usize]);
        let (collider, other_member) = (ColliderId::Ball(other.id), self.scope.find_member(other_slot));
        let load = body.state.is_supported.then(|| self.scope.cache.find_load(body.id, collider)).flatten();
        partition.needs_depenetration |= other.state.needs_depenetration;
        let is_swapped = self.tags[member as usize].is_asleep;
        let (pair, first, second, passive) = match (is_swapped, self.find_awake_member(other_slot)) {
            (false, second) => ([body, other], member, second, other_member),
            (true, Some(first)) => ([other, body], first, None, Some(member)),
            (true, None) => return self.retain_contact(partition, body.id, collider, load),
        };
        let (contact, relative) =
            (Contact::between_balls(pair[0], pair[1], self.scope.context), pair[1].motion - pair[0].motion);
        let separation = measure_outside(relative.position, pair[0].radius + pair[1].radius);
        let load = load.map(|load| if is_swapped { load.swap_parts() } else { load }).unwrap_or_default();
        let load =
            ContactLoad { rest_depth: self.get_rest_depth(load, &separation, contact.size, pair) as f32, ..load };
        partition.swapped_records.extend(is_swapped.then_some(partition.contact_records.len() as u32));
        let (address, color) = partition.add_contact(first, second, make_record(body.id, collider, load, &contact));
        if second.is_none() {
            // A sleeper keeps its mass in the row, so that the row's spring stays the same.
            let inverse_masses = passive.map_or([0.0; 2], |it| self.shapes[it as usize].inverse_masses);
            color.set_surface(address, &separation, pair[1].radius, inverse_masses);
            partition.note_speed(relative.velocity.length_squared(), pair[0].radius);
        }
    }

    fn add_wall_contact(&self, partition: &mut Partition, member: u32, segment: u32) {
        let (context, body, collider) = (self.scope.context, self.get_body(member), ColliderId::Wall(segment));
        let (chain, load) = (context.walls.get_chain(segment), self.scope.cache.find_load(body.id, collider));
        if self.tags[member as usize].is_asleep {
            return self.retain_contact(partition, body.id, collider, load);
        }
        let (wall, interval) = (BallWall { walls: context.walls, segment, radius: body.radius }, context.interval);
        let Some(separation) = wall.measure_ahead(body.motion, interval.wall_time, interval.duration) else { return };
        if chain.is_driving() {
            partition.drive_speed =
                Some(separation.surface_velocity.length().max(partition.drive_speed.unwrap_or(0.0)));
            let turn_rate = chain.movement.as_ref().map_or(0.0, |movement| movement.get_turn_rate());
            partition.limits.turn_rate = partition.limits.turn_rate.max(turn_rate);
        }
        let closing_speed = (body.motion.velocity - separation.surface_velocity).dot(separation.normal);
        if closing_speed * interval.duration > separation.gap.max(0.0) {
            partition.note_speed(closing_speed * closing_speed, body.radius);
        }
        let load = load.unwrap_or_default();
        let load = ContactLoad {
            rest_depth: self.get_rest_depth(load, &separation, body.radius, [body, body]) as f32,
            ..load
        };
        let record = make_record(body.id, collider, load, &Contact::with_wall(body, segment, context));
        let (address, color) = partition.add_contact(member, None, record);
        color.set_surface(address, &separation, body.radius, [0.0; 2]);
    }

    /// Keeps the load of a contact in which nothing is awake. It has a record and no row.
    fn retain_contact(&self, partition: &mut Partition, ball: u32, collider: ColliderId, load: Option<ContactLoad>) {
        let Some(load) = load else { return };
        let contact = CachedContact { ball, collider: collider.into(), load };
        partition.totals += get_retained_wall_impulse(&contact, self.scope);
        partition.record.loaded_count += usize::from(load.normal > 0.0);
        partition.contact_records.push(ContactRecord { contact, ..ContactRecord::default() });
    }

    /// The overlap at which a contact's spring is relaxed. It is zero but for two cases. A contact that comes from the
    /// direct solver or an old file starts in equilibrium, and one that an edit made exerts no push.
    #[inline(always)]
    fn get_rest_depth(&self, load: ContactLoad, separation: &Separation, size: f64, pair: [&Body; 2]) -> f64 {
        let (rest_depth, limit) = (f64::from(load.rest_depth), SOLVER.target_depth * size);
        let balanced = -separation.gap - f64::from(load.normal) * self.softness.compliance;
        if (pair[0].state.needs_depenetration | pair[1].state.needs_depenetration) && balanced > 0.0 {
            balanced
        } else if load.rest_depth == ContactLoad::UNKNOWN_DEPTH {
            balanced.clamp(-limit, SOLVER.max_depth_ratio * limit)
        } else if pair.iter().all(|body| body.is_static() || body.state.still_step_count > 0) {
            rest_depth.min(SOLVER.max_depth_ratio * limit)
        } else if rest_depth.abs() > SOLVER.overlap_slop * size {
            rest_depth.min(SOLVER.max_depth_ratio * limit) * SOLVER.rest_depth_retention
        } else {
            0.0
        }
    }
}

fn make_record(ball: u32, collider: ColliderId, load: ContactLoad, material: &Contact) -> ContactRecord {
    let contact = CachedContact { ball, collider: collider.into(), load };
    ContactRecord { restitution: material.restitution as f32, friction: material.friction as f32, contact }
}

impl ColorGroup {
    /// Sets the surface of a row whose second end it cannot move. `radius` and `inverse_masses` describe that end.
    fn set_surface(&mut self, address: RowAddress, separation: &Separation, radius: f64, inverse_masses: [f32; 2]) {
        let (batch, lane) = address.split();
        self.axial[batch].set_geometry(lane, separation);
        let (surface, velocity) = (&mut self.surfaces[batch], separation.surface_velocity.as_vec2());
        (surface.velocity[0].0[lane], surface.velocity[1].0[lane]) = (velocity.x, velocity.y);
        (surface.velocity[2].0[lane], surface.radius.0[lane]) =
            ((separation.surface_spin * radius) as f32, radius as f32);
        [surface.inverse_masses[0].0[lane], surface.inverse_masses[1].0[lane]] = inverse_masses;
    }
}

impl Partition {
    /// Adds a row between members, or between one and a surface.
    #[inline(always)]
    fn add_contact(&mut self, first: u32, second: Option<u32>, record: ContactRecord) -> (RowAddress, &mut ColorGroup) {
        let kind = if second.is_some() { RowKind::Pair } else { RowKind::Surface };
        let ((region, bodies), index) =
            (self.number_bodies([first, second.unwrap_or(first)]), self.contact_records.len());
        self.contact_records.push(record);
        self.sets[region as usize][kind as usize].add_row(bodies, index as u32, self.members.len())
    }

    fn note_speed(&mut self, speed_squared: f64, radius: f64) {
        self.limits.speed_squared = self.limits.speed_squared.max(speed_squared / radius.max(self.min_size).powi(2));
    }
}
