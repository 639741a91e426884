//! Balls on springs that all lie, and move, along one line.
//!
//! Their displacements x obey x″ = a − K·x − C·x′, where a is the initial acceleration, and K and C are the stiffness
//! and damping matrices divided by the masses. Theory advances each step by the matrix exponential of that system,
//! which is exact at any damping. If the motion is a single normal mode, its period is 2π/√(ω² − γ²/4).

use std::f64::consts::TAU;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::timer::PeriodTimer;
use crate::integrator::STEP;
use crate::model::LinkKind;
use crate::physics::{PhysicsWorld, get_link_turn};
use crate::readouts::{Readout, Reason, check_assumptions};
use crate::scenes::balls::MAX_WATCHED_COUNT;

/// In rad/s. No substep resolves a faster oscillation, and rounding errors would make its theory grow without bound.
const MAX_FREQUENCY: f64 = 1e4;

type Matrix = Vec<Vec<f64>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpringModes {
    /// The world index and the initial position of each ball.
    pub balls: Vec<(usize, DVec2)>,
    axis: DVec2,
    /// Whether they slide on the floor.
    grounded: bool,
    /// The predicted state vector (the displacements, the velocities, and 1), and the matrix that gives its change over
    /// one step.
    state: Vec<f64>,
    step: Matrix,
    steps: u64,
    /// The greatest displacement so far.
    amplitude: f64,
    /// An upper bound on the angular frequency of every mode.
    fastest: f64,
    /// For a single mode: ω², γ, and the index in `balls` of the ball with the largest amplitude.
    mode: Option<(f64, f64, usize)>,
    timer: PeriodTimer,
    disturbed: bool,
}

fn multiply_vector(matrix: &[Vec<f64>], vector: &[f64]) -> Vec<f64> {
    matrix.iter().map(|row| row.iter().zip(vector).map(|(a, b)| a * b).sum()).collect()
}

fn multiply_matrices(left: &Matrix, right: &Matrix, factor: f64) -> Matrix {
    let entry = |row: &Vec<f64>, column: usize| factor * row.iter().zip(right).map(|(a, b)| a * b[column]).sum::<f64>();
    left.iter().map(|row| (0..row.len()).map(|column| entry(row, column)).collect()).collect()
}

/// Returns exp(matrix·time) − I, by scaling and squaring. Including the identity would lose the precision of slow
/// motion.
fn compute_exp_minus_identity(matrix: &Matrix, time: f64) -> Matrix {
    let sum = |a: &Matrix, b: &Matrix, factor: f64| -> Matrix {
        a.iter().zip(b).map(|(a, b)| a.iter().zip(b).map(|(a, b)| a + factor * b).collect()).collect()
    };
    let size = time * matrix.iter().flatten().map(|entry| entry.abs()).sum::<f64>();
    let halvings = libm::log2(size.max(1.0)) as i32 + 4;
    let scaled: Matrix =
        matrix.iter().map(|row| row.iter().map(|value| libm::scalbn(value * time, -halvings)).collect()).collect();
    let series = (2..=9).rev().fold(scaled.clone(), |rest, order| {
        sum(&scaled, &multiply_matrices(&scaled, &rest, 1.0), 1.0 / f64::from(order))
    });
    (0..halvings).fold(series, |current, _| sum(&multiply_matrices(&current, &current, 1.0), &current, 2.0))
}

/// Returns the factor by which `image` is a multiple of `shape`, if it is one. `dominant` is the index of the largest
/// entry of `shape`.
fn find_scale_factor(image: &[f64], shape: &[f64], dominant: usize) -> Option<f64> {
    let (ratio, size) = (image[dominant] / shape[dominant], image.iter().fold(0.0, |max, value| value.abs().max(max)));
    image
        .iter()
        .zip(shape)
        .all(|(image, shape)| (image - ratio * shape).abs() <= 1e-5 * size)
        .then_some(ratio)
        .filter(|value| value.is_finite())
}

