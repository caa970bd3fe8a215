//! Turns a batch's features into the values that a model takes, column by column.

use crate::batch::{Batch, columns_per_job};
use crate::error::{Error, Result, bail, error, quoted};
use crate::plan::Plan;
use crate::report::Usage;
use crate::texts::Texts;
use kdict_data::{
    CellError, ColumnKind, DecimalMark, Declared, Fault, LeftOut, Schema, Spelling, UNSEEN,
    Verdict, is_missing, judge_numbers, judge_texts, last_features, without_zero_fraction,
};
use rayon::prelude::*;
use std::borrow::Cow;

/// Reads the features of each batch by their kinds. A model's schema gives the kinds, or else the
/// first batch decides them.
pub(crate) struct Features {
    /// By column, the order of day and month, once the user or a date has shown it.
    day_first: Vec<Option<bool>>,
}

/// One feature of a batch.
#[derive(Default)]
struct Settled<'a> {
    /// Its kind and the value of each distinct text, unless it is all plain numbers.
    verdict: Option<Verdict>,
    /// Every cell, unless the batch has the right values already.
    cells: Option<Cow<'a, Texts>>,
    missing: usize,
    unseen: usize,
    distinct: Option<usize>,
    day_first: Option<bool>,
}

impl Settled<'_> {
    fn left_out(&self) -> Option<LeftOut> {
        match self.verdict {
            Some(Verdict::LeftOut(why)) => Some(why),
            _ => None,
        }
    }
}

impl Features {
    pub fn new(plan: &Plan, day_first: Option<bool>) -> Self {
        Self { day_first: vec![day_first; plan.report.columns.len()] }
    }

    /// Columns are left out only if the batch is a `whole` training file of tabular data.
    pub fn settle(&mut self, batch: &mut Batch, plan: &mut Plan, whole: bool) -> Result<()> {
        let (width, training) = (plan.layout.features, plan.layout.schema.kinds().is_empty());
        let columns = plan.report.columns.iter().enumerate();
        let mut columns: Vec<_> = columns
            .filter_map(|(column, about)| match about.usage {
                Usage::Feature(feature) => Some((feature, column)),
                _ => None,
            })
            .collect();
        columns.sort_unstable();
        let texts = std::mem::take(&mut batch.texts);
        let settle = |&(feature, column): &(usize, usize), may_leave_out: bool| {
            let declared = match plan.declared[column] {
                Declared::Nothing if !may_leave_out => Declared::Feature,
                Declared::Listed if !may_leave_out => Declared::Categories,
                declared => declared,
            };
            let (texts, kind) = (texts.get(feature), plan.layout.schema.kinds().get(feature));
            let spelling = Spelling { mark: batch.mark, day_first: self.day_first[column] };
            let cells = FeatureCells { batch, feature, width, texts };
            let settled = cells.settle(kind, declared, spelling, plan.layout.image.is_some());
            settled.map_err(|(row, error)| plan.locate(explain(&error, row, batch, plan), column))
        };
        let may_leave_out = whole && plan.layout.image.is_none();
        let settled: Vec<_> = columns
            .par_iter()
            .with_max_len(columns_per_job(width))
            .map(|c| settle(c, may_leave_out))
            .collect();
        let mut settled = Error::gather(settled)?;
        for feature in last_features(&settled.iter().map(Settled::left_out).collect::<Vec<_>>()) {
            settled[feature] = settle(&columns[feature], false)?;
        }
        fill(&mut batch.values, &settled);

        let (mut kinds, mut keep, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        for (settled, (_, column)) in settled.into_iter().zip(columns) {
            let about = &mut plan.report.columns[column];
            about.missing += settled.missing;
            about.unseen += settled.unseen;
            about.distinct = settled.distinct.filter(|_| whole && training);
            self.day_first[column] = settled.day_first;
            match settled.verdict {
                Some(Verdict::Feature { kind, note, .. }) => {
                    notes.extend(note.map(|note| format!("in {}, {note}", about.title())));
                    about.kind = Some(kind);
                }
                Some(Verdict::LeftOut(why)) if may_leave_out => about.usage = Usage::LeftOut(why),
                _ => about.kind = Some(ColumnKind::Number),
            }
            keep.push(about.kind.is_some());
            kinds.extend(about.kind.clone());
        }
        notes.into_iter().for_each(|note| plan.report.remark(note));
        if keep.contains(&false) {
            batch.retain_features(&keep);
            plan.record_columns();
        }
        if plan.layout.features == 0 {
            bail!(Malformed, "there is no column left to be a feature: none has any values");
        }
        if training {
            // A format with no columns to choose among has only numbers.
            kinds.resize(plan.layout.features, ColumnKind::Number);
            plan.layout.schema = Schema::new(kinds);
        }
        Ok(())
    }
}

/// Writes the values of the features that are text into the samples.
fn fill(values: &mut [f64], settled: &[Settled]) {
    let columns: Vec<_> = (settled.iter().enumerate())
        .filter_map(|(feature, settled)| match (&settled.verdict, &settled.cells) {
            (Some(Verdict::Feature { values, .. }), Some(cells)) => {
                Some((feature, cells.codes(), values))
            }
            _ => None,
        })
        .collect();
    if !columns.is_empty() {
        values.par_chunks_exact_mut(settled.len()).enumerate().for_each(|(row, sample)| {
            for &(feature, codes, values) in &columns {
                sample[feature] = values[codes[row] as usize];
            }
        });
    }
}

/// One feature's cells: plain numbers in the batch, and texts where it has NaN.
struct FeatureCells<'a, 'b> {
    batch: &'b Batch,
    feature: usize,
    width: usize,
    texts: Option<&'a Texts>,
}

impl<'a> FeatureCells<'a, '_> {
    fn values(&self) -> impl ExactSizeIterator<Item = f64> {
        self.batch.column(self.feature, self.width)
    }

