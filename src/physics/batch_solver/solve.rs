//! The three operations on a run of rows: warm start, solve and finalize.
//!
//! A row corrects its impulses, which the bodies already carry from the previous substep.
//!
//! Each row accumulates its own heat: its impulse times the rate at which its own gap or slip changed, by the
//! trapezoidal rule. The axial row of a rod, or of a contact with a restitution of 1, generates none.

use fearless_simd::{Level, f32x8, mask32x8, prelude::*};

use super::batch::{BodyResult, ContactRows, FrictionBatch, IndexBatch, LinkBatch, RowKind, Run};
use super::geometry::Geometry;
use super::lanes::EndLanes;
use super::partition::ContactRecord;
use super::record::{BatchImpact, ImpactChange, SweepRecord};
use super::softness::Softness;
use crate::physics::cache::ColliderId;
use crate::physics::config::SOLVER;
use crate::physics::energy::EnergyAccumulator;
use crate::physics::laws::{get_rebound_speed, limit_friction};
use crate::physics::simd::{LANE_COUNT, Lanes, iterate_bits, scatter_rows};

/// The maximum number of impacts that one partition records in an interval.
const MAX_SAMPLED_IMPACTS: usize = 64;

/// What all the sweeps of an interval share.
#[derive(Clone, Copy)]
pub struct SweepSettings {
    pub softness: Softness,
    pub rows: ContactRows,
    /// The scene parameter `spin_restitution`.
    pub spin_restitution: f32,
    /// In newtons: the greatest force in a row that counts as compression.
    pub max_force: f32,
    pub simd: Level,
}

/// What a sweep writes, other than the rows and the bodies' speeds.
pub struct Sweep<'a> {
    pub settings: SweepSettings,
    /// The member index of the body that the rows number 0.
    pub first_body: u32,
    pub results: &'a mut [BodyResult],
    pub impact_changes: &'a mut Vec<ImpactChange>,
    pub contact_records: &'a mut [ContactRecord],
    pub totals: &'a mut EnergyAccumulator,
    pub record: &'a mut SweepRecord,
}

/// The features of a colour's rows. It is constant in each instantiation of a loop, so unused features are compiled
/// out.
#[derive(Clone, Copy)]
pub struct RowLayout {
    kind: RowKind,
    /// Whether there may be friction or rolling rows. `has_rolling` says whether there are rolling rows.
    has_torque: bool,
    has_rolling: bool,
}

pub trait ConstantLayout {
    const LAYOUT: RowLayout;
}

macro_rules! define_layouts {
    ($($name:ident = $kind:ident, $has_torque:literal, $has_rolling:literal;)*) => {$(
        pub struct $name;

        impl ConstantLayout for $name {
            const LAYOUT: RowLayout = RowLayout { kind: RowKind::$kind, has_torque: $has_torque, has_rolling: $has_rolling };
        }
    )*};
}

define_layouts! {
    SmoothPairs = Pair, false, false;
    RoughPairs = Pair, true, false;
    RollingPairs = Pair, true, true;
    Surfaces = Surface, true, true;
    Links = Link, false, false;
}

/// The motion of the ends of eight rows.
#[derive(Clone, Copy)]
struct Speeds<S: Simd> {
    /// The velocity of the second end relative to the first.
    velocity: [f32x8<S>; 2],
    /// The rim speed of each end.
    rims: [f32x8<S>; 2],
}

impl<S: Simd> Speeds<S> {
    /// Loads the motion of batch `index`: the current one if `age` is 0, or the previous substep's if it is 1.
    #[inline(always)]
    fn load(simd: S, run: &Run, index: usize, ends: &EndLanes, age: usize, layout: RowLayout) -> Self {
        let [x, y] = [ends.velocity[2 * age].load(simd), ends.velocity[2 * age + 1].load(simd)];
        let first_rim = ends.rim_speeds[0][age].load(simd);
        if layout.kind == RowKind::Surface {
            let surface = &run.surfaces[index].velocity;
            let velocity = [x + surface[0].load(simd), y + surface[1].load(simd)];
            Self { velocity, rims: [first_rim, surface[2].load(simd)] }
        } else {
            Self { velocity: [x, y], rims: [first_rim, ends.rim_speeds[1][age].load(simd)] }
        }
    }

