//! The state of a scene with colliding balls: the physics world, its parts, ball names, the energy ledger and trails.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use glam::DVec2;

use super::checks::check_listed_parts;
use super::generator::COUNT;
use super::held_parts::HeldParts;
use super::ledger::{Energies, EnergyLedger};
use super::parts::tap::{EmissionPhase, Emitter, EmitterDefaults};
use super::parts::{PartSource, SimulatedPart, magnet};
use super::periods::Periods;
use super::saved_parts::SavedParts;
use super::trails::{BallPath, PATH, PATHS, Trails};
use super::{
    BallList, MAX_WATCHED_COUNT, PairImpact, check_count, compute_kick_velocity, find_nearest_ball, solver_state,
};
use crate::color::Color;
use crate::integrator::STEP;
use crate::model::keys::Mechanics;
use crate::model::params::{Param, Params};
use crate::model::{AnyPart, Ball, Document, Handle, HandleMap, ListedBall, Magnet, PartKind, with_part_type};
use crate::physics::{Force, PhysicsWorld, Walls, WorldConfig};
use crate::progress::{Cancelled, Progress};
use crate::readouts::Readout;
use crate::scenes::events::SceneEvents;

/// The maximum ball count for which a trial step is run just to display one ball's forces.
const MAX_TRIAL_STEP_BALL_COUNT: usize = 2000;

#[derive(Clone)]
pub struct BallSystem {
    pub world: PhysicsWorld,
    /// The magnets are the world's first balls, which ball ids skip. The world has their current positions.
    pub(super) magnets: Vec<Magnet>,
    /// How many leading magnets are built into the scene rather than listed in the document.
    pub(super) builtin_magnet_count: usize,
    /// The index of the magnet that the pointer is dragging.
    pub(super) dragged_magnet: Option<usize>,
    pub(super) emitters: Vec<Emitter>,
    pub(super) emitter_defaults: EmitterDefaults,
    pub(super) held_parts: HeldParts,
    /// Indexed by [`PartKind`].
    pub(super) handle_maps: [HandleMap; PartKind::COUNT],
    pub last_impact: Option<Arc<PairImpact>>,
    pub ledger: EnergyLedger,
    pub(super) periods: Periods,
    pub(super) names: Arc<BTreeMap<Handle, Arc<str>>>,
    pub(super) trails: Trails,
    /// The paths of the first few balls.
    pub(super) paths: Vec<BallPath>,
    /// The positions and colours of a few of the balls that were drained in the last step.
    pub(super) drained_sample: Vec<(DVec2, Color)>,
    /// The number of steps taken, by which trails age.
    pub(super) step_count: u64,
    /// Whether a step has been taken since the system was built or last modified.
    pub(super) has_stepped: bool,
}

impl BallSystem {
    pub const TRAILS: Param = Param::flag("trails", true, "Draw fading trails behind up to 200 balls.").cosmetic();

    pub fn new(
        config: WorldConfig,
        walls: Walls,
        builtin_magnet: Option<Magnet>,
        balls: Vec<ListedBall>,
        (document, params): (&Document, &Params),
    ) -> Result<Self> {
        check_count(balls.len(), config.gravitation)?;
        check_listed_parts(document, params)?;
        let builtin_magnet_count = builtin_magnet.iter().len();
        let magnets: Vec<_> = builtin_magnet.into_iter().chain(document.parts.get::<Magnet>().to_vec()).collect();
        let iter_balls = || balls.iter().map(|listed| listed.ball);
        let magnet_bodies = magnets.iter().map(|part| magnet::build_body(part, config.size, iter_balls()));
        let mut world = PhysicsWorld::new(config, magnet_bodies.chain(iter_balls()));
        world.set_walls(walls);
        let mut system = Self {
            world,
            magnets,
            builtin_magnet_count,
            dragged_magnet: None,
            emitters: Vec::new(),
            emitter_defaults: EmitterDefaults::from_document(document)?,
            held_parts: HeldParts::default(),
            handle_maps: std::array::from_fn(|index| HandleMap::new(document.parts.count(PartKind::ALL[index]))),
            last_impact: None,
            ledger: EnergyLedger::default(),
            periods: Periods::default(),
            names: Arc::default(),
            trails: Trails::default(),
            paths: Vec::new(),
            drained_sample: Vec::new(),
            step_count: 0,
            has_stepped: false,
        };
        let source = PartSource { document, params, balls: &balls, saved: &SavedParts::from_document(document)? };
        for kind in PartKind::get_dependency_order() {
            with_part_type!(kind, P => P::load(&mut system, &source)?);
        }
        drop(balls);
        solver_state::restore_solver(&mut system.world, document)?;
        system.ledger = EnergyLedger::restore(document.get_fingerprinted_state("balance")?, &system.world);
        let ball_indices = system.magnets.len()..system.world.len();
        let periods = document.get_fingerprinted_state::<Periods>("periods")?;
        system.periods =
            periods.filter(|saved| saved.is_valid_for(ball_indices)).unwrap_or_else(|| Periods::detect(&system.world));
        Ok(system)
    }

