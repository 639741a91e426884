//! A seeded generator of random numbers and scene files.

use glam::DVec2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

pub struct SceneGenerator(Xoshiro256PlusPlus);

impl SceneGenerator {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn sample_uniform(&mut self, low: f64, high: f64) -> f64 {
        self.0.random_range(low..high)
    }

    /// Returns a value from `low` to `high` whose logarithm is uniformly distributed.
    pub fn sample_log_uniform(&mut self, low: f64, high: f64) -> f64 {
        self.sample_uniform(low.ln(), high.ln()).exp()
    }

    pub fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    /// Returns `special` with probability ½, and otherwise a uniform value from `low` to `high`. Many theories apply
    /// only at special values, such as zero friction.
    pub fn sample_special_or_uniform(&mut self, special: f64, low: f64, high: f64) -> f64 {
        let other = self.sample_uniform(low, high);
        self.choose(&[special, other])
    }

    /// Returns the TOML for 1 to `max_count` balls anywhere in a box. They may overlap each other or a wall.
    pub fn generate_balls(&mut self, max_count: usize, [width, height]: [f64; 2], speed: f64) -> String {
        let count = self.0.random_range(1..=max_count);
        let mut format_ball = |_| {
            let (x, y, radius) = (
                self.sample_uniform(0.0, width),
                self.sample_special_or_uniform(0.5, 0.0, height),
                self.sample_special_or_uniform(0.5, 0.02, 0.7),
            );
            let (vx, vy, mass) = (
                self.sample_special_or_uniform(0.0, -speed, speed),
                self.sample_special_or_uniform(0.0, -speed, speed),
                self.sample_log_uniform(0.1, 100.0),
            );
            format!("[[balls]]\nposition = [{x}, {y}]\nvelocity = [{vx}, {vy}]\nradius = {radius}\nmass = {mass}\n")
        };
        (0..count).map(&mut format_ball).collect()
    }

    /// Returns a scene file of 8 m × 6 m with parts of every kind, whose balls do not overlap initially.
    pub fn generate_mixed_scene(&mut self) -> String {
        let scene = self.choose(&["workshop", "workshop", "bounce", "magnet"]);
        let (friction, restitution, gravitation) = (
            self.sample_special_or_uniform(0.0, 0.0, 1.0),
            self.sample_special_or_uniform(1.0, 0.0, 1.0),
            self.choose(&[0.0, 0.0, 0.3, 3.0]),
        );
        let mut text = format!(
            "scene = '{scene}'\n[params]\nwidth = 8\nheight = 6\nfriction = {friction}\nrestitution = {restitution}\ngravitation = {gravitation}\n"
        );
        text += if scene == "magnet" { "strength = 20\nmagnet_x = 7.5\nmagnet_y = 5.5\n" } else { "" };
        let sample_point =
            |generator: &mut Self| DVec2::new(generator.sample_uniform(0.3, 7.7), generator.sample_uniform(0.3, 5.7));
        let count = self.choose(&[2, 3, 5, 10, 20, 40]);
        let mut positions = Vec::new();
        for cell in 0..count {
            let (radius, mass, speed) = (
                self.sample_log_uniform(0.05, 0.3),
                self.sample_log_uniform(0.1, 10.0),
                self.sample_special_or_uniform(0.0, 0.0, 6.0),
            );
            let position =
                DVec2::new(f64::from(cell % 10), f64::from(cell / 10)) * 0.75 + 0.6 + self.sample_uniform(-0.05, 0.05);
            positions.push(position);
            let (velocity, fixed) =
                (DVec2::from_angle(self.sample_uniform(0.0, 6.3)) * speed, self.sample_uniform(0.0, 1.0) < 0.1);
            text += &format!(
                "[[balls]]\nposition = {position}\nvelocity = {velocity}\nradius = {radius}\nmass = {mass}\nfixed = {fixed}\n"
            );
        }
        for _ in 0..self.0.random_range(0..=count + 2) {
            let to = self.0.random_range(0..count);
            let other = (to + self.choose(&[1, 1, 1, 10, 3]) % (count - 1).max(1) + u32::from(count <= 11)) % count;
            let (anchor, is_anchored) = (sample_point(self), other == to || self.sample_uniform(0.0, 1.0) < 0.25);
            let (from, start) =
                if is_anchored { (anchor.to_string(), anchor) } else { (other.to_string(), positions[other as usize]) };
            let (stiffness, damping) =
                (self.sample_log_uniform(1.0, 1e5), self.sample_special_or_uniform(0.0, 0.0, 20.0));
            let kind = match self.choose(&["rod", "rope", "slack", "spring"]) {
                "spring" => format!("'spring'\nstiffness = {stiffness}\ndamping = {damping}"),
                "slack" => format!(
                    "'rope'\nlength = {}",
                    start.distance(positions[to as usize]) * self.sample_uniform(1.0, 1.6)
                ),
                kind => format!("'{kind}'"),
            };
            text += &format!("[[links]]\nfrom = {from}\nto = {to}\nkind = {kind}\n");
        }
        for index in 0..self.choose(&[0, 0, 1, 3]) {
            let (law, strength) =
                (self.choose(&["inverse", "inverse-square", "gravity", "spring"]), self.sample_uniform(-10.0, 30.0));
            let (x, range) = (1.0 + 2.0 * f64::from(index), self.sample_uniform(1.0, 4.0));
            text +=
                &format!("[[magnets]]\nposition = [{x}, 4.5]\nlaw = '{law}'\nstrength = {strength}\nrange = {range}\n");
        }
        for _ in 0..self.choose(&[0, 1, 2]) {
            let (position, velocity, rate, radius) = (
                sample_point(self),
                sample_point(self) - 4.0,
                self.sample_log_uniform(1.0, 30.0),
                self.sample_log_uniform(0.05, 0.2),
            );
            text += &format!(
                "[[taps]]\nposition = {position}\nvelocity = {velocity}\nspread = 40\nrate = {rate}\ntotal = 40\nradius = {radius}\nmass = 1\n"
            );
        }
        for _ in 0..self.choose(&[0, 1, 2]) {
            let (corner, drain) = (sample_point(self) - 1.0, self.choose(&[true, false]));
            text += &format!(
                "[[zones]]\nfrom = {corner}\nto = {}\ndrain = {drain}\n",
                corner + self.sample_uniform(0.1, 1.5)
            );
        }
        text + self.choose(&[
            "",
            "[[walls]]\npoints = [[1, 3.6], [3, 3.4], [6, 3.9]]\nsmooth = true",
            "[[walls]]\npoints = [[6, 4.2], [7, 4.2]]\nspin = 2",
        ])
    }
}
