use kernel_core::linalg::symmetric_eigen;
use kernel_core::{
    Band, Columns, DMatrix, Error, Kernel, Morlet, Wavelet, WaveletKernel, cross_gram, gram,
};
use proptest::prelude::*;

use crate::support::{seeded, uniform};
use crate::wavelet::{FAMILIES, exact_point};

pub const BANDS: [Band; 3] = [Band::Approximation, Band::Detail, Band::Diagonal];

pub fn raw(wavelet: &Wavelet, level: i32, band: Band) -> WaveletKernel {
    WaveletKernel::new(wavelet.clone()).level(level).band(band).normalised(false)
}

/// Σ_k f_jk(x) f_jk(y), as the paper would write it.
fn shift_sum(f: impl Fn(f64) -> f64, level: i32, x: f64, y: f64) -> f64 {
    let unit = 0.5_f64.powi(level);
    let shifts = (0..30).map(|lag| (x * unit).floor() - f64::from(lag));
    shifts.map(|k| unit * f(x * unit - k) * f(y * unit - k)).sum()
}

/// Every entry of the tiled matrices equals the kernel's value on its pair.
pub fn assert_tiles_match(kernel: &impl Kernel<f64>, x: &DMatrix<f64>, y: &DMatrix<f64>) {
    for (matrix, y) in [(gram(kernel, x).unwrap(), x), (cross_gram(kernel, x, y).unwrap(), y)] {
        let scale = matrix.amax();
        for entry in (0..matrix.len()).step_by(17) {
            let (i, j) = (entry % x.ncols(), entry / x.ncols());
            let error = (matrix[entry] - kernel.eval(x.col(i), y.col(j))).abs();
            assert!(error <= 1e-13 * scale, "({i}, {j}) is off by {error}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn bands_are_their_sums_over_shifts(
        x in [exact_point(), exact_point()], y in [exact_point(), exact_point()], level in -1..4,
    ) {
        for wavelet in &*FAMILIES {
            let [a, b] = [0, 1].map(|d| shift_sum(|t| wavelet.scaling(t), level, x[d], y[d]));
            let [p, q] = [0, 1].map(|d| shift_sum(|t| wavelet.wavelet(t), level, x[d], y[d]));
            let found = BANDS.map(|band| raw(wavelet, level, band).eval(&x, &y));
            for (found, expected) in found.iter().zip([a * b, a * q + p * b + p * q, p * q]) {
                prop_assert!((found - expected).abs() < 1e-12, "{wavelet}");
            }
            let finer = raw(wavelet, level - 1, Band::Approximation).eval(&x, &y);
            prop_assert!((finer - found[0] - found[1]).abs() < 1e-12, "{wavelet}");
        }
    }

    #[test]
    fn haar_tells_whether_points_share_a_cell(seed: u64, level in -2..2) {
        let points = uniform(2, 30, seed);
        let matrix = gram(&raw(&Wavelet::haar(), level, Band::Approximation), &points).unwrap();
        let cells = points.map(|x| (x * 0.5_f64.powi(level)).floor());
        let shared = DMatrix::from_fn(30, 30, |i, j| f64::from(cells.col(i) == cells.col(j)));
        prop_assert_eq!(matrix, shared * 0.25_f64.powi(level));
    }

    #[test]
    fn gram_matrices_are_positive_semidefinite(seed: u64, level in -2..3, features in 1..5_usize) {
        let points = uniform(features, 24, seed);
        for (wavelet, band) in FAMILIES.iter().flat_map(|wavelet| BANDS.map(|band| (wavelet, band))) {
            let plain = gram(&raw(wavelet, level, band), &points).unwrap();
            let unit = gram(&raw(wavelet, level, band).normalised(true), &points).unwrap();
            let lengths = plain.diagonal().map(f64::sqrt);
            let rebuilt = unit.component_mul(&(&lengths * lengths.transpose()));
            prop_assert!((rebuilt - &plain).amax() < 1e-12 * plain.amax(), "{wavelet} {band}");
            for matrix in [plain, unit] {
                let values = symmetric_eigen(&matrix).unwrap().values;
                prop_assert!(values[23] > -1e-13 * values[0], "{wavelet} {band}");
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(2))]

    /// ∫ K(x, t) f(t) dt = f(x) for f in the kernel's space, here a shift of φ or of ψ.
    #[test]
    fn the_kernels_reproduce_their_spaces(x in 0.0..1.0_f64) {
        const STEPS: usize = 512;
        for wavelet in &*FAMILIES {
            let support = wavelet.support();
            let at = DMatrix::from_element(1, 1, x + (support / 3) as f64);
            let grid = DMatrix::from_fn(1, support * STEPS, |_, n| n as f64 / STEPS as f64);
            let functions = [Wavelet::scaling, Wavelet::wavelet];
            for (band, f) in BANDS.into_iter().zip(functions) {
                let row = cross_gram(&raw(wavelet, 0, band), &at, &grid).unwrap();
                let integral = row.dot(&grid.map(|t| f(wavelet, t))) / STEPS as f64;
                let tolerance = if support < 7 { 1e-3 } else { 1e-6 };
                prop_assert!((integral - f(wavelet, at[0])).abs() < tolerance, "{wavelet} {band}");
            }
        }
    }
}

#[test]
fn db2_has_its_known_values() {
    let kernel = raw(&FAMILIES[1], 0, Band::Approximation);
    assert!((kernel.eval(&[0.0_f64], &[0.0]) - 2.0).abs() < 1e-14);
    assert!((kernel.eval(&[0.0_f64], &[1.0]) + 0.5).abs() < 1e-14);
    // The fraction of a point just below zero must not round up to a whole cell.
    assert!((kernel.eval(&[-1e-40_f64], &[1.0]) + 0.5).abs() < 1e-14);
}

#[test]
fn tiles_equal_single_values() {
    let (mut x, y) = (uniform(3, 203, 1), uniform(3, 9, 2) * 3.0);
    for band in BANDS {
        for level in [-1, 2] {
            assert_tiles_match(&raw(&Wavelet::default(), level, band), &x, &y);
        }
    }
    // Outliers spread the first tile too wide for a table, and miss the second.
    (x[(0, 5)], x[(1, 6)]) = (1e100, -1e9);
    for band in BANDS {
        let kernel = WaveletKernel::default().level(0).band(band);
        assert_tiles_match(&kernel, &x, &x.columns(3, 5).copied());
        assert_tiles_match(&kernel, &x, &y.columns(0, 1).copied());
    }
}

#[test]
fn hundreds_of_dimensions_are_safe() {
    let points = uniform(600, 12, 3).map(|x| f64::from(x as f32));
    for band in BANDS {
        let kernel = WaveletKernel::default().band(band);
        let matrix = gram(&kernel, &points).unwrap();
        let single = gram(&kernel, &points.map(|x| x as f32)).unwrap();
        assert!((single.map(f64::from) - &matrix).amax() < 1e-4, "{band}");
        assert!(matrix.amax() <= 1.0 && matrix.diagonal().min() == 1.0);
        assert!((kernel.level(4).eval(points.col(0), points.col(0)) - 1.0).abs() < 1e-12);
    }
    for level in [-3, 3] {
        let refusal = gram(&raw(&Wavelet::default(), level, Band::Approximation), &points);
        assert!(refusal.unwrap_err().to_string().contains("use the normalised kernel"));
    }
}

#[test]
fn the_open_level_follows_the_units_and_not_an_outlier() {
    let mut points = uniform(2, 300, 4);
    assert_eq!(WaveletKernel::natural_level(&points), 0);
    points[(0, 0)] = 1e12;
    assert_eq!(WaveletKernel::natural_level(&(&points * 1024.0)), 10);
    assert_eq!(WaveletKernel::natural_level(&DMatrix::from_element(2, 5, 7.0)), 0);
    let at_level = |level| gram(&WaveletKernel::default().level(level), &points);
    assert!(matches!(at_level(i32::MIN), Err(Error::Setting { .. })));
    assert!(matches!(at_level(-1000), Err(Error::TooLarge { .. })));
}

#[test]
fn morlet_is_the_product_of_its_wavelets() {
    let wavelet = |t: f64| (1.75 * t).cos() * (-t * t / 2.0).exp();
    let value = Morlet::with_width(2.0).eval(&[1.0, 0.0], &[2.0, 3.0]);
    assert!((value - wavelet(0.5) * wavelet(1.5)).abs() < 1e-15);
    for (features, offset) in [(2, 0.0), (19, 0.0), (3, 1e9)] {
        let [x, y] =
            [200, 7].map(|count| uniform(features, count, count as u64).add_scalar(offset));
        let kernel = Morlet::default().fit(x.whole()).unwrap();
        assert_tiles_match(&kernel, &x, &y);
        assert!(symmetric_eigen(&gram(&kernel, &x).unwrap()).unwrap().values[199] > -1e-12);
    }
    assert!(gram(&Morlet::with_width(-1.0), &uniform(1, 2, 0)).is_err());
}
