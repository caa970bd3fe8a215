//! From raw samples to labels.

use kdict::Classifier;
use kernel_core::{Columns, DMatrix, Kernel, Real, Result};

use crate::Chain;

/// A classifier with the stages before it.
#[derive(Clone, Debug)]
pub struct Predictor<T: Real, K> {
    /// What the samples go through first.
    pub chain: Chain<T>,
    /// The classifier of what the chain gives.
    pub classifier: Classifier<T, K>,
}

impl<T: Real, K: Kernel<T>> Predictor<T, K> {
    /// The label of each sample.
    pub fn predict(&self, samples: &impl Columns<T>) -> Result<Vec<usize>> {
        self.chain.run((samples.whole(), true), 1, &|ready| self.classifier.predict(&ready))
    }

    /// The decision score of each class (rows) for each sample (columns). The largest wins.
    pub fn scores(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        let Self { chain, classifier } = self;
        chain
            .columns((samples.whole(), true), classifier.labels().len(), &|x| classifier.scores(&x))
    }

    /// The probability of each class (rows) for each sample (columns).
    pub fn probabilities(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        let (Self { chain, classifier }, input) = (self, (samples.whole(), true));
        chain.columns(input, classifier.labels().len(), &|x| classifier.probabilities(&x))
    }
}
