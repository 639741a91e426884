//! Times sampling, tables and every preset, each beside its baseline:
//! `cargo bench --bench plumbing`.

use std::convert::Infallible;
use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use bouncebox::files::tables::{CsvWriter, write_state};
use bouncebox::files::{self, OutputFile, presets};
use bouncebox::progress::Progress;
use bouncebox::sampling::{CloudStatistics, Method, Sampler};
use bouncebox::scenes::SCENES;
use bouncebox::simulation::Simulation;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Distribution, UnitBall};

/// Returns the shortest duration of `run_count` calls to `work`, in seconds.
fn measure_min_seconds<T>(run_count: usize, mut work: impl FnMut() -> Result<T>) -> f64 {
    let time = |_| {
        let started = Instant::now();
        black_box(work().expect("the work succeeds"));
        started.elapsed().as_secs_f64()
    };
    (0..run_count).map(time).fold(f64::INFINITY, f64::min)
}

fn print_comparison(name: &str, item_count: u64, measured: f64, baseline: f64) {
    let rate = |seconds: f64| item_count as f64 / seconds / 1e6;
    println!("{name:34}{:8.1} M/s, baseline {:6.1} M/s: {:.1}×", rate(measured), rate(baseline), baseline / measured);
}

fn time_sampling() {
    const COUNT: u64 = 20_000_000;
    let baseline = measure_min_seconds(5, || {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        (0..COUNT).for_each(|_| _ = black_box::<[f64; 3]>(UnitBall.sample(&mut rng)));
        Ok(())
    });
    let sample = |mut statistics: Option<CloudStatistics>| {
        Ok(Sampler::new(Method::Rejection, 1).sample_points::<Infallible>(COUNT, |points| {
            black_box(&mut statistics).iter_mut().for_each(|statistics| statistics.add_points(points));
            black_box(points);
            Ok(())
        })?)
    };
    print_comparison("points", COUNT, measure_min_seconds(5, || sample(None)), baseline);
    print_comparison(
        "points, with the verdict's counts",
        COUNT,
        measure_min_seconds(5, || sample(Some(CloudStatistics::default()))),
        baseline,
    );
}

fn time_tables(path: &Path) -> Result<()> {
    const COUNT: u64 = 1_000_000;
    let points = || Sampler::new(Method::Rejection, 1);
    let measured = measure_min_seconds(3, || {
        let mut table = CsvWriter::new(OutputFile::create(path)?, ["x", "y", "z"])?;
        points().sample_points(COUNT, |points| {
            points.iter().try_for_each(|point| table.write_numbers(point.to_array().map(Some)))
        })?;
        table.finish()
    });
    let baseline = measure_min_seconds(3, || {
        let mut file = BufWriter::new(std::fs::File::create(path)?);
        Ok(points()
            .sample_points(COUNT, |points| points.iter().try_for_each(|p| writeln!(file, "{},{},{}", p.x, p.y, p.z)))?)
    });
    print_comparison("rows of sample --out", COUNT, measured, baseline);

    let simulation = make_large_simulation(COUNT)?;
    let baseline = measure_min_seconds(3, || {
        let (mut file, balls) =
            (BufWriter::new(std::fs::File::create(path)?), simulation.scene.balls().expect("bounce has balls"));
        for (id, ball) in (0..balls.count()).map(|id| (id, balls.get_ball(id))) {
            let (position, velocity) = (ball.position, ball.velocity);
            writeln!(
                file,
                "{id},{},{},{},{},{},{}",
                position.x, position.y, velocity.x, velocity.y, ball.radius, ball.mass
            )?;
        }
        Ok(())
    });
    print_comparison(
        "rows of --state",
        COUNT,
        measure_min_seconds(3, || write_state(&simulation, OutputFile::create(path)?, Progress::IGNORED)),
        baseline,
    );
    Ok(())
}

fn make_large_simulation(count: u64) -> Result<Simulation> {
    let params = format!(
        "count = {count}, width = {}, height = 30, radius = 0.5, radius_spread = 0.3, restitution = 0.3",
        count / 25
    );
    Simulation::open(files::parse(&format!("scene = 'bounce'\nparams = {{ {params} }}"))?)
}

fn time_all_presets() -> Result<()> {
    for scene in SCENES {
        for (index, name) in scene.presets.iter().enumerate() {
            let mut simulation = Simulation::open(presets::load(scene, index))?;
            let start = simulation.start.clone();
            let seconds = measure_min_seconds(1, || {
                (0..600).try_for_each(|_| simulation.advance(&start.inputs, Progress::IGNORED))
            });
            println!("{:9}{name:16}{:9.4} ms a step", scene.name, seconds / 0.6);
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global()?;
    let directory = tempfile::tempdir()?;
    time_sampling();
    time_tables(&directory.path().join("table.csv"))?;
    time_all_presets()
}
