//! The compliant method, for large islands: piles, flows and large nets.
//!
//! The interval is cut into substeps, and each has one Gauss-Seidel sweep, in f32 and eight rows at a time. Every
//! contact and rod is a stiff, heavily damped spring. There is no iteration to control: the only choice is the number
//! of substeps, which sets the stiffness, and follows the island's most compressed row.
//!
//! The members are cut into *partitions* by their number alone, and threads take whole partitions. The rows that cross
//! between them are swept afterwards by one thread, so the result is the same on any number of threads.

mod batch;
mod finalize;
mod geometry;
mod integrate;
mod lanes;
mod links;
mod measure;
mod partition;
mod prepare;
mod rate;
mod record;
mod softness;
mod solve;
mod sweep;

use batch::{BatchBody, BodyResult, BodyShape, ContactRows};
use fearless_simd::dispatch;
use finalize::{Finalizer, write_contacts};
use glam::Vec2;
use integrate::{AppliedForces, ForceSpan, advance_bodies};
use measure::ContactMeasurer;
use partition::{Partition, Region};
use prepare::{MemberTag, RowBuilder};
use rate::SubstepRate;
use rayon::prelude::*;
use record::ImpactChange;
use softness::Softness;
use solve::{Sweep, SweepSettings};
use sweep::SweepPhase;

use super::cache::CachedContact;
use super::config::SOLVER;
use super::report::{Exactness, Impact};
use super::scope::{IslandOutput, IslandScope};
use super::sleep;
use crate::integrator::{Motion, STEP, interpolate};
use crate::progress::{Cancelled, Progress};

pub enum BatchOutcome {
    Solved,
    /// The island moves too far in the interval for one list of pairs, and needs it cut into this many parts.
    Subdivide(u32),
}

/// Its buffers are reused from one island to the next, and hold nothing that a result depends on.
#[derive(Debug, Default)]
pub struct BatchSolver {
    /// This buffer and the next five are indexed by member.
    bodies: Vec<BatchBody>,
    shapes: Vec<BodyShape>,
    forces: Vec<AppliedForces>,
    tags: Vec<MemberTag>,
    is_asleep: Vec<bool>,
    results: Vec<BodyResult>,
    partitions: Vec<Partition>,
    partition_size: usize,
    /// The impact changes from the boundary rows in the previous substep, by member index.
    boundary_changes: Vec<ImpactChange>,
}

/// How the interval is divided, and the rows in each substep.
#[derive(Clone, Copy)]
struct Substeps {
    count: u32,
    /// The substeps from one evaluation of the applied forces to the next.
    force_period: u32,
    softness: Softness,
    rows: ContactRows,
}

impl Substeps {
    /// `rate` is in substeps per step.
    fn new(rate: f64, scope: &IslandScope) -> Self {
        let (context, duration) = (scope.context, scope.context.interval.duration);
        let count = ((rate * duration / STEP - SOLVER.substep_count_slack).ceil() as u32)
            .max(SOLVER.substep_rate_range[0] as u32);
        let for_damping = (context.config.damping * duration / SOLVER.max_damping_decay).ceil() as u32;
        let is_in_field = || {
            scope.members.iter().any(|&slot| {
                context
                    .field
                    .may_act(&scope.system.bodies[slot as usize], scope.broad_phase.get_swept_circle(slot as usize))
            })
        };
        let for_wells = if !context.field.wells.is_empty() && is_in_field() { SOLVER.force_update_count } else { 1 };
        let force_period = (count / for_damping.max(for_wells)).max(1);
        let rows = ContactRows { has_friction: context.has_friction, rolling: context.config.rolling as f32 };
        Self { count, force_period, softness: Softness::new(rate, duration / f64::from(count)), rows }
    }

    fn make_force_span(self, first_substep: u32, scope: &IslandScope) -> ForceSpan {
        ForceSpan::new(scope, self.force_period.min(self.count - first_substep), self.softness.duration)
    }
}

