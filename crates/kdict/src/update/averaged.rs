//! The coding error as two averages, whose size does not grow with the signals. The codes are not
//! kept, so their weights are not refitted (Mairal, Bach, Ponce and Sapiro 2010, Algorithm 2).

use kernel_core::linalg::{multiply_tile, zeros};
use kernel_core::simd::add_scaled;
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, View, dispatch, parallel};
use sparse_pursuit::Code;

use super::CodingError;
use crate::space::Atoms;

/// This many atoms share one matrix product.
const BLOCK: usize = 16;

/// Adds `share` times ccᵀ and xcᵀ to the two averages, for each of the signals x and its code c.
pub(crate) fn add_products<T: Real>(
    (weight_products, sample_products): (&mut DMatrix<T>, &mut DMatrix<T>),
    share: T,
    signals: View<T>,
    codes: &[Code<T>],
) {
    // Threads take the atoms in parts, so each sum has one order however many there are.
    let (features, count) = sample_products.shape();
    let part = count.div_ceil(parallel::threads());
    let weights = weight_products.as_mut_slice().chunks_mut(part * count);
    let samples = sample_products.as_mut_slice().chunks_mut(part * features);
    parallel::map(weights.zip(samples).enumerate(), |(index, (weights, samples))| {
        dispatch!(|_simd| for (signal, code) in codes.iter().enumerate() {
            for (atom, weight) in code.terms() {
                let (own, weight) = (atom.wrapping_sub(index * part), share * weight);
                if own >= part {
                    continue;
                }
                for (other, value) in code.terms() {
                    weights[own * count + other] += weight * value;
                }
                for (sum, &value) in samples[own * features..].iter_mut().zip(signals.col(signal)) {
                    *sum += weight * value;
                }
            }
        });
    });
}

pub(crate) struct Averaged<'a, T: Real> {
    /// ΓΓᵀ.
    weight_products: &'a DMatrix<T>,
    /// XΓᵀ.
    sample_products: &'a DMatrix<T>,
    /// The columns of AΓΓᵀ for the block of atoms that is being updated.
    fitted: DMatrix<T>,
}

impl<'a, T: Real> Averaged<'a, T> {
    pub(crate) fn new(weight_products: &'a DMatrix<T>, sample_products: &'a DMatrix<T>) -> Self {
        Self { weight_products, sample_products, fitted: zeros(sample_products.nrows(), BLOCK) }
    }

    fn block_end(&self, atom: usize) -> usize {
        (atom + 1).next_multiple_of(BLOCK).min(self.weight_products.ncols())
    }
}

impl<T: Real> CodingError<T> for Averaged<'_, T> {
    fn times_weights(&mut self, atom: usize, atoms: &Atoms<T>, out: &mut Atoms<T>) {
        if atom.is_multiple_of(BLOCK) {
            let block = self.weight_products.columns_range(atom..self.block_end(atom));
            let mut fitted = self.fitted.columns_mut(0, block.ncols());
            multiply_tile(&mut fitted, false, &atoms.coordinates, &block);
        }
        let (own, out) = (self.weight_products[(atom, atom)], out.coordinates.col_mut(0));
        let scale = if own > T::SMALLEST { own.recip() } else { return out.fill(T::ZERO) };
        let wanted = self.sample_products.col(atom).iter().zip(self.fitted.col(atom % BLOCK));
        for ((out, &old), (&wanted, &fitted)) in
            out.iter_mut().zip(atoms.coordinates.col(atom)).zip(wanted)
        {
            *out = old + (wanted - fitted) * scale;
        }
    }

    fn replace(&mut self, atom: usize, atoms: &Atoms<T>, fresh: &Atoms<T>) {
        let change = &fresh.coordinates - atoms.coordinates.column(atom);
        for later in atom + 1..self.block_end(atom) {
            let weight = self.weight_products[(later, atom)];
            add_scaled(self.fitted.col_mut(later % BLOCK), weight, change.as_slice());
        }
    }
}
