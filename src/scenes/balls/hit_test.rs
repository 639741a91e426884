//! The geometry that parts use to describe themselves to the pointer.

use glam::DVec2;

use crate::model::PartKind;

/// A part that is near a tested point.
pub struct Hit {
    pub kind: PartKind,
    pub id: usize,
    /// In metres. It is negative inside a disc.
    pub distance: f64,
}

/// Collects the parts within `tolerance` metres of any of `points`.
pub struct HitTest<'a> {
    pub points: &'a [DVec2],
    pub tolerance: f64,
    /// A part may appear repeatedly.
    pub hits: Vec<Hit>,
    /// The bounding box of `points`, grown by `tolerance`.
    bounds: [DVec2; 2],
}

impl<'a> HitTest<'a> {
    pub fn new(points: &'a [DVec2], tolerance: f64) -> Self {
        let [low, high] = compute_bounds(points.iter().copied());
        Self { points, tolerance, hits: Vec::new(), bounds: [low - tolerance, high + tolerance] }
    }

    /// Tests a shape with the bounding box `[low, high]`. `get_distance` returns its distance from a point.
    #[inline]
    pub fn test_shape(
        &mut self,
        kind: PartKind,
        id: usize,
        [low, high]: [DVec2; 2],
        get_distance: impl Fn(DVec2) -> f64,
    ) {
        if low.cmple(self.bounds[1]).all()
            && high.cmpge(self.bounds[0]).all()
            && let Some(distance) = self.points.iter().map(|&point| get_distance(point)).reduce(f64::min)
            && distance <= self.tolerance
        {
            self.hits.push(Hit { kind, id, distance });
        }
    }

    #[inline]
    pub fn test_disc(&mut self, kind: PartKind, id: usize, centre: DVec2, radius: f64) {
        self.test_shape(kind, id, [centre - radius, centre + radius], |point| point.distance(centre) - radius);
    }
}

/// The space that a part currently occupies.
pub struct Extent {
    /// The lower and upper corners of the bounding box.
    pub bounds: [DVec2; 2],
    /// How far the part may stick out of a selection box: the radius of a disc, which is selected by its centre.
    pub margin: f64,
}

impl Extent {
    pub fn from_points(points: impl IntoIterator<Item = DVec2>) -> Self {
        Self { bounds: compute_bounds(points), margin: 0.0 }
    }

    pub fn from_disc(centre: DVec2, radius: f64) -> Self {
        Self { bounds: [centre - radius, centre + radius], margin: radius }
    }

    pub fn is_within(&self, [low, high]: [DVec2; 2]) -> bool {
        (self.bounds[0] + self.margin).cmpge(low).all() && (self.bounds[1] - self.margin).cmple(high).all()
    }
}

/// Returns the lower and upper corners of the bounding box of `points`.
pub fn compute_bounds(points: impl IntoIterator<Item = DVec2>) -> [DVec2; 2] {
    points
        .into_iter()
        .fold([DVec2::INFINITY, DVec2::NEG_INFINITY], |[low, high], point| [low.min(point), high.max(point)])
}

pub fn trace_circle(centre: DVec2, radius: f64) -> Vec<DVec2> {
    (0..=32).map(|index| centre + DVec2::from_angle(f64::from(index) * std::f64::consts::TAU / 32.0) * radius).collect()
}
