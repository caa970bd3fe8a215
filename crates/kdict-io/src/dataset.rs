//! What reading gives.

use crate::batch::Places;
use crate::error::quoted;
use crate::labels::Labels;
use crate::layout::Layout;
use crate::report::{Column, Report, Usage};
use crate::sides::KeptColumn;
use kdict_data::{ImageShape, Schema};
use nalgebra::DMatrix;
use rayon::prelude::*;

/// Samples from a file, or one batch of them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dataset {
    /// One sample in each column, as [`Layout::schema`] describes. A missing cell is NaN, and
    /// nothing is infinite.
    pub samples: DMatrix<f64>,
    /// The samples' classes. Each batch numbers its own; see [`Labels::ids_in`].
    pub labels: Option<Labels>,
    /// The labels as numbers, in place of `labels`, under [`regress`](crate::ReadOptions::regress).
    pub targets: Option<Vec<f64>>,
    /// The samples' weights, which are finite and not negative.
    pub weights: Option<Vec<f64>>,
    /// The samples' groups, numbered from 0 within the batch. A row with no group is one itself.
    pub groups: Option<Vec<usize>>,
    /// The columns that [`keep`](crate::ReadOptions::keep) named, in its order.
    pub kept: Vec<KeptColumn>,
    /// How the file was read.
    pub layout: Layout,
    /// For image files, each sample's path within the folder.
    pub files: Option<Vec<String>>,
    /// An account of the file, up to the end of this batch.
    pub report: Report,
    /// Each sample's line if the file has lines, and otherwise its number.
    pub(crate) places: (bool, Places),
}

impl Dataset {
    /// Images of this `shape` that came from no file, a column each and without labels.
    pub fn of_images(samples: DMatrix<f64>, shape: ImageShape) -> Self {
        let schema = Schema::numbers(samples.nrows());
        let (mut report, mut places) = (Report::default(), Places::default());
        report.samples = samples.ncols();
        places.push(1..samples.ncols() + 1);
        Self {
            layout: Layout { image: Some(shape), schema, ..Layout::plain(samples.nrows()) },
            report,
            places: (false, places),
            samples,
            labels: None,
            targets: None,
            weights: None,
            groups: None,
            kept: Vec::new(),
            files: None,
        }
    }

    /// Where a cell of the samples is in the file, such as `line 7, column 2 ("age")`.
    pub fn locate(&self, sample: usize, feature: usize) -> String {
        let (has_lines, places) = &self.places;
        let row = format!("{} {}", if *has_lines { "line" } else { "sample" }, places.get(sample));
        match self.report.columns.iter().find(|column| column.usage == Usage::Feature(feature)) {
            Some(Column { number, name: Some(name), .. }) => {
                format!("{row}, column {number} ({})", quoted(name))
            }
            Some(Column { number, .. }) => format!("{row}, column {number}"),
            None => format!("{row}, feature {}", feature + 1),
        }
    }

    /// Adds to the report how many distinct values each column of numbers or dates has. That takes
    /// longer than reading them.
    pub fn count_distinct(&mut self) {
        let samples = &self.samples;
        self.report.columns.par_iter_mut().for_each(|column| {
            if let (Usage::Feature(feature), None) = (column.usage, column.distinct) {
                let mut values: Vec<_> =
                    samples.row(feature).iter().copied().filter(|v| !v.is_nan()).collect();
                values.sort_unstable_by(f64::total_cmp);
                values.dedup();
                column.distinct = Some(values.len());
            }
        });
    }
}
