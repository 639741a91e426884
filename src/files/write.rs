//! Writes a scene file in a human-readable layout, with every number at full precision.

use std::fmt::{self, Display, Write as _};
use std::io::Write;

use anyhow::{Context, Result, ensure};
use glam::DVec2;
use rayon::prelude::*;

use super::chunks::ListId;
use super::inputs::CHANGE_KEYS;
use super::output::OutputFile;
use super::rows::{can_share_entry, find_varying_keys, write_row};
use super::{FORMAT, MAX_FILE_BYTES};
use crate::integrator::steps_to_seconds;
use crate::model::input::{Edit, Input, Pointer, TimedInput};
use crate::model::keys::{KeyDeclaration, PartKey, Value, ValueType};
use crate::model::params::{Param, ParamKind, Params};
use crate::model::part::Part;
use crate::model::{
    AnyPart, Changes, Document, Lesson, ListedBall, OriginRange, PartKind, Puzzle, SavedSetup, SavedTrack, block,
    with_part_type,
};
use crate::progress::Progress;

/// Up to this many balls are written as one entry each, which is easier to edit than `rows`.
const MAX_BALLS_WITHOUT_ROWS: usize = 10_000;
/// Limits the size of a `rows` entry, so that reading can be divided among threads.
const MAX_ROWS_PER_ENTRY: usize = 2_000;

pub fn write(document: &Document, mut output: OutputFile, progress: Progress) -> Result<()> {
    write_to(document, &mut output, progress)?;
    progress.get_subrange(1.0, 1.0).check()?;
    output.finish()
}

/// Writes `document` to `output`, which the caller has to flush or finish.
pub fn write_to(document: &Document, output: &mut dyn Write, progress: Progress) -> Result<()> {
    DocumentWriter { output, byte_count: 0 }.write_document(document, progress)
}

pub fn to_text(document: &Document) -> String {
    let mut bytes = Vec::new();
    write_to(document, &mut bytes, Progress::IGNORED).expect("it is within the limits");
    String::from_utf8(bytes).expect("only text was written")
}

struct DocumentWriter<'a> {
    output: &'a mut dyn Write,
    byte_count: u64,
}

