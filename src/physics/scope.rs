//! What a solver may read about one island, and what it writes.

use super::body::Body;
use super::broad_phase::BroadPhase;
use super::cache::{CachedContact, ColliderId, ContactIndex};
use super::config::{IslandLimit, SOLVER};
use super::constraints::Contact;
use super::context::StepContext;
use super::gravitation::Gravitation;
use super::islands::{Islands, NO_ISLAND};
use super::report::StepReport;
use super::system::System;
use crate::model::ResolvedLink;

#[derive(Clone, Copy)]
pub struct IslandScope<'a> {
    pub context: &'a StepContext<'a>,
    /// The system at the start of the interval.
    pub system: &'a System,
    pub broad_phase: &'a BroadPhase,
    pub islands: &'a Islands,
    pub cache: ContactIndex<'a>,
    pub gravitation: &'a Gravitation,
    /// The island's slots, in ascending order.
    pub members: &'a [u32],
}

impl<'a> IslandScope<'a> {
    /// The members, as they were at the start of the interval.
    #[inline(always)]
    pub fn get_bodies(&self) -> impl ExactSizeIterator<Item = &'a Body> + Clone + use<'a> {
        let bodies = &self.system.bodies;
        self.members.iter().map(move |&slot| &bodies[slot as usize])
    }

    /// All the members of a small island, and an even sample of those of a large one.
    pub fn sample_bodies(&self) -> impl ExactSizeIterator<Item = &'a Body> + Clone + use<'a> {
        let (bodies, members) = (&self.system.bodies, self.members);
        let (count, stride) =
            (members.len().min(SOLVER.island_sample_count), (members.len() / SOLVER.island_sample_count).max(1));
        (0..count).map(move |index| &bodies[members[index * stride] as usize])
    }

    /// The index among the members of the ball in `slot`, unless it is static.
    #[inline(always)]
    pub fn find_member(&self, slot: u32) -> Option<u32> {
        Some(self.islands.get_member_index(slot as usize)).filter(|&index| index != NO_ISLAND)
    }

    pub fn has_links(&self) -> bool {
        !self.system.graph.links.is_empty() && self.get_bodies().any(|body| self.system.has_links(body))
    }

    /// Whether a member has friction, and a restitution that satisfies `predicate`.
    fn has_rough_member(&self, predicate: fn(f64) -> bool) -> bool {
        let mut contacts = self.get_bodies().map(|body| Contact::between_balls(body, body, self.context));
        self.context.has_friction && contacts.any(|contact| contact.friction > 0.0 && predicate(contact.restitution))
    }

    /// Whether the island is loose, rough and inelastic, as sand is. The batch solver is then nearly as accurate as the
    /// exact method, whose friction rows are expensive.
    pub fn is_granular(&self) -> bool {
        !self.has_links() && self.has_rough_member(|restitution| restitution < 1.0)
    }

    /// Whether the island is many inelastic balls of similar mass. A blow on a pile of those sets off an avalanche of
    /// ever smaller impacts, which the exact method is slow to follow, and springs hold them well.
    pub fn is_uniform_pile(&self) -> bool {
        let get_mass_ratio = || {
            let masses = self.get_bodies().map(|body| body.mass);
            masses.clone().fold(0.0, f64::max) / masses.fold(f64::INFINITY, f64::min)
        };
        self.members.len() > SOLVER.costly_island_limit.ball_count
            && self.get_bodies().any(|body| Contact::between_balls(body, body, self.context).restitution < 1.0)
            && get_mass_ratio() <= SOLVER.max_uniform_mass_ratio
    }

    /// Returns the maximum number of loaded contacts between balls that the exact method accepts in this island, if
    /// any.
    pub fn get_max_direct_contacts(&self) -> Option<usize> {
        let exceeds = |limit: IslandLimit| self.members.len() > limit.ball_count;
        let is_costly = || self.context.config.gravitation > 0.0 || self.has_links() || self.has_rough_member(|_| true);
        if exceeds(SOLVER.granular_island_limit) && self.is_granular() {
            Some(SOLVER.granular_island_limit.contact_count)
        } else if exceeds(SOLVER.costly_island_limit) && is_costly() {
            Some(SOLVER.costly_island_limit.contact_count)
        } else {
            exceeds(SOLVER.island_limit).then_some(SOLVER.island_limit.contact_count)
        }
    }

    /// Whether the ball in `slot` may touch a wall that moves or runs as a belt.
    pub fn is_driven(&self, slot: u32) -> bool {
        self.broad_phase.get_partners(slot as usize).any(
            |partner| matches!(partner, ColliderId::Wall(segment) if self.context.walls.get_chain(segment).is_driving()),
        )
    }

    /// Whether the ball in `slot` is static or a member.
    pub fn is_within_reach(&self, slot: u32) -> bool {
        let island = self.islands.get_island(self.members[0] as usize);
        self.broad_phase.is_static(slot as usize) || self.islands.get_island(slot as usize) == island
    }

    /// Whether `body` owns an edge between ball `ids`: whether it is the first of them that can move.
    #[inline(always)]
    fn is_owner(&self, body: &Body, [first, _]: [Option<usize>; 2]) -> bool {
        first.is_none_or(|id| id == body.id as usize || self.system.get_body(id).is_static())
    }

    /// The links that the member `body` owns, with their ids. Each link of the island has one owner.
    #[inline(always)]
    pub fn get_links(&self, body: &Body) -> impl Iterator<Item = (u32, &'a ResolvedLink)> {
        let graph = &*self.system.graph;
        let links = graph.adjacency.get_edges(body.id).iter().map(|&id| (id, &graph.links[id as usize]));
        links.filter(move |(_, link)| self.is_owner(body, link.ends.map(|end| end.as_ball())))
    }

    /// The close gravitating pairs that the member `body` owns, as ids.
    #[inline(always)]
    pub fn get_close_pairs(&self, body: &Body) -> impl Iterator<Item = [u32; 2]> {
        let pairs = self.gravitation.adjacency.get_edges(body.id).iter().map(|&it| self.gravitation.pairs[it as usize]);
        pairs.filter(move |pair| self.is_owner(body, pair.map(|id| Some(id as usize))))
    }
}

/// The result of one island.
#[derive(Debug, Default)]
pub struct IslandOutput {
    /// The members at the end of the interval, in order.
    pub bodies: Vec<Body>,
    /// For each member, a bound on how far it strayed from straight flight. Empty if the solver does not track that.
    pub deviations: Vec<f64>,
    /// Contacts with the same `ball` are adjacent.
    pub contacts: Vec<CachedContact>,
    /// Link ids and their tensions, in newtons.
    pub tensions: Vec<(u32, f64)>,
    pub report: StepReport,
}

impl IslandOutput {
    pub fn clear(&mut self) {
        self.bodies.clear();
        self.contacts.clear();
        self.clear_for_overwrite();
    }

    /// Keeps the bodies and contacts, which the batch solver overwrites in parallel, to avoid initializing them again.
    pub fn clear_for_overwrite(&mut self) {
        self.deviations.clear();
        self.tensions.clear();
        self.report.clear();
    }
}

/// The exact method cannot solve this island, or would take too long, so the batch solver has to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExactFailure {
    /// Too many of its balls rest on each other, or its links have too many loops.
    TooLarge,
    /// Its constraints have no solution, as when a wall crushes a ball.
    Unsolvable,
    /// Its elastic impacts do not end.
    Endless,
    /// The user has cancelled the step.
    Cancelled,
}
