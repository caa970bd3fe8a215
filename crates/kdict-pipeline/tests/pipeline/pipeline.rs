//! A pipeline against the models inside it.

use std::ops::ControlFlow;

use kdict::{KSvd, Nldd};
use kdict_pipeline::{AnyKernel, Kind, Method, Settings};
use kernel_core::preprocess::{Preprocessor, Step};
use kernel_core::{Columns, Error, Gaussian, Linear, Precomputed, Silent, cross_gram, gram};
use mkpca::KernelPca;

use crate::kinds::{NAMES, cases, points};

fn labels(count: usize) -> Vec<usize> {
    (0..count).map(|sample| sample % 3).collect()
}

#[test]
fn it_equals_its_parts_used_by_hand() {
    let (training, unseen, labels) = (points(3, 0..30), points(3, 30..40), labels(30));
    let method = Method::Nldd(Nldd::new(AnyKernel::default()).atoms_per_class(4));
    let settings = Settings { steps: vec![Step::Standardise], ..Settings::new(method) };
    let pipeline = settings.fit_classifier(&training, &labels, &NAMES, &Silent).unwrap();

    let (steps, scaled) = Preprocessor::fit(&[Step::Standardise], &training).unwrap();
    let model = Nldd::new(Gaussian::default()).atoms_per_class(4).fit(&scaled, &labels).unwrap();
    assert_eq!(pipeline.scores(&unseen), model.scores(&steps.transform(&unseen).unwrap()));
}

#[test]
fn each_kind_does_what_it_says() {
    for case in cases() {
        let (pipeline, unseen) = (case.fit::<f64>(), case.unseen::<f64>());
        let (model, classifies) = (pipeline.model(), pipeline.kind().is_classifier());
        assert_eq!(pipeline.predict(&unseen).ok(), classifies.then(|| labels(3)), "{}", case.name);
        assert_eq!(pipeline.probabilities(&unseen).is_ok(), model.has_probabilities());
        assert_eq!(pipeline.encode(&unseen).is_ok(), model.has_codes());
        let rows = pipeline.transform(&unseen).ok().map(|outputs| outputs.nrows());
        let regresses = pipeline.kind() == Kind::Regressor;
        assert_eq!(pipeline.values(&unseen).is_ok(), regresses);
        let has_outputs = model.has_codes() || model.trained().is_some();
        let predicts = classifies || regresses || pipeline.kind() == Kind::Detector;
        assert_eq!(rows, (has_outputs || !predicts).then(|| model.outputs()));
        let too_wide = unseen.insert_rows(0, 2, 1.0);
        assert!(pipeline.predict(&too_wide).is_err() && pipeline.transform(&too_wide).is_err());
    }
}

#[test]
fn the_way_back_undoes_the_preprocessing() {
    let samples = points(3, 0..30) * 100.0;
    let steps = vec![Step::Standardise, Step::Pca { components: 3, whiten: true, centre: true }];
    let pca = Method::KernelPca(KernelPca::new(Linear.into()));
    for method in [pca, Method::Dictionary(KSvd::new(Linear.into()).atoms(6).sparsity(3))] {
        let settings = Settings { steps: steps.clone(), ..Settings::new(method) };
        let (model, outputs) = settings.fit_transform(&samples, &Silent).unwrap();
        assert!((model.inverse_transform(&outputs).unwrap() - &samples).amax() < 1e-6);
    }
}

#[test]
fn a_precomputed_kernel_needs_its_diagonal_only_where_that_is_read() {
    let (training, unseen) = (points(3, 0..30), points(3, 30..35));
    let fit = |kernel: AnyKernel, samples| {
        let method = Method::KernelPca(KernelPca::new(kernel).components(2));
        Settings::new(method).fit(samples, &Silent).unwrap()
    };
    let (matrix, cross) =
        (gram(&Linear, &training).unwrap(), cross_gram(&Linear, &training, &unseen).unwrap());
    let (direct, looked_up) = (fit(Linear.into(), &training), fit(Precomputed.into(), &matrix));
    let scores = looked_up.transform(&cross).unwrap();
    assert!((scores - direct.transform(&unseen).unwrap()).amax() < 1e-10);
    assert!(looked_up.reconstruction_errors(&cross).unwrap_err().to_string().contains("k(x, x)"));

    let mut with_own = cross.insert_row(30, 0.0);
    (0..5).for_each(|at| with_own[(30, at)] = unseen.column(at).norm_squared());
    let errors = looked_up.reconstruction_errors(&with_own).unwrap();
    let expected = direct.reconstruction_errors(&unseen).unwrap();
    assert!(errors.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-10));
}

#[test]
fn a_model_on_image_features_shows_averages_and_no_training_image() {
    let case = cases().into_iter().find(|case| case.name == "auto-images").unwrap();
    let (atoms, training) = (case.fit::<f64>().atoms(2).unwrap(), points(9, 0..24));
    assert_eq!(atoms.counts, [1, 1, 1]);
    for class in 0..3 {
        let mean = training.gather(&Vec::from_iter((class..24).step_by(3))).column_mean();
        assert!((atoms.points.column(class) - mean).amax() < 1e-12);
    }
}

#[test]
fn fits_check_their_labels_and_can_be_cancelled() {
    let samples = points(3, 0..4);
    let settings = Settings::new(Method::Nldd(Nldd::new(AnyKernel::default())));
    let model = settings.fit_classifier(&samples, &[2, 0, 2, 0], &NAMES, &Silent).unwrap();
    assert_eq!(model.classes(), [NAMES[0], NAMES[2]]);
    assert!(settings.fit_classifier(&samples, &[3, 0, 3, 0], &NAMES, &Silent).is_err());
    assert!(settings.fit(&samples, &Silent).is_err());
    let cancel = |_: &str, _: usize, _: usize| ControlFlow::Break(());
    let cancelled = settings.fit_classifier(&samples, &[1, 0, 1, 0], &NAMES, &cancel);
    assert_eq!(cancelled.unwrap_err(), Error::Cancelled);
}
