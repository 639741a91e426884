//! The gallery's cards and their thumbnails. The thumbnails are made in advance by `render`, because some presets take
//! seconds to run; a test checks that they are up to date.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use serde::Deserialize;

use super::images::{RgbaImage, read_png};
use super::presets;
use crate::model::SceneInfo;
use crate::scenes::{self, PUZZLES};

static THUMBNAILS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/gallery");

pub struct GalleryCard {
    /// The position of the card's topic in the gallery, which identifies the topic.
    pub topic_index: usize,
    pub topic: String,
    pub scene: &'static SceneInfo,
    pub preset: usize,
    pub title: String,
    pub question: String,
    /// The simulated time that the thumbnail shows.
    pub seconds: f64,
}

#[derive(Deserialize)]
struct GalleryCatalog {
    topics: Vec<CatalogTopic>,
}

/// Each card is a tuple of `"SCENE PRESET"`, the thumbnail's time in seconds, a title and a question.
#[derive(Deserialize)]
struct CatalogTopic {
    name: String,
    cards: Vec<(String, f64, String, String)>,
}

/// All cards, grouped by topic. The puzzle levels come last.
pub static CARDS: LazyLock<Vec<GalleryCard>> = LazyLock::new(|| {
    let catalog: GalleryCatalog =
        toml::from_str(include_str!("../../assets/gallery.toml")).expect("the catalogue is valid");
    let card = |topic_index, topic: &str, (source, seconds, title, question): (String, _, _, _)| {
        let (scene, preset) = source.split_once(' ')?;
        let scene = scenes::find_scene(scene).ok()?;
        Some(GalleryCard {
            topic_index,
            topic: topic.into(),
            scene,
            preset: presets::find(scene, preset).ok()?,
            title,
            question,
            seconds,
        })
    };
    let topic_count = catalog.topics.len();
    let listed = catalog.topics.into_iter().enumerate().flat_map(|(index, CatalogTopic { name, cards })| {
        cards.into_iter().map(move |row| card(index, &name, row).expect("each card is of a preset"))
    });
    let levels = presets::get_lessons(PUZZLES).iter().enumerate().map(|(preset, lesson)| {
        let (title, question) = (format!("{}  {}", preset + 1, lesson.title), lesson.about.clone());
        GalleryCard {
            topic_index: topic_count,
            topic: PUZZLES.title.into(),
            scene: PUZZLES,
            preset,
            title,
            question,
            seconds: 0.0,
        }
    });
    listed.chain(levels).collect()
});

impl GalleryCard {
    /// Returns the thumbnail's file name in `assets/gallery`.
    pub fn get_thumbnail_name(&self, is_dark: bool) -> String {
        format!(
            "{}-{}-{}.png",
            self.scene.name,
            self.scene.presets[self.preset],
            if is_dark { "dark" } else { "light" }
        )
    }

    pub fn load_thumbnail(&self, is_dark: bool) -> Option<RgbaImage> {
        read_png(THUMBNAILS.get_file(self.get_thumbnail_name(is_dark))?.contents()).ok()
    }

    /// Whether every word of `search` occurs in the card's text or in its preset's description, ignoring case.
    pub fn matches_search(&self, search: &str) -> bool {
        let Self { topic, scene, preset, title, question, .. } = self;
        search.split_whitespace().all(|word| {
            let about = &presets::get_lessons(scene)[*preset].about;
            let texts: [&str; _] = [topic, title, question, scene.name, scene.presets[*preset], about];
            texts.iter().any(|text| text.to_lowercase().contains(&word.to_lowercase()))
        })
    }
}
