//! Weighted ridge regression on any targets, with leave-one-out scores in closed form.
//!
//! [`Solution::exact`] takes every sample as an atom, and [`Moments`] takes any atoms.

mod exact;
mod goals;
mod moments;

pub use goals::Goals;
use kernel_core::{Columns, DMatrix, Kernel, Real};
pub use moments::{Moments, best_ridge};

/// A solved regression: the scores are `weights`ᵀ · responses + `offsets`.
#[derive(Clone, Debug)]
pub struct Solution {
    /// A row for each atom and a column for each output.
    pub weights: DMatrix<f64>,
    /// One for each output.
    pub offsets: Vec<f64>,
    /// The scores of each validated sample (columns), from the regression on all the others.
    pub held_out: DMatrix<f64>,
}

/// The mean of k(x, x), which is the unit of a ridge. It is 1 if all samples are blank.
pub fn mean_diagonal<T: Real>(kernel: &impl Kernel<T>, samples: &impl Columns<T>) -> f64 {
    let count = samples.whole().ncols();
    let mean = (0..count).map(|at| kernel.diagonal(samples.col(at)).wide() / count as f64).sum();
    Some(mean).filter(|&mean| mean > 0.0).unwrap_or(1.0)
}
