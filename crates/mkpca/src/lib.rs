#![doc = include_str!("../README.md")]

mod anomaly;
mod axes;
mod inverse;
mod kernel_pca;
mod model;
mod multiresolution;
mod regression;
mod solve;
mod sparse;

pub use anomaly::{
    AnomalyDetector, AnomalyModel, AnomalyParts, AnomalySummary, ResolutionSummary, Scaling,
};
pub use inverse::Inverse;
pub use kernel_core::{self, Error, Result};
pub use kernel_pca::{KernelPca, Options};
pub use model::{KernelPcaModel, Method, Parts, Summary};
pub use multiresolution::{Mkpca, MkpcaModel};
pub use regression::{
    Extent, Placement, RegressionParts, RegressionSummary, WaveletRegression,
    WaveletRegressionModel,
};
