//! The arguments that select what to simulate, shared by the window, `run` and `render`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result};
use clap::Args;

use crate::files::{self, presets};
use crate::integrator::{seconds_to_steps, steps_to_seconds};
use crate::model::params::{Param, ParamEffect};
use crate::model::{Document, MAX_SEED, MAX_TIME};
use crate::progress::Progress;
use crate::scenes;
use crate::simulation::Simulation;

/// An error in the arguments themselves, which has its own exit status.
#[derive(Debug)]
pub struct UsageError(String);

impl UsageError {
    pub fn from_cause(cause: impl std::fmt::Display) -> Error {
        Self(format!("{cause:#}")).into()
    }
}

impl std::fmt::Display for UsageError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

#[derive(Args)]
pub struct SceneArguments {
    /// A built-in set-up of the scene; `list` names them
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// Set a parameter; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// The random seed [default: the file's, or 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=MAX_SEED))]
    seed: Option<u64>,
    /// Threads to use; results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
}

#[derive(Args)]
pub struct SaveArguments {
    /// At the end, write the state as a scene file
    #[arg(long, value_name = "FILE.toml")]
    pub save: Option<PathBuf>,
    /// At the end, write the start and every input as a scene file
    #[arg(long, value_name = "FILE.toml")]
    pub save_replay: Option<PathBuf>,
}

/// A scene and a length of time.
#[derive(Args)]
pub struct SimulationArguments {
    #[arg(value_name = "SCENE|FILE", help = format_source_help())]
    source: PathBuf,
    #[command(flatten)]
    setup: SceneArguments,
    /// Simulated seconds, rounded to whole steps of 1/60 s [default for a replay: its duration]
    #[arg(long, value_name = "S", allow_negative_numbers = true, value_parser = |text: &str| SECONDS.parse(text))]
    seconds: Option<f64>,
}

pub fn format_source_help() -> String {
    scenes::SCENES.iter().map(|scene| format!("{}, ", scene.name)).collect::<String>() + "or a scene file"
}

const SECONDS: Param = Param::real("--seconds", 0.0, "s", 0.0..=MAX_TIME, "");

impl SceneArguments {
    /// Whether no argument depends on the choice of scene.
    #[cfg(feature = "window")]
    pub fn is_scene_independent(&self) -> bool {
        self.preset.is_none() && self.set.is_empty()
    }

    /// Starts the thread pool, and returns the document for `source` with these arguments applied.
    pub fn load_document(&self, source: &Path) -> Result<Document> {
        // With the current thread in the pool, a parallel pass does not have to wake another thread and wait for it.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0).into()).use_current_thread();
        pool.build_global().context("cannot start threads")?;
        let mut document = match scenes::find_scene(&source.to_string_lossy()) {
            Ok(scene) => {
                let preset = self
                    .preset
                    .as_deref()
                    .map_or(Ok(0), |name| presets::find(scene, name))
                    .map_err(UsageError::from_cause)?;
                presets::load(scene, preset)
            }
            Err(unknown) if !source.exists() && source.extension().is_none() && source.components().count() <= 1 => {
                let misplaced =
                    presets::suggest_scene(&source.to_string_lossy()).map(|suggestion| suggestion.to_string());
                return Err(UsageError::from_cause(
                    misplaced.unwrap_or(format!("{unknown}, or the path of a scene file")),
                ));
            }
            Err(_) if self.preset.is_some() => {
                return Err(UsageError::from_cause("`--preset` goes with a scene's name, not with a file"));
            }
            Err(_) => files::open(source, Progress::IGNORED)?,
        };
        for setting in &self.set {
            let (name, value) = setting
                .split_once('=')
                .ok_or_else(|| UsageError::from_cause(format!("`--set {setting}` must be NAME=VALUE")))?;
            let param = document.params.find(name).map_err(UsageError::from_cause)?;
            let value = param.parse(value).map_err(UsageError::from_cause)?;
            // A preset's description may be false once its parameters change.
            if document.preset_index.is_some()
                && param.effect != ParamEffect::Cosmetic
                && document.params.get(param) != value
            {
                document.lesson.about.clear();
            }
            document.modify_with_setup(|document| document.params.set(param, value));
        }
        document.modify_with_setup(|document| document.seed = self.seed.unwrap_or(document.seed));
        Ok(document)
    }
}

/// Attributes an `error` in building the scene to the file if `source` is one, and otherwise to the arguments.
pub fn attribute_error(source: &Path, error: Error) -> Error {
    match scenes::find_scene(&source.to_string_lossy()) {
        Ok(_) => UsageError::from_cause(error),
        Err(_) => error.context(format!("cannot open {}", source.display())),
    }
}

impl SimulationArguments {
    /// Returns the simulation at its start, and the number of steps to take.
    pub fn open(&self) -> Result<(Simulation, u64)> {
        let document = self.setup.load_document(&self.source)?;
        let steps = self
            .seconds
            .map(seconds_to_steps)
            .or(document.duration)
            .ok_or_else(|| UsageError::from_cause("give the time to simulate with `--seconds S`"))?;
        if steps_to_seconds(document.step + steps) > MAX_TIME {
            return Err(UsageError::from_cause(format!("simulated time cannot pass {MAX_TIME} s")));
        }
        Ok((Simulation::open(document).map_err(|error| attribute_error(&self.source, error))?, steps))
    }
}

/// Rejects outputs that would overwrite each other, and returns whether one of them is standard output.
pub fn check_outputs(outputs: &[&Option<PathBuf>], json: bool) -> Result<bool> {
    let paths: Vec<_> = outputs.iter().copied().flatten().collect();
    let same = |a: &Path, b: &Path| std::path::absolute(a).ok() == std::path::absolute(b).ok();
    if let Some((_, path)) =
        paths.iter().enumerate().find(|&(index, path)| paths[..index].iter().any(|other| same(path, other)))
    {
        return Err(UsageError::from_cause(format!("two outputs cannot both go to {}", path.display())));
    }
    let on_stdout = paths.iter().any(|path| *path == Path::new("-"));
    if on_stdout && json {
        return Err(UsageError::from_cause("`--json` and `-` cannot both go to standard output"));
    }
    Ok(on_stdout)
}
