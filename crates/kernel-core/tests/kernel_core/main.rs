//! The crate's integration tests, in one binary.

mod averaged;
mod gram;
mod lanczos;
mod landmarks;
mod linalg;
mod parallel;
mod preimage;
mod preprocess;
mod scales;
mod support;
mod wavelet;
mod wavelet_kernel;
