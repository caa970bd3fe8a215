//! Version 2 of the description. A field called `tensors` is the start of that part's tensor names.

use serde::{Deserialize, Serialize};

use super::parts::{
    Calibration, Components, Dictionary, HeldOut, Kernel, Level, Lookup, Metadata, Objective,
    Oriented, Pursuit, Step, Transform, mirror,
};

#[derive(Serialize, Deserialize)]
pub(super) struct Description {
    pub features: usize,
    pub schema: Option<Vec<ColumnKind>>,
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
    Fill { tensors: String },
    Encode { columns: Vec<Coding> },
    Oriented(Oriented),
    Steps { tensors: String, steps: Vec<Transform> },
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(super) enum Model {
    Auto(Mix),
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
#[serde(rename_all = "kebab-case")]
pub(super) enum ColumnKind {
    Number,
    Date,
    Category(Vec<String>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Coding {
    Number {
        curves: Vec<Curve>,
        fill: Vec<f64>,
        flag: bool,
    },
    Category {
        levels: usize,
        slots: Vec<usize>,
        size: f64,
        neutral: Vec<f64>,
        has_gaps: bool,
        effects: Vec<Vec<f64>>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Curve {
    Linear(f64, f64),
    Clipped(f64, f64),
    Knots(Vec<f64>, Vec<f64>),
}

/// A default model.
#[derive(Serialize, Deserialize)]
pub(super) struct Mix {
    pub members: Vec<Member>,
    pub output: Output,
    pub recall: Option<Recall>,
    pub steps: Vec<Step>,
    pub validation: Validation,
    pub held_out: HeldOut,
    pub importances: Option<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Member {
    pub name: String,
    pub share: f64,
    pub chain: Vec<Stage>,
    pub expert: Expert,
    pub scale: Scale,
    pub offsets: Vec<f64>,
    pub weight: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Expert {
    Dictionary(Scorer),
    Means { tensors: String },
    Linear { tensors: String },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Output {
    Classes {
        link: Link,
        offsets: Vec<f64>,
        floors: Option<Vec<f64>>,
        costs: Vec<f64>,
        boosts: Vec<f64>,
    },
    Values {
        centre: f64,
        unit: f64,
        intervals: Intervals,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Validation {
    pub samples: usize,
    pub accuracy: Option<f64>,
    pub brier: Option<f64>,
    pub rmse: Option<f64>,
    pub r2: Option<f64>,
}

/// A row's hash, its copies, and the non-zero entries of its mean target.
type Recalled = (u64, f64, Vec<(usize, f64)>);

mirror!(enum Scale = crate::predictor::Scale { Targets, Logits });
mirror!(struct Link = crate::predictor::Link { linear: f64, log: f64, softness: f64 });
mirror!(struct Recall = crate::predictor::Recall { trust: f64, rows: Vec<Recalled> });
mirror!(struct Intervals = crate::predictor::Intervals { intercept: f64, slope: f64, ratios: Vec<f64> });
