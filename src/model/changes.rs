//! The changes that one edit makes to the parts.

use super::any::PartId;
use super::handles::Handle;
use super::parts::{AnyPart, PartKind};

/// An atomic edit: the removals, then the replacements, then the additions. Added parts get the next handles of their
/// kind, and a link in the same edit may already refer to those handles.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    pub removed: Vec<PartId>,
    pub replaced: Vec<(Handle, AnyPart)>,
    pub added: Vec<AnyPart>,
}

impl Changes {
    pub fn from_addition(part: impl Into<AnyPart>) -> Self {
        Self { added: vec![part.into()], ..Self::default() }
    }

    pub fn from_replacement(handle: Handle, part: impl Into<AnyPart>) -> Self {
        Self { replaced: vec![(handle, part.into())], ..Self::default() }
    }

    pub fn from_removal(part: PartId) -> Self {
        Self { removed: vec![part], ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.replaced.is_empty() && self.added.is_empty()
    }

    /// Iterates over the replacement parts and then the added parts.
    pub fn iter_parts(&self) -> impl Iterator<Item = &AnyPart> + Clone {
        self.replaced.iter().map(|(_, part)| part).chain(&self.added)
    }

    pub fn iter_replaced_ids(&self) -> impl Iterator<Item = PartId> {
        self.replaced.iter().map(|(handle, part)| part.kind().id(*handle))
    }

    /// Whether applying this directly after `earlier` overwrites everything that `earlier` did.
    pub fn supersedes(&self, earlier: &Self) -> bool {
        [self, earlier].iter().all(|changes| changes.removed.is_empty() && changes.added.is_empty())
            && self.iter_replaced_ids().eq(earlier.iter_replaced_ids())
    }

    /// Maps every handle through `remap`, and drops each change for which `remap` returns `None`.
    pub fn remap_handles(&self, remap: impl Fn(PartId) -> Option<Handle>) -> Self {
        let remap_part = |part: &AnyPart| part.clone().remap_balls(|ball| remap(PartKind::Ball.id(ball)));
        let replaced = |(handle, part): &(Handle, AnyPart)| remap(part.kind().id(*handle)).zip(remap_part(part));
        Self {
            removed: self.removed.iter().filter_map(|&part| Some(part.kind.id(remap(part)?))).collect(),
            replaced: self.replaced.iter().filter_map(replaced).collect(),
            added: self.added.iter().filter_map(remap_part).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.removed.len() + self.replaced.len() + self.added.len()
    }
}
