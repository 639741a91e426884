//! The gallery's cards, thumbnails and search.

use std::io::Cursor;
use std::path::Path;

use bouncebox::files::gallery::{CARDS, GalleryCard};
use bouncebox::files::images::read_png;
use bouncebox::files::presets;
use bouncebox::scenes::SCENES;
use egui::{Event, Key};

use crate::app_harness::*;
use crate::commands::build_command;

const THUMBNAIL_SIZE: [u32; 2] = [400, 250];
/// The keyword of the PNG text chunk that records the preset hash and the time that a thumbnail was rendered from.
const SOURCE_KEYWORD: &str = "Source";

fn format_source(card: &GalleryCard) -> String {
    let text = presets::get_text(card.scene, card.preset).replace('\r', "");
    format!("{:016x} at {} s", xxhash_rust::xxh3::xxh3_64(text.as_bytes()), card.seconds)
}

fn read_source(path: &Path) -> Option<String> {
    let reader = png::Decoder::new(Cursor::new(std::fs::read(path).ok()?)).read_info().ok()?;
    Some(reader.info().uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == SOURCE_KEYWORD)?.text.clone())
}

/// Renders the thumbnail of `card` to `path` as an indexed PNG, which is a quarter of the size of a true-colour one.
fn render_thumbnail(card: &GalleryCard, is_dark: bool, path: &Path) {
    let (scene, preset, [width, height]) = (card.scene.name, card.scene.presets[card.preset], THUMBNAIL_SIZE);
    let (seconds, theme) = (card.seconds, if is_dark { "" } else { "--light" });
    let arguments =
        format!("render {scene} --preset {preset} --seconds {seconds} --size {width}x{height} --bare --out - {theme}");
    let mut command = build_command(&std::env::temp_dir(), &arguments);
    let output =
        command.env("DISPLAY", std::env::var_os("DISPLAY").expect("drawing needs a display")).output().unwrap();
    let pixels = read_png(&output.stdout).expect(&arguments).pixels;
    // Weight each colour by its pixel count to the power 0.8. Otherwise the floor would take most of the palette.
    let mut colors = pixels.clone();
    colors.sort_unstable();
    let weighted = colors
        .chunk_by(|a, b| a == b)
        .flat_map(|equal_colors| &equal_colors[..(equal_colors.len() as f64).powf(0.8) as usize]);
    let palette = color_quant::NeuQuant::new(1, 256, &weighted.flatten().copied().collect::<Vec<_>>());
    let mut encoder = png::Encoder::new(std::fs::File::create(path).unwrap(), width, height);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.color_map_rgb());
    encoder.set_compression(png::Compression::High);
    encoder.set_filter(png::Filter::NoFilter);
    encoder.add_text_chunk(SOURCE_KEYWORD.into(), format_source(card)).unwrap();
    let indices: Vec<_> = pixels.iter().map(|pixel| palette.index_of(pixel) as u8).collect();
    encoder.write_header().unwrap().write_image_data(&indices).unwrap();
}

#[test]
fn gallery_pictures_match_the_current_presets() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/gallery");
    for (card, is_dark) in CARDS.iter().flat_map(|card| [(card, true), (card, false)]) {
        let path = directory.join(card.get_thumbnail_name(is_dark));
        if std::env::var_os("UPDATE_GALLERY").is_none() {
            let image = card.load_thumbnail(is_dark).expect("the thumbnail is embedded");
            assert_eq!(image.size.to_array(), THUMBNAIL_SIZE);
            assert_eq!(
                image.pixels.iter().filter(|pixel| pixel[1] < 128).count() * 2 > image.pixels.len(),
                is_dark,
                "{path:?}"
            );
        } else if read_source(&path) != Some(format_source(card)) {
            render_thumbnail(card, is_dark, &path);
        }
        assert_eq!(
            read_source(&path),
            Some(format_source(card)),
            "run `UPDATE_GALLERY=1 cargo test gallery_pictures` for {path:?}"
        );
    }
    assert_eq!(directory.read_dir().unwrap().count(), 2 * CARDS.len(), "a thumbnail has no card");
}

#[test]
fn every_preset_has_one_card() {
    for (scene, preset) in SCENES.iter().flat_map(|&scene| (0..scene.presets.len()).map(move |preset| (scene, preset)))
    {
        let cards =
            CARDS.iter().filter(|card| (card.scene, card.preset) == (scene, preset) && !card.question.is_empty());
        assert_eq!(cards.count(), 1, "{}", scene.presets[preset]);
    }
}

#[test]
fn a_search_filters_the_cards_and_a_click_opens_one() {
    let mut harness = AppHarness::from_preset("drop", "classic");
    harness.press_key(Key::G);
    assert_eq!(harness.find_widgets("Marble run").len(), 1);
    harness.send_events([Event::Text("NEWTON ball".into())]);
    assert!(harness.find_widgets("Marble run").is_empty());
    harness.click_widget("Newton's cradle");
    let scene = harness.get_simulation().start.scene;
    assert_eq!(scene.presets[harness.get_snapshot().input_history.preset().unwrap()], "cradle");
    harness.advance_time(0.2);
    assert!(harness.get_simulation().step > 0 && harness.find_widgets("Newton's cradle").is_empty());
}

#[test]
fn the_scene_is_paused_while_the_gallery_is_open() {
    let mut harness = AppHarness::from_preset("bounce", "classic");
    harness.press_key(Key::Space);
    harness.click_widget("Gallery");
    let step = harness.get_simulation().step;
    harness.advance_time(0.2);
    assert_eq!(harness.get_simulation().step, step);
    harness.press_key(Key::Escape);
    harness.advance_time(0.2);
    assert!(harness.get_simulation().step > step);
    harness.press_key(Key::G);
    harness.send_events([Event::Text("slingshot".into())]);
    harness.press_key(Key::Enter);
    assert_eq!(harness.get_snapshot().input_history.lesson.title, "Slingshot");
    assert!(harness.app.is_paused() && harness.get_simulation().step == 0);
}