    /// The slip, if the velocity across the normal is `across`. A surface's own rim speed is part of that.
    #[inline(always)]
    fn get_slip(self, across: f32x8<S>, layout: RowLayout) -> f32x8<S> {
        if layout.kind == RowKind::Surface { across - self.rims[0] } else { across - (self.rims[0] + self.rims[1]) }
    }

    /// The relative spin times the smaller radius.
    #[inline(always)]
    fn get_roll(self, levers: &[Lanes; 2]) -> f32x8<S> {
        let simd = self.rims[0].simd;
        self.rims[1] * levers[1].load(simd) - self.rims[0] * levers[0].load(simd)
    }
}

/// The axial, friction and rolling impulses of eight rows.
#[derive(Clone, Copy)]
struct RowImpulses<S: Simd> {
    axial: f32x8<S>,
    friction: f32x8<S>,
    rolling: f32x8<S>,
}

impl<S: Simd> RowImpulses<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = f32x8::splat(simd, 0.0);
        Self { axial: zero, friction: zero, rolling: zero }
    }

    /// Returns the stored impulses of batch `index`, and a mask of the rows that are impacts.
    #[inline(always)]
    fn load(simd: S, run: &Run, index: usize, layout: RowLayout) -> (Self, mask32x8<S>) {
        let stored = run.axial[index].impulse.load(simd);
        let (mut impulses, mut is_impact) = (Self { axial: stored.abs(), ..Self::new(simd) }, stored.simd_lt(0.0));
        if layout.kind == RowKind::Link {
            is_impact &= run.links[index].min_impulse.load(simd).simd_eq(0.0);
            impulses.axial = is_impact.select(-stored, stored);
        }
        if let Some(row) = run.friction.get(index).filter(|_| layout.has_torque) {
            impulses.friction = row.impulse.load(simd);
        }
        if let Some(batch) = run.rolling.get(index).filter(|_| layout.has_rolling) {
            impulses.rolling = batch.rows.impulse.load(simd);
        }
        (impulses, is_impact)
    }

    #[inline(always)]
    fn clear(self, is_cleared: mask32x8<S>) -> Self {
        let zero = f32x8::splat(self.axial.simd, 0.0);
        Self {
            axial: is_cleared.select(zero, self.axial),
            friction: is_cleared.select(zero, self.friction),
            rolling: is_cleared.select(zero, self.rolling),
        }
    }

    /// For rows with this `normal`.
    #[inline(always)]
    fn resolve(self, [x, y]: [f32x8<S>; 2], layout: RowLayout) -> ResolvedImpulses<S> {
        let Self { axial, friction, rolling } = self;
        match layout.has_torque {
            true => ResolvedImpulses { x: axial * x - friction * y, y: axial * y + friction * x, friction, rolling },
            false => ResolvedImpulses { x: axial * x, y: axial * y, friction, rolling },
        }
    }

    /// Returns the work of these impulses on the previous substep's relative motion of batch `index`. Only dissipative
    /// laws are counted.
    #[inline(always)]
    fn get_work(
        self,
        run: &Run,
        index: usize,
        geometry: &Geometry<S>,
        previous: Speeds<S>,
        layout: RowLayout,
    ) -> f32x8<S> {
        let (simd, axial) = (self.axial.simd, &run.axial[index]);
        let is_inelastic = axial.restitution.load(simd).simd_lt(1.0);
        let mut work =
            is_inelastic.select(self.axial * (geometry.previous_rate + geometry.bend_rate), f32x8::splat(simd, 0.0));
        if layout.has_torque && index < run.friction.len() {
            work += self.friction * previous.get_slip(geometry.previous_across, layout);
        }
        if let Some(batch) = run.rolling.get(index).filter(|_| layout.has_rolling) {
            work += self.rolling * previous.get_roll(&batch.levers);
        }
        work * axial.reduced_mass.load(simd)
    }
}

/// The impulse on the second end of eight rows as a vector, and the parts that turn the ends.
#[derive(Clone, Copy)]
struct ResolvedImpulses<S: Simd> {
    x: f32x8<S>,
    y: f32x8<S>,
    friction: f32x8<S>,
    rolling: f32x8<S>,
}

impl<S: Simd> ResolvedImpulses<S> {
    #[inline(always)]
    fn subtract(self, other: Self) -> Self {
        let (friction, rolling) = (self.friction - other.friction, self.rolling - other.rolling);
        Self { x: self.x - other.x, y: self.y - other.y, friction, rolling }
    }

