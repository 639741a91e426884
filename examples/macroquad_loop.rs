//! Steps and draws a world from an ordinary macroquad loop. Click to add a ball.
//!
//! `cargo run --example macroquad_loop`

use bouncebox::{Ball, Clock, Color, DVec2, Link, PartKind, Tap, Wall, World, Zone, dvec2};
use macroquad::prelude as screen;

fn build_world() -> bouncebox::Result<World> {
    let mut world = World::new(16.0, 12.0)?;
    world.add(Wall::from_points([[1.0, 10.0], [7.0, 8.0]]))?;
    world.add(Wall::from_points([[15.0, 7.0], [10.0, 5.0]]))?;
    world.add(Wall { spin: Some(1.5), ..Wall::from_points([[6.0, 3.0], [10.0, 3.0]]) })?;
    world.add(Tap { position: dvec2(2.0, 11.0), rate: 3.0, radius: Some(0.25), ..Tap::default() })?;
    world.add(Zone { from: dvec2(0.0, 0.0), to: dvec2(16.0, 0.5), drain: true, ..Zone::default() })?;
    let bob = world.add(Ball { mass: 2.0, color: Color::from_hex(0xe69f00), ..Ball::new(dvec2(14.0, 10.0), 0.6) })?;
    world.add(Link::new_rope(dvec2(10.0, 11.5), bob))?;
    Ok(world)
}

#[macroquad::main("bouncebox")]
async fn main() -> bouncebox::Result<()> {
    let (mut world, mut clock) = (build_world()?, Clock::default());
    loop {
        // Frames vary in length, but steps do not, so the motion is the same at any frame rate.
        clock.add_frame(screen::get_frame_time().into(), 1.0);
        while clock.take_step() {
            world.step()?;
        }

        // The world has y up, and the screen has y down.
        let size = world.size();
        let scale = (dvec2(screen::screen_width().into(), screen::screen_height().into()) / size).min_element();
        let to_pixels = |point: DVec2| (dvec2(point.x, size.y - point.y) * scale).as_vec2();
        if screen::is_mouse_button_pressed(screen::MouseButton::Left) {
            let (x, y) = screen::mouse_position();
            let position = dvec2(f64::from(x) / scale, size.y - f64::from(y) / scale);
            if let Err(error) = world.add(Ball::new(position, 0.4)) {
                eprintln!("{error}");
            }
        }

        screen::clear_background(screen::Color::from_hex(0x14181f));
        for id in world.iter_ids(PartKind::Wall).chain(world.iter_ids(PartKind::Link)) {
            for &[from, to] in world.trace_outline(id).array_windows() {
                let (from, to) = (to_pixels(from), to_pixels(to));
                screen::draw_line(from.x, from.y, to.x, to.y, 3.0, screen::LIGHTGRAY);
            }
        }
        for (_, ball) in world.iter_balls() {
            let centre = to_pixels(ball.position);
            screen::draw_poly(centre.x, centre.y, 48, (ball.radius * scale) as f32, 0.0, ball.color.0.into());
        }
        screen::next_frame().await;
    }
}
