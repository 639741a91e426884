//! Walls of any shape, the box's sides among them. Each is a chain of [`ArcSegment`]s.
//!
//! Invariant: a ball's centre never crosses a segment, so its position tells which side it is on.

mod chain;
mod editing;
mod junctions;
mod layout;
mod movement;
mod segment;
mod side;
mod tree;

pub use chain::{get_outline_length, trace_outline};
pub use editing::WallChanges;
pub use layout::{Chain, Walls, get_default_pivot};
pub use movement::Drift;
pub use segment::{ArcSegment, Nearest};
pub use side::{SIDE_COUNT, Side};
