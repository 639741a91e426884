//! Measurements of a scene. The panel, its plots, `run`, `--json` and `--trace` all show these.

mod chart;
mod reason;

pub use chart::{Chart, Series, SeriesData, sample_curve};
pub use reason::{Reason, check_assumptions};

use crate::model::Handle;

/// How a readout's measured value is expected to relate to its theory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TheoryStatus {
    NoTheory,
    /// The measurement is within this tolerance of the theory, in the readout's unit.
    Within(f64),
    /// The theory is valid, but the measurement is expected to differ from it for this reason.
    Differs(Reason),
    Withdrawn(Reason),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Readout {
    /// The stable name that commands and files use.
    pub name: String,
    /// Identifies what is measured. It is the same for every subject, and is the `name` if there is no subject.
    pub quantity: &'static str,
    /// The key of its history, if it has a subject. It differs from `name` because a ball's plot must survive a change
    /// of the ball's id.
    pub log_key: Option<String>,
    /// The display name, without the subject.
    pub label: &'static str,
    /// The display name of the ball or method that it measures, if there are several.
    pub subject: Option<String>,
    pub unit: &'static str,
    /// A sentence that explains what is measured, where the label is not enough.
    pub note: Option<&'static str>,
    /// `None` until it has been measured.
    pub value: Option<f64>,
    /// `None` while the theory's assumptions do not hold.
    pub theory: Option<f64>,
    pub theory_status: TheoryStatus,
    /// Whether the panel shows it without being expanded.
    pub main: bool,
}

impl Readout {
    pub fn new(name: &'static str, label: &'static str, unit: &'static str, value: impl Into<Option<f64>>) -> Self {
        let value = value.into().filter(|value| value.is_finite());
        Self {
            name: name.into(),
            quantity: name,
            log_key: None,
            label,
            subject: None,
            unit,
            note: None,
            value,
            theory: None,
            theory_status: TheoryStatus::NoTheory,
            main: false,
        }
    }

    pub fn with_theory(self, theory: Result<f64, Reason>, tolerance: f64) -> Self {
        let theory =
            theory.and_then(|theory| check_assumptions(&[(theory.is_finite(), Reason::NotFinite)]).map(|()| theory));
        Self {
            theory: theory.ok(),
            theory_status: theory.map_or_else(TheoryStatus::Withdrawn, |_| TheoryStatus::Within(tolerance)),
            ..self
        }
    }

    /// If there is a theory and a `reason`, marks the measurement as expected to differ from the theory.
    pub fn with_difference_reason(self, reason: Option<Reason>) -> Self {
        Self {
            theory_status: reason.filter(|_| self.theory.is_some()).map_or(self.theory_status, TheoryStatus::Differs),
            ..self
        }
    }

    /// Returns the tooltip: the label, the measured and theoretical values in full, and their expected agreement.
    pub fn format_explanation(&self) -> String {
        let format_quantity =
            |value: f64, digits| format!("{} {}", format_rounded(value, digits), self.unit).trim_end().to_owned();
        let theory = self.theory.map_or(String::new(), |theory| format!("\ntheory: {}", format_quantity(theory, 12)));
        let status = match self.theory_status {
            TheoryStatus::NoTheory => String::new(),
            TheoryStatus::Within(0.0) => "\nThey should agree exactly.".into(),
            TheoryStatus::Within(tolerance) => format!("\nThey should agree to {}.", format_quantity(tolerance, 2)),
            TheoryStatus::Differs(reason) => format!("\nThey differ because {reason}."),
            TheoryStatus::Withdrawn(reason) => format!("\nNo theory holds, because {reason}."),
        };
        format!(
            "{}{}{}\nmeasured: {}{theory}{status}",
            self.label,
            self.subject.as_ref().map_or(String::new(), |subject| format!(": {subject}")),
            self.note.map_or(String::new(), |note| format!("\n{note}")),
            self.value.map_or("not yet".into(), |value| format_quantity(value, 12))
        )
    }

    pub fn without_theory(&self) -> Self {
        Self { theory: None, theory_status: TheoryStatus::NoTheory, ..self.clone() }
    }

    pub fn mark_main(self) -> Self {
        Self { main: true, ..self }
    }

    /// Makes this the readout of ball `id`. The name gets the suffix `_id`, except for the first ball.
    pub fn with_ball(self, id: usize, handle: Handle, subject: String) -> Self {
        let log_key = Some(format_ball_log_key(&self.name, handle));
        let name = if id == 0 { self.name.clone() } else { format!("{}_{id}", self.name) };
        Self { name, log_key, subject: Some(subject), ..self }
    }

    /// Makes this the readout of the part or method with the identifier `prefix` and the display name `subject`.
    pub fn with_subject(self, prefix: &str, subject: &str) -> Self {
        Self { name: format!("{prefix}_{}", self.quantity), subject: Some(subject.into()), ..self }
    }

    pub fn get_difference(&self) -> Option<f64> {
        Some(self.value? - self.theory?)
    }
}

pub fn format_ball_log_key(name: &str, handle: Handle) -> String {
    format!("{name} of {handle}")
}

/// Formats `value` to `digits` significant digits, for display only.
pub fn format_rounded(value: f64, digits: usize) -> String {
    let magnitude = value.abs();
    if value.fract() == 0.0 && magnitude < 1e7 {
        format!("{}", value + 0.0)
    } else if (1e-3..1e6).contains(&magnitude) {
        format!("{value:.*}", (digits as i32 - 1 - magnitude.log10().floor() as i32).max(0) as usize)
    } else {
        format!("{value:.*e}", digits.saturating_sub(2).max(1))
    }
}

/// Formats a value that a user may have typed: exactly if that takes at most 7 characters, and otherwise rounded.
pub fn format_short(value: f64) -> String {
    Some(crate::model::params::format_exact(value))
        .filter(|text| text.len() <= 7)
        .unwrap_or_else(|| format_rounded(value, 4))
}
