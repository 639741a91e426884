//! Magnet pull: iron balls on a table, seen from above, and a central force that can be dragged.
//!
//! The scene's own magnet is a part like any listed one, but the parameters describe it.

use anyhow::Result;
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::Scene;
use super::ball_scene::{BallScene, BallSceneState, ResetCause, is_holding_magnet};
use super::balls::assumptions::{Assumptions, Law};
use super::balls::drawing::{ARROWS, COLOR_BY_SPEED};
use super::balls::generator::{
    self, COUNT, DENSITY, RADIUS, RADIUS_SPREAD, REGION_BOTTOM, REGION_LEFT, REGION_RIGHT, REGION_SLOPE, REGION_TOP,
    SPEED,
};
use super::balls::laws::{self, FRICTION, GRAVITATION, INERTIA, RESTITUTION, ROLLING, SLEEP, SPIN_RESTITUTION};
use super::balls::parts::magnet::{FIELD, FORCES};
use super::balls::periods::Orbit;
use super::balls::trails::{PATH, PATHS};
use super::balls::{BallList, BallSystem, Energies, EnergyBaseline, MAX_WATCHED_COUNT};
use crate::canvas::Canvas;
use crate::color::Color;
use crate::integrator::Motion;
use crate::model::input::Pointer;
use crate::model::keys::Mechanics;
use crate::model::listed::get_ball_columns;
use crate::model::params::{HEIGHT, Param, Params, Visibility, WIDTH};
use crate::model::part::to_identifier;
use crate::model::{Ball, BallDefaults, Document, ForceLaw, ListedBall, Magnet, PartKind, SceneInfo, magnet};
use crate::physics::{Attractor, MouseJoint, PhysicsWorld, Well, WorldConfig};
use crate::progress::{Cancelled, Progress};
use crate::readouts::{Chart, Readout, Reason, Series, SeriesData, sample_curve};

const STRENGTH: Param = magnet::STRENGTH.main();
const RANGE: Param = magnet::RANGE.main();
const LAW: Param = magnet::LAW.main();
const DAMPING: Param =
    Param::real("damping", 0.3, "/s", 0.0..=1e4, "Velocity decays as exp(−damping·t).").with_slider(0.0..=5.0).main();
const COLLISIONS: Param =
    Param::flag("collisions", true, "When off, balls pass through each other. The magnet stays solid.")
        .with_visibility(Visibility::IfChanged);
const MAGNET_X: Param =
    Param::real("magnet_x", 5.5, "m", 0.0..=1e5, "Where the magnet is, from the left. It is kept on the table.")
        .with_slider(0.0..=8.0);
const MAGNET_Y: Param =
    Param::real("magnet_y", 3.5, "m", 0.0..=1e5, "Where the magnet is, from the bottom.").with_slider(0.0..=6.0);
const MAGNET_RADIUS: Param = Param { name: "magnet_radius", ..magnet::RADIUS };

/// x, y, radius and mass, on a table of the default size.
const DEFAULT_BALLS: [[f64; 4]; 7] = [
    [3.0, 3.0, 0.25, 50.0],
    [3.8, 2.2, 0.25, 50.0],
    [3.75, 2.7, 0.25, 50.0],
    [2.0, 4.0, 0.55, 100.0],
    [2.5, 3.5, 0.15, 50.0],
    [4.5, 1.5, 0.1, 10.0],
    [6.0, 0.75, 0.75, 50.0],
];
const TABLE_SIZE: DVec2 = DVec2::new(8.0, 6.0);
const IRON: Color = Color::from_hex(0xaab6c6);
/// The world index of the scene's own magnet.
const MAGNET_INDEX: usize = 0;

