#![doc = include_str!("../README.md")]

mod copies;
mod learned;
mod oriented;

pub use copies::{mirrored, shifted};
pub use kdict_data::{ImageShape, PixelOrder};
pub use learned::{PatchFeatures, PatchLayer, PatchLearner, PatchParts};
pub use oriented::ImageFeatures;
