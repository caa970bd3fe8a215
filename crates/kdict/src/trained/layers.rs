//! From projected samples to codes and scores, for training and prediction alike.

use kernel_core::linalg::multiply_tile;
use kernel_core::simd::{Pack, Simd};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, dispatch};

/// No share of a softmax is below e to this power times the largest. Smaller ones would change
/// nothing, and their products would be subnormal, which is slow.
const LEAST_POWER: f64 = -30.0;

/// How codes become scores.
#[derive(Clone, Debug, PartialEq)]
pub enum Votes<T: Real> {
    /// A row for each atom and a column for each output: the scores are `votes`ᵀ · code.
    Trained(DMatrix<T>),
    /// Each atom votes for its own class alone, out of this many. A score is the logarithm of a
    /// class's share of the code. This serves where a matrix of votes would be too large.
    OwnClass(usize),
}

impl<T: Real> Votes<T> {
    /// The number of scores.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Trained(votes) => votes.ncols(),
            Self::OwnClass(classes) => *classes,
        }
    }

    /// The trained votes, if any.
    pub(super) fn numbers(&self) -> &[T] {
        match self {
            Self::Trained(votes) => votes.as_slice(),
            Self::OwnClass(_) => &[],
        }
    }

    /// Writes the `scores` of `codes`, for atoms of these `classes`.
    pub(super) fn tally(
        &self,
        classes: &[usize],
        codes: &DMatrix<T>,
        scores: &mut impl ColumnsMut<T>,
    ) {
        match self {
            Self::Trained(votes) => multiply_tile(scores, false, votes.t(), codes),
            Self::OwnClass(_) => {
                for sample in 0..codes.ncols() {
                    let scores = scores.col_mut(sample);
                    class_shares(classes, codes.col(sample), scores);
                    scores.iter_mut().for_each(|score| *score = score.ln());
                }
            }
        }
    }
}

/// Sums a code by class. A class without atoms gets a tiny share.
pub(super) fn class_shares<T: Real>(classes: &[usize], code: &[T], shares: &mut [T]) {
    shares.fill(T::of(LEAST_POWER.exp().powi(2)));
    classes.iter().zip(code).for_each(|(&class, &share)| shares[class] += share);
}

/// The *keys* of `atoms`, as [`fill_keys`] writes them.
pub(super) fn keys_of<T: Real>(atoms: &DMatrix<T>) -> DMatrix<T> {
    let mut keys = DMatrix::zeros(atoms.nrows(), atoms.ncols() + 1);
    fill_keys(atoms, &mut keys);
    keys
}

/// Writes the row (2a, −‖a‖²) for each row a of `atoms`. Its product with (z, 1) is −‖z − a‖² up
/// to a term that all atoms share, and that a softmax ignores.
pub(super) fn fill_keys<T: Real>(atoms: &DMatrix<T>, keys: &mut DMatrix<T>) {
    let (doubled, lengths) = keys.as_mut_slice().split_at_mut(atoms.len());
    lengths.fill(T::ZERO);
    dispatch!(|_simd| for (axis, doubled) in doubled.chunks_mut(atoms.nrows()).enumerate() {
        for ((key, length), &a) in doubled.iter_mut().zip(&mut *lengths).zip(atoms.col(axis)) {
            *key = a + a;
            *length -= a * a;
        }
    });
}

/// Writes the `codes` of `places`, which are projected samples with a last row of ones.
pub(super) fn encode<T: Real>(keys: &DMatrix<T>, places: &DMatrix<T>, codes: &mut DMatrix<T>) {
    multiply_tile(codes, false, keys, places);
    softmax(codes);
}

/// Replaces each column by its softmax.
pub(super) fn softmax<T: Real>(matrix: &mut DMatrix<T>) {
    let rows = matrix.nrows();
    dispatch!(|simd| softmax_with(simd, matrix.as_mut_slice(), rows));
}

#[inline(always)]
fn softmax_with<T: Real, S: Simd>(simd: S, values: &mut [T], rows: usize) {
    let (lanes, least) = (Pack::<T, S>::LEN, T::of(LEAST_POWER));
    for column in values.chunks_exact_mut(rows) {
        let packs = column.chunks_exact(lanes);
        let mut largest = column[0];
        for &value in packs.remainder() {
            largest = if value > largest { value } else { largest };
        }
        let mut largest = Pack::splat(simd, largest);
        for pack in packs {
            largest = largest.max(Pack::load(simd, pack));
        }
        let largest = largest.largest();
        for value in column {
            *value -= largest;
        }
    }
    // One loop over all columns, since short ones would not fill the vectors.
    for value in &mut *values {
        *value = if *value > least { *value } else { least }.fast_exp();
    }
    for column in values.chunks_exact_mut(rows) {
        let packs = column.chunks_exact(lanes);
        let mut sum = Pack::load_some(simd, packs.remainder());
        for pack in packs {
            sum = sum + Pack::load(simd, pack);
        }
        let factor = sum.sum().recip();
        for value in column {
            *value *= factor;
        }
    }
}
