//! Keeps every node of an island on a parabola, and its next events in the queue.
//!
//! An event *interrupts* the nodes that it affects, which brings them, and their clusters, up to its time. When it has
//! changed them they are *resumed*: clusters are formed again from the active constraints, and impacts are predicted.
//! No other node is touched, so an event costs only what it affects.

use super::queue::{Event, EventKind, EventQueue};
use crate::integrator::STEP;
use crate::physics::config::SOLVER;
use crate::physics::constraints::ConstraintKind;
use crate::physics::context::StepContext;
use crate::physics::direct_solver::{ActiveSetSolver, Cluster, divide_time, get_touch_tolerance};
use crate::physics::forces::Drag;
use crate::physics::problem::IslandProblem;
use crate::physics::report::StepReport;
use crate::physics::scope::{ExactFailure, IslandScope};
use crate::physics::trajectory::Trajectory;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Interrupted,
    Flying,
    /// In the cluster with this index.
    Constrained(u32),
}

#[derive(Clone, Copy, Debug)]
struct NodeSchedule {
    phase: Phase,
    /// When its parabola ends.
    end_time: f64,
    /// The value of the schedule's `revision` when its parabola began.
    revision: u64,
    /// In radians a second: how fast the force on a flying node turns, which takes it off its parabola.
    turn_rate: f64,
}

#[derive(Debug, Default)]
pub struct Schedule {
    pub problem: IslandProblem,
    pub solver: ActiveSetSolver,
    pub queue: EventQueue,
    /// The nodes that are interrupted.
    pub interrupted: Vec<u32>,
    /// By member.
    schedules: Vec<NodeSchedule>,
    clusters: Vec<Cluster>,
    unused_clusters: Vec<u32>,
    /// Counts the times that nodes have been resumed.
    revision: u64,
    /// By constraint: the revision in which it was last put in a cluster or predicted.
    visits: Vec<u64>,
    cluster_constraints: Vec<u32>,
    max_cluster_contacts: usize,
}

impl Schedule {
    /// Leaves every member interrupted at time zero.
    pub fn load(&mut self, scope: &IslandScope) {
        self.problem.load(scope);
        self.queue.clear();
        self.solver.reset_cost();
        (self.revision, self.max_cluster_contacts) = (0, scope.get_max_direct_contacts().unwrap_or(usize::MAX));
        self.schedules.clear();
        self.schedules.resize(
            scope.members.len(),
            NodeSchedule { phase: Phase::Interrupted, end_time: 0.0, revision: 0, turn_rate: 0.0 },
        );
        self.interrupted.clear();
        self.interrupted.extend(0..scope.members.len() as u32);
        self.unused_clusters.clear();
        self.unused_clusters.extend((0..self.clusters.len() as u32).rev());
        self.visits.clear();
        self.visits.resize(self.problem.constraints.len(), 0);
    }

    /// Whether none of the nodes of `event` has changed since it was predicted.
    #[inline]
    pub fn is_current(&self, event: Event) -> bool {
        let is_unchanged = |node: u32| self.schedules.get(node as usize).is_none_or(|it| it.revision <= event.revision);
        match event.kind {
            EventKind::ClosePairs => true,
            EventKind::SubstepEnd(node) => is_unchanged(node),
            EventKind::Impact(index) => self.problem.constraints[index as usize].bodies.into_iter().all(is_unchanged),
        }
    }

    /// Whether `node` is between its events, or is a member that has been interrupted.
    #[inline]
    pub fn is_moving(&self, node: u32) -> bool {
        self.schedules.get(node as usize).is_some_and(|it| it.phase != Phase::Interrupted)
    }

    /// Brings `node` up to `time`, unless it is static or interrupted already.
    #[inline]
    pub fn interrupt(
        &mut self,
        node: u32,
        time: f64,
        context: &StepContext,
        report: &mut StepReport,
    ) -> Result<(), ExactFailure> {
        match self.schedules.get(node as usize).map(|it| it.phase) {
            None | Some(Phase::Interrupted) => {}
            Some(Phase::Flying) => {
                self.schedules[node as usize].phase = Phase::Interrupted;
                self.interrupted.push(node);
                let node = &mut self.problem.nodes[node as usize];
                let (duration, trajectory) = (time - node.time, node.get_trajectory(node.time));
                if duration > 0.0 {
                    let motion = context.field.integrate_flight(&node.body, trajectory, duration);
                    node.finish_arc(time, motion, node.body.spin * duration, context, report);
                }
            }
            Some(Phase::Constrained(index)) => {
                let cluster = &mut self.clusters[index as usize];
                cluster.finish_substep(time, &mut self.problem, &mut self.solver, context, report)?;
                cluster.nodes.iter().for_each(|&node| self.schedules[node as usize].phase = Phase::Interrupted);
                self.interrupted.extend(&cluster.nodes);
                self.unused_clusters.push(index);
            }
        }
        Ok(())
    }

