//! Gravity drop: balls that fall without interacting, each timed and compared with the analytic solution.

mod analytic;
mod ball_list;
mod drawing;
mod flight;
mod record;
mod saved;
mod setup;
mod timer;
mod tracks;

use anyhow::{Context, Result};
use glam::DVec2;

use super::balls::generator::{self, COUNT};
use super::balls::{self, BallList, MAX_WATCHED_COUNT};
use super::events::ImpactEvent;
use super::{Scene, StateTable};
use crate::canvas::Canvas;
use crate::color::Color;
use crate::integrator::seconds_to_steps;
use crate::model::input::{Edit, Pointer};
use crate::model::params::{Param, Params};
use crate::model::{
    AnyPart, Ball, Changes, Document, HandleMap, ListedBall, SavedTrack, clamp_to_box, clamp_velocity, remove_indices,
};
use crate::progress::{Cancelled, Progress};
use crate::readouts::{Chart, Readout, Series};
use flight::FallingBall;
pub use setup::INFO;
use setup::{LAUNCH_SPEED, REPEAT, STRIDE, STROBE, build_config, build_default_ball};
use timer::FallTimer;
use tracks::ThrowTracks;

/// The maximum number of strobe marks per ball.
const MAX_STROBE_MARKS: usize = 60;

#[derive(Clone, Copy)]
struct StrobeMark {
    ball: usize,
    position: DVec2,
    radius: f64,
    time: f64,
}

#[derive(Clone, Default)]
struct DropScene {
    balls: Vec<FallingBall>,
    handles: HandleMap,
    /// One timer per ball, or none if there are too many balls to time individually.
    timers: Vec<FallTimer>,
    /// Clock steps since the release. `rest_steps` counts those since the last ball came to rest.
    steps: u64,
    rest_steps: u64,
    carried: Option<usize>,
    strobe_marks: Vec<StrobeMark>,
    tracks: ThrowTracks,
    /// The wall impacts of timed balls in the last step, each with the ball's id.
    impacts: Vec<(usize, ImpactEvent)>,
}

pub fn build(document: &Document, params: &mut Params) -> Result<Box<dyn Scene>> {
    let mut balls = generator::resolve_listed_balls(document, params)?;
    if generator::is_default(document, params) {
        balls.push(build_default_ball(params)?);
    }
    generator::generate_balls(&mut balls, None, &generator::build_walls(document, params), document, params)?;
    let mut scene = DropScene {
        handles: HandleMap::new(balls.len()),
        balls: balls.into_iter().map(|listed| FallingBall::new(listed, params.get_size())).collect(),
        tracks: ThrowTracks::from_finished(&document.tracks),
        ..DropScene::default()
    };
    scene.start_timers();
    if let Some(saved) = document.get_fingerprinted_state("drop")? {
        scene
            .restore_flights(saved, document.get_block("drop", "flights"), params.get_size())
            .context("in `state.drop`")?;
    }
    Ok(Box::new(scene))
}

impl DropScene {
    fn start_timers(&mut self) {
        let timed = if self.balls.len() <= MAX_WATCHED_COUNT { &self.balls[..] } else { &[] };
        self.timers = timed.iter().map(FallTimer::start).collect();
        self.rest_steps = 0;
        self.strobe_marks.clear();
        self.impacts.clear();
        self.tracks.begin_flight();
    }

    fn add_strobe_marks(&mut self, params: &Params) {
        let interval = seconds_to_steps(params.get(&STROBE)).max(u64::from(params.get(&STROBE) > 0.0));
        for (id, (timer, falling)) in self.timers.iter().zip(&self.balls).enumerate() {
            let Ball { position, radius, fixed, .. } = falling.listed.ball;
            let in_flight = !falling.grounded && !fixed && self.carried != Some(id);
            if interval > 0 && seconds_to_steps(timer.get_time()).is_multiple_of(interval) && in_flight {
                self.strobe_marks.push(StrobeMark { ball: id, position, radius, time: timer.get_time() });
            }
        }
        self.strobe_marks.drain(..self.strobe_marks.len().saturating_sub(MAX_STROBE_MARKS * self.timers.len()));
    }

