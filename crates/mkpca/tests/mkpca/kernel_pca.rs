use std::ops::ControlFlow;

use mkpca::kernel_core::{
    Columns, DMatrix, Gaussian, Kernel, Landmarks, Laplacian, Linear, Morlet, Polynomial,
    Precomputed, Route, WaveletKernel, cross_gram, gram,
};
use mkpca::{Error, Inverse, KernelPca, KernelPcaModel, Method};
use serde_json::Value;

use crate::{assert_close, assert_textbook, row, uniform};

#[test]
fn agrees_with_scikit_learn() {
    fn matrix(rows: usize, values: &Value) -> DMatrix<f64> {
        let values: Vec<f64> = serde_json::from_value(values.clone()).unwrap();
        DMatrix::from_vec(rows, values.len() / rows, values)
    }
    fn check(name: &str, kernel: impl Kernel<f64>) {
        let fixture: Value =
            serde_json::from_str(include_str!("../fixtures/scikit_learn.json")).unwrap();
        let settings = KernelPca::new(kernel).components(3);
        let (model, scores) = settings.fit_transform(&matrix(4, &fixture["train"])).unwrap();
        let expected = matrix(3, &fixture[name]["train_scores"]);
        let signs =
            DMatrix::from_diagonal(&(&scores * expected.transpose()).diagonal().map(f64::signum));
        assert_close(&(&signs * scores), &expected, 1e-10);
        let unseen = model.transform(&matrix(4, &fixture["test"])).unwrap();
        assert_close(&(signs * unseen), &matrix(3, &fixture[name]["test_scores"]), 1e-10);
        assert_close(&row(model.eigenvalues()), &matrix(1, &fixture[name]["eigenvalues"]), 1e-12);
    }
    check("linear", Linear);
    check("rbf", Gaussian::with_gamma(0.3));
    check("poly", Polynomial::new(3).gamma(0.5).offset(1.0));
}

#[test]
fn both_solvers_follow_the_textbook() {
    for count in [5, 100, 601] {
        let (train, test) = (uniform(6, count, 1), uniform(6, 9, 2));
        assert_textbook(&KernelPca::new(Gaussian::with_width(2.0)).components(3), &train, &test);
        assert_textbook(&KernelPca::new(Laplacian::with_width(3.0)).components(3), &train, &test);
        assert_textbook(&KernelPca::new(Morlet::with_width(3.0)).components(3), &train, &test);
        let wavelet = KernelPca::new(WaveletKernel::default().level(1)).components(3);
        assert_eq!(assert_textbook(&wavelet, &train, &test), Method::KernelMatrix);
    }
}

#[test]
fn the_linear_kernel_is_ordinary_pca() {
    for (features, count) in [(7, 300), (300, 7)] {
        let (train, test) = (uniform(features, count, 3).add_scalar(2.0), uniform(features, 4, 4));
        assert_eq!(
            assert_textbook(&KernelPca::new(Linear).components(4), &train, &test),
            Method::Linear
        );
    }
    // Many samples, in a drifting order and far from the origin, within a budget of 8 MiB.
    let near =
        uniform(2, 50_000, 5).map_with_location(|_, j, x| (x * 64.0).round() + (j / 100) as f64);
    let settings = KernelPca::new(Linear).route(Route::Exact).memory(8 << 20);
    let (model, scores) = settings.fit_transform(&near.add_scalar(1e9)).unwrap();
    assert_close(&scores, &settings.fit_transform(&near).unwrap().1, 1e-8);
    let variances = DMatrix::from_diagonal(&model.explained_variance().into());
    assert_close(&(&scores * scores.transpose() / 50_000.0), &variances, 1e-9);
}

#[test]
fn a_precomputed_matrix_gives_the_same_model() {
    let (kernel, train, test) = (Gaussian::with_width(1.0), uniform(3, 250, 6), uniform(3, 5, 7));
    let expected = KernelPca::new(kernel).fit(&train).unwrap().transform(&test).unwrap();
    let known = Precomputed::training(&gram(&kernel, &train).unwrap()).unwrap();
    let unseen =
        Precomputed::unseen(&cross_gram(&kernel, &train, &test).unwrap(), &[1.0; 5]).unwrap();
    let model = KernelPca::new(Precomputed).fit(&known).unwrap();
    assert_close(&model.transform(&unseen).unwrap(), &expected, 1e-9);
    assert!(model.inverse_transform(&expected).is_err());
}

