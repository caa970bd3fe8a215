//! SOMP on plain vectors.

use std::ops::Range;

use kernel_core::kernel::TILE;
use kernel_core::linalg::{Cholesky, multiply_tile, product, symmetric_product, transposed, zeros};
use kernel_core::simd::length;
use kernel_core::{Columns, DMatrix, Error, Real, Result, View, check, parallel};

use crate::linear::{Prepared, check_shapes, checked_lengths, is_blurred, measured};
use crate::precision::residual;
use crate::{Coder, JointCode, Pursuit, Selection};

impl Pursuit {
    /// The SOMP code of all columns of `signals` together.
    ///
    /// # Errors
    /// As [`Coder::encode`].
    pub fn somp<T: Real>(
        &self,
        atoms: &impl Columns<T>,
        signals: &impl Columns<T>,
    ) -> Result<JointCode<T>> {
        Ok(self.somp_groups(atoms, signals, &[signals.whole().ncols()])?.swap_remove(0))
    }

    /// The SOMP code of each run of consecutive signals, whose `sizes` add up to all of them.
    ///
    /// # Errors
    /// As [`Coder::encode`], and for sizes that are zero or do not add up.
    pub fn somp_groups<T: Real>(
        &self,
        atoms: &impl Columns<T>,
        signals: &impl Columns<T>,
        sizes: &[usize],
    ) -> Result<Vec<JointCode<T>>> {
        let (atoms, signals) = (atoms.whole(), signals.whole());
        let prepared = Prepared::new(atoms, Coder::Omp(*self).columns_read(atoms, sizes.len()))?;
        check_shapes(atoms, signals)?;
        let groups = ranges(sizes, signals.ncols())?;
        // Several groups share a matrix product, which is slow on a few columns.
        let per_batch = (TILE * groups.len() / signals.ncols()).max(1);
        let batches = parallel::map(groups.chunks(per_batch), |groups| -> Result<Vec<_>> {
            let (start, end) = (groups[0].start, groups[groups.len() - 1].end);
            let batch = signals.columns_range(start..end);
            let lengths = checked_lengths(batch, start)?;
            let mut codes = match groups {
                [_] if let Some(code) =
                    self.through_scatter(&prepared, atoms, batch, &lengths)? =>
                {
                    vec![code]
                }
                _ => {
                    let correlations = correlations(&prepared, batch);
                    let code = |group: &Range<usize>| {
                        let own = group.start - start..group.end - start;
                        let correlations = correlations.columns_range(own.clone());
                        self.somp_gram(&prepared.gram, &correlations, &lengths[own])
                    };
                    groups.iter().map(code).collect::<Result<_>>()?
                }
            };
            for (code, group) in codes.iter_mut().zip(groups) {
                for (row, signal) in group.clone().enumerate() {
                    if is_blurred(code.residuals[row], lengths[signal - start]) {
                        let weights = code.weights.row(row);
                        let terms = code.atoms.iter().copied().zip(weights.iter().copied());
                        code.residuals[row] = measured(signals.col(signal), None, atoms, terms);
                    }
                }
            }
            Ok(codes)
        });

        Ok(batches.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The residual rule sees signals only through XXᵀ = LLᵀ. So for a long group the few columns of
    /// L choose the atoms, and the signals then meet those alone.
    fn through_scatter<T: Real>(
        &self,
        prepared: &Prepared<T>,
        atoms: View<T>,
        signals: View<T>,
        lengths: &[T],
    ) -> Result<Option<JointCode<T>>> {
        if self.selection != Selection::Residual || signals.ncols() < 4 * signals.nrows() {
            return Ok(None);
        }
        let Ok(root) = Cholesky::new(symmetric_product(&signals, signals.t())) else {
            return Ok(None);
        };
        let root = root.lower();
        let root_lengths: Vec<T> = (0..root.ncols()).map(|at| length(root.col(at))).collect();
        let JointCode { atoms: chosen, stop, .. } =
            self.somp_gram(&prepared.gram, &correlations(prepared, root.whole()), &root_lengths)?;
        let few = atoms.gather(&chosen);
        let factor = Cholesky::new(symmetric_product(few.t(), &few));
        let (Ok(factor), false) = (factor, chosen.is_empty()) else { return Ok(None) };

        // The signals' coordinates along orthonormal directions give residuals and weights alike.
        let mut directions = transposed(&few);
        factor.solve_lower(&mut directions);
        let mut coordinates = zeros(chosen.len(), signals.ncols());
        multiply_tile(&mut coordinates, false, &directions, &signals);
        let left = |(at, &whole): (usize, &T)| {
            let explained = length(coordinates.col(at)) / whole.max(T::SMALLEST);
            residual(chosen.len(), T::ONE - explained * explained, whole)
        };
        let residuals = lengths.iter().enumerate().map(left).collect();
        let weights = product(coordinates.t(), &factor.inverse_lower());
        Ok(Some(JointCode { atoms: chosen, weights, residuals, stop }))
    }
}

fn correlations<T: Real>(prepared: &Prepared<T>, signals: View<T>) -> DMatrix<T> {
    let mut correlations = zeros(prepared.gram.count(), signals.ncols());
    prepared.correlate(signals, &mut correlations);
    correlations
}

fn ranges(sizes: &[usize], signals: usize) -> Result<Vec<Range<usize>>> {
    let mut end = 0_usize;
    let mut ranges = Vec::new();
    for &size in sizes {
        if !(1..=signals).contains(&size) {
            return Err(Error::setting("a group's size", size, format!("from 1 to {signals}")));
        }
        ranges.push(end..end + size);
        end += size;
    }
    check::size("signals, by the sizes of the groups", end, signals)?;
    Ok(ranges)
}
