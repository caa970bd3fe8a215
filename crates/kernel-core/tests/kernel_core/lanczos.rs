use kernel_core::linalg::{Leading, leading_eigen, product, symmetric_eigen, symmetric_product};
use kernel_core::{Columns, DMatrix, Real, Silent};
use std::sync::LazyLock;

use crate::support::uniform;

const SIZE: usize = 520;

static ROTATION: LazyLock<DMatrix<f64>> =
    LazyLock::new(|| symmetric_eigen(&uniform(SIZE, SIZE, 0)).unwrap().vectors);

/// Solves a matrix with this falling `spectrum`, and checks the leading pairs.
fn check<T: Real>(count: usize, tolerance: f64, spectrum: impl Fn(usize) -> f64) -> Leading<T> {
    let scaled = DMatrix::from_fn(SIZE, SIZE, |i, j| ROTATION[(i, j)] * spectrum(j));
    let matrix = symmetric_product(&scaled, ROTATION.t());
    let size = spectrum(0).abs().max(spectrum(SIZE - 1).abs());
    let found = leading_eigen(&matrix.map(T::of), count, T::ZERO, 1, &Silent).unwrap();
    let vectors = found.eigen.vectors.map(T::wide);
    assert!((product(vectors.t(), &vectors) - DMatrix::identity(count, count)).amax() < tolerance);
    let images = product(&matrix, &vectors);
    for (index, value) in found.eigen.values.iter().map(|value| value.wide()).enumerate() {
        assert!(
            (value - spectrum(index)).abs() <= tolerance * size,
            "eigenvalue {index} is {value}"
        );
        assert!((images.column(index) - vectors.column(index) * value).amax() <= tolerance * size);
    }
    found
}

#[test]
fn decaying_spectra_at_any_scale_and_precision() {
    for scale in [1.0, 1e200, 1e-200] {
        check::<f64>(12, 1e-10, |index| scale / (1 + index) as f64);
    }
    check::<f32>(12, 1e-4, |index| 1e25 / (1 + index) as f64);
    check::<f64>(SIZE, 1e-12, |index| 1.0 / (1 + index) as f64);
}

#[test]
fn a_flat_top_needs_restarts() {
    check::<f64>(5, 1e-10, |index| 1.0 - index as f64 / SIZE as f64);
    check::<f64>(5, 1e-10, |index| 1.0 - (index as f64 / SIZE as f64).powi(3));
}

#[test]
fn invariant_subspaces_end_promptly() {
    check::<f64>(10, 1e-12, |_| 1.0);
    check::<f64>(10, 1e-12, |_| 0.0);
    check::<f64>(10, 1e-12, |index| if index < 3 { 5.0 - index as f64 } else { 0.0 });
}

#[test]
fn more_copies_of_an_eigenvalue_than_the_block_holds() {
    check::<f64>(14, 1e-10, |index| if index < 11 { 1.0 } else { 0.9_f64.powi(index as i32 - 10) });
}

#[test]
fn large_negative_eigenvalues_are_reported_and_not_chosen() {
    let spectrum = |index| if index + 1 == SIZE { -50.0 } else { 0.8_f64.powi(index as i32) };
    assert!((check::<f64>(4, 1e-10, spectrum).least + 50.0).abs() < 1e-8);
}
