//! Resolves an impact, with everything that it sets off at the same instant.
//!
//! An impact is a series of *generations*. Each takes the touching pairs that are closing fastest, and solves them
//! together with the rods and the loaded contacts of their clusters, by Newton's law of restitution. Pairs that this
//! makes close form the next generation. So a ball that hits two others at once hits both alike, and a blow passes
//! along a cradle one ball at a time.

use glam::DVec2;

use super::schedule::Schedule;
use crate::integrator::STEP;
use crate::physics::config::SOLVER;
use crate::physics::constraints::{Constraint, ConstraintKind, ConstraintRow, Contact, ImpulseBounds, Unilateral};
use crate::physics::context::StepContext;
use crate::physics::direct_solver::get_touch_tolerance;
use crate::physics::laws::{get_absorbed_energy, get_rebound_speed, is_bounce};
use crate::physics::narrow_phase::Separation;
use crate::physics::problem::IslandProblem;
use crate::physics::report::{Exactness, Impact, StepReport};
use crate::physics::scope::ExactFailure;

/// A constraint that is closed at the instant of the impact.
#[derive(Clone, Copy, Debug)]
struct ImpactContact {
    constraint: u32,
    separation: Separation,
    /// Whether it takes part in every generation, as a rod does.
    is_rigid: bool,
    /// How fast it closes, and the speed below which that is rounding.
    speed: f64,
    rounding: f64,
}

/// A touch that takes part in the present generation.
#[derive(Clone, Copy, Debug)]
struct Participant {
    touch: usize,
    is_bounce: bool,
    /// The velocities of its two nodes before the generation.
    velocities: [DVec2; 2],
    normal_impulse: f64,
}

#[derive(Debug, Default)]
pub struct ImpactSolver {
    touches: Vec<ImpactContact>,
    participants: Vec<Participant>,
    rows: Vec<ConstraintRow>,
    earlier_rates: Vec<f64>,
    /// How many of the interrupted nodes have had their touches listed.
    listed_count: usize,
    /// By constraint: the impact in which it was last examined.
    visits: Vec<u64>,
    /// By member, for the whole interval.
    impact_counts: Vec<u32>,
    /// `revision` counts the impacts so far. The next two fields count their generations with a restitution below 1 and
    /// equal to 1, where a large generation counts as several.
    revision: u64,
    inelastic_count: usize,
    elastic_count: usize,
    /// The times that a resting contact has taken part in an inelastic generation.
    resting_count: usize,
    max_resting_count: usize,
}

/// Whether `count` is beyond a limit that is given as a constant and a count for each of `ball_count` balls.
fn exceeds_limit(count: usize, [constant, per_ball]: [usize; 2], ball_count: usize) -> bool {
    count > constant + per_ball * ball_count
}

impl ImpactContact {
    #[inline(always)]
    fn update_speed(&mut self, problem: &IslandProblem, time: f64) {
        let bodies = problem.constraints[self.constraint as usize].bodies;
        let [first, second] = problem.get_trajectories(bodies, time).map(|it| it.start.velocity);
        let second = second + self.separation.surface_velocity;
        self.speed = (first - second).dot(self.separation.normal);
        self.rounding = self.rounding.max(SOLVER.rounding_tolerance * (first.abs() + second.abs()).max_element());
    }

    /// Whether it would bounce at `speed`, against its load and whatever else presses it closed.
    fn is_bounce(
        &self,
        speed: f64,
        law: Unilateral,
        problem: &IslandProblem,
        time: f64,
        context: &StepContext,
    ) -> bool {
        let Constraint { bodies, kind, forces, .. } = &problem.constraints[self.constraint as usize];
        let (trajectories, wall_time) = (problem.get_trajectories(*bodies, time), context.interval.wall_time + time);
        let closing = kind.get_closing_acceleration(trajectories, &self.separation, context.walls, wall_time);
        let support = bodies.map(|node| get_support_acceleration(node, problem, context));
        let pressing =
            closing.max(0.0) + (forces[0] * problem.get_inverse_mass(*bodies)).max(support[0].min(support[1]));
        speed > self.rounding && is_bounce(speed, law.restitution, pressing, law.size)
    }
}