impl BatchSolver {
    /// Advances the island through the interval, and writes the result to `output`. `output` must be empty except for
    /// its bodies and contacts, which are overwritten.
    pub fn solve(
        &mut self,
        scope: &IslandScope,
        output: &mut IslandOutput,
        progress: Progress,
    ) -> Result<BatchOutcome, Cancelled> {
        let mut rate = SubstepRate::new(scope);
        sleep::select_sleepers(scope, &mut self.is_asleep);
        let substeps = loop {
            let substeps = Substeps::new(rate.value, scope);
            self.prepare(scope, substeps);
            if let part_count @ 2.. = self.get_part_count(scope) {
                return Ok(BatchOutcome::Subdivide(part_count));
            }
            self.run_substeps(scope, substeps, progress)?;
            if !rate.raise_for_sudden_load(&self.partitions) {
                break substeps;
            }
        };
        let is_overrun = rate.is_exhausted(&self.partitions) || self.partitions.iter().any(|it| it.limits.is_crowded);
        output.report.record_exactness(if is_overrun { Exactness::Overrun } else { Exactness::Compliant });
        let next_rate = rate.get_next(&self.partitions, || self.is_asleep.contains(&true), scope);
        self.finish(scope, substeps, next_rate, output);
        Ok(BatchOutcome::Solved)
    }

    /// Whether the last island had a ball that an edit may have left in violation of a constraint.
    pub fn needs_depenetration(&self) -> bool {
        self.partitions.iter().any(|partition| partition.needs_depenetration)
    }

    fn prepare(&mut self, scope: &IslandScope, substeps: Substeps) {
        let (member_count, context) = (scope.members.len(), scope.context);
        let partition_count =
            (member_count / SOLVER.partition_size.max(SOLVER.partition_size_per_root * member_count.isqrt())).max(1);
        let size = member_count.div_ceil(if partition_count > 1 { partition_count.next_multiple_of(2) } else { 1 });
        self.partition_size = size;
        self.partitions.resize_with(member_count.div_ceil(size), Partition::default);
        self.boundary_changes.clear();
        let Self { bodies, shapes, results, forces, tags, is_asleep, partitions, .. } = self;

        let span = substeps.make_force_span(0, scope);
        let chunks = (
            resize_in_chunks(bodies, member_count, size),
            resize_in_chunks(shapes, member_count, size),
            resize_in_chunks(results, member_count, size),
            resize_in_chunks(forces, member_count, size),
            resize_in_chunks(tags, member_count, size),
            &mut *partitions,
        );
        chunks.into_par_iter().enumerate().for_each(|(index, (bodies, shapes, results, forces, tags, partition))| {
            partition.reset(index * size..index * size + bodies.len());
            results.fill(BodyResult::default());
            let mut max_acceleration = 0.0;
            for (index, member) in partition.members.clone().enumerate() {
                let (body, is_asleep) = (&scope.system.bodies[scope.members[member] as usize], is_asleep[member]);
                (bodies[index], shapes[index], forces[index]) = span.start_body(body, scope);
                let weight = shapes[index].weight;
                let is_plain = !is_asleep & !body.state.needs_depenetration & (body.properties == 0);
                tags[index] = MemberTag { owner: scope.cache.get_owner(body.id), is_asleep, is_plain };
                partition.needs_depenetration |= body.state.needs_depenetration;
                if f64::from(weight) > max_acceleration * body.radius {
                    max_acceleration = f64::from(weight) / body.radius;
                }
                for (law, relative) in scope.gravitation.get_close_pairs(body, scope.system, context.config) {
                    partition.limits.turn_rate = partition.limits.turn_rate.max(law.get_turn_rate(relative));
                }
            }
            let radius_sum = shapes.iter().map(|shape| f64::from(shape.radius)).sum::<f64>();
            partition.min_size = SOLVER.min_relative_size * radius_sum / shapes.len() as f64;
            partition.limits.acceleration = max_acceleration;
        });

        let builder = RowBuilder { scope, softness: substeps.softness, shapes, tags };
        partitions.par_iter_mut().for_each(|partition| {
            builder.list_links(partition);
            dispatch!(context.simd, simd => builder.list_rows(simd, partition));
            let Partition { members, sets, contact_records: records, limits, min_size, .. } = partition;
            for (sets, first) in sets.iter_mut().zip([members.start, 0]) {
                let measurer = ContactMeasurer {
                    bodies: &bodies[first..],
                    shapes: &builder.shapes[first..],
                    records,
                    softness: substeps.softness,
                    rows: substeps.rows,
                    min_size: *min_size as f32,
                };
                for set in sets.iter_mut().filter(|set| !set.kind.is_link()) {
                    measurer.measure_set(set, limits, context.simd);
                }
            }
        });
    }

