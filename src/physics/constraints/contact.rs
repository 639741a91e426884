//! One contact point: a normal row that only pushes, a friction row and a rolling row.

use glam::DVec3;

use super::row::{ConstraintRow, ImpulseBounds};
use crate::model::Material;
use crate::physics::body::Body;
use crate::physics::context::StepContext;
use crate::physics::narrow_phase::Separation;

#[derive(Clone, Copy, Debug)]
pub struct Contact {
    /// The wall segment that is the second part, unless that is a ball.
    pub segment: Option<u32>,
    /// The radius of each part, which is zero for a wall.
    pub radii: [f64; 2],
    /// The smaller radius of the balls.
    pub size: f64,
    pub restitution: f64,
    pub friction: f64,
    pub rolling: f64,
}

impl Contact {
    #[inline(always)]
    pub fn between_balls(first: &Body, second: &Body, context: &StepContext) -> Self {
        let material = match first.properties | second.properties {
            0 => Material::default(),
            _ => context.properties.get(first).material.combine(context.properties.get(second).material),
        };
        let size = if first.radius < second.radius { first.radius } else { second.radius };
        Self::new(None, [first.radius, second.radius], size, material, context)
    }

    #[inline(always)]
    pub fn with_wall(ball: &Body, segment: u32, context: &StepContext) -> Self {
        let material = context.properties.get(ball).material.combine(context.walls.get_chain(segment).material);
        Self::new(Some(segment), [ball.radius, 0.0], ball.radius, material, context)
    }

    #[inline(always)]
    fn new(segment: Option<u32>, radii: [f64; 2], size: f64, material: Material, context: &StepContext) -> Self {
        Self {
            segment,
            radii,
            size,
            restitution: material.restitution.unwrap_or(context.config.restitution),
            friction: material.friction.unwrap_or(context.config.friction),
            rolling: context.config.rolling,
        }
    }

    /// Its rate is the slip: the velocity of the second surface relative to the first, across the normal.
    #[inline(always)]
    pub fn make_friction_row(&self, bodies: [u32; 2], separation: &Separation, bounds: ImpulseBounds) -> ConstraintRow {
        let (normal, tangent) = (separation.normal, separation.normal.perp());
        let jacobians = ConstraintRow::make_point_jacobians(tangent, [normal * self.radii[0], normal * -self.radii[1]]);
        ConstraintRow::new(bodies, jacobians, separation.surface_velocity.dot(tangent), bounds)
    }

    /// Its rate is the relative spin times the smaller radius.
    #[inline(always)]
    pub fn make_rolling_row(&self, bodies: [u32; 2], separation: &Separation, bounds: ImpulseBounds) -> ConstraintRow {
        let jacobian = DVec3::Z * self.size;
        ConstraintRow::new(bodies, [-jacobian, jacobian], separation.surface_spin * self.size, bounds)
    }
}
