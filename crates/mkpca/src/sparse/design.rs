//! The sparse matrix Z of features by samples, held as its factors.

use std::ops::Range;

use kernel_core::linalg::{Operator, zeros};
use kernel_core::wavelet::Factors;
use kernel_core::{
    Band, Columns, ColumnsMut, DMatrix, Real, View, WaveletKernel, dispatch, parallel,
};

use super::{Cells, LINE};

/// Z, with its columns in the order of the cells.
pub(crate) struct Design<'a> {
    cells: &'a Cells,
    factors: Factors<f64>,
    /// The numbers of each cell's features.
    places: Vec<u32>,
    /// The number of rows of Z.
    features: usize,
    width: usize,
    /// Those of a cell's features that the detail band leaves out: the products of φ alone.
    left_out: Vec<usize>,
}

impl<'a> Design<'a> {
    pub fn new<T: Real>(
        kernel: &WaveletKernel,
        samples: View<T>,
        cells: &'a Cells,
        places: Vec<u32>,
        features: usize,
    ) -> Self {
        let (dimensions, count) = samples.shape();
        let sorted = DMatrix::from_fn(dimensions, count, |axis, rank| {
            samples[(axis, cells.order[rank])].wide()
        });
        let (support, width) = (kernel.wavelet.support(), kernel.functions_per_coordinate());
        let mut left_out = if kernel.band == Band::Detail { vec![0] } else { Vec::new() };
        for _ in 0..dimensions {
            left_out =
                left_out.iter().flat_map(|stem| stem * width..stem * width + support).collect();
        }
        let factors = Factors::new(kernel, sorted.whole());
        Self { cells, factors, places, features, width, left_out }
    }

    /// The number of features of one sample.
    pub(super) fn per_sample(&self) -> usize {
        self.places.len() / self.cells.len()
    }

    /// The columns `range` in runs of one cell, each with the numbers of its features.
    pub(super) fn runs(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, &[u32])> {
        let first = self.cells.starts.partition_point(|&start| start <= range.start) - 1;
        let places = self.places.chunks_exact(self.per_sample()).skip(first);
        let runs = self.cells.starts[first..].windows(2).take_while(move |run| run[0] < range.end);
        runs.map(move |run| run[0].max(range.start)..run[1].min(range.end)).zip(places)
    }

    /// Writes the non-zero features of a column.
    #[inline(always)]
    pub(super) fn fill(&self, column: usize, out: &mut [f64]) {
        out[0] = self.factors.scale(column);
        let mut stems = 1;
        for values in self.factors.values(column).chunks_exact(self.width) {
            // From the back, so that no stem is overwritten before it is used.
            for stem in (0..stems).rev() {
                let factor = out[stem];
                for (out, value) in out[stem * self.width..].iter_mut().zip(values) {
                    *out = factor * value;
                }
            }
            stems *= self.width;
        }
        self.left_out.iter().for_each(|&feature| out[feature] = 0.0);
    }

    /// `weights * Z`, for weights in whole lines of rows.
    pub fn project(&self, weights: &DMatrix<f64>) -> DMatrix<f64> {
        const BATCH: usize = 1024;
        let rows = weights.nrows();
        let mut out = zeros(rows, self.size());
        parallel::chunks(out.as_mut_slice(), (rows * BATCH, 1), |index, out| {
            let (first, mut features) = (index * BATCH, vec![0.0; self.per_sample()]);
            dispatch!(|_simd| for (run, places) in self.runs(first..first + out.len() / rows) {
                for column in run {
                    self.fill(column, &mut features);
                    combine_columns(
                        weights,
                        places,
                        &features,
                        &mut out[(column - first) * rows..][..rows],
                    );
                }
            });
        });
        out
    }

    /// `weights * Zᵀ`, for weights in whole lines of rows.
    pub fn combine(&self, weights: &DMatrix<f64>) -> DMatrix<f64> {
        let (mut out, mut features) =
            (zeros(weights.nrows(), self.features), vec![0.0; self.per_sample()]);
        dispatch!(|_simd| for (run, places) in self.runs(0..self.size()) {
            for column in run {
                self.fill(column, &mut features);
                let lines = weights.col(column).as_chunks::<LINE>().0;
                for (&place, &feature) in places.iter().zip(&features) {
                    let sums = out.col_mut(place as usize).as_chunks_mut::<LINE>().0;
                    for (sum, line) in sums.iter_mut().zip(lines) {
                        *sum = add_line(*sum, feature, line);
                    }
                }
            }
        });
        out
    }
}

/// The kernel matrix Zᵀ Z.
impl Operator<f64> for Design<'_> {
    fn size(&self) -> usize {
        self.cells.order.len()
    }

    fn apply(&self, vectors: &DMatrix<f64>) -> DMatrix<f64> {
        self.project(&self.combine(vectors))
    }
}

/// `out` = the columns `places` of `matrix`, times their `factors`, added up.
#[inline(always)]
pub(super) fn combine_columns(
    matrix: &DMatrix<f64>,
    places: &[u32],
    factors: &[f64],
    out: &mut [f64],
) {
    let (lines, stride) = (matrix.as_slice().as_chunks::<LINE>().0, matrix.nrows() / LINE);
    for (line, out) in out.as_chunks_mut::<LINE>().0.iter_mut().enumerate() {
        let mut sum = [0.0; LINE];
        for (&place, &factor) in places.iter().zip(factors) {
            sum = add_line(sum, factor, &lines[place as usize * stride + line]);
        }
        *out = sum;
    }
}

#[inline(always)]
fn add_line(mut sum: [f64; LINE], factor: f64, line: &[f64; LINE]) -> [f64; LINE] {
    for lane in 0..LINE {
        sum[lane] += factor * line[lane];
    }
    sum
}
