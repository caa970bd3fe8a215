//! The choices that a file cannot make for itself.

use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::limits::{Budget, MAX_VALUES};
use kdict_data::ImageShape;
use std::path::PathBuf;

/// What the caller does with labels. A label column is never a feature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LabelUse {
    /// A file without labels is an error, and a row without one is left out.
    Required,
    /// Labels are returned if the file has them. A row without one has the class `?`, or NaN.
    #[default]
    Optional,
    /// Labels are passed over, and may be blank.
    Unused,
    /// A file that has labels is read as if they were required, and any other has none.
    IfAny,
}

/// How to read a file. An option that has no meaning for the file's format is an error.
///
/// A column is given by its name, as `first` or `last`, or by its number from 1.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Whether labels are needed.
    pub labels: LabelUse,
    /// The column or variable that holds the labels, or `none` to make every column a feature.
    /// By default it is the one called label, class, target or y.
    pub label: Option<String>,
    /// A file with one label for each sample.
    pub labels_file: Option<PathBuf>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns that stay features even if they look like names or row numbers, or `all`.
    /// A model's layout has settled this already.
    pub include: Vec<String>,
    /// Columns that hold categories, whatever they look like. A model's layout has settled this too.
    pub categorical: Vec<String>,
    /// Whether the labels are numbers to predict, which come back as `targets`.
    pub regress: bool,
    /// The column of the samples' weights. It is not a feature.
    pub weights: Option<String>,
    /// The column of the samples' groups. It is not a feature.
    pub group: Option<String>,
    /// Columns to hand back as they were written, whether or not they are features.
    pub keep: Vec<String>,
    /// The variable that holds the samples, in a MAT or `.npz` file.
    pub variable: Option<String>,
    /// The sheet of a workbook, by its name or its number from 1. By default it is the first.
    pub sheet: Option<String>,
    /// Whether a table has a header. By default its content decides.
    pub header: Option<bool>,
    /// The number of lines to pass over at the top of a table.
    pub skip: usize,
    /// A table's separator: `,`, `;`, `|`, a tab, or a space for runs of spaces. By default its
    /// content decides.
    pub separator: Option<char>,
    /// Whether `01/02/2024` is in February. By default each column's other dates must show it.
    pub day_first: Option<bool>,
    /// The encoding of text that has no byte-order mark, such as `windows-1252`. UTF-8 by default.
    pub encoding: Option<String>,
    /// The samples are images of this size, in colour if they have three values for each pixel.
    /// Image files are resized to it.
    pub image: Option<ImageShape>,
    /// Whether colour images are made grey.
    pub grey: bool,
    /// The layout of the training file, which this one must match.
    pub layout: Option<Layout>,
    /// The most values to hold in memory at once; [`MAX_VALUES`] by default.
    pub max_values: Option<usize>,
}

impl ReadOptions {
    /// Options that require labels from this column or variable.
    pub fn labelled(label: &str) -> Self {
        Self { labels: LabelUse::Required, label: Some(label.to_owned()), ..Self::default() }
    }

    pub(crate) fn budget(&self) -> Budget {
        Budget { values: self.max_values.unwrap_or(MAX_VALUES) }
    }

    /// Whether the data file itself has to supply labels.
    pub(crate) fn needs_own_labels(&self) -> bool {
        self.labels == LabelUse::Required && self.labels_file.is_none()
    }

    /// Whether a column that could be a label or a coordinate is the label.
    pub(crate) fn looks_for_own_labels(&self) -> bool {
        matches!(self.labels, LabelUse::Required | LabelUse::IfAny) && self.labels_file.is_none()
    }

    /// Whether the data file's own labels are returned, if it has any.
    pub(crate) fn wants_own_labels(&self) -> bool {
        self.labels != LabelUse::Unused && self.labels_file.is_none()
    }

    /// Every column that an option names.
    pub(crate) fn named_columns(&self) -> impl Iterator<Item = &str> {
        let lists =
            [&self.ignore, &self.include, &self.categorical, &self.keep].into_iter().flatten();
        lists
            .chain([&self.label, &self.weights, &self.group].into_iter().flatten())
            .map(String::as_str)
    }

    /// Refuses the options that are set but need something that the format does not have.
    pub(crate) fn allow_only(&self, has: &[Has], format: &str) -> Result<()> {
        let options = [
            ("--label", Has::Columns, self.label.is_some()),
            ("--ignore", Has::Columns, !self.ignore.is_empty()),
            ("--include", Has::Columns, !self.include.is_empty()),
            ("--categorical", Has::Columns, !self.categorical.is_empty()),
            ("--weights", Has::Columns, self.weights.is_some()),
            ("--group", Has::Columns, self.group.is_some()),
            ("--keep", Has::Columns, !self.keep.is_empty()),
            ("--variable", Has::Variables, self.variable.is_some()),
            ("--sheet", Has::Sheets, self.sheet.is_some()),
            ("--grey", Has::Colour, self.grey),
            ("--header", Has::Header, self.header.is_some()),
            ("--skip", Has::Header, self.skip > 0),
            ("--day-first", Has::Dates, self.day_first.is_some()),
            ("--separator", Has::Separator, self.separator.is_some()),
            // A file of labels may be text when the data is not.
            ("--encoding", Has::Text, self.encoding.is_some() && self.labels_file.is_none()),
        ];
        match options.iter().find(|(_, needs, set)| *set && !has.contains(needs)) {
            Some((flag, ..)) => Err(Error::no_effect(flag, format)),
            None => Ok(()),
        }
    }
}

/// What a format can have that an option is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Has {
    Columns,
    Variables,
    Sheets,
    Colour,
    Header,
    Dates,
    Separator,
    Text,
}
