use kdict_pipeline::{CrossValidation, Fold};
use kernel_core::{DMatrix, Error};

fn labels() -> Vec<usize> {
    [vec![7; 23], vec![2; 11], vec![40]].concat()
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
    let samples = DMatrix::from_fn(1, 35, |_, at| labels[at].min(7) as f64);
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
}
