//! Decodes a scene file's text, and undoes what editors, web pages and chat programs do to it.
//!
//! Only text that would otherwise be a syntax error is changed, and line numbers are preserved.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{Result, anyhow};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use crate::progress::Progress;

/// The number of tokens between progress reports.
pub const TOKENS_PER_REPORT: usize = 1 << 16;

/// Decodes UTF-8, or UTF-16 with a byte-order mark, which is what Windows PowerShell's `>` writes.
pub fn decode_text(bytes: Vec<u8>) -> Result<String> {
    let invalid_utf16 = |_| anyhow!("it starts with a UTF-16 byte-order mark, but is not valid UTF-16");
    match &bytes[..] {
        [0xff, 0xfe, units @ ..] => String::from_utf16le(units).map_err(invalid_utf16),
        [0xfe, 0xff, units @ ..] => String::from_utf16be(units).map_err(invalid_utf16),
        _ => String::from_utf8(bytes).map_err(|error| {
            let (valid, invalid) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
            let line = count_newlines(valid) + 1;
            anyhow!("line {line}: byte {:#04x} is not UTF-8 text; save the file with the UTF-8 encoding", invalid[0])
        }),
    }
}

pub fn count_newlines(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

/// Replaces ranges of a text, in ascending order. The text is not copied unless something is replaced.
pub struct TextPatcher<'a> {
    source: &'a str,
    /// The result for `source[..consumed]`.
    output: String,
    consumed: usize,
}

impl<'a> TextPatcher<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, output: String::new(), consumed: 0 }
    }

    pub fn replace(&mut self, range: Range<usize>, replacement: &str) {
        self.output.extend([&self.source[self.consumed..range.start], replacement]);
        self.consumed = range.end;
    }

    pub fn finish(self) -> Cow<'a, str> {
        if self.consumed == 0 { self.source.into() } else { (self.output + &self.source[self.consumed..]).into() }
    }
}

/// Replaces each carriage return that has no line feed after it, which TOML does not accept as a line ending.
pub fn normalize_line_endings(text: &str) -> Cow<'_, str> {
    let mut patcher = TextPatcher::new(text);
    for (offset, _) in text.match_indices('\r').filter(|(offset, _)| !text[*offset..].starts_with("\r\n")) {
        patcher.replace(offset..offset + 1, "\n");
    }
    patcher.finish()
}

/// Whether `character` is a soft hyphen, a zero-width space or joiner, a direction mark or a byte-order mark.
pub fn is_zero_width(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

fn is_blank(character: char) -> bool {
    character != '\n' && (character.is_whitespace() || is_zero_width(character))
}

/// Outside strings and comments, removes Markdown code fences and zero-width characters, and replaces other Unicode
/// spaces with ASCII ones.
pub fn remove_paste_artifacts<'a>(text: &'a str, progress: Progress) -> Result<Cow<'a, str>> {
    let mut patcher = TextPatcher::new(text);
    let has_candidates = !text.is_ascii() || text.contains('`') || text.contains('~');
    let mut resume_offset = has_candidates.then_some(0);
    while let Some(base) = resume_offset.take() {
        for (index, token) in Source::new(&text[base..]).lex().enumerate() {
            let range = base + token.span().start()..base + token.span().end();
            if index.is_multiple_of(TOKENS_PER_REPORT) {
                progress.report(range.start, text.len())?;
            }
            if token.kind() == TokenKind::Atom {
                resume_offset = repair_atom(text, range, &mut patcher);
            }
            if resume_offset.is_some() {
                break;
            }
        }
    }
    Ok(patcher.finish())
}

/// Repairs the unquoted word at `range`. If the lexer has misread what follows, returns the offset to restart it at.
fn repair_atom(text: &str, range: Range<usize>, patcher: &mut TextPatcher) -> Option<usize> {
    let word = text[range.clone()].trim_start_matches(is_blank);
    let starts_line =
        || text[..range.start].trim_end_matches(is_blank).chars().next_back().is_none_or(|last| last == '\n');
    if (word.starts_with("```") || word.starts_with("~~~")) && starts_line() {
        let line_end = text[range.end..].find('\n').map_or(text.len(), |length| range.end + length);
        patcher.replace(range.start..line_end, "");
        return Some(line_end);
    }
    for (offset, blank) in text[range.clone()].match_indices(is_blank) {
        let end = range.start + offset + blank.len();
        patcher.replace(range.start + offset..end, if blank.starts_with(is_zero_width) { "" } else { " " });
        // The lexer took this quote as part of the word, but it opens a string.
        if text[end..].starts_with(['"', '\'']) {
            return Some(end);
        }
    }
    None
}
