//! The one shape that walls are made of: an arc, which is straight if it has no curvature.
//!
//! With x along it and y to its left, both from its middle, the function f = y − ½κ(x² + y²) is zero on
//! its circle, and is d − ½κd² at a distance d to the left. That stays exact as κ goes to zero.

use glam::DVec2;

use crate::integrator::Motion;
use crate::physics::trajectory::{Trajectory, find_closing_time};

#[derive(Clone, Debug)]
pub struct ArcSegment {
    pub middle: DVec2,
    /// The unit tangent at `middle`.
    pub along: DVec2,
    /// Positive if it bends to the left. No segment bends by more than a right angle.
    pub curvature: f64,
    pub length: f64,
    /// Its start and its finish. A side of the box has none, and is solid all the way to its right.
    pub ends: Option<[End; 2]>,
}

#[derive(Clone, Debug)]
pub struct End {
    pub point: DVec2,
    /// The unit tangent that leaves the segment.
    pub outward: DVec2,
    /// Other segments that pass through this point, each with how far it misses.
    pub joined: Box<[(u32, f64)]>,
}

impl End {
    /// How far a point is past this end.
    #[inline(always)]
    pub fn get_distance_beyond(&self, point: DVec2) -> f64 {
        (point - self.point).dot(self.outward)
    }
}

/// The nearest point of a segment, relative to a query point.
#[derive(Clone, Copy, Debug)]
pub struct Nearest {
    pub distance: f64,
    /// The unit vector towards the segment.
    pub normal: DVec2,
    /// The curvature of the path that keeps this distance: positive round the outside of a bend.
    pub bend: f64,
    /// The segment's own unit tangent there.
    pub along: DVec2,
}

impl ArcSegment {
    /// The arc between two points that turns through `angle` on the way.
    pub fn between(from: DVec2, to: DVec2, angle: f64) -> Self {
        let (chord, (sine, cosine)) = (from.distance(to), libm::sincos(0.5 * angle));
        let (along, half_turn) = ((to - from) / chord, DVec2::new(cosine, sine));
        let end = |point, outward| End { point, outward, joined: Box::default() };
        Self {
            middle: from.midpoint(to) - along.perp() * (0.5 * chord * sine / (1.0 + cosine)),
            along,
            curvature: 2.0 * sine / chord,
            length: if sine == 0.0 { chord } else { chord * 0.5 * angle / sine },
            ends: Some([end(from, -DVec2::new(cosine, -sine).rotate(along)), end(to, half_turn.rotate(along))]),
        }
    }

    /// Returns the point at the given signed arc length from `middle`, and the unit tangent there.
    pub fn get_point_and_tangent(&self, arc_length: f64) -> (DVec2, DVec2) {
        let angle = 0.5 * self.curvature * arc_length;
        let (sine, cosine) = libm::sincos(angle);
        let chord = DVec2::new(cosine, sine).rotate(self.along);
        (
            self.middle + chord * if sine == 0.0 { arc_length } else { arc_length * sine / angle },
            DVec2::new(cosine, sine).rotate(chord),
        )
    }

    /// Returns the end points of chords that approximate the arc within `tolerance`.
    pub fn iterate_chords(&self, tolerance: f64) -> impl Iterator<Item = DVec2> {
        let count = (self.length * (self.curvature.abs() / (8.0 * tolerance)).sqrt()).ceil().clamp(1.0, 512.0) as u32;
        let inner = (1..count)
            .map(move |chord| self.get_point_and_tangent(self.length * (f64::from(chord) / f64::from(count) - 0.5)).0);
        inner.chain([self.get_end(1).point])
    }

    /// Returns the signed arc length from `middle` to the projection of `point`.
    pub fn get_arc_position(&self, point: DVec2) -> f64 {
        let offset = point - self.middle;
        let (x, y) = (offset.dot(self.along), self.along.perp_dot(offset));
        if self.curvature == 0.0 {
            x
        } else {
            libm::atan2(self.curvature * x, 1.0 - self.curvature * y) / self.curvature
        }
    }

    /// Returns the level function f (see the module documentation) and its gradient at `point`.
    #[inline(always)]
    fn measure_level(&self, point: DVec2) -> (f64, DVec2) {
        let (offset, left) = (point - self.middle, self.along.perp());
        (offset.dot(left) - 0.5 * self.curvature * offset.length_squared(), left - offset * self.curvature)
    }

    /// 1 for a point to its left, and −1 for one to its right.
    #[inline(always)]
    pub fn get_side(&self, point: DVec2) -> f64 {
        if self.ends.is_none() || self.measure_level(point).0 >= 0.0 { 1.0 } else { -1.0 }
    }

