//! How to read the data.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::BoolishValueParser;
use kdict_io::{ImageShape, Input, LabelUse, ReadOptions};

use super::count;

/// A data file, and how to read it.
#[derive(Args)]
pub struct DataFlags {
    /// A table, a workbook, an array file or a folder of images; `-` is standard input
    #[arg(value_name = "DATA", help_heading = None)]
    pub path: PathBuf,
    #[command(flatten)]
    pub read: ReadFlags,
}

/// The flags for any file, be it for training or a later one.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Data")]
pub struct ReadFlags {
    /// The labels' column or variable: a name, a number, first, last or none [default: the one
    /// called label, class, target or y]
    #[arg(long, value_name = "COLUMN")]
    pub label: Option<String>,
    /// Leave out these columns, such as an id
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    ignore: Vec<String>,
    /// The samples' variable in a MAT or .npz file
    #[arg(long, value_name = "NAME")]
    variable: Option<String>,
    /// A workbook's sheet, by name or number [default: the first]
    #[arg(long, value_name = "SHEET")]
    sheet: Option<String>,
    /// Whether a table has a header [default: its content decides]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new())]
    #[arg(hide_possible_values = true)]
    header: Option<bool>,
    /// Pass over this many lines at the top of a table
    #[arg(long, value_name = "LINES")]
    skip: Option<usize>,
    /// What separates a table's cells: comma, semicolon, tab, bar or space [default: its content
    /// decides]
    #[arg(long, value_name = "NAME", value_parser = separator)]
    separator: Option<char>,
    /// The encoding of text, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Whether 01/02/2024 is in February [default: the column's other dates must show it]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new())]
    #[arg(hide_possible_values = true)]
    day_first: Option<bool>,
    /// Each sample is an image of this height and width. Image files are resized to it
    #[arg(long, value_name = "HxW")]
    image: Option<ImageShape>,
    /// Read up to this many values into memory [default: 67108864]
    #[arg(long, value_name = "N", value_parser = count)]
    max_values: Option<usize>,
}

fn separator(text: &str) -> Result<char, &'static str> {
    Ok(match text.to_lowercase().as_str() {
        "comma" | "," => ',',
        "semicolon" | ";" => ';',
        "tab" | "\t" | "\\t" => '\t',
        "bar" | "pipe" | "|" => '|',
        "space" | " " => ' ',
        _ => return Err("expected comma, semicolon, tab, bar or space, or that character"),
    })
}

impl ReadFlags {
    /// The options that these flags stand for. Each further group of flags adds its own.
    pub fn options(&self, labels: LabelUse) -> ReadOptions {
        ReadOptions {
            labels,
            label: self.label.clone(),
            ignore: self.ignore.clone(),
            variable: self.variable.clone(),
            sheet: self.sheet.clone(),
            header: self.header,
            skip: self.skip.unwrap_or(0),
            separator: self.separator,
            encoding: self.encoding.clone(),
            day_first: self.day_first,
            image: self.image,
            max_values: self.max_values,
            ..ReadOptions::default()
        }
    }
}

impl DataFlags {
    pub fn input(&self) -> Input {
        Input::from_arg(&self.path)
    }

    /// The data with one more file that the command reads: what no output may overwrite.
    pub fn inputs(&self, other: Option<&Path>) -> Vec<Input> {
        std::iter::once(self.input()).chain(other.map(Input::path)).collect()
    }
}

/// The flags for a training file. A model remembers what they decided.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Data")]
pub struct TrainingFlags {
    /// These columns hold categories, whatever they look like
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    categorical: Vec<String>,
    /// Keep these columns, or all, as features even if they look like names or row numbers
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    include: Vec<String>,
    /// Read colour images in grey
    #[arg(long, alias = "gray")]
    grey: bool,
}

impl TrainingFlags {
    pub fn add_to(&self, options: ReadOptions) -> ReadOptions {
        let (categorical, include) = (self.categorical.clone(), self.include.clone());
        ReadOptions { categorical, include, grey: self.grey, ..options }
    }
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Data")]
pub struct LabelsFlag {
    /// A file with a label for each sample
    #[arg(long = "labels", id = "labels", value_name = "FILE", conflicts_with = "label")]
    pub file: Option<PathBuf>,
}

impl LabelsFlag {
    pub fn add_to(&self, options: ReadOptions) -> ReadOptions {
        ReadOptions { labels_file: self.file.clone(), ..options }
    }
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Data")]
pub struct WeightsFlag {
    /// The column of the samples' weights
    #[arg(long = "weights", id = "weights", value_name = "COLUMN")]
    pub column: Option<String>,
}

impl WeightsFlag {
    pub fn add_to(&self, options: ReadOptions) -> ReadOptions {
        ReadOptions { weights: self.column.clone(), ..options }
    }
}
