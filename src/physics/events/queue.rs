//! The events of one island, in order of time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Events at one instant are taken in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EventKind {
    /// Some close gravitating pairs end their substeps.
    ClosePairs,
    /// A node, and its cluster if it is in one, ends its substep.
    SubstepEnd(u32),
    /// The gap of a constraint, by index, closes.
    Impact(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    /// The bits of a time that is not negative, which are ordered as the time is.
    time_bits: u64,
    pub kind: EventKind,
    /// The revision at which it was predicted. It is stale if one of its nodes has changed since.
    pub revision: u64,
}

impl Event {
    pub fn time(&self) -> f64 {
        f64::from_bits(self.time_bits)
    }
}

#[derive(Debug, Default)]
pub struct EventQueue(BinaryHeap<Reverse<Event>>);

impl EventQueue {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn push(&mut self, time: f64, kind: EventKind, revision: u64) {
        self.0.push(Reverse(Event { time_bits: time.abs().to_bits(), kind, revision }));
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Event> {
        self.0.pop().map(|Reverse(event)| event)
    }
}
