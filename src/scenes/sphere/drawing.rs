//! Draws the five clouds with their test results and histograms, or one cloud enlarged.

use glam::{DVec2, Vec2};

use super::clouds::{CloudRenderer, CloudView};
use super::method_info::get_method_info;
use super::{PointCloud, SPIN, SphereScene, VIEW, get_method_color};
use crate::canvas::{BELOW, Canvas, RIGHT_OF};
use crate::integrator::STEP;
use crate::model::params::Params;
use crate::readouts::format_rounded;
use crate::sampling::{CloudStatistics, DIRECTION_BANDS, MIN_TEST_POINTS, RADIUS_BINS, SIGNIFICANCE_LEVEL};

pub const SIZE: DVec2 = DVec2::new(15.0, 9.6);
const COLUMN_WIDTH: f64 = 3.0;
/// The anchor for text that extends down and to the right of its position.
const TOP_LEFT: Vec2 = Vec2::ZERO;

pub fn find_column_at(point: DVec2) -> Option<usize> {
    (point.cmpge(DVec2::ZERO).all() && point.cmplt(SIZE).all()).then_some((point.x / COLUMN_WIDTH) as usize)
}

pub fn draw(sphere: &SphereScene, params: &Params, canvas: &mut Canvas) {
    let remaining_spin = if sphere.drag.is_some() { 0.0 } else { (1.0 - canvas.blend) * params.get(&SPIN) * STEP };
    let rotation = CloudRenderer::compute_rotation(sphere.state.turn - DVec2::X * remaining_spin);
    let view = [CloudView::Ball, CloudView::Slice, CloudView::Directions][params.get_integer(&VIEW)];
    if let Some(cloud) = sphere.get_focused_cloud(params) {
        CloudRenderer { clouds: vec![(cloud, DVec2::new(4.1, 4.8))], radius: 4.2, view, rotation }.draw(canvas);
        return draw_explanation(cloud, canvas);
    }
    let column_centre = |column: usize| (column as f64 + 0.5) * COLUMN_WIDTH;
    let clouds =
        sphere.clouds.iter().enumerate().map(|(column, cloud)| (cloud, DVec2::new(column_centre(column), 6.5)));
    CloudRenderer { clouds: clouds.collect(), radius: 1.38, view, rotation }.draw(canvas);
    for (column, cloud) in sphere.clouds.iter().enumerate() {
        draw_summary(cloud, column_centre(column), canvas);
    }
}

/// Converts a text `height` in world units to a font size in points, clamped to a readable range.
fn get_text_size(canvas: &Canvas, height: f64) -> f32 {
    (height / canvas.view.points_to_metres(1.0)).clamp(11.5, 60.0).round() as f32
}

/// Returns whether a column is wide enough on screen for the small text.
fn has_space_for_details(canvas: &Canvas) -> bool {
    COLUMN_WIDTH > canvas.view.points_to_metres(140.0)
}

fn draw_summary(cloud: &PointCloud, x: f64, canvas: &mut Canvas) {
    let (theme, small_size) = (canvas.theme, get_text_size(canvas, 0.2));
    let name_height = if has_space_for_details(canvas) { 9.6 } else { 8.7 };
    canvas.draw_text(
        cloud.method.name(),
        DVec2::new(x, name_height),
        BELOW,
        get_text_size(canvas, 0.33),
        theme.adjust_contrast(get_method_color(cloud.method)),
    );
    if has_space_for_details(canvas) {
        canvas.draw_paragraph(
            get_method_info(cloud.method).algorithm,
            DVec2::new(x, 9.05),
            BELOW,
            small_size,
            2.75,
            theme.muted,
        );
    }
    draw_test_result(cloud, DVec2::new(x - 1.2, 4.62), 0.3, canvas);
    if has_space_for_details(canvas) {
        canvas.draw_text(
            format!("{} random numbers a point", format_cost(cloud)),
            DVec2::new(x, 4.3),
            BELOW,
            small_size,
            theme.muted,
        );
    }
    draw_histograms(cloud, [DVec2::new(x - 1.25, 2.2), DVec2::new(x - 1.25, 0.25)], DVec2::new(2.5, 1.15), canvas);
}

fn draw_explanation(cloud: &PointCloud, canvas: &mut Canvas) {
    let (theme, info, size) = (canvas.theme, get_method_info(cloud.method), get_text_size(canvas, 0.245));
    let (left, width) = (8.9, 6.1);
    canvas.draw_text(
        cloud.method.name(),
        DVec2::new(left, 9.6),
        TOP_LEFT,
        get_text_size(canvas, 0.5),
        theme.adjust_contrast(get_method_color(cloud.method)),
    );
    canvas.draw_paragraph(info.algorithm, DVec2::new(left, 8.8), TOP_LEFT, size, width, theme.muted);
    draw_test_result(cloud, DVec2::new(left, 7.6), 0.4, canvas);
    let cost = format!("Cost: {} random numbers a point; {}.", format_cost(cloud), info.operations);
    canvas.draw_paragraph(
        format!("{}\n\n{cost}", info.explanation),
        DVec2::new(left, 7.1),
        TOP_LEFT,
        size,
        width,
        theme.text,
    );
    draw_histograms(cloud, [DVec2::new(left, 0.9), DVec2::new(left + 3.2, 0.9)], DVec2::new(2.9, 1.8), canvas);
    canvas.draw_text(
        "Lines show a uniform cloud. Click to see all five.",
        DVec2::new(left, 0.35),
        TOP_LEFT,
        get_text_size(canvas, 0.21),
        theme.muted,
    );
}

