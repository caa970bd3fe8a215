//! The coding error as a matrix of residuals: the cheaper form for short signals with sparse codes.

use kernel_core::linalg::zeros;
use kernel_core::simd::{add_combination, dot};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, View};
use rayon::prelude::*;
use sparse_pursuit::Code;

use super::CodingError;
use crate::space::Atoms;

pub(crate) struct Stored<T: Real> {
    residuals: DMatrix<T>,
    /// For each atom, its weights and the signals that they belong to.
    rows: Vec<Vec<(T, usize)>>,
}

impl<T: Real> Stored<T> {
    pub(crate) fn new(signals: View<T>, atoms: &DMatrix<T>, codes: &[Code<T>]) -> Self {
        let mut residuals = zeros(signals.nrows(), signals.ncols());
        let columns = residuals.as_mut_slice().par_chunks_mut(signals.nrows());
        columns.zip(codes).enumerate().with_min_len(256).for_each(|(signal, (residual, code))| {
            residual.copy_from_slice(signals.col(signal));
            let terms = code.weights.iter().zip(&code.atoms);
            add_combination(residual, terms.map(|(&weight, &atom)| (-weight, atoms.col(atom))));
        });
        let mut rows = vec![Vec::new(); atoms.ncols()];
        for (signal, code) in codes.iter().enumerate() {
            for (&weight, &atom) in code.weights.iter().zip(&code.atoms) {
                rows[atom].push((weight, signal));
            }
        }
        Self { residuals, rows }
    }
}

impl<T: Real> CodingError<T> for Stored<T> {
    fn times_weights(&mut self, atom: usize, atoms: &Atoms<T>, out: &mut Atoms<T>) {
        let (row, out) = (&self.rows[atom], out.coordinates.col_mut(0));
        let own =
            (row.iter().map(|&(weight, _)| weight * weight).sum(), atoms.coordinates.col(atom));
        let rest = row.iter().map(|&(weight, signal)| (weight, self.residuals.col(signal)));
        out.fill(T::ZERO);
        add_combination(out, rest.chain([own]));
    }

    fn refit_weights(&mut self, atom: usize, atoms: &Atoms<T>, fresh: &Atoms<T>) {
        let (old, new) = (atoms.coordinates.col(atom), fresh.coordinates.col(0));
        let overlap = dot(old, new);
        for (weight, signal) in &mut self.rows[atom] {
            let residual = self.residuals.col_mut(*signal);
            let refitted = dot(residual, new) + *weight * overlap;
            add_combination(residual, [(*weight, old), (-refitted, new)]);
            *weight = refitted;
        }
    }
}
