//! Styles and widgets that do not depend on the app. The panels, the tools and exported pictures share them.

pub mod charts;
pub mod field;
pub mod impact_table;
pub mod labels;
pub mod readouts;
pub mod stars;
pub mod style;
pub mod worksheet;
