//! Plots a graph. Measurements are solid and theory is dashed.

use egui::{Align2, FontId, Rect, RichText, Sense, Stroke, Ui, vec2};
use egui_plot::{AxisHints, Bar, BarChart, GridMark, Line, LineStyle, Plot, PlotPoint, PlotTransform, PlotUi, Points};
use glam::DVec2;

use super::style::to_color32;
use crate::canvas::{Theme, round_up};
use crate::color::Color;
use crate::integrator::{seconds_to_steps, steps_to_seconds};
use crate::readouts::format_rounded;
use crate::window::graph::{Curve, CurveStyle, Graph};

/// The pointer's interaction with a plot.
pub struct PlotInteraction {
    pub response: egui::Response,
    pub transform: PlotTransform,
    /// The step that a click asks to seek to.
    pub clicked_step: Option<u64>,
}

fn get_curve_color(curve: &Curve, theme: Theme) -> Color {
    match (curve.color == Color::STEEL, curve.label.is_empty()) {
        (true, false) => theme.text,
        // A theory curve lies on top of its measured curve, which must remain visible.
        (_, true) => theme.adjust_contrast(curve.color).mix(theme.text, if theme.dark { 0.85 } else { 0.45 }),
        (false, false) => theme.adjust_contrast(curve.color),
    }
}

fn show_legend(graph: &Graph, theme: Theme, ui: &mut Ui) {
    ui.horizontal_wrapped(|ui| {
        (ui.spacing_mut().interact_size.y, ui.spacing_mut().item_spacing) = (12.0, vec2(10.0, 0.0));
        let theory = graph.curves.iter().any(|curve| curve.label.is_empty()).then_some(("- -", "theory", theme.muted));
        let named = graph.curves.iter().filter(|curve| !curve.label.is_empty());
        let entries = named.map(|curve| {
            (
                if curve.style == CurveStyle::Theory { "- -" } else { "—" },
                curve.label.as_str(),
                get_curve_color(curve, theme),
            )
        });
        for (stroke, label, color) in entries.chain(theory) {
            let galley =
                ui.painter().layout_no_wrap(format!("{stroke} {label}"), FontId::proportional(11.5), to_color32(color));
            let (area, _) =
                ui.allocate_exact_size(galley.size().min(ui.max_rect().size().max(vec2(1.0, 20.0))), Sense::hover());
            ui.painter().galley(area.min, galley, to_color32(color));
        }
    });
}

/// Plots `graph`. Without a `height` it fills the available space. `zoom` holds the corners of the region to show.
pub fn show(
    graph: &Graph,
    height: Option<f32>,
    zoom: Option<[DVec2; 2]>,
    theme: Theme,
    ui: &mut Ui,
) -> Option<PlotInteraction> {
    show_legend(graph, theme, ui);
    let area =
        Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), height.unwrap_or(ui.available_height())));
    if !ui.is_rect_visible(area) || area.width() < 100.0 || area.height() < 60.0 {
        ui.add_space(area.height().max(0.0));
        return None;
    }
    let axis = |axis: AxisHints<'static>, label: &str| {
        let axis = axis.label(RichText::new(label).small().weak()).formatter(|mark, _| format_tick(mark));
        axis.tick_label_font(FontId::proportional(10.5)).tick_label_color(to_color32(theme.muted))
    };
    let mut plot = Plot::new(graph.id)
        .height(area.height())
        .custom_x_axes(vec![axis(AxisHints::new_x(), &graph.x_label).label_spacing(20.0..=21.0)])
        .custom_y_axes(vec![axis(AxisHints::new_y(), &graph.y_label).label_spacing(11.0..=12.0).min_thickness(30.0)])
        .x_grid_spacer(move |input| compute_grid_marks(input.bounds, (area.width() / 70.0).max(5.0)))
        .y_grid_spacer(move |input| compute_grid_marks(input.bounds, (area.height() / 36.0).max(4.0)))
        .grid_color(to_color32(theme.wall.scale_alpha(0.5)))
        .set_margin_fraction(vec2(0.03, 0.1))
        .sense(if height.is_some() { Sense::click() } else { Sense::click_and_drag() })
        .show_x(false)
        .show_y(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_drag(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false);
    plot = match (graph.times, zoom) {
        (Some(([first, last], _)), Some(_)) => plot.default_x_bounds(first, last),
        (Some(([first, last], _)), None) => plot.default_x_bounds(first, last).include_y(0.0),
        (None, Some([low, high])) => plot.default_x_bounds(low.x, high.x).default_y_bounds(low.y, high.y),
        (None, None) if graph.curves.iter().all(|curve| curve.steps.is_empty()) => plot.include_y(0.0),
        (None, None) => plot,
    };
    let shown = plot.reset().show(ui, |plot| {
        let (theories, measured): (Vec<_>, Vec<_>) =
            graph.curves.iter().rev().partition(|curve| curve.style == CurveStyle::Theory);
        for curve in measured.into_iter().chain(theories) {
            draw_curve(plot, curve, theme);
        }
    });
    let (transform, painter) = (shown.transform, ui.painter_at(*shown.transform.frame()));
    if let Some((_, current_time)) = graph.times {
        painter.vline(
            transform.position_from_point_x(current_time),
            transform.frame().y_range(),
            Stroke::new(1.0, to_color32(theme.accent.scale_alpha(0.6))),
        );
    }
    let hovered_step =
        shown.response.hover_pos().and_then(|pointer| show_hover_values(graph, &transform, pointer, theme, ui));
    Some(PlotInteraction {
        clicked_step: hovered_step.filter(|_| shown.response.clicked()),
        response: shown.response,
        transform,
    })
}

