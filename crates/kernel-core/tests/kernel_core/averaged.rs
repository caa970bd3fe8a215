use kernel_core::linalg::symmetric_eigen;
use kernel_core::{
    Band, Columns, DMatrix, Error, Grid, Kernel, LevelSum, Wavelet, WaveletKernel, cross_gram, gram,
};
use proptest::prelude::*;

use crate::support::{seeded, uniform};
use crate::wavelet::{FAMILIES, exact_point};
use crate::wavelet_kernel::{BANDS, assert_tiles_match, raw};

fn averaged(wavelet: &Wavelet, level: i32, band: Band) -> WaveletKernel {
    raw(wavelet, level, band).grid(Grid::Averaged)
}

/// Φ(t) = Σ aₙ Φ(2t − n), where a is the filter's autocorrelation, applied along the digits of t.
fn two_scale(wavelet: &Wavelet, t: f64) -> f64 {
    let (filter, support) = (wavelet.filter(), wavelet.support() as i32);
    let lag = |n: i32| -> f64 {
        filter.iter().zip(filter.iter().skip(n.unsigned_abs() as usize)).map(|(a, b)| a * b).sum()
    };
    let lags: Vec<f64> = (-4 * support..=4 * support).map(|n| lag(n) / lag(0)).collect();
    let mut values: Vec<f64> = (-support..=support).map(|shift| f64::from(shift == 0)).collect();
    for place in (1..=40).rev() {
        let digit = (t * 2_f64.powi(place)).floor().rem_euclid(2.0) as i32;
        let next = |shift: i32| {
            let lag = |other: i32| lags[(2 * shift + digit - other + 4 * support) as usize];
            values.iter().zip(-support..).map(|(value, other)| value * lag(other)).sum()
        };
        values = (-support..=support).map(next).collect();
    }
    usize::try_from(t.floor() as i32 + support)
        .ok()
        .and_then(|at| values.get(at))
        .map_or(0.0, |it| *it)
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn values_are_exact_to_rounding(t in exact_point(), nearness in 0..30) {
        // Φ is roughest just beside the integers.
        let near_one = 1.0 + (t * 2_f64.powi(nearness)).floor() / 2_f64.powi(40);
        for wavelet in &*FAMILIES {
            let kernel = averaged(wavelet, 0, Band::Approximation);
            for t in [t, 7.0 * t, near_one] {
                let error = (kernel.eval(&[t], &[0.0]) - two_scale(wavelet, t)).abs();
                prop_assert!(error < 1e-14, "{wavelet} at {t} is off by {error}");
            }
        }
    }

    /// Between points of a dyadic lattice, the mean over the shifts of a finer one converges fast.
    #[test]
    fn it_is_the_mean_of_the_fixed_grid_over_shifts(steps in -40..40, level in -1..3) {
        const SHIFTS: usize = 1024;
        let gap = f64::from(steps) / 16.0;
        let shifts = (0..SHIFTS).map(|n| n as f64 / SHIFTS as f64 * 2_f64.powi(level));
        for (wavelet, band) in FAMILIES.iter().flat_map(|wavelet| BANDS.map(|band| (wavelet, band))) {
            let fixed = raw(wavelet, level, band);
            let sum: f64 = shifts.clone().map(|shift| fixed.eval(&[shift], &[shift + gap])).sum();
            let error = sum / SHIFTS as f64 - averaged(wavelet, level, band).eval(&[0.0], &[gap]);
            let tolerance = if wavelet.support() < 7 { 2e-4 } else { 1e-7 };
            prop_assert!(error.abs() < tolerance, "{wavelet} {band} is off by {error}");
        }
    }

    #[test]
    fn it_is_so_in_the_plane_too(seed: u64) {
        const SIDE: usize = 32;
        let (points, wavelet) = (uniform(2, 5, seed), Wavelet::daubechies(6).unwrap());
        for band in BANDS {
            let moved = |n: usize| {
                let shift = [n % SIDE, n / SIDE].map(|steps| 2.0 * steps as f64 / SIDE as f64);
                let points = points.map_with_location(|axis, _, x| x + shift[axis]);
                gram(&raw(&wavelet, 1, band), &points).unwrap()
            };
            let mean = (0..SIDE * SIDE).map(moved).sum::<DMatrix<f64>>() / (SIDE * SIDE) as f64;
            prop_assert!((mean - gram(&averaged(&wavelet, 1, band), &points).unwrap()).amax() < 1e-5);
        }
    }

    #[test]
    fn it_is_positive_semidefinite_and_has_no_origin(
        seed: u64, level in -2..3, features in 1..5_usize, shift in -9.0..9.0,
    ) {
        let points = uniform(features, 24, seed);
        let moved = points.map_with_location(|axis, _, x| x + shift / (1 + axis) as f64);
        for (wavelet, band) in FAMILIES.iter().flat_map(|wavelet| BANDS.map(|band| (wavelet, band))) {
            let kernel = averaged(wavelet, level, band);
            let plain = gram(&kernel, &points).unwrap();
            let unit = gram(&kernel.normalised(true), &moved).unwrap();
            prop_assert!((&plain / plain[0] - &unit).amax() < 1e-12, "{wavelet} {band}");
            prop_assert!(symmetric_eigen(&unit).unwrap().values[23] > -1e-13, "{wavelet} {band}");
        }
    }
}

