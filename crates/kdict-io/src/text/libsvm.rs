//! LIBSVM's sparse text: a label, then `index:value` pairs. A line ends at its first `#`.

use super::lines::{Line, Lines, Quotes, Rows, Step};
use super::slots::{Run, parse_runs, store};
use crate::batch::{Batch, LABELS};
use crate::error::{Result, bail, error, quoted};
use crate::input::Stream;
use crate::layout::Layout;
use crate::limits::{Budget, check_width};
use crate::memory::grow;
use crate::options::{Has, ReadOptions};
use crate::plan::{LabelForm, Plan};
use crate::report::Report;
use crate::source::{Opened, Source};
use kdict_data::{DecimalMark, is_digits};

/// The lines that are looked at to tell the format.
const OPENING_ROWS: usize = 200;

fn content(row: &str) -> &str {
    row.split('#').next().unwrap_or(row).trim_ascii()
}

fn choose(line: &Line) -> Step {
    if content(line.text).is_empty() { Step::Pass } else { Step::Take }
}

/// A row's label, if it has one, and its pairs.
fn tokens(row: &str) -> (Option<&str>, impl Iterator<Item = &str>) {
    let mut tokens = content(row).split_ascii_whitespace().peekable();
    let label = tokens.next_if(|token| !is_pair(token));
    (label, tokens.filter(|token| !token.starts_with("qid:")))
}

fn is_pair(token: &str) -> bool {
    token
        .split_once(':')
        .is_some_and(|(index, value)| is_digits(index) && !value.contains([':', ',', ';']))
}

pub(super) fn recognises<'a>(lines: impl Iterator<Item = &'a str>, options: &ReadOptions) -> bool {
    let rows: Vec<_> =
        lines.map(content).filter(|row| !row.is_empty()).take(OPENING_ROWS).collect();
    // A table's date and time, as in `1,2024-01-31 12:30`, are no label and pair.
    let pairs = |row| {
        let (label, pairs) = tokens(row);
        let is_date = label.is_some_and(|label| {
            label.matches(['-', '/', '.']).count() > 1 && label.parse::<f64>().is_err()
        });
        pairs.take(4).map(move |token| is_pair(token) && !is_date)
    };
    let (pairs, others): (Vec<bool>, Vec<bool>) =
        rows.iter().flat_map(|row| pairs(row)).partition(|&is| is);
    // Rows of zeros are bare labels, which only the model tells from a table of one column.
    let expected = options
        .layout
        .as_ref()
        .is_some_and(|layout| layout.libsvm_base.is_some() && layout.features > 1);
    let bare = !rows.is_empty() && rows.iter().all(|row| !row.contains([' ', '\t', ',', ';', '|']));
    let is_table = options.separator.is_some() || rows.first().is_some_and(|row| is_header(row));
    !is_table && (pairs.len() > others.len() || (expected && bare))
}

/// Whether a first row is the names of a table's columns.
fn is_header(row: &str) -> bool {
    row.contains([',', ';', '|', '\t', ' '])
        && !row.contains(':')
        && row.contains(char::is_alphabetic)
}

pub(super) fn open(stream: Stream, options: &ReadOptions) -> Result<Opened> {
    // The label always comes first, so saying so is no mistake.
    let label = options.label.clone().filter(|label| label != "first");
    ReadOptions { label, ..options.clone() }.allow_only(&[Has::Text], "a LIBSVM file")?;
    let mut lines = Lines::new(stream, Quotes::AreText);
    let opening = lines.opening(0)?;
    let labelled = opening.iter().any(|line| tokens(line.text).0.is_some());
    if !labelled && options.needs_own_labels() {
        bail!(Options, "the rows have no labels; give --labels FILE");
    }
    let mut layout = options.layout.clone().unwrap_or_default();
    if !layout.schema.is_numeric() {
        bail!(Mismatch, "the model has categories or dates, which a LIBSVM file cannot hold");
    }
    let base = match layout.libsvm_base {
        Some(base) => base,
        None => {
            let (again, span) = survey(lines, options.budget())?;
            lines = again;
            settle(span, &mut layout)?
        }
    };
    layout.libsvm_base = Some(base);
    let labelled = labelled && options.wants_own_labels();
    let source = Libsvm { lines, base, features: layout.features, labelled };
    Ok((Box::new(source), Plan::without_columns(layout, LabelForm::Numbers)))
}

