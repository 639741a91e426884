//! A load in Rapier.

use bouncebox::model::Ball;
use glam::DVec2;
use rapier2d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle, RopeJoint, Vector};

use crate::{Load, Outline, SUB_STEPS, Trial, ends, outlines, slabs};

fn narrow(vector: DVec2) -> Vector {
    Vector::new(vector.x as f32, vector.y as f32)
}

pub fn run(load: &Load, trial: Trial) -> (f64, Vec<Ball>) {
    trial.on_threads(|| {
        let mut world = PhysicsWorld::new();
        world.gravity = narrow(DVec2::NEG_Y * load.config.gravity);
        world.integration_parameters.num_solver_iterations = SUB_STEPS;
        let surfaced = |shape: ColliderBuilder| {
            shape.friction(load.config.friction as f32).restitution(load.config.restitution as f32)
        };
        for (centre, half) in slabs(load.config) {
            let slab = ColliderBuilder::cuboid(half.x as f32, half.y as f32);
            world.insert(RigidBodyBuilder::fixed().translation(narrow(centre)), surfaced(slab));
        }
        for Outline { pivot, spin, chords } in outlines(load) {
            let body =
                if spin == 0.0 { RigidBodyBuilder::fixed() } else { RigidBodyBuilder::kinematic_velocity_based() };
            let body = world.bodies.insert(body.translation(narrow(pivot)).angvel(spin as f32));
            for [from, to] in chords {
                let chord = surfaced(ColliderBuilder::segment(narrow(from), narrow(to)));
                world.colliders.insert_with_parent(chord, body, &mut world.bodies);
            }
        }
        let add = |ball: &Ball| {
            let body = if ball.fixed { RigidBodyBuilder::fixed() } else { RigidBodyBuilder::dynamic() };
            let body = body.translation(narrow(ball.position)).linvel(narrow(ball.velocity));
            world
                .insert(
                    body.can_sleep(trial.sleeps),
                    surfaced(ColliderBuilder::ball(ball.radius as f32).mass(ball.mass as f32)),
                )
                .0
        };
        let bodies: Vec<_> = load.balls.iter().map(add).collect();
        // It has no rod, and a rope is the nearest thing.
        for link in &load.links {
            let [first, second] = ends(link).map(|id| bodies[id]);
            world.insert_impulse_joint(first, second, RopeJoint::new(link.length as f32));
        }
        let time = trial.time(|_| world.step());
        let widen = |vector: Vector| DVec2::new(vector.x.into(), vector.y.into());
        let read = |(&handle, &ball): (&RigidBodyHandle, &Ball)| {
            let body = &world.bodies[handle];
            Ball {
                position: widen(body.translation()),
                velocity: widen(body.linvel()),
                spin: body.angvel().into(),
                ..ball
            }
        };
        (time, bodies.iter().zip(&load.balls).map(read).collect())
    })
}
