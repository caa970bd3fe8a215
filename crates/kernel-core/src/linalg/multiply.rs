//! Matrix products, split between threads by their shape alone.

use std::ops::Range;

use nalgebra::{DMatrix, Scalar};

use super::{mirror_lower, zeros};
use crate::{Columns, ColumnsMut, Real, View, ViewMut, parallel};

/// The side of a block that is large enough to multiply at full speed.
const BLOCK: usize = 768;
/// Fewer multiplications than this are not worth a second thread.
const THREADED_WORK: usize = 1 << 21;
/// Blocks start at multiples of the back end's register tile.
const ALIGN: usize = 48;
/// How often a product of middling size is halved, to give threads something to share.
const HALVINGS: u32 = 2;

/// A factor of a product: `&matrix`, or `matrix.t()` for its transpose.
#[derive(Clone, Copy)]
pub struct Operand<'a, T: Scalar> {
    pub(crate) matrix: View<'a, T>,
    pub(crate) transposed: bool,
}

impl<'a, T: Real, M: Columns<T>> From<&'a M> for Operand<'a, T> {
    fn from(matrix: &'a M) -> Self {
        Self { matrix: matrix.whole(), transposed: false }
    }
}

impl<T: Real> Operand<'_, T> {
    fn shape(&self) -> (usize, usize) {
        let (rows, columns) = self.matrix.shape();
        if self.transposed { (columns, rows) } else { (rows, columns) }
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Operand<'_, T> {
        let (rows, columns) = if self.transposed { (columns, rows) } else { (rows, columns) };
        Operand { matrix: self.matrix.view_range(rows, columns), transposed: self.transposed }
    }
}

/// `a * b`.
pub fn product<'a, T: Real>(
    a: impl Into<Operand<'a, T>>,
    b: impl Into<Operand<'a, T>>,
) -> DMatrix<T> {
    let (a, b) = (a.into(), b.into());
    let mut out = zeros(a.shape().0, b.shape().1);
    multiply(&mut out, a, b);
    out
}

/// `a * b` where that is known to be symmetric, for half the work.
pub fn symmetric_product<'a, T: Real>(
    a: impl Into<Operand<'a, T>>,
    b: impl Into<Operand<'a, T>>,
) -> DMatrix<T> {
    let (a, b) = (a.into(), b.into());
    let mut out = zeros(a.shape().0, b.shape().1);
    multiply_add_lower(&mut out, T::ONE, a, b);
    mirror_lower(&mut out);
    out
}

/// `out = a * b`.
pub fn multiply<'a, T: Real>(
    out: &mut impl ColumnsMut<T>,
    a: impl Into<Operand<'a, T>>,
    b: impl Into<Operand<'a, T>>,
) {
    split(out.whole_mut(), false, T::ONE, a.into(), b.into(), HALVINGS);
}

/// `out += scale * a * b`.
pub fn multiply_add<'a, T: Real>(
    out: &mut impl ColumnsMut<T>,
    scale: T,
    a: impl Into<Operand<'a, T>>,
    b: impl Into<Operand<'a, T>>,
) {
    split(out.whole_mut(), true, scale, a.into(), b.into(), HALVINGS);
}

/// `out += scale * a * b` in the lower triangle of a square `out`. The rest is left alone.
pub fn multiply_add_lower<'a, T: Real>(
    out: &mut impl ColumnsMut<T>,
    scale: T,
    a: impl Into<Operand<'a, T>>,
    b: impl Into<Operand<'a, T>>,
) {
    split_lower(out.whole_mut(), scale, a.into(), b.into(), 1);
}

/// `out = a * b`, or `out += a * b` with `add`, on this thread: for work that is split already.
pub fn multiply_tile<'a, T: Real>(
    out: &mut impl ColumnsMut<T>,
    add: bool,
    a: impl Into<Operand<'a, T>>,
    b: impl Into<Operand<'a, T>>,
) {
    T::gemm(out.whole_mut(), add, false, T::ONE, [a.into(), b.into()]);
}

/// Where to cut the longer side of a product, unless it is best done whole.
fn cut(rows: usize, columns: usize, depth: usize, halvings: u32) -> Option<usize> {
    let side = rows.max(columns);
    let heavy = (rows * columns).saturating_mul(depth) >= THREADED_WORK;
    (heavy && (side > BLOCK || (halvings > 0 && side >= 2 * ALIGN)))
        .then(|| (side / 2 + ALIGN / 2) / ALIGN * ALIGN)
}

fn split<T: Real>(
    mut out: ViewMut<T>,
    add: bool,
    scale: T,
    a: Operand<T>,
    b: Operand<T>,
    halvings: u32,
) {
    let ((rows, columns), depth) = (out.shape(), a.shape().1);
    let Some(at) = cut(rows, columns, depth, halvings) else {
        return T::gemm(out, add, false, scale, [a, b]);
    };
    let halvings = halvings.saturating_sub(1);
    if rows > columns {
        let (top, bottom) = out.rows_range_pair_mut(..at, at..);
        parallel::join(
            || split(top, add, scale, a.block(0..at, 0..depth), b, halvings),
            || split(bottom, add, scale, a.block(at..rows, 0..depth), b, halvings),
        );
    } else {
        let (left, right) = out.columns_range_pair_mut(..at, at..);
        parallel::join(
            || split(left, add, scale, a, b.block(0..depth, 0..at), halvings),
            || split(right, add, scale, a, b.block(0..depth, at..columns), halvings),
        );
    }
}

fn split_lower<T: Real>(
    mut out: ViewMut<T>,
    scale: T,
    a: Operand<T>,
    b: Operand<T>,
    halvings: u32,
) {
    let (size, depth) = (out.nrows(), a.shape().1);
    let Some(at) = cut(size, size, depth, halvings) else {
        return T::gemm(out, true, true, scale, [a, b]);
    };
    let (mut left, mut right) = out.columns_range_pair_mut(..at, at..);
    let (first, below) = left.rows_range_pair_mut(..at, at..);
    let second = right.rows_range_mut(at..);
    let (a_top, a_bottom) = (a.block(0..at, 0..depth), a.block(at..size, 0..depth));
    let (b_left, b_right) = (b.block(0..depth, 0..at), b.block(0..depth, at..size));
    parallel::join(
        || split(below, true, scale, a_bottom, b_left, 0),
        || {
            parallel::join(
                || split_lower(first, scale, a_top, b_left, 0),
                || split_lower(second, scale, a_bottom, b_right, 0),
            )
        },
    );
}