    /// Sets `changes` to what they do to the ends of batch `index`. See [`EndLanes::changes`].
    #[inline(always)]
    fn store_changes(self, run: &Run, index: usize, changes: &mut [[Lanes; 3]; 2], layout: RowLayout) {
        let simd = self.x.simd;
        for (end, [x, y, rim]) in
            changes.iter_mut().enumerate().take(if layout.kind == RowKind::Surface { 1 } else { 2 })
        {
            let (response, mut turn) = (run.axial[index].responses[end].load(simd), f32x8::splat(simd, 0.0));
            x.store(self.x * response);
            y.store(self.y * response);
            if layout.has_torque {
                if let Some(row) = run.friction.get(index) {
                    turn = self.friction * row.responses[end].load(simd);
                }
                if let Some(batch) = run.rolling.get(index).filter(|_| layout.has_rolling) {
                    turn += self.rolling * batch.rows.responses[end].load(simd);
                }
                rim.store(turn);
            }
        }
    }
}

impl FrictionBatch {
    /// Stores and returns the impulse that stops `rate` as far as `normal_impulse` allows, where `repeated` is applied
    /// already.
    #[inline(always)]
    fn solve<S: Simd>(&mut self, rate: f32x8<S>, repeated: f32x8<S>, normal_impulse: f32x8<S>) -> f32x8<S> {
        let requested = repeated - self.mass_ratio.load(rate.simd) * rate;
        let impulse = limit_friction(requested, self.coefficient.load(rate.simd), normal_impulse);
        self.impulse.store(impulse);
        impulse
    }
}

/// The heat of the dampers of eight links in the last substep.
#[inline(always)]
fn get_damper_heat<S: Simd>(link: &LinkBatch, geometry: &Geometry<S>) -> f32x8<S> {
    let rate = geometry.previous_rate + geometry.bend_rate;
    link.damping.load(rate.simd) * rate * rate
}

