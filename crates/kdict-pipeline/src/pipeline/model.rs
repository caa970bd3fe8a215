//! The fitted models, and what they have in common.

use std::fmt;

use kdict::{Classifier, Dictionary, KSvdModel, Pursuit};
use kernel_core::{Error, Real};
use mkpca::{KernelPcaModel, MkpcaModel};
use serde::{Deserialize, Serialize};

use crate::{AnyKernel, Choices};

/// The kinds of model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The classifier that chooses its own settings.
    Auto,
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
}

impl Kind {
    /// Whether it learns from labels and predicts them.
    pub fn is_classifier(self) -> bool {
        !matches!(self, Self::Dictionary | Self::KernelPca | Self::Mkpca)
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
            Self::Nldd => "NLDD classifier",
            Self::KSvdClassifier => "K-SVD classifier",
            Self::Dictionary => "K-SVD dictionary",
            Self::KernelPca => "kernel PCA",
            Self::Mkpca => "multi-resolution kernel PCA",
        })
    }
}

/// A fitted model of each [`Kind`].
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the variants are those of `Kind`")]
pub enum Model<T: Real> {
    Auto(Classifier<T, AnyKernel>, Choices),
    Nldd(Classifier<T, AnyKernel>),
    KSvdClassifier(Classifier<T, AnyKernel>),
    Dictionary(KSvdModel<T, AnyKernel>),
    KernelPca(KernelPcaModel<T, AnyKernel>),
    Mkpca(MkpcaModel<T>),
}

impl<T: Real> Model<T> {
    /// Which variant this is.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Auto(..) => Kind::Auto,
            Self::Nldd(_) => Kind::Nldd,
            Self::KSvdClassifier(_) => Kind::KSvdClassifier,
            Self::Dictionary(_) => Kind::Dictionary,
            Self::KernelPca(_) => Kind::KernelPca,
            Self::Mkpca(_) => Kind::Mkpca,
        }
    }

    /// The dictionary classifier, if this is one.
    pub fn classifier(&self) -> Option<&Classifier<T, AnyKernel>> {
        match self {
            Self::Auto(classifier, _)
            | Self::Nldd(classifier)
            | Self::KSvdClassifier(classifier) => Some(classifier),
            _ => None,
        }
    }

    /// The learned atoms, if there are any.
    pub fn dictionary(&self) -> Option<&Dictionary<T, AnyKernel>> {
        match self {
            Self::Dictionary(model) => Some(model.dictionary()),
            _ => self.classifier().map(Classifier::dictionary),
        }
    }

    /// The fitted kernel. That of MKPCA has an open level.
    pub fn kernel(&self) -> AnyKernel {
        match self {
            Self::Auto(model, _) | Self::Nldd(model) | Self::KSvdClassifier(model) => {
                model.dictionary().kernel().clone()
            }
            Self::Dictionary(model) => model.dictionary().kernel().clone(),
            Self::KernelPca(model) => model.kernel().clone(),
            Self::Mkpca(model) => {
                let finest = model.levels()[0].kernel().clone();
                kernel_core::WaveletKernel { level: None, ..finest }.into()
            }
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
            _ => self.dictionary().map_or(0, Dictionary::count),
        }
    }

    /// Whether it gives probabilities.
    pub fn has_probabilities(&self) -> bool {
        self.classifier().is_some_and(|classifier| classifier.calibration().is_some())
    }

    /// Whether it gives sparse codes. A classifier with the ridge read-out codes nothing.
    pub fn has_codes(&self) -> bool {
        self.pursuit().is_some()
    }

    /// How it codes samples, if it does.
    pub fn pursuit(&self) -> Option<Pursuit> {
        match self {
            Self::Dictionary(model) => Some(model.pursuit()),
            _ => self.classifier()?.scorer().head().pursuit(),
        }
    }

    /// What the automatic classifier chose, and how well it validated.
    pub fn choices(&self) -> Option<&Choices> {
        match self {
            Self::Auto(_, choices) => Some(choices),
            _ => None,
        }
    }

    /// The number of values in a preprocessed sample.
    pub(crate) fn features(&self) -> usize {
        match self {
            Self::KernelPca(model) => model.features(),
            Self::Mkpca(model) => model.features(),
            _ => self.dictionary().map_or(0, Dictionary::features),
        }
    }
}
