#![doc = include_str!("../README.md")]

mod array;
mod batch;
mod columns;
mod dataset;
mod error;
mod escape;
mod features;
mod gzip;
mod image;
mod input;
mod labels;
mod layout;
pub mod limits;
mod memory;
mod options;
mod plan;
mod reader;
mod report;
mod sides;
mod source;
mod text;
mod texts;
mod workbook;
mod write;

pub use dataset::Dataset;
pub use error::{Error, ErrorKind, Result};
pub use escape::{escape_markup, printable, spreadsheet_text};
pub use image::picture::{BitDepth, Picture};
pub use input::Input;
pub use kdict_data::{
    AtomicFile, Categories, ColumnKind, ImageShape, LeftOut, PixelOrder, Schema, UNSEEN,
};
pub use labels::{Labels, class_key};
pub use layout::Layout;
pub use options::{LabelUse, ReadOptions};
pub use reader::{Reader, read};
pub use report::{Column, Passed, PassedLines, Report, Usage};
pub use sides::KeptColumn;
pub use write::contours::{Strip, Window};
pub use write::csv::CsvWriter;
pub use write::file::{ensure_distinct, write_atomic};
pub use write::grid::image_grid_png;
pub use write::npy::{NpyLabelWriter, NpyWriter};
pub use write::real::Real;
pub use write::scatter::{Guide, class_colour, guided_svg, scatter_svg};
