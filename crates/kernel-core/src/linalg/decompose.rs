//! Decompositions of symmetric matrices. Only the lower triangle counts.

use nalgebra::DMatrix;

use super::{Operand, mirror_lower};
use crate::{Columns, ColumnsMut, Error, Real, Result, ViewMut, check, parallel};

/// Eigenvalues from the largest down, and their unit eigenvectors.
#[derive(Clone, Debug)]
pub struct Eigen<T: Real> {
    /// The eigenvalues, falling.
    pub values: Vec<T>,
    /// A column for each eigenvalue.
    pub vectors: DMatrix<T>,
}

/// All eigenpairs of a symmetric matrix.
pub fn symmetric_eigen<T: Real>(matrix: &impl Columns<T>) -> Result<Eigen<T>> {
    check::size("columns in a square matrix", matrix.whole().nrows(), matrix.whole().ncols())?;
    check::finite("entries of the matrix", matrix)?;
    let size = matrix.whole().nrows();
    // The solvers square the entries, so bring them near 1 by an exact power of two.
    let largest = matrix.whole().iter().fold(T::SMALLEST, |most, value| most.max(value.abs()));
    let unit = T::of(largest.wide().log2().floor().exp2());
    let mut scaled = matrix.copied();
    scaled /= unit;
    let (values, vectors) =
        T::eigen(scaled).ok_or(Error::NotConverged { found: 0, wanted: size })?;
    let falling: Vec<usize> = (0..size).rev().collect();
    let values = falling.iter().map(|&index| values[index] * unit).collect();
    Ok(Eigen { values, vectors: vectors.gather(&falling) })
}

/// A positive definite matrix as L Lᵀ, with L lower triangular.
#[derive(Clone, Debug)]
pub struct Cholesky<T: Real> {
    lower: DMatrix<T>,
}

impl<T: Real> Cholesky<T> {
    /// Factorises `matrix` in its own memory.
    pub fn new(matrix: DMatrix<T>) -> Result<Self> {
        check::size("columns in a square matrix", matrix.nrows(), matrix.ncols())?;
        let lower = T::cholesky(matrix).ok_or(Error::NotPositiveDefinite)?;
        Ok(Self::from_lower(lower))
    }

    /// Takes the lower triangle of `lower` as L.
    pub fn from_lower(mut lower: DMatrix<T>) -> Self {
        for column in 1..lower.ncols() {
            lower.col_mut(column)[..column].fill(T::ZERO);
        }
        Self { lower }
    }

    /// L.
    pub fn lower(&self) -> &DMatrix<T> {
        &self.lower
    }

    /// L⁻¹. The squared lengths of its columns are the diagonal of the matrix's inverse.
    pub fn inverse_lower(&self) -> DMatrix<T> {
        self.inverse_of_last(self.lower.nrows())
    }

    /// (L Lᵀ)⁻¹.
    pub fn inverse(&self) -> DMatrix<T> {
        let mut inverse = T::square_triangle(self.inverse_lower().whole());
        mirror_lower(&mut inverse);
        inverse
    }

    /// The last `size` rows and columns of L⁻¹.
    pub fn inverse_of_last(&self, size: usize) -> DMatrix<T> {
        let first = self.lower.nrows() - size;
        T::invert_triangle(self.lower.view_range(first.., first..))
    }

    /// Replaces `sides` by (L Lᵀ)⁻¹ `sides`.
    pub fn solve(&self, sides: &mut DMatrix<T>) {
        self.solve_lower(sides);
        self.solve_upper(sides);
    }

    /// Replaces `sides` by L⁻¹ `sides`.
    pub fn solve_lower(&self, sides: &mut DMatrix<T>) {
        solve_in_bands((&self.lower).into(), sides);
    }

    /// Replaces `sides` by L⁻ᵀ `sides`.
    pub fn solve_upper(&self, sides: &mut DMatrix<T>) {
        solve_in_bands(self.lower.t(), sides);
    }
}

fn solve_in_bands<T: Real>(triangle: Operand<T>, sides: &mut DMatrix<T>) {
    const BAND: usize = 384;
    let rows = sides.nrows().max(1);
    parallel::chunks(sides.as_mut_slice(), (rows * BAND, 1), |_, band| {
        let columns = band.len() / rows;
        T::solve_triangle(triangle, ViewMut::from_slice(band, rows, columns));
    });
}
