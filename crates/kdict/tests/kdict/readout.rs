//! The ridge read-out against plain transcriptions of its formulas.

use kdict::kernel_core::random::stream;
use kdict::kernel_core::{Columns, Silent, cross_gram, gram};
use kdict::ridge::{Goals, Moments, Solution};
use kdict::{
    Classes, Classifier, DMatrix, Error, Gaussian, Head, KSvd, Nldd, ReadOut, Rule, Scorer,
};
use rand::RngExt;

const KERNEL: Gaussian = Gaussian { width: Some(1.5) };

/// Three overlapping classes of unlike sizes.
fn overlapping(count: usize, seed: u64) -> (DMatrix<f64>, Classes) {
    let labels: Vec<usize> = (0..count).map(|index| [0, 1, 2, 0, 1][index % 5]).collect();
    let mut random = stream(seed, 0);
    let x = DMatrix::from_fn(3, count, |axis, index| {
        f64::from(labels[index] == axis) + random.random_range(-0.8..0.8)
    });
    (x, Classes::new(&labels, count).unwrap())
}

/// Class indicators and values, without weights and with them.
fn goals(x: &DMatrix<f64>, classes: &Classes) -> [Goals; 3] {
    let values = Goals::of_values(&Vec::from_iter(x.column_iter().map(|it| it.norm())));
    let weights = (0..x.ncols()).map(|at| 0.5 + (at % 4) as f64).collect();
    [Goals::of_classes(classes), values.clone(), values.weighted(weights).unwrap()]
}

/// The minimiser of Σ w‖Wᵀr + b − y‖² + 0.3 tr(WᵀGW), with b as its last row.
fn regression(responses: &DMatrix<f64>, gram: &DMatrix<f64>, goals: &Goals) -> DMatrix<f64> {
    let (atoms, design) = (gram.nrows(), responses.clone().insert_row(gram.nrows(), 1.0));
    let weighted =
        DMatrix::from_fn(atoms + 1, goals.count(), |i, j| design[(i, j)] * goals.weights()[j]);
    let system =
        &weighted * design.transpose() + 0.3 * gram.clone().resize(atoms + 1, atoms + 1, 0.0);
    system.lu().solve(&(weighted * goals.dense().transpose())).unwrap()
}

/// Checks the weights, and each held-out score against a regression without that sample.
fn check_against_refits(
    (solution, validated): (&Solution, &[usize]),
    responses: &DMatrix<f64>,
    gram: &DMatrix<f64>,
    goals: &Goals,
) {
    let (atoms, padded) = (gram.nrows(), responses.clone().insert_row(gram.nrows(), 1.0));
    assert!((&solution.weights - regression(responses, gram, goals).rows(0, atoms)).amax() < 1e-6);
    assert_eq!(solution.held_out.ncols(), validated.len());
    for (place, &sample) in validated.iter().enumerate() {
        let others: Vec<usize> = (0..goals.count()).filter(|&other| other != sample).collect();
        let rest = goals.gather(&others);
        let scores =
            regression(&responses.gather(&others), gram, &rest).transpose() * padded.column(sample);
        // The shift of the mean is undone, but for no more than an average sample causes.
        let usual = rest.weights().iter().sum::<f64>() / others.len() as f64;
        let share = (usual / goals.weights()[sample]).min(1.0);
        for (output, (all, without)) in goals.mean().iter().zip(rest.mean()).enumerate() {
            let expected = scores[output] + share * (all - without);
            assert!((solution.held_out[(output, place)] - expected).abs() < 1e-7);
        }
    }
}

#[test]
fn exact_leave_one_out_equals_refitting() {
    let (x, classes) = overlapping(25, 1);
    let matrix = gram(&KERNEL, &x).unwrap();
    for goals in goals(&x, &classes) {
        for count in [25, 7] {
            let solution = Solution::exact(matrix.clone(), &goals, 0.3, count).unwrap();
            check_against_refits(
                (&solution, &Vec::from_iter(25 - count..25)),
                &matrix,
                &matrix,
                &goals,
            );
        }
    }
}

