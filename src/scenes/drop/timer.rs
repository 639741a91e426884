//! Times one ball's fall, and stores the initial conditions of its analytic solution.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::analytic::AnalyticFlight;
use super::flight::{FallingBall, FlightConfig, FlightDynamics, WallImpact};
use super::record::{FlightRecord, MEASURED_FLIGHTS};
use crate::integrator::{Motion, STEP, Scheme, steps_to_seconds};
use crate::model::Ball;
use crate::physics::Side;
use crate::readouts::{Readout, Reason, check_assumptions};

/// The name and label of each bounce's readout.
const BOUNCE_READOUTS: [[&str; 2]; MEASURED_FLIGHTS - 1] = [
    ["first_bounce_height", "first bounce"],
    ["second_bounce_height", "second bounce"],
    ["third_bounce_height", "third bounce"],
];

/// The time and speed of a landing.
type Landing = [f64; 2];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FallTimer {
    /// Steps since the ball was released or kicked.
    pub steps: u64,
    landed: bool,
    /// The last landing, which is still displayed while the drop repeats. `predicted` is the theory for that landing.
    measured: Option<Landing>,
    predicted: Option<Landing>,
    launch: LaunchState,
    #[serde(default)]
    #[serde(rename = "way")]
    pub flight_record: FlightRecord,
    /// The record of the previous repeat of this flight, whose values are still displayed.
    #[serde(default)]
    earlier: FlightRecord,
    /// Whether the parameters have been constant since the record began. False for older files, which do not store it.
    #[serde(default)]
    #[serde(rename = "steady")]
    has_constant_params: bool,
}

/// The ball's state just after the last time that anything but gravity and drag acted on it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct LaunchState {
    time: f64,
    motion: Motion,
    radius: f64,
    grounded: bool,
}

impl FallTimer {
    pub fn start(falling: &FallingBall) -> Self {
        let ball = falling.listed.ball;
        let launch =
            LaunchState { time: 0.0, motion: ball.get_motion(), radius: ball.radius, grounded: falling.grounded };
        Self {
            steps: 0,
            landed: falling.grounded,
            measured: None,
            predicted: None,
            launch,
            flight_record: FlightRecord::start(&ball),
            earlier: FlightRecord::default(),
            has_constant_params: true,
        }
    }

    pub fn restart(&mut self, falling: &FallingBall) {
        let earlier = if self.has_constant_params && self.flight_record.start == falling.listed.ball.get_motion() {
            std::mem::take(&mut self.flight_record)
        } else {
            FlightRecord::default()
        };
        *self = Self { measured: self.measured, predicted: self.predicted, earlier, ..Self::start(falling) };
    }

    pub fn get_time(&self) -> f64 {
        steps_to_seconds(self.steps)
    }

    pub fn is_falling(&self) -> bool {
        !self.landed
    }

    pub fn get_fall_time(&self) -> Option<f64> {
        self.measured.filter(|_| self.landed).map(|[time, _]| time)
    }

    /// Restarts the analytic solution from the ball's current state, after a parameter has changed.
    pub fn reset_theory(&mut self, falling: &FallingBall) {
        self.launch = LaunchState { time: self.get_time(), ..Self::start(falling).launch };
        (self.has_constant_params, self.earlier) =
            (self.has_constant_params && self.steps == 0, FlightRecord::default());
        if !self.landed {
            self.measured = None;
        }
    }

    fn build_analytic_flight(&self, falling: &FallingBall, config: &FlightConfig) -> Result<AnalyticFlight, Reason> {
        let dynamics = FlightDynamics::new(&falling.listed, self.launch.radius, self.launch.grounded, config);
        check_assumptions(&[(!falling.listed.ball.fixed, Reason::BallFixed)])
            .and(AnalyticFlight::new(self.launch.motion, dynamics))
    }

    fn predict_landing(&self, falling: &FallingBall, config: &FlightConfig) -> Result<Landing, Reason> {
        let analytic = self.build_analytic_flight(falling, config)?;
        let time = analytic.find_landing_time().ok_or(Reason::NeverLands)?;
        analytic.check_unobstructed(time, config.size)?;
        check_assumptions(&[(analytic.get_motion_at(time).velocity.y <= 0.0, Reason::GrowsIntoFloor)])?;
        Ok([self.launch.time + time, analytic.get_motion_at(time).velocity.length()])
    }

    /// Records the step that `falling` has just taken, with its wall `impacts`.
    pub fn record_step(&mut self, falling: &FallingBall, impacts: &[WallImpact], config: &FlightConfig) {
        self.flight_record.record_step(&falling.listed.ball, impacts);
        for impact in impacts {
            let time = self.get_time() + impact.time;
            if impact.wall == Side::Floor && !self.landed {
                (self.landed, self.measured, self.predicted) =
                    (true, Some([time, impact.before.velocity.length()]), self.predict_landing(falling, config).ok());
            }
            let Ball { radius, velocity, position, .. } = impact.after;
            let grounded = falling.grounded && velocity.y == 0.0 && position.y <= radius;
            self.launch = LaunchState { time, motion: impact.after.get_motion(), radius, grounded };
        }
        self.steps += 1;
    }

