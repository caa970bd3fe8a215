//! The small parts of a description, which every version spells alike.
//!
//! Released files hold them, so a name here never changes its spelling or its meaning. A later
//! version may add a variant, or a field with a default.

use kernel_core::{Error, Grid, LevelSum, Morlet, Polynomial, Wavelet, WaveletKernel};
use serde::{Deserialize, Serialize};

use crate::AnyKernel;

/// Declares the file's own copy of a live type, with conversions both ways. The compiler then
/// points here whenever the live type changes.
macro_rules! mirror {
    (struct $name:ident = $live:path { $($field:ident: $type:ty),* $(,)? }) => {
        #[derive(Serialize, Deserialize)]
        pub(crate) struct $name { $(pub $field: $type),* }

        impl From<$live> for $name {
            fn from(live: $live) -> Self {
                Self { $($field: live.$field.into()),* }
            }
        }

        impl From<$name> for $live {
            fn from(stored: $name) -> Self {
                Self { $($field: stored.$field.into()),* }
            }
        }
    };
    (enum $name:ident = $live:path { $($variant:ident),* $(,)? }) => {
        #[derive(Clone, Copy, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub(crate) enum $name { $($variant),* }

        impl From<$live> for $name {
            fn from(live: $live) -> Self {
                use $live as Live;
                match live { $(Live::$variant => Self::$variant),* }
            }
        }

        impl From<$name> for $live {
            fn from(stored: $name) -> Self {
                match stored { $($name::$variant => Self::$variant),* }
            }
        }
    };
}

pub(super) use mirror;

mirror!(enum Selection = kdict::Selection { Correlation, Residual });
mirror!(enum Band = kernel_core::Band { Approximation, Detail, Diagonal });
mirror!(enum Solver = mkpca::Method { KernelMatrix, Linear, WaveletFeatures, Landmarks });
mirror!(enum Inverse = mkpca::Inverse { Learned, Search });
mirror!(enum HeldOut = crate::HeldOut { LeaveOneOut, Folds });
mirror!(struct Objective = kdict::Objective { reconstruction: f64, fisher: f64, coherence: f64 });
mirror!(struct Lookup = crate::lookup::Lookup { mean_diagonal: f64, constant_diagonal: bool });
mirror!(struct Pursuit = kdict::Pursuit {
    max_atoms: Option<usize>,
    tolerance: Option<f64>,
    selection: Selection,
});
mirror!(struct Calibration = kdict::Calibration {
    temperature: f64,
    offsets: Vec<f64>,
    boosts: Vec<f64>,
});
mirror!(struct Summary = mkpca::Summary {
    method: Solver,
    training_samples: usize,
    eigenvalues: Vec<f64>,
    centred_trace: f64,
    negative_eigenvalue: Option<f64>,
    offsets: Vec<f64>,
});

