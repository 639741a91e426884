//! The solver's state in a file: the table `state.solver`. It lets a loaded file resume its run exactly.
//!
//! | Block | A row for | Columns |
//! |---|---|---|
//! | `contacts` | each loaded contact | a ball; another ball, or −1 minus a wall segment's index; the normal load |
//! | `holds` | each contact, if any has friction | the friction load; the rolling load |
//! | `rest_depths` | each contact, if any has one | the overlap at which its spring is relaxed |
//! | `states` | each ball whose state is not `usual_state` | its id; its packed state |
//! | `tensions` | each link | its tension |

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::model::{Document, MASS_RANGE, block, clamp_velocity};
use crate::physics::{
    BodyState, CachedContact, ColliderId, ContactLoad, EnergyAccumulator, MouseJoint, PhysicsWorld, WarmStartCache,
};

const TABLE: &str = "solver";
/// The limit on loads (m/s²) and depths (m) read from a file, so that a damaged file cannot overflow the solver.
const MAX_LOAD: f64 = 1e15;

#[derive(Serialize, Deserialize)]
struct SavedSolver {
    #[serde(rename = "tally")]
    totals: EnergyAccumulator,
    /// The most common packed state. Files of formats 1 and 2 have none.
    usual_state: Option<u32>,
    /// How many steps the walls are behind the file's `time`, if the scene was rebuilt as it ran.
    #[serde(default)]
    walls_behind: u64,
    /// Saved only if the file has pending inputs, because otherwise nothing would release the joint.
    mouse_joint: Option<SavedMouseJoint>,
}

/// Includes `velocity` and `mass`, because the part lists store neither for a held peg or magnet.
#[derive(Serialize, Deserialize)]
struct SavedMouseJoint {
    ball: usize,
    target: DVec2,
    velocity: DVec2,
    mass: f64,
}

fn pack_state(BodyState { substep_rate, still_step_count, is_supported, needs_depenetration }: BodyState) -> u32 {
    u32::from(substep_rate) << 10
        | u32::from(still_step_count) << 2
        | u32::from(needs_depenetration) << 1
        | u32::from(is_supported)
}

fn unpack_state(bits: u32) -> BodyState {
    let (substep_rate, still_step_count) = ((bits >> 10) as u16, (bits >> 2) as u8);
    BodyState { substep_rate, still_step_count, needs_depenetration: bits & 2 != 0, is_supported: bits & 1 != 0 }
}

pub fn save_solver(world: &PhysicsWorld, document: &mut Document) {
    let WarmStartCache { contacts, states, tensions } = world.save_cache();
    let mut counts = BTreeMap::new();
    states.iter().for_each(|&state| *counts.entry(pack_state(state)).or_insert(0) += 1);
    let usual_state = counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(state, _)| state);
    let mouse_joint =
        world.mouse_joint().filter(|_| !document.inputs.inputs().is_empty()).map(|MouseJoint { ball, target }| {
            SavedMouseJoint { ball, target, velocity: world.ball(ball).velocity, mass: world.ball(ball).mass }
        });
    let walls_behind = document.step.saturating_sub(world.clock);
    document.set_state(
        TABLE,
        &SavedSolver { totals: world.totals, usual_state: Some(usual_state), walls_behind, mouse_joint },
    );

    // An f32 holds every id exactly.
    let make_row = |contact: &CachedContact| match contact.collider.unpack() {
        ColliderId::Ball(id) => [contact.ball as f32, id as f32, contact.load.normal],
        ColliderId::Wall(segment) => [contact.ball as f32, -1.0 - segment as f32, contact.load.normal],
    };
    document.set_block(TABLE, "contacts", block::format_rows(&contacts, make_row));
    if contacts.iter().any(|contact| contact.load.friction != 0.0 || contact.load.rolling != 0.0) {
        document.set_block(
            TABLE,
            "holds",
            block::format_rows(&contacts, |contact| [contact.load.friction, contact.load.rolling]),
        );
    }
    if contacts.iter().any(|contact| contact.load.rest_depth != ContactLoad::UNKNOWN_DEPTH) {
        document.set_block(TABLE, "rest_depths", block::format_rows(&contacts, |contact| [contact.load.rest_depth]));
    }
    if !tensions.is_empty() {
        document.set_block(TABLE, "tensions", block::format_rows(&tensions, |&tension| [tension]));
    }
    let state_overrides: Vec<_> =
        (0..).zip(states.into_iter().map(pack_state)).filter(|&(_, state)| state != usual_state).collect();
    document.set_block(
        TABLE,
        "states",
        block::format_rows(&state_overrides, |&(id, state): &(u32, u32)| [f64::from(id), state.into()]),
    );
}

