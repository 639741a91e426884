//! Splits a long file into chunks, each of which is a valid TOML document.
//!
//! A parsed TOML tree takes about thirty times the memory of its text, so a long file is never parsed whole. The *head*
//! chunk is the file without its long state blocks, and with only the first entries of each list. A typical
//! hand-written file fits entirely in the head.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{Error, Result, anyhow, ensure};
use rayon::prelude::*;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use toml_parser::lexer::TokenKind;

use super::hints::add_syntax_hint;
use super::text::count_newlines;
use crate::model::PartKind;
use crate::progress::Progress;

pub const MAX_INPUTS: usize = 5_000_000;
/// The number of chunks that are parsed in parallel between progress reports.
pub const CHUNKS_PER_BATCH: usize = 64;
/// A list starts a new chunk after this many bytes, which keeps a parsed chunk within one core's cache.
const CHUNK_BYTES: usize = 1 << 14;
/// The maximum number of TOML tokens in one chunk. This bounds the memory needed to parse any input.
const MAX_CHUNK_TOKENS: usize = 4_000_000;
/// Multi-line state strings longer than this are left out of the head, to avoid copying them.
const LONG_BLOCK_BYTES: usize = 1 << 14;

/// Identifies an array of tables that can be long, either at the top level or under `[start]`. Those arrays are the
/// list of each [`PartKind`], followed by `inputs`.
#[derive(Clone, Copy, PartialEq)]
pub struct ListId(usize);

impl ListId {
    const COUNT: usize = 2 * (PartKind::COUNT + 1);

    pub fn from_name(table: &str, in_start: bool) -> Self {
        Self::find(table, in_start).expect("it is one of the tables")
    }

    fn find(table: &str, in_start: bool) -> Option<Self> {
        let mut names = PartKind::ALL.iter().map(|kind| kind.info().list_name).chain(["inputs"]);
        names.position(|name| name == table).map(|index| Self(2 * index + usize::from(in_start)))
    }

    /// Returns the list that contains the key `path`, and whether `path` names the list itself.
    fn find_by_path(path: &[String]) -> Option<(Self, bool)> {
        let start = path.first()? == "start";
        Some((Self::find(path.get(usize::from(start))?, start)?, path.len() == 1 + usize::from(start)))
    }

    pub fn check_length(self, length: usize) -> Result<()> {
        let kind = PartKind::ALL.get(self.0 / 2).map(|kind| kind.info());
        let (limit, noun) = kind.map_or((MAX_INPUTS, "inputs"), |kind| (kind.limit, kind.limit_noun));
        ensure!(length <= limit, "it lists more than the limit of {limit} {noun}");
        Ok(())
    }
}

/// The byte ranges of the file that make up one chunk.
#[derive(Default)]
pub struct ChunkRanges {
    ranges: Vec<Range<usize>>,
    tokens: usize,
    /// Whether the chunk ends inside `list = [`, and so needs a closing bracket.
    is_unclosed: bool,
}

pub struct ChunkedFile<'a> {
    pub file: &'a str,
    pub head: ChunkRanges,
    lists: [Vec<ChunkRanges>; ListId::COUNT],
    /// The long state blocks. The head has an empty string in place of each.
    blocks: Vec<Range<usize>>,
}

/// The assembled text of one chunk.
pub struct TomlChunk<'a> {
    chunked: &'a ChunkedFile<'a>,
    layout: &'a ChunkRanges,
    pub text: Cow<'a, str>,
}

impl<'a> ChunkedFile<'a> {
    /// The table names in `file` must be [normalised](super::table_names), so that each list has one spelling.
    pub fn split(file: &'a str, progress: Progress) -> Result<Self> {
        let chunked = Self { file, head: ChunkRanges::default(), lists: Default::default(), blocks: Vec::new() };
        ChunkSplitter {
            chunked,
            counts: [0; _],
            chunk_starts: [None; _],
            is_inline: [false; _],
            enclosing_list: None,
            list: None,
            range_start: 0,
            tokens: 0,
        }
        .run(progress)
    }

    /// Returns the chunks that hold the entries of `list` that are not in the head.
    pub fn get_list_chunks(&self, list: ListId) -> &[ChunkRanges] {
        &self.lists[list.0]
    }

