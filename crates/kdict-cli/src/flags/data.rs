//! How to read the data.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::BoolishValueParser;
use kdict_io::{ImageShape, Input, LabelUse, ReadOptions};

use super::count;

#[derive(Args)]
#[command(next_help_heading = "Data")]
pub struct DataFlags {
    /// A table, an array file or a folder of images; `-` is standard input
    #[arg(value_name = "DATA", help_heading = None)]
    pub path: PathBuf,
    /// The labels' column or variable: a name, a number, first, last or none [default: the one
    /// called label, class, target or y]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// Leave out these columns, such as an id
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    ignore: Vec<String>,
    /// The samples' variable in a MAT or .npz file
    #[arg(long, value_name = "NAME")]
    variable: Option<String>,
    /// Whether a table has a header [default: its content decides]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new())]
    #[arg(hide_possible_values = true)]
    header: Option<bool>,
    /// Each sample is an image of this height and width. Image files are resized to it
    #[arg(long, value_name = "HxW")]
    pub image: Option<ImageShape>,
    /// Read up to this many values into memory [default: 67108864]
    #[arg(long, value_name = "N", value_parser = count)]
    max_values: Option<usize>,
}

#[derive(Args)]
#[command(next_help_heading = "Data")]
pub struct LabelsFlag {
    /// A file with a label for each sample
    #[arg(long = "labels", id = "labels", value_name = "FILE", conflicts_with = "label")]
    pub file: Option<PathBuf>,
}

impl DataFlags {
    pub fn input(&self) -> Input {
        Input::from_arg(&self.path)
    }

    pub fn names_label(&self) -> bool {
        self.label.is_some()
    }

    /// The data with one more file that the command reads: what no output may overwrite.
    pub fn inputs(&self, other: Option<&Path>) -> Vec<Input> {
        std::iter::once(self.input()).chain(other.map(Input::path)).collect()
    }

    pub fn options(&self, labels: LabelUse, labels_file: Option<&Path>) -> ReadOptions {
        ReadOptions {
            labels,
            label: self.label.clone(),
            labels_file: labels_file.map(Path::to_owned),
            ignore: self.ignore.clone(),
            variable: self.variable.clone(),
            header: self.header,
            image: self.image,
            max_values: self.max_values,
            ..ReadOptions::default()
        }
    }
}