impl DocumentWriter<'_> {
    fn write_text(&mut self, text: &str) -> Result<()> {
        self.byte_count += text.len() as u64;
        ensure!(
            self.byte_count <= MAX_FILE_BYTES,
            "the scene needs more than the {MAX_FILE_BYTES} bytes that a file may have"
        );
        Ok(self.output.write_all(text.as_bytes())?)
    }

    fn write_line(&mut self, line: impl Display) -> Result<()> {
        self.write_text(&format!("{line}\n"))
    }

    fn write_document(&mut self, document: &Document, progress: Progress) -> Result<()> {
        self.write_line(format!("format = {FORMAT}\nscene = \"{}\"\nseed = {}", document.scene.name, document.seed))?;
        let Lesson { title, about, paused, hide_theory } = &document.lesson;
        for (name, text) in [("title", title), ("about", about)].into_iter().filter(|(_, text)| !text.is_empty()) {
            self.write_line(format!("{name} = {}", quote_string(text)))?;
        }
        for (name, _) in [("paused", paused), ("hide_theory", hide_theory)].into_iter().filter(|(_, is_on)| **is_on) {
            self.write_line(format!("{name} = true"))?;
        }
        if let Some(steps) = document.duration {
            self.write_line(format!("duration = {}", format_real(steps_to_seconds(steps))))?;
        }
        let main_fraction = 1.0
            - document.setup.as_ref().map_or(0, |set_up| set_up.document.byte_count()) as f32
                / (document.byte_count() + 1) as f32;
        self.write_scene_state(document, "", None, progress.get_subrange(0.0, main_fraction))?;
        document.puzzle.iter().try_for_each(|puzzle| self.write_puzzle(puzzle))?;
        for SavedTrack { label, points } in document.tracks.iter().filter(|track| !track.points.is_empty()) {
            self.write_line(format!(
                "\n[[earlier]]\nlabel = {}\npoints = {}",
                quote_string(label),
                format_points(points)
            ))?;
        }
        if let Some(SavedSetup { document: start, has_later_edits, origins }) = &document.setup {
            self.write_line(
                "\n# What a restart goes back to. Delete the `start` tables to restart from the above instead.",
            )?;
            self.write_line(if *has_later_edits { "[start]\nedited_since = true" } else { "[start]" })?;
            if let Some(origins) = origins {
                let row = |range: &OriginRange| {
                    [range.first.kind as u32, range.first.handle.0, range.origin.0, range.count].map(f64::from)
                };
                self.write_line(format!("origins = \"\"\"\n{}\"\"\"", block::format_rows(origins.ranges(), row)))?;
            }
            self.write_scene_state(start, "start.", Some(&document.params), progress.get_subrange(main_fraction, 1.0))?;
            start
                .state
                .iter()
                .try_for_each(|state| self.write_state_table(state, "start.", progress.get_subrange(1.0, 1.0)))?;
        }
        if let Some(state) = &document.state {
            self.write_text(
                "\n# What the run had measured and settled. Delete from here on to start afresh from the above.",
            )?;
            self.write_state_table(state, "", progress.get_subrange(1.0, 1.0))?;
        }
        Ok(())
    }

    /// Writes the keys that are allowed both at the top level and under `[start]`. Parameters with the same value in
    /// `shared` are omitted.
    fn write_scene_state(
        &mut self,
        document: &Document,
        prefix: &str,
        shared: Option<&Params>,
        progress: Progress,
    ) -> Result<()> {
        if document.step > 0 {
            self.write_line(format!("time = {}", format_real(steps_to_seconds(document.step))))?;
        }
        if let Some(position) = document.held_pointer {
            self.write_line(format!("held = {}", format_pair(position)))?;
        }
        if let Some(given) = document.given_counts {
            let counts: Vec<_> = PartKind::ALL
                .iter()
                .zip(given)
                .map(|(kind, count)| format!("{} = {count}", kind.info().list_name))
                .collect();
            self.write_line(format!("given = {{ {} }}", counts.join(", ")))?;
        }
        if document.parts.balls.as_ref().is_some_and(|balls| balls.parts.is_empty()) {
            self.write_line("balls = []")?;
        }
        let is_written =
            |&(param, value): &(&Param, f64)| param.optional || shared.is_none_or(|shared| shared.get(param) != value);
        self.write_line(format!("\n[{prefix}params]"))?;
        for (param, value) in document.params.iter_explicit().filter(is_written) {
            self.write_line(format!("{} = {}", param.name, format_number(param, value)))?;
        }
        for kind in PartKind::get_dependency_order() {
            if kind == PartKind::Ball {
                self.write_balls(document.get_listed_balls(), prefix, progress.get_subrange(0.0, 0.9))?;
            } else {
                let fraction = if kind.can_refer_to_balls() { 0.9 } else { 0.0 };
                let progress = progress.get_subrange(fraction, fraction);
                with_part_type!(kind, P => self.write_parts(document.parts.get::<P>(), prefix, progress)?);
            }
        }
        ListId::from_name("inputs", false)
            .check_length(document.inputs.inputs().len())
            .context("the file could not be opened again")?;
        self.write_list(document.inputs.inputs(), progress.get_subrange(0.9, 1.0), |text, timed| {
            writeln!(text, "\n[[{prefix}inputs]]\n{}", format_input(timed))
        })
    }

    fn write_puzzle(&mut self, Puzzle { goals, hold, wall, stars, hint, idea, solution }: &Puzzle) -> Result<()> {
        let goals: Vec<_> = goals.iter().map(|goal| format!("{} = {}", format_key(&goal.zone), goal.balls)).collect();
        self.write_line(format!("\n[puzzle]\ngoals = {{ {} }}", goals.join(", ")))?;
        self.write_line(format!("hold = {}\nwall = {}", format_real(*hold), format_real(*wall)))?;
        stars
            .iter()
            .try_for_each(|&thresholds| self.write_line(format!("stars = {}", format_pair(thresholds.into()))))?;
        self.write_line(format!("hint = {}\nidea = {}", quote_string(hint), quote_string(idea)))?;
        solution.iter().try_for_each(|part| {
            let keys = format_assignments(part.keys().into_iter(), "\n");
            self.write_line(format!("\n[[puzzle.solution.{}]]\n{keys}", part.kind().info().list_name))
        })
    }

    /// Unlike other parts, balls share entries with `rows` when there are many.
    fn write_balls(&mut self, balls: &[ListedBall], prefix: &str, progress: Progress) -> Result<()> {
        let runs: Vec<_> = match balls {
            few if few.len() <= MAX_BALLS_WITHOUT_ROWS => few.chunks(1).collect(),
            many => {
                many.par_chunks(MAX_ROWS_PER_ENTRY).flat_map_iter(|balls| balls.chunk_by(can_share_entry)).collect()
            }
        };
        self.write_list(&runs, progress, |text, run| {
            writeln!(text, "\n[[{prefix}balls]]")?;
            let columns = if run.len() > 1 { find_varying_keys(run) } else { Vec::new() };
            writeln!(text, "{}", format_part_keys::<ListedBall>(&run[0], &columns))?;
            if run.len() > 1 {
                let names: Vec<_> = columns.iter().map(|key| key.param.name).collect();
                writeln!(text, "columns = {names:?}\nrows = \"\"\"")?;
                run.iter().try_for_each(|listed| write_row(text, listed, &columns))?;
                writeln!(text, "\"\"\"")?;
            }
            Ok(())
        })
    }

    fn write_parts<P: Part>(&mut self, parts: &[P], prefix: &str, progress: Progress) -> Result<()> {
        self.write_list(parts, progress, |text, part| {
            writeln!(text, "\n[[{prefix}{}]]\n{}", P::INFO.list_name, format_part_keys(part, &[]))
        })
    }

    /// Formats `entries` in parallel, in 64 batches, so that the whole text is never in memory at once.
    fn write_list<Entry: Sync>(
        &mut self,
        entries: &[Entry],
        progress: Progress,
        write: impl Fn(&mut String, &Entry) -> fmt::Result + Sync,
    ) -> Result<()> {
        let batch_size = entries.len().div_ceil(64);
        for (index, batch) in entries.chunks(batch_size.max(1)).enumerate() {
            progress.report(index * batch_size, entries.len())?;
            let texts = batch.par_chunks(batch_size.div_ceil(16)).map(|entries| {
                let mut text = String::new();
                entries.iter().try_for_each(|entry| write(&mut text, entry)).map(|()| text)
            });
            texts.collect::<Result<Vec<_>, _>>()?.iter().try_for_each(|text| self.write_text(text))?;
        }
        Ok(())
    }

    fn write_state_table(&mut self, state: &toml::Table, prefix: &str, progress: Progress) -> Result<()> {
        self.write_line(format!("\n[{prefix}state]"))?;
        let mut scalars = state.iter().filter(|(_, value)| !value.is_table());
        scalars.try_for_each(|(name, value)| self.write_line(format!("{} = {value}", format_key(name))))?;
        for (name, table) in state.iter().filter_map(|(name, value)| Some((name, value.as_table()?))) {
            self.write_line(format!("\n[{prefix}state.{}]", format_key(name)))?;
            for (name, value) in table {
                progress.check()?;
                let is_plain =
                    |plain, byte: u8| plain & matches!(byte, b'0'..=b'9' | b' ' | b'\n' | b'.' | b'-' | b'+' | b'e');
                match value.as_str().filter(|block| block.bytes().fold(true, is_plain)) {
                    Some(block) => [&format_key(name), " = \"\"\"\n", block, "\"\"\"\n"]
                        .iter()
                        .try_for_each(|text| self.write_text(text))?,
                    None => self.write_line(format!("{} = {value}", format_key(name)))?,
                }
            }
        }
        Ok(())
    }
}

