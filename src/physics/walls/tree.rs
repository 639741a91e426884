//! An R-tree of bounding boxes, each given by its low and high corners.

use glam::DVec2;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

type TreeEntry<Data> = GeomWithData<Rectangle<[f64; 2]>, Data>;
pub type Tree<Data> = RTree<TreeEntry<Data>>;

pub fn make_entry<Data>(([low, high], data): ([DVec2; 2], Data)) -> TreeEntry<Data> {
    GeomWithData::new(Rectangle::from_corners(low.into(), high.into()), data)
}

pub fn build_tree<Data>(boxes: impl Iterator<Item = ([DVec2; 2], Data)>) -> Tree<Data> {
    RTree::bulk_load(boxes.map(make_entry).collect())
}

pub fn find_overlapping<Data>(tree: &Tree<Data>, [low, high]: [DVec2; 2]) -> impl Iterator<Item = &Data> {
    tree.locate_in_envelope_intersecting(AABB::from_corners(low.into(), high.into())).map(|entry| &entry.data)
}

/// Finds the boxes that come within `reach` of `centre` along both axes.
pub fn find_near<Data>(tree: &Tree<Data>, centre: DVec2, reach: f64) -> impl Iterator<Item = &Data> {
    find_overlapping(tree, [centre - reach, centre + reach])
}