/// Converts each item.
pub(super) fn each<A: Into<B>, B>(items: impl IntoIterator<Item = A>) -> Vec<B> {
    items.into_iter().map(Into::into).collect()
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Metadata {
    pub feature_names: Option<Vec<String>>,
    pub image: Option<Image>,
    pub extra: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Image {
    pub height: usize,
    pub width: usize,
    #[serde(default = "grey")]
    pub channels: usize,
    pub column_major: bool,
}

fn grey() -> usize {
    1
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Oriented {
    pub height: usize,
    pub width: usize,
    #[serde(default = "grey")]
    pub channels: usize,
    pub cell: usize,
}

/// A fitted preprocessing step, whose numbers are tensors.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Transform {
    UnitLength,
    Scale,
    Project,
}

/// A preprocessing step as it was asked for.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Step {
    UnitLength,
    Standardise,
    Pca { components: usize, whiten: bool, centre: bool },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Dictionary {
    pub kernel: Kernel,
    pub blocks: usize,
    pub landmarks: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Components<K> {
    pub kernel: K,
    pub summary: Summary,
    #[serde(default = "search")]
    pub inverse: Inverse,
}

fn search() -> Inverse {
    Inverse::Search
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "kebab-case")]
pub(crate) enum Kernel {
    Linear,
    Polynomial { degree: u32, gamma: f64, offset: f64 },
    Gaussian { width: Option<f64> },
    Matern { width: Option<f64> },
    Laplacian { width: Option<f64> },
    ChiSquared { width: Option<f64> },
    Intersection,
    Wavelet(Level),
    Levels { wavelet: Filter, finest: i32, weights: Vec<f64> },
    Morlet { width: Option<f64> },
    Precomputed,
}

/// A wavelet kernel.
#[derive(Serialize, Deserialize)]
pub(crate) struct Level {
    wavelet: Filter,
    level: Option<i32>,
    band: Band,
    normalised: bool,
    #[serde(default)]
    averaged: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Filter {
    Named(String),
    Taps(Vec<f64>),
}

impl From<AnyKernel> for Kernel {
    fn from(kernel: AnyKernel) -> Self {
        match kernel {
            AnyKernel::Linear(_) => Self::Linear,
            AnyKernel::Polynomial(Polynomial { degree, gamma, offset }) => {
                Self::Polynomial { degree, gamma, offset }
            }
            AnyKernel::Gaussian(it) => Self::Gaussian { width: it.width },
            AnyKernel::Matern(it) => Self::Matern { width: it.width },
            AnyKernel::Laplacian(it) => Self::Laplacian { width: it.width },
            AnyKernel::ChiSquared(it) => Self::ChiSquared { width: it.width },
            AnyKernel::Intersection(_) => Self::Intersection,
            AnyKernel::Wavelet(it) => Self::Wavelet(it.into()),
            AnyKernel::Levels(LevelSum { wavelet, finest, weights }) => {
                Self::Levels { wavelet: wavelet.into(), finest, weights }
            }
            AnyKernel::Morlet(it) => Self::Morlet { width: it.width },
            AnyKernel::Precomputed(_) => Self::Precomputed,
        }
    }
}

impl TryFrom<Kernel> for AnyKernel {
    type Error = Error;

    fn try_from(kernel: Kernel) -> Result<Self, Error> {
        Ok(match kernel {
            Kernel::Linear => kernel_core::Linear.into(),
            Kernel::Polynomial { degree, gamma, offset } => {
                Polynomial { degree, gamma, offset }.into()
            }
            Kernel::Gaussian { width } => kernel_core::Gaussian { width }.into(),
            Kernel::Matern { width } => kernel_core::Matern { width }.into(),
            Kernel::Laplacian { width } => kernel_core::Laplacian { width }.into(),
            Kernel::ChiSquared { width } => kernel_core::ChiSquared { width }.into(),
            Kernel::Intersection => kernel_core::Intersection.into(),
            Kernel::Wavelet(level) => Self::Wavelet(level.try_into()?),
            Kernel::Levels { wavelet, finest, weights } => {
                LevelSum { wavelet: wavelet.try_into()?, finest, weights }.into()
            }
            Kernel::Morlet { width } => Morlet { width }.into(),
            Kernel::Precomputed => kernel_core::Precomputed.into(),
        })
    }
}

impl From<Wavelet> for Filter {
    fn from(wavelet: Wavelet) -> Self {
        let taps = || Self::Taps(wavelet.filter().to_vec());
        wavelet.name().map_or_else(taps, |name| Self::Named(name.into()))
    }
}

impl TryFrom<Filter> for Wavelet {
    type Error = Error;

    fn try_from(filter: Filter) -> Result<Self, Error> {
        match filter {
            Filter::Named(name) => name.parse(),
            Filter::Taps(taps) => Self::from_filter(&taps),
        }
    }
}

impl From<WaveletKernel> for Level {
    fn from(WaveletKernel { wavelet, level, band, normalised, grid }: WaveletKernel) -> Self {
        let averaged = grid == Grid::Averaged;
        Self { wavelet: wavelet.into(), level, band: band.into(), normalised, averaged }
    }
}

impl TryFrom<Level> for WaveletKernel {
    type Error = Error;

    fn try_from(
        Level { wavelet, level, band, normalised, averaged }: Level,
    ) -> Result<Self, Error> {
        let grid = if averaged { Grid::Averaged } else { Grid::Fixed };
        Ok(Self { wavelet: wavelet.try_into()?, level, band: band.into(), normalised, grid })
    }
}

impl From<kernel_core::preprocess::Step> for Step {
    fn from(step: kernel_core::preprocess::Step) -> Self {
        use kernel_core::preprocess::Step as Live;
        match step {
            Live::UnitLength => Self::UnitLength,
            Live::Standardise => Self::Standardise,
            Live::Pca { components, whiten, centre } => Self::Pca { components, whiten, centre },
        }
    }
}

impl From<Step> for kernel_core::preprocess::Step {
    fn from(step: Step) -> Self {
        match step {
            Step::UnitLength => Self::UnitLength,
            Step::Standardise => Self::Standardise,
            Step::Pca { components, whiten, centre } => Self::Pca { components, whiten, centre },
        }
    }
}
