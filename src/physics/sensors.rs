//! Sensors: each finds the instants at which centres cross the edges of its zone, along every ball's whole path.

use std::collections::{BTreeSet, VecDeque};

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::report::PathPoint;
use super::system::System;
use crate::integrator::{Motion, STEP};
use crate::model::Zone;

/// The most balls that one zone times at once.
const MAX_TIMED_COUNT: usize = 64;

/// What one zone has measured. Times are on the walls' clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SensorReading {
    pub count: u64,
    /// When the last ball entered.
    pub entered: Option<f64>,
    /// How long the last one to leave had been inside.
    pub transit: Option<f64>,
    /// The id and entry time of each ball that is being timed.
    #[serde(default)]
    inside: VecDeque<(u32, f64)>,
}

#[derive(Clone, Debug)]
pub struct Sensor {
    pub zone: Zone,
    pub reading: SensorReading,
}

#[derive(Clone, Debug, Default)]
pub struct Sensors {
    pub all: Vec<Sensor>,
    /// The ids of the balls that have entered a drain.
    pub drained: BTreeSet<usize>,
}

struct Crossing {
    time: f64,
    ball: u32,
    sensor: usize,
    is_entry: bool,
}

impl Sensors {
    pub fn renumber(&mut self, renumber: impl Fn(u32) -> Option<u32>) {
        self.drained.clear();
        for sensor in &mut self.all {
            sensor.reading.inside.retain_mut(|(id, _)| renumber(*id).map(|moved| *id = moved).is_some());
        }
    }

    /// Processes a step that began at `start_time`. `path` is sorted by ball.
    pub fn watch(&mut self, system: &System, path: &[PathPoint], start_time: f64) {
        /// Slots that are tested together. They are close to each other, so most zones are far from them all.
        const RUN_LENGTH: usize = 64;
        if self.all.is_empty() {
            return;
        }
        let mut ranges = vec![0..0; system.bodies.len()];
        let mut first = 0;
        for points in path.chunk_by(|a, b| a.ball == b.ball) {
            ranges[system.slots[points[0].ball as usize] as usize] = first..first + points.len();
            first += points.len();
        }
        let mut crossings = Vec::new();
        let runs = system.bodies.chunks(RUN_LENGTH).zip(system.previous_positions.chunks(RUN_LENGTH));
        for ((bodies, starts), ranges) in runs.zip(ranges.chunks(RUN_LENGTH)) {
            // Depenetration may have moved a ball from the end of its last arc.
            let get_path = |index: usize| {
                let (points, end) =
                    (&path[ranges[index].clone()], PathPoint::from_ends(starts[index], &bodies[index], STEP, STEP));
                points.iter().copied().chain([PathPoint { time: points.last().map_or(STEP, |last| last.time), ..end }])
            };
            let (mut low, mut high) = (DVec2::INFINITY, DVec2::NEG_INFINITY);
            for (index, &start) in starts.iter().enumerate() {
                let (mut from, mut time) = (start, 0.0);
                for point in get_path(index) {
                    let [arc_low, arc_high] = get_arc_bounds(from, &point, point.time - time);
                    (low, high, from, time) = (low.min(arc_low), high.max(arc_high), point.motion.position, point.time);
                }
            }
            for (sensor, Sensor { zone, .. }) in self.all.iter().enumerate() {
                if are_overlapping(zone.get_corners(), [low, high]) {
                    for (index, body) in bodies.iter().enumerate().filter(|(_, body)| !body.is_fixed) {
                        find_crossings(zone, starts[index], get_path(index), |time, is_entry| {
                            crossings.push(Crossing { time: start_time + time, ball: body.id, sensor, is_entry });
                        });
                    }
                }
            }
        }
        crossings.sort_by(|a, b| a.time.total_cmp(&b.time).then(a.ball.cmp(&b.ball)));
        crossings.into_iter().for_each(|crossing| self.record_crossing(crossing));
    }

