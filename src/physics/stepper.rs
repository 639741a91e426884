//! Advances a [`System`] through one interval, phase by phase.

use std::sync::Mutex;

use glam::DVec2;
use rayon::prelude::*;

use super::body::{Body, BodyState};
use super::broad_phase::{BroadPhase, CHUNK_SIZE, Escape};
use super::cache::{ContactIndex, ContactIndexBuffers};
use super::config::SOLVER;
use super::context::StepContext;
use super::events::EventSolver;
use super::forces::Drag;
use super::gravitation::Gravitation;
use super::islands::{Islands, NO_ISLAND};
use super::large_islands::LargeIslandSolver;
use super::margins::{find_escapes, get_margin};
use super::method::{IslandStatus, solve_exactly};
use super::problem::finish_flight;
use super::report::{Exactness, StepReport};
use super::scope::{IslandOutput, IslandScope};
use super::sleep;
use super::subsystem::Subsystem;
use super::system::System;
use crate::progress::{Cancelled, Progress};
use crate::threads::{join_if, lock};

/// Islands in one parallel task.
const ISLANDS_PER_TASK: usize = 16;

/// Its buffers are reused from one interval to the next, and hold nothing that a result depends on.
#[derive(Debug, Default)]
pub struct Stepper {
    broad_phase: BroadPhase,
    islands: Islands,
    index_buffers: ContactIndexBuffers,
    /// By island.
    statuses: Vec<IslandStatus>,
    /// Indexed by island. Any extra entries are kept only for their allocations.
    outputs: Vec<IslandOutput>,
    event_solvers: Mutex<Vec<EventSolver>>,
    large_solver: LargeIslandSolver,
}

/// What all the islands of an interval read, other than the broad phase and the islands themselves.
#[derive(Clone, Copy)]
struct Inputs<'a> {
    context: &'a StepContext<'a>,
    system: &'a System,
    cache: ContactIndex<'a>,
    gravitation: &'a Gravitation,
    progress: Progress<'a>,
}

impl<'a> Inputs<'a> {
    fn make_scope(self, island: usize, broad_phase: &'a BroadPhase, islands: &'a Islands) -> IslandScope<'a> {
        let Self { context, system, cache, gravitation, .. } = self;
        IslandScope {
            context,
            system,
            broad_phase,
            islands,
            cache,
            gravitation,
            members: islands.get_members(island as u32),
        }
    }
}

impl Stepper {
    /// `report` must be empty. After a cancellation, `system` is invalid and must be dropped.
    pub fn advance(
        &mut self,
        system: &mut System,
        context: &StepContext,
        gravitation: &Gravitation,
        report: &mut StepReport,
        progress: Progress,
    ) -> Result<(), Cancelled> {
        progress.check()?;
        let gravitation = &gravitation.select_close_pairs(system, context.config, context.interval.duration);
        self.broad_phase.sort_bodies(system);
        self.broad_phase.find_pairs(&system.bodies, context, |body| get_margin(body, system, context, gravitation));

        let mut index_buffers = std::mem::take(&mut self.index_buffers);
        let (cache, ()) = join_if(
            system.bodies.len() > CHUNK_SIZE,
            || ContactIndex::new(&system.contacts, system.bodies.len(), &mut index_buffers),
            || self.find_islands(system, context, gravitation),
        );
        let inputs = Inputs { context, system, cache, gravitation, progress };
        self.solve_exact_islands(inputs)?;
        let make_scope = |island| inputs.make_scope(island, &self.broad_phase, &self.islands);
        self.large_solver.solve(&self.statuses, &mut self.outputs, make_scope, solve_in_parts, progress)?;
        self.index_buffers = index_buffers;

        self.commit(system, context, gravitation, report);
        self.large_solver.exchange_outputs(&mut self.outputs);
        self.trim_outputs();
        Ok(())
    }

