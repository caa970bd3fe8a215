//! The crate's integration tests, in one binary.

mod lanczos;
mod preimage;
mod support;
mod wavelet;
mod wavelet_kernel;