    /// Starts a parabola at `time` for each interrupted node, and predicts its impacts.
    pub fn resume(&mut self, time: f64, context: &StepContext, report: &mut StepReport) -> Result<(), ExactFailure> {
        self.revision += 1;
        // The order of a cluster's rows then depends on its nodes alone, and not on which event interrupted it.
        self.interrupted.sort_unstable();
        for position in 0..self.interrupted.len() {
            let node = self.interrupted[position];
            if self.schedules[node as usize].phase != Phase::Interrupted {
                continue;
            }
            let end_time = match self.problem.is_constrained(node) {
                true => self.start_cluster(node, time, context, report)?,
                false => self.start_flight(node, time, context),
            };
            if end_time < context.interval.duration {
                self.queue.push(end_time, EventKind::SubstepEnd(node), self.revision);
            }
        }
        for position in 0..self.interrupted.len() {
            self.predict_impacts(self.interrupted[position], time, context);
        }
        self.interrupted.clear();
        Ok(())
    }

    /// Returns when the parabola ends.
    #[inline]
    fn start_flight(&mut self, index: u32, time: f64, context: &StepContext) -> f64 {
        let (node, remaining) = (&mut self.problem.nodes[index as usize], context.interval.duration - time);
        let (motion, acceleration) = (node.body.motion, node.get_present_acceleration(context.field));
        let (mut duration, mut turn_rate) = (remaining, 0.0);
        if context.config.damping > 0.0 {
            duration = divide_time(remaining, context.config.damping * STEP / SOLVER.max_damping_decay);
        }
        if !context.field.wells.is_empty() {
            let trajectory = Trajectory { start: motion, acceleration };
            duration = context.field.limit_substep(&node.body, trajectory, duration).min(duration);
            turn_rate = context.field.get_turn_rate(&node.body, trajectory, 0.0);
        }
        node.drag = Drag::get_flight_acceleration(context.config, motion.velocity, acceleration, duration);
        node.acceleration = acceleration + node.drag;
        let end_time = if duration < remaining { time + duration } else { context.interval.duration };
        self.schedules[index as usize] =
            NodeSchedule { phase: Phase::Flying, end_time, revision: self.revision, turn_rate };
        end_time
    }

    /// Collects the cluster of `first` by a breadth-first search, and returns when its substep ends.
    fn start_cluster(
        &mut self,
        first: u32,
        time: f64,
        context: &StepContext,
        report: &mut StepReport,
    ) -> Result<f64, ExactFailure> {
        let index = self.unused_clusters.pop().unwrap_or_else(|| {
            self.clusters.push(Cluster::default());
            self.clusters.len() as u32 - 1
        });
        let (cluster, phase) = (&mut self.clusters[index as usize], Phase::Constrained(index));
        cluster.nodes.clear();
        cluster.nodes.push(first);
        self.schedules[first as usize].phase = phase;
        self.cluster_constraints.clear();
        let (mut position, mut contact_count) = (0, 0);
        while let Some(&node) = cluster.nodes.get(position) {
            position += 1;
            for &edge in self.problem.adjacency.get_edges(node) {
                let constraint = &self.problem.constraints[edge as usize];
                if !constraint.is_active || self.visits[edge as usize] == self.revision {
                    continue;
                }
                self.visits[edge as usize] = self.revision;
                self.cluster_constraints.push(edge);
                let other = constraint.bodies[0] + constraint.bodies[1] - node;
                if let Some(schedule) = self.schedules.get_mut(other as usize) {
                    contact_count += usize::from(
                        matches!(constraint.kind, ConstraintKind::Contact(_)) && constraint.forces[0] > 0.0,
                    );
                    if std::mem::replace(&mut schedule.phase, phase) != phase {
                        cluster.nodes.push(other);
                    }
                }
            }
        }
        if contact_count > self.max_cluster_contacts {
            return Err(ExactFailure::TooLarge);
        }
        cluster.set_constraints(self.cluster_constraints.iter().rev().copied());
        cluster.start_substep(time, &mut self.problem, &mut self.solver, context, report)?;
        for &node in &cluster.nodes {
            self.schedules[node as usize] =
                NodeSchedule { phase, end_time: cluster.end_time, revision: self.revision, turn_rate: 0.0 };
        }
        Ok(cluster.end_time)
    }

    #[inline]
    fn predict_impacts(&mut self, node: u32, time: f64, context: &StepContext) {
        for &index in self.problem.adjacency.get_edges(node) {
            let constraint = &self.problem.constraints[index as usize];
            if std::mem::replace(&mut self.visits[index as usize], self.revision) == self.revision {
                continue;
            }
            let get_end_time = |node: u32| self.schedules.get(node as usize).map_or(f64::INFINITY, |it| it.end_time);
            let end_time = get_end_time(constraint.bodies[0]).min(get_end_time(constraint.bodies[1]));
            let delay = constraint.kind.find_impact_time(
                self.problem.get_trajectories(constraint.bodies, time),
                context.walls,
                get_touch_tolerance(constraint, &self.problem.nodes),
                context.interval.wall_time + time,
                end_time - time,
            );
            if time + delay < end_time {
                // A node that would have strayed from its parabola by then starts a new one shortly before.
                let is_straying = |&node: &u32| {
                    let age = time + delay - self.problem.nodes[node as usize].time;
                    self.schedules.get(node as usize).is_some_and(|it| it.turn_rate * age > SOLVER.event_turn)
                };
                match constraint.bodies.into_iter().find(is_straying) {
                    Some(node) => self.queue.push(
                        time + SOLVER.approach_fraction * delay,
                        EventKind::SubstepEnd(node),
                        self.revision,
                    ),
                    None => self.queue.push(time + delay, EventKind::Impact(index), self.revision),
                }
            }
        }
    }
}
