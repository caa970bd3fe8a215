//! Parses the rows of a delimited table, in parallel, straight into the samples' memory.

use super::cells::{
    Cells, DecimalMark, Separator, is_missing, is_number, may_be_thousands, number,
};
use super::header;
use super::lines::{Line, Lines};
use crate::columns::{Columns, Target};
use crate::error::{Error, Result, error, quoted};
use crate::limits::grow;
use crate::options::ReadOptions;
use crate::reader::{Batch, Opened, Source};
use rayon::prelude::*;
use std::borrow::Cow;

pub(super) fn open(mut lines: Lines, options: &ReadOptions) -> Result<Opened> {
    options.allow_only(&["--label", "--ignore", "--header"], "a table")?;
    let shape = header::detect(&lines.opening()?, options)?;
    lines.skip_to(shape.first_line);

    let real: Vec<_> = (0..shape.real.len()).filter(|&column| shape.real[column]).collect();
    let names: Option<Vec<_>> = shape
        .names
        .as_ref()
        .map(|names| real.iter().map(|&column| names[column].clone()).collect());
    let columns = Columns {
        count: real.len(),
        names: names.as_deref(),
        y_is_coordinate: shape.y_is_coordinate,
    };
    let (assigned, layout) = columns.assign(options)?;
    let mut targets = vec![Target::Skip; shape.real.len()];
    for (column, target) in real.into_iter().zip(assigned) {
        if target != Target::Label || options.wants_own_labels() {
            targets[column] = target;
        }
    }
    let parser = Parser { shape, targets, features: layout.features, mark: DecimalMark::Point };
    Ok((Box::new(Table { lines, parser, mark_is_known: false, totals: Totals::Unseen }), layout))
}

struct Table {
    lines: Lines,
    parser: Parser,
    /// False while every value so far has been a whole number.
    mark_is_known: bool,
    totals: Totals,
}

/// A row called "Total" is a sample only if other rows follow it or share the name.
enum Totals {
    Unseen,
    LastRow(usize),
    Ordinary,
}

impl Source for Table {
    fn append(&mut self, count: usize, batch: &mut Batch) -> Result<usize> {
        let lines = self.lines.next_block(count)?;
        if let (true, Totals::LastRow(line)) = (lines.is_empty(), &self.totals) {
            let error = error!(Malformed, "the last row holds totals, not a sample; delete it");
            return Err(error.at_line(*line));
        }
        let values = grow(&mut batch.values, lines.len() * self.parser.features)?;
        let mut rows = self.parser.parse_block(&lines, values);
        if rows.is_err() && !self.mark_is_known && self.parser.has_decimal_commas(&lines) {
            (self.parser.mark, self.mark_is_known) = (DecimalMark::Comma, true);
            rows = self.parser.parse_block(&lines, values);
        }
        self.mark_is_known = self.mark_is_known || values.iter().any(|&v| v != v as i64 as f64);
        for (line, row) in lines.iter().zip(rows?) {
            if let Some((column, label)) = row.label {
                batch
                    .labels
                    .push(&label)
                    .map_err(|error| self.parser.locate(error, line, column))?;
            }
            self.totals = match self.totals {
                Totals::Unseen if row.says_total => Totals::LastRow(line.number),
                Totals::Unseen => Totals::Unseen,
                _ => Totals::Ordinary,
            };
            batch.text_bytes += line.text.len();
        }
        Ok(lines.len())
    }
}

struct Parser {
    shape: header::Shape,
    targets: Vec<Target>,
    features: usize,
    mark: DecimalMark,
}

/// What a row holds beside its features.
#[derive(Default)]
struct Row<'a> {
    label: Option<(usize, Cow<'a, str>)>,
    says_total: bool,
}

