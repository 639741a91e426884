//! Resolves an edit request into changes to the parts in their current state. Parts that no longer exist are skipped.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec2;

use crate::model::keys::Value;
use crate::model::{AnyPart, Changes, Handle, LinkKind, ListedLink, PartId, PartKind, Similarity, clamp_to_box};
use crate::scenes::balls::{BallList, trace_part};

#[derive(Clone)]
pub enum EditRequest {
    /// Adds parts. `copied` lists the handles that the new balls were copied from; a link to one of those is attached
    /// to the copy.
    Add {
        parts: Vec<AnyPart>,
        copied: Vec<Handle>,
    },
    Remove(Vec<PartId>),
    /// Sets one key of each part.
    Set(Vec<PartId>, &'static str, Option<Value>),
    Move(Vec<PartId>, Similarity),
    Replace(Handle, Box<AnyPart>),
}

impl EditRequest {
    pub fn add(part: impl Into<AnyPart>) -> Self {
        Self::Add { parts: vec![part.into()], copied: Vec::new() }
    }

    pub fn into_changes(self, balls: &dyn BallList, size: DVec2) -> Changes {
        let edit_parts = |ids: Vec<PartId>, edit: &dyn Fn(AnyPart) -> AnyPart| {
            build_replacements(
                balls,
                size,
                ids.into_iter().filter_map(|id| Some((id, edit(balls.get_part(id)?)))).collect(),
            )
        };
        match self {
            Self::Add { parts, copied } => build_additions(balls, parts, &copied),
            Self::Remove(parts) => {
                let removed: BTreeSet<_> = parts.into_iter().filter(|&part| balls.find_id(part).is_some()).collect();
                Changes { removed: removed.into_iter().collect(), ..Changes::default() }
            }
            Self::Set(parts, key, value) => edit_parts(parts, &|mut part| {
                part.set(key, value.clone());
                part
            }),
            Self::Move(parts, similarity) => edit_parts(parts, &|part| similarity.transform_part(part, size)),
            Self::Replace(handle, part) => edit_parts(vec![part.kind().id(handle)], &|_| AnyPart::clone(&part)),
        }
    }
}

fn build_additions(balls: &dyn BallList, parts: Vec<AnyPart>, copied: &[Handle]) -> Changes {
    let copies: BTreeMap<_, _> =
        copied.iter().zip(0..).map(|(&ball, offset)| (ball, balls.ball_handles().get_next_handle(offset))).collect();
    let find = |ball| copies.get(&ball).copied().or(balls.ball_handles().find_id(ball).map(|_| ball));
    let mut added: Vec<_> = parts.into_iter().filter_map(|part| part.remap_balls(find)).collect();
    added.sort_by_key(AnyPart::kind);
    // Readouts are named after parts, so a copy cannot keep a name that is in use.
    for &kind in PartKind::ALL.iter().filter(|kind| kind.info().has_unique_names) {
        let named: Vec<_> = added.iter_mut().filter(|part| part.kind() == kind && part.name().is_some()).collect();
        if named.is_empty() {
            continue;
        }
        let used_names = balls.collect_names(kind, |_| true);
        for part in named {
            if part.name().is_some_and(|name| used_names.contains(name.trim())) {
                part.set("name", None);
            }
        }
    }
    Changes { added, ..Changes::default() }
}

/// Returns the links that are attached to `ball`.
pub fn find_ball_links(balls: &dyn BallList, ball: Handle) -> Vec<PartId> {
    let Some((system, id)) = balls.as_system().zip(balls.ball_handles().find_id(ball)) else { return Vec::new() };
    system
        .world
        .get_link_ids(system.get_world_index(id))
        .map(|link| PartKind::Link.id(system.world.links()[link].handle))
        .collect()
}

/// Builds the changes that replace `parts`, keeping links consistent with their ends. A rod or a taut rope whose length
/// disagreed with its ends would jerk its ball, so a new length moves the ball, and a moved end changes the length.
fn build_replacements(balls: &dyn BallList, size: DVec2, mut parts: BTreeMap<PartId, AnyPart>) -> Changes {
    let old_position = |ball| balls.ball_handles().find_id(ball).map(|id| balls.get_ball(id).position);
    let get_ends = |link: &ListedLink, parts: &BTreeMap<PartId, AnyPart>| {
        let position = |ball| match parts.get(&PartKind::Ball.id(ball)) {
            Some(AnyPart::Ball(listed)) => Some(listed.ball.position),
            _ => old_position(ball),
        };
        <[DVec2; 2]>::try_from(trace_part(&link.clone().into(), 0.0, position)).unwrap_or_default()
    };
    let collect_links = |parts: &BTreeMap<PartId, AnyPart>| {
        let attached = parts.keys().filter_map(|part| part.as_ball()).flat_map(|ball| find_ball_links(balls, ball));
        let ids: BTreeSet<_> =
            attached.chain(parts.keys().copied().filter(|part| part.kind == PartKind::Link)).collect();
        let compare_versions = |id| match (balls.get_part(id)?, parts.get(&id).cloned().or(balls.get_part(id))?) {
            (AnyPart::Link(old), AnyPart::Link(new)) if new.kind != LinkKind::Spring => {
                let [from, to] = get_ends(&old, &BTreeMap::new());
                let is_taut = new.kind == LinkKind::Rod || old.length <= Some(1.01 * from.distance(to));
                Some((id, old.length, new, is_taut))
            }
            _ => None,
        };
        ids.into_iter().filter_map(compare_versions).collect::<Vec<_>>()
    };
    for (_, old_length, link, is_taut) in collect_links(&parts) {
        let find_free_end = |end: usize| match balls.get_part(PartKind::Ball.id(link.get_ball_handles()[end]?))? {
            AnyPart::Ball(listed) if !listed.ball.fixed => Some((end, link.get_ball_handles()[end]?, listed)),
            _ => None,
        };
        let (Some(length), Some((end, ball, mut listed))) = (link.length, find_free_end(1).or(find_free_end(0))) else {
            continue;
        };
        let (anchor, position) = (get_ends(&link, &parts)[1 - end], listed.ball.position);
        if link.length != old_length && (is_taut || anchor.distance(position) > length) {
            listed.ball.position =
                clamp_to_box(anchor + (position - anchor).normalize_or_zero() * length, listed.ball.radius, size);
            parts.entry(PartKind::Ball.id(ball)).or_insert(listed.into());
        }
    }
    for (id, _, link, is_taut) in collect_links(&parts) {
        let ([from, to], length) = (get_ends(&link, &parts), link.length.unwrap_or_default());
        let has_moved = balls.get_part(id).is_some_and(|old| trace_part(&old, 0.0, old_position) != [from, to]);
        let excess = from.distance(to) - length;
        if has_moved && (if is_taut { excess.abs() } else { excess }) > 1e-6 * length {
            parts.insert(id, ListedLink { length: None, ..link }.into());
        }
    }
    Changes { replaced: parts.into_iter().map(|(id, part)| (id.handle, part)).collect(), ..Changes::default() }
}
