//! Finds where a table starts: its title rows, its header and its first sample.
//!
//! A wrong guess that drops a sample would be silent, and one that keeps a title is not.
//! So a row in doubt counts as data, and the parser reports what is wrong with it.

use super::cells::{Separator, any_number, is_missing, is_number};
use super::lines::Line;
use crate::columns::{LABEL_NAMES, folded};
use crate::error::{Result, bail, error};
use crate::labels::is_digits;
use crate::limits::check_width;
use crate::options::ReadOptions;
use std::{borrow::Cow, collections::HashSet};

/// What the opening rows tell about a table.
pub(super) struct Shape {
    pub separator: Separator,
    /// A name for every column, empty where the header has none.
    pub names: Option<Vec<String>>,
    /// Whether each column counts, being neither a row index nor empty and unnamed.
    pub real: Vec<bool>,
    /// Whether each column holds mostly numbers.
    pub numeric: Vec<bool>,
    /// The line that the samples start on or after.
    pub first_line: usize,
    pub y_is_coordinate: bool,
}

struct Row<'a> {
    cells: Vec<Cow<'a, str>>,
    number: usize,
    comment: bool,
    starts_quoted: bool,
}

impl Row<'_> {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    /// The width without trailing empty cells.
    fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.cells.iter().filter_map(|cell| any_number(cell))
    }

    fn ascends(&self) -> bool {
        self.numbers().is_sorted_by(|a, b| a < b)
    }
}

pub(super) fn detect(opening: &[Line], options: &ReadOptions) -> Result<Shape> {
    let content: Vec<_> = opening.iter().copied().filter(|line| !line.is_comment()).collect();
    let separator = Separator::detect(&content);
    let mut rows = Vec::new();
    for line in opening {
        let text = if line.is_comment() { &line.text[1..] } else { line.text };
        let cells: Vec<_> = separator.split(text).collect();
        check_width(cells.len().saturating_sub(1))?;
        rows.push(Row {
            cells,
            number: line.number,
            comment: line.is_comment(),
            starts_quoted: text.starts_with('"'),
        });
    }
    let (comments, rows): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.comment);
    let table = Opening::new(&rows, separator, options);
    let (header, start) = table.header()?;
    let body = &rows[start..];
    // NumPy writes its header as a comment.
    let header = header.or_else(|| {
        let above =
            comments.iter().rfind(|row| body.first().is_some_and(|b| row.number < b.number));
        above
            .filter(|row| options.header != Some(false) && row.filled() == table.width)
            .filter(|row| row.numbers().next().is_none())
    });
    let names = header.map(|header| table.names(header, body)).transpose()?;
    let width = names.as_ref().map_or(table.width, Vec::len);
    let real = |column: usize| match names.as_ref().map(|names| names[column].as_str()) {
        Some(name) if name.starts_with("Unnamed: 0") => false,
        // Text that repeats is labels, not an index.
        Some("") if column == 0 => repeats(
            body.iter().map(|row| row.cell(0)).filter(|cell| !cell.is_empty() && !is_number(cell)),
        ),
        Some("") => body.iter().any(|row| !row.cell(column).is_empty()),
        Some(_) => true,
        None => {
            column > 0 || width == 1 || body.len() < 3 || body.iter().any(|r| !r.cell(0).is_empty())
        }
    };
    let called = |name| names.as_ref()?.iter().position(|other| other.eq_ignore_ascii_case(name));
    let y_is_coordinate = called("y").is_some_and(|y| {
        let values: Option<Vec<_>> = body.iter().map(|row| any_number(row.cell(y))).collect();
        values.is_some_and(|v| called("x").is_some() || v.iter().any(|value| value.fract() != 0.0))
    });
    Ok(Shape {
        separator,
        real: (0..width).map(real).collect(),
        numeric: table.numeric,
        first_line: body
            .first()
            .map_or(rows.last().map_or(0, |row| row.number + 1), |row| row.number),
        y_is_coordinate,
        names,
    })
}

