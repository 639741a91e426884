//! The bound on what can be added to a world.

use crate::model::AnyPart;

/// A part that a [`World`](crate::World) can contain: a [`Ball`](crate::Ball), [`Wall`](crate::Wall),
/// [`Link`](crate::Link), [`Magnet`](crate::Magnet), [`Tap`](crate::Tap) or [`Zone`](crate::Zone).
///
/// It is not meant to be implemented by other crates.
pub trait IntoPart {
    #[doc(hidden)]
    fn into_part(self) -> anyhow::Result<AnyPart>;
}

#[doc(hidden)]
impl<P: Into<AnyPart>> IntoPart for P {
    fn into_part(self) -> anyhow::Result<AnyPart> {
        Ok(self.into())
    }
}
