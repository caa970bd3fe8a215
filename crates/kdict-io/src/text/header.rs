//! Finds where a table starts: its title rows, its header and its first sample.
//!
//! A wrong guess that drops a sample would be silent, so a row in doubt is an error.

use super::body::{Body, Row, window};
use super::cells::Separator;
use super::lines::Line;
use crate::columns::{Fallback, LABEL_NAMES, folded};
use crate::error::{Result, bail, error};
use crate::options::ReadOptions;
use foldhash::{HashMap, HashSet};
use kdict_data::{ColumnKind, Look, any_number, is_digits};

/// This many numbers rise or fall together by a chance of 1 in 240 million.
const STEADY_NAMES: usize = 12;
/// With fewer rows below, nothing can be said of how the first differs from them.
const FEWEST_BELOW: usize = 4;
/// In a column of categories, at most one cell in this many is the only one of its kind.
const RARELY: usize = 20;

/// Where a table's samples and their names are.
pub(super) struct Start {
    /// The header's line, and a name for every column, empty where it has none.
    pub header: Option<(usize, Vec<String>)>,
    pub first_line: usize,
    pub width: usize,
    /// The columns of a row index, and other unnamed ones at the left edge.
    pub margins: Vec<usize>,
    pub fallback: Fallback,
}

pub(super) fn detect(lines: &[Line], body: &Body, options: &ReadOptions) -> Result<Start> {
    let rows = window(lines.iter().copied().filter(|line| !body.is_comment(line)));
    let rows: Vec<_> = rows.into_iter().map(|line| Row::new(line, body.separator)).collect();
    let table = Opening { rows: &rows, body, options };
    let header = match options.header {
        Some(false) => None,
        _ if body.has_values() => table.header_above_values()?,
        _ => table.header_above_texts()?,
    };
    let start = header
        .map_or_else(|| rows.iter().take_while(|row| table.is_title(row)).count(), |at| at + 1);
    let samples = &rows[start..];
    let Some(first_line) = samples.first().map(|row| row.line.number) else {
        let line = rows.last().map_or(0, |row| row.line.number);
        bail!(Malformed, "there are no samples: found no row of them below line {line}");
    };
    let commented = header.is_none().then(|| table.commented_header(lines, first_line)).flatten();
    let header = header.map(|at| &rows[at]).or(commented.as_ref()).map(|row| {
        let mut names: Vec<_> = row.cells.iter().map(|cell| cell.to_string()).collect();
        if table.lacks_row_names(row, samples) {
            names.insert(0, String::new());
        }
        // A mismatch with the rows is left to the parser, which names the first that differs.
        names.truncate(row.extent().max(body.width));
        (row.line.number, names)
    });
    let names = header.as_ref().map(|(_, names)| &names[..]);
    // In a later file with no header, an empty column may be a feature whose cells are all missing.
    let needed = options.layout.as_ref().map_or(0, |layout| layout.features);
    let width = names.map_or(body.width.max(needed.min(body.cells)), <[_]>::len);
    let margins = margins(names, samples, width, needed);
    Ok(Start { fallback: fallback(names, samples), header, first_line, width, margins })
}

/// A row index has no name, or pandas' `Unnamed: 0`. Unnamed text that repeats is data.
fn margins(names: Option<&[String]>, samples: &[Row], width: usize, needed: usize) -> Vec<usize> {
    let cells = |column| samples.iter().map(move |row| row.cell(column));
    let Some(names) = names else {
        let is_blank = |&column: &usize| samples.len() > 2 && cells(column).all(str::is_empty);
        return (0..width.saturating_sub(needed.max(1))).take_while(is_blank).collect();
    };
    let unnamed = |name: &str| name.is_empty() || name.starts_with("Unnamed: ");
    let leading = names.iter().take_while(|name| unnamed(name)).count();
    let is_index = |&column: &usize| {
        let texts = cells(column).filter(|cell| Look::of(cell) == Look::Text);
        names[column].starts_with("Unnamed: 0") || (column < leading && !repeats(texts))
    };
    (0..width).filter(is_index).collect()
}