#[test]
fn blockwise_fits_equal_refitting_for_each_number_of_atoms() {
    let ((x, classes), atoms) = (overlapping(Moments::BLOCK + 100, 2), overlapping(12, 3).0);
    let (responses, matrix) =
        (cross_gram(&KERNEL, &atoms, &x).unwrap(), gram(&KERNEL, &atoms).unwrap());
    let validated = [Moments::BLOCK + 3, 0, 77];
    for goals in goals(&x, &classes) {
        let moments =
            Moments::new(&goals, &validated, &|block| Ok(responses.gather(block)), &Silent);
        let solutions = moments.unwrap().solve(&matrix, 0.3, &[5, 12]).unwrap();
        for (solution, size) in solutions.iter().zip([5, 12]) {
            let leading = matrix.view((0, 0), (size, size)).copied();
            check_against_refits(
                (solution, &validated),
                &responses.rows(0, size).copied(),
                &leading,
                &goals,
            );
        }
    }
}

#[test]
fn the_read_out_serves_learned_dictionaries_and_survives_its_parts() {
    let ((x, classes), (unseen, truth)) = (overlapping(300, 6), overlapping(500, 7));
    let (rule, labels) = (Rule::Ridge(ReadOut::default()), &classes.of_sample);
    let models = [
        Nldd::new(KERNEL).atoms_per_class(8).rule(rule).fit(&x, labels).unwrap(),
        KSvd::new(KERNEL).atoms(8).rule(rule).fit_classes(&x, labels).unwrap(),
    ];
    for model in models {
        let (predicted, probabilities) =
            (model.predict(&unseen).unwrap(), model.probabilities(&unseen).unwrap());
        assert!(predicted.iter().zip(&truth.of_sample).filter(|(a, b)| a == b).count() > 420);
        for (column, &label) in probabilities.column_iter().zip(&predicted) {
            assert!((column.sum() - 1.0).abs() < 1e-12);
            assert_eq!(column.argmax().0, label);
        }
        let Head::Linear { weights, ridge: Some(_) } = model.scorer().head().clone() else {
            panic!("{model:?}")
        };
        let scorer = |weights| {
            Scorer::new(model.dictionary().clone(), None, Head::Linear { weights, ridge: None })
        };
        let (labels, calibration) = (model.labels().to_vec(), model.calibration().cloned());
        let rebuilt =
            Classifier::from_parts(scorer(weights.clone()).unwrap(), labels, calibration, vec![]);
        assert_eq!(rebuilt.unwrap().probabilities(&unseen).unwrap(), probabilities);
        assert!(matches!(scorer(weights.remove_row(0)), Err(Error::Shape { .. })));
    }
}

#[test]
fn bad_settings_are_errors() {
    let (x, classes) = overlapping(30, 8);
    let nldd = Nldd::new(KERNEL).atoms_per_class(3);
    let uncalibrated = nldd.fit(&x, &classes.of_sample).unwrap();
    assert!(matches!(uncalibrated.probabilities(&x), Err(Error::Unsupported { .. })));
    let negative = Rule::Ridge(ReadOut { ridge: Some(-1.0), balance: true });
    assert!(matches!(nldd.rule(negative).fit(&x, &classes.of_sample), Err(Error::Setting { .. })));
}

#[test]
fn a_regression_without_atoms_or_samples_is_refused() {
    let no_atoms = |block: &[usize]| Ok(DMatrix::zeros(0, block.len()));
    assert!(Moments::new(&Goals::of_values(&[1.0, 2.0]), &[], &no_atoms, &Silent).is_err());
    assert!(Solution::exact(DMatrix::<f64>::zeros(0, 0), &Goals::of_values(&[]), 1.0, 0).is_err());
}