impl Parser {
    fn parse_block<'a>(&self, lines: &[Line<'a>], values: &mut [f64]) -> Result<Vec<Row<'a>>> {
        let samples = values.par_chunks_mut(self.features).zip(lines);
        let rows: Vec<_> = samples.map(|(sample, line)| self.parse_row(line, sample)).collect();
        // Collected in two steps, so that the error is the first in the file.
        rows.into_iter().collect()
    }

    fn parse_row<'a>(&self, line: &Line<'a>, sample: &mut [f64]) -> Result<Row<'a>> {
        let mut cells = Cells::new(line.text, self.shape.separator);
        let mut row = Row::default();
        for (column, &target) in self.targets.iter().enumerate() {
            if let (Target::Feature(feature), DecimalMark::Point) = (target, self.mark)
                && let Some(value) = cells.plain_number()
            {
                sample[feature] = value;
                continue;
            }
            let cell = cells.next().ok_or_else(|| self.ragged(line))?;
            if let Target::Feature(feature) = target {
                let value = number(&cell, self.mark);
                sample[feature] = value.ok_or_else(|| self.not_a_number(&cell, line, column))?;
                continue;
            }
            row.says_total |=
                ["total", "totals", "grand total"].iter().any(|w| cell.eq_ignore_ascii_case(w));
            if target == Target::Label {
                row.label = Some((column, cell));
            }
        }
        if cells.any(|cell| !cell.is_empty()) { Err(self.ragged(line)) } else { Ok(row) }
    }

    /// Whether some feature has a comma that cannot be separating thousands. Semicolons are
    /// used where the comma is the decimal mark, so there any comma counts.
    fn has_decimal_commas(&self, lines: &[Line]) -> bool {
        let separator = self.shape.separator;
        let cells = lines.iter().flat_map(|line| separator.split(line.text).zip(&self.targets));
        cells.filter(|(_, target)| matches!(target, Target::Feature(_))).any(|(cell, _)| {
            number(&cell, DecimalMark::Point).is_none()
                && number(&cell, DecimalMark::Comma).is_some()
                && (separator == Separator::Byte(b';') || !may_be_thousands(&cell))
        })
    }

    fn locate(&self, error: Error, line: &Line, column: usize) -> Error {
        let name = self.shape.names.as_ref().map(|names| names[column].as_str());
        error.at_line(line.number).at_column(column, name)
    }

    #[cold]
    fn ragged(&self, line: &Line) -> Error {
        let found = self.shape.separator.split(line.text).count();
        let cells = if found == 1 { "cell" } else { "cells" };
        let other =
            if self.shape.names.is_some() { "the header has" } else { "the other rows have" };
        error!(Malformed, "this row has {found} {cells}, but {other} {}", self.targets.len())
            .at_line(line.number)
    }

    #[cold]
    fn not_a_number(&self, cell: &str, line: &Line, column: usize) -> Error {
        let text = quoted(cell);
        let ungrouped = cell.replace([',', '.', ' ', '\'', '\u{a0}', '\u{202f}'], "");
        let cause = if cell.is_empty() {
            "the cell is empty; fill it in, delete the row, or leave the column out with --ignore"
                .into()
        } else if is_missing(cell) || cell.parse::<f64>().is_ok_and(f64::is_infinite) {
            format!("{text} is not a finite number; fill it in, or delete the row")
        } else if may_be_thousands(cell) {
            format!(
                "the comma in {text} could mark decimals or thousands; save the numbers with a decimal point and no thousands separator"
            )
        } else if is_number(cell) {
            format!(
                "{text} has another decimal mark than the other numbers; use either points or commas, and no thousands separator"
            )
        } else if is_number(&ungrouped) {
            format!("{text} is not a number; if it has thousands separators, save it without them")
        } else if self.shape.numeric.get(column) != Some(&true) {
            format!(
                "{text} is not a number; name a column of text with --label, or leave it out with --ignore"
            )
        } else if line.number != self.shape.first_line {
            format!("{text} is not a number")
        } else if self.shape.names.is_some() {
            format!(
                "{text} is not a number; if this is a second header row or a row of units, delete it"
            )
        } else {
            format!("{text} is not a number; if this row is the header, pass --header yes")
        };
        self.locate(error!(Malformed, "{cause}"), line, column)
    }
}
