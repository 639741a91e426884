//! The loads of the contacts, which warm-start the next step. They are keyed by ids, so they can be saved.

use fearless_simd::{prelude::*, u32x8};

use super::body::BodyState;
use super::simd::{LANE_COUNT, get_valid_lanes};

/// What a ball touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ColliderId {
    Ball(u32),
    /// One segment of a wall.
    Wall(u32),
}

/// A [`ColliderId`] in four bytes. In the broad phase the ball is given by its slot, and elsewhere by its id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct PackedCollider(u32);

impl PackedCollider {
    const FIRST_WALL: u32 = 1 << 31;

    #[inline(always)]
    pub fn unpack(self) -> ColliderId {
        if self.0 < Self::FIRST_WALL { ColliderId::Ball(self.0) } else { ColliderId::Wall(self.0 - Self::FIRST_WALL) }
    }
}

impl From<ColliderId> for PackedCollider {
    #[inline(always)]
    fn from(collider: ColliderId) -> Self {
        match collider {
            ColliderId::Ball(ball) => Self(ball),
            ColliderId::Wall(segment) => Self(Self::FIRST_WALL | segment),
        }
    }
}

/// The forces in a contact, divided by its reduced mass, in m/s².
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct ContactLoad {
    pub normal: f32,
    /// The friction on the second part, along the normal rotated by 90° anticlockwise.
    pub friction: f32,
    /// The torque on the second part, divided by the smaller radius.
    pub rolling: f32,
    /// The overlap, in metres, at which the batch solver's spring is relaxed. If it is [`Self::UNKNOWN_DEPTH`], that
    /// solver chooses it so that the spring carries `normal` at the present overlap.
    pub rest_depth: f32,
}

impl ContactLoad {
    const NONE: Self = Self { normal: 0.0, friction: 0.0, rolling: 0.0, rest_depth: 0.0 };
    pub const UNKNOWN_DEPTH: f32 = f32::MAX;

    /// The same load with the two parts exchanged.
    #[inline(always)]
    pub fn swap_parts(self) -> Self {
        Self { rolling: 0.0 - self.rolling, ..self }
    }
}

/// A contact that carried a load at the end of a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct CachedContact {
    pub ball: u32,
    pub collider: PackedCollider,
    pub load: ContactLoad,
}

/// Everything that the next step depends on, other than the parts themselves.
#[derive(Clone, Debug, PartialEq)]
pub struct WarmStartCache {
    pub contacts: Vec<CachedContact>,
    /// By ball id.
    pub states: Vec<BodyState>,
    /// In newtons, by link id.
    pub tensions: Vec<f64>,
}

/// A ball's id, and where the contacts that it owns are.
#[derive(Clone, Copy, Debug, Default)]
pub struct ContactOwner {
    pub id: u32,
    range: [u32; 2],
}

/// The backing storage of a [`ContactIndex`].
#[derive(Debug, Default)]
pub struct ContactIndexBuffers {
    /// By ball id: the start and end of its contacts.
    ranges: Vec<[u32; 2]>,
    /// Each contact's collider, and then padding, so that a SIMD load may start at any of them.
    colliders: Vec<u32>,
}

/// Finds contacts in a list in which those with the same `ball` are adjacent.
#[derive(Clone, Copy)]
pub struct ContactIndex<'a> {
    contacts: &'a [CachedContact],
    buffers: &'a ContactIndexBuffers,
}

impl<'a> ContactIndex<'a> {
    pub fn new(contacts: &'a [CachedContact], ball_count: usize, buffers: &'a mut ContactIndexBuffers) -> Self {
        let ContactIndexBuffers { ranges, colliders } = buffers;
        ranges.clear();
        ranges.resize(ball_count, [0; 2]);
        colliders.resize(contacts.len() + LANE_COUNT, 0);
        let (mut owner, mut start) = (u32::MAX, 0);
        for ((index, contact), collider) in (0..).zip(contacts).zip(colliders) {
            start = std::hint::select_unpredictable(contact.ball == owner, start, index);
            (owner, *collider, ranges[contact.ball as usize]) = (contact.ball, contact.collider.0, [start, index + 1]);
        }
        Self { contacts, buffers }
    }

    #[inline(always)]
    pub fn get_owner(&self, id: u32) -> ContactOwner {
        ContactOwner { id, range: self.buffers.ranges[id as usize] }
    }

    /// The contacts whose `ball` is `id`.
    #[inline(always)]
    pub fn get_owned(&self, id: u32) -> std::slice::Iter<'a, CachedContact> {
        let [start, end] = self.buffers.ranges[id as usize];
        self.contacts[start as usize..end as usize].iter()
    }

    /// Like [`Self::find_load`] for two balls, but returns a zero load if there is no contact. It does not branch on
    /// the contact's position or existence, which would often be mispredicted in a pile.
    #[inline(always)]
    pub fn find_pair_load<S: Simd>(&self, simd: S, first: ContactOwner, second: ContactOwner) -> ContactLoad {
        let mut lanes = [0; 2];
        for (lanes, (owner, other)) in lanes.iter_mut().zip([(first, second), (second, first)]) {
            let [start, end] = [owner.range[0] as usize, owner.range[1] as usize];
            if end - start > LANE_COUNT {
                return self.find_load(first.id, ColliderId::Ball(second.id)).unwrap_or_default();
            }
            let colliders = u32x8::from_slice(simd, &self.buffers.colliders[start..start + LANE_COUNT]);
            *lanes = colliders.simd_eq(other.id).to_bitmask() & get_valid_lanes(start, end);
        }
        let (is_swapped, found) = (lanes[0] == 0, lanes[0] | lanes[1]);
        let index =
            std::hint::select_unpredictable(is_swapped, second.range[0], first.range[0]) + found.trailing_zeros();
        let Some(last) = self.contacts.len().checked_sub(1) else { return ContactLoad::default() };
        let stored = &self.contacts[last.min(index as usize)].load;
        let load = *std::hint::select_unpredictable(found == 0, &ContactLoad::NONE, stored);
        ContactLoad { rolling: f32::from_bits(load.rolling.to_bits() ^ u32::from(is_swapped) << 31), ..load }
    }

    /// The load between ball `id` and `collider`, whichever of them owns the contact.
    #[inline(always)]
    pub fn find_load(&self, id: u32, collider: ColliderId) -> Option<ContactLoad> {
        let find = |id, collider: ColliderId| self.get_owned(id).find(|contact| contact.collider == collider.into());
        match (find(id, collider), collider) {
            (Some(contact), _) => Some(contact.load),
            (None, ColliderId::Ball(other)) => Some(find(other, ColliderId::Ball(id))?.load.swap_parts()),
            (None, ColliderId::Wall(_)) => None,
        }
    }
}
