//! A readout, without the fields that only the window needs.

use crate::readouts::{Readout, TheoryStatus};

/// A quantity measured in a [`World`](crate::World), beside the value that theory predicts for it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// The name that `bouncebox run` prints, such as `energy`.
    pub name: String,
    /// The unit of the three numbers below, such as `J`.
    pub unit: &'static str,
    /// `None` until it has been measured. A period, for example, needs one whole swing.
    pub value: Option<f64>,
    /// `None` if there is no theory, or its assumptions do not hold in this world.
    pub theory: Option<f64>,
    /// How far `value` may be from `theory`. `None` if the two are not expected to agree.
    pub tolerance: Option<f64>,
}

impl Measurement {
    pub(super) fn from_readout(Readout { name, unit, value, theory, theory_status, .. }: Readout) -> Self {
        let tolerance = if let TheoryStatus::Within(tolerance) = theory_status { Some(tolerance) } else { None };
        Self { name, unit, value, theory, tolerance }
    }
}
