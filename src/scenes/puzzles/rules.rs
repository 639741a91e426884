//! The rules for which parts a player may place, and how many stars they earn.

use anyhow::{Result, bail, ensure};

use crate::model::params::ParamEffect;
use crate::model::puzzle::PLACEABLE;
use crate::model::{AnyPart, LinkKind, Material, Puzzle};
use crate::physics::get_outline_length;
use crate::readouts::format_rounded;

/// The relative tolerance for rounding error when wall lengths are compared.
const LENGTH_TOLERANCE: f64 = 1e-9;

/// Returns the total length of the walls among `parts`, in metres.
pub fn sum_wall_length<'a>(parts: impl IntoIterator<Item = &'a AnyPart>) -> f64 {
    let outlines = parts
        .into_iter()
        .filter_map(|part| if let AnyPart::Wall(wall) = part { wall.get_outline().ok() } else { None });
    outlines.fold(0.0, |sum, outline| sum + get_outline_length(&outline))
}

/// Returns whether `part` has the same values as `pattern`, apart from `ignored_keys` and cosmetic keys.
pub fn matches_pattern(part: &AnyPart, pattern: &AnyPart, ignored_keys: &[&str]) -> bool {
    let is_derived =
        |name: &str| matches!(part, AnyPart::Link(_)) && ["length", "stiffness", "damping"].contains(&name);
    part.kind() == pattern.kind()
        && part.keys().into_iter().zip(pattern.keys()).all(|((key, actual), (_, expected))| {
            actual == expected
                || key.param.effect == ParamEffect::Cosmetic
                || ignored_keys.contains(&key.param.name)
                || expected.is_none() && is_derived(key.param.name)
        })
}

/// A given part may be placed anywhere, and the length of a rope or rod follows from its placement.
fn matches_given_part(part: &AnyPart, given: &AnyPart) -> bool {
    let is_spring = matches!(given, AnyPart::Link(link) if link.kind == LinkKind::Spring);
    matches_pattern(part, given, &["position", "from", "to", "length"][..if is_spring { 3 } else { 4 }])
}

/// Returns the given parts that are not in `placed`, or an error if `placed` breaks the puzzle's rules.
pub fn find_unplaced_parts<'a>(puzzle: &'a Puzzle, placed: &[&AnyPart]) -> Result<Vec<&'a AnyPart>> {
    let mut unplaced: Vec<_> = puzzle.iter_inventory().collect();
    for part in placed {
        let kind = part.kind().name();
        ensure!(PLACEABLE.contains(&part.kind()), "a player cannot place a {kind}");
        if let AnyPart::Wall(wall) = part {
            let is_plain =
                wall.spin.or(wall.belt).is_none() && wall.travel.is_none() && wall.material == Material::default();
            ensure!(is_plain, "a player's walls stand still, and have no friction or restitution of their own");
        } else if let Some(index) = unplaced.iter().position(|given| matches_given_part(part, given)) {
            unplaced.remove(index);
        } else {
            bail!("this level has no such {kind} to spare; its parts can be moved, but not changed");
        }
    }
    let wall = sum_wall_length(placed.iter().copied());
    ensure!(
        wall <= puzzle.wall * (1.0 + LENGTH_TOLERANCE),
        "that takes {} m of wall, and the level allows {} m",
        format_rounded(wall, 4),
        format_rounded(puzzle.wall, 4)
    );
    Ok(unplaced)
}

/// Returns the maximum wall lengths that earn two stars and three stars. Unless the level sets them, three stars allow
/// 10% more wall than its solution uses.
pub fn get_star_thresholds(puzzle: &Puzzle) -> [f64; 2] {
    puzzle.stars.unwrap_or_else(|| {
        let solution_length =
            if puzzle.solution.is_empty() { 0.5 * puzzle.wall } else { sum_wall_length(&puzzle.solution) };
        let three_stars = (1.1 * solution_length).min(puzzle.wall);
        [three_stars.midpoint(puzzle.wall), three_stars]
    })
}

pub fn count_stars(wall: f64, thresholds: [f64; 2]) -> u8 {
    1 + thresholds.iter().filter(|&&threshold| wall <= threshold * (1.0 + LENGTH_TOLERANCE)).count() as u8
}
