//! Text in any script: system fonts for the characters that egui's fonts lack, and right-to-left word order.

use std::collections::{BTreeSet, HashSet};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::sync::{Arc, LazyLock, Mutex};

use egui::epaint::text::{FontInsert, FontPriority, InsertFontFamily, Row};
use egui::epaint::{ClippedShape, Shape};
use egui::{FontData, FontDefinitions, FontFamily, Galley};
use skrifa::{FontRef, MetadataProvider};
use unicode_bidi::{BidiClass, BidiInfo, Level, bidi_class};

use crate::threads::lock;

/// Removes from `characters` those that font `index` in `bytes` can draw, and returns whether there were any.
fn remove_covered(bytes: &[u8], index: u32, characters: &mut BTreeSet<char>) -> bool {
    let Ok(font) = FontRef::from_index(bytes, index) else { return false };
    let (count, glyphs, outlines) = (characters.len(), font.charmap(), font.outline_glyphs());
    characters.retain(|&character| glyphs.map(character).and_then(|glyph| outlines.get(glyph)).is_none());
    characters.len() < count
}

/// Returns the fonts to add so that `characters` can be drawn. The first call for a script reads from disk.
pub fn find_fonts(mut characters: BTreeSet<char>) -> Vec<FontInsert> {
    static BUILT_IN: LazyLock<FontDefinitions> = LazyLock::new(FontDefinitions::default);
    static LOADED: Mutex<Vec<FontInsert>> = Mutex::new(Vec::new());
    static UNAVAILABLE: Mutex<BTreeSet<char>> = Mutex::new(BTreeSet::new());
    for font in BUILT_IN.families[&FontFamily::Proportional].iter().map(|name| &BUILT_IN.font_data[name]) {
        remove_covered(&font.font, font.index, &mut characters);
    }
    let (mut loaded, mut unavailable) = (lock(&LOADED), lock(&UNAVAILABLE));
    let mut needed = loaded.clone();
    needed.retain(|font| remove_covered(&font.data.font, font.data.index, &mut characters));
    characters.retain(|character| !unavailable.contains(character));
    if !characters.is_empty() {
        let found = search_system_fonts(&mut characters);
        loaded.extend(found.iter().cloned());
        needed.extend(found);
        unavailable.append(&mut characters);
    }
    needed
}

fn search_system_fonts(characters: &mut BTreeSet<char>) -> Vec<FontInsert> {
    let mut database = fontdb::Database::new();
    database.load_system_fonts();
    let mut faces: Vec<_> = database.faces().collect();
    // Upright sans-serif faces of regular weight match the rest of the text. macOS's LastResort font draws only boxes.
    faces.retain(|face| !face.post_script_name.contains("LastResort"));
    faces.sort_by_key(|face| {
        let name = &face.post_script_name;
        let is_sans = ["Sans", "Segoe", "YaHei", "PingFang", "Gothic", "UI"].iter().any(|word| name.contains(word));
        (
            face.style != fontdb::Style::Normal,
            face.weight.0.abs_diff(400),
            !is_sans,
            face.monospaced,
            !name.contains("CJKsc"),
        )
    });
    let families = [FontFamily::Proportional, FontFamily::Monospace];
    let families = families.map(|family| InsertFontFamily { family, priority: FontPriority::Lowest });
    let mut found = Vec::new();
    for face in faces {
        if characters.is_empty() {
            break;
        }
        // The data is leaked because egui copies each owned font whenever another is added, and fonts are never
        // unloaded.
        let load = |bytes: &[u8], index| {
            remove_covered(bytes, index, characters)
                .then(|| FontData { index, ..FontData::from_static(bytes.to_vec().leak()) })
        };
        let data = database.with_face_data(face.id, load).flatten();
        found.extend(data.map(|data| FontInsert::new(&face.post_script_name, data, families.to_vec())));
    }
    found
}

/// Loads system fonts in the background as the window's text comes to need them.
#[derive(Default)]
pub struct FontLoader {
    seen: HashSet<char>,
    searches: Vec<Receiver<Vec<FontInsert>>>,
}