/// Shows the values under the pointer, and returns their step if they have one.
fn show_hover_values(
    graph: &Graph,
    transform: &PlotTransform,
    pointer: egui::Pos2,
    theme: Theme,
    ui: &Ui,
) -> Option<u64> {
    let (frame, to_screen) =
        (*transform.frame(), |[x, y]: [f64; 2]| transform.position_from_point(&PlotPoint::new(x, y)));
    let distance = |curve: &Curve, point| {
        if curve.steps.is_empty() { (to_screen(point).x - pointer.x).abs() } else { to_screen(point).distance(pointer) }
    };
    let nearest = |curve: &Curve| {
        let distances = curve
            .points
            .iter()
            .map(|&point| distance(curve, point))
            .enumerate()
            .filter(|&(index, _)| !curve.points[index][1].is_nan());
        distances.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, distance)| distance < 40.0)
    };
    let mut found: Vec<_> = graph.curves.iter().filter_map(|curve| Some((curve, nearest(curve)?))).collect();
    let &(closest, (index, _)) = found.iter().min_by(|a, b| a.1.1.total_cmp(&b.1.1))?;
    found.retain(|(curve, _)| curve.steps.is_empty() || std::ptr::eq(*curve, closest));
    let (x, step) = (closest.points[index][0], closest.steps.get(index).copied());
    let mut lines = Vec::from_iter(step.map(|step| format!("time (s): {:.3}", steps_to_seconds(step))));
    lines.push(format!("{}: {}", graph.x_label, format_rounded(x, 5)));
    let painter = ui.ctx().layer_painter(egui::LayerId::new(egui::Order::Tooltip, "read off".into()));
    for (curve, (index, _)) in found {
        let point = curve.points[index];
        painter.with_clip_rect(frame).circle(
            to_screen(point),
            3.5,
            to_color32(get_curve_color(curve, theme)),
            Stroke::new(1.0, to_color32(theme.panel)),
        );
        lines.push(format!(
            "{}: {}",
            if curve.label.is_empty() { "  theory" } else { &curve.label },
            format_rounded(point[1], 5)
        ));
    }
    let galley = painter.layout_no_wrap(lines.join("\n"), FontId::proportional(12.0), to_color32(theme.text));
    let (align, x_offset) =
        if pointer.x > frame.center().x { (Align2::RIGHT_BOTTOM, -14.0) } else { (Align2::LEFT_BOTTOM, 14.0) };
    let area = align.anchor_size(pointer + vec2(x_offset, -8.0), galley.size());
    painter.rect(
        area.expand(4.0),
        4.0,
        to_color32(theme.panel),
        Stroke::new(1.0, to_color32(theme.wall)),
        egui::StrokeKind::Outside,
    );
    painter.galley(area.min, galley, to_color32(theme.text));
    step.or(graph.times.map(|_| seconds_to_steps(x)))
}

/// Returns at most about `max_count` grid lines, at round values.
fn compute_grid_marks((low, high): (f64, f64), max_count: f32) -> Vec<GridMark> {
    let step_size = round_up((high - low) / f64::from(max_count));
    let values = (0..=max_count as u32).map(|index| ((low / step_size).ceil() + f64::from(index)) * step_size);
    values.filter(|value| *value <= high).map(|value| GridMark { value, step_size }).collect()
}

/// Formats a tick with just enough digits to distinguish it from the next.
fn format_tick(GridMark { value, step_size }: GridMark) -> String {
    let exponent = (step_size.log10() + 1e-9).floor();
    if value == 0.0 {
        "0".into()
    } else if (1e-3..1e5).contains(&value.abs()) {
        format!("{value:.*}", (-exponent).clamp(0.0, 15.0) as usize)
    } else {
        format!("{value:.*e}", (value.abs().log10().floor() - exponent).clamp(0.0, 15.0) as usize)
    }
}

/// Items are unnamed, because `egui_plot` uses a name only as an id and for its own legend and tooltip, which are off.
fn draw_curve(plot: &mut PlotUi, curve: &Curve, theme: Theme) {
    let (color, runs) = (
        to_color32(get_curve_color(curve, theme)),
        curve.points.split(|[_, y]| y.is_nan()).filter(|run| run.len() > 1),
    );
    let lines = runs.map(|run| Line::new("", run.to_vec()).color(color));
    match curve.style {
        CurveStyle::Line => lines.for_each(|line| plot.line(line.width(2.2))),
        CurveStyle::Theory => {
            lines.for_each(|line| plot.line(line.width(1.0).style(LineStyle::Dashed { length: 4.0 })))
        }
        CurveStyle::Dots => plot.points(
            Points::new("", Vec::from_iter(curve.points.iter().copied().filter(|[_, y]| !y.is_nan())))
                .color(color)
                .radius(1.3),
        ),
        CurveStyle::Bars(width) => {
            let bar =
                |&[x, height]: &[f64; 2]| Bar::new(x, height).width(0.85 * width).fill(color).stroke(Stroke::NONE);
            plot.bar_chart(BarChart::new("", curve.points.iter().map(bar).collect()).allow_hover(false));
        }
    }
}
