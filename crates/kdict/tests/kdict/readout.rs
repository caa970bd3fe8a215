//! The ridge read-out against plain transcriptions of its formulas.

use kdict::kernel_core::random::stream;
use kdict::kernel_core::{Columns, Silent, cross_gram, gram};
use kdict::readout::{Moments, Solution};
use kdict::{
    Calibration, Classes, Classifier, DMatrix, Error, Gaussian, KSvd, Nldd, ReadOut, Rule,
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

/// The minimiser of Σ ‖Wᵀr + b − y‖² + penalty · tr(WᵀGW) over the samples `members`, with b as
/// its last row.
fn regression(
    responses: &DMatrix<f64>,
    gram: &DMatrix<f64>,
    classes: &Classes,
    members: &[usize],
    penalty: f64,
) -> DMatrix<f64> {
    let atoms = gram.nrows();
    let design = responses.gather(members).insert_row(atoms, 1.0);
    let wanted = DMatrix::from_fn(members.len(), classes.count(), |at, class| {
        f64::from(classes.of_sample[members[at]] == class)
    });
    let system =
        &design * design.transpose() + penalty * gram.clone().resize(atoms + 1, atoms + 1, 0.0);
    system.lu().solve(&(design * wanted)).unwrap()
}

/// Checks the weights, and each held-out score against a regression without that sample.
fn check_against_refits(
    solution: &Solution,
    responses: &DMatrix<f64>,
    gram: &DMatrix<f64>,
    classes: &Classes,
) {
    let all: Vec<usize> = (0..responses.ncols()).collect();
    let (atoms, padded) = (gram.nrows(), responses.clone().insert_row(gram.nrows(), 1.0));
    let whole = regression(responses, gram, classes, &all, 0.3);
    assert!((solution.weights() - whole.rows(0, atoms)).amax() < 1e-6);
    for (place, &sample) in solution.validated().iter().enumerate() {
        let others: Vec<usize> = all.iter().copied().filter(|&other| other != sample).collect();
        let scores =
            regression(responses, gram, classes, &others, 0.3).transpose() * padded.column(sample);
        for (class, members) in classes.members.iter().enumerate() {
            // The share of the class among the others is replaced by its share among all.
            let among_others =
                members.iter().filter(|&&it| it != sample).count() as f64 / others.len() as f64;
            let expected = scores[class] - among_others + members.len() as f64 / all.len() as f64;
            assert!((solution.held_out()[(class, place)] - expected).abs() < 1e-7);
        }
    }
}

#[test]
fn exact_leave_one_out_equals_refitting() {
    let (x, classes) = overlapping(25, 1);
    let matrix = gram(&KERNEL, &x).unwrap();
    for validated in [25, 7] {
        let solution = Solution::exact(matrix.clone(), &classes, 0.3, validated).unwrap();
        assert_eq!(solution.validated(), (25 - validated..25).collect::<Vec<_>>());
        check_against_refits(&solution, &matrix, &matrix, &classes);
    }
}

#[test]
fn blockwise_fits_equal_refitting_for_each_number_of_atoms() {
    let ((x, classes), atoms) = (overlapping(Moments::BLOCK + 100, 2), overlapping(12, 3).0);
    let (responses, matrix) =
        (cross_gram(&KERNEL, &atoms, &x).unwrap(), gram(&KERNEL, &atoms).unwrap());
    let validated = [Moments::BLOCK + 3, 0, 77];
    let moments = Moments::new(&classes, &validated, &|block| Ok(responses.gather(block)), &Silent);
    let solutions = moments.unwrap().solve(&matrix, 0.3, &[5, 12]).unwrap();
    for (solution, size) in solutions.iter().zip([5, 12]) {
        let leading = matrix.view((0, 0), (size, size)).copied();
        check_against_refits(solution, &responses.rows(0, size).copied(), &leading, &classes);
    }
}

#[test]
fn the_hinge_refit_meets_its_optimality_conditions() {
    let (x, classes) = overlapping(80, 4);
    let matrix = gram(&KERNEL, &x).unwrap();
    let hinged = Solution::hinged(&matrix, &classes, 0.1, 80, &Silent).unwrap();
    let scores = &matrix * hinged.weights();
    for class in 0..3 {
        let weights = hinged.weights().column(class);
        assert!(weights.sum().abs() < 1e-9 && weights.iter().any(|&weight| weight == 0.0));
        for sample in 0..80 {
            let score = scores[(sample, class)] + hinged.offsets()[class];
            let is_own = classes.of_sample[sample] == class;
            let shortfall = if is_own { (1.0 - score).max(0.0) } else { (-score).min(0.0) };
            assert!((0.1 * weights[sample] - shortfall).abs() < 1e-9);
        }
    }
}

#[test]
fn calibration_finds_the_temperature_that_made_the_labels() {
    let mut random = stream(5, 0);
    let scores = DMatrix::<f64>::from_fn(3, 6000, |_, _| random.random());
    // The largest logit under Gumbel noise is a draw from the softmax.
    let noisy = scores.map(|score| 5.0 * score - (-random.random::<f64>().ln()).ln());
    let labels: Vec<usize> = noisy.column_iter().map(|column| column.argmax().0).collect();
    let (classes, all) = (Classes::new(&labels, 6000).unwrap(), (0..6000).collect::<Vec<_>>());
    let fitted = Calibration::fit(&scores, &all, &classes, true, true).unwrap();
    assert!(fitted.layer.is_none());
    assert!((fitted.calibration.temperature - 5.0).abs() < 0.25);
    assert_eq!(fitted.calibration.boosts, [0.0; 3]);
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
        let mut parts = model.parts().clone();
        assert!(matches!(parts.rule, Rule::Ridge(ReadOut { ridge: Some(_), .. })));
        let rebuilt = Classifier::from_parts(parts.clone()).unwrap();
        assert_eq!(rebuilt.probabilities(&unseen).unwrap(), probabilities);
        parts.weights = parts.weights.map(|weights| weights.remove_row(0));
        assert!(matches!(Classifier::from_parts(parts), Err(Error::Shape { .. })));
    }
}

#[test]
fn bad_settings_are_errors() {
    let (x, classes) = overlapping(30, 8);
    let nldd = Nldd::new(KERNEL).atoms_per_class(3);
    let uncalibrated = nldd.fit(&x, &classes.of_sample).unwrap();
    assert!(matches!(uncalibrated.probabilities(&x), Err(Error::Setting { .. })));
    let negative = Rule::Ridge(ReadOut { ridge: Some(-1.0), balance: true });
    assert!(matches!(nldd.rule(negative).fit(&x, &classes.of_sample), Err(Error::Setting { .. })));
}
