use std::ops::ControlFlow;

use mkpca::kernel_core::{Columns, DMatrix};
use mkpca::{Error, RegressionParts, WaveletRegression, WaveletRegressionModel};

use crate::{assert_close, on_threads, row, uniform};

fn each(x: &DMatrix<f64>, f: impl Fn(&[f64]) -> f64) -> DMatrix<f64> {
    DMatrix::from_fn(1, x.ncols(), |_, at| f(x.col(at)))
}

/// Noise of this deviation.
fn noise(count: usize, deviation: f64) -> DMatrix<f64> {
    uniform(1, count, 99) * deviation * 3_f64.sqrt()
}

fn rms(values: DMatrix<f64>) -> f64 {
    values.norm() / (values.len() as f64).sqrt()
}

/// The error at `new` of a fit to `f` at `x`, plus `noise`.
fn error(x: &DMatrix<f64>, noise: DMatrix<f64>, new: &DMatrix<f64>, f: fn(&[f64]) -> f64) -> f64 {
    let model = WaveletRegression::default().fit(x, &(each(x, f) + noise), None).unwrap();
    rms(model.predict(new).unwrap() - each(new, f))
}

/// Flat, then a jump, then a wave that quickens.
fn mixed(x: &[f64]) -> f64 {
    if x[0] < -0.3 { -1.5 } else { (30.0 * x[0].powi(3)).sin() }
}

#[test]
fn smooth_functions_without_noise_are_found_closely() {
    let wave = |x: &[f64]| (2.0 * x.iter().sum::<f64>()).sin() + x[0] * x[x.len() - 1];
    for (features, most) in [(1, 1e-5), (2, 1e-3), (3, 2e-2)] {
        let (x, new) = (uniform(features, 4000, 0), uniform(features, 300, 1) * 0.9);
        let error = error(&x, noise(4000, 0.0), &new, wave);
        assert!(error < most, "{features} features: {error}");
    }
}

#[test]
fn it_follows_detail_and_smooths_elsewhere() {
    let x = uniform(1, 4000, 2);
    let flat = uniform(1, 300, 3).map(|x| 0.25 * x - 0.7);
    assert!(error(&x, noise(4000, 0.3), &flat, mixed) < 0.03);
    assert!(error(&x, noise(4000, 0.3), &uniform(1, 900, 3), mixed) < 0.08);
}

#[test]
fn features_that_do_not_matter_cost_little() {
    let error = error(&uniform(3, 4000, 4), noise(4000, 0.3), &uniform(3, 900, 5), mixed);
    assert!(error < 0.12, "{error}");
}

#[test]
fn wild_or_uneven_noise_is_not_taken_for_detail() {
    let (x, new) = (uniform(1, 6000, 6), uniform(1, 900, 7));
    let uneven = noise(6000, 1.0).component_mul(&x.map(|x| x.max(0.0).powi(2)));
    let wild =
        noise(6000, 0.2).map_with_location(|_, at, it| if at % 100 == 0 { 40.0 * it } else { it });
    for noise in [uneven, wild] {
        let error = error(&x, noise, &new, |x| (3.0 * x[0]).sin());
        assert!(error < 0.07, "{error}");
    }
}

#[test]
fn skew_outliers_copies_and_repeats_do_no_harm() {
    let (x, new) = (uniform(1, 2000, 8), uniform(1, 900, 9));
    let plain = error(&x, noise(2000, 0.2), &new, mixed);

    let skewed = |x: &DMatrix<f64>| x.map(|x| (5.0 * x).exp());
    let of_logarithm = |x: &[f64]| mixed(&[x[0].ln() / 5.0]);
    assert!(error(&skewed(&x), noise(2000, 0.2), &skewed(&new), of_logarithm) < 1.5 * plain);

    let mut wild = x.clone();
    (wild[0], wild[1]) = (-1e9, 1e100);
    assert!(error(&wild, noise(2000, 0.2), &new, mixed) < 1.3 * plain);

    let thrice = |values: &DMatrix<f64>| DMatrix::from_fn(1, 6000, |_, at| values[at % 2000]);
    assert!((error(&thrice(&x), thrice(&noise(2000, 0.2)), &new, mixed) - plain).abs() < 1e-9);

    // Neighbouring values are unrelated, and each has 50 samples.
    let rounded = x.map(|x| (20.0 * x).round());
    assert!(error(&rounded, noise(2000, 0.2), &rounded, |x| (x[0] * x[0]).sin()) < 0.04);
}

