//! Cuts a stream of UTF-8 into rows, a block at a time.

use crate::error::{Error, Result, bail, error};
use crate::input::Stream;
use crate::limits::{MAX_BLANK_BYTES, MAX_LINE_BYTES};
use memchr::{memchr, memchr2, memchr3};
use rayon::prelude::*;
use std::{io::Read, ops::Range};

/// Bytes read at a time: enough to share among threads, and little enough to stay in cache.
const BLOCK_BYTES: u64 = 2 << 20;
/// The rows that the opening should have past any that start with `#`, however wide they are.
pub(super) const FEWEST_OPENING_ROWS: usize = 8;
const MOST_OPENING_ROWS: usize = 1 << 20;

/// A row that is not blank.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub text: &'a str,
    /// The row and the text after it, so that the row's end can be read in whole words.
    pub padded: &'a [u8],
    /// The file's line on which it starts, from 1.
    pub number: usize,
}

impl Line<'_> {
    /// Whether it starts with `#` and a space, as a table's comments do.
    pub fn is_hashed(&self) -> bool {
        is_hashed(self.text.as_bytes())
    }

    /// Whether it has only spaces, separators and quotes.
    #[inline]
    pub fn is_bare(&self) -> bool {
        self.text.bytes().all(is_filler)
    }
}

fn is_hashed(row: &[u8]) -> bool {
    matches!(row, [b'#'] | [b'#', b' ', ..])
}

/// Whether a line break within double quotes ends a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quotes {
    HoldLineBreaks,
    AreText,
}

/// What to do with a row.
pub(super) enum Step {
    Take,
    Pass,
    /// Take a row with no text, and then ask about this one again.
    InsertEmpty,
}

/// Where a row is in its block, and in the file.
#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
    number: usize,
}

/// Whole rows, checked to be UTF-8.
#[derive(Default)]
struct Block {
    text: String,
    rows: Vec<Span>,
    /// The line numbers of the rows that may be comments or empty.
    doubtful: Vec<usize>,
}

impl Block {
    fn view<'a>(&'a self, spans: &'a [Span]) -> Rows<'a> {
        Rows { text: &self.text, spans }
    }

    fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.view(&self.rows).iter()
    }

    /// The rows that follow row `index`, up to the next doubtful one.
    fn plain_after(&self, index: usize) -> &[Span] {
        let (number, rest) = (self.rows[index].number, &self.rows[index + 1..]);
        let next = self.doubtful.get(self.doubtful.partition_point(|&other| other <= number));
        &rest[..next.map_or(rest.len(), |&next| rest.partition_point(|span| span.number < next))]
    }
}

/// Some rows of a block, in order.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    text: &'a str,
    spans: &'a [Span],
}

impl<'a> Rows<'a> {
    pub fn len(self) -> usize {
        self.spans.len()
    }

    #[inline]
    fn line(self, span: Span) -> Line<'a> {
        let (start, end) = (span.start as usize, span.end as usize);
        Line {
            text: &self.text[start..end],
            padded: &self.text.as_bytes()[start..],
            number: span.number,
        }
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Line<'a>> {
        self.spans.iter().map(move |&span| self.line(span))
    }

    pub fn par_chunks(self, size: usize) -> impl IndexedParallelIterator<Item = Self> {
        self.spans.par_chunks(size).map(move |spans| Self { spans, ..self })
    }

    /// The lines from the first row's to the last's.
    pub fn numbers(self) -> Range<usize> {
        self.spans
            .first()
            .zip(self.spans.last())
            .map_or(0..0, |(first, last)| first.number..last.number + 1)
    }

    /// The rows' size, with a byte for each line end.
    pub fn bytes(self) -> usize {
        self.spans.iter().map(|span| (span.end - span.start) as usize + 1).sum()
    }
}

pub(super) struct Lines {
    splitter: Splitter,
    block: Block,
    /// How many of the block's rows have been dealt with.
    done: usize,
    /// The next block, and how reading it went if it has been read.
    ahead: (Block, Option<Result<()>>),
    /// By how much blank lines and comments outweigh the rows that were taken.
    idle_bytes: usize,
    /// The size of the rows that were taken from this block.
    taken_bytes: usize,
}

