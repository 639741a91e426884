//! Solves small sets of constraints to rounding, in f64.
//!
//! A *cluster* is a set of balls that active constraints join. It takes substeps of its own, as short as its own motion
//! needs. Impacts use the same [`ActiveSetSolver`], with the targets that the restitution law gives.

mod active_set;
mod cluster;
mod skyline;
mod substepping;

pub use active_set::ActiveSetSolver;
pub use cluster::{Cluster, get_touch_tolerance};
pub use substepping::{divide_time, get_link_turn};
