//! The parameters of `drop`, and the default ball and `FlightConfig` that are built from them.

use anyhow::{Context, Result};
use glam::DVec2;

use super::flight::FlightConfig;
use super::tracks::TRACKS;
use crate::color::Color;
use crate::integrator::Scheme;
use crate::model::keys::Mechanics;
use crate::model::listed::{BALL_MASS, get_ball_columns};
use crate::model::params::{DRAG_COEFFICIENT, GRAVITY, HEIGHT, INTEGRATOR, Param, Params, Visibility, WIDTH};
use crate::model::{Ball, BallDefaults, ListedBall, SceneInfo};
use crate::scenes::balls::drawing::{ARROWS, COLOR_BY_SPEED};
use crate::scenes::balls::generator::{
    COUNT, DENSITY, RADIUS, RADIUS_SPREAD, REGION_BOTTOM, REGION_LEFT, REGION_RIGHT, REGION_SLOPE, REGION_TOP, SPEED,
};
use crate::scenes::balls::laws::RESTITUTION;
use crate::scenes::balls::{self};

pub const AIR_DENSITY: Param =
    Param::real("air_density", 0.0, "kg/m³", 0.0..=1e4, "ρ in the drag force ½·ρ·Cd·πr²·v².")
        .with_slider(0.0..=5.0)
        .with_marks(&[("Vacuum", 0.0), ("Earth's air", 1.225)])
        .main();
pub const GROWTH: Param = Param::real(
    "growth",
    0.0,
    "m/s",
    -1e3..=1e3,
    "How fast the radius grows while the ball falls. Negative shrinks it.",
)
.with_slider(-1.0..=1.0)
.with_visibility(Visibility::IfChanged);
pub const STRIDE: Param = Param::integer(
    "stride",
    1,
    1..=600,
    "Clock steps in one step of the integrator. Raise it to see a scheme's error.",
)
.with_slider(1.0..=30.0)
.with_visibility(Visibility::IfChanged);
pub const REPEAT: Param =
    Param::real("repeat", 1.5, "s", 0.0..=1e6, "After this long at rest the drop starts again; 0 means never.")
        .with_slider(0.0..=10.0);
pub const STROBE: Param = Param::real("strobe", 0.2, "s", 0.0..=1e3, "Time between strobe marks; 0 hides them.")
    .with_slider(0.0..=1.0)
    .cosmetic();
pub const OBJECT: Param = Param::choice(
    "object",
    &["custom", "cannonball", "baseball", "golf-ball", "ping-pong-ball"],
    "What is dropped when no balls are listed. `custom` uses `radius`, `mass` and `drag_coefficient`.",
)
.with_restart()
.with_visibility(Visibility::IfUnlisted);
/// Radius, mass and drag coefficient of each object after `custom`.
const OBJECTS: [[f64; 3]; 4] = [[0.09, 17.6, 0.47], [0.035, 0.15, 0.35], [0.02, 0.05, 0.25], [0.02, 0.0027, 0.47]];
pub const RELEASE_HEIGHT: Param = Param::real(
    "release_height",
    10.0,
    "m",
    0.0..=1e5,
    "Height of that object's underside at release. Above 10 m the box grows to hold it; otherwise it is lowered to fit.",
)
.with_slider(0.0..=11.0)
.with_restart()
.with_visibility(Visibility::IfUnlisted);
pub const LAUNCH_SPEED: Param = Param::real(
    "launch_speed",
    0.0,
    "m/s",
    0.0..=1e3,
    "If above 0, that object is thrown from the left at this speed, and the box grows to hold the flight.",
)
.with_slider(0.0..=40.0)
.with_restart()
.with_visibility(Visibility::IfUnlisted);
pub const LAUNCH_ANGLE: Param =
    Param::real("launch_angle", 45.0, "°", -90.0..=90.0, "How far above the level it is thrown.")
        .with_slider(0.0..=90.0)
        .with_marks(&[("15°", 15.0), ("30°", 30.0), ("45°", 45.0), ("60°", 60.0), ("75°", 75.0)])
        .with_restart()
        .with_visibility(Visibility::IfUnlisted);
pub const MASS: Param = Param { help: "Mass of the `custom` object.", ..BALL_MASS }.with_restart();