#[test]
fn tiles_equal_single_values_in_both_precisions() {
    let (mut x, y) = (uniform(3, 203, 1).map(|x| f64::from(x as f32)), uniform(3, 9, 2) * 3.0);
    x[(0, 5)] = 2_f64.powi(50);
    for (wavelet, band) in
        FAMILIES[..4].iter().flat_map(|wavelet| BANDS.map(|band| (wavelet, band)))
    {
        let kernel = averaged(wavelet, -1, band).normalised(true);
        assert_tiles_match(&kernel, &x, &y);
        let single = gram(&kernel, &x.map(|x| x as f32)).unwrap().map(f64::from);
        assert!((single - gram(&kernel, &x).unwrap()).amax() < 2e-6, "{wavelet} {band}");
    }
}

#[test]
fn extreme_levels_and_many_dimensions_are_safe() {
    let points = uniform(1200, 4, 3).map(|x| x as f32);
    for (wavelet, band) in
        FAMILIES[..2].iter().flat_map(|wavelet| BANDS.map(|band| (wavelet, band)))
    {
        let at =
            |level| cross_gram(&averaged(wavelet, level, band).normalised(true), &points, &points);
        assert_eq!(at(-1000).unwrap(), DMatrix::identity(4, 4));
        assert_eq!(at(1000).unwrap(), DMatrix::from_element(4, 4, 1.0));
        assert!(matches!(
            gram(&averaged(wavelet, -3, band), &points),
            Err(Error::OutOfRange { .. })
        ));
    }
}

#[test]
fn a_level_sum_is_its_levels_added_up() {
    let (x, y) = (uniform(2, 203, 4), uniform(2, 9, 5));
    for wavelet in &FAMILIES[..4] {
        let weights = vec![0.5, 0.0, 0.25, 1.0, 0.1, 2.0, 0.3];
        let kernel = LevelSum { wavelet: wavelet.clone(), finest: -5, weights };
        let level = |(level, weight)| {
            gram(&averaged(wavelet, level, Band::Approximation).normalised(true), &x).unwrap()
                * weight
        };
        let expected: DMatrix<f64> = kernel.levels().map(level).sum();
        assert!((gram(&kernel, &x).unwrap() - expected).amax() < 1e-14);
        assert_tiles_match(&kernel, &x, &y);
    }
}

#[test]
fn bad_settings_are_refused_and_old_ones_keep_the_fixed_grid() {
    let points = uniform(1, 2, 6);
    let bad = [vec![], vec![0.0], vec![1.0, -0.1], vec![f64::NAN], vec![1.0; 65]];
    for (finest, weights) in bad.map(|it| (0, it)).into_iter().chain([(i32::MAX, vec![1.0; 2])]) {
        let refusal = LevelSum { wavelet: Wavelet::haar(), finest, weights }.fit(points.whole());
        assert!(matches!(refusal, Err(Error::Setting { .. })));
    }
    let old = r#"{"wavelet": "db4", "level": null, "band": "approximation", "normalised": true}"#;
    assert_eq!(serde_json::from_str::<WaveletKernel>(old).unwrap().grid, Grid::Fixed);
    assert_eq!("Averaged".parse(), Ok(Grid::Averaged));
    assert!("moving".parse::<Grid>().is_err());
}
