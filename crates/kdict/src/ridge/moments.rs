//! Ridge regression on the responses of any atoms, from one pass over the samples.

use kernel_core::linalg::{Cholesky, mean_column, multiply_add, multiply_add_lower, zeros};
use kernel_core::simd::{add_scaled, dot, scale};
use kernel_core::{Columns, ColumnsMut, DMatrix, Error, Observer, Result, check};

use super::{Goals, Solution};

/// The sums that a ridge regression on atom responses needs. They are kept in double precision,
/// because the normal equations square the condition number.
pub struct Moments<'a> {
    goals: &'a Goals,
    mean: Vec<f64>,
    /// The lower triangle of the centred responses' weighted scatter matrix.
    scatter: DMatrix<f64>,
    /// The weighted products of the centred responses (rows) with the goals (columns).
    cross: DMatrix<f64>,
    validated: &'a [usize],
    /// The centred responses of the validated samples.
    kept: DMatrix<f64>,
}

impl<'a> Moments<'a> {
    /// Responses are asked for this many samples at a time.
    pub const BLOCK: usize = 1536;

    /// Sums over all samples of `goals`. `responses` gives the atoms' responses (rows) to a block
    /// of samples (columns). The `validated` samples must be distinct. They get leave-one-out
    /// scores, which are free of bias if the atoms were made without them.
    ///
    /// # Errors
    /// Those of `responses`, [`Error::Setting`] for no samples, no atoms or a validated sample out
    /// of range, [`Error::Shape`] if the responses' sizes vary, and [`Error::Cancelled`].
    pub fn new(
        goals: &'a Goals,
        validated: &'a [usize],
        responses: &dyn Fn(&[usize]) -> Result<DMatrix<f64>>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let samples = goals.count();
        check::at_least_one("the number of samples", samples)?;
        let mut places = vec![None; samples];
        for (place, &sample) in validated.iter().enumerate() {
            let outside =
                || Error::setting("a validated sample", sample, format!("below {samples}"));
            *places.get_mut(sample).ok_or_else(outside)? = Some(place);
        }
        // A rough mean taken off beforehand keeps the sums from cancelling.
        let spread: Vec<usize> = (0..samples).step_by(samples.div_ceil(64)).collect();
        let rough = mean_column(&responses(&spread)?);
        let (atoms, total) = (rough.len(), goals.weights().iter().sum::<f64>());
        check::at_least_one("the number of atoms", atoms)?;
        let (mut scatter, mut cross) = (zeros(atoms, atoms), zeros(atoms, goals.outputs()));
        let (mut kept, mut rest) = (zeros(atoms, validated.len()), zeros(atoms, 1));
        for start in (0..samples).step_by(Self::BLOCK) {
            observer.report("fitting the read-out", start, samples)?;
            let members: Vec<usize> = (start..samples.min(start + Self::BLOCK)).collect();
            let mut block = responses(&members)?;
            check::size("atoms", atoms, block.nrows())?;
            check::size("columns of responses", members.len(), block.ncols())?;
            for (column, &sample) in block.as_mut_slice().chunks_exact_mut(atoms).zip(&members) {
                let weight = goals.weights()[sample];
                add_scaled(column, -1.0, &rough);
                add_scaled(rest.as_mut_slice(), weight / total, column);
                for &(output, value) in goals.of(sample) {
                    add_scaled(cross.col_mut(output), weight * value, column);
                }
                places[sample].iter().for_each(|&at| kept.col_mut(at).copy_from_slice(column));
                scale(column, weight.sqrt());
            }
            multiply_add_lower(&mut scatter, 1.0, &block, block.t());
        }

        multiply_add_lower(&mut scatter, -total, &rest, rest.t());
        for (output, mean) in goals.mean().into_iter().enumerate() {
            add_scaled(cross.col_mut(output), -total * mean, rest.as_slice());
        }
        (0..validated.len()).for_each(|at| add_scaled(kept.col_mut(at), -1.0, rest.as_slice()));
        let mean = rough.iter().zip(&rest).map(|(rough, rest)| rough + rest).collect();
        Ok(Self { goals, mean, scatter, cross, validated, kept })
    }

    /// The memory that summing and solving take, in bytes, the atoms' Gram matrix included.
    pub fn bytes(atoms: usize, samples: usize, validated: usize, outputs: usize) -> u64 {
        let columns =
            3 * atoms + validated + validated.max(2 * Self::BLOCK.min(samples)) + 8 * outputs;
        8 * (atoms as u64 * columns as u64 + 8 * validated as u64 * outputs as u64)
    }