impl Lines {
    pub fn new(stream: Stream, quotes: Quotes) -> Self {
        let splitter = Splitter { stream, quotes, rest: Vec::new(), next_number: 1, ended: false };
        Self {
            splitter,
            block: Block::default(),
            done: 0,
            ahead: Default::default(),
            idle_bytes: 0,
            taken_bytes: 0,
        }
    }

    /// The first rows below line `skip`, which stay to be read.
    pub fn opening(&mut self, skip: usize) -> Result<Vec<Line<'_>>> {
        let enough = |block: &Block| {
            let mut plain = block.lines().filter(|line| !line.text.starts_with('#'));
            plain.nth(FEWEST_OPENING_ROWS - 1).is_some()
                || block.rows.len() >= MOST_OPENING_ROWS
                || block.text.len() > MAX_LINE_BYTES
        };
        while !self.splitter.ended && !enough(&self.block) {
            if self.block.rows.is_empty() {
                self.retire_block()?;
            }
            self.splitter.extend(&mut self.block)?;
            self.block.rows.retain(|row| row.number > skip);
        }
        Ok(self.block.lines().collect())
    }

    /// Gives `parse` the next rows that `choose` takes, at most `count`, and returns how many: none
    /// only at the end. Meanwhile another thread reads, and perhaps decompresses, the next block.
    ///
    /// After a row that was taken, `choose` is asked only about those that may be comments or empty.
    pub fn with_rows(
        &mut self,
        count: usize,
        mut choose: impl FnMut(&Line) -> Step + Send,
        mut parse: impl FnMut(Rows) -> Result<()> + Send,
    ) -> Result<usize> {
        while self.advance()? {
            let Self { splitter, block, done, ahead: (next, outcome), taken_bytes, .. } = self;
            let read_ahead = || {
                if outcome.is_none() && !splitter.ended {
                    *outcome = Some(splitter.extend(next));
                }
            };
            let work = || {
                let mut spans = Vec::new();
                while let Some(&span) = block.rows.get(*done).filter(|_| spans.len() < count) {
                    match choose(&block.view(&[]).line(span)) {
                        Step::InsertEmpty => spans.push(Span { end: span.start, ..span }),
                        Step::Pass => *done += 1,
                        Step::Take => {
                            let plain = block.plain_after(*done).len().min(count - spans.len() - 1);
                            spans.extend(&block.rows[*done..=*done + plain]);
                            *done += 1 + plain;
                        }
                    }
                }
                let rows = block.view(&spans);
                *taken_bytes += rows.bytes();
                if spans.is_empty() { Ok(0) } else { parse(rows).map(|()| rows.len()) }
            };
            match rayon::join(work, read_ahead).0? {
                0 => {}
                taken => return Ok(taken),
            }
        }
        Ok(0)
    }

    /// Moves on to a block with rows to deal with, if there is one.
    fn advance(&mut self) -> Result<bool> {
        while self.done == self.block.rows.len() {
            if self.ahead.1.is_none() && self.splitter.ended {
                return Ok(false);
            }
            self.retire_block()?;
            let (next, outcome) = &mut self.ahead;
            outcome.take().unwrap_or_else(|| self.splitter.extend(next))?;
            std::mem::swap(&mut self.block, next);
        }
        Ok(true)
    }

    fn retire_block(&mut self) -> Result<()> {
        let taken = std::mem::take(&mut self.taken_bytes);
        self.idle_bytes = (self.idle_bytes + self.block.text.len()).saturating_sub(2 * taken);
        if self.idle_bytes > MAX_BLANK_BYTES {
            let limit = MAX_BLANK_BYTES >> 20;
            bail!(
                TooLarge,
                "too large: blank lines and comments are past the limit of {limit} MiB"
            );
        }
        self.block.text.clear();
        self.block.rows.clear();
        self.block.doubtful.clear();
        self.done = 0;
        Ok(())
    }
}

