//! The pipeline from raw samples to labels, on generated data.

mod auto;
mod file;
mod kinds;
mod pipeline;
mod spec;
