//! What was read from a training file. A model keeps this, so that `info` can tell it again.

use kdict_io::{ColumnKind, Dataset, Passed, Usage};
use serde::{Deserialize, Serialize};

use crate::terminal::counted;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// The header's line and what was passed over, as a sentence.
    pub outline: Option<String>,
    header_line: Option<usize>,
    passed_lines: Vec<Lines>,
    passed_columns: Vec<Column>,
    unlabelled_rows: usize,
    /// The features of each kind.
    numeric: usize,
    date: usize,
    category: usize,
    missing_cells: usize,
}

#[derive(Serialize, Deserialize)]
struct Lines {
    why: String,
    count: usize,
    runs: Vec<(usize, usize)>,
}

#[derive(Serialize, Deserialize)]
struct Column {
    number: usize,
    name: Option<String>,
    why: String,
}

impl Reading {
    pub fn of(Dataset { report, layout, .. }: &Dataset) -> Self {
        let lines = |lines: &kdict_io::PassedLines| {
            let why = match lines.why {
                Passed::Preamble => "above the table",
                Passed::Comment => "comment",
                Passed::Empty => "empty",
            };
            Lines { why: why.into(), count: lines.count, runs: lines.runs.clone() }
        };
        let passed = |column: &kdict_io::Column| {
            let is_used = matches!(column.usage, Usage::Feature(_) | Usage::Label);
            let (number, name) = (column.number, column.name.clone());
            (!is_used).then(|| Column { number, name, why: column.read_as() })
        };
        let kinds = layout.schema.kinds();
        let [numeric, date] = [ColumnKind::Number, ColumnKind::Date]
            .map(|kind| kinds.iter().filter(|&other| *other == kind).count());
        Self {
            outline: report.outline(),
            header_line: report.header_line,
            passed_lines: report.passed_lines.iter().map(lines).collect(),
            passed_columns: report.columns.iter().filter_map(passed).collect(),
            unlabelled_rows: report.unlabelled_rows,
            numeric,
            date,
            category: kinds.len() - numeric - date,
            missing_cells: report.missing_cells(),
        }
    }

    /// The counts of the kinds of feature, and of missing cells.
    pub fn counts(&self) -> String {
        let Self { numeric, date, category, .. } = self;
        let dates = if *date > 0 { format!(", {date} date") } else { String::new() };
        let missing = counted(self.missing_cells, "missing cell");
        format!("{numeric} numeric{dates}, {category} category; {missing}")
    }

    /// The columns that were passed over, each by its name or else its number.
    pub fn passed_columns(&self) -> Vec<String> {
        let title = |column: &Column| {
            let name = column.name.clone().filter(|name| !name.is_empty());
            name.unwrap_or_else(|| format!("column {}", column.number))
        };
        self.passed_columns.iter().map(title).collect()
    }
}
