//! Validates listed parts and edits. An edit is rejected if it refers to a missing part, or if a scene file could not
//! represent its result.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};

use super::BallList;
use super::parts::{BallLocator, SimulatedPart};
use crate::model::input::Edit;
use crate::model::keys::{Value, ValueType};
use crate::model::params::Params;
use crate::model::part::KindInfo;
use crate::model::{
    AnyPart, Changes, Document, Handle, HandleMap, ListedBall, PartId, PartKind, RegisteredPart, with_part,
    with_part_type,
};

/// Checks the names and positions of the parts that `document` lists. The generator checks the balls, because their
/// radius may come from a parameter.
pub fn check_listed_parts(document: &Document, params: &Params) -> Result<()> {
    let mut kinds = PartKind::ALL.iter().filter(|&&kind| kind != PartKind::Ball);
    kinds.try_for_each(|kind| with_part_type!(kind, P => check_list::<P>(document, params)))
}

fn check_list<P: SimulatedPart>(document: &Document, params: &Params) -> Result<()> {
    let Some(list) = P::select_list(&document.parts) else { return Ok(()) };
    list.check_names()?;
    for (id, part) in list.parts.iter().enumerate() {
        part.check_fit(params).with_context(|| list.format_location(id))?;
    }
    Ok(())
}

pub fn check_edit(balls: &dyn BallList, edit: &Edit, params: &Params) -> Result<()> {
    match edit {
        Edit::Change(changes) => check_changes(balls, changes, params),
        Edit::Clear | Edit::Throw(_) => Ok(()),
        Edit::Carry(ball, _) => check_part(balls, PartKind::Ball.id(*ball)),
        Edit::Push(walls, _) => {
            require_handles(balls, PartKind::Wall)?;
            walls.iter().try_for_each(|&wall| check_part(balls, PartKind::Wall.id(wall)))
        }
        Edit::Pour(held) => {
            require_handles(balls, PartKind::Tap)?;
            let limit = PartKind::Tap.info().limit;
            ensure!(held.len() <= limit, "a hand holds at most {limit} taps");
            held.iter().try_for_each(|tap| tap.check_fit(params))
        }
    }
}

fn require_handles(balls: &dyn BallList, kind: PartKind) -> Result<&HandleMap> {
    balls
        .get_handles(kind)
        .with_context(|| format!("this scene has no {}; workshop, bounce and magnet do", kind.info().list_name))
}

fn check_part(balls: &dyn BallList, PartId { kind, handle }: PartId) -> Result<()> {
    let (handles, KindInfo { name, list_name, .. }) = (require_handles(balls, kind)?, kind.info());
    let count = handles.handles().len();
    ensure!(
        handles.find_id(handle).is_some(),
        "there is no {name} {handle}; numbers start at 0 and {count} {list_name} are left"
    );
    Ok(())
}

fn check_changes(balls: &dyn BallList, changes: &Changes, params: &Params) -> Result<()> {
    let mut outgoing = BTreeSet::new();
    for part in changes.removed.iter().copied().chain(changes.iter_replaced_ids()) {
        check_part(balls, part)?;
        ensure!(outgoing.insert(part), "it changes {part} twice");
    }
    let replaced = changes.replaced.iter().filter_map(|(handle, part)| Some((*handle, ListedBall::from_any(part)?)));
    let next_handles = (0..).map(|offset| balls.ball_handles().get_next_handle(offset));
    let added = next_handles.zip(changes.added.iter().filter_map(ListedBall::from_any));
    let new_positions: BTreeMap<_, _> =
        replaced.chain(added).map(|(handle, new)| (handle, new.ball.position)).collect();
    let locate_ball = |ball: Handle| {
        let id = balls.ball_handles().find_id(ball).filter(|_| !outgoing.contains(&PartKind::Ball.id(ball)));
        new_positions.get(&ball).copied().or(id.map(|id| balls.get_ball(id).position))
    };
    for part in changes.iter_parts() {
        require_handles(balls, part.kind())?;
        with_part!(part, part => check_new_part(part, params, &locate_ball))?;
    }
    for &kind in PartKind::ALL {
        let incoming: Vec<_> = changes.iter_parts().filter(|part| part.kind() == kind).collect();
        if !incoming.is_empty() {
            check_limit(balls, kind, &outgoing, &incoming)?;
            check_new_names(balls, kind, &outgoing, &incoming)?;
        }
    }
    Ok(())
}

fn check_new_part<P: SimulatedPart>(part: &P, params: &Params, locate_ball: BallLocator) -> Result<()> {
    part.check()?;
    for (key, value) in part.iter_values() {
        // A reference to a ball is a handle, which the key's range does not apply to.
        let is_handle = key.value_type == ValueType::End && matches!(value, Some(Value::Number(_)));
        for &number in value.iter().filter(|_| !is_handle).flat_map(Value::as_numbers) {
            key.param.check(number)?;
        }
    }
    part.check_fit(params).with_context(|| format!("the {} does not fit", P::INFO.name))?;
    part.check_references(locate_ball)
}

/// Checks the limit on `kind` after the `outgoing` parts are removed or replaced, and the `incoming` ones inserted.
fn check_limit(balls: &dyn BallList, kind: PartKind, outgoing: &BTreeSet<PartId>, incoming: &[&AnyPart]) -> Result<()> {
    let outgoing = outgoing.iter().filter(|part| part.kind == kind);
    // The limit on balls depends on the scene and its parameters.
    let Some(system) = balls.as_system().filter(|_| kind != PartKind::Ball) else {
        return balls.check_count(balls.count() + incoming.len() - outgoing.count());
    };
    let outgoing_cost: usize = outgoing.filter_map(|&id| balls.get_part(id)).map(|part| part.get_limit_cost()).sum();
    let incoming_cost: usize = incoming.iter().map(|part| part.get_limit_cost()).sum();
    let total = with_part_type!(kind, P => P::get_total_limit_cost(system)) + incoming_cost - outgoing_cost;
    let &KindInfo { limit, limit_noun, .. } = kind.info();
    ensure!(total <= limit, "a scene holds at most {limit} {limit_noun}");
    Ok(())
}

/// Checks that the `incoming` parts of `kind` share no name with each other or with the parts that are not `outgoing`.
fn check_new_names(
    balls: &dyn BallList,
    kind: PartKind,
    outgoing: &BTreeSet<PartId>,
    incoming: &[&AnyPart],
) -> Result<()> {
    let new_names: Vec<_> = incoming.iter().filter_map(|part| part.name()).collect();
    if !kind.info().has_unique_names || new_names.is_empty() {
        return Ok(());
    }
    let mut names = balls.collect_names(kind, |id| !outgoing.contains(id));
    for name in new_names {
        ensure!(names.insert(name.trim().into()), "another {} is called `{name}` already", kind.name());
    }
    Ok(())
}
