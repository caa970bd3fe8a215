//! Pursuit on plain vectors.

use std::ops::Range;

use kernel_core::kernel::TILE;
use kernel_core::linalg::{Cholesky, multiply_tile, symmetric_product, transposed, zeros};
use kernel_core::simd::{add_combination, length};
use kernel_core::{Columns, ColumnsMut, DMatrix, Error, Real, Result, View, check};
use rayon::prelude::*;

use crate::{AtomGram, Code, JointCode, Pursuit, Selection};

/// The Gram matrix of more atoms than this would take gigabytes.
const MOST_STORED: usize = 1 << 14;

impl Pursuit {
    /// The OMP code of each column of `signals`, in threaded batches.
    ///
    /// # Errors
    /// [`Error::Setting`], [`Error::Shape`] and those of [`check::matrix`], as in every pursuit.
    pub fn omp<T: Real>(
        &self,
        atoms: &impl Columns<T>,
        signals: &impl Columns<T>,
    ) -> Result<Vec<Code<T>>> {
        let (atoms, signals) = (atoms.whole(), signals.whole());
        let dictionary = LinearAtoms::new(self, atoms, signals, signals.ncols())?;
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
        let dictionary = LinearAtoms::new(self, atoms, signals, sizes.len())?;
        let groups = ranges(sizes, signals.ncols())?;
        // Several groups share a matrix product, which is slow on a few columns.
        let per_batch = (TILE * groups.len() / signals.ncols()).max(1);
        let batches = groups.par_chunks(per_batch).map(|groups| {
            let (start, end) = (groups[0].start, groups[groups.len() - 1].end);
            let batch = signals.columns_range(start..end);
            let mut codes = match groups {
                [_] if let Some(code) = dictionary.somp_through_scatter(self, batch)? => vec![code],
                _ => {
                    let (correlations, lengths) = dictionary.described(batch);
                    let code = |group: &Range<usize>| {
                        let own = group.start - start..group.end - start;
                        self.somp_gram(
                            &dictionary.gram,
                            &correlations.columns_range(own.clone()),
                            &lengths[own],
                        )
                    };
                    groups.iter().map(code).collect::<Result<_>>()?
                }
            };
            for (code, group) in codes.iter_mut().zip(groups) {
                for (row, residual) in code.residuals.iter_mut().enumerate() {
                    let weights = code.weights.row(row);
                    let terms = weights.iter().copied().zip(code.atoms.iter().copied());
                    refine(residual, signals.col(group.start + row), atoms, terms);
                }
            }
            Ok(codes)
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

struct LinearAtoms<'a, T: Real> {
    gram: AtomGram<T>,
    atoms: View<'a, T>,
    /// The atoms as rows, which multiply faster, if there are enough signals to repay that.
    rows: Option<DMatrix<T>>,
}

impl<'a, T: Real> LinearAtoms<'a, T> {
    fn new(
        pursuit: &Pursuit,
        atoms: View<'a, T>,
        signals: View<T>,
        pursuits: usize,
    ) -> Result<Self> {
        check::matrix("atoms", &atoms)?;
        check::matrix("signals", &signals)?;
        check::size("values per signal", atoms.nrows(), signals.nrows())?;
        let rows = (signals.ncols() > TILE).then(|| transposed(&atoms));
        let steps = pursuit.max_atoms.unwrap_or(atoms.nrows()).min(atoms.ncols());
        // A column on its own costs about sixteen times its share of the whole matrix.
        let gram = if pursuits * steps * 16 < atoms.ncols() || atoms.ncols() > MOST_STORED {
            AtomGram::on_demand(atoms)
        } else {
            AtomGram::new(&symmetric_product(rows.as_ref().map_or(atoms.t(), Into::into), &atoms))?
        };
        Ok(Self { gram, atoms, rows })
    }

    /// The residual rule sees signals only through XXᵀ = LLᵀ. So for a long group the few columns of
    /// L choose the atoms, and the signals then meet those alone.
    fn somp_through_scatter(
        &self,
        pursuit: &Pursuit,
        signals: View<T>,
    ) -> Result<Option<JointCode<T>>> {
        if pursuit.selection != Selection::Residual || signals.ncols() < 4 * signals.nrows() {
            return Ok(None);
        }
        let Ok(root) = Cholesky::new(symmetric_product(&signals, signals.t())) else {
            return Ok(None);
        };
        let (correlations, lengths) = self.described(root.lower().whole());
        let chosen = pursuit.somp_gram(&self.gram, &correlations, &lengths)?.atoms;
        if chosen.is_empty() {
            return Ok(None);
        }
        let few = self.atoms.gather(&chosen);
        let few = LinearAtoms::new(pursuit, few.whole(), signals, 1)?;
        let (correlations, lengths) = few.described(signals);
        let mut code = pursuit.somp_gram(&few.gram, &correlations, &lengths)?;
        code.atoms.iter_mut().for_each(|atom| *atom = chosen[*atom]);
        Ok(Some(code))
    }

    fn described(&self, signals: View<T>) -> (DMatrix<T>, Vec<T>) {
        let mut correlations = zeros(self.atoms.ncols(), signals.ncols());
        let mut lengths = vec![T::ZERO; signals.ncols()];
        self.describe(signals, &mut correlations, &mut lengths);
        (correlations, lengths)
    }

    fn describe(&self, signals: View<T>, correlations: &mut impl ColumnsMut<T>, lengths: &mut [T]) {
        let rows = self.rows.as_ref().map_or(self.atoms.t(), Into::into);
        multiply_tile(correlations, false, rows, &signals);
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
