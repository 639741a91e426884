//! Colours, and the palettes that the scenes share.

use anyhow::Context;

/// Red, green, blue and alpha, in sRGB.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Color(pub [u8; 4]);

/// Hues that also differ in lightness, after Okabe and Ito, so that colour-blind users can distinguish them. They are
/// visible on both themes.
const PALETTE: [u32; 8] = [0x56b4e9, 0xe69f00, 0x1fb58f, 0xd983b5, 0xe3cf3a, 0x4f7fe8, 0xe8692c, 0xa796f2];

impl Color {
    pub const TURQUOISE: Self = Self::from_hex(0x00ffd4);
    pub const WHITE: Self = Self::from_hex(0xffffff);
    pub const BLACK: Self = Self::from_hex(0);
    pub const STEEL: Self = Self::from_hex(0x8d99a8);

    /// Returns the opaque colour `0xRRGGBB`.
    pub const fn from_hex(rgb: u32) -> Self {
        Self([(rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8, 255])
    }

    /// Returns the palette colour at `index`, wrapping around at the end of the palette.
    pub const fn from_palette(index: usize) -> Self {
        Self::from_hex(PALETTE[index % PALETTE.len()])
    }

    /// Returns the colour at `level` on a ramp from slow (0) to fast (1), whose brightness increases monotonically.
    pub fn from_ramp(level: f32) -> Self {
        const STOPS: [u32; 5] = [0x4f6fe6, 0x9a5fd8, 0xe0568a, 0xf9933c, 0xf6d746];
        let position = level.clamp(0.0, 1.0) * 3.999;
        Self::from_hex(STOPS[position as usize])
            .mix(Self::from_hex(STOPS[position as usize + 1]), position - (position as u32) as f32)
    }

    /// Returns the colour with its alpha multiplied by `opacity`, which is capped at 1.
    pub fn scale_alpha(self, opacity: f32) -> Self {
        let [red, green, blue, alpha] = self.0;
        Self([red, green, blue, (f32::from(alpha) * opacity.min(1.0)) as u8])
    }

    /// Interpolates linearly from `self`, at a `fraction` of 0, to `other`, at 1.
    pub fn mix(self, other: Self, fraction: f32) -> Self {
        Self(std::array::from_fn(|i| {
            (f32::from(self.0[i]) + (f32::from(other.0[i]) - f32::from(self.0[i])) * fraction + 0.5) as u8
        }))
    }
}

impl std::fmt::Display for Color {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "#{:06x}", u32::from_be_bytes(self.0) >> 8)
    }
}

impl std::str::FromStr for Color {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let color = ecolor::Color32::from_hex(text.trim()).ok();
        let [red, green, blue, _] =
            color.with_context(|| format!("`{text}` is not a colour like \"#00ffd4\""))?.to_srgba_unmultiplied();
        Ok(Self([red, green, blue, 255]))
    }
}
