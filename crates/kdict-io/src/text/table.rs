//! Parses the rows of a delimited table, in parallel, straight into the samples' memory.

use super::body::Body;
use super::cells::{Cells, Separator};
use super::header;
use super::lines::{Line, Lines, Quotes, Rows, Step};
use super::slots::{Run, Slot, parse_runs, slots, store};
use crate::batch::{Batch, LABELS};
use crate::columns::Columns;
use crate::error::{Error, Result, bail, error};
use crate::input::Stream;
use crate::memory::grow_in_parallel;
use crate::options::{LabelUse, ReadOptions};
use crate::plan::Plan;
use crate::report::{Passed, Report, Usage};
use crate::source::{Opened, Source};
use kdict_data::{ColumnKind, DecimalMark, may_be_thousands};

const TWO_TO_THE_52: f64 = (1u64 << 52) as f64;
const TOTALS: [&str; 3] = ["total", "totals", "grand total"];

/// `stream` is UTF-8. The separator is found from the content unless it is given.
pub(super) fn open(
    stream: Stream,
    separator: Option<Separator>,
    options: &ReadOptions,
) -> Result<Opened> {
    let mut lines = Lines::new(stream, Quotes::HoldLineBreaks);
    let mut opening = lines.opening(options.skip)?;
    opening.retain(|line| !line.is_bare());
    if opening.iter().all(Line::is_hashed) {
        bail!(Malformed, "there are no samples; the file is empty");
    }
    let body = Body::learn(&opening, separator)?;
    let start = header::detect(&opening, &body, options)?;
    let names = start.header.as_ref().map(|(_, names)| &names[..]);
    let columns =
        Columns { count: start.width, names, margins: &start.margins, fallback: start.fallback };
    let mut plan = columns.plan(options)?;
    plan.report.header_line = start.header.map(|(line, _)| line);
    plan.report.pass_top(options.skip);

    let parser = Parser::new(&plan, body.separator, options);
    // A model gives a result for each row, and they must stay in step.
    let keeps_empty = options.layout.is_some()
        && options.labels != LabelUse::Required
        && body.separator != Separator::Spaces;
    let chooser = Chooser { body, first_line: start.first_line, keeps_empty, empty_rows: 0 };
    Ok((Box::new(Table { lines, chooser, parser }), plan))
}

struct Table {
    lines: Lines,
    chooser: Chooser,
    parser: Parser,
}

impl Source for Table {
    fn append(&mut self, count: usize, batch: &mut Batch, report: &mut Report) -> Result<usize> {
        let Self { lines, chooser, parser } = self;
        let added = lines.with_rows(
            count,
            |line| chooser.step(line, report),
            |rows| parser.append(rows, batch),
        )?;
        if let (0, Totals::LastRow(line)) = (added, &parser.totals) {
            return Err(error!(Malformed, "the last row holds totals, not a sample; delete it")
                .at_line(*line));
        }
        Ok(added)
    }
}

/// Tells samples from the other lines.
struct Chooser {
    body: Body,
    first_line: usize,
    /// Whether a row of bare separators is a sample, if another sample follows it.
    keeps_empty: bool,
    /// Such rows since the last sample.
    empty_rows: usize,
}

impl Chooser {
    #[inline]
    fn step(&mut self, line: &Line, report: &mut Report) -> Step {
        let is_above = line.number < self.first_line;
        if line.is_bare() {
            let is_among_rows =
                !is_above || report.header_line.is_some_and(|header| header < line.number);
            match (is_among_rows, self.keeps_empty) {
                (true, true) => self.empty_rows += 1,
                (true, false) => report.pass(line.number, Passed::Empty),
                (false, _) => {}
            }
        } else if is_above {
            if report.header_line != Some(line.number) {
                report.pass(
                    line.number,
                    if line.is_hashed() { Passed::Comment } else { Passed::Preamble },
                );
            }
        } else if line.is_hashed() && self.body.is_comment(line) {
            report.pass(line.number, Passed::Comment);
        } else if self.empty_rows > 0 {
            self.empty_rows -= 1;
            report.remark("empty rows get a result too, to keep results in step with rows".into());
            return Step::InsertEmpty;
        } else {
            return Step::Take;
        }
        Step::Pass
    }
}

