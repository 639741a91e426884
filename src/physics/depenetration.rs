//! Removes overlaps, and errors in the lengths of rods and ropes, by moving the balls. It gives them no speed.
//!
//! The direct solver keeps a violation as it finds it, and the batch solver's springs ignore one that an edit made.
//! Nearly all come from edits,
//! such as a ball that is placed inside another or a rod that is shortened. The energy that it takes to undo those is
//! the edit's work. The energy of any other correction is left in the ledger as an error.

use glam::DVec2;

use super::body::Body;
use super::cache::ColliderId;
use super::config::SOLVER;
use super::constraints::{ConstraintKind, Contact, Rod, Rope, Spring};
use super::narrow_phase::Separation;
use super::narrow_phase::ball_wall::confine_move;
use super::report::Exactness;
use super::scope::{IslandOutput, IslandScope};
use crate::integrator::STEP;
use crate::model::LinkEnd;

/// One end of a constraint.
#[derive(Clone, Copy)]
enum Anchor {
    Member(usize),
    Static(DVec2),
}

struct PositionConstraint {
    anchors: [Anchor; 2],
    kind: ConstraintKind,
    /// In metres: the violation that is left alone, and the greatest correction in one sweep.
    slop: f64,
    max_correction: f64,
    is_edit: bool,
}

impl PositionConstraint {
    /// Whether the parts move along `normal` fast enough to make this small `correction` by a bounce within a step.
    fn is_resolving(&self, (correction, normal): (f64, DVec2), bodies: &[Body]) -> bool {
        let [first, second] = self
            .anchors
            .map(|it| if let Anchor::Member(member) = it { bodies[member].motion.velocity } else { DVec2::ZERO });
        self.kind.get_unilateral().is_some()
            && correction < self.max_correction
            && (second - first).dot(normal).abs() * STEP > 2.0 * correction
    }

    /// Returns its geometry at `time` with the members at `get_position`, and the size of the violation.
    #[inline(always)]
    fn measure(
        &self,
        get_position: impl Fn(usize) -> DVec2,
        time: f64,
        scope: &IslandScope,
    ) -> ([DVec2; 2], Separation, f64) {
        let positions = self.anchors.map(|anchor| match anchor {
            Anchor::Member(member) => get_position(member),
            Anchor::Static(position) => position,
        });
        let separation = self.kind.measure(positions, scope.context.walls, time);
        (
            positions,
            separation,
            if let ConstraintKind::Rod(_) = self.kind { separation.gap.abs() } else { -separation.gap },
        )
    }

    /// Whether an edit had left it violated when the interval began.
    fn is_violated_by_edit(&self, scope: &IslandScope) -> bool {
        let get_start = |member: usize| scope.system.bodies[scope.members[member] as usize].motion.position;
        self.is_edit && self.measure(get_start, scope.context.interval.wall_time, scope).2 > self.slop
    }

    /// If the constraint is violated, returns how far the parts should move along the normal, and that normal.
    #[inline(always)]
    fn find_correction(&self, bodies: &[Body], scope: &IslandScope) -> Option<(f64, DVec2)> {
        let end_time = scope.context.interval.get_wall_times()[1];
        let (positions, separation, violation) = self.measure(|member| bodies[member].motion.position, end_time, scope);
        let correction = (violation - 0.5 * self.slop).min(self.max_correction).copysign(-separation.gap);
        (violation > self.slop).then(|| match self.anchors {
            // Balls at one point have no normal, so each pair takes its own direction.
            [Anchor::Member(first), Anchor::Member(second)] if positions[0] == positions[1] => {
                let (sine, cosine) = libm::sincos((first * 7 + second * 13) as f64 - 13.0);
                (correction, DVec2::new(cosine, sine))
            }
            _ => (correction, separation.normal),
        })
    }
}

