//! Adds balls to a [`PhysicsWorld`] and removes them, which renumbers all that refers to later ones.

use std::sync::Arc;

use glam::DVec2;

use super::cache::ColliderId;
use super::forces::MouseJoint;
use super::report::PathPoint;
use super::system::LinkGraph;
use super::world::PhysicsWorld;
use crate::integrator::steps_to_seconds;
use crate::model::{Ball, LinkEnd, ResolvedLink, get_id_after_removal, remove_indices};

impl PhysicsWorld {
    pub fn push(&mut self, ball: Ball) {
        let body = self.make_body(ball);
        self.system.push_body(body);
        self.is_dormant = false;
        // A peg is in no island, so it would not wake what it is put on.
        if ball.fixed && self.clock > 0 {
            self.wake_all();
        }
    }

    /// Shows the sensors the flight of ball `id` since a tap emitted it, `age` seconds ago.
    pub fn sense_emission(&mut self, id: usize, age: f64) {
        if age > 0.0 {
            let (body, acceleration) = (self.system.get_body(id), DVec2::NEG_Y * self.config.gravity);
            let end = PathPoint { ball: body.id, time: age, motion: body.motion, spin: body.spin, acceleration };
            self.sensors.watch_arc(end, steps_to_seconds(self.clock) - age);
        }
    }

    /// Adds a ball with this id. The ball that had it, and later ones, get the next higher id.
    pub fn insert(&mut self, id: usize, ball: Ball) {
        self.push(ball);
        let last = self.len() as u32 - 1;
        self.system.slots[id..].rotate_right(1);
        self.renumber(|old| Some(if old == last { id as u32 } else { old + u32::from(old as usize >= id) }));
    }

    /// Removes the balls with these ids, which are in ascending order, and their links. Later balls get lower ids.
    pub fn remove(&mut self, ids: &[usize]) {
        if ids.is_empty() {
            return;
        }
        self.set_mouse_joint(self.mouse_joint.filter(|joint| ids.binary_search(&joint.ball).is_err()));
        self.release_balls(|id| ids.binary_search(&(id as usize)).is_ok());
        let system = &mut self.system;
        for &id in ids {
            let slot = system.slots[id];
            system.slots[system.bodies[system.bodies.len() - 1].id as usize] = slot;
            system.bodies.swap_remove(slot as usize);
            system.previous_positions.swap_remove(slot as usize);
        }
        remove_indices(&mut system.slots, ids);
        self.renumber(|old| get_id_after_removal(old, ids));
    }

    /// `get_new_id` gives `None` for a ball that has been removed, whose contacts must have been released.
    fn renumber(&mut self, get_new_id: impl Fn(u32) -> Option<u32>) {
        let renumber = |id: &mut u32| get_new_id(*id).map(|new| *id = new).is_some();
        let system = &mut self.system;
        system.bodies.iter_mut().for_each(|body| _ = renumber(&mut body.id));
        for contact in &mut system.contacts {
            renumber(&mut contact.ball);
            if let ColliderId::Ball(other) = contact.collider.unpack() {
                contact.collider = ColliderId::Ball(get_new_id(other).unwrap_or(other)).into();
            }
        }
        self.report.impacts.retain_mut(|impact| renumber(&mut impact.ball));
        self.mouse_joint =
            self.mouse_joint.and_then(|it| Some(MouseJoint { ball: get_new_id(it.ball as u32)? as usize, ..it }));
        self.sensors.renumber(&get_new_id);

        let get_new_end = |end| if let LinkEnd::Ball(id) = end { get_new_id(id).map(LinkEnd::Ball) } else { Some(end) };
        if system.graph.links.iter().flat_map(|link| link.ends).any(|end| get_new_end(end) != Some(end)) {
            let get_new_link = |(link, &tension): (&ResolvedLink, &f64)| {
                Some((
                    ResolvedLink { ends: [get_new_end(link.ends[0])?, get_new_end(link.ends[1])?], ..link.clone() },
                    tension,
                ))
            };
            let links;
            (links, system.tensions) = system.graph.links.iter().zip(&system.tensions).filter_map(get_new_link).unzip();
            system.graph = Arc::new(LinkGraph::new(links));
        }
    }
}