pub const INFO: SceneInfo = SceneInfo {
    name: "magnet",
    title: "Magnet pull",
    hint: "Drag the magnet; F flips it. Drag a ball to throw it. Right-click adds or removes one.",
    params: &[
        STRENGTH,
        RANGE,
        LAW,
        DAMPING,
        RESTITUTION.with_default(0.3),
        FRICTION,
        ROLLING,
        SPIN_RESTITUTION,
        INERTIA,
        GRAVITATION,
        SLEEP,
        COLLISIONS,
        FIELD,
        FORCES,
        ARROWS,
        COLOR_BY_SPEED,
        BallSystem::TRAILS,
        PATH,
        PATHS,
        MAGNET_X,
        MAGNET_Y,
        MAGNET_RADIUS,
        WIDTH.with_default(TABLE_SIZE.x),
        HEIGHT.with_default(TABLE_SIZE.y),
        COUNT,
        RADIUS.with_default(0.25),
        RADIUS_SPREAD,
        DENSITY.with_default(250.0),
        SPEED,
        REGION_LEFT,
        REGION_RIGHT,
        REGION_BOTTOM,
        REGION_TOP,
        REGION_SLOPE,
    ],
    presets: &["classic", "gentle", "repel", "spring", "orbits", "filings"],
    columns: || get_ball_columns(Mechanics::Contact),
    balls: Some(BallDefaults { color: |_| IRON, mass: 50.0, mechanics: Mechanics::Contact }),
    flip: Some(STRENGTH),
};

/// Until something has touched, the laws of contact cannot have changed the energy.
const ENERGY_BEFORE_CONTACT: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Wall, PartKind::Magnet, PartKind::Zone],
    laws: &[
        Law::Gravitation,
        Law::Inelasticity,
        Law::MixedRestitution,
        Law::Friction,
        Law::RollingResistance,
        Law::PassThrough,
        Law::WallMotion,
        Law::Belt,
    ],
    ..EnergyBaseline::CONSERVATION
};

/// The conditions for measuring orbits. Damping, a contact or the mouse joint withdraws only their theory.
const KEPLER_ORBITS: Assumptions = Assumptions {
    parts: &[PartKind::Ball, PartKind::Wall, PartKind::Magnet, PartKind::Tap, PartKind::Zone],
    laws: &[
        Law::Inelasticity,
        Law::MixedRestitution,
        Law::Friction,
        Law::RollingResistance,
        Law::Damping,
        Law::PassThrough,
        Law::WallMotion,
        Law::Belt,
        Law::Drain,
        Law::MouseJoint,
    ],
    reasons: &[],
};

/// The initial conditions for theory: the state when the user last changed the scene.
#[derive(Clone, Serialize, Deserialize)]
struct MagnetBaseline {
    #[serde(flatten)]
    energy: EnergyBaseline,
    /// False once there has been an impact or a resting contact.
    untouched: bool,

    orbits: Vec<Orbit>,
}

fn build_magnet(params: &Params) -> Magnet {
    Magnet {
        position: DVec2::new(params.get(&MAGNET_X), params.get(&MAGNET_Y)),
        radius: params.get(&MAGNET_RADIUS),
        law: ForceLaw::ALL[params.get_integer(&LAW)],
        strength: params.get(&STRENGTH),
        range: params.get(&RANGE),
        ..Magnet::default()
    }
}

pub fn build(document: &Document, params: &mut Params) -> Result<Box<dyn Scene>> {
    let mut balls = generator::resolve_listed_balls(document, params)?;
    if generator::is_default(document, params) {
        let scale = (params.get_size() / TABLE_SIZE).min_element().min(1.0);
        let ball = |[x, y, radius, mass]: [f64; 4]| Ball {
            position: DVec2::new(x, y) * scale,
            radius: radius * scale,
            mass,
            color: IRON,
            ..Ball::default()
        };
        balls.extend(DEFAULT_BALLS.map(ball).map(ListedBall::from));
    }
    let walls = generator::build_walls(document, params);
    generator::generate_balls(&mut balls, Some(&build_magnet(params)), &walls, document, params)?;
    let config = MagnetBaseline::build_world_config(params);
    let system = BallSystem::new(config, walls, Some(build_magnet(params)), balls, (document, params))?;
    BallScene::build(document, system, MagnetBaseline::from_system)
}

