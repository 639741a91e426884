//! Rods, ropes and springs.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::DVec2;

use crate::color::Color;
use crate::model::handles::Handle;
use crate::model::keys::{KeyField, PartKey, Value, key};
use crate::model::params::{COORDINATE_RANGE, Param};
use crate::model::part::{KindInfo, Part};
use crate::model::similarity::Similarity;

/// Metres. Only a spring may be shorter.
pub const MIN_LINK_LENGTH: f64 = 1e-5;

crate::choices! {
    #[derive(Default)]
    pub enum LinkKind {
        #[default]
        Rod = "rod",
        Rope = "rope",
        Spring = "spring",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinkEnd {
    /// The ball's index in the world.
    Ball(u32),
    Point(DVec2),
}

impl LinkEnd {
    pub fn as_ball(self) -> Option<usize> {
        if let Self::Ball(id) = self { Some(id as usize) } else { None }
    }
}

/// A link whose ball references have been resolved to indices.
#[derive(Clone, Debug, PartialEq)]
pub struct ResolvedLink {
    pub kind: LinkKind,
    pub ends: [LinkEnd; 2],
    pub length: f64,
    /// `stiffness` and `damping` are zero unless the link is a spring.
    pub stiffness: f64,
    pub damping: f64,
    pub handle: Handle,
    pub name: Option<Arc<str>>,
    pub color: Option<Color>,
}

impl ResolvedLink {
    pub fn new(kind: LinkKind, ends: [LinkEnd; 2], length: f64) -> Self {
        Self { kind, ends, length, stiffness: 0.0, damping: 0.0, handle: Handle(0), name: None, color: None }
    }
}

/// A link as a file lists it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ListedLink {
    pub name: Option<Arc<str>>,
    pub kind: LinkKind,
    /// `from` and `to` are each a ball's id, a ball's name or a point.
    pub from: Option<Value>,
    pub to: Option<Value>,
    pub length: Option<f64>,
    pub stiffness: Option<f64>,
    pub damping: Option<f64>,
    pub color: Option<Color>,
}

impl ListedLink {
    /// Returns the handle at each end that refers to a ball by number.
    pub fn get_ball_handles(&self) -> [Option<Handle>; 2] {
        [&self.from, &self.to].map(|end| end.as_ref()?.as_ball())
    }
}

pub const STIFFNESS: Param =
    Param::real("stiffness", 100.0, "N/m", 0.0..=1e12, "A spring's force for each metre of stretch.");

const fn declare_end(name: &'static str, help: &'static str) -> Param {
    Param::real(name, 0.0, "m", COORDINATE_RANGE, help)
}

impl Part for ListedLink {
    const INFO: KindInfo = KindInfo::new("link", "links", 500_000);
    const KEYS: &'static [PartKey<Self>] = &[
        key!(Param::label("name", "Shown beside the link, and with its tension."), Text, name),
        key!(Param::choice("kind", LinkKind::NAMES, "A rod keeps its length, and a rope only pulls."), Number, kind),
        PartKey { required: true, ..key!(declare_end("from", "One end: a ball's id or name, or a point."), End, from) },
        PartKey { required: true, ..key!(declare_end("to", "The other end."), End, to) },
        key!(Param::real("length", 1.0, "m", 0.0..=1e6, "By default, the distance at the start."), Number, length),
        key!(STIFFNESS, Number, stiffness),
        key!(
            Param::real("damping", 0.0, "N·s/m", 0.0..=1e12, "A spring's force for each m/s of stretching."),
            Number,
            damping
        ),
        key!(Param::label("color", "Its colour."), Color, color),
    ];

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn transform(&mut self, similarity: &Similarity, _: DVec2) {
        for end in [&mut self.from, &mut self.to] {
            if let Some(Value::Pair(point)) = end {
                *point = similarity.transform_point(*point);
            }
        }
        self.length = self.length.map(|length| length * similarity.scale);
    }

    /// Clears `stiffness` and `damping` when the link is no longer a spring.
    fn set(&mut self, key: &PartKey<Self>, value: Option<Value>) {
        (key.set)(self, value);
        if self.kind != LinkKind::Spring {
            (self.stiffness, self.damping) = (None, None);
        }
    }

    fn check(&self) -> Result<()> {
        ensure!(
            self.kind == LinkKind::Spring || self.stiffness.or(self.damping).is_none(),
            "a {} has no `stiffness` or `damping`; for a spring, say `kind = \"spring\"`",
            self.kind.name()
        );
        let is_point = |end: &Option<Value>| matches!(end, Some(Value::Pair(_)));
        ensure!(!(is_point(&self.from) && is_point(&self.to)), "a link needs a ball at one end at least");
        Ok(())
    }
}

impl KeyField for Option<Value> {
    fn get(&self) -> Option<Value> {
        self.clone()
    }

    fn set(&mut self, value: Option<Value>) {
        *self = value;
    }
}

crate::model::keys::choice_field!(LinkKind);
