//! The window's icon: the turquoise ball, lit from the top left.

use glam::Vec2;
use macroquad::miniquad::conf::Icon;

use crate::color::Color;

pub fn draw_icon() -> Icon {
    Icon { small: draw_ball(), medium: draw_ball(), big: draw_ball() }
}

fn draw_ball<const BYTES: usize>() -> [u8; BYTES] {
    let (mut bytes, side) = ([0; BYTES], (BYTES / 4).isqrt());
    for (index, pixel) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
        let radius = 0.47 * side as f32;
        let offset = (Vec2::new((index % side) as f32, (index / side) as f32) + 0.5 - 0.5 * side as f32) / radius;
        let light_distance = offset.distance(Vec2::splat(-0.35));
        let lit = Color::TURQUOISE.mix(Color::WHITE, (0.8 - 1.8 * light_distance).max(0.0));
        let shaded = lit.mix(Color::BLACK, (0.3 * light_distance * light_distance).min(1.0));
        *pixel = shaded.scale_alpha(((1.0 - offset.length()) * radius + 0.5).max(0.0)).0;
    }
    bytes
}
