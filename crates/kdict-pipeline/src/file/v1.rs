//! Version 1 of the description, and its upgrade to version 2. These types never change.

use serde::Deserialize;

use super::parts::{
    Calibration, Components, Dictionary, HeldOut, Kernel, Level, Lookup, Metadata, Objective,
    Oriented, Pursuit, Step, Transform,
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
    steps: Vec<Step>,
    hinge: bool,
    validation: Validation,
    held_out: HeldOut,
}

#[derive(Deserialize)]
struct Validation {
    samples: usize,
    accuracy: f64,
    brier: f64,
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
            schema: None,
            chain: stages.into_iter().flatten().collect(),
            model: old.model.into(),
            classes: old.classes,
            training_samples: old.training_samples,
            pictures: old.pictures,
            online: None,
            metadata: old.metadata,
        }
    }
}

impl From<Model> for v2::Model {
    fn from(old: Model) -> Self {
        match old {
            Model::Auto { classifier, choices } => Self::Auto(mix(classifier.into(), choices)),
            Model::Nldd(classifier) => Self::Nldd(classifier.into()),
            Model::KsvdClassifier(classifier) => Self::KsvdClassifier(classifier.into()),
            Model::Dictionary { dictionary, pursuit, history } => {
                v2::Model::Dictionary { dictionary, coder: v2::Coder::Omp(pursuit), history }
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

/// The automatic classifier is a mix of one, whose weight is its temperature.
fn mix(classifier: v2::Classifier, choices: Choices) -> v2::Mix {
    let none = Calibration { temperature: 0.0, offsets: Vec::new(), boosts: Vec::new() };
    let Calibration { temperature, offsets, boosts } = classifier.calibration.unwrap_or(none);
    let zeros = vec![0.0; offsets.len()];
    let member = v2::Member {
        name: if choices.hinge { "squared hinge" } else { "one width" }.into(),
        share: 1.0,
        chain: Vec::new(),
        expert: v2::Expert::Dictionary(classifier.scorer),
        scale: v2::Scale::Logits,
        offsets: zeros.clone(),
        weight: temperature,
    };
    let link = v2::Link { linear: 0.0, log: 0.0, softness: 0.0 };
    let Validation { samples, accuracy, brier } = choices.validation;
    v2::Mix {
        members: vec![member],
        output: v2::Output::Classes { link, offsets, floors: None, costs: zeros, boosts },
        recall: None,
        steps: choices.steps,
        validation: v2::Validation {
            samples,
            accuracy: Some(accuracy),
            brier: Some(brier),
            ..Default::default()
        },
        held_out: choices.held_out,
        importances: None,
    }
}
