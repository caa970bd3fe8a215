//! The atoms as a coder sees them: their inner products, at unit length.

use std::sync::Arc;

use kernel_core::simd::{Pack, Simd};
use kernel_core::{Columns, Real, Result, check, dispatch};

use crate::padded::{Padded, STRIP};
use crate::strip::{add_columns, load, store, strips};

/// The inner products of a dictionary's atoms, ready for any number of codes.
#[derive(Clone, Debug)]
pub struct AtomGram<T: Real> {
    source: Source<T>,
    /// One over each atom's length, or 0 for an atom of no length.
    factors: Padded<T>,
    count: usize,
}

#[derive(Clone, Debug)]
enum Source<T: Real> {
    Stored(Padded<T>),
    /// Products that are computed when an atom is chosen, over the `known` entries alone.
    /// `entries` has a column for each entry, which holds its value in every atom.
    OnDemand {
        entries: Arc<Padded<T>>,
        known: Vec<usize>,
    },
}

impl<T: Real> AtomGram<T> {
    /// From the symmetric matrix of the atoms' inner products.
    ///
    /// # Errors
    /// If the matrix is not square, or not finite.
    pub fn new(gram: &impl Columns<T>) -> Result<Self> {
        let (gram, count) = (gram.whole(), gram.whole().nrows());
        check::size("columns in the atoms' Gram matrix", count, gram.ncols())?;
        check::finite("atoms' inner products", &gram)?;
        let mut padded = Padded::zeros(count, 1);
        let factors = &mut padded.col_mut(0)[..count];
        for (atom, factor) in factors.iter_mut().enumerate() {
            let square = gram[(atom, atom)];
            *factor = if square > T::SMALLEST { square.sqrt().recip() } else { T::ZERO };
        }
        let mut unit = Padded::zeros(count, count);
        dispatch!(|_simd| for (atom, &own) in factors.iter().enumerate() {
            let products = gram.col(atom).iter().zip(&*factors);
            for (out, (&product, &other)) in unit.col_mut(atom).iter_mut().zip(products) {
                *out = product * own * other;
            }
        });
        Ok(Self { source: Source::Stored(unit), factors: padded, count })
    }

    /// For a matrix that is too large to store, would hardly be read, or differs between signals.
    /// [`restrict`](Self::restrict) must follow.
    pub(crate) fn on_demand(entries: Arc<Padded<T>>, count: usize) -> Self {
        let source = Source::OnDemand { entries, known: Vec::new() };
        Self { source, factors: Padded::zeros(count, 1), count }
    }

    /// Makes products on demand run over the entries that are true in `to`.
    pub(crate) fn restrict(&mut self, to: &[bool]) {
        let Self { source: Source::OnDemand { entries, known }, factors, .. } = self else {
            return;
        };
        // A mask is often random, so the list is made without a branch.
        known.resize(to.len(), 0);
        let mut count = 0;
        for (entry, &is_known) in to.iter().enumerate() {
            known[count] = entry;
            count += usize::from(is_known);
        }
        known.truncate(count);
        dispatch!(|simd| inverse_lengths(simd, entries, known, factors.col_mut(0)));
    }

    /// The number of atoms.
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub(crate) fn factors(&self) -> &[T] {
        &self.factors.col(0)[..self.count]
    }

    /// The padded products of a unit atom with all the others, in `spare` unless they are stored.
    #[inline(always)]
    pub(crate) fn column<'a>(&'a self, atom: usize, spare: &'a mut [T]) -> &'a [T] {
        match &self.source {
            Source::Stored(unit) => unit.col(atom),
            Source::OnDemand { .. } => {
                self.write_column(atom, spare);
                spare
            }
        }
    }

    /// [`column`](Self::column), always into `out`.
    pub(crate) fn write_column(&self, atom: usize, out: &mut [T]) {
        match &self.source {
            Source::Stored(unit) => out.copy_from_slice(unit.col(atom)),
            Source::OnDemand { entries, known } => {
                dispatch!(|simd| products(simd, entries, known, (atom, self.factors.col(0)), out));
            }
        }
    }

    /// Writes the unit atoms' correlations with a signal of this `length`, at unit length too.
    #[inline(always)]
    pub(crate) fn normalise(&self, correlations: &[T], length: T, out: &mut [T]) {
        let unit = if length > T::SMALLEST { length.recip() } else { T::ZERO };
        for ((out, &given), &factor) in out.iter_mut().zip(correlations).zip(self.factors()) {
            *out = given * factor * unit;
        }
    }
}

/// Writes one over each atom's length on the `known` entries.
#[inline(always)]
fn inverse_lengths<T: Real, S: Simd>(simd: S, entries: &Padded<T>, known: &[usize], out: &mut [T]) {
    let (zero, one) = (Pack::splat(simd, T::ZERO), Pack::splat(simd, T::ONE));
    for at in strips::<T, S>(out.len()) {
        let mut sums = [zero; STRIP];
        for &entry in known {
            let values = load(simd, &entries.col(entry)[at..]);
            for k in 0..STRIP {
                sums[k] = values[k].mul_add(values[k], sums[k]);
            }
        }
        for sum in &mut sums {
            *sum = sum.if_above(Pack::splat(simd, T::SMALLEST), one / sum.sqrt(), zero);
        }
        store(sums, &mut out[at..]);
    }
}

/// Writes the products of an atom with all atoms on the `known` entries, each times its factor.
#[inline(always)]
fn products<T: Real, S: Simd>(
    simd: S,
    entries: &Padded<T>,
    known: &[usize],
    (atom, factors): (usize, &[T]),
    out: &mut [T],
) {
    /// So many entries are read side by side, each from its start to its end.
    const BAND: usize = 32;
    out.fill(T::ZERO);
    for band in known.chunks(BAND) {
        let mut terms = [(T::ZERO, &[][..]); BAND];
        for (term, &entry) in terms.iter_mut().zip(band) {
            *term = (entries.col(entry)[atom] * factors[atom], entries.col(entry));
        }
        for at in strips::<T, S>(out.len()) {
            let terms = terms[..band.len()].iter().copied();
            store(add_columns(simd, load(simd, &out[at..]), terms, at), &mut out[at..]);
        }
    }
    for (out, &factor) in out.iter_mut().zip(factors) {
        *out *= factor;
    }
}
