//! The smallest dictionary: one atom for each class, along its mean, under the per-class rule.
//!
//! With many classes of few samples it can beat the regression, which spends those samples on
//! telling each class from all others. Its leave-one-out scores have a closed form.

use kdict::{Calibration, Classes, Classifier, Dictionary, Head, Pursuit, Scorer};
use kernel_core::{Basis, Columns, DMatrix, Expansion, Kernel, Real, Result};

use super::fit::{Fit, MOST_VALIDATED};

/// The fit to samples with this `gram` matrix. Its one column of weights has each sample's
/// coefficient in its class's atom.
pub(super) fn fit(gram: &DMatrix<f64>, classes: &Classes, balance: bool) -> Result<Fit> {
    let samples = gram.ncols();
    // The inner product of a sample with the sum of a class, and the squared length of that sum.
    let overlap = |class: usize, sample| -> f64 {
        classes.members[class].iter().map(|&member| gram.col(sample)[member]).sum()
    };
    let squares: Vec<f64> = (0..classes.count())
        .map(|class| classes.members[class].iter().map(|&member| overlap(class, member)).sum())
        .collect();
    let inverse = |square: f64| if square > 0.0 { square.sqrt().recip() } else { 0.0 };

    let validated: Vec<usize> = (samples.saturating_sub(MOST_VALIDATED)..samples).collect();
    let held_out = DMatrix::from_fn(classes.count(), validated.len(), |class, place| {
        let sample = validated[place];
        let (own, overlap) = (gram[(sample, sample)], overlap(class, sample));
        let response = match classes.of_sample[sample] == class {
            true => (overlap - own) * inverse(squares[class] - 2.0 * overlap + own),
            false => overlap * inverse(squares[class]),
        };
        -(own - response * response).max(0.0).sqrt()
    });
    let calibrated = Calibration::fit(&held_out, &validated, classes, false, balance)?;
    let weights = DMatrix::from_fn(samples, 1, |at, _| inverse(squares[classes.of_sample[at]]));
    Ok(Fit::new(None, (weights, calibrated)))
}

/// The classifier of a [`fit`] to `samples`, whose `classes` have these `labels`.
pub(super) fn classifier<T: Real, K: Kernel<T>>(
    fit: Fit,
    kernel: &K,
    (samples, classes): (&DMatrix<T>, &Classes),
    labels: Vec<usize>,
) -> Result<Classifier<T, K>> {
    let atom = |members: &Vec<usize>| {
        let coefficients = fit.weights.select_rows(members).map(T::of);
        Expansion::new(Basis::new(kernel, samples.gather(members))?, Some(coefficients))
    };
    let atoms = classes.members.iter().map(atom).collect::<Result<_>>()?;
    let grams = vec![DMatrix::identity(1, 1); labels.len()];
    let (head, each) =
        (Head::PerClass { pursuit: Pursuit::atoms(1), grams }, vec![1; labels.len()]);
    let scorer = Scorer::new(Dictionary::from_parts(atoms, None)?, Some(each), head)?;
    Classifier::from_parts(scorer, labels, Some(fit.calibration), Vec::new())
}
