//! The box and the laws that the user chose for it.

use glam::DVec2;

use crate::model::params::INERTIA;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorldConfig {
    pub size: DVec2,
    /// Downward, in m/s².
    pub gravity: f64,
    pub restitution: f64,
    pub friction: f64,
    /// A contact resists rolling with a torque of at most this, times the smaller radius and the normal force.
    pub rolling: f64,
    /// The fraction of a contact's slip that a bounce reverses, where friction allows.
    pub spin_restitution: f64,
    /// A ball's moment of inertia divided by m·r².
    pub inertia: f64,
    /// Steady loss of horizontal speed, in m/s².
    pub slowdown: f64,
    /// Steady loss of speed in any direction, in m/s².
    pub cloth: f64,
    /// Velocity decays as exp(−damping·t).
    pub damping: f64,
    /// When false, balls hit only walls, pegs and magnets.
    pub collisions: bool,
    /// G, with which every ball pulls every other.
    pub gravitation: f64,
    /// Whether balls at rest are skipped.
    pub sleep: bool,
}

impl WorldConfig {
    /// An elastic box in which only contacts act.
    pub fn empty(size: DVec2) -> Self {
        Self {
            size,
            gravity: 0.0,
            restitution: 1.0,
            friction: 0.0,
            rolling: 0.0,
            spin_restitution: 0.0,
            inertia: INERTIA.default,
            slowdown: 0.0,
            cloth: 0.0,
            damping: 0.0,
            collisions: true,
            gravitation: 0.0,
            sleep: true,
        }
    }

    /// Whether anything slows a ball that touches nothing.
    pub fn has_drag(&self) -> bool {
        self.slowdown > 0.0 || self.cloth > 0.0 || self.damping > 0.0
    }
}
