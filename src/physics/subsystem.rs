//! One island as a [`System`] of its own, so that it can be advanced in parts of the interval.
//!
//! An island that is crowded, or moves far in an interval, would need too many pairs to cover all of it. Each part
//! therefore has its own broad phase and islands, while the rest of the world takes the interval whole.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec2;

use super::body::Body;
use super::cache::{CachedContact, ColliderId};
use super::config::SOLVER;
use super::gravitation::Gravitation;
use super::report::{PathPoint, StepReport};
use super::scope::{IslandOutput, IslandScope};
use super::system::{LinkGraph, System};
use crate::model::{LinkEnd, ResolvedLink};

/// The members have the first ids, in order, and the pegs that they may reach have the rest.
pub struct Subsystem {
    pub system: System,
    pub gravitation: Gravitation,
    /// The outer id of each ball and of each link.
    ball_ids: Vec<u32>,
    link_ids: Vec<u32>,
}

impl Subsystem {
    pub fn extract(scope: &IslandScope) -> Self {
        let outer = scope.system;
        let mut pegs = BTreeMap::new();
        let mut slots = scope.members.to_vec();
        let mut find_id = |slot: u32| {
            scope.find_member(slot).unwrap_or_else(|| {
                *pegs.entry(slot).or_insert_with(|| {
                    slots.push(slot);
                    slots.len() as u32 - 1
                })
            })
        };
        let (mut low, mut high, mut reach) = (DVec2::INFINITY, DVec2::NEG_INFINITY, 0f64);
        for &slot in scope.members {
            let (centre, radius) = scope.broad_phase.get_swept_circle(slot as usize);
            (low, high, reach) = (low.min(centre), high.max(centre), reach.max(SOLVER.subsystem_peg_reach * radius));
        }
        for slot in scope.broad_phase.find_static_slots((low - reach).as_vec2(), (high + reach).as_vec2()) {
            find_id(slot as u32);
        }
        let mut find_inner = |id: u32| find_id(outer.slots[id as usize]);
        let (mut system, mut links, mut link_ids) = (System::default(), Vec::new(), Vec::new());
        let mut gravitation = Gravitation { max_turn: scope.gravitation.max_turn, ..Gravitation::default() };
        for (inner, body) in (0..).zip(scope.get_bodies()) {
            for contact in scope.cache.get_owned(body.id) {
                let collider = match contact.collider.unpack() {
                    ColliderId::Ball(id) if scope.is_within_reach(outer.slots[id as usize]) => {
                        ColliderId::Ball(find_inner(id))
                    }
                    ColliderId::Ball(_) => continue,
                    wall => wall,
                };
                system.contacts.push(CachedContact { ball: inner, collider: collider.into(), load: contact.load });
            }
            for (id, link) in scope.get_links(body) {
                let ends =
                    link.ends.map(|end| if let LinkEnd::Ball(id) = end { LinkEnd::Ball(find_inner(id)) } else { end });
                links.push(ResolvedLink { ends, name: None, ..*link });
                link_ids.push(id);
                system.tensions.push(outer.tensions[id as usize]);
            }
            gravitation.pairs.extend(scope.get_close_pairs(body).map(|pair| pair.map(&mut find_inner)));
        }
        let bodies = slots.iter().map(|&slot| &outer.bodies[slot as usize]);
        bodies.clone().for_each(|body| _ = system.push_body(*body));
        system.graph = Arc::new(LinkGraph::new(links));
        if !scope.gravitation.pulls.is_empty() {
            gravitation.pulls = bodies.clone().map(|body| scope.gravitation.get_pull(body.id)).collect();
        }
        Self { system, gravitation, ball_ids: bodies.map(|body| body.id).collect(), link_ids }
    }

    /// Accumulates the `report` of a part that ended `elapsed` seconds into the interval, and lasted `duration`.
    pub fn record_part(
        &self,
        scope: &IslandScope,
        elapsed: f64,
        duration: f64,
        report: &StepReport,
        output: &mut IslandOutput,
    ) {
        let (total, get_outer) = (&mut output.report, |id: u32| self.ball_ids[id as usize]);
        total.totals += report.totals;
        total.record_exactness(report.exactness);
        total.add_impacts(
            report.impacts.iter().map(|&impact| super::report::Impact { ball: get_outer(impact.ball), ..impact }),
        );
        total.path.extend(report.path.iter().map(|&point| PathPoint { ball: get_outer(point.ball), ..point }));
        output.deviations.resize(scope.members.len(), 0.0);
        for (id, (start, deviation)) in scope.get_bodies().zip(&mut output.deviations).enumerate() {
            let (body, previous) =
                (self.system.get_body(id), self.system.previous_positions[self.system.slots[id] as usize]);
            let end_offset = body.motion.position - start.motion.position - start.motion.velocity * elapsed;
            let within_part = (body.motion.velocity - start.motion.velocity).length() * duration;
            *deviation = deviation.max(end_offset.length() + within_part);
            if scope.context.traces_all || body.is_traced {
                let time = scope.context.interval.start + elapsed;
                total.path.push(PathPoint { ball: start.id, ..PathPoint::from_ends(previous, body, time, duration) });
            }
        }
    }

    /// Writes the final state, under the outer ids.
    pub fn store(&self, scope: &IslandScope, output: &mut IslandOutput) {
        let get_outer = |id: u32| self.ball_ids[id as usize];
        output.bodies.clear();
        output.contacts.clear();
        output
            .bodies
            .extend((0..scope.members.len()).map(|id| Body { id: self.ball_ids[id], ..*self.system.get_body(id) }));
        output.contacts.extend(self.system.contacts.iter().map(|&CachedContact { ball, collider, load }| {
            let collider = if let ColliderId::Ball(id) = collider.unpack() {
                ColliderId::Ball(get_outer(id)).into()
            } else {
                collider
            };
            CachedContact { ball: get_outer(ball), collider, load }
        }));
        output.tensions.extend(self.link_ids.iter().copied().zip(self.system.tensions.iter().copied()));
    }
}
