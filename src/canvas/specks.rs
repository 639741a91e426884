//! Accumulates millions of one-pixel points into an image on the CPU. This is many times faster than drawing each with
//! GL, especially without a GPU.

use fearless_simd::{Level, dispatch, f32x8, i32x8, prelude::*};
use glam::{DVec2, UVec2, Vec2};
use rayon::prelude::*;

use super::View;
use crate::color::Color;

/// The number of specks in one block.
pub const SPECK_BLOCK_LEN: usize = 256;
/// Each thread accumulates into its own image. With more threads, merging the images costs more than they save.
const MAX_THREADS: usize = 4;

/// The positions of a block of specks, in world units.
pub struct SpeckBlock {
    pub x: [f32; SPECK_BLOCK_LEN],
    pub y: [f32; SPECK_BLOCK_LEN],
    /// Indices into the palette.
    pub shade: [u32; SPECK_BLOCK_LEN],
}

impl Default for SpeckBlock {
    fn default() -> Self {
        Self { x: [0.0; SPECK_BLOCK_LEN], y: [0.0; SPECK_BLOCK_LEN], shade: [0; SPECK_BLOCK_LEN] }
    }
}

/// The weighted sums of red, green and blue, and the sum of the weights.
type PixelSum = [u16; 4];

#[derive(Debug, Default)]
pub struct Specks {
    pub size: UVec2,
    /// Premultiplied colours, top row first.
    pub pixels: Vec<[u8; 4]>,
    /// One accumulation buffer per thread. Each ends with an extra pixel that receives the specks outside the image.
    sums: Vec<Vec<PixelSum>>,
}

impl Specks {
    /// The weight of a speck whose palette entry is opaque.
    const FULL_WEIGHT: u16 = 32;

    /// `fill` writes the block with a given index and returns its length.
    pub fn plot(
        &mut self,
        view: &View,
        block_count: usize,
        style: &SpeckStyle,
        fill: impl Fn(usize, &mut SpeckBlock) -> usize + Sync,
    ) {
        self.size = view.size.ceil().as_uvec2();
        let (width, height) = (self.size.x as usize, self.size.y as usize);
        let thread_count = rayon::current_num_threads().min(MAX_THREADS).min(block_count / 256 + 1);
        self.sums.resize_with(thread_count, Vec::new);
        let palette = style.palette.map(|color| {
            let weight = u16::from(color.0[3]) * Self::FULL_WEIGHT / 255;
            let [red, green, blue, _] = color.0.map(|channel| (u16::from(channel) * weight + 127) / 255);
            [red, green, blue, weight]
        });
        let level = Level::new();
        self.sums.par_iter_mut().enumerate().for_each(|(thread, sums)| {
            sums.resize(width * height + 1, PixelSum::default());
            let mut block = SpeckBlock::default();
            let mut pixel_indices = [0; SPECK_BLOCK_LEN];
            for index in block_count * thread / thread_count..block_count * (thread + 1) / thread_count {
                let len = fill(index, &mut block);
                dispatch!(level, simd => compute_pixel_indices(simd, view, &block, &mut pixel_indices));
                for (&pixel_index, &shade) in pixel_indices.iter().zip(&block.shade).take(len) {
                    let (sum, add) =
                        (&mut sums[(pixel_index as usize).min(width * height)], palette[shade as u8 as usize]);
                    *sum = std::array::from_fn(|channel| sum[channel].saturating_add(add[channel]));
                }
            }
        });
        self.tone_map(width * height, style);
    }

    /// Starts an empty image for [`Self::draw_dot`].
    pub fn clear(&mut self, view: &View) {
        self.size = view.size.ceil().as_uvec2();
        self.pixels.clear();
        self.pixels.resize(self.size.x as usize * self.size.y as usize, [0; 4]);
    }

    /// Adds a small, opaque, antialiased disc. It fills only the uncovered fraction of each pixel, so touching discs
    /// leave no seam and overlapping discs do not sum to white.
    #[inline(always)]
    pub fn draw_dot(&mut self, centre: Vec2, radius: f32, color: Color) {
        let (low, width) = (centre - radius, self.size.x as usize);
        let high = (centre + radius + 1.0).min(self.size.as_vec2());
        let (left, right) = (low.x as usize, high.x as usize);
        let (slope, packed) = (128.0 / radius, u32::from_le_bytes(color.0));
        for row in (low.y as usize..high.y as usize).filter(|_| left < right) {
            let half_chord_squared = radius * radius - (row as f32 + 0.5 - centre.y).powi(2);
            let mut offset_x = left as f32 + 0.5 - centre.x;
            for pixel in &mut self.pixels[row * width + left..row * width + right] {
                // Coverage in 256ths, applied to two channels at a time.
                let coverage = (((half_chord_squared - offset_x * offset_x) * slope + 128.0) as u32)
                    .min(255 - u32::from(pixel[3]));
                let added = (((packed & 0x00ff_00ff) * coverage) >> 8 & 0x00ff_00ff)
                    | (((packed >> 8 & 0x00ff_00ff) * coverage) & 0xff00_ff00);
                *pixel = u32::from_le_bytes(*pixel).wrapping_add(added).to_le_bytes();
                offset_x += 1.0;
            }
        }
    }

