//! Solves a set of bounded rows exactly, by an active-set method.
//!
//! Each iteration solves the rows that are strictly within their bounds directly, so mass ratios cost nothing. One
//! projected Gauss-Seidel sweep then finds the rows that should leave their bounds, updates the friction limits, and
//! measures what error is left.

use super::skyline::Skyline;
use crate::physics::config::SOLVER;
use crate::physics::constraints::{ConstraintRow, ImpulseBounds, RowBody};
use crate::physics::scope::ExactFailure;

#[derive(Debug, Default)]
pub struct ActiveSetSolver {
    skyline: Skyline,
    /// The rows that are strictly within their bounds, and those that `skyline` was last factored for.
    free_rows: Vec<u32>,
    factored_rows: Vec<u32>,
    diagonals: Vec<f64>,
    corrections: Vec<f64>,
    fractions: Vec<f64>,
    /// In m/s: changes of velocity below this are ignored.
    rounding: f64,
}

/// The least and the greatest impulse that `row` may have.
#[inline(always)]
fn get_limits(row: &ConstraintRow, rows: &[ConstraintRow]) -> [f64; 2] {
    match row.bounds {
        ImpulseBounds::Range(low, high) => [low, high],
        _ => [f64::NEG_INFINITY, f64::INFINITY].map(|requested| row.limit_impulse(requested, rows)),
    }
}

impl ActiveSetSolver {
    /// Starts counting the cost of another interval.
    pub fn reset_cost(&mut self) {
        self.skyline.total_cost = 0;
    }

    /// Finds the rows' impulses, starting from those that they have, and applies them to `bodies`. `update_targets`
    /// lets nonlinear rows follow the velocities. An error below `negligible_speed` is never a failure.
    ///
    /// Returns the velocity scale: the greatest change of rate that one row's impulse makes.
    pub fn solve(
        &mut self,
        rows: &mut [ConstraintRow],
        bodies: &mut [RowBody],
        negligible_speed: f64,
        mut update_targets: impl FnMut(&mut [ConstraintRow], &[RowBody]),
    ) -> Result<f64, ExactFailure> {
        let speeds = rows
            .iter()
            .flat_map(|row| row.bodies)
            .map(|body| bodies[body as usize].velocity.truncate().abs().element_sum());
        self.rounding = 16.0 * f64::EPSILON * speeds.fold(0.0, f64::max);
        let mut input_speed = rows.iter().fold(0.0, |maximum, row| row.get_rate(bodies).abs().max(maximum));
        self.diagonals.clear();
        self.factored_rows.clear();
        for index in 0..rows.len() {
            rows[index].impulse = rows[index].limit_impulse(rows[index].impulse, rows);
            rows[index].apply_impulse(rows[index].impulse, bodies);
        }
        update_targets(rows, bodies);
        self.diagonals.extend(rows.iter().map(|row| row.get_diagonal(bodies)));
        input_speed = rows.iter().fold(input_speed, |maximum, row| row.target.abs().max(maximum));
        // Rows that contradict each other get ever greater impulses, beside which any error would look small.
        let max_error = SOLVER.failure_tolerance * input_speed + negligible_speed + self.rounding;
        let has_friction = rows.iter().any(|row| matches!(row.bounds, ImpulseBounds::Friction { .. }));
        let tolerance = if has_friction { SOLVER.friction_tolerance } else { SOLVER.velocity_tolerance };
        let (mut change, mut scale) = (0.0, 0.0);
        for iteration in 0..SOLVER.max_iteration_count {
            // A sweep solves a single row exactly, and so it does the two rows of a disc's contact, which are
            // orthogonal.
            let is_direct = match rows {
                [first, second] => first.bodies != second.bodies || iteration > 1,
                _ => rows.len() > 1,
            };
            if is_direct {
                self.solve_free_rows(rows, bodies, iteration == 0)?;
            }
            if is_direct || iteration > 0 {
                update_targets(rows, bodies);
            }
            (change, scale) = self.sweep(rows, bodies);
            if change <= (tolerance * scale + self.rounding).min(max_error) {
                return Ok(scale);
            } else if scale > SOLVER.max_velocity_scale {
                return Err(ExactFailure::Unsolvable);
            }
        }
        if change <= max_error { Ok(scale) } else { Err(ExactFailure::Unsolvable) }
    }

    /// Returns the greatest change that it made to a row's rate, and the velocity scale.
    fn sweep(&self, rows: &mut [ConstraintRow], bodies: &mut [RowBody]) -> (f64, f64) {
        let (mut max_change, mut scale) = (0f64, 0f64);
        for (index, &diagonal) in self.diagonals.iter().enumerate().filter(|&(_, &diagonal)| diagonal > 0.0) {
            let row = &rows[index];
            let impulse = row.limit_impulse(row.impulse + row.get_residual(bodies) / diagonal, rows);
            row.apply_impulse(impulse - row.impulse, bodies);
            let response = diagonal - row.compliance;
            max_change = max_change.max((impulse - row.impulse).abs() * response);
            (scale, rows[index].impulse) = (scale.max(impulse.abs() * response), impulse);
        }
        (max_change, scale)
    }

    /// Moves the free rows towards their joint solution. A row that reaches a bound on the way stays there. With
    /// `tries_closed`, a unilateral row with no impulse counts as free unless it is opening, so that a load reaches the
    /// end of a chain at once.
    fn solve_free_rows(
        &mut self,
        rows: &mut [ConstraintRow],
        bodies: &mut [RowBody],
        tries_closed: bool,
    ) -> Result<(), ExactFailure> {
        let is_free = |&index: &u32| {
            let (row, [low, high]) = (&rows[index as usize], get_limits(&rows[index as usize], rows));
            let is_closed = || {
                tries_closed && row.bounds == ImpulseBounds::UNILATERAL && row.get_residual(bodies) >= -self.rounding
            };
            (low < row.impulse && row.impulse < high || is_closed()) && self.diagonals[index as usize] > 0.0
        };
        self.free_rows.clear();
        self.free_rows.extend((0..rows.len() as u32).filter(is_free));
        for _ in 0..SOLVER.max_iteration_count {
            if self.free_rows != self.factored_rows {
                self.skyline.factor(&self.free_rows, rows, bodies)?;
                self.factored_rows.clone_from(&self.free_rows);
            }
            self.corrections.clear();
            self.corrections.extend(self.free_rows.iter().map(|&index| rows[index as usize].get_residual(bodies)));
            self.skyline.solve(&mut self.corrections);

            // The fraction of its correction at which each row reaches a bound.
            self.fractions.clear();
            self.fractions.extend(self.free_rows.iter().zip(&self.corrections).map(|(&index, &correction)| {
                let row = &rows[index as usize];
                let slack = (get_limits(row, rows)[usize::from(correction > 0.0)] - row.impulse) * correction.signum();
                if slack < correction.abs() { (slack / correction.abs()).max(0.0) } else { f64::INFINITY }
            }));
            let fraction = self.fractions.iter().copied().fold(1.0, f64::min);
            for (&index, &correction) in self.free_rows.iter().zip(&self.corrections) {
                let row = &mut rows[index as usize];
                row.apply_impulse(fraction * correction, bodies);
                row.impulse += fraction * correction;
            }
            if fraction == 1.0 {
                break;
            }
            let mut fractions = self.fractions.iter();
            self.free_rows.retain(|_| fractions.next().is_some_and(|&own| own > fraction));
        }
        Ok(())
    }
}
