//! Advances the balls that active constraints join, by RATTLE (Andersen, 1983).
//!
//! A substep of length h has two solves:
//!
//! 1. Half of the forces' impulse is applied, with whatever constraint impulses make the gaps right after a drift at the
//!    resulting velocity for h. Each ball is then on a known parabola, which the event solver searches for impacts.
//! 2. After the drift the other half is applied, with the constraint impulses that make the gaps' rates right.
//!
//! The method is symmetric in time, so a smooth constraint neither adds energy nor removes any. An impact ends a
//! substep early, and the first solve is then repeated for the shorter length.

use glam::{DVec2, DVec3};

use super::active_set::ActiveSetSolver;
use super::substepping::{SubstepRates, divide_time};
use crate::integrator::{Motion, STEP};
use crate::physics::config::SOLVER;
use crate::physics::constraints::{Constraint, ConstraintKind, ConstraintRow, ImpulseBounds, RowBody};
use crate::physics::context::{Interval, StepContext};
use crate::physics::forces::{Drag, ForceField};
use crate::physics::laws::get_absorbed_energy;
use crate::physics::narrow_phase::Separation;
use crate::physics::problem::{IslandProblem, Node};
use crate::physics::report::{Exactness, StepReport};
use crate::physics::scope::ExactFailure;
use crate::physics::trajectory::Trajectory;
use crate::physics::walls::Walls;

/// One constraint in a substep.
#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    constraint: u32,
    /// The indices of its axial, friction and rolling rows, where present.
    rows: [Option<u32>; 3],
    start: Separation,
    end: Separation,
    /// In metres: how much more the gap widens in the drift than its rate at the start predicts.
    nonlinear_change: f64,
    /// The rows' impulses in the first solve.
    first_impulses: [f64; 3],
}

#[derive(Debug, Default)]
pub struct Cluster {
    /// The members that it moves.
    pub nodes: Vec<u32>,
    entries: Vec<Entry>,
    rows: Vec<ConstraintRow>,
    /// Each row's rate before the present half of the substep.
    earlier_rates: Vec<f64>,
    /// In m/s: the greatest of its nodes' [`Node::get_negligible_speed`].
    negligible_speed: f64,
    /// The present substep, in seconds since the start of the interval.
    start_time: f64,
    pub end_time: f64,
}

/// Returns the rounding error of a gap that is measured at `position`.
#[inline(always)]
pub fn get_position_rounding(position: DVec2, separation: &Separation) -> f64 {
    8.0 * f64::EPSILON * (position.abs().element_sum() + separation.gap.abs())
}

/// The gap below which `constraint` is closed.
#[inline(always)]
pub fn get_touch_tolerance(constraint: &Constraint, nodes: &[Node]) -> f64 {
    let size = constraint.kind.get_unilateral().map_or(0.0, |law| law.size);
    let position = nodes[constraint.bodies[0] as usize].body.motion.position;
    SOLVER.touch_tolerance * size + get_position_rounding(position, &Separation::default())
}

impl Cluster {
    /// `constraints` should be in an order that keeps coupled ones close together.
    pub fn set_constraints(&mut self, constraints: impl Iterator<Item = u32>) {
        self.entries.clear();
        self.entries.extend(constraints.map(|constraint| Entry { constraint, ..Entry::default() }));
    }

