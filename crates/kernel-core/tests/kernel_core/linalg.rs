//! These hold under either back end: each result is compared with `nalgebra`'s own.

use kernel_core::linalg::*;
use kernel_core::{Columns, DMatrix};
use proptest::prelude::*;

use crate::support::{message, on_threads, seeded, uniform};

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn products_match_the_plain_ones(rows in 0..300_usize, depth in 0..200_usize, columns in 0..900_usize) {
        let (a, b) = (uniform(rows, depth, 1), uniform(depth, columns, 2));
        prop_assert!((product(&a, &b) - &a * &b).amax() < 1e-12);
        prop_assert!((product(transposed(&a).t(), &b) - &a * &b).amax() < 1e-12);
        prop_assert!((symmetric_product(b.t(), &b) - b.transpose() * &b).amax() < 1e-12);
        prop_assert_eq!(on_threads(1, || product(&a, &b)), on_threads(2, || product(&a, &b)));
    }

    #[test]
    fn eigenpairs_rebuild_singular_matrices(size in 1..70_usize, rank in 1..70_usize, power in -100..100) {
        let factor = uniform(size, rank, 3) * 10_f64.powi(power);
        let matrix = &factor * factor.transpose();
        let Eigen { values, vectors } = symmetric_eigen(&matrix).unwrap();
        prop_assert!(values.is_sorted_by(|a, b| a >= b));
        let scaled = DMatrix::from_fn(size, size, |i, j| vectors[(i, j)] * values[j]);
        prop_assert!((scaled * vectors.transpose() - &matrix).amax() < 1e-12 * values[0]);
        prop_assert!((vectors.transpose() * &vectors - DMatrix::identity(size, size)).amax() < 1e-12);
    }

    #[test]
    fn cholesky_matches_the_plain_one(size in 1..150_usize, columns in 1..500_usize) {
        let factor = uniform(size, size, 4);
        let matrix = &factor * factor.transpose() + DMatrix::identity(size, size);
        let ours = Cholesky::new(matrix.clone()).unwrap();
        prop_assert!((ours.lower() - matrix.clone().cholesky().unwrap().l()).amax() < 1e-10);
        prop_assert!((ours.inverse_lower() * ours.lower() - DMatrix::identity(size, size)).amax() < 1e-10);
        let sides = uniform(size, columns, 5);
        let mut solution = sides.clone();
        ours.solve(&mut solution);
        prop_assert!((matrix * solution - sides).amax() < 1e-10);
    }
}

#[test]
fn an_indefinite_matrix_has_no_cholesky_factor() {
    let matrix = DMatrix::from_row_slice(2, 2, &[1.0, 2.0, 2.0, 1.0]);
    assert!(message(Cholesky::new(matrix)).contains("not positive definite"));
}

#[cfg(feature = "lapack")]
#[test]
fn lapack_gives_the_results_of_the_default_back_end() {
    fn compare<T: kernel_core::Real>(size: usize) {
        let factor = uniform(size, 2 * size, 6).map(T::of);
        let matrix = &factor * factor.transpose();
        let slack = T::EPSILON * T::of(100.0) * matrix.norm();
        let [lapack, native] = [T::cholesky, T::native_cholesky]
            .map(|it| it(matrix.clone()).unwrap().lower_triangle());
        assert!((lapack - native).amax() <= slack);
        let [lapack, native] = [T::eigen, T::native_eigen].map(|it| it(matrix.clone()).unwrap());
        for index in 0..size {
            assert!((lapack.0[index] - native.0[index]).abs() <= slack);
            let cosine = lapack.1.column(index).dot(&native.1.column(index)).abs();
            assert!((cosine - T::ONE).abs() <= T::EPSILON.sqrt());
        }
    }
    for size in [1, 7, 130] {
        compare::<f32>(size);
        compare::<f64>(size);
    }
}
