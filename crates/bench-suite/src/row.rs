//! One method's results on one data set.

use serde::Serialize;

use crate::Samples;
use crate::statistics::{Interval, deviation, mean};

/// What a method did on one draw.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The percentage of test samples that it got right.
    pub accuracy: f64,
    /// The time to choose settings, fit and predict.
    pub seconds: f64,
    /// The settings that it ended up with.
    pub settings: String,
    predicted: Vec<usize>,
    hits: Vec<bool>,
}

impl Trial {
    /// Scores `predicted` against `test`.
    pub fn new(test: &Samples, predicted: Vec<usize>, seconds: f64, settings: String) -> Self {
        let (accuracy, hits) = (test.accuracy(&predicted), test.hits(&predicted));
        Self { accuracy, seconds, settings, predicted, hits }
    }
}

/// One method's results on one data set.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The data set or protocol.
    pub dataset: String,
    /// The method.
    pub method: String,
    /// What tells it from other rows of the same method and data set, such as a noise level.
    pub variant: Option<String>,
    /// The published accuracy.
    pub paper: Option<f64>,
    /// A trial for each draw, from seed 0 up. There are none if the data was missing.
    pub trials: Vec<Trial>,
}

/// A [`Row`] as `results.json` holds it.
#[derive(Serialize)]
pub(crate) struct Record<'a> {
    experiment: &'a str,
    dataset: &'a str,
    method: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<&'a str>,
    paper: Option<f64>,
    mean: Option<f64>,
    sd: Option<f64>,
    draws: usize,
    seconds: Option<f64>,
    accuracies: Vec<f64>,
    settings: String,
}

impl Row {
    /// A row with no trials yet.
    pub fn new(dataset: &str, method: &str, paper: Option<f64>) -> Self {
        Self { dataset: dataset.into(), method: method.into(), paper, ..Self::default() }
    }

    /// Sets the [`variant`](Self::variant).
    pub fn with_variant(self, variant: impl Into<String>) -> Self {
        Self { variant: Some(variant.into()), ..self }
    }

    /// The accuracy on each draw.
    pub fn accuracies(&self) -> Vec<f64> {
        self.trials.iter().map(|trial| trial.accuracy).collect()
    }

    /// The mean accuracy.
    pub fn mean(&self) -> Option<f64> {
        mean(&self.accuracies())
    }

    /// The mean time of a draw.
    pub fn seconds(&self) -> Option<f64> {
        mean(&self.trials.iter().map(|trial| trial.seconds).collect::<Vec<_>>())
    }

    /// The accuracy as mean ± deviation.
    pub fn summary(&self) -> String {
        match (self.mean(), deviation(&self.accuracies())) {
            (Some(mean), Some(deviation)) => format!("{mean:.2} ± {deviation:.2}"),
            (Some(mean), None) => format!("{mean:.2}"),
            (None, _) => "not run: no data".into(),
        }
    }

    /// The settings of the most draws, and how many those are where the draws differ.
    pub fn settings(&self) -> String {
        let all = || self.trials.iter().map(|trial| &trial.settings);
        let counted = all().map(|settings| (all().filter(|&it| it == settings).count(), settings));
        match counted.rev().max_by_key(|&(count, _)| count) {
            Some((count, settings)) if count < self.trials.len() => {
                format!("{settings} (in {count} of {} draws)", self.trials.len())
            }
            Some((_, settings)) => settings.clone(),
            None => String::new(),
        }
    }

    /// This row's accuracy less `other`'s, paired over the draws that both ran. With one such
    /// draw, the pairs are its test samples.
    pub fn differences(&self, other: &Self) -> Vec<f64> {
        let pairs: Vec<_> = self.trials.iter().zip(&other.trials).collect();
        match pairs[..] {
            [(ours, theirs)] => (ours.hits.iter().zip(&theirs.hits))
                .map(|(&ours, &theirs)| 100.0 * (f64::from(ours) - f64::from(theirs)))
                .collect(),
            _ => pairs.iter().map(|(ours, theirs)| ours.accuracy - theirs.accuracy).collect(),
        }
    }

    /// The mean of the [`differences`](Self::differences), with its interval.
    pub fn lead_over(&self, other: &Self) -> Option<Interval> {
        Interval::of(&self.differences(other))
    }

    /// Whether both ran, and gave every test sample the same class.
    pub fn coincides_with(&self, other: &Self) -> bool {
        let mut pairs = self.trials.iter().zip(&other.trials);
        pairs.len() > 0 && pairs.all(|(ours, theirs)| ours.predicted == theirs.predicted)
    }

    pub(crate) fn record<'a>(&'a self, experiment: &'a str) -> Record<'a> {
        Record {
            experiment,
            dataset: &self.dataset,
            method: &self.method,
            variant: self.variant.as_deref(),
            paper: self.paper,
            mean: self.mean(),
            sd: deviation(&self.accuracies()),
            draws: self.trials.len(),
            seconds: self.seconds(),
            accuracies: self.accuracies(),
            settings: self.settings(),
        }
    }
}
