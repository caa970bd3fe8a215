//! The three forms that principal axes take.

use kernel_core::linalg::{multiply_tile, zeros};
use kernel_core::{
    Columns, ColumnsMut, DMatrix, Expansion, Kernel, Real, Result, View, ViewMut, check,
};
use rayon::prelude::*;

use crate::sparse::SparseAxes;

/// The unit axes in feature space and, after them, the training samples' mean.
#[derive(Clone, Debug)]
pub(crate) enum Axes<T: Real, K> {
    /// Combinations of the training samples, or of landmarks.
    Samples(Expansion<T, K>),
    /// Directions in the space of the samples. Its origin is moved to their `mean`, so the last
    /// direction is zero.
    Linear { mean: DMatrix<T>, directions: DMatrix<T> },
    /// Combinations of wavelet features.
    Sparse(SparseAxes<T>),
}

impl<T: Real, K: Kernel<T>> Axes<T, K> {
    /// The samples that the axes refer to.
    pub fn samples(&self) -> &DMatrix<T> {
        match self {
            Self::Samples(expansion) => expansion.basis().samples(),
            Self::Linear { mean, .. } => mean,
            Self::Sparse(axes) => axes.samples(),
        }
    }

    /// A column for each axis, and one for the mean.
    pub fn weights(&self) -> DMatrix<T> {
        match self {
            Self::Samples(expansion) => expansion.coefficients().cloned().unwrap_or_default(),
            Self::Linear { directions, .. } => directions.clone(),
            Self::Sparse(axes) => axes.weights(),
        }
    }

    /// The inner products of the axes and the mean (rows) with `samples` (columns).
    pub fn responses(&self, samples: View<T>) -> Result<DMatrix<T>> {
        match self {
            Self::Samples(expansion) => expansion.project(&samples),
            Self::Linear { mean, directions } => {
                check::samples(mean.nrows(), &samples)?;
                Ok(project_centred(directions, mean.as_slice(), samples))
            }
            Self::Sparse(axes) => axes.responses(samples),
        }
    }

    /// The squared length of a checked sample in feature space.
    pub fn squared_length(&self, kernel: &K, sample: &[T]) -> T {
        match self {
            Self::Linear { mean, .. } => {
                sample.iter().zip(mean).map(|(&value, &mean)| (value - mean).powi(2)).sum()
            }
            _ => kernel.diagonal(sample),
        }
    }
}

/// Subtracts `vector` from each column, as far as it reaches.
pub(crate) fn subtract_from_columns<T: Real>(matrix: &mut DMatrix<T>, vector: &[T]) {
    let rows = matrix.nrows().max(1);
    for column in matrix.as_mut_slice().chunks_exact_mut(rows) {
        column.iter_mut().zip(vector).for_each(|(value, &amount)| *value -= amount);
    }
}

/// The first `rows` rows of `matrix`, in its own memory.
pub(crate) fn top_rows<T: Real>(matrix: DMatrix<T>, rows: usize) -> DMatrix<T> {
    let (stride, columns) = matrix.shape();
    let mut values: Vec<T> = matrix.data.into();
    for column in 1..columns {
        values.copy_within(column * stride..column * stride + rows, column * rows);
    }
    values.truncate(rows * columns);
    DMatrix::from_vec(rows, columns, values)
}

/// `directionsᵀ (samples − mean)`. Subtracting first keeps the digits of data far from the origin.
pub(crate) fn project_centred<T: Real>(
    directions: &DMatrix<T>,
    mean: &[T],
    samples: View<T>,
) -> DMatrix<T> {
    const BATCH: usize = 512;
    let rows = directions.ncols();
    let mut out = zeros(rows, samples.ncols());
    out.as_mut_slice().par_chunks_mut(rows.max(1) * BATCH).enumerate().for_each(|(index, out)| {
        let mut centred = samples.columns(index * BATCH, out.len() / rows).copied();
        subtract_from_columns(&mut centred, mean);
        let mut out = ViewMut::from_slice(out, rows, centred.ncols());
        multiply_tile(&mut out.whole_mut(), false, directions.t(), &centred);
    });
    out
}