#[test]
fn predictions_level_off_outside_the_training_range() {
    let x = uniform(1, 500, 10);
    let model = WaveletRegression::default().fit(&x, &(&x * 3.0), None).unwrap();
    let found = model.predict(&row(&[-1e100, -2.0, 2.0, 1e100])).unwrap();
    assert_close(&found, &(row(&[x.min(), x.min(), x.max(), x.max()]) * 3.0), 1e-3);
}

#[test]
fn weights_set_the_mean_and_outputs_keep_their_units() {
    let x = uniform(2, 3000, 11);
    let weights: Vec<f64> = (0..3000).map(|at| [3.0, 1.0, 0.0][at % 3]).collect();
    let y = DMatrix::from_fn(2, 3000, |output, at| [0.0, 1.0, 99.0][at % 3] * [1.0, -1e6][output]);
    let model = WaveletRegression::default().fit(&x, &y, Some(&weights)).unwrap();
    let found = model.predict(&uniform(2, 200, 12)).unwrap();
    assert!(rms(found.rows(0, 1).add_scalar(-0.25)) < 0.05);
    assert_close(&(found.rows(0, 1) * -1e6), &found.rows(1, 1).copied(), 1e-9);
}

#[test]
fn tiny_and_constant_data_give_their_mean() {
    let fit = |x: &DMatrix<f64>, y: &DMatrix<f64>| {
        WaveletRegression::default().fit(x, y, None).unwrap().predict(&(x * 2.0)).unwrap()
    };
    assert_eq!(fit(&row(&[4.0]), &row(&[7.0])), row(&[7.0]));
    assert_close(&fit(&row(&[4.0; 3]), &row(&[1.0, 2.0, 6.0])), &row(&[3.0; 3]), 1e-12);
    assert_eq!(fit(&uniform(3, 50, 13), &row(&[0.1; 50])), row(&[0.1; 50]));
    for count in 2..12 {
        assert!(fit(&uniform(3, count, 14), &uniform(1, count, 15)).amax() <= 1.0);
    }
}

#[test]
fn parts_and_threads_give_the_same_bits_and_damage_is_refused() {
    let x = uniform(2, 900, 16);
    let (y, x) = ((each(&x, mixed) + noise(900, 0.1)).map(|y| y as f32), x.map(|x| x as f32));
    let fit = || WaveletRegression::default().grids(3).fit(&x, &y, None).unwrap();
    let (model, mut parts) = (fit(), on_threads(1, fit).to_parts());
    parts.summary = serde_json::from_str(&serde_json::to_string(&parts.summary).unwrap()).unwrap();
    assert_eq!(
        WaveletRegressionModel::from_parts(parts.clone()).unwrap().predict(&x),
        model.predict(&x)
    );

    let damages: [fn(&mut RegressionParts<f32>); 10] = [
        |parts| parts.coefficients[0] = f32::NAN,
        |parts| parts.coefficients = parts.coefficients.clone().remove_column(0),
        |parts| parts.summary.features.clear(),
        |parts| parts.summary.outputs.clear(),
        |parts| parts.summary.features[0].most = -9.0,
        |parts| parts.summary.placements[1].truncate(1),
        |parts| parts.summary.placements[0][0].scale = f64::NAN,
        |parts| parts.summary.depths[0][0] = 255,
        |parts| parts.summary.depths[0][0] += 1,
        |parts| parts.summary.depths[2].fill(0),
    ];
    for damage in damages {
        let mut damaged = parts.clone();
        damage(&mut damaged);
        assert!(WaveletRegressionModel::from_parts(damaged).is_err());
    }
}

#[test]
fn bad_input_is_an_error() {
    let (settings, x, y) = (WaveletRegression::default(), uniform(2, 40, 17), uniform(1, 40, 18));
    assert!(matches!(settings.fit(&uniform(4, 40, 19), &y, None), Err(Error::Setting { .. })));
    assert!(matches!(settings.grids(0).fit(&x, &y, None), Err(Error::Setting { .. })));
    assert!(matches!(settings.memory(999).fit(&x, &y, None), Err(Error::Memory { .. })));
    assert!(matches!(settings.fit(&x, &y, Some(&[1.0])), Err(Error::Shape { .. })));
    let stop = |_: &str, _, _| ControlFlow::Break(());
    assert_eq!(settings.fit_observed(&x, &y, None, &stop).err(), Some(Error::Cancelled));
    let model = settings.fit(&x, &y, None).unwrap();
    assert!(model.predict(&y).is_err() && model.predict(&(x * f64::NAN)).is_err());
}
