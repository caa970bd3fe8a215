//! Orthonormal wavelets, and the kernels made from them.

mod autocorrelation;
mod averaged;
mod factors;
mod family;
mod filters;
mod level_sum;
mod morlet;
mod refinement;
mod scales;
mod tensor;
mod tiles;

pub use factors::Factors;
pub use family::Wavelet;
pub use level_sum::{LevelSum, MOST_LEVELS};
pub use morlet::Morlet;
pub use scales::{LearnedScales, Scales};
pub use tensor::{Band, Grid, WaveletKernel};