    /// Starts a substep at `time`, which all its nodes must have reached, and puts each node on its parabola.
    pub fn start_substep(
        &mut self,
        time: f64,
        problem: &mut IslandProblem,
        solver: &mut ActiveSetSolver,
        context: &StepContext,
        report: &mut StepReport,
    ) -> Result<(), ExactFailure> {
        self.start_time = time;
        let speeds = self.nodes.iter().map(|&node| problem.nodes[node as usize].get_negligible_speed(context.field));
        self.negligible_speed = speeds.fold(0.0, f64::max);
        for entry in &mut self.entries {
            let Constraint { bodies, kind, forces, .. } = problem.constraints[entry.constraint as usize];
            let positions = bodies.map(|node| problem.nodes[node as usize].body.motion.position);
            entry.start = kind.measure(positions, context.walls, context.interval.wall_time + time);
            (entry.end, entry.first_impulses) = (entry.start, forces);
        }
        let remaining = context.interval.duration - time;
        let mut count = self.get_substep_count(problem, context, 1.0);
        loop {
            let mut duration = divide_time(remaining, count.min(SOLVER.max_substep_count));
            for &node in self.nodes.iter().filter(|_| !context.field.wells.is_empty()) {
                let Node { body, acceleration, .. } = problem.nodes[node as usize];
                let trajectory = Trajectory { start: body.motion, acceleration };
                duration = context.field.limit_substep(&body, trajectory, duration).min(duration);
            }
            // The solve may find a load or a bend that was not known, which then asks for a shorter substep.
            let solved = self.solve_drift(duration, problem, solver, context);
            let required = match solved {
                Ok(()) => self.get_substep_count(problem, context, 2.0 / duration),
                Err(ExactFailure::Unsolvable) => SOLVER.retry_subdivision * STEP / duration,
                Err(failure) => return Err(failure),
            };
            if required * duration <= SOLVER.max_substep_excess * STEP || count >= SOLVER.max_substep_count {
                if count > SOLVER.max_substep_count {
                    report.record_exactness(Exactness::Overrun);
                }
                self.end_time = if duration < remaining { time + duration } else { context.interval.duration };
                return solved;
            }
            count = required;
        }
    }

    /// `force_scale` turns the entries' `first_impulses` into forces.
    fn get_substep_count(&self, problem: &IslandProblem, context: &StepContext, force_scale: f64) -> f64 {
        let mut rates = SubstepRates::default();
        for Entry { constraint, start, end, first_impulses, .. } in &self.entries {
            let Constraint { bodies, kind, .. } = &problem.constraints[*constraint as usize];
            let [first, second] = bodies.map(|node| problem.nodes[node as usize].body.motion.velocity);
            let (curvature, inverse_mass) =
                (start.curvature.abs().max(end.curvature.abs()), problem.get_inverse_mass(*bodies));
            rates.turning = rates.turning.max(curvature * start.normal.perp_dot(second - first).abs());
            let load = (first_impulses[0] * force_scale).abs() * inverse_mass;
            rates.vibration_squared = rates.vibration_squared.max(load * curvature);
            match kind {
                ConstraintKind::Contact(contact) => {
                    if let Some(movement) = contact.segment.and_then(|it| context.walls.get_chain(it).movement.as_ref())
                    {
                        rates.turning = rates.turning.max(movement.get_turn_rate());
                    }
                }
                ConstraintKind::Spring(spring) => {
                    (rates.has_links, rates.response) =
                        (true, rates.response.max(spring.get_response_rate(inverse_mass)));
                }
                ConstraintKind::Rod(_) | ConstraintKind::Rope(_) => rates.has_links = true,
            }
        }
        for &node in self.nodes.iter().filter(|_| !context.field.wells.is_empty()) {
            let node = &problem.nodes[node as usize];
            let trajectory =
                Trajectory { start: node.body.motion, acceleration: node.get_present_acceleration(context.field) };
            rates.response = rates.response.max(context.field.get_turn_rate(&node.body, trajectory, 0.0));
        }
        rates.get_substep_count(self.entries.len()).max(context.config.damping * STEP / SOLVER.max_damping_decay)
    }

