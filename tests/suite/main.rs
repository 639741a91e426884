//! The tests, by topic. They are one program so that they link once.

mod app;
mod background;
mod bounce;
mod commands;
mod docs;
mod drop;
mod files;
mod formats;
mod heaps;
mod impacts;
mod keyboard;
mod layers;
#[path = "../../benches/loads/mod.rs"]
mod loads;
mod magnet;
mod ordering;
mod properties;
mod rolling;
mod sand;
mod scenes;
mod sliding;
mod sphere;
mod support;
mod swirl;
mod symmetry;
mod theory;
mod timeline;
mod user;
mod walls;
mod window;
mod work;
mod workshop;
