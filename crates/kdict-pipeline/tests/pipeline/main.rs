//! The pipeline from raw samples to labels, on generated data.

mod auto;
mod folds;
mod image;
