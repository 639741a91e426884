//! The batch solver's data: bodies in f32, and rows packed eight to a batch.
//!
//! No two rows of a batch share a movable body, so they can be solved at once. A greedy colouring ensures that: the
//! rows of one colour share no body, and each colour has its own batches.

use std::ops::Range;

use glam::DVec2;

use crate::physics::narrow_phase::Separation;
use crate::physics::simd::{LANE_COUNT, Lanes};

/// The part of a body that changes in every substep.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct BatchBody {
    /// The current x and y, followed by x and y in the previous substep.
    pub velocity: [f32; 4],
    /// The spin times the radius: now, and in the last substep.
    pub rim_speed: [f32; 2],
    /// The displacement since the start of the interval.
    pub displacement: [f32; 2],
}

impl BatchBody {
    /// `rim_speed` and `displacement`, which one SIMD load reads.
    #[inline(always)]
    pub fn get_second_half(&self) -> [f32; 4] {
        bytemuck::cast_ref::<_, [[f32; 4]; 2]>(self)[1]
    }
}

/// The part of a body from which its rows are prepared.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(32))]
pub struct BodyShape {
    /// x and y, followed by their f32 rounding errors, so that offsets are precise anywhere in any box.
    pub position: [f32; 4],
    pub radius: f32,
    /// The magnitude of the applied acceleration.
    pub weight: f32,
    /// The change in velocity, and that in rim speed, for a unit of impulse.
    pub inverse_masses: [f32; 2],
}

impl BodyShape {
    #[inline(always)]
    pub fn split_position(position: DVec2) -> [f32; 4] {
        let rounded = position.as_vec2();
        let remainder = (position - rounded.as_dvec2()).as_vec2();
        [rounded.x, rounded.y, remainder.x, remainder.y]
    }

    /// All fields except `position`.
    #[inline(always)]
    pub fn get_constants(&self) -> [f32; 4] {
        [self.radius, self.weight, self.inverse_masses[0], self.inverse_masses[1]]
    }
}

/// Per-body results of the substeps, other than velocity and displacement.
#[derive(Clone, Copy, Debug, Default)]
pub struct BodyResult {
    /// The distance that its rim has turned.
    pub rim_travel: f32,
    pub is_supported: bool,
    /// Whether it has sunk so far into a wall that its move has to be checked.
    pub is_deep_in_wall: bool,
}

/// Which of the optional parts the rows of a [`RowSet`] have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RowKind {
    /// A link between two moving balls. It has a [`LinkBatch`].
    Link,
    /// A link whose second end is stationary.
    AnchoredLink,
    /// A contact between two moving balls.
    Pair,
    /// A contact with something that the rows cannot move. It has a [`SurfaceBatch`] instead of a second body.
    Surface,
}

impl RowKind {
    /// In the order of a sweep.
    pub const ALL: [Self; 4] = [Self::Link, Self::AnchoredLink, Self::Pair, Self::Surface];

    #[inline(always)]
    pub fn is_link(self) -> bool {
        matches!(self, Self::Link | Self::AnchoredLink)
    }

    pub fn get_end_layout(self, rows: ContactRows) -> EndLayout {
        let body_count = if matches!(self, Self::Link | Self::Pair) { 2 } else { 1 };
        EndLayout { body_count, has_torque: !self.is_link() && rows.has_torque() }
    }
}

/// Which speeds of their bodies the rows of a set read and change.
#[derive(Clone, Copy)]
pub struct EndLayout {
    /// 1 if the second end is not a body, and so is treated as stationary. Otherwise 2.
    pub body_count: usize,
    pub has_torque: bool,
}

/// The indices of eight rows. An unused lane holds zeros.
#[derive(Clone, Copy, Debug, Default)]
pub struct IndexBatch {
    pub bodies: [[u32; LANE_COUNT]; 2],
    /// For a contact, the index of its record in its partition.
    pub records: [u32; LANE_COUNT],
}

/// Eight axial rows. Here and in the other batches, an impulse is divided by the reduced mass, and so is a speed. An
/// unused lane has no mass and no response.
#[derive(Clone, Copy, Debug, Default)]
pub struct AxialBatch {
    pub normal: [Lanes; 2],
    pub curvature: Lanes,
    /// Measured from where the spring is relaxed.
    pub gap: Lanes,
    /// The impulse in the previous substep. An impact's is stored negated, because the next substep must not repeat it.
    pub impulse: Lanes,
    pub reduced_mass: Lanes,
    /// By end: its change of velocity for a unit of impulse, which is negative for the first.
    pub responses: [Lanes; 2],
    /// The negative gap beyond which the spring of a contact pushes no harder.
    pub min_pushed_gap: Lanes,
    /// The row bounces if its gap's rate of change is below this negative threshold.
    pub bounce_rate: Lanes,
    /// It is 1 for a rod or a spring, whose axial row makes no heat by this law.
    pub restitution: Lanes,
}

