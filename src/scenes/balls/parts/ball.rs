//! Balls, with their names, trails and labels.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use glam::DVec2;

use super::{BallLocator, DrawLayer, DrawPass, PartSource, SimulatedPart, link};
use crate::canvas::{BELOW, Canvas};
use crate::integrator::STEP;
use crate::model::params::Params;
use crate::model::{Ball, Handle, HandleMap, ListedBall, PartKind, RegisteredPart, remove_indices};
use crate::physics::PhysicsWorld;
use crate::readouts::format_short;
use crate::scenes::balls::drawing::{
    ARROWS, BallStyle, COLOR_BY_SPEED, MAX_ANNOTATION_COUNT, compute_ramp_speed, draw_ball, draw_speed_legend,
    draw_velocity,
};
use crate::scenes::balls::hit_test::{Extent, HitTest, trace_circle};
use crate::scenes::balls::kind_changes::KindChanges;
use crate::scenes::balls::periods::Periods;
use crate::scenes::balls::trails::{BallPath, PATH, PATHS, Trails};
use crate::scenes::balls::{BallList, BallSystem, Energies, MAX_WATCHED_COUNT, check_fit};

impl SimulatedPart for ListedBall {
    const DRAW_PASSES: &'static [DrawPass] =
        &[(DrawLayer::Trail, draw_trails), (DrawLayer::Body, draw_balls), (DrawLayer::Label, draw_labels)];

    fn load(system: &mut BallSystem, source: &PartSource) -> Result<()> {
        let names = (0..).zip(source.balls).filter_map(|(handle, listed)| Some((Handle(handle), listed.name.clone()?)));
        system.names = Arc::new(names.collect());
        // The document does not list the generated balls.
        system.handle_maps[Self::KIND as usize] = HandleMap::new(source.balls.len());
        Ok(())
    }

    fn get(system: &BallSystem, id: usize) -> Self {
        system.get_listed_ball(id)
    }

    fn apply_changes(system: &mut BallSystem, KindChanges { removed, replaced, added }: KindChanges<Self>, _: &Params) {
        if !replaced.is_empty() {
            let balls: Vec<_> =
                replaced.iter().map(|&(id, listed)| (system.get_world_index(id), listed.ball)).collect();
            system.apply_work(|world| world.set_all(&balls));
            system.trails = Trails::default();
        }
        for (id, listed) in replaced {
            system.set_ball_name(id, listed.name.as_ref());
            if let Some(path) = system.paths.get_mut(id) {
                *path = BallPath::default();
            }
        }
        system.remove_balls(&removed);
        let first_id = system.count();
        system.add_balls(&Vec::from_iter(added.iter().map(|listed| listed.ball)));
        for (id, listed) in (first_id..).zip(added) {
            system.set_ball_name(id, listed.name.as_ref());
        }
    }

    fn find_hits(system: &BallSystem, test: &mut HitTest) {
        for (index, ball, _) in system.world.iterate_unordered() {
            if let Some(id) = index.checked_sub(system.magnets.len()) {
                test.test_disc(Self::KIND, id, ball.position, ball.radius);
            }
        }
    }

    fn get_extent(system: &BallSystem, id: usize) -> Extent {
        let ball = system.get_ball(id);
        Extent::from_disc(ball.position, ball.radius)
    }

    fn trace(&self, _: f64, _: BallLocator) -> Vec<DVec2> {
        trace_circle(self.ball.position, self.ball.radius)
    }

    fn check_fit(&self, params: &Params) -> Result<()> {
        check_fit(&self.ball, params.get_size())
    }
}

impl BallSystem {
    /// Applies a `change` that adds `balls` (`sign` 1) or removes them (`sign` −1), and records the work. Unless links
    /// or gravitation couple them to other balls, only their own energy needs computing.
    fn exchange_balls(&mut self, balls: &[Ball], sign: f64, is_linked: bool, change: impl FnOnce(&mut PhysicsWorld)) {
        if is_linked || self.world.config().gravitation > 0.0 {
            return self.apply_work(change);
        }
        change(&mut self.world);
        self.world.totals.work += sign * Energies::from_balls(&self.world, balls.iter().copied()).get_total();
    }

    pub(in crate::scenes::balls) fn add_balls(&mut self, balls: &[Ball]) {
        if !balls.is_empty() {
            self.exchange_balls(balls, 1.0, false, |world| balls.iter().for_each(|&ball| world.push(ball)));
            for _ in balls {
                self.handle_maps[PartKind::Ball as usize].add();
            }
        }
    }

