//! Views of column-major matrices, and their columns as slices.

use nalgebra::{DMatrix, Dyn, Matrix, RawStorage, RawStorageMut, U1};

use crate::Real;
use crate::linalg::{Operand, zeros};

/// A borrowed matrix. `View::from_slice(data, features, samples)` wraps a C-ordered array.
pub type View<'a, T> = nalgebra::DMatrixView<'a, T>;

/// A mutably borrowed matrix.
pub type ViewMut<'a, T> = nalgebra::DMatrixViewMut<'a, T>;

/// A matrix with contiguous columns: a [`DMatrix`] or a view of one.
pub trait Columns<T: Real> {
    /// The whole matrix as a view.
    fn whole(&self) -> View<'_, T>;

    /// One column.
    fn col(&self, index: usize) -> &[T];

    /// The transpose, as a factor of a product. Nothing is copied.
    fn t(&self) -> Operand<'_, T> {
        Operand { matrix: self.whole(), transposed: true }
    }

    /// A copy of the given columns, in the given order.
    fn gather(&self, indices: &[usize]) -> DMatrix<T> {
        let mut gathered = zeros(self.whole().nrows(), indices.len());
        for (place, &index) in indices.iter().enumerate() {
            gathered.col_mut(place).copy_from_slice(self.col(index));
        }
        gathered
    }

    /// A copy of the matrix, much faster than `into_owned` on a view.
    fn copied(&self) -> DMatrix<T> {
        let mut copy = zeros(self.whole().nrows(), self.whole().ncols());
        copy.assign(&self.whole());
        copy
    }
}

/// The mutable side of [`Columns`].
pub trait ColumnsMut<T: Real>: Columns<T> {
    /// The whole matrix as a mutable view.
    fn whole_mut(&mut self) -> ViewMut<'_, T>;

    /// One column.
    fn col_mut(&mut self, index: usize) -> &mut [T];

    /// Overwrites the matrix with one of the same shape.
    fn assign(&mut self, source: &impl Columns<T>) {
        for index in 0..self.whole().ncols() {
            self.col_mut(index).copy_from_slice(source.col(index));
        }
    }
}

impl<T: Real, S> Columns<T> for Matrix<T, Dyn, Dyn, S>
where
    S: RawStorage<T, Dyn, Dyn, RStride = U1, CStride = Dyn>,
{
    #[inline(always)]
    fn whole(&self) -> View<'_, T> {
        self.view((0, 0), self.shape())
    }

    #[inline(always)]
    fn col(&self, index: usize) -> &[T] {
        self.column(index).data.into_slice()
    }
}

impl<T: Real, S> ColumnsMut<T> for Matrix<T, Dyn, Dyn, S>
where
    S: RawStorageMut<T, Dyn, Dyn, RStride = U1, CStride = Dyn>,
{
    #[inline(always)]
    fn whole_mut(&mut self) -> ViewMut<'_, T> {
        self.view_mut((0, 0), self.shape())
    }

    #[inline(always)]
    fn col_mut(&mut self, index: usize) -> &mut [T] {
        self.column_mut(index).data.into_slice_mut()
    }
}
