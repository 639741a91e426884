//! The rows of rods, ropes and springs in a large island.

use super::batch::RowKind;
use super::partition::{LinkRecord, Partition};
use super::prepare::RowBuilder;
use super::softness::Softness;
use crate::integrator::STEP;
use crate::model::{LinkEnd, LinkKind, ResolvedLink};
use crate::physics::body::Body;
use crate::physics::config::SOLVER;
use crate::physics::constraints::{ConstraintKind, Rope};
use crate::physics::laws::get_bounce_threshold;
use crate::physics::scope::IslandScope;

/// Returns the number of substeps per step that the island's springs need.
pub fn get_spring_substep_rate(scope: &IslandScope) -> f64 {
    let get_square = |(link, inverse_mass): (&ResolvedLink, f64)| link.stiffness * inverse_mass;
    let max_square = iterate_links(scope).map(get_square).fold(0.0, f64::max);
    (max_square.sqrt() * STEP / SOLVER.spring_link_phase).min(SOLVER.max_spring_link_substeps).ceil()
}

/// The substeps in a step at which any rod or rope could bear the island's heaviest linked ball. It is the first guess
/// for an island without a substep rate, which would otherwise sag until its loads were known.
pub fn estimate_link_substep_rate(scope: &IslandScope) -> f64 {
    let linked = scope.get_bodies().filter(|body| scope.system.has_links(body));
    let weight = linked.map(|body| body.mass).fold(0.0, f64::max) * scope.context.field.gravity.length();
    let rigid = iterate_links(scope).filter(|(link, _)| link.kind != LinkKind::Spring);
    let load = rigid.map(|(link, inverse_mass)| weight * inverse_mass / link.length).fold(0.0, f64::max);
    (load * Softness::new(1.0, STEP).compliance / SOLVER.target_stretch).sqrt()
}

/// The island's links, each with the inverse of the reduced mass of its ends.
fn iterate_links<'a>(scope: &'a IslandScope) -> impl Iterator<Item = (&'a ResolvedLink, f64)> {
    let bodies = scope.get_bodies().take_while(|_| !scope.system.graph.links.is_empty());
    bodies.flat_map(|body| scope.get_links(body)).map(|(_, link)| {
        let bodies = link.ends.iter().filter_map(|end| Some(scope.system.get_body(end.as_ball()?)));
        (link, bodies.map(Body::get_inverse_mass).sum())
    })
}

impl RowBuilder<'_> {
    pub fn list_links(&self, partition: &mut Partition) {
        for member in partition.members.clone().take_while(|_| !self.scope.system.graph.links.is_empty()) {
            for (id, link) in self.scope.get_links(self.get_body(member as u32)) {
                self.add_link(partition, id, link);
            }
        }
    }

    fn add_link(&self, partition: &mut Partition, id: u32, link: &ResolvedLink) {
        let (IslandScope { system, context, .. }, softness) = (*self.scope, self.softness);
        let get_slot = |end: LinkEnd| end.as_ball().map(|id| system.slots[id]);
        let mut ends = link.ends;
        if get_slot(ends[0]).and_then(|slot| self.find_awake_member(slot)).is_none() {
            ends.reverse();
        }
        let [Some(first), second] = ends.map(|end| self.find_awake_member(get_slot(end)?)) else { return };
        let bodies = ends.map(|end| Some(system.get_body(end.as_ball()?)));
        let mass = bodies.into_iter().flatten().map(Body::get_inverse_mass).sum::<f64>().recip();
        let (kind, tension) = (ConstraintKind::from_link(link, system, context), system.tensions[id as usize]);
        let mut separation = kind.measure(ends.map(|end| system.get_motion(end).position), context.walls, 0.0);
        // A length error caused by an edit exerts no force. Any other stretch that the tension does not account for, as
        // after the springs have stiffened, is released gradually.
        let needs_depenetration = bodies.into_iter().flatten().any(|body| body.state.needs_depenetration);
        let (stretch, mut rest_depth) = (-separation.gap, -separation.gap - tension / mass * softness.compliance);
        if !needs_depenetration {
            let (excess, limit) =
                (rest_depth.clamp(stretch.min(0.0), stretch.max(0.0)), SOLVER.target_stretch * link.length);
            rest_depth = excess - (excess * (1.0 - SOLVER.rest_depth_retention)).clamp(-0.5 * limit, 0.5 * limit);
        }

        // The defaults are for a rod. The other kinds override them.
        let (mut mass_scale, mut stiffness) = (softness.mass_scale, softness.mass_scale * mass * softness.bias_rate);
        let (mut min_impulse, mut length) = (f64::NEG_INFINITY, link.length);
        let (mut restitution, mut bounce_rate, mut damping) = (1.0, f64::NEG_INFINITY, 0.0);
        match kind {
            ConstraintKind::Rope(Rope { size, restitution: own, .. }) => {
                let weight = self.shapes[first as usize].weight.into();
                (min_impulse, rest_depth) = (0.0, rest_depth.max(0.0));
                (restitution, bounce_rate) = (own, -get_bounce_threshold(own, weight, size).sqrt());
            }
            ConstraintKind::Spring(spring) => {
                (mass_scale, stiffness) = spring.get_batch_coefficients(mass, softness.duration);
                (damping, rest_depth, length) = (spring.damping * softness.duration, 0.0, f64::INFINITY);
            }
            ConstraintKind::Rod(_) | ConstraintKind::Contact(_) => {}
        }
        separation.gap += rest_depth;

        let kind = if second.is_some() { RowKind::Link } else { RowKind::AnchoredLink };
        let (region, indices) = partition.number_bodies([first, second.unwrap_or(first)]);
        let (address, color) =
            partition.sets[region as usize][kind as usize].add_row(indices, 0, partition.members.len());
        let (batch, lane) = address.split();
        let (axial, lanes) = (&mut color.axial[batch], &mut color.links[batch]);
        axial.set_geometry(lane, &separation);
        let inverse_masses = bodies.map(|body| body.map_or(0.0, Body::get_inverse_mass));
        let [first_response, second_response] = &mut axial.responses;
        for (lanes, value) in [
            (&mut axial.reduced_mass, mass),
            (first_response, -mass * inverse_masses[0]),
            (second_response, mass * inverse_masses[1]),
            (&mut axial.impulse, tension / mass * softness.duration),
            (&mut lanes.length, length),
            (&mut axial.bounce_rate, bounce_rate),
            (&mut axial.restitution, restitution),
            (&mut lanes.mass_scale, mass_scale),
            (&mut lanes.stiffness, stiffness / mass),
            (&mut lanes.min_impulse, min_impulse),
            (&mut lanes.damping, damping),
        ] {
            lanes.0[lane] = value as f32;
        }
        partition.link_records.push(LinkRecord { region, kind, address, link: id });
    }
}