    /// The number of parts into which the interval has to be cut.
    fn get_part_count(&self, scope: &IslandScope) -> u32 {
        let interval = scope.context.interval;
        let get_count = |partition: &Partition| {
            let limits = partition.limits;
            let rate = (limits.speed_squared.sqrt() / SOLVER.max_interval_travel)
                .max((0.5 * limits.acceleration / SOLVER.max_interval_fall).sqrt())
                .max(limits.turn_rate / SOLVER.max_interval_turn);
            ((rate * interval.duration).ceil() as u32).max(if limits.is_crowded {
                SOLVER.crowded_subdivision
            } else {
                1
            })
        };
        let count = self.partitions.iter().map(get_count).max().unwrap_or(1);
        count.min(interval.get_max_part_count(SOLVER.max_subdivision))
    }

    fn run_substeps(&mut self, scope: &IslandScope, substeps: Substeps, progress: Progress) -> Result<(), Cancelled> {
        let settings = SweepSettings {
            softness: substeps.softness,
            rows: substeps.rows,
            spin_restitution: scope.context.config.spin_restitution as f32,
            max_force: self.get_max_force(),
            simd: scope.context.simd,
        };
        self.sweep(scope, settings, SweepPhase::WarmStart, None);
        for substep in 0..substeps.count {
            progress.report(substep as usize, substeps.count as usize)?;
            let updates_forces = substep > 0 && substep.is_multiple_of(substeps.force_period);
            let span = updates_forces.then(|| substeps.make_force_span(substep, scope));
            self.sweep(scope, settings, SweepPhase::Solve(substep), span);
        }
        self.sweep(scope, settings, SweepPhase::Finalize, None);
        Ok(())
    }

    /// Moves the bodies through the substep before `phase`, if there is one, gives them the forces of a new `span`, if
    /// there is one, and sweeps all the rows.
    fn sweep(&mut self, scope: &IslandScope, settings: SweepSettings, phase: SweepPhase, span: Option<ForceSpan>) {
        let Self { bodies, results, forces, is_asleep, partitions, partition_size: size, boundary_changes, .. } = self;
        let sweep_interior = |partition: &mut Partition, bodies: &mut [_], results: &mut [_], forces: &mut [_]| {
            let mut changes = std::mem::take(&mut partition.record.impact_changes);
            if !matches!(phase, SweepPhase::WarmStart | SweepPhase::Solve(0)) {
                let (turning_count, duration) =
                    (if settings.rows.has_torque() { bodies.len() } else { 0 }, settings.softness.duration as f32);
                dispatch!(settings.simd, simd => advance_bodies(simd, bodies, &mut results[..turning_count], duration));
                changes.drain(..).for_each(|change| change.withdraw(bodies, 0));
                boundary_changes.iter().for_each(|change| change.withdraw(bodies, partition.members.start));
            }
            if let Some(span) = span {
                for (index, member) in partition.members.clone().enumerate().filter(|&(_, member)| !is_asleep[member]) {
                    let body = &scope.system.bodies[scope.members[member] as usize];
                    partition.totals.heat += span.update_body(body, &mut bodies[index], &mut forces[index], scope);
                }
            }
            Sweep::run(partition, Region::Interior, bodies, results, &mut changes, settings, phase);
            partition.record.impact_changes = changes;
        };
        if let [partition] = &mut partitions[..] {
            return sweep_interior(partition, bodies, results, forces);
        }
        (&mut *partitions, bodies.par_chunks_mut(*size), results.par_chunks_mut(*size), forces.par_chunks_mut(*size))
            .into_par_iter()
            .for_each(|(partition, bodies, results, forces)| sweep_interior(partition, bodies, results, forces));
        boundary_changes.clear();
        for partition in partitions {
            Sweep::run(partition, Region::Boundary, bodies, results, boundary_changes, settings, phase);
        }
    }