impl ImpactSolver {
    pub fn reset(&mut self, problem: &IslandProblem, is_uniform_pile: bool) {
        self.max_resting_count =
            if is_uniform_pile { SOLVER.max_resting_impacts_per_ball * problem.member_count } else { usize::MAX };
        self.visits.clear();
        self.visits.resize(problem.constraints.len(), 0);
        self.impact_counts.clear();
        self.impact_counts.resize(problem.member_count, 0);
        (self.revision, self.inelastic_count, self.elastic_count, self.resting_count) = (0, 0, 0, 0);
    }

    /// Resolves whatever is closing at the interrupted nodes at `time`, and leaves all that it affects interrupted.
    /// `predicted` is the constraint that was predicted to close, if one was.
    pub fn resolve(
        &mut self,
        predicted: Option<u32>,
        time: f64,
        schedule: &mut Schedule,
        context: &StepContext,
        report: &mut StepReport,
    ) -> Result<(), ExactFailure> {
        self.revision += 1;
        self.touches.clear();
        self.listed_count = 0;
        let mut first_speed = None;
        for generation in 0.. {
            let max_speed = self.find_closing_touches(predicted, time, schedule, context, report)?;
            let ball_count = schedule.problem.member_count;
            if self.resting_count > self.max_resting_count
                || exceeds_limit(self.inelastic_count, SOLVER.max_inelastic_impacts, ball_count)
            {
                return Err(ExactFailure::TooLarge);
            } else if exceeds_limit(
                self.elastic_count.max(self.revision as usize),
                SOLVER.max_elastic_impacts,
                ball_count,
            ) {
                return Err(ExactFailure::Endless);
            } else if max_speed == 0.0 {
                break;
            }
            let is_jammed = exceeds_limit(generation, SOLVER.max_impact_generations, schedule.interrupted.len());
            if is_jammed {
                report.record_exactness(Exactness::Overrun);
            }
            let collapse_speed = SOLVER.collapse_speed_ratio * *first_speed.get_or_insert(max_speed);
            self.select_participants(max_speed, collapse_speed, is_jammed, time, &mut schedule.problem, context);
            self.solve_generation(time, schedule, context, report)?;
        }
        self.update_activity(predicted, schedule, context);
        Ok(())
    }

    /// Updates the touches, interrupts the nodes of those that are closing, and returns the greatest closing speed.
    fn find_closing_touches(
        &mut self,
        predicted: Option<u32>,
        time: f64,
        schedule: &mut Schedule,
        context: &StepContext,
        report: &mut StepReport,
    ) -> Result<f64, ExactFailure> {
        loop {
            while let Some(&node) = schedule.interrupted.get(self.listed_count) {
                self.listed_count += 1;
                self.list_touches(node, predicted, time, schedule, context);
            }
            let mut max_speed = 0.0;
            for touch in &mut self.touches {
                touch.update_speed(&schedule.problem, time);
                let Constraint { bodies, kind, .. } = schedule.problem.constraints[touch.constraint as usize];
                let speed = if kind.get_unilateral().is_some() { touch.speed } else { touch.speed.abs() };
                // A row that the last generation solved closes only by that solve's tolerance.
                if speed > touch.rounding {
                    max_speed = speed.max(max_speed);
                    for node in bodies {
                        schedule.interrupt(node, time, context, report)?;
                    }
                }
            }
            if self.listed_count == schedule.interrupted.len() {
                return Ok(max_speed);
            }
            // Ending a substep early moves its nodes slightly off their parabolas.
            for touch in &mut self.touches {
                touch.separation = measure(touch.constraint, time, &schedule.problem, context);
            }
        }
    }

