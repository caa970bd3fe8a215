use kernel_core::DMatrix;
use kernel_core::preprocess::{Preprocessor, Step, Transform};

use crate::support::{message, uniform};

#[test]
fn unit_length_leaves_blanks_and_scales_tiny_samples() {
    let x = DMatrix::from_column_slice(2, 3, &[3.0, 4.0, 0.0, 0.0, 3e-200, 4e-200]);
    let (_, scaled) = Preprocessor::fit(&[Step::UnitLength], &x).unwrap();
    assert!(
        (scaled - DMatrix::from_column_slice(2, 3, &[0.6, 0.8, 0.0, 0.0, 0.6, 0.8])).amax() < 1e-15
    );
}

#[test]
fn standardising_uses_the_training_statistics() {
    let x = DMatrix::from_row_slice(2, 2, &[1000.0, 3000.0, 0.1, 0.1]);
    let (fitted, scaled) = Preprocessor::fit(&[Step::Standardise], &x).unwrap();
    assert_eq!(scaled.as_slice(), [-1.0, 0.0, 1.0, 0.0]);
    let unseen = DMatrix::from_column_slice(2, 1, &[5000.0, 0.1]);
    assert_eq!(fitted.transform(&unseen).unwrap().as_slice(), [3.0, 0.0]);
    assert!(message(fitted.transform(&DMatrix::zeros(3, 1))).contains("expected 2 features"));
}

#[test]
fn pca_matches_the_covariance_of_tall_and_wide_data() {
    for (features, count) in [(8, 50), (50, 8)] {
        let x = uniform(features, count, 1);
        let centred = DMatrix::from_fn(features, count, |i, j| x[(i, j)] - x.row(i).mean());
        let covariance = |it: &DMatrix<f64>| it * it.transpose() / (count - 1) as f64;
        let mut variances = covariance(&centred).symmetric_eigenvalues();
        variances.as_mut_slice().sort_by(|a, b| b.total_cmp(a));
        let pca = |whiten, centre| {
            Preprocessor::fit(&[Step::Pca { components: 5, whiten, centre }], &x).unwrap().1
        };
        let wanted = DMatrix::from_diagonal(&variances.rows(0, 5).into_owned());
        assert!((covariance(&pca(false, true)) - wanted).amax() < 1e-12);
        assert!((covariance(&pca(true, true)) - DMatrix::identity(5, 5)).amax() < 1e-12);
        let shift = pca(false, false) - pca(false, true);
        assert!(shift.amax() > 1e-3 && shift.column_variance().amax() < 1e-12);
    }
}

#[test]
fn whitening_leaves_out_axes_without_variance() {
    let x = uniform(9, 2, 1) * uniform(2, 30, 2);
    let step = Step::Pca { components: 6, whiten: true, centre: true };
    let (fitted, _) = Preprocessor::fit(&[step], &x).unwrap();
    assert_eq!(fitted.outputs(), 2);
    assert_eq!(Preprocessor::from_parts(9, fitted.transforms().to_vec()), Ok(fitted.clone()));
    assert!(Preprocessor::from_parts(8, fitted.transforms().to_vec()).is_err());
}

#[test]
fn stored_steps_for_no_features_are_refused() {
    let scale = Transform::<f64>::Scale { mean: Vec::new(), factors: Vec::new() };
    assert!(Preprocessor::from_parts(0, vec![scale]).is_err());
}
