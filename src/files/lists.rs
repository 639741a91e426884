//! Reads a file's lists of parts, one chunk at a time.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use rayon::prelude::*;

use super::chunks::{CHUNKS_PER_BATCH, ChunkRanges, ChunkedFile, ListId};
use super::node::TomlNode;
use super::rows::read_row;
use super::text::count_newlines;
use crate::choice::find_choice;
use crate::model::keys::{Mechanics, PartKey, ValueType};
use crate::model::listed::{BALL_KEYS, BALL_RADIUS};
use crate::model::part::{Part, PartList};
use crate::model::{AnyPart, Ball, Document, Handle, ListedBall, PartKind, with_part_type};
use crate::progress::Progress;

/// Parses a chunk, which contains exactly one list, and passes that list to `read`.
pub fn read_chunk<T>(file: &ChunkedFile, ranges: &ChunkRanges, read: impl FnOnce(TomlNode) -> Result<T>) -> Result<T> {
    let chunk = file.assemble_chunk(ranges);
    let root = chunk.parse()?;
    let mut node = TomlNode::from_root(&chunk, &root);
    while let Some((_, inner)) =
        node.is_table().then(|| node.read_entries()).transpose()?.and_then(|mut entries| entries.next())
    {
        node = inner;
    }
    read(node)
}

/// Reads the list of `kind` into `document`. `head` holds the list's entries that are in the head chunk.
pub fn read_list(
    kind: PartKind,
    head: TomlNode,
    file: &ChunkedFile,
    in_start: bool,
    document: &mut Document,
    progress: Progress,
) -> Result<()> {
    let list = ListId::from_name(kind.info().list_name, in_start);
    if kind == PartKind::Ball {
        document.parts.set(read_balls(head, file, list, document, progress.get_subrange(0.0, 0.9))?);
    } else {
        let progress = progress.get_subrange(0.9, 0.9);
        with_part_type!(kind, P => document.parts.set(read_parts::<P>(head, file, list, document, progress)?));
    }
    Ok(())
}

/// Reads one part of `kind` from an input or a solution. A ball's default colour depends on its `handle`.
pub fn read_any_part(kind: PartKind, node: TomlNode, handle: Handle, document: &Document) -> Result<AnyPart> {
    if kind == PartKind::Ball {
        return read_ball(node, handle, document).map(AnyPart::from);
    }
    with_part_type!(kind, P => read_part::<P>(node, document).map(AnyPart::from))
}

/// Unlike other parts, balls take defaults from the scene and can be listed in `rows`.
fn read_balls(
    head: TomlNode,
    file: &ChunkedFile,
    list: ListId,
    document: &Document,
    progress: Progress,
) -> Result<PartList<ListedBall>> {
    let read = |list: TomlNode| list.read_items()?.map(|node| read_entry(node, document)).collect::<Result<Vec<_>>>();
    let (mut balls, mut lines, mut line, mut counted_offset) = (Vec::new(), Vec::new(), 1, 0);
    let mut append = |entries: Vec<BallEntry>| {
        for BallEntry { balls: entry_balls, offset, has_color } in entries {
            line += count_newlines(&file.file.as_bytes()[counted_offset..offset]);
            counted_offset = offset;
            for (listed, line_offset) in entry_balls {
                balls.push(if has_color { listed } else { with_default_color(listed, balls.len(), document) });
                lines.push(line + line_offset);
            }
        }
        list.check_length(balls.len())
    };
    append(read(head)?)?;
    let chunks = file.get_list_chunks(list);
    for (index, batch) in chunks.chunks(CHUNKS_PER_BATCH).enumerate() {
        progress.report(index * CHUNKS_PER_BATCH, chunks.len())?;
        let batch: Vec<_> = batch.par_iter().map(|ranges| read_chunk(file, ranges, read)).collect();
        batch.into_iter().try_for_each(|entries| append(entries?))?;
    }
    Ok(PartList { parts: Arc::new(balls), lines: Arc::new(lines) })
}

/// The contents of one `[[balls]]` entry.
struct BallEntry {
    /// Each ball, with its distance in lines from `offset`.
    balls: Vec<(ListedBall, usize)>,
    offset: usize,
    has_color: bool,
}

fn with_default_color(mut listed: ListedBall, id: usize, document: &Document) -> ListedBall {
    document.scene.balls.iter().for_each(|kind| listed.ball.color = (kind.color)(id));
    listed
}

/// Reads the ball of an input. The handle that it will get determines its default colour.
fn read_ball(node: TomlNode, Handle(id): Handle, document: &Document) -> Result<ListedBall> {
    let BallEntry { balls, has_color, .. } = read_entry(node, document)?;
    let [(listed, _)] =
        balls.try_into().map_err(|_| node.locate_error(anyhow!("a ball in an input cannot have `rows`")))?;
    let listed = if has_color { listed } else { with_default_color(listed, id as usize, document) };
    Ok(ListedBall { follows_radius: false, ..listed })
}

/// Looks up the key called `name` and marks it in `given`. It is an error to give a key twice.
fn take_key<P>(
    keys: &'static [PartKey<P>],
    given: &mut [bool],
    name: &str,
    node: TomlNode,
) -> Result<&'static PartKey<P>> {
    let index =
        find_choice("key", name, keys.iter().map(|key| key.param.name)).map_err(|error| node.locate_error(error))?;
    if std::mem::replace(&mut given[index], true) {
        return Err(node.locate_error(anyhow!("`{}` is given twice", keys[index].param.name)));
    }
    Ok(&keys[index])
}

