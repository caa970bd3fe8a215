//! K-SVD under other coders, masks, bounds and starts.

use kdict::*;
use kernel_core::{Columns, Silent};

use crate::support::{blobs, planted, recovered, spoiled};

fn atoms(model: &KSvdModel<f64, Linear>) -> &DMatrix<f64> {
    model.dictionary().plain_atoms().unwrap()
}

fn ksvd() -> KSvd<Linear> {
    KSvd::new(Linear).atoms(16).iterations(40)
}

#[test]
fn each_coder_finds_planted_atoms() {
    for count in [300, 1500] {
        let (truth, x) = planted(count, true);
        for coder in [Pursuit::atoms(2).into(), Coder::from(Lasso::new(0.2))] {
            let model = ksvd().coder(coder).fit(&x).unwrap();
            assert!(recovered(&truth, atoms(&model)) >= 11, "{coder:?} on {count}");
            assert_eq!(model.coder(), coder);
        }
    }
}

#[test]
fn the_lasso_objective_never_rises_and_the_forms_agree() {
    let ((_, x), lasso) = (planted(150, true), Lasso::new(0.1).ridge(0.05));
    let linear = KSvd::new(Linear).atoms(10).coder(lasso).fit(&x).unwrap();
    let kernel = KSvd::new(Polynomial::new(1)).atoms(10).coder(lasso).fit(&x).unwrap();
    assert!(linear.history().is_sorted_by(|before, after| after < before));
    assert!(linear.history().iter().zip(kernel.history()).all(|(a, b)| (a - b).abs() < 1e-8));
}

#[test]
fn training_to_an_error_target_makes_codes_shorter() {
    let (_, x) = planted(600, true);
    let used = |iterations| {
        let model = KSvd::new(Linear).atoms(30).coder(Pursuit::within(0.3)).iterations(iterations);
        let codes = model.fit(&x).unwrap().encode(&x).unwrap();
        assert!(codes.iter().all(|code| code.residual <= 0.3));
        codes.iter().map(|code| code.atoms.len()).sum::<usize>()
    };
    assert!(10 * used(20) < 8 * used(1));
}

#[test]
fn atoms_are_found_with_half_the_entries_missing() {
    let (truth, x) = planted(1500, true);
    let (spoiled, known) = spoiled(&x, 0.5);
    let model = ksvd().sparsity(2).fit_masked(&spoiled, Some(&known), &Silent).unwrap();
    assert!(recovered(&truth, atoms(&model)) >= 11);
    assert_eq!(model.encode_masked(&spoiled, Some(&known)).unwrap().len(), 1500);

    let all = ksvd().fit_masked(&x, Some(&vec![true; x.len()]), &Silent).unwrap();
    assert!((atoms(&all) - atoms(&ksvd().fit(&x).unwrap())).amax() < 1e-6);
    let none = ksvd().fit_masked(&spoiled, Some(&vec![false; x.len()]), &Silent);
    assert!(none.unwrap_err().to_string().contains("blank"));
}

#[test]
fn non_negative_atoms_are_the_planted_parts() {
    let (truth, x) = planted(600, false);
    let x = x.add_scalar(-0.005);
    let (pursuit, lasso) = (Pursuit::atoms(2), Lasso::new(0.05).non_negative(true));
    for coder in [pursuit.into(), Coder::NonNegativeOmp(pursuit), lasso.into()] {
        let model = ksvd().coder(coder).non_negative_atoms(true).fit(&x).unwrap();
        assert!(atoms(&model).min() >= 0.0);
        assert!(recovered(&truth, atoms(&model)) >= 10, "{coder:?}");
    }
}

#[test]
fn given_atoms_start_a_fit_or_make_a_model() {
    let (truth, x) = planted(200, true);
    let given = KSvdModel::from_atoms(&Linear, &truth * 3.0, Pursuit::atoms(12)).unwrap();
    assert_eq!(atoms(&given), &(&truth * 3.0));
    let given = given.with_coder(Pursuit::atoms(1)).unwrap();
    assert_eq!(given.encode(&x).unwrap(), Pursuit::atoms(1).omp(&(&truth * 3.0), &x).unwrap());

    let started = KSvd::new(Linear).start_atoms(&truth * 3.0).sparsity(1).fit(&x).unwrap();
    let first: f64 = given.reconstruction_errors(&x).unwrap().iter().sum();
    assert!((started.history()[0] - first).abs() < 1e-9);
    let few = KSvd::new(Linear).start_atoms(truth).fit(&x.columns(0, 3)).unwrap();
    assert_eq!(few.dictionary().count(), 12);
}

#[test]
fn a_classifier_trains_under_any_coder() {
    let (x, labels) = blobs(8, &[50, 50], 0.3, 1);
    for coder in [Lasso::new(0.05).into(), Coder::NonNegativeOmp(Pursuit::atoms(3))] {
        let model = KSvd::new(Gaussian::default()).atoms(10).coder(coder).fit_classes(&x, &labels);
        assert_eq!(model.unwrap().predict(&x).unwrap(), labels);
    }
}

#[test]
fn the_dct_is_orthonormal_until_it_is_overcomplete() {
    let complete = overcomplete_dct(&[4, 5, 3], 60).unwrap();
    assert!((complete.transpose() * &complete - DMatrix::identity(60, 60)).amax() < 1e-12);
    assert_eq!(overcomplete_dct(&[4, 5, 3], 7).unwrap(), complete.columns(0, 7));
    // The slowest wave runs along the longest axis.
    let wave = |at: usize| (std::f64::consts::PI * ((at / 3 % 5) as f64 + 0.5) / 5.0).cos();
    assert!((0..60).all(|at| (complete.col(1)[at] - wave(at) / 30_f64.sqrt()).abs() < 1e-12));

    let more = overcomplete_dct(&[8, 8], 250).unwrap();
    assert!((more.transpose() * &more - DMatrix::identity(250, 250)).amax() < 0.999);
    assert!(more.row_sum().columns(1, 249).amax() < 1e-12 && more.rank(1e-9) == 64);
}

#[test]
fn what_cannot_be_done_is_refused_by_name() {
    let (truth, x) = planted(20, true);
    let (kernel, known) = (|| KSvd::new(Gaussian::default()), vec![true; x.len()]);
    for (found, wanted) in [
        (kernel().fit_masked(&x, Some(&known), &Silent).err(), "no masks"),
        (kernel().fit(&x).unwrap().encode_masked(&x, Some(&known)).err(), "no masks"),
        (kernel().non_negative_atoms(true).fit(&x).err(), "no non-negative atoms"),
        (kernel().start_atoms(truth.clone()).fit(&x).err(), "no start from given atoms"),
        (ksvd().start_atoms(truth.transpose()).fit(&x).err(), "24 features per starting atom"),
        (ksvd().start_atoms(truth.clone()).atoms(5).fit(&x).err(), "expected 5 starting atoms"),
        (ksvd().start_atoms(truth * f64::NAN).fit(&x).err(), "starting atoms hold NaN"),
        (ksvd().coder(Lasso::new(0.1)).sparsity(2).fit(&x).err(), "unset beside a coder"),
        (ksvd().fit_masked(&x, Some(&[true]), &Silent).err(), "flags in the mask"),
        (ksvd().memory(9000).fit_masked(&x, Some(&known), &Silent).err(), "the exact fit"),
        (overcomplete_dct(&[1], 4).err(), "two values or more"),
        (overcomplete_dct(&[8, 8], usize::MAX).err(), "fewer atoms"),
    ] {
        let found = found.expect(wanted).to_string();
        assert!(found.contains(wanted), "{found}");
    }
}
