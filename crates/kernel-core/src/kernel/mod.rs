//! The [`Kernel`] trait and the Mercer kernels.

mod combine;
mod distance;
mod gaussian;
mod inner;
mod panels;
mod precomputed;
mod wide;

use std::ops::Range;

pub use combine::{Normalised, Product, Sum};
pub use distance::{ChiSquared, Gaussian, Intersection, Laplacian, Matern};
pub use inner::{Linear, Polynomial};
use nalgebra::DMatrix;
pub use panels::Panels;
pub use precomputed::Precomputed;
pub(crate) use wide::wide_gram;

use crate::{Columns, ColumnsMut, Real, Result, View, ViewMut, WaveletKernel};

/// Kernel matrices are computed in square tiles of this side, which stay in cache.
pub const TILE: usize = 192;

/// An inner product in some feature space: k(x, y) = ⟨Φ(x), Φ(y)⟩.
///
/// Only [`eval`](Self::eval) is required. It must be symmetric and positive semidefinite.
///
/// ```
/// use kernel_core::{DMatrix, Kernel, gram};
///
/// #[derive(Clone)]
/// struct Cauchy;
///
/// impl Kernel<f64> for Cauchy {
///     fn eval(&self, x: &[f64], y: &[f64]) -> f64 {
///         1.0 / (1.0 + x.iter().zip(y).map(|(a, b)| (a - b).powi(2)).sum::<f64>())
///     }
/// }
///
/// let matrix = gram(&Cauchy, &DMatrix::from_row_slice(1, 2, &[0.0, 2.0]))?;
/// assert_eq!(matrix[(0, 1)], 0.2);
/// # Ok::<(), kernel_core::Error>(())
/// ```
pub trait Kernel<T: Real>: Clone + Send + Sync + 'static {
    /// k(x, y) for two samples of equal length.
    fn eval(&self, x: &[T], y: &[T]) -> T;

    /// k(x, x), for kernels that know a shorter way.
    fn diagonal(&self, x: &[T]) -> T {
        self.eval(x, x)
    }

    /// Checks the settings, and chooses those that were left open from the training samples.
    /// Fitting a fitted kernel changes nothing.
    fn fit(&self, _samples: View<T>) -> Result<Self> {
        Ok(self.clone())
    }

    /// Refuses samples outside the kernel's domain. They are known to be finite.
    fn check(&self, _samples: View<T>) -> Result<()> {
        Ok(())
    }

    /// Which formula this is, if it is one that opens a shorter way. A wrapper forwards it.
    fn form(&self) -> Form<'_> {
        Form::Other
    }

    /// Whether k(x, y) = xᵀy, which lets models work on the samples themselves.
    fn is_linear(&self) -> bool {
        matches!(self.form(), Form::Linear)
    }

    /// Does, once, the work on `samples` that all tiles against them share.
    /// By default tiles call [`eval`](Self::eval) on each pair.
    fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
        Box::new(Pairwise { kernel: self.clone(), samples: samples.copied() })
    }
}

/// The formulas that models treat specially. See [`Kernel::form`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Form<'a> {
    /// The samples are their own features.
    Linear,
    /// Pre-images can follow the gradient.
    Gaussian(Gaussian),
    /// Pre-images can follow the gradient.
    Polynomial(Polynomial),
    /// In few dimensions the features are sparse.
    Wavelet(&'a WaveletKernel),
    /// The samples stand for no points.
    Precomputed,
    /// Only the kernel's values are known.
    Other,
}

/// Samples that are ready to be compared with others. See [`Kernel::prepare`].
pub trait Prepared<T: Real>: Send + Sync {
    /// Does the shared work on `others`, and returns what computes the tiles.
    fn against<'a>(&'a self, others: View<'a, T>) -> Tiles<'a, T>;
}

/// `tiles(rows, columns, out)` overwrites `out` with k(prepared\[rows\], others\[columns\]).
/// `rows` is one of [`tile_ranges`] over the prepared samples.
pub type Tiles<'a, T> = Box<dyn Fn(Range<usize>, Range<usize>, ViewMut<T>) + Sync + 'a>;

/// `0..count` in pieces of [`TILE`].
pub fn tile_ranges(count: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(TILE).map(move |start| start..count.min(start + TILE))
}

struct Pairwise<T: Real, K> {
    kernel: K,
    samples: DMatrix<T>,
}

impl<T: Real, K: Kernel<T>> Prepared<T> for Pairwise<T, K> {
    fn against<'a>(&'a self, others: View<'a, T>) -> Tiles<'a, T> {
        Box::new(move |rows, columns, mut out| {
            for (place, other) in columns.enumerate() {
                for (value, sample) in out.col_mut(place).iter_mut().zip(rows.clone()) {
                    *value = self.kernel.eval(self.samples.col(sample), others.col(other));
                }
            }
        })
    }
}
