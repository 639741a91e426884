//! Magnets in a world. Each is one of the world's first balls: fixed while at rest, and held by a mouse joint while
//! dragged. It is therefore always solid, and stops when it is blocked.

use anyhow::Result;
use glam::DVec2;

use super::{BallLocator, DrawLayer, DrawPass, PartSource, SimulatedPart};
use crate::canvas::{BELOW, CENTRED, Canvas};
use crate::color::Color;
use crate::model::input::Pointer;
use crate::model::params::{Param, Params};
use crate::model::{Ball, ForceLaw, MASS_RANGE, Magnet, PartId, PartKind, RegisteredPart, clamp_to_box};
use crate::physics::{Attractor, MouseJoint, PhysicsWorld, Well};
use crate::scenes::balls::drawing::MAX_ANNOTATION_COUNT;
use crate::scenes::balls::hit_test::{Extent, HitTest, trace_circle};
use crate::scenes::balls::kind_changes::KindChanges;
use crate::scenes::balls::trails::Trails;
use crate::scenes::balls::{BallList, BallSystem, check_fit};

pub const FIELD: Param = Param::flag("field", true, "Draw the magnets' field as small arrows.").cosmetic();
pub const FORCES: Param = Param::flag("forces", true, "Draw the magnets' force on each ball.").cosmetic();

impl SimulatedPart for Magnet {
    const DRAW_PASSES: &'static [DrawPass] =
        &[(DrawLayer::Field, draw_fields), (DrawLayer::Foreground, draw_magnets), (DrawLayer::Foreground, draw_forces)];

    /// The world already has the magnets' bodies, because they precede the balls.
    fn load(system: &mut BallSystem, source: &PartSource) -> Result<()> {
        system.world.set_attractors(build_attractors(&system.magnets));
        system.dragged_magnet = source.saved.dragged_magnet.filter(|&index| index < system.magnets.len());
        Ok(())
    }

    fn get(system: &BallSystem, id: usize) -> Self {
        system.get_magnet(system.builtin_magnet_count + id)
    }

    fn apply_changes(system: &mut BallSystem, changes: KindChanges<Self>, _: &Params) {
        let (builtin_count, first_ball) = (system.builtin_magnet_count, system.magnets.len());
        let mut listed = system.magnets.split_off(builtin_count);
        changes.apply(&mut listed, &mut system.handle_maps[Self::KIND as usize], |magnet, _, _| magnet.clone());
        system.magnets.extend(listed);
        let to_body = |magnet| build_body(magnet, system.world.config().size, system.world.balls().skip(first_ball));
        let replaced: Vec<_> =
            changes.replaced.iter().map(|&(id, magnet)| (builtin_count + id, to_body(magnet))).collect();
        let added: Vec<_> = changes.added.iter().map(|&magnet| to_body(magnet)).collect();
        let attractors = build_attractors(&system.magnets);
        system.apply_work(|world| {
            world.set_all(&replaced);
            world.remove(&Vec::from_iter(changes.removed.iter().map(|id| builtin_count + id)));
            for (index, body) in (first_ball - changes.removed.len()..).zip(added) {
                world.insert(index, body);
            }
            world.set_attractors(attractors);
        });
        (system.dragged_magnet, system.trails) = (None, Trails::default());
    }

    fn find_hits(system: &BallSystem, test: &mut HitTest) {
        for (id, index) in (system.builtin_magnet_count..system.magnets.len()).enumerate() {
            let body = system.world.ball(index);
            test.test_disc(Self::KIND, id, body.position, body.radius);
        }
    }

    fn get_extent(system: &BallSystem, id: usize) -> Extent {
        let magnet = Self::get(system, id);
        Extent::from_disc(magnet.position, magnet.radius)
    }

    fn trace(&self, _: f64, _: BallLocator) -> Vec<DVec2> {
        trace_circle(self.position, self.radius)
    }

    fn check_fit(&self, params: &Params) -> Result<()> {
        check_fit(&Ball { position: self.position, radius: self.radius, ..Ball::default() }, params.get_size())
    }
}

impl BallSystem {
    fn get_magnet(&self, index: usize) -> Magnet {
        Magnet { position: self.world.ball(index).position, ..self.magnets[index].clone() }
    }

    /// Replaces a magnet's force law. With `moves_body`, also replaces its position and radius.
    pub fn set_magnet(&mut self, index: usize, magnet: Magnet, moves_body: bool) {
        let body = moves_body
            .then(|| build_body(&magnet, self.world.config().size, (0..self.count()).map(|id| self.get_ball(id))));
        self.magnets[index] = magnet;
        let attractors = build_attractors(&self.magnets);
        self.modify_world(|world| {
            world.set_attractors(attractors);
            if let Some(body) = body {
                world.set(index, body);
            }
        });
    }