    fn list_touches(
        &mut self,
        node: u32,
        predicted: Option<u32>,
        time: f64,
        schedule: &Schedule,
        context: &StepContext,
    ) {
        let problem = &schedule.problem;
        for &index in problem.adjacency.get_edges(node) {
            if std::mem::replace(&mut self.visits[index as usize], self.revision) == self.revision {
                continue;
            }
            let constraint = &problem.constraints[index as usize];
            let (separation, inverse_mass) =
                (measure(index, time, problem, context), problem.get_inverse_mass(constraint.bodies));
            let is_rigid = match (constraint.kind, constraint.kind.get_unilateral()) {
                (ConstraintKind::Spring(spring), _) if !spring.is_rigid(inverse_mass) => continue,
                (_, None) => true,
                (_, Some(law)) => {
                    let is_expected = predicted == Some(index) || constraint.is_active;
                    let tolerance = if is_expected { SOLVER.impact_tolerance * law.size } else { 0.0 };
                    let is_covered = |wall: crate::physics::narrow_phase::ball_wall::BallWall| {
                        let position = problem.nodes[node as usize].body.motion.position;
                        wall.find_surface_segment(position, context.interval.wall_time + time) != wall.segment
                    };
                    if separation.gap > tolerance + get_touch_tolerance(constraint, &problem.nodes)
                        || !is_expected && constraint.kind.get_wall(context.walls).is_some_and(is_covered)
                    {
                        continue;
                    }
                    let get_weight = || problem.nodes[node as usize].get_present_acceleration(context.field).length();
                    constraint.forces[0] > 0.0 && constraint.forces[0] * inverse_mass > SOLVER.rigid_load * get_weight()
                }
            };
            let by_load = SOLVER.negligible_speed * constraint.forces[0].abs() * inverse_mass * STEP;
            let rounding = by_load + problem.nodes[node as usize].get_negligible_speed(context.field);
            self.touches.push(ImpactContact { constraint: index, separation, is_rigid, speed: 0.0, rounding });
        }
    }

    /// Chooses the touches of the next generation, and whether each bounces.
    fn select_participants(
        &mut self,
        max_speed: f64,
        collapse_speed: f64,
        is_jammed: bool,
        time: f64,
        problem: &mut IslandProblem,
        context: &StepContext,
    ) {
        self.participants.clear();
        let (mut is_elastic, mut resting_count) = (true, 0);
        for (index, touch) in self.touches.iter_mut().enumerate() {
            let is_fast = touch.speed > touch.rounding && touch.speed >= SOLVER.simultaneous_speed_ratio * max_speed;
            touch.rounding = touch.rounding.max(SOLVER.rounding_tolerance * max_speed);
            if !(is_fast || touch.is_rigid) {
                continue;
            }
            let Constraint { bodies, kind, .. } = problem.constraints[touch.constraint as usize];
            let mut is_bounce = false;
            if let Some(law) = kind.get_unilateral().filter(|_| is_fast) {
                let counts = bodies.map(|node| self.impact_counts.get(node as usize).copied().unwrap_or(u32::MAX));
                let is_collapsing =
                    touch.speed < collapse_speed || counts[0].min(counts[1]) > SOLVER.collapse_impact_count;
                is_bounce = !(is_jammed || law.restitution < 1.0 && is_collapsing)
                    && touch.is_bounce(touch.speed, law, problem, time, context);
                touch.is_rigid |= !is_bounce || law.restitution == 0.0;
                is_elastic &= law.restitution == 1.0;
                problem.constraints[touch.constraint as usize].is_active = true;
            }
            touch.rounding = touch.rounding.max(SOLVER.rigid_speed_tolerance * max_speed * f64::from(touch.is_rigid));
            resting_count += usize::from(touch.is_rigid && matches!(kind, ConstraintKind::Contact(_)));
            bodies.into_iter().for_each(|node| problem.load_velocity(node));
            let velocities = bodies.map(|node| problem.nodes[node as usize].body.motion.velocity);
            self.participants.push(Participant { touch: index, is_bounce, velocities, normal_impulse: 0.0 });
        }
        self.resting_count += if is_elastic { 0 } else { resting_count };
        *(if is_elastic { &mut self.elastic_count } else { &mut self.inelastic_count }) +=
            1 + self.touches.len() / SOLVER.contacts_per_impact_count;
    }

