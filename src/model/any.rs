//! Operations on a part, or a kind of part, whose type is known only at run time.

use anyhow::Result;
use glam::DVec2;

use super::ball::Ball;
use super::handles::Handle;
use super::keys::{KeyDeclaration, Value};
use super::part::{KindInfo, Part};
use super::parts::{AnyPart, PartKind, RegisteredPart, with_part, with_part_type};
use super::similarity::Similarity;

/// Identifies one part for as long as it exists. Each kind is numbered separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartId {
    /// The kind of the part.
    pub kind: PartKind,
    #[doc(hidden)]
    pub handle: Handle,
}

impl std::fmt::Display for PartId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {}", self.kind.name(), self.handle)
    }
}

#[doc(hidden)]
impl PartId {
    pub fn as_ball(self) -> Option<Handle> {
        (self.kind == PartKind::Ball).then_some(self.handle)
    }
}

#[doc(hidden)]
impl PartKind {
    pub const COUNT: usize = Self::ALL.len();

    pub const fn id(self, handle: Handle) -> PartId {
        PartId { kind: self, handle }
    }

    pub const fn info(self) -> &'static KindInfo {
        with_part_type!(self, P => &P::INFO)
    }

    pub const fn name(self) -> &'static str {
        self.info().name
    }

    /// Returns every kind in the order that parts are written, built and edited: first the kinds that are independent
    /// of balls, then balls, then the kinds that refer to balls.
    pub fn get_dependency_order() -> [Self; Self::COUNT] {
        let mut kinds = std::array::from_fn(|index| Self::ALL[index]);
        kinds.sort_by_key(|&kind: &Self| (kind.can_refer_to_balls(), kind == Self::Ball));
        kinds
    }

    pub fn can_refer_to_balls(self) -> bool {
        with_part_type!(self, P => P::iter_reference_keys().next().is_some())
    }
}

impl From<Ball> for AnyPart {
    fn from(ball: Ball) -> Self {
        Self::Ball(ball.into())
    }
}

impl AnyPart {
    pub fn kind(&self) -> PartKind {
        fn get_kind<P: RegisteredPart>(_: &P) -> PartKind {
            P::KIND
        }
        with_part!(self, part => get_kind(part))
    }

    pub fn name(&self) -> Option<&str> {
        with_part!(self, part => part.name())
    }

    pub fn check(&self) -> Result<()> {
        with_part!(self, part => part.check())
    }

    pub fn get_limit_cost(&self) -> usize {
        with_part!(self, part => part.get_limit_cost())
    }

    /// Returns each key's declaration with its value, or `None` if the part omits the key.
    pub fn keys(&self) -> Vec<(KeyDeclaration, Option<Value>)> {
        with_part!(self, part => part.iter_values().collect())
    }

    /// Sets the key called `name`. A key that this kind does not have is ignored.
    pub fn set(&mut self, name: &str, value: Option<Value>) {
        with_part!(self, part => part.set_by_name(name, value))
    }

    /// Returns the position of a part that is located at a single point.
    pub fn get_position(&self) -> Option<DVec2> {
        with_part!(self, part => part.get_position())
    }

    /// Returns the handles of the balls that this part refers to.
    pub fn get_referenced_balls(&self) -> impl Iterator<Item = Handle> + use<> {
        with_part!(self, part => part.get_referenced_balls()).into_iter()
    }

    /// Maps each ball reference through `remap`. Returns `None` if `remap` does for any of them.
    pub fn remap_balls(self, remap: impl Fn(Handle) -> Option<Handle>) -> Option<Self> {
        with_part!(self, part => part.remap_balls(remap).map(Self::from))
    }
}

impl Similarity {
    /// Transforms `part` within a box of `size`; see [`Part::transform`].
    pub fn transform_part(&self, mut part: AnyPart, size: DVec2) -> AnyPart {
        with_part!(&mut part, part => part.transform(self, size));
        part
    }
}
