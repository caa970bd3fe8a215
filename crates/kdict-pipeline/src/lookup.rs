//! New samples under a precomputed kernel.

use kernel_core::{DMatrix, Error, Precomputed, Real, Result, View, check};

/// What a precomputed training matrix says of a new sample's k(x, x).
#[derive(Clone, Copy, Debug)]
pub struct Lookup {
    pub(crate) mean_diagonal: f64,
    pub(crate) constant_diagonal: bool,
}

impl Lookup {
    pub(crate) fn of<T: Real>(gram: View<T>) -> Self {
        let diagonal = (0..gram.ncols()).map(|index| gram[(index, index)].wide());
        let mean = diagonal.clone().map(|value| value / gram.ncols() as f64).sum::<f64>();
        // Loose enough for a matrix that was computed in single precision.
        let constant = diagonal.clone().all(|value| (value - mean).abs() <= 1e-5 * mean.abs());
        Self { mean_diagonal: mean, constant_diagonal: constant }
    }

    pub(crate) fn unseen<T: Real>(
        self,
        known: usize,
        samples: View<T>,
        exact: bool,
    ) -> Result<DMatrix<T>> {
        if samples.nrows() == known + 1 {
            let diagonal: Vec<T> = samples.row(known).iter().copied().collect();
            return Precomputed::unseen(&samples.rows(0, known), &diagonal);
        }
        check::size("kernel values per sample", known, samples.nrows())?;
        if exact && !self.constant_diagonal {
            return Err(Error::NoDiagonal { values: known });
        }
        Precomputed::unseen(&samples, &vec![T::of(self.mean_diagonal); samples.ncols()])
    }
}
