//! Trained atoms in the default model, on tables and on images.

use kdict_pipeline::{Auto, Features, ImageShape, Method, Settings};
use kernel_core::{Columns, DMatrix, Silent};

use crate::generated::*;

fn with_atoms(count: usize) -> Auto {
    Auto { atoms_per_class: Some(count), ..Auto::default() }
}

#[test]
fn asked_for_atoms_are_trained_and_explain_their_predictions() {
    let rings = labelled(normal(2, 1600, 0), |x| usize::from(x[0].hypot(x[1]) > 1.2));
    let (train, test) = split(&rings, 600);
    let settings = Settings::new(Method::Auto(with_atoms(6)));
    let model = settings.fit_classifier(&train.0, &train.1, &["in", "out"], &Silent).unwrap();
    assert!(share_equal(&model.predict(&test.0).unwrap(), &test.1) > 0.95);
    assert!(!model.model().holds_samples());
    assert_eq!(model.model().class_atoms(), Some(vec![6, 6]));

    let shares = model.transform(&test.0).unwrap();
    assert!(shares.row_sum().iter().all(|sum| (sum - 1.0).abs() < 1e-9));
    assert_eq!(model.atoms(usize::MAX).unwrap().points.shape(), (2, shares.nrows()));
}

#[test]
fn atoms_regress() {
    let x = normal(3, 2500, 0);
    let values = Vec::from_iter(x.column_iter().map(|x| 100.0 + 10.0 * (x[0] * x[1]).sin()));
    let tuned = with_atoms(60).regress(&x.columns(0, 2000), &values[..2000]).unwrap();
    let found = tuned.predictor.values(&x.columns(2000, 500)).unwrap();
    let squares = found.iter().zip(&values[2000..]).map(|(a, b)| (a - b).powi(2));
    let rmse = (squares.sum::<f64>() / 500.0).sqrt();
    assert!(tuned.choices.atoms == 60 && rmse < 2.0, "{rmse}");
}

#[test]
fn on_many_rows_atoms_stand_alone_where_they_do_as_well() {
    let board = |x: &[f64]| usize::from(x[0] * x[1] > 0.0);
    let (train, test) = split(&labelled(normal(6, 4200, 0), board), 3200);
    let tuned = fit(&Auto::default(), &train);
    assert!(accuracy(&tuned, &test) > 0.97);
    assert!(
        tuned.choices.mix.iter().any(|it| it.name == "trained atoms"),
        "{:?}",
        tuned.choices.mix
    );
    assert_eq!(tuned.predictor.holds_samples(), tuned.choices.mix.len() > 1);
}

/// Noisy 12x12 colour images of a bar, whose slant and colour `draw` gives for each class.
fn bars(count: usize, seed: u64, draw: impl Fn(usize, bool) -> (f64, usize)) -> Data {
    let (noise, places) = (normal(432, count, seed), uniform(2, count, seed));
    let pixel = |at: usize, image: usize| {
        let (slant, channel) = draw(image % 2, places[(1, image)] < 0.5);
        let (row, column) = ((at / 36) as f64 - 5.5, (at / 3 % 12) as f64 - 5.5);
        let off = column - slant * row - 4.0 * (places[(0, image)] - 0.5);
        f64::from(at % 3 == channel) * (-off * off).exp() + 0.3 * noise[(at, image)]
    };
    (DMatrix::from_fn(432, count, pixel), (0..count).map(|image| image % 2).collect())
}

fn on_colour() -> Auto {
    Auto { image: Some(ImageShape::new(12, 12).colour()), ..Auto::default() }
}

#[test]
fn learned_features_see_colour() {
    let coloured = |class: usize, leans: bool| (if leans { 0.5 } else { -0.5 }, class);
    let settings = Auto { features: Some(Features::Learned), ..on_colour() };
    let tuned = fit(&settings, &bars(120, 1, coloured));
    assert!(accuracy(&tuned, &bars(200, 2, coloured)) > 0.95);
    assert_eq!(tuned.choices.features, Some(Features::Learned));
}

#[test]
fn mirror_images_are_used_only_where_they_keep_the_label() {
    let is_mirrored = |data: &Data| {
        let tuned = fit(&Auto { cell: Some(3), ..on_colour() }, data);
        tuned.choices.mix[0].name.contains("mirror")
    };
    assert!(!is_mirrored(&bars(300, 1, |class, _| (class as f64 - 0.5, 0))));
    let upright = |class: usize, leans: bool| (class as f64 * if leans { 0.5 } else { -0.5 }, 0);
    assert!(is_mirrored(&bars(300, 1, upright)));
}

#[test]
fn mirror_images_do_not_raise_the_figure_on_random_labels() {
    // Each image is its own mirror image, so a copy in training would give the label away.
    let noise = normal(72, 400, 3);
    let images = DMatrix::from_fn(144, 400, |at, image| {
        noise.col(image)[at / 12 * 6 + (at % 12).min(11 - at % 12)]
    });
    let data = (images, (0..400).map(|image| image % 2).collect());
    for settings in [Auto::default(), with_atoms(4)] {
        let choices = fit(&Auto { cell: Some(3), ..settings.image(12, 12) }, &data).choices;
        assert!(choices.mix[0].name.contains("mirror"));
        assert!((choices.validation.accuracy - 0.5).abs() < 0.08, "{:?}", choices.validation);
    }
}
