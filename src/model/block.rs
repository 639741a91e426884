//! Blocks: long tables of numbers, stored in one string. Parsing them as TOML arrays would take ten times the memory.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

/// Formats one line for each item, with enough digits to read every number back exactly.
pub fn format_rows<Item: Sync, Number: zmij::Float, const COLUMNS: usize>(
    items: &[Item],
    get_row: impl Fn(&Item) -> [Number; COLUMNS] + Sync,
) -> String {
    let format_lines = |items: &[Item]| {
        let (mut text, mut digits) = (String::new(), zmij::Buffer::new());
        for (column, number) in items.iter().flat_map(|item| (1..).zip(get_row(item))) {
            let digits = digits.format(number);
            text.push_str(digits.strip_suffix(".0").unwrap_or(digits));
            text.push(if column == COLUMNS { '\n' } else { ' ' });
        }
        text
    };
    // Formatting one chunk at a time avoids holding the whole text in memory twice.
    items.chunks(1 << 16).flat_map(|chunk| chunk.par_chunks(1 << 11).map(format_lines).collect::<Vec<_>>()).collect()
}

/// Parses rows of `COLUMNS` numbers and converts each with `make_item`. Line breaks are ordinary whitespace.
pub fn parse_rows<Item, const COLUMNS: usize>(
    mut text: &str,
    mut make_item: impl FnMut([f64; COLUMNS]) -> Item,
) -> Result<Vec<Item>> {
    let parse_number = |token: &str| {
        let number = token.parse().ok().filter(|number: &f64| number.is_finite());
        number.with_context(|| format!("`{token}` is not a finite number"))
    };
    let mut next_chunk = || {
        let end = text.bytes().skip(1 << 16).position(|byte| byte.is_ascii_whitespace());
        let chunk;
        (chunk, text) = text.split_at(end.map_or(text.len(), |end| end + (1 << 16)));
        Some(chunk).filter(|chunk| !chunk.is_empty())
    };
    let chunks: Vec<_> = std::iter::from_fn(&mut next_chunk).collect();
    let (mut items, mut numbers) = (Vec::new(), Vec::new());
    for chunks in chunks.chunks(64) {
        let parsed = chunks.par_iter().map(|chunk| chunk.split_ascii_whitespace().map(parse_number).collect());
        parsed
            .collect::<Vec<Result<Vec<_>>>>()
            .into_iter()
            .try_for_each(|parsed| parsed.map(|parsed| numbers.extend(parsed)))?;
        items.extend(numbers.as_chunks().0.iter().copied().map(&mut make_item));
        numbers.drain(..numbers.len() / COLUMNS * COLUMNS);
    }
    ensure!(numbers.is_empty(), "each row must have {COLUMNS} numbers");
    Ok(items)
}
