//! Every ball pulls every other with G·m₁·m₂/d².
//!
//! Most pairs turn little in an interval. Their pull is evaluated once, where the balls will be at its middle, which is
//! the leapfrog method. A *close pair* turns by more. It joins its balls into one island, where it takes substeps of
//! its own (`events/close_pairs.rs`), so it costs only its own work.

mod far;

use far::{Point, sum_far_pairs};
use fearless_simd::Level;
use glam::DVec2;

use super::body::Body;
use super::config::SOLVER;
use super::system::{Adjacency, System};
use super::world_config::WorldConfig;
use crate::integrator::{Motion, STEP};

pub const MAX_GRAVITATING_COUNT: usize = 4096;

/// The law between two balls.
#[derive(Clone, Copy, Debug)]
pub struct PairLaw {
    /// G times each mass.
    pub masses: [f64; 2],
    /// Within this distance the pull falls linearly to zero, so that it is finite.
    core: f64,
    /// The distance at which they touch; zero if balls pass through each other.
    pub reach: f64,
}

impl PairLaw {
    #[inline(always)]
    pub fn new([first, second]: [&Body; 2], config: &WorldConfig) -> Self {
        let radii = first.radius + second.radius;
        let (core, reach) = if config.collisions {
            (SOLVER.solid_core_radius * radii, radii)
        } else {
            (SOLVER.point_core_radius * radii, 0.0)
        };
        Self { masses: [first.mass, second.mass].map(|mass| config.gravitation * mass), core, reach }
    }

    /// The first ball's acceleration for each unit of the second's G·m, where the second is at `offset` from it.
    #[inline(always)]
    pub fn get_field(&self, offset: DVec2) -> DVec2 {
        let square = offset.length_squared().max(self.core * self.core);
        offset * (square * square.sqrt()).recip()
    }

    /// The potential energy divided by G·m₁·m₂.
    fn get_potential(&self, distance: f64) -> f64 {
        if distance >= self.core { -distance.recip() } else { (0.5 * (distance / self.core).powi(2) - 1.5) / self.core }
    }

    /// The rate, in radians a second, at which the pull changes for a pair with this `relative` motion.
    #[inline(always)]
    pub fn get_turn_rate(&self, relative: Motion) -> f64 {
        self.get_turn_rate_squared(relative).sqrt()
    }

    #[inline(always)]
    pub fn get_turn_rate_squared(&self, relative: Motion) -> f64 {
        let square = relative.position.length_squared().max(self.core * self.core);
        let by_pull = (self.masses[0] + self.masses[1]) / square.sqrt();
        by_pull.max(relative.velocity.length_squared() * SOLVER.fly_by_substep_factor.powi(-2)) / square
    }
}

/// Gravitation for one interval of one system. It is empty in a world without gravitation.
#[derive(Clone, Debug, Default)]
pub struct Gravitation {
    /// By id: the acceleration from all but the `pairs`.
    pub pulls: Vec<DVec2>,
    /// The close pairs, as ball ids.
    pub pairs: Vec<[u32; 2]>,
    /// Radians: how far a close pair may turn in one of its substeps.
    pub max_turn: f64,
    /// The `pairs` at each id.
    pub adjacency: Adjacency,
}

/// The balls from id `first_id`, as they will be after `time`. The magnets before that have no part in gravitation.
fn make_points(system: &System, config: &WorldConfig, first_id: usize, time: f64) -> Vec<Point> {
    let bodies = (first_id..system.bodies.len()).map(|id| system.get_body(id));
    let drift = bodies.clone().map(|body| body.motion.velocity).sum::<DVec2>() / bodies.len() as f64;
    let [by_pull, by_speed] = SOLVER.far_pair_turn_steps.map(|steps| steps * STEP);
    let min_reach = if bodies.len() <= SOLVER.max_all_near_count { config.size.length() } else { 0.0 };
    let make_point = |body: &Body| {
        let (Motion { position, velocity }, mass) = (body.motion, config.gravitation * body.mass);
        let reach = libm::cbrt(mass * by_pull * by_pull) + velocity.distance(drift) * by_speed;
        Point { position: position + velocity * time, mass, reach: min_reach + reach + body.radius }
    };
    bodies.map(make_point).collect()
}

/// The potential energy of gravitation among the balls from id `first_id`. It is zero at infinite distance.
pub fn get_binding_energy(system: &System, config: &WorldConfig, first_id: usize, simd: Level) -> f64 {
    if config.gravitation == 0.0 || system.bodies.len() < first_id + 2 {
        return 0.0;
    }
    let far = sum_far_pairs::<true>(&make_points(system, config, first_id, 0.0), simd);
    let get_energy = |pair: &[u32; 2]| get_pair_energy(pair.map(|it| system.get_body(first_id + it as usize)), config);
    far.near.iter().map(get_energy).sum::<f64>() - far.binding / config.gravitation
}

