//! Parses the rows of a delimited table, in parallel, straight into the samples' memory.

use super::cells::{
    Cells, DecimalMark, Separator, is_missing, is_number, may_be_thousands, number,
};
use super::header;
use super::lines::{Line, Lines, Rows};
use crate::columns::{Columns, Target};
use crate::error::{Error, Result, error, quoted};
use crate::labels::LabelsBuilder;
use crate::memory::grow_in_parallel;
use crate::options::ReadOptions;
use crate::source::{Batch, Opened, Source};
use rayon::prelude::*;

/// The share of a block that one thread takes at a time.
const VALUES_PER_RUN: usize = 4096;
const TWO_TO_THE_52: f64 = (1u64 << 52) as f64;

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
    let parser = Parser {
        shape,
        streaks: streaks(&targets),
        targets,
        features: layout.features,
        mark: DecimalMark::Point,
        mark_is_known: false,
        totals: Totals::Unseen,
    };
    Ok((Box::new(Table { lines, parser }), layout))
}

fn streaks(targets: &[Target]) -> Vec<usize> {
    let follows = |a: &Target, b: &Target| matches!((a, b), (Target::Feature(a), Target::Feature(b)) if a + 1 == *b);
    targets.chunk_by(follows).flat_map(|streak| (1..=streak.len()).rev()).collect()
}

struct Table {
    lines: Lines,
    parser: Parser,
}

/// A row called "Total" is a sample only if other rows follow it or share the name.
enum Totals {
    Unseen,
    LastRow(usize),
    Ordinary,
}

impl Source for Table {
    fn append(&mut self, count: usize, batch: &mut Batch) -> Result<usize> {
        self.lines.with_rows(count, |lines| self.parser.append(lines, batch).map(|()| lines.len()))
    }
}

struct Parser {
    shape: header::Shape,
    targets: Vec<Target>,
    /// From each column on, how many columns are consecutive features.
    streaks: Vec<usize>,
    features: usize,
    mark: DecimalMark,
    /// False while every value so far has been a whole number.
    mark_is_known: bool,
    totals: Totals,
}

/// What a run of rows holds beside its features.
#[derive(Default)]
struct Run {
    labels: LabelsBuilder,
    /// The lines of the rows called "Total".
    totals: Vec<usize>,
    has_fractions: bool,
    bytes: usize,
}

impl Parser {
    fn append(&mut self, lines: Rows, batch: &mut Batch) -> Result<()> {
        let Some(last) = lines.iter().next_back() else {
            let Totals::LastRow(line) = self.totals else { return Ok(()) };
            return Err(error!(Malformed, "the last row holds totals, not a sample; delete it")
                .at_line(line));
        };
        let values = grow_in_parallel(&mut batch.values, lines.len() * self.features)?;
        let mut runs = self.parse_block(lines, values);
        if runs.is_err() && !self.mark_is_known && self.has_decimal_commas(lines) {
            (self.mark, self.mark_is_known) = (DecimalMark::Comma, true);
            runs = self.parse_block(lines, values);
        }
        let mut totals = Vec::new();
        for run in runs? {
            batch.labels.merge(run.labels)?;
            batch.text_bytes += run.bytes;
            self.mark_is_known |= run.has_fractions;
            totals.extend(run.totals);
        }
        self.totals = match (&self.totals, &totals[..]) {
            (Totals::Unseen, []) => Totals::Unseen,
            (Totals::Unseen, &[line]) if line == last.number => Totals::LastRow(line),
            _ => Totals::Ordinary,
        };
        Ok(())
    }

    fn parse_block(&self, lines: Rows, values: &mut [f64]) -> Result<Vec<Run>> {
        let rows = VALUES_PER_RUN.div_ceil(self.features);
        let runs = lines.par_chunks(rows).zip(values.par_chunks_mut(rows * self.features));
        let runs: Vec<_> = runs.map(|(lines, values)| self.parse_run(lines, values)).collect();
        // Collected in two steps, so that the error is the first in the file.
        runs.into_iter().collect()
    }

    fn parse_run(&self, lines: Rows, values: &mut [f64]) -> Result<Run> {
        let mut run = Run::default();
        for (line, sample) in lines.iter().zip(values.chunks_exact_mut(self.features)) {
            self.parse_row(&line, sample, &mut run)?;
            run.bytes += line.text.len();
        }
        // Adding and removing 2^52 rounds to a whole number, without a call or a branch.
        let is_fraction = |size: f64| (size + TWO_TO_THE_52) - TWO_TO_THE_52 != size;
        run.has_fractions =
            !self.mark_is_known && values.iter().fold(false, |any, v| any | is_fraction(v.abs()));
        Ok(run)
    }

    fn parse_row(&self, line: &Line, sample: &mut [f64], run: &mut Run) -> Result<()> {
        let mut cells = Cells::new(line.text, self.shape.separator);
        let mut column = 0;
        while let Some(&target) = self.targets.get(column) {
            if let Target::Feature(feature) = target {
                let values = &mut sample[feature..][..self.streaks[column]];
                let count = cells.plain_numbers(line.padded, self.mark, values);
                if count > 0 {
                    column += count;
                    continue;
                }
            }
            let cell = cells.next().ok_or_else(|| self.ragged(line))?;
            if let Target::Feature(feature) = target {
                let value = number(&cell, self.mark);
                sample[feature] = value.ok_or_else(|| self.not_a_number(&cell, line, column))?;
            } else if ["total", "totals", "grand total"]
                .iter()
                .any(|word| cell.eq_ignore_ascii_case(word))
            {
                run.totals.push(line.number);
            }
            if target == Target::Label {
                run.labels.push(&cell).map_err(|error| self.locate(error, line, column))?;
            }
            column += 1;
        }
        if cells.any(|cell| !cell.is_empty()) { Err(self.ragged(line)) } else { Ok(()) }
    }

    /// Whether some feature has a comma that cannot be separating thousands. Semicolons are
    /// used where the comma is the decimal mark, so there any comma counts.
    fn has_decimal_commas(&self, lines: Rows) -> bool {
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
