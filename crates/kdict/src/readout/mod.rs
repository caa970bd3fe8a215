//! The ridge read-out: a linear map from the atoms' responses to calibrated class scores.
//!
//! Most callers only need [`Rule::Ridge`]. The rest of this module lets a search over settings
//! share kernel matrices and factorisations: get a [`Solution`], [calibrate](Solution::calibrated)
//! it, and turn the best [`Fit`] into a [`Classifier`].

mod balance;
mod calibration;
mod exact;
mod logistic;
mod moments;

use std::any::Any;

pub use calibration::{Calibrated, Calibration, Validation};
use kernel_core::linalg::{product, zeros};
use kernel_core::random::{shuffled, stream};
use kernel_core::simd::dot;
use kernel_core::{Columns, DMatrix, Error, Kernel, Observer, Real, Result, View, check};
pub use moments::Moments;
use serde::{Deserialize, Serialize};
use sparse_pursuit::Pursuit;

use crate::training::Training;
use crate::{Classes, Classifier, ClassifierParts, Dictionary, Rule};

/// The ridge that a search starts from, and that serves when there is too little data to search.
pub const DEFAULT_RIDGE: f64 = 0.1;
/// Leave-one-out scores for more samples than this cost more than they tell.
pub const MOST_VALIDATED: usize = 4000;

/// The settings of the ridge read-out.
///
/// It regresses the class indicators on the responses AᵀK(X, x) under the penalty wᵀGw, where G
/// holds the atoms' inner products. With every sample an atom, that is kernel ridge regression.
///
/// ```
/// use kdict::{DMatrix, Gaussian, Nldd, ReadOut, Rule};
///
/// let x = DMatrix::from_fn(1, 90, |_, index| index as f64);
/// let labels: Vec<usize> = (0..90).map(|index| index / 30).collect();
/// let nldd = Nldd::new(Gaussian::default()).atoms_per_class(4);
/// let model = nldd.rule(Rule::Ridge(ReadOut::default())).fit(&x, &labels)?;
/// let probabilities = model.probabilities(&DMatrix::from_element(1, 1, 45.0))?;
/// assert!(probabilities[1] > 0.9);
/// # Ok::<(), kdict::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReadOut {
    /// The weight of the penalty, as a multiple of the mean k(x, x). By default it is chosen by
    /// leave-one-out, with the atoms held fixed.
    pub ridge: Option<f64>,
    /// Whether decisions favour rare classes, as they do by default. The label can then differ from
    /// the most probable class: see [`Calibration::fit`].
    pub balance: bool,
}

impl Default for ReadOut {
    fn default() -> Self {
        Self { ridge: None, balance: true }
    }
}

/// A solved regression: the raw scores are `weights`ᵀ · responses + `offsets`.
#[derive(Clone, Debug)]
pub struct Solution {
    weights: DMatrix<f64>,
    offsets: Vec<f64>,
    validated: Vec<usize>,
    held_out: DMatrix<f64>,
}

/// A calibrated solution.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The settings, with the ridge that was used.
    pub read_out: ReadOut,
    /// A row for each atom and a column for each class.
    pub weights: DMatrix<f64>,
    /// From `weights`ᵀ · responses to probabilities.
    pub calibration: Calibration,
    /// The quality of the leave-one-out scores.
    pub validation: Validation,
    /// For each validated sample, the probability that went to wrong classes.
    pub misses: Vec<f64>,
}

impl Solution {
    /// A row for each atom and a column for each class.
    pub fn weights(&self) -> &DMatrix<f64> {
        &self.weights
    }

    /// One for each class.
    pub fn offsets(&self) -> &[f64] {
        &self.offsets
    }

    /// The samples that have leave-one-out scores.
    pub fn validated(&self) -> &[usize] {
        &self.validated
    }

    /// The scores of each validated sample (columns), from the regression on all the others.
    pub fn held_out(&self) -> &DMatrix<f64> {
        &self.held_out
    }

    /// Calibrates on the leave-one-out scores. `read_out` has the settings that gave the solution.
    pub fn calibrated(&self, classes: &Classes, read_out: ReadOut) -> Result<Fit> {
        let Calibrated { mut calibration, layer, validation, misses } =
            Calibration::fit(&self.held_out, &self.validated, classes, true, read_out.balance)?;
        for (class, offset) in calibration.offsets.iter_mut().enumerate() {
            let mixed = layer.as_ref().map(|layer| dot(layer.col(class), &self.offsets));
            *offset += calibration.temperature * mixed.unwrap_or(self.offsets[class]);
        }
        let weights = layer.map_or_else(|| self.weights.clone(), |it| product(&self.weights, &it));
        Ok(Fit { read_out, weights, calibration, validation, misses })
    }
}

impl Fit {
    /// The classifier on the atoms of `dictionary`, of which each class has `class_atoms`.
    pub fn into_classifier<T: Real, K: Kernel<T>>(
        self,
        dictionary: Dictionary<T, K>,
        labels: Vec<usize>,
        class_atoms: Vec<usize>,
    ) -> Result<Classifier<T, K>> {
        Classifier::from_parts(ClassifierParts {
            dictionary,
            labels,
            class_atoms,
            rule: Rule::Ridge(self.read_out),
            pursuit: Pursuit::atoms(1),
            grams: Vec::new(),
            weights: Some(self.weights.map(T::of)),
            calibration: Some(self.calibration),
            history: Vec::new(),
        })
    }
}