impl SpringModes {
    /// Detects the system of balls that springs connect to ball `first`, if `first` has the lowest index among them.
    pub fn detect(world: &PhysicsWorld, first: usize) -> Option<Self> {
        let (mut balls, mut springs, mut next) = (vec![first], Vec::new(), 0);
        while let Some(&ball) = balls.get(next).filter(|_| balls.len() <= MAX_WATCHED_COUNT && springs.len() <= 64) {
            for link in world.get_link_ids(ball).take(65).filter(|link| !springs.contains(link)).collect::<Vec<_>>() {
                springs.push(link);
                let ends = world.links()[link].ends.into_iter().filter_map(|end| end.as_ball());
                balls.extend(ends.filter(|id| !balls.contains(id) && !world.ball(*id).fixed).collect::<Vec<_>>());
            }
            next += 1;
        }
        let (count, springs) = (balls.len(), springs.iter().map(|&link| &world.links()[link]));
        let offsets = springs
            .clone()
            .map(|spring| world.get_motion(spring.ends[1]).position - world.get_motion(spring.ends[0]).position);
        let axis = offsets.clone().next()?.try_normalize()?;
        let axis = if axis.x + axis.y < 0.0 { -axis } else { axis };
        let is_along = |vector: DVec2| vector.perp_dot(axis).abs() <= 1e-9 * vector.length();
        let (gravity, iter_balls) = (DVec2::NEG_Y * world.config().gravity, || balls.iter().map(|&id| world.ball(id)));
        let grounded =
            axis.y == 0.0 && !world.material_flags().rough && iter_balls().all(|ball| ball.position.y == ball.radius);
        let is_linear = next == count
            && balls.iter().all(|&ball| ball >= first)
            && springs.clone().all(|link| link.kind == LinkKind::Spring);
        let is_straight =
            offsets.clone().all(is_along) && iter_balls().all(|ball| !ball.fixed && is_along(ball.velocity));
        if !(is_linear && is_straight && (grounded || is_along(gravity))) {
            return None;
        }

        let mut matrix = vec![vec![0.0; 2 * count + 1]; 2 * count + 1];
        (0..count)
            .for_each(|ball| (matrix[ball][count + ball], matrix[count + ball][2 * count]) = (1.0, gravity.dot(axis)));
        for (spring, offset) in springs.zip(offsets) {
            let indices = spring.ends.map(|end| balls.iter().position(|&ball| end.as_ball() == Some(ball)));
            let force = spring.stiffness * (offset.length() - spring.length) * offset.dot(axis).signum();
            for (ball_index, other, force) in [(indices[0], indices[1], force), (indices[1], indices[0], -force)] {
                let Some((row, ball_index, mass)) = ball_index.map(|ball_index| {
                    (&mut matrix[count + ball_index], ball_index, world.ball(balls[ball_index]).mass)
                }) else {
                    continue;
                };
                row[2 * count] += force / mass;
                for (ball, sign) in [(ball_index, -1.0)].into_iter().chain(other.map(|other| (other, 1.0))) {
                    row[ball] += sign * spring.stiffness / mass;
                    row[count + ball] += sign * spring.damping / mass;
                }
            }
        }
        let (forces, velocities) =
            (&matrix[count..2 * count], iter_balls().map(|ball| ball.velocity.dot(axis)).collect::<Vec<_>>());
        let mode = || {
            let accelerations: Vec<_> = forces.iter().map(|row| row[2 * count]).collect();
            let shape = if velocities.iter().any(|&speed| speed != 0.0) { &velocities } else { &accelerations };
            let dominant = (0..count).max_by(|&a, &b| shape[a].abs().total_cmp(&shape[b].abs()))?;
            let get_eigenvalue = |first_column: usize| {
                find_scale_factor(
                    &multiply_vector(&forces.iter().map(|row| row[first_column..].to_vec()).collect::<Vec<_>>(), shape),
                    shape,
                    dominant,
                )
            };
            find_scale_factor(&accelerations, shape, dominant).and(Some((
                -get_eigenvalue(0)?,
                -get_eigenvalue(count)?,
                dominant,
            )))
        };
        let (mode, step) = (mode(), compute_exp_minus_identity(&matrix, STEP));
        let fastest = forces
            .iter()
            .map(|row| row[..count].iter().map(|value| value.abs()).sum::<f64>())
            .fold(0.0, f64::max)
            .sqrt();
        if fastest > MAX_FREQUENCY || step.iter().flatten().any(|entry| !entry.is_finite()) {
            return None;
        }
        Some(Self {
            balls: balls.iter().map(|&id| (id, world.ball(id).position)).collect(),
            axis,
            grounded,
            state: [vec![0.0; count], velocities.clone(), vec![1.0]].concat(),
            step,
            steps: 0,
            amplitude: 0.0,
            fastest,
            mode,
            timer: PeriodTimer::new(mode.map_or(0.0, |(.., dominant)| velocities[dominant])),
            disturbed: false,
        })
    }

