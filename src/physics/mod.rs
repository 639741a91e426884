//! Discs, walls and links in a box.
//!
//! Each step finds the *islands*, the groups of balls that can interact within it, and solves each by itself:
//!
//! - Most get the exact method. `events` takes impacts at their true times, and `direct_solver` holds whatever rests or
//!   is linked, in f64.
//! - Heaps, flows and large nets get the compliant method of `batch_solver`, in f32 SIMD.
//!
//! `stepper.rs` reads as the list of phases, `method.rs` chooses between the two, `laws.rs` states the laws of contact,
//! and `config.rs` has every threshold. `docs/solver.md` explains the method.

mod batch_solver;
mod body;
mod broad_phase;
mod cache;
mod config;
mod constraints;
mod context;
mod depenetration;
mod direct_solver;
mod energy;
mod events;
mod forces;
mod free_body;
mod gravitation;
mod insert_remove;
mod islands;
mod large_islands;
mod laws;
mod margins;
mod method;
mod narrow_phase;
mod paths;
mod problem;
mod report;
mod scope;
mod sensors;
mod simd;
mod sleep;
mod step;
mod stepper;
mod subsystem;
mod system;
mod trajectory;
mod walls;
mod world;
mod world_config;

pub use body::BodyState;
pub use cache::{CachedContact, ColliderId, ContactLoad, WarmStartCache};
pub use config::{SOLVER, SolverConfig};
pub use constraints::{ConstraintRow, ImpulseBounds, RowBody};
pub use direct_solver::{ActiveSetSolver, get_link_turn};
pub use energy::EnergyAccumulator;
pub use forces::{Attractor, MouseJoint, Well};
pub use free_body::{Cause, Force};
pub use gravitation::MAX_GRAVITATING_COUNT;
pub use laws::is_bounce;
pub use report::{Exactness, Impact};
pub use sensors::{Sensor, SensorReading};
pub use walls::{
    ArcSegment, Chain, Drift, SIDE_COUNT, Side, WallChanges, Walls, get_default_pivot, get_outline_length,
    trace_outline,
};
pub use world::{MaterialFlags, PhysicsWorld};
pub use world_config::WorldConfig;
