//! What was read, and what was passed over.

use crate::error::{listed, quoted};
use kdict_data::{ColumnKind, LeftOut};
use std::fmt;

/// Past this many separate runs, lines are only counted.
const MOST_RUNS: usize = 100;
const MOST_REMARKS: usize = 20;

pub(crate) const COLOUR_DROPPED: &str = "colour is dropped: the images are read in grey";

/// An account of a file, as far as it has been read. It prints as a table of the columns.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The number of samples that were handed out.
    pub samples: usize,
    /// The line of a table's header, or its row in a sheet, from 1.
    pub header_line: Option<usize>,
    /// The lines that were not read as samples or as the header. Blank lines are not listed.
    pub passed_lines: Vec<PassedLines>,
    /// The number of rows that were left out because their label or target is missing.
    pub unlabelled_rows: usize,
    /// Every column of the file, in its order. Image files and LIBSVM have none.
    pub columns: Vec<Column>,
    /// Whatever else the user should hear, such as that colour was dropped.
    remarks: Vec<String>,
}

/// Lines that were passed over for one reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassedLines {
    /// The reason.
    pub why: Passed,
    /// How many lines there are.
    pub count: usize,
    /// The first and last line of each run of them, for the first hundred runs.
    pub runs: Vec<(usize, usize)>,
}

/// Why a line was passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    /// It is above the table.
    Preamble,
    /// It is a comment.
    Comment,
    /// It has separators and nothing else.
    Empty,
}

/// One column of a file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Column {
    /// Its place in the file, from 1.
    pub number: usize,
    /// Its name, if the file has a header.
    pub name: Option<String>,
    /// What it is used for.
    pub usage: Usage,
    /// What it holds, if it is a feature.
    pub kind: Option<ColumnKind>,
    /// Its missing cells. A column that is ignored is not looked at.
    pub missing: usize,
    /// Its cells with a category that training did not see.
    pub unseen: usize,
    /// Its distinct values, in a training file that was read whole. Numbers and dates are counted
    /// only by [`Dataset::count_distinct`](crate::Dataset::count_distinct).
    pub distinct: Option<usize>,
}

/// What a column is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Usage {
    /// It is this row of the samples, from 0.
    Feature(usize),
    /// It holds the labels or the targets.
    Label,
    /// It holds the samples' weights.
    Weights,
    /// It holds the samples' groups.
    Group,
    /// The user left it out, or the model has no use for it.
    Ignored,
    /// Its content is of no use to a model.
    LeftOut(LeftOut),
    /// It has no name and is at the table's edge: a row index, or empty.
    Margin,
}

impl Report {
    /// Sentences for the user about what they may not expect: columns and rows that were left out,
    /// categories that training did not see, colour that was dropped, and the like.
    pub fn notes(&self) -> Vec<String> {
        let list = |item: &dyn Fn(&Column) -> Option<String>| {
            Some(listed(self.columns.iter().filter_map(item))).filter(|list| !list.is_empty())
        };
        let left_out = list(&|column| match column.usage {
            Usage::LeftOut(why) => Some(format!("{} ({why})", column.title())),
            _ => None,
        });
        let unseen = list(&|c| (c.unseen > 0).then(|| format!("{} in {}", c.unseen, c.title())));
        let rows = self.unlabelled_rows;
        let notes = [
            left_out.map(|list| format!("left out {list}; --include keeps a column")),
            (rows > 0)
                .then(|| format!("left out {} with no label or target", counted(rows, "row"))),
            unseen.map(|list| format!("cells with a category that training did not see: {list}")),
        ];
        notes.into_iter().flatten().chain(self.remarks.iter().cloned()).collect()
    }

