//! Samples, sorted by the cell that they lie in.

use foldhash::HashMap;
use kernel_core::linalg::zeros;
use kernel_core::{Columns, DMatrix, Real, View, WaveletKernel, parallel};

/// The occupied cells, in the order in which the samples first reach them.
pub(crate) struct Cells {
    /// Each cell's whole-numbered coordinates, as a column.
    corners: DMatrix<f64>,
    /// The samples, a cell after another.
    pub(super) order: Vec<usize>,
    /// Each sample's place in `order`.
    ranks: Vec<usize>,
    /// Where each cell begins in `order`, and where the last one ends.
    pub(super) starts: Vec<usize>,
}

impl Cells {
    pub fn new<T: Real>(kernel: &WaveletKernel, samples: View<T>) -> Self {
        let ((dimensions, count), unit) = (samples.shape(), kernel.cells_per_unit());
        // Adding zero turns −0 into 0.
        let corner =
            |axis: usize, sample: usize| (samples[(axis, sample)].wide() * unit).floor() + 0.0;

        // Each axis splits the groups that the axes before it made.
        let (mut groups, mut cells) = (vec![0; count], 0);
        for axis in 0..dimensions {
            let mut known = HashMap::default();
            for (sample, group) in groups.iter_mut().enumerate() {
                let next = known.len();
                *group = *known.entry((*group, corner(axis, sample).to_bits())).or_insert(next);
            }
            cells = known.len();
        }

        let mut starts = vec![0; cells + 1];
        groups.iter().for_each(|&cell| starts[cell + 1] += 1);
        (0..cells).for_each(|cell| starts[cell + 1] += starts[cell]);
        let (mut free, mut order, mut ranks) = (starts.clone(), vec![0; count], groups);
        for (sample, slot) in ranks.iter_mut().enumerate() {
            let cell = *slot;
            (*slot, order[free[cell]]) = (free[cell], sample);
            free[cell] += 1;
        }
        let corners =
            DMatrix::from_fn(dimensions, cells, |axis, cell| corner(axis, order[starts[cell]]));
        Self { corners, order, ranks, starts }
    }

    /// The number of occupied cells.
    pub fn len(&self) -> usize {
        self.corners.ncols()
    }

    pub(super) fn corner(&self, cell: usize) -> &[f64] {
        self.corners.col(cell)
    }

    /// The first sample of each cell.
    pub fn first_samples(&self) -> impl Iterator<Item = usize> {
        self.starts[..self.len()].iter().map(|&start| self.order[start])
    }

    /// The first `rows` rows of a matrix with a column per sorted sample, unsorted again.
    pub fn in_given_order<T: Real>(&self, sorted: &DMatrix<f64>, rows: usize) -> DMatrix<T> {
        let mut out = zeros(rows, self.ranks.len());
        parallel::chunks(out.as_mut_slice(), (rows, 4096), |sample, out| {
            let rank = self.ranks[sample];
            out.iter_mut().zip(sorted.col(rank)).for_each(|(out, &value)| *out = T::of(value));
        });
        out
    }
}
