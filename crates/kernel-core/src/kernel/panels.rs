//! Samples laid out for tiles, and the two ways to compare them: products and coordinate sums.

use std::ops::Range;

use nalgebra::DMatrix;

use super::TILE;
use crate::linalg::{multiply, multiply_tile, transpose_into, zeros};
use crate::simd::{Pack, Simd, add_combination};
use crate::{Columns, ColumnsMut, Real, View, ViewMut, dispatch, parallel};

/// Panels are padded to a multiple of this: two of the widest packs.
const PADDING: usize = 32;
/// Panels of so many features do not stay in the cache.
const LONG: usize = 1024;

/// Samples as rows, a tile's worth at a time, so that one pack holds a feature of several samples.
pub struct Panels<T: Real> {
    /// The panels side by side, each with a column per feature.
    values: DMatrix<T>,
    features: usize,
}

/// What one coordinate adds to a sum over coordinates.
pub(super) trait Term {
    /// The term for two numbers.
    fn single<T: Real>(x: T, y: T) -> T;

    /// `sum` plus the term, lane by lane.
    fn add<T: Real, S: Simd>(simd: S, sum: Pack<T, S>, x: Pack<T, S>, y: Pack<T, S>) -> Pack<T, S>;

    /// The sum of the terms of two samples.
    fn total<T: Real>(x: &[T], y: &[T]) -> T {
        x.iter().zip(y).map(|(&x, &y)| Self::single(x, y)).sum()
    }
}

impl<T: Real> Panels<T> {
    /// Lays out the columns of `samples`.
    pub fn new(samples: &impl Columns<T>) -> Self {
        let samples = samples.whole();
        let (features, count) = samples.shape();
        let height = count.next_multiple_of(PADDING).min(TILE);
        let mut values = zeros(height, features * count.div_ceil(TILE));
        parallel::chunks(values.as_mut_slice(), (height * features, 4), |index, panel| {
            let part = samples.columns_range(index * TILE..count.min((index + 1) * TILE));
            let mut panel = ViewMut::from_slice(panel, height, features);
            transpose_into(&mut panel.rows_mut(0, part.ncols()), &part);
        });
        Self { values, features }
    }

    /// The samples `rows` of a tile, a column per feature, padded with zeros to whole packs.
    pub fn panel(&self, rows: &Range<usize>) -> View<'_, T> {
        self.values.columns(rows.start / TILE * self.features, self.features)
    }

    /// `out` = the inner products of the samples `rows` with `others`.
    pub fn products(&self, rows: &Range<usize>, others: View<T>, out: &mut ViewMut<T>) {
        let panel = self.panel(rows);
        if others.ncols() == 1 && self.features >= LONG {
            // This reads the panel from start to end, at the speed of the memory.
            let terms = others.col(0).iter().enumerate().map(|(at, &it)| (it, panel.col(at)));
            out.fill(T::ZERO);
            add_combination(out.col_mut(0), terms);
        } else if self.values.ncols() == self.features {
            // A lone panel leaves no tiles for threads to share, so its product is split instead.
            multiply(out, &panel.rows(0, rows.len()), &others);
        } else {
            multiply_tile(out, false, &panel.rows(0, rows.len()), &others);
        }
    }

    /// `out` = the sums of `F` over the coordinates of the samples `rows` and `others`.
    pub(super) fn sums<F: Term>(&self, rows: &Range<usize>, others: View<T>, out: &mut ViewMut<T>) {
        let panel = self.panel(rows);
        let grouped = others.ncols() / 4 * 4;
        dispatch!(|simd| {
            for first in (0..grouped).step_by(4) {
                sum_block::<T, F, _, 4>(simd, &panel, &others, first, out);
            }
            for first in grouped..others.ncols() {
                sum_block::<T, F, _, 1>(simd, &panel, &others, first, out);
            }
        });
    }
}

/// Fills `WIDTH` columns of `out`, two packs of rows at a time, with the sums held in registers.
#[inline(always)]
fn sum_block<T: Real, F: Term, S: Simd, const WIDTH: usize>(
    simd: S,
    panel: &View<T>,
    others: &View<T>,
    first: usize,
    out: &mut ViewMut<T>,
) {
    let (lanes, features) = (Pack::<T, S>::LEN, panel.ncols());
    let ys: [&[T]; WIDTH] = std::array::from_fn(|k| &others.col(first + k)[..features]);
    for start in (0..out.nrows()).step_by(2 * lanes) {
        let mut sums = [[Pack::splat(simd, T::ZERO); 2]; WIDTH];
        for feature in 0..features {
            let xs = &panel.col(feature)[start..start + 2 * lanes];
            let xs = [Pack::load(simd, xs), Pack::load(simd, &xs[lanes..])];
            for (sum, y) in sums.iter_mut().zip(ys) {
                let y = Pack::splat(simd, y[feature]);
                *sum = [F::add(simd, sum[0], xs[0], y), F::add(simd, sum[1], xs[1], y)];
            }
        }
        for (k, sum) in sums.into_iter().enumerate() {
            for (part, pack) in out.col_mut(first + k)[start..].chunks_mut(lanes).zip(sum) {
                pack.store_some(part);
            }
        }
    }
}
