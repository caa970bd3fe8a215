//! The scores of a classifier.

use std::collections::BTreeMap;

use super::ranking::Ranking;
use super::{mean, ratio};

/// A lower probability counts as this, so that one sure mistake leaves the log-loss finite.
const LEAST_PROBABILITY: f64 = 1e-15;
const CALIBRATION_BINS: usize = 10;
/// The scores that are held for the ROC curves of all classes (24 MiB), and of one at the least.
const RANKED: (usize, usize) = (1 << 20, 256);

/// How predicted classes compare with the true ones. See [`Evaluation`](super::Evaluation).
#[derive(Clone, Debug)]
pub struct ClassScores {
    /// The count for each pair of a true and a predicted class that occurs.
    counts: BTreeMap<(usize, usize), usize>,
    weights: BTreeMap<usize, ClassWeight>,
    rankings: Vec<Ranking>,
    /// The sum of the losses, while every sample has come with probabilities.
    loss: Option<f64>,
    /// Each bin holds weighted sums.
    bins: [CalibrationBin; CALIBRATION_BINS],
}

/// The weight of the samples that are of a class, that were given it, and both.
#[derive(Clone, Copy, Debug, Default)]
struct ClassWeight {
    actual: f64,
    given: f64,
    right: f64,
}

/// Samples that were given about the same probability.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CalibrationBin {
    /// Their mean probability.
    pub probability: f64,
    /// The share of them for which it came true.
    pub frequency: f64,
    /// Their total weight.
    pub weight: f64,
}

impl ClassScores {
    pub(super) fn new(classes: usize) -> Self {
        Self {
            counts: BTreeMap::new(),
            weights: BTreeMap::new(),
            rankings: vec![Ranking::new((RANKED.0 / classes).max(RANKED.1)); classes],
            loss: Some(0.0),
            bins: Default::default(),
        }
    }

    /// The number of classes that the model knows.
    pub fn known(&self) -> usize {
        self.rankings.len()
    }

    pub(super) fn add_label(&mut self, truth: usize, given: usize, weight: f64) {
        *self.counts.entry((truth, given)).or_default() += 1;
        self.weights.entry(given).or_default().given += weight;
        let class = self.weights.entry(truth).or_default();
        class.actual += weight;
        class.right += if truth == given { weight } else { 0.0 };
    }

    pub(super) fn add_chances(&mut self, truth: usize, chances: &[f64], weight: f64) {
        let chance = chances.get(truth).map_or(0.0, |&it| it).max(LEAST_PROBABILITY);
        self.loss = self.loss.map(|loss| loss - weight * chance.ln());
        for (class, ranking) in self.rankings.iter_mut().enumerate() {
            ranking.add(chances[class], class == truth, weight);
        }
        let class = if chances.len() == 2 { 1 } else { best(chances, None) };
        let place = (chances[class] * CALIBRATION_BINS as f64) as usize;
        let bin = &mut self.bins[place.min(CALIBRATION_BINS - 1)];
        bin.probability += weight * chances[class];
        bin.frequency += if class == truth { weight } else { 0.0 };
        bin.weight += weight;
    }

    /// Scores have no scale from sample to sample, so a class is ranked by its lead over the others.
    pub(super) fn add_scores(&mut self, truth: usize, scores: &[f64], weight: f64) {
        self.loss = None;
        let first = best(scores, None);
        let second = best(scores, Some(first));
        for (class, ranking) in self.rankings.iter_mut().enumerate() {
            let rival = if class == first { second } else { first };
            ranking.add(scores[class] - scores[rival], class == truth, weight);
        }
    }

    /// Each pair of a true and a predicted class that occurs, in order, with its number of samples.
    pub fn pairs(&self) -> impl Iterator<Item = ((usize, usize), usize)> {
        self.counts.iter().map(|(&pair, &count)| (pair, count))
    }

    /// The number of samples of the class `truth` that were labelled as `predicted`.
    pub fn count(&self, truth: usize, predicted: usize) -> usize {
        self.counts.get(&(truth, predicted)).copied().unwrap_or(0)
    }

    /// The number of samples that are truly of this class.
    pub fn size(&self, class: usize) -> usize {
        self.counts.range((class, 0)..=(class, usize::MAX)).map(|(_, count)| count).sum()
    }

    /// The number of samples.
    pub fn samples(&self) -> usize {
        self.counts.values().sum()
    }

    fn total(&self) -> f64 {
        self.weights.values().map(|class| class.actual).sum()
    }

    /// The share of samples that were labelled correctly.
    pub fn accuracy(&self) -> Option<f64> {
        ratio(self.weights.values().map(|class| class.right).sum(), self.total())
    }

    /// The share of a class's samples that were given its label.
    pub fn recall(&self, class: usize) -> Option<f64> {
        self.weights.get(&class).and_then(|it| ratio(it.right, it.actual))
    }

    /// The share of the samples that were given a class's label which are of that class.
    pub fn precision(&self, class: usize) -> Option<f64> {
        self.weights.get(&class).and_then(|it| ratio(it.right, it.given))
    }

    /// The harmonic mean of a class's recall and precision.
    pub fn f1(&self, class: usize) -> Option<f64> {
        self.weights.get(&class).and_then(|it| ratio(2.0 * it.right, it.actual + it.given))
    }

    /// The mean recall of the classes that have samples.
    pub fn balanced_accuracy(&self) -> Option<f64> {
        mean(self.weights.keys().filter_map(|&class| self.recall(class)))
    }

    /// The mean precision of the classes that have samples or were predicted. One that was never
    /// predicted counts as 0.
    pub fn macro_precision(&self) -> Option<f64> {
        let occurring = self.weights.keys().filter(|&&class| self.f1(class).is_some());
        mean(occurring.map(|&class| self.precision(class).unwrap_or(0.0)))
    }

    /// The mean F1 of the same classes.
    pub fn macro_f1(&self) -> Option<f64> {
        mean(self.weights.keys().filter_map(|&class| self.f1(class)))
    }

    /// The mean of −ln p, where p is the true class's probability, or 10⁻¹⁵ if that is less.
    pub fn log_loss(&self) -> Option<f64> {
        ratio(self.loss?, self.total())
    }

    /// The area under the ROC curve of a class against the rest, averaged over the model's classes
    /// that have samples. It is exact up to 2²⁰ scores, and then merges scores that are close.
    pub fn roc_auc(&self) -> Option<f64> {
        mean(self.rankings.iter().filter_map(Ranking::area))
    }

    /// The calibration curve, in steps of a tenth: of the second class's probability if there are
    /// two, and otherwise of the most probable class's. It is empty without probabilities.
    pub fn calibration(&self) -> Vec<CalibrationBin> {
        let mean = |&CalibrationBin { probability, frequency, weight }: &CalibrationBin| {
            let (probability, frequency) = (ratio(probability, weight)?, frequency / weight);
            Some(CalibrationBin { probability, frequency, weight })
        };
        self.bins.iter().filter_map(mean).filter(|_| self.loss.is_some()).collect()
    }
}

/// The first class with the largest value, other than the one that is `barred`.
fn best(values: &[f64], barred: Option<usize>) -> usize {
    let classes = (0..values.len()).filter(|&class| Some(class) != barred);
    classes.min_by(|&a, &b| values[b].total_cmp(&values[a])).unwrap_or(0)
}
