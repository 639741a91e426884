//! A wall as a file lists it, and its keys.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use glam::DVec2;

use crate::color::Color;
use crate::model::ball::Material;
use crate::model::keys::{PartKey, Value, key};
use crate::model::params::{COORDINATE_RANGE, FRICTION, Param, RESTITUTION};
use crate::model::part::{KindInfo, Part};
use crate::model::similarity::Similarity;

/// The limit on wall segments in a whole scene.
pub const MAX_SEGMENT_COUNT: usize = 250_000;
/// The limit on points in one wall.
pub const MAX_POINT_COUNT: usize = 125_000;
/// Seconds.
const DEFAULT_PERIOD: f64 = 4.0;

/// A line or an arc without thickness, which balls meet from either side. It has either `points`, or `centre` and
/// `radius`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wall {
    /// Its name in the window and in readouts.
    pub name: Option<Arc<str>>,
    /// The points that it runs through, in metres.
    pub points: Option<Arc<[DVec2]>>,
    /// Whether the last point is joined to the first.
    pub closed: bool,
    /// Whether it curves through the points, without corners.
    pub smooth: bool,
    /// The centre of a circle or an arc, in metres.
    pub centre: Option<DVec2>,
    /// The radius of that circle, in metres.
    pub radius: Option<f64>,
    /// The start and end angles of an arc, in degrees anticlockwise from +x.
    pub arc: Option<DVec2>,
    /// The angular velocity at which it is driven, in rad/s.
    pub spin: Option<f64>,
    /// The point that it turns about. The default is its middle.
    pub pivot: Option<DVec2>,
    /// The displacement to which it slides and from which it returns, in metres. It requires `period`.
    pub travel: Option<DVec2>,
    /// The duration of that round trip, in seconds.
    pub period: Option<f64>,
    /// The speed of its surface towards the last point, in m/s.
    pub belt: Option<f64>,
    /// Its own friction and restitution, if any.
    pub material: Material,
    /// The colour in which it is drawn, if not the default.
    pub color: Option<Color>,
}

/// A wall's shape, before any movement is applied.
#[derive(Clone, Debug, PartialEq)]
pub enum Outline {
    /// Consecutive points are distinct, and a closed line does not repeat its first point at the end.
    Line { points: Vec<DVec2>, closed: bool, smooth: bool },
    /// In degrees, anticlockwise; `sweep` is above 0 and at most 360.
    Arc { centre: DVec2, radius: f64, start: f64, sweep: f64 },
}

type WallKey = PartKey<Wall>;

const fn declare_coordinate(name: &'static str, help: &'static str) -> Param {
    Param::real(name, 0.0, "m", COORDINATE_RANGE, help)
}

/// The keys of a wall, in the order that they are written.
const WALL_KEYS: &[WallKey] = &[
    key!(Param::label("name", "Shown beside the wall."), Text, name),
    key!(declare_coordinate("points", "It runs through these, each an x and a y."), Points, points),
    key!(Param::flag("closed", false, "Join the last point to the first."), Number, closed),
    key!(Param::flag("smooth", false, "Curve through the points, without corners."), Number, smooth),
    key!(declare_coordinate("centre", "The centre of a circle or an arc."), Pair, centre),
    key!(Param::real("radius", 1.0, "m", 1e-5..=1e6, "The radius of that circle."), Number, radius),
    key!(
        Param::real("arc", 0.0, "°", -720.0..=720.0, "Only this part of it: anticlockwise between two angles from +x."),
        Pair,
        arc
    ),
    key!(Param::real("spin", 0.0, "rad/s", -1e3..=1e3, "It turns steadily, anticlockwise."), Number, spin),
    key!(declare_coordinate("pivot", "What it turns about; by default its middle."), Pair, pivot),
    key!(declare_coordinate("travel", "It slides this far and back, gently at each end."), Pair, travel),
    key!(Param::real("period", DEFAULT_PERIOD, "s", 0.005..=1e9, "The time that takes."), Number, period),
    key!(
        Param::real("belt", 0.0, "m/s", -1e6..=1e6, "Its surface runs towards the last point, or anticlockwise."),
        Number,
        belt
    ),
    PartKey { overrides: true, ..key!(FRICTION, Number, material.friction) },
    PartKey { overrides: true, ..key!(RESTITUTION, Number, material.restitution) },
    key!(Param::label("color", "Its colour."), Color, color),
];

