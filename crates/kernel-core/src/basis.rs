//! Gram matrices, from a kernel's tiles.

use std::fmt;
use std::sync::Arc;

use nalgebra::DMatrix;

use crate::kernel::{Prepared, TILE, Tiles, wide_gram};
use crate::linalg::{mirror_lower, transpose_into, zeros};
use crate::{Columns, ColumnsMut, Error, Kernel, Real, Result, View, ViewMut, check, parallel};

/// The matrix of k(xᵢ, xⱼ) over the columns of `samples`, exactly symmetric.
///
/// Settings of the kernel that were left open are chosen from `samples`.
///
/// # Errors
/// Those of [`check::matrix`], [`Error::Setting`] for the kernel's settings, and
/// [`Error::Negative`] or [`Error::OutOfRange`] for samples outside its domain.
pub fn gram<T: Real>(kernel: &impl Kernel<T>, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
    let samples = samples.whole();
    if let Some(gram) = wide_gram(kernel, samples) {
        return Ok(gram);
    }
    let kernel = Basis::fit_kernel(kernel, &samples)?;
    Ok(symmetric(&kernel, kernel.prepare(samples).as_ref(), samples))
}

/// The matrix of k(xᵢ, yⱼ), with a row for each of `samples` and a column for each of `others`.
///
/// Settings of the kernel that were left open are chosen from `samples`.
pub fn cross_gram<T: Real>(
    kernel: &impl Kernel<T>,
    samples: &impl Columns<T>,
    others: &impl Columns<T>,
) -> Result<DMatrix<T>> {
    let basis = Basis::new(kernel, samples.copied())?;
    basis.check(others)?;
    Ok(basis.cross(others))
}

/// A fitted kernel with samples that are ready to be compared with others. Clones share them.
#[derive(Clone)]
pub struct Basis<T: Real, K> {
    kernel: K,
    samples: Arc<DMatrix<T>>,
    prepared: Arc<dyn Prepared<T>>,
}

impl<T: Real, K: Kernel<T>> Basis<T, K> {
    /// Checks `samples`, fits the kernel to them, and prepares them.
    pub fn new(kernel: &K, samples: DMatrix<T>) -> Result<Self> {
        let kernel = Self::fit_kernel(kernel, &samples)?;
        let prepared = kernel.prepare(samples.whole()).into();
        Ok(Self { kernel, samples: Arc::new(samples), prepared })
    }

    /// The first half of [`new`](Self::new): checks `samples` and fits the kernel to them.
    pub fn fit_kernel(kernel: &K, samples: &impl Columns<T>) -> Result<K> {
        check::matrix("samples", samples)?;
        let kernel = kernel.fit(samples.whole())?;
        check_domain(&kernel, samples.whole())?;
        Ok(kernel)
    }

    /// The fitted kernel.
    pub fn kernel(&self) -> &K {
        &self.kernel
    }

    /// The samples, a column each.
    pub fn samples(&self) -> &DMatrix<T> {
        &self.samples
    }

    /// Refuses samples that cannot be compared with these. The methods that take `others` expect
    /// this to have passed, so that a model can check once and then work in batches.
    pub fn check(&self, others: &impl Columns<T>) -> Result<()> {
        check::samples(self.samples.nrows(), others)?;
        check_domain(&self.kernel, others.whole())
    }

    /// The lengths √k(x, x) of [checked](Self::check) `others` in feature space.
    pub fn lengths(&self, others: &impl Columns<T>) -> Vec<T> {
        let length = |index| self.kernel.diagonal(others.col(index)).max(T::ZERO).sqrt();
        (0..others.whole().ncols()).map(length).collect()
    }

    /// The Gram matrix of the samples.
    pub fn gram(&self) -> DMatrix<T> {
        symmetric(&self.kernel, self.prepared.as_ref(), self.samples.whole())
    }

    /// The kernel values of the samples (rows) against [checked](Self::check) `others` (columns).
    pub fn cross(&self, others: &impl Columns<T>) -> DMatrix<T> {
        let mut out = zeros(self.samples.ncols(), others.whole().ncols());
        self.cross_into(others, &mut out);
        out
    }

