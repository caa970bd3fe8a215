//! A model of any kind, with its preprocessing and names: what the front ends fit, save and apply.

mod apply;
mod compiled;
mod fit;
mod front;
mod model;
mod pictures;
mod settings;

use std::sync::OnceLock;

pub use compiled::Precision;
pub(crate) use front::{Front, Lookup};
use kdict::Code;
use kdict::sparse_pursuit::AtomGram;
use kernel_core::preprocess::Preprocessor;
use kernel_core::{Columns, DMatrix, Real, Result};
pub use model::{Kind, Model};
pub use pictures::Atoms;
use serde::{Deserialize, Serialize};
pub use settings::{Method, Settings};

use crate::ImageFeatures;

/// What a [`Pipeline`] remembers for its callers. It has no effect on any result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    /// The name of each feature, if the training data had names.
    pub feature_names: Option<Vec<String>>,
    /// How to draw a sample, if the samples are images.
    pub image: Option<Image>,
    /// Free entries, which are saved and handed back untouched.
    pub extra: serde_json::Map<String, serde_json::Value>,
}

/// The shape of the images that samples hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// Rows of pixels.
    pub height: usize,
    /// Columns of pixels.
    pub width: usize,
    /// Whether a sample runs down the columns, as in MATLAB, and not along the rows.
    pub column_major: bool,
}

impl Image {
    /// The number of runs of pixels in a sample, and their length: the height and width to give
    /// [`ImageFeatures`].
    pub fn stored_shape(self) -> (usize, usize) {
        if self.column_major { (self.width, self.height) } else { (self.height, self.width) }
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
/// # Precomputed kernels
/// Under [`AnyKernel::Precomputed`](crate::AnyKernel::Precomputed), the training samples are the
/// N×N kernel matrix, and a new sample is its N kernel values against them, optionally followed by
/// its own k(x, x). Without that, a constant diagonal of the training matrix is taken to hold for
/// new samples too. If it was not constant, the methods that need k(x, x) return an error.
#[derive(Clone, Debug)]
pub struct Pipeline<T: Real> {
    /// Free to change before saving.
    pub metadata: Metadata,
    pub(crate) front: Front<T>,
    pub(crate) model: Model<T>,
    pub(crate) classes: Vec<String>,
    pub(crate) training_samples: usize,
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

    /// The image features, whether they were set or chosen.
    pub fn image_features(&self) -> Option<ImageFeatures> {
        self.front.image_features
    }

    /// The fitted steps that follow any image features.
    pub fn preprocessor(&self) -> &Preprocessor<T> {
        &self.front.steps
    }

    /// The class names, in the order of the scores. Empty unless this is a classifier.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The number of values in a sample.
    pub fn features(&self) -> usize {
        self.front.inputs()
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

    /// The component scores of `samples`, or their sparse codes with the zeros written out:
    /// [`Model::outputs`] rows.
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

    /// The pre-images of the atoms: of the first `limit` in each class, or in the dictionary.
    pub fn atoms(&self, limit: usize) -> Result<Atoms<T>> {
        T::atoms(self, limit)
    }
}
