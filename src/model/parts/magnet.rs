//! A solid magnet with a central force, as a file lists it.

use std::sync::Arc;

use glam::DVec2;

use crate::color::Color;
use crate::model::ball::RADIUS_RANGE;
use crate::model::keys::{PartKey, key};
use crate::model::params::{COORDINATE_RANGE, Param};
use crate::model::part::{KindInfo, Part};
use crate::model::similarity::Similarity;

crate::choices! {
    /// How a central force of strength S depends on the distance d.
    pub enum ForceLaw {
        /// S/d
        Inverse = "inverse",
        /// S/d²
        InverseSquare = "inverse-square",
        /// S·m/d², for a ball of mass m
        Gravity = "gravity",
        /// S·d
        Spring = "spring",
    }
}

#[doc(hidden)]
impl ForceLaw {
    pub fn get_strength_unit(self) -> &'static str {
        ["N·m", "N·m²", "m³/s²", "N/m"][self as usize]
    }
}

pub const STRENGTH: Param = Param::real(
    "strength",
    700.0,
    "",
    -1e9..=1e9,
    "The force in newtons at 1 m; under `gravity`, on each kilogram. Negative repels.",
)
.with_slider(-2000.0..=2000.0);
pub const RANGE: Param = Param::real(
    "range",
    2.5,
    "m",
    0.0..=1e6,
    "A ball is pulled while its edge is within this distance of the magnet's centre.",
)
.with_slider(0.0..=10.0);
pub const LAW: Param = Param::choice(
    "law",
    ForceLaw::NAMES,
    "The force at distance d: strength/d, strength/d², strength·m/d² or strength·d.",
);
pub const RADIUS: Param =
    Param::real("radius", 0.3, "m", RADIUS_RANGE, "Radius of the solid magnet.").with_slider(0.05..=1.5);

/// A fixed, solid disc that attracts or repels balls.
#[derive(Clone, Debug, PartialEq)]
pub struct Magnet {
    /// Its name in the window and in readouts.
    pub name: Option<Arc<str>>,
    /// The centre, in metres.
    pub position: DVec2,
    /// In metres.
    pub radius: f64,
    /// How the force depends on distance.
    pub law: ForceLaw,
    /// The constant of that law. A negative value repels.
    pub strength: f64,
    /// The distance beyond which it has no effect, in metres.
    pub range: f64,
    /// The colour in which it is drawn, if not the default.
    pub color: Option<Color>,
}

impl Default for Magnet {
    fn default() -> Self {
        let (radius, strength, range) = (RADIUS.default, STRENGTH.default, RANGE.default);
        Self { name: None, position: DVec2::ZERO, radius, law: ForceLaw::Inverse, strength, range, color: None }
    }
}

impl Part for Magnet {
    const INFO: KindInfo = KindInfo { merges_edits_on_rebuild: true, ..KindInfo::new("magnet", "magnets", 256) };
    const KEYS: &'static [PartKey<Self>] = &[
        key!(Param::label("name", "Shown beside the magnet."), Text, name),
        PartKey {
            required: true,
            ..key!(Param::real("position", 0.0, "m", COORDINATE_RANGE, "Where its centre is."), Pair, position)
        },
        key!(RADIUS, Number, radius),
        key!(LAW, Number, law),
        key!(STRENGTH, Number, strength),
        key!(RANGE, Number, range),
        key!(Param::label("color", "Its colour."), Color, color),
    ];

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn transform(&mut self, similarity: &Similarity, size: DVec2) {
        (self.position, self.radius) = similarity.transform_disc(self.position, self.radius, size);
        self.range *= similarity.scale;
    }

    fn get_position(&self) -> Option<DVec2> {
        Some(self.position)
    }
}

crate::model::keys::choice_field!(ForceLaw);
