//! What to fit.

use kdict::{Coder, Data, KSvd, Nldd, Online, Targets};
use kernel_core::preprocess::Step;
use kernel_core::{Columns, DMatrix, Observer, Result};
use mkpca::{AnomalyDetector, KernelPca, Mkpca};

use super::{Kind, Pipeline, Precision};
use crate::{AnyKernel, Auto, ImageFeatures, Schema};

/// A kind of model, with its own settings. Those include the seed, route and memory budget.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// The classifier that chooses its own settings, preprocessing included.
    Auto(Auto),
    /// The regressor that does the same.
    Regressor(Auto),
    /// An NLDD classifier.
    Nldd(Nldd<AnyKernel>),
    /// A classifier with a K-SVD dictionary for each class.
    KSvdClassifier(KSvd<AnyKernel>),
    /// One K-SVD dictionary, without labels.
    Dictionary(KSvd<AnyKernel>),
    /// A dictionary of plain vectors that is learned in mini-batches, and can go on learning.
    /// Afterwards it codes with this coder, if there is one, and else as in training.
    Online(Online, Option<Coder>),
    /// A dictionary of these atoms, a column each, as they are.
    Given(DMatrix<f64>, Coder),
    /// Kernel PCA.
    KernelPca(KernelPca<AnyKernel>),
    /// Multi-resolution kernel PCA.
    Mkpca(Mkpca),
    /// The anomaly detector.
    Detector(AnomalyDetector),
}

impl Method {
    /// The kind of model that it fits.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Auto(_) => Kind::Auto,
            Self::Regressor(_) => Kind::Regressor,
            Self::Nldd(_) => Kind::Nldd,
            Self::KSvdClassifier(_) => Kind::KSvdClassifier,
            Self::Dictionary(_) | Self::Online(..) | Self::Given(..) => Kind::Dictionary,
            Self::KernelPca(_) => Kind::KernelPca,
            Self::Mkpca(_) => Kind::Mkpca,
            Self::Detector(_) => Kind::Detector,
        }
    }

    pub(crate) fn auto(&self) -> Option<&Auto> {
        match self {
            Self::Auto(auto) | Self::Regressor(auto) => Some(auto),
            _ => None,
        }
    }

    pub(crate) fn is_precomputed(&self) -> bool {
        let kernel = match self {
            Self::Auto(auto) | Self::Regressor(auto) => return auto.is_precomputed(),
            Self::Nldd(nldd) => nldd.kernel(),
            Self::KSvdClassifier(ksvd) | Self::Dictionary(ksvd) => ksvd.kernel(),
            Self::KernelPca(pca) => &pca.kernel,
            _ => return false,
        };
        matches!(kernel, AnyKernel::Precomputed(_))
    }
}

/// A [`Method`] and what is done to the samples before it. Without either kind of preprocessing,
/// the method sees the caller's memory.
///
/// # Errors
/// A fit returns its method's errors, and `Unsupported` for targets that do not suit the method.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// What each feature holds, if the samples are rows of a table. Categories and missing cells
    /// are then encoded first. A default model takes this in its own settings instead.
    pub schema: Option<Schema>,
    /// Applied first, to images.
    pub image_features: Option<ImageFeatures>,
    /// Fitted and applied in turn.
    pub steps: Vec<Step>,
    /// The model.
    pub method: Method,
}

impl Settings {
    /// The method alone.
    pub fn new(method: Method) -> Self {
        Self { schema: None, image_features: None, steps: Vec::new(), method }
    }

    /// Fits a dictionary, a kernel PCA or a detector.
    pub fn fit<T: Precision>(
        &self,
        samples: &impl Columns<T>,
        observer: &dyn Observer,
    ) -> Result<Pipeline<T>> {
        Ok(T::fit(self, Data::new(samples, Targets::None), observer)?.pipeline)
    }

    /// [`fit`](Self::fit), with the [`transform`](Pipeline::transform) of `samples`, which costs
    /// kernel PCA nothing more.
    pub fn fit_transform<T: Precision>(
        &self,
        samples: &impl Columns<T>,
        observer: &dyn Observer,
    ) -> Result<(Pipeline<T>, DMatrix<T>)> {
        let fitted = T::fit(self, Data::new(samples, Targets::None), observer)?;
        let scores = fitted.scores.map_or_else(|| fitted.pipeline.transform(samples), Ok)?;
        Ok((fitted.pipeline, scores))
    }

    /// Fits a classifier. Each label is an index into `names`. The model's
    /// [`classes`](Pipeline::classes) are the names that occur, in their given order.
    pub fn fit_classifier<T: Precision>(
        &self,
        samples: &impl Columns<T>,
        labels: &[usize],
        names: &[impl AsRef<str>],
        observer: &dyn Observer,
    ) -> Result<Pipeline<T>> {
        self.fit_data(Data::new(samples, Targets::Classes(labels)), names, observer)
    }

    /// Fits to any data that suits the method. Only default models take weights. `names` are as
    /// in [`fit_classifier`](Self::fit_classifier), and empty without labels.
    pub fn fit_data<T: Precision>(
        &self,
        data: Data<T>,
        names: &[impl AsRef<str>],
        observer: &dyn Observer,
    ) -> Result<Pipeline<T>> {
        if let Targets::Classes(labels) = data.targets
            && let Some(label) = labels.iter().find(|&&label| label >= names.len())
        {
            let allowed = format!("below the number of class names, {}", names.len());
            return Err(kernel_core::Error::setting("a label", label, allowed));
        }
        let pipeline = T::fit(self, data, observer)?.pipeline;
        let classes =
            pipeline.model.labels().iter().map(|&it| names[it].as_ref().to_owned()).collect();
        Ok(Pipeline { classes, ..pipeline })
    }

    /// Whether the model is a dictionary of plain vectors on the samples as they are. It leaves
    /// missing values out of its codes, so nothing fills them in.
    pub(crate) fn masks(&self) -> bool {
        let is_plain = match &self.method {
            Method::Dictionary(ksvd) => matches!(ksvd.kernel(), AnyKernel::Linear(_)),
            method => matches!(method, Method::Online(..) | Method::Given(..)),
        };
        is_plain && !self.preprocesses() && self.schema.as_ref().is_none_or(Schema::is_numeric)
    }

    /// Whether any preprocessing is asked for.
    pub(crate) fn preprocesses(&self) -> bool {
        let has_own =
            |auto: &Auto| auto.image.is_some() || auto.steps.iter().any(|it| !it.is_empty());
        self.image_features.is_some()
            || !self.steps.is_empty()
            || self.method.auto().is_some_and(has_own)
    }
}
