//! `bouncebox run`

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use super::progress::TerminalProgress;
use super::setup::{SaveArguments, SimulationArguments, check_outputs};
use super::{is_closed_pipe, open_report_stream, print_columns};
use crate::files::tables::{TraceWriter, write_state};
use crate::files::{self, OutputFile};
use crate::progress::Progress;
use crate::readouts::{Readout, TheoryStatus, format_rounded};
use crate::simulation::Simulation;
use crate::timeline::InputHistory;

#[derive(clap::Args)]
pub struct RunArguments {
    #[command(flatten)]
    span: SimulationArguments,
    /// Write the final state as CSV; - is standard output
    #[arg(long, value_name = "FILE.csv")]
    state: Option<PathBuf>,
    /// Write the readouts at every step as CSV
    #[arg(long, value_name = "FILE.csv")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    saves: SaveArguments,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(RunArguments { span, state, trace, saves, json }: RunArguments) -> Result<()> {
    let paths = [&state, &trace, &saves.save, &saves.save_replay];
    let data_on_stdout = check_outputs(&paths, json)?;
    let (mut simulation, steps) = span.open()?;
    let (progress_bar, input_history) = (TerminalProgress::start()?, InputHistory::new(&simulation));
    // Outputs are opened first, so that a bad path does not waste a long run.
    let [state, trace, save, replay] = paths.map(|path| path.as_deref().map(OutputFile::create).transpose());
    let (state, save, replay) = (state?, save?, replay?);
    let mut trace = trace?.map(|output| TraceWriter::new(&simulation, output)).transpose()?;

    // A closed pipe on one output must not abort the others.
    let has_several_outputs = paths.into_iter().flatten().count() > 1;
    let tolerate_closed_pipe = |written: Result<()>| match written {
        Err(error) if has_several_outputs && is_closed_pipe(&error) => Ok(false),
        written => written.map(|()| true),
    };
    let mut stepping_time = Duration::ZERO;
    let show = |fraction| progress_bar.update(fraction);
    for step_index in 0..steps {
        let progress = Progress::new(&show).get_subtask(step_index, steps);
        progress.check()?;
        let started = Instant::now();
        simulation.advance(&input_history.script, progress)?;
        stepping_time += started.elapsed();
        if !tolerate_closed_pipe(trace.as_mut().map_or(Ok(()), |trace| trace.record(&simulation)))? {
            trace = None;
        }
    }
    drop(progress_bar);

    tolerate_closed_pipe(trace.map_or(Ok(()), TraceWriter::finish))?;
    for (output, to_document) in
        [(save, InputHistory::to_state_document as fn(_, _) -> _), (replay, InputHistory::to_replay_document)]
    {
        tolerate_closed_pipe(output.map_or(Ok(()), |output| {
            files::write(&to_document(&input_history, &simulation), output, Progress::IGNORED)
        }))?;
    }
    state.map_or(Ok(()), |output| write_state(&simulation, output, Progress::IGNORED))?;
    let report = RunReport { simulation: &simulation, steps, wall_seconds: stepping_time.as_secs_f64() };
    if json { report.print_json() } else { report.print_table(open_report_stream(data_on_stdout)) }
}

struct RunReport<'a> {
    simulation: &'a Simulation,
    steps: u64,
    wall_seconds: f64,
}

impl RunReport<'_> {
    fn print_json(&self) -> Result<()> {
        let entry = |readout: Readout| {
            let mut entry = json!({ "value": readout.value, "unit": readout.unit });
            for (key, number) in [("theory", readout.theory), ("difference", readout.get_difference())] {
                number.inspect(|&number| entry[key] = number.into());
            }
            match readout.theory_status {
                TheoryStatus::Within(bound) => entry["within"] = bound.into(),
                TheoryStatus::Differs(reason) | TheoryStatus::Withdrawn(reason) => {
                    entry["because"] = reason.to_string().into()
                }
                TheoryStatus::NoTheory => {}
            }
            (readout.name, entry)
        };
        let report = json!({
            "scene": self.simulation.start.scene.name,
            "time": self.simulation.time(),
            "steps": self.steps,
            "wall_seconds": self.wall_seconds,
            "state_hash": self.simulation.compute_state_hash(),
            "readouts": self.simulation.compute_readouts().into_iter().map(entry).collect::<serde_json::Map<_, _>>(),
        });
        Ok(writeln!(std::io::stdout(), "{report}")?)
    }

    fn print_table(&self, mut output: impl Write) -> Result<()> {
        let Self { simulation, steps, wall_seconds } = self;
        let (scene, time, hash) =
            (simulation.start.scene.name, format_rounded(simulation.time(), 6), simulation.compute_state_hash());
        writeln!(
            output,
            "{scene} at {time} s: {steps} steps in {} s, state hash {hash}\n",
            format_rounded(*wall_seconds, 3)
        )?;
        let number = |value: Option<f64>, digits| value.map_or("-".into(), |value| format_rounded(value, digits));
        let rows = simulation.compute_readouts().into_iter().map(|readout| {
            let (value, theory, difference) =
                (number(readout.value, 7), number(readout.theory, 7), number(readout.get_difference(), 2));
            let subject = readout
                .subject
                .filter(|_| simulation.scene.balls().is_some())
                .unwrap_or_default()
                .replace(char::is_control, " ");
            format!("{}\t{value}\t{theory}\t{difference}\t{}\t{subject}", readout.name, readout.unit)
        });
        print_columns(output, ["readout\tmeasured\ttheory\tdifference\tunit".into()].into_iter().chain(rows))
    }
}
