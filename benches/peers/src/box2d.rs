//! A load in Box2D 3, through its C interface.

use bouncebox::model::Ball;
use boxdd_sys::ffi::*;
use glam::DVec2;

use crate::{Load, Outline, SUB_STEPS, Trial, ends, outlines, slabs};

fn narrow(vector: DVec2) -> b2Vec2 {
    b2Vec2 { x: vector.x as f32, y: vector.y as f32 }
}

pub fn run(load: &Load, trial: Trial) -> (f64, Vec<Ball>) {
    // SAFETY: every id comes from this world and is used before the world is destroyed.
    unsafe {
        let mut settings = b2DefaultWorldDef();
        settings.gravity = narrow(DVec2::NEG_Y * load.config.gravity);
        settings.enableSleep = trial.sleeps;
        settings.workerCount = trial.threads as i32;
        if load.config.restitution == 1.0 {
            settings.restitutionThreshold = 0.0;
        }
        let world = b2CreateWorld(&settings);
        let mut shape = b2DefaultShapeDef();
        shape.material.friction = load.config.friction as f32;
        shape.material.restitution = load.config.restitution as f32;
        for (centre, half) in slabs(load.config) {
            let body = b2CreateBody(world, &b2BodyDef { position: narrow(centre), ..b2DefaultBodyDef() });
            b2CreatePolygonShape(body, &shape, &b2MakeBox(half.x as f32, half.y as f32));
        }
        for Outline { pivot, spin, chords } in outlines(load) {
            let type_ = if spin == 0.0 { b2BodyType_b2_staticBody } else { b2BodyType_b2_kinematicBody };
            let settings =
                b2BodyDef { type_, position: narrow(pivot), angularVelocity: spin as f32, ..b2DefaultBodyDef() };
            let body = b2CreateBody(world, &settings);
            for [point1, point2] in chords.into_iter().map(|chord| chord.map(narrow)) {
                b2CreateSegmentShape(body, &shape, &b2Segment { point1, point2 });
            }
        }
        let add = |ball: &Ball| {
            let settings = b2BodyDef {
                type_: if ball.fixed { b2BodyType_b2_staticBody } else { b2BodyType_b2_dynamicBody },
                position: narrow(ball.position),
                linearVelocity: narrow(ball.velocity),
                ..b2DefaultBodyDef()
            };
            let body = b2CreateBody(world, &settings);
            shape.density = (ball.mass / (std::f64::consts::PI * ball.radius * ball.radius)) as f32;
            b2CreateCircleShape(body, &shape, &b2Circle { center: narrow(DVec2::ZERO), radius: ball.radius as f32 });
            body
        };
        let bodies: Vec<_> = load.balls.iter().map(add).collect();
        for link in &load.links {
            let (mut rod, [first, second]) = (b2DefaultDistanceJointDef(), ends(link));
            (rod.base.bodyIdA, rod.base.bodyIdB, rod.length) = (bodies[first], bodies[second], link.length as f32);
            b2CreateDistanceJoint(world, &rod);
        }
        let time = trial.time(|_| b2World_Step(world, 1.0 / 60.0, SUB_STEPS as i32));
        let widen = |vector: b2Vec2| DVec2::new(vector.x.into(), vector.y.into());
        let read = |(&body, &ball)| Ball {
            position: widen(b2Body_GetPosition(body)),
            velocity: widen(b2Body_GetLinearVelocity(body)),
            spin: b2Body_GetAngularVelocity(body).into(),
            ..ball
        };
        let balls = bodies.iter().zip(&load.balls).map(read).collect();
        b2DestroyWorld(world);
        (time, balls)
    }
}
