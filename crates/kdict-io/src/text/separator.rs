//! Finds how a table's rows are separated, and into how many cells.

use super::cells::Separator;
use super::lines::Line;
use kdict_data::Look;
use std::collections::BTreeMap;

/// The rows that are looked at: the last of the opening, which are past any title.
const ROWS: usize = 20;

/// The rows that a separator cuts into one number of cells.
#[derive(Clone, Copy)]
struct Cut {
    separator: Separator,
    cells: usize,
    rows: usize,
    /// Cells that are numbers or dates.
    values: usize,
    texts: usize,
    /// Those of the texts that hold a comma, semicolon or bar.
    delimited_texts: usize,
}

impl Cut {
    /// The number of cells that accounts for the most rows and values.
    fn best(separator: Separator, lines: &[Line]) -> Self {
        let empty = Self { separator, cells: 0, rows: 0, values: 0, texts: 0, delimited_texts: 0 };
        let mut cuts = BTreeMap::new();
        for line in lines {
            let cells: Vec<_> = separator.split(line.text).collect();
            let cut = cuts.entry(cells.len()).or_insert(Self { cells: cells.len(), ..empty });
            cut.rows += 1;
            for cell in cells {
                match Look::of(&cell) {
                    Look::Number | Look::Date => cut.values += 1,
                    Look::Missing => {}
                    Look::Text => {
                        cut.texts += 1;
                        cut.delimited_texts += usize::from(cell.contains([',', ';', '|']));
                    }
                }
            }
        }
        cuts.into_values().max_by_key(|cut| (cut.rows + cut.values, cut.values)).unwrap_or(empty)
    }

    /// Spaces also cut up `class 1` and `3 Jan 2024`, so they must explain more than a delimiter.
    fn beats(self, delimited: Self) -> bool {
        if self.cells < 2 || delimited.cells < 2 {
            // Words alone are columns only if every row but a title has as many.
            let is_even = self.values > 0 || self.rows + 1 >= delimited.rows;
            return self.cells > 1 && is_even && 2 * delimited.values <= delimited.rows;
        }
        let explains = self.delimited_texts == 0 && self.values >= delimited.values.max(1);
        let less_text = self.texts < delimited.texts && self.rows >= delimited.rows;
        explains && (less_text || self.rows >= 2 * delimited.rows)
    }
}

/// The separator, unless it is given, and the usual number of cells in a row.
pub(super) fn detect(lines: &[Line], given: Option<Separator>) -> (Separator, usize) {
    let last = &lines[lines.len().saturating_sub(ROWS)..];
    let cut = |separator| Cut::best(separator, last);
    // Lists such as `1;2;3` within cells have numbers too, but the header is not cut like them.
    let score = |cut: &Cut| {
        let cuts_top =
            lines.first().is_some_and(|top| cut.separator.split(top.text).count() == cut.cells);
        let is_clean = cut.cells > 1 && (cuts_top || cut.delimited_texts == 0);
        (is_clean, cut.values + if cut.cells > 1 { cut.rows } else { 0 })
    };
    let best = given.map(cut).unwrap_or_else(|| {
        let [first, others @ ..] = Separator::DELIMITERS.map(cut);
        let better = |best, cut| if score(&cut) > score(&best) { cut } else { best };
        let (delimited, spaced) = (others.into_iter().fold(first, better), cut(Separator::Spaces));
        if spaced.beats(delimited) { spaced } else { delimited }
    });
    (best.separator, best.cells)
}
