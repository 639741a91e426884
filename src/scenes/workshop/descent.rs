//! A ball that runs down a track. Timing gates measure it at the points of interest of the [predicted
//! path](super::track).

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::contacts::is_touching_another_ball;
use super::track::{self, PredictedPath, TrackEnd, TrackSample};
use crate::canvas::Canvas;
use crate::color::Color;
use crate::integrator::{Motion, STEP, interpolate};
use crate::physics::PhysicsWorld;
use crate::readouts::{Readout, Reason, check_assumptions, format_rounded};

/// In seconds. A ball that is airborne for less than this has not left its track.
const MIN_FLIGHT_TIME: f64 = 0.04;
/// In s²/m. Theory locates the lift-off point to within one sample, and the error grows with the ball's speed.
const SAMPLING_ERROR: f64 = 5e-4;

/// A line across the track. `theory` and `measured` each hold a time and a speed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct TimingGate {
    point: DVec2,
    heading: DVec2,
    theory: DVec2,
    measured: Option<DVec2>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct LiftOff {
    point: DVec2,
    heading: DVec2,
    speed: f64,
    /// The time and the height at which the ball was last on the wall.
    held: Option<DVec2>,
    over: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Descent {
    pub ball: usize,
    /// 1 if the ball is to the left of its direction of travel, and −1 if to the right.
    side: f64,
    bottom: Option<TimingGate>,
    /// The top of a loop, where the ball is under the track.
    top: Option<TimingGate>,
    lift_off: Option<LiftOff>,
    time: f64,
    last: Motion,
    #[serde(rename = "jostled")]
    is_obstructed: bool,
}

impl TimingGate {
    fn from_sample(&TrackSample { point, heading, time, speed }: &TrackSample) -> Self {
        Self { point, heading, theory: DVec2::new(time, speed), measured: None }
    }

    /// Returns a gate at the point between two samples where the path is horizontal.
    fn from_level_crossing([from, to]: &[TrackSample; 2]) -> Self {
        let (fraction, [from, to]) =
            (from.heading.y / (from.heading.y - to.heading.y), [from, to].map(Self::from_sample));
        Self {
            point: interpolate(from.point, to.point, fraction),
            theory: interpolate(from.theory, to.theory, fraction),
            ..to
        }
    }

    fn detect_crossing(&mut self, [from, to]: [Motion; 2], [time, duration]: [f64; 2], radius: f64) {
        let [before, after] = [from, to].map(|motion| (motion.position - self.point).dot(self.heading));
        let fraction = before / (before - after);
        if before < 0.0
            && after >= 0.0
            && interpolate(from.position, to.position, fraction).distance(self.point) < radius
        {
            let speed = from.velocity.length() + fraction * (to.velocity.length() - from.velocity.length());
            self.measured.get_or_insert(DVec2::new(time + fraction * duration, speed));
        }
    }
}

impl Descent {
    pub fn detect(world: &PhysicsWorld, id: usize) -> Option<Self> {
        let ball = world.ball(id);
        let PredictedPath { samples, ending, side } = track::predict_path(world, &ball)?;
        let (first, last) = (samples[0], samples[samples.len() - 1]);
        let iter_level_crossings =
            || samples.array_windows().filter(|[from, to]| (from.heading.y < -1e-9) != (to.heading.y < -1e-9));
        let lowest =
            iter_level_crossings().next().filter(|_| first.heading.y < -1e-9).map(TimingGate::from_level_crossing);
        // The finish is one radius before the end, where an impact would distort the measurement.
        let finish = samples.iter().rfind(|sample| sample.point.distance(last.point) > ball.radius);
        let finish = finish
            .filter(|finish| ending == TrackEnd::Blocked && finish.heading.y < -1e-9)
            .map(TimingGate::from_sample);
        let is_overhead = |[from, to]: &&[TrackSample; 2]| from.heading.y > 0.0 && to.heading.x * first.heading.x < 0.0;
        let top = iter_level_crossings().find(is_overhead).map(TimingGate::from_level_crossing);
        let lifts = ending == TrackEnd::LiftsOff && top.is_none() && last.time > MIN_FLIGHT_TIME;
        let lift_off = lifts.then_some(LiftOff {
            point: last.point,
            heading: last.heading,
            speed: last.speed,
            held: None,
            over: false,
        });
        let bottom = lowest.or(finish).filter(|gate| gate.theory.x > STEP);
        Some(Self { ball: id, side, bottom, top, lift_off, time: 0.0, last: ball.get_motion(), is_obstructed: false })
            .filter(Self::has_measurement)
    }

    pub fn has_measurement(&self) -> bool {
        self.bottom.is_some() || self.top.is_some() || self.lift_off.is_some()
    }

    /// Updates the measurements after a substep of `duration` seconds.
    pub fn record_substep(&mut self, world: &PhysicsWorld, duration: f64) {
        let (ball, time) = (world.ball(self.ball), self.time);
        let motions = [std::mem::replace(&mut self.last, ball.get_motion()), ball.get_motion()];
        self.time += duration;
        let mut is_pending = false;
        for gate in self.bottom.iter_mut().chain(&mut self.top).filter(|gate| gate.measured.is_none()) {
            gate.detect_crossing(motions, [time, duration], ball.radius);
            is_pending = true;
        }
        if let Some(lift_off) = self.lift_off.as_mut().filter(|lift_off| !lift_off.over) {
            lift_off.over = lift_off.held.is_some_and(|held| time > held.x + MIN_FLIGHT_TIME);
            let gravity_delta = DVec2::NEG_Y * world.config().gravity * duration;
            let was_pushed =
                (motions[1].velocity - motions[0].velocity).distance(gravity_delta) > 1e-5 * gravity_delta.length();
            if was_pushed && !lift_off.over {
                lift_off.held = Some(DVec2::new(self.time, ball.position.y));
            }
            is_pending = true;
        }
        self.is_obstructed |= is_pending && is_touching_another_ball(world, self.ball);
    }

    /// Returns at least one readout. The first is also drawn in the viewport.
    pub fn get_readouts(&self) -> Vec<Readout> {
        let validity = check_assumptions(&[(!self.is_obstructed, Reason::ObstructedByBall)]);
        let build_readout = |gate: TimingGate, component: usize, name, label, unit| {
            Readout::new(name, label, unit, gate.measured.map(|measured| measured[component]))
                .with_theory(validity.map(|()| gate.theory[component]), 3e-3 * gate.theory[component])
        };
        let lift_off_height = self.lift_off.map(|LiftOff { point, speed, held, over, .. }| {
            Readout::new("leaving_height", "leaves at a height of", "m", held.filter(|_| over).map(|held| held.y))
                .with_theory(validity.map(|()| point.y), 0.5 * speed * STEP + SAMPLING_ERROR * speed * speed)
        });
        let top = self.top.map(|gate| build_readout(gate, 1, "top_speed", "speed at the top", "m/s"));
        let time = self.bottom.map(|gate| build_readout(gate, 0, "descent_time", "time to the bottom", "s"));
        let speed = self.bottom.map(|gate| build_readout(gate, 1, "bottom_speed", "speed at the bottom", "m/s"));
        let mut readouts: Vec<_> = [lift_off_height, top, time, speed].into_iter().flatten().collect();
        readouts[0].main = true;
        readouts
    }

    /// Marks the position that the first readout measures. `row` offsets the label, for balls that share a position.
    pub fn draw(&self, canvas: &mut Canvas, radius: f64, color: Color, row: usize) {
        let (position, normal) = self.get_marker();
        let corner = position + normal * (radius + canvas.view.points_to_metres(6.0 + 38.0 * row as f64));
        let anchor = Vec2::new(0.5 - normal.x as f32, 0.5 + normal.y as f32).clamp(Vec2::ZERO, Vec2::ONE);
        // The lift-off point is a prediction, so it is hidden with the theory until it has been measured.
        if !canvas.shows_theory && self.lift_off.is_some_and(|lift_off| !lift_off.over) {
            return;
        }
        canvas.draw_ring(position, radius, 1.2, color.scale_alpha(0.7));
        canvas.draw_text(format_with_theory(&self.get_readouts()[0], canvas), corner, anchor, 14.0, color);
    }

    /// Returns the position of the marker, and the direction away from the wall there.
    pub fn get_marker(&self) -> (DVec2, DVec2) {
        let gate = self.top.or(self.bottom).map(|gate| (gate.point, gate.heading));
        let (point, heading) =
            self.lift_off.map(|lift_off| (lift_off.point, lift_off.heading)).or(gate).unwrap_or_default();
        (point, heading.perp() * self.side)
    }
}

/// Formats a readout's value and its theory as a label for the viewport.
pub fn format_with_theory(Readout { value, theory, unit, .. }: &Readout, canvas: &Canvas) -> String {
    let measured = value.map_or("…".into(), |value| format!("{} {unit}", format_rounded(value, 4)));
    theory
        .filter(|_| canvas.shows_theory)
        .map_or(measured.clone(), |theory| format!("{measured}\ntheory {} {unit}", format_rounded(theory, 4)))
}
