//! The papers' experiments, their rival methods, and the reports.
//!
//! An [`Experiment`] takes [`Draw`]s from a [`Protocol`], has its [`Context`] measure each
//! [`Contender`] on them, and hands the [`Row`]s back in a [`Section`] of the report.
//!
//! ```
//! use bench_suite::methods::Svm;
//! use bench_suite::{Context, Data, Entry, Protocol};
//! use kernel_core::Gaussian;
//!
//! let context = Context::new(Data::default(), false);
//! let draws = Protocol::DIGITS.draws(&context)?;
//! let row = context.measure(&draws, &Entry::new("svm", Svm::validated(Gaussian::default())))?;
//! assert!(row.mean() > Some(97.0));
//! # Ok::<(), anyhow::Error>(())
//! ```

mod context;
mod data;
pub mod experiments;
pub mod methods;
mod protocol;
pub mod report;
mod row;
mod samples;
pub mod statistics;

pub use context::{Context, Entry};
pub use data::{Data, Images, Source};
pub use experiments::{Experiment, Group};
pub use methods::{Contender, Fitted};
pub use protocol::{Draw, Protocol};
pub use report::{Figure, Section};
pub use row::{Row, Trial};
pub use samples::{Samples, Split};

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