    /// An error comes with its row.
    fn settle(
        &self,
        kind: Option<&ColumnKind>,
        declared: Declared,
        mut spelling: Spelling,
        are_pixels: bool,
    ) -> Result<Settled<'a>, (usize, CellError)> {
        // A text among pixels is a fault, and never a category.
        let kind = kind.or(are_pixels.then_some(&ColumnKind::Number));
        let mut interpret = |counted: &[(&str, usize)]| match kind {
            None => judge_texts(counted, declared, &mut spelling),
            Some(kind) => {
                let texts: Vec<_> = counted.iter().map(|&(text, _)| text).collect();
                let values = kind.read(&texts, &mut spelling)?;
                Ok(Verdict::Feature { kind: kind.clone(), values, note: None })
            }
        };
        let (rows, written) = (self.values().len(), self.texts.map_or(0, Texts::len));
        if written < rows && self.is_numeric(rows - written, kind, declared, &mut interpret)? {
            let may_leave_out = kind.is_none() && declared == Declared::Nothing;
            let why = may_leave_out.then(|| judge_numbers(self.values())).flatten();
            let (verdict, distinct) = (why.map(Verdict::LeftOut), why.map(|_| rows));
            return Ok(Settled { verdict, distinct, missing: written, ..Settled::default() });
        }
        let cells = match self.texts {
            Some(texts) if written == rows => Cow::Borrowed(texts),
            _ => Cow::Owned(self.spelled_out()),
        };
        let counted = cells.counted();
        let verdict =
            interpret(&counted).map_err(|error| (cells.first_cell(error.index), error))?;
        let cells_with = |has: &dyn Fn(usize) -> bool| {
            (0..counted.len()).filter(|&i| has(i)).map(|i| counted[i].1).sum()
        };
        let (missing, unseen, distinct) = match &verdict {
            Verdict::Feature { kind: ColumnKind::Category(categories), values, .. } => (
                cells_with(&|i| values[i].is_nan()),
                cells_with(&|i| values[i] == UNSEEN),
                Some(categories.names().len()),
            ),
            Verdict::Feature { values, .. } => (cells_with(&|i| values[i].is_nan()), 0, None),
            Verdict::LeftOut(LeftOut::Empty) => (rows, 0, Some(0)),
            Verdict::LeftOut(_) => {
                let present = counted.iter().filter(|(text, _)| !is_missing(text));
                (cells_with(&|i| is_missing(counted[i].0)), 0, Some(present.count()))
            }
        };
        Ok(Settled {
            verdict: Some(verdict),
            cells: Some(cells),
            missing,
            unseen,
            distinct,
            day_first: spelling.day_first,
        })
    }

    /// Whether a feature with some plain numbers has nothing else but missing cells. Its texts are
    /// judged with one example in place of all the `numbers`, which saves writing each as text.
    fn is_numeric(
        &self,
        numbers: usize,
        kind: Option<&ColumnKind>,
        declared: Declared,
        interpret: &mut impl FnMut(&[(&str, usize)]) -> Result<Verdict, CellError>,
    ) -> Result<bool, (usize, CellError)> {
        let Some(texts) = self.texts else {
            let is_open = matches!(declared, Declared::Nothing | Declared::Feature);
            return Ok(kind.map_or(is_open, |kind| *kind == ColumnKind::Number));
        };
        // Avoid 0 and 1 as the example, since they could be read as booleans.
        let example = self.values().find(|value| *value != 0.0 && *value != 1.0 && !value.is_nan());
        let example = spelled(example.unwrap_or(0.0), self.batch.mark);
        let mut counted = texts.counted();
        let own = counted.len();
        counted.push((&example, numbers));
        match interpret(&counted) {
            Err(error) if error.index < own => {
                let mut rows = self.values().enumerate().filter(|(_, value)| value.is_nan());
                Err((rows.nth(texts.first_cell(error.index)).map_or(0, |(row, _)| row), error))
            }
            Ok(Verdict::Feature { kind: ColumnKind::Number, values, .. }) => {
                Ok(values[..own].iter().all(|value| value.is_nan()))
            }
            _ => Ok(false),
        }
    }

    /// Every cell as text.
    fn spelled_out(&self) -> Texts {
        let mut texts = self.texts.into_iter().flat_map(Texts::cells);
        let cell = |value: f64| match value.is_nan() {
            true => Cow::Borrowed(texts.next().unwrap_or_default()),
            false => spelled(value, self.batch.mark).into(),
        };
        self.values().map(cell).collect()
    }
}

