//! The record of a default fit.

use kdict::Head;
use kernel_core::Real;
use kernel_core::preprocess::Step;
use serde::Serialize;

use super::{Features, RuleKind};
use crate::{AnyKernel, Expert, Predictor};

/// What a fit ended up with, whether it was set or found. The fields from `features` to `landmarks`
/// describe the first of the [members](Predictor::members).
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Choices {
    /// The members of the mix, in their order.
    pub mix: Vec<Share>,
    /// What it makes of an image, unless it takes the pixels.
    pub features: Option<Features>,
    /// The cell size, if oriented features are used.
    pub cell: Option<usize>,
    /// The preprocessing.
    pub steps: Vec<Step>,
    /// The kernel's width, if it has one.
    pub width: Option<f64>,
    /// The decision rule.
    pub rule: RuleKind,
    /// The ridge, under that rule.
    pub ridge: Option<f64>,
    /// The size of the dictionary.
    pub atoms: usize,
    /// The number of landmarks, unless the fit was exact.
    pub landmarks: Option<usize>,
    /// Each level with its weight, from fine to coarse, if a member has a sum over levels. Level j
    /// has cells 2^j wide, after the preprocessing.
    pub levels: Vec<(i32, f64)>,
    /// The quality on rows that played no part in the model that scored them.
    pub validation: Validation,
    /// How those rows were held out.
    pub held_out: HeldOut,
    /// For a table, each column's share of how far the answers depend on the columns.
    pub importances: Option<Vec<f64>>,
}

/// A member of the mix.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Share {
    /// Such as `smooth`, `rough` or `class means`.
    pub name: String,
    /// Its part of the mix, from 0 to 1.
    pub weight: f64,
}

/// How well a model did on distinct rows that it had not learned from. A figure is NaN if it does
/// not apply, or if nothing could be held out.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Validation {
    /// The number of those rows.
    pub samples: usize,
    /// The share that were labelled correctly, from 0 to 1.
    pub accuracy: f64,
    /// The mean squared distance between probabilities and class indicators, from 0 to 2.
    pub brier: f64,
    /// The root of a regressor's mean squared error.
    pub rmse: f64,
    /// The share of the values' variance that it explains.
    pub r2: f64,
}

impl Validation {
    pub(crate) const NONE: Self =
        Self { samples: 0, accuracy: f64::NAN, brier: f64::NAN, rmse: f64::NAN, r2: f64::NAN };
}

impl PartialEq for Validation {
    fn eq(&self, other: &Self) -> bool {
        let figures = |it: &Self| {
            [it.accuracy, it.brier, it.rmse, it.r2].map(|it| (!it.is_nan()).then_some(it))
        };
        self.samples == other.samples && figures(self) == figures(other)
    }
}

/// How rows were kept from the model that was validated on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum HeldOut {
    /// One at a time, under settings that were chosen with them in view. Only version 1 of the
    /// model file holds such figures, and they can be far too high.
    LeaveOneOut,
    /// A fold at a time, with everything tuned anew.
    Folds,
}

impl Choices {
    pub(crate) fn new<T: Real>(
        predictor: &Predictor<T>,
        mix: Vec<Share>,
        steps: Vec<Step>,
        validation: Validation,
        importances: Option<Vec<f64>>,
    ) -> Self {
        let first = &predictor.members()[0];
        let (rule, ridge) = match first.expert.scorer().map(|scorer| scorer.head()) {
            Some(Head::Linear { ridge, .. }) => (RuleKind::Ridge, *ridge),
            Some(Head::Joint { .. }) => (RuleKind::Joint, None),
            Some(Head::PerClass { .. }) => (RuleKind::PerClass, None),
            None if matches!(first.expert, Expert::Means(_)) => (RuleKind::PerClass, None),
            None => (RuleKind::Ridge, None),
        };
        let dictionary = first.expert.scorer().map(|scorer| scorer.dictionary());
        let scorers = predictor.members().iter().filter_map(|it| it.expert.scorer());
        let sums = scorers.filter_map(|scorer| match scorer.dictionary().kernel() {
            AnyKernel::Levels(sum) => Some(sum.levels()),
            _ => None,
        });
        Self {
            levels: sums.flatten().collect(),
            features: first.chain.features(),
            cell: first.chain.image_features().map(|features| features.cell()),
            width: dictionary.and_then(|it| it.kernel().width()),
            atoms: first.expert.atoms(),
            landmarks: dictionary.and_then(|it| it.landmarks()),
            held_out: HeldOut::Folds,
            mix,
            steps,
            rule,
            ridge,
            validation,
            importances,
        }
    }
}
