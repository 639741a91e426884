//! Sorts the bodies into columns, and by height within each column.
//!
//! A body's key depends only on that body, so the order of any two bodies is independent of the rest of the world and
//! of its history. Every solver processes bodies in this order.

use rayon::prelude::*;

use crate::physics::body::Body;
use crate::physics::config::SOLVER;
use crate::physics::system::System;

/// Bodies in one parallel task.
const TASK_SIZE: usize = 2048;
/// How far insertion sort moves a key before it is cheaper to sort it with those that changed column.
const MAX_INSERTION_DISTANCE: usize = 24;
const ID_BITS: u32 = 24;
const COLUMN_SHIFT: u32 = 64 + ID_BITS;

/// From the most significant bits: the column's left edge, its width and its kind of body, then y, x and the id.
type SortKey = u128;

/// A column is as wide as the least odd power of two that suits its bodies, so that similar sizes share columns.
#[inline(always)]
fn make_key(body: &Body) -> SortKey {
    let exponent = ((((body.radius * SOLVER.min_column_width) as f32).to_bits() >> 23) + 2) & !1;
    let (width, inverse_width) = (f32::from_bits(exponent << 23), f32::from_bits((254 - exponent) << 23));
    // A centre is inside the box, so the bits of its coordinates are ordered as the coordinates are.
    let position = body.motion.position.as_vec2().abs();
    let edge = (position.x * inverse_width) as i64 as f32 * width;
    let kind = u32::from(body.is_fixed) + u32::from(body.is_static());
    let column = u64::from(edge.to_bits()) << 8 | u64::from(exponent.clamp(64, 190) - 64) << 1 | u64::from(kind);
    let point = u64::from(position.y.to_bits()) << 32 | u64::from(position.x.to_bits());
    SortKey::from(column) << COLUMN_SHIFT | SortKey::from(point) << ID_BITS | SortKey::from(body.id)
}

#[inline(always)]
fn get_column(key: SortKey) -> u64 {
    (key >> COLUMN_SHIFT) as u64
}

#[derive(Debug, Default)]
struct Task {
    /// The keys of its bodies that stayed in their column, in order.
    stayed: Vec<SortKey>,
    moved: Vec<SortKey>,
}

/// Most bodies stay in their column and near their slot from one step to the next, so sorting takes linear time. What
/// it remembers of the last sort affects only that time.
#[derive(Debug, Default)]
pub struct Sorter {
    /// By slot: a value that is equal for the bodies of one column.
    pub column_keys: Vec<u64>,
    tasks: Vec<Task>,
    moved: Vec<SortKey>,
    sorted: Vec<Body>,
    /// The ids by slot, which are much faster to read here than from the bodies.
    ids: Vec<u32>,
}

impl Sorter {
    /// Whether two column keys are for bodies of a similar size.
    pub fn have_equal_width(first: u64, second: u64) -> bool {
        (first ^ second) & 0xfc == 0
    }

    pub fn sort(&mut self, system: &mut System) {
        let (count, keys) = (system.bodies.len(), &mut self.column_keys);
        keys.resize(count, u64::MAX);
        // Each task takes whole columns of the last sort.
        let mut starts = vec![0];
        while let Some(&key) = keys.get(starts[starts.len() - 1] + TASK_SIZE) {
            starts.push(keys.partition_point(|&other| other <= key));
        }
        starts.pop_if(|start| *start == count && count > 0);
        let first_keys: Vec<_> = starts.iter().skip(1).map(|&start| keys[start]).collect();
        starts.push(count);
        self.tasks.resize_with(starts.len() - 1, Task::default);
        self.tasks.par_iter_mut().enumerate().for_each(|(index, task)| {
            let slots = starts[index]..starts[index + 1];
            task.classify(&system.bodies[slots.clone()], &keys[slots]);
        });

        self.moved.clear();
        self.tasks.iter().for_each(|task| self.moved.extend(&task.moved));
        self.moved.sort_unstable();

        self.sorted.resize(count, Body::default());
        self.ids.resize(count, 0);
        let mut ids = &mut self.ids[..];
        let (mut moved, mut bodies, mut keys) = (&self.moved[..], &mut self.sorted[..], &mut keys[..]);
        let mut parts = Vec::with_capacity(self.tasks.len());
        for (index, task) in self.tasks.iter().enumerate() {
            let end = first_keys.get(index).copied().unwrap_or(u64::MAX);
            let own;
            (own, moved) = moved.split_at(moved.partition_point(|&key| get_column(key) < end));
            let length = own.len() + task.stayed.len();
            let (own_bodies, own_keys);
            ((own_bodies, bodies), (own_keys, keys)) = (bodies.split_at_mut(length), keys.split_at_mut(length));
            parts.push((&task.stayed[..], own, own_bodies, own_keys, ids.split_off_mut(..length).unwrap_or_default()));
        }
        parts.into_par_iter().for_each(|(mut stayed, mut moved, bodies, keys, ids)| {
            for ((body, column), id) in bodies.iter_mut().zip(keys).zip(ids) {
                let takes_moved = moved.first().is_some_and(|key| stayed.first().is_none_or(|other| key < other));
                let source = if takes_moved { &mut moved } else { &mut stayed };
                let key = *source.split_off_first().expect("the two lists have a key for each body");
                (*id, *column) = (key as u32 & ((1 << ID_BITS) - 1), get_column(key));
                *body = *system.get_body(*id as usize);
            }
        });
        std::mem::swap(&mut system.bodies, &mut self.sorted);
        for (slot, &id) in (0..).zip(&self.ids) {
            system.slots[id as usize] = slot;
        }
    }
}

impl Task {
    fn classify(&mut self, bodies: &[Body], previous_columns: &[u64]) {
        self.stayed.clear();
        self.moved.clear();
        for (body, &previous_column) in bodies.iter().zip(previous_columns) {
            let key = make_key(body);
            if get_column(key) != previous_column {
                self.moved.push(key);
            } else if self.stayed.last().is_none_or(|&last| last < key) {
                self.stayed.push(key);
            } else {
                let later = self.stayed.iter().rev().take(MAX_INSERTION_DISTANCE).take_while(|&&other| other > key);
                match later.count() {
                    MAX_INSERTION_DISTANCE => self.moved.push(key),
                    distance => self.stayed.insert(self.stayed.len() - distance, key),
                }
            }
        }
    }
}