    fn repeat_if_due(&mut self, params: &Params) {
        // The floor is frictionless, so a thrown ball would never stop sliding.
        let is_thrown = params.get(&LAUNCH_SPEED) > 0.0;
        let at_rest = |falling: &FallingBall| {
            falling.listed.ball.fixed || falling.grounded && (is_thrown || falling.listed.ball.velocity.length() < 0.01)
        };
        self.rest_steps =
            if self.balls.iter().all(at_rest) && self.carried.is_none() { self.rest_steps + 1 } else { 0 };
        if params.get(&REPEAT) > 0.0 && self.rest_steps > seconds_to_steps(params.get(&REPEAT)) {
            self.balls.iter_mut().for_each(|falling| falling.launch(falling.release));
            self.timers.iter_mut().zip(&self.balls).for_each(|(timer, falling)| timer.restart(falling));
            (self.steps, self.rest_steps) = (0, 0);
            self.strobe_marks.clear();
            self.tracks.begin_flight();
        }
    }

    fn apply_changes(&mut self, changes: &Changes, size: DVec2) {
        let falling = |part: &AnyPart| {
            if let AnyPart::Ball(listed) = part { Some(FallingBall::new(listed.clone(), size)) } else { None }
        };
        for (id, falling) in
            changes.replaced.iter().filter_map(|(handle, part)| self.handles.find_id(*handle).zip(falling(part)))
        {
            self.balls[id] = falling;
        }
        let mut removed: Vec<_> = changes.removed.iter().filter_map(|part| self.handles.find_id(part.handle)).collect();
        removed.sort_unstable();
        remove_indices(&mut self.balls, &removed);
        self.handles.remove(&removed);
        self.balls.extend(changes.added.iter().filter_map(falling).inspect(|_| self.handles.add()));
    }
}

impl Scene for DropScene {
    fn step(&mut self, params: &mut Params, _: u64, progress: Progress) -> Result<(), Cancelled> {
        let config = build_config(params);
        self.add_strobe_marks(params);
        self.impacts.clear();
        self.steps += 1;
        let ends_stride = self.steps.is_multiple_of(params.get_integer(&STRIDE) as u64);
        let (mut impacts, count) = (Vec::new(), self.balls.len());
        for (id, falling) in self.balls.iter_mut().enumerate().filter(|&(id, _)| self.carried != Some(id)) {
            if id.is_multiple_of(256) {
                progress.report(id, count)?;
            }
            impacts.clear();
            falling.step(&config, |impact| impacts.push(impact));
            if ends_stride {
                falling.set_anchor();
            }
            if let Some(timer) = self.timers.get_mut(id) {
                timer.record_step(falling, &impacts, &config);
                self.impacts.extend(impacts.iter().map(|&flight::WallImpact { time, before, after: ball, .. }| {
                    (id, ImpactEvent { ball, velocity_change: ball.velocity - before.velocity, time })
                }));
            }
        }
        if let ([timer], [falling], None) = (&self.timers[..], &self.balls[..], self.carried) {
            self.tracks.record_step(timer, falling, &config);
        }
        self.repeat_if_due(params);
        Ok(())
    }

    fn handle_pointer(&mut self, _: &mut Params, pointer: Pointer, pressed: bool) {
        if pressed {
            for falling in self.balls.iter_mut().filter(|falling| !falling.listed.ball.fixed) {
                falling.launch(Ball {
                    velocity: balls::compute_kick_velocity(falling.listed.ball.position, pointer.position),
                    ..falling.listed.ball
                });
            }
            self.start_timers();
        }
    }

    fn apply_param(&mut self, _: &mut Params, _: &Param) {
        self.balls.iter_mut().for_each(FallingBall::set_anchor);
        self.timers.iter_mut().zip(&self.balls).for_each(|(timer, falling)| timer.reset_theory(falling));
        self.tracks.discard_flight();
    }

