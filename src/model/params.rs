//! Parameters. Each is declared once, and the slider, `--set`, `list`, file validation and the reference page all use
//! that declaration.

use std::ops::RangeInclusive;

use anyhow::{Result, anyhow, ensure};

use crate::choice::find_choice;
use crate::integrator::Scheme;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParamKind {
    Real,
    Integer,
    Flag,
    Choice(&'static [&'static str]),
}

/// What happens to a running scene when the parameter changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParamEffect {
    Live,
    /// Applies immediately and affects only the drawing.
    Cosmetic,
    Restart,
}

/// When the panel shows a parameter outside its collapsed section.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Visibility {
    Always,
    /// When the preset or file has changed it, which suggests that it is relevant.
    IfChanged,
    /// Unless the file lists balls, in which case it has no effect.
    IfUnlisted,
    Collapsed,
}

/// A parameter's declaration. Every value is an `f64`: a flag is 0 or 1, and a choice is its index in the list.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: &'static str,
    pub help: &'static str,
    pub unit: &'static str,
    pub kind: ParamKind,
    pub default: f64,
    /// The range of valid values.
    pub limits: RangeInclusive<f64>,
    /// The slider's range: the commonly used part of `limits`.
    pub slider: RangeInclusive<f64>,
    pub effect: ParamEffect,
    pub visibility: Visibility,
    /// Whether being unset differs from having the default. If so, the parameter is saved only when it is set.
    pub optional: bool,
    /// Named values that the panel offers.
    pub marks: &'static [(&'static str, f64)],
}

/// The range of the box's width and height, in metres.
const BOX_SIDE_RANGE: RangeInclusive<f64> = 0.01..=1e5;
/// The range of a part's coordinates, in metres.
pub const COORDINATE_RANGE: RangeInclusive<f64> = -1e6..=1e6;
pub const WIDTH: Param =
    Param::real("width", 20.0, "m", BOX_SIDE_RANGE, "Width of the box.").with_slider(1.0..=100.0).with_restart();
pub const HEIGHT: Param =
    Param::real("height", 10.0, "m", BOX_SIDE_RANGE, "Height of the box.").with_slider(1.0..=100.0).with_restart();
pub const GRAVITY: Param = Param::real("gravity", 9.8, "m/s²", 0.0..=1e6, "Downward acceleration.")
    .with_slider(0.0..=30.0)
    .with_marks(&[("Moon", 1.62), ("Mars", 3.72), ("Earth", 9.8), ("Jupiter", 24.8)])
    .main();
pub const DRAG_COEFFICIENT: Param =
    Param::real("drag_coefficient", 0.47, "", 0.0..=100.0, "Cd in the drag force ½·ρ·Cd·πr²·v².")
        .with_slider(0.0..=2.0);
pub const INTEGRATOR: Param = Param::choice(
    "integrator",
    Scheme::NAMES,
    "The integration scheme. `adaptive` is RK4 in steps as short as the drag needs.",
);
pub const RESTITUTION: Param = Param::real(
    "restitution",
    0.8,
    "",
    0.0..=1.0,
    "Share of the approach speed that an impact gives back: 1 is perfectly elastic.",
);
pub const FRICTION: Param = Param::real(
    "friction",
    0.0,
    "",
    0.0..=1e3,
    "Coulomb's μ: the most that a contact rubs with, for each newton that presses it.",
)
.with_slider(0.0..=1.5);
pub const INERTIA: Param =
    Param::real("inertia", 0.4, "", 0.01..=100.0, "I/mr²: 0.4 for a solid ball, 0.5 for a disc, 1 for a hoop.")
        .with_slider(0.1..=1.0)
        .with_marks(&[("ball", 0.4), ("disc", 0.5), ("hoop", 1.0)]);

impl Param {
    pub const fn real(
        name: &'static str,
        default: f64,
        unit: &'static str,
        limits: RangeInclusive<f64>,
        help: &'static str,
    ) -> Self {
        let slider = *limits.start()..=*limits.end();
        Self {
            name,
            help,
            unit,
            kind: ParamKind::Real,
            default,
            limits,
            slider,
            effect: ParamEffect::Live,
            visibility: Visibility::Collapsed,
            optional: false,
            marks: &[],
        }
    }

    pub const fn integer(
        name: &'static str,
        default: usize,
        limits: RangeInclusive<usize>,
        help: &'static str,
    ) -> Self {
        Self {
            kind: ParamKind::Integer,
            ..Self::real(name, default as f64, "", *limits.start() as f64..=*limits.end() as f64, help)
        }
    }

    pub const fn flag(name: &'static str, default: bool, help: &'static str) -> Self {
        Self { kind: ParamKind::Flag, ..Self::integer(name, default as usize, 0..=1, help) }
    }