    /// Lets the pointer drag a listed magnet. Returns whether the pointer input was consumed.
    pub fn drag_magnet(&mut self, pointer: Pointer, pressed: bool) -> bool {
        if pressed {
            self.dragged_magnet =
                find_magnet_at(&self.world, pointer.position).filter(|&index| index >= self.builtin_magnet_count);
        }
        let Some(index) = self.dragged_magnet else { return false };
        if pressed || !pointer.held && self.world.mouse_joint().is_some_and(|joint| joint.ball == index) {
            self.set_magnet(index, self.get_magnet(index), true);
        }
        if pointer.held {
            self.world.set_mouse_joint(Some(MouseJoint { ball: index, target: pointer.position }));
        }
        self.dragged_magnet = self.dragged_magnet.filter(|_| pointer.held);
        true
    }

    /// Returns the listed magnet that the pointer is dragging.
    pub fn get_dragged_magnet(&self) -> Option<PartId> {
        let id = self.dragged_magnet?.checked_sub(self.builtin_magnet_count)?;
        Some(PartKind::Magnet.id(self.handle_maps[PartKind::Magnet as usize].get_handle(id)))
    }

    /// Whether a press at `point` would grab a magnet, listed or built in.
    pub fn has_magnet_at(&self, point: DVec2) -> bool {
        find_magnet_at(&self.world, point).is_some()
    }
}

/// Builds the magnet's ball, clamped to the box. It is heavier than each of `balls`, and than a disc of its own size at
/// their density.
pub fn build_body(magnet: &Magnet, size: DVec2, balls: impl Iterator<Item = Ball>) -> Ball {
    let radius = magnet.radius.min(0.5 * size.min_element());
    let max_mass =
        balls.map(|ball| ball.mass * (radius / ball.radius).powi(2).max(1.0)).fold(*MASS_RANGE.start(), f64::max);
    Ball {
        position: clamp_to_box(magnet.position, radius, size),
        radius,
        mass: 4.0 * max_mass,
        fixed: true,
        ..Ball::default()
    }
}

fn build_attractors(magnets: &[Magnet]) -> Vec<Attractor> {
    let attractor =
        |(ball, &Magnet { law, strength, range, .. }): (usize, &Magnet)| Attractor { ball, law, strength, range };
    magnets.iter().enumerate().map(attractor).collect()
}

/// Returns the index of the magnet that a press at `point` grabs. A small magnet has a minimum grab radius.
fn find_magnet_at(world: &PhysicsWorld, point: DVec2) -> Option<usize> {
    let tolerance = 0.012 * world.config().size.max_element();
    let near = world.wells().filter(|well| well.centre.distance(point) <= well.radius.max(tolerance));
    near.min_by(|a, b| a.centre.distance(point).total_cmp(&b.centre.distance(point))).map(|well| well.attractor.ball)
}

/// A magnet with its well at the interpolated position.
type DrawnMagnet<'a> = (Well, &'a Magnet);

fn get_drawn_magnets(system: &BallSystem, blend: f64) -> Vec<DrawnMagnet<'_>> {
    let interpolate = |well: Well| Well { centre: system.interpolate_position(well.attractor.ball, blend), ..well };
    system.world.wells().map(interpolate).zip(&system.magnets).collect()
}

/// A magnet that attracts by gravity is drawn as a sun, without poles.
fn is_gravitational(well: &Well) -> bool {
    well.attractor.law == ForceLaw::Gravity && well.attractor.strength >= 0.0
}

fn get_color((well, magnet): &DrawnMagnet) -> Color {
    let default_color = if is_gravitational(well) { 0xf9b43c } else { 0xe8552c };
    magnet.color.unwrap_or(Color::from_hex(if well.attractor.strength < 0.0 { 0x3f8fe8 } else { default_color }))
}

/// Returns the direction of the net force on `ball`, its strength, and the colour of the magnet that contributes most.
/// The strength is relative to the force on `mass` at half that magnet's range, compressed to the range 0 to 1.
fn compute_force_arrow(magnets: &[DrawnMagnet], ball: &Ball, mass: f64) -> Option<(DVec2, f64, Color)> {
    let forces = magnets.iter().map(|drawn| (drawn, drawn.0.get_force(ball.position, ball.radius, ball.mass)));
    let force: DVec2 = forces.clone().map(|(_, force)| force).sum();
    let (strongest @ (well, _), _) = forces.max_by(|a, b| a.1.length_squared().total_cmp(&b.1.length_squared()))?;
    let ratio =
        force.length() / well.attractor.get_force(0.5 * well.attractor.range, mass).abs().max(f64::MIN_POSITIVE);
    Some((force.try_normalize()?, ratio / (1.0 + ratio), get_color(strongest)))
}

