//! The kinds of constraint, one to a file, and the [`ConstraintRow`]s that they give.
//!
//! Every constraint has an *axial row*, whose rate is that at which its gap widens. A link is measured as a ball inside
//! a circle is, so its gap is its slack and a positive impulse is a tension.

mod contact;
mod rod;
mod rope;
mod row;
mod spring;

pub use contact::Contact;
use glam::DVec2;
pub use rod::Rod;
pub use rope::Rope;
pub use row::{ConstraintRow, ImpulseBounds, RowBody};
pub use spring::Spring;

use super::context::StepContext;
use super::narrow_phase::Separation;
use super::narrow_phase::ball_ball::{measure_inside, measure_outside};
use super::narrow_phase::ball_wall::BallWall;
use super::system::System;
use super::trajectory::{Trajectory, find_circle_entry_time, find_circle_exit_time};
use super::walls::Walls;
use crate::model::{LinkKind, ResolvedLink};

#[derive(Clone, Copy, Debug)]
pub enum ConstraintKind {
    Contact(Contact),
    Rod(Rod),
    Rope(Rope),
    Spring(Spring),
}

/// The law of a constraint that can open and close.
#[derive(Clone, Copy, Debug)]
pub struct Unilateral {
    pub size: f64,
    pub restitution: f64,
}

impl ConstraintKind {
    pub fn from_link(link: &ResolvedLink, system: &System, context: &StepContext) -> Self {
        let length = link.length;
        match link.kind {
            LinkKind::Rod => Self::Rod(Rod { length }),
            LinkKind::Spring => Self::Spring(Spring::from_link(link)),
            LinkKind::Rope => {
                let radii = link.ends.iter().filter_map(|end| Some(system.get_body(end.as_ball()?).radius));
                Self::Rope(Rope { length, size: radii.fold(length, f64::min), restitution: context.config.restitution })
            }
        }
    }

    /// `None` for a constraint that always acts.
    #[inline(always)]
    pub fn get_unilateral(&self) -> Option<Unilateral> {
        match *self {
            Self::Contact(Contact { size, restitution, .. }) | Self::Rope(Rope { size, restitution, .. }) => {
                Some(Unilateral { size, restitution })
            }
            Self::Rod(_) | Self::Spring(_) => None,
        }
    }

    /// Returns the wall that is its second part, if any.
    #[inline(always)]
    pub fn get_wall<'a>(&self, walls: &'a Walls) -> Option<BallWall<'a>> {
        match *self {
            Self::Contact(Contact { segment: Some(segment), size, .. }) => {
                Some(BallWall { walls, segment, radius: size })
            }
            _ => None,
        }
    }

    /// Its geometry with its parts at `positions`, at `time` on the walls' clock.
    #[inline(always)]
    pub fn measure(&self, [first, second]: [DVec2; 2], walls: &Walls, time: f64) -> Separation {
        match (self, self.get_wall(walls)) {
            (_, Some(wall)) => wall.measure(first, time).0,
            (Self::Contact(Contact { radii, .. }), None) => measure_outside(second - first, radii[0] + radii[1]),
            (Self::Rod(Rod { length }) | Self::Rope(Rope { length, .. }) | Self::Spring(Spring { length, .. }), _) => {
                measure_inside(second - first, *length)
            }
        }
    }

    /// Returns the delay after `time` until its gap closes, if its parts then follow `trajectories`. A gap below
    /// `tolerance` counts as closed. A result greater than `horizon` means that it does not close.
    #[inline(always)]
    pub fn find_impact_time(
        &self,
        [first, second]: [Trajectory; 2],
        walls: &Walls,
        tolerance: f64,
        time: f64,
        horizon: f64,
    ) -> f64 {
        match (self, self.get_wall(walls)) {
            (_, Some(wall)) => wall.find_impact_time(first, tolerance, time, horizon),
            (Self::Contact(Contact { radii, .. }), None) => {
                find_circle_entry_time(second - first, radii[0] + radii[1], horizon)
            }
            (Self::Rope(rope), _) => find_circle_exit_time(second - first, rope.length, horizon),
            (Self::Rod(_) | Self::Spring(_), _) => f64::INFINITY,
        }
    }

    /// The acceleration with which its gap closes.
    pub fn get_closing_acceleration(
        &self,
        [first, second]: [Trajectory; 2],
        separation: &Separation,
        walls: &Walls,
        time: f64,
    ) -> f64 {
        if let Some(wall) = self.get_wall(walls) {
            return wall.get_closing_acceleration(first, time);
        }
        let (relative, Separation { normal, curvature, .. }) = (second - first, *separation);
        -relative.acceleration.dot(normal) - curvature * relative.start.velocity.perp_dot(normal).powi(2)
    }

    /// The axial row, as a rigid one.
    #[inline(always)]
    pub fn make_axial_row(&self, bodies: [u32; 2], separation: &Separation) -> ConstraintRow {
        let bounds = match self {
            Self::Contact(_) => ImpulseBounds::UNILATERAL,
            Self::Rope(_) => Rope::BOUNDS,
            Self::Rod(_) | Self::Spring(_) => Rod::BOUNDS,
        };
        // Every axial force on a ball passes through its centre.
        let jacobians = ConstraintRow::make_point_jacobians(separation.normal, [DVec2::ZERO; 2]);
        ConstraintRow::new(bodies, jacobians, separation.surface_velocity.dot(separation.normal), bounds)
    }
}

/// A constraint between two bodies of an island.
#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    pub bodies: [u32; 2],
    pub kind: ConstraintKind,
    /// Whether the direct solver holds it. Otherwise it is open, and its next impact is predicted.
    pub is_active: bool,
    /// The axial force, the friction and the rolling torque over the smaller radius, in newtons, as last solved.
    pub forces: [f64; 3],
}
