//! Stable identifiers for parts, which are unaffected when other parts are added or removed.

use std::sync::Arc;

/// Identifies one part for as long as it exists. Inputs, the selection and plots store handles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle(pub u32);

impl std::fmt::Display for Handle {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Maps between the handles of one kind's parts and their *ids*, which are their indices in the list of that kind.
///
/// Handles count up from 0 as parts are created, so the list is sorted, and handles equal ids until a part is removed.
#[derive(Clone, Debug, Default)]
pub struct HandleMap {
    /// Shared, because most snapshots of a scene never modify it.
    handles: Arc<Vec<Handle>>,
    next: u32,
}

impl HandleMap {
    pub fn new(count: usize) -> Self {
        Self { handles: Arc::new((0..count as u32).map(Handle).collect()), next: count as u32 }
    }

    pub fn get_handle(&self, id: usize) -> Handle {
        self.handles[id]
    }

    pub fn find_id(&self, handle: Handle) -> Option<usize> {
        self.handles.binary_search(&handle).ok()
    }

    pub fn handles(&self) -> &[Handle] {
        &self.handles
    }

    /// Returns the handle that a future part will get. An `offset` of 0 means the next part to be added.
    pub fn get_next_handle(&self, offset: usize) -> Handle {
        Handle(self.next + offset as u32)
    }

    /// Returns the value that `handle` would have in a new map created from the present list. `handle` may belong to a
    /// future part.
    pub fn get_compacted_handle(&self, handle: Handle) -> Handle {
        match handle.0.checked_sub(self.next) {
            Some(offset) => Handle(self.handles.len() as u32 + offset),
            // The handle of a removed part must not come to identify another part.
            None => Handle(self.find_id(handle).map_or(u32::MAX, |id| id as u32)),
        }
    }

    pub fn add(&mut self) {
        Arc::make_mut(&mut self.handles).push(Handle(self.next));
        self.next += 1;
    }

    pub fn remove(&mut self, ids: &[usize]) {
        if !ids.is_empty() {
            remove_indices(Arc::make_mut(&mut self.handles), ids);
        }
    }
}

/// Removes the items at `indices`, which must be ascending. Indices past the end are ignored.
pub fn remove_indices<T>(items: &mut Vec<T>, indices: &[usize]) {
    let (mut indices, mut index) = (indices.iter().peekable(), 0);
    items.retain(|_| {
        index += 1;
        indices.next_if(|&&next| next + 1 == index).is_none()
    });
}

/// Returns the new value of `id` after the ascending ids in `removed` are removed, or `None` if it is one of them.
#[inline]
pub fn get_id_after_removal(id: u32, removed: &[usize]) -> Option<u32> {
    removed.binary_search(&(id as usize)).err().map(|removed_count| id - removed_count as u32)
}
