//! Times bouncebox's whole step beside a leapfrog on the direct sum of the `particular` crate, which has no collisions.

use bouncebox::integrator::STEP;
use bouncebox::model::Ball;
use glam::DVec2;
use particular::math::Vec2;
use particular::prelude::*;

use crate::loads::{Load, make_cluster, make_galaxy};
use crate::{Trial, bouncebox};

pub const LOADS: [crate::Named; 2] = [("galaxy", make_galaxy), ("cluster", make_cluster)];

fn pulls(balls: &[Ball], gravitation: f64) -> Vec<Vec2> {
    let point = |ball: &Ball| {
        PointMass::new(Vec2::new(ball.position.x as f32, ball.position.y as f32), (gravitation * ball.mass) as f32)
    };
    let points: Vec<_> = balls.iter().map(point).collect();
    parallel::BruteForceSIMD::<8>.compute(ParticleSliceSystem::with(&points, &points))
}

fn particular(load: &Load, trial: Trial) -> (f64, Vec<Ball>) {
    let mut balls = load.balls.clone();
    let step = |_| {
        balls.iter_mut().for_each(|ball| ball.position += ball.velocity * (0.5 * STEP));
        for (pull, ball) in pulls(&balls, load.config.gravitation).into_iter().zip(&mut balls) {
            ball.velocity += DVec2::new(pull.x.into(), pull.y.into()) * STEP;
            ball.position += ball.velocity * (0.5 * STEP);
        }
    };
    (trial.on_threads(|| trial.time(step)), balls)
}

fn energy(balls: &[Ball], gravitation: f64) -> f64 {
    let own = |(id, ball): (usize, &Ball)| {
        let nearness: f64 = balls[..id].iter().map(|other| other.mass / ball.position.distance(other.position)).sum();
        ball.get_kinetic_energy() - gravitation * ball.mass * nearness
    };
    balls.iter().enumerate().map(own).sum()
}

pub fn compare(name: &str, load: &Load) {
    let (cores, gravitation) = (std::thread::available_parallelism().map_or(1, usize::from), load.config.gravitation);
    let times = [("particular", particular as crate::Engine), ("bouncebox", bouncebox)].map(|(engine, run)| {
        let (time, balls) = run(load, Trial::of(name, cores));
        let change = 1.0 - energy(&balls, gravitation) / energy(&load.balls, gravitation);
        println!("{name:16}{engine:10}{cores:8}{time:10.3}{change:42.1e}");
        time
    });
    println!("{name:16}bouncebox is {:.2} times as fast as particular\n", times[0] / times[1]);
}
