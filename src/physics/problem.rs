//! One island in f64, as the event solver and the direct solver share it.

use glam::{DVec2, DVec3};

use super::body::Body;
use super::cache::{CachedContact, ColliderId, ContactLoad};
use super::config::SOLVER;
use super::constraints::{Constraint, ConstraintKind, Contact, RowBody};
use super::context::StepContext;
use super::forces::{Drag, ForceField};
use super::report::{PathPoint, StepReport};
use super::scope::{IslandOutput, IslandScope};
use super::system::Adjacency;
use super::trajectory::Trajectory;
use crate::integrator::{Motion, STEP};
use crate::model::{LinkEnd, MAX_ANGLE, MAX_SPIN, clamp_velocity};

/// A body with a clock of its own. Between its events it is on a parabola.
#[derive(Clone, Copy, Debug, Default)]
pub struct Node {
    /// Its state at `time`.
    pub body: Body,
    /// Seconds since the start of the interval.
    pub time: f64,
    /// The acceleration along its current parabola.
    pub acceleration: DVec2,
    /// The gravitation and drag components of `acceleration`.
    pub pull: DVec2,
    pub drag: DVec2,
    /// How far it moves and turns in the substep that its cluster is finishing.
    pub drift: DVec3,
    /// Its motion at the start of the interval, and its maximum deviation from that straight-line motion.
    origin: Motion,
    deviation: f64,
    /// Its index among the nodes.
    index: u32,
}

impl Node {
    #[inline(always)]
    fn new(index: usize, body: Body, pull: DVec2) -> Self {
        Self {
            body: Body { is_asleep: false, ..body },
            index: index as u32,
            pull,
            origin: body.motion,
            ..Self::default()
        }
    }

    /// Its parabola, with time counted from `time`.
    #[inline(always)]
    pub fn get_trajectory(&self, time: f64) -> Trajectory {
        Trajectory { start: self.body.motion, acceleration: self.acceleration }.advance(time - self.time)
    }

    /// Its acceleration at `position` by everything but constraints and drag. See [`ForceField::get_probe`].
    #[inline(always)]
    pub fn get_applied_acceleration(&self, field: &ForceField, probe: DVec2, position: DVec2) -> DVec2 {
        field.get_uniform_acceleration(&self.body, self.pull) + field.get_well_acceleration(&self.body, probe, position)
    }

    /// Returns its acceleration by everything but constraints and drag, at its current position.
    #[inline(always)]
    pub fn get_present_acceleration(&self, field: &ForceField) -> DVec2 {
        self.get_applied_acceleration(field, ForceField::get_probe(self.body.motion), self.body.motion.position)
    }

    /// In m/s: the speed below which its motion against a constraint is ignored.
    #[inline]
    pub fn get_negligible_speed(&self, field: &ForceField) -> f64 {
        SOLVER.negligible_speed * STEP * self.get_present_acceleration(field).abs().max_element()
    }

    /// Ends its arc at `time` with `motion`, having turned through `angle`. The drag's work along the arc is heat.
    #[inline(always)]
    pub fn finish_arc(
        &mut self,
        time: f64,
        motion: Motion,
        angle: f64,
        context: &StepContext,
        report: &mut StepReport,
    ) {
        report.island_paths.add_arc(
            self.index,
            self.time,
            Trajectory { start: self.body.motion, acceleration: self.acceleration },
        );
        let (duration, body) = (time - self.time, &mut self.body);
        let [before, after] = [(body.motion.position, self.time), (motion.position, time)]
            .map(|(position, time)| (position - self.origin.position - self.origin.velocity * time).length_squared());
        let bulge = 0.125 * duration * duration * self.acceleration.length();
        self.deviation = self.deviation.max(before.max(after).sqrt() + bulge);
        finish_flight(body, motion, angle, self.drag, &mut report.totals.heat);
        self.time = time;
        if context.traces_all | body.is_traced {
            let (time, acceleration) = (context.interval.start + time, self.acceleration);
            report.path.push(PathPoint { ball: body.id, time, motion: body.motion, spin: body.spin, acceleration });
        }
    }
}

