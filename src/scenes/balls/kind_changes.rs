//! The portion of an edit that concerns one kind of part.

use crate::model::{Changes, Handle, HandleMap, RegisteredPart, remove_indices};

/// The changes to parts of type `P`. `removed` and `replaced` are sorted by id, counted before any removal.
pub struct KindChanges<'a, P> {
    pub removed: Vec<usize>,
    pub replaced: Vec<(usize, &'a P)>,
    pub added: Vec<&'a P>,
}

impl<'a, P: RegisteredPart> KindChanges<'a, P> {
    /// Returns `None` if `changes` affect no part of type `P`.
    pub fn from_changes(changes: &'a Changes, handles: &HandleMap) -> Option<Self> {
        let removed = changes.removed.iter().filter(|part| part.kind == P::KIND);
        let mut removed: Vec<_> = removed.filter_map(|part| handles.find_id(part.handle)).collect();
        let mut replaced: Vec<_> = changes
            .replaced
            .iter()
            .filter_map(|(handle, part)| handles.find_id(*handle).zip(P::from_any(part)))
            .collect();
        removed.sort_unstable();
        replaced.sort_by_key(|&(id, _)| id);
        let added: Vec<_> = changes.added.iter().filter_map(P::from_any).collect();
        (removed.len() + replaced.len() + added.len() > 0).then_some(Self { removed, replaced, added })
    }

    /// Applies the changes to `items` and their `handles`. `build_item` receives each new part, its handle and the item
    /// that it replaces.
    pub fn apply<Item>(
        &self,
        items: &mut Vec<Item>,
        handles: &mut HandleMap,
        build_item: impl Fn(&P, Handle, Option<&Item>) -> Item,
    ) {
        for &(id, part) in &self.replaced {
            items[id] = build_item(part, handles.get_handle(id), Some(&items[id]));
        }
        remove_indices(items, &self.removed);
        handles.remove(&self.removed);
        for part in &self.added {
            items.push(build_item(part, handles.get_next_handle(0), None));
            handles.add();
        }
    }
}
