//! Two-dimensional physics that conserves energy, repeats bit for bit, and reports each measurement beside its theory.
//!
//! Create a [`World`], add parts to it, step it, and read it:
//!
//! ```
//! use bouncebox::{Ball, World, dvec2};
//!
//! let mut world = World::new(20.0, 10.0)?;
//! world.set_parameter("restitution", 1.0)?;
//! let ball = world.add(Ball::new(dvec2(10.0, 8.0), 0.5))?;
//!
//! // The ball falls by ½·g·t².
//! world.run_for(1.0)?;
//! assert!((world.get_ball(ball).unwrap().position.y - (8.0 - 0.5 * 9.8)).abs() < 1e-9);
//!
//! // After a minute of bouncing, its energy is still m·g·h.
//! world.run_for(60.0)?;
//! assert!((world.measure("energy")?.value.unwrap() - 9.8 * 8.0).abs() < 1e-6);
//! # Ok::<(), bouncebox::Error>(())
//! ```
//!
//! The parts are [`Ball`], [`Wall`], [`Link`], [`Magnet`], [`Tap`] and [`Zone`]. Their fields are the keys of a scene
//! file. Construct them with `..Default::default()` or a constructor, because later versions may add fields.
//!
//! # Features
//!
//! `window` and `sound` are on by default, and only the `bouncebox` program needs them. Depend on this crate with
//! `default-features = false` to build no graphics or audio library.

pub use api::{Attachment, Error, IntoPart, Link, Measurement, Result, World};
pub use color::Color;
pub use glam::{DVec2, dvec2};
pub use integrator::{Clock, STEP};
pub use model::{Ball, ForceLaw, Magnet, Material, PartId, PartKind, Tap, Wall, Zone};

mod api;

/// Runs the example in the manual as a doctest.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryManual;

// These are public only for the program, the tests and the benchmarks, and change freely. See `docs/architecture.md`.
#[doc(hidden)]
pub mod canvas;
#[doc(hidden)]
pub mod choice;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod color;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod integrator;
#[doc(hidden)]
pub mod interrupts;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod physics;
#[doc(hidden)]
pub mod progress;
#[doc(hidden)]
pub mod readouts;
#[doc(hidden)]
pub mod sampling;
#[doc(hidden)]
pub mod scenes;
#[cfg(feature = "window")]
#[doc(hidden)]
pub mod session;
#[doc(hidden)]
pub mod simulation;
#[cfg(feature = "window")]
#[doc(hidden)]
pub mod sound;
#[doc(hidden)]
pub mod threads;
#[doc(hidden)]
pub mod timeline;
#[cfg(feature = "window")]
#[doc(hidden)]
pub mod window;
