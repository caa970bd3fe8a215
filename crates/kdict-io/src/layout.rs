//! What a model remembers about its training file.

use kdict_data::{ImageShape, PixelOrder, Schema};
use serde::{Deserialize, Serialize};

/// What a column of the training file was used for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Feature,
    Label,
    Ignored,
}

/// How a training file was read. Store it with the model and hand it back in
/// [`ReadOptions::layout`](crate::ReadOptions::layout), so that later files give the same
/// features in the same order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    /// The number of values in a sample.
    pub features: usize,
    /// The size of the images, if the samples are known to be images.
    pub image: Option<ImageShape>,
    /// The order of the pixels, should the samples be images.
    pub order: PixelOrder,
    /// What each feature holds. It is not serialised, since the model stores it: set it from the
    /// model before reading a later file. Left empty, it means that every feature is a number.
    #[serde(skip)]
    pub schema: Schema,
    /// Every column's name, if the file had a header.
    pub(crate) names: Option<Vec<String>>,
    /// The label's column, from 0.
    pub(crate) label: Option<usize>,
    /// The ignored columns, from 0 and in order.
    pub(crate) ignored: Vec<usize>,
    pub(crate) label_variable: Option<String>,
    /// Classes such as `NA` that would otherwise be taken for missing labels.
    pub(crate) classes_like_missing: Vec<String>,
    /// Whether a MAT variable had its samples along the last axis.
    pub(crate) samples_last: bool,
    /// The index of a LIBSVM file's first feature.
    pub(crate) libsvm_base: Option<usize>,
    /// Whether image files are resized to `image`.
    pub(crate) resize: bool,
}

impl Layout {
    /// The layout of unnamed features, for a model that was not fitted on a file.
    pub fn plain(features: usize) -> Self {
        Self { features, ..Self::default() }
    }

    /// The layout of features with these names.
    pub fn named(names: Vec<String>) -> Self {
        Self { features: names.len(), names: Some(names), ..Self::default() }
    }

    /// The features' names, if the file had a header.
    pub fn feature_names(&self) -> Option<Vec<&str>> {
        self.names_of(Role::Feature)
    }

    /// What to call each feature: its name or, if it has none, `column` and its number.
    pub fn feature_titles(&self) -> Vec<String> {
        let features = self.roles().enumerate().filter(|(_, role)| *role == Role::Feature);
        let title = |(column, _): (usize, Role)| {
            let name = self.names.as_ref().and_then(|names| names.get(column));
            let name = name.filter(|name| !name.is_empty()).cloned();
            name.unwrap_or_else(|| format!("column {}", column + 1))
        };
        features.map(title).collect()
    }

    /// The name of the column or variable that held the labels.
    pub fn label_name(&self) -> Option<&str> {
        self.names_of(Role::Label)
            .and_then(|mut names| names.pop())
            .or(self.label_variable.as_deref())
    }

    /// The names of the ignored columns.
    pub fn ignored_names(&self) -> Vec<&str> {
        self.names_of(Role::Ignored).unwrap_or_default()
    }

    fn names_of(&self, role: Role) -> Option<Vec<&str>> {
        let names = self.names.as_ref()?.iter().zip(self.roles());
        Some(names.filter(|(_, other)| *other == role).map(|(name, _)| name.as_str()).collect())
    }

    fn columns(&self) -> usize {
        self.features.saturating_add(self.ignored.len() + usize::from(self.label.is_some()))
    }

    /// The role of each column of the training file.
    pub(crate) fn roles(&self) -> impl Iterator<Item = Role> {
        (0..self.columns()).map(|column| match self.ignored.binary_search(&column) {
            Ok(_) => Role::Ignored,
            Err(_) if self.label == Some(column) => Role::Label,
            Err(_) => Role::Feature,
        })
    }

    /// A stored layout may have been altered, so it is checked before it is relied on.
    pub(crate) fn is_consistent(&self) -> bool {
        (1..=crate::limits::MAX_FEATURES).contains(&self.features)
            && self.roles().filter(|role| *role == Role::Feature).count() == self.features
            && self.names.as_ref().is_none_or(|names| names.len() == self.columns())
            && self.image.is_none_or(|image| image.is_valid() && image.values() == self.features)
            && [0, self.features].contains(&self.schema.kinds().len())
            && self.libsvm_base.is_none_or(|base| base <= 1)
    }
}