    /// Converts the accumulated sums to `pixels`, and resets them to zero.
    fn tone_map(&mut self, len: usize, style: &SpeckStyle) {
        const BAND: usize = 1 << 14;
        // A lookup table by total weight: the factor for the mean colour, and the glow to add to it.
        let tones: Vec<_> = (0..4096u16)
            .map(|index| {
                let depth = style.opacity * f32::from(index) / f32::from(Self::FULL_WEIGHT) * style.get_tone_step();
                let (coverage, glow) = (255.0 * (1.0 - (-depth).exp()), 1.0 - (-depth * 0.12).exp());
                (
                    glam::Vec4::splat(coverage * (1.0 - glow)),
                    (glam::Vec4::from(style.saturation_color.0.map(f32::from)) / 255.0) * coverage * glow,
                )
            })
            .collect();
        let shift = style.get_tone_step().log2() as u32;
        self.pixels.resize(len, [0; 4]);
        let mut bands: Vec<_> = self.pixels.chunks_mut(BAND).map(|pixels| (pixels, Vec::new())).collect();
        for sums in &mut self.sums {
            bands
                .iter_mut()
                .zip(sums[..len].chunks_mut(BAND))
                .for_each(|((_, thread_bands), band)| thread_bands.push(band));
        }
        bands.into_par_iter().for_each(|(pixels, mut bands)| {
            let Some((total, others)) = bands.split_first_mut() else { return };
            for other in others {
                for (total, other) in total.as_flattened_mut().iter_mut().zip(other.as_flattened_mut()) {
                    *total = total.saturating_add(std::mem::take(other));
                }
            }
            for (pixel, sum) in pixels.iter_mut().zip(total.iter_mut()) {
                let sum = std::mem::take(sum);
                *pixel = if sum[3] == 0 {
                    [0; 4]
                } else {
                    let (scale, glow) = tones[usize::from(sum[3] >> shift).min(tones.len() - 1)];
                    let color = glam::Vec4::from(sum.map(f32::from)) / f32::from(sum[3]) * scale + glow;
                    // Adding 2²³ leaves the rounded integer in the low byte, with no slow cast.
                    (color + 8_388_608.0).to_array().map(|channel| channel.to_bits() as u8)
                };
            }
        });
    }
}

pub struct SpeckStyle {
    /// An entry's alpha is its weight.
    pub palette: [Color; 256],
    /// The fraction of its pixel that one speck of full weight covers.
    pub opacity: f32,
    /// The colour that a pixel approaches as its density of specks grows.
    pub saturation_color: Color,
}

impl SpeckStyle {
    /// Returns the weight between entries of the tone table. It is larger for faint specks, of which many are needed to
    /// cover a pixel.
    fn get_tone_step(&self) -> f32 {
        if self.opacity < 0.15 { 16.0 } else { 1.0 }
    }
}

/// Writes each speck's pixel index to `pixel_indices`, or `i32::MAX` if the speck is outside the view.
#[inline(always)]
fn compute_pixel_indices<S: Simd>(
    simd: S,
    view: &View,
    block: &SpeckBlock,
    pixel_indices: &mut [u32; SPECK_BLOCK_LEN],
) {
    let (origin, scale, size) = (view.to_pixels(DVec2::ZERO), view.pixels_per_metre as f32, view.size.ceil());
    let outside = i32x8::splat(simd, i32::MAX);
    let chunks = block.x.as_chunks().0.iter().zip(block.y.as_chunks().0);
    for ((x, y), pixel_indices) in chunks.zip(pixel_indices.as_chunks_mut::<8>().0) {
        let x = f32x8::load_array_ref(simd, x) * scale + origin.x;
        let y = f32x8::load_array_ref(simd, y) * -scale + origin.y;
        let inside = x.simd_ge(0.0) & x.simd_lt(size.x) & y.simd_ge(0.0) & y.simd_lt(size.y);
        let pixel_index = y.to_int::<i32x8<S>>() * size.x as i32 + x.to_int::<i32x8<S>>();
        inside.select(pixel_index, outside).store_slice(bytemuck::cast_slice_mut(pixel_indices));
    }
}
