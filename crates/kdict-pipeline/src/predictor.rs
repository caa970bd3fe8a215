//! From raw samples to labels.

use kdict::Classifier;
use kernel_core::linalg::zeros;
use kernel_core::preprocess::Preprocessor;
use kernel_core::{Columns, DMatrix, Kernel, Real, Result, check};
use rayon::prelude::*;

use crate::ImageFeatures;

/// Samples go through all stages this many at a time.
const BATCH: usize = kernel_core::kernel::TILE;

/// Optional image features, then preprocessing, then a classifier.
///
/// Samples are taken in batches, so the memory in use beside the result does not grow with their
/// number.
#[derive(Clone, Debug)]
pub struct Predictor<T: Real, K> {
    features: Option<ImageFeatures>,
    preprocessor: Preprocessor<T>,
    classifier: Classifier<T, K>,
}

impl<T: Real, K: Kernel<T>> Predictor<T, K> {
    /// Checks that each stage takes what the one before gives.
    pub fn new(
        features: Option<ImageFeatures>,
        preprocessor: Preprocessor<T>,
        classifier: Classifier<T, K>,
    ) -> Result<Self> {
        if let Some(features) = features {
            check::size(
                "inputs of the preprocessing",
                features.outputs(),
                preprocessor.features(),
            )?;
        }
        let found = classifier.dictionary().features();
        check::size("inputs of the classifier", preprocessor.outputs(), found)?;
        Ok(Self { features, preprocessor, classifier })
    }

    /// The image features, if any.
    pub fn features(&self) -> Option<ImageFeatures> {
        self.features
    }

    /// The fitted preprocessing.
    pub fn preprocessor(&self) -> &Preprocessor<T> {
        &self.preprocessor
    }

    /// The classifier of preprocessed samples.
    pub fn classifier(&self) -> &Classifier<T, K> {
        &self.classifier
    }

    /// The number of values in a raw sample.
    pub fn inputs(&self) -> usize {
        self.features.map_or(self.preprocessor.features(), |features| features.inputs())
    }

    /// The samples as the classifier sees them.
    pub fn transform(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        transform(self.features, &self.preprocessor, samples)
    }

    /// The label of each sample.
    pub fn predict(&self, samples: &impl Columns<T>) -> Result<Vec<usize>> {
        let mut labels = vec![0; samples.whole().ncols()];
        self.in_batches(samples, &mut labels, 1, |batch| self.classifier.predict(batch))?;
        Ok(labels)
    }

    /// The decision score of each class (rows) for each sample (columns). The largest wins.
    pub fn scores(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        self.by_class(samples, |batch| self.classifier.scores(batch))
    }

    /// The probability of each class (rows) for each sample (columns).
    pub fn probabilities(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        self.by_class(samples, |batch| self.classifier.probabilities(batch))
    }

    fn by_class(
        &self,
        samples: &impl Columns<T>,
        apply: impl Fn(&DMatrix<T>) -> Result<DMatrix<T>> + Sync,
    ) -> Result<DMatrix<T>> {
        let classes = self.classifier.labels().len();
        let mut out = zeros(classes, samples.whole().ncols());
        self.in_batches(samples, out.as_mut_slice(), classes, |batch| {
            Ok(apply(batch)?.data.into())
        })?;
        Ok(out)
    }

    /// Fills `out`, which has `each` values for each sample.
    fn in_batches<V: Copy + Send>(
        &self,
        samples: &impl Columns<T>,
        out: &mut [V],
        each: usize,
        apply: impl Fn(&DMatrix<T>) -> Result<Vec<V>> + Sync,
    ) -> Result<()> {
        check::samples(self.inputs(), samples)?;
        let samples = samples.whole();
        out.par_chunks_mut(each * BATCH).enumerate().try_for_each(|(batch, out)| {
            let batch = self.transform(&samples.columns(batch * BATCH, out.len() / each))?;
            out.copy_from_slice(&apply(&batch)?);
            Ok(())
        })
    }
}

/// Applies the stages before the classifier.
pub(crate) fn transform<T: Real>(
    features: Option<ImageFeatures>,
    preprocessor: &Preprocessor<T>,
    samples: &impl Columns<T>,
) -> Result<DMatrix<T>> {
    match features {
        Some(features) if preprocessor.transforms().is_empty() => features.transform(samples),
        Some(features) => preprocessor.transform(&features.transform(samples)?),
        None => preprocessor.transform(samples),
    }
}