/// Finds the lowest and highest index, and keeps the text to be read a second time.
fn survey(mut lines: Lines, budget: Budget) -> Result<(Lines, [usize; 2])> {
    let (mut text, mut count, mut number) = (Vec::new(), 0, 1);
    let [mut lowest, mut highest] = [usize::MAX, 0];
    // The values at index 0, for as long as every row starts with one.
    let mut serials = Some(Vec::new());
    let mut take = |block: Rows| {
        for line in block.iter() {
            for token in tokens(line.text).1 {
                let (index, _) = split_pair(token).map_err(|error| error.at_line(line.number))?;
                check_width(index).map_err(|error| error.at_line(line.number))?;
                [lowest, highest] = [lowest.min(index), highest.max(index)];
            }
            let serial = tokens(line.text)
                .1
                .next()
                .and_then(|pair| pair.strip_prefix("0:")?.parse::<f64>().ok());
            serials = serials.take().zip(serial).map(|(mut serials, serial)| {
                serials.push(serial);
                serials
            });
            // Each row stays on its line, for the sake of messages.
            grow(&mut text, line.number - number)?.fill(b'\n');
            grow(&mut text, line.text.len())?.copy_from_slice(line.text.as_bytes());
            number = line.number;
        }
        count += block.len();
        budget.check(count, highest)?;
        budget.check_held(text.len())
    };
    while lines.with_rows(usize::MAX, choose, &mut take)? > 0 {}
    if serials.is_some_and(|serials| is_precomputed(serials, highest)) {
        bail!(
            Unsupported,
            "this is LIBSVM's precomputed kernel form, whose index 0 is a serial number; save the kernel matrix as CSV or .npy"
        );
    }
    Ok((Lines::new(Box::new(std::io::Cursor::new(text)), Quotes::AreText), [lowest, highest]))
}

/// In the precomputed form, each row starts with a different one of the matrix's column numbers.
fn is_precomputed(mut serials: Vec<f64>, columns: usize) -> bool {
    serials.sort_by(f64::total_cmp);
    let is_column = |serial: &f64| serial.fract() == 0.0 && (1.0..=columns as f64).contains(serial);
    // A few rows of many features may pass for a part of a matrix by chance.
    let is_most = serials.len() > 1 && 2 * serials.len() > columns;
    is_most && serials.iter().all(is_column) && serials.is_sorted_by(|a, b| a < b)
}

/// Decides the index of the first feature and, unless a model has fixed it, the width.
fn settle([lowest, highest]: [usize; 2], layout: &mut Layout) -> Result<usize> {
    let base = usize::from(lowest > 0);
    if layout.features == 0 {
        layout.features = (highest + 1 - base).max(1);
    } else if base == 1 && highest < layout.features {
        bail!(
            Mismatch,
            "the indices could count from 0 or from 1, and the model was not fitted on a LIBSVM \
             file; write 0:0 or {}:0 in one row to show which",
            layout.features
        );
    }
    Ok(base)
}

fn split_pair(token: &str) -> Result<(usize, &str)> {
    let pair = token.split_once(':').and_then(|(index, value)| Some((index.parse().ok()?, value)));
    pair.ok_or_else(|| error!(Malformed, "{} is not an index:value pair", quoted(token)))
}

struct Libsvm {
    lines: Lines,
    base: usize,
    features: usize,
    labelled: bool,
}

impl Source for Libsvm {
    fn append(&mut self, count: usize, batch: &mut Batch, _: &mut Report) -> Result<usize> {
        let Self { base, features, labelled, .. } = *self;
        let parse_run = |lines: Rows, values: &mut [f64]| {
            let mut run = Run::default();
            for (line, sample) in lines.iter().zip(values.chunks_exact_mut(features)) {
                let label = parse_row(line.text, base, sample)
                    .map_err(|error| error.at_line(line.number))?;
                if labelled {
                    run.sides.at(LABELS).push(label);
                }
            }
            Ok(run)
        };
        self.lines.with_rows(count, choose, |lines| {
            let runs =
                parse_runs(lines, grow(&mut batch.values, lines.len() * features)?, parse_run)?;
            store(&runs, lines, batch);
            Ok(())
        })
    }
}

fn parse_row<'a>(row: &'a str, base: usize, sample: &mut [f64]) -> Result<&'a str> {
    let (label, pairs) = tokens(row);
    if let Some(label) = label.filter(|label| label.contains(',')) {
        bail!(Unsupported, "{} is several labels; multi-label data is not read", quoted(label));
    }
    let last = base + sample.len() - 1;
    for token in pairs {
        let (index, value) = split_pair(token)?;
        let Some(slot) = index.checked_sub(base).and_then(|feature| sample.get_mut(feature)) else {
            bail!(Mismatch, "index {index} is outside the model's features, {base} to {last}");
        };
        if *slot != 0.0 {
            bail!(Malformed, "index {index} appears twice");
        }
        *slot = DecimalMark::Point.number(value).ok_or_else(|| {
            error!(Malformed, "the value in {} is not a finite number", quoted(token))
        })?;
    }
    Ok(label.unwrap_or_default())
}
