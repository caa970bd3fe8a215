//! Tiles of the tensor kernel, multiplied up one coordinate at a time.
//!
//! Along one coordinate the samples of a tile usually share a few cells. Their function values are
//! then spread into a table with a row per shift k, and a column of the tile is a short
//! combination of its rows.

use std::borrow::Cow;
use std::ops::Range;

use nalgebra::DMatrix;

use super::factors::{grow_detail, overlap};
use super::{Band, Factors, WaveletKernel};
use crate::kernel::{Prepared, TILE, Tiles};
use crate::linalg::zeros;
use crate::simd::{Pack, Simd};
use crate::{Columns, ColumnsMut, Real, View, ViewMut, dispatch};

/// The most cells that a table spans. Samples that are spread wider seldom overlap.
const WIDEST_TABLE: f64 = 256.0;
/// Fewer columns than this do not repay the tables.
const FEWEST_COLUMNS: usize = 4;
/// How many packs of samples are summed at once.
const PACKS: usize = 4;

pub(super) struct PreparedFactors<T: Real> {
    kernel: WaveletKernel,
    samples: DMatrix<T>,
    factors: Factors<T>,
}

impl<T: Real> PreparedFactors<T> {
    pub fn new(kernel: &WaveletKernel, samples: View<T>) -> Self {
        let factors = Factors::new(kernel, samples);
        Self { kernel: kernel.clone(), samples: samples.copied(), factors }
    }

    #[inline(always)]
    fn tile<S: Simd>(
        &self,
        simd: S,
        rows: &Range<usize>,
        (others, columns): (&Factors<T>, &Range<usize>),
        out: &mut ViewMut<T>,
    ) {
        let (support, height) = (self.kernel.wavelet.support(), rows.len());
        let (width, detail) =
            (self.kernel.functions_per_coordinate(), self.kernel.band == Band::Detail);
        let mut products = DMatrix::from_element(height, columns.len(), T::ONE);
        let mut details = zeros(height, if detail { columns.len() } else { 0 });
        let (mut first, mut second) = (Table::new(support), Table::new(support));
        let (mut scaling, mut wavelet) = ([T::ZERO; TILE], [T::ZERO; TILE]);

        for coordinate in 0..self.samples.nrows() {
            let start = coordinate * width;
            first.load::<S>(&self.factors, rows, coordinate, start);
            if detail {
                second.load::<S>(&self.factors, rows, coordinate, start + support);
            }
            for (place, other) in columns.clone().enumerate() {
                let cell = others.cells(other)[coordinate];
                let values = &others.values(other)[start..start + width];
                first.overlaps(simd, cell, &values[..support], &mut scaling);
                let products = products.col_mut(place);
                if detail {
                    second.overlaps(simd, cell, &values[support..], &mut wavelet);
                    let terms = products.iter().zip(&scaling).zip(&wavelet);
                    for (sum, ((&product, &low), &high)) in
                        details.col_mut(place).iter_mut().zip(terms)
                    {
                        *sum = grow_detail(*sum, product, low, high);
                    }
                }
                for (product, &factor) in products.iter_mut().zip(&scaling) {
                    *product *= factor;
                }
            }
        }

        let unscaled = if detail { details } else { products };
        let scales: Vec<T> = rows.clone().map(|row| self.factors.scale(row)).collect();
        for (place, other) in columns.clone().enumerate() {
            let (terms, other) = (unscaled.col(place).iter().zip(&scales), others.scale(other));
            for (value, (&unscaled, &scale)) in out.col_mut(place).iter_mut().zip(terms) {
                *value = unscaled * scale * other;
            }
        }
    }
}

impl<T: Real> Prepared<T> for PreparedFactors<T> {
    fn against<'a>(&'a self, others: View<'a, T>) -> Tiles<'a, T> {
        let others = if others == self.samples {
            Cow::Borrowed(&self.factors)
        } else {
            Cow::Owned(Factors::new(&self.kernel, others))
        };
        Box::new(move |rows, columns, mut out| {
            if columns.len() >= FEWEST_COLUMNS {
                return dispatch!(|simd| self.tile(simd, &rows, (&others, &columns), &mut out));
            }
            for (place, other) in columns.enumerate() {
                for (value, row) in out.col_mut(place).iter_mut().zip(rows.clone()) {
                    *value = self.factors.kernel_value(row, &others, other);
                }
            }
        })
    }
}