fn get_well(system: &BallSystem) -> Well {
    system.world.wells().next().expect("the table always has its magnet")
}

impl MagnetBaseline {
    fn from_system(system: &BallSystem) -> Self {
        let (world, well) = (&system.world, get_well(system));
        let is_two_body = world.magnet_count() == 1 && KEPLER_ORBITS.are_met_by(system);
        let is_watched = system.count() <= MAX_WATCHED_COUNT && well.attractor.law == ForceLaw::Gravity && is_two_body;
        let orbit = |Ball { position, velocity, radius, .. }| {
            let valid_distances =
                if world.config().has_drag() { 0.0..0.0 } else { well.radius + radius..well.get_edge(radius) };
            Orbit::new(Motion { position: position - well.centre, velocity }, well.attractor.strength, valid_distances)
        };
        let orbits = (0..system.count()).take_while(|_| is_watched).map(|id| orbit(system.get_ball(id))).collect();
        Self { energy: EnergyBaseline::from_world(world), untouched: true, orbits }
    }

    /// Returns the initial energy, or the reason why it may not be conserved.
    fn get_conserved_energy(&self, system: &BallSystem) -> Result<f64, Reason> {
        let assumptions = if self.untouched { ENERGY_BEFORE_CONTACT } else { EnergyBaseline::CONSERVATION };
        let energy = self.energy.get_conserved_energy(&assumptions, system);
        // Here the pointer usually carries the magnet, not a ball.
        energy.map_err(|reason| if reason == Reason::BallCarried { Reason::PartCarried } else { reason })
    }
}

impl BallSceneState for MagnetBaseline {
    const STATE_TABLE: &str = "baseline";
    const BOX_COLOR: Color = Color::from_hex(0x8a4fd8);

    fn build_world_config(params: &Params) -> WorldConfig {
        WorldConfig {
            damping: params.get(&DAMPING),
            collisions: params.get_flag(&COLLISIONS),
            ..laws::build_config(params)
        }
    }

    fn reset(&mut self, system: &BallSystem, _: ResetCause) {
        *self = Self::from_system(system);
    }

    fn step(&mut self, system: &mut BallSystem, params: &mut Params, progress: Progress) -> Result<(), Cancelled> {
        // A revolution may take less than a step, so the orbits are sampled at every substep.
        let (orbits, first) = (&mut self.orbits, system.get_world_index(0));
        orbits.truncate(system.count());
        let offset =
            |world: &PhysicsWorld, id: usize| world.ball(first + id).position - world.ball(MAGNET_INDEX).position;
        let mut offsets: Vec<_> = (0..orbits.len()).map(|id| offset(&system.world, id)).collect();
        let first_drained = system.step(params, progress, |world, duration| {
            for (id, (orbit, before)) in orbits.iter_mut().zip(&mut offsets).enumerate() {
                orbit.record_substep(std::mem::replace(before, offset(world, id)), *before, duration);
            }
        })?;
        if let Some(id) = first_drained {
            orbits.truncate(id);
        }
        let (world, well) = (&system.world, get_well(system));
        if world.mouse_joint().is_some_and(|joint| joint.ball == MAGNET_INDEX) {
            params.set(&MAGNET_X, well.centre.x);
            params.set(&MAGNET_Y, well.centre.y);
        }
        self.energy.accuracy.record_step(world);
        self.untouched &= world.impacts().is_empty() && !self.energy.accuracy.rested;
        for (id, orbit) in orbits.iter_mut().enumerate() {
            if world.mouse_joint().is_some() || world.was_touched(first + id) {
                orbit.withdraw_theory();
            }
        }
        Ok(())
    }