    /// Makes every entry's rows, at its start or its end, with `get_impulses` as the first guess. The row bodies must
    /// have their velocities from before the half kick.
    #[inline(always)]
    fn make_rows(
        &mut self,
        problem: &IslandProblem,
        get_separation: impl Fn(&Entry) -> &Separation,
        get_impulses: impl Fn(&Entry, &Constraint) -> [f64; 3],
    ) {
        self.rows.clear();
        self.earlier_rates.clear();
        for entry in &mut self.entries {
            let constraint = &problem.constraints[entry.constraint as usize];
            let (Constraint { bodies, kind, .. }, separation) = (constraint, *get_separation(entry));
            let (impulses, normal_row) = (get_impulses(entry, constraint), self.rows.len() as u32);
            let mut add_row = |index: usize, row: ConstraintRow| {
                entry.rows[index] = Some(self.rows.len() as u32);
                self.earlier_rates.push(row.get_rate(&problem.row_bodies));
                self.rows.push(ConstraintRow { impulse: impulses[index], ..row });
            };
            add_row(0, kind.make_axial_row(*bodies, &separation));
            if let ConstraintKind::Contact(contact) = kind {
                let make_bounds = |coefficient| ImpulseBounds::Friction { normal_row, coefficient };
                if contact.friction > 0.0 {
                    add_row(1, contact.make_friction_row(*bodies, &separation, make_bounds(contact.friction)));
                }
                if contact.rolling > 0.0 {
                    add_row(2, contact.make_rolling_row(*bodies, &separation, make_bounds(contact.rolling)));
                }
            }
        }
    }

    /// The first solve, for a substep of `duration`. It leaves the drift velocities in the row bodies.
    fn solve_drift(
        &mut self,
        duration: f64,
        problem: &mut IslandProblem,
        solver: &mut ActiveSetSolver,
        context: &StepContext,
    ) -> Result<(), ExactFailure> {
        let half = 0.5 * duration;
        self.nodes.iter().for_each(|&node| problem.load_velocity(node));
        self.make_rows(problem, |entry| &entry.start, |_, constraint| constraint.forces.map(|force| force * half));
        let drag = Drag::new(context.config, duration);
        for &index in &self.nodes {
            let node = &mut problem.nodes[index as usize];
            node.drag = drag.map_or(DVec2::ZERO, |drag| drag.get_acceleration(node.body.motion.velocity));
            let kick = (node.get_present_acceleration(context.field) + node.drag) * half;
            problem.row_bodies[index as usize].velocity += kick.extend(0.0);
        }

        let IslandProblem { nodes, row_bodies, constraints, .. } = problem;
        let substep =
            Interval { wall_time: context.interval.wall_time + self.start_time, duration, ..context.interval };
        self.entries.iter_mut().for_each(|entry| entry.nonlinear_change = 0.0);
        let scale = solver.solve(&mut self.rows, row_bodies, self.negligible_speed, |rows, bodies| {
            for entry in &mut self.entries {
                let constraint = &constraints[entry.constraint as usize];
                entry.update_targets(constraint, nodes, rows, bodies, substep, context.walls);
            }
        })?;
        self.flush_velocities(problem, scale);
        for entry in &mut self.entries {
            entry.first_impulses = entry.get_impulses(&self.rows);
        }
        for &index in &self.nodes {
            let (node, drift) = (&mut problem.nodes[index as usize], problem.row_bodies[index as usize].velocity);
            node.acceleration = (drift.truncate() - node.body.motion.velocity) / half;
        }
        Ok(())
    }

    /// Zeroes the velocity of each node for which it is only rounding error of impulses at the velocity `scale`.
    fn flush_velocities(&self, problem: &mut IslandProblem, scale: f64) {
        for node in self.nodes.iter().map(|&node| node as usize) {
            let velocity = &mut problem.row_bodies[node].velocity;
            let surface_speeds = velocity.truncate().extend(velocity.z * problem.nodes[node].body.radius);
            if surface_speeds.abs().max_element() <= SOLVER.rounding_tolerance * scale {
                *velocity = DVec3::ZERO;
            }
        }
    }

