//! The one error type of the public interface.

use std::fmt;

/// The reason that a request was refused. Its message names the cause, and the world is unchanged.
///
/// ```
/// let error = bouncebox::World::new(-1.0, 10.0).unwrap_err();
/// assert_eq!(error.to_string(), "`width` must be a number from 0.01 to 100000 m, not `-1`");
/// ```
pub struct Error(anyhow::Error);

/// The result of a request that can be refused.
pub type Result<T> = std::result::Result<T, Error>;

#[doc(hidden)]
impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:#}", self.0)
    }
}

/// The same text as `Display`, because a `main` function that returns an error prints this form.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}
