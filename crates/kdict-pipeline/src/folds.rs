//! Stratified, seeded cross-validation.

use kdict::Classes;
use kernel_core::random::{shuffled, stream};
use kernel_core::{Columns, DMatrix, Error, Real, Result, check};
use serde::{Deserialize, Serialize};

/// Splits samples into folds that each hold a fair share of every class.
///
/// ```
/// use kdict_pipeline::{Auto, CrossValidation};
/// use kernel_core::DMatrix;
///
/// let labels: Vec<usize> = (0..60).map(|sample| sample % 2).collect();
/// let samples = DMatrix::from_fn(1, 60, |_, at| labels[at] as f64 + at as f64 / 200.0);
/// let scores = CrossValidation::new(3).run(&samples, &labels, |training, labels, test| {
///     Auto::default().fit(training, labels)?.predictor.predict(test)
/// })?;
/// assert_eq!(scores.mean(), 1.0);
/// # Ok::<(), kernel_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CrossValidation {
    /// The number of folds, from 2 to the number of samples.
    pub folds: usize,
    /// Fixes which samples share a fold.
    pub seed: u64,
}

/// One split, as the indices of samples in rising order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The samples to learn from.
    pub training: Vec<usize>,
    /// The samples held out.
    pub test: Vec<usize>,
}

/// The outcome of a cross-validation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoldScores {
    /// The share of each fold that was labelled correctly.
    pub accuracies: Vec<f64>,
    /// Each sample's label, from the model that had not seen it.
    pub predicted: Vec<usize>,
}

impl CrossValidation {
    /// That many folds, with seed 0.
    pub fn new(folds: usize) -> Self {
        Self { folds, seed: 0 }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The folds, one at a time. Their sizes differ by at most one, and so do their counts of any class.
    pub fn split(&self, labels: &[usize]) -> Result<impl Iterator<Item = Fold> + use<>> {
        let (samples, folds) = (labels.len(), self.folds);
        Classes::new(labels, samples)?;
        if !(2..=samples).contains(&folds) {
            let allowed = format!("from 2 to the number of samples, {samples}");
            return Err(Error::setting("the number of folds", folds, allowed));
        }
        let mut order = shuffled(samples, &mut stream(self.seed, 0));
        order.sort_by_key(|&sample| labels[sample]);
        let mut homes = vec![0; samples];
        order.iter().enumerate().for_each(|(turn, &sample)| homes[sample] = turn % folds);
        Ok((0..folds).map(move |fold| {
            let (test, training) = (0..samples).partition(|&sample| homes[sample] == fold);
            Fold { training, test }
        }))
    }

    /// Calls `predict(training samples, their labels, test samples)` on each fold. It must fit
    /// everything anew, preprocessing included, and return the test samples' labels.
    pub fn run<T: Real, E: From<Error>>(
        &self,
        samples: &impl Columns<T>,
        labels: &[usize],
        mut predict: impl FnMut(&DMatrix<T>, &[usize], &DMatrix<T>) -> Result<Vec<usize>, E>,
    ) -> Result<FoldScores, E> {
        check::matrix("samples", samples)?;
        check::size("labels", samples.whole().ncols(), labels.len())?;
        let mut scores = FoldScores { accuracies: Vec::new(), predicted: vec![0; labels.len()] };
        for Fold { training, test } in self.split(labels)? {
            let known = pick(labels, &training);
            // Holding out a class's only sample can leave one class, which is then the answer.
            let predicted = match known.iter().all(|&label| label == known[0]) {
                true => vec![known[0]; test.len()],
                false => predict(&samples.gather(&training), &known, &samples.gather(&test))?,
            };
            check::size("predicted labels", test.len(), predicted.len())?;
            test.iter().zip(predicted).for_each(|(&at, label)| scores.predicted[at] = label);
            let right = test.iter().filter(|&&at| scores.predicted[at] == labels[at]).count();
            scores.accuracies.push(right as f64 / test.len() as f64);
        }
        Ok(scores)
    }
}

impl FoldScores {
    /// The mean accuracy of the folds.
    pub fn mean(&self) -> f64 {
        self.accuracies.iter().sum::<f64>() / self.accuracies.len() as f64
    }

    /// The sample standard deviation of the folds' accuracies.
    pub fn deviation(&self) -> f64 {
        let mean = self.mean();
        let squares: f64 = self.accuracies.iter().map(|accuracy| (accuracy - mean).powi(2)).sum();
        (squares / (self.accuracies.len() as f64 - 1.0)).sqrt()
    }
}

/// The values at `places`.
pub(crate) fn pick(values: &[usize], places: &[usize]) -> Vec<usize> {
    places.iter().map(|&place| values[place]).collect()
}
