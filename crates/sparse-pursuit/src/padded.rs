//! Columns that start on a cache line and end on a whole strip, so that loops have no tail.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use kernel_core::linalg::transpose_into;
use kernel_core::{Real, View, ViewMut};

/// Loops take this many packs at a time, to hide the latency of each.
pub(crate) const STRIP: usize = 4;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

#[derive(Clone, Debug)]
pub(crate) struct Padded<T> {
    lines: Vec<Line>,
    /// Lines per column.
    height: usize,
    scalar: PhantomData<T>,
}

impl<T: Real> Padded<T> {
    pub(crate) fn zeros(rows: usize, columns: usize) -> Self {
        let height = (rows * size_of::<T>()).div_ceil(size_of::<Line>()).next_multiple_of(STRIP);
        let mut padded = Self { lines: Vec::new(), height, scalar: PhantomData };
        padded.grow(columns);
        padded
    }

    /// The transpose of `matrix`.
    pub(crate) fn transposed(matrix: View<T>) -> Self {
        let (columns, rows) = matrix.shape();
        let mut padded = Self::zeros(rows, columns);
        let stride = padded.stride();
        let mut whole = ViewMut::from_slice(padded.values_mut(), stride, columns);
        transpose_into(&mut whole.rows_mut(0, rows), &matrix);
        padded
    }

    /// All columns, with their padding.
    pub(crate) fn whole(&self) -> View<'_, T> {
        let columns = self.lines.len() / (self.height + 1);
        View::from_slice(bytemuck::cast_slice(&self.lines), self.stride(), columns)
    }

    /// The padded length of a column.
    #[inline(always)]
    pub(crate) fn rows(&self) -> usize {
        self.height * size_of::<Line>() / size_of::<T>()
    }

    /// The distance between columns. It is an odd number of lines, or columns of 512 numbers would
    /// all compete for the same few places in the cache.
    #[inline(always)]
    pub(crate) fn stride(&self) -> usize {
        self.rows() + size_of::<Line>() / size_of::<T>()
    }

    /// Makes room for at least `columns`.
    pub(crate) fn grow(&mut self, columns: usize) {
        if self.lines.len() < columns * (self.height + 1) {
            self.lines.resize(columns * (self.height + 1), Line::zeroed());
        }
    }

    /// Makes the columns twice as long, with zeros.
    pub(crate) fn double_rows(&mut self) {
        let old = std::mem::replace(self, Self::zeros(2 * self.rows(), self.whole().ncols()));
        for index in 0..old.whole().ncols() {
            self.col_mut(index)[..old.rows()].copy_from_slice(old.col(index));
        }
    }

    pub(crate) fn copy_column(&mut self, from: usize, to: usize) {
        let lines = self.height + 1;
        self.lines.copy_within(from * lines..(from + 1) * lines, to * lines);
    }

    #[inline(always)]
    pub(crate) fn columns(&self) -> impl Iterator<Item = &[T]> {
        self.lines.chunks(self.height + 1).map(bytemuck::cast_slice)
    }

    #[inline(always)]
    pub(crate) fn values_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }

    #[inline(always)]
    pub(crate) fn col(&self, index: usize) -> &[T] {
        bytemuck::cast_slice(&self.lines[index * (self.height + 1)..][..self.height])
    }

    #[inline(always)]
    pub(crate) fn col_mut(&mut self, index: usize) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.lines[index * (self.height + 1)..][..self.height])
    }
}
