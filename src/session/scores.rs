//! The player's progress in each level: the last attempt and the best solution.
//!
//! Each is stored as an ordinary scene file. So two windows never have to merge scores, a damaged file affects no
//! other, and a solution can be shared. Stars are not stored; they are computed from the parts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::{Context, Result};

use crate::files::{self, OutputFile, presets};
use crate::model::{AnyPart, Document};
use crate::progress::Progress;
use crate::scenes::PUZZLES;
use crate::scenes::puzzles::Attempt;
use crate::simulation::Simulation;
use crate::threads::lock;
use crate::timeline::Timeline;

/// The fingerprints of the built-in levels, in order.
static LEVEL_FINGERPRINTS: LazyLock<Vec<u64>> = LazyLock::new(|| {
    (0..PUZZLES.presets.len()).map(|index| presets::load(PUZZLES, index).compute_level_fingerprint()).collect()
});

/// Returns the index of the built-in level with the fingerprint `level`.
pub fn find_level_index(level: u64) -> Option<usize> {
    LEVEL_FINGERPRINTS.iter().position(|&fingerprint| fingerprint == level)
}

/// Returns the index of the built-in level after that of `attempt`.
pub fn find_next_level(attempt: &Attempt) -> Option<usize> {
    find_level_index(attempt.level_fingerprint).map(|index| index + 1).filter(|&next| next < PUZZLES.presets.len())
}

#[derive(Clone)]
pub struct BestSolution {
    pub parts: Arc<[AnyPart]>,
    pub wall_length: f64,
    pub stars: u8,
}

#[derive(Clone, Default)]
pub struct LevelScore {
    pub last_attempt: Arc<[AnyPart]>,
    pub best: Option<BestSolution>,
}

pub struct ScoreStore {
    directory: Option<PathBuf>,
    cache: Mutex<HashMap<u64, LevelScore>>,
}

impl ScoreStore {
    /// Scores are stored in a subdirectory of `data_directory`.
    pub fn new(data_directory: Option<&Path>) -> Self {
        Self { directory: data_directory.map(|directory| directory.join("puzzles")), cache: Mutex::default() }
    }

    /// A built-in level is identified by its name, so that it keeps its stars when a release adjusts it.
    fn get_path(&self, level: u64, suffix: &str) -> Option<PathBuf> {
        let name = find_level_index(level).map_or(format!("{level:016x}"), |index| PUZZLES.presets[index].into());
        Some(self.directory.as_ref()?.join(format!("{name}-{suffix}.toml")))
    }

    /// A missing or damaged file counts as no attempt.
    fn read_attempt(&self, level: u64, suffix: &str) -> Option<BestSolution> {
        let simulation = Simulation::open(files::open(&self.get_path(level, suffix)?, Progress::IGNORED).ok()?).ok()?;
        let attempt = simulation.scene.attempt()?;
        Some(BestSolution {
            parts: attempt.parts.clone(),
            wall_length: attempt.wall_length,
            stars: attempt.count_stars(),
        })
    }

    pub fn get_score(&self, level: u64) -> LevelScore {
        let cached = lock(&self.cache).get(&level).cloned();
        cached.unwrap_or_else(|| {
            let last = self.read_attempt(level, "last").map(|last| last.parts).unwrap_or_default();
            let score = LevelScore { last_attempt: last, best: self.read_attempt(level, "best") };
            lock(&self.cache).entry(level).or_insert(score).clone()
        })
    }

    /// Returns the stars earned in the built-in level at `index`, which is 0 until it is solved.
    pub fn get_stars(&self, index: usize) -> u8 {
        self.get_score(LEVEL_FINGERPRINTS[index]).best.map_or(0, |best| best.stars)
    }

    pub fn find_first_unsolved(&self) -> usize {
        (0..LEVEL_FINGERPRINTS.len()).find(|&index| self.get_stars(index) == 0).unwrap_or(0)
    }

    /// Records the current attempt. The level's built-in solution is not the player's work, so it is never recorded.
    pub(super) fn record_attempt(&self, timeline: &Timeline) -> Result<()> {
        let Some(attempt) = timeline.now().scene.attempt() else { return Ok(()) };
        let (mut score, level) = (self.get_score(attempt.level_fingerprint), attempt.level_fingerprint);
        let is_better = |best: Option<BestSolution>| best.is_none_or(|best| attempt.wall_length < best.wall_length);
        let is_new = !attempt.has_begun && attempt.parts != score.last_attempt;
        let is_best = attempt.solved_step.is_some() && is_better(score.best.clone());
        if !(is_new || is_best) || attempt.is_reference_solution() {
            return Ok(());
        }
        // Another window may have stored a better solution since the file was cached.
        let stored_best = is_best
            .then(|| self.read_attempt(level, "best"))
            .flatten()
            .filter(|stored| !is_better(Some(stored.clone())));
        let current = BestSolution {
            parts: attempt.parts.clone(),
            wall_length: attempt.wall_length,
            stars: attempt.count_stars(),
        };
        if is_new {
            score.last_attempt = current.parts;
        } else {
            score.best = stored_best.clone().or(Some(current));
        }
        lock(&self.cache).insert(level, score);
        let path = self.get_path(level, if is_new { "last" } else { "best" }).filter(|_| stored_best.is_none());
        let (Some(directory), Some(path)) = (&self.directory, path) else { return Ok(()) };
        let document = Document { tracks: Vec::new(), ..timeline.input_history().build_setup_document() };
        let write = || {
            std::fs::create_dir_all(directory).with_context(|| format!("cannot make {}", directory.display()))?;
            files::write(&document, OutputFile::create(&path)?, Progress::IGNORED)
        };
        write().context("your progress is not being kept")
    }
}