impl Part for Wall {
    const INFO: KindInfo = KindInfo {
        limit_noun: "pieces of wall",
        has_unique_names: false,
        merges_edits_on_rebuild: true,
        ..KindInfo::new("wall", "walls", MAX_SEGMENT_COUNT)
    };
    const KEYS: &'static [WallKey] = WALL_KEYS;

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn transform(&mut self, similarity: &Similarity, _: DVec2) {
        let &Similarity { degrees, scale, .. } = similarity;
        self.points =
            self.points.take().map(|points| points.iter().map(|&point| similarity.transform_point(point)).collect());
        self.centre = self.centre.map(|centre| similarity.transform_point(centre));
        self.pivot = self.pivot.map(|pivot| similarity.transform_point(pivot));
        self.radius = self.radius.map(|radius| radius * scale);
        self.arc = self.arc.map(|arc| arc + degrees - 360.0 * ((arc.x + degrees) / 360.0).trunc());
        self.travel = self.travel.map(|travel| similarity.rotate_vector(travel) * scale);
    }

    /// Keeps `travel` and `period` either both set or both unset.
    fn set(&mut self, key: &WallKey, value: Option<Value>) {
        let is_unset = value.is_none();
        (key.set)(self, value);
        if self.travel.is_some() != self.period.is_some() {
            let period = self.period.unwrap_or(DEFAULT_PERIOD);
            (self.travel, self.period) = (!is_unset).then(|| (self.travel.unwrap_or_default(), period)).unzip();
        }
    }

    fn check(&self) -> Result<()> {
        self.get_outline().map(drop)
    }

    fn get_limit_cost(&self) -> usize {
        self.count_segments()
    }

    fn byte_count(&self) -> usize {
        size_of::<Self>() + size_of::<DVec2>() * self.count_segments()
    }
}

impl Wall {
    /// Returns a wall of straight segments through `points`.
    pub fn from_points(points: impl IntoIterator<Item = impl Into<DVec2>>) -> Self {
        Self { points: Some(points.into_iter().map(Into::into).collect()), ..Self::default() }
    }

    /// Returns a whole circle.
    pub fn from_circle(centre: impl Into<DVec2>, radius: f64) -> Self {
        Self { centre: Some(centre.into()), radius: Some(radius), ..Self::default() }
    }

    /// Returns the wall's shape, or an error if its keys are inconsistent.
    #[doc(hidden)]
    pub fn get_outline(&self) -> Result<Outline> {
        ensure!(self.travel.is_some() == self.period.is_some(), "a wall's `travel` and `period` go together");
        match (&self.points, self.centre, self.radius) {
            (Some(points), None, None) if self.arc.is_none() => self.build_polyline(points),
            (Some(_), ..) => bail!("a wall has either `points`, or `centre`, `radius` and `arc`, but not both"),
            (None, Some(centre), Some(radius)) => {
                ensure!(!self.closed, "`closed` is for a wall with `points`; leave out `arc` for a whole circle");
                let DVec2 { x: start, y: end } = self.arc.unwrap_or(DVec2::new(0.0, 360.0));
                ensure!(start != end, "this wall's `arc` ends where it starts; leave it out for a whole circle");
                let sweep = Some((end - start).rem_euclid(360.0)).filter(|&sweep| sweep > 0.0).unwrap_or(360.0);
                Ok(Outline::Arc { centre, radius, start, sweep })
            }
            (None, ..) => bail!("a wall needs `points`, or both `centre` and `radius`"),
        }
    }

    fn build_polyline(&self, points: &[DVec2]) -> Result<Outline> {
        ensure!(points.len() <= MAX_POINT_COUNT, "a wall may have at most {MAX_POINT_COUNT} `points`");
        // If two points are closer than this, rounding error would determine the direction between them.
        let is_repeat = |a: DVec2, b: DVec2| a.distance(b) <= 1e-12 * (1.0 + a.abs().max_element());
        let mut points = points.to_vec();
        points.dedup_by(|a, b| is_repeat(*a, *b));
        let ends_at_start = points.len() > 2 && is_repeat(points[0], points[points.len() - 1]);
        points.truncate(points.len() - usize::from(ends_at_start));
        ensure!(points.len() > 1, "a wall needs at least two different `points`");
        let closed = (self.closed || ends_at_start) && points.len() > 2;
        Ok(Outline::Line { points, closed, smooth: self.smooth })
    }

    /// Returns the number of segments that this wall counts towards [`MAX_SEGMENT_COUNT`].
    #[doc(hidden)]
    pub fn count_segments(&self) -> usize {
        let spans = |points: &Arc<[DVec2]>| (points.len() + usize::from(self.closed)).saturating_sub(1);
        self.points.as_ref().map_or(4, |points| spans(points) * if self.smooth { 2 } else { 1 })
    }
}
