#![doc = include_str!("../README.md")]

mod atomic;
mod shape;

pub use atomic::{AtomicFile, folder_of};
pub use shape::{ImageShape, NotAShape, PixelOrder};