    /// The first of `names` is the default.
    pub const fn choice(name: &'static str, names: &'static [&'static str], help: &'static str) -> Self {
        Self { kind: ParamKind::Choice(names), ..Self::integer(name, 0, 0..=names.len() - 1, help) }
    }

    /// Declares a cosmetic key with a non-numeric value, such as a name or a colour.
    pub const fn label(name: &'static str, help: &'static str) -> Self {
        Self::real(name, 0.0, "", 0.0..=0.0, help).cosmetic()
    }

    pub const fn with_default(self, default: f64) -> Self {
        Self { default, ..self }
    }

    pub const fn with_slider(self, slider: RangeInclusive<f64>) -> Self {
        Self { slider, ..self }
    }

    pub const fn with_marks(self, marks: &'static [(&'static str, f64)]) -> Self {
        Self { marks, ..self }
    }

    pub const fn with_restart(self) -> Self {
        Self { effect: ParamEffect::Restart, ..self }
    }

    pub const fn cosmetic(self) -> Self {
        Self { effect: ParamEffect::Cosmetic, ..self }
    }

    pub const fn main(self) -> Self {
        self.with_visibility(Visibility::Always)
    }

    pub const fn with_visibility(self, visibility: Visibility) -> Self {
        Self { visibility, ..self }
    }

    pub const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    /// Parses a value as it is typed after `--set`.
    pub fn parse(&self, text: &str) -> Result<f64> {
        let text = text.trim();
        match self.kind {
            ParamKind::Choice(names) => Ok(find_choice(self.name, text, names.iter().copied())? as f64),
            ParamKind::Flag => match text.to_ascii_lowercase().as_str() {
                "true" | "on" => Ok(1.0),
                "false" | "off" => Ok(0.0),
                _ => Err(self.build_value_error(text)),
            },
            ParamKind::Real | ParamKind::Integer => self.check(text.parse().map_err(|_| self.build_value_error(text))?),
        }
    }

    pub fn check(&self, value: f64) -> Result<f64> {
        let is_valid = self.limits.contains(&value) && (self.kind == ParamKind::Real || value.fract() == 0.0);
        ensure!(is_valid, self.build_value_error(&format_exact(value)));
        Ok(value)
    }

    pub fn build_value_error(&self, value: &str) -> anyhow::Error {
        let kind = match self.kind {
            ParamKind::Real => "a number from ",
            ParamKind::Integer => "a whole number from ",
            ParamKind::Flag | ParamKind::Choice(_) => "",
        };
        anyhow!("`{}` must be {kind}{}, not `{value}`", self.name, self.format_range())
    }

    /// Describes the valid values, for messages and help.
    pub fn format_range(&self) -> String {
        match self.kind {
            ParamKind::Flag => "true or false".into(),
            ParamKind::Choice(names) => names.join(", "),
            _ => {
                format!("{} to {} {}", format_exact(*self.limits.start()), format_exact(*self.limits.end()), self.unit)
                    .trim_end()
                    .into()
            }
        }
    }

    /// Returns text that [`Param::parse`] converts back to exactly `value`.
    pub fn format_value(&self, value: f64) -> String {
        match self.kind {
            ParamKind::Flag => (value != 0.0).to_string(),
            ParamKind::Choice(names) => names[value as usize].into(),
            ParamKind::Real | ParamKind::Integer => format_exact(value),
        }
    }
}

/// Formats `value` without loss of precision, with an exponent only if it is very large or very small.
pub fn format_exact(value: f64) -> String {
    if value == 0.0 || (1e-4..1e9).contains(&value.abs()) { format!("{value}") } else { format!("{value:e}") }
}

/// The values of one scene's parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Params {
    declared: &'static [Param],
    values: Vec<Option<f64>>,
}

impl Params {
    pub fn new(declared: &'static [Param]) -> Self {
        Self { declared, values: vec![None; declared.len()] }
    }

    /// Finds the parameter called `name`. The error suggests similar names.
    pub fn find(&self, name: &str) -> Result<&'static Param> {
        Ok(&self.declared[find_choice("parameter", name, self.declared.iter().map(|param| param.name))?])
    }

    fn get_index(&self, param: &Param) -> usize {
        self.declared
            .iter()
            .position(|declared| declared.name == param.name)
            .expect("a scene reads only its own parameters")
    }

    pub fn get_explicit(&self, param: &Param) -> Option<f64> {
        self.values[self.get_index(param)]
    }

    pub fn get(&self, param: &Param) -> f64 {
        let index = self.get_index(param);
        self.values[index].unwrap_or(self.declared[index].default)
    }

    /// Returns an integer parameter's value, or the index of a choice.
    pub fn get_integer(&self, param: &Param) -> usize {
        self.get(param) as usize
    }

    pub fn get_flag(&self, param: &Param) -> bool {
        self.get(param) != 0.0
    }

    /// The width and height of the box.
    pub fn get_size(&self) -> glam::DVec2 {
        glam::DVec2::new(self.get(&WIDTH), self.get(&HEIGHT))
    }

    /// Sets `param` to `value`, or unsets it if `value` is `None`.
    pub fn set(&mut self, param: &Param, value: impl Into<Option<f64>>) {
        let index = self.get_index(param);
        self.values[index] = value.into();
    }

    /// Sets each unset, non-optional parameter to its default, so that a later change of default does not alter a saved
    /// file.
    pub fn pin_defaults(&mut self) {
        for (param, value) in self.declared.iter().zip(&mut self.values).filter(|(param, _)| !param.optional) {
            value.get_or_insert(param.default);
        }
    }

    pub fn iter_explicit(&self) -> impl Iterator<Item = (&'static Param, f64)> {
        self.declared.iter().zip(&self.values).filter_map(|(param, value)| Some((param, (*value)?)))
    }
}