impl AxialBatch {
    pub fn set_geometry(&mut self, lane: usize, &Separation { gap, normal, curvature, .. }: &Separation) {
        (self.normal[0].0[lane], self.normal[1].0[lane]) = (normal.x as f32, normal.y as f32);
        (self.curvature.0[lane], self.gap.0[lane]) = (curvature as f32, gap as f32);
    }
}

/// The loads of eight contacts at the start of the interval. See [`ContactLoad`](crate::physics::ContactLoad).
#[derive(Clone, Copy, Debug, Default)]
pub struct SetupBatch {
    pub normal_load: Lanes,
    pub rest_depth: Lanes,
    /// The smaller radius, or the partition's `min_size` if that is greater.
    pub size: Lanes,
}

/// Eight friction rows, or eight rolling rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrictionBatch {
    pub impulse: Lanes,
    /// The row's effective mass over the reduced mass.
    pub mass_ratio: Lanes,
    pub coefficient: Lanes,
    /// By end: its change of rim speed for a unit of impulse.
    pub responses: [Lanes; 2],
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RollingBatch {
    pub rows: FrictionBatch,
    /// The smaller radius over each ball's own.
    pub levers: [Lanes; 2],
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SurfaceBatch {
    /// The surface's velocity, and its spin times the smaller radius.
    pub velocity: [Lanes; 3],
    /// The radius of the peg or sleeping ball. For a wall, the radius of the moving ball.
    pub radius: Lanes,
    /// The inverse masses of a sleeping ball. See [`BodyShape::inverse_masses`].
    pub inverse_masses: [Lanes; 2],
    /// The normal impulse since the start of the interval.
    pub total_impulse: Lanes,
}

/// A link's impulse is `mass_scale`·(the rigid solution) − `stiffness`·gap, and at least `min_impulse`.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkBatch {
    pub mass_scale: Lanes,
    pub stiffness: Lanes,
    pub min_impulse: Lanes,
    /// Infinite for a spring, whose stretch is no error.
    pub length: Lanes,
    /// A spring's damping times the substep.
    pub damping: Lanes,
}

/// The rows of one colour. In a sweep, each list is empty or as long as `indices`.
#[derive(Debug, Default)]
pub struct ColorGroup {
    pub indices: Vec<IndexBatch>,
    pub axial: Vec<AxialBatch>,
    pub setups: Vec<SetupBatch>,
    pub friction: Vec<FrictionBatch>,
    pub rolling: Vec<RollingBatch>,
    pub surfaces: Vec<SurfaceBatch>,
    pub links: Vec<LinkBatch>,
    lane_count: usize,
}

/// Consecutive batches of a [`ColorGroup`].
pub struct Run<'a> {
    pub indices: &'a [IndexBatch],
    /// An upper bound on the number of lanes that the last batch uses.
    pub last_lane_count: usize,
    pub axial: &'a mut [AxialBatch],
    pub setups: &'a [SetupBatch],
    pub friction: &'a mut [FrictionBatch],
    pub rolling: &'a mut [RollingBatch],
    pub surfaces: &'a mut [SurfaceBatch],
    pub links: &'a [LinkBatch],
}

/// Which optional rows the contacts have.
#[derive(Clone, Copy, Debug, Default)]
pub struct ContactRows {
    pub has_friction: bool,
    /// The parameter `rolling`. There are no rolling rows if it is zero.
    pub rolling: f32,
}

impl ContactRows {
    pub fn has_torque(self) -> bool {
        self.has_friction || self.rolling > 0.0
    }
}

/// Where a row is in its set.
#[derive(Clone, Copy, Debug)]
pub struct RowAddress(u32);

impl RowAddress {
    /// The low bits hold the colour, and the others the row's index within that.
    const COLOR_BITS: u32 = 6;

    /// The index of its batch, and its lane.
    #[inline(always)]
    pub fn split(self) -> (usize, usize) {
        let index = (self.0 >> Self::COLOR_BITS) as usize;
        (index / LANE_COUNT, index % LANE_COUNT)
    }
}

/// Rows of one kind, which one thread sweeps.
#[derive(Debug)]
pub struct RowSet {
    pub kind: RowKind,
    /// Groups past `color_count` are unused, and kept only for their allocations.
    colors: Vec<ColorGroup>,
    color_count: usize,
    /// A bit for each colour that a body has. Bodies may share an entry, which only costs a colour now and then.
    used_colors: Vec<u32>,
}

