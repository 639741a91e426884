//! Two identical double pendulums. However close their initial states are, they diverge exponentially.

use glam::DVec2;

use super::super::MAX_WATCHED_COUNT;
use crate::model::{LinkEnd, ResolvedLink};
use crate::physics::PhysicsWorld;
use crate::readouts::{Chart, Readout, Series};

const READOUT: &str = "parting_digits";

/// Returns the link lengths of the double pendulum that ends in ball `tip`, and that ball's offset from the pivot.
fn find_double_pendulum(world: &PhysicsWorld, tip: usize) -> Option<([f64; 2], DVec2)> {
    let links = |ball: usize| world.get_link_ids(ball).map(|link| &world.links()[link]).collect::<Vec<_>>();
    let get_other_end =
        |link: &ResolvedLink, ball: usize| link.ends.into_iter().find(|end| end.as_ball() != Some(ball));
    let [lower] = links(tip)[..] else { return None };
    let middle_ball = get_other_end(lower, tip)?.as_ball()?;
    let upper = <[_; 2]>::try_from(links(middle_ball)).ok()?.into_iter().find(|link| link.handle != lower.handle)?;
    let LinkEnd::Point(pivot) = get_other_end(upper, middle_ball)? else { return None };
    Some(([upper.length, lower.length], world.ball(tip).position - pivot))
}

pub fn get_readouts(world: &PhysicsWorld) -> Option<[Readout; 2]> {
    let pendulums: Vec<_> = (0..world.len())
        .take_while(|_| world.len() <= MAX_WATCHED_COUNT)
        .filter_map(|tip| find_double_pendulum(world, tip))
        .collect();
    let [(lengths, first), (other_lengths, second)] = pendulums[..] else { return None };
    let separation = first.distance(second);
    DVec2::from(lengths).abs_diff_eq(other_lengths.into(), 1e-4 * lengths[0]).then(|| {
        [
            Readout::new("parting", "the tips differ by", "m", separation).mark_main(),
            Readout::new(READOUT, "log₁₀ of that", "", libm::log10(separation)),
        ]
    })
}

pub fn build_chart(world: &PhysicsWorld) -> Option<Chart> {
    let series = vec![Series::from_readout("difference", "difference", crate::color::Color::from_palette(3), READOUT)];
    get_readouts(world).map(|_| Chart::over_time("divergence", "How fast they part", "log₁₀ (difference in m)", series))
}
