use std::ops::ControlFlow;

use kdict::*;
use kernel_core::Columns;

use crate::support::blobs;

/// NLDD and per-class K-SVD, with default settings.
fn both<K: Kernel<f64>>(kernel: K, x: &DMatrix<f64>, labels: &[usize]) -> [Classifier<f64, K>; 2] {
    [Nldd::new(kernel.clone()).fit(x, labels), KSvd::new(kernel).fit_classes(x, labels)]
        .map(Result::unwrap)
}

fn stays_finite<K: Kernel<f64>>(kernel: K, x: &DMatrix<f64>, labels: &[usize]) {
    for model in both(kernel, x, labels) {
        assert!(model.scores(x).unwrap().iter().all(|score| score.is_finite()));
    }
}

#[test]
fn a_dead_atom_becomes_the_worst_fitted_sample() {
    let x = DMatrix::from_column_slice(2, 3, &[2.0, 0.0, 3.0, 0.0, 0.0, 1.0]);
    let linear = KSvd::new(Linear).start(vec![0, 1]).sparsity(1).iterations(2).fit(&x).unwrap();
    assert_eq!(linear.history(), [1.0, 0.0]);
    assert_eq!(linear.dictionary().blocks()[0].basis().samples(), &DMatrix::identity(2, 2));
    let kernel = KSvd::new(Polynomial::new(1)).start(vec![0, 1]).sparsity(1).fit(&x).unwrap();
    assert_eq!(kernel.reconstruction_errors(&x).unwrap(), [0.0; 3]);
}

#[test]
fn no_class_wins_by_its_size() {
    let ((x, labels), (unseen, truth)) =
        (blobs(6, &[1, 500], 0.15, 1), blobs(6, &[20, 20], 0.15, 2));
    for model in both(Gaussian::default(), &x, &labels) {
        assert_eq!(model.scorer().class_atoms().unwrap()[0], 0..1);
        assert_eq!(model.predict(&unseen).unwrap(), truth);
    }
    for model in both(Linear, &x, &labels) {
        assert_eq!(model.predict(&unseen).unwrap(), truth);
    }
}

#[test]
fn repeats_give_a_finite_model() {
    let (x, labels) = blobs(4, &[6, 6], 0.3, 1);
    let twice = x.gather(&[(0..12).collect::<Vec<_>>(), (0..12).collect()].concat());
    let contradicted: Vec<usize> =
        labels.iter().copied().chain(labels.iter().map(|it| 1 - it)).collect();
    for labels in [labels.repeat(2), contradicted] {
        stays_finite(Gaussian::default(), &twice, &labels);
        stays_finite(Linear, &twice, &labels);
    }
}

#[test]
fn blank_samples_and_a_blank_class_give_a_finite_model() {
    for size in [5, 45] {
        let (mut x, labels) = blobs(4, &[size; 3], 0.3, 1);
        x.columns_mut(size - 1, size + 1).fill(0.0);
        stays_finite(Polynomial::new(4), &x, &labels);
        stays_finite(Linear, &x, &labels);
    }
    let blank = Nldd::new(Linear).fit(&DMatrix::<f64>::zeros(3, 2), &[0, 1]);
    assert!(blank.unwrap_err().to_string().contains("blank"));
}

#[test]
fn labels_come_back_as_given_and_the_rule_follows_the_sizes() {
    for (size, rule) in [(10, Rule::Joint { eta: 0.5 }), (50, Rule::PerClass)] {
        let (x, labels) = blobs(8, &[size; 2], 0.2, 1);
        let order: Vec<usize> = (0..2 * size).map(|it| it * 7 % (2 * size)).collect();
        let (x, labels) =
            (x.gather(&order), order.iter().map(|&it| [900, 7][labels[it]]).collect::<Vec<_>>());
        for model in both(Gaussian::default(), &x, &labels) {
            let is_joint = matches!(model.scorer().head(), kdict::Head::Joint { .. });
            assert_eq!((is_joint, model.labels()), (rule != Rule::PerClass, &[7, 900][..]));
            assert_eq!(model.predict(&x).unwrap(), labels);
        }
        let narrow = x.cast::<f32>();
        let model = Nldd::new(Gaussian::default()).fit(&narrow, &labels).unwrap();
        assert_eq!(model.predict(&narrow).unwrap(), labels);
    }
}

#[test]
fn landmarks_take_over_when_memory_is_short() {
    let (x, labels) = blobs(6, &[400, 400], 0.3, 1);
    let nldd = Nldd::new(Gaussian::default()).atoms_per_class(10).memory(3 << 20);
    let model = nldd.fit(&x, &labels).unwrap();
    let kept = model.dictionary().blocks()[0].basis().samples().ncols();
    assert!(kept < 400 && model.dictionary().landmarks() == Some(kept));
    assert_eq!(model.predict(&x).unwrap(), labels);
    assert!(matches!(nldd.route(Route::Exact).fit(&x, &labels), Err(Error::Memory { .. })));
}

#[test]
fn an_observer_cancels() {
    let (x, labels) = blobs(4, &[10, 10], 0.3, 1);
    let stop = |_: &str, done, _| {
        if done < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    assert_eq!(Nldd::new(Linear).fit_observed(&x, &labels, &stop).unwrap_err(), Error::Cancelled);
    assert_eq!(KSvd::new(Linear).fit_observed(&x, &stop).unwrap_err(), Error::Cancelled);
}

#[test]
fn bad_input_is_refused_by_name() {
    let (x, labels) = blobs(3, &[4, 4], 0.3, 1);
    let (nldd, ksvd) = (|| Nldd::new(Linear), || KSvd::new(Linear));
    let spoiled = |value| {
        x.map_with_location(|row, column, it| if (row, column) == (1, 2) { value } else { it })
    };
    let model = nldd().fit(&x, &labels).unwrap();
    for (found, wanted) in [
        (nldd().fit(&spoiled(f64::NAN), &labels).err(), "NaN at row 1, column 2"),
        (ksvd().fit(&spoiled(f64::INFINITY)).err(), "inf at row 1, column 2"),
        (model.predict(&spoiled(f64::NAN)).err(), "NaN"),
        (nldd().fit(&DMatrix::<f64>::zeros(3, 0), &[]).err(), "empty"),
        (model.predict(&DMatrix::zeros(2, 1)).err(), "expected 3 features per sample, found 2"),
        (nldd().fit(&x, &labels[1..]).err(), "expected 8 labels"),
        (nldd().fit(&x, &[3; 8]).err(), "one class"),
        (ksvd().fit_classes(&x, &[3; 8]).err(), "one class"),
        (nldd().atoms_per_class(0).fit(&x, &labels).err(), "atoms is 0"),
        (nldd().fisher(-1.0).fit(&x, &labels).err(), "Fisher weight is -1"),
        (nldd().rule(Rule::Joint { eta: f64::NAN }).fit(&x, &labels).err(), "eta is NaN"),
        (ksvd().memory(1000).fit_classes(&x, &labels).err(), "the joint rule on 8 atoms"),
        (ksvd().sparsity(0).fit(&x).err(), "sparsity is 0"),
        (ksvd().iterations(0).fit(&x).err(), "iterations is 0"),
        (ksvd().start(vec![8]).fit(&x).err(), "starting sample is 8"),
    ] {
        let found = found.expect(wanted).to_string();
        assert!(found.contains(wanted), "{found}");
    }
}