    pub fn assemble_chunk(&'a self, layout: &'a ChunkRanges) -> TomlChunk<'a> {
        let parts = layout.ranges.iter().map(|range| &self.file[range.clone()]);
        let text = match &layout.ranges[..] {
            [only] => Cow::Borrowed(&self.file[only.clone()]),
            _ => parts.chain(layout.is_unclosed.then_some("\n]")).collect(),
        };
        TomlChunk { chunked: self, layout, text }
    }

    /// Returns the first syntax error in a list chunk. An unclosed bracket there also breaks the head, but the list
    /// chunk's error has the more useful location.
    pub fn check_list_syntax(&'a self, progress: Progress) -> Result<()> {
        let layouts: Vec<_> = self.lists.iter().flatten().collect();
        for (index, batch) in layouts.chunks(CHUNKS_PER_BATCH).enumerate() {
            progress.report(index * CHUNKS_PER_BATCH, layouts.len())?;
            batch.par_iter().find_map_first(|layout| self.assemble_chunk(layout).parse().err()).map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    pub fn get_line_number(&self, offset: usize) -> usize {
        count_newlines(&self.file.as_bytes()[..offset]) + 1
    }
}

impl TomlChunk<'_> {
    pub fn parse(&self) -> Result<Spanned<DeValue<'_>>> {
        let table = DeTable::parse(&self.text).map_err(|error| self.describe_syntax_error(error))?;
        Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
    }

    fn describe_syntax_error(&self, error: toml::de::Error) -> Error {
        let Some(span) = error.span() else { return error.into() };
        let before = &self.text[..self.text.floor_char_boundary(span.start)];
        let line = self.text[before.rfind('\n').map_or(0, |newline| newline + 1)..].lines().next().unwrap_or_default();
        // The parser's own message counts lines from the start of the chunk, not of the file.
        let error = if self.text.len() < self.chunked.file.len() {
            anyhow!("line {}: {}", self.get_line_number(span.start), error.message())
        } else {
            error.into()
        };
        add_syntax_hint(error, line)
    }

    pub fn get_file_offset(&self, mut offset: usize) -> usize {
        for range in &self.layout.ranges {
            if offset < range.len() {
                return range.start + offset;
            }
            offset -= range.len();
        }
        self.layout.ranges.last().map_or(0, |range| range.end)
    }

    pub fn get_line_number(&self, offset: usize) -> usize {
        self.chunked.get_line_number(self.get_file_offset(offset))
    }

    /// Returns the long block, including its quotes, that the empty string at `offset` replaces.
    pub fn find_block(&self, offset: usize) -> Option<&str> {
        let (blocks, start) = (&self.chunked.blocks, self.get_file_offset(offset));
        let index = blocks.binary_search_by_key(&start, |block| block.start).ok()?;
        Some(&self.chunked.file[blocks[index].clone()])
    }
}

struct ChunkSplitter<'a> {
    chunked: ChunkedFile<'a>,
    /// The number of entries seen so far in each list.
    counts: [usize; ListId::COUNT],
    /// The offset at which each list's latest chunk starts.
    chunk_starts: [Option<usize>; ListId::COUNT],
    /// Whether each list is written as `list = [...]`.
    is_inline: [bool; ListId::COUNT],
    /// The list that the current position is inside, whichever chunk its text goes to.
    enclosing_list: Option<ListId>,
    /// The text from `range_start` onwards goes to this list's last chunk or, if `None`, to the head.
    list: Option<ListId>,
    range_start: usize,
    /// The number of tokens since `range_start`.
    tokens: usize,
}

/// Splits a dotted key into lowercase names. A quoted name that contains a dot keeps its quotes, so it matches no list.
fn split_key(key: &str) -> impl Iterator<Item = String> {
    key.split('.').map(str::trim).map(|name| {
        let unquoted = ['"', '\''].into_iter().find_map(|quote| name.strip_prefix(quote)?.strip_suffix(quote));
        unquoted.unwrap_or(name).to_ascii_lowercase()
    })
}

