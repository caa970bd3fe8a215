//! The fitted models, and what they have in common.

use std::fmt;

use kdict::trained::AtomModel;
use kdict::{Classifier, Coder, Dictionary, KSvdModel, Pursuit, Scorer};
use kernel_core::{Error, Real};
use mkpca::{AnomalyModel, KernelPcaModel, MkpcaModel};
use serde::{Deserialize, Serialize};

use crate::{AnyKernel, Chain, Choices, Member, Predictor, Tuned};

/// The kinds of model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The classifier that chooses its own settings.
    Auto,
    /// The regressor that chooses its own settings.
    Regressor,
    /// An NLDD classifier.
    Nldd,
    /// A classifier with a K-SVD dictionary for each class.
    #[serde(rename = "ksvd-classifier")]
    KSvdClassifier,
    /// One K-SVD dictionary.
    Dictionary,
    /// Kernel PCA.
    KernelPca,
    /// Multi-resolution kernel PCA.
    Mkpca,
    /// The anomaly detector.
    Detector,
}

impl Kind {
    /// Whether it learns from labels and predicts them.
    pub fn is_classifier(self) -> bool {
        matches!(self, Self::Auto | Self::Nldd | Self::KSvdClassifier)
    }

    /// The error for asking this kind for what it does not have.
    pub(crate) fn lacks(self, what: &'static str) -> Error {
        Error::unsupported(format_args!("this model ({self})"), what)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "automatic classifier",
            Self::Regressor => "automatic regressor",
            Self::Nldd => "NLDD classifier",
            Self::KSvdClassifier => "K-SVD classifier",
            Self::Dictionary => "K-SVD dictionary",
            Self::KernelPca => "kernel PCA",
            Self::Mkpca => "multi-resolution kernel PCA",
            Self::Detector => "anomaly detector",
        })
    }
}

/// A fitted model of each [`Kind`].
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the variants are those of `Kind`")]
#[allow(clippy::large_enum_variant, reason = "a pipeline holds only one")]
pub enum Model<T: Real> {
    /// The default classifier or regressor.
    Auto(Box<Tuned<T>>),
    Nldd(Classifier<T, AnyKernel>),
    KSvdClassifier(Classifier<T, AnyKernel>),
    Dictionary(KSvdModel<T, AnyKernel>),
    KernelPca(KernelPcaModel<T, AnyKernel>),
    Mkpca(MkpcaModel<T>),
    Detector(AnomalyModel),
}

