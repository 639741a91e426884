//! The one kind of row from which every constraint is built.

use glam::{DVec2, DVec3};

use crate::physics::laws::limit_friction;

/// A body as its rows see it. The components are x, y and rotation.
#[derive(Clone, Copy, Debug, Default)]
pub struct RowBody {
    pub velocity: DVec3,
    /// Zero for anything that rows cannot move.
    pub inverse_mass: DVec3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ImpulseBounds {
    /// The least and the greatest impulse.
    Range(f64, f64),
    /// At most `coefficient` times the impulse of an earlier row, in either direction.
    Friction { normal_row: u32, coefficient: f64 },
}

impl ImpulseBounds {
    pub const BILATERAL: Self = Self::Range(f64::NEG_INFINITY, f64::INFINITY);
    pub const UNILATERAL: Self = Self::Range(0.0, f64::INFINITY);
}

/// One scalar condition on the velocities of two bodies:
///
/// `rate + compliance·impulse = target`, where `rate = J₁·v₁ + J₂·v₂ + surface_rate`,
///
/// as far as the bounds on `impulse` allow. A rod is one row, and a rough contact point up to three.
#[derive(Clone, Copy, Debug)]
pub struct ConstraintRow {
    pub bodies: [u32; 2],
    pub jacobians: [DVec3; 2],
    /// What a moving wall adds to the rate.
    pub surface_rate: f64,
    pub target: f64,
    pub compliance: f64,
    pub bounds: ImpulseBounds,
    /// The initial guess before a solve, and the solution after it.
    pub impulse: f64,
}

impl ConstraintRow {
    /// A rigid row with a target of zero.
    #[inline(always)]
    pub fn new(bodies: [u32; 2], jacobians: [DVec3; 2], surface_rate: f64, bounds: ImpulseBounds) -> Self {
        Self { bodies, jacobians, surface_rate, target: 0.0, compliance: 0.0, bounds, impulse: 0.0 }
    }

    /// The Jacobians of the second body's velocity relative to the first's along `direction`, at points that have these
    /// lever `arms` from the centres of mass.
    #[inline(always)]
    pub fn make_point_jacobians(direction: DVec2, arms: [DVec2; 2]) -> [DVec3; 2] {
        [-direction.extend(arms[0].perp_dot(direction)), direction.extend(arms[1].perp_dot(direction))]
    }

    #[inline(always)]
    pub fn get_rate(&self, bodies: &[RowBody]) -> f64 {
        let [first, second] = self.bodies.map(|body| bodies[body as usize].velocity);
        self.jacobians[0].dot(first) + self.jacobians[1].dot(second) + self.surface_rate
    }

    /// The change in `rate + compliance·impulse` for each unit of impulse.
    #[inline(always)]
    pub fn get_diagonal(&self, bodies: &[RowBody]) -> f64 {
        let get_part = |end: usize| {
            (self.jacobians[end] * self.jacobians[end]).dot(bodies[self.bodies[end] as usize].inverse_mass)
        };
        get_part(0) + get_part(1) + self.compliance
    }

    /// How far the row is from its condition.
    #[inline(always)]
    pub fn get_residual(&self, bodies: &[RowBody]) -> f64 {
        self.target - self.get_rate(bodies) - self.compliance * self.impulse
    }

    /// The nearest impulse to `requested` that the bounds allow, given all the `rows`.
    #[inline(always)]
    pub fn limit_impulse(&self, requested: f64, rows: &[Self]) -> f64 {
        match self.bounds {
            ImpulseBounds::Range(low, high) => requested.max(low).min(high),
            ImpulseBounds::Friction { normal_row, coefficient } => {
                limit_friction(requested, coefficient, rows[normal_row as usize].impulse)
            }
        }
    }

    #[inline(always)]
    pub fn apply_impulse(&self, impulse: f64, bodies: &mut [RowBody]) {
        for (body, jacobian) in self.bodies.into_iter().zip(self.jacobians) {
            let body = &mut bodies[body as usize];
            body.velocity += jacobian * body.inverse_mass * impulse;
        }
    }

    /// The work that a moving wall has done through this row's impulse.
    pub fn get_surface_work(&self) -> f64 {
        -self.impulse * self.surface_rate
    }
}
