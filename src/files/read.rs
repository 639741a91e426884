//! Reads a scene file.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};

use super::chunks::{ChunkedFile, ListId};
use super::inputs::read_inputs;
use super::lists::read_list;
use super::node::TomlNode;
use super::puzzles::{read_given, read_puzzle};
use super::table_names::normalize_table_names;
use super::text::{decode_text, normalize_line_endings, remove_paste_artifacts};
use super::{FORMAT, MAX_FILE_BYTES, upgrade};
use crate::model::listed::POSITION_RANGE;
use crate::model::params::{COORDINATE_RANGE, Param};
use crate::model::{
    Document, Handle, Lesson, MAX_BALL_COUNT, MAX_TRACK_COUNT, OriginRange, Origins, PartKind, SavedSetup, SavedTrack,
    block,
};
use crate::progress::Progress;
use crate::scenes::{self, PUZZLES, WORKSHOP};

/// The number of keys that [`read_scene_state`] takes.
const STATE_KEY_COUNT: usize = 6 + PartKind::COUNT;

/// Returns `own_keys` followed by the keys that [`read_scene_state`] takes, in its order. `N` is their total count.
fn append_state_keys<const N: usize>(own_keys: &[&'static str]) -> [&'static str; N] {
    let list_names: Vec<_> = PartKind::ALL.iter().map(|kind| kind.info().list_name).collect();
    let keys = [own_keys, &["time", "held", "given", "params"], &list_names, &["inputs", "state"]].concat();
    keys.try_into().expect("`N` is the number of keys")
}

pub fn open(path: &Path, progress: Progress) -> Result<Document> {
    let read = || read_document(&read_file(path, progress.get_subrange(0.0, 0.1))?, progress.get_subrange(0.1, 1.0));
    read().with_context(|| format!("cannot open {}", path.display()))
}

pub fn parse(text: &str) -> Result<Document> {
    read_document(text, Progress::IGNORED)
}

fn read_file(path: &Path, progress: Progress) -> Result<String> {
    let file = std::fs::File::open(path)?;
    let (length, too_large) =
        (file.metadata()?.len(), || format!("it is larger than the limit of {MAX_FILE_BYTES} bytes"));
    ensure!(length <= MAX_FILE_BYTES, too_large());
    let mut bytes = Vec::with_capacity(length as usize + 1);
    while (&file).take(1 << 24).read_to_end(&mut bytes)? > 0 {
        ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, too_large());
        progress.report(bytes.len(), length as usize)?;
    }
    decode_text(bytes)
}

fn read_document(text: &str, progress: Progress) -> Result<Document> {
    let text = normalize_line_endings(text);
    let text = remove_paste_artifacts(&text, progress.get_subrange(0.0, 0.05))?;
    let text = normalize_table_names(&text, progress.get_subrange(0.05, 0.1))?;
    let file_chunks = ChunkedFile::split(&text, progress.get_subrange(0.1, 0.2))?;
    let head = file_chunks.assemble_chunk(&file_chunks.head);
    let root = head
        .parse()
        .map_err(|error| file_chunks.check_list_syntax(progress.get_subrange(0.2, 1.0)).err().unwrap_or(error))?;
    let root = TomlNode::from_root(&head, &root);
    let format = read_format(root)?;
    if let Some((key, node)) = root.read_entries()?.find(|(key, _)| scenes::is_parameter(key)) {
        return Err(node.locate_error(anyhow!("`{key}` is a parameter, so it goes under a line that says `[params]`")));
    }
    let [_, scene, seed, title, about, paused, hide_theory, duration, earlier, puzzle, start, state_fields @ ..] = root
        .read_fields(append_state_keys::<{ 11 + STATE_KEY_COUNT }>(&[
            "format",
            "scene",
            "seed",
            "title",
            "about",
            "paused",
            "hide_theory",
            "duration",
            "earlier",
            "puzzle",
            "start",
        ]))?;
    let scene = scene.context("`scene` is missing; put a line such as `scene = \"bounce\"` at the top")?;
    let mut base_document = Document::new(
        match (scenes::find_scene(scene.read_text()?).map_err(|error| scene.locate_value_error(error))?, puzzle) {
            (scene, None) => scene,
            (scene, Some(_)) if [WORKSHOP, PUZZLES].contains(&scene) => PUZZLES,
            (_, Some(puzzle)) => {
                return Err(puzzle.locate_error(anyhow!("only a workshop scene can be made a `[puzzle]`")));
            }
        },
    );
    base_document.seed = seed.map_or(Ok(base_document.seed), TomlNode::read_unsigned)?;
    let text = |node: Option<TomlNode>| anyhow::Ok(node.map_or(Ok(""), TomlNode::read_text)?.replace("\r\n", "\n"));
    let flag = |node: Option<TomlNode>| node.map_or(Ok(false), TomlNode::read_bool);
    base_document.lesson =
        Lesson { title: text(title)?, about: text(about)?, paused: flag(paused)?, hide_theory: flag(hide_theory)? };

    let main_fraction =
        if file_chunks.get_list_chunks(ListId::from_name("balls", true)).is_empty() { 1.0 } else { 0.6 };
    let mut document = read_scene_state(
        base_document.clone(),
        state_fields,
        &file_chunks,
        false,
        progress.get_subrange(0.2, main_fraction),
    )?;
    document.duration = duration.map(TomlNode::read_step).transpose()?;
    document.tracks = earlier.map_or(Ok(Vec::new()), read_tracks)?;
    document.puzzle = puzzle.map(|node| read_puzzle(node, &document)).transpose()?.map(Arc::new);
    base_document.puzzle = document.puzzle.clone();
    if let Some(start) = start {
        let [edited_since, origins, state_fields @ ..] =
            start.read_fields(append_state_keys::<{ 2 + STATE_KEY_COUNT }>(&["edited_since", "origins"]))?;
        let shared = document.params.iter_explicit().filter(|(param, _)| !param.optional);
        shared.for_each(|(param, value): (&Param, _)| base_document.params.set(param, value));
        document.setup = Some(SavedSetup {
            document: Arc::new(read_scene_state(
                base_document,
                state_fields,
                &file_chunks,
                true,
                progress.get_subrange(main_fraction, 1.0),
            )?),
            has_later_edits: flag(edited_since)?,
            origins: origins.map(read_origins).transpose()?,
        });
    }
    if format == 1 {
        upgrade::upgrade_from_format_1(&mut document);
    }
    Ok(document)
}

