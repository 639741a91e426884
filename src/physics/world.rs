//! A box of balls, walls and links: what is in it, and how to change that between steps.

use std::sync::Arc;

use glam::DVec2;
use rayon::prelude::*;

use super::body::{Body, BodyState, PropertyTable};
use super::cache::{CachedContact, ColliderId, WarmStartCache};
use super::constraints::Spring;
use super::energy::EnergyAccumulator;
use super::forces::{Attractor, MouseJoint, Well};
use super::gravitation::get_binding_energy;
use super::report::{Exactness, Impact, StepReport};
use super::sensors::{Sensor, Sensors};
use super::stepper::Stepper;
use super::system::{LinkGraph, System};
use super::walls::{Drift, SIDE_COUNT, WallChanges, Walls};
use super::world_config::WorldConfig;
use crate::integrator::Motion;
use crate::model::{Ball, LinkEnd, LinkKind, ResolvedLink, clamp_velocity};

/// Which kinds of contact a world can have.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MaterialFlags {
    /// Whether any contact can change a spin.
    pub rough: bool,
    /// Whether any part has a restitution of its own.
    pub mixed: bool,
}

/// A clone goes on exactly as the original does, from any step.
#[derive(Debug)]
pub struct PhysicsWorld {
    pub(super) config: WorldConfig,
    pub(super) system: System,
    pub(super) properties: Arc<PropertyTable>,
    pub(super) walls: Arc<Walls>,
    pub(super) attractors: Vec<Attractor>,
    pub(super) sensors: Sensors,
    pub(super) mouse_joint: Option<MouseJoint>,
    /// The report of the last step.
    pub(super) report: StepReport,
    /// Whether nothing moved in the last step, and nothing has changed since, so that the next one would be the same.
    pub(super) is_dormant: bool,
    pub(super) stepper: Box<Stepper>,
    /// Whether taps will keep adding balls.
    pub has_emitters: bool,
    /// The steps that the walls have moved through.
    pub clock: u64,
    pub totals: EnergyAccumulator,
    /// The instruction set to step with. Results are the same on all.
    pub simd: fearless_simd::Level,
}

impl Clone for PhysicsWorld {
    fn clone(&self) -> Self {
        Self {
            system: self.system.clone(),
            properties: self.properties.clone(),
            walls: self.walls.clone(),
            attractors: self.attractors.clone(),
            sensors: self.sensors.clone(),
            report: self.report.clone(),
            stepper: Box::default(),
            ..*self
        }
    }
}

impl PhysicsWorld {
    pub fn new(config: WorldConfig, balls: impl IntoIterator<Item = Ball>) -> Self {
        let mut world = Self {
            config,
            system: System::default(),
            properties: Arc::default(),
            walls: Arc::new(Walls::new(config.size, Vec::new())),
            attractors: Vec::new(),
            sensors: Sensors::default(),
            mouse_joint: None,
            report: StepReport::default(),
            is_dormant: false,
            stepper: Box::default(),
            has_emitters: false,
            clock: 0,
            totals: EnergyAccumulator::default(),
            simd: fearless_simd::Level::new(),
        };
        balls.into_iter().for_each(|ball| world.push(ball));
        world
    }