impl FontLoader {
    pub fn is_searching(&self) -> bool {
        !self.searches.is_empty()
    }

    /// Starts a search for the new characters in `shapes`, and adds the fonts from finished searches to `context`.
    pub fn load_missing_fonts(&mut self, context: &egui::Context, shapes: &mut [ClippedShape]) {
        let mut new = BTreeSet::new();
        visit_galleys(shapes, |galley| {
            new.extend(galley.text().chars().filter(|&character| !character.is_ascii() && self.seen.insert(character)))
        });
        if !new.is_empty() {
            let (sender, search) = channel();
            std::thread::spawn(move || sender.send(find_fonts(new)).ok());
            self.searches.push(search);
        }
        self.searches.retain(|search| {
            let found = search.try_recv();
            for font in found.iter().flatten() {
                context.add_font(font.clone());
                context.request_repaint();
            }
            matches!(found, Err(TryRecvError::Empty))
        });
    }
}

/// Calls `visit` for each galley whose text is not all ASCII.
fn visit_galleys(shapes: &mut [ClippedShape], mut visit: impl FnMut(&mut Arc<Galley>)) {
    fn visit_shape(shape: &mut Shape, visit: &mut impl FnMut(&mut Arc<Galley>)) {
        match shape {
            Shape::Text(text) if !text.galley.text().is_ascii() => visit(&mut text.galley),
            Shape::Vec(shapes) => {
                for shape in shapes {
                    visit_shape(shape, visit);
                }
            }
            _ => {}
        }
    }
    for clipped in shapes {
        visit_shape(&mut clipped.shape, &mut visit);
    }
}

fn is_right_to_left(character: char) -> bool {
    matches!(bidi_class(character), BidiClass::R | BidiClass::AL)
}

/// Puts right-to-left words in visual order. egui shapes each Arabic or Hebrew word correctly, but lays the words out
/// from left to right.
pub fn reorder_bidi_text(shapes: &mut [ClippedShape]) {
    visit_galleys(shapes, |galley| {
        if galley.text().chars().any(is_right_to_left) {
            let level = BidiInfo::new(galley.text(), None).paragraphs[0].level;
            for placed in &mut Arc::make_mut(galley).rows {
                reorder_row(Arc::make_mut(&mut placed.row), level);
            }
        }
    });
}

fn reorder_row(row: &mut Row, level: Level) {
    // A right-to-left word is already in order, so it moves as a unit with its combining marks. Any other glyph moves
    // alone.
    let in_word = |character| is_right_to_left(character) || bidi_class(character) == BidiClass::NSM;
    let units: Vec<_> = row.glyphs.chunk_by(|a, b| in_word(a.chr) && in_word(b.chr)).collect();
    let representative = |unit: &&[egui::epaint::text::Glyph]| {
        unit.iter().map(|glyph| glyph.chr).find(|&character| is_right_to_left(character)).unwrap_or(unit[0].chr)
    };
    let text: String = units.iter().map(representative).collect();
    let info = BidiInfo::new(&text, Some(level));
    let levels: Vec<_> = text.char_indices().map(|(byte, _)| info.levels[byte]).collect();
    let (mut x, vertices) = (units.first().map_or(0.0, |unit| unit[0].pos.x), &mut row.visuals.mesh.vertices);
    for index in BidiInfo::reorder_visual(&levels) {
        let (first, next) = (units[index][0], units.get(index + 1).map(|next| next[0]));
        let end = next.map_or(row.visuals.glyph_vertex_range.end, |next| next.first_vertex as usize);
        let shift = x - first.pos.x;
        for vertex in vertices.iter_mut().take(end).skip(first.first_vertex as usize) {
            vertex.pos.x += shift;
        }
        x += next.map_or_else(
            || units[index].iter().map(|glyph| glyph.advance_width).sum(),
            |next| next.pos.x - first.pos.x,
        );
    }
}
