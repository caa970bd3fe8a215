//! Half of a kernel matrix, which is read once for each product with it.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use kernel_core::kernel::{TILE, tile_ranges};
use kernel_core::linalg::{Operator, mirror_lower, zeros};
use kernel_core::simd::{Pack, Simd, add_scaled};
use kernel_core::{
    Basis, Columns, ColumnsMut, DMatrix, Kernel, Observer, Real, Result, View, ViewMut, dispatch,
    parallel,
};

/// Columns of a tile that are multiplied at once. Their vectors and sums fill 12 of 16 registers.
const STRIP: usize = 6;

/// The lower triangular L with K = L + Lᵀ, a tile after another.
pub(super) struct Triangle<T: Real> {
    size: usize,
    /// The rows and columns of each tile.
    places: Vec<(Range<usize>, Range<usize>)>,
    /// A column for each tile, which is padded with zeros to a square.
    tiles: DMatrix<T>,
}

/// How many numbers the triangle of a matrix of this size holds.
pub(super) fn numbers(size: usize) -> f64 {
    let tiles = size.div_ceil(TILE) as f64;
    tiles * (tiles + 1.0) / 2.0 * (TILE * TILE) as f64
}

impl<T: Real> Triangle<T> {
    pub fn new<K: Kernel<T>>(basis: &Basis<T, K>, observer: &dyn Observer) -> Result<Self> {
        let (samples, size) = (basis.samples(), basis.samples().ncols());
        let places: Vec<_> = tile_ranges(size)
            .flat_map(|rows| tile_ranges(rows.end).map(move |columns| (rows.clone(), columns)))
            .collect();
        let mut tiles = zeros(TILE * TILE, places.len());
        let (compute, done) = (basis.tiles(samples.whole()), AtomicUsize::new(0));
        let jobs = tiles.as_mut_slice().chunks_mut(TILE * TILE).zip(&places);
        parallel::try_map(jobs, |(entries, (rows, columns))| {
            let mut tile = ViewMut::from_slice(entries, TILE, TILE);
            compute(
                rows.clone(),
                columns.clone(),
                tile.view_mut((0, 0), (rows.len(), columns.len())),
            );
            if rows == columns {
                for (place, sample) in rows.clone().enumerate() {
                    let column = &mut tile.col_mut(place)[..=place];
                    column.fill(T::ZERO);
                    column[place] = basis.kernel().diagonal(samples.col(sample)) * T::of(0.5);
                }
            }
            observer.report("kernel matrix", done.fetch_add(1, Ordering::Relaxed) + 1, places.len())
        })?;
        Ok(Self { size, places, tiles })
    }
}

impl<T: Real> Operator<T> for Triangle<T> {
    fn size(&self) -> usize {
        self.size
    }

    fn apply(&self, vectors: &DMatrix<T>) -> DMatrix<T> {
        /// A thread is not worth waking for fewer tiles.
        const FEWEST_TILES: usize = 4;
        let (block, padded) = (vectors.nrows(), self.size.next_multiple_of(STRIP));
        let vectors = vectors.clone().resize_horizontally(padded, T::ZERO);
        let share = self.places.len().div_ceil(parallel::threads()).max(FEWEST_TILES);
        let tiles = self.tiles.as_slice().chunks(share * TILE * TILE);
        let mut sums = parallel::map(tiles.zip(self.places.chunks(share)), |(tiles, places)| {
            let mut sum = zeros(block, padded);
            dispatch!(|simd| for (tile, place) in tiles.chunks(TILE * TILE).zip(places) {
                add_both_products(
                    simd,
                    tile,
                    place,
                    (vectors.as_slice(), block),
                    sum.as_mut_slice(),
                );
            });
            sum
        });
        let mut total = sums.swap_remove(0);
        sums.iter().for_each(|sum| add_scaled(total.as_mut_slice(), T::ONE, sum.as_slice()));
        total.resize_horizontally(self.size, T::ZERO)
    }

    fn to_dense(&self) -> DMatrix<T> {
        let mut dense = zeros(self.size, self.size);
        for (index, (rows, columns)) in self.places.iter().enumerate() {
            let tile = View::from_slice(self.tiles.col(index), TILE, TILE);
            let mut block = dense.view_range_mut(rows.clone(), columns.clone());
            block.assign(&tile.view((0, 0), (rows.len(), columns.len())));
        }
        (0..self.size).for_each(|index| dense[(index, index)] *= T::of(2.0));
        mirror_lower(&mut dense);
        dense
    }
}

/// Adds the products of `vectors` with a tile and with its transpose to `sums`. Both hold `block`
/// numbers for each sample.
#[inline(always)]
fn add_both_products<T: Real, S: Simd>(
    simd: S,
    tile: &[T],
    (rows, columns): &(Range<usize>, Range<usize>),
    (vectors, block): (&[T], usize),
    sums: &mut [T],
) {
    let strips = tile.as_chunks::<TILE>().0.as_chunks::<STRIP>().0;
    for (strip, first) in strips.iter().zip(columns.clone().step_by(STRIP)) {
        for lane in (0..block).step_by(Pack::<T, S>::LEN) {
            let at = |column: usize| (first + column) * block + lane;
            let mut across = [Pack::splat(simd, T::ZERO); STRIP];
            let mut column_sums = across;
            for (column, pack) in across.iter_mut().enumerate() {
                *pack = Pack::load(simd, &vectors[at(column)..]);
            }
            let span = rows.start * block..rows.end * block;
            let pairs =
                vectors[span.clone()].chunks_exact(block).zip(sums[span].chunks_exact_mut(block));
            for (row, (vector, sum)) in (0..TILE).zip(pairs) {
                let down = Pack::load(simd, &vector[lane..]);
                let mut row_sum = Pack::load(simd, &sum[lane..]);
                for column in 0..STRIP {
                    let entry = Pack::splat(simd, strip[column][row]);
                    row_sum = entry.mul_add(across[column], row_sum);
                    column_sums[column] = entry.mul_add(down, column_sums[column]);
                }
                row_sum.store(&mut sum[lane..]);
            }
            for (column, pack) in column_sums.into_iter().enumerate() {
                (Pack::load(simd, &sums[at(column)..]) + pack).store(&mut sums[at(column)..]);
            }
        }
    }
}
