//! Converts the pointer's path into smooth walls.

use glam::DVec2;

use crate::integrator::interpolate;
use crate::model::Wall;

/// The distance between samples, in points. `BLUR_SIGMA`, also in points, is the standard deviation of the Gaussian
/// filter that removes hand jitter and pixel quantisation.
const SPACING: f64 = 3.0;
const BLUR_SIGMA: f64 = 11.0;
const MAX_SAMPLES: usize = 3000;
/// A knot is added when the path has turned by this many radians, or after `MAX_KNOT_SPAN` samples.
const MAX_KNOT_ANGLE: f64 = 0.3;
const MAX_KNOT_SPAN: usize = 20;

/// Returns evenly spaced points along `path`, including both ends. There are at most `max_count` + 1.
pub fn resample_path(path: &[DVec2], spacing: f64, max_count: usize) -> Vec<DVec2> {
    let length: f64 = path.windows(2).map(|segment| segment[0].distance(segment[1])).sum();
    let count = (length / spacing).ceil().clamp(1.0, max_count as f64);
    let (mut samples, mut travelled) = (Vec::new(), 0.0);
    for (from, to) in path.iter().zip(&path[1..]).filter(|(from, to)| from != to) {
        while (samples.len() as f64) < count && length * samples.len() as f64 / count <= travelled + from.distance(*to)
        {
            samples.push(interpolate(
                *from,
                *to,
                (length * samples.len() as f64 / count - travelled) / from.distance(*to),
            ));
        }
        travelled += from.distance(*to);
    }
    samples.extend(path.last());
    samples
}

/// Applies a Gaussian filter. An open path is extended by point reflection at each end, which preserves the ends and
/// their tangents.
fn blur_samples(samples: &[DVec2], closed: bool) -> Vec<DVec2> {
    let (last, sigma) = (samples.len() as isize - 1, BLUR_SIGMA / SPACING);
    let get_sample = |index: isize| match index {
        _ if closed => samples[index.rem_euclid(last) as usize],
        ..0 => 2.0 * samples[0] - samples[-index as usize],
        _ if index > last => 2.0 * samples[last as usize] - samples[(2 * last - index) as usize],
        _ => samples[index as usize],
    };
    let kernel_radius = ((3.0 * sigma) as isize).min(last);
    let weights: Vec<_> = (-kernel_radius..=kernel_radius)
        .map(|offset| (offset, libm::exp(-0.5 * (offset as f64 / sigma).powi(2))))
        .collect();
    let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
    let mean =
        |index: isize| weights.iter().map(|&(offset, weight)| get_sample(index + offset) * (weight / total)).sum();
    (0..=last).map(|index| if !closed && index % last == 0 { get_sample(index) } else { mean(index) }).collect()
}

/// Returns a small subset of `samples` through which a smooth wall follows all of them.
fn select_knots(samples: &[DVec2]) -> Vec<DVec2> {
    let (mut knots, mut total_angle, mut last_knot) = (vec![samples[0]], 0.0, 0);
    for (index, [before, current, after]) in (1..).zip(samples.array_windows()) {
        total_angle += (*current - *before).angle_to(*after - *current).abs().max(0.0);
        let (span, remaining) = (index - last_knot, samples.len() - 1 - index);
        if (total_angle > MAX_KNOT_ANGLE && span > 1 || span >= MAX_KNOT_SPAN) && 2 * remaining > span {
            knots.push(*current);
            (total_angle, last_knot) = (0.0, index);
        }
    }
    knots.extend(samples.last());
    knots
}

/// Finds the path's first self-intersection from index `from`, and returns the start indices of the two segments.
fn find_self_intersection(samples: &[DVec2], from: usize) -> Option<[usize; 2]> {
    let straddles = |a: usize, b: usize| {
        let side = |point: DVec2| (samples[a + 1] - samples[a]).perp_dot(point - samples[a]) > 0.0;
        side(samples[b]) != side(samples[b + 1])
    };
    let mut pairs =
        (from..samples.len() - 1).flat_map(|second| (from..second.saturating_sub(1)).map(move |first| [first, second]));
    pairs.find(|&[first, second]| straddles(first, second) && straddles(second, first))
}

