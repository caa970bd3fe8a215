//! The explicit features of a wavelet kernel in few dimensions.
//!
//! All samples in one cell of the level's grid have the same few non-zero features. So samples are
//! sorted into [`Cells`], the features that occur get a [`Numbering`], and a [`Design`] multiplies
//! by them. Only occupied cells take memory. The arithmetic is in `f64`.

mod cells;
mod design;
mod numbering;
mod scatter;

pub(crate) use cells::Cells;
pub(crate) use design::Design;
use kernel_core::linalg::{block_rows, zeros};
use kernel_core::{
    Columns, DMatrix, Error, Kernel, Real, Result, View, WaveletKernel, check, parallel,
};
pub(crate) use numbering::{Numbering, features_per_sample};
pub(crate) use scatter::Scatter;

/// Weights are multiplied in rows of this many.
const LINE: usize = block_rows::<f64>();

/// The transpose of `weights`, with zeros up to whole lines of rows and in one more column.
/// That column stands for every feature that has no number.
pub(crate) fn padded_rows<T: Real>(weights: &impl Columns<T>) -> DMatrix<f64> {
    let (features, count) = weights.whole().shape();
    let mut rows = zeros(count.next_multiple_of(LINE).max(LINE), features + 1);
    for axis in 0..count {
        for (feature, weight) in weights.col(axis).iter().enumerate() {
            rows[(axis, feature)] = weight.wide();
        }
    }
    rows
}

/// Vectors in the feature space of a wavelet kernel.
#[derive(Clone, Debug)]
pub(crate) struct SparseAxes<T: Real> {
    kernel: WaveletKernel,
    /// Samples whose cells, in order, gave the features their numbers.
    samples: DMatrix<T>,
    numbering: Numbering,
    count: usize,
    /// The weights as [`padded_rows`].
    rows: DMatrix<f64>,
}

impl<T: Real> SparseAxes<T> {
    pub fn new(
        kernel: &WaveletKernel,
        samples: DMatrix<T>,
        numbering: Numbering,
        weights: &DMatrix<T>,
    ) -> Self {
        Self {
            kernel: kernel.clone(),
            samples,
            numbering,
            count: weights.ncols(),
            rows: padded_rows(weights),
        }
    }

    pub fn from_parts(
        kernel: &WaveletKernel,
        samples: DMatrix<T>,
        weights: &DMatrix<T>,
    ) -> Result<Self> {
        let (mut numbering, found) = (Numbering::new(kernel, samples.nrows())?, weights.nrows());
        let what = "rows of weights";
        numbering
            .number(&Cells::new(kernel, samples.whole()), |features| features <= found)
            .map_err(|expected| Error::Shape { what, expected, found })?;
        check::size(what, numbering.len(), found)?;
        Ok(Self::new(kernel, samples, numbering, weights))
    }

    pub fn samples(&self) -> &DMatrix<T> {
        &self.samples
    }

    /// A column for each vector, and a row for each feature.
    pub fn weights(&self) -> DMatrix<T> {
        DMatrix::from_fn(self.numbering.len(), self.count, |feature, axis| {
            T::of(self.rows[(axis, feature)])
        })
    }

    /// The inner products of the vectors (rows) with `samples` (columns).
    pub fn responses(&self, samples: View<T>) -> Result<DMatrix<T>> {
        /// Enough samples to share the look-up of their cells, and few enough to stay in cache.
        const BATCH: usize = 8192;
        check::samples(self.samples.nrows(), &samples)?;
        self.kernel.check(samples)?;
        let mut out = zeros(self.count, samples.ncols());
        parallel::chunks(out.as_mut_slice(), (self.count * BATCH, 1), |index, out| {
            let batch = samples.columns(index * BATCH, out.len() / self.count);
            let cells = Cells::new(&self.kernel, batch);
            let design = Design::new(
                &self.kernel,
                batch,
                &cells,
                self.numbering.find(&cells),
                self.numbering.len(),
            );
            out.copy_from_slice(
                cells.in_given_order::<T>(&design.project(&self.rows), self.count).as_slice(),
            );
        });
        check::finite("scores", &out)?;
        Ok(out)
    }
}