impl Sweep<'_> {
    #[inline(always)]
    pub fn warm_start<S: Simd>(simd: S, run: &Run, ends: &mut [EndLanes], layout: RowLayout) {
        for (index, (axial, ends)) in run.axial.iter().zip(ends).enumerate() {
            let normal = [axial.normal[0].load(simd), axial.normal[1].load(simd)];
            let (impulses, _) = RowImpulses::load(simd, run, index, layout);
            impulses.resolve(normal, layout).store_changes(run, index, &mut ends.changes, layout);
        }
    }

    #[inline(always)]
    pub fn solve<S: Simd>(&mut self, simd: S, mut run: Run, ends: &mut [EndLanes], substep: u32, layout: RowLayout) {
        let Softness { duration, bias_rate, mass_scale, .. } = self.settings.softness;
        let [duration, bias_rate, mass_scale] = [duration as f32, bias_rate as f32, mass_scale as f32];
        let (zero, has_moved) = (f32x8::splat(simd, 0.0), substep > 0);
        let (run, mut row_work, mut damper_heat, mut wall_work) = (&mut run, zero, zero, zero);
        for (index, ends) in ends.iter_mut().enumerate().take(run.axial.len()) {
            let (present, previous) =
                (Speeds::load(simd, run, index, ends, 0, layout), Speeds::load(simd, run, index, ends, 1, layout));
            let (last, was_impact) = RowImpulses::load(simd, run, index, layout);
            let (repeated, mut impulses, axial) =
                (last.clear(was_impact), RowImpulses::new(simd), &mut run.axial[index]);
            let geometry = Geometry::follow(simd, axial, previous.velocity, duration, has_moved);
            let (Geometry { normal, gap, .. }, [x, y]) = (geometry, present.velocity);

            // The axial row. An open one acts only on what would close it within the substep.
            let rate = x * normal[0] + y * normal[1] + geometry.bend_rate;
            let (mut is_open, mut min_impulse, rigid) = (gap.simd_gt(zero), zero, repeated.axial - rate);
            let mut soft = rigid * mass_scale - gap.max(axial.min_pushed_gap.load(simd)) * (bias_rate * mass_scale);
            if layout.kind == RowKind::Link {
                let link = &run.links[index];
                soft = rigid * link.mass_scale.load(simd) - gap * link.stiffness.load(simd);
                min_impulse = link.min_impulse.load(simd);
                is_open &= min_impulse.simd_eq(zero);
                damper_heat += get_damper_heat(link, &geometry);
            }
            impulses.axial = is_open.select(rigid - gap * duration.recip(), soft).max(min_impulse);
            axial.impulse.store(impulses.axial);

            // A row that has just closed, and fast enough, bounces.
            let is_fast = geometry.previous_rate.simd_lt(axial.bounce_rate.load(simd));
            let is_impact = repeated.axial.simd_eq(zero) & is_fast & rate.simd_lt(zero) & impulses.axial.simd_gt(zero);
            let impact_lanes = is_impact.to_bitmask();
            if impact_lanes != 0 {
                let bounce = get_rebound_speed(-geometry.previous_rate.max(rate), axial.restitution.load(simd)) - rate;
                axial.impulse.store(is_impact.select(-bounce, impulses.axial));
                impulses.axial = is_impact.select(bounce, impulses.axial);
            }

            // Friction and rolling resistance, which the normal impulse limits.
            let mut turned = present;
            if let Some(row) = run.friction.get_mut(index).filter(|_| layout.has_torque) {
                let mut slip = present.get_slip(y * normal[0] - x * normal[1], layout);
                if impact_lanes != 0 {
                    // Reversing what other rows have added to the slip in this substep would add energy.
                    let earlier = previous.get_slip(geometry.previous_across, layout);
                    let reversed = slip.max(earlier.min(zero)).min(earlier.max(zero)) * self.settings.spin_restitution;
                    slip = is_impact.select(slip + reversed, slip);
                }
                impulses.friction = row.solve(slip, repeated.friction, impulses.axial);
                for end in 0..2 {
                    turned.rims[end] += (impulses.friction - repeated.friction) * row.responses[end].load(simd);
                }
            }
            if let Some(batch) = run.rolling.get_mut(index).filter(|_| layout.has_rolling) {
                impulses.rolling = batch.rows.solve(turned.get_roll(&batch.levers), repeated.rolling, impulses.axial);
            }

            // The previous substep's speeds end the trapezoid of the previous impulses, and begin that of the new ones.
            let mut both = impulses;
            if has_moved {
                (both.axial, both.friction) = (both.axial + last.axial, both.friction + last.friction);
                both.rolling += last.rolling;
            }
            row_work += both.get_work(run, index, &geometry, previous, layout);
            let new = impulses.resolve(normal, layout);
            if layout.kind == RowKind::Surface {
                let (surface, mass) = (&mut run.surfaces[index], run.axial[index].reduced_mass.load(simd));
                let [x, y, rim] = &surface.velocity;
                wall_work -= (new.x * x.load(simd) + new.y * y.load(simd) + new.rolling * rim.load(simd)) * mass;
                surface.total_impulse.store(surface.total_impulse.load(simd) + impulses.axial * mass);
            }
            if impact_lanes != 0 {
                new.store_changes(run, index, &mut ends.changes, layout);
                self.add_impacts(impact_lanes, &run.indices[index], &ends.changes, substep, layout);
            }
            let change = new.subtract(repeated.resolve(geometry.old_normal, layout));
            change.store_changes(run, index, &mut ends.changes, layout);
        }
        self.totals.heat += f64::from((damper_heat * f32::from(has_moved) - row_work * 0.5).reduce_sum());
        if layout.kind == RowKind::Surface {
            self.totals.work += f64::from(wall_work.reduce_sum());
        }
    }

    /// Notes the `changes` of speed at the ends of the rows in `lanes`, so that they are not repeated.
    #[inline(always)]
    fn add_impacts(
        &mut self,
        lanes: u64,
        indices: &IndexBatch,
        changes: &[[Lanes; 3]; 2],
        substep: u32,
        layout: RowLayout,
    ) {
        for lane in iterate_bits(lanes).map(|lane| lane % LANE_COUNT) {
            let bodies = [indices.bodies[0][lane], indices.bodies[1][lane]];
            for (&body, [x, y, rim]) in bodies.iter().zip(changes).take(1 + usize::from(bodies[0] != bodies[1])) {
                let speeds = [x.0[lane], y.0[lane], if layout.has_torque { rim.0[lane] } else { 0.0 }];
                self.impact_changes.push(ImpactChange { body, speeds });
            }
        }
        self.totals.collisions += u64::from(if layout.kind == RowKind::Link { 0 } else { lanes.count_ones() });
        if self.record.impacts.len() < MAX_SAMPLED_IMPACTS {
            let (lane, [x, y, _]) = (lanes.trailing_zeros() as usize % LANE_COUNT, &changes[0]);
            let (body, with_wall) = (self.first_body + indices.bodies[0][lane], layout.kind != RowKind::Pair);
            self.record.impacts.push(BatchImpact { body, substep, velocity_change: [x.0[lane], y.0[lane]], with_wall });
        }
    }

    /// A row's compression is the minimum of what its gap, its load and its initial load indicate, so that neither a
    /// brief impact nor an overlap that is being resolved raises the stiffness.
    #[inline(always)]
    pub fn finalize<S: Simd>(&mut self, simd: S, mut run: Run, ends: &[EndLanes], layout: RowLayout) {
        let run = &mut run;
        let (duration, compliance) = (self.settings.softness.duration as f32, self.settings.softness.compliance as f32);
        let (mut heat, mut compression) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 0.0));
        for (index, ends) in ends.iter().enumerate() {
            let previous = Speeds::load(simd, run, index, ends, 1, layout);
            let (last, was_impact) = RowImpulses::load(simd, run, index, layout);
            let geometry = Geometry::follow(simd, &mut run.axial[index], previous.velocity, duration, true);
            heat -= last.get_work(run, index, &geometry, previous, layout) * 0.5;
            let (lasting, mass) = (last.clear(was_impact), run.axial[index].reduced_mass.load(simd));
            let mut load = (lasting.axial.abs() * duration.recip())
                .min(f32x8::splat(simd, self.settings.max_force) / mass.max(f32::MIN_POSITIVE));
            let size = if layout.kind == RowKind::Link {
                heat += get_damper_heat(&run.links[index], &geometry);
                run.links[index].length.load(simd)
            } else {
                self.store_loads(run, index, lasting.clear(mass.simd_eq(0.0)), layout);
                load = load.min(run.setups[index].normal_load.load(simd));
                run.setups[index].size.load(simd)
            };
            let depth = (load * compliance).min(geometry.gap.abs());
            compression = compression.max(depth / size.max(f32::MIN_POSITIVE));
        }
        let maximum =
            if layout.kind == RowKind::Link { &mut self.record.max_stretch } else { &mut self.record.max_depth };
        *maximum = maximum.max(compression.reduce_max());
        self.totals.heat += f64::from(heat.reduce_sum());
    }

    /// Gives the records of batch `index` the loads of its lasting `impulses`, and its bodies their results.
    #[inline(always)]
    fn store_loads<S: Simd>(&mut self, run: &Run, index: usize, impulses: RowImpulses<S>, layout: RowLayout) {
        let (simd, scale) = (impulses.axial.simd, (self.settings.softness.duration as f32).recip());
        let (IndexBatch { bodies, records }, rest_depth) = (&run.indices[index], &run.setups[index].rest_depth);
        let [mut normal, mut friction, mut rolling] = [Lanes::ZERO; 3];
        normal.store(impulses.axial * scale);
        friction.store(impulses.friction * scale);
        rolling.store(impulses.rolling * scale);
        let loaded_lanes = normal.load(simd).simd_gt(0.0).to_bitmask();
        self.record.loaded_count += loaded_lanes.count_ones() as usize;
        let (contact_records, results) = (&mut *self.contact_records, &mut *self.results);
        scatter_rows(
            simd,
            [&normal, &friction, &rolling, rest_depth],
            #[inline(always)]
            |lane, load| {
                contact_records[records[lane] as usize].contact.load = bytemuck::cast(load.to_array());
                for bodies in bodies {
                    results[bodies[lane] as usize].is_supported |= loaded_lanes >> lane & 1 != 0;
                }
            },
        );
        for lane in 0..if layout.kind == RowKind::Surface { LANE_COUNT } else { 0 } {
            if let ColliderId::Wall(segment) = contact_records[records[lane] as usize].contact.collider.unpack() {
                let (surface, depth) = (&run.surfaces[index], rest_depth.0[lane] - run.axial[index].gap.0[lane]);
                self.totals.add_wall_impulse(segment, surface.total_impulse.0[lane].into());
                results[bodies[0][lane] as usize].is_deep_in_wall |=
                    depth > SOLVER.max_unchecked_depth as f32 * surface.radius.0[lane];
            }
        }
    }
}
