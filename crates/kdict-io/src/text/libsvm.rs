//! LIBSVM's sparse text: a label, then `index:value` pairs.

use super::cells::{DecimalMark, number};
use super::lines::{Line, Lines, Rows};
use crate::error::{Result, bail, error, quoted};
use crate::labels::is_digits;
use crate::layout::Layout;
use crate::limits::{Budget, check_width};
use crate::memory::grow;
use crate::options::ReadOptions;
use crate::source::{Batch, Opened, Source};
use rayon::prelude::*;

/// A row's label, if it has one, and its pairs.
fn tokens(row: &str) -> (Option<&str>, impl Iterator<Item = &str>) {
    let tokens = row.split_ascii_whitespace().enumerate();
    let mut tokens =
        tokens.take_while(|(i, token)| *i == 0 || !token.starts_with('#')).map(|t| t.1).peekable();
    let label = tokens.next_if(|token| !is_pair(token));
    (label, tokens.filter(|token| !token.starts_with("qid:")))
}

fn is_pair(token: &str) -> bool {
    token
        .split_once(':')
        .is_some_and(|(index, value)| is_digits(index) && !value.contains([':', ',', ';']))
}

pub(super) fn recognises(opening: &[Line], options: &ReadOptions) -> bool {
    let rows = || opening.iter().filter(|line| !line.is_comment());
    let (pairs, others): (Vec<_>, Vec<_>) =
        rows().flat_map(|line| tokens(line.text).1.take(4)).partition(|token| is_pair(token));
    // Rows of zeros are bare labels, which only the model tells from a table of one column.
    let expected = options
        .layout
        .as_ref()
        .is_some_and(|layout| layout.libsvm_base.is_some() && layout.features > 1);
    let bare = rows().all(|line| !line.text.trim().contains([' ', '\t', ',', ';', '|']));
    pairs.len() > others.len() || (expected && bare)
}

pub(super) fn open(mut lines: Lines, options: &ReadOptions) -> Result<Opened> {
    // The label always comes first, so saying so is no mistake.
    let allowed: &[&str] =
        if options.label.as_deref() == Some("first") { &["--label"] } else { &[] };
    options.allow_only(allowed, "a LIBSVM file")?;
    let labelled =
        lines.opening()?.iter().any(|line| !line.is_comment() && tokens(line.text).0.is_some());
    if !labelled && options.needs_own_labels() {
        bail!(Options, "the rows have no labels; give --labels FILE");
    }
    let mut layout = options.layout.clone().unwrap_or_default();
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
    Ok((Box::new(Libsvm { lines, base, features: layout.features, labelled }), layout))
}

/// Finds the lowest and highest index, and keeps the text to be read a second time.
fn survey(mut lines: Lines, budget: Budget) -> Result<(Lines, [usize; 2])> {
    let (mut text, mut count, mut number) = (Vec::new(), 0, 1);
    let [mut lowest, mut highest] = [usize::MAX, 0];
    let mut take = |block: Rows| {
        for line in block.iter() {
            for token in tokens(line.text).1 {
                let (index, _) = split_pair(token).map_err(|error| error.at_line(line.number))?;
                check_width(index).map_err(|error| error.at_line(line.number))?;
                [lowest, highest] = [lowest.min(index), highest.max(index)];
            }
            // Each row stays on its line, for the sake of messages.
            grow(&mut text, line.number - number)?.fill(b'\n');
            grow(&mut text, line.text.len())?.copy_from_slice(line.text.as_bytes());
            number = line.number;
        }
        count += block.len();
        budget.check(count, highest)?;
        budget.check_held(text.len())?;
        Ok(block.len())
    };
    while lines.with_rows(usize::MAX, &mut take)? > 0 {}
    Ok((Lines::new(Box::new(std::io::Cursor::new(text))), [lowest, highest]))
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
    fn append(&mut self, count: usize, batch: &mut Batch) -> Result<usize> {
        self.lines.with_rows(count, |lines| {
            let samples = grow(&mut batch.values, lines.len() * self.features)?;
            let lines: Vec<_> = lines.iter().collect();
            let samples = samples.par_chunks_mut(self.features).zip(&lines);
            let labels: Vec<_> =
                samples.map(|(sample, line)| parse_row(line.text, self.base, sample)).collect();
            for (line, label) in lines.iter().zip(labels) {
                let label = label.map_err(|error| error.at_line(line.number))?;
                if self.labelled {
                    batch.labels.push(label).map_err(|error| error.at_line(line.number))?;
                }
                batch.text_bytes += line.text.len();
            }
            Ok(lines.len())
        })
    }
}

fn parse_row<'a>(row: &'a str, base: usize, sample: &mut [f64]) -> Result<&'a str> {
    let (label, pairs) = tokens(row);
    let last = base + sample.len() - 1;
    for token in pairs {
        let (index, value) = split_pair(token)?;
        let Some(slot) = index.checked_sub(base).and_then(|feature| sample.get_mut(feature)) else {
            bail!(Mismatch, "index {index} is outside the model's features, {base} to {last}");
        };
        if *slot != 0.0 {
            bail!(Malformed, "index {index} appears twice");
        }
        *slot = number(value, DecimalMark::Point).ok_or_else(|| {
            error!(Malformed, "the value in {} is not a finite number", quoted(token))
        })?;
    }
    Ok(label.unwrap_or_default())
}
