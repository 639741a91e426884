//! Builds a puzzle level from the workshop's set-up, and validates it by simulation.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::integrator::seconds_to_steps;
use crate::model::input::InputScript;
use crate::model::keys::Value;
use crate::model::puzzle::PuzzleGoal;
use crate::model::{Changes, Document, Lesson, PartId, PartKind, Puzzle};
use crate::progress::Progress;
use crate::scenes::puzzles::build_level;
use crate::simulation::Simulation;
use crate::timeline::InputHistory;

/// How long a level is simulated to see whether it is solved.
pub const VALIDATION_SECONDS: f64 = 30.0;

/// The author's specification of a level. `goals` maps each goal zone to the number of balls that it needs.
#[derive(Clone, Default)]
pub struct PuzzleDesign {
    pub lesson: Lesson,
    pub puzzle: Puzzle,
    pub goals: BTreeMap<PartId, usize>,
    pub solution: Vec<PartId>,
}

impl PuzzleDesign {
    /// Builds and validates the level. The design's part ids refer to the run of `input_history`.
    pub fn build_level(mut self, input_history: &InputHistory, progress: Progress) -> Result<Document> {
        let (mut initial_scene, origins) =
            (Simulation::open(input_history.build_setup_document())?, input_history.compute_origins());
        let find_origin = |part: PartId| Some(part.kind.id(origins.find_origin(part)?));
        for (number, (&zone, &balls)) in (1..).zip(self.goals.iter().filter(|(_, balls)| **balls > 0)) {
            let Some((id, mut part)) = find_origin(zone).and_then(|id| Some((id, initial_scene.get_part(id)?))) else {
                continue;
            };
            let name: Arc<str> = part.name().map_or(format!("goal {number}"), Into::into).into();
            part.set("name", Some(Value::Text(name.clone())));
            initial_scene.apply(&Changes::from_replacement(id.handle, part).into())?;
            self.puzzle.goals.push(PuzzleGoal { zone: name, balls });
        }
        ensure!(!self.puzzle.goals.is_empty(), "a puzzle needs a goal: mark one with the Zone tool (Z)");
        let mut solution_parts: Vec<_> = self
            .solution
            .iter()
            .filter(|part| part.kind != PartKind::Zone)
            .filter_map(|&part| find_origin(part))
            .collect();
        solution_parts.sort_unstable();
        ensure!(
            !solution_parts.is_empty(),
            "a puzzle needs a solution: select (V) the parts that the player has to find"
        );
        let parts = initial_scene.scene.balls().context("this scene has no parts")?;
        let level = build_level(
            &initial_scene.to_state_document(&InputScript::default()),
            parts,
            &solution_parts,
            self.puzzle,
        )?;
        let level = Document { lesson: self.lesson, ..level };
        ensure!(
            !is_solved(&level, false, progress.get_subtask(0, 2))?,
            "the goal fills even without the selected parts"
        );
        ensure!(
            is_solved(&level, true, progress.get_subtask(1, 2))?,
            "even with the selected parts, the goal is not filled within {VALIDATION_SECONDS} s"
        );
        Ok(level)
    }
}

fn is_solved(level: &Document, with_solution: bool, progress: Progress) -> Result<bool> {
    let mut level = level.clone();
    level.params.set(level.params.find("solution")?, f64::from(with_solution));
    let (mut simulation, step_count) = (Simulation::open(level)?, seconds_to_steps(VALIDATION_SECONDS));
    let is_solved = |state: &Simulation| state.scene.attempt().is_some_and(|attempt| attempt.solved_step.is_some());
    while simulation.step < step_count && !is_solved(&simulation) {
        let progress = progress.get_subtask(simulation.step, step_count);
        progress.check()?;
        simulation.take_step(progress)?;
    }
    Ok(is_solved(&simulation))
}
