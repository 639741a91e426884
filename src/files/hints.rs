//! Explains errors whose cause is hard to see, such as a character that only looks like the right one.

use anyhow::{Error, anyhow};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::text::is_zero_width;

/// Appends the likely cause to an `error` about the value that was typed as `value`.
pub fn add_value_hint(error: Error, value: &str) -> Error {
    match value.chars().find_map(describe_lookalike).or_else(|| describe_number(value.trim_matches(['"', '\'']))) {
        Some(hint) => append_hint(&error, &hint),
        None => error,
    }
}

/// Appends the likely cause to a syntax `error` in `line`.
pub fn add_syntax_hint(error: Error, line: &str) -> Error {
    let mut code = String::new();
    for token in Source::new(line).lex() {
        let text = &line[token.span().start()..token.span().end()];
        let is_closed_string =
            ['"', '\''].iter().any(|&quote| text.strip_prefix(quote).is_some_and(|rest| rest.ends_with(quote)));
        // Any character is valid in a comment or a closed string, so the cause is not there.
        if token.kind() != TokenKind::Comment && !is_closed_string {
            code.push_str(text);
        }
    }
    match code.chars().find_map(describe_lookalike).or_else(|| describe_number(code.split_once('=')?.1.trim())) {
        Some(hint) => append_hint(&error, &hint),
        None => error,
    }
}

fn append_hint(error: &Error, hint: &str) -> Error {
    anyhow!("{}; {hint}", format!("{error:#}").trim_end())
}

fn describe_lookalike(character: char) -> Option<String> {
    /// The distance from an ASCII character to its full-width form.
    const FULL_WIDTH_OFFSET: u32 = 0xfee0;
    let code = u32::from(character);
    let (description, replacement) = match character {
        '‘'..='‟' | '«' | '»' => ("a typographic quotation mark", '"'),
        '‐'..='―' | '−' => ("a typographic dash or minus sign", '-'),
        '！'..='～' => ("a full-width character", char::from_u32(code - FULL_WIDTH_OFFSET)?),
        '`' => return Some("backticks are Markdown, not TOML, so remove them".into()),
        _ if is_zero_width(character) => return Some(format!("remove the invisible character U+{code:04X}")),
        _ => return None,
    };
    Some(format!("`{character}` (U+{code:04X}) is {description}, so replace it with `{replacement}`"))
}

/// Describes a number that is written with a comma or followed by a unit.
fn describe_number(value: &str) -> Option<String> {
    let is_numeric = |character: char| character.is_ascii_digit() || "+-.,".contains(character);
    let (number, suffix) = value.split_at(value.find(|character| !is_numeric(character)).unwrap_or(value.len()));
    number.replace(',', "").parse::<f64>().ok()?;
    if number.trim_end_matches(',').contains(',') {
        return Some(format!("write `{number}` without a comma: use `.` for decimals, and `[x, y]` for a pair"));
    }
    let unit = suffix.trim();
    let has_unit =
        unit.starts_with(|first: char| first.is_alphabetic() || "°%".contains(first)) && value.parse::<f64>().is_err();
    has_unit.then(|| format!("write the number without the unit `{unit}`"))
}
