//! Results out: tables, arrays and pictures, written so that nothing is lost or executed.

pub mod contours;
pub mod csv;
pub mod file;
pub mod grid;
pub mod npy;
pub mod real;
pub mod scatter;
