//! Coding plain vectors, whole or on their known entries.

use std::sync::Arc;

use kernel_core::linalg::{multiply_tile, symmetric_product, widened};
use kernel_core::simd::{add_combination, length};
use kernel_core::{Columns, ColumnsMut, DMatrix, Error, Real, Result, View, check};

use crate::mask::{Mask, zero_missing};
use crate::padded::Padded;
use crate::precision::{is_single, is_unresolved};
use crate::{AtomGram, Code, Coder, Pursuit, Stop};

/// The Gram matrix of more atoms than this would take gigabytes.
const MOST_STORED: usize = 1 << 14;
/// Atoms of up to so many bytes stay in the processor's cache.
const CACHED: usize = 1 << 19;

impl Coder {
    /// The code of each column of `signals` over the columns of `atoms`, in threaded batches.
    ///
    /// # Errors
    /// Those of [`validate`](Self::validate) and of [`check::matrix`], and
    /// [`Error::Shape`] unless signals and atoms are equally long.
    pub fn encode<T: Real>(
        &self,
        atoms: &impl Columns<T>,
        signals: &impl Columns<T>,
    ) -> Result<Vec<Code<T>>> {
        self.encode_masked(atoms, signals, None)
    }

    /// [`encode`](Self::encode), on each signal's known entries alone.
    ///
    /// `known` has a flag for each value of `signals`, signal after signal. Where it is false the
    /// value may be anything. A residual, and a tolerance, is a length over the known entries. A
    /// signal with none gets an empty code.
    ///
    /// # Errors
    /// As [`encode`](Self::encode), and for a wrong number of flags.
    pub fn encode_masked<T: Real>(
        &self,
        atoms: &impl Columns<T>,
        signals: &impl Columns<T>,
        known: Option<&[bool]>,
    ) -> Result<Vec<Code<T>>> {
        let (atoms, signals) = (atoms.whole(), signals.whole());
        // Under a mask each signal has a Gram matrix of its own.
        let shared = if known.is_some() { 0 } else { signals.ncols() };
        Prepared::new(atoms, self.columns_read(atoms, shared))?.encode(self, atoms, signals, known)
    }

    /// A coder that is bound to `atoms`, for many calls.
    ///
    /// # Errors
    /// Those of [`validate`](Self::validate) and of [`check::matrix`].
    pub fn prepare<T: Real>(&self, atoms: &impl Columns<T>) -> Result<Encoder<T>> {
        self.validate()?;
        let prepared = Prepared::new(atoms.whole(), usize::MAX)?;
        Ok(Encoder { coder: *self, atoms: atoms.copied(), prepared })
    }

    /// About how many columns of the Gram matrix so many `codes` read.
    pub(crate) fn columns_read<T: Real>(&self, atoms: View<T>, codes: usize) -> usize {
        let most = self.pursuit().and_then(|pursuit| pursuit.max_atoms);
        codes * most.unwrap_or(atoms.nrows() / 4 + 1).min(atoms.ncols())
    }
}

impl Pursuit {
    /// The OMP code of each column of `signals`.
    ///
    /// # Errors
    /// As [`Coder::encode`].
    pub fn omp<T: Real>(
        &self,
        atoms: &impl Columns<T>,
        signals: &impl Columns<T>,
    ) -> Result<Vec<Code<T>>> {
        Coder::Omp(*self).encode(atoms, signals)
    }

    /// The OMP code of one signal. For one signal after another, use [`Coder::prepare`].
    ///
    /// # Errors
    /// As [`Coder::encode`].
    pub fn omp_one<T: Real>(&self, atoms: &impl Columns<T>, signal: &[T]) -> Result<Code<T>> {
        Ok(self.omp(atoms, &View::from_slice(signal, signal.len(), 1))?.swap_remove(0))
    }
}

