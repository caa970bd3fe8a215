#![doc = include_str!("../README.md")]

mod array;
mod columns;
mod error;
mod escape;
mod images;
mod input;
mod labels;
mod layout;
pub mod limits;
mod memory;
mod options;
mod reader;
mod source;
mod text;
mod write;

pub use error::{Error, ErrorKind, Result};
pub use escape::{escape_markup, printable, spreadsheet_text};
pub use input::Input;
pub use kdict_data::{AtomicFile, ImageShape, PixelOrder};
pub use labels::{Labels, class_key};
pub use layout::Layout;
pub use options::{LabelUse, ReadOptions};
pub use reader::{Dataset, Reader, read};
pub use write::csv::CsvWriter;
pub use write::file::{ensure_distinct, write_atomic};
pub use write::grid::image_grid_png;
pub use write::npy::{NpyLabelWriter, NpyWriter};
pub use write::real::Real;
pub use write::scatter::{class_colour, scatter_svg};
