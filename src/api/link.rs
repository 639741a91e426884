//! A builder for rods, ropes and springs, whose ends are typed.

use anyhow::Context;
use glam::DVec2;

use super::part::IntoPart;
use crate::model::keys::Value;
use crate::model::{AnyPart, LinkKind, ListedLink, PartId};

/// What one end of a [`Link`] is fastened to. Both [`PartId`] and [`DVec2`] convert into it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Attachment {
    /// The centre of a ball.
    Ball(PartId),
    /// A fixed point, in metres.
    Point(DVec2),
}

impl From<PartId> for Attachment {
    fn from(ball: PartId) -> Self {
        Self::Ball(ball)
    }
}

impl From<DVec2> for Attachment {
    fn from(point: DVec2) -> Self {
        Self::Point(point)
    }
}

impl Attachment {
    fn to_value(self) -> anyhow::Result<Value> {
        match self {
            Self::Ball(part) => {
                part.as_ball().map(Value::from).with_context(|| format!("a link cannot be fastened to {part}"))
            }
            Self::Point(point) => Ok(Value::Pair(point)),
        }
    }
}

/// A massless rod, rope or spring between two balls, or between a ball and a fixed point.
///
/// Its length is the distance between its ends when it is added, unless [`with_length`](Self::with_length) gives one.
///
/// ```
/// use bouncebox::{Ball, Link, World, dvec2};
///
/// let mut world = World::new(20.0, 10.0)?;
/// let (pivot, bob) = (dvec2(10.0, 9.0), world.add(Ball::new(dvec2(13.0, 5.0), 0.3))?);
/// world.add(Link::new_rod(pivot, bob))?;
/// world.run_for(2.0)?;
/// assert!((world.get_ball(bob).unwrap().position.distance(pivot) - 5.0).abs() < 1e-9);
/// # Ok::<(), bouncebox::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    ends: [Attachment; 2],
    /// Every key except the ends.
    keys: ListedLink,
}

impl Link {
    fn new(kind: LinkKind, ends: [Attachment; 2]) -> Self {
        Self { ends, keys: ListedLink { kind, ..ListedLink::default() } }
    }

    /// Returns a rod, which keeps its length.
    pub fn new_rod(from: impl Into<Attachment>, to: impl Into<Attachment>) -> Self {
        Self::new(LinkKind::Rod, [from.into(), to.into()])
    }

    /// Returns a rope, which pulls when it is taut and never pushes.
    pub fn new_rope(from: impl Into<Attachment>, to: impl Into<Attachment>) -> Self {
        Self::new(LinkKind::Rope, [from.into(), to.into()])
    }

    /// Returns an undamped spring whose `stiffness` is in N/m.
    pub fn new_spring(from: impl Into<Attachment>, to: impl Into<Attachment>, stiffness: f64) -> Self {
        let mut spring = Self::new(LinkKind::Spring, [from.into(), to.into()]);
        spring.keys.stiffness = Some(stiffness);
        spring
    }

    /// Sets the `length` in metres, which for a spring is the rest length.
    pub fn with_length(mut self, length: f64) -> Self {
        self.keys.length = Some(length);
        self
    }

    /// Sets a spring's `damping` in N·s/m.
    pub fn with_damping(mut self, damping: f64) -> Self {
        self.keys.damping = Some(damping);
        self
    }
}

impl IntoPart for Link {
    fn into_part(self) -> anyhow::Result<AnyPart> {
        let [from, to] = self.ends.map(Attachment::to_value);
        Ok(ListedLink { from: Some(from?), to: Some(to?), ..self.keys }.into())
    }
}