/// A [`Coder`] with its atoms, whose inner products are computed once.
///
/// ```
/// use sparse_pursuit::{Coder, DMatrix, Pursuit};
///
/// let atoms = DMatrix::from_column_slice(2, 3, &[1.0, 0.0, 0.0, 1.0, 0.6, 0.8]);
/// let encoder = Coder::from(Pursuit::atoms(1)).prepare(&atoms)?;
/// assert_eq!(encoder.encode_one(&[3.0, 4.0])?.atoms, [2]);
/// assert_eq!(encoder.encode_one(&[0.0, 1.0])?.atoms, [1]);
/// # Ok::<(), sparse_pursuit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encoder<T: Real> {
    coder: Coder,
    atoms: DMatrix<T>,
    prepared: Prepared<T>,
}

impl<T: Real> Encoder<T> {
    /// The settings.
    pub fn coder(&self) -> Coder {
        self.coder
    }

    /// The atoms, a column each.
    pub fn atoms(&self) -> &DMatrix<T> {
        &self.atoms
    }

    /// The code of each column of `signals`.
    ///
    /// # Errors
    /// As [`Coder::encode`].
    pub fn encode(&self, signals: &impl Columns<T>) -> Result<Vec<Code<T>>> {
        self.encode_masked(signals, None)
    }

    /// The code of one signal.
    ///
    /// # Errors
    /// As [`Coder::encode`].
    pub fn encode_one(&self, signal: &[T]) -> Result<Code<T>> {
        Ok(self.encode(&View::from_slice(signal, signal.len(), 1))?.swap_remove(0))
    }

    /// The code of each column of `signals`, on its `known` entries.
    ///
    /// # Errors
    /// As [`Coder::encode_masked`].
    pub fn encode_masked(
        &self,
        signals: &impl Columns<T>,
        known: Option<&[bool]>,
    ) -> Result<Vec<Code<T>>> {
        self.prepared.encode(&self.coder, self.atoms.whole(), signals.whole(), known)
    }
}

/// What coding computes from the atoms before it sees a signal.
#[derive(Clone, Debug)]
pub(crate) struct Prepared<T: Real> {
    /// The atoms as rows, which multiply faster.
    rows: Arc<Padded<T>>,
    pub(crate) gram: AtomGram<T>,
}

impl<T: Real> Prepared<T> {
    /// The Gram matrix is stored if enough of its columns are to be `read`.
    pub(crate) fn new(atoms: View<T>, read: usize) -> Result<Self> {
        check::matrix("atoms", &atoms)?;
        let (rows, count) = (Arc::new(Padded::transposed(atoms)), atoms.ncols());
        // A column on its own costs about this many times its share of the whole matrix.
        let cost = if atoms.len() * size_of::<T>() <= CACHED { 2 } else { 24 };
        let gram = if read <= count / cost || count > MOST_STORED {
            let mut gram = AtomGram::on_demand(rows.clone(), count);
            gram.restrict(&vec![true; atoms.nrows()]);
            gram
        } else {
            AtomGram::new(&symmetric_product(&rows.whole().rows(0, count), &atoms))?
        };
        Ok(Self { rows, gram })
    }

    /// Writes the atoms' inner products with `signals`.
    pub(crate) fn correlate(&self, signals: View<T>, out: &mut impl ColumnsMut<T>) {
        multiply_tile(out, false, &self.rows.whole().rows(0, self.gram.count()), &signals);
    }

    fn encode(
        &self,
        coder: &Coder,
        atoms: View<T>,
        signals: View<T>,
        known: Option<&[bool]>,
    ) -> Result<Vec<Code<T>>> {
        check_shapes(atoms, signals)?;
        let mask = known.map(|known| Mask::new(known, signals)).transpose()?;
        let mut codes = self.encode_once(coder, atoms, signals, mask)?;
        if is_single::<T>() {
            recode_unresolved(&mut codes, coder, atoms, signals, mask)?;
        }
        Ok(codes)
    }