fn format_cost(cloud: &PointCloud) -> String {
    let tries = cloud.sampler.get_tries_per_point();
    format_rounded(
        get_method_info(cloud.method).random_numbers_per_try * if tries.is_finite() { tries } else { 1.0 },
        2,
    )
}

/// Draws a tick, a cross or a dash with a label, so that colour is never the only indicator.
fn draw_test_result(cloud: &PointCloud, left: DVec2, size: f64, canvas: &mut Canvas) {
    let theme = canvas.theme;
    let to_world = |x: f64, y: f64| left + DVec2::new(x, y) * size;
    let (label, text_color, strokes): (_, _, &[[f64; 4]]) =
        match cloud.statistics.test_uniformity().map(|test| test.is_uniform()) {
            Some(true) => ("uniform", theme.success, &[[0.05, 0.0, 0.35, -0.3], [0.35, -0.3, 0.95, 0.35]]),
            Some(false) => ("not uniform", theme.error, &[[0.15, -0.35, 0.85, 0.35], [0.15, 0.35, 0.85, -0.35]]),
            None => ("too few points", theme.muted, &[[0.15, 0.0, 0.85, 0.0]]),
        };
    strokes
        .iter()
        .for_each(|&[x0, y0, x1, y1]| canvas.draw_capsule(to_world(x0, y0), to_world(x1, y1), 0.08 * size, text_color));
    canvas.draw_text(label, to_world(1.3, 0.0), RIGHT_OF, get_text_size(canvas, size), text_color);
}

fn draw_histograms(cloud: &PointCloud, corners: [DVec2; 2], size: DVec2, canvas: &mut Canvas) {
    let (statistics, theme, small_size) = (&cloud.statistics, canvas.theme, get_text_size(canvas, 0.2));
    let test = statistics.test_uniformity();
    let histograms = [
        (
            "radius",
            test.map(|test| test.radius_p),
            ["0", "r", "1"],
            statistics.shells,
            (0..RADIUS_BINS).map(CloudStatistics::get_shell_fraction).collect(),
        ),
        (
            "direction",
            test.map(|test| test.direction_p),
            ["−1", "z/r", "1"],
            statistics.get_band_counts(),
            vec![1.0 / DIRECTION_BANDS as f64; DIRECTION_BANDS],
        ),
    ];
    for ((title, p_value, ticks, counts, uniform), corner) in histograms.into_iter().zip(corners) {
        let (result_text, text_color) = match p_value {
            None => (format!("needs {MIN_TEST_POINTS}"), theme.muted),
            Some(p_value) if p_value < SIGNIFICANCE_LEVEL => (format!("p < {SIGNIFICANCE_LEVEL}"), theme.error),
            Some(p_value) => (format!("p = {}", format_rounded(p_value, 2)), theme.text),
        };
        let title = if has_space_for_details(canvas) { title } else { &title[..3] };
        canvas.draw_text(
            format!("{title}: {result_text}"),
            corner + DVec2::Y * (size.y + 0.04),
            Vec2::Y,
            small_size,
            text_color,
        );
        canvas.draw_rectangle(corner, corner + size, theme.floor);
        let to_world =
            |bin: f64, fraction: f64| corner + DVec2::new(bin / counts.len() as f64, (fraction / 0.19).min(1.0)) * size;
        for (bin, &count) in counts.iter().enumerate() {
            let fraction = count as f64 / statistics.count.max(1) as f64;
            canvas.draw_rectangle(
                to_world(bin as f64 + 0.08, 0.0),
                to_world(bin as f64 + 0.92, fraction),
                theme.adjust_contrast(get_method_color(cloud.method)).scale_alpha(0.85),
            );
        }
        for (bin, pair) in uniform.windows(2).enumerate() {
            canvas.draw_line(to_world(bin as f64 + 0.5, pair[0]), to_world(bin as f64 + 1.5, pair[1]), 1.6, theme.text);
        }
        for (tick, fraction) in ticks.into_iter().zip([0.0, 0.5, 1.0]) {
            canvas.draw_text(
                tick,
                corner + DVec2::new(size.x * f64::from(fraction), -0.03),
                Vec2::X * fraction,
                small_size - 1.0,
                theme.muted,
            );
        }
    }
}