fn read_tracks(list: TomlNode) -> Result<Vec<SavedTrack>> {
    let track = |node: TomlNode| match node.read_fields(["label", "points"])? {
        [label, Some(points)] => Ok(SavedTrack {
            label: label.map_or(Ok(""), TomlNode::read_text)?.into(),
            points: points.read_points(COORDINATE_RANGE)?,
        }),
        _ => Err(node.locate_error(anyhow!("this track has no `points`"))),
    };
    if list.read_items()?.len() > MAX_TRACK_COUNT {
        return Err(list.locate_error(anyhow!("a file holds at most {MAX_TRACK_COUNT} `earlier` tracks")));
    }
    list.read_items()?.map(track).collect()
}

/// Reads `origins`. Each row holds a part kind's index, a first handle, that handle's origin, and a count.
fn read_origins(node: TomlNode) -> Result<Origins> {
    let parse_range = |[kind, first, origin, count]: [f64; 4]| {
        let first = PartKind::ALL.get(kind as usize)?.id(Handle(first as u32));
        Some(OriginRange { first, origin: Handle(origin as u32), count: (count as u32).min(2 * MAX_BALL_COUNT as u32) })
    };
    Ok(block::parse_rows(node.read_text()?, parse_range)
        .map_err(|error| node.locate_error(error))?
        .into_iter()
        .flatten()
        .collect())
}

/// Reads the format version. A newer format may have unknown keys, so the version is checked before anything else.
fn read_format(root: TomlNode) -> Result<u64> {
    let Some((_, node)) = root.read_entries()?.find(|(key, _)| key.eq_ignore_ascii_case("format")) else {
        return Ok(1);
    };
    match node.read_unsigned()? {
        0 => Err(node.locate_error(anyhow!("there is no `format` 0; the first is 1"))),
        known @ ..=FORMAT => Ok(known),
        newer => Err(node.locate_error(anyhow!(
            "`format` {newer} is newer than this bouncebox, which reads up to {FORMAT}; upgrade to open it"
        ))),
    }
}

/// Reads the keys that are allowed both at the top level and under `[start]`.
fn read_scene_state(
    mut document: Document,
    [time, held, given, params, lists @ .., inputs, state]: [Option<TomlNode>; STATE_KEY_COUNT],
    file_chunks: &ChunkedFile,
    in_start: bool,
    progress: Progress,
) -> Result<Document> {
    document.step = time.map_or(Ok(0), TomlNode::read_step)?;
    document.held_pointer = held.map(|node| node.read_pair(POSITION_RANGE)).transpose()?;
    document.given_counts = given.map(read_given).transpose()?;
    for (param, value) in params.map_or(Ok(Vec::new()), |node| node.read_settings(&document.params))? {
        document.params.set(param, value);
    }
    for (&kind, head) in PartKind::ALL.iter().zip(lists) {
        if let Some(head) = head {
            read_list(kind, head, file_chunks, in_start, &mut document, progress)?;
        }
    }
    if let Some(node) = inputs {
        document.inputs = read_inputs(
            node,
            file_chunks,
            ListId::from_name("inputs", in_start),
            &document,
            progress.get_subrange(0.9, 1.0),
        )?;
    }
    document.state = state.map(TomlNode::read_table).transpose()?.map(Arc::new);
    Ok(document)
}