#[test]
fn single_precision_agrees_with_double() {
    fn check<K: Kernel<f32> + Kernel<f64>>(kernel: K) {
        let single = uniform(2, 900, 8).map_with_location(|i, _, x| (x * (1 + i) as f64) as f32);
        let settings = KernelPca::new(kernel).components(2);
        let expected = settings.fit_transform(&single.map(f64::from)).unwrap().1;
        let (model, scores) = settings.fit_transform(&single).unwrap();
        assert_close(&scores.map(f64::from), &expected, 1e-3);
        assert_close(&model.transform(&single).unwrap().map(f64::from), &expected, 1e-3);
    }
    check(Linear);
    check(Gaussian::default());
    check(WaveletKernel::default());
}

#[test]
fn the_inverse_transform_removes_noise() {
    fn check(settings: KernelPca<impl Kernel<f64>>, gain: f64) {
        let angles = uniform(1, 700, 9) * std::f64::consts::PI;
        let circle =
            DMatrix::from_fn(2, 700, |i, j| if i == 0 { angles[j].cos() } else { angles[j].sin() });
        let noisy = circle.columns(0, 100) + uniform(2, 100, 10) * 0.2;
        let model = settings.fit(&(circle + uniform(2, 700, 11) * 0.02)).unwrap();
        let denoised = model.inverse_transform(&model.transform(&noisy).unwrap()).unwrap();
        let off_circle =
            |x: &DMatrix<f64>| x.column_iter().map(|x| (x.norm() - 1.0).abs()).sum::<f64>();
        assert!(off_circle(&denoised) * gain < off_circle(&noisy), "{}", model.method());
        assert!((denoised - noisy).amax() < 0.4);
    }
    let gaussian = KernelPca::new(Gaussian::with_width(0.1)).components(24);
    check(gaussian.clone(), 3.0);
    check(gaussian.route(Route::Landmarks(Landmarks::new(100))), 3.0);
    check(KernelPca::new(WaveletKernel::default().level(-1)).components(16), 2.0);
}

#[test]
fn the_learned_way_back_beats_the_search_and_the_choice_is_stored() {
    let sheet =
        |count, seed| (uniform(40, 5, 15) * uniform(5, count, seed)).map(|x| 1e3 + x.tanh());
    let (model, clean) = (KernelPca::new(Gaussian::default()).components(12), sheet(200, 16));
    let model = model.fit(&sheet(600, 17)).unwrap();
    let searching =
        KernelPcaModel::from_parts(model.clone().with_inverse(Inverse::Search).to_parts());
    let searching = searching.unwrap();
    for noise in [uniform(40, 200, 18) * 0.1, uniform(40, 200, 18) * 0.6] {
        let scores = model.transform(&(&clean + &noise)).unwrap();
        let [learned, searched] =
            [&model, &searching].map(|it| (it.inverse_transform(&scores).unwrap() - &clean).norm());
        assert!(learned < searched && learned < noise.norm(), "{learned} against {searched}");
    }
}

#[test]
fn many_components_follow_the_textbook() {
    let settings = KernelPca::new(Gaussian::with_width(6.0)).components(90);
    assert_textbook(&settings, &uniform(9, 500, 19), &uniform(9, 4, 20));
}

#[test]
fn the_observer_cancels_every_method() {
    fn check(settings: KernelPca<impl Kernel<f64>>) {
        let stop = |_: &str, _, _| ControlFlow::Break(());
        assert_eq!(
            settings.fit_observed(&uniform(2, 400, 12), &stop).err(),
            Some(Error::Cancelled)
        );
    }
    check(KernelPca::new(Linear));
    check(KernelPca::new(Gaussian::default()));
    check(KernelPca::new(Gaussian::default()).route(Route::Landmarks(Landmarks::new(9))));
    check(KernelPca::new(WaveletKernel::default()));
}

#[test]
fn bad_input_is_an_error() {
    fn check(kernel: impl Kernel<f64>) {
        let (settings, train) = (KernelPca::new(kernel).components(2), uniform(2, 400, 13));
        assert!(settings.clone().components(0).fit(&train).is_err());
        assert!(settings.fit(&train.columns(0, 0).copied()).is_err());
        assert!(settings.fit(&(&train * f64::NAN)).is_err());
        let model = settings.fit(&train).unwrap();
        for bad in [uniform(3, 2, 14), &train * f64::INFINITY] {
            assert!(model.transform(&bad).is_err() && model.reconstruction_errors(&bad).is_err());
            assert!(model.inverse_transform(&bad).is_err());
        }
    }
    check(Linear);
    check(Gaussian::default());
    check(WaveletKernel::default());
}