impl<'a> ChunkSplitter<'a> {
    fn run(mut self, progress: Progress) -> Result<ChunkedFile<'a>> {
        let file = self.chunked.file;
        let mut tokens = toml_parser::Source::new(file).lex();
        let (mut header, mut section) = ("", Vec::new());
        // `line` is the offset of the current line's first token. `inline` is the open inline list, with the range of
        // its `key = [`.
        let (mut depth, mut line, mut inline) = (0usize, None, None::<(ListId, Range<usize>)>);
        // Whether the last token, other than white space and comments, was `[` or `,`.
        let mut expects_element = false;
        while let Some(token) = tokens.next() {
            let (start, end) = (token.span().start(), token.span().end());
            self.tokens += 1;
            match token.kind() {
                TokenKind::Whitespace | TokenKind::Comment => continue,
                TokenKind::Newline => line = None,
                // A header is recognised even inside an unclosed bracket, so that the error stays in one chunk.
                TokenKind::LeftSquareBracket
                    if line.is_none() && (depth == 0 || starts_with_array_header(&file[start..])) =>
                {
                    let last = tokens.find(|token| matches!(token.kind(), TokenKind::Newline | TokenKind::Comment));
                    let text = &file[start..last.map_or(file.len(), |token| token.span().start())];
                    if text != header {
                        (header, section) = (text, split_key(text.trim_end().trim_matches(['[', ']'])).collect());
                    }
                    (depth, inline) = (0, None);
                    self.tokens += text.len();
                    // A header cannot extend an inline list. It goes to the head, where the parser reports that.
                    match ListId::find_by_path(&section).filter(|(list, _)| !self.is_inline[list.0]) {
                        Some((list, true)) => self.begin_entry(list, start, None, progress)?,
                        within => self.end_range(within.map(|(list, _)| list), start)?,
                    }
                }
                TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => {
                    if let (0, None, TokenKind::LeftSquareBracket, Some(key)) =
                        (depth, self.enclosing_list, token.kind(), line)
                    {
                        let name = file[key..start].trim_end_matches([' ', '\t', '=']);
                        let path: Vec<_> = section.iter().cloned().chain(split_key(name)).collect();
                        inline = ListId::find_by_path(&path)
                            .filter(|&(_, is_list_itself)| is_list_itself)
                            .map(|(list, _)| (list, key..end));
                        if let Some((list, _)) = inline {
                            self.is_inline[list.0] = true;
                        }
                    }
                    // A chunk boundary in place of a missing comma would hide that error.
                    if let Some((list, opening)) = inline.as_ref().filter(|_| depth == 1 && expects_element) {
                        self.begin_entry(*list, start, Some(opening), progress)?;
                    }
                    (depth, line) = (depth + 1, line.or(Some(start)));
                }
                TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => {
                    depth = depth.saturating_sub(1);
                    if inline.take_if(|_| depth == 0).is_some() {
                        self.end_range(None, start)?;
                    }
                }
                TokenKind::MlBasicString | TokenKind::MlLiteralString
                    if end - start > LONG_BLOCK_BYTES
                        && self.enclosing_list.is_none()
                        && section.iter().any(|name| name == "state") =>
                {
                    // The first two of the three opening quotes form an empty string.
                    self.end_range(None, start + 2)?;
                    self.range_start = end;
                    self.chunked.blocks.push(start..end);
                    progress.report(end, file.len())?;
                }
                // Each line of `rows` is one ball. The first newline directly follows the opening quotes.
                TokenKind::MlBasicString | TokenKind::MlLiteralString => {
                    let rows = count_newlines(&file.as_bytes()[start..end]).saturating_sub(2);
                    if let Some(list) = self.enclosing_list {
                        self.add_entries(list, rows)?;
                    }
                }
                _ => line = line.or(Some(start)),
            }
            if token.kind() != TokenKind::Newline {
                expects_element = matches!(token.kind(), TokenKind::LeftSquareBracket | TokenKind::Comma);
            }
            if self.tokens > MAX_CHUNK_TOKENS {
                self.end_range(self.enclosing_list, end)?;
            }
        }
        self.end_range(None, file.len())?;
        Ok(self.chunked)
    }

    fn add_entries(&mut self, list: ListId, entries: usize) -> Result<()> {
        self.counts[list.0] += entries;
        list.check_length(self.counts[list.0])
    }

    fn begin_entry(
        &mut self,
        list: ListId,
        offset: usize,
        opening: Option<&Range<usize>>,
        progress: Progress,
    ) -> Result<()> {
        self.add_entries(list, 1)?;
        self.end_range(Some(list), offset)?;
        if offset - *self.chunk_starts[list.0].get_or_insert(offset) > CHUNK_BYTES {
            self.chunk_starts[list.0] = Some(offset);
            progress.report(offset, self.chunked.file.len())?;
            let layout =
                ChunkRanges { ranges: Vec::from_iter(opening.cloned()), tokens: 0, is_unclosed: opening.is_some() };
            self.chunked.lists[list.0].push(layout);
            self.list = Some(list);
        }
        Ok(())
    }

    /// Ends the current byte range at `at`. The text that follows belongs to `list`, or to no list.
    fn end_range(&mut self, list: Option<ListId>, offset: usize) -> Result<()> {
        let ChunkedFile { head, lists, .. } = &mut self.chunked;
        let layout = self.list.and_then(|list| lists[list.0].last_mut()).unwrap_or(head);
        match layout.ranges.last_mut() {
            Some(last) if last.end == self.range_start => last.end = offset,
            _ => layout.ranges.push(self.range_start..offset),
        }
        layout.tokens += std::mem::take(&mut self.tokens);
        ensure!(
            layout.tokens <= MAX_CHUNK_TOKENS,
            "line {}: one wall, or all but a file's lists and blocks, may hold {MAX_CHUNK_TOKENS} words and signs",
            self.chunked.get_line_number(offset)
        );
        self.enclosing_list = list;
        (self.range_start, self.list) = (offset, list.filter(|&list| !self.chunked.lists[list.0].is_empty()));
        Ok(())
    }
}

fn starts_with_array_header(text: &str) -> bool {
    text.strip_prefix("[[").is_some_and(|name| name.starts_with(|first: char| first.is_ascii_alphabetic()))
}
