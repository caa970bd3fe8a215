//! Pursuit on plain vectors.

use std::ops::Range;

use kernel_core::kernel::TILE;
use kernel_core::linalg::{multiply_tile, symmetric_product, transposed, zeros};
use kernel_core::simd::{add_combination, length};
use kernel_core::{Columns, ColumnsMut, DMatrix, Error, Real, Result, View, check};
use rayon::prelude::*;

use crate::{AtomGram, Code, JointCode, Pursuit};

impl Pursuit {
    /// The OMP code of each column of `signals`, in threaded batches.
    pub fn omp<T: Real>(
        &self,
        atoms: &impl Columns<T>,
        signals: &impl Columns<T>,
    ) -> Result<Vec<Code<T>>> {
        let (atoms, signals) = (atoms.whole(), signals.whole());
        let dictionary = Prepared::new(self, atoms, signals, signals.ncols())?;
        let mut codes =
            self.omp_gram(&dictionary.gram, signals.ncols(), &|batch, mut out, lengths| {
                dictionary.describe(signals.columns_range(batch), &mut out, lengths);
            })?;
        codes.par_iter_mut().enumerate().with_min_len(TILE).for_each(|(index, code)| {
            let terms = code.weights.iter().copied().zip(code.atoms.iter().copied());
            refine(&mut code.residual, signals.col(index), atoms, terms);
        });
        Ok(codes)
    }

    /// The OMP code of one signal.
    pub fn omp_one<T: Real>(&self, atoms: &impl Columns<T>, signal: &[T]) -> Result<Code<T>> {
        Ok(self.omp(atoms, &View::from_slice(signal, signal.len(), 1))?.swap_remove(0))
    }

    /// The SOMP code of all columns of `signals` together.
    pub fn somp<T: Real>(
        &self,
        atoms: &impl Columns<T>,
        signals: &impl Columns<T>,
    ) -> Result<JointCode<T>> {
        Ok(self.somp_groups(atoms, signals, &[signals.whole().ncols()])?.swap_remove(0))
    }

    /// The SOMP code of each run of consecutive signals, whose `sizes` add up to all of them.
    pub fn somp_groups<T: Real>(
        &self,
        atoms: &impl Columns<T>,
        signals: &impl Columns<T>,
        sizes: &[usize],
    ) -> Result<Vec<JointCode<T>>> {
        let (atoms, signals) = (atoms.whole(), signals.whole());
        let dictionary = Prepared::new(self, atoms, signals, sizes.len())?;
        let groups = ranges(sizes, signals.ncols())?;
        // Several groups share a matrix product, which is slow on a few columns.
        let per_batch = (TILE * groups.len() / signals.ncols()).max(1);
        let batches = groups.par_chunks(per_batch).map(|groups| {
            let (start, end) = (groups[0].start, groups[groups.len() - 1].end);
            let mut correlations = zeros(atoms.ncols(), end - start);
            let mut lengths = vec![T::ZERO; end - start];
            dictionary.describe(signals.columns_range(start..end), &mut correlations, &mut lengths);
            let code_group = |group: &Range<usize>| {
                let local = group.start - start..group.end - start;
                let correlations = correlations.columns_range(local.clone());
                let mut code = self.somp_gram(&dictionary.gram, &correlations, &lengths[local])?;
                for (row, residual) in code.residuals.iter_mut().enumerate() {
                    let weights = code.weights.row(row);
                    let terms = weights.iter().copied().zip(code.atoms.iter().copied());
                    refine(residual, signals.col(group.start + row), atoms, terms);
                }
                Ok(code)
            };
            groups.iter().map(code_group).collect::<Result<Vec<_>>>()
        });
        Ok(batches.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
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

struct Prepared<T: Real> {
    gram: AtomGram<T>,
    /// The atoms as rows, which multiply faster.
    rows: DMatrix<T>,
}

impl<T: Real> Prepared<T> {
    fn new(pursuit: &Pursuit, atoms: View<T>, signals: View<T>, pursuits: usize) -> Result<Self> {
        check::matrix("atoms", &atoms)?;
        check::matrix("signals", &signals)?;
        check::size("values per signal", atoms.nrows(), signals.nrows())?;
        let rows = transposed(&atoms);
        let steps = pursuit.max_atoms.unwrap_or(atoms.nrows()).min(atoms.ncols());
        // A column on its own costs about sixteen times its share of the whole matrix.
        let gram = if pursuits * steps * 16 < atoms.ncols() {
            AtomGram::on_demand(atoms)
        } else {
            AtomGram::new(&symmetric_product(&rows, &atoms))?
        };
        Ok(Self { gram, rows })
    }

    fn describe(&self, signals: View<T>, correlations: &mut impl ColumnsMut<T>, lengths: &mut [T]) {
        multiply_tile(correlations, false, &self.rows, &signals);
        for (index, own) in lengths.iter_mut().enumerate() {
            *own = length(signals.col(index));
        }
    }
}

/// Measures a small residual directly, since the Gram domain has lost half its digits.
fn refine<T: Real>(
    residual: &mut T,
    signal: &[T],
    atoms: View<T>,
    terms: impl Iterator<Item = (T, usize)>,
) {
    if *residual < T::of(0.05) * length(signal) {
        let mut rest = signal.to_vec();
        add_combination(&mut rest, terms.map(|(weight, atom)| (-weight, atoms.col(atom))));
        *residual = length(&rest);
    }
}