    pub fn save(&self, document: &mut Document) {
        document.params.set(&COUNT, 0.0);
        for &kind in PartKind::ALL {
            with_part_type!(kind, P => P::save(self, document));
        }
        solver_state::save_solver(&self.world, document);
        document.set_state("balance", &self.ledger);
        SavedParts::save(self, document);
        if !self.world.links().is_empty() || self.world.config().gravitation > 0.0 {
            document.set_state("periods", &self.periods);
        }
    }

    pub(super) fn count_parts(&self, kind: PartKind) -> usize {
        self.handle_maps[kind as usize].handles().len()
    }

    pub(super) fn get_part_by_id(&self, kind: PartKind, id: usize) -> AnyPart {
        with_part_type!(kind, P => P::get(self, id).into())
    }

    /// Returns the readouts of every kind of part.
    pub(super) fn get_part_readouts(&self) -> impl Iterator<Item = Readout> {
        PartKind::get_dependency_order().into_iter().flat_map(|kind| with_part_type!(kind, P => P::get_readouts(self)))
    }

    /// Applies an external `change` to the world, and records the resulting change in energy as work.
    pub fn modify_world(&mut self, change: impl FnOnce(&mut PhysicsWorld)) {
        self.apply_work(change);
        self.has_stepped = false;
        self.periods = Periods::detect(&self.world);
    }

    pub(super) fn apply_work(&mut self, change: impl FnOnce(&mut PhysicsWorld)) {
        let before = Energies::from_world(&self.world).get_total();
        change(&mut self.world);
        self.world.totals.work += Energies::from_world(&self.world).get_total() - before;
    }

    /// Sends every ball towards the pointer.
    pub fn kick_balls(&mut self, pointer: DVec2) {
        self.modify_world(|world| world.kick(|position| compute_kick_velocity(position, pointer)));
    }

    /// Converts a ball's id to its index in the world, where the magnets come first.
    pub fn get_world_index(&self, id: usize) -> usize {
        id + self.magnets.len()
    }

    /// Takes one step; see [`PhysicsWorld::step_observed`]. If balls were drained, returns the lowest id that this
    /// invalidated.
    pub fn step(
        &mut self,
        params: &Params,
        progress: Progress,
        mut observe: impl FnMut(&PhysicsWorld, f64),
    ) -> Result<Option<usize>, Cancelled> {
        self.emit_balls(EmissionPhase::BeforeStep);
        self.held_parts.advance_walls(&mut self.world);
        let watched_end = if self.count() <= MAX_WATCHED_COUNT { self.world.len() } else { 0 };
        let traced = self.magnets.len()..self.periods.get_balls().map(|ball| ball + 1).fold(watched_end, usize::max);
        self.world.step_observed(traced, progress, |world, duration| {
            self.periods.record_substep(world, duration);
            observe(world, duration);
        })?;
        self.emit_balls(EmissionPhase::AfterStep);
        (self.step_count, self.has_stepped) = (self.step_count + 1, true);
        self.ledger.record_step(&self.world);
        self.periods.record_step(&self.world);
        let is_watched = self.count() <= MAX_WATCHED_COUNT && !self.world.has_emitters;
        self.last_impact =
            is_watched.then(|| PairImpact::find_latest(self).map(Arc::new).or(self.last_impact.take())).flatten();
        let drained: Vec<_> =
            self.world.get_drained_ids().into_iter().map(|index| index - self.magnets.len()).collect();
        self.drained_sample =
            drained.iter().take(2).map(|&id| (self.get_ball(id).position, self.get_ball(id).color)).collect();
        self.remove_balls(&drained);
        self.trails.extend(&self.world, self.step_count as f64);
        self.paths.resize_with(params.get_integer(&PATHS).min(self.count()), BallPath::default);
        for (index, path) in (self.magnets.len()..).zip(&mut self.paths) {
            path.extend(&self.world, index, self.step_count as f64, params.get(&PATH) / STEP);
        }
        Ok(drained.first().copied())
    }

