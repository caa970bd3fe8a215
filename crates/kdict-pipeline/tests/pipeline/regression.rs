//! The default regressor.

use kdict_pipeline::Auto;
use kernel_core::{DMatrix, Error, Landmarks, Route};

use crate::generated::*;

/// A wave in two of five columns, far from 0, whose noise grows with its value.
fn wave(count: usize, seed: u64) -> (DMatrix<f64>, Vec<f64>) {
    let (x, noise) = (uniform(5, count, seed), normal(1, count, seed));
    let value = |at: usize| 2.0 + (6.0 * x[(0, at)]).sin() * x[(3, at)];
    let values = (0..count).map(|at| 1e6 + 100.0 * value(at) * (1.0 + 0.05 * noise[at])).collect();
    (x, values)
}

#[test]
fn the_reported_error_and_the_intervals_hold_on_new_rows() {
    let ((x, values), (unseen, truth)) = (wave(900, 1), wave(3000, 2));
    let landmarks = Auto { route: Route::Landmarks(Landmarks::new(150)), ..Auto::default() };
    for settings in [Auto::default(), landmarks] {
        let tuned = settings.regress(&x, &values).unwrap();
        let found = tuned.predictor.values(&unseen).unwrap();
        let rmse =
            (found.iter().zip(&truth).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / 3000.0).sqrt();
        assert!(
            rmse < 11.5 && (tuned.choices.validation.rmse / rmse - 1.0).abs() < 0.1,
            "{rmse}: {:?}",
            tuned.choices
        );
        for coverage in [0.5, 0.9] {
            let ends = tuned.predictor.intervals(&unseen, coverage).unwrap();
            let inside = (0..3000)
                .filter(|&at| (ends[(0, at)]..=ends[(1, at)]).contains(&truth[at]))
                .count();
            assert!((inside as f64 / 3000.0 - coverage).abs() < 0.05, "{inside} at {coverage}");
        }
        let importances = tuned.choices.importances.unwrap();
        assert!(importances[0] + importances[3] > 0.9, "{importances:?}");
    }
}

#[test]
fn random_values_validate_at_no_skill() {
    for seed in 0..8 {
        let mut x = normal([2, 200][seed as usize % 2], 100, seed);
        x.column_mut(3).fill(-9999.0);
        let tuned = Auto::default().regress(&x, normal(1, 100, 50 + seed).as_slice()).unwrap();
        assert!(tuned.choices.validation.r2.abs() < 0.25, "{:?}", tuned.choices.validation);
    }
}

#[test]
fn degenerate_values_give_a_model_or_an_error() {
    let x = normal(2, 40, 1);
    let constant = Auto::default().regress(&x, &[7.0; 40]).unwrap().predictor;
    assert!(constant.values(&x).unwrap().iter().all(|value| (value - 7.0).abs() < 1e-9));
    let alone = Auto::default().regress(&x.columns(0, 1), &[3.0]).unwrap();
    assert_eq!(
        (alone.predictor.values(&x).unwrap()[9], alone.choices.validation.samples),
        (3.0, 0)
    );
    assert!(matches!(constant.intervals(&x, 0.999), Err(Error::Setting { .. })));
    assert!(matches!(constant.predict(&x), Err(Error::Unsupported { .. })));
    assert!(matches!(Auto::default().regress(&x, &[f64::NAN; 40]), Err(Error::NotFinite { .. })));
}
