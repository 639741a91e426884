//! A range of an island's members, with the rows that they own: one thread's task.

use std::ops::Range;

use super::batch::{RowAddress, RowKind, RowSet};
use super::lanes::EndLanes;
use super::record::SweepRecord;
use crate::physics::cache::CachedContact;
use crate::physics::energy::EnergyAccumulator;

/// A partition has two sets of each kind. The *interior* rows have their bodies within it, and number them from its
/// start. The *boundary* rows reach into other partitions, and are swept by one thread after the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Region {
    Interior,
    Boundary,
}

/// A contact and its material. Its load is the initial one until finalization replaces it with the new one.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct ContactRecord {
    pub restitution: f32,
    pub friction: f32,
    pub contact: CachedContact,
}

impl ContactRecord {
    /// The restitution and the friction, followed by two unused values that the same SIMD load reads.
    #[inline(always)]
    pub fn get_material(&self) -> [f32; 4] {
        bytemuck::cast_ref::<_, [[f32; 4]; 2]>(self)[0]
    }
}

/// Where a link's row is.
#[derive(Clone, Copy, Debug)]
pub struct LinkRecord {
    pub region: Region,
    pub kind: RowKind,
    pub address: RowAddress,
    pub link: u32,
}

/// What limits the length of the interval, and of its substeps.
#[derive(Clone, Copy, Debug, Default)]
pub struct IntervalLimits {
    /// The square of the greatest relative speed of a pair, in radii a second.
    pub speed_squared: f64,
    /// The greatest acceleration, in radii a second squared.
    pub acceleration: f64,
    /// The greatest rate, in radians a second, at which a wall or a gravitating pair turns.
    pub turn_rate: f64,
    pub is_crowded: bool,
    /// The pairs whose balls move past each other. A slow one counts as a fraction.
    pub flowing_pair_count: f64,
}

#[derive(Debug)]
pub struct Partition {
    /// Member indices.
    pub members: Range<usize>,
    /// By [`Region`] and [`RowKind`].
    pub sets: [[RowSet; RowKind::ALL.len()]; 2],
    /// The first record is a placeholder for unused lanes. Records with the same owner are adjacent.
    pub contact_records: Vec<ContactRecord>,
    /// The indices of the records whose owner is asleep, so that the row's first body is the other ball.
    pub swapped_records: Vec<u32>,
    pub link_records: Vec<LinkRecord>,
    pub limits: IntervalLimits,
    /// The minimum contact size for choosing the substep rate, in metres.
    pub min_size: f64,
    /// The greatest speed of a moving wall or belt that it may touch, if there is one.
    pub drive_speed: Option<f64>,
    pub needs_depenetration: bool,
    /// Whether a member that stays still for this step may sleep in the next.
    pub is_any_nearly_asleep: bool,
    pub totals: EnergyAccumulator,
    pub record: SweepRecord,
    pub run: Vec<EndLanes>,
}

impl Default for Partition {
    fn default() -> Self {
        Self {
            members: 0..0,
            sets: std::array::from_fn(|_| RowKind::ALL.map(RowSet::new)),
            contact_records: Vec::new(),
            swapped_records: Vec::new(),
            link_records: Vec::new(),
            limits: IntervalLimits::default(),
            min_size: 0.0,
            drive_speed: None,
            needs_depenetration: false,
            is_any_nearly_asleep: false,
            totals: EnergyAccumulator::default(),
            record: SweepRecord::default(),
            run: Vec::new(),
        }
    }
}

impl Partition {
    pub fn reset(&mut self, members: Range<usize>) {
        (self.members, self.limits, self.drive_speed) = (members, IntervalLimits::default(), None);
        (self.needs_depenetration, self.is_any_nearly_asleep, self.totals) = Default::default();
        self.sets.as_flattened_mut().iter_mut().for_each(RowSet::clear);
        self.contact_records.clear();
        self.contact_records.push(ContactRecord::default());
        self.swapped_records.clear();
        self.link_records.clear();
        self.record.clear();
    }

    /// Returns the region of a row between `members`, and their body indices within that region.
    #[inline(always)]
    pub fn number_bodies(&self, members: [u32; 2]) -> (Region, [u32; 2]) {
        let local = members.map(|member| member.wrapping_sub(self.members.start as u32));
        if (local[0].max(local[1]) as usize) < self.members.len() {
            (Region::Interior, local)
        } else {
            (Region::Boundary, members)
        }
    }
}
