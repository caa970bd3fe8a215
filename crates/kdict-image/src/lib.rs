#![doc = include_str!("../README.md")]

mod copies;
mod learned;
mod oriented;
mod patches;
mod restore;
mod view;

pub use copies::{mirrored, shifted};
pub use kdict_data::{ImageShape, PixelOrder};
pub use learned::{PatchFeatures, PatchLayer, PatchLearner, PatchParts};
pub use oriented::ImageFeatures;
pub use patches::Patches;
pub use restore::{Denoised, Restoration, denoise, inpaint, noise_level};
pub use view::ImageView;
