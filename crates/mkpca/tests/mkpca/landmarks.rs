use mkpca::kernel_core::{Gaussian, Landmarks, Route, Sampler};
use mkpca::{KernelPca, Method, Mkpca};

use crate::{assert_close, assert_textbook, row, uniform};

#[test]
fn with_every_sample_a_landmark_the_result_is_exact() {
    for sampler in [Sampler::Uniform, Sampler::PivotedCholesky] {
        let route = Route::Landmarks(Landmarks::new(usize::MAX).sampler(sampler));
        let settings = KernelPca::new(Gaussian::with_width(2.0)).components(5).route(route);
        for features in [2, 8] {
            let train = uniform(features, 300, 0);
            let method = assert_textbook(&settings, &train, &(uniform(features, 6, 1) * 0.8));
            assert_eq!(method, Method::Landmarks);
        }
    }
}

#[test]
fn a_small_budget_takes_landmarks_and_says_so() {
    let train = uniform(3, 4000, 2).map_with_location(|i, _, x| x * (1 + i) as f64);
    let settings = KernelPca::new(Gaussian::default()).components(3);
    let (exact, expected) = settings.fit_transform(&train).unwrap();
    let (model, scores) = settings.memory(8 << 20).fit_transform(&train).unwrap();
    assert_eq!((exact.method(), exact.landmarks()), (Method::KernelMatrix, None));
    assert!(!model.method().is_exact() && model.landmarks().is_some_and(|count| count < 500));
    assert_close(&scores, &expected, 1e-4);
    assert_close(&model.transform(&train).unwrap(), &scores, 1e-9);
    assert_close(
        &row(&model.explained_variance_ratio()),
        &row(&exact.explained_variance_ratio()),
        1e-6,
    );
}

#[test]
fn mkpca_in_many_dimensions_takes_landmarks_too() {
    let model = Mkpca::default().components(2).memory(8 << 20).fit(&uniform(6, 3000, 3)).unwrap();
    assert!(model.levels().iter().all(|level| level.method() == Method::Landmarks));
    assert_eq!(model.components(), 8);
}
