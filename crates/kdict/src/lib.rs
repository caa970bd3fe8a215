//! Kernel dictionary learning: K-SVD, kernel K-SVD, and the non-linear discriminative dictionaries
//! (NLDD) of Shrivastava, Nguyen, Patel and Chellappa. Equation numbers are that paper's.
//!
//! Samples are columns. With the [`Linear`] kernel, [`KSvd`] is plain K-SVD and [`Nldd`] is the
//! linear model of section 2.1. [`Online`] learns plain atoms from a stream of samples.
//!
//! ```
//! use kdict::{DMatrix, Gaussian, Nldd};
//!
//! // Two rings, one inside the other.
//! let labels: Vec<usize> = (0..200).map(|index| index % 2).collect();
//! let x = DMatrix::from_fn(2, 200, |axis, index| {
//!     let angle = index as f64 + axis as f64 * std::f64::consts::FRAC_PI_2;
//!     (1 + labels[index]) as f64 * angle.cos()
//! });
//!
//! let model = Nldd::new(Gaussian::with_width(0.5)).atoms_per_class(20).seed(7).fit(&x, &labels)?;
//! let unseen = DMatrix::from_column_slice(2, 2, &[0.0, 1.1, -1.9, 0.0]);
//! assert_eq!(model.predict(&unseen)?, [0, 1]);
//! # Ok::<(), kdict::Error>(())
//! ```

mod calibration;
mod classes;
mod classifier;
mod data;
mod dct;
mod dictionary;
mod embedding;
mod head;
mod ksvd;
mod nldd;
mod online;
mod readout;
pub mod ridge;
mod rule;
mod space;
pub mod trained;
mod training;
mod update;

pub use calibration::{Calibration, boosts};
pub use classes::Classes;
pub use classifier::Classifier;
pub use data::{Data, Targets};
pub use dct::overcomplete_dct;
pub use dictionary::Dictionary;
pub use head::{Head, Scorer};
pub use kernel_core::{
    self, ChiSquared, DMatrix, Error, Gaussian, Intersection, Kernel, Landmarks, Laplacian, Linear,
    Observer, Polynomial, Precomputed, Real, Result, Route,
};
pub use ksvd::{KSvd, KSvdModel};
pub use nldd::{Nldd, Objective, Pool};
pub use online::{Online, OnlineLearner, OnlineState};
pub use readout::ReadOut;
pub use rule::Rule;
pub use sparse_pursuit::{self, Code, Coder, Lasso, Pursuit, Selection};
pub use training::default_sparsity;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
