//! What the user may fix, and the record of what was chosen.

use kdict::Validation;
use kernel_core::preprocess::Step;
use kernel_core::{
    ChiSquared, DEFAULT_MEMORY, Error, Gaussian, Intersection, Laplacian, Linear, Normalised,
    Polynomial, Precomputed, Product, Result, Route, Sum, check,
};
use serde::{Deserialize, Serialize};

use crate::{ImageFeatures, ImageShape};

/// The settings of the automatic classifier. Whatever is `None` is chosen by validation on the
/// training data, and whatever is set is kept. See the [crate] for an example.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Auto<K = Gaussian> {
    /// The kernel. Its width is searched if it has one that is open.
    pub kernel: K,
    /// The height and width, if each sample is an image stored row by row.
    pub image: Option<ImageShape>,
    /// What the kernel sees of an image. By default oriented features, unless pixels are clearly
    /// better.
    pub features: Option<Features>,
    /// The cell size of oriented features, in pixels. Setting it selects them.
    pub cell: Option<usize>,
    /// The preprocessing, after any image features. An empty list means none.
    pub steps: Option<Vec<Step>>,
    /// Learns a dictionary with this many atoms for each class, by NLDD. By default the read-out's
    /// atoms are training samples.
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

/// What a fit ended up with, whether it was set or searched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    /// The cell size, if image features are used.
    pub cell: Option<usize>,
    /// The preprocessing.
    pub steps: Vec<Step>,
    /// The kernel's width, if it has one.
    pub width: Option<f64>,
    /// The decision rule.
    pub rule: RuleKind,
    /// The ridge, under that rule.
    pub ridge: Option<f64>,
    /// Whether the read-out was refitted under the squared hinge.
    pub hinge: bool,
    /// The size of the dictionary.
    pub atoms: usize,
    /// The number of landmarks, unless the fit was exact.
    pub landmarks: Option<usize>,
    /// The quality on samples that the validated model did not learn from. Settings were chosen on
    /// the same figure, so it leans to the optimistic side on small data.
    pub validation: Validation,
    /// How those samples were held out.
    pub held_out: HeldOut,
}

/// How samples were kept from the model that was validated on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HeldOut {
    /// One at a time, in closed form. On landmarks, none of them is a landmark.
    LeaveOneOut,
    /// A fold at a time, with the dictionary learned anew.
    Folds,
}

/// A kernel whose width, if it has one, can be searched. For any other kernel, an empty `impl` serves.
pub trait Tunable {
    /// The width w of a kernel exp(−distance / w), which is `None` while it is open.
    fn width_mut(&mut self) -> Option<&mut Option<f64>> {
        None
    }
}

macro_rules! tunable_width {
    ($($kernel:ty),*) => {$(
        impl Tunable for $kernel {
            fn width_mut(&mut self) -> Option<&mut Option<f64>> {
                Some(&mut self.width)
            }
        }
    )*};
}

tunable_width!(Gaussian, Laplacian, ChiSquared);
impl Tunable for Linear {}
impl Tunable for Polynomial {}
impl Tunable for Intersection {}
impl Tunable for Precomputed {}
impl Tunable for kernel_core::WaveletKernel {}
impl<K> Tunable for Normalised<K> {}
impl<A, B> Tunable for Sum<A, B> {}
impl<A, B> Tunable for Product<A, B> {}

impl Default for Auto {
    fn default() -> Self {
        Self::new(Gaussian::default())
    }
}

impl<K> Auto<K> {
    /// Everything open, under `kernel`.
    pub fn new(kernel: K) -> Self {
        Self {
            kernel,
            image: None,
            features: None,
            cell: None,
            steps: None,
            atoms_per_class: None,
            sparsity: None,
            ridge: None,
            rule: None,
            balance: true,
            route: Route::default(),
            memory: DEFAULT_MEMORY,
            seed: 0,
        }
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
        if let (Some(cell), Some(Features::Pixels)) = (self.cell, self.features) {
            return Err(Error::setting("the cell size", cell, "left open when pixels are used"));
        }
        match self.image {
            Some(ImageShape { height, width }) => {
                check::size("pixels per image", height.saturating_mul(width), inputs)?;
                self.cell.map_or(Ok(()), |cell| ImageFeatures::new(height, width, cell).map(drop))
            }
            None if self.wants_oriented() => {
                Err(Error::setting("the image shape", "unknown", "given for oriented features"))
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

    pub(super) fn wants_oriented(&self) -> bool {
        self.cell.is_some() || self.features == Some(Features::Oriented)
    }
}
