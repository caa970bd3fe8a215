//! The ridge read-out: a linear map from the atoms' responses to calibrated class scores.

use kernel_core::linalg::widened;
use kernel_core::random::{shuffled, stream};
use kernel_core::simd::add_scaled;
use kernel_core::{Columns, Kernel, Observer, Real, Remedy, Result, View, check};
use serde::{Deserialize, Serialize};

use crate::ridge::{Goals, Moments, Solution, best_ridge, mean_diagonal};
use crate::training::Training;
use crate::{Calibration, Classes, Dictionary, Head};

/// The ridge that the search starts from, and its most steps.
const SEARCH: (f64, usize) = (0.1, 5);
/// The most samples that get leave-one-out scores. More cost time and hardly change the choice.
const MOST_VALIDATED: usize = 4000;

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
    /// the most probable class: see [`boosts`](crate::boosts).
    pub balance: bool,
}

impl Default for ReadOut {
    fn default() -> Self {
        Self { ridge: None, balance: true }
    }
}

impl ReadOut {
    /// The read-out on a learned dictionary.
    pub(crate) fn fit<T: Real, K: Kernel<T>>(
        &self,
        dictionary: &Dictionary<T, K>,
        (samples, classes): (View<T>, &Classes),
        training: &Training,
        observer: &dyn Observer,
    ) -> Result<(Head<T>, Calibration)> {
        let mut validated = shuffled(samples.ncols(), &mut stream(training.seed, u64::MAX - 1));
        validated.truncate(MOST_VALIDATED);
        let (atoms, budget) = (dictionary.count(), training.memory);
        let needed = Moments::bytes(atoms, samples.ncols(), validated.len(), classes.count());
        check::memory(format!("a read-out on {atoms} atoms"), needed, budget, Remedy::FewerAtoms)?;
        let responses = |block: &[usize]| dictionary.responses(&samples.gather(block)).map(widened);
        let goals = Goals::of_classes(classes);
        let moments = Moments::new(&goals, &validated, &responses, observer)?;
        let (gram, unit) =
            (widened(dictionary.gram()?), mean_diagonal(dictionary.kernel(), &samples));
        let attempt = |ridge: f64| {
            let calibrate = |solution: Solution| {
                let Solution { weights, offsets, held_out } = solution;
                let (mut calibration, brier) =
                    Calibration::fit(&held_out, &validated, classes, self.balance)?;
                add_scaled(&mut calibration.offsets, calibration.temperature, &offsets);
                let head = Head::Linear { weights: weights.map(T::of), ridge: Some(ridge) };
                Ok((brier, (head, calibration)))
            };
            moments.solve(&gram, ridge * unit, &[atoms])?.into_iter().map(calibrate).collect()
        };
        best_ridge(self.ridge.map_or(SEARCH, |ridge| (ridge, 0)), attempt, observer)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.ridge.map_or(Ok(()), |ridge| check::positive("the ridge", ridge))
    }
}
