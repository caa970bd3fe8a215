//! Version 2 of the description. A field called `tensors` is the start of that part's tensor names.

use serde::{Deserialize, Serialize};

use super::parts::{
    Calibration, Components, Dictionary, HeldOut, Kernel, Level, Lookup, Metadata, Objective,
    Oriented, Pursuit, RuleKind, Step, Transform, Validation,
};

#[derive(Serialize, Deserialize)]
pub(super) struct Description {
    pub features: usize,
    pub chain: Vec<Stage>,
    pub model: Model,
    pub classes: Vec<String>,
    pub training_samples: usize,
    /// How many of the `pictures` each class has.
    pub pictures: Option<Vec<usize>>,
    pub metadata: Metadata,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "stage", rename_all = "kebab-case")]
pub(super) enum Stage {
    Lookup(Lookup),
    Oriented(Oriented),
    Steps { tensors: String, steps: Vec<Transform> },
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(super) enum Model {
    Auto { classifier: Classifier, choices: Choices },
    Nldd(Classifier),
    KsvdClassifier(Classifier),
    Dictionary { dictionary: Dictionary, pursuit: Pursuit, history: Vec<f64> },
    KernelPca(Components<Kernel>),
    Mkpca { levels: Vec<Components<Level>> },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Classifier {
    pub scorer: Scorer,
    pub calibration: Option<Calibration>,
    pub history: Vec<Objective>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Scorer {
    pub tensors: String,
    pub dictionary: Dictionary,
    pub class_atoms: Option<Vec<usize>>,
    pub head: Head,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "kebab-case")]
pub(super) enum Head {
    PerClass { pursuit: Pursuit },
    Joint { pursuit: Pursuit, eta: f64 },
    Linear { ridge: Option<f64> },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Choices {
    pub cell: Option<usize>,
    pub steps: Vec<Step>,
    pub width: Option<f64>,
    pub rule: RuleKind,
    pub ridge: Option<f64>,
    pub hinge: bool,
    pub atoms: usize,
    pub landmarks: Option<usize>,
    pub validation: Validation,
    pub held_out: HeldOut,
}
