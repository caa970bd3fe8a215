//! Folds, and the scores of predictions against their formulas.

use kdict_pipeline::{
    Answers, Auto, ClassScores, CrossValidation, Data, Evaluation, Fold, Method, Settings, Targets,
};
use kernel_core::random::stream;
use kernel_core::{DMatrix, Error, Silent};
use rand::RngExt;

fn labels() -> Vec<usize> {
    [vec![7; 23], vec![2; 11], vec![40]].concat()
}

#[track_caller]
fn assert_close(found: Option<f64>, expected: f64, tolerance: f64) {
    assert!((found.unwrap() - expected).abs() <= tolerance, "{found:?} against {expected}");
}

#[test]
fn folds_partition_the_samples_and_share_out_each_class() {
    let labels = labels();
    let split =
        |seed| CrossValidation::new(4).seed(seed).split(&labels).unwrap().collect::<Vec<_>>();
    let mut tested: Vec<usize> = split(1).into_iter().flat_map(|fold| fold.test).collect();
    tested.sort_unstable();
    assert_eq!(tested, (0..35).collect::<Vec<_>>());
    for Fold { training, test } in split(1) {
        let count = |label| test.iter().filter(|&&sample| labels[sample] == label).count();
        assert!(matches!((count(7), count(2), test.len()), (5 | 6, 2 | 3, 8 | 9)));
        assert_eq!(training.len() + test.len(), 35);
        assert!(training.iter().all(|sample| !test.contains(sample)));
    }
    assert_eq!(split(1), split(1));
    assert_ne!(split(1), split(2));
}

#[test]
fn predictions_return_to_their_samples() {
    let labels = labels();
    let samples = DMatrix::from_fn(1, 35, |_, at| labels[at].min(7) as f64 + at as f64 / 100.0);
    let read = |_: &_, _: &_, test: &DMatrix<f64>| {
        Ok::<_, Error>(test.iter().map(|&it| it as usize).collect())
    };
    let scores = CrossValidation::new(5).run(&samples, &labels, read).unwrap();
    assert_eq!(scores.predicted[..34], labels[..34]);
    assert!((scores.mean() - 34.0 / 35.0).abs() < 1e-12);
    assert!((scores.deviation() - 0.2_f64.sqrt() / 7.0).abs() < 1e-12);
}

#[test]
fn impossible_fold_counts_are_refused() {
    for folds in [0, 1, 36] {
        assert!(matches!(CrossValidation::new(folds).split(&labels()), Err(Error::Setting { .. })));
    }
    let samples = DMatrix::from_fn(1, 35, |_, at| (at % 3) as f64);
    let error = CrossValidation::new(4).split_data(Data::new(&samples, Targets::None), None).err();
    assert!(error.unwrap().to_string().contains("distinct samples, 3"));
}

#[test]
fn groups_and_equal_samples_stay_in_one_fold() {
    let groups: Vec<usize> = (0..200).map(|at| at * at % 61).collect();
    let labels: Vec<usize> = groups.iter().map(|group| group % 2).collect();
    let cell = |row, at: usize| match row {
        0 => groups[at] as f64,
        1 => [0.0, -0.0][at % 2],
        _ => [f64::NAN, -f64::NAN][at % 2],
    };
    let equal = DMatrix::from_fn(3, 200, cell);
    let distinct = DMatrix::from_fn(1, 200, |_, at| at as f64);
    for (samples, given) in [(&equal, None), (&distinct, Some(&groups[..]))] {
        let data = Data::new(samples, Targets::Classes(&labels));
        for Fold { training, test } in CrossValidation::new(4).split_data(data, given).unwrap() {
            assert!(test.iter().all(|&a| training.iter().all(|&b| groups[a] != groups[b])));
            let share = test.iter().filter(|&&at| labels[at] == 1).count() as f64
                / labels.iter().sum::<usize>() as f64;
            assert!((42..=58).contains(&test.len()) && (0.18..0.32).contains(&share));
        }
    }
}

#[test]
fn a_fit_is_given_its_training_fold_alone() {
    let samples = DMatrix::from_fn(1, 60, |_, at| at as f64);
    let (values, weights): (Vec<_>, Vec<_>) = samples.iter().map(|x| (2.0 * x, x + 1.0)).unzip();
    let data = Data { weights: Some(&weights), ..Data::new(&samples, Targets::Values(&values)) };
    let mut folds = CrossValidation::new(3).split_data(data, None).unwrap();
    let outcome = CrossValidation::new(3).evaluate(data, None, |given| {
        let training = folds.next().unwrap().training;
        let pick = |all: &[f64]| Vec::from_iter(training.iter().map(|&at| all[at]));
        assert!(given.samples.iter().eq(&pick(samples.as_slice())));
        assert_eq!(given.targets, Targets::Values(&pick(&values)));
        assert_eq!(given.weights.unwrap(), pick(&weights));
        Settings::new(Method::Regressor(Auto::default())).fit_data(given, &[""; 0], &Silent)
    });
    let outcome = outcome.unwrap();
    assert!(outcome.pooled.headline().unwrap() < 2.0 && outcome.folds.len() == 3);
    assert_eq!(outcome.importances, Some(vec![1.0]));
}

fn class_scores(
    answers: &Answers,
    classes: usize,
    truth: &[usize],
    weights: &[f64],
) -> ClassScores {
    let mut evaluation = Evaluation::new(classes);
    evaluation.add(answers, Targets::Classes(truth), Some(weights)).unwrap();
    let Evaluation::Classes(scores) = evaluation else { panic!("these are classes") };
    scores
}