    /// [`cross`](Self::cross) into memory of that shape.
    pub fn cross_into(&self, others: &impl Columns<T>, out: &mut impl ColumnsMut<T>) {
        fill(&self.tiles(others.whole()), (0, 0), out.whole_mut(), None);
    }

    /// [`cross`](Self::cross) a tile at a time, for work that never stores the matrix.
    pub fn tiles<'a>(&'a self, others: View<'a, T>) -> Tiles<'a, T> {
        self.prepared.against(others)
    }
}

impl<T: Real, K: fmt::Debug> fmt::Debug for Basis<T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = self.samples.shape();
        f.debug_struct("Basis").field("kernel", &self.kernel).field("shape", &shape).finish()
    }
}

/// A finite diagonal bounds every other kernel value, by the Cauchy-Schwarz inequality.
fn check_domain<T: Real>(kernel: &impl Kernel<T>, samples: View<T>) -> Result<()> {
    kernel.check(samples)?;
    match (0..samples.ncols()).find(|&index| !kernel.diagonal(samples.col(index)).is_finite()) {
        Some(index) => Err(Error::OutOfRange {
            what: format!("the kernel's value on sample {index} is not finite: it"),
            advice: "rescale the data",
        }),
        None => Ok(()),
    }
}

fn symmetric<T: Real>(
    kernel: &impl Kernel<T>,
    prepared: &dyn Prepared<T>,
    samples: View<T>,
) -> DMatrix<T> {
    let count = samples.ncols();
    let mut out = zeros(count, count);
    fill_symmetric(&prepared.against(samples), 0, out.whole_mut());
    for index in 0..count {
        out[(index, index)] = kernel.diagonal(samples.col(index));
    }
    out
}

/// The tile boundary nearest the middle.
pub(crate) fn middle(count: usize) -> usize {
    count.div_ceil(TILE) / 2 * TILE
}

/// Fills the square block of a symmetric matrix that starts at row and column `start`.
fn fill_symmetric<T: Real>(tiles: &Tiles<T>, start: usize, mut out: ViewMut<T>) {
    let size = out.nrows();
    if size <= TILE {
        tiles(start..start + size, start..start + size, out.whole_mut());
        return mirror_lower(&mut out);
    }
    let at = middle(size);
    let (mut left, mut right) = out.columns_range_pair_mut(..at, at..);
    let (first, below) = left.rows_range_pair_mut(..at, at..);
    let (above, second) = right.rows_range_pair_mut(..at, at..);
    // The diagonal blocks go first, so that the threads fault in different pages.
    parallel::join(
        || fill_symmetric(tiles, start, first),
        || fill_symmetric(tiles, start + at, second),
    );
    fill(tiles, (start + at, start), below, Some(above));
}

/// Fills the block at (`row`, `column`), and its `mirror` image while each tile is in cache.
fn fill<T: Real>(
    tiles: &Tiles<T>,
    (row, column): (usize, usize),
    mut out: ViewMut<T>,
    mut mirror: Option<ViewMut<T>>,
) {
    let (rows, columns) = out.shape();
    if rows <= TILE && columns <= TILE {
        tiles(row..row + rows, column..column + columns, out.whole_mut());
        if let Some(mirror) = &mut mirror {
            transpose_into(mirror, &out);
        }
    } else if rows > columns {
        let at = middle(rows);
        let (top, bottom) = out.rows_range_pair_mut(..at, at..);
        let (left, right) = mirror.as_mut().map(|it| it.columns_range_pair_mut(..at, at..)).unzip();
        parallel::join(
            || fill(tiles, (row, column), top, left),
            || fill(tiles, (row + at, column), bottom, right),
        );
    } else {
        let at = middle(columns);
        let (left, right) = out.columns_range_pair_mut(..at, at..);
        let (top, bottom) = mirror.as_mut().map(|it| it.rows_range_pair_mut(..at, at..)).unzip();
        parallel::join(
            || fill(tiles, (row, column), left, top),
            || fill(tiles, (row, column + at), right, bottom),
        );
    }
}