    fn apply_edit(&mut self, params: &Params, edit: &Edit) {
        let carried = self.carried.take();
        match *edit {
            Edit::Change(ref changes) => self.apply_changes(changes, params.get_size()),
            Edit::Clear => (self.balls, self.handles) = Default::default(),
            Edit::Pour(_) | Edit::Push(..) => unreachable!("the scene has no taps or walls, so these are refused"),
            Edit::Carry(ball, target) => {
                let id = self.handles.find_id(ball).expect("the edit has been checked");
                let ball = self.get_ball(id);
                let position = clamp_to_box(target, ball.radius, params.get_size()).min(params.get_size());
                self.balls[id] = FallingBall::new(
                    ListedBall { ball: Ball { position, velocity: DVec2::ZERO, ..ball }, ..self.get_listed_ball(id) },
                    params.get_size(),
                );
                self.carried = Some(id);
            }
            Edit::Throw(velocity) => {
                if let Some(id) = carried.filter(|&id| !self.get_ball(id).fixed) {
                    self.balls[id] = FallingBall::new(
                        ListedBall {
                            ball: Ball { velocity: clamp_velocity(velocity), ..self.get_ball(id) },
                            ..self.get_listed_ball(id)
                        },
                        params.get_size(),
                    );
                }
            }
        }
        self.start_timers();
    }

    fn draw(&self, params: &Params, canvas: &mut Canvas) {
        drawing::draw(self, params, canvas);
    }

    fn get_readouts(&self, params: &Params) -> Vec<Readout> {
        let config = build_config(params);
        let mut readouts = Vec::new();
        for (id, (timer, falling)) in self.timers.iter().zip(&self.balls).enumerate() {
            let ball_readouts = timer.build_readouts(falling, &config, self.carried == Some(id));
            for (index, ball_readout) in
                ball_readouts.into_iter().map(|readout| self.bind_readout(id, readout)).enumerate()
            {
                let main = ball_readout.main || index < 4;
                readouts.push(if self.count() == 1 {
                    Readout { subject: None, main, ..ball_readout }
                } else {
                    Readout { main: index == 0, ..ball_readout }
                });
            }
        }
        let energy = self.balls.iter().map(|falling| falling.get_energy(&config)).sum::<f64>();
        readouts.push(Readout {
            main: readouts.is_empty(),
            note: Some("It counts the height of the centre, so a ball that lies on the floor has m·g·r."),
            ..Readout::new("energy", "energy of the centre", "J", energy)
        });
        readouts
    }

    fn build_charts(&self, _: &Params) -> Vec<Chart> {
        let series = |name: &str| {
            let name_series = |series: Series| match self.count() {
                1 => Series { id: "measured".into(), label: "measured".into(), ..series },
                _ => series,
            };
            (0..self.timers.len()).map(|id| name_series(self.build_series(id, name))).collect()
        };
        if self.timers.is_empty() {
            return vec![Chart::over_time(
                "energy",
                "Energy",
                "energy (J)",
                vec![Series::from_readout("total", "total", Color::from_palette(0), "energy")],
            )];
        }
        vec![
            Chart::over_time("height", "Height", "height (m)", series("height")),
            Chart::over_time("speed", "Speed", "speed (m/s)", series("speed")),
        ]
    }

    fn balls(&self) -> Option<&dyn BallList> {
        Some(self)
    }

    fn write_state(&self, _: &Params, table: &mut dyn StateTable) -> Result<()> {
        BallList::write_state(self, table)
    }

    fn save(&self, document: &mut Document) {
        document.params.set(&COUNT, 0.0);
        document.parts.balls = Some(self.balls.iter().map(|falling| falling.listed.clone()).collect());
        document.tracks = self.get_tracks(&document.params);
        self.save_flights(document);
    }

    fn get_tracks(&self, params: &Params) -> Vec<SavedTrack> {
        self.tracks.get_visible(params).to_vec()
    }

    fn take_snapshot(&self) -> Box<dyn Scene> {
        Box::new(self.clone())
    }

    fn byte_count(&self) -> usize {
        size_of_val(&self.balls[..]) + size_of_val(&self.strobe_marks[..])
    }
}
