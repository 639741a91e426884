//! Operations on a document's lists of parts.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::params::ParamEffect;
use super::part::{Part, PartList};
use super::parts::{AnyPart, PartKind, PartLists, RegisteredPart, with_part_type};

impl PartLists {
    /// Returns the parts of type `P`. A missing list has none.
    pub fn get<P: RegisteredPart>(&self) -> &[P] {
        P::select_list(self).map_or(&[], |list| &list.parts)
    }

    pub fn set<P: RegisteredPart>(&mut self, list: PartList<P>) {
        *P::select_list_mut(self) = Some(list);
    }

    /// Replaces the list of `kind` with those of `parts` that are of that kind.
    pub fn set_kind(&mut self, kind: PartKind, parts: &[AnyPart]) {
        with_part_type!(kind, P => self.set::<P>(parts.iter().filter_map(P::from_any).cloned().collect()));
    }

    pub fn count(&self, kind: PartKind) -> usize {
        with_part_type!(kind, P => self.get::<P>().len())
    }

    /// Estimates the memory used, in bytes.
    pub fn byte_count(&self) -> usize {
        let count_bytes = |&kind| with_part_type!(kind, P => P::select_list(self).map_or(0, PartList::byte_count));
        PartKind::ALL.iter().map(count_bytes).sum()
    }

    /// Hashes every part into `fingerprint`. An empty list contributes nothing, so registering a new kind does not
    /// invalidate saved fingerprints.
    pub(super) fn extend_fingerprint(&self, fingerprint: u64) -> u64 {
        PartKind::ALL
            .iter()
            .fold(fingerprint, |seed, &kind| with_part_type!(kind, P => hash_parts(seed, self.get::<P>())))
    }
}

/// Hashes `parts` into `fingerprint`. An omitted key contributes nothing, so adding a key to a kind does not invalidate
/// saved fingerprints.
pub(super) fn hash_parts<P: Part>(fingerprint: u64, parts: &[P]) -> u64 {
    let physical = P::KEYS.iter().filter(|key| key.param.effect != ParamEffect::Cosmetic);
    let keys: Vec<_> = physical.map(|key| (key, xxh3_64(key.param.name.as_bytes()))).collect();
    parts.iter().fold(fingerprint, |seed, part| {
        let hashes = keys.iter().filter_map(|&(key, name)| {
            let mix = |hash, number: &f64| xxh3_64_with_seed(&(number + 0.0).to_le_bytes(), hash);
            Some((key.get)(part)?.as_numbers().iter().fold(name, mix))
        });
        xxh3_64_with_seed(&hashes.fold(0, u64::wrapping_add).to_le_bytes(), seed)
    })
}