    /// Applies the normal impulses of the participants, then their friction, then their rolling resistance.
    fn solve_generation(
        &mut self,
        time: f64,
        schedule: &mut Schedule,
        context: &StepContext,
        report: &mut StepReport,
    ) -> Result<(), ExactFailure> {
        let problem = &schedule.problem;
        self.rows.clear();
        for participant in &self.participants {
            let ImpactContact { constraint, separation, speed, .. } = &self.touches[participant.touch];
            let Constraint { bodies, kind, .. } = &problem.constraints[*constraint as usize];
            let restitution =
                kind.get_unilateral().filter(|_| participant.is_bounce).map_or(0.0, |law| law.restitution);
            let target = get_rebound_speed(*speed, restitution);
            self.rows.push(ConstraintRow { target, ..kind.make_axial_row(*bodies, separation) });
        }
        self.solve_rows(schedule)?;
        let problem = &schedule.problem;
        for ((participant, row), &rate) in self.participants.iter_mut().zip(&self.rows).zip(&self.earlier_rates) {
            let Constraint { bodies, kind, .. } =
                &problem.constraints[self.touches[participant.touch].constraint as usize];
            let absorbed = get_absorbed_energy(row.impulse, rate, row.target);
            participant.normal_impulse = row.impulse;
            report.totals.work += row.get_surface_work();
            match kind {
                // A rod stops only the velocity that an edit gave its ball, so that part of the edit's work is undone.
                ConstraintKind::Rod(_)
                    if bodies.iter().any(|&it| problem.nodes[it as usize].body.state.needs_depenetration) =>
                {
                    report.totals.work -= absorbed;
                }
                ConstraintKind::Rod(_) => {}
                _ if kind.get_unilateral().is_none_or(|law| law.restitution < 1.0) => report.totals.heat += absorbed,
                _ => {}
            }
            if let Some(wall) = kind.get_wall(context.walls) {
                report.totals.add_wall_impulse(wall.segment, row.impulse);
            }
        }
        let reversal =
            if self.participants.iter().any(|it| it.is_bounce) { context.config.spin_restitution } else { 0.0 };
        if context.has_friction {
            self.solve_friction(|it| it.friction, Contact::make_friction_row, reversal, schedule, report)?;
        }
        if context.config.rolling > 0.0 {
            self.solve_friction(|it| it.rolling, Contact::make_rolling_row, 0.0, schedule, report)?;
        }
        self.store_velocities(time, &mut schedule.problem, context, report);
        Ok(())
    }

    fn solve_rows(&mut self, schedule: &mut Schedule) -> Result<(), ExactFailure> {
        let bodies = &mut schedule.problem.row_bodies;
        self.earlier_rates.clear();
        self.earlier_rates.extend(self.rows.iter().map(|row| row.get_rate(bodies)));
        let rounding = self.participants.iter().map(|it| self.touches[it.touch].rounding).fold(0.0, f64::max);
        schedule.solver.solve(&mut self.rows, bodies, rounding, |_, _| ()).map(drop)
    }

    /// Stops the rates of the rows that `make_row` gives, as far as the normal impulses allow, and then reverses the
    /// fraction `reversal` of them. Done as two such parts, it can never add energy.
    fn solve_friction(
        &mut self,
        get_coefficient: fn(&Contact) -> f64,
        make_row: fn(&Contact, [u32; 2], &Separation, ImpulseBounds) -> ConstraintRow,
        reversal: f64,
        schedule: &mut Schedule,
        report: &mut StepReport,
    ) -> Result<(), ExactFailure> {
        self.rows.clear();
        let mut is_needed = false;
        for participant in &self.participants {
            let ImpactContact { constraint, separation, .. } = &self.touches[participant.touch];
            let Constraint { bodies, kind, .. } = &schedule.problem.constraints[*constraint as usize];
            match kind {
                ConstraintKind::Contact(contact) => {
                    let limit = get_coefficient(contact) * participant.normal_impulse / (1.0 + reversal);
                    if limit > 0.0 {
                        self.rows.push(make_row(contact, *bodies, separation, ImpulseBounds::Range(-limit, limit)));
                        is_needed = true;
                    }
                }
                ConstraintKind::Rope(_) => {}
                ConstraintKind::Rod(_) | ConstraintKind::Spring(_) => {
                    self.rows.push(kind.make_axial_row(*bodies, separation))
                }
            }
        }
        if is_needed {
            self.solve_rows(schedule)?;
            let bodies = &mut schedule.problem.row_bodies;
            for row in &mut self.rows {
                row.apply_impulse(reversal * row.impulse, bodies);
                row.impulse *= 1.0 + reversal;
            }
            for (row, &rate) in self.rows.iter().zip(&self.earlier_rates) {
                report.totals.heat += get_absorbed_energy(row.impulse, rate, row.get_rate(bodies));
                report.totals.work += row.get_surface_work();
            }
        }
        Ok(())
    }

