//! The way back from feature space: for a vector Ψ, a point z whose Φ(z) is near it.

mod descent;
mod neighbours;

use nalgebra::DMatrix;

use self::descent::Smooth;
use crate::kernel::Form;
use crate::linalg::{product, zeros};
use crate::{Basis, Columns, Error, Expansion, Kernel, Real, Result, View, check, parallel};

/// Vectors are handled this many at a time, which bounds the memory.
const BATCH: usize = 64;

/// A pre-image of each of `vectors`, as columns. See [`Preimages`].
///
/// ```
/// use kernel_core::{Basis, DMatrix, Expansion, Gaussian, preimages};
///
/// let basis = Basis::new(&Gaussian::with_width(9.0), DMatrix::from_row_slice(1, 2, &[1.0, 3.0]))?;
/// let mean = Expansion::new(basis, Some(DMatrix::from_element(2, 1, 0.5_f64)))?;
/// assert!((preimages(&mean)?[0] - 2.0).abs() < 1e-6);
/// # Ok::<(), kernel_core::Error>(())
/// ```
pub fn preimages<T: Real, K: Kernel<T>>(vectors: &Expansion<T, K>) -> Result<DMatrix<T>> {
    if vectors.coefficients().is_none() {
        return Ok(vectors.basis().samples().clone());
    }
    Preimages::new(vectors)?.find(&DMatrix::identity(vectors.count(), vectors.count()))
}

/// Finds pre-images of combinations of some vectors in feature space.
///
/// - Under the linear kernel they are exact.
/// - Under any other, the samples nearest to Ψ in feature space are averaged, with the weights
///   whose average in feature space is nearest to Ψ. The result stays in the samples' convex hull.
/// - Under the Gaussian and polynomial kernels, ‖Φ(z) − Ψ‖ is then minimised by a damped
///   fixed-point iteration (Mika et al., 1999), from that average and from two other starts.
#[derive(Clone, Debug)]
pub struct Preimages<T: Real, K> {
    basis: Basis<T, K>,
    /// The vectors as combinations of the samples, if they are known in that form.
    coefficients: Option<DMatrix<T>>,
    /// The inner products of the vectors (rows) with the samples (columns).
    products: DMatrix<T>,
    diagonal: Vec<T>,
}

impl<T: Real, K: Kernel<T>> Preimages<T, K> {
    /// Prepares for combinations of `vectors`.
    pub fn new(vectors: &Expansion<T, K>) -> Result<Self> {
        let (basis, count) = (vectors.basis().clone(), vectors.count());
        let products = match basis.kernel().form() {
            Form::Linear => zeros(count, basis.samples().ncols()),
            _ => vectors.project(basis.samples())?,
        };
        let coefficients = vectors.coefficients().cloned();
        let coefficients = Some(coefficients.unwrap_or_else(|| DMatrix::identity(count, count)));
        Ok(Self { coefficients, ..Self::from_products(basis, products)? })
    }

    /// Prepares for vectors that are known only by their inner `products` (a row each) with the
    /// samples of `basis`. Their pre-images are averages of those samples.
    pub fn from_products(basis: Basis<T, K>, products: DMatrix<T>) -> Result<Self> {
        let (kernel, samples) = (basis.kernel(), basis.samples());
        if matches!(kernel.form(), Form::Precomputed) {
            return Err(Error::unsupported("a precomputed kernel", "pre-images"));
        }
        check::size("columns of inner products", samples.ncols(), products.ncols())?;
        check::finite("inner products", &products)?;
        let diagonal = (0..samples.ncols()).map(|i| kernel.diagonal(samples.col(i))).collect();
        Ok(Self { basis, coefficients: None, products, diagonal })
    }

    /// A pre-image for each column of `weights`, which has a row for each vector.
    pub fn find(&self, weights: &impl Columns<T>) -> Result<DMatrix<T>> {
        check::size("rows of weights", self.products.nrows(), weights.whole().nrows())?;
        check::values("weights", weights)?;
        let (weights, features) = (weights.whole(), self.basis.samples().nrows());
        let mut points = zeros(features, weights.ncols());
        let batches = points.as_mut_slice().chunks_mut(features * BATCH).enumerate();
        parallel::try_map(batches, |(index, points)| -> Result<()> {
            let found = self.find_batch(weights.columns(index * BATCH, points.len() / features))?;
            points.copy_from_slice(found.as_slice());
            Ok(())
        })?;
        Ok(points)
    }

    fn find_batch(&self, weights: View<T>) -> Result<DMatrix<T>> {
        let (form, samples) = (self.basis.kernel().form(), self.basis.samples());
        if let (Form::Linear, Some(coefficients)) = (form, &self.coefficients) {
            return Ok(product(samples, &product(coefficients, &weights)));
        }
        let products = product(self.products.t(), &weights);
        let (averages, nearest) = neighbours::interpolate(&self.basis, &self.diagonal, &products)?;
        let (Some(smooth), Some(coefficients)) = (Smooth::of(form), &self.coefficients) else {
            return Ok(averages);
        };
        let targets = product(coefficients, &weights);
        let heaviest: Vec<usize> = targets.column_iter().map(|target| target.imax()).collect();
        let starts = [averages, samples.gather(&nearest), samples.gather(&heaviest)];
        Ok(smooth.best_descent(&self.basis, &targets, starts))
    }
}