    fn encode_once(
        &self,
        coder: &Coder,
        atoms: View<T>,
        signals: View<T>,
        mask: Option<Mask>,
    ) -> Result<Vec<Code<T>>> {
        coder.in_batches(atoms.ncols(), signals.ncols(), &|range, solver, mut products, codes| {
            let zeroed = mask.map(|mask| mask.zeroed(signals, range.clone()));
            let batch =
                zeroed.as_ref().map_or(signals.columns_range(range.clone()), Columns::whole);
            let lengths = checked_lengths(batch, range.start)?;
            self.correlate(batch, &mut products);
            let mut own = mask.map(|_| AtomGram::on_demand(self.rows.clone(), atoms.ncols()));
            for (index, code) in codes.iter_mut().enumerate() {
                let known = mask.map(|mask| mask.of(range.start + index));
                if let Some((own, known)) = own.as_mut().zip(known) {
                    own.restrict(known);
                }
                let (signal, gram) = (batch.col(index), own.as_ref().unwrap_or(&self.gram));
                *code = solver.code(gram, products.col(index), lengths[index])?;
                if is_blurred(code.residual, lengths[index]) {
                    code.residual = measured(signal, known, atoms, code.terms());
                    revise_stop(code, coder, lengths[index]);
                }
            }
            Ok(())
        })
    }
}

/// Refuses signals that are empty, or not as long as the atoms.
pub(crate) fn check_shapes<T: Real>(atoms: View<T>, signals: View<T>) -> Result<()> {
    if signals.is_empty() {
        return check::matrix("signals", &signals);
    }
    check::size("values per signal", atoms.nrows(), signals.nrows())
}

/// The lengths of a batch of signals, whose `first` has that number in an error.
pub(crate) fn checked_lengths<T: Real>(batch: View<T>, first: usize) -> Result<Vec<T>> {
    let lengths: Vec<T> = (0..batch.ncols()).map(|at| length(batch.col(at))).collect();
    // No value is larger than its signal's length, so plain lengths clear all the values.
    let plain = T::LARGEST.sqrt().sqrt();
    if !lengths.iter().all(|&length| length < plain) {
        check::values("signals", &batch).map_err(|mut error| {
            if let Error::NotFinite { column, .. } | Error::TooLarge { column, .. } = &mut error {
                *column += first;
            }
            error
        })?;
    }
    Ok(lengths)
}

/// Revises why a coder stopped, now that the residual of `code` is [`measured`].
fn revise_stop<T: Real>(code: &mut Code<T>, coder: &Coder, length: T) {
    let Some(pursuit) = coder.pursuit() else { return };
    let (count, residual) = (code.atoms.len(), code.residual);
    code.stop = match code.stop {
        Stop::NoAtomHelps | Stop::Precision => pursuit.exhausted(count, residual, length),
        // Better atoms may have been passed over, which `f64` can tell.
        Stop::AtomCount if is_single::<T>() && is_unresolved(count, residual, length) => {
            Stop::Precision
        }
        stop => stop,
    };
}

/// Whether a residual is so short that the Gram domain has lost many of its digits.
pub(crate) fn is_blurred<T: Real>(residual: T, length: T) -> bool {
    residual < T::of(0.05) * length
}

/// The length of the residual itself.
pub(crate) fn measured<T: Real>(
    signal: &[T],
    known: Option<&[bool]>,
    atoms: View<T>,
    terms: impl Iterator<Item = (usize, T)>,
) -> T {
    let mut rest = signal.to_vec();
    add_combination(&mut rest, terms.map(|(atom, weight)| (-weight, atoms.col(atom))));
    known.iter().for_each(|known| zero_missing(&mut rest, known));
    length(&rest)
}

/// Codes again in `f64` the signals on which `f32` ran out of digits. Inner products square the
/// range of the data, so that happens well before the data itself has none left.
fn recode_unresolved<T: Real>(
    codes: &mut [Code<T>],
    coder: &Coder,
    atoms: View<T>,
    signals: View<T>,
    mask: Option<Mask>,
) -> Result<()> {
    let again: Vec<usize> =
        (0..codes.len()).filter(|&at| codes[at].stop == Stop::Precision).collect();
    if again.is_empty() {
        return Ok(());
    }
    let known = mask.map(|mask| mask.gather(&again));
    let (atoms, signals) = (widened(atoms.copied()), widened(signals.gather(&again)));
    for (at, code) in
        again.into_iter().zip(coder.encode_masked(&atoms, &signals, known.as_deref())?)
    {
        let Code { atoms, weights, residual, stop } = code;
        let weights = weights.into_iter().map(T::of).collect();
        codes[at] = Code { atoms, weights, residual: T::of(residual), stop };
    }
    Ok(())
}
