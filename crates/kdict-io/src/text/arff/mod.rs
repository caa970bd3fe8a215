//! ARFF, the format of Weka and OpenML: typed attributes, then dense or sparse rows.

mod attribute;
mod tokens;

use super::lines::{Line, Lines, Quotes, Rows, Step};
use super::slots::{Run, Slot, parse_runs, slots, store};
use crate::batch::Batch;
use crate::columns::{Columns, Fallback};
use crate::error::{Result, bail, error, quoted};
use crate::input::Stream;
use crate::limits::{Budget, check_width};
use crate::memory::grow;
use crate::options::{Has, ReadOptions};
use crate::plan::LabelForm;
use crate::report::{Report, Usage};
use crate::source::{Opened, Source};
use attribute::Attribute;
use kdict_data::{DecimalMark, Declared};
use std::borrow::Cow;
use tokens::Tokens;

/// A declared value costs about this many times its text in memory.
const HEADER_WEIGHT: usize = 8;

fn has_content(line: &str) -> bool {
    Tokens::new(line).peek().is_some()
}

fn choose(line: &Line) -> Step {
    if has_content(line.text) { Step::Take } else { Step::Pass }
}

pub(super) fn recognises<'a>(mut lines: impl Iterator<Item = &'a str>) -> bool {
    let first =
        lines.find(|line| has_content(line)).and_then(|line| line.split_ascii_whitespace().next());
    first.is_some_and(|word| word.eq_ignore_ascii_case("@relation"))
}

pub(super) fn open(stream: Stream, options: &ReadOptions) -> Result<Opened> {
    options.allow_only(&[Has::Columns, Has::Dates, Has::Text], "an ARFF file")?;
    let mut lines = Lines::new(stream, Quotes::AreText);
    let mut header = Header::default();
    while !header.is_complete {
        let take = |rows: Rows| {
            rows.iter().try_for_each(|line| {
                header.take(line.text, options.budget()).map_err(|e| e.at_line(line.number))
            })
        };
        if lines.with_rows(1, choose, take)? == 0 {
            bail!(Malformed, "the ARFF file has no @data line");
        }
    }
    let Header { names, attributes, .. } = header;
    let columns =
        Columns { count: names.len(), names: Some(&names), margins: &[], fallback: Fallback::Last };
    let mut plan = columns.plan(options)?;
    for (column, attribute) in attributes.iter().enumerate() {
        if let Attribute::Nominal { .. } = attribute {
            let declared = &mut plan.declared[column];
            *declared = if *declared == Declared::Nothing {
                Declared::Listed
            } else {
                Declared::Categories
            };
            if plan.report.columns[column].usage == Usage::Label {
                plan.label_form = LabelForm::Listed;
            }
        }
    }
    let parser = Parser { slots: slots(&plan), features: plan.layout.features, names, attributes };
    Ok((Box::new(Arff { lines, parser }), plan))
}

#[derive(Default)]
struct Header {
    names: Vec<String>,
    attributes: Vec<Attribute>,
    /// The lines so far of a list of values that is not closed yet.
    open_list: String,
    bytes: usize,
    is_complete: bool,
}

impl Header {
    fn take(&mut self, line: &str, budget: Budget) -> Result<()> {
        self.bytes += line.len();
        budget.check_held(HEADER_WEIGHT * self.bytes)?;
        if !self.open_list.is_empty() && !line.contains('}') {
            self.open_list += line;
            return Ok(());
        }
        let line = std::mem::take(&mut self.open_list) + line;
        let mut tokens = Tokens::new(&line);
        match tokens.word()?.to_ascii_lowercase().as_str() {
            "@relation" => {}
            "@data" => self.is_complete = true,
            "@attribute" => {
                let name = tokens.name()?.into_owned();
                match Attribute::parse(&mut tokens, line.contains(','))? {
                    Some(attribute) => {
                        self.names.push(name);
                        self.attributes.push(attribute);
                    }
                    None if line.contains('}') => {
                        bail!(Malformed, "a list of values is not closed")
                    }
                    None => self.open_list = line,
                }
            }
            other => bail!(Malformed, "{} is not @attribute or @data", quoted(other)),
        }
        check_width(self.names.len().saturating_sub(1))
    }
}

struct Arff {
    lines: Lines,
    parser: Parser,
}

impl Source for Arff {
    fn append(&mut self, count: usize, batch: &mut Batch, _: &mut Report) -> Result<usize> {
        let parser = &self.parser;
        self.lines.with_rows(count, choose, |lines| {
            let values = grow(&mut batch.values, lines.len() * parser.features)?;
            let runs = parse_runs(lines, values, |lines, values| parser.parse_run(lines, values))?;
            store(&runs, lines, batch);
            Ok(())
        })
    }
}

struct Parser {
    names: Vec<String>,
    attributes: Vec<Attribute>,
    slots: Vec<Slot>,
    features: usize,
}

impl Parser {
    fn parse_run(&self, lines: Rows, values: &mut [f64]) -> Result<Run> {
        let (mut run, mut row) = (Run::default(), Vec::new());
        for (line, sample) in lines.iter().zip(values.chunks_exact_mut(self.features)) {
            self.split(line.text, &mut row).map_err(|error| error.at_line(line.number))?;
            for (column, value) in row.drain(..).enumerate() {
                let attribute = &self.attributes[column];
                let cell = value.map_or(Ok(attribute.zero().into()), |value| attribute.cell(value));
                let cell = cell.map_err(|e| {
                    e.at_line(line.number).at_column(column, Some(&self.names[column]))
                })?;
                run.put(&self.slots[column], &cell, DecimalMark::Point, sample);
            }
        }
        Ok(run)
    }

    /// Fills `row` with each attribute's value, or `None` where a sparse row leaves it out.
    fn split<'a>(&self, line: &'a str, row: &mut Vec<Option<Cow<'a, str>>>) -> Result<()> {
        let (mut tokens, width) = (Tokens::new(line), self.slots.len());
        if tokens.eat(b'{') {
            row.resize(width, None);
            while !tokens.eat(b'}') {
                let index = tokens.word()?;
                let slot = index.parse().ok().and_then(|index: usize| row.get_mut(index));
                let slot = slot.filter(|slot| slot.is_none()).ok_or_else(|| match &*index {
                    "" => error!(Malformed, "the sparse row is not closed"),
                    index => error!(
                        Malformed,
                        "{} is repeated, or is not an index below {width}",
                        quoted(index)
                    ),
                })?;
                *slot = Some(tokens.value(true)?);
            }
            tokens.eat(b',');
        } else {
            let commas = width == 1 || line.contains(',');
            while row.len() <= width && !matches!(tokens.peek(), None | Some(b'{')) {
                row.push(Some(tokens.value(commas)?));
            }
        }
        match tokens.peek() {
            Some(b'{') => bail!(
                Unsupported,
                "a row's weight in braces is not read; make it an attribute, and name that with --weights"
            ),
            None if row.len() == width => Ok(()),
            _ if row.len() < width => {
                bail!(Malformed, "this row has {} of the header's {width} values", row.len())
            }
            _ => bail!(Malformed, "this row has more than the header's {width} values"),
        }
    }
}
