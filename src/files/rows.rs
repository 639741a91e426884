//! Many balls in one `[[balls]]` entry: `columns` lists keys, and `rows` has one line of their values for each ball.
//! This takes half the space of one entry per ball, and is several times as fast to read.

use std::fmt::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use glam::DVec2;

use super::hints::add_value_hint;
use crate::model::ListedBall;
use crate::model::keys::{Value, ValueType};
use crate::model::listed::{BALL_KEYS, BallKey};
use crate::model::params::ParamKind;
use crate::model::part::Part;

/// Whether two balls have the same set of keys, and equal values for every key that cannot be a column.
pub fn can_share_entry(a: &ListedBall, b: &ListedBall) -> bool {
    BALL_KEYS.iter().all(|key| match ((key.get)(a), (key.get)(b)) {
        (Some(a), Some(b)) => key.value_type != ValueType::Text || a == b,
        (a, b) => a.is_none() && b.is_none(),
    })
}

/// Returns the required keys, and the keys whose values are not bit-identical across `balls`.
pub fn find_varying_keys(balls: &[ListedBall]) -> Vec<&'static BallKey> {
    let is_same = |a: &Option<Value>, b: Option<Value>| {
        let bits =
            |value: &Value| value.as_numbers().iter().fold(0, |signs, number| signs << 1 | number.to_bits() >> 63);
        *a == b && a.as_ref().map(bits) == b.as_ref().map(bits)
    };
    let varies = |key: &&BallKey| {
        let first = (key.get)(&balls[0]);
        key.required || !balls.iter().all(|listed| is_same(&first, (key.get)(listed)))
    };
    BALL_KEYS.iter().filter(varies).collect()
}

pub fn write_row(text: &mut String, listed: &ListedBall, columns: &[&BallKey]) -> fmt::Result {
    let mut digits = zmij::Buffer::new();
    for (key, value) in columns.iter().filter_map(|key| Some((key, (key.get)(listed)?))) {
        match value {
            Value::Color(color) => write!(text, "{color} ")?,
            Value::Number(number) if key.param.kind != ParamKind::Real => {
                write!(text, "{} ", key.param.format_value(number))?
            }
            _ => value.as_numbers().iter().for_each(|&number| text.extend([digits.format(number), " "])),
        }
    }
    text.pop();
    text.write_char('\n')
}

/// Sets the `columns` of `listed` from the values in `line`.
pub fn read_row(line: &str, listed: &mut ListedBall, columns: &[&BallKey]) -> Result<()> {
    let mut words = line.split_whitespace();
    for key in columns {
        let param = &key.param;
        let mut word = || words.next().with_context(|| format!("this row is too short to give `{}`", param.name));
        let parse = |word: &str| param.parse(word).map_err(|error| add_value_hint(error, word));
        let value = match key.value_type {
            ValueType::Number => Value::Number(parse(word()?)?),
            ValueType::Pair => Value::Pair(DVec2::new(parse(word()?)?, parse(word()?)?)),
            ValueType::Color => Value::Color(word()?.parse()?),
            ValueType::Text | ValueType::Points | ValueType::End => {
                bail!("`{}` cannot be a column, because it is text", param.name)
            }
        };
        listed.set(key, Some(value));
    }
    ensure!(words.next().is_none(), "this row has more values than `columns` calls for");
    Ok(())
}