/// The potential energy of two balls.
pub fn get_pair_energy(bodies: [&Body; 2], config: &WorldConfig) -> f64 {
    let law = PairLaw::new(bodies, config);
    law.masses[0] * bodies[1].mass * law.get_potential(bodies[0].motion.position.distance(bodies[1].motion.position))
}

impl Gravitation {
    /// Sums the far pairs of one step in f32, and lists the near ones.
    pub fn sum_far_pairs(system: &System, config: &WorldConfig, first_id: usize, simd: Level) -> Self {
        if config.gravitation == 0.0 || system.bodies.len() < first_id + 2 {
            return Self::default();
        }
        let points = make_points(system, config, first_id, 0.5 * STEP);
        let (sum, [min_turn, max_turn]) = (sum_far_pairs::<false>(&points, simd), SOLVER.near_pair_turn);
        let trios = points.len() as f64 / 3.0;
        Self {
            pulls: std::iter::repeat_n(DVec2::ZERO, first_id).chain(sum.accelerations).collect(),
            pairs: sum.near.into_iter().map(|pair| pair.map(|index| index + first_id as u32)).collect(),
            max_turn: (min_turn * libm::pow(trios, SOLVER.near_pair_turn_exponent)).clamp(min_turn, max_turn),
            adjacency: Adjacency::default(),
        }
    }

    /// Adds to the pulls, in f64, the pairs that turn little in `duration`. Those that remain are the close pairs.
    pub fn select_close_pairs(&self, system: &System, config: &WorldConfig, duration: f64) -> Self {
        let mut close = Self { pulls: self.pulls.clone(), max_turn: self.max_turn, ..Self::default() };
        let mut is_deflected = vec![false; self.pulls.len()];
        // Measured at the middle, the choice is the same backwards in time, so the energy does not drift.
        let measure_pair = |pair: &[u32; 2]| {
            let bodies = pair.map(|id| system.get_body(id as usize));
            let (law, middle) = (
                PairLaw::new(bodies, config),
                (bodies[1].motion - bodies[0].motion).extrapolate(DVec2::ZERO, 0.5 * duration),
            );
            let is_constrained = bodies.iter().any(|body| body.state.is_supported || system.has_links(body));
            if law.get_turn_rate_squared(middle) * duration * duration > self.get_max_turn(is_constrained).powi(2) {
                pair.iter().for_each(|&id| is_deflected[id as usize] = true);
            }
            (law.masses, law.get_field(middle.position))
        };
        let measures: Vec<_> = self.pairs.iter().map(measure_pair).collect();
        for (&pair, (masses, field)) in self.pairs.iter().zip(measures) {
            // A ball that is deflected will not be where its other pairs were measured.
            if pair.iter().any(|&id| is_deflected[id as usize]) {
                close.pairs.push(pair);
            } else {
                close.pulls[pair[0] as usize] += field * masses[1];
                close.pulls[pair[1] as usize] -= field * masses[0];
            }
        }
        close.adjacency.rebuild((0..).zip(&close.pairs).flat_map(|(index, pair)| pair.map(|id| (id, index))));
        close
    }

    /// The radians that a pair may turn in a substep. Each of those costs a solve if a constraint holds one of its
    /// balls.
    pub fn get_max_turn(&self, is_constrained: bool) -> f64 {
        if is_constrained { self.max_turn.max(SOLVER.constrained_pair_turn) } else { self.max_turn }
    }

    /// The acceleration of ball `id` from all but the close pairs.
    #[inline(always)]
    pub fn get_pull(&self, id: u32) -> DVec2 {
        self.pulls.get(id as usize).map_or(DVec2::ZERO, |pull| pull.clamp_length_max(SOLVER.max_acceleration))
    }

    /// For each close pair of `body`: its law, with `body` first, and the other ball's relative motion.
    pub fn get_close_pairs(
        &self,
        body: &Body,
        system: &System,
        config: &WorldConfig,
    ) -> impl Iterator<Item = (PairLaw, Motion)> {
        self.adjacency.get_edges(body.id).iter().map(move |&pair| {
            let [first, second] = self.pairs[pair as usize];
            let other = system.get_body((first + second - body.id) as usize);
            (PairLaw::new([body, other], config), other.motion - body.motion)
        })
    }
}