    fn store_velocities(
        &mut self,
        time: f64,
        problem: &mut IslandProblem,
        context: &StepContext,
        report: &mut StepReport,
    ) {
        let supports = self.participants.iter().filter(|participant| !participant.is_bounce);
        let support_impulse = supports.map(|participant| participant.normal_impulse.abs()).fold(0.0, f64::max);
        for participant in &self.participants {
            let Constraint { bodies, kind, .. } =
                problem.constraints[self.touches[participant.touch].constraint as usize];
            let is_impact = participant.is_bounce && participant.normal_impulse > 0.0;
            let is_contact = matches!(kind, ConstraintKind::Contact(_));
            report.totals.collisions += u64::from(is_impact && is_contact);
            let with_wall = !is_contact || kind.get_wall(context.walls).is_some();
            for (node, before) in bodies.into_iter().zip(participant.velocities) {
                let Some(count) = self.impact_counts.get_mut(node as usize) else { continue };
                let (body, velocity) =
                    (&mut problem.nodes[node as usize].body, problem.row_bodies[node as usize].velocity);
                (body.motion.velocity, body.spin) = (velocity.truncate(), velocity.z);
                if is_impact {
                    *count += 1;
                    let time = context.interval.start + time;
                    let is_supported = support_impulse > SOLVER.support_impulse_ratio * participant.normal_impulse;
                    report.add_impacts([Impact {
                        ball: body.id,
                        time,
                        motion: body.motion,
                        before,
                        with_wall,
                        is_supported,
                    }]);
                }
            }
        }
    }

    /// Releases the touches that are opening. The others that took part go to the direct solver, and so does the
    /// `predicted` one, which would otherwise be predicted again at once.
    fn update_activity(&self, predicted: Option<u32>, schedule: &mut Schedule, context: &StepContext) {
        for touch in &self.touches {
            let constraint = &schedule.problem.constraints[touch.constraint as usize];
            let is_interrupted = !constraint.bodies.into_iter().any(|node| schedule.is_moving(node));
            if is_interrupted
                && constraint.kind.get_unilateral().is_some()
                && (constraint.is_active || predicted == Some(touch.constraint))
            {
                let is_active =
                    schedule.problem.is_resting(constraint, 0.0, -touch.speed - touch.rounding, context.field);
                let constraint = &mut schedule.problem.constraints[touch.constraint as usize];
                (constraint.is_active, constraint.forces) =
                    (is_active, if is_active { constraint.forces } else { [0.0; 3] });
            }
        }
    }
}

#[inline(always)]
fn measure(constraint: u32, time: f64, problem: &IslandProblem, context: &StepContext) -> Separation {
    let Constraint { bodies, kind, .. } = &problem.constraints[constraint as usize];
    let positions = problem.get_trajectories(*bodies, time).map(|it| it.start.position);
    kind.measure(positions, context.walls, context.interval.wall_time + time)
}

/// The acceleration with which the other constraints of `node` count as holding it against whatever it touches.
#[inline]
fn get_support_acceleration(node: u32, problem: &IslandProblem, context: &StepContext) -> f64 {
    if !problem.is_member(node) {
        return f64::INFINITY;
    }
    let constraints = problem.adjacency.get_edges(node).iter().map(|&index| &problem.constraints[index as usize]);
    let get_factor = |constraint: &Constraint| match constraint.bodies.map(|node| problem.is_member(node)) {
        [true, true] => 1.0,
        _ => SOLVER.grounded_pressing,
    };
    let factor = constraints.filter(|constraint| constraint.forces[0] != 0.0).map(get_factor).fold(0.0, f64::max);
    if factor > 0.0 {
        factor * problem.nodes[node as usize].get_present_acceleration(context.field).length()
    } else {
        0.0
    }
}
