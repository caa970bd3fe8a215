//! The one place that names `faer` and LAPACK.
//!
//! Each routine is compiled here once per precision, so that other crates do not build it again.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::{triangular_inverse, triangular_solve};
use faer::{Accum, MatMut, MatRef, Par};
use nalgebra::{DMatrix, Scalar};

use super::Operand;
use crate::{Columns, ColumnsMut, View, ViewMut};

/// Below this size a decomposition is faster on one thread.
const THREADED_SIZE: usize = 512;

/// The linear algebra of one precision. Use it through [`linalg`](crate::linalg).
pub trait Backend: Scalar {
    /// `out = scale * a * b`, or `+=` with `add`; with `lower`, in the lower triangle alone.
    #[doc(hidden)]
    fn gemm(out: ViewMut<Self>, add: bool, lower: bool, scale: Self, factors: [Operand<Self>; 2]);

    /// Solves with a lower triangle, or its transpose, in place.
    #[doc(hidden)]
    fn solve_triangle(lower: Operand<Self>, sides: ViewMut<Self>);

    /// The inverse of a lower triangle.
    #[doc(hidden)]
    fn invert_triangle(lower: View<Self>) -> DMatrix<Self>;

    /// The lower triangle of Lᵀ L, for a lower triangle L.
    #[doc(hidden)]
    fn square_triangle(lower: View<Self>) -> DMatrix<Self>;

    /// The Cholesky factor in the lower triangle, with the upper one unspecified.
    #[doc(hidden)]
    fn cholesky(matrix: DMatrix<Self>) -> Option<DMatrix<Self>> {
        Self::native_cholesky(matrix)
    }

    /// Rising eigenvalues and their vectors, from the lower triangle.
    #[doc(hidden)]
    fn eigen(matrix: DMatrix<Self>) -> Option<(Vec<Self>, DMatrix<Self>)> {
        Self::native_eigen(matrix)
    }

    /// `cholesky` in pure Rust, whatever the features.
    #[doc(hidden)]
    fn native_cholesky(matrix: DMatrix<Self>) -> Option<DMatrix<Self>>;

    /// `eigen` in pure Rust, whatever the features.
    #[doc(hidden)]
    fn native_eigen(matrix: DMatrix<Self>) -> Option<(Vec<Self>, DMatrix<Self>)>;
}

fn threads(size: usize) -> Par {
    let count = rayon::current_num_threads();
    if size >= THREADED_SIZE && count > 1 { Par::rayon(count) } else { Par::Seq }
}

