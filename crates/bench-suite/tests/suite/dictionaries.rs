//! K-SVD, kernel K-SVD and discriminative K-SVD as classifiers.

use bench_suite::methods::{ClassKSvd, Design, Dksvd, DksvdModel, dense};
use bench_suite::{Contender, Split};
use kdict::{Pursuit, Rule};
use kernel_core::{DMatrix, Linear, Polynomial};

use crate::{clusters, squares};

#[test]
fn one_atom_a_class_is_its_leading_singular_vector_in_feature_space() {
    let Split { train, test } = clusters(6, &[40, 40, 40], 0.5).draw(30, 10, 0);
    let design = Design { atoms: 1, sparsity: 1, rule: Rule::PerClass };
    let linear = ClassKSvd { kernel: Linear, design }.learn(&train, 0).unwrap();
    let square = ClassKSvd { kernel: Polynomial::new(2), design }.learn(&train, 0).unwrap();
    for (scores, known, unseen) in [
        (linear.scores(&test.x).unwrap(), train.x.clone(), test.x.clone()),
        (square.scores(&test.x).unwrap(), squares(&train.x), squares(&test.x)),
    ] {
        for (class, members) in train.members().iter().enumerate() {
            let axes = known.select_columns(members).svd(true, false).u.unwrap();
            let residuals = &unseen - axes.column(0) * axes.column(0).transpose() * &unseen;
            for (residual, score) in residuals.column_iter().zip(scores.row(class).iter()) {
                assert!((residual.norm() + score).abs() < 1e-4);
            }
        }
    }
}

#[test]
fn dksvd_lowers_the_joint_error_and_its_classifier_gives_the_indicators() {
    let Split { train, test } = clusters(20, &[60, 60, 60], 0.6).draw(40, 20, 0);
    let indicators = DMatrix::from_fn(3, 120, |class, at| f64::from(train.labels[at] == class));
    let method = |iterations| Dksvd { atoms: 4, sparsity: 2, weight: 4.0, iterations };
    let errors = |iterations| {
        let DksvdModel { atoms, classifier } = method(iterations).learn(&train, 0).unwrap();
        assert!(atoms.column_iter().all(|atom| (atom.norm() - 1.0).abs() < 1e-12));
        let codes = dense(&Pursuit::atoms(2).omp(&atoms, &train.x).unwrap(), atoms.ncols());
        let labelling = (&indicators - classifier * &codes).norm_squared();
        (labelling, (&train.x - atoms * codes).norm_squared() + 4.0 * labelling)
    };
    let ((_, early), (labelling, late)) = (errors(1), errors(15));
    assert!(late < early, "{late} after {early}");
    assert!(labelling < 0.05 * indicators.norm_squared(), "{labelling}");
    let predicted = method(15).fit(&train, 0).unwrap().predict(&test.x).unwrap();
    assert_eq!(predicted, test.labels);
}
