//! Code shared by the scenes that have balls.

mod accuracy;
pub mod assumptions;
mod checks;
pub mod drawing;
mod editing;
pub mod energy_bars;
mod energy_baseline;
mod energy_chart;
mod event_sampling;
pub mod force_drawing;
pub mod generator;
mod held_parts;
mod hit_test;
mod kind_changes;
mod last_impact;
pub mod laws;
mod ledger;
pub mod parts;
pub mod periods;
mod picking;
mod picture;
mod reports;
mod saved_parts;
mod snapping;
mod solver_state;
mod system;
pub mod trails;

use std::collections::BTreeSet;

pub use accuracy::AccuracyFlags;
use anyhow::{Result, ensure};
pub use checks::check_edit;
pub use energy_baseline::EnergyBaseline;
use glam::DVec2;
pub use hit_test::compute_bounds;
pub use last_impact::PairImpact;
pub use ledger::Energies;
pub use picking::{
    find_part_at, find_parts_along, find_parts_within, get_selection_bounds, trace_current_outline, trace_part,
};
pub use snapping::{find_corner_near, snap_to_wall};
pub use system::BallSystem;

use super::events::SceneEvents;
use super::{RowKey, StateTable};

use crate::model::keys::Mechanics;
use crate::model::listed::get_column_keys;
use crate::model::params::{Param, Params, format_exact};
use crate::model::part::to_identifier;
use crate::model::{AnyPart, Ball, HandleMap, ListedBall, MAX_BALL_COUNT, PartId, PartKind};
use crate::physics::{Force, MAX_GRAVITATING_COUNT};
use crate::readouts::{Readout, Series, format_ball_log_key};

/// The maximum number of balls that get individual readouts and labels.
pub const MAX_WATCHED_COUNT: usize = 8;
/// A click sets each ball's velocity to its displacement to the pointer times this rate, in 1/s.
const KICK_RATE: f64 = 3.0;

/// The balls that a user can see and pick, indexed by id.
pub trait BallList {
    fn mechanics(&self) -> Mechanics;

    fn count(&self) -> usize;

    fn ball_handles(&self) -> &HandleMap;

    fn get_ball(&self, id: usize) -> Ball;

    fn get_listed_ball(&self, id: usize) -> ListedBall;

    /// Returns `None` if the scene has no parts other than balls.
    fn as_system(&self) -> Option<&BallSystem> {
        None
    }

    /// Returns `None` if the scene cannot have parts of `kind`.
    fn get_handles(&self, kind: PartKind) -> Option<&HandleMap> {
        (kind == PartKind::Ball).then(|| self.ball_handles())
    }

    fn find_id(&self, part: PartId) -> Option<usize> {
        self.get_handles(part.kind)?.find_id(part.handle)
    }

    fn get_part(&self, part: PartId) -> Option<AnyPart> {
        let id = self.find_id(part)?;
        Some(
            self.as_system()
                .map_or_else(|| self.get_listed_ball(id).into(), |system| system.get_part_by_id(part.kind, id)),
        )
    }

    /// Returns the ball's kinetic, rotational, gravitational and magnetic energy, in joules.
    fn get_energy(&self, id: usize, params: &Params) -> f64;

    fn get_forces(&self, id: usize, params: &Params) -> Vec<Force>;

    /// Adds the last step's events to `events`. `size` is the size of the scene's box.
    fn collect_events(&self, size: DVec2, events: &mut SceneEvents);

    /// Returns an error if the scene cannot hold `count` balls.
    fn check_count(&self, count: usize) -> Result<()> {
        check_count(count, 0.0)
    }

    /// Returns an error if setting `param` to `value` is invalid for the present balls.
    fn check_setting(&self, param: &Param, value: f64) -> Result<()> {
        check_count(self.count(), if param.name == laws::GRAVITATION.name { value } else { 0.0 })
    }

    /// Estimates the memory shared by all snapshots, in bytes.
    fn shared_byte_count(&self) -> usize {
        0
    }

    /// Returns the ball's position at the fraction `blend` of the last step.
    fn get_drawn_position(&self, id: usize, blend: f64) -> DVec2;

