//! The command line.

mod list;
#[cfg(feature = "window")]
mod play;
mod progress;
#[cfg(feature = "window")]
mod render;
mod run;
mod sample;
mod setup;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Parser, Subcommand};
use setup::{SaveArguments, SceneArguments, UsageError};

use crate::scenes::is_parameter;

/// A physics sandbox that shows measurement beside theory. With no command it opens the window.
#[derive(Parser)]
#[command(name = "bouncebox", version, args_conflicts_with_subcommands = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<CliCommand>,
    #[arg(value_name = "SCENE|FILE", help = setup::format_source_help())]
    source: Option<PathBuf>,
    #[command(flatten)]
    setup: SceneArguments,
    #[command(flatten)]
    saves: SaveArguments,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Simulate without a window, as fast as possible, and print the readouts
    Run(run::RunArguments),
    /// Draw the last moment as a PNG, or the whole time as a looping GIF (needs a display)
    #[cfg(feature = "window")]
    Render(render::RenderArguments),
    #[cfg(not(feature = "window"))]
    #[command(hide = true)]
    Render {
        #[arg(allow_hyphen_values = true)]
        _arguments: Vec<String>,
    },
    /// Draw random points in the unit ball and test whether they are uniform
    Sample(sample::SampleArguments),
    /// List the scenes, or one scene's presets and parameters
    List { scene: Option<String> },
}

pub fn main() -> ExitCode {
    let command_line = CommandLine::try_parse().unwrap_or_else(|error| add_suggestion(error).exit());
    let result = match command_line.command {
        #[cfg(feature = "window")]
        None => play::open_window(command_line.source, &command_line.setup, command_line.saves),
        #[cfg(feature = "window")]
        Some(CliCommand::Render(arguments)) => render::render(arguments),
        #[cfg(not(feature = "window"))]
        None | Some(CliCommand::Render { .. }) => Err(UsageError::from_cause(
            "this program was built without the `window` feature, so it has only the commands run, sample and list",
        )),
        Some(CliCommand::Run(arguments)) => run::run(arguments),
        Some(CliCommand::Sample(arguments)) => sample::sample(arguments),
        Some(CliCommand::List { scene }) => list::print_list(scene.as_deref()),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    // A closed pipe means that the reader, such as `head`, needs no more output.
    if is_closed_pipe(&error) {
        return ExitCode::SUCCESS;
    }
    writeln!(io::stderr(), "error: {}", format!("{error:#}").trim_end()).ok();
    ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
}

/// Improves the suggestion for two common mistakes: a parameter given as an option, and a misspelt command.
fn add_suggestion(mut error: clap::Error) -> clap::Error {
    let option =
        error.get(ContextKind::InvalidArg).map(|option| option.to_string().trim_start_matches('-').replace('-', "_"));
    let suggestion = match option.filter(|name| is_parameter(name)) {
        Some(name) if error.kind() == ErrorKind::UnknownArgument => {
            format!("set a parameter with `--set {name}=VALUE`")
        }
        _ if error.get(ContextKind::InvalidSubcommand).is_some() => {
            "a command comes first: run, render, sample or list".into()
        }
        _ => return error,
    };
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![suggestion.into()]));
    error
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Prints rows of tab-separated cells as aligned columns.
fn print_columns(mut output: impl Write, rows: impl IntoIterator<Item = String>) -> Result<()> {
    let mut aligned = tabwriter::TabWriter::new(Vec::new());
    rows.into_iter().try_for_each(|row| writeln!(aligned, "{row}"))?;
    String::from_utf8(aligned.into_inner()?)?.lines().try_for_each(|line| Ok(writeln!(output, "{}", line.trim_end())?))
}

/// Returns the stream for a report: standard output, or standard error if data goes to standard output.
fn open_report_stream(data_on_stdout: bool) -> Box<dyn Write> {
    if data_on_stdout { Box::new(io::stderr()) } else { Box::new(io::stdout()) }
}
