//! What the user may fix.

use kernel_core::preprocess::Step;
use kernel_core::{DEFAULT_MEMORY, Error, Result, Route, check};
use serde::{Deserialize, Serialize};

use crate::{AnyKernel, ImageFeatures, ImageShape, Schema};

/// The settings of the default model. Whatever is `None` is chosen by validation on the
/// training data, and whatever is set is kept. See the [crate] for an example.
#[derive(Clone, Debug, PartialEq)]
pub struct Auto {
    /// The kernel, whose width is searched if it is open. By default a table gets a mix of kernels
    /// with learned metrics, and images a Gaussian kernel.
    pub kernel: Option<AnyKernel>,
    /// What a table's columns hold. By default numbers. Either way, NaN is a missing cell.
    pub schema: Option<Schema>,
    /// The size, if each sample is an image stored row by row.
    pub image: Option<ImageShape>,
    /// What the kernel sees of an image. By default the better of the oriented and the learned
    /// features, unless pixels are clearly better still.
    pub features: Option<Features>,
    /// The cell size of oriented features, in pixels. Setting it selects them.
    pub cell: Option<usize>,
    /// The preprocessing, after any image features. An empty list means none.
    pub steps: Option<Vec<Step>>,
    /// Makes the model a dictionary with this many atoms for each class, or in all for values. They
    /// are [trained](kdict::trained), or learned by NLDD if a rule or another kernel is set.
    pub atoms_per_class: Option<usize>,
    /// The most atoms in a code. Setting it selects a residual rule on a learned dictionary.
    pub sparsity: Option<usize>,
    /// The read-out's ridge, as a multiple of the mean k(x, x). Setting it selects that rule.
    pub ridge: Option<f64>,
    /// The decision rule.
    pub rule: Option<RuleKind>,
    /// Whether decisions favour classes under half the size of the largest. The label can then
    /// differ from the most probable class. On by default.
    pub balance: bool,
    /// How much a mistake on each class costs. It takes the place of `balance`.
    pub class_weights: Option<ClassWeights>,
    /// Whether to learn only a scale for a table, and no weight for each column.
    pub quick: bool,
    /// Exact or on landmarks.
    pub route: Route,
    /// The memory budget in bytes, beside the samples themselves. The default is 4 GiB.
    pub memory: u64,
    /// The seed for subsamples and landmarks.
    pub seed: u64,
}

/// What the kernel sees of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Features {
    /// The values as they are.
    Pixels,
    /// [`ImageFeatures`].
    Oriented,
    /// [`PatchFeatures`](kdict_image::PatchFeatures), which only the default model learns.
    Learned,
}

/// A [`kdict::Rule`] without its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RuleKind {
    /// The ridge read-out.
    Ridge,
    /// The least residual over each class's atoms.
    PerClass,
    /// The least residual of each class's part of one code.
    Joint,
}

impl RuleKind {
    /// The rule's name, as it is serialised.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ridge => "ridge",
            Self::PerClass => "per-class",
            Self::Joint => "joint",
        }
    }
}

/// The classes' weights. Each probability is multiplied by its class's, as if the class had been
/// that much commoner.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClassWeights {
    /// Such that all classes weigh the same in all.
    Balanced,
    /// A weight for each label, from 0.
    ByLabel(Vec<f64>),
}

impl ClassWeights {
    /// The weights' logarithms, for classes with these `labels` and `shares`.
    pub(super) fn logarithms(&self, labels: &[usize], shares: &[f64]) -> Result<Vec<f64>> {
        let Self::ByLabel(weights) = self else {
            return Ok(shares.iter().map(|share| -share.ln()).collect());
        };
        let logarithm = |&label: &usize| {
            let weight = weights
                .get(label)
                .ok_or_else(|| Error::setting("a label", label, "one that has a class weight"))?;
            check::non_negative("a class weight", *weight).map(|()| weight.max(1e-30).ln())
        };
        labels.iter().map(logarithm).collect()
    }
}

