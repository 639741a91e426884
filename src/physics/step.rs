//! One step of a [`PhysicsWorld`].

use std::ops::Range;

use glam::DVec2;

use super::body::Body;
use super::context::{Interval, StepContext};
use super::forces::{ForceField, Well};
use super::gravitation::Gravitation;
use super::report::PathPoint;
use super::world::PhysicsWorld;
use crate::integrator::{STEP, steps_to_seconds};
use crate::progress::{Cancelled, Progress};

impl PhysicsWorld {
    /// Advances by one fixed step.
    pub fn step(&mut self) {
        self.step_observed(0..0, Progress::IGNORED, |_, _| ()).expect("nothing can cancel it");
    }

    /// Advances by one step, and replays it to `observe`, which receives the world and the seconds since its previous
    /// call. Only the balls in `traced` have their intermediate positions, at instants as close as their substeps.
    ///
    /// After a cancelled step the world is invalid and must be dropped.
    pub fn step_observed(
        &mut self,
        traced: Range<usize>,
        progress: Progress,
        observe: impl FnMut(&Self, f64),
    ) -> Result<(), Cancelled> {
        if !self.is_dormant {
            traced.clone().for_each(|id| self.system.get_body_mut(id).is_traced = true);
            self.advance(progress)?;
            traced.clone().for_each(|id| self.system.get_body_mut(id).is_traced = false);
            self.report.path.sort_by_key(|point| point.ball);
            self.sensors.watch(&self.system, &self.report.path, steps_to_seconds(self.clock));
            let is_at_rest = |body: &Body| body.is_asleep || body.is_static();
            self.is_dormant = !self.walls.has_moving_walls() && self.system.bodies.iter().all(is_at_rest);
        }
        self.totals += self.report.totals;
        self.replay(traced, observe);
        self.clock += 1;
        Ok(())
    }

    fn advance(&mut self, progress: Progress) -> Result<(), Cancelled> {
        self.report.clear();
        let held = self.mouse_joint.map(|joint| *self.system.get_body(joint.ball));
        let field = self.make_field();
        let gravitation = Gravitation::sum_far_pairs(&self.system, &self.config, self.attractors.len(), self.simd);
        let context = StepContext {
            config: &self.config,
            walls: &self.walls,
            field: &field,
            properties: &self.properties,
            interval: Interval {
                start: 0.0,
                duration: STEP,
                wall_time: steps_to_seconds(self.clock),
                depth: 0,
                is_overrun: false,
            },
            has_friction: self.has_friction(),
            has_driving_walls: self.walls.has_driving_walls(),
            traces_all: !self.sensors.all.is_empty(),
            simd: self.simd,
        };
        let mut work = held.map_or(0.0, |held| -self.get_held_energy(held.id as usize, &field));
        self.stepper.advance(&mut self.system, &context, &gravitation, &mut self.report, progress)?;
        if let Some(before) = held {
            let displacement = self.system.get_body(before.id as usize).motion.position - before.motion.position;
            work += before.mass * field.held_acceleration.dot(displacement)
                + self.get_held_energy(before.id as usize, &field);
        }
        self.report.totals.work += work;
        Ok(())
    }

    /// A held magnet's field stays, for the whole step, where the magnet should be at its middle.
    fn make_field(&mut self) -> ForceField {
        let get_well = |well: Well| {
            let velocity = self.system.get_body(well.attractor.ball).motion.velocity;
            Well { centre: well.centre + velocity * (0.5 * STEP), ..well }
        };
        let held_acceleration = self
            .mouse_joint
            .map_or(DVec2::ZERO, |joint| joint.get_acceleration(self.system.get_body(joint.ball), self.config.size));
        let field = ForceField {
            gravity: DVec2::NEG_Y * self.config.gravity,
            wells: self.wells().map(get_well).collect(),
            held_acceleration,
        };
        if self.mouse_joint.is_some_and(|joint| joint.ball < self.attractors.len()) {
            self.wake_all();
        }
        field
    }

    /// The change in this energy is the mouse joint's work other than its force times the displacement. The joint holds
    /// ball `id` against `field` and gravitation, and moves the ball's own field if it is a magnet. A peg's kinetic
    /// energy is not in the ledger, so only the energy that it transfers counts.
    fn get_held_energy(&self, id: usize, field: &ForceField) -> f64 {
        let held = self.system.get_body(id);
        let mut energy = field.get_potential(held);
        if held.is_fixed {
            energy -= 0.5 * held.mass * held.motion.velocity.length_squared();
        }
        let others = (self.attractors.len()..self.len()).map(|id| self.system.get_body(id));
        if let Some((now, frozen)) = self.wells().zip(&field.wells).nth(id) {
            for &Body { motion, radius, mass, .. } in others.filter(|body| !body.is_fixed) {
                energy += now.get_potential(motion.position, radius, mass)
                    - frozen.get_potential(motion.position, radius, mass);
            }
        }
        energy
    }

    fn replay(&mut self, traced: Range<usize>, mut observe: impl FnMut(&Self, f64)) {
        let path = std::mem::take(&mut self.report.path);
        let get_points = |id: usize| {
            let start = path.partition_point(|point| (point.ball as usize) < id);
            &path[start..start + path[start..].partition_point(|point| point.ball as usize == id)]
        };
        let finest = traced.clone().map(get_points).max_by_key(|points| points.len()).unwrap_or_default();
        let mut last_time = 0.0;
        if finest.len() > 1 {
            let make_cursor = |id: usize| {
                let body = *self.system.get_body(id);
                (body, get_points(id), PathPoint::from_ends(self.previous_position(id), &body, STEP, STEP))
            };
            let mut cursors: Vec<_> = traced.map(make_cursor).collect();
            for time in finest.iter().map(|point| point.time).filter(|&time| time < STEP * (1.0 - 1e-9)) {
                if time <= last_time {
                    continue;
                }
                for (end, points, whole) in &mut cursors {
                    *points = &points[points.iter().take_while(|point| point.time < time).count()..];
                    let (point, body) = (points.first().unwrap_or(whole), self.system.get_body_mut(end.id as usize));
                    (body.motion, body.spin) =
                        (point.motion.extrapolate(point.acceleration, time - point.time), point.spin);
                }
                observe(self, time - std::mem::replace(&mut last_time, time));
            }
            cursors.into_iter().for_each(|(end, ..)| *self.system.get_body_mut(end.id as usize) = end);
        }
        observe(self, STEP - last_time);
        self.report.path = path;
        self.report.path.clear();
    }
}
