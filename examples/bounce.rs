//! Drops a ball, and prints the height of each bounce beside the height that theory gives.
//!
//! `cargo run --example bounce`

use bouncebox::{Ball, World, dvec2};

const GRAVITY: f64 = 9.8;
const RESTITUTION: f64 = 0.8;
const DROP_HEIGHT: f64 = 8.0;
const RADIUS: f64 = 0.5;

fn main() -> bouncebox::Result<()> {
    let mut world = World::new(20.0, 10.0)?;
    world.set_parameter("gravity", GRAVITY)?;
    world.set_parameter("restitution", RESTITUTION)?;
    let id = world.add(Ball::new(dvec2(10.0, DROP_HEIGHT + RADIUS), RADIUS))?;

    println!("bounce  measured (m)  theory (m)");
    let (mut bounce_count, mut was_rising) = (0, false);
    while bounce_count < 6 {
        world.step()?;
        let ball = world.get_ball(id).expect("nothing removes the ball");
        if was_rising && ball.velocity.y <= 0.0 {
            bounce_count += 1;
            // The ball passed its highest point during the step, and has since fallen by v²/2g.
            let height = ball.position.y - RADIUS + ball.velocity.y.powi(2) / (2.0 * GRAVITY);
            let theory = DROP_HEIGHT * RESTITUTION.powi(2 * bounce_count);
            println!("{bounce_count:>6}  {height:>12.9}  {theory:>10.9}");
        }
        was_rising = ball.velocity.y > 0.0;
    }
    Ok(())
}
