//! PNG, JPEG and PNM files: as samples, and one at a time at full size.

mod decode;
pub mod folder;
pub mod listing;
pub mod picture;
mod size;
