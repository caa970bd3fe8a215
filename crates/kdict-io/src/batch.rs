//! Samples as a format's reader leaves them, before their columns are judged.

use crate::error::Error;
use crate::texts::Texts;
use kdict_data::DecimalMark;
use rayon::prelude::*;
use std::ops::Range;

/// The side column of the labels.
pub(crate) const LABELS: usize = 0;

/// The most columns in one parallel job. Jobs are small, since one column can be most of the work.
pub(crate) fn columns_per_job(columns: usize) -> usize {
    columns / 64 + 1
}

/// Columns of text by their number. Most stay empty, and cost next to nothing.
#[derive(Default)]
pub(crate) struct TextColumns(Vec<Option<Box<Texts>>>);

impl TextColumns {
    pub fn get(&self, column: usize) -> Option<&Texts> {
        self.0.get(column)?.as_deref()
    }

    #[inline(always)]
    pub fn at(&mut self, column: usize) -> &mut Texts {
        if self.0.len() <= column {
            self.0.resize(column + 1, None);
        }
        self.0[column].get_or_insert_default()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Texts)> {
        self.0.iter().enumerate().filter_map(|(column, texts)| Some((column, texts.as_deref()?)))
    }

    /// Appends the parts' cells, in order.
    pub fn merge(&mut self, parts: &[&Self]) {
        let count = parts.iter().map(|part| part.0.len()).fold(self.0.len(), usize::max);
        self.0.resize(count, None);
        self.0.par_iter_mut().with_max_len(columns_per_job(count)).enumerate().for_each(
            |(column, texts)| {
                for part in parts.iter().filter_map(|part| part.get(column)) {
                    texts.get_or_insert_default().merge(part);
                }
            },
        );
    }

    fn update(&mut self, change: impl Fn(usize, &Texts) -> Texts + Sync) {
        self.0.par_iter_mut().enumerate().for_each(|(column, texts)| {
            texts.iter_mut().for_each(|texts| **texts = change(column, texts));
        });
    }
}

/// A number for each row, held as the runs of consecutive ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Places(Vec<Range<usize>>);

impl Places {
    pub fn push(&mut self, places: Range<usize>) {
        match self.0.last_mut() {
            Some(last) if last.end == places.start => last.end = places.end,
            _ => self.0.push(places),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, row: usize) -> usize {
        self.0.iter().cloned().flatten().nth(row).unwrap_or(0)
    }
}

#[derive(Default)]
pub(crate) struct Batch {
    /// The samples, one after another. A cell that is not a plain number is NaN here.
    pub values: Vec<f64>,
    /// By feature, the text of each of those NaNs.
    pub texts: TextColumns,
    /// Every cell of the columns beside the features: labels, weights, groups and kept columns.
    pub sides: TextColumns,
    /// Each sample's line in a text file, and otherwise its number.
    pub places: Places,
    pub files: Vec<String>,
    /// The size of the text that the values came from.
    pub text_bytes: usize,
    pub mark: DecimalMark,
    pub has_lines: bool,
}

impl Batch {
    /// The size of the distinct texts.
    pub fn held_bytes(&self) -> usize {
        self.texts.iter().chain(self.sides.iter()).map(|(_, texts)| texts.bytes()).sum()
    }

    /// Says in which row an error is.
    pub fn locate(&self, error: Error, row: usize) -> Error {
        if self.has_lines {
            error.at_line(self.places.get(row))
        } else {
            error.at_sample(self.places.get(row))
        }
    }

    /// One feature's values.
    pub fn column(&self, feature: usize, width: usize) -> impl ExactSizeIterator<Item = f64> {
        self.values.chunks_exact(width).map(move |sample| sample[feature])
    }

    /// Drops the samples for which `keep` is false.
    pub fn retain_rows(&mut self, keep: &[bool]) {
        fn kept<T>(
            cells: impl Iterator<Item = T>,
            keep: impl Iterator<Item = bool>,
        ) -> impl Iterator<Item = T> {
            cells.zip(keep).filter_map(|(cell, keep)| keep.then_some(cell))
        }
        let (width, keep) = (self.values.len() / keep.len(), || keep.iter().copied());
        let mut texts = std::mem::take(&mut self.texts);
        texts.update(|feature, texts| {
            kept(texts.cells(), kept(keep(), self.column(feature, width).map(f64::is_nan)))
                .collect()
        });
        self.texts = texts;
        self.sides.update(|_, texts| kept(texts.cells(), keep()).collect());
        let places = std::mem::take(&mut self.places);
        kept(places.0.into_iter().flatten(), keep())
            .for_each(|place| self.places.push(place..place + 1));
        self.files = kept(self.files.drain(..), keep()).collect();
        let mut end = 0;
        for row in kept(0.., keep()) {
            self.values.copy_within(row * width..(row + 1) * width, end);
            end += width;
        }
        self.values.truncate(end);
    }

    /// Drops the features for which `keep` is false. Their texts must have been dealt with.
    pub fn retain_features(&mut self, keep: &[bool]) {
        if keep.contains(&false) {
            let mut keep = keep.iter().cycle();
            self.values.retain(|_| keep.next() == Some(&true));
        }
    }
}
