//! The physical parameters common to every scene with colliding balls.

use crate::model::params::{self, Param, Params, Visibility};
use crate::physics::WorldConfig;

pub const RESTITUTION: Param = params::RESTITUTION.main();
pub const FRICTION: Param = params::FRICTION.with_visibility(Visibility::IfChanged);
pub const INERTIA: Param = params::INERTIA.with_visibility(Visibility::IfChanged);
pub const ROLLING: Param = Param::real(
    "rolling",
    0.0,
    "",
    0.0..=10.0,
    "Rolling resistance: a torque of at most this × radius × normal force.",
)
.with_slider(0.0..=0.3)
.with_visibility(Visibility::IfChanged);
pub const SPIN_RESTITUTION: Param = Param::real(
    "spin_restitution",
    0.0,
    "",
    0.0..=1.0,
    "Share of a contact's slip that an impact reverses, where friction allows: 1 is a superball.",
)
.with_visibility(Visibility::IfChanged);
pub const GRAVITATION: Param = Param::real(
    "gravitation",
    0.0,
    "N·m²/kg²",
    0.0..=1e9,
    "G: every ball pulls every other with G·m₁·m₂/d², for up to 4,096 balls.",
)
.with_slider(0.0..=20.0)
.with_visibility(Visibility::IfChanged);
pub const SLEEP: Param = Param::flag("sleep", true, "Skip balls that are at rest, until something disturbs them.")
    .with_visibility(Visibility::IfChanged);

/// Builds a world configuration from these parameters, with no other forces.
pub fn build_config(params: &Params) -> WorldConfig {
    WorldConfig {
        restitution: params.get(&RESTITUTION),
        friction: params.get(&FRICTION),
        rolling: params.get(&ROLLING),
        spin_restitution: params.get(&SPIN_RESTITUTION),
        inertia: params.get(&INERTIA),
        gravitation: params.get(&GRAVITATION),
        sleep: params.get_flag(&SLEEP),
        ..WorldConfig::empty(params.get_size())
    }
}
