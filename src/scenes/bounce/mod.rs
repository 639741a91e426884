//! Elastic bounce: discs in a closed box under gravity.
//!
//! An impact along the normal n gives the impulse (1 + e)·μ·(v₁ − v₂)·n, with μ the reduced mass.

mod baseline;
mod collisions;
mod galton;
mod gas;
mod mixture;
mod momenta;
mod piston;

use std::collections::HashSet;

use anyhow::Result;
use glam::DVec2;

use super::Scene;
use super::ball_scene::{BallScene, BallSceneState, ResetCause};
use super::balls::drawing::{ARROWS, COLOR_BY_SPEED};
use super::balls::generator::{
    self, COUNT, DENSITY, RADIUS, RADIUS_SPREAD, REGION_BOTTOM, REGION_LEFT, REGION_RIGHT, REGION_SLOPE, REGION_TOP,
    SPEED,
};
use super::balls::laws::{self, FRICTION, GRAVITATION, INERTIA, RESTITUTION, ROLLING, SLEEP, SPIN_RESTITUTION};
use super::balls::parts::magnet::{FIELD, FORCES};
use super::balls::trails::{PATH, PATHS};
use super::balls::{BallList, BallSystem};
use crate::canvas::{ABOVE, Canvas};
use crate::color::Color;

use crate::model::keys::Mechanics;
use crate::model::listed::get_ball_columns;
use crate::model::params::{GRAVITY, HEIGHT, Param, Params, Visibility, WIDTH};
use crate::model::{Ball, BallDefaults, Document, MASS_RANGE, SceneInfo, Tap};
use crate::physics::WorldConfig;
use crate::progress::{Cancelled, Progress};
use crate::readouts::{Chart, Readout};
use baseline::BounceBaseline;

const SLOWDOWN: Param = Param::real(
    "slowdown",
    0.5,
    "m/s²",
    0.0..=1e6,
    "Steady loss of horizontal speed. It stops a ball and never reverses it.",
)
.with_slider(0.0..=5.0)
.main();
const CLOTH: Param = Param::real(
    "cloth",
    0.0,
    "m/s²",
    0.0..=1e6,
    "Steady loss of speed in any direction, as for balls that roll on a table seen from above.",
)
.with_slider(0.0..=2.0)
.with_visibility(Visibility::IfChanged);
const MASS_RATIO: Param = Param::real(
    "mass_ratio",
    0.0,
    "",
    0.0..=1e12,
    "If above 0, the second listed ball gets this many times the mass of the first.",
)
.with_slider(0.0..=1e8)
.with_marks(&[("1", 1.0), ("100", 1e2), ("100²", 1e4), ("100³", 1e6), ("100⁴", 1e8)])
.with_restart()
.with_visibility(Visibility::IfChanged);
const HOLD_COUNT: Param = Param::flag(
    "hold_count",
    false,
    "Stop counting collisions once two balls in a line can no longer meet, as if the far wall were not there.",
);
const CENTRE_OF_MASS: Param = Param::flag("centre_of_mass", true, "Mark the centre of mass.").cosmetic();

pub const INFO: SceneInfo = SceneInfo {
    name: "bounce",
    title: "Elastic bounce",
    hint: "Click to kick the balls toward the pointer, or drag one to throw it. Right-click adds or removes one.",
    params: &[
        MASS_RATIO,
        galton::PEG_ROWS,
        GRAVITY,
        RESTITUTION,
        SLOWDOWN,
        CLOTH,
        FRICTION,
        ROLLING,
        SPIN_RESTITUTION,
        INERTIA,
        GRAVITATION,
        SLEEP,
        COUNT.with_default(12.0).with_visibility(Visibility::IfUnlisted),
        ARROWS.main(),
        COLOR_BY_SPEED.main(),
        BallSystem::TRAILS,
        CENTRE_OF_MASS,
        PATH,
        PATHS,
        FIELD,
        FORCES,
        WIDTH,
        HEIGHT,
        RADIUS,
        RADIUS_SPREAD,
        DENSITY,
        SPEED.with_default(9.0),
        REGION_LEFT,
        REGION_RIGHT,
        REGION_BOTTOM,
        REGION_TOP,
        REGION_SLOPE,
        HOLD_COUNT,
    ],
    presets: &[
        "classic",
        "pair",
        "collision",
        "cradle",
        "cannon",
        "pi",
        "billiards",
        "galton",
        "gas",
        "brownian",
        "avalanche",
        "piston",
        "mixing",
    ],
    columns: || get_ball_columns(Mechanics::Contact),
    balls: Some(BallDefaults { color: Color::from_palette, mass: 1.0, mechanics: Mechanics::Contact }),
    flip: None,
};

