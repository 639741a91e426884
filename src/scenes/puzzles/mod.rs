//! Puzzles: a workshop scene with goals, in which the player may only add a little wall and the given parts.

mod attempt;
mod authoring;
mod drawing;
mod goals;
mod rules;
mod tracks;

use anyhow::{Context, Result, bail, ensure};
pub use attempt::Attempt;
pub use authoring::build_level;
pub use drawing::GOLD;
use glam::DVec2;
use goals::GoalZone;
pub use rules::{count_stars, sum_wall_length};
use serde::{Deserialize, Serialize};
use tracks::AttemptTracks;

use super::Scene;
use super::balls::{BallList, BallSystem, check_edit};
use super::events::{SceneEvent, SceneEvents};
use super::workshop::{self, LEVEL_PARAMS, SOLUTION};
use crate::canvas::Canvas;
use crate::integrator::{STEP, seconds_to_steps, steps_to_seconds};
use crate::model::input::{Edit, Input};
use crate::model::params::{ParamEffect, Params};
use crate::model::part::to_unique_identifiers;
use crate::model::puzzle::PartCounts;
use crate::model::{Ball, Document, Handle, PartKind, SavedTrack, SceneInfo};
use crate::progress::{Cancelled, Progress};
use crate::readouts::Readout;

pub const INFO: SceneInfo = SceneInfo {
    name: "puzzles",
    title: "Puzzles",
    hint: "Build, and press Space to try. A right click takes a part back.",
    params: LEVEL_PARAMS,
    presets: &[
        "ramp",
        "gap",
        "backboard",
        "bank",
        "funnel",
        "bounce",
        "pull",
        "jump",
        "belt",
        "bungee",
        "periscope",
        "valley",
        "swing",
        "knock",
        "cannon",
        "cranberries",
        "orbit",
        "loop",
        "sieve",
        "slingshot",
        "spin",
        "door",
        "masses",
        "tour",
    ],
    ..workshop::INFO
};

#[derive(Clone)]
struct PuzzleScene {
    system: BallSystem,
    attempt: Attempt,
    goals: Vec<GoalZone>,
    /// The number of consecutive steps for which all goals have been filled.
    filled_steps: u64,
    tracks: AttemptTracks,
    /// The tracks of the previous attempt.
    previous_tracks: Vec<SavedTrack>,
}

/// The table `state.puzzle`.
#[derive(Serialize, Deserialize)]
struct SavedPuzzle {
    first_poured: u32,
    filled_for: u64,
    solved: Option<u64>,
}

pub fn build(document: &Document, params: &mut Params) -> Result<Box<dyn Scene>> {
    let puzzle = document.puzzle.clone().unwrap_or_default();
    let (goals, system) = (GoalZone::from_puzzle(&puzzle, document)?, workshop::build_system(document, params)?);
    let listed = count_parts(&system, |_, _| true);
    let given = document.given_counts.unwrap_or(listed);
    ensure!(
        given.iter().zip(listed).all(|(&given, listed)| given <= listed),
        "`given` counts more parts than are listed"
    );
    let mut attempt = Attempt::new(puzzle, document.compute_level_fingerprint(), given);
    let saved: Option<SavedPuzzle> = document.get_state("puzzle")?.filter(|_| document.step > 0);
    if let Some(saved) = &saved {
        (attempt.first_poured, attempt.has_begun, attempt.solved_step) =
            (Handle(saved.first_poured), true, saved.solved);
    }
    attempt.update_parts(&system);
    let (filled_steps, previous_tracks) = (saved.map_or(0, |saved| saved.filled_for), document.tracks.clone());
    let mut level =
        PuzzleScene { system, attempt, goals, filled_steps, tracks: AttemptTracks::default(), previous_tracks };
    if !level.attempt.has_begun {
        level.prepare(params)?;
    }
    // Counting twice sets `previous_count` equal to `count`, so that loading emits no goal events.
    (0..2).for_each(|_| level.update_goal_counts());
    Ok(Box::new(level))
}

fn count_parts(balls: &dyn BallList, is_counted: impl Fn(PartKind, Handle) -> bool) -> PartCounts {
    std::array::from_fn(|index| {
        let kind = PartKind::ALL[index];
        balls
            .get_handles(kind)
            .map_or(0, |map| map.handles().iter().filter(|&&handle| is_counted(kind, handle)).count() as u32)
    })
}

impl PuzzleScene {
    /// Validates a level at step 0, and builds its solution if the `solution` parameter is set.
    fn prepare(&mut self, params: &Params) -> Result<()> {
        let Self { system, attempt, .. } = &*self;
        self.goals.iter().try_for_each(|goal| goal.check_attainable(system, attempt))?;
        attempt.check_changes(&Default::default()).context("what the player has placed breaks the puzzle's rules")?;
        let changes = attempt.build_replacement(system, &attempt.puzzle.solution);
        let (allowed, solution) = (attempt.check_changes(&changes), Edit::Change(changes.into()));
        allowed.and(check_edit(system, &solution, params)).context("the puzzle's solution breaks its own rules")?;
        if params.get_flag(&SOLUTION) {
            ensure!(!attempt.puzzle.solution.is_empty(), "this puzzle comes with no solution");
            self.apply_edit(params, &solution);
            self.finish_edits();
        }
        Ok(())
    }

    fn update_goal_counts(&mut self) {
        self.goals.iter_mut().for_each(|goal| goal.update_count(&self.system, &self.attempt));
    }

