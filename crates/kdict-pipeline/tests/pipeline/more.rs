//! Fits that go on: online, and from sums.

use kdict::{Lasso, Online};
use kdict_pipeline::{Auto, Data, Method, Pipeline, Settings, Targets};
use kernel_core::linalg::Cholesky;
use kernel_core::{DMatrix, Gaussian, Landmarks, Route, Silent};

use crate::generated::{blobs, normal};

#[test]
fn an_online_fit_goes_on_from_its_file_as_if_unbroken() {
    let online = Online::new(Lasso::new(0.2)).atoms(12).batch_size(16).passes(1);
    let mut unbroken =
        Settings::new(Method::Online(online, None)).fit(&normal(6, 64, 0), &Silent).unwrap();
    let mut resumed = Pipeline::<f64>::from_bytes(&unbroken.to_bytes().unwrap()).unwrap();
    let (before, mut more) = (unbroken.atoms(99).unwrap(), normal(6, 96, 1));
    more[(2, 3)] = f64::NAN;
    assert_eq!(unbroken.partial_fit(&more), resumed.partial_fit(&more));
    assert!(unbroken.to_bytes().unwrap() == resumed.to_bytes().unwrap());
    assert!(resumed.training_samples() == 160 && resumed.atoms(99).unwrap() != before);
}

#[test]
fn a_fit_from_sums_is_ridge_regression_on_all_the_blocks() {
    let (x, count) = (normal(3, 1500, 0), 1500);
    let values = Vec::from_iter(x.column_iter().map(|x| 5.0 + (x[0] * x[1]).sin()));
    let weights = Vec::from_iter((0..count).map(|at| [0.5, 1.5][at % 2]));
    let route = Route::Landmarks(Landmarks::new(30));
    let auto = Auto {
        route,
        ridge: Some(0.1),
        steps: Some(Vec::new()),
        ..Auto::new(Gaussian::with_width(4.0))
    };
    let block = |first: usize, size: usize| Data {
        samples: x.columns(first, size),
        targets: Targets::Values(&values[first..][..size]),
        weights: Some(&weights[first..][..size]),
    };
    let mut model =
        Settings::new(Method::Regressor(auto)).fit_data(block(0, 200), &[""; 0], &Silent).unwrap();
    let [first, second] = [block(0, 1100), block(1100, 400)].map(|it| model.sums(it).unwrap());
    assert!(model.refit(&first[1..], count).is_err());
    model.refit(&Vec::from_iter(first.iter().zip(second).map(|(a, b)| a + b)), count).unwrap();

    let dictionary = model.model().dictionary().unwrap();
    let design = dictionary.responses(&x).unwrap().insert_row(dictionary.count(), 1.0);
    let weighted = design.map_with_location(|_, at, it| it * weights[at]);
    let penalty = (0.1 * dictionary.gram().unwrap()).resize(design.nrows(), design.nrows(), 0.0);
    let mut solution = &weighted * DMatrix::from_column_slice(count, 1, &values);
    Cholesky::new(weighted * design.transpose() + penalty).unwrap().solve(&mut solution);
    let found = DMatrix::from_vec(count, 1, model.values(&x).unwrap());
    assert!((found - design.transpose() * solution).amax() < 1e-6);
}

#[test]
fn sums_refuse_labels_that_the_model_lacks() {
    let (x, labels) = blobs(&[30, 30], 2, 2.0, 1);
    let settings = Settings::new(Method::Auto(Auto::new(Gaussian::default())));
    let model = settings.fit_classifier(&x, &labels, &["a", "b"], &Silent).unwrap();
    assert!(model.sums(Data::new(&x, Targets::Classes(&[2; 60]))).is_err());
    assert!(model.sums(Data::new(&x, Targets::Values(&[0.0; 60]))).is_err());
}
