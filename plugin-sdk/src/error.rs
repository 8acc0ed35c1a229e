//! The error that carries a test's early end out of helpers.

use std::fmt;
use std::panic::Location;

/// What tests and their helpers return.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Ends a test. `?` makes one from anything that can be displayed, and notes the file and line.
pub struct Error(pub(crate) Cause);

pub(crate) enum Cause {
    /// The reason is already recorded.
    Recorded,
    Other {
        message: String,
        location: &'static Location<'static>,
    },
}

impl<E: fmt::Display> From<E> for Error {
    #[track_caller]
    fn from(error: E) -> Self {
        Self(Cause::Other { message: format!("{error:#}"), location: Location::caller() })
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Cause::Recorded => formatter.write_str("the test has ended"),
            Cause::Other { message, location } => write!(formatter, "{message} at {location}"),
        }
    }
}

/// What `require!` and `skip!` return from a test.
#[diagnostic::on_unimplemented(message = "a test returns `()` or `Result<(), E>`, not `{Self}`")]
pub trait FromStep {
    fn ended() -> Self;
}

impl FromStep for () {
    fn ended() {}
}

impl<E> FromStep for Result<(), E> {
    fn ended() -> Self {
        Ok(())
    }
}

/// What they return from anywhere else, where a plain `return` would let the test go on.
#[diagnostic::on_unimplemented(
    message = "`require!`, `skip!` and `inconclusive!` cannot end the test from here",
    label = "this is in a helper or closure that returns `{Self}`",
    note = "return `teebox_sdk::Result` from it, and call it with `?`"
)]
pub trait FromHelper {
    fn ended() -> Self;
}

impl<T> FromHelper for Result<T> {
    fn ended() -> Self {
        Err(Error(Cause::Recorded))
    }
}
