#![doc = include_str!("../README.md")]

mod oriented;

pub use kdict_data::{ImageShape, PixelOrder};
pub use oriented::ImageFeatures;
