//! The state that the solver advances: a whole world, or one island of it whose interval is subdivided.

use std::sync::Arc;

use glam::DVec2;

use super::body::Body;
use super::cache::CachedContact;
use crate::integrator::Motion;
use crate::model::{LinkEnd, ResolvedLink};

/// The edges at each node of a graph, in compressed rows.
#[derive(Clone, Debug, Default)]
pub struct Adjacency {
    starts: Vec<u32>,
    edges: Vec<u32>,
}

impl Adjacency {
    /// `incidences` yields a node and an edge for each end of each edge. A node's edges keep that order.
    pub fn rebuild(&mut self, incidences: impl Iterator<Item = (u32, u32)> + Clone) {
        self.starts.clear();
        for (node, _) in incidences.clone() {
            self.starts.resize(self.starts.len().max(node as usize + 3), 0);
            self.starts[node as usize + 2] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.edges.resize(total as usize, 0);
        for (node, edge) in incidences {
            let next = &mut self.starts[node as usize + 1];
            self.edges[*next as usize] = edge;
            *next += 1;
        }
    }

    #[inline(always)]
    pub fn get_edges(&self, node: u32) -> &[u32] {
        match self.starts.get(node as usize..node as usize + 2) {
            Some(&[start, end]) => &self.edges[start as usize..end as usize],
            _ => &[],
        }
    }

    pub fn byte_count(&self) -> usize {
        size_of_val(&self.starts[..]) + size_of_val(&self.edges[..])
    }
}

/// The links, and those at each ball id.
#[derive(Debug, Default)]
pub struct LinkGraph {
    pub links: Vec<ResolvedLink>,
    pub adjacency: Adjacency,
}

impl LinkGraph {
    pub fn new(links: Vec<ResolvedLink>) -> Self {
        let mut adjacency = Adjacency::default();
        let get_ends = |(index, link): (u32, &ResolvedLink)| link.ends.map(|end| Some((end.as_ball()? as u32, index)));
        adjacency.rebuild((0..).zip(&links).flat_map(get_ends).flatten());
        Self { links, adjacency }
    }
}

#[derive(Clone, Debug, Default)]
pub struct System {
    /// By slot.
    pub bodies: Vec<Body>,
    /// By id.
    pub slots: Vec<u32>,
    /// By slot: the positions at the start of the last interval.
    pub previous_positions: Vec<DVec2>,
    /// Contacts with the same `ball` are adjacent.
    pub contacts: Vec<CachedContact>,
    pub graph: Arc<LinkGraph>,
    /// In newtons, by link id.
    pub tensions: Vec<f64>,
}

impl System {
    #[inline(always)]
    pub fn get_body(&self, id: usize) -> &Body {
        &self.bodies[self.slots[id] as usize]
    }

    pub fn get_body_mut(&mut self, id: usize) -> &mut Body {
        &mut self.bodies[self.slots[id] as usize]
    }

    #[inline(always)]
    pub fn has_links(&self, body: &Body) -> bool {
        !self.graph.adjacency.get_edges(body.id).is_empty()
    }

    pub fn get_motion(&self, end: LinkEnd) -> Motion {
        match end {
            LinkEnd::Ball(id) => self.get_body(id as usize).motion,
            LinkEnd::Point(position) => Motion { position, velocity: DVec2::ZERO },
        }
    }

    /// Adds `body` with the next id, which it returns.
    pub fn push_body(&mut self, body: Body) -> u32 {
        let id = self.bodies.len() as u32;
        self.slots.push(id);
        self.previous_positions.push(body.motion.position);
        self.bodies.push(Body { id, ..body });
        id
    }
}
