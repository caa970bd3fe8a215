//! The figures that a fit reports about itself.

use kernel_core::simd::{add_scaled, softmax};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, parallel};

use super::Validation;
use super::mix::Evidence;
use super::task::Task;
use super::tuning::{FOLDS, IMPORTANCE, TIE};
use crate::Predictor;
use crate::predictor::Decision;

/// The validated rows' values or logits, each from a mix that was fitted to other rows.
pub(super) fn cross_fitted(evidence: &Evidence) -> DMatrix<f64> {
    let split =
        |part: usize| (0..evidence.weights.len()).partition::<Vec<_>, _>(|at| at % FOLDS == part);
    let estimate = |part: usize| {
        let (own, others) = split(part);
        evidence.rows(&own).estimates(&evidence.rows(&others).fit())
    };
    let parts: Vec<_> = parallel::map(0..FOLDS, estimate);
    evidence.wanted.map_with_location(|output, at, _| parts[at % FOLDS][(output, at / FOLDS)])
}

/// The weighted mean of a figure over the rows that count, and their number.
fn mean(evidence: &Evidence, figure: impl Fn(usize) -> f64) -> f64 {
    let terms = evidence.weights.iter().enumerate().filter(|it| *it.1 > 0.0);
    terms.map(|(at, weight)| weight * figure(at)).sum::<f64>()
        / evidence.weights.iter().sum::<f64>()
}

/// The mean squared error of the values, or of the probabilities.
pub(super) fn squared_error(evidence: &Evidence, estimates: &DMatrix<f64>) -> f64 {
    let mut found = estimates.clone();
    if found.nrows() > 1 {
        softmax(found.as_mut_slice(), estimates.nrows());
    }
    mean(evidence, |at| (found.column(at) - evidence.wanted.column(at)).norm_squared())
}

fn none(evidence: &Evidence) -> Validation {
    Validation {
        samples: evidence.weights.iter().filter(|&&weight| weight > 0.0).count(),
        ..Validation::NONE
    }
}

pub(super) fn of_classes(
    evidence: &Evidence,
    logits: &DMatrix<f64>,
    decision: &Decision,
) -> Validation {
    let mut logits = logits.clone();
    (0..logits.ncols()).for_each(|at| add_scaled(logits.col_mut(at), 1.0, &decision.costs));
    let right = |at: usize| {
        let scores: Vec<f64> =
            logits.col(at).iter().zip(&decision.boosts).map(|(a, b)| a + b).collect();
        let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let tied: Vec<f64> = scores
            .iter()
            .zip(evidence.wanted.col(at))
            .filter(|it| *it.0 >= top - TIE)
            .map(|it| *it.1)
            .collect();
        tied.iter().sum::<f64>() / tied.len() as f64
    };
    let accuracy = mean(evidence, right);
    softmax(logits.as_mut_slice(), decision.costs.len());
    let squares = |at: usize| {
        let (found, wanted) = (logits.column(at), evidence.wanted.column(at));
        found.norm_squared() - 2.0 * found.dot(&wanted) + 1.0
    };
    Validation { accuracy, brier: mean(evidence, squares), ..none(evidence) }
}

/// `variances` are those of each validated row's copies.
pub(super) fn of_values(
    evidence: &Evidence,
    values: &DMatrix<f64>,
    variances: &[f64],
    unit: f64,
) -> Validation {
    let (wanted, centre) = (&evidence.wanted, mean(evidence, |at| evidence.wanted[at]));
    let error = mean(evidence, |at| (values[at] - wanted[at]).powi(2) + variances[at]);
    let variance = mean(evidence, |at| (wanted[at] - centre).powi(2) + variances[at]);
    Validation {
        rmse: unit * error.sqrt(),
        r2: if variance > 0.0 { 1.0 - error / variance } else { f64::NAN },
        ..none(evidence)
    }
}

/// Each column's share of how far the answers move when its cell is drawn anew.
///
/// Both answers are for a training row with another row's cell, so that neither gains from the
/// model's having seen that very row.
pub(super) fn importances<T: Real>(task: &Task<T>, predictor: &Predictor<T>) -> Result<Vec<f64>> {
    let (columns, count) = (task.samples.nrows(), task.count());
    let cost: usize =
        predictor.members().iter().map(|it| it.expert.atoms() * (it.chain.outputs() + 20)).sum();
    let work = if task.settings.quick { IMPORTANCE.1 / 4 } else { IMPORTANCE.1 }
        * (1 + count / 2000).min(8);
    let probes = (work / (2 * columns * cost.max(1))).clamp(2, IMPORTANCE.0);
    let movement = |column: usize| -> Result<f64> {
        task.progress.check()?;
        let first = if probes < IMPORTANCE.0 { column * probes } else { 0 };
        let mut samples =
            task.gather(&Vec::from_iter((0..2 * probes).map(|at| (first + at / 2) % count)));
        for at in 0..2 * probes {
            let donor = (first + at / 2 + (1 + at % 2) * count.div_ceil(3)) % count;
            samples[(column, at)] = task.samples[(column, task.rows[donor])];
        }
        let answers = predictor.estimates(samples.whole())?;
        Ok((0..probes)
            .map(|at| (answers.column(2 * at) - answers.column(2 * at + 1)).lp_norm(1))
            .sum())
    };
    let movements = parallel::try_map(0..columns, movement)?;
    let total: f64 = movements.iter().sum();
    Ok(movements.iter().map(|own| if total > 0.0 { own / total } else { 0.0 }).collect())
}
