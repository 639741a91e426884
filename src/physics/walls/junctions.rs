//! Finds the junctions among segments that move as one, whether or not they were listed as one wall.

use rayon::prelude::*;

use super::segment::ArcSegment;
use super::tree::{Tree, find_near};
use crate::physics::config::SOLVER;

/// What determines the segments that a junction lists, and their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum JunctionOrder {
    Geometry,
    /// The shape of the R-tree matters too, because two distances were equal or a search was cut short.
    TreeShape,
}

/// The largest gap, in metres, across which an end of `segment` is joined to another segment.
pub fn get_junction_reach(segment: &ArcSegment) -> f64 {
    SOLVER.max_junction_gap * segment.length
}

pub fn find_all_junctions(tree: &Tree<u32>, segments: &mut [ArcSegment]) -> JunctionOrder {
    find_junctions(&Vec::from_iter(tree.iter().map(|entry| entry.data)), tree, segments)
}

/// Joins both ends of each segment in `indices` to the segments in `tree` that pass through them.
pub fn find_junctions(indices: &[u32], tree: &Tree<u32>, segments: &mut [ArcSegment]) -> JunctionOrder {
    let find_ends = |&index: &u32| [0, 1].map(|end| find_junction(index, end, tree, segments));
    let junctions: Vec<_> = indices.par_iter().with_min_len(1024).map(find_ends).collect();
    let mut overall_order = JunctionOrder::Geometry;
    for (&index, junctions) in indices.iter().zip(junctions) {
        for (end, (joined, order)) in segments[index as usize].ends.iter_mut().flatten().zip(junctions) {
            (end.joined, overall_order) = (joined, overall_order.max(order));
        }
    }
    overall_order
}

fn find_junction(
    index: u32,
    end: usize,
    tree: &Tree<u32>,
    segments: &[ArcSegment],
) -> (Box<[(u32, f64)]>, JunctionOrder) {
    let segment = &segments[index as usize];
    let (point, reach) = (segment.get_end(end).point, get_junction_reach(segment));
    let max_candidate_count = 8 * SOLVER.max_junction_degree;
    let candidates = find_near(tree, point, reach).filter(|&&other| other != index).take(max_candidate_count);
    let mut gaps: Vec<_> =
        candidates.map(|&other| (other, segments[other as usize].find_nearest(point).distance)).collect();
    let is_truncated = gaps.len() == max_candidate_count;
    gaps.retain(|&(_, gap)| gap <= reach);
    gaps.sort_by(|a, b| a.1.total_cmp(&b.1));
    let has_tie = gaps.array_windows().any(|[a, b]| a.1 == b.1);
    gaps.truncate(SOLVER.max_junction_degree);
    (gaps.into(), if is_truncated || has_tie { JunctionOrder::TreeShape } else { JunctionOrder::Geometry })
}
