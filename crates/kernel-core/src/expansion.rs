//! Vectors in feature space, as combinations of samples.

use std::ops::Range;

use nalgebra::DMatrix;

use crate::basis::middle;
use crate::kernel::{TILE, Tiles, tile_ranges};
use crate::linalg::{multiply_tile, product, zeros};
use crate::{
    Basis, Columns, ColumnsMut, Kernel, Real, Result, View, ViewMut, batches, check, parallel,
};

/// The vectors Φ(X)A: atoms, principal axes, Nyström axes or regression weights.
///
/// [`basis`](Self::basis) and [`coefficients`](Self::coefficients) are all that it holds:
/// [`new`](Self::new) on them gives the same bits again.
#[derive(Clone, Debug)]
pub struct Expansion<T: Real, K> {
    basis: Basis<T, K>,
    coefficients: Option<DMatrix<T>>,
}

impl<T: Real, K: Kernel<T>> Expansion<T, K> {
    /// The vectors with a column of `coefficients` each, which has a row per sample of `basis`.
    /// With `None` the vectors are the samples themselves.
    pub fn new(basis: Basis<T, K>, coefficients: Option<DMatrix<T>>) -> Result<Self> {
        if let Some(coefficients) = &coefficients {
            check::size("rows of coefficients", basis.samples().ncols(), coefficients.nrows())?;
            check::finite("coefficients", coefficients)?;
        }
        Ok(Self { basis, coefficients })
    }

    /// The kernel and the samples X.
    pub fn basis(&self) -> &Basis<T, K> {
        &self.basis
    }

    /// The coefficients A, or `None` for the identity.
    pub fn coefficients(&self) -> Option<&DMatrix<T>> {
        self.coefficients.as_ref()
    }

    /// The number of vectors.
    pub fn count(&self) -> usize {
        self.coefficients.as_ref().unwrap_or(self.basis.samples()).ncols()
    }

    /// The combinations of these vectors that the columns of `weights` give.
    pub fn combined(&self, weights: DMatrix<T>) -> Result<Self> {
        check::size("rows of weights", self.count(), weights.nrows())?;
        let coefficients = match &self.coefficients {
            Some(coefficients) => product(coefficients, &weights),
            None => weights,
        };
        Self::new(self.basis.clone(), Some(coefficients))
    }

    /// The inner products AᵀK(X, x): a row for each vector, a column for each of `samples`.
    /// No kernel matrix is stored on the way.
    pub fn project(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        self.basis.check(samples)?;
        batches::columns(samples.whole(), self.count(), &|batch, out| {
            self.project_batch(batch, out);
            Ok(())
        })
    }

    /// [`project`](Self::project) for about a [`TILE`] of [checked](Basis::check) samples.
    pub fn project_batch(&self, samples: View<T>, out: ViewMut<T>) {
        self.project_part(&self.basis.tiles(samples), 0..self.basis.samples().ncols(), out);
    }

    /// The share of the basis samples `part`: their own rows, or their terms of every row.
    fn project_part(&self, tiles: &Tiles<T>, part: Range<usize>, mut out: ViewMut<T>) {
        /// Fewer multiplications than this are not worth a second thread.
        const THREADED_WORK: usize = 1 << 20;
        let (features, columns) = (self.basis.samples().nrows(), out.ncols());
        // A short batch is a call's only one, or its last, so other threads have nothing to do.
        if columns < TILE && part.len() > TILE && part.len() * features * columns > THREADED_WORK {
            let half = middle(part.len());
            let (first, second) = (part.start..part.start + half, part.start + half..part.end);
            let both = |a, b| {
                parallel::join(
                    || self.project_part(tiles, first, a),
                    || self.project_part(tiles, second, b),
                )
            };
            if self.coefficients.is_none() {
                let (top, bottom) = out.rows_range_pair_mut(..half, half..);
                both(top, bottom);
            } else {
                let mut more = zeros(out.nrows(), columns);
                both(out.whole_mut(), more.whole_mut());
                out += more;
            }
            return;
        }
        let within = |rows: &Range<usize>| part.start + rows.start..part.start + rows.end;
        let Some(coefficients) = &self.coefficients else {
            return tile_ranges(part.len())
                .for_each(|rows| tiles(within(&rows), 0..columns, out.rows_range_mut(rows)));
        };
        let mut tile = zeros(part.len().min(TILE), columns);
        for rows in tile_ranges(part.len()) {
            let mut tile = tile.rows_mut(0, rows.len());
            tiles(within(&rows), 0..columns, tile.whole_mut());
            let coefficients = coefficients.rows_range(within(&rows));
            multiply_tile(&mut out, rows.start > 0, coefficients.t(), &tile);
        }
    }

    /// The inner products of these vectors (rows) with `other`'s (columns), under one kernel:
    /// Eq. 10 of the NLDD paper.
    pub fn inner_products(&self, other: &Self) -> Result<DMatrix<T>> {
        let with_samples = self.project(other.basis.samples())?;
        Ok(match &other.coefficients {
            Some(coefficients) => product(&with_samples, coefficients),
            None => with_samples,
        })
    }
}