fn draw_fields(system: &BallSystem, params: &Params, canvas: &mut Canvas) {
    let magnets = &get_drawn_magnets(system, canvas.blend);
    let size = params.get_size();
    let in_box = |point: DVec2| point.cmpge(DVec2::ZERO).all() && point.cmple(size).all();
    for drawn @ (well, _) in magnets {
        let (range, line_color) =
            (well.attractor.range, canvas.theme.floor.mix(canvas.theme.adjust_contrast(get_color(drawn)), 0.8));
        canvas.draw_glow(well.centre, range.min(0.4 * size.max_element()), get_color(drawn).scale_alpha(0.22));
        let chord_count = (range / canvas.view.points_to_metres(2.0)).clamp(24.0, 600.0) as u32;
        let get_point = |chord: u32| {
            well.centre + DVec2::from_angle(f64::from(chord) / f64::from(chord_count) * std::f64::consts::TAU) * range
        };
        for (from, to) in (0..chord_count)
            .map(|chord| (get_point(chord), get_point(chord + 1)))
            .filter(|&(from, to)| in_box(from) && in_box(to))
        {
            canvas.draw_line(from, to, 1.6, line_color);
        }
    }
    if magnets.is_empty() || !params.get_flag(&FIELD) {
        return;
    }
    let spacing = canvas.view.get_round_length(42.0) / 2.0;
    let (low, high) = canvas.view.get_corners();
    let (first, last) =
        ((low.max(DVec2::ZERO) / spacing).floor().as_i64vec2(), (high.min(size) / spacing).floor().as_i64vec2());
    for (column, row) in (first.x..=last.x).flat_map(|column| (first.y..=last.y).map(move |row| (column, row))) {
        let point = (DVec2::new(column as f64, row as f64) + 0.5) * spacing;
        let probe = Ball { position: point, radius: 0.0, ..Ball::default() };
        if let Some((direction, strength, color)) =
            compute_force_arrow(magnets, &probe, probe.mass).filter(|_| in_box(point))
        {
            let (half_arrow, color) =
                (direction * canvas.view.points_to_metres(3.0 + 9.0 * strength), canvas.theme.adjust_contrast(color));
            canvas.draw_arrow(
                point - half_arrow,
                point + half_arrow,
                0.9,
                canvas.theme.floor.mix(color, 0.15 + 0.6 * strength as f32),
            );
        }
    }
}

fn draw_magnets(system: &BallSystem, _: &Params, canvas: &mut Canvas) {
    for drawn @ (well, magnet) in &get_drawn_magnets(system, canvas.blend) {
        canvas.draw_ball(well.centre, well.radius, get_color(drawn));
        let font_size = (well.radius / canvas.view.points_to_metres(1.0)).min(48.0).round() as f32;
        if font_size >= 8.0 && well.attractor.law != ForceLaw::Gravity {
            canvas.draw_text(
                if well.attractor.strength < 0.0 { "S" } else { "N" },
                well.centre,
                CENTRED,
                font_size,
                Color::WHITE,
            );
        }
        if let Some(name) = &magnet.name {
            let below = well.centre - DVec2::Y * (well.radius + canvas.view.points_to_metres(3.0));
            canvas.draw_text(name.to_string(), below, BELOW, 13.0, canvas.theme.adjust_contrast(get_color(drawn)));
        }
    }
}

/// Draws the magnetic force on each ball that is not fixed.
fn draw_forces(system: &BallSystem, params: &Params, canvas: &mut Canvas) {
    if system.magnets.is_empty() || !params.get_flag(&FORCES) || system.count() > MAX_ANNOTATION_COUNT {
        return;
    }
    let magnets = &get_drawn_magnets(system, canvas.blend);
    let balls = (0..system.world.len()).map(|index| system.get_drawn_ball(index, canvas.blend));
    let balls: Vec<_> = balls.filter(|ball| !ball.fixed).collect();
    let mass = balls.iter().map(|ball| ball.mass).fold(0.0, f64::max);
    let (max_length, color) = (
        canvas.view.points_to_metres(64.0).min(0.1 * params.get_size().x),
        canvas.theme.adjust_contrast(Color::from_hex(0xf6d746)),
    );
    for ball in &balls {
        if let Some((direction, strength, _)) = compute_force_arrow(magnets, ball, mass) {
            canvas.draw_arrow(ball.position, ball.position + direction * max_length * strength, 2.2, color);
        }
    }
}