impl RowSet {
    /// A body with more rows than this has the rest in one further colour, with one row to a batch.
    const OVERFLOW_COLOR: usize = u32::BITS as usize;

    pub fn new(kind: RowKind) -> Self {
        Self { kind, colors: Vec::new(), color_count: 0, used_colors: Vec::new() }
    }

    /// Does not clear the batches of pairs, because measuring overwrites all their lanes.
    pub fn clear(&mut self) {
        for color in &mut self.colors[..self.color_count] {
            color.indices.clear();
            color.lane_count = 0;
            if self.kind != RowKind::Pair {
                color.axial.clear();
                color.surfaces.clear();
                color.links.clear();
            }
        }
        self.color_count = 0;
        self.used_colors.clear();
    }

    #[inline(always)]
    pub fn get_color(&self, address: RowAddress) -> &ColorGroup {
        &self.colors[address.0 as usize % (1 << RowAddress::COLOR_BITS)]
    }

    pub fn colors_mut(&mut self) -> &mut [ColorGroup] {
        &mut self.colors[..self.color_count]
    }

    /// Finds a lane for a row between `bodies`, of which there are about `body_count` in all. A row with one body has
    /// it at both ends.
    #[inline(always)]
    pub fn add_row(&mut self, bodies: [u32; 2], record: u32, body_count: usize) -> (RowAddress, &mut ColorGroup) {
        if self.used_colors.is_empty() {
            self.used_colors.resize(body_count.next_power_of_two(), 0);
        }
        let used = &mut self.used_colors[..];
        let [first, second] = bodies.map(|body| body as usize & (used.len() - 1));
        let index = (used[first] | used[second]).trailing_ones() as usize;
        let bit = (1u64 << index) as u32;
        used[first] |= bit;
        used[second] |= bit;
        if index >= self.color_count {
            self.add_colors(index + 1);
        }
        let color = &mut self.colors[index];
        let address = RowAddress((color.lane_count << RowAddress::COLOR_BITS | index) as u32);
        let (batch, lane) = address.split();
        color.lane_count += if index == Self::OVERFLOW_COLOR { LANE_COUNT } else { 1 };
        if batch >= color.indices.len() {
            color.add_batches(self.kind);
        }
        let indices = &mut color.indices[batch];
        (indices.bodies[0][lane], indices.bodies[1][lane], indices.records[lane]) = (bodies[0], bodies[1], record);
        (address, color)
    }

    #[cold]
    fn add_colors(&mut self, color_count: usize) {
        self.color_count = color_count;
        self.colors.resize_with(self.colors.len().max(color_count), ColorGroup::default);
    }
}

impl ColorGroup {
    /// The pairs' lists grow by several batches at a time, because the branch that leads here is mispredicted.
    #[inline(never)]
    fn add_batches(&mut self, kind: RowKind) {
        let length = self.indices.len();
        self.indices.resize(length + 1 + if kind == RowKind::Pair { length / 2 } else { 0 }, IndexBatch::default());
        self.axial.extend((kind != RowKind::Pair).then(AxialBatch::default));
        self.surfaces.extend((kind == RowKind::Surface).then(SurfaceBatch::default));
        self.links.extend(kind.is_link().then(LinkBatch::default));
    }

    /// Gives each list of a colour of contacts the length that its rows need. New batches have arbitrary values.
    pub fn fit_lists(&mut self, rows: ContactRows) {
        let length = self.lane_count.div_ceil(LANE_COUNT);
        self.indices.truncate(length);
        self.axial.resize_with(length, AxialBatch::default);
        self.setups.resize_with(length, SetupBatch::default);
        self.friction.resize_with(if rows.has_friction { length } else { 0 }, FrictionBatch::default);
        self.rolling.resize_with(if rows.rolling > 0.0 { length } else { 0 }, RollingBatch::default);
    }

    #[inline(always)]
    pub fn get_run(&mut self, batches: Range<usize>) -> Run<'_> {
        Run {
            indices: &self.indices[batches.clone()],
            last_lane_count: self.lane_count - (batches.end - 1) * LANE_COUNT,
            axial: &mut self.axial[batches.clone()],
            setups: self.setups.get(batches.clone()).unwrap_or_default(),
            friction: self.friction.get_mut(batches.clone()).unwrap_or_default(),
            rolling: self.rolling.get_mut(batches.clone()).unwrap_or_default(),
            surfaces: self.surfaces.get_mut(batches.clone()).unwrap_or_default(),
            links: self.links.get(batches).unwrap_or_default(),
        }
    }
}