    /// Ends the present substep at `time`.
    pub fn finish_substep(
        &mut self,
        time: f64,
        problem: &mut IslandProblem,
        solver: &mut ActiveSetSolver,
        context: &StepContext,
        report: &mut StepReport,
    ) -> Result<(), ExactFailure> {
        let (duration, half) = (time - self.start_time, 0.5 * (time - self.start_time));
        if duration <= 0.0 {
            return Ok(());
        } else if time < self.end_time {
            self.solve_drift(duration, problem, solver, context)?;
        }
        report.record_exactness(Exactness::Resting);
        self.add_energy(duration, problem, report);

        self.make_rows(problem, |entry| &entry.end, |entry, _| entry.first_impulses);
        for entry in &self.entries {
            let (constraint, impulse) = (&problem.constraints[entry.constraint as usize], entry.first_impulses[0]);
            let row = &mut self.rows[entry.get_axial_row()];
            if let ConstraintKind::Spring(spring) = constraint.kind {
                row.bounds = ImpulseBounds::Range(impulse, impulse);
                report.totals.heat += spring.get_heat((entry.end.gap - entry.start.gap) / duration, duration);
            } else if impulse == 0.0 && entry.is_open(constraint, &problem.nodes) {
                row.bounds = ImpulseBounds::Range(0.0, 0.0);
            }
        }
        let get_drift = |problem: &IslandProblem, node: u32| problem.row_bodies[node as usize].velocity * duration;
        for &index in &self.nodes {
            let (drift, node) = (get_drift(problem, index), &mut problem.nodes[index as usize]);
            let (probe, position) =
                (ForceField::get_probe(node.body.motion), node.body.motion.position + drift.truncate());
            let kick = (node.get_applied_acceleration(context.field, probe, position) + node.drag) * half;
            problem.row_bodies[index as usize].velocity += kick.extend(0.0);
            node.drift = drift;
        }
        let scale = solver.solve(&mut self.rows, &mut problem.row_bodies, self.negligible_speed, |_, _| ())?;
        self.flush_velocities(problem, scale);
        self.add_energy(duration, problem, report);
        for &index in &self.nodes {
            let (node, velocity) = (&mut problem.nodes[index as usize], problem.row_bodies[index as usize].velocity);
            let position = node.body.motion.position + node.drift.truncate();
            node.body.spin = velocity.z;
            node.finish_arc(time, Motion { position, velocity: velocity.truncate() }, node.drift.z, context, report);
        }
        self.update_constraints(half, problem, context);
        Ok(())
    }

    /// Adds the heat and work of the contacts' impulses in one half of the substep. A normal row makes heat only
    /// if it closes a gap, which is an inelastic impact too slight to be an event.
    fn add_energy(&self, duration: f64, problem: &IslandProblem, report: &mut StepReport) {
        for entry in &self.entries {
            let constraint = &problem.constraints[entry.constraint as usize];
            let ConstraintKind::Contact(contact) = &constraint.kind else { continue };
            if contact.restitution < 1.0 && entry.start.gap > get_touch_tolerance(constraint, &problem.nodes) {
                report.totals.heat +=
                    self.rows[entry.get_axial_row()].impulse * (entry.start.gap - entry.end.gap) / duration;
            }
            for row in entry.rows[1..].iter().flatten().map(|&row| row as usize) {
                let rate = self.rows[row].get_rate(&problem.row_bodies);
                report.totals.heat += get_absorbed_energy(self.rows[row].impulse, self.earlier_rates[row], rate);
            }
            if let Some(segment) = contact.segment {
                report.totals.work +=
                    entry.rows.iter().flatten().map(|&row| self.rows[row as usize].get_surface_work()).sum::<f64>();
                report.totals.add_wall_impulse(segment, self.rows[entry.get_axial_row()].impulse);
            }
        }
    }

    /// Stores the forces, and releases what has opened.
    fn update_constraints(&self, half_duration: f64, problem: &mut IslandProblem, context: &StepContext) {
        for entry in &self.entries {
            let constraint = &mut problem.constraints[entry.constraint as usize];
            let (first, second) = (entry.first_impulses, entry.get_impulses(&self.rows));
            // A negligible impact adds its impulse to one half of the substep, and is no part of the lasting force.
            constraint.forces =
                if first[0].abs() < second[0].abs() { first } else { second }.map(|it| it / half_duration);
            if constraint.kind.get_unilateral().is_some() && first[0] == 0.0 && second[0] == 0.0 {
                let speed = self.rows[entry.get_axial_row()].get_rate(&problem.row_bodies);
                let index = entry.constraint as usize;
                problem.constraints[index].is_active =
                    problem.is_resting(&problem.constraints[index], entry.end.gap, speed, context.field);
            }
        }
        for entry in &self.entries {
            transfer_at_junction(entry.constraint, problem, context);
        }
    }
}

