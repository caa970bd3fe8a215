use std::ops::ControlFlow;

use mkpca::kernel_core::{Columns, DMatrix};
use mkpca::{AnomalyDetector, AnomalyModel, AnomalyParts, Error};

use crate::{on_threads, uniform};

fn fit(samples: &DMatrix<f64>) -> AnomalyModel {
    AnomalyDetector::default().fit(samples).unwrap()
}

/// The share of `samples` that are flagged.
fn flagged(model: &AnomalyModel, samples: &DMatrix<f64>) -> f64 {
    let scores = model.scores(samples).unwrap();
    scores.iter().filter(|&&score| score > model.threshold()).count() as f64 / scores.len() as f64
}

/// Bell-shaped features, each in units ten times those of the last.
fn usual(features: usize, count: usize, seed: u64) -> DMatrix<f64> {
    let sum: DMatrix<f64> = (0..3).map(|part| uniform(features, count, 3 * seed + part)).sum();
    sum.map_with_location(|feature, _, value| value * 10_f64.powi(feature as i32))
}

/// The score as the manual gives it, from the model's parts.
fn plain_score(parts: &AnomalyParts<f64>, sample: &[f64]) -> f64 {
    let score = |(summary, references): (&mkpca::ResolutionSummary, &DMatrix<f64>)| {
        let scaled = DMatrix::from_fn(summary.features.len(), 1, |place, _| {
            let feature = summary.features[place];
            let scaling = parts.summary.scalings[feature];
            4.0 * ((sample[feature] - scaling.centre) / (4.0 * scaling.spread)).asinh()
        });
        let mut offsets: Vec<_> = references.column_iter().map(|it| it - &scaled).collect();
        offsets.sort_by(|a, b| a.norm().total_cmp(&b.norm()));
        let length = |at: usize| offsets[at].norm().powf(1.5);
        let ridge = 0.05 * (0..12).map(length).sum::<f64>() / 12.0 + summary.floor;
        let gram = DMatrix::from_fn(12, 12, |i, j| {
            let between = (&offsets[i] - &offsets[j]).norm().powf(1.5);
            (length(i) + length(j) - between) / 2.0 + if i == j { ridge } else { 0.0 }
        });
        (-gram.try_inverse().unwrap().sum().ln() - summary.centre) / summary.spread
    };
    parts.summary.resolutions.iter().zip(&parts.references).map(score).fold(f64::MIN, f64::max)
}

#[test]
fn scores_follow_their_formula_and_not_the_batch() {
    let (model, new) = (fit(&usual(5, 301, 0)), usual(5, 203, 1) * 1.5);
    let (scores, parts) = (model.scores(&new).unwrap(), model.to_parts());
    let differs = |&at: &usize| (scores[at] - plain_score(&parts, new.col(at))).abs() > 1e-4;
    // Neighbours at nearly equal distances may change places.
    assert!((0..203).filter(differs).count() <= 4);
    assert_eq!(model.scores(&new.columns(199, 1)).unwrap(), [scores[199]]);
}

#[test]
fn false_alarms_keep_their_rate_with_copies_and_in_the_training_data() {
    let (train, new) = (usual(4, 2000, 2), usual(4, 5000, 3));
    let thrice = DMatrix::from_fn(4, 6000, |feature, at| train[(feature, at % 2000)]);
    for rate in [0.01, 0.1] {
        let detector = AnomalyDetector::default().false_alarms(rate);
        let [plain, copied] = [&train, &thrice].map(|samples| detector.fit(samples).unwrap());
        for found in [flagged(&plain, &new), flagged(&copied, &new), flagged(&plain, &train)] {
            assert!((0.5 * rate..1.6 * rate).contains(&found), "{found} for {rate}");
        }
    }
    // A tenth of the samples hold one value that stands for "unknown".
    let unknown = train.map_with_location(|_, at, value| if at % 10 == 0 { -999.0 } else { value });
    assert!(flagged(&fit(&unknown), &unknown) <= 0.01);
}

#[test]
fn few_samples_flag_only_what_is_far() {
    for count in [10, 30] {
        let models = || (0..20).map(|seed| fit(&usual(3, count, 10 + seed)));
        let alarms: f64 = models().map(|model| flagged(&model, &usual(3, 200, 4))).sum();
        assert!(alarms / 20.0 < 0.04, "{alarms}");
        assert!(models().all(|model| flagged(&model, &usual(3, 5, 5).add_scalar(1e5)) == 1.0));
    }
    let two = usual(3, 2, 6);
    assert_eq!(flagged(&fit(&two), &two), 0.0);
}

#[test]
fn a_cluster_of_anomalies_in_the_training_data_does_not_hide_itself() {
    let mut train = uniform(4, 1000, 7);
    train.columns_mut(0, 60).apply(|value| *value = 3.0 + 0.1 * *value);
    let scores = fit(&train).scores(&train).unwrap();
    let least = scores[..60].iter().copied().fold(f64::MAX, f64::min);
    assert!(scores[60..].iter().filter(|&&score| score > least).count() < 10);
}

#[test]
fn scores_keep_rising_with_distance() {
    let far = DMatrix::from_fn(2, 140, |feature, at| [10_f64.powi(at as i32 + 1), 0.0][feature]);
    let scores = fit(&usual(2, 300, 8)).scores(&far).unwrap();
    assert!(scores.is_sorted_by(|a, b| a < b) && scores[139].is_finite());
}

