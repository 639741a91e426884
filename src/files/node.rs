//! A value in a TOML file, with typed readers whose errors name the key and the line.

use std::ops::RangeInclusive;

use anyhow::{Error, Result, anyhow};
use glam::DVec2;
use toml::Spanned;
use toml::de::DeValue;

use super::chunks::TomlChunk;
use super::hints::add_value_hint;
use crate::choice::find_choice;
use crate::integrator::seconds_to_steps;
use crate::model::MAX_TIME;
use crate::model::keys::{PartKey, Value, ValueType};
use crate::model::params::{Param, ParamKind, Params, format_exact};

#[derive(Clone, Copy)]
pub struct TomlNode<'a> {
    chunk: &'a TomlChunk<'a>,
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> TomlNode<'a> {
    pub fn from_root(chunk: &'a TomlChunk<'a>, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { chunk, key: "", value }
    }

    pub fn get_file_offset(self) -> usize {
        self.chunk.get_file_offset(self.value.span().start)
    }

    pub fn locate_error(self, cause: impl Into<Error>) -> Error {
        self.locate_error_below(0, cause)
    }

    /// Like [`Self::locate_error`], and adds a hint if the value's source text has a mistake that is hard to see.
    pub fn locate_value_error(self, cause: Error) -> Error {
        self.locate_error(add_value_hint(cause, &self.get_source_excerpt()))
    }

    pub fn is_array(self) -> bool {
        self.value.get_ref().is_array()
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    /// Returns the first line of the value's source text, truncated to 40 characters.
    fn get_source_excerpt(self) -> String {
        self.chunk.text[self.value.span()].lines().next().unwrap_or_default().chars().take(40).collect()
    }

    fn build_type_error(self, expected: &str) -> Error {
        self.locate_value_error(anyhow!("`{}` must be {expected}, not `{}`", self.key, self.get_source_excerpt()))
    }

    /// Returns the keys and values of a table.
    pub fn read_entries(self) -> Result<impl Iterator<Item = (&'a str, TomlNode<'a>)>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.build_type_error("a table"))?;
        Ok(table.iter().map(move |(key, value)| (&**key.get_ref(), TomlNode { key: key.get_ref(), value, ..self })))
    }

    /// Returns a table's value for each of `keys`, in that order. Any other key is an error.
    pub fn read_fields<const N: usize>(self, keys: [&str; N]) -> Result<[Option<TomlNode<'a>>; N]> {
        let mut fields = [None; N];
        for (key, node) in self.read_entries()? {
            let index = find_choice("key", key, keys.into_iter()).map_err(|error| node.locate_error(error))?;
            if fields[index].replace(node).is_some() {
                return Err(node.locate_error(anyhow!("`{}` is given twice", keys[index])));
            }
        }
        Ok(fields)
    }

    /// Reads a table that maps parameter names to values.
    pub fn read_settings(self, params: &Params) -> Result<Vec<(&'static Param, f64)>> {
        let mut settings: Vec<(&Param, f64)> = Vec::new();
        for (name, node) in self.read_entries()? {
            let param = params.find(name).map_err(|error| node.locate_error(error))?;
            if settings.iter().any(|(earlier, _)| earlier.name == param.name) {
                return Err(node.locate_error(anyhow!("`{}` is given twice", param.name)));
            }
            settings.push((param, node.read_param_value(param)?));
        }
        Ok(settings)
    }

    /// Returns the elements of an array.
    pub fn read_items(self) -> Result<impl ExactSizeIterator<Item = TomlNode<'a>>> {
        let array = self
            .value
            .get_ref()
            .as_array()
            .ok_or_else(|| self.build_type_error(&format!("a list, with `[[{}]]` above each entry", self.key)))?;
        Ok(array.iter().map(move |value| TomlNode { value, ..self }))
    }

    pub fn read_text(self) -> Result<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.build_type_error("text in quotes"))
    }

    /// Returns the raw source lines of a triple-quoted string, starting with the rest of the line that has the opening
    /// quotes.
    pub fn read_lines(self) -> Result<std::str::Lines<'a>> {
        let source = &self.chunk.text[self.value.span()];
        let inner = ["\"\"\"", "'''"].iter().find_map(|quotes| source.strip_prefix(quotes)?.strip_suffix(quotes));
        inner.map(str::lines).ok_or_else(|| self.build_type_error("lines between triple quotes"))
    }

    /// Adds a line number to `cause`: that of this value's first line, plus `lines`.
    pub fn locate_error_below(self, lines: usize, cause: impl Into<Error>) -> Error {
        cause.into().context(format!("line {}", self.chunk.get_line_number(self.value.span().start) + lines))
    }

    pub fn read_bool(self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.build_type_error("true or false"))
    }

    fn as_integer(self) -> Option<i64> {
        self.value
            .get_ref()
            .as_integer()
            .and_then(|integer| i64::from_str_radix(integer.as_str(), integer.radix()).ok())
    }

    fn as_number(self) -> Option<f64> {
        match self.value.get_ref() {
            DeValue::Float(float) => float.as_str().parse().ok(),
            DeValue::String(text) => text.trim().parse().ok(),
            _ => self.as_integer().map(|integer| integer as f64),
        }
    }

    pub fn read_unsigned(self) -> Result<u64> {
        let from_real = || {
            self.as_number().filter(|number| number.fract() == 0.0 && number.abs() < 1e15).map(|number| number as i64)
        };
        let unsigned = self.as_integer().or_else(from_real).and_then(|integer| u64::try_from(integer).ok());
        unsigned.ok_or_else(|| self.build_type_error(&format!("a whole number from 0 to {}", i64::MAX)))
    }

    /// Reads a value and validates it against `param`.
    pub fn read_param_value(self, param: &Param) -> Result<f64> {
        let value = match (param.kind, self.value.get_ref(), self.as_number()) {
            (ParamKind::Choice(_) | ParamKind::Flag, DeValue::String(text), _) => param.parse(text),
            (ParamKind::Flag, &DeValue::Boolean(flag), _) => Ok(f64::from(flag)),
            (ParamKind::Real | ParamKind::Integer, _, Some(number)) => param.check(number),
            _ => Err(param.build_value_error(&self.get_source_excerpt())),
        };
        value.map_err(|error| self.locate_value_error(error))
    }

    pub fn read_key_value<Part>(self, key: &PartKey<Part>) -> Result<Value> {
        Ok(match key.value_type {
            ValueType::Number => Value::Number(self.read_param_value(&key.param)?),
            ValueType::Pair => Value::Pair(self.read_pair(key.param.limits.clone())?),
            ValueType::Points => Value::Points(self.read_points(key.param.limits.clone())?),
            ValueType::End => match self.value.get_ref() {
                DeValue::Array(_) => Value::Pair(self.read_pair(key.param.limits.clone())?),
                DeValue::String(name) => Value::Text((**name).into()),
                _ => Value::Number(
                    self.read_unsigned()
                        .map_err(|_| self.build_type_error("a ball's id, its name in quotes, or a point"))?
                        as f64,
                ),
            },
            ValueType::Text => Value::Text(self.read_text()?.into()),
            ValueType::Color => {
                Value::Color(self.read_text()?.parse().map_err(|error| self.locate_value_error(error))?)
            }
        })
    }

    pub fn read_points(self, limits: RangeInclusive<f64>) -> Result<std::sync::Arc<[DVec2]>> {
        let is_list =
            self.value.get_ref().as_array().is_some_and(|items| items.iter().all(|item| item.get_ref().is_array()));
        let points = self
            .read_items()
            .ok()
            .filter(|_| is_list)
            .ok_or_else(|| self.build_type_error("a list like [[0, 8], [6, 4]]"))?;
        points.map(|point| point.read_pair(limits.clone())).collect()
    }

    /// Reads a time in seconds and returns the nearest step.
    pub fn read_step(self) -> Result<u64> {
        let seconds = self.as_number().filter(|seconds| (0.0..=MAX_TIME).contains(seconds));
        seconds
            .map(seconds_to_steps)
            .ok_or_else(|| self.build_type_error(&format!("a number from 0 to {} s", format_exact(MAX_TIME))))
    }

    /// Reads two numbers, each within `limits`.
    pub fn read_pair(self, limits: RangeInclusive<f64>) -> Result<DVec2> {
        let number = |value| TomlNode { value, ..self }.as_number().filter(|number| limits.contains(number));
        let pair = match self.value.get_ref().as_array().map(|array| &array[..]) {
            Some([x, y]) => number(x).zip(number(y)),
            _ => None,
        };
        let build_error = || {
            self.build_type_error(&format!(
                "two numbers from {} to {}, like [2.0, 5.0]",
                format_exact(*limits.start()),
                format_exact(*limits.end())
            ))
        };
        pair.map(DVec2::from).ok_or_else(build_error)
    }

    /// Reads an arbitrary table. All its numbers must be finite.
    pub fn read_table(self) -> Result<toml::Table> {
        self.read_entries()?.map(|(key, node)| Ok((key.to_owned(), node.read_owned_value()?))).collect()
    }

    fn read_owned_value(self) -> Result<toml::Value> {
        Ok(match self.value.get_ref() {
            DeValue::Table(_) => toml::Value::Table(self.read_table()?),
            DeValue::Array(_) => {
                toml::Value::Array(self.read_items()?.map(TomlNode::read_owned_value).collect::<Result<_>>()?)
            }
            DeValue::String(text) => {
                let block = self.chunk.find_block(self.value.span().start).map(DeValue::parse).transpose();
                let block = block.map_err(|error| self.locate_error(anyhow!("{}", error.message())))?;
                block.as_ref().and_then(|block| block.get_ref().as_str()).unwrap_or(text).replace("\r\n", "\n").into()
            }
            &DeValue::Boolean(flag) => flag.into(),
            DeValue::Integer(_) => self.as_integer().ok_or_else(|| self.build_type_error("a smaller number"))?.into(),
            _ => self
                .as_number()
                .filter(|number| number.is_finite())
                .ok_or_else(|| self.build_type_error("a finite number"))?
                .into(),
        })
    }
}
