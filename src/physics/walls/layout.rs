//! All the wall segments in a world, with a spatial index for proximity queries.

use std::ops::Range;
use std::sync::Arc;

use glam::DVec2;

use super::chain::append_segments;
use super::junctions::{JunctionOrder, find_all_junctions, get_junction_reach};
use super::movement::{Drift, Movement, Pose};
use super::segment::ArcSegment;
use super::side::{SIDE_COUNT, Side};
use super::tree::{Tree, build_tree, find_near};
use crate::model::wall::Outline;
use crate::model::{Material, Wall};

/// What the segments of one wall share.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    pub segments: Range<usize>,
    pub movement: Option<Movement>,
    pub belt: f64,
    pub material: Material,
}

impl Chain {
    /// Cuts `wall` into segments, and appends them to `segments`.
    pub(super) fn append(wall: &Wall, is_held: bool, segments: &mut Vec<ArcSegment>) -> Self {
        let (outline, first) = (wall.get_outline().expect("walls are checked when they are read"), segments.len());
        append_segments(&outline, segments);
        let movement = Movement::from_wall(wall, get_middle(&outline, &segments[first..]), is_held);
        Self { segments: first..segments.len(), movement, belt: wall.belt.unwrap_or(0.0), material: wall.material }
    }

    /// The bounding box and index of each of its segments.
    pub(super) fn iter_bounds(&self, segments: &[ArcSegment]) -> impl Iterator<Item = ([DVec2; 2], u32)> {
        self.segments.clone().map(|index| (segments[index].get_bounds(), index as u32))
    }

    /// Whether it turns, slides or runs as a belt, and so can do work.
    pub fn is_driving(&self) -> bool {
        self.movement.is_some() || self.belt != 0.0
    }
}

#[derive(Clone, Debug)]
pub struct Walls {
    size: DVec2,
    pub(super) listed: Arc<Vec<Wall>>,
    /// The indices of the walls that the user is dragging, in ascending order.
    held: Arc<[usize]>,
    /// One chain for each listed wall, followed by one for the box.
    pub(super) chains: Vec<Chain>,
    pub(super) segments: Arc<Vec<ArcSegment>>,
    pub(super) chain_of: Arc<Vec<u32>>,
    pub(super) still: Arc<Tree<u32>>,
    /// The moving walls, indexed by their swept bounds.
    pub(super) moving: Tree<Mover>,
    pub(super) nominal_segment_count: usize,
    /// An upper bound on the [junction reach](get_junction_reach) of the still segments.
    pub(super) max_junction_reach: f64,
    /// What determines the order of the still segments' junctions.
    pub(super) junction_order: JunctionOrder,
}

#[derive(Clone, Debug)]
pub(super) struct Mover {
    pub wall: usize,
    movement: Movement,
    /// Its segments in its own frame. `bounds` is their bounding box.
    pub segments: Arc<Tree<u32>>,
    bounds: [DVec2; 2],
}

/// The R-tree finds the entry to remove by equality.
impl PartialEq for Mover {
    fn eq(&self, other: &Self) -> bool {
        self.wall == other.wall
    }
}

impl Mover {
    /// Returns `None` if `chain` is still.
    pub fn new(wall: usize, chain: &Chain, segments: &[ArcSegment]) -> Option<Self> {
        let movement = chain.movement?;
        let boxes = chain.iter_bounds(segments).map(|(bounds, _)| bounds);
        let bounds = boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
        Some(Self { wall, movement, segments: Arc::new(build_tree(chain.iter_bounds(segments))), bounds })
    }

    pub fn with_swept_bounds(self) -> ([DVec2; 2], Self) {
        (self.movement.get_swept_bounds(self.bounds), self)
    }
}

fn build_sweep_tree(movers: impl Iterator<Item = Mover>) -> Tree<Mover> {
    build_tree(movers.map(Mover::with_swept_bounds))
}

impl Walls {
    /// Each wall must have an [outline](Wall::get_outline).
    pub fn new(size: DVec2, listed: Vec<Wall>) -> Self {
        Self::with_held(size, Arc::new(listed), Arc::default())
    }

    /// Like [`Self::new`], but the walls at the sorted indices `held` can be moved by [`Self::with_drift`].
    pub fn with_held(size: DVec2, listed: Arc<Vec<Wall>>, held: Arc<[usize]>) -> Self {
        let mut segments = Vec::from(Side::ALL.map(|side| side.make_segment(size)));
        let (mut chains, mut chain_of) = (Vec::new(), vec![listed.len() as u32; segments.len()]);
        for (index, wall) in listed.iter().enumerate() {
            chains.push(Chain::append(wall, held.binary_search(&index).is_ok(), &mut segments));
            chain_of.resize(segments.len(), index as u32);
        }
        let still_chains = chains.iter().filter(|chain| chain.movement.is_none());
        let still = build_tree(still_chains.flat_map(|chain| chain.iter_bounds(&segments)));
        let movers = chains.iter().enumerate().filter_map(|(wall, chain)| Mover::new(wall, chain, &segments));
        let moving = build_sweep_tree(movers);
        for mover in &moving {
            find_all_junctions(&mover.data.segments, &mut segments);
        }
        let junction_order = find_all_junctions(&still, &mut segments);
        chains.push(Chain { segments: 0..SIDE_COUNT as usize, ..Chain::default() });
        Self {
            size,
            nominal_segment_count: listed.iter().map(Wall::count_segments).sum(),
            max_junction_reach: segments[SIDE_COUNT as usize..].iter().map(get_junction_reach).fold(0.0, f64::max),
            junction_order,
            listed,
            held,
            chains,
            segments: Arc::new(segments),
            chain_of: Arc::new(chain_of),
            still: Arc::new(still),
            moving,
        }
    }

