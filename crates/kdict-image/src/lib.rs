#![doc = include_str!("../README.md")]

mod oriented;
mod patches;
mod restore;
mod view;

pub use kdict_data::{ImageShape, PixelOrder};
pub use oriented::ImageFeatures;
pub use patches::Patches;
pub use restore::{Denoised, Restoration, denoise, inpaint, noise_level};
pub use view::ImageView;
