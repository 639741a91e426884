//! The library's public interface. Everything in it is re-exported from the crate root.

mod error;
mod link;
mod measurement;
mod part;
mod world;

pub use error::{Error, Result};
pub use link::{Attachment, Link};
pub use measurement::Measurement;
pub use part::IntoPart;
pub use world::World;
