//! `bouncebox sample`

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::progress::TerminalProgress;
use super::setup::check_outputs;
use super::{open_report_stream, print_columns};
use crate::files::OutputFile;
use crate::files::tables::CsvWriter;
use crate::model::DEFAULT_SEED;
use crate::progress::Progress;
use crate::readouts::format_rounded;
use crate::sampling::{CloudStatistics, MIN_TEST_POINTS, MOMENTS, Method, Sampler};

#[derive(clap::Args)]
pub struct SampleArguments {
    #[arg(long, help = Method::NAMES.join(", "))]
    method: Method,
    /// How many points
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = |text: &str| COUNT.parse(text).map(|count| count as u64))]
    count: u64,
    /// The random seed
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// Write the points as CSV; - is standard output
    #[arg(long, value_name = "FILE.csv")]
    out: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

const COUNT: crate::model::params::Param =
    crate::model::params::Param::integer("--count", 0, 0..=1_000_000_000_000, "");

pub fn sample(SampleArguments { method, count, seed, out, json }: SampleArguments) -> Result<()> {
    let data_on_stdout = check_outputs(&[&out], json)?;
    let progress_bar = TerminalProgress::start()?;
    let mut table = out.map(|path| CsvWriter::new(OutputFile::create(&path)?, ["x", "y", "z"])).transpose()?;
    let (mut statistics, started) = (CloudStatistics::default(), Instant::now());
    Sampler::new(method, seed).sample_points(count, |points| {
        statistics.add_points(points);
        if let Some(table) = &mut table {
            points.iter().try_for_each(|point| table.write_numbers(point.to_array().map(Some)))?;
        }
        anyhow::Ok(
            Progress::new(&|fraction| progress_bar.update(fraction)).get_subtask(statistics.count, count).check()?,
        )
    })?;
    table.map_or(Ok(()), CsvWriter::finish)?;
    let wall_seconds = started.elapsed().as_secs_f64();
    drop(progress_bar);

    let verdict = statistics.test_uniformity();
    let (radius_p, direction_p) = verdict.map(|verdict| (verdict.radius_p, verdict.direction_p)).unzip();
    let moments = MOMENTS.iter().zip(statistics.compute_moments());
    if json {
        let mut report = serde_json::json!({
            "method": method.name(),
            "count": count,
            "seed": seed,
            "uniform": verdict.map(|verdict| verdict.is_uniform()),
            "radius_p": radius_p,
            "direction_p": direction_p,
            "wall_seconds": wall_seconds,
        });
        moments.for_each(|(moment, value)| report[moment.name] = value.into());
        return Ok(writeln!(std::io::stdout(), "{report}")?);
    }
    let mut output = open_report_stream(data_on_stdout);
    let summary = match verdict {
        None => format!("too few points for a verdict, which needs {MIN_TEST_POINTS}"),
        Some(verdict) => format!(
            "{} (radius p = {}, direction p = {})",
            if verdict.is_uniform() { "uniform" } else { "not uniform" },
            format_rounded(verdict.radius_p, 3),
            format_rounded(verdict.direction_p, 3)
        ),
    };
    writeln!(output, "{}, {count} points in {} s: {summary}\n", method.name(), format_rounded(wall_seconds, 3))?;
    let rows = moments
        .filter(|_| count > 0)
        .map(|(moment, value)| format!("{}\t{value:.5}\t{:.5}", moment.name, moment.uniform_value));
    print_columns(output, ["statistic\tmeasured\tif uniform".into()].into_iter().chain(rows))
}
