//! Kernels, their Gram matrices, and the linear algebra beneath them.
//!
//! Samples are the columns of a [`nalgebra`] matrix, in `f32` or `f64`. Work runs on the
//! current [`rayon`] thread pool.
//!
//! ```
//! use kernel_core::{DMatrix, Gaussian, gram};
//!
//! let points = DMatrix::from_column_slice(2, 3, &[0.0, 0.0, 1.0, 0.0, 0.0, 2.0]);
//! let matrix = gram(&Gaussian::with_width(1.0), &points)?;
//! assert!((matrix[(0, 1)] - f64::exp(-1.0)).abs() < 1e-15);
//! # Ok::<(), kernel_core::Error>(())
//! ```

mod basis;
pub mod batches;
pub mod check;
mod error;
mod expansion;
pub mod kernel;
mod landmarks;
pub mod linalg;
mod matrix;
mod minimise;
mod observer;
pub mod parallel;
mod preimage;
pub mod preprocess;
pub mod random;
mod real;
mod route;
pub mod simd;
pub mod wavelet;

pub use basis::{Basis, cross_gram, gram};
pub use error::{Error, Remedy, Result};
pub use expansion::Expansion;
pub use kernel::{
    ChiSquared, Gaussian, Intersection, Kernel, Laplacian, Linear, Matern, Normalised, Polynomial,
    Precomputed, Product, Sum,
};
pub use landmarks::{Landmarks, Sampler};
pub use matrix::{Columns, ColumnsMut, View, ViewMut};
pub use minimise::minimise;
pub use nalgebra::{self, DMatrix};
pub use observer::{Observer, Silent};
pub use preimage::{Preimages, preimages};
pub use real::Real;
pub use route::{DEFAULT_MEMORY, Route};
pub use wavelet::{Band, Grid, LearnedScales, LevelSum, Morlet, Scales, Wavelet, WaveletKernel};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
