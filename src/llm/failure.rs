//! Why a model gave no answer.

use crate::error::Error;

/// Its words hold no key and no private text.
#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    pub error: Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Nothing was sent: its axis is closed.
    Closed,
    /// Nothing was sent: it is private, and no model may see it.
    Withheld,
    /// Nothing was sent: it could pass a cap.
    Budget,
    /// The model cannot be reached or is overloaded. Later may work.
    Unavailable,
    /// The settings, the key, the account or the request will not do.
    Rejected,
    /// The prompt does not fit the context.
    Overflow,
    CutOff,
    /// The model or its provider declined.
    Declined,
    Blank,
    /// The answer does not fit its shape, even after the repair.
    Misshapen,
    /// Lodge's own files or database did not work.
    Internal,
}

impl Cause {
    pub(super) fn of(self, error: Error) -> Failure {
        Failure { cause: self, error }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Cause::Internal.of(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}
