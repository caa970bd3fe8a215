//! Kernel ridge regression with every sample an atom.

use kernel_core::linalg::{Cholesky, widened};
use kernel_core::simd::{add_scaled, dot};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, check};

use super::{Goals, Solution};

impl Solution {
    /// Minimises Σ wᵢ‖Wᵀk(xᵢ) + b − yᵢ‖² + `penalty` · tr(WᵀKW) over all samples, whose kernel
    /// matrix K is `gram`. The last `validated` samples get exact leave-one-out scores.
    ///
    /// # Errors
    /// [`NotPositiveDefinite`](kernel_core::Error::NotPositiveDefinite) if the penalty is too
    /// small for the kernel or the precision.
    pub fn exact<T: Real>(
        mut gram: DMatrix<T>,
        goals: &Goals,
        penalty: f64,
        validated: usize,
    ) -> Result<Self> {
        let (samples, outputs) = (goals.count(), goals.outputs());
        check::at_least_one("the number of samples", samples)?;
        check::positive("the ridge", penalty)?;
        check::size("rows in the kernel matrix", samples, gram.nrows())?;
        let diagonal = gram.as_mut_slice().iter_mut().step_by(samples + 1);
        diagonal.zip(goals.weights()).for_each(|(own, weight)| *own += T::of(penalty / weight));
        let factor = Cholesky::new(gram)?;

        // The system is (K + Λ) W + 1bᵀ = Y with 1ᵀW = 0, so a column of ones is solved for too.
        let mut sides = goals.dense().transpose().insert_column(outputs, 1.0).map(T::of);
        factor.solve(&mut sides);
        let sides = widened(sides);
        let (mut weights, constant) = (sides.columns(0, outputs).copied(), sides.col(outputs));
        let total: f64 = constant.iter().sum();
        let offsets: Vec<f64> = weights.column_iter().map(|column| column.sum() / total).collect();
        for (output, offset) in offsets.iter().enumerate() {
            add_scaled(weights.col_mut(output), -offset, constant);
        }

        // A sample's weight over its diagonal entry of the inverse is its leave-one-out residual.
        // For the last samples, those entries need only the factor's last block.
        let first = samples - validated.min(samples);
        let inverse = factor.inverse_of_last(samples - first);
        let mut residuals = weights.rows_range(first..).transpose();
        for (place, constant) in constant[first..].iter().enumerate() {
            let column = &inverse.col(place)[place..];
            let pivot = dot(column, column).wide() - constant * constant / total;
            residuals.column_mut(place).unscale_mut(pivot.max(f64::MIN_POSITIVE));
        }
        let held_out = goals.held_out(&Vec::from_iter(first..samples), &residuals);
        Ok(Self { weights, offsets, held_out })
    }
}
