//! Reads and writes PNG images, and writes looping GIF animations.

use std::io::Write;

use anyhow::Result;
use glam::UVec2;
use rayon::prelude::*;

use super::OutputFile;
use crate::progress::Progress;

/// The maximum width or height of an image, in pixels.
pub const MAX_IMAGE_SIDE: u32 = 8192;
/// GIF frame delays are in hundredths of a second, so this rate must divide 100.
pub const FRAMES_PER_SECOND: u64 = 25;

/// Opaque RGBA, top row first.
pub struct RgbaImage {
    pub size: UVec2,
    pub pixels: Vec<[u8; 4]>,
}

pub fn write_png(image: &RgbaImage, mut output: OutputFile, progress: Progress) -> Result<()> {
    let mut encoder = png::Encoder::new(&mut output, image.size.x, image.size.y);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer_with_size(1 << 16)?;
    for (index, row) in image.pixels.chunks(image.size.x as usize).enumerate() {
        progress.report(index, image.size.y as usize)?;
        rows.write_all(&row.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect::<Vec<_>>())?;
    }
    rows.finish()?;
    writer.finish()?;
    output.finish()
}

/// Decodes an opaque PNG with 8 bits per channel, with or without a palette.
pub fn read_png(bytes: &[u8]) -> Result<RgbaImage> {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info()?;
    let mut colors = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut colors)?;
    let pixels = colors.as_chunks().0.iter().map(|&[red, green, blue]| [red, green, blue, 255]).collect();
    Ok(RgbaImage { size: UVec2::new(frame.width, frame.height), pixels })
}

pub struct GifWriter {
    encoder: gif::Encoder<OutputFile>,
    /// The pixels of the most recently added frame.
    previous_pixels: Vec<[u8; 4]>,
    /// Frames that are not yet encoded. They are encoded in parallel, once there is one for each thread.
    pending_frames: Vec<RgbaImage>,
}

impl GifWriter {
    pub fn new(size: UVec2, output: OutputFile) -> Result<Self> {
        let mut encoder = gif::Encoder::new(output, size.x as u16, size.y as u16, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        Ok(Self { encoder, previous_pixels: Vec::new(), pending_frames: Vec::new() })
    }

    pub fn add_frame(&mut self, mut image: RgbaImage) -> Result<()> {
        // Unchanged pixels become transparent, so that they cannot flicker and compress well.
        self.previous_pixels.resize(image.pixels.len(), [0; 4]);
        for (pixel, previous) in image.pixels.iter_mut().zip(&mut self.previous_pixels) {
            if std::mem::replace(previous, *pixel) == *pixel {
                *pixel = [0; 4];
            }
        }
        self.pending_frames.push(image);
        if self.pending_frames.len() >= rayon::current_num_threads() { self.encode_pending() } else { Ok(()) }
    }

    fn encode_pending(&mut self) -> Result<()> {
        let frames: Vec<_> = self.pending_frames.par_drain(..).map(|image| encode_frame(&image)).collect();
        frames.iter().try_for_each(|frame| Ok(self.encoder.write_lzw_pre_encoded_frame(frame)?))
    }

    pub fn finish(mut self) -> Result<()> {
        self.encode_pending()?;
        self.encoder.into_inner()?.finish()
    }
}

fn encode_frame(image: &RgbaImage) -> gif::Frame<'static> {
    const TRANSPARENT: u8 = 255;
    /// The number of pixels that the palette is trained on.
    const PALETTE_SAMPLE_COUNT: usize = 10_000;
    let changed: Vec<_> = image.pixels.iter().copied().filter(|pixel| pixel[3] > 0).collect();
    let sample: Vec<_> = changed
        .iter()
        .step_by(changed.len() / PALETTE_SAMPLE_COUNT + 1)
        .cycle()
        .take(PALETTE_SAMPLE_COUNT)
        .flatten()
        .copied()
        .collect();
    let palette = color_quant::NeuQuant::new(1, TRANSPARENT.into(), &sample);
    // Palette search is slow and most colours repeat, so results go in a direct-mapped cache.
    let mut index_cache = vec![([0; 4], TRANSPARENT); 1 << 16];
    let mut index = |&pixel: &[u8; 4]| {
        let entry = &mut index_cache[(u32::from_le_bytes(pixel).wrapping_mul(0x9e37_79b9) >> 16) as usize];
        if entry.0 != pixel {
            *entry = (pixel, if pixel[3] == 0 { TRANSPARENT } else { palette.index_of(&pixel) as u8 });
        }
        entry.1
    };
    let indices: Vec<_> = image.pixels.iter().map(&mut index).collect();
    let colors = [palette.color_map_rgb(), vec![0; 3]].concat();
    let mut frame =
        gif::Frame::from_palette_pixels(image.size.x as u16, image.size.y as u16, indices, colors, Some(TRANSPARENT));
    frame.delay = (100 / FRAMES_PER_SECOND) as u16;
    frame.make_lzw_pre_encoded();
    frame
}
