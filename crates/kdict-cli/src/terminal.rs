//! Text for people: results on standard output, and notes and progress on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kdict_io::printable;
use kernel_core::Observer;
use serde_json::Value;

/// Writes a result. Unlike `println!`, it does not panic on a closed pipe.
pub fn show(text: impl Display) -> Result<()> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    writeln!(stdout, "{text}").and_then(|()| stdout.flush()).context("cannot write the result")
}

/// Writes a result as JSON. Control codes that JSON allows and terminals obey are escaped too.
pub fn show_json(value: impl Into<Value>) -> Result<()> {
    let escape = |c: char| if c.is_control() { format!("\\u{:04x}", c as u32) } else { c.into() };
    show(value.into().to_string().chars().map(escape).collect::<String>())
}

/// Writes a message to standard error, if that is still there. Its further lines are indented.
pub fn complain(level: &str, text: impl Display) {
    const NEXT_LINE: &str = "\n  ";
    let text = text.to_string();
    let lines: Vec<_> = text.split(NEXT_LINE).map(printable).collect();
    writeln!(io::stderr(), "{level}: {}", lines.join(NEXT_LINE)).ok();
}

/// Lines of cells in columns. The first `left` are aligned to the left, the others to the right.
pub fn columns(rows: &[Vec<String>], left: usize) -> String {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        widths[column] = widths[column].max(printable(cell).chars().count());
    }
    let line = |row: &Vec<String>| {
        let cell = |(column, cell): (usize, &String)| {
            let cell = printable(cell);
            // `format!` panics on a width above 65,535, which a list of names or folds can reach.
            let padding = " ".repeat(widths[column] - cell.chars().count());
            if column < left { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
        };
        row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// The first few of `names`, for a message.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<&str> = names.iter().take(SHOWN).map(AsRef::as_ref).collect();
    shown.join(", ") + if names.len() > SHOWN { ", …" } else { "" }
}

/// A count with its noun.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn percent(ratio: f64) -> String {
    format!("{:.1}%", 100.0 * ratio)
}

/// A line of progress on a terminal, which is wiped when it is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(stage: &'static str, hidden: bool) -> Self {
        if hidden || !io::stderr().is_terminal() {
            return Self(ProgressBar::hidden());
        }
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {prefix}{wide_msg}");
        let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
        let bar = bar.with_message(stage).with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(100));
        Self(bar)
    }

    /// Sets what stands before each stage's name.
    pub fn prefix(&self, text: String) {
        self.0.set_prefix(text);
    }

    pub fn message(&self, text: String) {
        self.0.set_message(text);
    }
}

impl Observer for Progress {
    fn progress(&self, stage: &str, done: usize, total: usize) -> ControlFlow<()> {
        self.message(format!("{stage}: {:.0}%", 100.0 * done as f64 / total.max(1) as f64));
        ControlFlow::Continue(())
    }
}
