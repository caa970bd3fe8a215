//! What a table's samples look like, which tells them from titles, headers and comments.

use super::cells::Separator;
use super::lines::{FEWEST_OPENING_ROWS, Line};
use super::separator;
use crate::error::Result;
use crate::limits::check_width;
use foldhash::HashSet;
use kdict_data::{Look, is_digits, is_missing};
use std::borrow::Cow;

/// The text that is examined to learn a table's shape: a few milliseconds' work.
const WINDOW_BYTES: usize = 128 << 10;

/// A line cut into cells.
pub(super) struct Row<'a> {
    pub line: Line<'a>,
    pub cells: Vec<Cow<'a, str>>,
}

impl<'a> Row<'a> {
    pub fn new(line: Line<'a>, separator: Separator) -> Self {
        Self { line, cells: separator.split(line.text).collect() }
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    /// The width without trailing empty cells.
    pub fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Whether the first cell that is not empty is text.
    pub fn starts_with_text(&self) -> bool {
        self.cells
            .iter()
            .find(|cell| !cell.is_empty())
            .is_some_and(|cell| Look::of(cell) == Look::Text)
    }

    pub fn count(&self, look: Look) -> usize {
        self.cells.iter().filter(|cell| Look::of(cell) == look).count()
    }
}

/// The first lines, up to a limit on their size.
pub(super) fn window<'a>(lines: impl Iterator<Item = Line<'a>>) -> Vec<Line<'a>> {
    let mut bytes = 0;
    let fits = |(index, line): &(usize, Line)| {
        bytes += line.text.len();
        *index < FEWEST_OPENING_ROWS || bytes <= WINDOW_BYTES
    };
    lines.enumerate().take_while(fits).map(|(_, line)| line).collect()
}

pub(super) struct Body {
    pub separator: Separator,
    /// The usual number of cells in a row.
    pub cells: usize,
    /// The same, less the columns at the end that are always empty.
    pub width: usize,
    /// What most cells of each column look like.
    pub looks: Vec<Look>,
    /// The first cells of rows that do not start with `#`.
    firsts: HashSet<String>,
}

impl Body {
    pub fn learn(lines: &[Line], separator: Option<Separator>) -> Result<Self> {
        // Lines at the top that start with `#` may be a preamble of any length.
        let start = lines.iter().position(|line| !line.text.starts_with('#')).unwrap_or(0);
        let mut lines = window(lines[start..].iter().copied());
        // Lines that start with `# ` are comments if another line follows them. Otherwise they may
        // be the table's only rows.
        if !lines.iter().map(Line::is_hashed).is_sorted() {
            lines.retain(|line| !line.is_hashed());
        }
        let (separator, cells) = separator::detect(&lines, separator);
        check_width(cells.saturating_sub(1))?;
        let rows = lines.iter().map(|&line| Row::new(line, separator));
        let mut rows: Vec<_> = rows.filter(|row| row.cells.len() == cells).collect();
        if rows.iter().any(|row| !row.line.is_hashed() && row.count(Look::Number) > 0) {
            rows.retain(|row| !row.line.is_hashed());
        }
        // The earlier rows may be a preamble of the same width, and the header is among them.
        let later = &rows[rows.len() / 2..];
        let width = rows[rows.len().min(2) / 2..].iter().map(Row::extent).max().unwrap_or(0);
        let look = |column| {
            // A tie goes to the last of these.
            let mut counts = [Look::Text, Look::Date, Look::Number].map(|look| (look, 0));
            for look in later.iter().map(|row| Look::of(row.cell(column))) {
                counts.iter_mut().for_each(|(other, count)| *count += usize::from(*other == look));
            }
            counts
                .into_iter()
                .filter(|&(_, count)| count > 0)
                .max_by_key(|&(_, count)| count)
                .map_or(Look::Missing, |(look, _)| look)
        };
        let plain = rows.iter().filter(|row| !row.line.text.starts_with('#'));
        let firsts = plain.map(|row| row.cell(0).to_owned()).collect();
        Ok(Self { separator, cells, width, looks: (0..width).map(look).collect(), firsts })
    }

    /// The number of columns that are not empty.
    pub fn used(&self) -> usize {
        self.looks.iter().filter(|&&look| look != Look::Missing).count()
    }

    /// Whether some column holds numbers or dates.
    pub fn has_values(&self) -> bool {
        self.looks.iter().any(|look| matches!(look, Look::Number | Look::Date))
    }

    /// In the columns of numbers and dates, how many of a row's cells are such, and how many are
    /// something else.
    pub fn agreement(&self, row: &Row) -> (usize, usize) {
        let typed = self
            .looks
            .iter()
            .zip(&row.cells)
            .filter(|(look, _)| matches!(look, Look::Number | Look::Date));
        typed.fold((0, 0), |(like, unlike), (&look, cell)| match Look::of(cell) {
            Look::Missing => (like, unlike),
            found if found == look => (like + 1, unlike),
            _ => (like, unlike + 1),
        })
    }

    /// Whether a line that starts with `#` is a comment. It is a row if it has a row's cells and the
    /// first column holds text, unless it is one of the other rows with a `#` put before it.
    pub fn is_comment(&self, line: &Line) -> bool {
        let Some(rest) = line.text.strip_prefix('#') else { return false };
        if line.is_hashed() && (self.separator == Separator::Spaces || self.cells == 1) {
            return true;
        }
        let row = Row::new(*line, self.separator);
        let (like, unlike) = self.agreement(&row);
        let is_row = row.cells.len() == self.cells
            && self.looks.first() == Some(&Look::Text)
            && row.filled() > 1
            && (like > 0 || unlike == 0)
            && !(line.is_hashed()
                && self
                    .separator
                    .split(rest)
                    .next()
                    .is_some_and(|first| self.firsts.contains(&*first)));
        // A spreadsheet's `#N/A` is a cell.
        !is_row && !is_missing(row.cell(0))
    }
}

/// Whether the rows' first cells could be row names: all different, and text or row numbers.
pub(super) fn have_row_names(rows: &[Row]) -> bool {
    let names = || rows.iter().map(|row| row.cell(0));
    names().all(|name| is_digits(name) || Look::of(name) != Look::Number) && !repeats(names())
}

pub(super) fn repeats<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::default();
    cells.any(|cell| !seen.insert(cell))
}
