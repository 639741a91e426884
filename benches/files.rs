//! Measures the time and peak memory of saving and opening: `cargo bench --bench files`.
//!
//! Each load runs in a separate process, so that peaks are independent. Peak memory is available on Linux only.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use bouncebox::files::{self, MAX_FILE_BYTES, OutputFile};
use bouncebox::model::MAX_BALL_COUNT;
use bouncebox::progress::Progress;
use bouncebox::simulation::Simulation;
use bouncebox::timeline::InputHistory;

fn print_measurement(label: &str, started: Instant, path: &Path) -> Result<()> {
    let (seconds, status) = (started.elapsed().as_secs_f64(), std::fs::read_to_string("/proc/self/status"));
    let peak = |status: String| status.split("VmHWM:").nth(1)?.split_whitespace().next()?.parse::<f64>().ok();
    let peak = status.ok().and_then(peak).map_or(f64::NAN, |kibibytes| kibibytes * 1024.0 / 1e6);
    println!("  {label:34}{seconds:7.2} s, peak {peak:5.0} MB, file {:6.1} MB", path.metadata()?.len() as f64 / 1e6);
    Ok(())
}

fn save_state(simulation: &Simulation, path: &Path) -> Result<()> {
    files::write(
        &InputHistory::new(simulation).to_state_document(simulation),
        OutputFile::create(path)?,
        Progress::IGNORED,
    )
}

/// Times opening `path` and saving its state to `copy`.
fn time_open_and_save(path: &Path, copy: &Path) -> Result<()> {
    let started = Instant::now();
    let simulation = Simulation::open(files::open(path, Progress::IGNORED)?)?;
    print_measurement("open", started, path)?;
    let started = Instant::now();
    save_state(&simulation, copy)?;
    print_measurement("save (peak of both)", started, copy)
}

fn run_in_subprocess(title: &str, path: &Path) -> Result<()> {
    println!("{title}");
    ensure!(
        Command::new(std::env::current_exe()?).arg("reopen").arg(path).status()?.success(),
        "the benchmark subprocess failed"
    );
    Ok(())
}

/// Writes the state of `scene` after `step_count` steps. With `relisted`, its setup lists every ball too.
fn write_scene(scene: &str, params: &str, step_count: u64, relisted: bool, path: &Path) -> Result<()> {
    let mut simulation = Simulation::open(files::parse(&format!("scene = '{scene}'\nparams = {{ {params} }}"))?)?;
    if relisted {
        simulation = Simulation::open(simulation.to_state_document(&Default::default()))?;
    }
    (0..step_count).try_for_each(|_| simulation.take_step(Progress::IGNORED))?;
    save_state(&simulation, path)
}

/// Writes the maximum number of balls as an inline array, padded with comments to the file size limit.
fn write_largest_file(path: &Path) -> Result<()> {
    let (mut file, bytes_per_ball) =
        (BufWriter::new(std::fs::File::create(path)?), MAX_FILE_BYTES as usize / MAX_BALL_COUNT - 1);
    writeln!(file, "scene = 'bounce'\nparams = {{ width = 2001, height = 1001 }}\nballs = [")?;
    for id in 0..MAX_BALL_COUNT {
        let entry = format!("{{ position = [{}, {}], name = 'ball {id}' }}, #", id % 2000 + 1, id / 2000 + 1);
        writeln!(file, "{entry:.<width$}", width = bytes_per_ball - 1)?;
    }
    Ok(writeln!(file, "]")?)
}

fn main() -> Result<()> {
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global()?;
    if let [_, subcommand, path] = &std::env::args().collect::<Vec<_>>()[..]
        && subcommand == "reopen"
    {
        return time_open_and_save(path.as_ref(), &Path::new(path).with_extension("copy"));
    }
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("scene.toml");
    let format_pile_params = |count: usize| {
        let (width, sizes) = (count / 25, "radius = 0.5, radius_spread = 0.3");
        format!("count = {count}, width = {width}, height = 30, {sizes}, restitution = 0.3, speed = 0")
    };
    let loads = [
        ("a heap of 10,000", "bounce", format_pile_params(10_000), 180, false),
        ("a heap of 100,000", "bounce", format_pile_params(100_000), 180, false),
        ("a heap of 2,000,000", "bounce", format_pile_params(MAX_BALL_COUNT), 180, false),
        (
            "2,000,000 in flight, with a start that lists them",
            "bounce",
            format!("count = {MAX_BALL_COUNT}, speed = 0.1"),
            1,
            true,
        ),
        ("2,000,000 in drop", "drop", format!("count = {MAX_BALL_COUNT}, speed = 3"), 10, false),
    ];
    for (title, scene, params, step_count, relisted) in loads {
        write_scene(scene, &params, step_count, relisted, &path)?;
        run_in_subprocess(title, &path)?;
    }
    write_largest_file(&path)?;
    run_in_subprocess("a file at the size limit", &path)
}
