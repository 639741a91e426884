//! Progress reporting and cancellation for long-running work.

/// The error that work returns when it stops because cancellation was requested.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cancelled;

impl std::fmt::Display for Cancelled {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("interrupted; no unfinished file was kept")
    }
}

impl std::error::Error for Cancelled {}

#[derive(Clone, Copy)]
pub struct Progress<'a> {
    /// Receives the completed fraction of the whole task, and returns whether to continue.
    callback: &'a (dyn Fn(f32) -> bool + Sync),
    /// The range of the whole task that this work covers, as fractions.
    start: f32,
    length: f32,
}

impl<'a> Progress<'a> {
    pub const IGNORED: Progress<'static> = Progress::new(&|_| true);

    pub const fn new(callback: &'a (dyn Fn(f32) -> bool + Sync)) -> Self {
        Self { callback, start: 0.0, length: 1.0 }
    }

    /// Returns the `Progress` for the part of this work between the fractions `from` and `to`.
    pub fn get_subrange(self, from: f32, to: f32) -> Self {
        Self { start: self.start + from * self.length, length: (to - from) * self.length, ..self }
    }

    /// Returns the `Progress` for part `index` of `count` equal parts.
    pub fn get_subtask(self, index: u64, count: u64) -> Self {
        let count = count.max(1) as f32;
        self.get_subrange(index as f32 / count, (index + 1) as f32 / count)
    }

    /// Reports that this work is about to begin, and returns `Cancelled` if it should stop.
    pub fn check(self) -> Result<(), Cancelled> {
        if (self.callback)(self.start.min(1.0)) { Ok(()) } else { Err(Cancelled) }
    }

    pub fn report(self, done: usize, total: usize) -> Result<(), Cancelled> {
        self.get_subtask(done as u64, total as u64).check()
    }
}