    /// Removes the balls `ids`, which must be ascending, and their links.
    pub(in crate::scenes::balls) fn remove_balls(&mut self, ids: &[usize]) {
        let indices: Vec<_> = ids.iter().map(|&id| self.get_world_index(id)).collect();
        let Some(&first) = indices.first() else { return };
        let balls: Vec<_> = indices.iter().map(|&index| self.world.ball(index)).collect();
        let is_linked = indices.iter().any(|&index| self.world.get_link_ids(index).len() > 0);
        self.exchange_balls(&balls, -1.0, is_linked, |world| world.remove(&indices));
        for &id in ids {
            self.set_ball_name(id, None);
        }
        self.handle_maps[PartKind::Ball as usize].remove(ids);
        if is_linked {
            link::remove_stale_handles(self);
        }
        self.trails.remove(&indices);
        remove_indices(&mut self.paths, ids);
        if is_linked || !self.periods.is_valid_for(0..first) {
            self.periods = Periods::detect(&self.world);
        }
    }

    fn set_ball_name(&mut self, id: usize, name: Option<&Arc<str>>) {
        let handle = self.ball_handles().get_handle(id);
        if self.names.get(&handle) != name {
            let names = Arc::make_mut(&mut self.names);
            names.remove(&handle);
            names.extend(name.map(|name| (handle, name.clone())));
        }
    }
}

/// Returns the step that is being drawn, with the fraction `blend` of the last one.
fn get_drawn_step(system: &BallSystem, blend: f64) -> f64 {
    system.step_count as f64 - 1.0 + blend
}

/// Several paths go behind the balls. A single path is drawn over them, so that it is visible in a crowd.
fn has_several_paths(params: &Params) -> bool {
    params.get_integer(&PATHS) > 1
}

fn draw_paths(system: &BallSystem, params: &Params, canvas: &mut Canvas) {
    let (blend, lifetime) = (canvas.blend, params.get(&PATH) / STEP);
    for (id, path) in system.paths.iter().enumerate().take(params.get_integer(&PATHS)).filter(|_| lifetime > 0.0) {
        let color = if has_several_paths(params) {
            canvas.theme.adjust_contrast(system.get_ball(id).color)
        } else {
            canvas.theme.text
        };
        path.draw_line(canvas, get_drawn_step(system, blend), system.get_drawn_position(id, blend), lifetime, color);
    }
}

fn draw_trails(system: &BallSystem, params: &Params, canvas: &mut Canvas) {
    let blend = canvas.blend;
    system.periods.draw(system, canvas, |index| system.interpolate_position(index, blend));
    if params.get_flag(&BallSystem::TRAILS) {
        system.trails.draw(canvas, get_drawn_step(system, blend), |index| system.get_drawn_ball(index, blend));
    }
    if has_several_paths(params) {
        draw_paths(system, params, canvas);
    }
}

fn draw_balls(system: &BallSystem, params: &Params, canvas: &mut Canvas) {
    let (world, magnet_count) = (&system.world, system.magnets.len());
    let ramp_speed = params
        .get_flag(&COLOR_BY_SPEED)
        .then(|| compute_ramp_speed(world.iterate_unordered().map(|(_, ball, _)| ball)));
    let style = BallStyle { ramp_speed, inertia: world.can_turn().then_some(world.config().inertia) };
    if let Some(speed) = ramp_speed {
        draw_speed_legend(canvas, params.get_size(), speed);
    }
    canvas.reserve_balls(world.len());
    system.visit_drawn_balls(canvas.blend, |index, ball, position| {
        if index >= magnet_count {
            draw_ball(canvas, ball, position, style);
        }
    });
    if !has_several_paths(params) {
        draw_paths(system, params, canvas);
    }
}

fn draw_labels(system: &BallSystem, params: &Params, canvas: &mut Canvas) {
    let blend = canvas.blend;
    let arrows = params.get_flag(&ARROWS) && system.count() <= MAX_ANNOTATION_COUNT;
    if arrows {
        for id in 0..system.count() {
            draw_velocity(canvas, &system.get_ball(id), system.get_drawn_position(id, blend), system.count() <= 20);
        }
    }
    let named = system.names.iter().take(MAX_ANNOTATION_COUNT);
    let mut labels: BTreeMap<_, _> =
        named.filter_map(|(&handle, name)| Some((system.ball_handles().find_id(handle)?, name.to_string()))).collect();
    // When speeds are shown, masses are too, so that momenta can be worked out.
    for id in (0..system.count())
        .take_while(|_| arrows && system.count() <= MAX_WATCHED_COUNT)
        .filter(|&id| !system.get_ball(id).fixed)
    {
        let mass = format!("{} kg", format_short(system.get_ball(id).mass));
        labels.entry(id).and_modify(|name| *name += &format!("\n{mass}")).or_insert(mass);
    }
    for (id, name) in labels {
        let below = system.get_drawn_position(id, blend)
            - DVec2::Y * (system.get_ball(id).radius + canvas.view.points_to_metres(3.0));
        canvas.draw_text(name, below, BELOW, 13.0, canvas.theme.adjust_contrast(system.get_ball(id).color));
    }
}