    /// Returns the analytic position, underside height and speed at the fraction `blend` of the last step.
    pub fn get_analytic_state(
        &self,
        falling: &FallingBall,
        config: &FlightConfig,
        blend: f64,
    ) -> Result<(DVec2, f64, f64), Reason> {
        let analytic = self.build_analytic_flight(falling, config)?;
        let time = (self.get_time() - (1.0 - blend) * STEP - self.launch.time).max(0.0);
        let motion = analytic.get_motion_at(time);
        analytic.check_unobstructed(time, config.size)?;
        check_assumptions(&[(analytic.get_height_at(time) >= 0.0, Reason::AlreadyLanded)])
            .map(|()| (motion.position, analytic.get_height_at(time), motion.velocity.length()))
    }

    pub fn build_readouts(&self, falling: &FallingBall, config: &FlightConfig, carried: bool) -> Vec<Readout> {
        let ball = falling.listed.ball;
        let not_carried = check_assumptions(&[(!carried, Reason::FallingBallCarried)]);
        let predicted = match self.measured {
            Some(_) => self.predicted.ok_or(Reason::NoFormulaForFlight),
            None => not_carried.and(self.predict_landing(falling, config)),
        };
        let analytic_state = not_carried.and(self.get_analytic_state(falling, config, 1.0));
        let deviation_reason =
            (falling.listed.integrator.unwrap_or(config.scheme) != Scheme::Adaptive).then_some(Reason::IntegratorError);
        let readout = |name, label, unit, value: Option<f64>, theory: Result<f64, Reason>, scale: f64| {
            Readout::new(name, label, unit, value)
                .with_theory(theory, 1e-4 * (theory.unwrap_or_default() + scale))
                .with_difference_reason(deviation_reason)
        };
        let landing = |name, label, unit, index: usize, scale| {
            readout(
                name,
                label,
                unit,
                self.measured.map(|landing| landing[index]),
                predicted.map(|landing| landing[index]),
                scale,
            )
        };
        let (height, speed) = (self.launch.motion.position.y, self.launch.motion.velocity.length() + 0.01);
        let fall_readouts = [
            landing("fall_time", "fall time", "s", 0, STEP).mark_main(),
            landing("impact_speed", "impact speed", "m/s", 1, speed),
            readout(
                "height",
                "height",
                "m",
                Some(ball.position.y - ball.radius),
                analytic_state.map(|(_, height, _)| height),
                height,
            ),
            readout(
                "speed",
                "speed",
                "m/s",
                Some(ball.velocity.length()),
                analytic_state.map(|(.., speed)| speed),
                speed,
            ),
        ];
        let (record, rebounds) = (&self.flight_record, config.restitution > 0.0);
        let [range, apex] = self.predict_range_and_apex(falling, config).map(|theory| not_carried.and(theory));
        let peak = |flight: usize| record.peaks.get(flight).or(self.earlier.peaks.get(flight)).map(|peak| peak.y);
        let throw_readouts = [
            ("range", "range", record.get_range().or(self.earlier.get_range()), range),
            ("apex", "apex", peak(0), apex),
        ]
        .map(|(name, label, value, theory)| Readout {
            main: record.start.velocity != DVec2::ZERO,
            ..readout(name, label, "m", value, theory, ball.radius)
        });
        let bounces = BOUNCE_READOUTS.into_iter().zip(1..).map(|([name, label], flight)| {
            let dynamics = FlightDynamics::new(&falling.listed, ball.radius, false, config);
            // A ball that is thrown downward lands as if it had been dropped from a greater height.
            let extra_height = 0.5 * record.start.velocity.y.min(0.0).powi(2) / dynamics.gravity;
            let theory = apex.map(|apex| (apex + extra_height) * config.restitution.powi(2 * flight));
            let validity = check_assumptions(&[
                (dynamics.get_drag_at(0.0) == 0.0 && dynamics.growth == 0.0, Reason::NoFormulaForBounce),
                (!record.capped, Reason::HitCeiling),
            ]);
            Readout {
                main: rebounds,
                ..readout(
                    name,
                    label,
                    "m",
                    peak(flight as usize),
                    theory.and_then(|height| validity.map(|()| height)),
                    ball.radius,
                )
            }
        });
        fall_readouts.into_iter().chain(throw_readouts).chain(bounces).collect()
    }

    /// Returns the range and the apex of the analytic flight from the release.
    fn predict_range_and_apex(&self, falling: &FallingBall, config: &FlightConfig) -> [Result<f64, Reason>; 2] {
        let (start, dynamics) =
            (self.flight_record.start, FlightDynamics::new(&falling.listed, falling.listed.ball.radius, false, config));
        let flight = check_assumptions(&[
            (self.has_constant_params, Reason::LawsChanged),
            (!falling.listed.ball.fixed, Reason::BallFixed),
            (dynamics.growth == 0.0, Reason::RadiusChanges),
            (!self.flight_record.deflected, Reason::HitsWall),
        ]);
        let flight = flight.and(AnalyticFlight::new(start, dynamics)).and_then(|analytic| {
            let time = analytic.find_landing_time().ok_or(Reason::NeverLands)?;
            analytic.check_unobstructed(time, config.size)?;
            Ok([
                (analytic.get_motion_at(time).position.x - start.position.x).abs(),
                analytic.get_height_at((start.velocity.y / dynamics.gravity).max(0.0)),
            ])
        });
        [0, 1].map(|index| flight.map(|flight| flight[index]))
    }
}