fn spelled(value: f64, mark: DecimalMark) -> String {
    let text = without_zero_fraction(ryu::Buffer::new().format(value)).to_owned();
    if mark == DecimalMark::Comma { text.replace('.', ",") } else { text }
}

/// A feature's fault, with what the user can do about it.
fn explain(error: &CellError, row: usize, batch: &Batch, plan: &Plan) -> Error {
    let is_first = row == 0
        && plan.report.samples == 0
        && batch.has_lines
        && !error.text.contains(char::is_numeric);
    let advice = match error.fault {
        Fault::DayOrMonth => "; say which with --day-first yes or --day-first no",
        Fault::NotANumber | Fault::NotADate if is_first => match plan.report.header_line {
            Some(_) => {
                "; if this is a second header row or a row of units, delete it; if it is the header, --skip passes over the lines above it"
            }
            None => "; if this row is the header, pass --header yes",
        },
        Fault::Infinite => "; correct it, or leave it empty",
        _ if !plan.layout.schema.kinds().is_empty() => "",
        Fault::NotANumber | Fault::NotADate | Fault::Unit => {
            "; correct it, or name the column in --categorical or --ignore"
        }
        _ => "; or name the column in --categorical or --ignore",
    };
    batch.locate(error!(Malformed, "{} {}{advice}", quoted(&error.text), error.fault), row)
}
