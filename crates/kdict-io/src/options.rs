//! The choices that a file cannot make for itself.

use crate::error::{Result, bail};
use crate::layout::Layout;
use crate::limits::{Budget, MAX_VALUES};
use kdict_data::ImageShape;
use std::path::PathBuf;

/// What the caller does with labels. A label column is never a feature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LabelUse {
    /// A file without labels is an error.
    Required,
    /// Labels are returned if the file has them.
    #[default]
    Optional,
    /// Labels are passed over, and may be blank.
    Unused,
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
    /// The variable that holds the samples, in a MAT or `.npz` file.
    pub variable: Option<String>,
    /// Whether a table has a header. By default its content decides.
    pub header: Option<bool>,
    /// The samples are images of this size. Image files are resized to it.
    pub image: Option<ImageShape>,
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

    /// Whether the data file's own labels are returned, if it has any.
    pub(crate) fn wants_own_labels(&self) -> bool {
        self.labels != LabelUse::Unused && self.labels_file.is_none()
    }

    /// Refuses the format-specific options that are set but not `allowed`.
    pub(crate) fn allow_only(&self, allowed: &[&str], format: &str) -> Result<()> {
        let options = [
            ("--label", self.label.is_some()),
            ("--ignore", !self.ignore.is_empty()),
            ("--variable", self.variable.is_some()),
            ("--header", self.header.is_some()),
        ];
        match options.iter().find(|(flag, set)| *set && !allowed.contains(flag)) {
            Some((flag, _)) => bail!(Options, "{flag} has no effect on {format}"),
            None => Ok(()),
        }
    }
}
