//! The kinds of part and the laws that a theory allows.
//!
//! Every theory about a [`BallSystem`] declares an [`Assumptions`] constant. It is an allow-list: any part or law that
//! it does not name withdraws the theory. So a new [`PartKind`] or [`Law`] needs no change to the existing theories,
//! and can be added to each once that has been shown to hold with it.

use super::{BallList, BallSystem};
use crate::model::PartKind;
use crate::physics::{MaterialFlags, PhysicsWorld, WorldConfig};
use crate::readouts::Reason;

/// A departure from free flight and smooth, elastic impacts between static walls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Law {
    /// Uniform downward gravity.
    Gravity,
    /// Mutual attraction between the balls.
    Gravitation,
    /// The scene's restitution is below 1.
    Inelasticity,
    /// Some part has a restitution of its own.
    MixedRestitution,
    /// Some contact can change a spin.
    Friction,
    RollingResistance,
    Slowdown,
    Cloth,
    Damping,
    /// Balls do not collide with each other.
    PassThrough,
    /// Some wall turns or slides.
    WallMotion,
    /// The surface of some wall runs along it.
    Belt,
    /// Some zone removes balls.
    Drain,
    /// The pointer holds a ball or a magnet.
    MouseJoint,
}

/// A kind of part or a law, as the cause of a theory's withdrawal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Influence {
    Part(PartKind),
    Law(Law),
}

/// Everything that may be present while a theory holds.
#[derive(Clone, Copy, Debug)]
pub struct Assumptions {
    pub parts: &'static [PartKind],
    pub laws: &'static [Law],
    /// Reasons that explain a violation better than the defaults do, most relevant first. They affect only which
    /// reason is reported, never whether the theory holds.
    pub reasons: &'static [(Influence, Reason)],
}

const DEFAULT_REASONS: &[(Influence, Reason)] = &[
    (Influence::Law(Law::Friction), Reason::HasFriction),
    (Influence::Law(Law::MixedRestitution), Reason::HasMixedRestitution),
    (Influence::Part(PartKind::Wall), Reason::HasWalls),
    (Influence::Part(PartKind::Link), Reason::HasLinks),
    (Influence::Part(PartKind::Magnet), Reason::HasMagnets),
    (Influence::Law(Law::Gravitation), Reason::HasGravitation),
    (Influence::Part(PartKind::Tap), Reason::BallCountChanges),
    (Influence::Law(Law::Drain), Reason::BallCountChanges),
    (Influence::Law(Law::Slowdown), Reason::SlowdownEnergyLoss),
    (Influence::Law(Law::Cloth), Reason::SlowdownEnergyLoss),
    (Influence::Law(Law::MouseJoint), Reason::BallCarried),
];

impl Assumptions {
    /// Returns the reason to withdraw the theory, if `system` has a part or a law that is not allowed.
    pub fn check(&self, system: &BallSystem) -> Result<(), Reason> {
        let parts = PartKind::ALL.iter().copied().filter(|&kind| !self.parts.contains(&kind) && has_part(system, kind));
        let laws = iter_active_laws(&system.world).filter(|law| !self.laws.contains(law));
        let violations: Vec<_> = parts.map(Influence::Part).chain(laws.map(Influence::Law)).collect();
        let fallback = match violations.first() {
            None => return Ok(()),
            Some(&Influence::Part(kind)) => Reason::UnsupportedPart(kind),
            Some(Influence::Law(_)) => Reason::UnsupportedLaw,
        };
        let mut reasons = self.reasons.iter().chain(DEFAULT_REASONS);
        Err(reasons.find(|(influence, _)| violations.contains(influence)).map_or(fallback, |&(_, reason)| reason))
    }

    pub fn are_met_by(&self, system: &BallSystem) -> bool {
        self.check(system).is_ok()
    }
}

fn has_part(system: &BallSystem, kind: PartKind) -> bool {
    match kind {
        // A scene's built-in magnet, and the taps that the pointer holds, have no handles.
        PartKind::Magnet => system.world.magnet_count() > 0,
        PartKind::Tap => system.world.has_emitters,
        _ => system.get_handles(kind).is_some_and(|handles| !handles.handles().is_empty()),
    }
}

fn iter_active_laws(world: &PhysicsWorld) -> impl Iterator<Item = Law> {
    // These patterns have no `..`, so that a new field does not compile until it has been classified here.
    let WorldConfig {
        gravity,
        gravitation,
        restitution,
        rolling,
        slowdown,
        cloth,
        damping,
        collisions,
        // These matter only if `rough` is true.
        friction: _,
        spin_restitution: _,
        inertia: _,
        // These are not laws of motion.
        size: _,
        sleep: _,
    } = *world.config();
    let MaterialFlags { rough, mixed } = world.material_flags();
    let laws = [
        (Law::Gravity, gravity != 0.0),
        (Law::Gravitation, gravitation != 0.0),
        (Law::Inelasticity, restitution != 1.0),
        (Law::MixedRestitution, mixed),
        (Law::Friction, rough),
        (Law::RollingResistance, rolling != 0.0 && (rough || world.can_turn())),
        (Law::Slowdown, slowdown != 0.0),
        (Law::Cloth, cloth != 0.0),
        (Law::Damping, damping != 0.0),
        (Law::PassThrough, !collisions),
        (Law::WallMotion, world.walls().has_moving_walls()),
        (Law::Belt, world.walls().chains().iter().any(|chain| chain.belt != 0.0)),
        (Law::Drain, world.sensors().iter().any(|sensor| sensor.zone.drain)),
        (Law::MouseJoint, world.mouse_joint().is_some()),
    ];
    laws.into_iter().filter_map(|(law, is_active)| is_active.then_some(law))
}