/// Calls `visit` with each constraint of the island that may need correcting.
#[inline(always)]
fn visit_constraints(scope: &IslandScope, is_compliant: bool, mut visit: impl FnMut(PositionConstraint)) {
    let (system, context) = (scope.system, scope.context);
    let get_anchor = |slot: u32| match scope.find_member(slot) {
        Some(member) => Anchor::Member(member as usize),
        None => Anchor::Static(system.bodies[slot as usize].motion.position),
    };
    // A compliant island's springs undo all but what an edit has caused, and loaded ones are meant to be compressed.
    for (member, (&slot, body)) in scope.members.iter().zip(scope.get_bodies()).enumerate() {
        for partner in scope.broad_phase.get_partners(slot as usize) {
            let other = if let ColliderId::Ball(other) = partner { &system.bodies[other as usize] } else { body };
            let is_edit = body.state.needs_depenetration | other.state.needs_depenetration;
            if is_edit || !is_compliant {
                let (anchor, contact) = match partner {
                    ColliderId::Ball(slot) => (get_anchor(slot), Contact::between_balls(body, other, context)),
                    ColliderId::Wall(segment) => {
                        (Anchor::Static(DVec2::ZERO), Contact::with_wall(body, segment, context))
                    }
                };
                let is_loaded = is_compliant && (body.state.is_supported || other.state.is_supported);
                visit(PositionConstraint {
                    anchors: [Anchor::Member(member), anchor],
                    kind: ConstraintKind::Contact(contact),
                    slop: contact.size
                        * if is_loaded { SOLVER.max_depth_ratio * SOLVER.target_depth } else { SOLVER.overlap_slop },
                    max_correction: SOLVER.max_overlap_correction * contact.size,
                    is_edit,
                });
            }
        }
        for (id, link) in scope.get_links(body) {
            let kind = ConstraintKind::from_link(link, system, context);
            let is_edit = link
                .ends
                .iter()
                .any(|end| end.as_ball().is_some_and(|id| system.get_body(id).state.needs_depenetration));
            if let ConstraintKind::Rod(Rod { length }) | ConstraintKind::Rope(Rope { length, .. }) = kind
                && (is_edit || !is_compliant)
            {
                let anchors = link.ends.map(|end| match end {
                    LinkEnd::Ball(id) => get_anchor(system.slots[id as usize]),
                    LinkEnd::Point(position) => Anchor::Static(position),
                });
                let is_loaded = is_compliant && system.tensions[id as usize] != 0.0;
                let slop = length
                    * if is_loaded { SOLVER.max_depth_ratio * SOLVER.target_stretch } else { SOLVER.length_slop };
                visit(PositionConstraint {
                    anchors,
                    kind,
                    slop,
                    max_correction: SOLVER.max_length_correction * length,
                    is_edit,
                });
            }
        }
    }
}

/// Corrects the members in `output`, which have reached the end of the interval. `is_compliant` says whether the batch
/// solver advanced them. A ball needs this for as long as an edit's violation keeps it moving.
pub fn depenetrate(scope: &IslandScope, is_compliant: bool, output: &mut IslandOutput) {
    let (bodies, mut is_violated, mut is_edit) = (&mut output.bodies, false, false);
    visit_constraints(scope, is_compliant, |constraint| {
        if constraint.find_correction(bodies, scope).is_some_and(|found| !constraint.is_resolving(found, bodies)) {
            is_edit = is_edit || constraint.is_violated_by_edit(scope);
            is_violated |= is_edit || !is_compliant;
        }
    });
    bodies.iter_mut().for_each(|body| body.state.needs_depenetration = false);
    if !is_violated {
        return;
    }
    let (mut constraints, starts) = (Vec::new(), bodies.iter().map(|body| body.motion.position).collect::<Vec<_>>());
    visit_constraints(scope, is_compliant, |constraint| constraints.push(constraint));
    let earlier_energy = get_potential_energy(scope, bodies);
    for _ in 0..SOLVER.depenetration_sweep_count {
        for constraint in &constraints {
            let Some((correction, normal)) = constraint.find_correction(bodies, scope) else { continue };
            let members =
                constraint.anchors.map(|it| if let Anchor::Member(member) = it { Some(member) } else { None });
            let weights = members.map(|member| member.map_or(0.0, |member| bodies[member].get_inverse_mass()));
            for (member, weight) in members.into_iter().zip([-weights[0], weights[1]]) {
                if let Some(member) = member {
                    bodies[member].motion.position += normal * (correction * weight / (weights[0] + weights[1]));
                    bodies[member].state.needs_depenetration = is_edit;
                }
            }
            if matches!(constraint.kind, ConstraintKind::Contact(_))
                && correction > SOLVER.impact_tolerance * constraint.max_correction / SOLVER.max_overlap_correction
            {
                output.report.record_exactness(Exactness::Overlapping);
            }
        }
    }
    let (time, mut far_work) = (scope.context.interval.get_wall_times()[1], 0.0);
    for (body, start) in bodies.iter_mut().zip(starts).filter(|(body, start)| body.motion.position != *start) {
        body.motion.position = confine_move(scope.context.walls, body.radius, start, body.motion.position, [time; 2]);
        far_work -= body.mass * scope.gravitation.get_pull(body.id).dot(body.motion.position - start);
    }
    if is_edit {
        output.report.totals.work += get_potential_energy(scope, bodies) - earlier_energy + far_work;
    }
}

/// The potential energy of the members, in `bodies`, apart from that of far gravitating pairs. The mouse joint counts
/// that of the ball which it holds.
fn get_potential_energy(scope: &IslandScope, bodies: &[Body]) -> f64 {
    let get_body = |id: usize| match scope.find_member(scope.system.slots[id]) {
        Some(member) => &bodies[member as usize],
        None => scope.system.get_body(id),
    };
    let mut energy = 0.0;
    for body in bodies {
        energy += if body.is_held { 0.0 } else { scope.context.field.get_potential(body) };
        for (_, link) in scope.get_links(body) {
            let [from, to] =
                link.ends.map(|end| end.as_ball().map_or(scope.system.get_motion(end), |id| get_body(id).motion));
            energy += Spring::from_link(link).get_energy(from.position.distance(to.position));
        }
        for pair in scope.get_close_pairs(body) {
            energy += super::gravitation::get_pair_energy(pair.map(|id| get_body(id as usize)), scope.context.config);
        }
    }
    energy
}
