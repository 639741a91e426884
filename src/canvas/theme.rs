//! The dark and light colour themes.

use crate::color::Color;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Theme {
    pub dark: bool,
    /// The background outside the box.
    pub backdrop: Color,
    /// The background inside the box.
    pub floor: Color,
    pub panel: Color,

    pub wall: Color,
    pub text: Color,
    pub muted: Color,
    pub accent: Color,
    /// This is blue and `error` is orange, which are distinguishable with any colour vision deficiency.
    pub success: Color,
    pub error: Color,
}

impl Theme {
    pub const DARK: Self = Self {
        dark: true,
        backdrop: Color::from_hex(0x0e1016),
        floor: Color::from_hex(0x14171f),
        panel: Color::from_hex(0x191c25),
        wall: Color::from_hex(0x566078),
        text: Color::from_hex(0xeceef2),
        muted: Color::from_hex(0xa0a7b4),
        accent: Color::from_hex(0x1fd6b7),
        success: Color::from_hex(0x6cc3f5),
        error: Color::from_hex(0xffa53d),
    };

    pub const LIGHT: Self = Self {
        dark: false,
        backdrop: Color::from_hex(0xe9ebef),
        floor: Color::from_hex(0xffffff),
        panel: Color::from_hex(0xf7f8fa),

        wall: Color::from_hex(0x6b7280),
        text: Color::from_hex(0x0c0e12),
        muted: Color::from_hex(0x454c59),
        accent: Color::from_hex(0x00806e),
        success: Color::from_hex(0x0062a8),
        error: Color::from_hex(0xb84a00),
    };

    /// Returns the theme with `floor` tinted towards a scene's `hue`.
    pub fn with_tint(self, hue: Color) -> Self {
        Self { floor: self.floor.mix(hue, if self.dark { 0.13 } else { 0.07 }), ..self }
    }

    /// Darkens a palette `color` on the light theme, so that thin lines and text have enough contrast.
    pub fn adjust_contrast(&self, color: Color) -> Color {
        if self.dark { color } else { color.mix(Color::BLACK, 0.3) }
    }
}
