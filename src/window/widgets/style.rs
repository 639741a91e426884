//! Makes egui match the canvas's theme.

use egui::{Color32, CornerRadius, FontId, RichText, Stroke, TextStyle, Visuals, vec2};

use crate::canvas::Theme;
use crate::color::Color;

pub fn to_color32(Color([red, green, blue, alpha]): Color) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

pub fn apply_theme(context: &egui::Context, theme: Theme) {
    let mut visuals = if theme.dark { Visuals::dark() } else { Visuals::light() };
    let shade = |fraction: f32| to_color32(theme.panel.mix(theme.text, fraction));
    visuals.panel_fill = to_color32(theme.panel);
    visuals.window_fill = to_color32(theme.panel);
    visuals.window_stroke = Stroke::new(1.0, shade(0.2));
    visuals.extreme_bg_color = to_color32(if theme.dark { theme.backdrop } else { theme.floor });
    visuals.weak_text_color = Some(to_color32(theme.muted));
    visuals.selection.bg_fill = to_color32(theme.panel.mix(theme.accent, 0.36));
    visuals.selection.stroke = Stroke::new(1.0, to_color32(theme.text));
    visuals.slider_trailing_fill = true;
    // A blinking cursor would keep a paused window drawing.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    for (widget, fill) in [
        (&mut widgets.inactive, 0.1),
        (&mut widgets.open, 0.14),
        (&mut widgets.hovered, 0.18),
        (&mut widgets.active, 0.24),
    ] {
        (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color) =
            (shade(fill + 0.04), shade(fill), to_color32(theme.text));
        widget.corner_radius = CornerRadius::same(4);
    }
    widgets.noninteractive.fg_stroke.color = to_color32(theme.text);
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, shade(0.11));

    context.set_theme(if theme.dark { egui::Theme::Dark } else { egui::Theme::Light });
    // A second pass would step the scene twice.
    context.options_mut(|options| options.max_passes = std::num::NonZero::<usize>::MIN);
    context.global_style_mut(|style| {
        style.visuals = visuals;
        style.spacing.item_spacing = vec2(6.0, 5.0);
        style.spacing.button_padding = vec2(7.0, 2.0);
        style.spacing.interact_size.y = 20.0;
        style.interaction.selectable_labels = false;
        for (kind, size) in
            [(TextStyle::Body, 13.5), (TextStyle::Button, 13.5), (TextStyle::Small, 11.5), (TextStyle::Heading, 17.0)]
        {
            style.text_styles.insert(kind, FontId::proportional(size));
        }
    });
}

/// Shows the heading of a section of the panel.
pub fn show_heading(ui: &mut egui::Ui, title: &str, theme: Theme) {
    ui.add_space(7.0);
    ui.label(RichText::new(title.to_uppercase()).size(11.0).extra_letter_spacing(1.0).color(to_color32(theme.accent)));
}
