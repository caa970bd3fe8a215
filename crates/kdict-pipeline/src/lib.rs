//! A kernel classifier that chooses its own settings, with image features and cross-validation.
//!
//! ```
//! use kdict_pipeline::Auto;
//! use kernel_core::DMatrix;
//!
//! // Three bands along the first feature. The second is noise in much larger units.
//! let labels: Vec<usize> = (0..150).map(|sample| sample / 50).collect();
//! let samples = DMatrix::from_fn(2, 150, |feature, sample| match feature {
//!     0 => sample as f64 / 50.0,
//!     _ => 1000.0 * (sample as f64).sin(),
//! });
//!
//! let tuned = Auto::default().fit(&samples, &labels)?;
//! assert!(tuned.choices.validation.accuracy > 0.95);
//! let unseen = DMatrix::from_column_slice(2, 1, &[1.5, 300.0]);
//! assert_eq!(tuned.predictor.predict(&unseen)?, [1]);
//! # Ok::<(), kernel_core::Error>(())
//! ```

mod auto;
mod chain;
mod encode;
mod file;
mod folds;
mod kernel;
mod lookup;
mod memory;
mod metrics;
mod pipeline;
mod predictor;
mod spec;

pub use auto::{
    Auto, Choices, ClassWeights, Features, HeldOut, RuleKind, Share, Tuned, Validation,
};
pub use chain::{Chain, Stage};
pub use encode::Encoder;
pub use file::{FORMAT_VERSION, FileError};
pub use folds::{CrossValidated, CrossValidation, Fold, FoldScores};
pub use kdict::{Data, Targets};
pub use kdict_data::{ColumnKind, Schema};
pub use kdict_image::{ImageFeatures, ImageShape, PixelOrder};
pub use kernel::{AnyKernel, rounded};
pub use memory::memory_budget;
pub use metrics::{Answers, CalibrationBin, ClassScores, Evaluation, ValueScores};
pub use pipeline::{
    AnyPipeline, Atoms, Kind, Metadata, Method, Model, Pipeline, Precision, Settings,
};
pub use predictor::{Expert, Member, Predictor};
pub use spec::{CodingSpec, Idle, KernelName, KernelSpec, Spec, Start};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
