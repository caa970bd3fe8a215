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
    /// A job that does not fit the memory budget. Sizes are in bytes.
    #[error(
        "{what} needs {}, and the memory budget is {}; {remedy}",
        size_above(*.needed, *.budget), size(*.budget, f64::floor)
    )]
    Memory { what: String, needed: u64, budget: u64, remedy: Remedy },
    /// Something was asked of a model, method or kernel that does not have it.
    #[error("{subject} has no {lacks}")]
    Unsupported { subject: String, lacks: &'static str },
    /// Samples that hold nothing to learn from.
    #[error("there are no {lacks}: the samples are blank, or all equal")]
    Blank { lacks: &'static str },
    /// Kernel values too large or too small for the precision.
    #[error("{what} is out of the range of this precision; {advice}")]
    OutOfRange { what: String, advice: &'static str },
    /// A precomputed kernel matrix that differs from its transpose.
    #[error("the kernel matrix is not symmetric: ({row}, {column}) and ({column}, {row}) differ")]
    NotSymmetric { row: usize, column: usize },
    /// Precomputed kernel values that lack each sample's value with itself.
    #[error(
        "this needs each sample's own k(x, x), which varies under this kernel; give it after the \
         sample's {values} kernel values"
    )]
    NoDiagonal { values: usize },
    /// A factorisation failed.
    #[error(
        "the matrix is not positive definite; use a larger ridge, or a kernel that is positive \
         semidefinite"
    )]
    NotPositiveDefinite,
    /// An eigensolver ran out of steps.
    #[error("only {found} of {wanted} eigenvalues converged: they lie too close together")]
    NotConverged { found: usize, wanted: usize },
    /// The [`Observer`](crate::Observer) asked to stop.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// The error for a setting `name` whose `value` is not `allowed`.
    pub fn setting(name: &'static str, value: impl Display, allowed: impl Into<String>) -> Self {
        Self::Setting { name, value: value.to_string(), allowed: allowed.into() }
    }

    /// The error for asking `subject` for what it `lacks`.
    pub fn unsupported(subject: impl Display, lacks: &'static str) -> Self {
        Self::Unsupported { subject: subject.to_string(), lacks }
    }
}

/// What would bring a job within its memory budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Remedy {
    #[error("use landmarks or a larger budget")]
    Landmarks,
    #[error("use fewer landmarks or a larger budget")]
    FewerLandmarks,
    #[error("use fewer atoms or a larger budget")]
    FewerAtoms,
    #[error("use a coarser level, landmarks or a larger budget")]
    CoarserLevel,
    #[error("use a larger budget")]
    LargerBudget,
    #[error("pass the samples in batches")]
    Batches,
}

/// Formats `bytes`, rounded up if it would otherwise print the same as the smaller `budget`.
fn size_above(bytes: u64, budget: u64) -> String {
    let is_close = size(bytes, f64::round) == size(budget, f64::floor);
    size(bytes, if is_close { f64::ceil } else { f64::round })
}

/// A size to two decimals.
fn size(bytes: u64, round: fn(f64) -> f64) -> String {
    let power = (bytes.max(1).ilog2() / 10).clamp(1, 3);
    let units = round(100.0 * bytes as f64 / f64::from(1 << (10 * power))) / 100.0;
    format!("{units:.2} {}", ["KiB", "MiB", "GiB"][power as usize - 1])
}