impl Default for Auto {
    fn default() -> Self {
        Self {
            kernel: None,
            schema: None,
            image: None,
            features: None,
            cell: None,
            steps: None,
            atoms_per_class: None,
            sparsity: None,
            ridge: None,
            rule: None,
            balance: true,
            class_weights: None,
            quick: false,
            route: Route::default(),
            memory: DEFAULT_MEMORY,
            seed: 0,
        }
    }
}

impl Auto {
    /// Everything open, under `kernel`.
    pub fn new(kernel: impl Into<AnyKernel>) -> Self {
        Self { kernel: Some(kernel.into()), ..Self::default() }
    }

    /// Says that each sample is an image of this shape.
    pub fn image(self, height: usize, width: usize) -> Self {
        Self { image: Some(ImageShape::new(height, width)), ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Refuses settings that are out of range, contradict each other, or do not suit samples of
    /// `inputs` values.
    pub(super) fn validate(&self, inputs: usize) -> Result<()> {
        check::at_least_one("the number of atoms", self.atoms_per_class.unwrap_or(1))?;
        if let Some(ridge) = self.ridge {
            check::positive("the ridge", ridge)?;
            if let Some(rule @ (RuleKind::PerClass | RuleKind::Joint)) = self.rule {
                return Err(Error::setting("the rule", rule.name(), "ridge when a ridge is set"));
            }
        }
        if let Some(sparsity) = self.sparsity {
            check::at_least_one("the sparsity", sparsity)?;
            if self.ridge.is_some() || self.rule == Some(RuleKind::Ridge) {
                let allowed = "left open under the ridge rule, which codes nothing";
                return Err(Error::setting("the sparsity", sparsity, allowed));
            }
        }
        if let Route::Landmarks(landmarks) = self.route {
            check::at_least_one("the number of landmarks", landmarks.count)?;
        }
        if let (Some(cell), Some(Features::Pixels | Features::Learned)) = (self.cell, self.features)
        {
            return Err(Error::setting(
                "the cell size",
                cell,
                "left open unless features are oriented",
            ));
        }
        check::size(
            "columns in the schema",
            inputs,
            self.schema.as_ref().map_or(inputs, |it| it.kinds().len()),
        )?;
        match self.image {
            Some(shape) => {
                check::size("pixels per image", shape.values(), inputs)?;
                self.cell.map_or(Ok(()), |cell| ImageFeatures::of(shape, cell).map(drop))
            }
            None if self.image_features().is_some_and(|it| it != Features::Pixels) => {
                Err(Error::setting("the image shape", "unknown", "given for image features"))
            }
            None => Ok(()),
        }
    }

    /// The rules that are left to choose from.
    pub(super) fn rules(&self) -> Vec<RuleKind> {
        match self.rule {
            Some(rule) => vec![rule],
            None if self.ridge.is_some() => vec![RuleKind::Ridge],
            None if self.sparsity.is_some() => vec![RuleKind::PerClass, RuleKind::Joint],
            None => vec![RuleKind::Ridge, RuleKind::PerClass, RuleKind::Joint],
        }
    }

    pub(crate) fn is_precomputed(&self) -> bool {
        matches!(self.kernel, Some(AnyKernel::Precomputed(_)))
    }

    pub(crate) fn is_table(&self) -> bool {
        self.image.is_none() && !self.is_precomputed()
    }

    /// The image features that the user has chosen.
    pub(super) fn image_features(&self) -> Option<Features> {
        self.features.or(self.cell.map(|_| Features::Oriented))
    }

    /// Whether nothing is set that trained atoms would not keep.
    pub(super) fn allows_trained_atoms(&self) -> bool {
        self.kernel.as_ref().is_none_or(|kernel| *kernel == AnyKernel::default())
            && self.rules().len() == 3
    }
}