#[allow(unsafe_code)]
fn borrow<T: Scalar>(matrix: View<'_, T>) -> MatRef<'_, T> {
    let ((rows, columns), stride) = (matrix.shape(), matrix.strides().1 as isize);
    // SAFETY: the pointer, shape and stride are those of a view that lives as long as the result.
    // A slice would not do: it would span the gaps between columns, which others may be writing.
    unsafe { MatRef::from_raw_parts(matrix.as_ptr(), rows, columns, 1, stride) }
}

#[allow(unsafe_code)]
fn borrow_mut<T: Scalar>(mut matrix: ViewMut<'_, T>) -> MatMut<'_, T> {
    let ((rows, columns), stride) = (matrix.shape(), matrix.strides().1 as isize);
    // SAFETY: as in `borrow`, and the view is exclusive and consumed.
    unsafe { MatMut::from_raw_parts_mut(matrix.as_mut_ptr(), rows, columns, 1, stride) }
}

fn factor<T: Scalar>(operand: Operand<'_, T>) -> MatRef<'_, T> {
    let matrix = borrow(operand.matrix);
    if operand.transposed { matrix.transpose() } else { matrix }
}

// nalgebra-lapack is built without a provider, so the symbols come from the system's OpenBLAS.
#[cfg(feature = "lapack")]
#[allow(unsafe_code)]
#[link(name = "openblas")]
unsafe extern "C" {}

macro_rules! backend {
    ($float:ty) => {
        impl Backend for $float {
            fn gemm(
                out: ViewMut<Self>,
                add: bool,
                lower: bool,
                scale: Self,
                factors: [Operand<Self>; 2],
            ) {
                let (out, [a, b]) = (borrow_mut(out), factors.map(factor));
                let mode = if add { Accum::Add } else { Accum::Replace };
                if lower {
                    let (half, full) =
                        (BlockStructure::TriangularLower, BlockStructure::Rectangular);
                    triangular::matmul(out, half, mode, a, full, b, full, scale, Par::Seq);
                } else {
                    faer::linalg::matmul::matmul(out, mode, a, b, scale, Par::Seq);
                }
            }

            fn solve_triangle(lower: Operand<Self>, sides: ViewMut<Self>) {
                let (upper, triangle) = (lower.transposed, factor(lower));
                let sides = borrow_mut(sides);
                if upper {
                    triangular_solve::solve_upper_triangular_in_place(triangle, sides, Par::Seq);
                } else {
                    triangular_solve::solve_lower_triangular_in_place(triangle, sides, Par::Seq);
                }
            }

            fn invert_triangle(lower: View<Self>) -> DMatrix<Self> {
                let size = lower.nrows();
                let mut inverse = super::zeros(size, size);
                let out = borrow_mut(inverse.whole_mut());
                triangular_inverse::invert_lower_triangular(out, borrow(lower), threads(size));
                inverse
            }

            fn square_triangle(lower: View<Self>) -> DMatrix<Self> {
                use BlockStructure::{TriangularLower as Lower, TriangularUpper as Upper};

                let size = lower.nrows();
                let (mut square, lower) = (super::zeros(size, size), borrow(lower));
                let (out, upper) = (borrow_mut(square.whole_mut()), lower.transpose());
                let (mode, par) = (Accum::Replace, threads(size));
                triangular::matmul(out, Lower, mode, upper, Upper, lower, Lower, 1.0, par);
                square
            }

            #[cfg(feature = "lapack")]
            fn cholesky(matrix: DMatrix<Self>) -> Option<DMatrix<Self>> {
                if matrix.is_empty() {
                    return Some(matrix);
                }
                nalgebra_lapack::Cholesky::new(matrix).map(|it| it.unpack_dirty())
            }

            #[cfg(feature = "lapack")]
            fn eigen(matrix: DMatrix<Self>) -> Option<(Vec<Self>, DMatrix<Self>)> {
                if matrix.is_empty() {
                    return Some((Vec::new(), matrix));
                }
                let eigen = nalgebra_lapack::SymmetricEigen::try_new(matrix)?;
                Some((eigen.eigenvalues.data.into(), eigen.eigenvectors))
            }

            fn native_cholesky(mut matrix: DMatrix<Self>) -> Option<DMatrix<Self>> {
                use faer::linalg::cholesky::llt::factor as llt;

                let (size, par) = (matrix.nrows(), threads(matrix.nrows()));
                let needs = llt::cholesky_in_place_scratch::<Self>(size, par, Default::default());
                llt::cholesky_in_place(
                    borrow_mut(matrix.whole_mut()),
                    Default::default(),
                    par,
                    MemStack::new(&mut MemBuffer::new(needs)),
                    Default::default(),
                )
                .ok()?;
                Some(matrix)
            }

            fn native_eigen(matrix: DMatrix<Self>) -> Option<(Vec<Self>, DMatrix<Self>)> {
                use faer::linalg::evd;

                let (size, par) = (matrix.nrows(), threads(matrix.nrows()));
                let (mut values, mut vectors) = (vec![0.0; size], super::zeros(size, size));
                let wanted = evd::ComputeEigenvectors::Yes;
                let needs =
                    evd::self_adjoint_evd_scratch::<Self>(size, wanted, par, Default::default());
                evd::self_adjoint_evd(
                    borrow(matrix.whole()),
                    faer::ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
                    Some(borrow_mut(vectors.whole_mut())),
                    par,
                    MemStack::new(&mut MemBuffer::new(needs)),
                    Default::default(),
                )
                .ok()?;
                Some((values, vectors))
            }
        }
    };
}

backend!(f32);
backend!(f64);