/// If a ball has rolled from the segment of constraint `index` on to another, moves the load to that one's constraint.
fn transfer_at_junction(index: u32, problem: &mut IslandProblem, context: &StepContext) {
    let Constraint { bodies: [ball, _], kind, forces, is_active } = problem.constraints[index as usize];
    let Some(wall) = kind.get_wall(context.walls).filter(|_| is_active) else { return };
    let node = &problem.nodes[ball as usize];
    let surface = wall.find_surface_segment(node.body.motion.position, context.interval.wall_time + node.time);
    let is_next = |&&other: &&u32| {
        problem.constraints[other as usize].kind.get_wall(context.walls).is_some_and(|it| it.segment == surface)
    };
    let next = (surface != wall.segment).then(|| problem.adjacency.get_edges(ball).iter().find(is_next)).flatten();
    let Some(&next) = next else { return };
    let own = &mut problem.constraints[index as usize];
    (own.is_active, own.forces) = (false, [0.0; 3]);
    let next = &mut problem.constraints[next as usize];
    (next.is_active, next.forces) = (true, std::array::from_fn(|row| next.forces[row] + forces[row]));
}

impl Entry {
    #[inline(always)]
    fn get_axial_row(&self) -> usize {
        self.rows[0].unwrap_or_default() as usize
    }

    #[inline(always)]
    fn get_impulses(&self, rows: &[ConstraintRow]) -> [f64; 3] {
        self.rows.map(|row| row.map_or(0.0, |row| rows[row as usize].impulse))
    }

    /// Whether it has a gap at the end of the substep.
    fn is_open(&self, constraint: &Constraint, nodes: &[Node]) -> bool {
        constraint.kind.get_unilateral().is_some() && self.end.gap > get_touch_tolerance(constraint, nodes)
    }

    /// Sets the rows' targets so that the constraint holds after a drift at the velocities in `bodies`. Updating them
    /// in every iteration is the simplified Newton method.
    #[inline(always)]
    fn update_targets(
        &mut self,
        constraint: &Constraint,
        nodes: &[Node],
        rows: &mut [ConstraintRow],
        bodies: &[RowBody],
        substep: Interval,
        walls: &Walls,
    ) {
        let duration = substep.duration;
        let positions = constraint.bodies.map(|node| {
            nodes[node as usize].body.motion.position + bodies[node as usize].velocity.truncate() * duration
        });
        self.end = constraint.kind.measure(positions, walls, substep.get_wall_times()[1]);
        let row = &mut rows[self.get_axial_row()];
        let change = self.end.gap - self.start.gap - row.get_rate(bodies) * duration;
        let rounding = get_position_rounding(positions[0].max(positions[1]), &self.start);
        if (change - self.nonlinear_change).abs() > rounding {
            self.nonlinear_change = change;
        }
        // A violation is kept as it is found, because removing it through the velocities would add energy.
        row.target = -self.nonlinear_change / duration;
        match &constraint.kind {
            ConstraintKind::Spring(spring) => {
                let target;
                (row.bounds, row.compliance, target) = spring.get_half_step_row(-self.start.gap, duration);
                row.target += target;
            }
            ConstraintKind::Rod(_) => {}
            _ if self.start.gap > get_touch_tolerance(constraint, nodes) => row.target -= self.start.gap / duration,
            _ => {}
        }
        // On an accelerating wall, it is the mean of the slip at both ends of the drift that has to vanish.
        if let (ConstraintKind::Contact(contact), Some(friction_row)) = (&constraint.kind, self.rows[1])
            && self.end.surface_velocity != self.start.surface_velocity
        {
            let row = &mut rows[friction_row as usize];
            let later = contact.make_friction_row(row.bodies, &self.end, row.bounds);
            row.target = 0.5 * (row.get_rate(bodies) - later.get_rate(bodies));
        }
    }
}