    /// Whether the dimensions and indices of a saved copy are consistent.
    pub fn is_consistent(&self) -> bool {
        let size = 2 * self.balls.len() + 1;
        [self.state.len(), self.step.len()] == [size; 2]
            && self.mode.is_none_or(|(.., dominant)| dominant < self.balls.len())
    }

    pub fn record_substep(&mut self, world: &PhysicsWorld, duration: f64) {
        if let Some((.., dominant)) = self.mode {
            self.timer.record_sample(world.ball(self.balls[dominant].0).velocity.dot(self.axis), duration);
        }
    }

    pub fn record_step(&mut self, world: &PhysicsWorld) {
        let changes = multiply_vector(&self.step, &self.state);
        // Extreme parameters can make the prediction diverge, and a file can hold only finite numbers.
        self.disturbed |= changes.iter().any(|change| !(-1e12..1e12).contains(change));
        if self.disturbed {
            return;
        }
        self.state.iter_mut().zip(changes).for_each(|(value, change)| *value += change);
        self.steps += 1;
        self.amplitude = self.state[..self.balls.len()].iter().fold(self.amplitude, |max, value| value.abs().max(max));
        for &(ball, start) in &self.balls {
            let is_off_axis =
                (world.ball(ball).position - start).perp_dot(self.axis).abs() > 1e-4 * self.amplitude + 1e-9;
            let is_hit = world.impacts().iter().any(|impact| impact.ball as usize == ball);
            // A spring that is compressed to zero length reverses its direction.
            let is_fully_compressed = world.get_link_ids(ball).map(|link| &world.links()[link]).any(|spring| {
                let [stretch, rate] = world.get_stretch(spring);
                spring.length > 0.0 && spring.length + stretch <= rate.abs() * STEP.min(1.0 / self.fastest)
            });
            self.disturbed |=
                is_off_axis || is_hit || is_fully_compressed || world.is_supported(ball) && !self.grounded;
        }
    }

    /// Returns each readout with the index of its ball.
    pub fn get_readouts(&self, world: &PhysicsWorld, assumptions: Result<(), Reason>) -> Vec<(usize, Readout)> {
        let validity = assumptions.and(check_assumptions(&[(!self.disturbed, Reason::SpringDisturbed)]));
        let error = get_link_turn(self.fastest, 3 * self.balls.len()).powi(2) / 8.0;
        let period = self.mode.map(|(frequency_squared, damping, dominant)| {
            let underdamped = check_assumptions(&[(frequency_squared > 0.25 * damping * damping, Reason::Overdamped)]);
            let period = TAU / (frequency_squared - 0.25 * damping * damping).sqrt();
            let tolerance = period * (1e-3 + error + 1e-3 * damping * period);
            let readout = Readout::new("period", "period", "s", self.timer.period.filter(|_| underdamped.is_ok()));
            (
                self.balls[dominant].0,
                Readout {
                    main: underdamped.is_ok(),
                    ..readout.with_theory(validity.and(underdamped).map(|()| period), tolerance)
                },
            )
        });
        let max_displacement = self.amplitude
            + self.state[self.balls.len()..2 * self.balls.len()].iter().map(|value| value.abs()).sum::<f64>() * STEP;
        let tolerance = 1e-6 + max_displacement * (1e-3 + error * self.fastest * self.steps as f64 * STEP).min(2.0);
        let displacements = self.balls.iter().zip(&self.state).map(|(&(ball, start), &theory)| {
            let displacement = (world.ball(ball).position - start).dot(self.axis);
            (
                ball,
                Readout::new("displacement", "displacement", "m", displacement)
                    .with_theory(validity.map(|()| theory), tolerance)
                    .mark_main(),
            )
        });
        period.into_iter().chain(displacements).collect()
    }
}