/// The shifts of one function along one coordinate, at the samples of a tile.
struct Table<'a, T> {
    support: usize,
    /// Each sample's cell and values.
    samples: Vec<(f64, &'a [T])>,
    /// The highest cell, which is the shift k of row 0.
    top: f64,
    /// The number of rows, or `None` if the samples are spread too wide for a table.
    rows: Option<usize>,
    /// From `start` on, all the rows for [`PACKS`] packs of samples, then those for the next.
    entries: Vec<T>,
    start: usize,
}

impl<'a, T: Real> Table<'a, T> {
    fn new(support: usize) -> Self {
        Self { support, samples: Vec::new(), top: 0.0, rows: None, entries: Vec::new(), start: 0 }
    }

    /// Takes the values that begin at `offset` in each of `samples`.
    fn load<S: Simd>(
        &mut self,
        factors: &'a Factors<T>,
        samples: &Range<usize>,
        coordinate: usize,
        offset: usize,
    ) {
        const CACHE_LINE: usize = 64;
        let (support, group) = (self.support, PACKS * Pack::<T, S>::LEN);
        self.samples.clear();
        self.samples.extend(samples.clone().map(|sample| {
            (factors.cells(sample)[coordinate], &factors.values(sample)[offset..offset + support])
        }));
        let cells = self.samples.iter().map(|sample| sample.0);
        self.top = cells.clone().fold(f64::MIN, f64::max);
        let span = self.top - cells.fold(f64::MAX, f64::min);
        self.rows = (span <= WIDEST_TABLE).then(|| span as usize + support);
        let Some(rows) = self.rows else { return };

        self.entries.clear();
        self.entries.resize(rows * samples.len().next_multiple_of(group) + CACHE_LINE, T::ZERO);
        self.start = self.entries.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        for (place, (cell, values)) in self.samples.iter().enumerate() {
            let row = place / group * rows + (self.top - cell) as usize;
            let entries = &mut self.entries[self.start + row * group + place % group..];
            for (shift, &value) in values.iter().enumerate() {
                entries[shift * group] = value;
            }
        }
    }

    /// Writes each sample's [`overlap`] with a point in `cell` to `out`.
    #[inline(always)]
    fn overlaps<S: Simd>(&self, simd: S, cell: f64, values: &[T], out: &mut [T; TILE]) {
        let Some(rows) = self.rows else {
            for (out, (own_cell, own)) in out.iter_mut().zip(&self.samples) {
                let shift = own_cell - cell;
                let near = shift.abs() < self.support as f64;
                *out = if near { overlap(own, values, shift) } else { T::ZERO };
            }
            return;
        };
        let (lanes, group) = (Pack::<T, S>::LEN, PACKS * Pack::<T, S>::LEN);
        // The point's shifts may begin above the table, or below it.
        let below = (self.top - cell) as isize;
        let values = &values[below.min(0).unsigned_abs().min(values.len())..];
        let first = below.clamp(0, rows as isize) as usize;
        let tables = self.entries[self.start..].chunks_exact(rows * group);
        for (table, out) in tables.zip(out.chunks_exact_mut(group)) {
            let mut sums = [Pack::splat(simd, T::ZERO); PACKS];
            for (row, &value) in table[first * group..].chunks_exact(group).zip(values) {
                let value = Pack::splat(simd, value);
                for (pack, sum) in sums.iter_mut().enumerate() {
                    *sum = Pack::load(simd, &row[pack * lanes..]).mul_add(value, *sum);
                }
            }
            for (pack, sum) in sums.into_iter().enumerate() {
                sum.store(&mut out[pack * lanes..]);
            }
        }
    }
}
