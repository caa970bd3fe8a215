//! Orthonormal wavelets, and the kernels made from them.

mod factors;
mod family;
mod filters;
mod morlet;
mod refinement;
mod tensor;
mod tiles;

pub use factors::Factors;
pub use family::Wavelet;
pub use morlet::Morlet;
pub use tensor::{Band, WaveletKernel};
