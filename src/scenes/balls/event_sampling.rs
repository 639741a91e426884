//! Collects a [`BallSystem`]'s events for sound and effects. It samples, so the cost does not grow with the ball count.

use glam::DVec2;

use super::BallSystem;
use crate::model::Ball;
use crate::scenes::events::{ImpactEvent, SAMPLE_SIZE, SceneEvent, SceneEvents, sample_indices};

pub fn sample_events(system: &BallSystem, size: DVec2, events: &mut SceneEvents) {
    let (world, impacts) = (&system.world, system.world.impacts());
    let impact_events =
        sample_indices(impacts.len(), SAMPLE_SIZE).map(|index| &impacts[index]).map(|impact| ImpactEvent {
            ball: Ball { position: impact.motion.position, ..world.ball(impact.ball as usize) },
            velocity_change: impact.motion.velocity - impact.before,
            time: impact.time,
        });
    let balls = || sample_indices(world.len(), SAMPLE_SIZE);
    events.add_impacts(impact_events.collect(), impacts.len(), balls().map(|index| world.ball(index)), size);
    let rolling = balls().filter(|&index| world.is_supported(index)).map(|index| world.ball(index).velocity);
    let speed = rolling.map(DVec2::length_squared).sum::<f64>().sqrt() / size.y;
    events.rolling_speed = events.rolling_speed.max(speed as f32);
    system.drained_sample.iter().for_each(|&(position, color)| events.add_event(position, SceneEvent::Drain(color)));
}
