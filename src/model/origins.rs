//! Maps the parts of a running scene to those of its set-up. Their handles diverge once a tap emits balls or a state is
//! saved.

use super::any::PartId;
use super::handles::Handle;
use super::parts::PartKind;

/// Maps `count` consecutive handles, starting at `first`, to the set-up's handles starting at `origin`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OriginRange {
    pub first: PartId,
    pub origin: Handle,
    pub count: u32,
}

/// Sorted ranges, with adjacent ones merged. A ball emitted by a tap has no origin.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origins(Vec<OriginRange>);

impl OriginRange {
    pub fn from_part(part: PartId, origin: Handle) -> Self {
        Self { first: part, origin, count: 1 }
    }

    pub fn to_inverse(self) -> Self {
        Self { first: self.first.kind.id(self.origin), origin: self.first.handle, ..self }
    }

    /// Maps each of the first `count` handles of `kind` to itself.
    pub fn from_identity(kind: PartKind, count: u32) -> Self {
        Self { first: kind.id(Handle(0)), origin: Handle(0), count }
    }
}

impl FromIterator<OriginRange> for Origins {
    fn from_iter<Ranges: IntoIterator<Item = OriginRange>>(ranges: Ranges) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|range| range.count > 0).collect();
        ranges.sort_by_key(|range| range.first);
        ranges.dedup_by(|next, last| {
            let follows = |from: Handle, to: Handle| from.0.checked_add(last.count) == Some(to.0);
            let is_contiguous = last.first.kind == next.first.kind
                && follows(last.first.handle, next.first.handle)
                && follows(last.origin, next.origin);
            last.count = last.count.saturating_add(if is_contiguous { next.count } else { 0 });
            is_contiguous
        });
        Self(ranges)
    }
}

impl Origins {
    pub fn ranges(&self) -> &[OriginRange] {
        &self.0
    }

    /// Returns the mapping from the set-up's parts to the running scene's.
    pub fn to_inverse(&self) -> Self {
        self.0.iter().map(|range| range.to_inverse()).collect()
    }

    pub fn find_origin(&self, part: PartId) -> Option<Handle> {
        let OriginRange { first, origin, count } =
            self.0[..self.0.partition_point(|range| range.first <= part)].last()?;
        let offset =
            part.handle.0.checked_sub(first.handle.0).filter(|offset| first.kind == part.kind && offset < count);
        origin.0.checked_add(offset?).map(Handle)
    }
}