    fn get_title(&self, id: usize) -> String {
        self.get_listed_ball(id)
            .name
            .map_or_else(|| format!("ball {}", self.ball_handles().get_handle(id)), |name| name.to_string())
    }

    /// Returns the ball's name in exported tables. Unlike its title, it is never displayed.
    fn get_identifier(&self, id: usize) -> String {
        let name = self.get_listed_ball(id).name;
        name.map_or_else(|| format!("ball_{}", self.ball_handles().get_handle(id)), |name| to_identifier(&name))
    }

    /// Attaches `readout` to the ball `id`.
    fn bind_readout(&self, id: usize, readout: Readout) -> Readout {
        readout.with_ball(id, self.ball_handles().get_handle(id), self.get_title(id))
    }

    /// Builds the chart series for one of the ball's readouts.
    fn build_series(&self, id: usize, readout: &str) -> Series {
        let log_key = format_ball_log_key(readout, self.ball_handles().get_handle(id));
        Series::from_readout(&self.get_identifier(id), &self.get_title(id), self.get_ball(id).color, &log_key)
    }

    /// Returns the id of the ball under `point`, or of the nearest one within `tolerance` metres.
    fn find_ball_at(&self, point: DVec2, tolerance: f64) -> Option<usize> {
        find_nearest_ball((0..self.count()).map(|id| (id, self.get_ball(id))), point, tolerance)
    }

    fn write_state(&self, table: &mut dyn StateTable) -> Result<()> {
        let (mut row, keys) = (Vec::new(), get_column_keys(self.mechanics()).collect::<Vec<_>>());
        (0..self.count()).try_for_each(|id| {
            row.clear();
            ListedBall::from(self.get_ball(id)).fill_row(&keys, &mut row);
            table.write_row(RowKey::Id(id), &row)
        })
    }
}

impl dyn BallList + '_ {
    /// Iterates over the parts of `kind`, in order of id.
    pub fn iter_part_ids(&self, kind: PartKind) -> impl Iterator<Item = PartId> {
        self.get_handles(kind).into_iter().flat_map(HandleMap::handles).map(move |&handle| kind.id(handle))
    }

    /// Returns the trimmed names of the parts of `kind` that `is_included` accepts.
    pub fn collect_names(&self, kind: PartKind, is_included: impl Fn(&PartId) -> bool) -> BTreeSet<String> {
        let parts = self.iter_part_ids(kind).filter(is_included).filter_map(|id| self.get_part(id));
        parts.filter_map(|part| Some(part.name()?.trim().into())).collect()
    }
}

fn get_max_ball_count(gravitation: f64) -> usize {
    if gravitation > 0.0 { MAX_GRAVITATING_COUNT } else { MAX_BALL_COUNT }
}

fn check_count(count: usize, gravitation: f64) -> Result<()> {
    let (max_count, condition) =
        (get_max_ball_count(gravitation), if gravitation > 0.0 { "under `gravitation` " } else { "" });
    ensure!(count <= max_count, "{condition}a scene holds at most {max_count} balls, and this would have {count}");
    Ok(())
}

fn find_nearest_ball(balls: impl Iterator<Item = (usize, Ball)>, point: DVec2, tolerance: f64) -> Option<usize> {
    let gaps = balls.map(|(id, ball)| (ball.position.distance(point) - ball.radius, id));
    gaps.filter(|&(gap, _)| gap <= tolerance).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
}

pub fn check_fit(ball: &Ball, size: DVec2) -> Result<()> {
    let describe_box = || format!("the box, which is {} by {} m", format_exact(size.x), format_exact(size.y));
    let DVec2 { x, y } = ball.position;
    ensure!(
        (0.0..=size.x).contains(&x) && (0.0..=size.y).contains(&y),
        "its `position` [{}, {}] is outside {}",
        format_exact(x),
        format_exact(y),
        describe_box()
    );
    ensure!(
        ball.fixed || 2.0 * ball.radius <= size.min_element(),
        "its `radius` of {} m is too large for {}",
        format_exact(ball.radius),
        describe_box()
    );
    Ok(())
}

pub fn compute_kick_velocity(position: DVec2, pointer: DVec2) -> DVec2 {
    crate::model::clamp_velocity(KICK_RATE * (pointer - position))
}
