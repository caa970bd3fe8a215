//! A model of any kind, with its preprocessing and names: what the front ends fit, save and apply.

mod apply;
mod compiled;
mod fit;
mod model;
mod more;
mod pictures;
mod settings;

use std::sync::OnceLock;

pub use compiled::Precision;
use kdict::sparse_pursuit::AtomGram;
use kdict::{Code, Data, OnlineLearner};
use kdict_image::{ImageShape, PixelOrder};
use kernel_core::{Columns, DMatrix, Real, Result, check};
pub use model::{Kind, Model};
pub use pictures::Atoms;
pub use settings::{Method, Settings};

use crate::{Chain, Schema};

/// What a [`Pipeline`] remembers for its callers. It has no effect on any result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    /// The name of each feature, if the training data had names.
    pub feature_names: Option<Vec<String>>,
    /// How to draw a sample, if the samples are images.
    pub image: Option<ImageShape>,
    /// Which way their pixels run.
    pub order: PixelOrder,
    /// Free entries, which are saved and handed back untouched.
    pub extra: serde_json::Map<String, serde_json::Value>,
}

impl Metadata {
    /// Refuses names or a shape that do not suit samples of `features` values.
    pub(crate) fn check(&self, features: usize) -> Result<()> {
        let names = self.feature_names.as_ref().map_or(features, Vec::len);
        check::size("feature names", features, names)?;
        check::size("pixels in an image", features, self.image.map_or(features, ImageShape::values))
    }
}

/// A fitted model with its preprocessing and class names. Samples are columns.
///
/// ```
/// use kdict::Nldd;
/// use kdict_pipeline::{AnyKernel, Method, Pipeline, Settings};
/// use kernel_core::{DMatrix, Silent};
///
/// let labels: Vec<usize> = (0..40).map(|sample| sample % 2).collect();
/// let samples = DMatrix::from_fn(1, 40, |_, at| labels[at] as f64 + at as f64 / 200.0);
/// let settings = Settings::new(Method::Nldd(Nldd::new(AnyKernel::default())));
/// let fitted = settings.fit_classifier(&samples, &labels, &["low", "high"], &Silent)?;
///
/// let loaded = Pipeline::<f64>::from_bytes(&fitted.to_bytes()?)?;
/// let predicted = loaded.predict(&DMatrix::from_element(1, 1, 1.1))?;
/// assert_eq!(loaded.classes()[predicted[0]], "high");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// The methods refuse samples that are empty, not finite or of the wrong size, and return
/// [`Unsupported`](kernel_core::Error::Unsupported) for what this kind of model does not have.
///
/// # Precomputed kernels
/// Under [`AnyKernel::Precomputed`](crate::AnyKernel::Precomputed), the training samples are the
/// N×N kernel matrix, and a new sample is its N kernel values against them, optionally followed by
/// its own k(x, x). Without that, a constant diagonal of the training matrix is taken to hold for
/// new samples too. If it was not constant, the methods that need k(x, x) return an error.
#[derive(Clone, Debug)]
pub struct Pipeline<T: Real> {
    /// Free to change before saving.
    pub metadata: Metadata,
    pub(crate) schema: Option<Schema>,
    pub(crate) chain: Chain<T>,
    pub(crate) model: Model<T>,
    pub(crate) classes: Vec<String>,
    pub(crate) training_samples: usize,
    /// What a dictionary that was learned online needs to go on.
    pub(crate) learner: Option<OnlineLearner<T>>,
    /// Stand-ins for the atoms of a model whose features have no way back.
    pub(crate) pictures: Option<Atoms<T>>,
    /// A classifier's atoms as one dictionary, which only coding needs.
    pub(crate) all_atoms: OnceLock<AtomGram<T>>,
}

/// A [`Pipeline`] in the precision that its file has.
#[derive(Clone, Debug)]
pub enum AnyPipeline {
    /// Single precision.
    F32(Pipeline<f32>),
    /// Double precision.
    F64(Pipeline<f64>),
}

impl<T: Precision> Pipeline<T> {
    /// The fitted model, which works on preprocessed samples.
    pub fn model(&self) -> &Model<T> {
        &self.model
    }

    /// The kind of model.
    pub fn kind(&self) -> Kind {
        self.model.kind()
    }

