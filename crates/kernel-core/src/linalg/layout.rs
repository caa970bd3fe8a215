//! Allocating, transposing and averaging matrices.

use std::any::Any;

use nalgebra::DMatrix;

use crate::{Columns, ColumnsMut, Real, dispatch};

/// A matrix of zeros whose memory is not touched until it is used.
pub fn zeros<T: Real>(rows: usize, columns: usize) -> DMatrix<T> {
    let mut values = vec![T::ZERO; rows * columns];
    ask_for_huge_pages(&mut values);
    DMatrix::from_vec(rows, columns, values)
}

/// Faulting in 4 KiB pages takes longer than computing a Gram matrix into them.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn ask_for_huge_pages<T>(values: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let bytes = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        // SAFETY: the range lies inside `values`, and this advice changes no contents.
        // If the system declines it, ordinary pages serve.
        unsafe { libc::madvise(start.add(skipped).cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages<T>(_: &mut [T]) {}

/// The matrix in double precision. One that is so already is not copied.
pub fn widened<T: Real>(mut matrix: DMatrix<T>) -> DMatrix<f64> {
    if let Some(same) = (&mut matrix as &mut dyn Any).downcast_mut::<DMatrix<f64>>() {
        return std::mem::replace(same, zeros(0, 0));
    }
    let mut wide = zeros(matrix.nrows(), matrix.ncols());
    wide.as_mut_slice().iter_mut().zip(matrix.as_slice()).for_each(|(out, it)| *out = it.wide());
    wide
}

/// The transpose, as a new matrix.
pub fn transposed<T: Real>(matrix: &impl Columns<T>) -> DMatrix<T> {
    let mut out = zeros(matrix.whole().ncols(), matrix.whole().nrows());
    transpose_into(&mut out, matrix);
    out
}

/// `out = matrixᵀ`.
pub fn transpose_into<T: Real>(out: &mut impl ColumnsMut<T>, matrix: &impl Columns<T>) {
    // Eight columns at a time fill whole cache lines of `out`.
    const BAND: usize = 8;
    let (rows, columns) = matrix.whole().shape();
    let banded = columns / BAND * BAND;
    for start in (0..banded).step_by(BAND) {
        let band: [&[T]; BAND] = std::array::from_fn(|k| &matrix.col(start + k)[..rows]);
        for row in 0..rows {
            let line: [T; BAND] = std::array::from_fn(|k| band[k][row]);
            out.col_mut(row)[start..start + BAND].copy_from_slice(&line);
        }
    }
    for column in banded..columns {
        for (row, &value) in matrix.col(column).iter().enumerate() {
            out.col_mut(row)[column] = value;
        }
    }
}

/// Copies the lower triangle of a square matrix over the upper one.
pub fn mirror_lower<T: Real>(matrix: &mut impl ColumnsMut<T>) {
    const BAND: usize = 32;
    let mut matrix = matrix.whole_mut();
    let size = matrix.nrows();
    for start in (0..size).step_by(BAND) {
        let end = size.min(start + BAND);
        for column in start..end {
            for row in start..column {
                matrix[(row, column)] = matrix[(column, row)];
            }
        }
        let (left, mut band) = matrix.columns_range_pair_mut(..start, start..end);
        transpose_into(&mut band.rows_range_mut(..start), &left.rows_range(start..end));
    }
}

/// The mean of the columns. It is exact in a row whose values are all equal.
pub fn mean_column<T: Real>(matrix: &impl Columns<T>) -> Vec<T> {
    let (first, count) = (matrix.col(0), matrix.whole().ncols());
    let mut offsets = vec![0.0; first.len()];
    dispatch!(|_simd| for index in 1..count {
        for ((offset, value), first) in offsets.iter_mut().zip(matrix.col(index)).zip(first) {
            *offset += value.wide() - first.wide();
        }
    });
    first.iter().zip(offsets).map(|(first, sum)| T::of(first.wide() + sum / count as f64)).collect()
}