#[test]
fn a_broken_relation_is_caught_and_blamed_among_unrelated_columns() {
    for relation in [|x: f64| 3.0 - x, |x: f64| (3.0 * x).cos()] {
        let related = |mut samples: DMatrix<f64>| {
            for mut sample in samples.column_iter_mut() {
                sample[7] = relation(sample[2]) + 0.03 * sample[7];
            }
            samples
        };
        let model = fit(&related(uniform(12, 1000, 9)));
        assert_eq!(model.related_columns().len(), 1);

        // Each fault takes its value from another usual sample.
        let (mut faults, others) = (related(uniform(12, 300, 10)), related(uniform(12, 300, 11)));
        let unlike: Vec<usize> =
            (0..300).filter(|&at| (faults[(7, at)] - others[(7, at)]).abs() > 0.8).collect();
        faults.set_row(7, &others.row(7));
        let faults = faults.gather(&unlike);
        assert!(flagged(&model, &faults) > 0.95);
        let blame = model.blame(&faults).unwrap();
        assert!((blame.row(2) + blame.row(7)).mean() > 0.95);
        assert!((blame.row_sum().add_scalar(-1.0)).amax() < 1e-12);
    }
}

#[test]
fn indicators_are_not_blown_up_and_blame_is_summed_by_column() {
    // A number, then a category as three indicators of which the last is rare, then a number.
    let table = |seed: u64| {
        let category = |at: usize| if at.is_multiple_of(50) { 2 } else { at % 2 };
        uniform(5, 1000, seed).map_with_location(|feature, at, value| match feature {
            1..=3 => f64::from(category(at) == feature - 1),
            _ => value,
        })
    };
    let model = AnomalyDetector::default().columns(vec![0, 1, 1, 1, 2]).fit(&table(12)).unwrap();
    assert_eq!(model.to_parts::<f64>().summary.scalings[3].spread, 1.0);
    let odd = DMatrix::from_column_slice(5, 2, &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 9.0]);
    let blame = model.blame(&odd).unwrap();
    assert!(blame.nrows() == 3 && blame[(1, 0)] > 0.9 && blame[(2, 1)] > 0.9, "{blame}");
}

#[test]
fn a_large_table_gives_a_bounded_model_within_its_budget() {
    let (train, new) = (usual(2, 100_000, 13), usual(2, 3000, 14));
    for (memory, references) in [(u64::MAX, 8192..=8192), (1 << 18, 500..=2000)] {
        let model = AnomalyDetector::default().memory(memory).fit(&train).unwrap();
        assert!(references.contains(&model.to_parts::<f32>().references[0].ncols()));
        assert!((0.004..0.02).contains(&flagged(&model, &new)));
    }
}

#[test]
fn parts_and_threads_give_the_same_bits_and_damage_is_refused() {
    let train = usual(3, 400, 15).map(|value| value.round() as f32);
    let fit = || AnomalyDetector::default().fit(&train).unwrap();
    let (model, mut parts) = (fit(), on_threads(1, fit).to_parts::<f32>());
    parts.summary = serde_json::from_str(&serde_json::to_string(&parts.summary).unwrap()).unwrap();
    let rebuilt = AnomalyModel::from_parts(parts.clone()).unwrap();
    assert_eq!(
        (rebuilt.scores(&train), rebuilt.threshold()),
        (model.scores(&train), model.threshold())
    );
    assert_eq!(rebuilt.blame(&train), model.blame(&train));

    let damages: [fn(&mut AnomalyParts<f32>); 9] = [
        |parts| parts.references[0][0] = f32::INFINITY,
        |parts| parts.references[1] = parts.references[1].columns(0, 1).copied(),
        |parts| parts.references.truncate(1),
        |parts| parts.summary.scalings[0].spread = 0.0,
        |parts| parts.summary.columns[0] = usize::MAX,
        |parts| parts.summary.columns.clear(),
        |parts| parts.summary.resolutions[0].features[0] = 3,
        |parts| parts.summary.resolutions[1].floor = 1e-300,
        |parts| parts.summary.threshold = f64::NAN,
    ];
    for damage in damages {
        let mut damaged = parts.clone();
        damage(&mut damaged);
        assert!(AnomalyModel::from_parts(damaged).is_err());
    }
}

#[test]
fn bad_input_is_an_error() {
    let (detector, train) = (AnomalyDetector::default, usual(2, 40, 16));
    for rate in [0.0, 0.6, f64::NAN] {
        assert!(matches!(detector().false_alarms(rate).fit(&train), Err(Error::Setting { .. })));
    }
    assert!(matches!(detector().columns(vec![0]).fit(&train), Err(Error::Shape { .. })));
    assert!(matches!(detector().memory(99).fit(&train), Err(Error::Memory { .. })));
    assert!(matches!(detector().fit(&(&train * 0.0)), Err(Error::Blank { .. })));
    let stop = |_: &str, _, _| ControlFlow::Break(());
    assert_eq!(detector().fit_observed(&train, &stop).err(), Some(Error::Cancelled));
    let model = fit(&train);
    assert!(model.scores(&usual(3, 4, 17)).is_err() && model.blame(&(train * f64::NAN)).is_err());
}
