//! Tables on which a search over settings is easily fooled, or has nothing to follow.

use kdict_pipeline::Auto;
use kernel_core::DMatrix;

use crate::generated::*;

/// The model must reach `least`, and must not report much more than it reaches.
#[track_caller]
fn reaches(least: f64, (train, test): (Data, Data)) {
    is_true(least, &Auto::default(), &train, &test);
    // A few trained atoms may fall short, but they never end below chance.
    let classes = train.1.iter().max().unwrap() + 1;
    if classes < 10 {
        let atoms = Auto { atoms_per_class: Some(8), ..Auto::default() };
        is_true(1.0 / classes as f64 - 0.06, &atoms, &train, &test);
    }
}

#[track_caller]
fn is_true(least: f64, settings: &Auto, train: &Data, test: &Data) {
    let tuned = fit(settings, train);
    let (found, validation) = (accuracy(&tuned, test), tuned.choices.validation);
    assert!(found >= least, "{found} under {:?}", tuned.choices.mix);
    assert!(
        validation.accuracy < found + 1.5 / (validation.samples as f64).sqrt(),
        "{validation:?} against {found}"
    );
}

/// Classes that take turns.
fn mixed(classes: usize, count: usize, features: usize, spread: f64) -> Data {
    let each = count / classes;
    rows(
        &blobs(&vec![each; classes], features, spread, 1),
        (0..each * classes).map(|at| at % classes * each + at / classes),
    )
}

#[test]
fn an_unrelated_time_a_wild_row_or_a_wild_cell_costs_next_to_nothing() {
    let clean = mixed(3, 1500, 12, 1.3);
    let (train, test) = split(&clean, 125);
    let least = accuracy(&fit(&Auto::default(), &train), &test) - 0.02;
    assert!(least > 0.85);

    let mut timed = (clean.0.clone().insert_row(0, 0.0), clean.1.clone());
    timed.0.row_mut(0).copy_from(&uniform(1, 1500, 2).map(|it| (1.7e9 + 3e7 * it).round()));
    reaches(least, split(&timed, 125));
    let (mut row, mut cell) = (train.clone(), train);
    row.0.column_mut(3).fill(-9999.0);
    cell.0[(2, 5)] = 99_999_999.0;
    [row, cell].into_iter().for_each(|train| reaches(least, (train, test.clone())));
}

#[test]
fn random_labels_and_a_wild_row() {
    let mut noise = mixed(3, 1120, 4, 0.0);
    noise.0.column_mut(7).fill(-9999.0);
    reaches(0.28, split(&noise, 120));
}

#[test]
fn a_hundred_rows_of_two_thousand_columns() {
    for seed in [2, 6] {
        let shift =
            DMatrix::from_fn(
                2000,
                500,
                |column, at| if column < 20 { 0.5 * (at % 2) as f64 } else { 0.0 },
            );
        reaches(
            0.54,
            split(&(normal(2000, 500, seed) + shift, (0..500).map(|at| at % 2).collect()), 100),
        );
    }
}

#[test]
fn repeated_rows() {
    let shift = DMatrix::from_fn(5, 2150, |_, at| 0.67 * (at % 2) as f64);
    let (train, test) =
        split(&(normal(5, 2150, 1) + shift, (0..2150).map(|at| at % 2).collect()), 150);
    reaches(0.73, (rows(&train, (0..300).map(|at| at % 150)), test.clone()));
    let oversampled = (0..75).map(|at| 2 * at).chain((0..75).map(|at| 2 * (at % 15) + 1));
    reaches(0.66, (rows(&train, oversampled), test));
}

#[test]
fn cauchy_noise() {
    let labels: Vec<usize> = (0..2500).map(|at| at % 3).collect();
    let centres =
        DMatrix::from_fn(10, 2500, |column, at| 2.2 * f64::from(column % 3 == labels[at]) * 1.4);
    reaches(
        0.90,
        split(&(centres + normal(10, 2500, 1).component_div(&normal(10, 2500, 2)), labels), 1000),
    );
}