    /// The greatest force that the island's weight and its walls' speed can account for. Nothing can stop a moving
    /// wall, so a greater one means that the balls are being crushed, and stiffer springs would only make them burst
    /// out.
    fn get_max_force(&self) -> f32 {
        let Some(speed) = self.partitions.iter().filter_map(|it| it.drive_speed).reduce(f64::max) else {
            return f32::INFINITY;
        };
        let get_force = |(shape, forces): (&BodyShape, &AppliedForces)| {
            (SOLVER.max_driven_weights as f32 * forces.field.abs().max_element() + (speed / STEP) as f32)
                / shape.inverse_masses[0]
        };
        self.shapes.iter().zip(&self.forces).map(get_force).sum()
    }

    /// Fills `output`, and stores `substep_rate` in the island's balls for the next interval.
    fn finish(&mut self, scope: &IslandScope, substeps: Substeps, substep_rate: u16, output: &mut IslandOutput) {
        let Self { bodies, forces, tags, results, partitions, partition_size: size, .. } = self;
        let finalizer = Finalizer {
            scope,
            duration: substeps.softness.duration,
            substep_rate,
            has_torque: substeps.rows.has_torque(),
            bodies,
            results,
            forces,
            tags,
        };
        output.contacts.resize(partitions.iter().map(|it| it.record.loaded_count).sum(), CachedContact::default());
        let mut contacts = &mut output.contacts[..];
        let split_contacts = |partition: &Partition| contacts.split_off_mut(..partition.record.loaded_count);
        let contacts: Vec<_> = partitions.iter().filter_map(split_contacts).collect();
        let chunks = (&mut *partitions, contacts, resize_in_chunks(&mut output.bodies, scope.members.len(), *size));
        chunks.into_par_iter().for_each(|(partition, contacts, bodies)| {
            write_contacts(partition, contacts);
            finalizer.write_bodies(partition, bodies);
        });

        let interval = scope.context.interval;
        for partition in &*partitions {
            output.tensions.extend(partition.link_records.iter().map(|record| finalizer.read_link(partition, record)));
            output.report.totals += partition.totals;
            output.report.add_impacts(partition.record.impacts.iter().map(|impact| {
                let (end, fraction) =
                    (&output.bodies[impact.body as usize], f64::from(impact.substep) / f64::from(substeps.count));
                let body = scope.system.get_body(end.id as usize);
                let (start, is_supported) = (body.motion, body.state.is_supported);
                let velocity = start.velocity + Vec2::from(impact.velocity_change).as_dvec2();
                let motion = Motion { position: interpolate(start.position, end.motion.position, fraction), velocity };
                let time = interval.start + fraction * interval.duration;
                Impact { ball: end.id, time, motion, before: start.velocity, with_wall: impact.with_wall, is_supported }
            }));
        }
        if partitions.iter().any(|partition| partition.is_any_nearly_asleep) {
            sleep::keep_carried_island_awake(&mut output.bodies, partitions.iter().any(|it| it.drive_speed.is_some()));
        }
    }
}

/// Resizes `items` to `length`, and splits it into parallel chunks of `size`.
fn resize_in_chunks<T: Clone + Default + Send>(
    items: &mut Vec<T>,
    length: usize,
    size: usize,
) -> rayon::slice::ChunksMut<'_, T> {
    items.resize(length, T::default());
    items.par_chunks_mut(size)
}