    /// A sentence on where the table starts and which lines and unnamed columns were passed over,
    /// if there is anything to say.
    pub fn outline(&self) -> Option<String> {
        let header = self.header_line.map(|line| format!("header on line {line}"));
        let lines = self.passed_lines.iter().map(|lines| format!("passed over {lines}"));
        let margins = self.columns.iter().filter(|column| column.usage == Usage::Margin);
        let margins =
            margins.map(|column| format!("passed over column {} (no name)", column.number));
        let parts: Vec<_> = header.into_iter().chain(lines).chain(margins).collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    /// The number of missing cells among the features.
    pub fn missing_cells(&self) -> usize {
        self.columns
            .iter()
            .filter(|column| column.kind.is_some())
            .map(|column| column.missing)
            .sum()
    }

    /// Adds a note, unless it is there already or the user has more than enough to read.
    pub(crate) fn remark(&mut self, remark: String) {
        if self.remarks.len() < MOST_REMARKS && !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }

    /// Records that the first `count` lines were skipped.
    pub(crate) fn pass_top(&mut self, count: usize) {
        let lines = PassedLines { why: Passed::Preamble, count, runs: vec![(1, count)] };
        self.passed_lines.extend((count > 0).then_some(lines));
    }

    pub(crate) fn pass(&mut self, line: usize, why: Passed) {
        let Some(lines) = self.passed_lines.iter_mut().find(|lines| lines.why == why) else {
            return self.passed_lines.push(PassedLines { why, count: 1, runs: vec![(line, line)] });
        };
        lines.count += 1;
        let has_room = lines.runs.len() < MOST_RUNS;
        match lines.runs.last_mut() {
            Some((_, last)) if *last + 1 == line => *last = line,
            _ => lines.runs.extend(has_room.then_some((line, line))),
        }
    }
}

impl Column {
    pub(crate) fn new(index: usize, name: Option<String>, usage: Usage) -> Self {
        Self { number: index + 1, name, usage, kind: None, missing: 0, unseen: 0, distinct: None }
    }

    /// What it is read as: a feature's kind, its other use, or why it is left out.
    pub fn read_as(&self) -> String {
        match self.usage {
            Usage::Feature(_) => self.kind.as_ref().unwrap_or(&ColumnKind::Number).to_string(),
            Usage::Label => "label".to_owned(),
            Usage::Weights => "weights".to_owned(),
            Usage::Group => "group".to_owned(),
            Usage::Ignored => "ignored".to_owned(),
            Usage::LeftOut(why) => format!("left out: {why}"),
            Usage::Margin => "left out: no name".to_owned(),
        }
    }

    /// Its name in quotes or, without one, its number: safe to print.
    pub fn title(&self) -> String {
        let name = self.name.as_deref().filter(|name| !name.is_empty());
        name.map_or_else(|| format!("column {}", self.number), quoted)
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl fmt::Display for PassedLines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.why {
            Passed::Preamble => counted(self.count, "line") + " above the table",
            Passed::Comment => counted(self.count, "comment"),
            Passed::Empty => counted(self.count, "empty row"),
        };
        let run = |&(first, last): &(usize, usize)| match first == last {
            true => first.to_string(),
            false => format!("{first}-{last}"),
        };
        let more = (self.runs.len() > 5).then(|| "…".to_owned());
        let runs: Vec<_> = self.runs.iter().take(5).map(run).chain(more).collect();
        write!(f, "{what} ({} {})", if self.count == 1 { "line" } else { "lines" }, runs.join(", "))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |column: &Column| column.name.as_deref().map(quoted).unwrap_or_default();
        let width = self.columns.iter().map(|c| name(c).chars().count()).fold(4, usize::max);
        let mut row = |[number, name, usage, missing, distinct]: [&str; 5]| {
            let row =
                format!("{number:>6}  {name:width$}  {usage:22}  {missing:>7}  {distinct:>8}");
            writeln!(f, "{}", row.trim_end())
        };
        row(["Column", "Name", "Read as", "Missing", "Distinct"])?;
        self.columns.iter().try_for_each(|column| {
            let is_read = column.kind.is_some() || column.distinct.is_some();
            let missing = if is_read { column.missing.to_string() } else { String::new() };
            let distinct = column.distinct.map(|count| count.to_string()).unwrap_or_default();
            row([&column.number.to_string(), &name(column), &column.read_as(), &missing, &distinct])
        })
    }
}