/// A column called `y` is a coordinate if it has fractions, or there is also an `x`.
fn fallback(names: Option<&[String]>, samples: &[Row]) -> Fallback {
    let called = |name| names?.iter().position(|other| folded(other) == name);
    let is_coordinate = called("y").is_some_and(|y| {
        let cells =
            samples.iter().map(|row| row.cell(y)).filter(|cell| Look::of(cell) != Look::Missing);
        let values: Option<Vec<_>> = cells.map(any_number).collect();
        values.is_some_and(|v| called("x").is_some() || v.iter().any(|value| value.fract() != 0.0))
    });
    if is_coordinate { Fallback::YIfRequired } else { Fallback::Y }
}

struct Opening<'a> {
    rows: &'a [Row<'a>],
    body: &'a Body,
    options: &'a ReadOptions,
}

impl<'a> Opening<'a> {
    /// The header has text where the samples have numbers or dates. Of several such rows, it is the
    /// one that names a label column or has the most names.
    fn header_above_values(&self) -> Result<Option<usize>> {
        let rows = self.rows;
        let first = rows.iter().position(|row| self.is_plain_sample(row)).unwrap_or(rows.len());
        let score = |&at: &usize| {
            let distinct: HashSet<_> =
                rows[at].cells.iter().filter(|cell| !cell.is_empty()).collect();
            (self.fits(&rows[at]), self.has_known_name(at), distinct.len())
        };
        let named = (0..first).rev().filter(|&at| self.may_be_header(at)).max_by_key(score);
        if named.is_some_and(|at| {
            self.fits(&rows[at])
                || at + 1 == first && self.lacks_row_names(&rows[at], &rows[first..])
        }) {
            return Ok(named);
        }
        let Some(top) = rows.iter().position(|row| !self.is_title(row) && self.fits(row)) else {
            return Ok(named);
        };
        let forced = self.options.header == Some(true) && named.is_none();
        Ok(if forced || self.has_numbers_as_names(top)? { Some(top) } else { named })
    }

    /// In a table of text alone, a sample's cells come again below it, and a header's do not.
    fn header_above_texts(&self) -> Result<Option<usize>> {
        let mut full = (0..self.rows.len()).filter(|&at| self.is_well_filled(&self.rows[at]));
        let Some(top) = full.clone().find(|&at| self.fits(&self.rows[at])) else { return Ok(None) };
        let named = full.find(|&at| {
            at <= top + FEWEST_BELOW && (self.has_known_name(at) || self.has_model_names(at))
        });
        let (row, below) = (&self.rows[top], &self.rows[top + 1..]);
        let recurring = self.recurring(top);
        let is_closed = |column: usize| {
            let mut counts = HashMap::<_, usize>::default();
            below.iter().for_each(|row| *counts.entry(row.cell(column)).or_default() += 1);
            below.len() >= FEWEST_BELOW
                && RARELY * counts.values().filter(|&&n| n == 1).count() <= below.len()
        };
        match named {
            Some(_) => Ok(named),
            None if self.options.header == Some(true) => Ok(Some(top)),
            None if 2 * recurring >= row.filled() => Ok(None),
            None if recurring == 0 && (below.is_empty() || (0..self.body.width).any(is_closed)) => {
                Ok(Some(top))
            }
            None => self.in_doubt(row).map(|_| None),
        }
    }

