//! The LDLᵀ factorisation of J·M⁻¹·Jᵀ for a set of rows, stored as a skyline.
//!
//! Two rows are coupled if they share a movable body. A row's *profile* runs from the first row that it is coupled to,
//! and the factors have no entries outside it. Clusters list their constraints in reverse breadth-first order, which
//! makes the profile one entry wide for a chain and one side wide for a net. It needs no symbolic analysis, so the set
//! of rows can change in every iteration.

use crate::physics::config::SOLVER;
use crate::physics::constraints::{ConstraintRow, ImpulseBounds, RowBody};
use crate::physics::scope::ExactFailure;

const NO_END: u32 = u32::MAX;

#[derive(Debug, Default)]
pub struct Skyline {
    /// The start offset of each row's entries left of the diagonal, followed by the end offset of the last row's.
    starts: Vec<usize>,
    entries: Vec<f64>,
    inverse_pivots: Vec<f64>,
    /// The row ends at each body, as a linked list. An end is twice its row's position plus its side.
    last_ends: Vec<u32>,
    previous_ends: Vec<u32>,
    /// The multiplications of all factorisations in the present interval.
    pub total_cost: usize,
}

#[inline(always)]
fn get_dot_product(a: &[f64], b: &[f64]) -> f64 {
    // Four sums in a fixed order hide the latency of addition.
    let ((a, a_rest), (b, b_rest), mut sums) = (a.as_chunks::<4>(), b.as_chunks::<4>(), [0.0; 4]);
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    a_rest.iter().zip(b_rest).fold((sums[0] + sums[1]) + (sums[2] + sums[3]), |sum, (a, b)| sum + a * b)
}

impl Skyline {
    /// Factors the matrix of the `selected` rows.
    pub fn factor(&mut self, selected: &[u32], rows: &[ConstraintRow], bodies: &[RowBody]) -> Result<(), ExactFailure> {
        self.assemble(selected, rows, bodies)?;
        self.inverse_pivots.clear();
        for (index, row) in selected.iter().map(|&row| &rows[row as usize]).enumerate() {
            let (earlier, own) = self.entries[..self.starts[index + 1]].split_at_mut(self.starts[index]);
            let first = index - own.len();
            for column in 1..own.len() {
                let other = &earlier[self.starts[first + column]..self.starts[first + column + 1]];
                let length = other.len().min(column);
                own[column] -= get_dot_product(&own[column - length..column], &other[other.len() - length..]);
            }
            let diagonal = row.get_diagonal(bodies);
            let mut pivot = diagonal;
            for (entry, inverse_pivot) in own.iter_mut().zip(&self.inverse_pivots[first..]) {
                pivot -= *entry * *entry * inverse_pivot;
                *entry *= inverse_pivot;
            }
            self.inverse_pivots.push(match row.bounds {
                _ if pivot > SOLVER.min_pivot * diagonal => pivot.recip(),
                // A redundant rod needs no impulse, because the other rows already enforce its constraint.
                ImpulseBounds::BILATERAL => 0.0,
                _ => (SOLVER.redundant_pivot * diagonal).recip(),
            });
        }
        Ok(())
    }

    fn assemble(&mut self, selected: &[u32], rows: &[ConstraintRow], bodies: &[RowBody]) -> Result<(), ExactFailure> {
        let get_row = |end: u32| &rows[selected[end as usize / 2] as usize];
        self.last_ends.resize(self.last_ends.len().max(bodies.len()), NO_END);
        for body in selected.iter().flat_map(|&row| rows[row as usize].bodies) {
            self.last_ends[body as usize] = NO_END;
        }
        self.previous_ends.clear();
        self.entries.clear();
        self.starts.clear();
        self.starts.push(0);
        let mut cost = 0;
        for index in 0..selected.len() {
            let (row, mut first) = (get_row(2 * index as u32), index);
            for body in row.bodies.map(|body| body as usize) {
                let end = self.previous_ends.len() as u32;
                let is_movable = bodies[body].inverse_mass.x > 0.0;
                self.previous_ends.push(if is_movable {
                    std::mem::replace(&mut self.last_ends[body], end)
                } else {
                    NO_END
                });
                first = Self::get_earlier_ends(&self.previous_ends, end)
                    .last()
                    .map_or(first, |it| first.min(it as usize / 2));
            }
            cost += (index - first).pow(2) / 2;
            if cost > SOLVER.max_factorization_cost || self.total_cost > SOLVER.max_interval_factorization_cost {
                return Err(ExactFailure::TooLarge);
            }
            let start = self.entries.len();
            self.entries.resize(start + index - first, 0.0);
            self.starts.push(self.entries.len());
            for side in 0..2 {
                let response = row.jacobians[side] * bodies[row.bodies[side] as usize].inverse_mass;
                for other in Self::get_earlier_ends(&self.previous_ends, (2 * index + side) as u32) {
                    let jacobian = get_row(other).jacobians[other as usize % 2];
                    self.entries[start + other as usize / 2 - first] += response.dot(jacobian);
                }
            }
        }
        self.total_cost += cost;
        Ok(())
    }

    /// The earlier row ends at the body of `end`, latest first.
    #[inline(always)]
    fn get_earlier_ends(previous_ends: &[u32], mut end: u32) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || {
            end = previous_ends[end as usize];
            (end != NO_END).then_some(end)
        })
    }

    /// Replaces the right-hand side in `values` with the solution.
    pub fn solve(&self, values: &mut [f64]) {
        let get_entries = |index: usize| &self.entries[self.starts[index]..self.starts[index + 1]];
        for index in 1..values.len() {
            values[index] -= get_dot_product(get_entries(index), &values[index - get_entries(index).len()..index]);
        }
        values.iter_mut().zip(&self.inverse_pivots).for_each(|(value, inverse_pivot)| *value *= inverse_pivot);
        for index in (1..values.len()).rev() {
            let (entries, known) = (get_entries(index), values[index]);
            values[index - entries.len()..index].iter_mut().zip(entries).for_each(|(value, it)| *value -= it * known);
        }
    }
}