    fn handle_pointer(system: &mut BallSystem, params: &mut Params, pointer: Pointer, pressed: bool) {
        if pressed {
            let position = pointer.position.clamp(DVec2::ZERO, params.get_size());
            params.set(&MAGNET_X, position.x);
            params.set(&MAGNET_Y, position.y);
        }
        if pressed || is_holding_magnet(system) && !pointer.held {
            system.set_magnet(MAGNET_INDEX, build_magnet(params), true);
        }
        if pointer.held {
            system.world.set_mouse_joint(Some(MouseJoint { ball: MAGNET_INDEX, target: pointer.position }));
        }
    }

    fn apply_param(system: &mut BallSystem, params: &Params, changed: &Param) {
        let moves_body = [MAGNET_X.name, MAGNET_Y.name, MAGNET_RADIUS.name].contains(&changed.name);
        system.set_magnet(MAGNET_INDEX, build_magnet(params), moves_body);
    }

    /// A file normally omits the mouse joint, so whatever is held is released in it, which restarts the theories.
    fn to_saved(&self, system: &BallSystem) -> Self {
        if system.world.mouse_joint().is_some() { Self::from_system(system) } else { self.clone() }
    }

    fn draw(&self, system: &BallSystem, params: &Params, canvas: &mut Canvas) {
        let focus = system.interpolate_position(MAGNET_INDEX, canvas.blend);
        for (id, orbit) in self.orbits.iter().enumerate().take(system.count()) {
            orbit.draw(canvas, focus, system.get_ball(id).color);
        }
        system.draw(params, canvas);
    }

    fn get_readouts(&self, system: &BallSystem, _: &Params) -> Vec<Readout> {
        let (well, energies) = (get_well(system), Energies::from_world(&system.world));
        let balls_in_range = system
            .iter_free_balls()
            .filter(|ball| ball.position.distance_squared(well.centre) < (well.attractor.range + ball.radius).powi(2));
        let in_range = Readout::new("in_range", "balls in range", "", balls_in_range.count() as f64).mark_main();
        let accuracy = self.energy.accuracy.check_energy_conserved();
        let orbits = self.orbits.iter().enumerate().take(system.count());
        let periods = orbits.map(|(id, orbit)| system.bind_readout(id, orbit.get_readout(accuracy)));
        periods
            .chain(system.get_readouts())
            .chain(system.ledger.get_readouts(system, energies, self.get_conserved_energy(system), 0.0))
            .chain([in_range, system.get_collision_readout()])
            .collect()
    }

    fn build_charts(&self, system: &BallSystem, _: &Params) -> Vec<Chart> {
        system.build_charts().chain([system.build_energy_chart(), build_force_chart(get_well(system))]).collect()
    }
}

fn build_force_chart(Well { attractor, radius, .. }: Well) -> Chart {
    let (min_distance, max_distance) = (radius.max(0.2 * attractor.range), attractor.range.max(2.0 * radius));
    let build_series = |(index, law): (usize, ForceLaw)| {
        let points = sample_curve(min_distance, max_distance, |distance| {
            Attractor { law, ..attractor }.get_force(distance, 1.0)
        });
        // The gravity law is drawn for a ball of 1 kg, for which it equals the inverse-square law.
        let is_selected = law == attractor.law || (law, attractor.law) == (ForceLaw::InverseSquare, ForceLaw::Gravity);
        let name = if is_selected { attractor.law.name() } else { law.name() };
        let data = if is_selected { SeriesData::Line(points) } else { SeriesData::Theory(points) };
        Series::new(&to_identifier(name), name, Color::from_palette(index), data)
    };
    let laws = [ForceLaw::Inverse, ForceLaw::InverseSquare, ForceLaw::Spring];
    Chart {
        id: "force",
        title: "Force against distance".into(),
        x_label: "distance (m)",
        y_label: if attractor.law == ForceLaw::Gravity { "force on 1 kg (N)" } else { "force (N)" },
        series: laws.into_iter().enumerate().map(build_series).collect(),
    }
}
