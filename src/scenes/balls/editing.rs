//! Applies edits to a [`BallSystem`].

use std::sync::Arc;

use super::kind_changes::KindChanges;
use super::parts::SimulatedPart;
use super::periods::Periods;
use super::{BallList, BallSystem};
use crate::model::input::Edit;
use crate::model::params::Params;
use crate::model::{Ball, Changes, HandleMap, PartKind, clamp_velocity, with_part_type};
use crate::physics::MouseJoint;

impl BallSystem {
    pub fn apply_edit(&mut self, params: &Params, edit: &Edit) {
        match *edit {
            Edit::Change(ref changes) => {
                for kind in PartKind::get_dependency_order() {
                    with_part_type!(kind, P => self.apply_changes::<P>(changes, params));
                }
            }
            Edit::Clear => {
                self.names = Arc::default();
                self.remove_balls(&Vec::from_iter(0..self.count()));
                self.handle_maps[PartKind::Ball as usize] = HandleMap::default();
            }
            Edit::Carry(ball, target) => {
                let joint =
                    self.ball_handles().find_id(ball).map(|id| MouseJoint { ball: self.get_world_index(id), target });
                self.world.set_mouse_joint(joint);
            }
            Edit::Throw(velocity) => {
                if let Some(MouseJoint { ball, .. }) =
                    self.world.mouse_joint().filter(|joint| joint.ball >= self.magnets.len())
                {
                    self.apply_work(|world| {
                        world.set(ball, Ball { velocity: clamp_velocity(velocity), ..world.ball(ball) })
                    });
                }
            }
            Edit::Pour(ref taps) => self.held_parts.hold_taps(taps, self.emitter_defaults, params),
            Edit::Push(ref walls, target) => {
                let handles = &self.handle_maps[PartKind::Wall as usize];
                self.held_parts.push_walls(walls.iter().filter_map(|&wall| handles.find_id(wall)).collect(), target);
            }
        }
    }

    /// Brings derived state up to date. Call it once after a sequence of [`Self::apply_edit`].
    pub fn finish_edits(&mut self) {
        self.held_parts.sync_walls(&mut self.world);
        self.world.has_emitters = self.iter_emitters().count() > 0;
        (self.periods, self.has_stepped) = (Periods::detect(&self.world), false);
    }

    fn apply_changes<P: SimulatedPart>(&mut self, changes: &Changes, params: &Params) {
        if let Some(changes) = KindChanges::from_changes(changes, &self.handle_maps[P::KIND as usize]) {
            P::apply_changes(self, changes, params);
        }
    }
}
