//! Reads a file's `[[inputs]]`.

use std::sync::LazyLock;

use anyhow::{Result, anyhow};

use super::chunks::{ChunkedFile, ListId};
use super::lists::{read_any_part, read_chunk, read_part};
use super::node::TomlNode;
use crate::model::input::{Edit, Input, InputScript, Pointer, TimedInput};
use crate::model::listed::{POSITION_RANGE, VELOCITY_RANGE};
use crate::model::params::COORDINATE_RANGE;
use crate::model::{Changes, Document, Handle, PartKind};
use crate::progress::Progress;

const PLAIN_KEYS: [&str; 11] =
    ["time", "set", "clear", "carry", "to", "throw", "pour", "push", "by", "pointer", "held"];
/// For each kind of part, four keys: the handles to remove, the handles to replace, the replacement parts, and the
/// parts to add.
pub static CHANGE_KEYS: LazyLock<[[String; 4]; PartKind::COUNT]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let kind = PartKind::ALL[index];
        let suffix = if kind == PartKind::Ball { String::new() } else { format!("_{}", kind.name()) };
        [format!("remove{suffix}"), format!("edit{suffix}"), kind.name().into(), format!("add{suffix}")]
    })
});
const KEY_COUNT: usize = PLAIN_KEYS.len() + 4 * PartKind::COUNT;

pub fn read_inputs(
    head: TomlNode,
    file: &ChunkedFile,
    list: ListId,
    document: &Document,
    progress: Progress,
) -> Result<InputScript> {
    let (mut inputs, mut pointer) = (Vec::new(), Pointer::default());
    let mut read =
        |list: TomlNode| list.read_items()?.try_for_each(|node| read_input(node, document, &mut pointer, &mut inputs));
    read(head)?;
    let chunks = file.get_list_chunks(list);
    for (index, ranges) in chunks.iter().enumerate() {
        progress.report(index, chunks.len())?;
        read_chunk(file, ranges, &mut read)?;
    }
    list.check_length(inputs.len())?;
    Ok(InputScript::new(inputs))
}

fn read_handle(node: TomlNode) -> Result<Handle> {
    node.read_unsigned().map(|number| Handle(number.try_into().unwrap_or(u32::MAX)))
}

/// Returns the items of `node` if it is an array, and otherwise `node` itself.
fn to_items<'a>(node: Option<TomlNode<'a>>) -> Vec<TomlNode<'a>> {
    // Testing the type first avoids building an error, whose line number takes a pass over the file.
    let items = node.filter(|node| node.is_array()).and_then(|array| array.read_items().ok());
    items.map_or_else(|| Vec::from_iter(node), Iterator::collect)
}

fn read_changes(entry: TomlNode, fields: &[Option<TomlNode>], document: &Document) -> Result<Changes> {
    let mut changes = Changes::default();
    for (&kind, fields) in PartKind::ALL.iter().zip(fields.as_chunks::<4>().0) {
        let ([removed, edited, parts, added], [_, edit, part, _]) = (fields.map(to_items), &CHANGE_KEYS[kind as usize]);
        if edited.len() != parts.len() {
            return Err(entry.locate_error(anyhow!("`{edit}` and `{part}` go together, with as many in each")));
        }
        for node in removed {
            changes.removed.push(kind.id(read_handle(node)?));
        }
        for (edited, part) in edited.into_iter().zip(parts) {
            changes.replaced.push((read_handle(edited)?, read_any_part(kind, part, read_handle(edited)?, document)?));
        }
        for node in added {
            changes.added.push(read_any_part(kind, node, Handle(0), document)?);
        }
    }
    Ok(changes)
}

/// Reads one `[[inputs]]` entry, which may hold several inputs. `last_pointer` is the pointer's state after the
/// previous entries.
fn read_input(
    node: TomlNode,
    document: &Document,
    last_pointer: &mut Pointer,
    inputs: &mut Vec<TimedInput>,
) -> Result<()> {
    let key = |index: usize| {
        PLAIN_KEYS.get(index).copied().unwrap_or_else(|| &CHANGE_KEYS.as_flattened()[index - PLAIN_KEYS.len()])
    };
    let [time, set, clear, carry, to, throw, pour, pushed, by, pointer, held, changes @ ..] =
        node.read_fields::<KEY_COUNT>(std::array::from_fn(key))?;
    let time = time.ok_or_else(|| node.locate_error(anyhow!("this input has no `time`")))?;
    let step = time.read_step()?;
    if step < document.step {
        return Err(time.locate_error(anyhow!("this input comes before the file's own `time`")));
    }
    let mut push = |input| inputs.push((step, input));
    for (param, value) in set.map_or(Ok(Vec::new()), |node| node.read_settings(&document.params))? {
        push(Input::Set(param, value));
    }
    let require_both = |first, second, names: &str| match (first, second) {
        (Some(_), None) | (None, Some(_)) => Err(node.locate_error(anyhow!("{names} go together"))),
        _ => Ok(Option::<TomlNode>::zip(first, second)),
    };
    let changes = Some(read_changes(node, &changes, document)?).filter(|changes| !changes.is_empty());
    let walls = |node| to_items(Some(node)).into_iter().map(read_handle).collect::<Result<_>>();
    let edits = [
        clear.map(TomlNode::read_bool).transpose()?.filter(|&clear| clear).map(|_| Ok(Edit::Clear)),
        changes.map(|changes| Ok(Edit::Change(changes.into()))),
        require_both(carry, to, "`carry` and `to`")?
            .map(|(carry, to)| Ok(Edit::Carry(read_handle(carry)?, to.read_pair(POSITION_RANGE)?))),
        throw.map(|node| node.read_pair(VELOCITY_RANGE).map(Edit::Throw)),
        pour.map(|_| {
            to_items(pour).into_iter().map(|tap| read_part(tap, document)).collect::<Result<_>>().map(Edit::Pour)
        }),
        require_both(pushed, by, "`push` and `by`")?
            .map(|(pushed, by)| Ok(Edit::Push(walls(pushed)?, by.read_pair(COORDINATE_RANGE)?))),
    ];
    for edit in edits.into_iter().flatten() {
        push(Input::Edit(edit?));
    }
    if pointer.is_some() || held.is_some() {
        let held = held.map_or(Ok(false), TomlNode::read_bool)?;
        if held && pointer.is_none() && *last_pointer == Pointer::default() {
            return Err(node.locate_error(anyhow!("`held` needs a `pointer` position")));
        }
        *last_pointer = Pointer {
            position: pointer.map_or(Ok(last_pointer.position), |node| node.read_pair(POSITION_RANGE))?,
            held,
        };
        push(Input::Pointer(*last_pointer));
    }
    Ok(())
}