    pub fn len(&self) -> usize {
        self.system.bodies.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn config(&self) -> &WorldConfig {
        &self.config
    }

    pub fn set_config(&mut self, config: WorldConfig) {
        let earlier = std::mem::replace(&mut self.config, config);
        if config.size != earlier.size {
            self.set_walls(Walls::new(config.size, self.walls.listed().to_vec()));
        } else if config.collisions != earlier.collisions {
            self.request_depenetration();
        } else if config != earlier {
            self.wake_all();
        }
    }

    pub fn walls(&self) -> &Walls {
        &self.walls
    }

    /// `walls` must be laid out for this box. Contacts are kept, so after the first step only the set of held walls may
    /// differ; see [`change_walls`](Self::change_walls).
    pub fn set_walls(&mut self, walls: Walls) {
        self.walls = Arc::new(walls);
        self.request_depenetration();
    }

    /// Moves the walls that are held by `drift` in the next step.
    pub fn push_walls(&mut self, drift: Drift) {
        (self.walls, self.is_dormant) = (Arc::new(self.walls.with_drift(drift)), false);
    }

    /// Removes, replaces and adds listed walls, and releases any that are held.
    pub fn change_walls(&mut self, changes: WallChanges) {
        // Segments from the first changed wall on may be renumbered, so their contacts are dropped.
        let first = changes.get_first_index().unwrap_or(usize::MAX);
        let kept = self.walls.chains().iter().take(first).next_back().map_or(SIDE_COUNT, |it| it.segments.end as u32);
        self.system.contacts.retain(|contact| contact.collider.unpack() < ColliderId::Wall(kept));
        Arc::make_mut(&mut self.walls).apply_changes(changes);
        self.request_depenetration();
    }

    /// Whether any ball has turned, or could.
    pub fn can_turn(&self) -> bool {
        self.material_flags().rough || self.system.bodies.iter().any(|body| body.angle != 0.0 || body.spin != 0.0)
    }

    /// Whether any contact can have friction.
    pub(super) fn has_friction(&self) -> bool {
        self.config.friction > 0.0 || self.has_material(|material| material.friction.is_some_and(|it| it > 0.0))
    }

    fn has_material(&self, predicate: impl Fn(crate::model::Material) -> bool) -> bool {
        let is_in_table = self.properties.entries().iter().any(|entry| predicate(entry.material));
        is_in_table && self.system.bodies.iter().any(|body| predicate(self.properties.get(body).material))
            || self.walls.chains().iter().any(|chain| predicate(chain.material))
    }

    pub fn material_flags(&self) -> MaterialFlags {
        let spins = || self.walls.has_driving_walls() || self.system.bodies.iter().any(|body| body.spin != 0.0);
        MaterialFlags {
            rough: self.has_friction() || self.config.rolling > 0.0 && spins(),
            mixed: self.has_material(|material| material.restitution.is_some()),
        }
    }

    /// The first balls become these magnets, in order.
    pub fn set_attractors(&mut self, attractors: Vec<Attractor>) {
        self.attractors = attractors;
        self.wake_all();
    }

    pub fn magnet_count(&self) -> usize {
        self.attractors.len()
    }

    /// The magnets' fields where they are now.
    pub fn wells(&self) -> impl Iterator<Item = Well> + Clone {
        self.attractors.iter().map(|&attractor| {
            let body = self.system.get_body(attractor.ball);
            Well { attractor, centre: body.motion.position, radius: body.radius }
        })
    }

    pub fn links(&self) -> &[ResolvedLink] {
        &self.system.graph.links
    }

    /// The balls of `links` must exist. An unchanged link, identified by its handle, keeps its tension.
    pub fn set_links(&mut self, links: Vec<ResolvedLink>) {
        let find_earlier = |link: &ResolvedLink| {
            let index = self.links().binary_search_by_key(&link.handle, |earlier| earlier.handle).ok();
            index.filter(|&index| self.links()[index] == *link)
        };
        let earlier: Vec<_> = links.iter().map(find_earlier).collect();
        self.system.tensions = earlier.iter().map(|index| index.map_or(0.0, |it| self.system.tensions[it])).collect();
        for (link, _) in links.iter().zip(earlier).filter(|(_, earlier)| earlier.is_none()) {
            link.ends
                .iter()
                .filter_map(|end| end.as_ball())
                .for_each(|id| self.system.get_body_mut(id).state.needs_depenetration = true);
        }
        self.system.graph = Arc::new(LinkGraph::new(links));
        self.wake_all();
    }

    /// The ids of a ball's links.
    pub fn get_link_ids(&self, id: usize) -> impl ExactSizeIterator<Item = usize> {
        self.system.graph.adjacency.get_edges(id as u32).iter().map(|&link| link as usize)
    }

    pub fn get_radius(&self, id: usize) -> f64 {
        self.system.get_body(id).radius
    }

    pub fn get_motion(&self, end: LinkEnd) -> Motion {
        self.system.get_motion(end)
    }

    /// How much longer a link is than its length, and how fast that grows.
    pub fn get_stretch(&self, link: &ResolvedLink) -> [f64; 2] {
        let Motion { position, velocity } = self.get_motion(link.ends[1]) - self.get_motion(link.ends[0]);
        [position.length() - link.length, velocity.dot(position.normalize_or_zero())]
    }

    /// Returns the tension in newtons, negative for compression. For a rod or a rope it is from the last substep.
    pub fn get_tension(&self, id: usize) -> f64 {
        let link = &self.links()[id];
        if link.kind == LinkKind::Spring {
            let [stretch, rate] = self.get_stretch(link);
            return Spring::from_link(link).get_tension(stretch, rate);
        }
        self.system.tensions[id]
    }

    pub fn sensors(&self) -> &[Sensor] {
        &self.sensors.all
    }

    pub fn set_sensors(&mut self, sensors: Vec<Sensor>) {
        (self.sensors.all, self.is_dormant) = (sensors, false);
    }

    /// The ids of the balls that have entered a drain, in order. They stay until they are [removed](Self::remove).
    pub fn get_drained_ids(&self) -> Vec<usize> {
        self.sensors.drained.iter().copied().collect()
    }

    /// The potential energy of gravitation.
    pub fn binding_energy(&self) -> f64 {
        get_binding_energy(&self.system, &self.config, self.attractors.len(), self.simd)
    }

    pub fn ball(&self, id: usize) -> Ball {
        self.properties.make_ball(self.system.get_body(id))
    }

    /// The balls in order of id.
    pub fn balls(&self) -> impl ExactSizeIterator<Item = Ball> {
        (0..self.len()).map(|id| self.ball(id))
    }

    /// Each ball's id, the ball, and where it was before the last step. The order is that of memory, which is far
    /// quicker to iterate over.
    #[inline]
    pub fn iterate_unordered(&self) -> impl ExactSizeIterator<Item = (usize, Ball, DVec2)> {
        let bodies = self.system.bodies.iter().zip(&self.system.previous_positions);
        bodies.map(|(body, &previous)| (body.id as usize, self.properties.make_ball(body), previous))
    }

    /// The centre and radius of each ball whose edge is within `reach` of `point`.
    pub fn find_discs_near(&self, point: DVec2, reach: f64) -> Vec<(DVec2, f64)> {
        let discs = self.system.bodies.iter().map(|body| (body.motion.position, body.radius));
        discs.filter(|&(centre, radius)| centre.distance_squared(point) < (reach + radius).powi(2)).collect()
    }

    /// Where a ball was before the last step.
    pub fn previous_position(&self, id: usize) -> DVec2 {
        self.system.previous_positions[self.system.slots[id] as usize]
    }

    /// Up to a few thousand impacts of the last step. Each ball's are in order of time.
    pub fn impacts(&self) -> &[Impact] {
        &self.report.impacts
    }

    /// Whether a contact carried a load on a ball at the end of the last step.
    pub fn is_supported(&self, id: usize) -> bool {
        self.system.get_body(id).state.is_supported
    }

    /// Whether a ball met anything, or rested on it, in the last step.
    pub fn was_touched(&self, id: usize) -> bool {
        self.is_supported(id) || self.impacts().iter().any(|impact| impact.ball as usize == id)
    }

    /// How many balls the last step skipped because they were at rest.
    pub fn sleeper_count(&self) -> usize {
        self.system.bodies.iter().filter(|body| body.is_asleep).count()
    }

    /// Returns the least exact method that the last step needed.
    pub fn exactness(&self) -> Exactness {
        self.report.exactness
    }

    pub(super) fn make_body(&mut self, ball: Ball) -> Body {
        let Ball { position, velocity, angle, spin, radius, mass, color, fixed, .. } = ball;
        let known = self.properties.find_index(&ball);
        let properties = known.unwrap_or_else(|| Arc::make_mut(&mut self.properties).add_entry(&ball));
        let (velocity, spin) = if fixed { (DVec2::ZERO, 0.0) } else { (velocity, spin) };
        let (motion, state) = (Motion { position, velocity }, BodyState::EDITED);
        Body { motion, angle, spin, radius, mass, properties, color, state, is_fixed: fixed, ..Body::default() }
    }

    pub fn set(&mut self, id: usize, ball: Ball) {
        self.set_all(&[(id, ball)]);
    }

    /// The ids are in ascending order.
    pub fn set_all(&mut self, balls: &[(usize, Ball)]) {
        let is_changed = |id: u32| balls.binary_search_by_key(&(id as usize), |&(id, _)| id).is_ok();
        self.set_mouse_joint(self.mouse_joint.filter(|joint| !is_changed(joint.ball as u32)));
        self.release_balls(is_changed);
        self.report.impacts.retain(|impact| !is_changed(impact.ball));
        // A peg or a magnet is in no island, so it would not wake what it affects.
        if balls.iter().any(|&(id, ball)| ball.fixed || self.system.get_body(id).is_fixed) {
            self.wake_all();
        }
        for &(id, ball) in balls {
            let (body, slot) = (self.make_body(ball), self.system.slots[id] as usize);
            (self.system.bodies[slot], self.system.previous_positions[slot]) =
                (Body { id: id as u32, ..body }, ball.position);
        }
    }

    /// Drops the contacts of the balls whose ids satisfy `is_changed`, and wakes what they touched or were linked to.
    pub(super) fn release_balls(&mut self, is_changed: impl Fn(u32) -> bool) {
        let mut neighbours = Vec::new();
        self.system.contacts.retain(|&CachedContact { ball, collider, .. }| {
            let other = if let ColliderId::Ball(other) = collider.unpack() { other } else { ball };
            let is_dropped = is_changed(ball) || is_changed(other);
            neighbours.extend([ball, other].into_iter().filter(|_| is_dropped).map(|id| id as usize));
            !is_dropped
        });
        for link in self.links().iter().map(|link| link.ends.map(LinkEnd::as_ball).into_iter().flatten()) {
            if link.clone().any(|id| is_changed(id as u32)) {
                neighbours.extend(link);
            }
        }
        neighbours.into_iter().for_each(|id| self.system.get_body_mut(id).state.still_step_count = 0);
        self.is_dormant = false;
    }

    /// Gives every ball but the pegs the velocity that `get_velocity` returns for its position.
    pub fn kick(&mut self, get_velocity: impl Fn(DVec2) -> DVec2) {
        for body in self.system.bodies.iter_mut().filter(|body| !body.is_fixed) {
            body.motion.velocity = clamp_velocity(get_velocity(body.motion.position));
            body.state.needs_depenetration |= !self.system.graph.adjacency.get_edges(body.id).is_empty();
        }
        self.wake_all();
    }

    pub fn mouse_joint(&self) -> Option<MouseJoint> {
        self.mouse_joint
    }

    /// Attaches the mouse joint to a ball, moves its target, or releases it. A peg can move only while it is held.
    pub fn set_mouse_joint(&mut self, joint: Option<MouseJoint>) {
        let [earlier, held] = [std::mem::replace(&mut self.mouse_joint, joint), joint].map(|it| Some(it?.ball));
        if earlier == held {
            return;
        }
        // A peg's contacts have other reduced masses while it is held, and a static ball may own none.
        let pegs = [earlier, held].map(|id| id.filter(|&id| self.system.get_body(id).is_fixed));
        self.release_balls(|id| pegs.contains(&Some(id as usize)));
        for (id, is_held) in
            [(earlier, false), (held, true)].into_iter().filter_map(|(id, is_held)| Some((id?, is_held)))
        {
            let body = self.system.get_body_mut(id);
            (body.is_held, body.state.still_step_count) = (is_held, 0);
            if body.is_static() {
                body.motion.velocity = DVec2::ZERO;
            }
        }
    }

    /// Takes hold of a ball as it was when a file was saved, with a `velocity` and a `mass` that a peg's or a magnet's
    /// entry in the file cannot give.
    pub fn restore_mouse_joint(&mut self, joint: MouseJoint, velocity: DVec2, mass: f64) {
        self.set_mouse_joint(Some(joint));
        let body = self.system.get_body_mut(joint.ball);
        (body.motion.velocity, body.mass) = (velocity, mass);
    }

    pub fn save_cache(&self) -> WarmStartCache {
        let mut contacts = self.system.contacts.clone();
        contacts.par_sort_unstable_by_key(|contact| (contact.ball, contact.collider));
        let states = (0..self.len()).map(|id| self.system.get_body(id).state).collect();
        WarmStartCache { contacts, states, tensions: self.system.tensions.clone() }
    }

    /// Contacts of balls or segments that do not exist are ignored, and so are states and tensions of the wrong count.
    pub fn restore_cache(&mut self, WarmStartCache { mut contacts, states, tensions }: WarmStartCache) {
        let exists = |id: u32| (id as usize) < self.len();
        contacts.retain(|contact| match contact.collider.unpack() {
            ColliderId::Ball(id) => exists(contact.ball) && exists(id),
            ColliderId::Wall(segment) => exists(contact.ball) && (segment as usize) < self.walls.segments().len(),
        });
        contacts.par_sort_by_key(|contact| contact.ball);
        (self.system.contacts, self.is_dormant) = (contacts, false);
        if tensions.len() == self.system.tensions.len() {
            self.system.tensions = tensions;
        }
        if states.len() == self.len() {
            self.system.bodies.iter_mut().for_each(|body| body.state = states[body.id as usize]);
        }
    }

    /// Returns the approximate memory use of a clone, in bytes.
    pub fn byte_count(&self) -> usize {
        self.len() * (size_of::<Body>() + size_of::<DVec2>() + size_of::<u32>())
            + size_of_val(&self.system.contacts[..])
            + size_of_val(&self.system.tensions[..])
            + size_of_val(self.impacts())
            + self.sensors.all.len() * (size_of::<Sensor>() + 256)
    }

    /// Returns the approximate size of the data that all clones share, in bytes.
    pub fn shared_byte_count(&self) -> usize {
        self.walls.byte_count() + size_of_val(self.links()) + self.system.graph.adjacency.byte_count()
    }

    pub(super) fn wake_all(&mut self) {
        self.system.bodies.iter_mut().for_each(|body| body.state.still_step_count = 0);
        self.is_dormant = false;
    }

    fn request_depenetration(&mut self) {
        self.system.bodies.iter_mut().for_each(|body| body.state.needs_depenetration = true);
        self.wake_all();
    }
}