struct Opening<'a> {
    rows: &'a [Row<'a>],
    separator: Separator,
    options: &'a ReadOptions,
    /// The usual number of cells in a row of samples.
    cells: usize,
    /// The same, less the columns at the end that are always empty.
    width: usize,
    numeric: Vec<bool>,
}

impl<'a> Opening<'a> {
    fn new(rows: &'a [Row<'a>], separator: Separator, options: &'a ReadOptions) -> Self {
        let mut body: Vec<_> = rows.iter().filter(|row| row.numbers().next().is_some()).collect();
        if body.is_empty() {
            body.extend(rows.last());
        }
        let weight = |cells| body.iter().filter(|row| row.cells.len() == cells).count();
        let solid = |row: &Row| 2 * row.numbers().count() > row.filled();
        let usual = body.iter().rev().max_by_key(|row| (weight(row.cells.len()), solid(row)));
        let cells = usual.map_or(0, |row| row.cells.len());
        body.retain(|row| row.cells.len() == cells);
        let width = body.iter().map(|row| row.extent()).max().unwrap_or(0);
        let later = &body[body.len() / 2..];
        let numeric =
            |c| 2 * later.iter().filter(|row| is_number(row.cell(c))).count() >= later.len();
        Self { rows, separator, options, cells, width, numeric: (0..width).map(numeric).collect() }
    }

    /// The header, and the index of the first row of samples.
    fn header(&self) -> Result<(Option<&'a Row<'a>>, usize)> {
        let rows = self.rows;
        let first = rows.iter().position(|row| self.is_sample(row)).unwrap_or(rows.len());
        let score = |&index: &usize| {
            let distinct: HashSet<_> = rows[index].cells.iter().filter(|c| !c.is_empty()).collect();
            (self.has_known_name(index), self.fits(&rows[index]), distinct.len())
        };
        let named =
            (0..first).rev().filter(|&index| self.may_be_header(&rows[index])).max_by_key(score);
        let header = match (self.options.header, named) {
            (Some(false), _) => None,
            (_, Some(index)) if self.has_known_name(index) => Some(index),
            _ if first < rows.len() && self.has_numbers_as_names(first, named.is_some())? => {
                Some(first)
            }
            (Some(true), None) if first < rows.len() => Some(first),
            (_, named) => named,
        };
        let is_title = |row: &Row| {
            let lone = row.extent() == 1 && self.width > 1;
            2 * row.numbers().count() <= row.filled() && (lone || row.cells.len() != self.cells)
        };
        Ok(match header {
            Some(index) => (Some(&rows[index]), index + 1),
            None => (None, rows[..first].iter().take_while(|row| is_title(row)).count()),
        })
    }

    fn is_sample(&self, row: &Row) -> bool {
        // Numbers that are separated in some other way than the rest are no title.
        if row
            .cells
            .iter()
            .flat_map(|cell| cell.split([' ', '\t', ';', ',', '|']))
            .filter(|word| !word.is_empty())
            .all(is_number)
        {
            return true;
        }
        let cells = || (0..self.width).filter(|&c| self.numeric[c]).map(|c| row.cell(c));
        let numbers = cells().filter(|cell| is_number(cell)).count();
        let texts = cells().filter(|cell| !is_number(cell) && !is_missing(cell)).count();
        // A line such as `Rows,150` above the table has a number too, but is short.
        let full = row.cells.len() >= self.width && 2 * row.filled() > self.width;
        if full && row.extent() <= self.cells {
            let note = self.width > 2 && row.filled() == 2 && texts == 1;
            numbers >= texts && cells().next().is_some() && !note
        } else {
            2 * row.numbers().count() > row.filled()
        }
    }

    fn fits(&self, row: &Row) -> bool {
        (self.width..=self.cells).contains(&row.extent())
    }

    fn may_be_header(&self, row: &Row) -> bool {
        let unnamed_index = usize::from(row.cell(0).is_empty());
        let well_filled = 2 * (row.filled() + unnamed_index) > self.width;
        // Any title has several words, so among spaces only the width tells a header.
        let near = self.separator != Separator::Spaces && row.filled() > 1;
        let below = self.rows.iter().filter(|other| other.number > row.number);
        (well_filled && (near || self.fits(row)))
            || (row.extent() + 1 == self.width && has_row_names(below))
    }

    /// Whether a cell is a label column's name, and is not a label itself.
    fn has_known_name(&self, index: usize) -> bool {
        let given = self.options.label.iter().map(String::as_str);
        let remembered = self.options.layout.iter().filter_map(|layout| layout.label_name());
        let mut known: Vec<_> = given.chain(remembered).chain(LABEL_NAMES).map(folded).collect();
        known
            .retain(|name| !is_number(name) && !["first", "last", "none"].contains(&name.as_str()));
        self.rows[index].cells.iter().enumerate().any(|(column, cell)| {
            let below = self.rows[index + 1..].iter().map(|row| row.cell(column));
            !is_number(cell) && known.contains(&folded(cell)) && !is_among(cell, below)
        })
    }

    /// Whether a row of numbers is a header: pandas' `0,1,2`, or wavelengths.
    fn has_numbers_as_names(&self, index: usize, has_rival: bool) -> Result<bool> {
        let (row, below) = (&self.rows[index], &self.rows[index + 1..]);
        let count = row.numbers().count();
        if !self.fits(row) || count == 0 || (has_rival && self.fits(&self.rows[index - 1])) {
            return Ok(false);
        }
        let named = self.has_known_name(index);
        if named && row.ascends() {
            return Ok(true);
        }
        let digits = row.cells.iter().filter(|cell| is_digits(cell)).count() == count;
        let counts = digits && row.numbers().zip(0..).all(|(value, i)| value == f64::from(i));
        let fractions = below.len() >= 4
            && below.iter().all(|r| r.cells.iter().any(|c| is_number(c) && c.contains(['.', ','])));
        let alone = !below.is_empty() && !below.iter().any(Row::ascends);
        if (counts && (row.cell(0).is_empty() || (count >= 2 && fractions)))
            || (count >= 12 && row.ascends() && alone)
        {
            return Ok(true);
        }
        if (named || (counts && count >= 4 && alone)) && self.options.header.is_none() {
            let doubt = error!(
                Options,
                "this row could be a header or a sample; say which with --header yes or --header no"
            );
            return Err(doubt.at_line(row.number));
        }
        Ok(false)
    }

    fn names(&self, header: &Row, body: &[Row]) -> Result<Vec<String>> {
        let mut names: Vec<_> = header.cells.iter().map(|cell| cell.to_string()).collect();
        if body.is_empty() {
            bail!(
                Malformed,
                "there are no samples: found no row of numbers below line {}",
                header.number
            );
        }
        if header.cells.len() + 1 == self.width && has_row_names(body.iter()) {
            names.insert(0, String::new());
        }
        // A mismatch with the rows is left to the parser, which names the first that differs.
        names.truncate(header.extent().max(self.width));
        Ok(names)
    }
}

/// Whether the rows start with names, which R writes with no cell in the header: quoted and
/// distinct, or 1, 2, 3…
fn has_row_names<'a>(rows: impl Iterator<Item = &'a Row<'a>>) -> bool {
    let rows: Vec<_> = rows.collect();
    let names = || rows.iter().map(|row| row.cell(0));
    let quoted = rows.iter().all(|row| row.starts_quoted) && !repeats(names());
    rows.len() > 1 && (quoted || names().zip(1..).all(|(name, i)| name.parse() == Ok(i)))
}

fn repeats<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    cells.any(|cell| !seen.insert(cell))
}

/// Whether a word such as `class` is one of the labels below it, and so not their column's name.
pub(super) fn is_among<'a>(word: &str, mut labels: impl Iterator<Item = &'a str>) -> bool {
    labels.any(|label| label == word || matches!((word, label), ("y", "n") | ("Y", "N")))
}
