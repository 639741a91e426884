//! Links. A rod is drawn as a bar, a rope as a cord that sags when slack, and a spring as a coil.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use glam::DVec2;

use super::{BallLocator, DrawLayer, DrawPass, PartSource, SimulatedPart};
use crate::canvas::{Canvas, RIGHT_OF};
use crate::choice::find_choice;
use crate::color::Color;
use crate::model::keys::Value;
use crate::model::link::{MIN_LINK_LENGTH, STIFFNESS};
use crate::model::params::Params;
use crate::model::part::{PartList, to_unique_identifiers};
use crate::model::{Handle, LinkEnd, LinkKind, ListedBall, ListedLink, PartKind, RegisteredPart, ResolvedLink};
use crate::physics::PhysicsWorld;
use crate::readouts::Readout;
use crate::scenes::balls::drawing::MAX_ANNOTATION_COUNT;
use crate::scenes::balls::hit_test::{Extent, HitTest, compute_bounds};
use crate::scenes::balls::kind_changes::KindChanges;
use crate::scenes::balls::{BallList, BallSystem, MAX_WATCHED_COUNT};

/// The maximum number of named links that get a readout in addition to the first few links.
const MAX_NAMED_COUNT: usize = 64;
const ROPE_COLOR: Color = Color::from_hex(0xd2ab72);
/// A link shorter than this many points is drawn as a plain line.
const MIN_DETAILED_LENGTH: f64 = 12.0;

impl SimulatedPart for ListedLink {
    const DRAW_PASSES: &'static [DrawPass] = &[(DrawLayer::Structure, draw_links)];

    fn load(system: &mut BallSystem, source: &PartSource) -> Result<()> {
        if let Some(listed) = &source.document.parts.links {
            system.world.set_links(resolve_links(listed, source.balls, system.magnets.len())?);
        }
        Ok(())
    }

    fn get(system: &BallSystem, id: usize) -> Self {
        let ResolvedLink { kind, ends, length, stiffness, damping, name, color, .. } = system.world.links()[id].clone();
        let [from, to] = ends.map(|end| match end {
            LinkEnd::Ball(index) => {
                Some(system.ball_handles().get_handle(index as usize - system.magnets.len()).into())
            }
            LinkEnd::Point(point) => Some(Value::Pair(point)),
        });
        let [stiffness, damping] = [stiffness, damping].map(|value| (kind == LinkKind::Spring).then_some(value));
        Self { name, kind, from, to, length: Some(length), stiffness, damping, color }
    }

    fn apply_changes(system: &mut BallSystem, changes: KindChanges<Self>, _: &Params) {
        let (mut links, mut handles) = (system.world.links().to_vec(), system.handle_maps[Self::KIND as usize].clone());
        let resolve_ball = |end: &Value| {
            let id = end.as_ball().and_then(|ball| system.ball_handles().find_id(ball)).context("no such ball")?;
            Ok((LinkEnd::Ball(system.get_world_index(id) as u32), system.get_ball(id).position))
        };
        changes.apply(&mut links, &mut handles, |link, handle, _| {
            resolve_link(link, handle, resolve_ball).expect("the edit has been checked")
        });
        system.handle_maps[Self::KIND as usize] = handles;
        system.apply_work(|world| world.set_links(links));
    }

    fn find_hits(system: &BallSystem, test: &mut HitTest) {
        for id in 0..system.world.links().len() {
            let ends = get_current_ends(&system.world, id);
            test.test_shape(Self::KIND, id, compute_bounds(ends), |point| get_distance_to_segment(point, ends));
        }
    }

    fn get_extent(system: &BallSystem, id: usize) -> Extent {
        Extent::from_points(get_current_ends(&system.world, id))
    }

    fn trace(&self, _: f64, locate_ball: BallLocator) -> Vec<DVec2> {
        let locate_end = |end: &Option<Value>| match end.as_ref()? {
            Value::Pair(point) => Some(*point),
            ball => locate_ball(ball.as_ball()?),
        };
        [&self.from, &self.to].into_iter().filter_map(locate_end).collect()
    }

    fn check_references(&self, locate_ball: BallLocator) -> Result<()> {
        let resolve_ball = |end: &Value| {
            let ball = end.as_ball().context("in an input, a link gives its balls by number")?;
            Ok((LinkEnd::Ball(ball.0), locate_ball(ball).with_context(|| format!("there is no ball {ball}"))?))
        };
        resolve_link(self, Handle(0), resolve_ball).map(drop)
    }

    fn get_readouts(system: &BallSystem) -> Vec<Readout> {
        let (world, links) = (&system.world, system.world.links().iter().enumerate());
        let named = links.clone().skip(MAX_WATCHED_COUNT).filter(|(_, link)| link.name.is_some()).take(MAX_NAMED_COUNT);
        let reported: Vec<_> = links.take(MAX_WATCHED_COUNT).chain(named).collect();
        let names: Vec<_> = reported.iter().filter_map(|(_, link)| link.name.as_deref()).collect();
        let mut identifiers = to_unique_identifiers(&names, |_| false).into_iter();
        let build_readout = |(id, link): (usize, &ResolvedLink)| {
            let readout = Readout::new("tension", "tension", "N", world.get_tension(id));
            if let Some(name) = &link.name
                && let Some(identifier) = identifiers.next()
            {
                readout.with_subject(&identifier, name).mark_main()
            } else {
                let subject = format!("{} {}", link.kind.name(), link.handle);
                Readout { main: world.links().len() == 1, ..readout.with_ball(id, link.handle, subject) }
            }
        };
        reported.into_iter().map(build_readout).collect()
    }
}