/// Gives `body` its `motion` and further `angle` after a flight under the acceleration `drag`, and adds that drag's
/// work to `heat`.
#[inline(always)]
pub fn finish_flight(body: &mut Body, mut motion: Motion, angle: f64, drag: DVec2, heat: &mut f64) {
    if drag != DVec2::ZERO {
        *heat -= body.mass * drag.dot(motion.position - body.motion.position);
        motion.velocity = Drag::flush_velocity(motion.velocity, body.radius);
    }
    body.motion = Motion { position: motion.position, velocity: clamp_velocity(motion.velocity) };
    if angle != 0.0 {
        body.spin = body.spin.clamp(-MAX_SPIN, MAX_SPIN);
        body.angle = (body.angle + angle).clamp(-MAX_ANGLE, MAX_ANGLE);
    }
}

/// A ball's moment of inertia over m·r². Nothing turns a peg, even while it is held.
#[inline(always)]
pub fn get_inertia_factor(body: &Body, context: &StepContext) -> f64 {
    if body.is_fixed { f64::INFINITY } else { context.properties.get(body).inertia.unwrap_or(context.config.inertia) }
}

#[derive(Debug, Default)]
pub struct IslandProblem {
    /// The members, then one node for all walls, then the pegs and points that constraints refer to.
    pub nodes: Vec<Node>,
    /// By node.
    pub row_bodies: Vec<RowBody>,
    pub member_count: usize,
    /// A contact for each candidate pair, and the links.
    pub constraints: Vec<Constraint>,
    /// The constraints at each member.
    pub adjacency: Adjacency,
    /// The index of each link's constraint, and the link's id.
    link_ids: Vec<(u32, u32)>,
}

impl IslandProblem {
    /// A constraint starts active if it always acts, or if it carried a load at the end of the last interval.
    pub fn load(&mut self, scope: &IslandScope) {
        let (context, system) = (scope.context, scope.system);
        self.nodes.clear();
        self.row_bodies.clear();
        self.constraints.clear();
        self.link_ids.clear();
        self.member_count = scope.members.len();
        for body in scope.get_bodies() {
            self.nodes.push(Node::new(self.nodes.len(), *body, scope.gravitation.get_pull(body.id)));
            let inertia = get_inertia_factor(body, context) * body.mass * body.radius * body.radius;
            let inverse_mass = DVec2::splat(body.mass.recip()).extend(inertia.recip());
            self.row_bodies.push(RowBody { velocity: DVec3::ZERO, inverse_mass });
        }
        let wall_node = self.add_point(DVec2::ZERO);
        for (index, (&slot, body)) in (0..).zip(scope.members.iter().zip(scope.get_bodies())) {
            for partner in scope.broad_phase.get_partners(slot as usize) {
                let (node, contact, collider) = match partner {
                    ColliderId::Wall(segment) => (wall_node, Contact::with_wall(body, segment, context), partner),
                    ColliderId::Ball(slot) => {
                        let other = &system.bodies[slot as usize];
                        let contact = Contact::between_balls(body, other, context);
                        (self.find_node(slot, scope), contact, ColliderId::Ball(other.id))
                    }
                };
                let (bodies, kind) = ([index, node], ConstraintKind::Contact(contact));
                let load = body.state.is_supported.then(|| scope.cache.find_load(body.id, collider)).flatten();
                let forces = load.map_or([0.0; 3], |it| {
                    [it.normal, it.friction, it.rolling].map(|load| f64::from(load) / self.get_inverse_mass(bodies))
                });
                self.constraints.push(Constraint { bodies, kind, is_active: load.is_some(), forces });
            }
            for (id, link) in scope.get_links(body) {
                let bodies = link.ends.map(|end| match end {
                    LinkEnd::Ball(id) => self.find_node(system.slots[id as usize], scope),
                    LinkEnd::Point(position) => self.add_point(position),
                });
                let (kind, tension) = (ConstraintKind::from_link(link, system, context), system.tensions[id as usize]);
                let is_active = kind.get_unilateral().is_none() || tension > 0.0;
                self.link_ids.push((self.constraints.len() as u32, id));
                self.constraints.push(Constraint { bodies, kind, is_active, forces: [tension, 0.0, 0.0] });
            }
        }
        let ends = (0..).zip(&self.constraints).flat_map(|(index, it)| it.bodies.map(|node| (node, index)));
        self.adjacency.rebuild(ends.filter(|&(node, _)| (node as usize) < scope.members.len()));
    }

