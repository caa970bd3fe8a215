//! Finds where a table starts: its title rows, its header and its first sample.
//!
//! A wrong guess that drops a sample would be silent, so a row in doubt is an error.

use super::body::{Body, Row, have_row_names, repeats, window};
use super::cells::Separator;
use super::lines::Line;
use super::numbered::{self, FEWEST_BELOW, FirstRow};
use crate::columns::{Fallback, LABEL_NAMES, folded};
use crate::error::{Result, bail, error};
use crate::options::ReadOptions;
use foldhash::{HashMap, HashSet};
use kdict_data::{ColumnKind, Look, any_number};

/// The most rows that are searched for a repeat of a cell's text.
const MOST_BELOW: usize = 1000;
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
        .map_or_else(|| (0..rows.len()).take_while(|&at| table.is_title(at)).count(), |at| at + 1);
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
        let is_short = |&at: &usize| {
            rows[at].count(Look::Text) == rows[at].cells.len()
                && self.lacks_row_names(&rows[at], &rows[first..])
        };
        let found =
            first.checked_sub(1).filter(is_short).or(named.filter(|&at| self.fits(&rows[at])));
        let top = (0..rows.len()).find(|&at| self.fits(&rows[at]) && !self.is_title(at));
        let (None, Some(top)) = (found, top) else { return Ok(found.or(named)) };
        let (row, below) = (&rows[top], &rows[top + 1..]);
        let guess = match row.filled() > 1 && self.has_model_names(top) {
            true => FirstRow::Header,
            false => numbered::judge(row, below, self.body, self.has_known_name(top)),
        };
        // Names that do not fit the rows are still the header, so that the misfit is reported.
        if guess == FirstRow::Sample && named.is_some() {
            Ok(named)
        } else {
            self.settle(top, guess)
        }
    }

    /// In a table of text alone, a sample's cells come again below it, and a header's do not.
    fn header_above_texts(&self) -> Result<Option<usize>> {
        let rows = self.rows;
        let Some(top) = rows.iter().position(|row| self.fits(row) && self.is_well_filled(row))
        else {
            return Ok(None);
        };
        let is_named = |&at: &usize| {
            self.has_model_names(at)
                || (self.has_known_name(at) && (at == top || self.recurring(at) == 0))
        };
        if let Some(named) = (top..rows.len()).take(FEWEST_BELOW).find(is_named) {
            return Ok(Some(named));
        }
        let below = &rows[top + 1..];
        let has_few_categories = |column: usize| {
            let mut counts = HashMap::<_, usize>::default();
            below.iter().for_each(|row| *counts.entry(row.cell(column)).or_default() += 1);
            below.len() >= FEWEST_BELOW
                && RARELY * counts.values().filter(|&&n| n == 1).count() <= below.len()
        };
        let guess = match self.recurring(top) {
            0 if below.is_empty() || (0..self.body.width).any(has_few_categories) => {
                FirstRow::Header
            }
            recurring if 2 * recurring >= rows[top].filled() => FirstRow::Sample,
            _ => FirstRow::InDoubt,
        };
        self.settle(top, guess)
    }

    /// A header that looks like a comment. NumPy writes one, and so does a first column with a name
    /// such as `# of rooms`.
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

    /// Whether a row at the top of a table with no header is a title, and not a damaged sample.
    fn is_title(&self, at: usize) -> bool {
        let row = &self.rows[at];
        let mut words =
            row.line.text.split([' ', '\t', ';', ',', '|']).filter(|word| !word.is_empty());
        let numbers = row.count(Look::Number);
        let is_prose = match self.body.separator {
            Separator::Spaces => 2 * numbers <= row.filled(),
            Separator::Byte(_) => numbers == 0 || (row.filled() == 2 && row.starts_with_text()),
        };
        let is_lone = row.filled() == 1 && self.body.used() > 1 && row.starts_with_text();
        is_prose
            && (!self.fits(row) || (is_lone && self.recurring(at) == 0))
            && !words.all(|word| any_number(word).is_some())
    }

    fn may_be_header(&self, at: usize) -> bool {
        let row = &self.rows[at];
        let (like, unlike) = self.body.agreement(row);
        // One stray does not make a header of a row whose other cells are categories.
        let is_named = unlike > like && (unlike > 1 || self.recurring(at) < 2);
        // Any title has several words, so among spaces only the width tells a header.
        let near = self.body.separator != Separator::Spaces && row.filled() > 1;
        is_named && self.is_well_filled(row) && (near || self.fits(row))
    }

    /// Whether the header has no cell above a column of row names, as R writes it.
    fn lacks_row_names(&self, header: &Row, samples: &[Row]) -> bool {
        header.cells.len() + 1 == self.body.width
            && (header.cells.len() > 1 || header.line.text.starts_with('"'))
            && samples.first().is_some_and(|first| first.line.number == header.line.number + 1)
            && have_row_names(samples)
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
                self.rows[at + 1..].iter().take(MOST_BELOW).any(|row| row.cell(*column) == **cell)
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

    /// The row `at` if it is the header. `--header yes` makes it one, and doubt is an error.
    fn settle(&self, at: usize, guess: FirstRow) -> Result<Option<usize>> {
        match guess {
            _ if self.options.header == Some(true) => Ok(Some(at)),
            FirstRow::Header => Ok(Some(at)),
            FirstRow::Sample => Ok(None),
            FirstRow::InDoubt => Err(error!(
                Options,
                "this row could be a header or a sample; say which with --header yes or --header no"
            )
            .at_line(self.rows[at].line.number)),
        }
    }
}

/// Whether a word such as `class` is one of the labels below it, and so not their column's name.
pub(super) fn is_among<'a>(word: &str, mut labels: impl Iterator<Item = &'a str>) -> bool {
    labels.any(|label| label == word || matches!((word, label), ("y", "n") | ("Y", "N")))
}
