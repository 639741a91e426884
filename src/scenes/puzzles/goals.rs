//! The goal zones that must be filled, and which balls count towards them.

use anyhow::{Context, Result, bail, ensure};
use glam::DVec2;

use super::Attempt;
use crate::choice::find_choice;
use crate::color::Color;
use crate::model::puzzle::PuzzleGoal;
use crate::model::{Ball, Document, PartKind, Puzzle, Zone};
use crate::scenes::balls::{BallList, BallSystem};

#[derive(Clone)]
pub struct GoalZone {
    pub zone: Zone,
    pub required_count: usize,
    /// The number of balls in the zone. `previous_count` is the number one step earlier.
    pub count: usize,
    pub previous_count: usize,
}

impl GoalZone {
    pub fn from_puzzle(puzzle: &Puzzle, document: &Document) -> Result<Vec<Self>> {
        let advice = "name a zone, and say under `[puzzle]` how many balls it needs, as in `goals = { cup = 1 }`";
        ensure!(!puzzle.goals.is_empty(), "this puzzle has no goal: {advice}");
        let named: Vec<_> =
            document.parts.get::<Zone>().iter().filter_map(|zone| Some((zone.name.as_deref()?, zone))).collect();
        ensure!(!named.is_empty(), "this puzzle's goal is no zone: {advice}");
        let build_goal = |goal: &PuzzleGoal| {
            let index = find_choice("zone", &goal.zone, named.iter().map(|(name, _)| *name))
                .context("in the puzzle's `goals`")?;
            let (name, zone) = named[index];
            ensure!(!zone.drain, "the goal `{name}` is a drain, so no ball could stay in it");
            Ok(Self { zone: zone.clone(), required_count: goal.balls, count: 0, previous_count: 0 })
        };
        puzzle.goals.iter().map(build_goal).collect()
    }

    pub fn name(&self) -> &str {
        self.zone.name.as_deref().unwrap_or_default()
    }

    pub fn get_centre(&self) -> DVec2 {
        self.zone.from.midpoint(self.zone.to)
    }

    /// A goal with a colour accepts only balls of that colour.
    fn accepts_color(&self, color: Color) -> bool {
        self.zone.color.is_none_or(|zone_color| zone_color == color)
    }

    /// Returns the number of balls that this goal could accept, including those not yet poured.
    pub fn count_available_balls(&self, system: &BallSystem, attempt: &Attempt) -> f64 {
        let taps =
            system.iter_remaining_counts().filter(|(tap, _)| tap.color.is_none_or(|color| self.accepts_color(color)));
        iterate_scoring_balls(system, attempt).filter(|(_, ball)| self.accepts_color(ball.color)).count() as f64
            + taps.map(|(_, balls)| balls).sum::<f64>()
    }

    /// Returns an error if the level has too few balls to fill this goal.
    pub fn check_attainable(&self, system: &BallSystem, attempt: &Attempt) -> Result<()> {
        let available_count = self.count_available_balls(system, attempt);
        if available_count < self.required_count as f64 {
            let color_clause = self.zone.color.map_or(String::new(), |color| format!(" of its colour, {color}"));
            bail!(
                "the goal `{}` needs {} of the balls{color_clause}, and the level has {available_count}",
                self.name(),
                self.required_count
            );
        }
        Ok(())
    }

    pub fn update_count(&mut self, system: &BallSystem, attempt: &Attempt) {
        let [low, high] = self.zone.get_corners();
        let is_inside = |ball: &Ball| self.accepts_color(ball.color) && ball.position.clamp(low, high) == ball.position;
        (self.previous_count, self.count) =
            (self.count, iterate_scoring_balls(system, attempt).filter(|(_, ball)| is_inside(ball)).count());
    }
}

/// Iterates over the balls that can score, with their ids: those that are neither fixed nor placed by the player.
pub fn iterate_scoring_balls(system: &BallSystem, attempt: &Attempt) -> impl Iterator<Item = (usize, Ball)> {
    let is_player_ball = |id| attempt.is_player_part(PartKind::Ball.id(system.ball_handles().get_handle(id)));
    (0..system.count())
        .map(|id| (id, system.get_ball(id)))
        .filter(move |(id, ball)| !ball.fixed && !is_player_ball(*id))
}