    /// The node of the ball in `slot`. A peg gets a new one.
    pub fn find_node(&mut self, slot: u32, scope: &IslandScope) -> u32 {
        scope.find_member(slot).unwrap_or_else(|| self.add_static_node(scope.system.bodies[slot as usize]))
    }

    fn add_point(&mut self, position: DVec2) -> u32 {
        let motion = Motion { position, velocity: DVec2::ZERO };
        self.add_static_node(Body { motion, is_fixed: true, ..Body::default() })
    }

    fn add_static_node(&mut self, body: Body) -> u32 {
        self.nodes.push(Node::new(self.nodes.len(), body, DVec2::ZERO));
        self.row_bodies.push(RowBody::default());
        self.nodes.len() as u32 - 1
    }

    #[inline(always)]
    pub fn is_member(&self, node: u32) -> bool {
        (node as usize) < self.member_count
    }

    /// Whether `node` has an active constraint.
    #[inline(always)]
    pub fn is_constrained(&self, node: u32) -> bool {
        self.adjacency.get_edges(node).iter().any(|&index| self.constraints[index as usize].is_active)
    }

    /// The inverse of the reduced mass of two nodes.
    #[inline(always)]
    pub fn get_inverse_mass(&self, [first, second]: [u32; 2]) -> f64 {
        self.row_bodies[first as usize].inverse_mass.x + self.row_bodies[second as usize].inverse_mass.x
    }

    #[inline(always)]
    pub fn get_trajectories(&self, nodes: [u32; 2], time: f64) -> [Trajectory; 2] {
        [self.nodes[nodes[0] as usize].get_trajectory(time), self.nodes[nodes[1] as usize].get_trajectory(time)]
    }

    /// Whether a unilateral `constraint` with this `gap`, which opens at `speed`, stays in its cluster without a load.
    pub fn is_resting(&self, constraint: &Constraint, gap: f64, speed: f64, field: &ForceField) -> bool {
        let slack = SOLVER.resting_gap * constraint.kind.get_unilateral().map_or(0.0, |law| law.size) - gap.max(0.0);
        let get_weight = |node: u32| self.nodes[node as usize].get_present_acceleration(field).length();
        slack >= 0.0
            && (speed <= 0.0
                || speed * speed
                    <= 2.0 * slack * get_weight(constraint.bodies[0]).max(get_weight(constraint.bodies[1])))
    }

    /// Copies a node's velocity to its row body.
    #[inline(always)]
    pub fn load_velocity(&mut self, node: u32) {
        let body = &self.nodes[node as usize].body;
        self.row_bodies[node as usize].velocity = body.motion.velocity.extend(body.spin);
    }

    /// Every member must have reached the end of the interval.
    pub fn store(&mut self, output: &mut IslandOutput) {
        let members = &self.nodes[..self.member_count];
        output.bodies.extend(members.iter().map(|node| node.body));
        output.deviations.extend(members.iter().map(|node| node.deviation));
        output.bodies.iter_mut().for_each(|body| (body.state.is_supported, body.state.substep_rate) = (false, 0));
        for &Constraint { bodies, kind, is_active, forces } in &self.constraints {
            let (ConstraintKind::Contact(contact), true) = (kind, is_active) else { continue };
            let [normal, friction, rolling] = forces.map(|force| (force * self.get_inverse_mass(bodies)) as f32);
            if normal > 0.0 {
                let [ball, other] = bodies.map(|node| self.nodes[node as usize].body.id);
                let collider = contact.segment.map_or(ColliderId::Ball(other), ColliderId::Wall).into();
                let load = ContactLoad { normal, friction, rolling, rest_depth: ContactLoad::UNKNOWN_DEPTH };
                output.contacts.push(CachedContact { ball, collider, load });
                for node in bodies.into_iter().filter(|&node| self.is_member(node)) {
                    output.bodies[node as usize].state.is_supported = true;
                }
            }
        }
        output
            .tensions
            .extend(self.link_ids.iter().map(|&(index, id)| (id, self.constraints[index as usize].forces[0])));
    }
}