#[test]
fn class_scores_follow_their_formulas() {
    let (mut random, count) = (stream(1, 0), 300);
    // The model does not know class 3, and coarse probabilities give ties.
    let truth: Vec<usize> = (0..count).map(|_| random.random_range(0..4)).collect();
    let weights: Vec<f64> = (0..count).map(|_| random.random_range(0..4).into()).collect();
    let mut chances = DMatrix::from_fn(3, count, |class, at| {
        f64::from(random.random_range(1..4)) + f64::from(class == truth[at])
    });
    chances.column_iter_mut().for_each(|mut column| column /= column.sum());
    let given: Vec<usize> = chances.column_iter().map(|it| it.argmax().0).collect();
    let answers = Answers::Probable(given.clone(), chances.clone());
    let scores = class_scores(&answers, 3, &truth, &weights);

    let sum = |of: &dyn Fn(usize) -> f64| (0..count).map(|at| weights[at] * of(at)).sum::<f64>();
    let share = |part: &dyn Fn(usize) -> bool, whole: &dyn Fn(usize) -> bool| {
        sum(&|at| f64::from(part(at) && whole(at))) / sum(&|at| f64::from(whole(at))).max(1e-300)
    };
    let right = |at: usize| truth[at] == given[at];
    let recall = |class: usize| share(&right, &|at| truth[at] == class);
    let precision = |class: usize| share(&right, &|at| given[at] == class);
    let f1 = |class: usize| 2.0 / (1.0 / recall(class) + 1.0 / precision(class));
    let area = |class: usize| {
        let pairs = |win: &dyn Fn(f64, f64) -> f64| {
            let counts = |a: usize, b: usize| f64::from(truth[a] == class && truth[b] != class);
            sum(&|a| sum(&|b| counts(a, b) * win(chances[(class, a)], chances[(class, b)])))
        };
        pairs(&|a, b| f64::from(a > b) + f64::from(a == b) / 2.0) / pairs(&|_, _| 1.0)
    };
    let loss = sum(&|at| -chances.column(at).get(truth[at]).unwrap_or(&1e-15).ln()) / sum(&|_| 1.0);
    for (found, expected) in [
        (scores.accuracy(), share(&right, &|_| true)),
        (scores.balanced_accuracy(), (0..4).map(recall).sum::<f64>() / 4.0),
        (scores.macro_precision(), (0..4).map(precision).sum::<f64>() / 4.0),
        (scores.macro_f1(), (0..4).map(f1).sum::<f64>() / 4.0),
        (scores.roc_auc(), (0..3).map(area).sum::<f64>() / 3.0),
        (scores.log_loss(), loss),
    ] {
        assert_close(found, expected, 1e-12);
    }
    assert_eq!((scores.samples(), scores.precision(3)), (count, None));
    let bins = scores.calibration();
    let hits = bins.iter().map(|bin| bin.weight * bin.frequency).sum();
    assert_close(Some(hits), sum(&|at| f64::from(right(at))), 1e-9);
}

#[test]
fn scores_rank_a_class_by_its_lead() {
    let scores = DMatrix::from_column_slice(2, 3, &[-10.0, -12.0, -2.0, -1.0, -9.0, -8.5]);
    let scores = class_scores(&Answers::Scored(vec![0, 1, 1], scores), 2, &[0, 1, 0], &[1.0; 3]);
    assert_eq!((scores.roc_auc(), scores.log_loss()), (Some(1.0), None));
    assert!(scores.calibration().is_empty());
}

#[test]
fn the_area_stays_close_once_scores_are_merged() {
    // Each of so many classes holds 256 scores, and only the first two have samples.
    let (classes, count, mut random) = (4096, 3000, stream(2, 0));
    let truth: Vec<usize> = (0..count).map(|at| usize::from(at >= 2700)).collect();
    let mut chances = DMatrix::zeros(classes, count);
    for at in 0..count {
        let chance = (0.7 * random.random::<f64>() + 0.2 * truth[at] as f64).max(0.25);
        (chances[(0, at)], chances[(1, at)]) = (1.0 - chance, chance);
    }
    let area = |chances: DMatrix<f64>| {
        let classes = chances.nrows();
        let answers = Answers::Probable(vec![0; count], chances);
        class_scores(&answers, classes, &truth, &vec![1.0; count]).roc_auc()
    };
    let exact = area(chances.rows(0, 2).into_owned()).unwrap();
    assert_close(area(chances), exact, 1e-3);
}

#[test]
fn value_scores_follow_their_formulas_far_from_zero() {
    let mut evaluation = Evaluation::new(0);
    let shifted = |values: [f64; 3]| values.map(|value| value + 1e9);
    let (truth, predicted) = (shifted([1.0, 2.0, 5.0]), shifted([2.0, 2.0, 3.0]));
    let answers = Answers::Values(predicted.to_vec());
    for _ in 0..2000 {
        evaluation.add(&answers, Targets::Values(&truth), Some(&[2.0, 1.0, 1.0])).unwrap();
    }
    assert!(evaluation.add(&answers, Targets::Values(&truth[1..]), None).is_err());
    assert!(evaluation.add(&answers, Targets::Classes(&[0; 3]), None).is_err());
    let Evaluation::Values(scores) = evaluation else { panic!("these are values") };
    assert_close(scores.rmse(), 1.5_f64.sqrt(), 1e-12);
    assert_close(scores.mae(), 1.0, 1e-12);
    assert_close(scores.r2(), 1.0 - 6.0 / 10.75, 1e-5);
    assert_eq!((scores.samples(), scores.residuals().len()), (6000, 3000));
    assert_eq!(scores.residuals()[1], (predicted[2], 2.0));
}
