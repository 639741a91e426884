//! Classic collision experiments with a known outcome. They are detected from the state of the balls, not from the
//! preset, so they also work when built by hand.

use std::f64::consts::PI;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::integrator::STEP;
use crate::model::{Ball, PartKind, clamp_to_box};
use crate::physics::{WorldConfig, is_bounce};
use crate::readouts::{Readout, Reason, check_assumptions};
use crate::scenes::balls::assumptions::{Assumptions, Law};
use crate::scenes::balls::periods::find_suspension;
use crate::scenes::balls::{AccuracyFlags, BallList, BallSystem};

/// Rolling resistance is harmless here: it counts as friction as soon as a ball spins.
const FREE_COLLISIONS: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Zone],
    laws: &[Law::Gravity, Law::Inelasticity, Law::RollingResistance],
    reasons: &[],
};

const HANGING_CRADLE: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Link, PartKind::Zone],
    laws: &[Law::Gravity, Law::RollingResistance],
    reasons: &[],
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum CollisionKind {
    /// One ball runs into a row of equal ones.
    Cradle,
    /// A ball falls on top of another and is launched by its rebound.
    Cannon,
    /// A light ball is trapped between a wall and an approaching heavy ball.
    Pi,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CollisionExperiment {
    kind: CollisionKind,
    /// The id of the ball that is measured.
    ball: usize,
    theory: f64,
    measured: Option<f64>,
    /// For `Pi`: whether the two balls can no longer collide.
    #[serde(rename = "parted")]
    has_separated: bool,
    /// For `Pi`: whether the heavy ball will reach the far wall before the last collision.
    #[serde(default)]
    #[serde(rename = "cramped")]
    reaches_far_wall: bool,
}

impl CollisionExperiment {
    pub fn detect(system: &BallSystem) -> Option<Self> {
        if !(2..=64).contains(&system.count()) {
            return None;
        }
        if !system.world.links().is_empty() {
            return Self::detect_hanging_cradle(system);
        }
        FREE_COLLISIONS.check(system).ok()?;
        let mut balls: Vec<_> = system.world.balls().enumerate().collect();
        balls.sort_by(|(_, a), (_, b)| (a.position.x + a.position.y).total_cmp(&(b.position.x + b.position.y)));
        let (first, last) = (balls[0], balls[balls.len() - 1]);
        let all = |test: &dyn Fn(&Ball) -> bool| balls.iter().all(|(_, ball)| !ball.fixed && test(ball));
        let WorldConfig { gravity, restitution, .. } = *system.world.config();
        let is_level = gravity == 0.0 || all(&|ball| ball.position.y == ball.radius);
        let in_a_row = is_level
            && restitution == 1.0
            && all(&|ball| ball.position.y == first.1.position.y && ball.velocity.y == 0.0);
        let mut moving = balls.iter().filter(|(_, ball)| ball.velocity.x != 0.0);
        // In a row, the striker is at one end and the measured ball is at the other.
        let row = match (moving.next(), moving.next()) {
            (Some(&(id, striker)), None) if in_a_row && id == first.0 && striker.velocity.x > 0.0 => {
                Some((striker, last))
            }
            (Some(&(id, striker)), None) if in_a_row && id == last.0 && striker.velocity.x < 0.0 => {
                Some((striker, first))
            }
            _ => None,
        };
        let mut reaches_far_wall = false;
        let (kind, ball, theory) = match row {
            Some((striker, (id, light))) if balls.len() == 2 => {
                let (count, clearance) = compute_count_and_clearance(striker, light, system.world.config().size.x);
                reaches_far_wall = clearance < 0.0;
                (CollisionKind::Pi, id, system.world.totals.collisions as f64 + count)
            }
            Some((striker, (id, _))) if all(&|ball| ball.mass == striker.mass) => {
                (CollisionKind::Cradle, id, striker.velocity.x.abs())
            }
            None if balls.len() == 2
                && all(&|ball| ball.position.x == first.1.position.x && ball.velocity == first.1.velocity) =>
            {
                (CollisionKind::Cannon, last.0, compute_launch_speed(first.1, last.1, gravity, restitution)?)
            }
            _ => return None,
        };
        Some(Self { kind, ball, theory, measured: None, has_separated: false, reaches_far_wall })
    }

    /// Detects Newton's cradle: equal, touching balls that hang from a row of pivots, with one end ball raised.
    fn detect_hanging_cradle(system: &BallSystem) -> Option<Self> {
        let (world, config) = (&system.world, system.world.config());
        let get_suspended_ball = |id| {
            find_suspension(world, id)
                .map(|(link, pivot)| (id, world.ball(id), pivot - DVec2::Y * link.length, link.length))
        };
        let mut row = (0..world.len()).map(get_suspended_ball).collect::<Option<Vec<_>>>()?;
        row.sort_by(|a, b| a.2.x.total_cmp(&b.2.x));
        let is_at_rest = |(_, ball, rest_position, length): &(usize, Ball, DVec2, f64)| {
            ball.velocity == DVec2::ZERO && ball.position.abs_diff_eq(*rest_position, 1e-9 * length)
        };
        if is_at_rest(&row[0]) {
            row.reverse();
        }
        let ((_, striker, rest_position, length), (last, _, last_rest_position, _)) = (row[0], row[row.len() - 1]);
        let (offset, pitch) = (
            striker.position - rest_position - DVec2::Y * length,
            DVec2::X * (2.0 * striker.radius).copysign(last_rest_position.x - rest_position.x),
        );
        let matches_striker = |(index, (_, ball, position, _)): (u32, &(usize, Ball, DVec2, f64))| {
            (ball.mass, ball.radius) == (striker.mass, striker.radius)
                && position.abs_diff_eq(rest_position + pitch * f64::from(index), 1e-6 * length)
        };
        let is_raised = striker.velocity == DVec2::ZERO
            && offset.x * pitch.x < 0.0
            && offset.y <= 0.0
            && (offset.length() / length - 1.0).abs() < 1e-5;
        let is_free = HANGING_CRADLE.are_met_by(system);
        let fits = row.iter().all(|(_, ball, rest_position, _)| {
            rest_position.y > ball.radius && clamp_to_box(ball.position, ball.radius, config.size) == ball.position
        });
        let theory = (2.0 * config.gravity * (striker.position.y - rest_position.y)).sqrt();
        (is_raised && is_free && fits && row[1..].iter().all(is_at_rest) && (0..).zip(&row).all(matches_striker))
            .then_some(Self {
                kind: CollisionKind::Cradle,
                ball: last,
                theory,
                measured: None,
                has_separated: false,
                reaches_far_wall: false,
            })
    }

    pub fn record_step(&mut self, system: &BallSystem, hold_count: bool) {
        if self.kind != CollisionKind::Pi {
            let hit =
                system.world.impacts().iter().find(|impact| impact.ball as usize == self.ball && !impact.with_wall);
            self.measured = self.measured.or(hit.map(|impact| impact.motion.velocity.length()));
        } else if !self.has_separated && system.count() == 2 && self.ball < 2 {
            let (light, heavy) = (system.get_ball(self.ball), system.get_ball(1 - self.ball));
            let direction = (heavy.position.x - light.position.x).signum();
            self.has_separated = (0.0..=heavy.velocity.x * direction)
                .contains(&(light.velocity.x * direction + 1e-12 * heavy.velocity.x.abs()));
            self.measured = hold_count.then_some(system.world.totals.collisions as f64);
        }
    }

    /// Returns the experiment's own readout first, and then `collisions` if that is a different one.
    pub fn get_readouts(&self, collisions: Readout, accuracy: &AccuracyFlags) -> Vec<Readout> {
        let validity = check_assumptions(&[(!self.reaches_far_wall, Reason::FarWallReached)]);
        let theory = validity.and(accuracy.check_energy_conserved()).map(|()| self.theory);
        let build_readout = |name, label| {
            Readout::new(name, label, "m/s", self.measured).with_theory(theory, 1e-4 * self.theory).mark_main()
        };
        match self.kind {
            CollisionKind::Cradle => vec![build_readout("exit_speed", "last ball's speed"), collisions],
            CollisionKind::Cannon => vec![build_readout("launch_speed", "launch speed"), collisions],
            CollisionKind::Pi if self.measured.is_some() => {
                let reason = (!self.has_separated).then_some(Reason::CountUnfinished);
                vec![
                    Readout { value: self.measured, ..collisions }
                        .with_theory(theory, 0.0)
                        .with_difference_reason(reason),
                ]
            }
            CollisionKind::Pi => vec![collisions],
        }
    }

    pub fn has_headline(&self) -> bool {
        self.kind != CollisionKind::Pi || self.measured.is_some()
    }
}

/// Returns the number of collisions of a ball that is trapped between a wall and a striker, and the striker's distance
/// from the opposite wall one step after the last collision.
///
/// With positions scaled by the square roots of the masses, the pair is one point that is reflected inside a wedge. In
/// the unfolded wedge it moves in a straight line, and collides wherever it crosses a multiple of the wedge's angle.
fn compute_count_and_clearance(striker: Ball, trapped: Ball, width: f64) -> (f64, f64) {
    let ratio = (trapped.mass / striker.mass).sqrt();
    let angle = libm::atan(ratio);
    let count = (PI / angle - 1e-9).ceil() - 1.0;
    let to_wall =
        if striker.velocity.x < 0.0 { trapped.position.x } else { width - trapped.position.x } - trapped.radius;
    // Odd-numbered collisions are between the balls, on the slanted side of the wedge.
    let along = if count % 2.0 == 1.0 { libm::cos(angle) } else { 1.0 };
    let last = to_wall * ratio / libm::sin(count * angle) * along;
    (count, width - 2.0 * (trapped.radius + striker.radius) - last - striker.velocity.x.abs() * STEP)
}

/// Returns the upper ball's speed just after the lower one rebounds from the floor and hits it. With no gap and e = 1,
/// this is v·(3M − m)/(M + m).
fn compute_launch_speed(lower: Ball, upper: Ball, gravity: f64, restitution: f64) -> Option<f64> {
    let landing_speed = (lower.velocity.y.powi(2) + 2.0 * gravity * (lower.position.y - lower.radius)).sqrt();
    let gap = upper.position.y - lower.position.y - upper.radius - lower.radius;
    let closing_speed = (1.0 + restitution) * landing_speed;
    let delay = gap / closing_speed;
    // They must meet while the lower ball is still on its first rebound.
    let collides = gap > -1e-9
        && is_bounce(landing_speed, restitution, gravity, lower.radius)
        && gravity * delay < 2.0 * restitution * landing_speed
        && lower.velocity.x == 0.0
        && lower.velocity.y <= 0.0;
    collides.then(|| {
        ((1.0 + restitution) * closing_speed * lower.mass / (lower.mass + upper.mass) - landing_speed - gravity * delay)
            .abs()
    })
}