fn format_real(value: f64) -> impl Display {
    fmt::from_fn(move |out| out.write_str(zmij::Buffer::new().format(value)))
}

fn format_pair(vector: DVec2) -> impl Display {
    fmt::from_fn(move |out| write!(out, "[{}, {}]", format_real(vector.x), format_real(vector.y)))
}

/// Formats up to four points on one line, and more with one point per line.
fn format_points(points: &[DVec2]) -> impl Display {
    let [open, separator, close] = if points.len() > 4 { ["[\n  ", ",\n  ", ",\n]"] } else { ["[", ", ", "]"] };
    fmt::from_fn(move |out| {
        (0..).zip(points).try_for_each(|(index, &point)| {
            write!(out, "{}{}", if index > 0 { separator } else { open }, format_pair(point))
        })?;
        out.write_str(close)
    })
}

fn quote_string(text: &str) -> toml::Value {
    text.into()
}

/// Formats `name` as a TOML key, quoted if necessary.
fn format_key(name: &str) -> String {
    let entry = toml::Table::from_iter([(name.into(), true.into())]).to_string();
    entry.trim_end_matches(" = true\n").into()
}

fn format_number(param: &Param, value: f64) -> impl Display {
    fmt::from_fn(move |out| match param.kind {
        ParamKind::Real => format_real(value).fmt(out),
        ParamKind::Choice(_) => write!(out, "\"{}\"", param.format_value(value)),
        ParamKind::Integer | ParamKind::Flag => out.write_str(&param.format_value(value)),
    })
}

