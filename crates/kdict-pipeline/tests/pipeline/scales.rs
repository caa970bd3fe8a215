//! Levels and wavelets in the default model.

use kdict_pipeline::{Auto, Expert, Kind, Method, Spec};
use kernel_core::DMatrix;
use serde_json::json;

use crate::generated::*;

#[test]
fn a_wavelets_levels_and_morlets_width_are_tuned_wherever_the_data_lies() {
    let board =
        labelled(uniform(2, 2500, 0), |x| ((6.0 * x[0]) as usize + (6.0 * x[1]) as usize) % 2);
    for kernel in [json!({"name": "wavelet", "wavelet": "haar"}), json!({"name": "morlet"})] {
        let spec: Spec = serde_json::from_value(json!({"kernel": kernel})).unwrap();
        let Method::Auto(settings) = spec.resolve(Kind::Auto, 2).unwrap().method else { panic!() };
        let [here, moved] = [0.0, 0.37].map(|shift| {
            let (train, test) = split(&(board.0.add_scalar(shift), board.1.clone()), 1500);
            accuracy(&fit(&settings, &train), &test)
        });
        assert!(here > 0.88 && (here - moved).abs() < 0.01, "{kernel}: {here}, {moved}");
    }
}

#[test]
fn the_weights_name_the_scale_of_the_signal() {
    let spec: Spec =
        serde_json::from_value(json!({"kernel": {"name": "wavelet"}, "preprocess": []})).unwrap();
    let Method::Regressor(settings) = spec.resolve(Kind::Regressor, 1).unwrap().method else {
        panic!()
    };
    let x = uniform(1, 800, 0);
    let [slow, fast] = [10.0, 160.0].map(|frequency| {
        let values = x.map(|x| (frequency * x).sin()) + 0.1 * normal(1, 800, 1);
        let levels = settings.regress(&x, values.as_slice()).unwrap().choices.levels;
        levels.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
    });
    assert!((3..=5).contains(&(slow - fast)), "{slow}, {fast}");
}

#[test]
fn many_points_with_fine_detail_go_to_wavelets() {
    let signal = |x: &DMatrix<f64>| x.map(|x| (3000.0 * x * x).sin());
    let (x, new) = (uniform(1, 60_000, 0), uniform(1, 2000, 1));
    let values = signal(&x) + 0.3 * normal(1, 60_000, 2);
    let tuned = Auto::default().regress(&x, values.as_slice()).unwrap();
    assert!(
        matches!(tuned.predictor.members(), [only] if matches!(only.expert, Expert::Wavelets(_)))
    );
    let found = DMatrix::from_vec(1, 2000, tuned.predictor.values(&new).unwrap());
    let error = (found - signal(&new)).norm() / 2000_f64.sqrt();
    assert!(error < 0.1, "{error}");
    assert!((tuned.choices.validation.rmse - error.hypot(0.3)).abs() < 0.015);
}
