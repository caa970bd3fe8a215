//! The coding error as a matrix of residuals: the cheaper form for short signals with sparse codes.

use kernel_core::simd::{add_combination, dot};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, View, parallel};
use sparse_pursuit::Code;

use super::CodingError;
use crate::space::Atoms;

/// The signals in shares that threads work on side by side.
pub(crate) struct Stored<T: Real>(Vec<Share<T>>);

struct Share<T: Real> {
    residuals: DMatrix<T>,
    /// For each atom, its weights and the signals that they belong to.
    rows: Vec<Vec<(T, usize)>>,
}

impl<T: Real> Stored<T> {
    pub(crate) fn new(signals: View<T>, atoms: &DMatrix<T>, codes: &[Code<T>]) -> Self {
        /// An atom's update should touch this many numbers in each share.
        const WORK: usize = 1 << 14;
        let weights: usize = codes.iter().map(|code| code.atoms.len()).sum();
        let shares = (weights * signals.nrows() / atoms.ncols().max(1) / WORK).clamp(1, 16);
        let size = codes.len().div_ceil(1 << shares.ilog2());
        let share = |(index, codes): (usize, &[Code<T>])| {
            let mut residuals = signals.columns(index * size, codes.len()).copied();
            let mut rows = vec![Vec::new(); atoms.ncols()];
            for (signal, code) in codes.iter().enumerate() {
                let terms = code.weights.iter().zip(&code.atoms);
                terms.clone().for_each(|(&weight, &atom)| rows[atom].push((weight, signal)));
                let terms = terms.map(|(&weight, &atom)| (-weight, atoms.col(atom)));
                add_combination(residuals.col_mut(signal), terms);
            }
            Share { residuals, rows }
        };
        Self(parallel::map(codes.chunks(size).enumerate(), share))
    }
}

impl<T: Real> CodingError<T> for Stored<T> {
    fn times_weights(&mut self, atom: usize, atoms: &Atoms<T>, out: &mut Atoms<T>) {
        let old = atoms.coordinates.col(atom);
        let part = |Share { residuals, rows }: &Share<T>| {
            let own = (rows[atom].iter().map(|&(weight, _)| weight * weight).sum(), old);
            let rest = rows[atom].iter().map(|&(weight, signal)| (weight, residuals.col(signal)));
            let mut sum = vec![T::ZERO; old.len()];
            add_combination(&mut sum, rest.chain([own]));
            sum
        };
        let parts: Vec<Vec<T>> = parallel::map(&self.0, part);
        out.coordinates.fill(T::ZERO);
        add_combination(out.coordinates.col_mut(0), parts.iter().map(|it| (T::ONE, &it[..])));
    }

    fn replace(&mut self, atom: usize, atoms: &Atoms<T>, fresh: &Atoms<T>) {
        let (old, new) = (atoms.coordinates.col(atom), fresh.coordinates.col(0));
        let overlap = dot(old, new);
        parallel::map(&mut self.0, |Share { residuals, rows }| {
            for (weight, signal) in &mut rows[atom] {
                let residual = residuals.col_mut(*signal);
                let refitted = dot(residual, new) + *weight * overlap;
                add_combination(residual, [(*weight, old), (-refitted, new)]);
                *weight = refitted;
            }
        });
    }
}
