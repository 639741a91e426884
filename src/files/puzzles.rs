//! Reads a file's `[puzzle]` table.

use anyhow::{Result, anyhow};

use super::lists::read_any_part;
use super::node::TomlNode;
use crate::model::puzzle::{HOLD, MAX_SOLUTION_PART_COUNT, PLACEABLE, PartCounts, PuzzleGoal, WALL};
use crate::model::{AnyPart, Document, Handle, PartKind, Puzzle};

pub fn read_puzzle(node: TomlNode, document: &Document) -> Result<Puzzle> {
    let [goals, hold, wall, stars, hint, idea, solution] =
        node.read_fields(["goals", "hold", "wall", "stars", "hint", "idea", "solution"])?;
    let text = |node: Option<TomlNode>| anyhow::Ok(node.map_or(Ok(""), TomlNode::read_text)?.replace("\r\n", "\n"));
    let goal = |(zone, node): (&str, TomlNode)| match node.read_unsigned()? {
        0 => Err(node.locate_error(anyhow!("the goal `{zone}` has to need a ball at least"))),
        balls => Ok(PuzzleGoal { zone: zone.into(), balls: balls as usize }),
    };
    let thresholds =
        |node: TomlNode| match node.read_pair(WALL.limits)?.to_array() {
            [two, three] if two < three => Err(node
                .locate_error(anyhow!("`stars` is the most wall for two stars and then for three, so it cannot rise"))),
            thresholds => Ok(thresholds),
        };
    Ok(Puzzle {
        goals: goals.map_or(Ok(Vec::new()), |goals| goals.read_entries()?.map(goal).collect())?,
        hold: hold.map_or(Ok(HOLD.default), |node| node.read_param_value(&HOLD))?,
        wall: wall.map_or(Ok(WALL.default), |node| node.read_param_value(&WALL))?,
        stars: stars.map(thresholds).transpose()?,
        hint: text(hint)?,
        idea: text(idea)?,
        solution: solution.map_or(Ok(Vec::new()), |node| read_solution(node, document))?,
    })
}

fn read_solution(node: TomlNode, document: &Document) -> Result<Vec<AnyPart>> {
    let first_ball = Handle(document.get_listed_balls().len() as u32);
    let mut parts = Vec::new();
    for (list, kind) in node.read_fields(PLACEABLE.map(|kind| kind.info().list_name))?.into_iter().zip(PLACEABLE) {
        for item in list.map(TomlNode::read_items).transpose()?.into_iter().flatten() {
            if parts.len() == MAX_SOLUTION_PART_COUNT {
                return Err(item.locate_error(anyhow!("a solution has at most {MAX_SOLUTION_PART_COUNT} parts")));
            }
            parts.push(read_any_part(kind, item, first_ball, document)?);
        }
    }
    Ok(parts)
}

pub fn read_given(node: TomlNode) -> Result<PartCounts> {
    let mut counts = PartCounts::default();
    let keys: [_; PartKind::COUNT] = std::array::from_fn(|index| PartKind::ALL[index].info().list_name);
    for (count, node) in counts.iter_mut().zip(node.read_fields(keys)?) {
        *count = node.map_or(Ok(0), TomlNode::read_unsigned)?.try_into().unwrap_or(u32::MAX);
    }
    Ok(counts)
}
