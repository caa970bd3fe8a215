//! Version 1 of the description, and its upgrade to version 2. These types never change.

use serde::Deserialize;

use super::parts::{
    Calibration, Components, Dictionary, HeldOut, Kernel, Level, Lookup, Metadata, Objective,
    Oriented, Pursuit, RuleKind, Step, Transform, Validation,
};
use super::v2;

#[derive(Deserialize)]
pub(super) struct Description {
    model: Model,
    classes: Vec<String>,
    training_samples: usize,
    image_features: Option<Oriented>,
    preprocessing: Preprocessing,
    precomputed: Option<Lookup>,
    pictures: Option<Vec<usize>>,
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Preprocessing {
    features: usize,
    steps: Vec<Transform>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum Model {
    Auto { classifier: Classifier, choices: Choices },
    Nldd(Classifier),
    KsvdClassifier(Classifier),
    Dictionary { dictionary: Dictionary, pursuit: Pursuit, history: Vec<f64> },
    KernelPca(Components<Kernel>),
    Mkpca { levels: Vec<Components<Level>> },
}

#[derive(Deserialize)]
struct Classifier {
    dictionary: Dictionary,
    /// Empty if the atoms belong to no class.
    class_atoms: Vec<usize>,
    rule: Rule,
    pursuit: Pursuit,
    calibration: Option<Calibration>,
    history: Vec<Objective>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Rule {
    PerClass,
    Joint { eta: f64 },
    Ridge { ridge: Option<f64> },
}

#[derive(Deserialize)]
struct Choices {
    cell: Option<usize>,
    steps: Vec<Step>,
    width: Option<f64>,
    rule: RuleKind,
    ridge: Option<f64>,
    hinge: bool,
    atoms: usize,
    landmarks: Option<usize>,
    validation: Validation,
    held_out: HeldOut,
}

impl From<Description> for v2::Description {
    fn from(old: Description) -> Self {
        let Preprocessing { features, steps } = old.preprocessing;
        let pixels = old.image_features.as_ref().map(|it| it.height.saturating_mul(it.width));
        let stages = [
            old.precomputed.map(v2::Stage::Lookup),
            old.image_features.map(v2::Stage::Oriented),
            Some(v2::Stage::Steps { tensors: String::new(), steps }),
        ];
        Self {
            features: pixels.unwrap_or(features),
            chain: stages.into_iter().flatten().collect(),
            model: old.model.into(),
            classes: old.classes,
            training_samples: old.training_samples,
            pictures: old.pictures,
            metadata: old.metadata,
        }
    }
}

impl From<Model> for v2::Model {
    fn from(old: Model) -> Self {
        match old {
            Model::Auto { classifier, choices } => {
                Self::Auto { classifier: classifier.into(), choices: choices.into() }
            }
            Model::Nldd(classifier) => Self::Nldd(classifier.into()),
            Model::KsvdClassifier(classifier) => Self::KsvdClassifier(classifier.into()),
            Model::Dictionary { dictionary, pursuit, history } => {
                Self::Dictionary { dictionary, pursuit, history }
            }
            Model::KernelPca(components) => Self::KernelPca(components),
            Model::Mkpca { levels } => Self::Mkpca { levels },
        }
    }
}

impl From<Classifier> for v2::Classifier {
    fn from(old: Classifier) -> Self {
        let head = match old.rule {
            Rule::PerClass => v2::Head::PerClass { pursuit: old.pursuit },
            Rule::Joint { eta } => v2::Head::Joint { pursuit: old.pursuit, eta },
            Rule::Ridge { ridge } => v2::Head::Linear { ridge },
        };
        let class_atoms = Some(old.class_atoms).filter(|counts| !counts.is_empty());
        let scorer =
            v2::Scorer { tensors: String::new(), dictionary: old.dictionary, class_atoms, head };
        Self { scorer, calibration: old.calibration, history: old.history }
    }
}

impl From<Choices> for v2::Choices {
    fn from(old: Choices) -> Self {
        let Choices {
            cell,
            steps,
            width,
            rule,
            ridge,
            hinge,
            atoms,
            landmarks,
            validation,
            held_out,
        } = old;
        Self { cell, steps, width, rule, ridge, hinge, atoms, landmarks, validation, held_out }
    }
}
