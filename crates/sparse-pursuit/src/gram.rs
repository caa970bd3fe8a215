//! The atoms as pursuit sees them: their inner products, at unit length.

use kernel_core::linalg::multiply_tile;
use kernel_core::simd::{dot, scale};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, View, ViewMut, check};

use crate::padded::Padded;

/// The inner products of a dictionary's atoms, ready for any number of pursuits.
#[derive(Clone, Debug)]
pub struct AtomGram<T: Real> {
    source: Source<T>,
    /// One over each atom's length, or 0 for an atom of no length.
    pub(crate) factors: Vec<T>,
}

#[derive(Clone, Debug)]
enum Source<T: Real> {
    Stored(Padded<T>),
    /// Unit atoms, whose products are computed when one is chosen.
    Atoms(DMatrix<T>),
}

impl<T: Real> AtomGram<T> {
    /// From the symmetric matrix of the atoms' inner products.
    pub fn new(gram: &impl Columns<T>) -> Result<Self> {
        let (gram, count) = (gram.whole(), gram.whole().nrows());
        check::size("columns in the atoms' Gram matrix", count, gram.ncols())?;
        check::finite("atoms' inner products", &gram)?;
        let factors: Vec<T> = (0..count).map(|atom| inverse_root(gram[(atom, atom)])).collect();
        let mut unit = Padded::zeros(count, count);
        for (atom, &own) in factors.iter().enumerate() {
            let products = gram.col(atom).iter().zip(&factors);
            for (out, (&product, &other)) in unit.col_mut(atom).iter_mut().zip(products) {
                *out = product * own * other;
            }
        }
        Ok(Self { source: Source::Stored(unit), factors })
    }

    /// For a matrix that is too large to store, or that would hardly be read.
    pub(crate) fn on_demand(atoms: View<T>) -> Self {
        let mut unit = atoms.copied();
        let factors = (0..unit.ncols()).map(|atom| {
            let factor = inverse_root(dot(unit.col(atom), unit.col(atom)));
            scale(unit.col_mut(atom), factor);
            factor
        });
        Self { factors: factors.collect(), source: Source::Atoms(unit) }
    }

    /// The number of atoms.
    pub fn count(&self) -> usize {
        self.factors.len()
    }

    /// The padded products of a unit atom with all the others, in `spare` unless they are stored.
    #[inline(always)]
    pub(crate) fn column<'a>(&'a self, atom: usize, spare: &'a mut [T]) -> &'a [T] {
        match &self.source {
            Source::Stored(unit) => unit.col(atom),
            Source::Atoms(atoms) => {
                let mut out = ViewMut::from_slice(spare, atoms.ncols(), 1);
                let chosen = View::from_slice(atoms.col(atom), atoms.nrows(), 1);
                multiply_tile(&mut out, false, atoms.t(), &chosen);
                spare
            }
        }
    }
}

fn inverse_root<T: Real>(square: T) -> T {
    if square > T::SMALLEST { square.sqrt().recip() } else { T::ZERO }
}
