//! The one error type, and the codes that callers branch on.

use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// Misuse, a `TypeError` in JavaScript.
    Type,
    /// Misuse, a `RangeError` in JavaScript.
    Range,
    /// A fault of ours: a caught panic.
    Internal,
    /// A run event for a run that never opened. Maka's callers test for `ENOENT`.
    NoSuchRun,
    Busy,
    Closed,
    ForeignFile,
    NewerFormat,
    Corrupt,
    Io,
    NotFound,
    Conflict,
    TooLarge,
    RunSealed,
    UnreadableRecord,
}

impl Code {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Type => "TYPE",
            Self::Range => "RANGE",
            Self::Internal => "LEDGER_INTERNAL",
            Self::NoSuchRun => "ENOENT",
            Self::Busy => "LEDGER_BUSY",
            Self::Closed => "LEDGER_CLOSED",
            Self::ForeignFile => "LEDGER_FOREIGN_FILE",
            Self::NewerFormat => "LEDGER_NEWER_FORMAT",
            Self::Corrupt => "LEDGER_CORRUPT",
            Self::Io => "LEDGER_IO",
            Self::NotFound => "LEDGER_NOT_FOUND",
            Self::Conflict => "LEDGER_CONFLICT",
            Self::TooLarge => "LEDGER_TOO_LARGE",
            Self::RunSealed => "LEDGER_RUN_SEALED",
            Self::UnreadableRecord => "LEDGER_UNREADABLE_RECORD",
        }
    }
}

/// An [`Error`] with a formatted message: `error!(NotFound, "no run {id}")`.
#[macro_export]
macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        $crate::error::Error { code: $crate::error::Code::$code, message: format!($($message)+) }
    };
}

/// Returns early with an [`error!`].
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::error!($($error)+))
    };
}

/// Runs `work` and turns a panic into an error: we are a guest in the host's process.
pub fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        bail!(Internal, "ledgerfold failed internally: {}", cause.unwrap_or("unknown panic"))
    })
}