/// Formats a part's keys, one per line, except for those in `columns`.
fn format_part_keys<P: Part>(part: &P, columns: &[&PartKey<P>]) -> impl Display {
    let keys = P::KEYS.iter().filter(|key| !columns.contains(key));
    format_assignments(keys.map(|key| (key.get_declaration(), (key.get)(part))), "\n")
}

fn format_inline_table(part: &AnyPart) -> String {
    format!("{{ {} }}", format_assignments(part.keys().into_iter(), ", "))
}

fn format_assignments(
    keys: impl Iterator<Item = (KeyDeclaration, Option<Value>)> + Clone,
    separator: &str,
) -> impl Display {
    fmt::from_fn(move |out| {
        let given = keys.clone().filter_map(|(key, value)| Some((key, value?)));
        for (index, (KeyDeclaration { param, value_type, .. }, value)) in given.enumerate() {
            [if index > 0 { separator } else { "" }, param.name, " = "]
                .iter()
                .try_for_each(|text| out.write_str(text))?;
            match value {
                Value::Number(id) if value_type == ValueType::End => write!(out, "{id}"),
                Value::Number(value) => format_number(param, value).fmt(out),
                Value::Pair(vector) => format_pair(vector).fmt(out),
                Value::Points(points) => format_points(&points).fmt(out),
                Value::Text(text) => quote_string(&text).fmt(out),
                Value::Color(color) => write!(out, "\"{color}\""),
            }?;
        }
        Ok(())
    })
}

fn format_input((step, input): &TimedInput) -> impl Display {
    fmt::from_fn(move |out| {
        writeln!(out, "time = {}", format_real(steps_to_seconds(*step)))?;
        match *input {
            Input::Pointer(Pointer { position, held }) => {
                write!(out, "pointer = {}\nheld = {held}", format_pair(position))
            }
            Input::Set(param, value) => write!(out, "set = {{ {} = {} }}", param.name, format_number(param, value)),
            Input::Edit(Edit::Change(ref changes)) => out.write_str(&format_changes(changes).join("\n")),
            Input::Edit(Edit::Clear) => write!(out, "clear = true"),
            Input::Edit(Edit::Carry(handle, to)) => write!(out, "carry = {handle}\nto = {}", format_pair(to)),
            Input::Edit(Edit::Throw(velocity)) => write!(out, "throw = {}", format_pair(velocity)),
            Input::Edit(Edit::Pour(ref taps)) => {
                write!(
                    out,
                    "pour = {}",
                    format_one_or_many(taps.iter().map(|tap| format_inline_table(&tap.clone().into())).collect())
                )
            }
            Input::Edit(Edit::Push(ref walls, by)) => {
                write!(
                    out,
                    "push = {}\nby = {}",
                    format_one_or_many(walls.iter().map(ToString::to_string).collect()),
                    format_pair(by)
                )
            }
        }
    })
}

/// Formats a single item as itself, and any other number of items as an array.
fn format_one_or_many(items: Vec<String>) -> String {
    match &items[..] {
        [one] => one.clone(),
        [first, ..] if first.starts_with('{') => format!("[\n  {},\n]", items.join(",\n  ")),
        _ => format!("[{}]", items.join(", ")),
    }
}

fn format_changes(Changes { removed, replaced, added }: &Changes) -> Vec<String> {
    let format_kind = |(&kind, keys): (&PartKind, &'static [String; 4])| {
        let replaced = || replaced.iter().filter(|(_, part)| part.kind() == kind);
        keys.iter().zip::<[Vec<_>; 4]>([
            removed.iter().filter(|part| part.kind == kind).map(|part| part.handle.to_string()).collect(),
            replaced().map(|(handle, _)| handle.to_string()).collect(),
            replaced().map(|(_, part)| format_inline_table(part)).collect(),
            added.iter().filter(|part| part.kind() == kind).map(format_inline_table).collect(),
        ])
    };
    let lists =
        PartKind::ALL.iter().zip(CHANGE_KEYS.iter()).flat_map(format_kind).filter(|(_, items)| !items.is_empty());
    lists.map(|(key, items)| format!("{key} = {}", format_one_or_many(items))).collect()
}