pub fn build(document: &Document, params: &mut Params) -> Result<Box<dyn Scene>> {
    let mut balls = generator::resolve_listed_balls(document, params)?;
    if let ([first, second, ..], None) = (&mut balls[..], &document.state)
        && params.get(&MASS_RATIO) > 0.0
    {
        second.ball.mass = (first.ball.mass * params.get(&MASS_RATIO)).clamp(*MASS_RANGE.start(), *MASS_RANGE.end());
    }
    let has_listed_balls = !balls.is_empty();
    if params.get_integer(&COUNT) > 0 || document.parts.balls.is_none() {
        // A saved board already lists its pegs, which must not be generated a second time.
        let key = |ball: &Ball| ball.position.to_array().map(f64::to_bits);
        let listed: HashSet<_> =
            balls.iter().filter(|listed| listed.ball.fixed).map(|listed| key(&listed.ball)).collect();
        balls.extend(
            galton::generate_pegs(params, document.parts.get::<Tap>().is_empty())
                .into_iter()
                .filter(|peg| !listed.contains(&key(peg)))
                .map(Into::into),
        );
    }
    let walls = generator::build_walls(document, params);
    generator::generate_balls(&mut balls, None, &walls, document, params)?;
    let system = BallSystem::new(BounceBaseline::build_world_config(params), walls, None, balls, (document, params))?;
    BallScene::build(document, system, |system| BounceBaseline::new(system, has_listed_balls))
}

impl BallSceneState for BounceBaseline {
    const STATE_TABLE: &str = "ledger";
    const BOX_COLOR: Color = Color::from_hex(0x18a89a);

    fn build_world_config(params: &Params) -> WorldConfig {
        WorldConfig {
            gravity: params.get(&GRAVITY),
            slowdown: params.get(&SLOWDOWN),
            cloth: params.get(&CLOTH),
            ..laws::build_config(params)
        }
    }

    fn reset(&mut self, system: &BallSystem, cause: ResetCause) {
        *self = Self::new(system, self.pushed || cause == ResetCause::Parts);
    }

    fn step(&mut self, system: &mut BallSystem, params: &mut Params, progress: Progress) -> Result<(), Cancelled> {
        system.step(params, progress, |_, _| ())?;
        self.record_step(system, params.get_flag(&HOLD_COUNT));
        Ok(())
    }

    fn draw(&self, system: &BallSystem, params: &Params, canvas: &mut Canvas) {
        system.draw(params, canvas);
        galton::draw(system, params, canvas);
        self.draw_headline(system, canvas);
        if params.get_flag(&CENTRE_OF_MASS) && system.count() > 1 {
            draw_centre_of_mass(system, canvas);
        }
    }

    fn get_readouts(&self, system: &BallSystem, params: &Params) -> Vec<Readout> {
        let mut readouts = self.get_measurements(system);
        readouts.extend(self.gas.get_readouts(system, self.steps, self.get_temperature(system)));
        readouts.extend(galton::get_readout(system, params, self.pushed));
        readouts.extend(system.get_readouts());
        readouts.extend(momenta::get_readouts(system));
        readouts
    }

    fn build_charts(&self, system: &BallSystem, params: &Params) -> Vec<Chart> {
        let mut over_time = momenta::build_charts(system);
        // Without gravity, the exchange of momentum between a few balls is of most interest, so its chart comes first.
        let energy_index = usize::from(momenta::are_tracked(system) && params.get(&GRAVITY) == 0.0);
        over_time.insert(energy_index, system.build_energy_chart());
        (self.piston.as_ref().map(|_| piston::build_chart()).into_iter())
            .chain(self.mixture.as_ref().map(|_| mixture::build_chart()))
            .chain(galton::build_chart(system, params))
            .chain(gas::build_chart(system, self.get_temperature(system)))
            .chain(system.build_charts())
            .chain(over_time)
            .collect()
    }
}

fn draw_centre_of_mass(system: &BallSystem, canvas: &mut Canvas) {
    let free = system.world.iterate_unordered().filter(|(_, ball, _)| !ball.fixed);
    let (moment, mass) = free.fold((DVec2::ZERO, 0.0), |(moment, mass), (_, ball, previous)| {
        (moment + previous.lerp(ball.position, canvas.blend) * ball.mass, mass + ball.mass)
    });
    if mass > 0.0 {
        let (centre, arm, color) =
            (moment / mass, canvas.view.points_to_metres(8.0), canvas.theme.text.scale_alpha(0.75));
        canvas.draw_ring(centre, 0.6 * arm, 1.2, color);
        for direction in [DVec2::X, DVec2::Y] {
            canvas.draw_line(centre - direction * arm, centre + direction * arm, 1.2, color);
        }
        canvas.draw_optional_text("centre of mass", centre + DVec2::Y * 1.2 * arm, ABOVE, 11.0, canvas.theme.muted);
    }
}
