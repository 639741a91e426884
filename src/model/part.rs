//! The trait that every kind of part implements, and a file's list of parts of one kind.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::DVec2;

use super::handles::Handle;
use super::keys::{KeyDeclaration, PartKey, Value, ValueType};
use super::similarity::Similarity;

/// The properties of a kind of part that do not depend on its type.
#[derive(Debug)]
pub struct KindInfo {
    /// In the singular, as in messages and in the keys of inputs, such as `add_zone`.
    pub name: &'static str,
    /// The name of the kind's list in a file, which is also its plural in messages.
    pub list_name: &'static str,
    /// The maximum sum of [`Part::get_limit_cost`] in one scene.
    pub limit: usize,
    /// What `limit` counts, in the plural.
    pub limit_noun: &'static str,
    /// Whether two parts of this kind are forbidden to have the same name.
    pub has_unique_names: bool,
    /// Whether edits are merged into the document's list when the scene is rebuilt with another parameter or seed, so
    /// that the new scene is generated around them. Otherwise they are applied again after the scene is built.
    pub merges_edits_on_rebuild: bool,
}

impl KindInfo {
    pub const fn new(name: &'static str, list_name: &'static str, limit: usize) -> Self {
        Self { name, list_name, limit, limit_noun: list_name, has_unique_names: true, merges_edits_on_rebuild: false }
    }
}

/// A kind of part as a file lists it. Reading, writing, fingerprints and references to balls all follow from its keys.
pub trait Part: Clone + Default + Send + Sync + 'static {
    const INFO: KindInfo;
    /// The kind's keys, in the order that they are written.
    const KEYS: &'static [PartKey<Self>];

    fn name(&self) -> Option<&str>;

    /// Applies `similarity`. A part that must lie inside the box is clamped to one of `size`.
    fn transform(&mut self, similarity: &Similarity, size: DVec2);

    /// Returns the position of a part that is located at a single point.
    fn get_position(&self) -> Option<DVec2> {
        None
    }

    /// Sets one key as an edit does. A kind overrides this to keep related keys consistent.
    fn set(&mut self, key: &PartKey<Self>, value: Option<Value>) {
        (key.set)(self, value);
    }

    /// Checks that the keys are consistent with each other.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Returns how much this part counts towards [`KindInfo::limit`].
    fn get_limit_cost(&self) -> usize {
        1
    }

    /// Estimates the memory used, in bytes.
    fn byte_count(&self) -> usize {
        size_of::<Self>()
    }

    /// Iterates over each key's declaration and its value, which is `None` if the part omits the key.
    fn iter_values(&self) -> impl Iterator<Item = (KeyDeclaration, Option<Value>)> {
        Self::KEYS.iter().map(|key| (key.get_declaration(), (key.get)(self)))
    }

    /// Sets the key called `name`. A key that this kind does not have is ignored.
    fn set_by_name(&mut self, name: &str, value: Option<Value>) {
        if let Some(key) = Self::KEYS.iter().find(|key| key.param.name == name) {
            self.set(key, value);
        }
    }

    /// Iterates over the keys that can refer to a ball.
    fn iter_reference_keys() -> impl Iterator<Item = &'static PartKey<Self>> {
        Self::KEYS.iter().filter(|key| key.value_type == ValueType::End)
    }

    /// Returns the balls that this part refers to by number.
    fn get_referenced_balls(&self) -> Vec<Handle> {
        Self::iter_reference_keys().filter_map(|key| (key.get)(self)?.as_ball()).collect()
    }

    /// Maps each reference to a ball by number through `remap`. Returns `None` if `remap` does for any of them.
    fn remap_balls(mut self, remap: impl Fn(Handle) -> Option<Handle>) -> Option<Self> {
        for key in Self::iter_reference_keys() {
            if let Some(ball) = (key.get)(&self).and_then(|value| value.as_ball()) {
                (key.set)(&mut self, Some(remap(ball)?.into()));
            }
        }
        Some(self)
    }
}

/// The parts of one kind. Clones share the data.
#[derive(Clone, Debug, Default)]
pub struct PartList<P> {
    pub parts: Arc<Vec<P>>,
    /// The line number of each part, for error messages. Empty if the parts were not read from a file.
    pub lines: Arc<Vec<usize>>,
}

/// Line numbers are not compared.
impl<P: PartialEq> PartialEq for PartList<P> {
    fn eq(&self, other: &Self) -> bool {
        self.parts == other.parts
    }
}

impl<P> From<Arc<Vec<P>>> for PartList<P> {
    fn from(parts: Arc<Vec<P>>) -> Self {
        Self { parts, lines: Arc::default() }
    }
}

impl<P> FromIterator<P> for PartList<P> {
    fn from_iter<Parts: IntoIterator<Item = P>>(parts: Parts) -> Self {
        Arc::new(Vec::from_iter(parts)).into()
    }
}

impl<P: Part> PartList<P> {
    /// Formats `line N: ` for the part `id`, or nothing if its line is unknown.
    pub fn format_line(&self, id: usize) -> String {
        self.lines.get(id).map_or(String::new(), |line| format!("line {line}: "))
    }

    /// Formats the prefix of an error message about the part `id`.
    pub fn format_location(&self, id: usize) -> String {
        let line = self.format_line(id);
        match self.parts[id].name() {
            Some(name) => format!("{line}in the {} `{name}`", P::INFO.name),
            None => format!("{line}in {} {id}", P::INFO.name),
        }
    }

    /// Checks that no two parts have the same name, if their kind requires that. Surrounding whitespace is ignored.
    pub fn check_names(&self) -> Result<()> {
        let mut used_names = HashSet::new();
        for (id, part) in self.parts.iter().enumerate().take_while(|_| P::INFO.has_unique_names) {
            let is_unique = part.name().is_none_or(|name| used_names.insert(name.trim()));
            ensure!(is_unique, "{}: an earlier {} has that name too", self.format_location(id), P::INFO.name);
        }
        Ok(())
    }

    pub fn byte_count(&self) -> usize {
        self.parts.iter().map(P::byte_count).sum::<usize>() + size_of_val(&self.lines[..])
    }
}

/// Converts a part's name for use in a readout's name. The result needs no quoting in CSV, and a spreadsheet cannot
/// mistake it for a formula.
pub fn to_identifier(name: &str) -> String {
    name.trim().chars().map(|character| if character.is_alphanumeric() { character } else { '_' }).collect()
}

/// Converts each of `names` with [`to_identifier`], and makes the results distinct by appending `_2`, `_3` and so on.
///
/// Where results clash, the first of these keeps its identifier: a name that is already that identifier, any other name
/// that the user chose, and a default name. `is_default` says whether the name at an index is a default.
pub fn to_unique_identifiers(names: &[impl AsRef<str>], is_default: impl Fn(usize) -> bool) -> Vec<String> {
    let mut identifiers: Vec<_> = names.iter().map(|name| to_identifier(name.as_ref())).collect();
    let mut by_priority: Vec<_> = (0..names.len()).collect();
    by_priority.sort_by_key(|&index| (is_default(index), identifiers[index] != names[index].as_ref()));
    // Every plain identifier is reserved first, so that a suffixed one never displaces another.
    let mut used = HashSet::new();
    by_priority.retain(|&index| !used.insert(identifiers[index].clone()));
    for index in by_priority {
        let mut candidates = (2usize..).map(|number| format!("{}_{number}", identifiers[index]));
        identifiers[index] = candidates.find(|candidate| used.insert(candidate.clone())).expect("`used` is finite");
    }
    identifiers
}
