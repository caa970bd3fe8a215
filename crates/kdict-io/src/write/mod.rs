//! Writers of tables, arrays and pictures.

pub mod contours;
pub mod csv;
pub mod file;
pub mod grid;
pub mod npy;
pub mod real;
pub mod scatter;