    fn find_islands(&mut self, system: &System, context: &StepContext, gravitation: &Gravitation) {
        let link_ends =
            system.graph.links.iter().filter_map(|link| Some([link.ends[0].as_ball()?, link.ends[1].as_ball()?]));
        let edges = link_ends.chain(gravitation.pairs.iter().map(|pair| pair.map(|id| id as usize)));
        let connections = edges.map(|ids| ids.map(|id| system.slots[id]));
        let are_movable = |slots: &[u32; 2]| !slots.iter().any(|&slot| self.broad_phase.is_static(slot as usize));

        let is_damped = context.config.damping * context.interval.duration > SOLVER.max_damping_decay;
        let is_simple = !is_damped
            && context.field.wells.is_empty()
            && system.graph.links.is_empty()
            && gravitation.pairs.is_empty();
        let needs_substeps = |slot: usize| {
            let body = &system.bodies[slot];
            let edges = [&system.graph.adjacency, &gravitation.adjacency].map(|adjacency| adjacency.get_edges(body.id));
            let is_in_field = context.field.may_act(body, self.broad_phase.get_swept_circle(slot));
            !body.is_static() && (is_damped || is_in_field || edges.iter().any(|edges| !edges.is_empty()))
        };
        let (slot_count, connections) = (system.bodies.len(), connections.filter(are_movable));
        self.islands.rebuild(slot_count, &self.broad_phase, connections, |slot| !is_simple && needs_substeps(slot));
        self.islands.merge(&[self.broad_phase.get_crowds()], &self.broad_phase, |_, _| false);
    }

    /// Solves all but the large islands. A ball that leaves its swept disc may meet others, so it gets a wider disc,
    /// and any island that this gives new pairs is merged with the islands of those and solved again. A new pair within
    /// an island is harmless if the paths that were found never touch.
    fn solve_exact_islands(&mut self, inputs: Inputs) -> Result<(), Cancelled> {
        self.statuses.clear();
        for round in 0.. {
            self.update_statuses();
            let escapes = self.solve_pending_islands(inputs, round)?;
            if escapes.is_empty() || round == SOLVER.max_merge_rounds {
                for island in escapes.iter().map(|escape| self.islands.get_island(escape.slot as usize)) {
                    self.outputs[island as usize].report.record_exactness(Exactness::Overrun);
                }
                break;
            }
            let growths = self.broad_phase.grow_discs(&escapes, &inputs.system.bodies, inputs.context);
            let is_harmless = |islands: &Islands, slots: [u32; 2]| {
                let (island, slots) = (islands.get_island(slots[0] as usize) as usize, slots.map(|slot| slot as usize));
                match self.statuses.get(island) {
                    // It finds its own pairs.
                    Some(IslandStatus::Subdivided) => true,
                    Some(IslandStatus::Solved) => !self.outputs[island].report.island_paths.may_touch(
                        slots.map(|slot| islands.get_member_index(slot)),
                        slots.map(|slot| &inputs.system.bodies[slot]),
                        inputs.context.interval.duration,
                    ),
                    _ => false,
                }
            };
            for island in self.islands.merge(&growths, &self.broad_phase, is_harmless) {
                if let Some(status) = self.statuses.get_mut(island as usize) {
                    *status = IslandStatus::Pending;
                }
            }
        }
        Ok(())
    }

    /// Marks the islands that are new, and those that have been merged into others.
    fn update_statuses(&mut self) {
        self.statuses.resize(self.islands.len(), IslandStatus::Pending);
        self.outputs.resize_with(self.outputs.len().max(self.islands.len()), IslandOutput::default);
        for (island, status) in (0..).zip(&mut self.statuses) {
            *status = if self.islands.is_merged(island) { IslandStatus::Merged } else { *status };
        }
    }