    /// The sum of [`Wall::count_segments`], which is what the limit on walls applies to.
    pub fn nominal_segment_count(&self) -> usize {
        self.nominal_segment_count
    }

    /// Returns a copy in which the held walls move by `drift`.
    pub fn with_drift(&self, drift: Drift) -> Self {
        let mut walls = self.clone();
        self.held.iter().for_each(|&wall| walls.chains[wall].movement.iter_mut().for_each(|it| it.drift = drift));
        let renewed = |mover: &Mover| Some(Mover { movement: walls.chains[mover.wall].movement?, ..mover.clone() });
        Self { moving: build_sweep_tree(self.moving.iter().filter_map(|entry| renewed(&entry.data))), ..walls }
    }

    pub fn held(&self) -> &[usize] {
        &self.held
    }

    /// Returns the size of the box.
    pub fn size(&self) -> DVec2 {
        self.size
    }

    pub fn listed(&self) -> &Arc<Vec<Wall>> {
        &self.listed
    }

    /// In the order of [`Self::listed`].
    pub fn chains(&self) -> &[Chain] {
        &self.chains[..self.listed.len()]
    }

    pub fn segments(&self) -> &[ArcSegment] {
        &self.segments
    }

    #[inline(always)]
    pub fn get_segment(&self, segment: u32) -> &ArcSegment {
        &self.segments[segment as usize]
    }

    #[inline(always)]
    pub fn get_chain(&self, segment: u32) -> &Chain {
        &self.chains[self.chain_of[segment as usize] as usize]
    }

    /// Returns the index of the listed wall that `segment` belongs to.
    pub fn get_wall_index(&self, segment: u32) -> usize {
        self.chain_of[segment as usize] as usize
    }

    /// Returns `None` if the segment's wall does not move.
    #[inline(always)]
    pub fn get_pose(&self, segment: u32, time: f64) -> Option<Pose> {
        self.get_chain(segment).movement.as_ref().map(|movement| movement.get_pose(time))
    }

    pub fn has_moving_walls(&self) -> bool {
        self.moving.size() > 0
    }

    pub fn has_driving_walls(&self) -> bool {
        self.chains.iter().any(Chain::is_driving)
    }

    /// Each segment but the box's that may come within `reach` of `centre` during `times`.
    pub fn find_near(&self, centre: DVec2, reach: f64, times: &Range<f64>) -> impl Iterator<Item = u32> {
        let within = move |tree, centre, reach| {
            find_near(tree, centre, reach)
                .copied()
                .filter(move |&segment| self.get_segment(segment).find_nearest(centre).distance <= reach)
        };
        let moving =
            find_near(&self.moving, centre, reach).flat_map(move |Mover { movement, segments: tree, .. }| {
                let (centre, reach) = movement.widen_circle(centre, reach, times);
                within(tree, centre, reach)
            });
        within(&self.still, centre, reach).chain(moving)
    }

    /// Whether `segment` may come within `reach` of `centre` during `times`.
    #[inline]
    pub fn is_near(&self, segment: u32, centre: DVec2, reach: f64, times: &Range<f64>) -> bool {
        let movement = self.get_chain(segment).movement.as_ref();
        let (centre, reach) = movement.map_or((centre, reach), |it| it.widen_circle(centre, reach, times));
        self.get_segment(segment).find_nearest(centre).distance <= reach
    }

    /// Returns the approximate memory use of the walls, in bytes.
    pub fn byte_count(&self) -> usize {
        self.segments.len() * (size_of::<ArcSegment>() + 128) + size_of_val(&self.listed[..])
    }
}

/// The point that a wall with this `outline` turns about if it has no `pivot`.
pub fn get_default_pivot(outline: &Outline) -> DVec2 {
    let mut segments = Vec::new();
    append_segments(outline, &mut segments);
    get_middle(outline, &segments)
}

/// The centre of an arc's circle, or the centre of mass of a line.
fn get_middle(outline: &Outline, segments: &[ArcSegment]) -> DVec2 {
    if let Outline::Arc { centre, .. } = *outline {
        return centre;
    }
    let length: f64 = segments.iter().map(|segment| segment.length).sum();
    let origin = segments.first().map_or(DVec2::ZERO, |segment| segment.middle);
    origin + segments.iter().map(|segment| (segment.middle - origin) * (segment.length / length)).sum::<DVec2>()
}