pub const INFO: SceneInfo = SceneInfo {
    name: "drop",
    title: "Gravity drop",
    hint: "Click to kick the ball toward the pointer. The ring is the exact solution. Drag a ball to throw it.",
    params: &[
        LAUNCH_ANGLE,
        LAUNCH_SPEED,
        AIR_DENSITY,
        OBJECT,
        RELEASE_HEIGHT,
        GRAVITY,
        RESTITUTION.with_default(0.0),
        RADIUS,
        MASS,
        DRAG_COEFFICIENT,
        GROWTH,
        INTEGRATOR,
        STRIDE,
        REPEAT,
        STROBE,
        TRACKS,
        ARROWS,
        COLOR_BY_SPEED,
        WIDTH,
        HEIGHT.with_default(12.0),
        COUNT,
        RADIUS_SPREAD,
        DENSITY,
        SPEED,
        REGION_LEFT,
        REGION_RIGHT,
        REGION_BOTTOM,
        REGION_TOP,
        REGION_SLOPE,
    ],
    presets: &["classic", "shrinking", "planets", "tower", "integrators", "projectile"],
    columns: || get_ball_columns(Mechanics::Flight),
    balls: Some(BallDefaults {
        // The palette's green is skipped, because it is too similar to the first ball's turquoise.
        color: |id| if id == 0 { Color::TURQUOISE } else { Color::from_palette([1, 3, 5, 4, 6, 7][(id - 1) % 6]) },
        mass: 1.0,
        mechanics: Mechanics::Flight,
    }),
    flip: None,
};

pub fn build_config(params: &Params) -> FlightConfig {
    FlightConfig {
        size: params.get_size(),
        gravity: params.get(&GRAVITY),
        restitution: params.get(&RESTITUTION),
        air_density: params.get(&AIR_DENSITY),
        drag_coefficient: params.get(&DRAG_COEFFICIENT),
        growth: params.get(&GROWTH),
        scheme: Scheme::ALL[params.get_integer(&INTEGRATOR)],
    }
}

/// Builds the ball that is dropped when none is listed. Updates the box size and the release height in `params` to the
/// values actually used.
pub fn build_default_ball(params: &mut Params) -> Result<ListedBall> {
    let size = params.get_size();
    let custom_radius = params.get_explicit(&RADIUS).unwrap_or(params.get(&RADIUS).min(0.25 * size.min_element()));
    let object = params.get_integer(&OBJECT).checked_sub(1).map(|index| OBJECTS[index]);
    let (radius, mass) = object.map_or((custom_radius, params.get(&MASS)), |[radius, mass, _]| (radius, mass));
    let top = params.get(&RELEASE_HEIGHT) + 2.0 * radius;
    if top > size.y && params.get(&RELEASE_HEIGHT) > RELEASE_HEIGHT.default {
        for (side, length) in [(&WIDTH, size.x), (&HEIGHT, size.y)] {
            params.set(side, (1.05 * top * length / size.y).ceil().min(*side.limits.end()));
        }
    }
    let (speed, (sine, cosine)) = (params.get(&LAUNCH_SPEED), libm::sincos(params.get(&LAUNCH_ANGLE).to_radians()));
    if speed > 0.0 && params.get(&GRAVITY) > 0.0 {
        // The box fits a throw at any angle, so that throws can be compared in one picture.
        let max_rise = 0.5 * speed * speed / params.get(&GRAVITY);
        let required_size = [2.0 * (max_rise * (max_rise + top)).sqrt() + 2.0 * radius, max_rise + top];
        for (side, length) in [&WIDTH, &HEIGHT]
            .into_iter()
            .zip(required_size)
            .filter(|&(side, required)| required > params.get(side))
            .collect::<Vec<_>>()
        {
            params.set(side, (1.05 * length).ceil().min(*side.limits.end()));
        }
    }
    let size = params.get_size();
    let position = DVec2::new(
        if speed > 0.0 { radius } else { 0.5 * size.x },
        (params.get(&RELEASE_HEIGHT) + radius).min(size.y - radius).max(0.0),
    );
    if top > size.y {
        params.set(&RELEASE_HEIGHT, (position.y - radius).max(0.0));
    }
    let ball = Ball { position, velocity: DVec2::new(cosine, sine) * speed + 0.0, radius, mass, ..Ball::default() };
    balls::check_fit(&ball, size).context("the ball does not fit")?;
    Ok(ListedBall { drag_coefficient: object.map(|[.., coefficient]| coefficient), ..ball.into() })
}
