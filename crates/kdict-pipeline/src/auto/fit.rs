//! Calibrated solutions, and the squared hinge.

use kdict::ridge::{Goals, Solution};
use kdict::{Calibrated, Calibration, Validation};
use kernel_core::linalg::zeros;
use kernel_core::simd::add_combination;
use kernel_core::{Columns, ColumnsMut, DMatrix, Observer, Result};
use rayon::prelude::*;

/// The ridge that a search starts from, and that serves when there is too little data to search.
pub(super) const DEFAULT_RIDGE: f64 = 0.1;
/// Leave-one-out scores for more samples than this cost more than they tell.
pub(super) const MOST_VALIDATED: usize = 4000;
/// The active set of the squared hinge settles in far fewer steps than this.
const HINGE_STEPS: usize = 15;

#[derive(Clone, Debug)]
pub(super) struct Fit {
    pub ridge: Option<f64>,
    pub weights: DMatrix<f64>,
    pub calibration: Calibration,
    pub validation: Validation,
    pub misses: Vec<f64>,
}

impl Fit {
    pub fn new(ridge: Option<f64>, (weights, fit): (DMatrix<f64>, Calibrated)) -> Self {
        let Calibrated { calibration, validation, misses, .. } = fit;
        Self { ridge, weights, calibration, validation, misses }
    }
}

/// The regression under the squared hinge, class against rest (Keerthi and DeCoste, 2005).
pub(super) fn hinged(
    gram: &DMatrix<f64>,
    goals: &Goals,
    penalty: f64,
    first: usize,
    observer: &dyn Observer,
) -> Result<Solution> {
    let start = Solution::exact(gram.copied(), goals, penalty, 0)?.weights;
    let (wanted, count) = (goals.dense().transpose(), goals.outputs());
    let refit = |class| hinge(gram, wanted.col(class), start.col(class), penalty, first, observer);
    // Two classes mirror each other.
    let distinct = if count == 2 { 1 } else { count };
    let mut each = (0..distinct).into_par_iter().map(refit).collect::<Result<Vec<_>>>()?;
    if let [Solution { weights, offsets, held_out }] = &each[..] {
        each.push(Solution {
            weights: -weights,
            offsets: vec![1.0 - offsets[0]],
            held_out: held_out.map(|it| 1.0 - it),
        });
    }
    Ok(Solution {
        weights: DMatrix::from_fn(gram.nrows(), count, |at, class| each[class].weights[at]),
        offsets: each.iter().map(|it| it.offsets[0]).collect(),
        held_out: DMatrix::from_fn(count, gram.nrows() - first, |class, at| {
            each[class].held_out[at]
        }),
    })
}

fn hinge(
    gram: &DMatrix<f64>,
    wanted: &[f64],
    start: &[f64],
    penalty: f64,
    first: usize,
    observer: &dyn Observer,
) -> Result<Solution> {
    let samples = wanted.len();
    let short = |scores: &[f64]| -> Vec<usize> {
        (0..samples).filter(|&at| (wanted[at] - scores[at]) * (wanted[at] - 0.5) > 0.0).collect()
    };
    let mixed = |set: &[usize]| set.iter().any(|&at| wanted[at] != wanted[set[0]]);
    let solve = |active: &[usize], validated| {
        let mut block = zeros(active.len(), active.len());
        for (place, &at) in active.iter().enumerate() {
            let (source, lower) = (gram.col(at), &mut block.col_mut(place)[place..]);
            lower.iter_mut().zip(&active[place..]).for_each(|(out, &row)| *out = source[row]);
        }
        Solution::exact(block, &Goals::of_values(wanted).gather(active), penalty, validated)
    };
    // In a ridge regression, a residual is the penalty times the weight.
    let mut scores: Vec<f64> = wanted.iter().zip(start).map(|(y, w)| y - penalty * w).collect();
    let mut active =
        Some(short(&scores)).filter(|set| mixed(set)).unwrap_or_else(|| (0..samples).collect());
    for step in 1..=HINGE_STEPS {
        observer.report("sharpening boundaries", step, HINGE_STEPS)?;
        let Solution { weights, offsets, .. } = solve(&active, 0)?;
        scores.fill(offsets[0]);
        add_combination(
            &mut scores,
            weights.iter().zip(&active).map(|(&w, &at)| (w, gram.col(at))),
        );
        let next = short(&scores);
        let new = next.iter().filter(|at| active.binary_search(at).is_err()).count();
        if active.len() + 2 * new - next.len() <= active.len() / 100
            || step == HINGE_STEPS
            || !mixed(&next)
        {
            break;
        }
        active = next;
    }
    let skipped = active.partition_point(|&at| at < first);
    let (own, mut weights) = (solve(&active, active.len() - skipped)?, zeros(samples, 1));
    active.iter().zip(&own.weights).for_each(|(&at, &weight)| weights[at] = weight);
    // The mean's shift is that of all samples, not of the active ones.
    let shift = |at: usize, sum: f64, count: f64| (wanted[at] - sum / count) / (count - 1.0);
    let (among_active, among_all) =
        (active.iter().map(|&at| wanted[at]).sum(), wanted.iter().sum());
    for (&at, score) in active[skipped..].iter().zip(&own.held_out) {
        scores[at] = score - shift(at, among_active, active.len() as f64);
    }
    let held_out = DMatrix::from_fn(1, samples - first, |_, at| {
        scores[first + at] + shift(first + at, among_all, samples as f64)
    });
    Ok(Solution { weights, offsets: own.offsets, held_out })
}
