//! Version 2 of the description. A field called `tensors` is the start of that part's tensor names.

mod chain;
mod mix;

pub(super) use chain::*;
pub(super) use mix::*;
use serde::{Deserialize, Serialize};

use super::parts::{
    Calibration, Components, Dictionary, Kernel, Level, Metadata, Objective, Pursuit, mirror,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Description {
    pub features: usize,
    pub schema: Option<Vec<ColumnKind>>,
    pub chain: Vec<Stage>,
    pub model: Model,
    pub classes: Vec<String>,
    pub training_samples: usize,
    /// How many of the `pictures` each class has.
    pub pictures: Option<Vec<usize>>,
    pub online: Option<Online>,
    pub metadata: Metadata,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum Model {
    Auto(Mix),
    Nldd(Classifier),
    KsvdClassifier(Classifier),
    Dictionary { dictionary: Dictionary, coder: Coder, history: Vec<f64> },
    KernelPca(Components<Kernel>),
    Mkpca { levels: Vec<Components<Level>> },
    Detector(Detector),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Coder {
    Omp(Pursuit),
    NonNegativeOmp(Pursuit),
    Lasso(Lasso),
}

impl From<kdict::Coder> for Coder {
    fn from(coder: kdict::Coder) -> Self {
        match coder {
            kdict::Coder::Omp(it) => Self::Omp(it.into()),
            kdict::Coder::NonNegativeOmp(it) => Self::NonNegativeOmp(it.into()),
            kdict::Coder::Lasso(it) => Self::Lasso(it.into()),
        }
    }
}

impl From<Coder> for kdict::Coder {
    fn from(coder: Coder) -> Self {
        match coder {
            Coder::Omp(it) => Self::Omp(it.into()),
            Coder::NonNegativeOmp(it) => Self::NonNegativeOmp(it.into()),
            Coder::Lasso(it) => Self::Lasso(it.into()),
        }
    }
}

/// An online fit, whose matrices are the tensors under `online.`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Online {
    pub coder: Coder,
    pub batch_size: usize,
    pub non_negative: bool,
    pub idle: Vec<u64>,
    pub seen: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Detector {
    pub scalings: Vec<Scaling>,
    pub columns: Vec<usize>,
    pub resolutions: Vec<Resolution>,
    pub false_alarms: f64,
    pub threshold: f64,
}

mirror!(struct Lasso = kdict::Lasso { alpha: f64, ridge: f64, non_negative: bool, gap: Option<f64> });
mirror!(struct Scaling = mkpca::Scaling { centre: f64, spread: f64 });
mirror!(struct Resolution = mkpca::ResolutionSummary {
    features: Vec<usize>,
    repeated: Vec<usize>,
    floor: f64,
    centre: f64,
    spread: f64,
});

#[derive(Serialize, Deserialize)]
pub(crate) struct Classifier {
    pub scorer: Scorer,
    pub calibration: Option<Calibration>,
    pub history: Vec<Objective>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Scorer {
    pub tensors: String,
    pub dictionary: Dictionary,
    pub class_atoms: Option<Vec<usize>>,
    pub head: Head,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "kebab-case")]
pub(crate) enum Head {
    PerClass { pursuit: Pursuit },
    Joint { pursuit: Pursuit, eta: f64 },
    Linear { ridge: Option<f64> },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ColumnKind {
    Number,
    Date,
    Category(Vec<String>),
}
