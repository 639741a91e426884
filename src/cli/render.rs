//! `bouncebox render`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use glam::UVec2;

use super::progress::TerminalProgress;
use super::setup::{SimulationArguments, UsageError};
use crate::canvas::Theme;
use crate::files::OutputFile;
use crate::files::images::MAX_IMAGE_SIDE;
use crate::window::{self, Recording, RecordingFormat};

#[derive(Args)]
pub struct RenderArguments {
    #[command(flatten)]
    span: SimulationArguments,
    /// The picture to write: FILE.png or FILE.gif, or - for a PNG on standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Width and height in pixels
    #[arg(long, default_value = "1280x720", value_parser = parse_size)]
    size: UVec2,
    /// Use the light theme
    #[arg(long)]
    light: bool,
    /// Leave out all text, and the margin for it, as for a thumbnail
    #[arg(long)]
    bare: bool,
}

fn parse_size(text: &str) -> Result<UVec2, String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=MAX_IMAGE_SIDE).contains(side));
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| side(width).zip(side(height)));
    sides.map(UVec2::from).ok_or_else(|| format!("give a width and a height from 1 to {MAX_IMAGE_SIDE}, like 1280x720"))
}

pub fn render(RenderArguments { span, out, size, light, bare }: RenderArguments) -> Result<()> {
    let format = match out.extension().and_then(|extension| extension.to_str()).map(str::to_ascii_lowercase).as_deref()
    {
        Some("gif") => RecordingFormat::Gif,
        Some("png") => RecordingFormat::Png,
        _ if out == Path::new("-") => RecordingFormat::Png,
        _ => return Err(UsageError::from_cause("`--out` must end in .png or .gif")),
    };
    let (simulation, steps) = span.open()?;
    let (script, end) = (simulation.start.inputs.clone(), simulation.step + steps);
    let progress_bar = TerminalProgress::start()?;
    let mut options = window::RenderOptions::new(
        size,
        if light { Theme::LIGHT } else { Theme::DARK },
        simulation.start.lesson.hide_theory,
    );
    options.bare = bare;
    let recording =
        Recording { simulation, script, steps: end - steps..=end, format, options, output: OutputFile::create(&out)? };
    window::run_recording(recording, move |fraction| progress_bar.update(fraction))
}