fn read_block<Item, const COLUMNS: usize>(
    document: &Document,
    key: &str,
    make_item: impl FnMut([f64; COLUMNS]) -> Item,
) -> Result<Vec<Item>> {
    block::parse_rows(document.get_block(TABLE, key), make_item).with_context(|| format!("in `state.{TABLE}.{key}`"))
}

fn read_contacts(document: &Document) -> Result<Vec<CachedContact>> {
    let to_clamped_f32 = |load: f64| load.clamp(-MAX_LOAD, MAX_LOAD) as f32;
    let mut friction_loads = read_block(document, "holds", |loads: [f64; 2]| loads.map(to_clamped_f32))?.into_iter();
    let read_depth =
        |[depth]: [f64; 1]| if depth > MAX_LOAD { ContactLoad::UNKNOWN_DEPTH } else { to_clamped_f32(depth) };
    let mut rest_depths = read_block(document, "rest_depths", read_depth)?.into_iter();
    let mut contacts = read_block(document, "contacts", |[ball, other, normal]| {
        let collider = if other < 0.0 {
            ColliderId::Wall((-other - 1.0).min(1e9) as u32)
        } else {
            ColliderId::Ball(other.min(1e9) as u32)
        };
        let ([friction, rolling], rest_depth) = (friction_loads.next().unwrap_or_default(), rest_depths.next());
        let rest_depth = rest_depth.unwrap_or(ContactLoad::UNKNOWN_DEPTH);
        CachedContact {
            ball: ball as u32,
            collider: collider.into(),
            load: ContactLoad { normal: to_clamped_f32(normal), friction, rolling, rest_depth },
        }
    })?;
    // Formats 1 and 2 also list pairs that were about to touch.
    contacts.retain(|contact| contact.load.normal > 0.0);
    Ok(contacts)
}

/// Infers ball states for a file that has none or has been edited. A ball in any of `contacts` is supported.
fn infer_states(contacts: &[CachedContact], ball_count: usize, is_edited: bool) -> Vec<BodyState> {
    let mut states = vec![BodyState { needs_depenetration: is_edited, ..BodyState::default() }; ball_count];
    for contact in contacts {
        let other = if let ColliderId::Ball(other) = contact.collider.unpack() { other } else { contact.ball };
        for id in [contact.ball, other].into_iter().map(|id| id as usize).filter(|&id| id < ball_count) {
            states[id].is_supported = true;
        }
    }
    states
}

pub fn restore_solver(world: &mut PhysicsWorld, document: &Document) -> Result<()> {
    world.clock = document.step;
    let Some(SavedSolver { totals, usual_state, walls_behind, mouse_joint }) = document.get_state(TABLE)? else {
        return Ok(());
    };
    world.clock = document.step.saturating_sub(walls_behind);
    // An edited file's contact loads can still warm-start the solver, which discards those of separated balls.
    let (contacts, is_edited) = (read_contacts(document)?, document.is_edited());
    let (mut states, mut tensions) = (infer_states(&contacts, world.len(), is_edited), Vec::new());
    if !is_edited {
        world.totals = totals;
        tensions = read_block(document, "tensions", |[tension]| tension.clamp(-1e30, 1e30))?;
        usual_state.into_iter().for_each(|usual| states.fill(unpack_state(usual)));
        for [id, state] in read_block(document, "states", |row| row)? {
            if let Some(entry) = states.get_mut(id as usize) {
                *entry = unpack_state(state as u32);
            }
        }
        if let Some(SavedMouseJoint { ball, target, velocity, mass }) = mouse_joint
            && ball < world.len()
            && (target + velocity).is_finite()
            && mass >= *MASS_RANGE.start()
        {
            world.restore_mouse_joint(MouseJoint { ball, target }, clamp_velocity(velocity), mass.min(1e32));
        }
    }
    world.restore_cache(WarmStartCache { contacts, states, tensions });
    Ok(())
}