    /// NumPy writes its header as a comment, and a first name such as `# of rooms` makes one.
    fn commented_header(&self, lines: &[Line<'a>], first_line: usize) -> Option<Row<'a>> {
        let above = lines.iter().take_while(|line| line.number < first_line);
        let line = *above.filter(|line| line.text.starts_with('#')).last()?;
        let spaced = self.body.separator == Separator::Spaces;
        let row =
            Row::new(Line { text: &line.text[usize::from(spaced)..], ..line }, self.body.separator);
        let is_header =
            self.fits(&row) && row.filled() == row.extent() && row.count(Look::Number) == 0;
        (is_header && self.options.header != Some(false)).then_some(row)
    }

    fn fits(&self, row: &Row) -> bool {
        row.cells.len() >= self.body.width && row.extent() <= self.body.cells
    }

    fn is_well_filled(&self, row: &Row) -> bool {
        let lacks_corner =
            row.cell(0).is_empty() && self.body.looks.first() != Some(&Look::Missing);
        2 * (row.filled() + usize::from(lacks_corner)) > self.body.used()
    }

    /// Export details such as `Rows,150,,` have a number too, but only two cells.
    fn is_plain_sample(&self, row: &Row) -> bool {
        let (like, unlike) = self.body.agreement(row);
        let is_detail = self.body.used() > 2 && row.filled() <= 2 && row.starts_with_text();
        self.fits(row) && self.is_well_filled(row) && like > unlike && !is_detail
    }

    /// Whether a row above a table with no header is no sample, not even a damaged one.
    fn is_title(&self, row: &Row) -> bool {
        let mut words =
            row.line.text.split([' ', '\t', ';', ',', '|']).filter(|word| !word.is_empty());
        let numbers = row.count(Look::Number);
        let is_prose = match self.body.separator {
            Separator::Spaces => 2 * numbers <= row.filled(),
            Separator::Byte(_) => numbers == 0 || (row.filled() == 2 && numbers == 1),
        };
        let is_lone = row.filled() == 1 && self.body.used() > 1 && row.starts_with_text();
        is_prose && (is_lone || !self.fits(row)) && !words.all(|word| any_number(word).is_some())
    }

    fn may_be_header(&self, at: usize) -> bool {
        let row = &self.rows[at];
        let (like, unlike) = self.body.agreement(row);
        // One stray does not make a header of a row whose other cells are categories.
        let is_named = unlike > like && (unlike > 1 || self.recurring(at) < 2);
        // Any title has several words, so among spaces only the width tells a header.
        let near = self.body.separator != Separator::Spaces && row.filled() > 1;
        let is_short = row.count(Look::Text) == row.cells.len()
            && self.lacks_row_names(row, &self.rows[at + 1..]);
        is_short || (is_named && self.is_well_filled(row) && (near || self.fits(row)))
    }

    /// R writes row names with no cell in the header. They are distinct, and no fractions.
    fn lacks_row_names(&self, header: &Row, samples: &[Row]) -> bool {
        let names = || samples.iter().map(|row| row.cell(0));
        header.cells.len() + 1 == self.body.width
            && (header.cells.len() > 1 || header.line.text.starts_with('"'))
            && samples.first().is_some_and(|first| first.line.number == header.line.number + 1)
            && names().all(|name| is_digits(name) || Look::of(name) != Look::Number)
            && !repeats(names())
    }

    /// How many of a row's texts come again in their columns, or are a model's categories.
    fn recurring(&self, at: usize) -> usize {
        let kinds = self.options.layout.iter().flat_map(|layout| layout.schema.kinds());
        let is_category = |cell: &str| {
            kinds
                .clone()
                .any(|kind| matches!(kind, ColumnKind::Category(known) if known.value(cell) >= 0.0))
        };
        let cells =
            self.rows[at].cells.iter().enumerate().filter(|(_, cell)| Look::of(cell) == Look::Text);
        cells
            .filter(|(column, cell)| {
                self.rows[at + 1..].iter().any(|row| row.cell(*column) == **cell)
                    || is_category(cell)
            })
            .count()
    }

    /// Whether a cell is a label column's name or one that an option gives, and is not a label.
    fn has_known_name(&self, at: usize) -> bool {
        let remembered = self.options.layout.iter().filter_map(|layout| layout.label_name());
        let known = self.options.named_columns().chain(remembered).chain(LABEL_NAMES);
        let known: Vec<_> = known
            .filter(|name| !["first", "last", "none", "all"].contains(name))
            .map(folded)
            .collect();
        self.rows[at].cells.iter().enumerate().any(|(column, cell)| {
            let below = self.rows[at + 1..].iter().map(|row| row.cell(column));
            Look::of(cell) == Look::Text && known.contains(&folded(cell)) && !is_among(cell, below)
        })
    }

    /// Whether a row has the name of each of a model's features. Numbers must be in their order.
    fn has_model_names(&self, at: usize) -> bool {
        let cells = &self.rows[at].cells;
        let (mut ordered, all) =
            (cells.iter(), cells.iter().map(|cell| folded(cell)).collect::<HashSet<_>>());
        let wanted = self.options.layout.as_ref().and_then(|layout| layout.feature_names());
        wanted.is_some_and(|wanted| {
            wanted.into_iter().all(|name| match Look::of(name) {
                Look::Number => ordered.any(|cell| cell == name),
                _ => all.contains(&folded(name)),
            })
        })
    }

    /// Whether a row of numbers is a header, such as pandas' `0,1,2`, wavelengths or years.
    fn has_numbers_as_names(&self, at: usize) -> Result<bool> {
        let (row, below) = (&self.rows[at], &self.rows[at + 1..]);
        let numbers =
            |row: &Row| row.cells.iter().filter_map(|cell| any_number(cell)).collect::<Vec<_>>();
        let is_steady =
            |values: &[f64]| values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b);
        let values = numbers(row);
        if values.is_empty() || below.is_empty() {
            return Ok(false);
        }
        let counts_from = |values: &[f64], first: f64| {
            values.iter().zip(0..).all(|(&v, i)| v == first + f64::from(i))
        };
        let digits = row.cells.iter().filter(|cell| is_digits(cell)).count() == values.len();
        let counts = digits && counts_from(&values, 0.0);
        let has_fractions = |row: &Row| {
            row.cells.iter().any(|c| c.contains(['.', ',']) && Look::of(c) == Look::Number)
        };
        let above_other_cells =
            below.len() >= FEWEST_BELOW && values.len() > 1 && below.iter().all(has_fractions)
                || self
                    .body
                    .looks
                    .iter()
                    .zip(&row.cells)
                    .any(|(&look, cell)| look == Look::Text && is_digits(cell));
        let (steady, named) = (is_steady(&values), self.has_known_name(at));
        let alone = !below.iter().any(|row| is_steady(&numbers(row)));
        if (steady && named)
            || (values.len() > 1 && self.has_model_names(at))
            || (counts && (above_other_cells || (row.cell(0).is_empty() && values.len() > 1)))
            || (steady && alone && values.len() >= STEADY_NAMES)
        {
            return Ok(true);
        }
        let are_years = |values: &[f64]| {
            values.len() > 1
                && (1900.0..2100.0).contains(&values[0])
                && counts_from(values, values[0])
        };
        let years = digits && are_years(&values) && !are_years(&numbers(&below[0]));
        let stands_out = below.len() >= FEWEST_BELOW
            && (counts || (steady && values.len() > 2 && is_far(row, below)));
        if named || years || stands_out || (counts && alone && values.len() > 3) {
            self.in_doubt(row)
        } else {
            Ok(false)
        }
    }

    fn in_doubt(&self, row: &Row) -> Result<bool> {
        self.options.header.ok_or_else(|| {
            error!(
                Options,
                "this row could be a header or a sample; say which with --header yes or --header no"
            )
            .at_line(row.line.number)
        })
    }
}

/// Whether each of a row's numbers is further from those below it than they are from each other.
fn is_far(row: &Row, below: &[Row]) -> bool {
    row.cells.iter().enumerate().all(|(column, cell)| {
        let values = below.iter().filter_map(|row| any_number(row.cell(column)));
        let (low, high) =
            values.fold((f64::INFINITY, f64::NEG_INFINITY), |(l, h), v| (l.min(v), h.max(v)));
        any_number(cell).is_none_or(|value| (low - value).max(value - high) > high - low)
    })
}

fn repeats<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::default();
    cells.any(|cell| !seen.insert(cell))
}

/// Whether a word such as `class` is one of the labels below it, and so not their column's name.
pub(super) fn is_among<'a>(word: &str, mut labels: impl Iterator<Item = &'a str>) -> bool {
    labels.any(|label| label == word || matches!((word, label), ("y", "n") | ("Y", "N")))
}