    /// Iterates over the balls that are not fixed, in no particular order.
    pub fn iter_free_balls(&self) -> impl Iterator<Item = Ball> {
        self.world.iterate_unordered().map(|(_, ball, _)| ball).filter(|ball| !ball.fixed)
    }

    pub fn byte_count(&self) -> usize {
        self.world.byte_count()
            + self.trails.byte_count()
            + self.paths.iter().map(BallPath::byte_count).sum::<usize>()
            + size_of_val(&self.emitters[..])
            + size_of_val(&self.magnets[..])
    }
}

impl BallList for BallSystem {
    fn mechanics(&self) -> Mechanics {
        Mechanics::Contact
    }

    fn as_system(&self) -> Option<&BallSystem> {
        Some(self)
    }

    fn get_handles(&self, kind: PartKind) -> Option<&HandleMap> {
        Some(&self.handle_maps[kind as usize])
    }

    fn get_energy(&self, id: usize, _: &Params) -> f64 {
        Energies::from_balls(&self.world, [self.get_ball(id)].into_iter()).get_total()
    }

    fn get_forces(&self, id: usize, _: &Params) -> Vec<Force> {
        if self.has_stepped || self.count() > MAX_TRIAL_STEP_BALL_COUNT {
            return self.world.get_forces(self.get_world_index(id));
        }
        // Contact forces and tensions are solver outputs, so after an edit they take a trial step to compute.
        let mut trial = self.world.clone();
        trial.step();
        trial.get_forces(self.get_world_index(id))
    }

    fn count(&self) -> usize {
        self.world.len() - self.magnets.len()
    }

    fn check_count(&self, count: usize) -> Result<()> {
        check_count(count, self.world.config().gravitation)
    }

    fn collect_events(&self, size: DVec2, events: &mut SceneEvents) {
        super::event_sampling::sample_events(self, size, events);
    }

    fn shared_byte_count(&self) -> usize {
        self.world.shared_byte_count()
    }

    fn ball_handles(&self) -> &HandleMap {
        &self.handle_maps[PartKind::Ball as usize]
    }

    /// Searches in storage order, which is many times faster for large ball counts.
    fn find_ball_at(&self, point: DVec2, tolerance: f64) -> Option<usize> {
        let balls = self
            .world
            .iterate_unordered()
            .filter_map(|(index, ball, _)| Some((index.checked_sub(self.magnets.len())?, ball)));
        find_nearest_ball(balls, point, tolerance)
    }

    fn get_ball(&self, id: usize) -> Ball {
        let ball = self.world.ball(self.get_world_index(id));
        // A peg has a velocity only while it is carried, and a file cannot specify one.
        if ball.fixed { Ball { velocity: DVec2::ZERO, ..ball } } else { ball }
    }

    fn get_listed_ball(&self, id: usize) -> ListedBall {
        ListedBall { name: self.names.get(&self.ball_handles().get_handle(id)).cloned(), ..self.get_ball(id).into() }
    }

    fn get_drawn_position(&self, id: usize, blend: f64) -> DVec2 {
        self.interpolate_position(self.get_world_index(id), blend)
    }
}
