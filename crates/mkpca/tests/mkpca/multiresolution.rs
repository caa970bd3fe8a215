use mkpca::kernel_core::{Band, Columns, DMatrix, Grid, Route, Wavelet, WaveletKernel};
use mkpca::{Error, KernelPca, Method, Mkpca};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{assert_close, assert_textbook, uniform};

const BANDS: [Band; 3] = [Band::Approximation, Band::Detail, Band::Diagonal];

/// Points that thin out to one side, so that no two eigenvalues are alike.
fn skewed(dimensions: usize, count: usize, seed: u64) -> DMatrix<f64> {
    uniform(dimensions, count, seed).map(|x| (1.5 * x).exp() - 1.0)
}

fn assert_sparse_and_exact(kernel: WaveletKernel, train: &DMatrix<f64>, test: &DMatrix<f64>) {
    let method = assert_textbook(&KernelPca::new(kernel.clone()).components(2), train, test);
    assert_eq!(method, Method::WaveletFeatures, "{kernel:?}");
}

proptest! {
    #![proptest_config(Config {
        cases: 3, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn the_linear_time_route_equals_the_kernel_matrix(seed: u64, level in -2..1, normalised: bool) {
        let daubechies = (1..=10).map(Wavelet::daubechies);
        let families = daubechies.chain((4..=10).map(Wavelet::symlet)).chain((1..=5).map(Wavelet::coiflet));
        for (wavelet, band) in families.zip(BANDS.into_iter().cycle().skip(seed as usize % 3)) {
            let kernel = WaveletKernel::new(wavelet.unwrap()).level(level).band(band).normalised(normalised);
            let train = skewed(1, 150.max(6 * kernel.functions_per_coordinate()), seed);
            assert_sparse_and_exact(kernel, &train, &(uniform(1, 20, !seed) * 9.0));
        }
    }
}

#[test]
fn it_does_so_in_more_dimensions() {
    let db2 = WaveletKernel::new(Wavelet::daubechies(2).unwrap());
    let test = |dimensions| uniform(dimensions, 30, 1) * 5.0;
    for band in BANDS {
        assert_sparse_and_exact(db2.clone().level(0).band(band), &skewed(2, 600, 0), &test(2));
    }
    assert_sparse_and_exact(db2.level(1).normalised(false), &skewed(3, 600, 0), &test(3));
    assert_sparse_and_exact(WaveletKernel::default().level(-1), &skewed(2, 700, 0), &test(2));
}

#[test]
fn it_does_so_with_more_features_than_samples() {
    let db2 = WaveletKernel::new(Wavelet::daubechies(2).unwrap()).level(-3);
    let train = skewed(2, 800, 2);
    for band in BANDS {
        assert_sparse_and_exact(
            db2.clone().band(band),
            &train,
            &train.columns(0, 99).add_scalar(0.01),
        );
    }
}

#[test]
fn far_outliers_cost_no_memory() {
    let mut train = skewed(2, 600, 3);
    for (index, far) in [1e9, -1e18, 3e18, 1e100, -1e100].into_iter().enumerate() {
        train[(index % 2, index)] = far;
    }
    let settings = KernelPca::new(WaveletKernel::default().level(0)).components(3).memory(4 << 20);
    assert_eq!(
        assert_textbook(&settings, &train, &train.columns(0, 9).copied()),
        Method::WaveletFeatures
    );
}

#[test]
fn a_very_fine_level_keeps_to_the_budget() {
    let train = uniform(2, 30_000, 4);
    let settings = KernelPca::new(WaveletKernel::default().level(-30)).memory(16 << 20);
    assert_eq!(settings.fit(&train).unwrap().method(), Method::Landmarks);
    let refusal = settings.route(Route::Exact).fit(&train).unwrap_err();
    assert!(matches!(refusal, Error::Memory { needed, .. } if needed < 2 << 30), "{refusal}");
}

#[test]
fn levels_are_kernel_pcas_side_by_side() {
    let (train, test) = (skewed(2, 9000, 5), uniform(2, 5, 6));
    let (model, scores) =
        Mkpca::default().levels(-2..=1).components(3).fit_transform(&train).unwrap();
    assert_eq!((model.components(), model.features()), (12, 2));
    assert_close(&model.transform(&train).unwrap(), &scores, 1e-12);
    let features = model.transform(&test).unwrap();
    for (index, level) in model.levels().iter().enumerate() {
        assert_eq!(level.level(), index as i32 - 2);
        let alone = KernelPca::new(WaveletKernel::default().level(level.level())).components(3);
        assert_eq!(
            alone.fit(&train).unwrap().transform(&test).unwrap(),
            features.rows(3 * index, 3)
        );
    }
}

#[test]
fn default_levels_follow_the_units() {
    let train = uniform(2, 100, 7);
    assert_eq!(Mkpca::default_levels(&train), -2..=1);
    assert_eq!(Mkpca::default_levels(&(&train * 1e6)), 18..=21);
    let scores = |scale: f64| Mkpca::default().fit_transform(&(&train * scale)).unwrap().1;
    assert_eq!(scores(1.0), scores(1.0 / 1024.0));
}

#[test]
fn bad_ranges_are_refused() {
    for (fine, coarse) in [(1, 0), (0, 64), (i32::MIN, i32::MAX), (5000, 5001)] {
        let refusal = Mkpca::default().levels(fine..=coarse).fit(&uniform(2, 9, 8));
        assert!(matches!(refusal, Err(Error::Setting { .. })), "{fine} to {coarse}");
    }
}

#[test]
fn on_the_averaged_grid_the_scores_do_not_depend_on_the_origin() {
    let (train, settings) =
        (skewed(2, 400, 9), Mkpca::default().grid(Grid::Averaged).components(3));
    let (model, scores) = settings.fit_transform(&train).unwrap();
    assert!(model.levels().iter().all(|level| level.method() == Method::KernelMatrix));
    assert_close(&settings.fit_transform(&train.add_scalar(0.37)).unwrap().1, &scores, 1e-8);
}

#[test]
fn a_level_is_too_fine_where_samples_no_longer_meet() {
    // In the plane, 900 samples lie about 2⁻⁴ apart.
    for (features, count, fine, useful) in [(2, 900, -6, -2), (400, 100, 0, 6), (1, 12, -9, 0)] {
        for grid in [Grid::Fixed, Grid::Averaged] {
            let settings = Mkpca::default().grid(grid).levels(fine..=useful).components(2);
            let model = settings.fit(&uniform(features, count, 10)).unwrap();
            let flags: Vec<bool> = model.levels().iter().map(|level| level.is_too_fine()).collect();
            assert!(flags[0] && !flags[flags.len() - 1], "{features} features, {grid}: {flags:?}");
        }
    }
}