    /// Processes one arc, which began at `start_time`.
    pub fn watch_arc(&mut self, end: PathPoint, start_time: f64) {
        let from = end.motion.extrapolate(end.acceleration, -end.time).position;
        for sensor in 0..self.all.len() {
            let mut crossings = Vec::new();
            find_crossings(&self.all[sensor].zone, from, [end].into_iter(), |time, is_entry| {
                crossings.push(Crossing { time: start_time + time, ball: end.ball, sensor, is_entry });
            });
            crossings.into_iter().for_each(|crossing| self.record_crossing(crossing));
        }
    }

    fn record_crossing(&mut self, Crossing { time, ball, sensor, is_entry }: Crossing) {
        let Sensor { zone, reading } = &mut self.all[sensor];
        if self.drained.contains(&(ball as usize)) {
            return;
        } else if !is_entry {
            let timed = reading.inside.iter().position(|&(id, _)| id == ball).and_then(|it| reading.inside.remove(it));
            reading.transit = timed.map(|(_, entered)| time - entered).or(reading.transit);
            return;
        }
        (reading.count, reading.entered) = (reading.count.saturating_add(1), Some(time));
        if zone.drain {
            self.drained.insert(ball as usize);
        } else {
            reading.inside.drain(..reading.inside.len().saturating_sub(MAX_TIMED_COUNT - 1));
            reading.inside.push_back((ball, time));
        }
    }
}

#[inline(always)]
fn are_overlapping([low, high]: [DVec2; 2], other: [DVec2; 2]) -> bool {
    low.cmple(other[1]).all() && other[0].cmple(high).all()
}

/// Returns the corners of the bounding box of the arc from `from` to `end`, which lasts `duration`.
#[inline(always)]
fn get_arc_bounds(from: DVec2, end: &PathPoint, duration: f64) -> [DVec2; 2] {
    let (to, bulge) = (end.motion.position, end.acceleration.abs() * (duration * duration / 8.0));
    [from.min(to) - bulge, from.max(to) + bulge]
}

/// Calls `cross` with the time of each entry (true) and exit (false) on a `path` that starts at `from`. The path has no
/// gaps, so entries and exits alternate. A ball that starts in a drain enters it at once.
#[inline(always)]
fn find_crossings(
    zone: &Zone,
    mut from: DVec2,
    path: impl Iterator<Item = PathPoint>,
    mut cross: impl FnMut(f64, bool),
) {
    let (bounds, mut arc_start) = (zone.get_corners(), 0.0);
    let mut is_inside = are_overlapping(bounds, [from; 2]);
    if is_inside && zone.drain {
        return cross(0.0, true);
    }
    for end in path {
        let (to, acceleration, duration) = (end.motion.position, end.acceleration, end.time - arc_start);
        let [low, high] = get_arc_bounds(from, &end, duration);
        let stays_inside = are_overlapping(bounds, [low; 2]) && are_overlapping(bounds, [high; 2]);
        if are_overlapping(bounds, [low, high]) && !stays_inside {
            let mut visit_point = |time: f64, point: DVec2| {
                if std::mem::replace(&mut is_inside, are_overlapping(bounds, [point; 2])) != is_inside {
                    cross(arc_start + time, is_inside);
                }
            };
            if duration > 0.0 {
                let motion =
                    Motion { position: from, velocity: (to - from) / duration - acceleration * (0.5 * duration) };
                let mut times = vec![0.0, duration];
                for (edge, axis) in bounds.into_iter().flat_map(|corner| [(corner.x, 0), (corner.y, 1)]) {
                    let roots = find_roots(from[axis] - edge, motion.velocity[axis], acceleration[axis]);
                    times.extend(roots.into_iter().filter(|&time| time > 0.0 && time < duration));
                }
                times.sort_by(f64::total_cmp);
                for &[start, stop] in times.array_windows() {
                    visit_point(start, motion.extrapolate(acceleration, start.midpoint(stop)).position);
                }
            }
            visit_point(duration, to);
        }
        (from, arc_start) = (to, end.time);
    }
}

/// Returns the roots of `value + rate·t + ½·acceleration·t²`. A root that does not exist is returned as non-finite.
fn find_roots(value: f64, rate: f64, acceleration: f64) -> [f64; 2] {
    let sum = -(rate + (rate * rate - 2.0 * acceleration * value).sqrt().copysign(rate));
    [sum / acceleration, 2.0 * value / sum]
}