    /// Measures from `point` to the segment's whole line or circle. The distance is negative if `point` is not on
    /// `side`.
    #[inline(always)]
    pub fn measure_face(&self, point: DVec2, side: f64) -> Nearest {
        let (level, gradient) = self.measure_level(point);
        if self.curvature == 0.0 {
            return Nearest { distance: side * level, normal: gradient * -side, bend: 0.0, along: self.along };
        }
        // The gradient vanishes only at the centre, where any direction is valid.
        let slope = gradient.length().max(1e-150);
        let left = gradient / slope;
        Nearest {
            distance: side * 2.0 * level / (1.0 + slope),
            normal: left * -side,
            bend: -side * self.curvature / slope,
            along: -left.perp(),
        }
    }

    /// The end that is the segment's nearest point, unless that is on its face.
    #[inline(always)]
    pub fn find_nearest_end(&self, point: DVec2) -> Option<usize> {
        let [start, finish] = self.ends.as_ref()?;
        (start.get_distance_beyond(point) > 0.0 || finish.get_distance_beyond(point) > 0.0)
            .then(|| usize::from(finish.point.distance_squared(point) < start.point.distance_squared(point)))
    }

    /// Panics for a side of the box, which has no ends. [`Self::find_nearest_end`] never returns an end for one.
    #[inline(always)]
    pub fn get_end(&self, end: usize) -> &End {
        &self.ends.as_ref().expect("it has ends")[end]
    }

    /// Measures from `point` to the rounded end with index `end`.
    pub fn measure_cap(&self, end: usize, point: DVec2) -> Nearest {
        let End { point: tip, outward, .. } = *self.get_end(end);
        let distance = tip.distance(point);
        let bend = distance.max(1e-150).recip();
        Nearest { distance, normal: (tip - point) * bend, bend, along: if end == 0 { -outward } else { outward } }
    }

    #[inline(always)]
    pub fn find_nearest(&self, point: DVec2) -> Nearest {
        self.find_nearest_end(point)
            .map_or_else(|| self.measure_face(point, self.get_side(point)), |end| self.measure_cap(end, point))
    }

    /// Returns the corners of its bounding box.
    pub fn get_bounds(&self) -> [DVec2; 2] {
        let [from, to] = [0, 1].map(|end| self.get_end(end).point);
        let bulge = self.middle - from.midpoint(to);
        [from.min(to) + bulge.min(DVec2::ZERO), from.max(to) + bulge.max(DVec2::ZERO)]
    }

    /// Returns when `trajectory` comes within `reach` of the face, by conservative advancement. A gap below `slack`
    /// counts as contact. A result greater than `horizon` means no contact.
    #[inline(always)]
    pub fn find_face_time(&self, trajectory: Trajectory, reach: f64, slack: f64, horizon: f64) -> f64 {
        let Some(ends) = &self.ends else {
            return self.get_safe_delay(trajectory.start, trajectory.acceleration, reach, slack, horizon);
        };
        let mut time = 0.0;
        for _ in 0..60 {
            let now = trajectory.get_motion(time);
            let to_pass = |end: &End| match end.get_distance_beyond(now.position) {
                beyond if beyond <= 1e-9 * reach => 0.0,
                beyond => {
                    find_closing_time(beyond, now.velocity.dot(end.outward), trajectory.acceleration.dot(end.outward))
                }
            };
            let delay = match to_pass(&ends[0]).max(to_pass(&ends[1])) {
                0.0 => self.get_safe_delay(now, trajectory.acceleration, reach, slack, horizon - time),
                delay => delay,
            };
            time += delay;
            if time > horizon || delay < 1e-13 {
                break;
            }
        }
        time
    }

    /// Returns a lower bound on the time to come within `reach` of the whole line or circle. It is exact for a line.
    #[inline(always)]
    fn get_safe_delay(&self, now: Motion, acceleration: DVec2, reach: f64, slack: f64, horizon: f64) -> f64 {
        let ((level, gradient), side) = (self.measure_level(now.position), self.get_side(now.position));
        let (inward, mut bending) = (side * self.curvature, 0.0);
        let reach = if inward * reach > 1.0 { inward.recip() } else { reach };
        if inward != 0.0 {
            let pull = acceleration.length();
            let change = inward.abs() * (now.velocity.length() + pull * horizon) * pull * horizon;
            bending = inward * now.velocity.length_squared() + change;
        }
        let gap = side * level - reach * (1.0 - 0.5 * inward * reach);
        let (rate, pull) = (side * gradient.dot(now.velocity), side * gradient.dot(acceleration));
        find_closing_time(if gap < slack { 0.0 } else { gap }, rate, pull - bending)
    }
}
