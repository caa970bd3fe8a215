//! The three forms that principal axes take.

use kernel_core::linalg::{multiply_tile, transposed, zeros};
use kernel_core::simd::{Pack, Simd};
use kernel_core::{
    Columns, ColumnsMut, DMatrix, Expansion, Kernel, Real, Result, View, ViewMut, check, dispatch,
    parallel,
};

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
                Ok(project_centred(directions.whole(), mean.as_slice(), samples))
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

/// How many samples of so many `features` stay in the processor's cache, and fill a product.
pub(crate) fn cached_samples(features: usize) -> usize {
    const NUMBERS: usize = 1 << 15;
    (NUMBERS / features.max(1)).clamp(96, 1536)
}

/// Writes `samples` less `centre` to the first rows and columns of `out`.
pub(crate) fn centre_into<T: Real>(out: &mut DMatrix<T>, samples: View<T>, centre: &[T]) {
    dispatch!(|simd| centre_with(simd, out, samples, centre));
}

#[inline(always)]
fn centre_with<T: Real, S: Simd>(simd: S, out: &mut DMatrix<T>, samples: View<T>, centre: &[T]) {
    let (lanes, rows) = (Pack::<T, S>::LEN, centre.len());
    let whole = rows / lanes * lanes;
    let last = Pack::load_some(simd, &centre[whole..]);
    for index in 0..samples.ncols() {
        let (out, sample) = (&mut out.col_mut(index)[..rows], &samples.col(index)[..rows]);
        for at in (0..whole).step_by(lanes) {
            (Pack::load(simd, &sample[at..]) - Pack::load(simd, &centre[at..]))
                .store(&mut out[at..]);
        }
        (Pack::load_some(simd, &sample[whole..]) - last).store_some(&mut out[whole..]);
    }
}

/// `directionsᵀ (samples − mean)`. Subtracting first keeps the digits of data far from the origin.
pub(crate) fn project_centred<T: Real>(
    directions: View<T>,
    mean: &[T],
    samples: View<T>,
) -> DMatrix<T> {
    let ((features, rows), directions) = (directions.shape(), transposed(&directions));
    let batch = cached_samples(features).min(samples.ncols());
    let mut out = zeros(rows, samples.ncols());
    parallel::map_with(
        out.as_mut_slice().chunks_mut((rows * batch).max(1)).enumerate(),
        || zeros(features, batch),
        |centred, (index, out)| {
            let count = out.len() / rows;
            centre_into(centred, samples.columns(index * batch, count), mean);
            let mut out = ViewMut::from_slice(out, rows, count);
            multiply_tile(&mut out, false, &directions, &centred.columns(0, count));
        },
    );
    out
}