/// Removes the handles of the links that the world has removed along with their balls.
pub fn remove_stale_handles(system: &mut BallSystem) {
    let (links, handles) = (system.world.links(), &mut system.handle_maps[PartKind::Link as usize]);
    let is_removed = |&id: &usize| links.binary_search_by_key(&handles.get_handle(id), |link| link.handle).is_err();
    handles.remove(&Vec::from_iter((0..handles.handles().len()).filter(is_removed)));
}

fn get_current_ends(world: &PhysicsWorld, id: usize) -> [DVec2; 2] {
    world.links()[id].ends.map(|end| world.get_motion(end).position)
}

fn get_distance_to_segment(point: DVec2, [from, to]: [DVec2; 2]) -> f64 {
    let fraction = (point - from).dot(to - from) / from.distance_squared(to).max(f64::MIN_POSITIVE);
    point.distance(from.lerp(to, fraction.clamp(0.0, 1.0)))
}

/// Resolves each link's ends to world indices, in which `magnet_count` magnets precede the balls.
fn resolve_links(
    listed: &PartList<ListedLink>,
    balls: &[ListedBall],
    magnet_count: usize,
) -> Result<Vec<ResolvedLink>> {
    let names = || balls.iter().enumerate().filter_map(|(id, ball)| Some((id, ball.name.as_deref()?.trim())));
    // Maps from exact names and from lowercase names to ids. A name shared by several balls maps to `None`.
    let [exact, folded] = [str::to_owned, str::to_ascii_lowercase].map(|key| {
        let mut ids = HashMap::new();
        for (id, name) in names().take_while(|_| !listed.parts.is_empty()) {
            ids.entry(key(name)).and_modify(|id| *id = None).or_insert(Some(id));
        }
        ids
    });
    let find = |end: &Value| {
        let id = match end {
            Value::Text(name) => match exact.get(name.trim()).or(folded.get(&name.trim().to_ascii_lowercase())) {
                Some(id) => {
                    id.with_context(|| format!("the name `{name}` is used twice, so it could be either ball"))?
                }
                None if exact.is_empty() => bail!("there is no ball `{name}`; none has a `name`"),
                None => find_choice("ball", name, names().map(|(_, name)| name).take(MAX_NAMED_COUNT))?,
            },
            number => number.as_numbers()[0] as usize,
        };
        let describe_missing = || format!("there is no ball {id}; ids start at 0 and there are {} balls", balls.len());
        Ok((LinkEnd::Ball((id + magnet_count) as u32), balls.get(id).with_context(describe_missing)?.ball.position))
    };
    let resolve = |(id, link)| resolve_link(link, Handle(id as u32), find).with_context(|| listed.format_location(id));
    listed.parts.iter().enumerate().map(resolve).collect()
}

/// Resolves one link. `resolve_ball` converts a ball's number or name to a link end and its position.
fn resolve_link(
    listed: &ListedLink,
    handle: Handle,
    resolve_ball: impl Fn(&Value) -> Result<(LinkEnd, DVec2)>,
) -> Result<ResolvedLink> {
    let find = |end: &Option<Value>| match end.as_ref().context("an end is missing")? {
        Value::Pair(point) => Ok((LinkEnd::Point(*point), *point)),
        other => resolve_ball(other),
    };
    let (ListedLink { kind, name, color, .. }, (from, start), (to, end)) =
        (listed.clone(), find(&listed.from)?, find(&listed.to)?);
    ensure!(from != to, "it goes from a ball to itself");
    let (length, is_spring) = (listed.length.unwrap_or(start.distance(end).min(1e6)), kind == LinkKind::Spring);
    ensure!(
        is_spring || length >= MIN_LINK_LENGTH,
        "a {} cannot have no length; to pin a ball, say `fixed = true`",
        kind.name()
    );
    let stiffness = listed.stiffness.unwrap_or(if is_spring { STIFFNESS.default } else { 0.0 });
    Ok(ResolvedLink {
        kind,
        ends: [from, to],
        length,
        stiffness,
        damping: listed.damping.unwrap_or(0.0),
        handle,
        name,
        color,
    })
}

pub fn get_spring_energy(world: &PhysicsWorld) -> f64 {
    let springs = world.links().iter().filter(|link| link.stiffness > 0.0);
    springs.fold(0.0, |sum, spring| sum + 0.5 * spring.stiffness * world.get_stretch(spring)[0].powi(2))
}