#[test]
fn a_fine_checkerboard() {
    let board =
        labelled(uniform(2, 4500, 0), |x| ((16.0 * x[0]) as usize + (16.0 * x[1]) as usize) % 2);
    reaches(0.83, split(&board, 3000));
}

#[test]
fn xor_of_two_columns_among_a_hundred() {
    reaches(0.90, split(&labelled(normal(100, 3000, 0), |x| usize::from(x[0] * x[1] > 0.0)), 1500));
}

#[test]
fn fine_rings_beside_columns_of_noise() {
    let rings =
        labelled(uniform(5, 3000, 0), |x| (14.0 * (x[1] - 0.5).hypot(x[3] - 0.5)) as usize % 2);
    reaches(0.85, split(&rings, 1500));
}

#[test]
fn thresholds_on_skewed_columns_decide_a_rare_class() {
    let skewed = labelled(normal(10, 4500, 0).map(|it| (1.5 * it).exp()), |x| {
        usize::from(x[0] > 3.0 && x[4] < 0.4)
    });
    let (train, test) = split(&skewed, 1500);
    assert!(accuracy(&fit(&Auto { balance: false, ..Auto::default() }, &train), &test) > 0.99);
}

#[test]
fn rows_that_recur_keep_their_labels_as_far_as_repeats_agree() {
    let noise = mixed(2, 400, 3, 0.0);
    let agreeing = rows(&noise, (0..400).chain(0..100));
    assert!(accuracy(&fit(&Auto::default(), &agreeing), &noise) > 0.99);

    // Copies with labels of their own foretell nothing.
    let mut torn = rows(&noise, (0..400).chain(0..200));
    torn.1[400..500].iter_mut().for_each(|label| *label = 1 - *label);
    let probabilities =
        fit(&Auto::default(), &torn).predictor.probabilities(&noise.0.columns(200, 200)).unwrap();
    assert!(probabilities.max() < 0.8, "{}", probabilities.max());
}

#[test]
fn columns_that_share_a_unit_keep_their_sizes() {
    // Ten wide columns tell the classes apart, and the sixty narrow ones are noise.
    let narrow = |(x, labels): Data| {
        let noise = normal(70, labels.len(), labels.len() as u64)
            .map_with_location(|column, _, it| it * 0.985_f64.powi(column as i32));
        (x.resize_vertically(70, 0.0) + noise, labels)
    };
    let (train, test) = (narrow(blobs(&[30; 4], 10, 1.0, 1)), narrow(blobs(&[300; 4], 10, 1.0, 2)));
    let as_they_are = Auto { steps: Some(Vec::new()), ..Auto::default() };
    reaches(accuracy(&fit(&as_they_are, &train), &test) - 0.015, (train, test));
}

#[test]
fn a_far_row_is_no_more_certain_than_the_training_rows_justify() {
    let train = blobs(&[470, 30], 6, 1.0, 1);
    let probabilities =
        fit(&Auto::default(), &train).predictor.probabilities(&(&train.0 * 10_000.0)).unwrap();
    assert!(probabilities.min() > 1e-4, "{}", probabilities.min());
}

#[test]
fn thousands_of_small_classes_do_as_well_as_nearest_centroid() {
    let (train, test) = (blobs(&[4; 2501], 32, 1.0, 1), blobs(&[1; 2501], 32, 1.0, 2));
    let test = rows(&test, 0..800);
    reaches(nearest_centroid(&train, &test) - 0.01, (train, test));
}

#[test]
fn with_nothing_to_hold_out_there_is_no_figure() {
    let once = blobs(&[1; 12], 5, 3.0, 1);
    for train in [rows(&once, (0..24).map(|at| at % 12)), once] {
        let tuned = fit(&Auto::default(), &train);
        assert!(
            tuned.choices.validation.samples == 0 && tuned.choices.validation.accuracy.is_nan()
        );
        assert_eq!(accuracy(&tuned, &train), 1.0);
    }
}