    /// Returns whether too few balls remain for a goal, or nothing will move again.
    fn is_unwinnable(&self) -> bool {
        /// A ball is at rest if it moves less than this fraction of its radius in one step.
        const REST_THRESHOLD: f64 = 1e-5;
        let Self { system, attempt, goals, .. } = self;
        let is_at_rest = |(_, ball, previous): (_, Ball, DVec2)| {
            ball.position.distance(previous).max(ball.velocity.length() * STEP) < REST_THRESHOLD * ball.radius
        };
        let is_driven =
            system.world.walls().has_driving_walls() || system.iter_remaining_counts().any(|(_, balls)| balls > 0.0);
        goals.iter().any(|goal| goal.count_available_balls(system, attempt) < goal.required_count as f64)
            || !is_driven && system.world.iterate_unordered().all(is_at_rest)
    }

    /// Returns the number of steps for which the goals must stay filled.
    fn get_hold_steps(&self) -> u64 {
        seconds_to_steps(self.attempt.puzzle.hold) + 1
    }
}

impl Scene for PuzzleScene {
    fn step(&mut self, params: &mut Params, step: u64, progress: Progress) -> Result<(), Cancelled> {
        self.attempt.has_begun = true;
        self.tracks.record_step(&self.system, &self.attempt, step);
        self.system.step(params, progress, |_, _| ())?;
        self.update_goal_counts();
        let is_filled = self.goals.iter().all(|goal| goal.count >= goal.required_count);
        self.filled_steps =
            if is_filled || self.attempt.solved_step.is_some() { self.filled_steps.saturating_add(1) } else { 0 };
        if self.filled_steps >= self.get_hold_steps() {
            self.attempt.solved_step.get_or_insert(step + 1);
        }
        self.attempt.is_lost = self.filled_steps == 0 && self.is_unwinnable();
        Ok(())
    }

    fn attempt(&self) -> Option<&Attempt> {
        Some(&self.attempt)
    }

    fn check_input(&self, input: &Input) -> Result<()> {
        match input {
            Input::Edit(Edit::Change(changes)) => self.attempt.check_changes(changes),
            Input::Edit(_) => bail!("in a puzzle, only what you build may move the balls"),
            Input::Set(param, _) if param.effect != ParamEffect::Cosmetic => {
                bail!("`{}` is part of the level", param.name)
            }
            Input::Set(..) | Input::Pointer(_) => Ok(()),
        }
    }

    fn apply_edit(&mut self, params: &Params, edit: &Edit) {
        self.system.apply_edit(params, edit);
        self.attempt.update_parts(&self.system);
    }

    fn finish_edits(&mut self) {
        self.system.finish_edits();
    }

    fn collect_events(&self, params: &Params, events: &mut SceneEvents) {
        self.system.collect_events(params.get_size(), events);
        for goal in &self.goals {
            if self.attempt.solved_step.is_none()
                && (goal.previous_count + 1..=goal.required_count).contains(&goal.count)
            {
                events.add_event(goal.get_centre(), SceneEvent::Goal(goal.count as f32 / goal.required_count as f32));
            }
            if self.filled_steps == self.get_hold_steps() {
                events.add_event(goal.get_centre(), SceneEvent::Solved);
            }
        }
    }

    fn draw(&self, params: &Params, canvas: &mut Canvas) {
        drawing::draw(self, params, canvas);
    }

    fn get_readouts(&self, _: &Params) -> Vec<Readout> {
        let Attempt { solved_step: solved, wall_length: wall, .. } = self.attempt;
        let puzzle_readouts = [
            Readout::new("solved", "solved", "", f64::from(solved.is_some())),
            Readout::new("solved_at", "solved at", "s", solved.map(steps_to_seconds)),
            Readout::new("stars", "stars", "", solved.map_or(0.0, |_| self.attempt.count_stars().into())),
            Readout::new("wall_used", "wall used", "m", wall),
        ];
        let names: Vec<_> = self.goals.iter().map(|goal| goal.name()).collect();
        let goal_readouts =
            self.goals.iter().zip(to_unique_identifiers(&names, |_| false)).map(|(goal, identifier)| {
                Readout::new("balls", "balls", "", goal.count as f64).with_subject(&identifier, goal.name())
            });
        puzzle_readouts.into_iter().chain(goal_readouts).map(Readout::mark_main).collect()
    }

    fn get_tracks(&self, _: &Params) -> Vec<SavedTrack> {
        if self.attempt.has_begun { self.tracks.to_tracks() } else { self.previous_tracks.clone() }
    }

    fn balls(&self) -> Option<&dyn BallList> {
        Some(&self.system)
    }

    fn save(&self, document: &mut Document) {
        let Attempt { ref puzzle, level_part_counts: given, first_poured, solved_step: solved, .. } = self.attempt;
        // A solution that was built is saved among the listed parts, so loading must not build it again.
        document.params.set(&SOLUTION, 0.0);
        self.system.save(document);
        document.puzzle = Some(puzzle.clone());
        document.given_counts = Some(count_parts(&self.system, |kind, handle| handle.0 < given[kind as usize]));
        document.tracks.clone_from(&self.previous_tracks);
        let first_poured = self.system.ball_handles().handles().partition_point(|&handle| handle < first_poured) as u32;
        document.set_state("puzzle", &SavedPuzzle { first_poured, filled_for: self.filled_steps, solved });
        document.save_fingerprint();
    }

    fn take_snapshot(&self) -> Box<dyn Scene> {
        Box::new(self.clone())
    }

    fn byte_count(&self) -> usize {
        self.system.byte_count() + self.tracks.byte_count()
    }
}
