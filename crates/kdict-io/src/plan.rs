//! Where each of a file's columns goes.

use crate::error::Error;
use crate::layout::Layout;
use crate::report::{Report, Usage};
use kdict_data::{ColumnKind, Declared};

/// How a file is read. Its columns, with their usage, are in the report.
#[derive(Default)]
pub(crate) struct Plan {
    pub layout: Layout,
    pub report: Report,
    /// By column, what the user or the file says that it holds.
    pub declared: Vec<Declared>,
    /// By column, the side column that its cells are copied to.
    pub sides: Vec<Option<usize>>,
    /// The columns to hand back as they were written.
    pub keep: Vec<usize>,
    pub label_form: LabelForm,
}

/// What a format says about its labels.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum LabelForm {
    #[default]
    Text,
    /// They come from a fixed list, so only an empty one is missing.
    Listed,
    /// Those with one value are one class.
    Numbers,
}

impl Plan {
    /// The plan for a format that has no columns to choose among.
    pub fn without_columns(layout: Layout, label_form: LabelForm) -> Self {
        Self { layout, label_form, ..Self::default() }
    }

    pub fn find(&self, usage: Usage) -> Option<usize> {
        self.report.columns.iter().position(|column| column.usage == usage)
    }

    /// Whether a column's cells are text even where they look like numbers.
    pub fn is_text(&self, column: usize) -> bool {
        let Usage::Feature(feature) = self.report.columns[column].usage else { return true };
        match self.layout.schema.kinds().get(feature) {
            Some(kind) => *kind != ColumnKind::Number,
            None => matches!(self.declared[column], Declared::Categories | Declared::Listed),
        }
    }

    /// Numbers the features of a training file in order, and records its columns in the layout.
    pub fn record_columns(&mut self) {
        let Self { layout, report, .. } = self;
        (layout.features, layout.label, layout.ignored) = (0, None, Vec::new());
        let counts = |usage| usage != Usage::Margin;
        for (place, column) in report.columns.iter_mut().filter(|c| counts(c.usage)).enumerate() {
            match &mut column.usage {
                Usage::Feature(feature) => {
                    *feature = layout.features;
                    layout.features += 1;
                }
                Usage::Label => layout.label = Some(place),
                _ => layout.ignored.push(place),
            }
        }
        let columns = report.columns.iter().filter(|column| counts(column.usage));
        layout.names = columns.map(|column| column.name.clone()).collect();
    }

    pub fn locate(&self, error: Error, column: usize) -> Error {
        error.at_column(column, self.report.columns[column].name.as_deref())
    }
}