fn read_entry(node: TomlNode, Document { scene, params, .. }: &Document) -> Result<BallEntry> {
    let kind =
        scene.balls.as_ref().ok_or_else(|| node.locate_error(anyhow!("the {} scene has no balls", scene.name)))?;
    let ball = Ball { radius: params.get(&BALL_RADIUS), mass: kind.mass, ..Ball::default() };
    let (mut listed, mut given) = (ListedBall { follows_radius: true, ..ball.into() }, [false; BALL_KEYS.len()]);
    let mut ball_key = |name: &str, node: TomlNode| {
        let key = take_key(BALL_KEYS, &mut given, name, node)?;
        let name = key.param.name;
        match kind.mechanics {
            mechanics if key.applies_to(mechanics) => Ok(key),
            Mechanics::Contact => {
                Err(node.locate_error(anyhow!("only in the drop scene may a ball have its own `{name}`")))
            }
            Mechanics::Flight => {
                Err(node.locate_error(anyhow!("in the drop scene a ball cannot have its own `{name}`")))
            }
        }
    };
    let (mut columns, mut rows) = (None, None);
    for (name, node) in node.read_entries()? {
        let is_columns = name.eq_ignore_ascii_case("columns");
        let is_rows = name.eq_ignore_ascii_case("rows");
        if is_columns && columns.is_some() || is_rows && rows.is_some() {
            return Err(node.locate_error(anyhow!("`{}` is given twice", name.to_ascii_lowercase())));
        } else if is_columns {
            columns =
                Some(node.read_items()?.map(|node| ball_key(node.read_text()?, node)).collect::<Result<Vec<_>>>()?);
        } else if is_rows {
            rows = Some(node);
        } else {
            let key = ball_key(name, node)?;
            listed.set(key, Some(node.read_key_value(key)?));
        }
    }
    let keys = || BALL_KEYS.iter().zip(given);
    if let Some((key, _)) = keys().find(|(key, given)| key.required && !given) {
        return Err(node.locate_error(anyhow!("this ball has no `{}`", key.param.name)));
    }
    let balls = match (columns, rows) {
        (None, None) => vec![(listed, 0)],
        (Some(columns), Some(rows)) => {
            let read = |(line_offset, line)| {
                let mut listed = listed.clone();
                read_row(line, &mut listed, &columns).map_err(|error| rows.locate_error_below(line_offset, error))?;
                Ok((listed, line_offset))
            };
            rows.read_lines()?
                .enumerate()
                .filter(|(_, line)| !line.trim().is_empty())
                .map(read)
                .collect::<Result<_>>()?
        }
        _ => return Err(node.locate_error(anyhow!("`columns` and `rows` go together"))),
    };
    let has_color = keys().any(|(key, given)| given && key.value_type == ValueType::Color);
    Ok(BallEntry { balls, offset: rows.unwrap_or(node).get_file_offset(), has_color })
}

/// Reads a list of any kind of part except balls. `head` holds the list's entries that are in the head chunk.
fn read_parts<P: Part>(
    head: TomlNode,
    file: &ChunkedFile,
    list: ListId,
    document: &Document,
    progress: Progress,
) -> Result<PartList<P>> {
    let read = |list: TomlNode| {
        list.read_items()?
            .map(|node| Ok((read_part::<P>(node, document)?, node.get_file_offset())))
            .collect::<Result<Vec<_>>>()
    };
    let (mut all_parts, mut lines) = (Vec::new(), Vec::new());
    let (mut length, mut line, mut counted_offset) = (0, 1, 0);
    let mut append = |parts: Vec<(P, usize)>| {
        for (part, offset) in parts {
            line += count_newlines(&file.file.as_bytes()[std::mem::replace(&mut counted_offset, offset)..offset]);
            length += part.get_limit_cost();
            all_parts.push(part);
            lines.push(line);
        }
        list.check_length(length)
    };
    append(read(head)?)?;
    for batch in file.get_list_chunks(list).chunks(CHUNKS_PER_BATCH) {
        progress.check()?;
        let batch: Vec<_> = batch.par_iter().map(|ranges| read_chunk(file, ranges, read)).collect();
        batch.into_iter().try_for_each(|parts| append(parts?))?;
    }
    Ok(PartList { parts: Arc::new(all_parts), lines: Arc::new(lines) })
}

pub fn read_part<P: Part>(node: TomlNode, Document { scene, .. }: &Document) -> Result<P> {
    if scene.balls.as_ref().is_none_or(|kind| kind.mechanics != Mechanics::Contact) {
        return Err(node.locate_error(anyhow!(
            "the {} scene has no {}; workshop, bounce and magnet do",
            scene.name,
            P::INFO.list_name
        )));
    }
    let (mut part, mut given) = (P::default(), vec![false; P::KEYS.len()]);
    for (name, node) in node.read_entries()? {
        let key = take_key(P::KEYS, &mut given, name, node)?;
        (key.set)(&mut part, Some(node.read_key_value(key)?));
    }
    let checked = match P::KEYS.iter().zip(given).find(|(key, given)| key.required && !given) {
        Some((key, _)) => Err(anyhow!("this {} has no `{}`", P::INFO.name, key.param.name)),
        None => part.check(),
    };
    let named = |error: anyhow::Error| match part.name() {
        Some(name) => error.context(format!("in the {} `{name}`", P::INFO.name)),
        None => error,
    };
    checked.map_err(|error| node.locate_error(named(error)))?;
    Ok(part)
}
