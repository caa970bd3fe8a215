#![doc = include_str!("../README.md")]

mod learned;
mod mirror;
mod oriented;

pub use kdict_data::{ImageShape, PixelOrder};
pub use learned::{PatchFeatures, PatchLayer, PatchLearner, PatchParts};
pub use mirror::mirrored;
pub use oriented::ImageFeatures;