/// `positions` has the drawn position of each ball, by world index.
fn get_end_positions(link: &ResolvedLink, positions: &[DVec2]) -> [DVec2; 2] {
    link.ends.map(|end| match end {
        LinkEnd::Ball(id) => positions[id as usize],
        LinkEnd::Point(point) => point,
    })
}

fn get_color(link: &ResolvedLink, canvas: &Canvas) -> Color {
    let theme = canvas.theme;
    match (link.color, link.kind) {
        (Some(color), _) => theme.adjust_contrast(color),
        (None, LinkKind::Rope) => theme.adjust_contrast(ROPE_COLOR),
        (None, _) => theme.wall.mix(theme.text, 0.55),
    }
}

fn draw_links(system: &BallSystem, _: &Params, canvas: &mut Canvas) {
    let world = &system.world;
    if world.links().is_empty() {
        return;
    }
    let mut positions = vec![DVec2::ZERO; world.len()];
    system.visit_drawn_balls(canvas.blend, |index, _, position| positions[index] = position);
    let (theme, metres_per_point, mut label_count) = (canvas.theme, canvas.view.points_to_metres(1.0), 0);
    for link in world.links() {
        let ([from, to], color) = (get_end_positions(link, &positions), get_color(link, canvas));
        let min_radius =
            link.ends.iter().filter_map(|end| end.as_ball()).map(|id| world.get_radius(id)).fold(f64::MAX, f64::min)
                / metres_per_point;
        let length = from.distance(to).max(link.length) / metres_per_point;
        match link.kind {
            _ if length < MIN_DETAILED_LENGTH => canvas.draw_line(from, to, (0.15 * length as f32).max(0.6), color),
            LinkKind::Rod => canvas.draw_line(from, to, (0.5 * min_radius as f32).clamp(2.0, 5.0), color),
            LinkKind::Rope => draw_rope(canvas, link, [from, to], color),
            LinkKind::Spring => {
                draw_spring(canvas, link, [from, to], (0.6 * min_radius).clamp(2.5, 12.0) * metres_per_point, color)
            }
        }
        for anchor in
            link.ends.iter().zip([from, to]).filter(|(end, _)| end.as_ball().is_none()).map(|(_, position)| position)
        {
            canvas.draw_disc(anchor, 5.5 * metres_per_point, theme.wall.mix(theme.text, 0.45));
            canvas.draw_disc(anchor, 2.2 * metres_per_point, theme.floor);
        }
        if let Some(name) = link.name.as_ref().filter(|_| label_count < MAX_ANNOTATION_COUNT) {
            canvas.draw_text(
                name.to_string(),
                from.midpoint(to) + DVec2::new(16.0, 8.0) * metres_per_point,
                RIGHT_OF,
                13.0,
                color,
            );
            label_count += 1;
        }
    }
}

/// Draws a parabola of the rope's length. This is cosmetic: a slack rope's shape is not simulated.
fn draw_rope(canvas: &mut Canvas, rope: &ResolvedLink, [from, to]: [DVec2; 2], color: Color) {
    const CHORD_COUNT: u32 = 24;
    let slack = (rope.length - from.distance(to)).max(0.0);
    let depth = (0.375 * from.distance(to) * slack + 0.25 * slack * slack).sqrt();
    if slack < canvas.view.points_to_metres(0.2) {
        return canvas.draw_line(from, to, 1.8, color);
    }
    let across = (to - from).perp().normalize_or(DVec2::NEG_Y);
    let sag =
        (across * -across.y.signum()).lerp(DVec2::NEG_Y, (slack / rope.length).min(0.9)).normalize_or(across) * depth;
    let get_point = |chord: u32| {
        let fraction = f64::from(chord) / f64::from(CHORD_COUNT);
        from.lerp(to, fraction) + sag * (4.0 * fraction * (1.0 - fraction))
    };
    (0..CHORD_COUNT).for_each(|chord| canvas.draw_line(get_point(chord), get_point(chord + 1), 1.8, color));
}

/// The number of coils depends on the rest length, so they spread apart as the spring stretches.
fn draw_spring(canvas: &mut Canvas, spring: &ResolvedLink, [from, to]: [DVec2; 2], half_width: f64, color: Color) {
    let (along, turns) =
        ((to - from).normalize_or(DVec2::X), (spring.length / (1.5 * half_width)).clamp(3.0, 14.0) as u32);
    let lead = along * (2.2 * half_width).min(0.2 * from.distance(to));
    let (start, end) = (from + lead, to - lead);
    if spring.damping > 0.0 {
        canvas.draw_capsule(start.lerp(end, 0.25), start.lerp(end, 0.75), 0.45 * half_width, color.scale_alpha(0.35));
    }
    let corner = |index: u32| {
        let side = if index.is_multiple_of(2) { half_width } else { -half_width };
        start.lerp(end, (f64::from(index) + 0.5) / f64::from(2 * turns)) + along.perp() * side
    };
    let corners = [start].into_iter().chain((0..2 * turns).map(corner)).chain([end, to]);
    corners.fold(from, |last, next| {
        canvas.draw_line(last, next, 1.8, color);
        next
    });
}
