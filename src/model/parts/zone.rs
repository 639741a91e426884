//! A rectangle that counts and times the balls that enter it, and optionally removes them.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::DVec2;

use crate::color::Color;
use crate::model::keys::{PartKey, key};
use crate::model::params::{COORDINATE_RANGE, Param};
use crate::model::part::{KindInfo, Part};
use crate::model::similarity::Similarity;

/// A rectangle that counts and times the balls that enter it. Its name is the prefix of its measurements.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zone {
    /// Its name in the window and in readouts.
    pub name: Option<Arc<str>>,
    /// One corner, in metres.
    pub from: DVec2,
    /// The opposite corner.
    pub to: DVec2,
    /// Whether it removes each ball that enters.
    pub drain: bool,
    /// The colour in which it is drawn, if not the default.
    pub color: Option<Color>,
}

impl Zone {
    /// Returns the lower left and upper right corners.
    pub fn get_corners(&self) -> [DVec2; 2] {
        [self.from.min(self.to), self.from.max(self.to)]
    }
}

impl Part for Zone {
    const INFO: KindInfo = KindInfo { merges_edits_on_rebuild: true, ..KindInfo::new("zone", "zones", 256) };
    const KEYS: &'static [PartKey<Self>] = &[
        key!(Param::label("name", "Shown with its count and its times."), Text, name),
        PartKey { required: true, ..key!(Param::real("from", 0.0, "m", COORDINATE_RANGE, "One corner."), Pair, from) },
        PartKey {
            required: true,
            ..key!(Param::real("to", 0.0, "m", COORDINATE_RANGE, "The opposite corner."), Pair, to)
        },
        key!(Param::flag("drain", false, "Remove each ball that enters."), Number, drain),
        key!(Param::label("color", "Its colour."), Color, color),
    ];

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn transform(&mut self, similarity: &Similarity, _: DVec2) {
        // A zone stays axis-aligned, so a rotation moves only its centre.
        let centre = similarity.transform_point(self.from.midpoint(self.to));
        let half_diagonal = 0.5 * similarity.scale * (self.to - self.from);
        (self.from, self.to) = (centre - half_diagonal, centre + half_diagonal);
    }

    fn check(&self) -> Result<()> {
        ensure!(
            self.from.cmpne(self.to).all(),
            "a zone's `from` and `to` are opposite corners, so they must differ in both x and y"
        );
        Ok(())
    }
}
