//! Flowers, petals and leaves, built from the canvas's shapes.

use std::f64::consts::TAU;

use glam::DVec2;

use crate::canvas::Canvas;
use crate::color::Color;

pub const PALETTE_NAMES: &[&str] = &["blossom", "sunset", "ocean", "meadow"];

pub struct FlowerPalette {
    pub petals: [u32; 6],
    pub centre: u32,
    pub leaves: [u32; 2],
    pub glow: u32,
}

pub const PALETTES: [FlowerPalette; 4] = [
    FlowerPalette {
        petals: [0xff8fb1, 0xffd3e0, 0xe85d9b, 0xb48cf0, 0xfff1e6, 0xffa98a],
        centre: 0xffd05a,
        leaves: [0x3fa184, 0x6cbf8a],
        glow: 0x8a3f9e,
    },
    FlowerPalette {
        petals: [0xff8a3d, 0xffc247, 0xf2545b, 0xffe3a3, 0xd9487d, 0xff9e6b],
        centre: 0x7a3420,
        leaves: [0xc2702b, 0xa3a83c],
        glow: 0xb0402a,
    },
    FlowerPalette {
        petals: [0x6cc8ff, 0xbdeaff, 0x6f8cff, 0x5fe0d0, 0xf0f7ff, 0xa99bff],
        centre: 0xffe08a,
        leaves: [0x2b8f9c, 0x3aa88f],
        glow: 0x1f5fc4,
    },
    FlowerPalette {
        petals: [0xfffdf2, 0xffd84d, 0xff6f61, 0x8fb4ff, 0xd9a3ff, 0xffb3c7],
        centre: 0xf2a71b,
        leaves: [0x4fa84f, 0x86c452],
        glow: 0x2f8a55,
    },
];

/// One ring of petals: their count, their length and width in radii, their taper, and the fraction of white mixed in.
type PetalRing = (u32, f64, f64, f32, f32);

/// For each kind of flower, its petal rings from the outside in, and the relative radius of its centre.
const FLOWERS: [(&[PetalRing], f64); 5] = [
    (&[(5, 1.0, 0.72, 0.45, 0.0)], 0.16),
    (&[(12, 1.0, 0.26, 0.3, 0.0)], 0.26),
    (&[(8, 1.0, 0.44, -0.1, 0.0), (8, 0.66, 0.32, 0.0, 0.35)], 0.14),
    (&[(6, 1.0, 0.46, -0.45, 0.0), (6, 0.45, 0.16, 0.0, 0.6)], 0.1),
    (&[(4, 0.95, 0.95, 0.5, 0.0), (4, 0.55, 0.5, 0.4, 0.3)], 0.15),
];

/// The random bits of `appearance` select the kind of flower and its colour.
pub fn draw_flower(
    canvas: &mut Canvas,
    centre: DVec2,
    size: f64,
    angle: f64,
    appearance: u32,
    opacity: f32,
    palette: &FlowerPalette,
) {
    let theme = canvas.theme;
    let shade = |color: Color| {
        if theme.dark { color } else { color.mix(Color::from_hex(palette.glow), 0.22) }.scale_alpha(opacity)
    };
    let (kind, hue) = ((appearance & 0xff) as usize % 9, (appearance >> 8 & 0xff) as usize);
    let (petal, radius) = (Color::from_hex(palette.petals[hue % 6]), 0.5 * size);
    let Some(&(rings, centre_radius)) = FLOWERS.get(kind) else {
        let axis = DVec2::from_angle(angle) * radius;
        return if kind < 7 {
            canvas.draw_petal(centre - axis * 0.55, centre + axis * 0.55, 0.7 * radius, 0.5, shade(petal))
        } else {
            let leaf = Color::from_hex(palette.leaves[hue % 2]);
            canvas.draw_petal(centre - axis * 0.8, centre + axis, 0.7 * radius, -0.55, shade(leaf));
            canvas.draw_capsule(centre - axis, centre + axis * 0.6, 0.025 * radius, shade(leaf.mix(Color::WHITE, 0.3)));
        };
    };
    for (ring, &(count, length, width, taper, lightening)) in rings.iter().enumerate() {
        let rotation = DVec2::from_angle(TAU / f64::from(count));
        let mut axis = DVec2::from_angle(angle + ring as f64 * 0.5 * TAU / f64::from(count)) * (radius * length);
        for _ in 0..count {
            canvas.draw_petal(centre, centre + axis, radius * width, taper, shade(petal.mix(Color::WHITE, lightening)));
            axis = rotation.rotate(axis);
        }
    }
    canvas.draw_ball(centre, radius * centre_radius, shade(Color::from_hex(palette.centre)));
}
