//! Gives every table name one spelling, before the text is split into chunks or parsed.
//!
//! Names in scene files ignore letter case, but TOML's do not: to a parser, `[[Balls]]` and `[[balls]]` are two lists,
//! and the order of their entries is lost.

use std::borrow::Cow;

use anyhow::Result;
use toml_parser::lexer::TokenKind;
use toml_parser::{ParseError, Raw, Source};

use super::text::{TOKENS_PER_REPORT, TextPatcher};
use crate::progress::Progress;

/// The part of a TOML statement that a token is in.
#[derive(Clone, Copy)]
enum StatementPart {
    Start,
    Header,
    Key,
    /// `depth` is the number of open brackets and braces.
    Value {
        depth: usize,
    },
}

/// Rewrites table names, in headers and in dotted keys, as bare lowercase keys. Names inside `state` are unchanged,
/// because its contents are case-sensitive.
pub fn normalize_table_names<'a>(text: &'a str, progress: Progress) -> Result<Cow<'a, str>> {
    use StatementPart::{Header, Key, Start, Value};
    use TokenKind::*;

    let (source, mut patcher) = (Source::new(text), TextPatcher::new(text));
    let (mut part, mut last_name) = (Start, None);
    let (mut is_section_in_state, mut is_path_in_state) = (false, false);
    for (index, token) in source.lex().enumerate() {
        if index.is_multiple_of(TOKENS_PER_REPORT) {
            progress.report(token.span().start(), text.len())?;
        }
        match (part, token.kind()) {
            (Header, Newline) => (part, last_name, is_section_in_state) = (Start, None, is_path_in_state),
            (Key | Value { depth: 0 }, Newline) => (part, last_name) = (Start, None),
            (Start, LeftSquareBracket) => (part, is_path_in_state) = (Header, false),
            (Start, Atom | BasicString | LiteralString) => {
                (part, last_name, is_path_in_state) = (Key, Some(token), is_section_in_state)
            }
            (Header | Key, Atom | BasicString | LiteralString) => last_name = Some(token),
            (Header | Key, Dot) | (Header, RightSquareBracket) if !is_path_in_state => {
                if let Some(token) = last_name.take()
                    && let Some(typed) = source.get(token)
                    && let Some(name) = to_bare_name(typed)
                {
                    is_path_in_state = name == "state";
                    if name != typed.as_str() {
                        patcher.replace(token.span().start()..token.span().end(), &name);
                    }
                }
            }
            (Key, Equals) => part = Value { depth: 0 },
            (Value { depth }, LeftSquareBracket | LeftCurlyBracket) => part = Value { depth: depth + 1 },
            (Value { depth: depth @ 1.. }, RightSquareBracket | RightCurlyBracket) => part = Value { depth: depth - 1 },
            _ => {}
        }
    }
    Ok(patcher.finish())
}

/// Returns the name that `typed` means, or `None` if it cannot be the name of any table.
fn to_bare_name(typed: Raw<'_>) -> Option<Cow<'_, str>> {
    let is_bare = |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    if is_bare(typed.as_str()) {
        return Some(typed.as_str().into());
    }
    let (mut decoded, mut error) = (Cow::Borrowed(""), None::<ParseError>);
    typed.decode_key(&mut decoded, &mut error);
    let name = decoded.trim().to_ascii_lowercase();
    (error.is_none() && is_bare(&name)).then_some(name.into())
}
