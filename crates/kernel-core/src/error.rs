//! The error type that the numerical crates share.

use std::fmt::Display;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a computation was refused or given up. Indices count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    /// A matrix without rows or columns.
    #[error("the {what} are empty: {rows} rows by {columns} columns")]
    Empty { what: &'static str, rows: usize, columns: usize },
    /// NaN or infinity.
    #[error("the {what} hold {value} at row {row}, column {column}; NaN and infinity are refused")]
    NotFinite { what: &'static str, row: usize, column: usize, value: f64 },
    /// A value whose squares would overflow.
    #[error(
        "the {what} hold {value:e} at row {row}, column {column}, \
         past the limit of {limit:.1e} at this precision; rescale the data"
    )]
    TooLarge { what: &'static str, row: usize, column: usize, value: f64, limit: f64 },
    /// A negative value under a kernel for histograms.
    #[error(
        "the {kernel} kernel needs non-negative data, \
         but feature {feature} of sample {sample} is {value}"
    )]
    Negative { kernel: &'static str, feature: usize, sample: usize, value: f64 },
    /// Sizes that do not match.
    #[error("expected {expected} {what}, found {found}")]
    Shape { what: &'static str, expected: usize, found: usize },
    /// A setting outside its range.
    #[error("{name} is {value}, but must be {allowed}")]
    Setting { name: &'static str, value: String, allowed: String },
    /// Labels that are all the same.
    #[error("all samples belong to one class, and a classifier needs at least two")]
    SingleClass,
    /// A job that does not fit the memory budget.
    #[error(
        "{what} needs {:.2} GiB, and the memory budget is {:.2} GiB; {alternative}",
        gibibytes(*.needed), gibibytes(*.budget)
    )]
    Memory { what: String, needed: u64, budget: u64, alternative: &'static str },
    /// Input that is well-formed but that the method cannot work with.
    #[error("{0}")]
    Numerical(String),
    /// The [`Observer`](crate::Observer) asked to stop.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// The error for a setting `name` whose `value` is not `allowed`.
    pub fn setting(name: &'static str, value: impl Display, allowed: impl Into<String>) -> Self {
        Self::Setting { name, value: value.to_string(), allowed: allowed.into() }
    }
}

fn gibibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 30)
}
