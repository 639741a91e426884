//! A progress bar for long jobs, which also cancels them on Ctrl+C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Jobs shorter than this show nothing.
const DISPLAY_DELAY: Duration = Duration::from_millis(400);

/// The number of increments in the whole bar.
const BAR_LENGTH: f32 = 1e6;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct TerminalProgress {
    /// The bar is drawn only on a terminal.
    bar: ProgressBar,
    is_visible: bool,
    started: Instant,
}

impl TerminalProgress {
    pub fn start() -> Result<Self> {
        // The handler only sets a flag, so that the job unwinds and removes its partly written files.
        crate::interrupts::set_interrupt_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?;
        let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left")?;
        let bar = ProgressBar::new(BAR_LENGTH as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { is_visible: !bar.is_hidden(), bar, started: Instant::now() })
    }

    /// Shows the completed `fraction`, and returns whether the job should continue.
    pub fn update(&self, fraction: f32) -> bool {
        if self.is_visible && self.started.elapsed() > DISPLAY_DELAY {
            self.bar.set_position((fraction * BAR_LENGTH) as u64);
        }
        !INTERRUPTED.load(Ordering::Relaxed)
    }
}