    fn solve_pending_islands(&mut self, inputs: Inputs, round: u32) -> Result<Vec<Escape>, Cancelled> {
        let jobs = self.statuses.iter_mut().zip(&mut self.outputs).enumerate();
        let mut jobs: Vec<_> = jobs.filter(|(_, (status, _))| **status == IslandStatus::Pending).collect();
        let run_task = |jobs: &mut [(usize, (&mut IslandStatus, &mut IslandOutput))]| {
            let (mut solver, mut escapes) = (lock(&self.event_solvers).pop().unwrap_or_default(), Vec::new());
            for (island, (status, output)) in jobs {
                let scope = inputs.make_scope(*island, &self.broad_phase, &self.islands);
                **status = solve_exactly(&scope, &mut solver, output, solve_in_parts, inputs.progress)?;
                find_escapes(&scope, output, round, &mut escapes);
            }
            lock(&self.event_solvers).push(solver);
            Ok(escapes)
        };
        Ok(jobs.par_chunks_mut(ISLANDS_PER_TASK).map(run_task).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Writes the islands' results to `system`, and advances the balls that are in no island by free flight.
    fn commit(
        &mut self,
        system: &mut System,
        context: &StepContext,
        gravitation: &Gravitation,
        report: &mut StepReport,
    ) {
        let (duration, size) = (context.interval.duration, context.config.size);
        let drag = Drag::new(context.config, duration);
        // The largest island's contacts are moved, and not copied.
        let largest_island = self.large_solver.get_largest_island();
        match largest_island {
            Some(island) => std::mem::swap(&mut system.contacts, &mut self.outputs[island].contacts),
            None => system.contacts.clear(),
        }
        system.previous_positions.resize(system.bodies.len(), DVec2::ZERO);
        let chunks = system.bodies.par_chunks_mut(CHUNK_SIZE).zip(system.previous_positions.par_chunks_mut(CHUNK_SIZE));
        let commit_chunk = |(index, (bodies, previous)): (usize, (&mut [Body], &mut [DVec2]))| {
            let mut heat = 0.0;
            for ((slot, body), previous) in (index * CHUNK_SIZE..).zip(bodies).zip(previous) {
                *previous = body.motion.position;
                match self.islands.get_island(slot) {
                    NO_ISLAND => {
                        let acceleration = context.field.get_uniform_acceleration(body, gravitation.get_pull(body.id));
                        let middle_velocity = body.motion.velocity + acceleration * (0.5 * duration);
                        let drag = drag.map_or(DVec2::ZERO, |drag| drag.get_acceleration(middle_velocity));
                        let motion = body.motion.extrapolate(acceleration + drag, duration);
                        finish_flight(body, motion, body.spin * duration, drag, &mut heat);
                        (body.state.is_supported, body.state.needs_depenetration) = (false, false);
                        (body.state.substep_rate, body.is_asleep) =
                            (BodyState::count_down(body.state.substep_rate), false);
                    }
                    island => {
                        *body = self.outputs[island as usize].bodies[self.islands.get_member_index(slot) as usize]
                    }
                }
                body.motion.position = body.motion.position.clamp(DVec2::ZERO, size);
                if context.interval.depth == 0 {
                    sleep::count_still_step(body, *previous, context);
                }
            }
            heat
        };
        let collect_outputs = || {
            for (island, (output, status)) in self.outputs.iter().zip(&self.statuses).enumerate() {
                if *status != IslandStatus::Merged {
                    system.contacts.extend(if largest_island == Some(island) { &[][..] } else { &output.contacts });
                    output.tensions.iter().for_each(|&(link, tension)| system.tensions[link as usize] = tension);
                    report.append(&output.report);
                }
            }
        };
        let is_parallel = chunks.len() > 1;
        let (heats, ()) =
            join_if(is_parallel, || chunks.enumerate().map(commit_chunk).collect::<Vec<_>>(), collect_outputs);
        report.totals.heat += heats.iter().sum::<f64>();
    }

    /// Frees what a very large island has left in an output, which another island will have next.
    fn trim_outputs(&mut self) {
        let outputs = self.outputs[..self.islands.len()].iter_mut();
        outputs
            .filter(|output| output.bodies.capacity() > 2 * CHUNK_SIZE)
            .for_each(|output| *output = IslandOutput::default());
    }
}

/// Advances the island as a system of its own, through `part_count` equal parts of the interval.
fn solve_in_parts(
    scope: &IslandScope,
    part_count: u32,
    is_overrun: bool,
    output: &mut IslandOutput,
    progress: Progress,
) -> Result<(), Cancelled> {
    let (mut subsystem, mut stepper, mut report) =
        (Subsystem::extract(scope), Stepper::default(), StepReport::default());
    for part in 0..part_count {
        let mut interval = scope.context.interval.get_part(part, part_count);
        interval.is_overrun |= is_overrun;
        let context = StepContext { interval, ..*scope.context };
        let (progress, duration) = (progress.get_subtask(part.into(), part_count.into()), context.interval.duration);
        report.clear();
        stepper.advance(&mut subsystem.system, &context, &subsystem.gravitation, &mut report, progress)?;
        subsystem.record_part(scope, f64::from(part + 1) * duration, duration, &report, output);
    }
    subsystem.store(scope, output);
    Ok(())
}
