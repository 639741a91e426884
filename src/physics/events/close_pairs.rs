//! The substeps of close gravitating pairs.
//!
//! Each pair has its own substep, a power of two shorter than the interval. At its start the pair's relative motion is
//! integrated by the fourth-order Runge-Kutta-Nyström rule, and both balls are given the mean pull. They therefore stay
//! on parabolas, and momentum is kept exactly. At its end they are shifted to where the true path ends.

use glam::DVec2;

use super::queue::EventKind;
use super::schedule::Schedule;
use crate::integrator::STEP;
use crate::physics::config::SOLVER;
use crate::physics::context::StepContext;
use crate::physics::gravitation::PairLaw;
use crate::physics::problem::IslandProblem;
use crate::physics::report::{Exactness, StepReport};
use crate::physics::scope::{ExactFailure, IslandScope};
use crate::physics::trajectory::{Trajectory, find_closing_time};

/// A substep of *level* k lasts 2^k ticks, and starts at a multiple of that, so substeps of any length end at exactly
/// equal times. The interval has this level.
const MAX_LEVEL: u32 = 40;
const TICK_COUNT: u64 = 1 << MAX_LEVEL;

#[derive(Clone, Copy, Debug)]
struct ClosePair {
    nodes: [u32; 2],
    law: PairLaw,
    /// The mean of [`PairLaw::get_field`] over the present substep.
    field: DVec2,
    /// How far the true path ends from the parabola, in the units of `field` times seconds squared.
    shift: DVec2,
    substep_count: u32,
}

/// What the pairs need to know about a node.
#[derive(Clone, Copy, Debug)]
struct PairedNode {
    /// Whether the node was constrained when a substep of one of its pairs last ended.
    is_constrained: bool,
    /// Whether gravitation can move it.
    is_free: bool,
    /// Its acceleration from all but the close pairs. `pulling_count` is the number of its pairs that are in a substep.
    far_pull: DVec2,
    pulling_count: u32,
}

#[derive(Debug, Default)]
pub struct ClosePairs {
    /// By level: the pairs whose present substep has it.
    levels: Vec<Vec<ClosePair>>,
    /// The pairs that are between two substeps.
    due: Vec<ClosePair>,
    nodes: Vec<PairedNode>,
    /// Radians in a substep: for a free pair, and for one that a constraint holds.
    max_turns: [f64; 2],
    /// When the next substep ends. It is 0 in a world without close pairs.
    tick: u64,
}

impl ClosePairs {
    /// Starts the first substep of each pair. All members must be interrupted.
    pub fn load(&mut self, scope: &IslandScope, schedule: &mut Schedule, report: &mut StepReport) {
        self.tick = 0;
        if scope.gravitation.pairs.is_empty() {
            return;
        }
        self.levels.iter_mut().for_each(Vec::clear);
        let problem = &mut schedule.problem;
        self.due.clear();
        for ids in scope.get_bodies().flat_map(|body| scope.get_close_pairs(body)) {
            let bodies = ids.map(|id| scope.system.get_body(id as usize));
            let (law, offset) =
                (PairLaw::new(bodies, scope.context.config), (bodies[1].motion - bodies[0].motion).position);
            let nodes = ids.map(|id| problem.find_node(scope.system.slots[id as usize], scope));
            self.due.push(ClosePair { nodes, law, field: law.get_field(offset), shift: DVec2::ZERO, substep_count: 0 });
        }
        self.nodes.clear();
        self.nodes.extend((0..).zip(&problem.nodes).map(|(index, node)| PairedNode {
            is_constrained: problem.is_constrained(index),
            is_free: !(node.body.is_fixed || node.body.is_held),
            far_pull: node.pull,
            pulling_count: 0,
        }));
        // The first substeps need a guess at the accelerations.
        self.due.iter().for_each(|pair| pair.add_pull(&mut self.nodes, problem));
        for node in problem.nodes[..scope.members.len()].iter_mut().filter(|it| !it.body.state.is_supported) {
            node.acceleration = node.get_present_acceleration(scope.context.field);
        }
        self.due.iter().for_each(|pair| pair.remove_pull(&mut self.nodes, problem));
        self.levels.resize_with(MAX_LEVEL as usize + 1, Vec::new);
        self.max_turns = [false, true].map(|is_constrained| scope.gravitation.get_max_turn(is_constrained));
        self.start_substeps(schedule, scope.context, report);
    }

    /// Ends the substeps that end at `time`, and starts their pairs' next ones.
    pub fn advance(
        &mut self,
        time: f64,
        schedule: &mut Schedule,
        context: &StepContext,
        report: &mut StepReport,
    ) -> Result<(), ExactFailure> {
        self.collect_due_pairs();
        for node in self.due.iter().flat_map(|pair| pair.nodes) {
            if schedule.is_moving(node) {
                schedule.interrupt(node, time, context, report)?;
            }
        }
        self.end_substeps(schedule);
        self.start_substeps(schedule, context, report);
        Ok(())
    }

    /// Ends every pair's last substep. All members must be interrupted.
    pub fn finish(&mut self, schedule: &mut Schedule) {
        if self.tick > 0 {
            self.collect_due_pairs();
            self.end_substeps(schedule);
        }
    }

    fn collect_due_pairs(&mut self) {
        self.due.clear();
        self.levels[..=self.tick.trailing_zeros() as usize].iter_mut().for_each(|pairs| self.due.append(pairs));
    }