    /// Minimises Σ wᵢ‖Wᵀr(xᵢ) + b − yᵢ‖² + `penalty` · tr(WᵀGW), where G is the atoms' `gram`
    /// matrix.
    ///
    /// There is a solution for each of `sizes`, which uses only that many leading atoms. All come
    /// from one factorisation.
    ///
    /// # Errors
    /// [`Error::NotPositiveDefinite`] if the kernel is far from semidefinite.
    pub fn solve(
        &self,
        gram: &DMatrix<f64>,
        penalty: f64,
        sizes: &[usize],
    ) -> Result<Vec<Solution>> {
        check::positive("the ridge", penalty)?;
        check::size("atoms", self.mean.len(), gram.nrows())?;
        check::size("columns in the atoms' Gram matrix", gram.nrows(), gram.ncols())?;
        let factor = self.factorise(gram, penalty)?;
        let (mut gains, mut whitened) = (self.cross.copied(), self.kept.copied());
        factor.solve_lower(&mut gains);
        factor.solve_lower(&mut whitened);
        let solve =
            |&size: &usize| self.leading(size.min(gram.nrows()), &factor, &gains, &whitened);
        Ok(sizes.iter().map(solve).collect())
    }

    /// Dependent atoms make the system singular, so its diagonal gets the least lift that works.
    fn factorise(&self, gram: &DMatrix<f64>, penalty: f64) -> Result<Cholesky<f64>> {
        let trace = (self.scatter.trace() + penalty * gram.trace()).max(f64::MIN_POSITIVE.sqrt());
        let attempt = |lift: f64| {
            let mut system = self.scatter.copied();
            add_scaled(system.as_mut_slice(), penalty, gram.as_slice());
            (0..gram.nrows()).for_each(|atom| system[(atom, atom)] += lift * trace);
            Cholesky::new(system)
        };
        attempt(4.0 * f64::EPSILON).or_else(|_| attempt(1e-12)).or_else(|_| attempt(1e-7))
    }

    fn leading(
        &self,
        size: usize,
        factor: &Cholesky<f64>,
        gains: &DMatrix<f64>,
        whitened: &DMatrix<f64>,
    ) -> Solution {
        let (goals, mean) = (self.goals, self.goals.mean());
        let total: f64 = goals.weights().iter().sum();
        let mut weights = gains.clone();
        weights.rows_range_mut(size..).fill(0.0);
        factor.solve_upper(&mut weights);
        let offset = |output| mean[output] - dot(weights.col(output), &self.mean);
        let offsets = (0..goals.outputs()).map(offset).collect();

        let mut residuals = goals.gather(self.validated).dense();
        multiply_add(&mut residuals, -1.0, gains.rows(0, size).t(), &whitened.rows(0, size));
        for (place, &sample) in self.validated.iter().enumerate() {
            let (own, residual) = (&whitened.col(place)[..size], residuals.col_mut(place));
            let leverage = goals.weights()[sample] * (total.recip() + dot(own, own));
            add_scaled(residual, -1.0, &mean);
            scale(residual, (1.0 - leverage).max(1e-9).recip());
        }
        let held_out = goals.held_out(self.validated, &residuals);
        Solution { weights: weights.rows(0, size).copied(), offsets, held_out }
    }
}

/// Moves a ridge from `start` in steps of 8 while that lowers the loss, for up to `steps` steps.
/// `attempt` gives one or more results for a ridge, each with its loss. The first whose loss ties
/// with the lowest is taken.
///
/// # Errors
/// Those of `attempt`, and [`Error::NotPositiveDefinite`] if no loss is finite.
pub fn best_ridge<R>(
    (start, steps): (f64, usize),
    attempt: impl Fn(f64) -> Result<Vec<(f64, R)>>,
    observer: &dyn Observer,
) -> Result<R> {
    /// Losses within this factor count as equal.
    const TIE: f64 = 1.003;
    let fit = |ridge: f64, step: usize| {
        observer.report("choosing the ridge", step, steps + 1)?;
        let fits = attempt(ridge)?;
        let least = fits.iter().map(|it| it.0).fold(f64::INFINITY, f64::min);
        fits.into_iter().find(|it| it.0 <= least * TIE).ok_or(Error::NotPositiveDefinite)
    };
    let (mut best, mut ridge, mut factor) = (fit(start, 0)?, start, 0.125);
    for step in 1..=steps {
        let trial = fit(ridge * factor, step)?;
        if trial.0 * TIE < best.0 {
            (best, ridge) = (trial, ridge * factor);
        } else if step == 1 && trial.0 > best.0 * TIE {
            factor = factor.recip();
        } else {
            break;
        }
    }
    Ok(best.1)
}
