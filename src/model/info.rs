//! A scene's static description.

use super::keys::Mechanics;
use super::params::Param;
use crate::color::Color;

#[derive(Debug)]
pub struct SceneInfo {
    pub name: &'static str,
    pub title: &'static str,
    /// One line that tells the user what to do with the pointer.
    pub hint: &'static str,
    pub params: &'static [Param],
    /// Files in `assets/presets/<name>/`. The first is the default.
    pub presets: &'static [&'static str],
    /// Returns the column names of `--state`.
    pub columns: fn() -> Vec<&'static str>,
    /// Present if the scene has balls.
    pub balls: Option<BallDefaults>,
    /// The parameter whose sign the F key flips.
    pub flip: Option<Param>,
}

impl PartialEq for SceneInfo {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// The defaults and mechanics of one scene's balls.
#[derive(Debug)]
pub struct BallDefaults {
    /// Returns the default colour of the ball with a given id.
    pub color: fn(usize) -> Color,
    /// The default mass of a listed ball, in kilograms.
    pub mass: f64,
    pub mechanics: Mechanics,
}
