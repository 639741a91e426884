//! The last impact between two balls in a scene with few balls, and the textbook result for it.
//!
//! Along the line of centres, v₁ loses (1 + e)·m₂/(m₁ + m₂)·(v₁ − v₂), and v₂ gains (1 + e)·m₁/(m₁ + m₂)·(v₁ − v₂).

use glam::DVec2;

use super::assumptions::{Assumptions, Law};
use super::{BallList, BallSystem};
use crate::color::Color;
use crate::integrator::steps_to_seconds;
use crate::model::PartKind;
use crate::readouts::{Reason, check_assumptions};

/// The parts and laws that cannot act on a pair at the instant of its impact without being detected below.
const TWO_BODY_IMPACT: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Wall, PartKind::Link, PartKind::Magnet, PartKind::Tap, PartKind::Zone],
    laws: &[
        Law::Gravity,
        Law::Gravitation,
        Law::Inelasticity,
        Law::MixedRestitution,
        Law::Friction,
        Law::RollingResistance,
        Law::Slowdown,
        Law::Cloth,
        Law::Damping,
        Law::PassThrough,
        Law::WallMotion,
        Law::Belt,
        Law::Drain,
        Law::MouseJoint,
    ],
    reasons: &[],
};

#[derive(Clone, Debug)]
pub struct PairImpact {
    pub time: f64,
    pub restitution: f64,
    /// The unit vector from the first ball to the second. The balls are ordered so that it points right, or else up.
    pub line: DVec2,
    pub titles: [String; 2],
    pub colors: [Color; 2],
    pub masses: [f64; 2],
    /// Velocity components along `line`.
    pub before: [f64; 2],
    pub after: [f64; 2],
    pub textbook: Result<[f64; 2], Reason>,
}

impl PairImpact {
    /// Returns the last impact between two balls in the step that has just been taken.
    pub(super) fn find_latest(system: &BallSystem) -> Option<Self> {
        let (world, first) = (&system.world, system.get_world_index(0));
        let impacts = world.impacts();
        let iter_ball_impacts = || impacts.iter().filter(|impact| !impact.with_wall && impact.ball as usize >= first);
        let pairs = iter_ball_impacts()
            .filter_map(|a| Some([a, iter_ball_impacts().find(|b| b.time == a.time && b.ball != a.ball)?]));
        let mut pair = pairs.max_by(|a, b| a[0].time.total_cmp(&b[0].time))?;
        let offset = pair[1].motion.position - pair[0].motion.position;
        if offset.x + 1e-6 * offset.y < 0.0 {
            pair.reverse();
        }
        let line = (pair[1].motion.position - pair[0].motion.position).try_normalize()?;
        let ids = pair.map(|impact| impact.ball as usize - first);
        let [a, b] = ids.map(|id| system.get_ball(id));
        let restitution = a.material.combine(b.material).restitution.unwrap_or(world.config().restitution);
        let (before, after) =
            (pair.map(|impact| impact.before.dot(line)), pair.map(|impact| impact.motion.velocity.dot(line)));
        let change = (1.0 + restitution) * (before[0] - before[1]) / (a.mass + b.mass);
        let is_involved = |ball: u32| pair.iter().any(|impact| impact.ball == ball);
        let simultaneous = impacts
            .iter()
            .filter(|impact| impact.time == pair[0].time && (!impact.with_wall || is_involved(impact.ball)));
        let validity = check_assumptions(&[
            (simultaneous.count() == 2, Reason::SimultaneousImpact),
            (pair.iter().all(|impact| world.get_link_ids(impact.ball as usize).len() == 0), Reason::LinkedImpact),
            (world.mouse_joint().is_none_or(|joint| !is_involved(joint.ball as u32)), Reason::CarriedImpact),
            (pair.iter().all(|impact| !impact.is_supported), Reason::SupportedImpact),
            (restitution == 0.0 || after[1] - after[0] > 1e-6 * (before[0] - before[1]), Reason::ImpactTooSlow),
        ])
        .and(TWO_BODY_IMPACT.check(system));
        let touches = a.radius + b.radius > 0.999 * offset.length();
        (touches && before[0] > before[1]).then(|| Self {
            time: steps_to_seconds(world.clock - 1) + pair[0].time,
            restitution,
            line,
            titles: ids.map(|id| system.get_title(id)),
            colors: [a.color, b.color],
            masses: [a.mass, b.mass],
            before,
            after,
            textbook: validity.map(|()| [before[0] - change * b.mass, before[1] + change * a.mass]),
        })
    }

    pub fn get_momentum(&self, velocities: [f64; 2]) -> f64 {
        self.masses[0] * velocities[0] + self.masses[1] * velocities[1]
    }

    pub fn get_energy(&self, velocities: [f64; 2]) -> f64 {
        0.5 * self.get_momentum(velocities.map(|velocity| velocity * velocity))
    }
}