struct Splitter {
    stream: Stream,
    quotes: Quotes,
    /// Bytes after the last whole row.
    rest: Vec<u8>,
    next_number: usize,
    ended: bool,
}

impl Splitter {
    fn extend(&mut self, block: &mut Block) -> Result<()> {
        let mut bytes = std::mem::take(&mut block.text).into_bytes();
        let (offset, first_number) = (bytes.len(), self.next_number);
        bytes.reserve(self.rest.len() + BLOCK_BYTES as usize);
        bytes.append(&mut self.rest);
        self.ended = self.stream.by_ref().take(BLOCK_BYTES).read_to_end(&mut bytes)? == 0;
        let mut start = offset;
        while let Some(end) = row_end(&bytes[start..], self.quotes, self.ended) {
            let (row, number) = (&bytes[start..start + end.length], self.next_number);
            let first = row.iter().find(|&&byte| !is_filler(byte));
            if first.is_some() || row.iter().any(|&byte| byte != b' ') {
                block.rows.push(Span {
                    start: start as u32,
                    end: (start + row.len()) as u32,
                    number,
                });
                if first.is_none_or(|&first| first <= b'%') {
                    block.doubtful.push(number);
                }
            }
            self.next_number += end.lines;
            start += end.next;
        }
        let line =
            |before: &[u8]| first_number + memchr::memchr_iter(b'\n', &before[offset..]).count();
        if let Some(at) = memchr(0, &bytes[offset..]) {
            return Err(not_text("there is a NUL byte, so this", "utf-16le")
                .at_line(line(&bytes[..offset + at])));
        }
        self.rest.extend(bytes.drain(start..));
        block.text = String::from_utf8(bytes).map_err(|error| {
            not_text("this", "windows-1252")
                .at_line(line(&error.as_bytes()[..error.utf8_error().valid_up_to()]))
        })?;
        if self.rest.len() > MAX_LINE_BYTES {
            let limit = MAX_LINE_BYTES >> 20;
            let error = error!(
                TooLarge,
                "too large: the row is past the limit of {limit} MiB, or a quote is not closed"
            );
            return Err(error.at_line(self.next_number));
        }
        if self.ended && !self.rest.is_empty() {
            return Err(error!(Malformed, "a quote is not closed").at_line(self.next_number));
        }
        Ok(())
    }
}

fn not_text(subject: &str, example: &str) -> Error {
    error!(
        Unsupported,
        "{subject} is not UTF-8 text; name its encoding with --encoding, such as {example}, or save it as UTF-8"
    )
}

/// Whether a byte is a space, a separator or a quote.
fn is_filler(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';' | b'|' | b'"')
}

struct RowEnd {
    length: usize,
    /// Where the next row starts.
    next: usize,
    lines: usize,
}

/// Finds the end of the first row, if all of it is here.
#[inline]
fn row_end(bytes: &[u8], quotes: Quotes, ended: bool) -> Option<RowEnd> {
    let (mut at, mut lines) = (0, 1);
    loop {
        let Some(found) = memchr3(b'\n', b'\r', b'"', &bytes[at..]) else {
            let length = bytes.len();
            return (ended && length > 0).then_some(RowEnd { length, next: length, lines });
        };
        at += found;
        match bytes[at..] {
            [b'\r'] if !ended => return None,
            [b'\r', b'\n', ..] => return Some(RowEnd { length: at, next: at + 2, lines }),
            [b'\r' | b'\n', ..] => return Some(RowEnd { length: at, next: at + 1, lines }),
            _ => {}
        }
        // A quote opens only at the start of a cell, or as the second of a doubled pair.
        let opens = at == 0 || is_filler(bytes[at - 1]);
        at += 1;
        if opens && quotes == Quotes::HoldLineBreaks && !is_hashed(bytes) {
            loop {
                at += memchr2(b'"', b'\n', &bytes[at..])? + 1;
                match bytes[at - 1] {
                    b'"' => break,
                    _ => lines += 1,
                }
            }
        }
    }
}