    /// What each feature holds, if the model was fitted to a table. It then takes missing cells.
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    /// The stages before the model. A default model's members have [their own](Model::own_chain).
    pub fn chain(&self) -> &Chain<T> {
        &self.chain
    }

    /// The class names, in the order of the scores. Empty unless this is a classifier.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The number of values in a sample.
    pub fn features(&self) -> usize {
        self.chain.inputs()
    }

    /// The number of samples that it was fitted to.
    pub fn training_samples(&self) -> usize {
        self.training_samples
    }

    /// Each sample's class, as an index into [`classes`](Self::classes).
    pub fn predict(&self, samples: &impl Columns<T>) -> Result<Vec<usize>> {
        T::predict(self, samples.whole())
    }

    /// The score of each class (rows) for each sample. Larger is better.
    pub fn scores(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        T::scores(self, samples.whole())
    }

    /// The calibrated probability of each class (rows) for each sample, if the model
    /// [has them](Model::has_probabilities).
    pub fn probabilities(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        T::probabilities(self, samples.whole())
    }

    /// A regressor's value for each sample.
    pub fn values(&self, samples: &impl Columns<T>) -> Result<Vec<T>> {
        T::values(self, samples.whole())
    }

    /// A regressor's [intervals](crate::Predictor::intervals).
    pub fn intervals(&self, samples: &impl Columns<T>, coverage: f64) -> Result<DMatrix<T>> {
        T::intervals(self, samples.whole(), coverage)
    }

    /// The component scores of `samples`, or their sparse codes with the zeros written out:
    /// [`Model::outputs`] rows. Under [trained atoms](Model::trained), each atom's share in the
    /// prediction. A linear dictionary without preprocessing codes on the values that are not NaN.
    pub fn transform(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        T::transform(self, samples.whole())
    }

    /// The sparse code of each sample over all of the atoms, if the model [has them](Model::has_codes).
    pub fn encode(&self, samples: &impl Columns<T>) -> Result<Vec<Code<T>>> {
        T::encode(self, samples.whole())
    }

    /// The points that scores or dense codes stand for, in the units of the training data, except
    /// that scaling to unit length is not undone. MKPCA averages its levels' points.
    pub fn inverse_transform(&self, outputs: &impl Columns<T>) -> Result<DMatrix<T>> {
        T::inverse_transform(self, outputs.whole())
    }

    /// Each sample's squared distance from its reconstruction, in feature space. MKPCA sums its
    /// levels' errors.
    pub fn reconstruction_errors(&self, samples: &impl Columns<T>) -> Result<Vec<T>> {
        T::reconstruction_errors(self, samples.whole())
    }

    /// A detector's [score](mkpca::AnomalyModel::scores) for each sample.
    pub fn anomaly_scores(&self, samples: &impl Columns<T>) -> Result<Vec<f64>> {
        T::anomaly_scores(self, samples.whole())
    }

    /// Each feature's (rows) share of the [blame](mkpca::AnomalyModel::blame) for each score.
    pub fn blame(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        T::blame(self, samples.whole())
    }

    /// The online fit behind a dictionary, if it had one.
    pub fn learner(&self) -> Option<&OnlineLearner<T>> {
        self.learner.as_ref()
    }

    /// Goes on with that fit. See [`OnlineLearner::partial_fit`].
    pub fn partial_fit(&mut self, samples: &impl Columns<T>) -> Result<f64> {
        T::partial_fit(self, samples.whole())
    }

    /// The normal equations of a default model's kernel members on `data`, whose labels are places
    /// among the [`classes`](Self::classes). Their size does not depend on the number of samples,
    /// and those of several blocks can be added up for [`refit`](Self::refit).
    pub fn sums(&self, data: Data<T>) -> Result<Vec<f64>> {
        T::sums(self, data)
    }

    /// Fits the kernel members' weights to the `count` samples behind the total of some
    /// [`sums`](Self::sums). The atoms, the metrics, the mix and the reported figures stay.
    pub fn refit(&mut self, sums: &[f64], count: usize) -> Result<()> {
        T::refit(self, sums, count)
    }

    /// The pre-images of the atoms: of the first `limit` in each class, or in the dictionary.
    pub fn atoms(&self, limit: usize) -> Result<Atoms<T>> {
        T::atoms(self, limit)
    }
}
