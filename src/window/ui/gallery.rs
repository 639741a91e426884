//! Shows every preset as a card with its picture and its question, instead of the viewport and the panel.

use egui::epaint::RectShape;
use egui::text::{LayoutJob, TextWrapping};
use egui::{
    CentralPanel, Color32, ColorImage, CornerRadius, CursorIcon, FontId, Frame, Key, Margin, Panel, Rect, RichText,
    ScrollArea, Sense, Stroke, StrokeKind, TextEdit, Ui, WidgetInfo, WidgetType, pos2, vec2,
};

use crate::files::gallery::{CARDS, GalleryCard};
use crate::scenes::{PUZZLES, get_scene_index};
use crate::window::widgets::stars;
use crate::window::widgets::style::to_color32;
use crate::window::{App, AppCommand};

/// In points: the minimum width of a card, the gap between cards, and the height of the caption.
const MIN_CARD_WIDTH: f32 = 216.0;
const CARD_GAP: f32 = 14.0;
const CAPTION_HEIGHT: f32 = 80.0;
const THUMBNAIL_ASPECT_RATIO: f32 = 1.6;

pub fn show(app: &mut App, ui: &mut Ui) {
    let (Some(search), theme) = (&mut app.ui_state.gallery, app.ui_state.theme) else { return };
    let frame = Frame::NONE.fill(to_color32(theme.backdrop));
    let (mut has_changed, mut is_submitted) = (false, false);
    Panel::top("search").resizable(false).frame(frame.inner_margin(Margin::symmetric(20, 10))).show(ui, |ui| {
        ui.horizontal_wrapped(|ui| {
            let field = TextEdit::singleline(&mut search.text).hint_text("Search").font(FontId::proportional(15.0));
            let field = ui.add(field.desired_width(170.0).margin(vec2(8.0, 4.0)));
            is_submitted = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            has_changed = field.changed();
            if !std::mem::replace(&mut search.has_requested_focus, true) {
                field.request_focus();
            }
            for card in CARDS.chunk_by(|a, b| a.topic_index == b.topic_index).map(|cards| &cards[0]) {
                let is_selected = search.topic_index == Some(card.topic_index);
                if ui.selectable_label(is_selected, &card.topic).clicked() {
                    (search.topic_index, has_changed) = ((!is_selected).then_some(card.topic_index), true);
                }
            }
        });
    });
    let is_match = |card: &GalleryCard| {
        search.topic_index.is_none_or(|index| index == card.topic_index) && card.matches_search(&search.text)
    };
    let matches: Vec<_> = CARDS.iter().enumerate().filter(|(_, card)| is_match(card)).collect();
    if let Some((_, card)) = matches.first().filter(|_| is_submitted) {
        app.commands.push(AppCommand::LoadPreset(get_scene_index(card.scene), card.preset));
    }
    if ui.input(|input| input.key_pressed(Key::Escape)) {
        app.commands.push(AppCommand::Dismiss);
    }
    CentralPanel::default().frame(Frame::NONE.inner_margin(Margin { left: 20, right: 4, top: 0, bottom: 0 })).show(
        ui,
        |ui| {
            let area = ScrollArea::vertical().auto_shrink(false);
            if has_changed { area.vertical_scroll_offset(0.0) } else { area }.show(ui, |ui| {
                let available_width = (ui.available_width() - 16.0 + CARD_GAP).max(2.0 * CARD_GAP);
                let column_count = (available_width / (MIN_CARD_WIDTH + CARD_GAP)).floor().max(1.0);
                let width = (available_width / column_count - CARD_GAP).floor();
                for cards in matches.chunk_by(|a, b| a.1.topic_index == b.1.topic_index) {
                    ui.add_space(12.0);
                    ui.label(RichText::new(&cards[0].1.topic).size(19.0));
                    for row in cards.chunks(column_count as usize) {
                        let size = vec2(width, (width / THUMBNAIL_ASPECT_RATIO).round() + CAPTION_HEIGHT);
                        let corner = ui.allocate_space(vec2(available_width - CARD_GAP, size.y + CARD_GAP - 5.0)).1.min;
                        for (column, &(index, card)) in row.iter().enumerate() {
                            let area =
                                Rect::from_min_size(corner + vec2(column as f32 * (width + CARD_GAP), 0.0), size);
                            show_card(app, (index, card), area, ui);
                        }
                    }
                }
                if matches.is_empty() {
                    ui.add_space(20.0);
                    ui.weak("No card says all of that. Try fewer words, such as “spring” or “energy”.");
                }
            });
        },
    );
}

fn show_card(app: &mut App, (index, card): (usize, &GalleryCard), area: Rect, ui: &mut Ui) {
    let (theme, response) = (app.ui_state.theme, ui.interact(area, ui.id().with(index), Sense::click()));
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, &card.title));
    response.gained_focus().then(|| response.scroll_to_me(None));
    if !ui.is_rect_visible(area) {
        return;
    }
    let texture = app.ui_state.thumbnails.0.entry((index, theme.dark)).or_insert_with(|| {
        let picture = card.load_thumbnail(theme.dark)?;
        let image = ColorImage::from_rgba_premultiplied(
            picture.size.to_array().map(|length| length as usize),
            picture.pixels.as_flattened(),
        );
        Some(ui.ctx().load_texture(card.get_thumbnail_name(theme.dark), image, Default::default()))
    });
    let (painter, (top, caption)) = (ui.painter(), area.split_top_bottom_at_y(area.bottom() - CAPTION_HEIGHT));
    painter.rect_filled(area, 8.0, to_color32(theme.panel));
    if let Some(texture) = texture {
        let shape = RectShape::filled(top, CornerRadius { nw: 8, ne: 8, sw: 0, se: 0 }, Color32::WHITE);
        painter.add(shape.with_texture(texture.id(), Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0))));
    }
    let is_highlighted = response.hovered() || response.has_focus();
    let edge = if is_highlighted {
        Stroke::new(2.0, to_color32(theme.accent))
    } else {
        Stroke::new(1.0, to_color32(theme.panel.mix(theme.text, 0.14)))
    };
    painter.rect_stroke(area, 8.0, edge, StrokeKind::Inside);
    let caption = caption.shrink2(vec2(10.0, 7.0));
    for (text, size, color, max_rows, y_offset) in
        [(&card.title, 15.0, theme.text, 1, 0.0), (&card.question, 12.5, theme.muted, 3, 21.0)]
    {
        let mut job = LayoutJob::simple_singleline(text.clone(), FontId::proportional(size), to_color32(color));
        job.wrap = TextWrapping { max_width: caption.width(), max_rows, ..TextWrapping::default() };
        painter.galley(caption.min + vec2(0.0, y_offset), painter.layout_job(job), to_color32(color));
    }
    if card.scene == PUZZLES {
        stars::show(
            painter,
            caption.right_top() + vec2(-18.0, 9.0),
            13.0,
            [app.session.shared.scores.get_stars(card.preset), 3],
            theme,
        );
    }
    if response.on_hover_cursor(CursorIcon::PointingHand).clicked() {
        app.commands.push(AppCommand::LoadPreset(get_scene_index(card.scene), card.preset));
    }
}
