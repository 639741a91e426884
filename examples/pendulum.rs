//! Measures a pendulum's period at several amplitudes, and prints each beside the exact theory.
//!
//! `cargo run --example pendulum`

use bouncebox::{Ball, Link, World, dvec2};

const LENGTH: f64 = 3.0;

fn main() -> bouncebox::Result<()> {
    println!("amplitude (°)  measured (s)  theory (s)");
    for amplitude in [5.0f64, 30.0, 60.0, 90.0, 150.0] {
        let mut world = World::new(10.0, 10.0)?;
        let (pivot, (sine, cosine)) = (dvec2(5.0, 5.0), amplitude.to_radians().sin_cos());
        let bob = world.add(Ball::new(pivot + LENGTH * dvec2(sine, -cosine), 0.2))?;
        world.add(Link::new_rod(pivot, bob))?;
        world.run_for(15.0)?;

        let period = world.measure("period")?;
        let (measured, theory) = period.value.zip(period.theory).expect("15 s is more than one period");
        println!("{amplitude:>13}  {measured:>12.6}  {theory:>10.6}");
    }
    Ok(())
}
