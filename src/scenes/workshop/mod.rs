//! The workshop: rough balls under gravity, among parts of every kind.

mod bowling;
mod contacts;
mod descent;
mod experiments;
mod hopper;
mod superball;
mod track;

use anyhow::Result;
use experiments::Experiments;

use super::Scene;
use super::ball_scene::{BallScene, BallSceneState, ResetCause};
use super::balls::drawing::{ARROWS, COLOR_BY_SPEED};
use super::balls::energy_bars::{self, ENERGY_BARS};
use super::balls::generator::{
    self, COUNT, DENSITY, RADIUS, RADIUS_SPREAD, REGION_BOTTOM, REGION_LEFT, REGION_RIGHT, REGION_SLOPE, REGION_TOP,
    SPEED,
};
use super::balls::laws::{self, FRICTION, GRAVITATION, INERTIA, RESTITUTION, ROLLING, SLEEP, SPIN_RESTITUTION};
use super::balls::parts::magnet::{FIELD, FORCES};
use super::balls::trails::{PATH, PATHS};
use super::balls::{BallSystem, Energies, EnergyBaseline};
use crate::canvas::Canvas;
use crate::color::Color;

use crate::model::keys::Mechanics;
use crate::model::listed::get_ball_columns;
use crate::model::params::{GRAVITY, HEIGHT, Param, Params, WIDTH};
use crate::model::{BallDefaults, Document, ListedBall, SceneInfo};
use crate::physics::WorldConfig;
use crate::progress::{Cancelled, Progress};
use crate::readouts::{Chart, Readout};

crate::choices! {
    pub enum Coloring {
        Palette = "palette",
        Size = "size",
        Layers = "layers",
    }
}

const COLORING: Param =
    Param::choice("coloring", Coloring::NAMES, "Colour generated balls in turn, by their size, or in layers.")
        .with_restart();

pub const SOLUTION: Param =
    Param::flag("solution", false, "Build the level's own solution, in place of what the player has built.")
        .with_restart();

/// The workshop's parameters and `SOLUTION`. Puzzle levels are made in the workshop, so they share its parameters.
pub const LEVEL_PARAMS: &[Param] = &[
    GRAVITY,
    FRICTION.with_default(0.5).main(),
    ROLLING.with_default(0.01).main(),
    RESTITUTION.with_default(0.4),
    SPIN_RESTITUTION,
    INERTIA,
    GRAVITATION,
    SLEEP,
    ENERGY_BARS,
    ARROWS,
    COLOR_BY_SPEED,
    BallSystem::TRAILS,
    PATH,
    PATHS,
    FIELD,
    FORCES,
    WIDTH,
    HEIGHT,
    COUNT,
    RADIUS.with_default(0.25),
    RADIUS_SPREAD,
    COLORING,
    DENSITY,
    SPEED,
    REGION_LEFT,
    REGION_RIGHT,
    REGION_BOTTOM,
    REGION_TOP,
    REGION_SLOPE,
    SOLUTION,
];

pub const INFO: SceneInfo = SceneInfo {
    name: "workshop",
    title: "Workshop",
    hint: "Click to kick the balls, or drag one to throw it. Build with the tools on the left.",
    params: LEVEL_PARAMS.split_at(LEVEL_PARAMS.len() - 1).0,
    presets: &[
        "marbles",
        "blank",
        "race",
        "bowling",
        "brachistochrone",
        "loop",
        "halfpipe",
        "superball",
        "hourglass",
        "drum",
        "pendulum",
        "wave",
        "chaos",
        "spring",
        "modes",
        "net",
        "moon",
        "eight",
    ],
    columns: || get_ball_columns(Mechanics::Contact),
    balls: Some(BallDefaults { color: Color::from_palette, mass: 1.0, mechanics: Mechanics::Contact }),
    flip: None,
};

pub fn build_system(document: &Document, params: &mut Params) -> Result<BallSystem> {
    let (mut balls, walls) =
        (generator::resolve_listed_balls(document, params)?, generator::build_walls(document, params));
    let listed = balls.len();
    generator::generate_balls(&mut balls, None, &walls, document, params)?;
    color_balls(&mut balls[listed..], Coloring::ALL[params.get_integer(&COLORING)]);
    BallSystem::new(Experiments::build_world_config(params), walls, None, balls, (document, params))
}

pub fn build(document: &Document, params: &mut Params) -> Result<Box<dyn Scene>> {
    BallScene::build(document, build_system(document, params)?, Experiments::detect)
}

fn color_balls(balls: &mut [ListedBall], coloring: Coloring) {
    let measure =
        |listed: &ListedBall| if coloring == Coloring::Size { listed.ball.radius } else { listed.ball.position.y };
    let (min, max) =
        balls.iter().map(measure).fold((f64::MAX, 0.0), |(min, max), value| (value.min(min), value.max(max)));
    for listed in balls {
        let level = ((measure(listed) - min) / (max - min).max(f64::MIN_POSITIVE)) as f32;
        listed.ball.color = match coloring {
            Coloring::Palette => listed.ball.color,
            Coloring::Size => Color::from_ramp(level),
            Coloring::Layers => Color::from_ramp((level * 5.999).floor() / 5.0),
        };
    }
}

impl BallSceneState for Experiments {
    const STATE_TABLE: &str = "trials";
    const BOX_COLOR: Color = Color::from_hex(0x2f6fe8);

    fn build_world_config(params: &Params) -> WorldConfig {
        WorldConfig { gravity: params.get(&GRAVITY), ..laws::build_config(params) }
    }

    fn reset(&mut self, system: &BallSystem, _: ResetCause) {
        *self = Self::detect(system);
    }

    fn is_valid_for(&self, system: &BallSystem) -> bool {
        self.is_consistent(system.world.len())
    }

    fn step(&mut self, system: &mut BallSystem, params: &mut Params, progress: Progress) -> Result<(), Cancelled> {
        let first_drained = system.step(params, progress, |world, duration| self.record_substep(world, duration))?;
        if let Some(id) = first_drained {
            self.remove_from_id(id);
        }
        self.record_step(&system.world);
        Ok(())
    }

    fn draw(&self, system: &BallSystem, params: &Params, canvas: &mut Canvas) {
        self.draw_markers(system, canvas);
        system.draw(params, canvas);
        if params.get_flag(&ENERGY_BARS) {
            energy_bars::draw(&system.world, canvas);
        }
    }

    fn get_readouts(&self, system: &BallSystem, _: &Params) -> Vec<Readout> {
        let energies = Energies::from_world(&system.world);
        let conserved_energy = self.energy.get_conserved_energy(&EnergyBaseline::CONSERVATION, system);
        let mut readouts = self.get_measurements(system);
        readouts.extend(system.get_readouts());
        readouts.extend(system.ledger.get_readouts(
            system,
            energies,
            conserved_energy,
            1e-3 * energies.get_magnitude(),
        ));
        readouts.push(system.get_collision_readout());
        readouts
    }

    fn build_charts(&self, system: &BallSystem, _: &Params) -> Vec<Chart> {
        self.build_chart().into_iter().chain(system.build_charts()).chain([system.build_energy_chart()]).collect()
    }
}