    /// A node that constraints hold is left where they have put it.
    fn end_substeps(&mut self, Schedule { problem, interrupted, .. }: &mut Schedule) {
        interrupted.iter().for_each(|&node| self.nodes[node as usize].is_constrained = problem.is_constrained(node));
        for pair in &self.due {
            pair.remove_pull(&mut self.nodes, problem);
            for (node, weight) in pair.get_ends() {
                if self.nodes[node].is_free && !self.nodes[node].is_constrained {
                    problem.nodes[node].body.motion.position += pair.shift * weight;
                }
            }
        }
    }

    fn start_substeps(&mut self, schedule: &mut Schedule, context: &StepContext, report: &mut StepReport) {
        let (problem, tick_duration) = (&mut schedule.problem, context.interval.duration / TICK_COUNT as f64);
        let max_level = self.tick.trailing_zeros().min(MAX_LEVEL);
        for pair in &mut self.due {
            let [first, second] = pair.nodes.map(|node| &problem.nodes[node as usize]);
            let start = second.body.motion - first.body.motion;
            let relative = Trajectory { start, acceleration: second.acceleration - first.acceleration };
            let is_constrained = pair.nodes.iter().any(|&node| self.nodes[node as usize].is_constrained);
            let gain = pair.get_gain(&self.nodes);
            let mut limit =
                pair.get_max_duration(relative, gain, self.max_turns[usize::from(is_constrained)], is_constrained);
            pair.substep_count += 1;
            if pair.substep_count > SOLVER.max_close_pair_substeps {
                limit = limit.max(context.interval.duration / f64::from(SOLVER.max_close_pair_substeps));
                report.record_exactness(Exactness::Overrun);
            }
            let level = ((limit / tick_duration) as i64).max(1).ilog2().min(max_level);
            (pair.field, pair.shift) = pair.integrate(relative, gain, (1i64 << level) as f64 * tick_duration);
            pair.add_pull(&mut self.nodes, problem);
            self.levels[level as usize].push(*pair);
        }
        let min_level = self.levels.iter().position(|pairs| !pairs.is_empty()).unwrap_or(MAX_LEVEL as usize);
        self.tick = ((self.tick >> min_level) + 1) << min_level;
        if self.tick < TICK_COUNT {
            schedule.queue.push(self.tick as f64 * tick_duration, EventKind::ClosePairs, 0);
        }
    }
}

impl ClosePair {
    /// Returns each node, with the factor that converts a field to its acceleration.
    #[inline(always)]
    fn get_ends(&self) -> [(usize, f64); 2] {
        [(self.nodes[0] as usize, self.law.masses[1]), (self.nodes[1] as usize, -self.law.masses[0])]
    }

    #[inline(always)]
    fn add_pull(&self, nodes: &mut [PairedNode], problem: &mut IslandProblem) {
        for (node, weight) in self.get_ends() {
            nodes[node].pulling_count += 1;
            problem.nodes[node].pull += self.field * weight;
        }
    }

    /// A node's last pair restores its far pull exactly, so that a close pass leaves no rounding behind.
    #[inline(always)]
    fn remove_pull(&self, nodes: &mut [PairedNode], problem: &mut IslandProblem) {
        for (index, weight) in self.get_ends() {
            let (node, pull) = (&mut nodes[index], &mut problem.nodes[index].pull);
            node.pulling_count -= 1;
            *pull = if node.pulling_count == 0 { node.far_pull } else { *pull - self.field * weight };
        }
    }

    /// Returns the factor that converts a field to the second node's acceleration relative to the first.
    #[inline(always)]
    fn get_gain(&self, nodes: &[PairedNode]) -> f64 {
        self.get_ends().into_iter().map(|(node, weight)| if nodes[node].is_free { -weight.abs() } else { 0.0 }).sum()
    }

    #[inline(always)]
    fn get_max_duration(&self, relative: Trajectory, gain: f64, max_turn: f64, is_constrained: bool) -> f64 {
        let distance = relative.start.position.length().max(f64::MIN_POSITIVE);
        // The rule takes the other pairs' pulls as constant, which those of a tight orbit are not.
        let deflection = match is_constrained {
            true => relative.acceleration,
            false => (relative.acceleration - self.field * gain) * SOLVER.deflection_substep_factor.powi(2),
        };
        let rate = self.law.get_turn_rate_squared(relative.start).max(deflection.length() / distance).sqrt();
        let turn = (rate * STEP / SOLVER.fast_pair_substep_count).min(SOLVER.fast_pair_turn).max(max_turn);
        // A bounce leaves the rest of its substep under the wrong pull, so that substep is shorter.
        let (gap, duration) = (distance - self.law.reach, turn / rate);
        let max_travel = (SOLVER.fly_by_substep_factor + 1.0) * turn * distance;
        if gap > max_travel {
            return duration;
        }
        let [speed, acceleration] =
            [relative.start.velocity, relative.acceleration].map(|it| it.dot(relative.start.position) / distance);
        let is_resting = is_constrained && gap < SOLVER.impact_tolerance * self.law.reach;
        let to_contact = if is_resting { f64::INFINITY } else { find_closing_time(gap, speed, acceleration) };
        duration.min(to_contact.max(SOLVER.bounce_substep_fraction * duration))
    }

    /// The mean field and the shift of a substep of `duration`.
    #[inline(always)]
    fn integrate(&self, relative: Trajectory, gain: f64, duration: f64) -> (DVec2, DVec2) {
        let other_acceleration = relative.acceleration - self.field * gain;
        let get_field = |earlier: DVec2, time: f64| {
            self.law.get_field(relative.start.extrapolate(other_acceleration + earlier * gain, time).position)
        };
        let start = self.law.get_field(relative.start.position);
        let middle = get_field(start, 0.5 * duration);
        let end = get_field(middle, duration);
        ((start + 4.0 * middle + end) * (1.0 / 6.0), (start - end) * (duration * duration * (1.0 / 12.0)))
    }
}
