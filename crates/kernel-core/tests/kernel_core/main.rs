//! The crate's integration tests, in one binary.

mod gram;
mod lanczos;
mod landmarks;
mod linalg;
mod preimage;
mod preprocess;
mod support;
mod wavelet;
mod wavelet_kernel;
