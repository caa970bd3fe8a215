//! The SVM, KLDA and KPCA.

use bench_suite::methods::{Hyperplane, Klda, Kpca, Svm, Validated};
use bench_suite::{Contender, Samples, Split};
use kernel_core::{DMatrix, Gaussian, Linear, Polynomial, gram};

use crate::{clusters, squares};

fn predict(method: impl Contender, train: &Samples, samples: &DMatrix<f64>) -> Vec<usize> {
    method.fit(train, 0).unwrap().predict(samples).unwrap()
}

#[test]
fn svm_meets_its_optimality_conditions() {
    let mut train = clusters(4, &[70, 40], 1.5);
    // One sample under both labels.
    train.x.set_column(1, &train.x.column(0).into_owned());
    let gram = gram(&Gaussian::with_width(1.0), &train.x).unwrap();
    let positive: Vec<bool> = train.labels.iter().map(|&label| label == 0).collect();
    for cost in [0.01, 1.0, 100.0] {
        let Hyperplane { weights, bias } = Hyperplane::fit(&gram, &positive, cost).unwrap();
        assert!(weights.iter().sum::<f64>().abs() < 1e-9);
        for (index, column) in gram.column_iter().enumerate() {
            let sign = if positive[index] { 1.0 } else { -1.0 };
            let height: f64 = column.iter().zip(&weights).map(|(k, weight)| k * weight).sum();
            let (margin, multiplier) = (sign * (height + bias), sign * weights[index] / cost);
            assert!((-1e-12..=1.0 + 1e-12).contains(&multiplier));
            assert!(multiplier < 1e-9 || margin < 1.001, "a support vector outside the margin");
            assert!(multiplier > 1.0 - 1e-9 || margin > 0.999, "a violator below its bound");
        }
    }
}

#[test]
fn svm_votes_put_the_borders_midway_between_classes() {
    let x = DMatrix::from_row_slice(1, 6, &[10.0, 0.0, 4.0, 1.0, 3.0, 12.0]);
    let train = Samples { x, labels: vec![0, 1, 2, 1, 2, 0] };
    let probes = DMatrix::from_row_slice(1, 4, &[1.95, 2.05, 6.95, 7.05]);
    assert_eq!(predict(Svm { kernel: Linear, cost: 100.0 }, &train, &probes), [1, 2, 2, 0]);
}

#[test]
fn klda_is_lda_on_the_explicit_features() {
    let (train, ridge) = (clusters(4, &[30, 18, 25, 9], 1.0), 0.05);
    let klda = Klda { kernel: Polynomial::new(2), ridge };
    let features = squares(&train.x);
    let (mut within, mut between) = (DMatrix::identity(16, 16) * ridge, DMatrix::zeros(16, 16));
    let mut means = Vec::new();
    for members in train.members() {
        let own = features.select_columns(&members);
        let mean = own.column_mean();
        let offset = &mean - features.column_mean();
        between += &offset * offset.transpose() * members.len() as f64;
        own.column_iter().for_each(|it| within += (it - &mean) * (it - &mean).transpose());
        means.push(mean);
    }
    let directions = &features * klda.discriminants(&train).unwrap().coefficients().unwrap();
    let unit = directions.transpose() * &within * &directions;
    assert!((unit - DMatrix::identity(3, 3)).norm() < 1e-8);
    for direction in directions.column_iter() {
        let ratio = direction.dot(&(&between * direction));
        assert!((&between * direction - &within * direction * ratio).norm() < 1e-8);
    }

    let inverse = within.try_inverse().unwrap();
    for (sample, predicted) in features.column_iter().zip(predict(klda, &train, &train.x)) {
        let distance =
            |class: usize| (sample - &means[class]).dot(&(&inverse * (sample - &means[class])));
        assert!((0..4).all(|class| distance(predicted) <= distance(class)));
    }
}

#[test]
fn kpca_is_a_linear_svm_on_the_principal_components_of_the_explicit_features() {
    let Split { train, test } = clusters(4, &[60, 60, 60], 1.5).draw(30, 30, 0);
    let features = squares(&train.x);
    let mean = features.column_mean();
    let centre = |features: DMatrix<f64>| features.map_with_location(|row, _, it| it - mean[row]);
    let axes = centre(features).svd(true, false).u.unwrap().columns(0, 3).into_owned();
    let scores = |x: &DMatrix<f64>| axes.transpose() * centre(squares(x));

    let explicit = train.with_features(scores(&train.x));
    let expected = predict(Svm::validated(Linear), &explicit, &scores(&test.x));
    let kpca =
        |components| predict(Kpca { kernel: Polynomial::new(2), components }, &train, &test.x);
    assert_eq!(kpca(3), expected);
    assert_ne!(kpca(9), expected);
}

#[test]
fn validation_passes_over_a_candidate_that_only_memorises() {
    let split = clusters(6, &[60, 60, 60], 0.7).draw(40, 20, 0);
    let candidate = |width| Svm { kernel: Gaussian::with_width(width), cost: 10.0 };
    let chosen = predict(Validated([1e-6, 1.0].map(candidate).into()), &split.train, &split.test.x);
    assert_eq!(chosen, predict(candidate(1.0), &split.train, &split.test.x));
    assert_ne!(chosen, predict(candidate(1e-6), &split.train, &split.test.x));
}
