//! A ball as a file lists it, and its keys.

use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::DVec2;

use crate::integrator::Scheme;
use crate::model::ball::{Ball, MASS_RANGE, MAX_ANGLE, MAX_BALL_COUNT, MAX_SPEED, MAX_SPIN, RADIUS_RANGE};
use crate::model::keys::{KeyField, Mechanics, PartKey, Value, key};
use crate::model::params::{DRAG_COEFFICIENT, FRICTION, GRAVITY, INERTIA, INTEGRATOR, Param, RESTITUTION, Visibility};
use crate::model::part::{KindInfo, Part};
use crate::model::similarity::Similarity;

/// Metres. The range extends far outside any box, because the pointer can.
pub const POSITION_RANGE: RangeInclusive<f64> = -1e9..=1e9;
pub const VELOCITY_RANGE: RangeInclusive<f64> = -MAX_SPEED..=MAX_SPEED;

pub const BALL_RADIUS: Param =
    Param::real("radius", 0.5, "m", RADIUS_RANGE, "Radius of the ball.").with_slider(0.02..=2.0);
pub const BALL_MASS: Param = Param::real("mass", 1.0, "kg", MASS_RANGE, "Mass of the ball.").with_slider(0.001..=100.0);
pub const BALL_ANGLE: Param = Param::real("angle", 0.0, "rad", -MAX_ANGLE..=MAX_ANGLE, "How far it has turned.");
pub const BALL_SPIN: Param = Param::real("spin", 0.0, "rad/s", -MAX_SPIN..=MAX_SPIN, "Anticlockwise.");

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ListedBall {
    pub ball: Ball,
    /// The file specifies no radius, so the ball takes the `radius` parameter each time the scene is built.
    pub follows_radius: bool,
    pub name: Option<Arc<str>>,
    pub gravity: Option<f64>,
    pub drag_coefficient: Option<f64>,
    pub integrator: Option<Scheme>,
}

pub type BallKey = PartKey<ListedBall>;

pub const POSITION: BallKey = PartKey {
    required: true,
    columns: &["x", "y"],
    get_max_value: |size| size,
    ..key!(
        Param::real("position", 0.0, "m", POSITION_RANGE, "Where its centre is: x and y.").main(),
        Pair,
        ball.position
    )
};
pub const VELOCITY: BallKey = PartKey {
    columns: &["vx", "vy"],
    ..key!(Param::real("velocity", 0.0, "m/s", VELOCITY_RANGE, "To the right, and upward.").main(), Pair, ball.velocity)
};

pub const SPIN: BallKey = PartKey {
    columns: &["spin"],
    mechanics: Some(Mechanics::Contact),
    get: |listed| listed.ball.spin.get().filter(|_| listed.ball.has_rotation()),
    ..key!(BALL_SPIN, Number, ball.spin)
};

/// The keys of a ball, in the order that they are written and shown.
pub const BALL_KEYS: &[BallKey] = &[
    key!(Param::label("name", "Shown beside the ball."), Text, name),
    POSITION,
    VELOCITY,
    PartKey {
        columns: &["radius"],
        get_max_value: |size| DVec2::splat(0.5 * size.min_element()),
        get: |listed| listed.ball.radius.get().filter(|_| !listed.follows_radius),
        set: |listed, value| {
            listed.follows_radius = value.is_none();
            listed.ball.radius.set(value);
        },
        ..key!(BALL_RADIUS.main(), Number, ball.radius)
    },
    PartKey { columns: &["mass"], ..key!(BALL_MASS.main(), Number, ball.mass) },
    // `angle` and `spin` are omitted until the ball has rotated, so files without spin keep their fingerprints.
    PartKey {
        columns: &["angle"],
        mechanics: Some(Mechanics::Contact),
        get: |listed| listed.ball.angle.get().filter(|_| listed.ball.has_rotation()),
        ..key!(BALL_ANGLE, Number, ball.angle)
    },
    SPIN,
    key!(Param::label("color", "Its colour."), Color, ball.color),
    key!(Param::flag("fixed", false, "Pin it as a peg, which nothing moves."), Number, ball.fixed),
    declare_override(Mechanics::Contact, key!(FRICTION.main(), Number, ball.material.friction)),
    declare_override(Mechanics::Contact, key!(RESTITUTION.main(), Number, ball.material.restitution)),
    declare_override(Mechanics::Contact, key!(INERTIA.main(), Number, ball.inertia)),
    declare_override(Mechanics::Flight, key!(GRAVITY.with_visibility(Visibility::Collapsed), Number, gravity)),
    declare_override(Mechanics::Flight, key!(DRAG_COEFFICIENT, Number, drag_coefficient)),
    declare_override(Mechanics::Flight, key!(INTEGRATOR, Number, integrator)),
];

/// Marks `key` as overriding the scene's parameter of the same name, in scenes with `mechanics`.
const fn declare_override(mechanics: Mechanics, key: BallKey) -> BallKey {
    PartKey { overrides: true, mechanics: Some(mechanics), ..key }
}

/// Returns the keys that have columns in `--state`.
pub fn get_column_keys(mechanics: Mechanics) -> impl Iterator<Item = &'static BallKey> {
    BALL_KEYS.iter().filter(move |key| !key.columns.is_empty() && key.applies_to(mechanics))
}

/// Returns the column names of a table of balls.
pub fn get_ball_columns(mechanics: Mechanics) -> Vec<&'static str> {
    ["id"].into_iter().chain(get_column_keys(mechanics).flat_map(|key| key.columns).copied()).collect()
}

impl Part for ListedBall {
    const INFO: KindInfo = KindInfo { has_unique_names: false, ..KindInfo::new("ball", "balls", MAX_BALL_COUNT) };
    const KEYS: &'static [BallKey] = BALL_KEYS;

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn transform(&mut self, similarity: &Similarity, size: DVec2) {
        let ball = &mut self.ball;
        (ball.position, ball.radius) = similarity.transform_disc(ball.position, ball.radius, size);
        ball.velocity = similarity.rotate_vector(ball.velocity);
    }

    fn get_position(&self) -> Option<DVec2> {
        Some(self.ball.position)
    }

    /// Keeps a fixed ball's velocity and spin at zero, in whichever order the keys are set.
    fn set(&mut self, key: &BallKey, value: Option<Value>) {
        (key.set)(self, value);
        if self.ball.fixed {
            (self.ball.velocity, self.ball.spin) = (DVec2::ZERO, 0.0);
        }
    }
}

impl ListedBall {
    /// Appends the values of `keys` to `row`. A key that the ball omits appends nothing.
    #[inline]
    pub fn fill_row(&self, keys: &[&BallKey], row: &mut Vec<f64>) {
        for key in keys {
            (key.get)(self).as_ref().map_or(&[][..], Value::as_numbers).iter().for_each(|&number| row.push(number));
        }
    }
}

impl From<Ball> for ListedBall {
    fn from(ball: Ball) -> Self {
        Self { ball, ..Self::default() }
    }
}