impl<T: Real> Model<T> {
    /// Which variant this is.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Auto(tuned) if tuned.predictor.labels().is_empty() => Kind::Regressor,
            Self::Auto(_) => Kind::Auto,
            Self::Nldd(_) => Kind::Nldd,
            Self::KSvdClassifier(_) => Kind::KSvdClassifier,
            Self::Dictionary(_) => Kind::Dictionary,
            Self::KernelPca(_) => Kind::KernelPca,
            Self::Mkpca(_) => Kind::Mkpca,
            Self::Detector(_) => Kind::Detector,
        }
    }

    /// The classifier, if this is one of the papers'.
    pub fn classifier(&self) -> Option<&Classifier<T, AnyKernel>> {
        match self {
            Self::Nldd(classifier) | Self::KSvdClassifier(classifier) => Some(classifier),
            _ => None,
        }
    }

    /// The mix, if this is a default model.
    pub fn predictor(&self) -> Option<&Predictor<T>> {
        match self {
            Self::Auto(tuned) => Some(&tuned.predictor),
            _ => None,
        }
    }

    /// The member that stands for a default model.
    pub(crate) fn lead(&self) -> Option<&Member<T>> {
        self.predictor().map(|predictor| &predictor.members()[0])
    }

    /// The stages that a default model's first member has of its own.
    pub fn own_chain(&self) -> Option<&Chain<T>> {
        self.lead().map(|lead| &lead.chain)
    }

    /// The dictionary and its head: a classifier's, or those of a default model's first member.
    pub fn scorer(&self) -> Option<&Scorer<T, AnyKernel>> {
        self.classifier().map(Classifier::scorer).or_else(|| self.lead()?.expert.scorer())
    }

    /// The atoms, if there are any.
    pub fn dictionary(&self) -> Option<&Dictionary<T, AnyKernel>> {
        match self {
            Self::Dictionary(model) => Some(model.dictionary()),
            _ => self.scorer().map(Scorer::dictionary),
        }
    }

    /// The trained atoms, if a default model's first member has them.
    pub fn trained(&self) -> Option<&AtomModel<T>> {
        self.lead()?.expert.trained()
    }

    /// How many atoms each class has, if they belong to classes. They stand class by class.
    pub fn class_atoms(&self) -> Option<Vec<usize>> {
        if let Some(trained) = self.trained().filter(|it| !it.parts().classes.is_empty()) {
            let mut sizes = vec![0; trained.outputs()];
            trained.parts().classes.iter().for_each(|&class| sizes[class] += 1);
            return Some(sizes);
        }
        Some(self.scorer()?.class_atoms()?.iter().map(|own| own.len()).collect())
    }

    /// Each class's label, in the order of the scores.
    pub(crate) fn labels(&self) -> &[usize] {
        self.predictor()
            .map(Predictor::labels)
            .or(self.classifier().map(Classifier::labels))
            .unwrap_or_default()
    }

    /// Whether training samples can be read from it.
    pub fn holds_samples(&self) -> bool {
        match self {
            Self::Auto(tuned) => tuned.predictor.holds_samples(),
            Self::KernelPca(model) => model.method() != mkpca::Method::Linear,
            // Learned linear atoms are plain vectors.
            _ => self.dictionary().is_none_or(|it| !matches!(it.kernel(), AnyKernel::Linear(_))),
        }
    }

    /// The fitted kernel: of a default model, its first member's. That of MKPCA has an open level.
    pub fn kernel(&self) -> AnyKernel {
        match self {
            Self::KernelPca(model) => model.kernel().clone(),
            Self::Mkpca(model) => {
                let finest = model.levels()[0].kernel().clone();
                kernel_core::WaveletKernel { level: None, ..finest }.into()
            }
            Self::Detector(_) => AnyKernel::default(),
            _ if self.trained().is_some() => AnyKernel::default(),
            _ => self.dictionary().map_or(kernel_core::Linear.into(), |it| it.kernel().clone()),
        }
    }

    /// The number of landmarks, unless the fit was exact. For MKPCA, the most at any level.
    pub fn landmarks(&self) -> Option<usize> {
        match self {
            Self::KernelPca(model) => model.landmarks(),
            Self::Mkpca(model) => model.levels().iter().filter_map(|it| it.landmarks()).max(),
            _ => self.dictionary().and_then(Dictionary::landmarks),
        }
    }

    /// The number of atoms, or of components over all levels.
    pub fn outputs(&self) -> usize {
        match self {
            Self::KernelPca(model) => model.components(),
            Self::Mkpca(model) => model.components(),
            Self::Auto(tuned) => tuned.choices.atoms,
            _ => self.dictionary().map_or(0, Dictionary::count),
        }
    }

    /// Whether it gives probabilities.
    pub fn has_probabilities(&self) -> bool {
        self.kind() == Kind::Auto || self.classifier().is_some_and(|it| it.calibration().is_some())
    }

    /// Whether it gives sparse codes. A classifier with the ridge read-out codes nothing.
    pub fn has_codes(&self) -> bool {
        self.pursuit().is_some()
    }

    /// How it codes samples, if it does.
    pub fn coder(&self) -> Option<Coder> {
        match self {
            Self::Dictionary(model) => Some(model.coder()),
            _ => self.pursuit().map(Coder::from),
        }
    }

    /// The limits on its codes' atoms and residuals, if it codes samples.
    pub fn pursuit(&self) -> Option<Pursuit> {
        match self {
            Self::Dictionary(model) => Some(model.pursuit()),
            _ => self.scorer()?.head().pursuit(),
        }
    }

    /// What a default model chose, and how well it validated.
    pub fn choices(&self) -> Option<&Choices> {
        match self {
            Self::Auto(tuned) => Some(&tuned.choices),
            _ => None,
        }
    }

    /// The number of values in a preprocessed sample.
    pub(crate) fn features(&self) -> usize {
        match self {
            Self::KernelPca(model) => model.features(),
            Self::Mkpca(model) => model.features(),
            Self::Auto(tuned) => tuned.predictor.inputs(),
            Self::Detector(model) => model.features(),
            _ => self.dictionary().map_or(0, Dictionary::features),
        }
    }
}