/// Opens a loop so that a ball of `ball_diameter` can run through it. In 2D each pass of a loop blocks the other, so
/// both are straightened at the intersection, and each gets a gap wide enough for the ball on the other pass. The far
/// edge of a gap is slightly lowered, because the ball falls as it crosses.
fn open_loop(samples: &mut [DVec2], removed: &mut [bool], passes: [usize; 2], ball_diameter: f64) {
    /// These three are in ball diameters: the clearance, the drop across a gap, and the distance over which the
    /// straightening fades out.
    const CLEARANCE: f64 = 1.2;
    const GAP_DROP: f64 = 0.16;
    const BLEND_DISTANCE: f64 = 3.0;
    let loop_samples = &samples[passes[0]..=passes[1]];
    let area = 0.5
        * loop_samples
            .windows(2)
            .map(|segment| (segment[0] - loop_samples[0]).perp_dot(segment[1] - loop_samples[0]))
            .sum::<f64>();
    let (centre, spacing) = (loop_samples[0], loop_samples[0].distance(loop_samples[1]));
    let headings = passes.map(|pass| (samples[pass + 1] - samples[pass]).normalize_or_zero());
    let gap = CLEARANCE * ball_diameter / headings[0].perp_dot(headings[1]).abs().max(0.4);
    if area.abs() < 2.5 * ball_diameter * ball_diameter {
        return;
    }
    for (pass, heading, gap_middle) in [(passes[0], headings[0], 0.5 * gap), (passes[1], headings[1], -0.5 * gap)] {
        let towards_ball = heading.perp() * area.signum();
        for (index, sample) in samples.iter_mut().enumerate() {
            let distance = (index as f64 - pass as f64) * spacing;
            let past_edge = (distance - gap_middle).abs() - 0.5 * gap - 0.5 * GAP_DROP * ball_diameter;
            let fraction = (1.0 - past_edge / (BLEND_DISTANCE * ball_diameter)).clamp(0.0, 1.0);
            let straight = centre + heading * distance
                - towards_ball * (0.5 * GAP_DROP * ball_diameter).copysign(distance - gap_middle);
            *sample = interpolate(*sample, straight, fraction * fraction * (3.0 - 2.0 * fraction));
            removed[index] |= past_edge < 0.0;
        }
    }
}

/// Builds smooth walls along `path`. `point` is the world length of one screen point. If `ball_diameter` is given,
/// loops are opened for a ball of that size.
pub fn build_walls(path: &[DVec2], point: f64, ball_diameter: Option<f64>) -> Vec<Wall> {
    let mut samples = resample_path(path, SPACING * point, MAX_SAMPLES);
    let closed = samples.len() > 40 && samples[0].distance(samples[samples.len() - 1]) < 12.0 * point;
    if samples.len() < 3 {
        return Vec::new();
    }
    samples = resample_path(&blur_samples(&samples, closed), SPACING * point, MAX_SAMPLES);
    let (mut removed, mut from) = (vec![false; samples.len()], 0);
    while let Some((ball_diameter, passes)) = ball_diameter
        .filter(|_| !closed)
        .and_then(|ball_diameter| Some((ball_diameter, find_self_intersection(&samples, from)?)))
    {
        open_loop(&mut samples, &mut removed, passes, ball_diameter);
        from = passes[1] + 1;
    }
    let marked: Vec<_> = samples.into_iter().zip(removed).collect();
    let runs = marked.split(|&(_, is_removed)| is_removed).filter(|run| run.len() > 1);
    let wall = |run: &[(DVec2, bool)]| Wall {
        smooth: true,
        closed,
        ..Wall::from_points(select_knots(&Vec::from_iter(run.iter().map(|sample| sample.0))))
    };
    runs.map(wall).filter(|wall| wall.get_outline().is_ok()).collect()
}