impl ReadOut {
    /// The best fit to `moments`, for atoms with this `gram` matrix and a mean k(x, x) of `unit`.
    ///
    /// An open ridge moves from `start` in steps of 8 while that helps, for up to `steps` steps.
    /// Of the rising `sizes`, the fewest leading atoms that do as well as any are kept.
    pub fn choose(
        &self,
        moments: &Moments,
        (gram, unit): (&DMatrix<f64>, f64),
        (start, steps): (f64, usize),
        sizes: &[usize],
        observer: &dyn Observer,
    ) -> Result<Fit> {
        /// Brier scores within this factor count as equal.
        const TIE: f64 = 1.003;
        let fit = |ridge: f64, step: usize| -> Result<Fit> {
            observer.report("choosing the ridge", step, steps + 1)?;
            let read_out = Self { ridge: Some(ridge), ..*self };
            let solutions = moments.solve(gram, ridge * unit, sizes)?;
            let fits = solutions.iter().map(|it| it.calibrated(moments.classes(), read_out));
            let fits = fits.collect::<Result<Vec<_>>>()?;
            let least = fits.iter().map(|it| it.validation.brier).fold(f64::INFINITY, f64::min);
            let enough = fits.into_iter().find(|it| it.validation.brier <= least * TIE);
            enough.ok_or_else(|| Error::Numerical("the read-out has no finite solution".into()))
        };
        let mut ridge = self.ridge.unwrap_or(start);
        let (mut best, mut factor) = (fit(ridge, 0)?, 0.125);
        for step in 1..=if self.ridge.is_some() { 0 } else { steps } {
            let trial = fit(ridge * factor, step)?;
            if trial.validation.brier * TIE < best.validation.brier {
                (best, ridge) = (trial, ridge * factor);
            } else if step == 1 && trial.validation.brier > best.validation.brier * TIE {
                factor = factor.recip();
            } else {
                break;
            }
        }
        Ok(best)
    }

    /// The read-out on a learned dictionary.
    pub(crate) fn fit<T: Real, K: Kernel<T>>(
        &self,
        dictionary: &Dictionary<T, K>,
        (samples, classes): (View<T>, &Classes),
        training: &Training,
        observer: &dyn Observer,
    ) -> Result<Fit> {
        let mut validated = shuffled(samples.ncols(), &mut stream(training.seed, u64::MAX - 1));
        validated.truncate(MOST_VALIDATED);
        let atoms = dictionary.count();
        let needed = Moments::bytes(atoms, samples.ncols(), validated.len(), classes.count());
        if needed > training.memory {
            let (what, budget) = (format!("a read-out on {atoms} atoms"), training.memory);
            let alternative = "use fewer atoms or a larger budget";
            return Err(Error::Memory { what, needed, budget, alternative });
        }
        let responses = |block: &[usize]| dictionary.responses(&samples.gather(block));
        let moments = Moments::new(classes, &validated, &responses, observer)?;
        let (gram, unit) =
            (widened(dictionary.gram()?), mean_diagonal(dictionary.kernel(), &samples));
        self.choose(&moments, (&gram, unit), (DEFAULT_RIDGE, 5), &[atoms], observer)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.ridge.map_or(Ok(()), |ridge| check::positive("the ridge", ridge))
    }
}

/// The mean of k(x, x), which is the unit of the ridge. It is 1 if all samples are blank.
pub fn mean_diagonal<T: Real>(kernel: &impl Kernel<T>, samples: &impl Columns<T>) -> f64 {
    let count = samples.whole().ncols();
    let mean = (0..count).map(|at| kernel.diagonal(samples.col(at)).wide() / count as f64).sum();
    Some(mean).filter(|&mean| mean > 0.0).unwrap_or(1.0)
}

/// The matrix in double precision. One that is so already is not copied.
pub fn widened<T: Real>(mut matrix: DMatrix<T>) -> DMatrix<f64> {
    if let Some(same) = (&mut matrix as &mut dyn Any).downcast_mut::<DMatrix<f64>>() {
        return std::mem::replace(same, zeros(0, 0));
    }
    let mut wide = zeros(matrix.nrows(), matrix.ncols());
    wide.as_mut_slice().iter_mut().zip(matrix.as_slice()).for_each(|(out, it)| *out = it.wide());
    wide
}

fn indicator(classes: &Classes, sample: usize, class: usize) -> f64 {
    f64::from(classes.of_sample[sample] == class)
}

/// Leaving a sample out lowers its class's share, and so its score. A calibration would learn to
/// read the label from that, unless this is added back.
fn leak(classes: &Classes, sample: usize, class: usize) -> f64 {
    let samples = classes.of_sample.len() as f64;
    let share = classes.members[class].len() as f64 / samples;
    (indicator(classes, sample, class) - share) / (samples - 1.0)
}
