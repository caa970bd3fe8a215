use mkpca::kernel_core::{
    DMatrix, Gaussian, Kernel, Linear, Polynomial, Precomputed, Route, WaveletKernel,
};
use mkpca::{Error, KernelPca};

use crate::{assert_close, row, uniform};

fn points(values: &[f64]) -> DMatrix<f64> {
    DMatrix::from_column_slice(2, values.len() / 2, values)
}

#[test]
fn zero_eigenvalues_give_no_components() {
    fn check(kernel: impl Kernel<f64>) {
        let train = points(&[1.0, 1.0, 1.0, 1.0, 4.0, 5.0, 4.0, 5.0]);
        let (model, scores) = KernelPca::new(kernel).components(3).fit_transform(&train).unwrap();
        assert_close(&row(model.eigenvalues()), &row(&[25.0]), 1e-14);
        // All four tie in magnitude, so the first is the positive one.
        assert_close(&scores, &row(&[2.5, 2.5, -2.5, -2.5]), 1e-14);
        assert_close(&model.transform(&train).unwrap(), &scores, 1e-14);
        assert_close(&model.transform(&points(&[7.0, 9.0])).unwrap(), &row(&[-7.5]), 1e-14);
    }
    check(Linear);
    check(Polynomial::new(1));
}

#[test]
fn low_rank_is_found_by_lanczos_too() {
    let model = KernelPca::new(Polynomial::new(2)).components(20).fit(&uniform(2, 900, 0)).unwrap();
    assert_eq!(model.components(), 3);
    assert!((model.explained_variance_ratio().iter().sum::<f64>() - 1.0).abs() < 1e-12);
}

#[test]
fn a_negative_eigenvalue_is_reported_and_never_used() {
    let matrix = DMatrix::from_row_slice(3, 3, &[1.0, 2.0, 0.0, 2.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
    let samples = Precomputed::training(&matrix).unwrap();
    let (model, scores) = KernelPca::new(Precomputed).fit_transform(&samples).unwrap();
    assert_close(&row(model.eigenvalues()), &row(&[5.0 / 3.0]), 1e-14);
    assert_close(&scores, &(row(&[-1.0, -1.0, 2.0]) * (5.0_f64 / 18.0).sqrt()), 1e-14);
    assert_close(&row(model.negative_eigenvalue().as_slice()), &row(&[-1.0]), 1e-14);
    assert_eq!(model.explained_variance_ratio(), [1.0]);
}

#[test]
fn a_matrix_near_the_identity_gives_orthonormal_components() {
    for (count, width) in [(500, 1e-12), (500, 1e-5), (2500, 1e-6)] {
        let settings = KernelPca::new(Gaussian::with_width(width)).components(10);
        let (model, scores) = settings.fit_transform(&uniform(2, count, 1)).unwrap();
        let expected = DMatrix::from_diagonal(&model.eigenvalues().to_vec().into());
        assert_eq!(model.components(), 10);
        assert_close(&(&scores * scores.transpose()), &expected, 1e-10);
    }
}

#[test]
fn signs_depend_on_neither_solver_nor_seed() {
    let (train, expected) = (row(&[0.0, 1.0, 5.0]), row(&[-2.0, -1.0, 3.0]));
    let many = |values: &DMatrix<f64>| DMatrix::from_fn(1, 600, |_, j| values[j % 3]);
    for seed in 0..4 {
        let by_matrix = KernelPca::new(Polynomial::new(1)).seed(seed);
        assert_close(
            &KernelPca::new(Linear).seed(seed).fit_transform(&train).unwrap().1,
            &expected,
            1e-14,
        );
        assert_close(&by_matrix.fit_transform(&train).unwrap().1, &expected, 1e-14);
        assert_close(&by_matrix.fit_transform(&many(&train)).unwrap().1, &many(&expected), 1e-12);
    }
}

#[test]
fn the_way_back_keeps_the_mean() {
    let train = points(&[10.0, 20.0, 12.0, 20.0, 14.0, 20.0]);
    let (model, scores) = KernelPca::new(Linear).components(1).fit_transform(&train).unwrap();
    assert_close(&model.inverse_transform(&scores).unwrap(), &train, 1e-15);
}

#[test]
fn explained_variance_is_a_share_of_the_trace() {
    let train = points(&[2.0, 0.0, -2.0, 0.0, 0.0, 1.0, 0.0, -1.0]);
    let model = KernelPca::new(Polynomial::new(1).offset(3.0)).components(1).fit(&train).unwrap();
    assert_close(&row(&model.explained_variance_ratio()), &row(&[0.8]), 1e-14);
    assert_close(&row(&model.explained_variance()), &row(&[2.0]), 1e-14);
}

#[test]
fn an_exact_fit_past_the_budget_is_refused() {
    let settings = KernelPca::new(Gaussian::default()).route(Route::Exact);
    let refusal = settings.fit(&uniform(1, 80_000, 2)).unwrap_err();
    assert!(matches!(refusal, Error::Memory { needed, .. } if needed > 25_000_000_000));
    let message = refusal.to_string();
    assert!(message.contains("80000 samples") && message.contains("landmarks"), "{message}");
}

#[test]
fn equal_samples_have_no_components() {
    fn check(kernel: impl Kernel<f64>) {
        for count in [1, 3, 700] {
            let train = DMatrix::from_element(2, count, 0.3);
            let settings =
                KernelPca::new(kernel.clone()).components(if count == 3 { usize::MAX } else { 2 });
            let (model, scores) = settings.fit_transform(&train).unwrap();
            assert_eq!(
                (scores.shape(), model.transform(&train).unwrap().shape()),
                ((0, count), (0, count))
            );
            assert_close(&model.inverse_transform(&scores).unwrap(), &train, 1e-12);
        }
    }
    check(Linear);
    check(Gaussian::default());
    check(WaveletKernel::default());
}