#[inline(always)]
fn is_total(cell: &str) -> bool {
    cell.bytes().next().is_some_and(|first| matches!(first | 0x20, b't' | b'g'))
        && TOTALS.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// A row called "Total" is a sample only if other rows follow it or share the name.
enum Totals {
    Unseen,
    LastRow(usize),
    Ordinary,
}

struct Parser {
    separator: Separator,
    slots: Vec<Slot>,
    /// From each column on, how many columns are consecutive features of plain numbers.
    streaks: Vec<usize>,
    features: usize,
    has_header: bool,
    /// By feature and by side column, whether it may show the decimal mark.
    numeric: [Vec<bool>; 2],
    /// `None` while every value so far has been a whole number.
    mark: Option<DecimalMark>,
    totals: Totals,
}

impl Parser {
    fn new(plan: &Plan, separator: Separator, options: &ReadOptions) -> Self {
        let slots = slots(plan);
        let plain = |slot: &Slot| slot.feature.filter(|_| !slot.is_text && slot.side.is_none());
        let follows = |a: &Slot, b: &Slot| plain(a).is_some_and(|a| Some(a + 1) == plain(b));
        let streak = |streak: &[Slot]| {
            let is_plain = usize::from(plain(&streak[0]).is_some());
            (1..=streak.len()).rev().map(move |length| length * is_plain)
        };
        let mut numeric = [vec![false; plan.layout.features], vec![false; slots.len() + 1]];
        numeric[1][LABELS] = options.regress;
        for (slot, column) in slots.iter().zip(&plan.report.columns) {
            slot.feature.iter().for_each(|&feature| numeric[0][feature] = !slot.is_text);
            slot.side.iter().for_each(|&side| numeric[1][side] |= column.usage == Usage::Weights);
        }
        let knows_total = |kind: &ColumnKind| matches!(kind, ColumnKind::Category(known) if TOTALS.iter().any(|word| known.value(word) >= 0.0));
        let is_category = plan.layout.schema.kinds().iter().any(knows_total);
        Self {
            streaks: slots.chunk_by(follows).flat_map(streak).collect(),
            features: plan.layout.features,
            has_header: plan.report.header_line.is_some(),
            totals: if is_category { Totals::Ordinary } else { Totals::Unseen },
            mark: None,
            separator,
            slots,
            numeric,
        }
    }

    fn append(&mut self, lines: Rows, batch: &mut Batch) -> Result<()> {
        let values = grow_in_parallel(&mut batch.values, lines.len() * self.features)?;
        let mut runs = parse_runs(lines, values, |lines, values| self.parse_run(lines, values))?;
        if self.mark.is_none() {
            self.mark = self.mark_shown_by(&runs);
            if self.mark == Some(DecimalMark::Comma) {
                runs = parse_runs(lines, values, |lines, values| self.parse_run(lines, values))?;
            }
        }
        batch.mark = self.mark.unwrap_or_default();
        store(&runs, lines, batch);
        let totals: Vec<_> = runs.iter().flat_map(|run| &run.totals).copied().collect();
        self.totals = match (&self.totals, &totals[..]) {
            (Totals::Unseen, []) => Totals::Unseen,
            (Totals::Unseen, &[line]) if line + 1 == lines.numbers().end => Totals::LastRow(line),
            _ => Totals::Ordinary,
        };
        Ok(())
    }

    /// The mark of most fractions in rows that were read with a point. Semicolons are used where
    /// the comma is the decimal mark, so there even the comma of `1,234` counts.
    fn mark_shown_by(&self, runs: &[Run]) -> Option<DecimalMark> {
        let (mut points, mut commas) = (runs.iter().map(|run| run.fractions).sum::<usize>(), 0);
        let semicolons = self.separator == Separator::Byte(b';');
        for (columns, numeric) in
            runs.iter().flat_map(|run| [&run.texts, &run.sides].into_iter().zip(&self.numeric))
        {
            let columns = columns
                .iter()
                .filter(|&(column, texts)| numeric[column] && texts.has_any([b'.', b',']));
            for (text, count) in columns.flat_map(|(_, texts)| texts.counted()) {
                match DecimalMark::shown_by(text) {
                    Some(DecimalMark::Point) => points += count,
                    shown => {
                        commas += count
                            * usize::from(shown.is_some() || (semicolons && may_be_thousands(text)))
                    }
                }
            }
        }
        if commas > points {
            Some(DecimalMark::Comma)
        } else {
            (points > 0).then_some(DecimalMark::Point)
        }
    }

    fn parse_run(&self, lines: Rows, values: &mut [f64]) -> Result<Run> {
        let (mut run, mark) = (Run::default(), self.mark.unwrap_or_default());
        for (line, sample) in lines.iter().zip(values.chunks_exact_mut(self.features)) {
            match line.text {
                "" => self.slots.iter().for_each(|slot| run.put(slot, "", mark, sample)),
                _ => self.parse_row(&line, mark, sample, &mut run)?,
            }
        }
        if self.mark.is_none() {
            // Adding and removing 2^52 rounds to a whole number, without a call or a branch.
            let distance = |size: f64| ((size + TWO_TO_THE_52) - TWO_TO_THE_52 - size).abs();
            run.fractions = values
                .iter()
                .map(|value| usize::from(distance(value.abs().min(TWO_TO_THE_52)) > 0.0))
                .sum();
        }
        Ok(run)
    }

    #[inline]
    fn parse_row(
        &self,
        line: &Line,
        mark: DecimalMark,
        sample: &mut [f64],
        run: &mut Run,
    ) -> Result<()> {
        let mut cells = Cells::new(line.text, self.separator);
        let mut column = 0;
        while let Some(slot) = self.slots.get(column) {
            if let (Some(feature), streak @ 1..) = (slot.feature, self.streaks[column]) {
                let count =
                    cells.plain_numbers(line.padded, mark, &mut sample[feature..][..streak]);
                if count > 0 {
                    column += count;
                    continue;
                }
            }
            let is_total = if let Some((word, window)) = cells.plain_word(line.padded) {
                run.put_with(
                    slot,
                    word,
                    mark,
                    sample,
                    #[inline(always)]
                    |texts| texts.push_from(word, window),
                );
                is_total(word)
            } else {
                let cell = cells.next().ok_or_else(|| self.ragged(line))?;
                run.put(slot, &cell, mark, sample);
                is_total(&cell)
            };
            if is_total && run.totals.last() != Some(&line.number) {
                run.totals.push(line.number);
            }
            column += 1;
        }
        if cells.any(|cell| !cell.is_empty()) { Err(self.ragged(line)) } else { Ok(()) }
    }

    #[cold]
    fn ragged(&self, line: &Line) -> Error {
        let found = self.separator.split(line.text).count();
        let cells = if found == 1 { "cell" } else { "cells" };
        let other = if self.has_header { "the header has" } else { "the other rows have" };
        let (width, separator) = (self.slots.len(), self.separator.name());
        error!(
            Malformed,
            "this row has {found} {cells}, but {other} {width}, separated by {separator}; --separator names another, and --skip passes over lines at the top"
        )
        .at_line(line.number)
    }
}
